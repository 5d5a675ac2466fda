// Shows the picture, fitted to the window or magnified.
import { byId, paint } from "../core/dom.js";
import { clamp } from "../core/numbers.js";
import { state, update, watch } from "../core/store.js";
import { isUpToDate } from "./player.js";

/** Pictures are fetched at multiples of this width, so that a small resize fetches nothing. */
const WIDTH_STEP = 320;
const MAGNIFICATION = { usual: 3, most: 12 };
/** How far the wheel turns to double the magnification, in pixels. */
const WHEEL_DOUBLING = 300;
const stage = byId("stage");
const sheet = byId("sheet");

function fit() {
  if (!state.shown) return;
  const [pixels, height] = state.shown.size;
  const width = pixels * state.shown.footage.pixel_shape;
  const room = stage.getBoundingClientRect();
  const scale = Math.min(room.width / width, room.height / height) * state.magnification;
  sheet.style.width = `${Math.floor(width * scale)}px`;
  sheet.style.height = `${Math.floor(height * scale)}px`;
  const needed = Math.min(width * scale * devicePixelRatio, pixels);
  update({ pictureWidth: Math.max(Math.ceil(needed / WIDTH_STEP), 1) * WIDTH_STEP });
}

/**
 * Magnify about a point of the window, which goes on showing the same place.
 * @type {(magnification: number, x: number, y: number) => void}
 */
function magnifyAt(magnification, x, y) {
  const before = sheet.getBoundingClientRect();
  update({ magnification: clamp(magnification, 1, MAGNIFICATION.most) });
  fit();
  const after = sheet.getBoundingClientRect();
  stage.scrollLeft += after.left + ((x - before.left) / before.width) * after.width - x;
  stage.scrollTop += after.top + ((y - before.top) / before.height) * after.height - y;
}

/** The selected box, or else the one in question. */
const subject = () => sheet.querySelector(".selected") ?? sheet.querySelector(".questioned");

/** Magnify the subject or the middle, or show the whole picture again. */
export function toggleMagnified() {
  update({ magnification: state.magnification > 1 ? 1 : MAGNIFICATION.usual });
  fit();
  (subject() ?? sheet).scrollIntoView({ block: "center", inline: "center" });
}

/** A magnified picture scrolls along when its subject moves, or another is chosen. */
function followSubject() {
  let followed = "";
  new MutationObserver(() => {
    const place = subject()?.getAttribute("style") ?? "";
    if (place !== followed) subject()?.scrollIntoView({ block: "nearest", inline: "nearest" });
    followed = place;
  }).observe(byId("boxes"), { childList: true });
}

export function startStage() {
  watch(["shown"], () => {
    const { shown } = state;
    sheet.hidden = !shown;
    if (!shown) return;
    paint(byId("canvas", "canvas"), shown.picture);
    sheet.dataset.frame = String(shown.number);
    sheet.classList.toggle("published", shown.published);
    fit();
  });
  watch(["shown", "position", "footage", "playing"], () => {
    stage.ariaBusy = String(!state.playing && Boolean(state.footage?.frames) && !isUpToDate());
  });
  watch(["file"], () => update({ magnification: 1 }));
  followSubject();
  new ResizeObserver(fit).observe(byId("screen"));
  stage.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const factor = 2 ** (-event.deltaY / WHEEL_DOUBLING);
    magnifyAt(state.magnification * factor, event.clientX, event.clientY);
  });
}
