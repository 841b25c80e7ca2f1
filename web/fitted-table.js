"use strict";
// A table that can be sorted, whose columns are as wide as their text. It scrolls sideways if the
// window is too narrow for that.

const TABLE_ROW_HEIGHT = 26;
const CELL_PADDING = 18;

/**
 * @template Row
 * @typedef {Column<Row> & { text: (row: Row) => string }} FittedColumn
 */

/**
 * A column of text; or of numbers, if it has a value to sort by.
 * @template Row
 * @param {string} label
 * @param {(row: Row) => string} text
 * @param {Partial<Column<Row>>} [rest]
 * @returns {FittedColumn<Row>}
 */
function fittedColumn(label, text, rest = {}) {
  const className = rest.className ?? (rest.value ? "number" : "text");
  const cell = (/** @type {Row} */ row) => element("span", className, text(row));
  const key = label.toLowerCase().replaceAll(" ", "-");
  return { key, label, help: "", className, text, value: text, cell, ...rest };
}

/** @template Row */
class FittedTable {
  /** @type {Row[]} As they were given. */
  given = [];
  /** @type {Row[]} As they are shown. */
  rows = [];
  /** @type {number[]} */
  widths = [];

  /**
   * @param {HTMLElement} grid has a heading and a scroller
   * @param {Sorting} sorting
   * @param {FittedColumn<Row>[]} columns
   * @param {{ onChoose: (row: Row) => void, onOpen: (row: Row) => void }} actions
   */
  constructor(grid, sorting, columns, { onChoose, onOpen }) {
    this.grid = grid;
    this.sorting = sorting;
    this.columns = columns;
    const [heading, scroller] = /** @type {Iterable<HTMLElement>} */ (grid.children);
    this.heading = heading;
    this.list = new RowList(scroller, TABLE_ROW_HEIGHT, {
      makeRow: (index) =>
        this.fit(element("div", "row", ...columns.map(({ cell }) => cell(this.rows[index])))),
      onChoose: (index) => onChoose(this.rows[index]),
      onOpen: (index) => onOpen(this.rows[index]),
    });
    // The heading follows the rows sideways.
    scroller.addEventListener("scroll", () => (heading.scrollLeft = scroller.scrollLeft));
  }

  /** @returns {Row | undefined} */
  get chosen() {
    return this.rows[this.list.cursor];
  }

  /** @param {Row[]} rows */
  render(rows) {
    this.given = rows;
    this.renderIfChanged();
    this.list.refresh();
  }

  renderIfChanged = derived(
    () => [this.given, this.sorting.order],
    (given) => {
      const { chosen } = this;
      this.rows = this.sorting.sort(given, this.columns);
      this.measure();
      this.sorting.renderHeading(this.heading, this.columns);
      this.fit(this.heading);
      this.list.reset(given.length);
      this.list.scroller.scrollTop = 0;
      this.list.cursor = chosen === undefined ? -1 : this.rows.indexOf(chosen);
    },
  );

  measure() {
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext("2d")
    );
    const { fontSize, fontFamily } = getComputedStyle(this.grid);
    // The table's digits are all as wide as this one, and the canvas's may not be.
    const widthOf = (/** @type {string} */ text) =>
      context.measureText(text.replace(/\d/g, "0")).width;
    this.widths = this.columns.map(({ label, text }) => {
      context.font = `600 ${fontSize} ${fontFamily}`;
      let widest = widthOf(`${label} ↓`);
      context.font = `${fontSize} ${fontFamily}`;
      for (const each of new Set(this.rows.map(text))) widest = Math.max(widest, widthOf(each));
      return Math.ceil(widest) + CELL_PADDING;
    });
  }

  /** @param {HTMLElement} row */
  fit(row) {
    const cells = /** @type {HTMLCollectionOf<HTMLElement>} */ (row.children);
    this.widths.forEach((width, at) => (cells[at].style.width = `${width}px`));
    return row;
  }
}
