// Talks to the server. Every request is safe to repeat, and is repeated until it is answered.
import { unsent } from "./memory.js";
import { wording } from "./page.js";
import { PATIENCE_MS, pause, stopWaiting, tell, waitFor } from "./status.js";

/**
 * All that the server tells of a rater. It alone knows what a trial shows.
 * @typedef {object} State
 * @property {string} token
 * @property {number} done How many trials are answered.
 * @property {number} total
 * @property {"practice" | "rating" | "recognition" | "finished"} kind
 * @property {number} count How many versions, or pictures in the line-up.
 * @property {string} [code] The completion code, once finished.
 * @property {boolean} [repeat] The trial just answered had an answer already, which stands.
 */

/**
 * The server's reply, or null once the rater has been told why it refuses.
 * @param {string} route
 * @param {object} body
 * @param {string} comfort Is added to the notice while the server cannot be reached.
 * @returns {Promise<any>}
 */
export async function post(route, body, comfort = "") {
  waitFor(body);
  for (let failures = 0; ; failures++) {
    const outcome = await postOnce(route, body).catch(() => null);
    if (outcome) {
      stopWaiting(body);
      if (outcome.ok) return outcome.reply;
      tell(`${wording.words.refused ?? ""} ${outcome.reply.detail}`);
      return null;
    }
    waitFor(body, `${wording.words.offline} ${comfort}`);
    await pause(failures);
  }
}

/**
 * Fails unless the study itself accepts or refuses: a proxy's error page is no answer.
 * @param {string} route
 * @param {object} body
 */
async function postOnce(route, body) {
  const response = await fetch(route, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const reply = await response.json();
  if (response.ok || (response.status < 500 && reply.detail)) return { ok: response.ok, reply };
  throw new Error(response.statusText);
}

/**
 * Like `post`, for what a rater has entered. The browser keeps it until the server has answered,
 * and the form is locked meanwhile, so that the screen shows what is being sent.
 * @param {string} route
 * @param {{token: string, [field: string]: unknown}} body
 */
export async function deliver(route, body) {
  const fields = document.querySelectorAll("fieldset, textarea, #another");
  tell("");
  for (const field of fields) field.toggleAttribute("disabled", true);
  unsent(body.token).write(JSON.stringify({ route, body }));
  const reply = await post(route, body, wording.words.kept);
  unsent(body.token).write("");
  for (const field of fields) field.toggleAttribute("disabled", false);
  if (reply?.repeat) tell(wording.words.answered);
  return reply;
}

/**
 * Deliver what a reload or a closed tab left unsent. False if there was nothing.
 * @param {string} token
 */
export async function deliverUnsent(token) {
  const request = unsent(token).read();
  if (!request) return false;
  const { route, body } = JSON.parse(request);
  if ((await deliver(route, body)) && route === "comment") tell(wording.words.sent);
  return true;
}
