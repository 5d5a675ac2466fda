// The screen on which a person is picked from a line-up.
import { keepLoaded } from "./media.js";
import { choice, find, hint, openScreen, wording } from "./page.js";

const CANNOT_TELL = 0;

/** @param {import("./study.js").Trial} trial */
export function showLineUp(trial) {
  const form = openScreen("recognition", submit, choose);
  form.style.setProperty("--count", String(trial.count));
  const lineUp = find(".line-up", HTMLElement);
  for (let place = 1; place <= trial.count; place++) {
    lineUp.appendChild(choice("place", place)).prepend(Object.assign(new Image(), { alt: "" }));
  }
  lineUp.append(choice("place", CANNOT_TELL, wording.recognition.cannot_tell));
  const pictures = [...form.querySelectorAll("img")];
  const chosen = () => new FormData(form).get("place");
  const seen = () => pictures.every((picture) => picture.naturalWidth > 0);

  function refresh() {
    find(".primary", HTMLElement, form).ariaDisabled = String(chosen() === null || !seen());
  }

  /** @param {string} key */
  function choose(key) {
    const input = [...form.querySelectorAll("input")].find((place) => place.value === key);
    input?.click();
    input?.focus();
  }

  async function submit() {
    if (chosen() === null) hint(wording.words.choose);
    else if (seen()) await trial.answer({ recognition: [Number(chosen())] });
  }

  form.addEventListener("change", () => {
    hint("");
    refresh();
  });
  for (const [index, picture] of pictures.entries()) {
    picture.addEventListener("load", refresh);
    keepLoaded(picture, trial, index);
  }
  refresh();
}
