// Requests to the server, at addresses under the private link.

/** The server answered, and said no. Any other failure means that it was not reached. */
export class Refusal extends Error {}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (response.ok) return response;
  const detail = (await response.json().catch(() => null))?.detail;
  if (typeof detail === "string") throw new Refusal(detail);
  // The guard's answer to an old link: another review has taken this one's port.
  if (response.status === 404) throw new Error("The link is no longer served.");
  throw new Refusal(`The server failed with status ${response.status}. Its terminal may say why.`);
}

/** @type {(path: string, options?: RequestInit) => Promise<any>} */
export const getJson = async (path, options) => (await request(path, options)).json();

/** @param {string} path */
export const getBlob = async (path) => (await request(path)).blob();

/** @type {(path: string, body: object) => Promise<any>} */
export const post = (path, body) =>
  getJson(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

/**
 * Why a request failed, as a sentence for the user.
 * @param {unknown} error
 */
export const cause = (error) =>
  error instanceof Refusal ? error.message : "The server does not answer.";
