// Everything that the user can do, declared once. Keys, buttons and the help sheet come from here.
import { byId } from "../core/dom.js";
import { hint } from "../core/hint.js";
import { edit, editingBarred } from "../core/outbox.js";
import { state, update } from "../core/store.js";
import { openFile } from "../core/sync.js";
import { nextOpenFile } from "../panels/header.js";
import { publish } from "../panels/publish.js";
import { settle, visitNeighbour } from "../panels/queue.js";
import { choosePen, draftByKeys, dropDraft } from "../picture/draft.js";
import { showsPublished } from "../picture/frames.js";
import { framesPerSecond, goTo, lastFrame, nextSpeed, togglePlay } from "../picture/player.js";
import { toggleMagnified } from "../picture/stage.js";
import * as actions from "../tracks/actions.js";
import { nextHeight } from "../tracks/divider.js";
import { keepVisible } from "../tracks/keep.js";
import { zoom, zoomAll } from "../tracks/ruler.js";
import { select, selectNeighbour, selectNextZone } from "../tracks/selection.js";
import * as needs from "./needs.js";

/**
 * @typedef {object} Command
 * @property {string} keys alternatives are parted by spaces; `Ctrl` also stands for ⌘
 * @property {string} does
 * @property {() => unknown} run
 * @property {() => string | null} [barred] why it cannot run just now
 * @property {() => boolean} [on] whether its switch is on
 * @property {boolean} [repeats] whether holding the key runs it again
 */

/** @type {(keys: string, does: string, run: Command["run"], barred?: Command["barred"]) => Command} */
const once = (keys, does, run, barred) => ({ keys, does, run, barred });

/** @type {typeof once} */
const held = (...parts) => ({ ...once(...parts), repeats: true });

/** @type {(on: () => boolean, command: Command) => Command} */
const switched = (on, command) => ({ ...command, on });

/** @type {(keys: string, does: string, pen: string, barred?: Command["barred"]) => Command} */
function pen(keys, does, pen, barred) {
  const run = () => {
    choosePen(pen);
    hint(`Drag on the picture to ${does}.`);
  };
  return switched(() => state.pen === pen, once(keys, `Drag to ${does}`, run, barred));
}

/** @type {(keys: string, does: string, id: string) => Command} */
const decision = (keys, does, id) => once(keys, does, () => settle(id), needs.itemWith(id));

/** @type {(keys: string, does: string, op: "undo" | "redo") => Command} */
function history(keys, does, op) {
  const last = () => state.footage?.[op];
  const run = () => edit(state.outbox.length ? op : `${op} “${last()}”`, { op });
  return once(keys, does, run, () =>
    needs.toEdit(last() || state.outbox.length, `Nothing to ${op}.`),
  );
}

/** @type {(keys: string, does: string, index: () => number | undefined) => Command} */
function file(keys, does, index) {
  const barred = () => needs.unless(state.review?.files[index() ?? -1], "There is no such file.");
  return held(keys, does, () => openFile(index() ?? state.file), barred);
}

/** @param {number} frames */
const step = (frames) => goTo(state.position + frames);

function deselect() {
  dropDraft();
  select([]);
}

// biome-ignore format: a table, with one command to a line
/** @type {Record<string, Record<string, Command>>} */
export const SECTIONS = {
  Watch: {
    play: switched(() => state.playing, once("Space", "Play or pause", togglePlay)),
    back: held("←", "Previous frame", () => step(-1)),
    on: held("→", "Next frame", () => step(1)),
    secondBack: held("Shift+←", "A second back", () => step(-framesPerSecond())),
    secondOn: held("Shift+→", "A second on", () => step(framesPerSecond())),
    first: once("Home", "First frame", () => goTo(0)),
    last: once("End", "Last frame", () => goTo(lastFrame())),
    goTo: once("G", "Go to a frame by number", () => byId("frame").focus()),
    speed: once("W", "Change the speed", nextSpeed),
    published: switched(showsPublished, once("P", "Show it as published", () => update({ published: !state.published }), needs.searched)),
    magnify: switched(() => state.magnification > 1, once("L", "Magnify (or Ctrl and the wheel)", toggleMagnified)),
    zoomIn: held("+ =", "Zoom into the timeline", () => zoom(2)),
    zoomOut: held("-", "Zoom out of the timeline", () => zoom(1 / 2)),
    height: once("T", "More tracks, or more picture", nextHeight),
    zoomAll: once("0", "Fit the timeline", zoomAll),
  },
  Check: {
    nextItem: held("J", "Next item", () => visitNeighbour(1)),
    previousItem: held("K", "Previous item", () => visitNeighbour(-1)),
    showItem: once("Q", "Show this item’s place", () => visitNeighbour(0)),
    "settle-cover": decision("C", "Cover it", "cover"),
    "settle-dismiss": decision("X", "It needs no cover", "dismiss"),
    "settle-fine": decision("F", "It is fine as it is", "fine"),
    "settle-keep": decision("Y", "It may stay visible", "keep"),
    note: once("N", "Add a note to the decision", () => byId("item-note").focus()),
    settled: once("Shift+Q", "List what is settled", () => update({ showSettled: !state.showSettled })),
  },
  Select: {
    nextTrack: held("↓", "Next track", () => selectNeighbour(1)),
    previousTrack: held("↑", "Previous track", () => selectNeighbour(-1)),
    addNext: held("Shift+↓", "Add the next", () => selectNeighbour(1, true)),
    addPrevious: held("Shift+↑", "Add the previous", () => selectNeighbour(-1, true)),
    all: once("Ctrl+A", "All listed tracks", () => select(state.listed.map(({ id }) => id))),
    nextZone: once("Z", "Next zone", selectNextZone, () => needs.unless(state.footage?.zones.length, "There is no zone.")),
    deselect: once("Esc", "Nothing", deselect),
  },
  "Change tracks": {
    keep: once("V", "Keep visible, with a note", keepVisible, needs.tracks),
    hide: once("H", "Cover again", actions.hide, needs.visibleTrack),
    remove: once("Delete Backspace", "Delete", actions.remove, needs.trackOrZone),
    shrink: once("[", "Make the boxes smaller", actions.shrink, needs.tracks),
    grow: once("]", "Make the boxes larger", actions.grow, needs.tracks),
    split: once("S", "Split before this frame", actions.split, needs.trackBeyond("first")),
    merge: once("M", "Merge into one track", actions.merge, needs.twoTracks),
    startHere: once("I", "Drop its earlier frames", actions.startHere, needs.trackBeyond("first")),
    endHere: once("O", "Drop its later frames", actions.endHere, needs.trackBeyond("last")),
  },
  Draw: {
    drawFace: pen("1", "cover a face", "faces"),
    drawPlate: pen("2", "cover a plate", "plates"),
    drawOther: pen("3", "cover anything else", "other"),
    drawZone: pen("4", "cover a fixed zone", "zone"),
    drawKeyframe: pen("R", "set the track’s box here", "keyframe", needs.oneTrack),
    newByKeys: once("B", "Draw with the arrow keys", () => draftByKeys(state.pen), editingBarred),
    moveByKeys: once("E", "Move its box with the arrow keys", () => draftByKeys("keyframe"), needs.oneTrack),
    previousKeyframe: held(",", "Previous keyframe or end", () => actions.goToKeyframe(-1)),
    nextKeyframe: held(".", "Next keyframe or end", () => actions.goToKeyframe(1)),
    unkey: once("U", "Remove this keyframe", actions.unkey, needs.keyframe),
  },
  "The whole job": {
    undo: history("Ctrl+Z", "Undo", "undo"),
    redo: history("Ctrl+Shift+Z Ctrl+Y", "Redo", "redo"),
    previousFile: file("PageUp", "Previous file", () => state.file - 1),
    nextFile: file("PageDown", "Next file", () => state.file + 1),
    nextOpenFile: file("Shift+J", "Next file to check", nextOpenFile),
    publish: once("Ctrl+Enter", "Apply and audit", publish, needs.allSearched),
    report: once("Shift+R", "Open the report", () => byId("report").click(), () => needs.unless(state.review?.publishing.report, "There is no report yet.")),
    help: once("?", "This sheet", () => byId("help", "dialog").showModal()),
  },
};

export const COMMANDS = new Map(Object.values(SECTIONS).flatMap((each) => Object.entries(each)));
