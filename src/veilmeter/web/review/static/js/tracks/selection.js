// Which tracks are selected.
/** @import { Track } from "../types.js" */
import { clamp } from "../core/numbers.js";
import { state, update, watch } from "../core/store.js";
import { goTo } from "../picture/player.js";

/** The row that was chosen last. After a deletion, the keys go on from there. */
let cursor = 0;

export const selectedTracks = () =>
  state.footage?.tracks.filter(({ id }) => state.selected.has(id)) ?? [];

/** The selected track, if there is just one. */
export const soleTrack = () => (state.selected.size === 1 ? selectedTracks()[0] : undefined);

/** The row of the track that joined the selection last, or -1. */
export function newestRow() {
  const newest = [...state.selected].at(-1);
  return state.listed.findIndex(({ id }) => id === newest);
}

/** @param {number[]} ids */
export function select(ids) {
  update({ selected: new Set(ids), selectedZone: null });
}

/** @param {number} id */
export function toggle(id) {
  const others = [...state.selected].filter((other) => other !== id);
  select(state.selected.has(id) ? others : [...others, id]);
}

/**
 * Add the rows from the one chosen last to this one.
 * @param {Track} track
 */
export function extendTo(track) {
  const row = state.listed.indexOf(track);
  const between = state.listed.slice(Math.min(row, cursor), Math.max(row, cursor) + 1);
  const ids = [...state.selected, ...between.map(({ id }) => id)];
  select([...ids.filter((id) => id !== track.id), track.id]);
}

/**
 * Go to a frame that has this track, unless the present one does.
 * @param {Track} track
 */
export function visit(track) {
  const here = track.spans.some(
    ([first, last]) => first <= state.position && state.position <= last,
  );
  goTo(here ? state.position : track.first);
}

/** @type {(step: number, extend?: boolean) => void} */
export function selectNeighbour(step, extend = false) {
  const row = state.selected.size || step < 0 ? cursor + step : cursor;
  const track = state.listed[clamp(row, 0, state.listed.length - 1)];
  if (!track) return;
  if (extend) extendTo(track);
  else select([track.id]);
  visit(track);
}

export function selectNextZone() {
  const count = state.footage?.zones.length ?? 0;
  update({ selected: new Set(), selectedZone: ((state.selectedZone ?? -1) + 1) % count });
}

export function startSelection() {
  watch(["selected"], () => {
    if (newestRow() >= 0) cursor = newestRow();
  });
  watch(["file"], () => {
    cursor = 0;
  });
  // A track that is gone or filtered out must not be edited unseen, and zones are renumbered.
  watch(["listed"], () => {
    const listed = new Set(state.listed.map(({ id }) => id));
    const left = [...state.selected].filter((id) => listed.has(id));
    if (left.length < state.selected.size || state.selectedZone !== null) select(left);
  });
}
