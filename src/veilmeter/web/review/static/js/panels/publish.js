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

/** How often to look whether the saving, or the audit, has ended. */
const WAIT_MS = 50;
const MOST_NAMED = 5;
const VERDICTS = { pass: "Audit passed", fail: "Audit failed", inconclusive: "Audit inconclusive" };

/** @param {string} text */
const paragraph = (text) => make("p", {}, text);

/**
 * Ask before a file is replaced, or one with no target is published. Null if the user backs out.
 * @param {Review} review
 */
async function permissions({ files, publishing }) {
  const empty = files.filter(({ phase, tracks, zones }) => phase === "ready" && !tracks && !zones);
  const names = empty.slice(0, MOST_NAMED).map(({ name }) => name);
  if (empty.length > MOST_NAMED) names.push(`${empty.length - MOST_NAMED} more`);
  const allowEmpty = Object.assign(byId("allow-empty", "input"), { checked: false });
  byId("replaced").hidden = !publishing.exists;
  byId("empty").hidden = !empty.length;
  write(byId("replaced"), `${publishing.output} exists, and will be replaced.`);
  write(
    byId("empty-files"),
    `There is nothing to cover in ${listing(names)}. Such a file is written only if you confirm that.`,
  );
  if ((publishing.exists || empty.length) && !(await agreed(byId("publish", "dialog"))))
    return null;
  const accept = allowEmpty.checked ? ["empty"] : [];
  return { overwrite: publishing.exists, allow_empty: allowEmpty.checked, accept };
}

export async function publish() {
  pause();
  const refusedBefore = state.refused.length;
  await reviewerSaved();
  while (state.outbox.length) await sleep(WAIT_MS);
  // Footage must not be published without an edit that the user believes to be in it.
  if (!state.review || state.refused.length > refusedBefore) {
    return refuse("apply and audit", "A change before it was not saved.");
  }
  const permitted = await permissions(state.review);
  if (!permitted) return;
  try {
    await post("publish", permitted);
  } catch (error) {
    return refuse("apply and audit", cause(error));
  }
  await refresh();
  while (state.review.publishing.running) await sleep(WAIT_MS);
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
function outcome({ running, error, verdict, stale, reasons, left_out, statement, output }, open) {
  if (running) return ["", "Applying and auditing…", [`Writing ${output}.`]];
  if (error || !verdict) return ["fail", "Not audited", error ? [error] : left_out];
  if (stale)
    return [
      "",
      "Audit out of date",
      ["Something has changed. Apply and audit again before you publish."],
    ];
  const lines = [
    statement,
    verdict === "pass" ? `Written to ${output}.` : `Do not publish ${output}.`,
    ...reasons,
    ...left_out,
  ];
  if (verdict === "pass" && open) lines.push(`${counted(open, "item")} still to check.`);
  return [verdict, VERDICTS[verdict], lines];
}

function showVerdict() {
  if (!state.review) return;
  const { publishing, files } = state.review;
  const panel = byId("verdict");
  const { running, error, verdict, left_out } = publishing;
  panel.hidden = !(running || error || verdict || left_out.length);
  if (panel.hidden) return;
  const [look, title, lines] = outcome(
    publishing,
    files.reduce((sum, { open }) => sum + open, 0),
  );
  panel.className = look;
  write(byId("verdict-title"), title);
  byId("verdict-text").replaceChildren(...lines.map(paragraph));
  byId("report").hidden = running || !publishing.report;
}

export function startPublish() {
  watch(["review"], showVerdict);
}
