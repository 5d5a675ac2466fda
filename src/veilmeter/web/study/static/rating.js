// The screen on which a clip is watched and each of its versions is scored.
import { keepLoaded } from "./media.js";
import { choice, copy, find, hint, openScreen, wording } from "./page.js";

const POSITIONS = "ABC";
const TOP_SCORE = 5;

/** @typedef {"privacy" | "intelligibility"} Question */

/** @param {import("./study.js").Trial} trial */
export function showRating(trial) {
  const positions = [...POSITIONS.slice(0, trial.count)];
  /** @type {Question[]} */
  const asked = wording.intelligibility.ask ? ["privacy", "intelligibility"] : ["privacy"];
  const form = openScreen("rating", submit, (key) => (key === "r" ? replay() : rows.type(key)));
  find(".practice", HTMLElement).hidden = trial.kind !== "practice";
  find(".questions", HTMLElement).append(...asked.map((question) => scale(question, positions)));
  for (const name of [...document.querySelectorAll(".position")].slice(trial.count)) name.remove();
  const rows = scoreRows(form);
  const video = find("video", HTMLVideoElement);
  let watched = false;

  function obstacle() {
    if (!watched) return wording.words.watch;
    return rows.unanswered() ? wording.words.incomplete : "";
  }

  function refresh() {
    find(".primary", HTMLElement, form).ariaDisabled = String(obstacle() !== "");
    hint(rows.unanswered() ? "" : obstacle());
  }

  function replay() {
    video.currentTime = 0;
    // A clip that fails to load is reported by `keepLoaded`.
    video.play().catch(() => {});
    // With the focus left on the button, Enter would play again instead of going on.
    rows.focus();
  }

  async function submit() {
    hint(obstacle());
    rows.unanswered()?.scrollIntoView({ block: "nearest" });
    if (obstacle()) return;
    const given = new FormData(form);
    const scores = asked.map((question) => [
      question,
      positions.map((position) => Number(given.get(question + position))),
    ]);
    await trial.answer(Object.fromEntries(scores));
  }

  form.addEventListener("change", refresh);
  find(".replay", HTMLElement).addEventListener("click", replay);
  video.addEventListener("click", replay);
  video.addEventListener("loadedmetadata", () => {
    video.parentElement?.style.setProperty("--aspect", `${video.videoWidth / video.videoHeight}`);
  });
  video.addEventListener("ended", () => {
    watched = true;
    refresh();
  });
  video.muted = true;
  keepLoaded(video, trial, 0);
  refresh();
}

/**
 * A question, with a row of scores for each version.
 * @param {Question} question
 * @param {string[]} positions
 */
function scale(question, positions) {
  const fieldset = copy("question");
  const [lowest, highest] = fieldset.querySelectorAll(".ends span");
  find("legend", HTMLElement, fieldset).textContent = wording[question].question;
  lowest.textContent = `0 = ${wording[question].lowest}`;
  highest.textContent = `${TOP_SCORE} = ${wording[question].highest}`;
  for (const position of positions) {
    const row = copy("row");
    row.ariaLabel = position;
    find("span", HTMLElement, row).textContent = position;
    for (let score = 0; score <= TOP_SCORE; score++) row.append(choice(question + position, score));
    find(".rows", HTMLElement, fieldset).append(row);
  }
  return fieldset;
}

/**
 * Keeps track of the row that a typed digit scores. A click moves on to the next, as a digit does.
 * @param {HTMLFormElement} form
 */
function scoreRows(form) {
  const rows = [...form.querySelectorAll(".row")];
  let current = rows[0];
  const unanswered = () => rows.find((row) => !row.querySelector(":checked"));

  function focus(preventScroll = true) {
    const selector = current.querySelector(":checked") ? ":checked" : "input";
    find(selector, HTMLInputElement, current).focus({ preventScroll });
  }

  /** @param {Element} row */
  function moveOnFrom(row) {
    current = rows[rows.indexOf(row) + 1] ?? unanswered() ?? row;
  }

  for (const row of rows) {
    row.addEventListener("click", (event) => {
      // Arrow keys click too, with no count, and must stay in their row.
      if (!(event instanceof MouseEvent && event.detail)) return;
      moveOnFrom(row);
      focus();
    });
  }

  /** @param {string} key */
  function type(key) {
    const row = document.activeElement?.closest(".row") ?? current;
    const input = [...row.querySelectorAll("input")].find((score) => score.value === key);
    if (!input) return;
    input.click();
    moveOnFrom(row);
    focus(false);
  }

  return { unanswered, focus, type };
}
