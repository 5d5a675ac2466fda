// Leads a rater from screen to screen.
import { showLineUp } from "./line-up.js";
import { lastToken, participant } from "./memory.js";
import { find, useWording } from "./page.js";
import { showRating } from "./rating.js";
import { deliver, deliverUnsent, post } from "./requests.js";
import { offerAnother, showFinished, showWelcome } from "./sheets.js";

/** @typedef {import("./requests.js").State} State */
/**
 * @typedef {object} Actions
 * @property {AbortSignal} signal Is aborted when the trial is answered, or leaves the screen.
 * @property {(answers: Record<string, number[]>) => Promise<void>} answer
 * @property {() => Promise<void>} catchUp Moves on if the trial was answered in another tab.
 */
/** @typedef {State & Actions} Trial */

const SCREENS = {
  practice: showRating,
  rating: showRating,
  recognition: showLineUp,
  finished: showFinished,
};

/** @param {State | null} state Null for someone who has not joined. */
function show(state) {
  const rating = state !== null && state.kind !== "finished";
  const progress = find("progress", HTMLProgressElement);
  progress.hidden = !rating;
  if (rating) Object.assign(progress, { max: state.total, value: state.done });
  find("#step", HTMLElement).textContent = rating ? `${state.done + 1} / ${state.total}` : "";
  offerAnother(state);
  if (state) SCREENS[state.kind](trialOf(state));
  else showWelcome(begin);
}

/**
 * @param {State} state
 * @returns {Trial}
 */
function trialOf(state) {
  const { token, done } = state;
  const open = new AbortController();
  return {
    ...state,
    signal: open.signal,
    async answer(answers) {
      open.abort();
      // After a refusal the questions may have changed, so they are fetched again.
      show((await deliver("answer", { token, trial: done, ...answers })) ?? (await resume(token)));
    },
    async catchUp() {
      const latest = await resume(token);
      if (open.signal.aborted || latest?.done === done) return;
      open.abort();
      show(latest);
    },
  };
}

/**
 * Fetch the wording, and the state of the rater with the link's id or else with this token.
 * @param {string} token
 * @returns {Promise<State | null>}
 */
async function resume(token) {
  const reply = await post("resume", { token, participant });
  // The link itself is refused, and the notice says why. Nothing can follow.
  if (!reply) return new Promise(() => {});
  useWording(reply.wording);
  return reply.state;
}

/** @param {State | null} state */
async function begin(state) {
  if (state) lastToken.write(state.token);
  show(state && (await deliverUnsent(state.token)) ? await resume(state.token) : state);
}

resume(lastToken.read()).then(begin);
