// Applies and audits, and shows the verdict.
/** @import { Publishing, Review } from "../types.js" */
import { agreed, byId, make, write } from "../core/dom.js";
import { sleep } from "../core/numbers.js";
import { refuse } from "../core/outbox.js";
import { cause, post } from "../core/server.js";
import { state, update, watch } from "../core/store.js";
import { openFile, refresh } from "../core/sync.js";
import { counted, listing } from "../core/words.js";
import { pause } from "../picture/player.js";
import { nextOpenFile, reviewerSaved } from "./header.js";
import { openItems, visitItem } from "./queue.js";

const SAVING_POLL_MS = 50;
const MOST_NAMED = 5;
const VERDICTS = { pass: "Audit passed", fail: "Audit failed", inconclusive: "Audit inconclusive" };

/** @param {string} text */
const paragraph = (text) => make("p", {}, text);

/**
 * What the user must agree to first: replacing a file, and publishing one with no cover at all.
 * @param {Review} review
 */
function questions({ files, publishing }) {
  const empty = files.filter(({ phase, tracks }) => phase === "ready" && !tracks);
  const names = empty.slice(0, MOST_NAMED).map(({ name }) => name);
  if (empty.length > MOST_NAMED) names.push(`${empty.length - MOST_NAMED} more`);
  return {
    overwrite: publishing.exists ? `${publishing.output} exists, and will be replaced.` : "",
    empty: empty.length
      ? `There is no track in ${listing(names)}. Only zones will be covered there.`
      : "",
  };
}

export async function publish() {
  pause();
  const refusedBefore = state.refused.length;
  await reviewerSaved();
  while (state.outbox.length) await sleep(SAVING_POLL_MS);
  // Footage must not be published without an edit that the user believes to be in it.
  if (!state.review || state.refused.length > refusedBefore) return;
  const { overwrite, empty } = questions(state.review);
  byId("questions").replaceChildren(...[overwrite, empty].filter(Boolean).map(paragraph));
  if ((overwrite || empty) && !(await agreed(byId("publish", "dialog")))) return;
  try {
    await post("publish", { overwrite: Boolean(overwrite), allow_empty: Boolean(empty) });
  } catch (error) {
    return refuse("apply and audit", cause(error));
  }
  do {
    await refresh();
    await sleep(SAVING_POLL_MS * 4);
  } while (state.review.publishing.running);
  if (state.review.publishing.verdict !== "pass") visitFailure();
}

function visitFailure() {
  update({ showSettled: false });
  if (openItems().length) visitItem(openItems()[0]);
  else openFile(nextOpenFile() ?? state.file);
}

/**
 * The verdict's look, its title, and what there is to say about it.
 * @type {(publishing: Publishing, open: number) => [string, string, string[]]}
 */
function outcome({ running, error, verdict, stale, reasons, scope, output }, open) {
  if (running) return ["", "Applying and auditing…", [`Writing ${output}.`]];
  if (error || !verdict) return ["fail", "Not audited", [error ?? ""]];
  if (stale) return ["", "Changed since the audit", ["Apply and audit again before you publish."]];
  const covers = scope.length ? listing(scope) : "the given boxes";
  const lines = [
    verdict === "pass" ? `Written to ${output}.` : `Do not publish ${output}.`,
    ...reasons,
    `The verdict speaks for ${covers} only.`,
  ];
  if (verdict === "pass" && open) lines.push(`${counted(open, "item")} still to check.`);
  return [verdict, VERDICTS[verdict], lines];
}

function showVerdict() {
  if (!state.review) return;
  const { publishing, files } = state.review;
  const panel = byId("verdict");
  panel.hidden = !(publishing.running || publishing.error || publishing.verdict);
  if (panel.hidden) return;
  const [look, title, lines] = outcome(
    publishing,
    files.reduce((sum, { open }) => sum + open, 0),
  );
  panel.className = look;
  write(byId("verdict-title"), title);
  byId("verdict-text").replaceChildren(...lines.map(paragraph));
  byId("report").hidden = publishing.running || !publishing.report;
}

export function startPublish() {
  watch(["review"], showVerdict);
}
