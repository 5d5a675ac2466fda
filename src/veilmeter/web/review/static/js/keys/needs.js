// What a command needs before it can run. Each gives the reason why it cannot, or null.
import { editingBarred } from "../core/outbox.js";
import { state } from "../core/store.js";
import { currentItem } from "../panels/queue.js";
import { here } from "../tracks/actions.js";
import { selectedTracks, soleTrack } from "../tracks/selection.js";

/** @type {(met: unknown, reason: string) => string | null} */
export const unless = (met, reason) => (met ? null : reason);

/** @type {(met: unknown, reason: string) => string | null} */
export const toEdit = (met, reason) => editingBarred() ?? unless(met, reason);

export const tracks = () => toEdit(state.selected.size, "Select a track first.");
export const oneTrack = () => toEdit(soleTrack(), "Select one track first.");
export const twoTracks = () => toEdit(state.selected.size > 1, "Select two or more tracks first.");

export const trackOrZone = () => (state.selectedZone === null ? tracks() : editingBarred());

export const visibleTrack = () =>
  toEdit(
    selectedTracks().some(({ visible }) => visible),
    "Select a track that is kept visible first.",
  );

export const keyframe = () =>
  oneTrack() ??
  unless(soleTrack()?.keyframes.includes(here()), "Go to one of its keyframes first.");

/**
 * One track that has frames on this side of the present one.
 * @param {"first" | "last"} end
 */
export const trackBeyond = (end) => () => {
  const track = soleTrack();
  const within = track && track.first <= here() && here() <= track.last && here() !== track[end];
  return oneTrack() ?? unless(within, `Go to a frame of the track other than its ${end}.`);
};

/** @param {string} decision */
export const itemWith = (decision) => () => {
  const item = currentItem();
  const offered = !item?.settled && item?.decisions.some(({ id }) => id === decision);
  return toEdit(offered, item ? "That is no answer to this item." : "There is nothing to check.");
};

export const allSearched = () => {
  const { connected, review } = state;
  if (!connected || review?.publishing.running) return editingBarred();
  const done = review?.files.every(({ phase }) => phase !== "waiting");
  return unless(done, "Wait for the search to finish.");
};

export const searched = () =>
  unless(state.footage?.phase === "ready", "Wait for the search to finish this file.");
