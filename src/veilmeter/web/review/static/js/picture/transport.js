// The controls under the picture.
import { byId } from "../core/dom.js";
import { state, watch } from "../core/store.js";
import { clock } from "../core/words.js";
import { goTo, lastFrame } from "./player.js";

export function startTransport() {
  const scrubber = byId("scrubber", "input");
  const field = byId("frame", "input");
  scrubber.oninput = () => goTo(scrubber.valueAsNumber);
  field.onchange = () => goTo(field.valueAsNumber || 0);
  field.onfocus = () => field.select();

  watch(["footage", "position"], () => {
    scrubber.max = field.max = String(lastFrame());
    scrubber.value = String(state.position);
    if (state.footage) document.body.classList.toggle("still", state.footage.frames <= 1);
  });
  // The number names the frame on screen, which may be behind the one that is asked for.
  const showPlace = () => {
    const { shown } = state;
    if (document.activeElement !== field) field.value = String(shown?.number ?? "");
    byId("clock").textContent = shown && shown.time !== null ? clock(shown.time) : "";
  };
  watch(["shown"], showPlace);
  field.onblur = showPlace;
  watch(["speed"], () => {
    byId("speed").textContent = `${state.speed}×`;
  });
}
