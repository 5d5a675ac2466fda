// Fetches frames as the server decodes them, each together with its own boxes.
/** @import { BoxRange, Footage, Frame } from "../types.js" */
import { Cache } from "../core/cache.js";
import { getBlob, getJson } from "../core/server.js";
import { state } from "../core/store.js";

/** Boxes are fetched for this many frames at once. */
const RANGE = 100;
/** @type {Cache<Blob>} */
const pictures = new Cache(120);
/** @type {Cache<BoxRange>} */
const ranges = new Cache(8);

/** @param {Footage} footage */
const version = ({ index, phase, revision }) => `${index} ${phase} ${revision}`;

/** @type {(footage: Footage, number: number, published: boolean) => Promise<Blob>} */
function fetchPicture(footage, number, published) {
  const query = `width=${state.pictureWidth}${published ? "&published=1" : ""}`;
  const path = `files/${footage.index}/frames/${number}?${query}`;
  return pictures.get(published ? `${path} ${version(footage)}` : path, () => getBlob(path));
}

/** @type {(footage: Footage, number: number) => Promise<BoxRange>} */
function fetchRange(footage, number) {
  const first = number - (number % RANGE);
  const last = Math.min(first + RANGE, footage.frames) - 1;
  const path = `files/${footage.index}/boxes?first=${first}&last=${last}`;
  return ranges.get(`${path} ${version(footage)}`, () => getJson(path));
}

/** Before the search has finished, there is no telling what will be published. */
export const showsPublished = () => state.published && state.footage?.phase === "ready";

/** @type {(footage: Footage, number: number) => Promise<Frame>} */
export async function loadFrame(footage, number) {
  const published = showsPublished();
  const [blob, range] = await Promise.all([
    fetchPicture(footage, number, published),
    fetchRange(footage, number),
  ]);
  return {
    footage,
    number,
    published,
    picture: await createImageBitmap(blob),
    size: range.sizes[number % RANGE],
    time: range.times?.[number % RANGE] ?? (footage.fps ? number / footage.fps : null),
    boxes: range.boxes
      .filter(([frame]) => frame === number)
      .map(([, track, left, top, width, height, origin]) => ({
        track,
        box: [left, top, width, height],
        origin,
      })),
  };
}

/**
 * Start fetching a frame that will soon be wanted.
 * @type {(footage: Footage, number: number) => void}
 */
export function prefetch(footage, number) {
  if (number >= footage.frames) return;
  fetchPicture(footage, number, showsPublished());
  fetchRange(footage, number);
}
