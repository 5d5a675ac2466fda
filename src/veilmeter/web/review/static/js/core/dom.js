// Finds and makes elements. Text only ever enters the page as text nodes.

/**
 * The page's element with this id.
 * @template {keyof HTMLElementTagNameMap} [Tag="div"]
 * @param {string} id
 * @param {Tag} [tag] its tag, where its own properties are needed
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function byId(id, tag) {
  const found = document.querySelector(`${tag ?? ""}#${id}`);
  if (!found) throw new Error(`The page has no #${id}.`);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (found);
}

/**
 * A new element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Set an element's text only if it differs, so that screen readers do not repeat it.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap} picture
 */
export function paint(canvas, picture) {
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
}

/**
 * Open a dialog, and tell whether the user closed it by agreeing.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<boolean>}
 */
export function agreed(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

/**
 * How far across an element the pointer is, from 0 to 1.
 * @param {MouseEvent} event
 * @param {Element} element
 */
export function shareAcross(event, element) {
  const { left, width } = element.getBoundingClientRect();
  return (event.clientX - left) / width;
}

/** @param {number} share */
export const percent = (share) => `${100 * share}%`;
