"use strict";
// A list of any length, with a cursor. Only the rows in view are in the document.

/**
 * @typedef {object} RowSource
 * @property {(index: number) => HTMLElement} makeRow
 * @property {(index: number) => void} onChoose the reader has moved the cursor
 * @property {(index: number) => void} onOpen by Enter, or a double click
 */

class RowList {
  count = 0;
  cursor = -1;
  /** @type {Set<number>} Rows to mark besides the cursor's. */
  related = new Set();
  /** @type {Map<number, HTMLElement>} */
  shown = new Map();

  /**
   * @param {HTMLElement} scroller
   * @param {number} rowHeight
   * @param {RowSource} source
   */
  constructor(scroller, rowHeight, source) {
    this.scroller = scroller;
    this.rowHeight = rowHeight;
    this.source = source;
    this.grid = /** @type {HTMLElement} */ (scroller.closest("[role=grid]"));
    this.extent = element("div", "");
    scroller.append(this.extent);
    scroller.style.setProperty("--row-height", `${rowHeight}px`);
    scroller.addEventListener("scroll", () => this.refresh());
    new ResizeObserver(() => this.refresh()).observe(scroller);

    const page = () => Math.floor(scroller.clientHeight / rowHeight) - 1;
    bindKeys(this.grid, {
      ArrowUp: () => this.choose(this.cursor - 1),
      ArrowDown: () => this.choose(this.cursor + 1),
      PageUp: () => this.choose(this.cursor - page()),
      PageDown: () => this.choose(this.cursor + page()),
      Home: () => this.choose(0),
      End: () => this.choose(this.count - 1),
      Enter: () => this.cursor >= 0 && source.onOpen(this.cursor),
    });
  }

  /**
   * Makes all rows anew.
   * @param {number} count
   */
  reset(count) {
    this.count = count;
    this.shown.clear();
    this.extent.replaceChildren();
    this.extent.style.height = `${count * this.rowHeight}px`;
    this.grid.ariaRowCount = String(count);
    this.refresh();
  }

  /** @param {number} index */
  choose(index) {
    if (!this.count) return;
    this.cursor = clamp(index, 0, this.count - 1);
    revealRow(this.scroller, this.cursor * this.rowHeight, this.rowHeight);
    this.source.onChoose(this.cursor);
    this.refresh();
  }

  /**
   * Puts the cursor on a row for the reader, so that `onChoose` is not called.
   * @param {number} index -1 for none
   */
  point(index) {
    this.cursor = index;
    this.centre(index);
  }

  /**
   * Brings a row to the middle, unless it is in view.
   * @param {number} index
   */
  centre(index) {
    const { scroller, rowHeight } = this;
    const offset = index * rowHeight - scroller.scrollTop;
    if (index >= 0 && (offset < 0 || offset + rowHeight > scroller.clientHeight)) {
      scroller.scrollTop += offset - scroller.clientHeight / 2;
    }
    this.refresh();
  }

  /** Rows that stay in view are kept, and so is any text that is selected in them. */
  refresh() {
    const [first, end] = rowsInView(this.scroller, this.rowHeight, this.count);
    for (const [index, row] of this.shown) {
      if (index >= first && index < end) continue;
      row.remove();
      this.shown.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      const row = this.shown.get(index) ?? this.addRow(index);
      row.ariaSelected = String(index === this.cursor);
      row.classList.toggle("related", this.related.has(index));
    }
    this.grid.setAttribute("aria-activedescendant", this.shown.get(this.cursor)?.id ?? "");
  }

  /** @param {number} index */
  addRow(index) {
    const row = this.source.makeRow(index);
    row.id = `${this.scroller.id}-${index}`;
    row.role = "row";
    row.ariaRowIndex = String(index + 1);
    row.style.top = `${index * this.rowHeight}px`;
    for (const cell of row.children) cell.role = "gridcell";
    row.addEventListener("click", () => {
      this.grid.focus();
      this.choose(index);
    });
    row.addEventListener("dblclick", () => this.source.onOpen(index));
    this.extent.insertBefore(row, this.shown.get(index + 1) ?? null);
    this.shown.set(index, row);
    return row;
  }
}
