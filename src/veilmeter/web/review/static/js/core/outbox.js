// Sends edits one after another. Each ends up either saved or named to the user as not saved.
/** @import { Change, Edit } from "../types.js" */
import { hint } from "./hint.js";
import { sleep } from "./numbers.js";
import { post, Refusal } from "./server.js";
import { state, update, watch } from "./store.js";
import { refresh } from "./sync.js";

const RETRY_MS = 1000;
/** Unsent edits wait under this name in the tab's storage, so that a reload sends them. */
const STORED = `outbox ${location.pathname}`;
let sending = false;

/** Why nothing can be edited just now, if that is so. */
export function editingBarred() {
  if (!state.connected) return "Nothing can be changed while the server does not answer.";
  if (state.footage?.phase === "failed") return "This file could not be read.";
  if (state.footage?.phase !== "ready") return "Wait for the search to finish this file.";
  if (state.review?.publishing.running) return "Wait for the audit to finish.";
  return null;
}

/**
 * Make a change to the open file.
 * @param {string} label what the user did, in words
 * @param {Change} change
 */
export function edit(label, change) {
  const barred = editingBarred();
  if (barred || !state.footage) return refuse(label, barred ?? "");
  const { index: file, revision } = state.footage;
  update({ outbox: [...state.outbox, { id: crypto.randomUUID(), file, revision, label, change }] });
}

/**
 * Tell the user that something they did has had no effect.
 * @param {string} label
 * @param {string} why
 */
export function refuse(label, why) {
  update({ refused: [...state.refused, `Not done: ${label}. ${why}`] });
}

async function sendAll() {
  if (sending) return;
  sending = true;
  while (state.outbox.length) {
    const [next] = state.outbox;
    try {
      await send(next);
    } catch (error) {
      await refresh();
      if (error instanceof Refusal) {
        refuse(next.label, error.message);
        update({ outbox: state.outbox.slice(1) });
      } else {
        // The server knows an edit by its id, so one whose answer was lost is not made twice.
        await sleep(RETRY_MS);
      }
    }
  }
  sending = false;
}

/** @param {Edit} sent */
async function send({ id, file, revision, label, change }) {
  const { selected } = state;
  /** @type {{ revision: number, tracks: number[] }} */
  const answer = await post(`files/${file}/edits`, { id, revision, ...change });
  await refresh();
  // Edits that were made meanwhile build on this one, and are no conflict with it.
  const outbox = state.outbox.slice(1).map((later) => {
    const builds = later.file === file && later.revision === revision;
    return builds ? { ...later, revision: answer.revision } : later;
  });
  update({ outbox });
  // A new track is selected, unless the user has gone on to something else.
  const wentOn = file !== state.file || selected !== state.selected || change.op === "settle";
  if (answer.tracks.length && !wentOn) {
    update({ selected: new Set(answer.tracks), selectedZone: null });
  }
  hint(`Saved: ${label}.`);
}

export function startOutbox() {
  update({ outbox: JSON.parse(sessionStorage.getItem(STORED) ?? "[]") });
  watch(["outbox"], () => {
    sendAll();
    sessionStorage.setItem(STORED, JSON.stringify(state.outbox));
  });
  addEventListener("beforeunload", (event) => {
    if (state.outbox.length) event.preventDefault();
  });
}
