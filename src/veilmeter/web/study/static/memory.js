// Who the rater is, by the link and by what this browser keeps.

const ID_NAMES = ["participant", "prolific_pid", "workerid", "pid"];
const TOKEN_BYTES = 16;

/**
 * A placeholder that nobody filled in, such as {{%PROLIFIC_PID%}}, would make all raters one.
 * @param {string} text
 */
const isId = (text) => text !== "" && text !== "ID" && !/[{}]/.test(text);

const query = [...new URLSearchParams(location.search)];
/** The id in the link, under any of its names, in either case. */
export const participant =
  ID_NAMES.flatMap((wanted) => query.filter(([name]) => name.toLowerCase() === wanted))
    .map(([, text]) => text.trim())
    .find(isId) ?? null;

/**
 * A text that outlives a reload, for this study only. An empty one is forgotten.
 * @param {string} name
 */
function kept(name) {
  const key = location.pathname + name;
  // A browser may forbid storage. The text then lasts as long as the page.
  let latest = "";
  return {
    read() {
      try {
        return latest || (localStorage.getItem(key) ?? "");
      } catch {
        return latest;
      }
    },
    /** @param {string} text */
    write(text) {
      latest = text;
      try {
        if (text) localStorage.setItem(key, text);
        else localStorage.removeItem(key);
      } catch {}
    },
  };
}

/** The token of this browser's last rater, whether or not they came with an id. */
export const lastToken = kept("");

/**
 * The request that the server has not yet acknowledged to this rater.
 * @param {string} token
 */
export const unsent = (token) => kept(`unsent/${token}`);

export function newToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(TOKEN_BYTES));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
