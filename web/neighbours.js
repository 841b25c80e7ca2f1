"use strict";
// The chosen function, with its callers and callees.

const MOST_NEIGHBOURS = 50;

class Neighbours {
  id = NO_FUNCTION;

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
  }

  /** @param {number} id */
  render(id) {
    this.id = id;
    this.renderIfChanged();
  }

  renderIfChanged = derived(
    () => [this.id, this.store.functionSums()],
    (id) => {
      const pane = byId("neighbours");
      if (pane.contains(document.activeElement)) byId("function-table").focus();
      if (id === NO_FUNCTION) return pane.replaceChildren(element("p", "empty", "No functions."));
      const name = this.store.nameOf(id);
      pane.replaceChildren(
        element("h2", "full-name", shortName(name)),
        element("p", "spelled-out muted", name === shortName(name) ? "" : name),
        factList(this.facts()),
        this.actions(),
        this.section("Callers", -1),
        this.section("Callees", 1),
      );
    },
  );

  /** @returns {Fact[]} */
  facts() {
    const { store, id } = this;
    const sums = store.functionSums();
    const before = store.baselineFunctionSums();
    const baselineTotal = store.baseline()?.total ?? 0;
    const { total } = store.sums();
    const describe = (/** @type {"self" | "total"} */ measure) => {
      if (!before) return formatPortion(sums[measure][id], total, store.view);
      const earlier = formatShare(shareOf(before[measure][id], baselineTotal));
      return `${earlier} → ${formatShare(shareOf(sums[measure][id], total))}`;
    };
    const binary = element("span", "", store.originOf(id));
    binary.title = store.binaryOf(id).path;
    return [
      ["Self", describe("self")],
      ["Total", describe("total")],
      ...(store.palette().hasWaits && !before ? this.states() : []),
      ["Binary", binary],
    ];
  }

  /** How its total divides. */
  states() {
    const { store, id } = this;
    const { runnable, sleeping } = store.waitSums();
    const weight = store.functionSums().total[id];
    const parts = { weight, runnable: runnable.total[id], sleeping: sleeping.total[id] };
    return formatStates(parts, store.sums().total, store.view);
  }

  actions() {
    const { store, id } = this;
    const search = () => store.update({ tab: "flame", query: exactQuery(store.nameOf(id)) });
    const source = button("", () => store.update({ tab: "source", chosen: id }), "Source");
    source.hidden = !store.listingOf(id);
    return element("div", "actions", button("", search, "Find in flame graph"), source);
  }

  /**
   * @param {string} title
   * @param {-1 | 1} side
   */
  section(title, side) {
    const { store } = this;
    const baseline = store.baseline();
    const sharesIn = (/** @type {StackSums} */ { weight, total }) =>
      [...sumNeighbours(store.paths(), weight, this.id, side)].map(([id, sum]) => ({
        id,
        share: sum / total,
      }));
    /** @type {Map<number, number>} Shares; or in a comparison, their changes. */
    const values = new Map(sharesIn(store.sums()).map(({ id, share }) => [id, share]));
    for (const { id, share } of baseline ? sharesIn(baseline) : []) {
      values.set(id, (values.get(id) ?? 0) - share);
    }

    const largest = [...values].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
    const rows = largest.slice(0, MOST_NEIGHBOURS).map(([id, value]) => {
      const figure = baseline ? changeCell(value) : shareCell(value);
      return button("row", () => store.update({ chosen: id }), figure, nameCell(store, id));
    });
    const section = element("section", "", element("h3", "", title), ...rows);
    section.id = title.toLowerCase();
    const unlisted = largest.length - rows.length;
    if (unlisted) section.append(element("p", "muted", `and ${unlisted} more`));
    if (!rows.length) section.append(element("p", "muted", "None recorded"));
    return section;
  }
}
