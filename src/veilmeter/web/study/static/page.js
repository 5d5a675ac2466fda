// Builds screens from the page's templates. Text is only ever set as text.

/**
 * The researcher's `questions.toml`.
 * @typedef {object} Wording
 * @property {string} title
 * @property {string} language
 * @property {Scale} privacy
 * @property {Scale & {ask: boolean}} intelligibility
 * @property {{cannot_tell: string}} recognition
 * @property {Record<string, string>} words
 */
/** @typedef {{question: string, lowest: string, highest: string}} Scale */

/** Until the server has answered, it holds only what is needed to say that it has not. */
export const wording = /** @type {Wording} */ ({
  words: /** @type {Wording["words"]} */ ({ offline: "The study cannot be reached." }),
});

/** @type {(key: string) => void} */
let onKey = () => {};

/**
 * The first match, which must exist.
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 * @param {ParentNode} within
 */
export function find(selector, kind, within = document) {
  const found = within.querySelector(selector);
  if (found instanceof kind) return found;
  throw new TypeError(`The page has no ${selector}.`);
}

/** @param {Wording} given */
export function useWording(given) {
  Object.assign(wording, given);
  document.title = wording.title;
  document.documentElement.lang = wording.language;
  fillTexts(document);
}

/** @param {ParentNode} parent */
function fillTexts(parent) {
  for (const slot of parent.querySelectorAll("[data-text]")) {
    const path = String(slot.getAttribute("data-text")).split(".");
    slot.textContent = path.reduce((part, key) => part[key], Object(wording)).trim();
  }
}

/** @param {string} template */
export function copy(template) {
  const content = document.importNode(find(`#${template}`, HTMLTemplateElement).content, true);
  fillTexts(content);
  return find("*", HTMLElement, content);
}

/**
 * A radio button that fills its label.
 * @param {string} name
 * @param {number} value
 */
export function choice(name, value, text = String(value)) {
  const label = copy("choice");
  Object.assign(find("input", HTMLInputElement, label), { name, value });
  find("span", HTMLElement, label).textContent = text;
  return label;
}

/**
 * Show a template in place of the current screen, and return its form.
 * @param {string} template
 * @param {() => Promise<void>} submit Is not called again until it has ended.
 * @param {(key: string) => void} keys Gets each key that is pressed, in lower case.
 */
export function openScreen(template, submit, keys = () => {}) {
  const main = find("main", HTMLElement);
  main.replaceChildren(copy(template));
  main.scrollTo(0, 0);
  main.querySelector("h1")?.focus();
  onKey = keys;
  const form = find("form", HTMLFormElement, main);
  let submitting = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submitting) return;
    submitting = true;
    await submit();
    submitting = false;
  });
  return form;
}

/**
 * Say something beside the screen's main button.
 * @param {string} text
 */
export function hint(text) {
  find("main .hint", HTMLElement).textContent = text;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (find("dialog", HTMLDialogElement).open || target instanceof HTMLTextAreaElement) return;
  if (key !== "Enter") {
    onKey(key.toLowerCase());
  } else if (!(target instanceof HTMLButtonElement)) {
    event.preventDefault();
    document.querySelector("form")?.requestSubmit();
  }
});
