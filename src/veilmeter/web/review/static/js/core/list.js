// A list box that holds only the rows on screen, so that thousands scroll as well as ten.
import { make } from "./dom.js";

/** @template Entry */
export class VirtualList {
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Map<number, HTMLElement>} */
  #rows = new Map();
  #content = make("div", { role: "presentation" });
  #box;
  #rowHeight;
  #makeRow;
  #isSelected;

  /**
   * @param {HTMLElement} box the element that scrolls
   * @param {number} rowHeight in pixels
   * @param {(entry: Entry) => HTMLElement} makeRow
   * @param {(entry: Entry) => boolean} isSelected
   */
  constructor(box, rowHeight, makeRow, isSelected) {
    this.#box = box;
    this.#rowHeight = rowHeight;
    this.#makeRow = makeRow;
    this.#isSelected = isSelected;
    box.append(this.#content);
    box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
  }

  /** @param {Entry[]} entries */
  show(entries) {
    this.#entries = entries;
    this.#rows.clear();
    this.#content.replaceChildren();
    this.#content.style.height = `${entries.length * this.#rowHeight}px`;
    this.draw();
  }

  /**
   * Scroll no further than it takes to show this row.
   * @param {number} index
   */
  reveal(index) {
    if (index < 0) return;
    const top = index * this.#rowHeight;
    const least = top + this.#rowHeight - this.#box.clientHeight;
    this.#box.scrollTop = Math.min(top, Math.max(this.#box.scrollTop, least));
    this.draw();
    this.#box.setAttribute("aria-activedescendant", `${this.#box.id}-${index}`);
  }

  /** Bring the rows in line with the scroll position and the selection. */
  draw() {
    const { scrollTop, clientHeight } = this.#box;
    const first = Math.floor(scrollTop / this.#rowHeight);
    const end = Math.min((scrollTop + clientHeight) / this.#rowHeight, this.#entries.length);
    for (const [index, row] of this.#rows) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#rows.delete(index);
    }
    for (let index = first; index < end; index++) {
      const row = this.#rows.get(index) ?? this.#add(index);
      row.ariaSelected = String(this.#isSelected(this.#entries[index]));
    }
  }

  /** @param {number} index */
  #add(index) {
    const row = Object.assign(this.#makeRow(this.#entries[index]), {
      id: `${this.#box.id}-${index}`,
      role: "option",
      ariaPosInSet: String(index + 1),
      ariaSetSize: String(this.#entries.length),
    });
    row.style.top = `${index * this.#rowHeight}px`;
    row.style.height = `${this.#rowHeight}px`;
    this.#content.append(row);
    this.#rows.set(index, row);
    return row;
  }
}
