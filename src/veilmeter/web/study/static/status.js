// Tells the rater what the page is waiting for, and what went wrong.
import { find } from "./page.js";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 5000;
/** A request or a download that makes no progress for this long has failed. */
export const PATIENCE_MS = 20000;

/** @type {Map<object, string>} What is awaited, each with its trouble so far. */
const awaited = new Map();
let news = "";

function draw() {
  find("#waiting", HTMLElement).hidden = awaited.size === 0;
  const notice = find("#notice", HTMLElement);
  const text = [...awaited.values()].find(Boolean) ?? news;
  // A screen reader would read the same text out again.
  if (notice.textContent !== text) notice.textContent = text;
}

/**
 * Show the sign of waiting, and any trouble, until `stopWaiting` is called for the same thing.
 * @param {object} thing
 */
export function waitFor(thing, trouble = awaited.get(thing) ?? "") {
  awaited.set(thing, trouble);
  draw();
}

/** @param {object} thing */
export function stopWaiting(thing) {
  awaited.delete(thing);
  draw();
}

/**
 * Show a notice until the next one. An empty one clears it.
 * @param {string} text
 */
export function tell(text) {
  news = text;
  draw();
}

/**
 * Rest before trying again. The main button, or a network that returns, cuts the rest short.
 * @param {number} failures
 * @returns {Promise<void>}
 */
export function pause(failures) {
  return new Promise((resolve) => {
    const listening = new AbortController();
    const end = () => {
      listening.abort();
      resolve();
    };
    setTimeout(end, Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS));
    for (const event of ["submit", "online"]) {
      addEventListener(event, end, { signal: listening.signal });
    }
  });
}
