"use strict";
// The table of functions, sorted and searched.

const FUNCTION_ROW_HEIGHT = 24;

class FunctionTable {
  /** @type {number[]} The functions that the list has rows for. */
  listed = [];

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.order = { key: store.view.comparison ? "Significant" : "Self", isAscending: false };
    this.neighbours = new Neighbours(store);
    this.list = new RowList(byId("function-rows"), FUNCTION_ROW_HEIGHT, {
      makeRow: (index) =>
        element("div", "row", ...this.columns().map((column) => column.cell(this.listed[index]))),
      onChoose: (index) => store.update({ chosen: this.listed[index] }),
      onOpen: (index) => store.update({ chosen: this.listed[index], tab: "source" }),
    });
    bindKeys(byId("functions"), {
      s: () => store.update({ tab: "source", chosen: this.neighbours.id }),
    });
  }

  /** @type {() => Column[]} */
  columns = derived(
    () => [this.store.functionSums()],
    () => functionColumns(this.store),
  );

  /**
   * Every function that has weight. Searching does not sort again.
   * @type {() => number[]}
   */
  sorted = derived(
    () => [this.columns(), this.order],
    (columns, { key, isAscending }) => {
      const { total } = this.store.functionSums();
      const before = this.store.baselineFunctionSums()?.total;
      const { value } = columns.find((column) => column.key === key) ?? columns[0];
      const values = Array.from(total, (_, id) => value(id));
      const sign = isAscending ? 1 : -1;
      return [...total.keys()]
        .filter((id) => total[id] || before?.[id])
        .sort((a, b) => {
          if (values[a] === values[b]) return total[b] - total[a];
          return values[a] < values[b] ? -sign : sign;
        });
    },
  );

  /** @type {() => number[]} */
  matching = derived(
    () => [this.sorted(), this.store.matches()],
    (sorted, matches) => (matches ? sorted.filter((id) => matches.functions[id]) : sorted),
  );

  renderHeading = derived(
    () => [this.store.view, this.order],
    () => byId("function-columns").replaceChildren(...this.columns().map((c) => this.heading(c))),
  );

  focus() {
    byId("function-table").focus();
  }

  render() {
    const { state } = this.store;
    this.renderHeading();
    if (this.listed !== this.matching()) {
      this.listed = this.matching();
      this.list.scroller.scrollTop = 0;
      this.list.reset(this.listed.length);
    }
    const chosen = state.chosen === NO_FUNCTION ? (this.listed[0] ?? NO_FUNCTION) : state.chosen;
    const hasMoved = chosen !== this.neighbours.id;
    this.list.cursor = this.listed.indexOf(chosen);
    if (hasMoved) this.list.centre(this.list.cursor);
    else this.list.refresh();
    this.neighbours.render(chosen);
  }

  /** @param {Column} column */
  heading(column) {
    const sorter = button("", () => this.sortBy(column), column.label);
    const cell = element("span", column.className, sorter);
    cell.role = "columnheader";
    cell.title = column.help;
    if (column.key === this.order.key) {
      cell.ariaSort = this.order.isAscending ? "ascending" : "descending";
    }
    return cell;
  }

  /**
   * Names start from A, and numbers from the largest.
   * @param {Column} column
   */
  sortBy({ key, value }) {
    if (!this.sorted().length) return;
    const isText = typeof value(this.sorted()[0]) === "string";
    this.order = { key, isAscending: key === this.order.key ? !this.order.isAscending : isText };
    this.render();
    /** @type {HTMLElement} */ (document.querySelector("[aria-sort] button")).focus();
  }
}
