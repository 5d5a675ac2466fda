// Draws the boxes of the frame on screen over its picture.
/** @import { Box, Frame } from "../types.js" */
import { byId, make, percent } from "../core/dom.js";
import { state, watch } from "../core/store.js";
import { trackName } from "../core/words.js";

/** A handle's name lists the sides that it moves. */
const HANDLES = ["nw", "n", "ne", "e", "se", "s", "sw", "w"];

/** @type {(element: HTMLElement, box: Box, frame: Frame) => HTMLElement} */
export function place(element, [left, top, width, height], { size: [across, down] }) {
  Object.assign(element.style, {
    left: percent(left / across),
    top: percent(top / down),
    width: percent(width / across),
    height: percent(height / down),
  });
  return element;
}

/** @type {(classes: unknown[], label: string) => HTMLElement} */
const outline = (classes, label) =>
  make("div", { className: ["box", ...classes].filter(Boolean).join(" ") }, make("b", {}, label));

/** @param {Frame} frame */
function trackOutlines(frame) {
  const tracks = new Map(frame.footage.tracks.map((track) => [track.id, track]));
  return frame.boxes.map(({ track: id, box, origin }) => {
    const track = tracks.get(id);
    const selected = state.selected.has(id);
    const keyframe =
      selected && track?.keyframes.includes(frame.number) && frame.footage.frames > 1;
    const label = [track && trackName(track), track?.visible && "visible", keyframe && "keyframe"];
    const classes = [origin, track?.visible && "visible", selected && "selected"];
    const element = outline(classes, label.filter(Boolean).join(" · "));
    element.dataset.track = String(id);
    if (selected && state.selected.size === 1) {
      for (const sides of HANDLES) {
        element.appendChild(make("i")).dataset.sides = sides;
      }
    }
    return place(element, box, frame);
  });
}

/** @param {Frame} frame */
function otherOutlines(frame) {
  const zones = frame.footage.zones.map((zone, index) => {
    const classes = ["zone", index === state.selectedZone && "selected"];
    return place(outline(classes, `Zone ${index + 1}`), zone, frame);
  });
  const questioned = frame.footage.queue
    .filter((item) => item.id === state.item && item.frame === frame.number)
    .map((item) => place(make("div", { className: "box questioned" }), item.box, frame));
  return [...zones, ...questioned];
}

export function startOverlay() {
  watch(["shown", "selected", "selectedZone", "item"], () => {
    const { shown } = state;
    byId("boxes").replaceChildren(
      ...(shown ? [otherOutlines(shown), trackOutlines(shown)].flat() : []),
    );
  });
}
