// The screens before and after the trials, and the question before a change of participant.
import { lastToken, newToken, participant } from "./memory.js";
import { find, hint, openScreen, wording } from "./page.js";
import { deliver, post } from "./requests.js";
import { tell } from "./status.js";

/** @typedef {import("./requests.js").State} State */

/** @param {(state: State) => void} joined */
export function showWelcome(joined) {
  const token = newToken();
  const form = openScreen("welcome", async () => {
    const given = new FormData(form);
    tell("");
    // Kept first: a reload must find the rater even if the reply is lost.
    lastToken.write(token);
    const state = await post("join", {
      consent: given.has("consent"),
      skill: given.get("skill"),
      participant,
      scripted: navigator.webdriver === true,
      token,
    });
    if (state) joined(state);
  });
}

/** @param {State} state */
export function showFinished(state) {
  const form = openScreen("finished", async () => {
    const text = comment.value.trim();
    if (!text || !(await deliver("comment", { token: state.token, text }))) return;
    form.append(Object.assign(document.createElement("blockquote"), { textContent: text }));
    comment.value = "";
    hint(wording.words.sent);
  });
  const comment = find("textarea", HTMLTextAreaElement);
  comment.addEventListener("input", () => hint(""));
  find(".code", HTMLElement).textContent = state.code ?? "";
}

/**
 * For a computer that raters share. With an id in the link, the next rater has another link.
 * @param {State | null} state
 */
export function offerAnother(state) {
  const another = find("#another", HTMLButtonElement);
  const dialog = find("dialog", HTMLDialogElement);
  another.hidden = state === null || participant !== null;
  find(".reminder", HTMLElement).hidden = !state?.code;
  find(".reminder b", HTMLElement).textContent = state?.code ?? "";
  another.onclick = () => {
    // The focus would return to this button, and Enter would ask again instead of going on.
    find("main", HTMLElement).focus();
    dialog.showModal();
  };
  find(".stay", HTMLElement).onclick = () => dialog.close();
  find(".leave", HTMLElement).onclick = () => {
    lastToken.write("");
    location.reload();
  };
}
