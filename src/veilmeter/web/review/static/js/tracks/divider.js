// Shares the window's height between the picture and the timeline.
import { byId } from "../core/dom.js";

/** The timeline's heights that a key goes through: the usual one, a tall one and the least. */
const HEIGHTS = ["", "100vh", "0px"];
let chosen = 0;

/** @param {string} height */
const setHeight = (height) => document.body.style.setProperty("--timeline", height);

export function nextHeight() {
  chosen = (chosen + 1) % HEIGHTS.length;
  setHeight(HEIGHTS[chosen]);
}

export function startDivider() {
  const divider = byId("divider");
  divider.onpointerdown = ({ pointerId }) => divider.setPointerCapture(pointerId);
  divider.onpointermove = ({ pointerId, clientY }) => {
    if (divider.hasPointerCapture(pointerId)) setHeight(`${innerHeight - clientY}px`);
  };
}
