// The edits that apply to the selected tracks.
import { edit } from "../core/outbox.js";
import { state } from "../core/store.js";
import { tracksName } from "../core/words.js";
import { goTo } from "../picture/player.js";
import { select, selectedTracks, soleTrack } from "./selection.js";

/** By how much one step makes boxes larger or smaller. */
const RESIZE_STEP = 1.15;

/** The frame that the user sees. */
export const here = () => state.shown?.number ?? state.position;

/** @type {(verb: string, op: string, details?: object) => void} */
function editAll(verb, op, details) {
  edit(`${verb} ${tracksName(selectedTracks())}`, { op, tracks: [...state.selected], ...details });
}

/** @type {(verb: string, op: string, details: object) => void} */
function editHere(verb, op, details) {
  const label = `${verb} ${tracksName(selectedTracks())} at frame ${here()}`;
  edit(label, { op, track: soleTrack()?.id, ...details });
}

export function remove() {
  const index = state.selectedZone;
  if (index === null) editAll("delete", "delete");
  else edit(`delete zone ${index + 1}`, { op: "unzone", index });
  select([]);
}

export const hide = () => editAll("cover", "hide");
export const merge = () => editAll("merge", "merge");
export const grow = () => editAll("enlarge", "resize", { factor: RESIZE_STEP });
export const shrink = () => editAll("shrink", "resize", { factor: 1 / RESIZE_STEP });
export const split = () => editHere("split", "split", { frame: here() });
export const startHere = () => editHere("start", "trim", { first: here() });
export const endHere = () => editHere("end", "trim", { last: here() });
export const unkey = () => editHere("remove the keyframe of", "unkey", { frame: here() });

/**
 * Go to the next keyframe or end of a selected track.
 * @param {number} way 1 for on, -1 for back
 */
export function goToKeyframe(way) {
  const [nearest] = selectedTracks()
    .flatMap(({ keyframes, spans }) => [keyframes, ...spans].flat())
    .filter((frame) => way * (frame - state.position) > 0)
    .sort((a, b) => way * (a - b));
  goTo(nearest ?? state.position);
}
