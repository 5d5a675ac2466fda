// How tracks, counts and times are put into words.
/** @import { Track } from "../types.js" */

const KINDS = new Map([
  ["faces", "Face"],
  ["plates", "Plate"],
  ["people", "Person"],
  ["vehicles", "Vehicle"],
  ["text", "Text"],
  ["motion", "Motion"],
  ["other", "Box"],
  ["", "Box"],
]);

/** @param {Track} track */
export const trackName = (track) => `${KINDS.get(track.kind) ?? track.kind} ${track.id}`;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Track[]} tracks */
export const tracksName = (tracks) =>
  tracks.length === 1 ? trackName(tracks[0]) : counted(tracks.length, "track");

/** @param {{ first: number, last: number }} span */
export const framesName = ({ first, last }) =>
  first === last ? `frame ${first}` : `frames ${first}–${last}`;

/** @param {string[]} words */
export const listing = (words) => new Intl.ListFormat("en-GB").format(words);

/**
 * A time such as 1:02:03.45 or 2:03.45.
 * @param {number} seconds
 */
export const clock = (seconds) =>
  new Date(Math.max(seconds, 0) * 1000)
    .toISOString()
    .slice(11, 22)
    .replace(/^(00:0?|0)/, "");
