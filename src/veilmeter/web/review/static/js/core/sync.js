// Keeps the page in step with the server, and so with any other tab.
/** @import { Footage, Review } from "../types.js" */
import { clamp, sleep } from "./numbers.js";
import { getJson, Refusal } from "./server.js";
import { state, update, watch } from "./store.js";

const POLL_MS = 500;
/** A server that is silent for this long counts as gone. */
const PATIENCE_MS = 20_000;
/** @type {Omit<Footage, "index" | "error">} */
const UNREADABLE = {
  phase: "failed",
  revision: 0,
  frames: 0,
  fps: null,
  pixel_shape: 1,
  searched: [],
  undo: null,
  redo: null,
  zones: [],
  tracks: [],
  queue: [],
};
let latest = Promise.resolve();

/** Fetch what has changed. Calls take turns, so that an old answer never replaces a newer one. */
export function refresh() {
  latest = latest.then(fetchChanges).then(
    () => update({ connected: true }),
    () => update({ connected: false, playing: false }),
  );
  return latest;
}

async function fetchChanges() {
  const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
  /** @type {Review} */
  const review = await getJson("state", options);
  update({ file: clamp(state.file, 0, review.files.length - 1) });
  const index = state.file;
  const loaded = state.footage;
  if (
    review.files.length &&
    (review.changes !== state.review?.changes || loaded?.index !== index)
  ) {
    const footage = await fetchFootage(index, options);
    if (index === state.file && differs(footage, loaded)) {
      update({ footage, position: clamp(state.position, 0, footage.frames - 1) });
    }
  }
  if (differs(review, state.review)) update({ review });
}

/**
 * A file that cannot be read comes back with its error, and with no frames.
 * @type {(index: number, options: RequestInit) => Promise<Footage>}
 */
async function fetchFootage(index, options) {
  try {
    return { ...(await getJson(`files/${index}`, options)), index };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...UNREADABLE, index, error: error.message };
  }
}

/** @type {(a: unknown, b: unknown) => boolean} */
const differs = (a, b) => JSON.stringify(a) !== JSON.stringify(b);

/** @param {number} file */
export function openFile(file) {
  if (file === state.file) return;
  const unselected = { selected: new Set(), selectedZone: null, item: null };
  update({ file, footage: null, shown: null, position: 0, playing: false, ...unselected });
  refresh();
}

/** Start where the address says, and note each pause there, so that a reload returns to it. */
function keepPlace() {
  const place = new URLSearchParams(location.hash.slice(1));
  const whole = (/** @type {string} */ name) => Number.parseInt(place.get(name) ?? "", 10) || 0;
  update({ file: whole("file"), position: whole("frame") });
  let timer = 0;
  watch(["file", "position"], () => {
    clearTimeout(timer);
    // Browsers limit how often the address may change.
    timer = setTimeout(() => {
      history.replaceState(null, "", `#file=${state.file}&frame=${state.position}`);
    }, POLL_MS);
  });
}

export async function startSync() {
  keepPlace();
  document.addEventListener("visibilitychange", refresh);
  for (;;) {
    await refresh();
    await sleep(POLL_MS);
  }
}
