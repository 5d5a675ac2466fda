// The pointer on the picture: a click selects, a drag moves the selected box or draws a new one.
/** @import { Box, Frame } from "../types.js" */
import { byId } from "../core/dom.js";
import { hint } from "../core/hint.js";
import { editingBarred } from "../core/outbox.js";
import { state, update } from "../core/store.js";
import { select, toggle } from "../tracks/selection.js";
import { commitDraft, dropDraft, selectedBox, setDraft } from "./draft.js";
import { area, contains, dragged } from "./geometry.js";
import { pause } from "./player.js";

/** A press that moves by fewer pixels of the screen is a click. */
const CLICK_SLACK = 4;
const sheet = byId("sheet");

/**
 * Where the pointer is, in the frame's own pixels.
 * @type {(event: PointerEvent, frame: Frame) => number[]}
 */
function pointed({ clientX, clientY }, { size }) {
  const { left, top, width, height } = sheet.getBoundingClientRect();
  return [((clientX - left) / width) * size[0], ((clientY - top) / height) * size[1]];
}

/**
 * Select the smallest box under the pointer, since a face lies within its person.
 * @type {(event: PointerEvent, frame: Frame) => void}
 */
function click(event, frame) {
  const point = pointed(event, frame);
  const [hit] = frame.boxes
    .filter(({ box }) => contains(box, point))
    .sort((a, b) => area(a.box) - area(b.box));
  if (hit && (event.shiftKey || event.ctrlKey || event.metaKey)) return toggle(hit.track);
  select(hit ? [hit.track] : []);
  const zone = frame.footage.zones.findIndex((box) => contains(box, point));
  if (!hit && zone >= 0) update({ selectedZone: zone });
}

/**
 * What a drag from here takes hold of: the selected box, a side of it, or a new box's corner.
 * @type {(press: PointerEvent, start: number[]) => { box: Box, sides: string, pen: string }}
 */
function grip(press, start) {
  const own = state.pen === "keyframe" ? undefined : selectedBox();
  const handle = press.target instanceof HTMLElement && press.target.dataset.sides;
  if (own && (handle || contains(own, start))) {
    return { box: own, sides: handle || "nesw", pen: "keyframe" };
  }
  return { box: [start[0], start[1], 0, 0], sides: "se", pen: state.pen };
}

/** @param {PointerEvent} press */
function follow(press) {
  const frame = state.shown;
  if (!frame || press.button !== 0) return;
  pause();
  const start = pointed(press, frame);
  const { box, sides, pen } = grip(press, start);
  let moved = false;
  sheet.setPointerCapture(press.pointerId);
  sheet.onpointermove = (event) => {
    moved ||= Math.hypot(event.x - press.x, event.y - press.y) >= CLICK_SLACK;
    if (!moved) return;
    const barred = editingBarred();
    if (barred) return hint(barred);
    const [x, y] = pointed(event, frame);
    setDraft(dragged(box, sides, [x - start[0], y - start[1]]), pen, frame);
  };
  sheet.onpointerup = (event) => (moved ? commitDraft() : click(event, frame));
  sheet.onpointercancel = dropDraft;
  sheet.onlostpointercapture = () => {
    sheet.onpointermove = sheet.onpointerup = null;
  };
}

export function startPointer() {
  sheet.onpointerdown = follow;
}
