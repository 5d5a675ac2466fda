// Moves through the footage. Playing shows every frame: a slow machine slows down, and skips none.
import { hint } from "../core/hint.js";
import { clamp } from "../core/numbers.js";
import { cause } from "../core/server.js";
import { state, update, watch } from "../core/store.js";
import { loadFrame, prefetch } from "./frames.js";

const SPEEDS = [1, 2, 0.25, 0.5];
/** For a folder of frames, which has no rate of its own. */
const USUAL_FPS = 25;
let loading = false;
let outdated = false;
let timer = 0;
/** When the frame on screen was due, on the clock of `performance.now`. */
let dueAt = 0;

export const lastFrame = () => Math.max((state.footage?.frames ?? 0) - 1, 0);
/** Whether the frame on screen is the one asked for, with the latest edits. */
export const isUpToDate = () =>
  state.shown?.number === state.position && state.shown.footage === state.footage;
export const framesPerSecond = () => Math.ceil(state.footage?.fps ?? USUAL_FPS);

/** @param {number} frame */
export function goTo(frame) {
  update({ position: clamp(Math.round(frame), 0, lastFrame()), playing: false });
}

/** Stop on the frame that is on screen, which may be behind the one that is asked for. */
export const pause = () => goTo(state.shown?.number ?? state.position);

export function togglePlay() {
  if (state.playing) return pause();
  update({ playing: true, position: state.position === lastFrame() ? 0 : state.position });
}

export function nextSpeed() {
  update({ speed: SPEEDS[(SPEEDS.indexOf(state.speed) + 1) % SPEEDS.length] });
}

/** Show the frame that is asked for. Of those asked for during a load, only the last is fetched. */
async function showWanted() {
  outdated = true;
  if (loading) return;
  loading = true;
  while (outdated && state.footage?.frames) {
    outdated = false;
    const { footage, position } = state;
    try {
      const frame = await loadFrame(footage, position);
      if (footage.index !== state.file) continue;
      state.shown?.picture.close();
      update({ shown: frame });
      if (!outdated) prefetch(footage, position + 1);
    } catch (error) {
      update({ playing: false });
      hint(`Frame ${position} cannot be shown. ${cause(error)}`);
    }
  }
  loading = false;
}

function scheduleNext() {
  clearTimeout(timer);
  const { shown, playing, position, speed } = state;
  if (!playing || shown?.number !== position) return;
  if (position === lastFrame()) return pause();
  const now = performance.now();
  dueAt = Math.max(dueAt + 1000 / (shown.footage.fps ?? USUAL_FPS) / speed, now);
  timer = setTimeout(() => update({ position: position + 1 }), dueAt - now);
}

export function startPlayer() {
  watch(["footage", "position", "published", "pictureWidth", "connected"], showWanted);
  watch(["shown", "playing"], scheduleNext);
}
