// The top of the page: which file is open, and who reviews it.
/** @import { FileSummary } from "../types.js" */
import { byId, write } from "../core/dom.js";
import { hint } from "../core/hint.js";
import { refuse } from "../core/outbox.js";
import { cause, post } from "../core/server.js";
import { state, watch } from "../core/store.js";
import { openFile, refresh } from "../core/sync.js";
import { counted } from "../core/words.js";

const chooser = byId("file", "select");
const reviewer = byId("reviewer", "input");
let nameSaved = Promise.resolve();

/** The next file with something to check, going round from the open one. */
export function nextOpenFile() {
  const others = (state.review?.files ?? []).flatMap(({ open }, index) =>
    open && index !== state.file ? [index] : [],
  );
  return others.find((index) => index > state.file) ?? others.at(0);
}

/** @param {FileSummary} file */
function standing({ phase, open, tracks, zones }) {
  if (phase !== "ready") return phase === "failed" ? "unreadable" : "not searched yet";
  if (open) return `${open} to check`;
  return tracks + zones ? counted(tracks + zones, "target") : "nothing found";
}

function showFiles() {
  const { review } = state;
  if (!review) return;
  document.title = `${review.name} · Veilmeter review`;
  write(byId("name"), review.name);
  byId("folder").hidden = !review.folder;
  // The options are changed in place, since replacing them would close an open list.
  chooser.length = review.files.length;
  for (const [index, file] of review.files.entries()) {
    write(
      chooser.options[index],
      `${index + 1}/${chooser.length} ${file.name} · ${standing(file)}`,
    );
  }
  chooser.selectedIndex = state.file;
}

async function saveName() {
  try {
    await post("reviewer", { name: reviewer.value.trim() });
    hint("Saved: your name.");
  } catch (error) {
    refuse("save your name", cause(error));
  }
  await refresh();
}

/** Wait until a name that is being typed has reached the server. */
export function reviewerSaved() {
  reviewer.blur();
  return nameSaved;
}

export function startHeader() {
  chooser.onchange = () => openFile(chooser.selectedIndex);
  reviewer.onchange = () => {
    nameSaved = saveName();
  };
  watch(["review", "file"], showFiles);
  let name = "";
  watch(["review"], () => {
    const stored = state.review?.reviewer ?? "";
    if (stored !== name && document.activeElement !== reviewer) reviewer.value = stored;
    name = stored;
  });
}
