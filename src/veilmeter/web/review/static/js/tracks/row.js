// One track in the timeline: its name, its strip of crops, and when it is there.
/** @import { Track } from "../types.js" */
import { make, percent } from "../core/dom.js";
import { state } from "../core/store.js";
import { counted, framesName, trackName } from "../core/words.js";
import { goTo } from "../picture/player.js";
import { frameAt, shareOf } from "./ruler.js";
import { extendTo, select, toggle, visit } from "./selection.js";
import { clickedCrop, strip } from "./strips.js";

/** Marks that are closer than this share of the lane are drawn as one. */
const FINEST = 1 / 500;

/**
 * The spans in view as shares of the lane, so few that a track of any length is quick to draw.
 * @param {number[][]} spans
 */
function inView(spans) {
  /** @type {number[][]} */
  const shares = [];
  for (const [first, last] of spans) {
    const [left, right] = [Math.max(shareOf(first), 0), Math.min(shareOf(last + 1), 1)];
    const before = shares.at(-1);
    if (left >= right) continue;
    if (before && right - before[0] < FINEST) before[1] = right;
    else shares.push([left, right]);
  }
  return shares;
}

/** @type {(className: string, spans: number[][]) => HTMLElement[]} */
const marks = (className, spans) =>
  inView(spans).map(([left, right]) => {
    const mark = make("i", { className });
    Object.assign(mark.style, { left: percent(left), width: percent(right - left) });
    return mark;
  });

/** @param {Track} track */
function details({ visible, note, count, drawn, score }) {
  if (visible) return note ? `Visible: ${note}` : "Visible";
  const length = state.footage?.frames === 1 ? "" : counted(count, "frame");
  const source = drawn ? "drawn" : score?.toFixed(2);
  return [length, source].filter(Boolean).join(" · ");
}

/** @param {Track} track */
export function trackRow(track) {
  const tick = make("span", { className: "tick" });
  const keyframes = track.keyframes.map((frame) => [frame, frame]);
  const bars = [...marks("span", track.spans), ...marks("keyframe", keyframes)];
  const lane = make("div", { className: "lane moving", title: framesName(track) }, ...bars);
  const words = [make("b", {}, trackName(track)), make("small", {}, details(track))];
  const name = make("div", { className: "name", title: details(track) }, ...words);
  const className = track.visible ? "track visible" : "track";
  const row = make("div", { className }, tick, name, strip(track), lane);
  row.dataset.track = String(track.id);
  row.onclick = (event) => {
    if (event.shiftKey) return extendTo(track);
    if (event.target === tick || event.ctrlKey || event.metaKey) return toggle(track.id);
    select([track.id]);
    const frame = event.composedPath().includes(lane) ? frameAt(event) : clickedCrop(event);
    if (frame === undefined) visit(track);
    else goTo(frame);
  };
  return row;
}
