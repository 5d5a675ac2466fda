// Loads a trial's clip or pictures, again and again until they have arrived.
import { wording } from "./page.js";
import { PATIENCE_MS, pause, stopWaiting, waitFor } from "./status.js";

/** @typedef {HTMLImageElement | HTMLVideoElement} Media */

/**
 * Keep the element loaded for as long as its trial lasts.
 * @param {Media} element
 * @param {import("./study.js").Trial} trial
 * @param {number} index The file's place in the trial.
 */
export async function keepLoaded(element, trial, index) {
  trial.signal.addEventListener("abort", () => {
    stopWaiting(element);
    if (element instanceof HTMLVideoElement) element.pause();
  });
  for (let failures = 0; !trial.signal.aborted; failures++) {
    // With an address of its own, a new try does not queue behind one that hangs.
    element.src = `media/${trial.token}/${trial.done}/${index}?try=${failures}`;
    await nextFailure(element, trial.signal);
    if (trial.signal.aborted) return;
    waitFor(element, wording.words.unplayable);
    await pause(failures);
    await trial.catchUp();
  }
}

/**
 * Show the sign of waiting whenever the element lacks data, until it fails or stalls.
 * @param {Media} element
 * @param {AbortSignal} trialOver
 * @returns {Promise<void>}
 */
function nextFailure(element, trialOver) {
  return new Promise((resolve) => {
    const listening = new AbortController();
    let stalling = 0;
    const end = () => {
      clearTimeout(stalling);
      listening.abort();
      resolve();
    };
    const wait = () => {
      waitFor(element);
      clearTimeout(stalling);
      stalling = setTimeout(end, PATIENCE_MS);
    };
    const arrive = () => {
      stopWaiting(element);
      clearTimeout(stalling);
      stalling = 0;
    };
    const handlers = {
      error: end,
      waiting: wait,
      progress: () => stalling && wait(),
      load: arrive,
      canplay: arrive,
      playing: arrive,
    };
    for (const [event, handler] of Object.entries(handlers)) {
      element.addEventListener(event, handler, { signal: listening.signal });
    }
    trialOver.addEventListener("abort", end, { signal: listening.signal });
    wait();
  });
}
