// Shows the queue: the item in question with its decisions, and the list of the others.
/** @import { Item } from "../types.js" */
import { byId, make, paint, write } from "../core/dom.js";
import { VirtualList } from "../core/list.js";
import { getBlob } from "../core/server.js";
import { state, watch } from "../core/store.js";
import { framesName, trackName } from "../core/words.js";
import { commandButton } from "../keys/bindings.js";
import { nextOpenFile } from "./header.js";
import { currentItem, listedItems, openItems, settledItems, visitItem } from "./queue.js";

const ROW_HEIGHT = 32;
const CROP_SIZE = 192;
const TITLES = new Map([
  ["exposed", "Exposed"],
  ["doubt", "In doubt"],
  ["faceless", "No face found"],
  ["gap", "Gap"],
  ["end", "Box stops"],
  ["weak", "Weak find"],
]);
/** The id of the item whose crop and note are on the card. */
let carded = "";

/** @param {Item} item */
const title = ({ reason }) => TITLES.get(reason) ?? reason;

/** @param {Item} item */
function place(item) {
  const track = state.footage?.tracks.find(({ id }) => id === item.track);
  const parts = [track && trackName(track), state.footage?.frames !== 1 && framesName(item)];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Item} item */
function itemRow(item) {
  const words = [make("span", {}, title(item)), make("small", {}, place(item))];
  return make(
    "div",
    { className: `item ${item.reason}`, onclick: () => visitItem(item) },
    ...words,
  );
}

/** @param {Item} item */
async function showCrop({ id, frame, box }) {
  const canvas = byId("item-crop", "canvas");
  canvas.getContext("2d")?.reset();
  const path = `files/${state.file}/crop?frame=${frame}&box=${box.join()}&size=${CROP_SIZE}`;
  // The picture shows the same place, and reports a failure.
  const crop = await getBlob(path).then(createImageBitmap, () => null);
  if (crop && id === state.item) paint(canvas, crop);
}

/** @param {Item} item */
function decisionsOf({ decisions, settled }) {
  if (!settled) return decisions.map(({ id, label }) => commandButton(`settle-${id}`, label));
  const label = decisions.find(({ id }) => id === settled.decision)?.label ?? settled.decision;
  return [make("p", {}, `Decided: ${label}. ${settled.note}`)];
}

function showCard() {
  const item = currentItem();
  byId("item").hidden = !item;
  const key = item ? `${state.file} ${item.id}` : "";
  const isNew = key !== carded;
  carded = key;
  if (!item) return;
  write(byId("item-title"), title(item));
  write(byId("item-place"), place(item));
  write(byId("item-text"), item.text);
  byId("item-note").hidden = Boolean(item.settled);
  byId("item-crop").onclick = () => visitItem(item);
  if (!isNew) return;
  byId("decisions").replaceChildren(...decisionsOf(item));
  byId("item-note", "input").value = "";
  showCrop(item);
}

function advice() {
  if (state.footage?.phase === "waiting") return "The search is running. You can watch meanwhile.";
  if (state.footage?.phase !== "ready") return "";
  if (state.showSettled) return "Nothing is settled yet.";
  return "Nothing is waiting here. No search finds everything: look through it as published, and drag over what was missed.";
}

function showHeading() {
  const [open, settled] = [
    `To check (${openItems().length})`,
    `Settled (${settledItems().length})`,
  ];
  write(byId("queue-title"), state.showSettled ? settled : open);
  write(byId("show-settled"), state.showSettled ? open : settled);
  write(byId("queue-advice"), advice());
  byId("queue-empty").hidden = listedItems().length > 0;
  byId("next-open-file").hidden = nextOpenFile() === undefined;
}

export function startQueueView() {
  const rows = new VirtualList(byId("items"), ROW_HEIGHT, itemRow, ({ id }) => id === state.item);
  watch(["footage", "outbox", "showSettled"], () => rows.show(listedItems()));
  watch(["footage", "outbox", "showSettled", "review"], showHeading);
  watch(["footage", "outbox", "showSettled", "item"], showCard);
  watch(["item"], () => rows.reveal(listedItems().findIndex(({ id }) => id === state.item)));
}
