// Keeps tracks visible. Look-alikes are only ever offered: none is kept unless the user ticks it.
/** @import { Track } from "../types.js" */
import { agreed, byId, make } from "../core/dom.js";
import { edit, refuse } from "../core/outbox.js";
import { cause, getJson } from "../core/server.js";
import { state } from "../core/store.js";
import { counted, framesName, trackName, tracksName } from "../core/words.js";
import { pause } from "../picture/player.js";
import { selectedTracks } from "./selection.js";
import { strip } from "./strips.js";

const MOST_SUGGESTED = 12;
const dialog = byId("keep", "dialog");
const note = byId("keep-note", "input");
/** @type {Map<HTMLInputElement, Track>} each tick box, with its track as the user was shown it */
const offered = new Map();

/** @type {(track: Track, checked: boolean, remark: string) => HTMLElement} */
function candidate(track, checked, remark) {
  const box = make("input", { type: "checkbox", checked });
  offered.set(box, track);
  const words = [make("b", {}, trackName(track)), make("small", {}, remark)];
  return make(
    "label",
    { title: framesName(track) },
    box,
    make("span", { className: "name" }, ...words),
    strip(track),
  );
}

const ticked = () => [...offered].filter(([box]) => box.checked).map(([, track]) => track);

function countTicked() {
  const { length } = ticked();
  const textContent = `Keep ${counted(length, "track")} visible`;
  Object.assign(byId("keep-confirm"), { textContent, disabled: !length });
}

/** @type {(like: Track, signal: AbortSignal) => Promise<void>} */
async function suggest(like, signal) {
  const status = byId("alike-state");
  status.textContent = `Looking for tracks like ${trackName(like)}…`;
  try {
    /** @type {{ track: number, likeness: number }[]} */
    const found = await getJson(`files/${state.file}/tracks/${like.id}/similar`, { signal });
    const tracks = new Map(state.footage?.tracks.map((track) => [track.id, track]));
    const offers = found
      .flatMap(({ track: id, likeness }) => {
        const track = tracks.get(id);
        return track && !track.visible && !state.selected.has(id) ? [{ track, likeness }] : [];
      })
      .slice(0, MOST_SUGGESTED)
      .map(({ track, likeness }) => candidate(track, false, `likeness ${likeness.toFixed(2)}`));
    byId("alike").replaceChildren(...offers);
    status.textContent = offers.length
      ? "The most alike come first, and may well be other people. Tick only those you recognise."
      : `No other track looks like ${trackName(like)}.`;
  } catch (error) {
    if (!signal.aborted) status.textContent = `No suggestions. ${cause(error)}`;
  }
}

/** @param {Track[]} tracks */
function keep(tracks) {
  const label = `keep ${tracksName(tracks)} visible`;
  // Another tab may have merged someone else into one while the dialog was open.
  const stamps = new Set(state.footage?.tracks.map(({ stamp }) => stamp));
  if (!tracks.every(({ stamp }) => stamps.has(stamp))) {
    return refuse(label, "A track changed meanwhile. Look at it again.");
  }
  edit(label, { op: "keep", tracks: tracks.map(({ id }) => id), note: note.value.trim() });
}

export async function keepVisible() {
  pause();
  const tracks = selectedTracks();
  const longest = tracks.reduce((best, track) => (track.count > best.count ? track : best));
  note.value = tracks.find((track) => track.note)?.note ?? "";
  byId("kept").replaceChildren(...tracks.map((track) => candidate(track, true, framesName(track))));
  byId("alike").replaceChildren();
  dialog.onchange = countTicked;
  countTicked();
  const search = new AbortController();
  if (state.footage?.frames !== 1) suggest(longest, search.signal);
  if (await agreed(dialog)) keep(ticked());
  offered.clear();
  search.abort();
  byId("kept").replaceChildren();
  byId("alike").replaceChildren();
}
