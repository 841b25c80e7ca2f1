"use strict";
// Sorting a table by the heading that the reader clicks.

/**
 * A column's key, after "-" if the largest is first. Any other text stands for the usual order.
 * @typedef {string} Order
 * @typedef {"functionOrder" | "delayOrder" | "cacheLineOrder" | "sideOrder"} OrderName
 */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key unique, as a label need not be
 * @property {string} label
 * @property {string} className
 * @property {string} help
 * @property {(row: Row) => number | string} value to sort by
 * @property {(row: Row) => HTMLElement} cell
 */

class Sorting {
  /**
   * @param {Store} store
   * @param {OrderName} name
   * @param {Order} usual
   */
  constructor(store, name, usual) {
    this.store = store;
    this.name = name;
    this.usual = usual;
  }

  get order() {
    return this.store.state[this.name];
  }

  /**
   * @template Row
   * @param {Column<Row>[]} columns
   */
  resolve(columns) {
    const columnOf = (/** @type {Order} */ order) =>
      columns.find(({ key }) => key === order.replace(/^-/, ""));
    const order = columnOf(this.order) ? this.order : this.usual;
    return { column: columnOf(order) ?? columns[0], isAscending: !order.startsWith("-") };
  }

  /**
   * Equal rows keep their order.
   * @template Row
   * @param {Row[]} rows
   * @param {Column<Row>[]} columns
   */
  sort(rows, columns) {
    const { column, isAscending } = this.resolve(columns);
    const values = rows.map(column.value);
    const sign = isAscending ? 1 : -1;
    return [...rows.keys()]
      .sort((a, b) => (values[a] === values[b] ? 0 : values[a] < values[b] ? -sign : sign))
      .map((at) => rows[at]);
  }

  /**
   * Names start from A, and numbers from the largest.
   * @template Row
   * @param {HTMLElement} heading
   * @param {Column<Row>[]} columns
   */
  renderHeading(heading, columns) {
    const sorted = this.resolve(columns);
    const cells = columns.map((column) => {
      const isSorted = column === sorted.column;
      const isNextAscending = isSorted ? !sorted.isAscending : !column.className.includes("number");
      const sortByIt = () => {
        this.store.update({ [this.name]: `${isNextAscending ? "" : "-"}${column.key}` });
        /** @type {HTMLElement} */ (heading.querySelector("[aria-sort] button")).focus();
      };
      const cell = element("span", column.className, button("", sortByIt, column.label));
      cell.role = "columnheader";
      cell.title = column.help;
      if (isSorted) cell.ariaSort = sorted.isAscending ? "ascending" : "descending";
      return cell;
    });
    heading.replaceChildren(...cells);
  }
}
