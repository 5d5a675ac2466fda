// Says whether the work is saved, what the server is busy with, and what went wrong.
import { byId, make, write } from "../core/dom.js";
import { state, update, watch } from "../core/store.js";
import { counted } from "../core/words.js";

function showSaving() {
  const { connected, outbox, refused } = state;
  const unsaved = (connected ? 0 : outbox.length) + refused.length;
  const [look, text] = unsaved
    ? ["bad", `${counted(unsaved, "change")} not saved`]
    : !connected
      ? ["bad", "No connection"]
      : outbox.length
        ? ["busy", "Saving…"]
        : ["good", "All saved"];
  byId("saving").className = look;
  write(byId("saving"), text);

  byId("gone").hidden = connected;
  const waiting = outbox.map(({ label }) => label).join("; ");
  write(
    byId("unsaved"),
    waiting ? `Not saved yet: ${waiting}. All else is saved.` : "Your work is saved.",
  );
}

function showRefusals() {
  byId("refusals").hidden = !state.refused.length;
  byId("refused").replaceChildren(...state.refused.map((text) => make("li", {}, text)));
}

function showFailure() {
  const failure = state.review?.error ?? state.footage?.error ?? "";
  byId("failure").hidden = !failure;
  write(byId("failure"), failure);
}

function showProgress() {
  const progress = state.connected && state.review?.progress;
  byId("progress").hidden = !progress;
  if (!progress) return;
  const { label, done, total } = progress;
  const bar = byId("progress-bar", "progress");
  write(byId("progress-label"), total ? `${label}: ${Math.floor((100 * done) / total)}%` : label);
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}

export function startStatus() {
  byId("dismiss-refusals").onclick = () => update({ refused: [] });
  watch(["connected", "outbox", "refused"], showSaving);
  watch(["refused"], showRefusals);
  watch(["review", "footage"], showFailure);
  watch(["review", "connected"], showProgress);
}
