// Connects the commands to the keyboard, to their buttons and to the help sheet.
/** @import { Command } from "./commands.js" */
import { byId, make } from "../core/dom.js";
import { hint } from "../core/hint.js";
import { state, watch } from "../core/store.js";
import { draftTakes } from "../picture/draft.js";
import { COMMANDS, SECTIONS } from "./commands.js";

const KEY_NAMES = new Map([
  [" ", "Space"],
  ["Escape", "Esc"],
  ["ArrowLeft", "←"],
  ["ArrowRight", "→"],
  ["ArrowUp", "↑"],
  ["ArrowDown", "↓"],
]);
const BY_KEY = new Map(
  [...COMMANDS.values()].flatMap((command) => command.keys.split(" ").map((key) => [key, command])),
);
/** The keys that a focused control needs for itself. */
const OWN_KEYS = [
  { controls: "button, a", keys: /^(Space|Enter)$/ },
  { controls: "select", keys: /^(Space|Enter|Home|End|Page\w+|[←→↑↓])$/ },
  { controls: "input:not([type=range])", keys: /^(?!Ctrl\+Enter$)/ },
];

/** @param {KeyboardEvent} event */
function keyName(event) {
  const key = KEY_NAMES.get(event.key) ?? event.key;
  // Keyboards differ in which signs and digits take Shift, Alt or AltGr.
  const isSign = key === event.key && /^[^a-z]$/i.test(key);
  const held = [
    (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph") && "Ctrl",
    event.altKey && !isSign && "Alt",
    event.shiftKey && !isSign && "Shift",
  ];
  return [...held.filter(Boolean), key.length === 1 ? key.toUpperCase() : key].join("+");
}

/** @param {Command} command */
function run(command) {
  const barred = command.barred?.();
  if (barred) hint(barred);
  else command.run();
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (!(event.target instanceof HTMLElement) || document.querySelector("dialog[open]")) return;
  // A dialog that has just closed still has the focus.
  const target = event.target.closest("dialog") ? document.body : event.target;
  const name = keyName(event);
  if (target.matches("input") && ["Enter", "Esc"].includes(name)) return target.blur();
  if (draftTakes(event)) return event.preventDefault();
  if (OWN_KEYS.some(({ controls, keys }) => target.matches(controls) && keys.test(name))) return;
  const command = BY_KEY.get(name);
  if (!command) return;
  event.preventDefault();
  if (command.repeats || !event.repeat) run(command);
}

/** @param {HTMLElement} button */
function bind(button) {
  const command = COMMANDS.get(button.dataset.command ?? "");
  if (!command) throw new Error(`There is no command ${button.dataset.command}.`);
  button.title = `${command.does} (${command.keys.split(" ")[0]})`;
  button.onclick = (event) => {
    // After a click with the pointer, Space must play and not press this button again.
    if (event.detail) button.blur();
    run(command);
  };
  return command;
}

/**
 * A button for a command, which shows its key.
 * @type {(id: string, label: string) => HTMLElement}
 */
export function commandButton(id, label) {
  const button = make("button", { type: "button" }, label);
  button.dataset.command = id;
  button.append(make("kbd", {}, bind(button).keys));
  return button;
}

function fillHelp() {
  for (const [title, commands] of Object.entries(SECTIONS)) {
    const rows = Object.values(commands).flatMap(({ keys, does }) => [
      make("dt", {}, does),
      make("dd", {}, make("kbd", {}, keys.split(" ")[0])),
    ]);
    byId("keys").append(make("section", {}, make("h3", {}, title), make("dl", {}, ...rows)));
  }
}

/** A list that was used with the pointer gives the arrow keys back to the editor. */
function releaseLists() {
  for (const list of document.querySelectorAll("select")) {
    let pointed = false;
    list.onpointerdown = list.onblur = ({ type }) => {
      pointed = type === "pointerdown";
    };
    list.addEventListener("change", () => pointed && list.blur());
  }
}

export function startBindings() {
  const buttons = [...document.querySelectorAll("button")]
    .filter((button) => button.dataset.command)
    .map((button) => ({ button, command: bind(button) }));
  watch(/** @type {(keyof typeof state)[]} */ (Object.keys(state)), () => {
    for (const { button, command } of buttons) {
      // Unlike `disabled`, this lets a press say why it cannot be done.
      button.ariaDisabled = String(Boolean(command.barred?.()));
      if (command.on) button.ariaPressed = String(command.on());
    }
  });
  document.addEventListener("keydown", press);
  releaseLists();
  fillHelp();
}
