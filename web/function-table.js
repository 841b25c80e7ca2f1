"use strict";
// The table of functions, sorted and searched.

const FUNCTION_ROW_HEIGHT = 24;

class FunctionTable {
  /** @type {number[]} The functions that the list has rows for. */
  listed = [];

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.sorting = new Sorting(
      store,
      "functionOrder",
      store.view.comparison ? "-explains" : "-self",
    );
    this.neighbours = new Neighbours(store);
    this.list = new RowList(byId("function-rows"), FUNCTION_ROW_HEIGHT, {
      makeRow: (index) =>
        element("div", "row", ...this.columns().map((column) => column.cell(this.listed[index]))),
      onChoose: (index) => store.adjust(choiceOf(this.listed[index])),
      onOpen: () => store.update({ tab: "source", ...this.selected() }),
    });
    bindKeys(byId("functions"), {
      s: () => store.update({ tab: "source", ...this.selected() }),
    });
  }

  /** @type {() => FunctionColumn[]} */
  columns = derived(
    () => [this.store.functionSums()],
    () => functionColumns(this.store),
  );

  /**
   * Every function that has weight. Searching does not sort again.
   * @type {() => number[]}
   */
  sorted = derived(
    () => [this.columns(), this.sorting.order],
    (columns) => {
      const { total } = this.store.functionSums();
      const before = this.store.changes()?.byFunction.before.total;
      const ids = [...total.keys()].filter((id) => total[id] || before?.[id]);
      return this.sorting.sort(
        ids.sort((a, b) => total[b] - total[a]),
        columns,
      );
    },
  );

  /** @type {() => number[]} */
  matching = derived(
    () => [this.sorted(), this.store.matches()],
    (sorted, matches) => (matches ? sorted.filter((id) => matches.functions[id]) : sorted),
  );

  renderHeading = derived(
    () => [this.store.view, this.sorting.order],
    () => this.sorting.renderHeading(byId("function-columns"), this.columns()),
  );

  focus() {
    byId("function-table").focus();
  }

  /** @returns {Partial<State>} */
  selected() {
    const { id } = this.neighbours;
    return id === this.store.state.chosen ? {} : choiceOf(id);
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
}
