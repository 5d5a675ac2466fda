// A passing line over the picture: what was done, or what to do next.
import { byId } from "./dom.js";

const SHOWN_MS = 5000;
let timer = 0;

/** @param {string} text */
export function hint(text) {
  byId("hint").textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => byId("hint").replaceChildren(), SHOWN_MS);
}
