// The list of tracks, filtered and ordered as the user likes.
/** @import { Track } from "../types.js" */
import { byId, write } from "../core/dom.js";
import { VirtualList } from "../core/list.js";
import { state, update, watch } from "../core/store.js";
import { counted, listing, tracksName } from "../core/words.js";
import { trackRow } from "./row.js";
import { newestRow, selectedTracks } from "./selection.js";

const ROW_HEIGHT = 52;
/** A still's tracks have one crop and no lane, so several fit in a line. */
const STILL_COLUMNS = 6;
/** @type {Record<string, (track: Track) => number>} */
const ORDERS = {
  first: (track) => track.first,
  count: (track) => track.count,
  score: (track) => track.score ?? Number.MAX_VALUE,
};
const filter = byId("kind", "select");
const order = byId("order", "select");

/** @param {Track} track */
const groupsOf = (track) => [
  "All",
  track.kind || "no kind",
  ...(track.visible ? ["kept visible"] : []),
];

function offerFilters() {
  const counts = new Map([["All", 0]]);
  for (const group of state.footage?.tracks.flatMap(groupsOf) ?? []) {
    counts.set(group, (counts.get(group) ?? 0) + 1);
  }
  const chosen = counts.has(filter.value) ? filter.value : "All";
  filter.replaceChildren(...[...counts].map(([group, n]) => new Option(`${group} (${n})`, group)));
  filter.value = chosen;
}

function list() {
  const rank = ORDERS[order.value];
  const tracks = state.footage?.tracks.filter((track) => groupsOf(track).includes(filter.value));
  update({ listed: tracks?.sort((a, b) => rank(a) - rank(b) || a.id - b.id) ?? [] });
}

function whyEmpty() {
  const { footage } = state;
  if (!footage || footage.tracks.length || footage.phase === "failed") return "";
  if (footage.phase === "waiting") return "The tracks appear here when the search has finished.";
  const searched = footage.searched.length
    ? ` The search was for ${listing(footage.searched)}.`
    : "";
  return `There are no tracks.${searched} Drag over whatever must be covered.`;
}

function selectionName() {
  if (state.selectedZone !== null) return `Zone ${state.selectedZone + 1}`;
  if (state.selected.size > 1) return `${state.selected.size.toLocaleString("en")} selected`;
  return state.selected.size ? tracksName(selectedTracks()) : counted(state.listed.length, "track");
}

export function startTimeline() {
  const rows = new VirtualList(byId("tracks"), ROW_HEIGHT, trackRow, ({ id }) =>
    state.selected.has(id),
  );
  filter.onchange = order.onchange = list;
  watch(["footage"], () => {
    offerFilters();
    list();
    write(byId("no-tracks"), whyEmpty());
  });
  // A track that was picked on the picture or newly drawn must be listed too.
  watch(["selected"], () => {
    if (selectedTracks().every((track) => groupsOf(track).includes(filter.value))) return;
    filter.value = "All";
    list();
  });
  watch(["listed", "view", "connected"], () =>
    rows.show(state.listed, state.footage?.frames === 1 ? STILL_COLUMNS : 1),
  );
  watch(["selected"], () => {
    if (state.selected.size < state.listed.length || state.selected.size === 1)
      rows.reveal(newestRow());
    rows.draw();
  });
  watch(["selected", "selectedZone", "listed"], () => write(byId("selection"), selectionName()));
}
