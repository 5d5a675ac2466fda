// The timeline's scale: which frames it spans, its marks, and the playhead.
import { byId, make, percent, shareAcross } from "../core/dom.js";
import { clamp } from "../core/numbers.js";
import { state, update, watch } from "../core/store.js";
import { goTo, lastFrame } from "../picture/player.js";

const FEWEST_FRAMES = 10;
/** The least distance between numbers, in pixels. */
const MARK_SPACING = 64;
/** How far the wheel turns to double the zoom, in pixels. */
const WHEEL_DOUBLING = 200;
const ruler = byId("ruler");

/**
 * How far across the timeline a frame starts, from 0 to 1 if it is in view.
 * @param {number} frame
 */
export const shareOf = (frame) => (frame - state.view.first) / state.view.length;

/** @param {MouseEvent} event */
export const frameAt = (event) =>
  Math.floor(state.view.first + shareAcross(event, ruler) * state.view.length);

/** @type {(first: number, length: number) => void} */
function setView(first, length) {
  update({ view: { first: clamp(first, 0, lastFrame() + 1 - length), length } });
}

/** @type {(factor: number, about?: number) => void} */
export function zoom(factor, about = state.position) {
  const length = Math.min(Math.max(state.view.length / factor, FEWEST_FRAMES), lastFrame() + 1);
  setView(about - clamp(shareOf(about + 0.5), 0, 1) * length + 0.5, length);
}

export const zoomAll = () => setView(0, lastFrame() + 1);

function drawMarks() {
  const { first, length } = state.view;
  const least = Math.max((length * MARK_SPACING) / (ruler.clientWidth || 1), 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((round) => round * decade >= least) ?? 10);
  ruler.replaceChildren();
  for (let frame = Math.ceil(first / step) * step; frame < first + length; frame += step) {
    ruler.appendChild(make("span", {}, String(frame))).style.left = percent(shareOf(frame + 0.5));
  }
}

/** @param {WheelEvent} event */
function wheel(event) {
  const { first, length } = state.view;
  const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (event.ctrlKey || event.metaKey) {
    zoom(2 ** (-event.deltaY / WHEEL_DOUBLING), frameAt(event));
  } else if (sideways) {
    setView(first + ((event.deltaX || event.deltaY) / (ruler.clientWidth || 1)) * length, length);
  } else return;
  event.preventDefault();
}

export function startRuler() {
  let frames = 0;
  watch(["footage"], () => {
    if (frames !== lastFrame()) zoomAll();
    frames = lastFrame();
  });
  watch(["position"], () => {
    const share = shareOf(state.position + 0.5);
    if (share < 0 || share > 1) setView(state.position - state.view.length / 2, state.view.length);
  });
  watch(["position", "view"], () => {
    byId("timeline").style.setProperty("--playhead", percent(shareOf(state.position + 0.5)));
  });
  watch(["view"], drawMarks);
  new ResizeObserver(drawMarks).observe(ruler);
  byId("timeline").addEventListener("wheel", wheel);
  ruler.onpointerdown = (event) => {
    ruler.setPointerCapture(event.pointerId);
    goTo(frameAt(event));
  };
  ruler.onpointermove = (event) => ruler.hasPointerCapture(event.pointerId) && goTo(frameAt(event));
}
