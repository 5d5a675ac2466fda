// The box that is being drawn or moved, until it becomes a track, a keyframe or a zone.
/** @import { Box, Frame, Track } from "../types.js" */
import { byId } from "../core/dom.js";
import { hint } from "../core/hint.js";
import { edit } from "../core/outbox.js";
import { state, update, watch } from "../core/store.js";
import { trackName } from "../core/words.js";
import { select, soleTrack } from "../tracks/selection.js";
import { dragged, inside } from "./geometry.js";
import { place } from "./overlay.js";
import { isUpToDate, pause } from "./player.js";

/** As shares of the frame's width: a box that the keyboard starts, and how far a key moves it. */
const KEYED = { side: 0.1, step: 0.005 };
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const element = byId("draft");
/** @type {{ box: Box, pen: string, frame: Frame, track?: Track } | null} */
let draft = null;
/** The frame whose last draft stays on screen while it is being saved. */
let savingOn = -1;
let penBefore = state.pen;

/** @param {string} pen */
export function choosePen(pen) {
  if (state.pen !== "keyframe") penBefore = state.pen;
  update({ pen });
  // A drag within a selected box would move it.
  if (pen !== "keyframe") select([]);
}

/** Redrawing a track lasts for one box. */
function endRedrawing() {
  if (state.pen === "keyframe") update({ pen: penBefore });
}

/** @type {(box: Box, pen: string, frame: Frame) => void} */
export function setDraft(box, pen, frame) {
  draft = { box, pen, frame, track: draft?.track ?? soleTrack() };
  place(element, box, frame).hidden = false;
}

export function dropDraft() {
  draft = null;
  element.hidden = true;
  endRedrawing();
}

export function commitDraft() {
  const box = draft && inside(draft.box, draft.frame.size);
  if (!draft || !box) return dropDraft();
  const { pen, track } = draft;
  const frame = draft.frame.number;
  if (pen === "zone") {
    edit("add a zone", { op: "zone", box });
  } else if (pen !== "keyframe") {
    edit(`draw a box on frame ${frame}`, { op: "draw", frame, box, kind: pen });
  } else if (track) {
    const label = `set ${trackName(track)} on frame ${frame}`;
    edit(label, { op: "keyframe", track: track.id, frame, box });
  }
  draft = null;
  savingOn = frame;
  endRedrawing();
  hideIfOutdated();
}

/** The box of the one selected track on the frame on screen. */
export const selectedBox = () =>
  state.shown?.boxes.find(({ track }) => track === soleTrack()?.id)?.box;

/**
 * Start a draft for the arrow keys to move.
 * @param {string} pen
 */
export function draftByKeys(pen) {
  const { shown } = state;
  if (!shown) return;
  pause();
  draft = null;
  const [width, height] = shown.size;
  const side = width * KEYED.side;
  const own = pen === "keyframe" ? selectedBox() : undefined;
  setDraft(own ?? [(width - side) / 2, (height - side) / 2, side, side], pen, shown);
  hint("Arrows move the box, and resize it with Shift. Enter sets it, Esc drops it.");
}

/**
 * Give a key to the draft, and tell whether there is one and it had a use for the key.
 * @param {KeyboardEvent} event
 */
export function draftTakes({ key, shiftKey }) {
  if (!draft) return false;
  const { box, pen, frame } = draft;
  if (key in ARROWS) {
    const shift = ARROWS[key].map((way) => way * frame.size[0] * KEYED.step);
    setDraft(dragged(box, shiftKey ? "se" : "nesw", shift), pen, frame);
  } else if (key === "Enter") commitDraft();
  else if (key === "Escape") dropDraft();
  else return false;
  return true;
}

/** A draft belongs to its frame, like any box. */
function hideIfOutdated() {
  if (draft && draft.frame.number !== state.shown?.number) dropDraft();
  const arrived = !state.outbox.length && isUpToDate();
  if (arrived || savingOn !== state.shown?.number) savingOn = -1;
  element.hidden = !draft && savingOn < 0;
}

export function startDraft() {
  watch(["shown", "outbox"], hideIfOutdated);
  watch(["selected"], () => soleTrack() || endRedrawing());
}
