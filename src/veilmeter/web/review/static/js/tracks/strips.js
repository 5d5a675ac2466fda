// Strips of crops. Each costs the server several seeks, so only those on screen are fetched.
/** @import { Track } from "../types.js" */
import { Cache } from "../core/cache.js";
import { make, paint, shareAcross } from "../core/dom.js";
import { sleep } from "../core/numbers.js";
import { cause, request } from "../core/server.js";
import { state } from "../core/store.js";

const CROPS = 8;
/** A row that scrolls past within this time fetches nothing. */
const SETTLE_MS = 80;
/** @type {Cache<{ picture: ImageBitmap, frames: number[] }>} */
const strips = new Cache(200);
/** @type {WeakMap<Element, number[]>} */
const framesOf = new WeakMap();
/** Strips load one at a time, which leaves the server free for the frame that the user wants. */
let turn = Promise.resolve();

/** @param {string} path */
async function fetchStrip(path) {
  const response = await request(path);
  const frames = (response.headers.get("x-frames") ?? "").split(",").map(Number);
  return { picture: await createImageBitmap(await response.blob()), frames };
}

/**
 * A canvas that fills with crops from the start of a track to its end.
 * @param {Track} track
 */
export function strip(track) {
  const count = Math.min(CROPS, track.count);
  const canvas = make("canvas", { className: "strip", width: count, height: 1 });
  const path = `files/${state.file}/tracks/${track.id}/strip?count=${count}`;
  const key = `${path} ${track.stamp}`;
  const fill = async () => {
    try {
      const { picture, frames } = await strips.get(key, () => fetchStrip(path));
      paint(canvas, picture);
      framesOf.set(canvas, frames);
      canvas.classList.add("loaded");
    } catch (error) {
      canvas.title = cause(error);
    }
  };
  if (strips.has(key)) fill();
  else {
    const settled = sleep(SETTLE_MS);
    turn = turn.then(() => settled).then(() => (canvas.isConnected ? fill() : undefined));
  }
  return canvas;
}

/**
 * The frame of the crop that was clicked, if one was.
 * @param {MouseEvent} event
 */
export function clickedCrop(event) {
  if (!(event.target instanceof Element)) return undefined;
  const frames = framesOf.get(event.target);
  return frames?.[Math.floor(shareAcross(event, event.target) * frames.length)];
}
