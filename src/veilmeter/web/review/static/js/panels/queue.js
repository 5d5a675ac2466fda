// The queue of likely mistakes: which item is in question, and settling it.
/** @import { Item } from "../types.js" */
import { byId } from "../core/dom.js";
import { hint } from "../core/hint.js";
import { clamp } from "../core/numbers.js";
import { edit } from "../core/outbox.js";
import { state, update, watch } from "../core/store.js";
import { framesName } from "../core/words.js";
import { goTo } from "../picture/player.js";
import { select } from "../tracks/selection.js";

/** The items that wait for a decision. One that is being saved has had its own. */
export function openItems() {
  const saving = state.outbox.filter(({ file }) => file === state.file);
  const decided = new Set(saving.map(({ change }) => change.item));
  return state.footage?.queue.filter(({ id, settled }) => !settled && !decided.has(id)) ?? [];
}

export const settledItems = () => state.footage?.queue.filter(({ settled }) => settled) ?? [];
export const listedItems = () => (state.showSettled ? settledItems() : openItems());
export const currentItem = () => listedItems().find(({ id }) => id === state.item);

/**
 * Put an item in question, and show its place.
 * @param {Item | undefined} item
 */
export function visitItem(item) {
  update({ item: item?.id ?? null });
  if (!item) return;
  select(item.track === null ? [] : [item.track]);
  goTo(item.frame);
}

/** @param {number} step */
export function visitNeighbour(step) {
  const items = listedItems();
  const index = items.findIndex(({ id }) => id === state.item);
  visitItem(items[clamp(index + step, 0, items.length - 1)]);
}

/**
 * Settle the current item. To leave someone visible takes a ground, so that asks for one first.
 * @param {string} decision
 */
export function settle(decision) {
  const note = byId("item-note", "input");
  if (decision !== "keep" || note.value.trim()) return decide(decision);
  hint("On what ground may it stay visible? Type it, and press Enter.");
  note.focus();
  note.onkeydown = ({ key }) => {
    if (key === "Enter") decide(decision);
  };
  note.onblur = () => {
    note.onkeydown = null;
  };
}

/** @param {string} decision */
function decide(decision) {
  const item = currentItem();
  const choice = item?.decisions.find(({ id }) => id === decision);
  if (!item || !choice) return;
  const index = openItems().indexOf(item);
  const note = byId("item-note", "input").value.trim();
  edit(`“${choice.label}” for ${framesName(item)}`, {
    op: "settle",
    item: item.id,
    decision,
    note,
  });
  visitItem(openItems()[index] ?? openItems()[0]);
}

export function startQueue() {
  /** A reload keeps its place; otherwise a file opens on its likeliest mistake. */
  let keepsPlace = Boolean(location.hash);
  let lastOpened = -1;
  watch(["footage", "outbox", "showSettled"], () => {
    if (!currentItem()) update({ item: listedItems()[0]?.id ?? null });
    if (state.footage?.phase !== "ready" || lastOpened === state.file) return;
    if (!keepsPlace && !state.position) visitItem(currentItem());
    [lastOpened, keepsPlace] = [state.file, false];
  });
}
