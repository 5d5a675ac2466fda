// A list box that holds only the rows on screen, so that thousands scroll as well as ten.
import { make, percent } from "./dom.js";

/** @template Entry */
export class VirtualList {
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Map<number, HTMLElement>} */
  #rows = new Map();
  #columns = 1;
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

  /**
   * @param {Entry[]} entries
   * @param {number} [columns] how many stand side by side
   */
  show(entries, columns = 1) {
    this.#columns = columns;
    this.#entries = entries;
    this.#rows.clear();
    this.#content.replaceChildren();
    this.#content.style.height = `${Math.ceil(entries.length / columns) * this.#rowHeight}px`;
    this.draw();
  }

  /**
   * Scroll no further than it takes to show this row.
   * @param {number} index
   */
  reveal(index) {
    if (index < 0) return;
    const top = this.#topOf(index);
    const least = top + this.#rowHeight - this.#box.clientHeight;
    this.#box.scrollTop = Math.min(top, Math.max(this.#box.scrollTop, least));
    this.draw();
    this.#box.setAttribute("aria-activedescendant", `${this.#box.id}-${index}`);
  }

  /** Bring the rows in line with the scroll position and the selection. */
  draw() {
    const { scrollTop, clientHeight } = this.#box;
    const first = Math.floor(scrollTop / this.#rowHeight) * this.#columns;
    const lines = Math.ceil((scrollTop + clientHeight) / this.#rowHeight);
    const end = Math.min(lines * this.#columns, this.#entries.length);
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
  #topOf(index) {
    return Math.floor(index / this.#columns) * this.#rowHeight;
  }

  /** @param {number} index */
  #add(index) {
    const row = Object.assign(this.#makeRow(this.#entries[index]), {
      id: `${this.#box.id}-${index}`,
      role: "option",
      ariaPosInSet: String(index + 1),
      ariaSetSize: String(this.#entries.length),
    });
    Object.assign(row.style, {
      top: `${this.#topOf(index)}px`,
      height: `${this.#rowHeight}px`,
      left: percent((index % this.#columns) / this.#columns),
      width: percent(1 / this.#columns),
    });
    this.#content.append(row);
    this.#rows.set(index, row);
    return row;
  }
}
