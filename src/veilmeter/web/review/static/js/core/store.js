// The page's one state. Modules change it with `update`, and redraw in `watch`.
/** @import { State } from "../types.js" */

/** @type {Readonly<State>} */
export const state = {
  review: null,
  connected: true,
  file: 0,
  footage: null,
  position: 0,
  shown: null,
  playing: false,
  speed: 1,
  published: false,
  magnification: 1,
  pictureWidth: 960,
  pen: "faces",
  listed: [],
  selected: new Set(),
  selectedZone: null,
  view: { first: 0, length: 1 },
  item: null,
  showSettled: false,
  outbox: [],
  refused: [],
};

/** @type {{ keys: string[], react: () => void }[]} */
const watchers = [];
/** @type {Set<() => void>} */
const due = new Set();

/**
 * Change the state. Each watcher of what changed runs once, before the page is next drawn.
 * @param {Partial<State>} changes
 */
export function update(changes) {
  const changed = Object.entries(changes)
    .filter(([key, value]) => Reflect.get(state, key) !== value)
    .map(([key]) => key);
  Object.assign(state, changes);
  for (const { keys, react } of watchers) {
    if (changed.some((key) => keys.includes(key))) schedule(react);
  }
}

/**
 * Run `react` at the start, and whenever one of these parts of the state changes.
 * @param {(keyof State)[]} keys
 * @param {() => void} react
 */
export function watch(keys, react) {
  watchers.push({ keys, react });
  schedule(react);
}

/** @param {() => void} react */
function schedule(react) {
  if (due.has(react)) return;
  due.add(react);
  queueMicrotask(() => {
    due.delete(react);
    react();
  });
}
