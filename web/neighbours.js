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
    const binary = element("span", "", store.originOf(id));
    binary.title = store.binaryOf(id).path;
    return [
      ["Self", describeFunction(store, id, "self")],
      ["Total", describeFunction(store, id, "total")],
      ...(store.palette().hasWaits ? this.states() : []),
      ["Binary", binary],
    ];
  }

  /** How its total divides. */
  states() {
    const { store, id } = this;
    const isMarked = new Uint8Array(store.data.functions.name.length).fill(1, id, id + 1);
    const hasIt = markStacks(store.paths(), isMarked);
    return describeStates(
      store,
      Int32Array.from(hasIt.keys()).filter((stack) => hasIt[stack]),
    );
  }

  actions() {
    const { store, id } = this;
    const search = () =>
      store.update({
        tab: "flame",
        query: exactQuery(store.nameOf(id)),
        zoom: [],
        invertedZoom: [],
        ...choiceOf(id),
      });
    const source = button("", () => store.update({ tab: "source", ...choiceOf(id) }), "Source");
    source.hidden = !store.listings().find(id);
    return element("div", "actions", button("", search, "Find in flame graph"), source);
  }

  /**
   * The most notable first.
   * @param {-1 | 1} side
   * @returns {{ id: number, rank: number, figure: () => HTMLElement }[]}
   */
  neighboursOn(side) {
    const { store } = this;
    const changes = store.changes();
    const { weight, total } = store.sums();
    const found = changes
      ? changes.ofNeighbours(this.id, side).map(([id, change]) => ({
          id,
          rank: changes.rank(change),
          figure: () => changeCell(change, store.view),
        }))
      : Array.from(sumNeighbours(store.paths(), weight, this.id, side), ([id, sum]) => ({
          id,
          rank: sum,
          figure: () => shareCell(sum / total),
        }));
    return found.sort((a, b) => b.rank - a.rank);
  }

  /**
   * @param {string} title
   * @param {-1 | 1} side
   */
  section(title, side) {
    const { store } = this;
    const largest = this.neighboursOn(side);
    const rows = largest
      .slice(0, MOST_NEIGHBOURS)
      .map(({ id, figure }) =>
        button("row", () => store.update(choiceOf(id)), figure(), nameCell(store, id)),
      );
    const section = element("section", "", element("h3", "", title), ...rows);
    section.id = title.toLowerCase();
    const unlisted = largest.length - rows.length;
    if (unlisted) section.append(element("p", "muted", `and ${unlisted} more`));
    if (!rows.length) section.append(element("p", "muted", "None recorded"));
    return section;
  }
}
