"use strict";
// Contended cache lines, and the sides of the chosen one.

/** @type {Record<SharedLine["sharing"], [name: string, meaning: string]>} */
const SHARING_KINDS = {
  false: ["False sharing", "Threads use different bytes of this line. Pad or align them apart."],
  true: [
    "True sharing",
    "Threads use the same bytes. Write less often, or give each its own copy.",
  ],
  both: ["True and false sharing", "Threads use the same bytes, and others beside them."],
  unknown: ["Unknown", "The other side was not sampled."],
  none: ["No contention", "Its threads only read it, or took turns."],
};

/**
 * @template Row
 * @param {string} label
 * @param {(row: Row) => number} value a share
 */
function shareOfRow(label, value) {
  return fittedColumn(label, (row) => formatShare(value(row)), {
    value,
    cell: (row) => shareCell(value(row)),
  });
}

class SharingView {
  /**
   * @param {Store} store
   * @param {Sharing} sharing
   */
  constructor(store, sharing) {
    this.store = store;
    this.sharing = sharing;
    /** @type {SharedLine | undefined} */
    this.line = undefined;
    this.lines = new FittedTable(
      byId("cache-lines"),
      new Sorting(store, "cacheLineOrder", "-contended"),
      this.lineColumns(),
      {
        onChoose: ({ address }) => store.adjust({ cacheLine: address }),
        onOpen: () => this.enterLine(),
      },
    );
    this.sides = new FittedTable(
      byId("sides"),
      new Sorting(store, "sideOrder", "offset"),
      this.sideColumns(),
      {
        onChoose: () => {},
        onOpen: () => this.openSource(),
      },
    );
    bindKeys(byId("cache-lines"), { ArrowRight: () => this.enterLine() });
    bindKeys(byId("sides"), { ArrowLeft: () => this.focus() });

    const { summary, lines, is_estimate, unknown_percent } = sharing;
    const method = ` ${formatShare(unknown_percent / 100)} of the time has no known address.`;
    setText("sharing-summary", summary + (is_estimate && lines.length ? method : ""));
    byId("cache-lines").hidden = byId("cache-line").hidden = !lines.length;
    byId("cache-lines").style.setProperty("--rows", String(lines.length));
  }

  focus() {
    byId("cache-lines").focus();
  }

  /** @returns {Partial<State>} */
  selected() {
    const { store } = this;
    const side = this.sides.chosen;
    if (!side?.symbol) return {};
    const { name, inlined } = store.data.functions;
    const ids = [...name.keys()].filter(
      (id) => name[id] === side.symbol && store.binaryOf(id).name === side.dso,
    );
    const id = ids.find((each) => !inlined[each]) ?? ids[0];
    if (id === undefined) return {};
    const line = side.file ? `${side.file}:${side.line}` : "";
    return { ...choiceOf(id, NO_FUNCTION, line), view: this.viewWith(id, line) };
  }

  /**
   * Loads and stores may be two events, and a line may have samples of only the other.
   * @param {number} id
   * @param {string} line
   */
  viewWith(id, line) {
    const { data, state } = this.store;
    const hasLine = (/** @type {number} */ view) => {
      const listings = new Listings(data, view);
      const listing = listings.find(id);
      const rows = listing ? annotateSource(listing, listings.weightsOf(listing, false)) : [];
      return line ? rows.some((row) => row.key === line && row.weight) : listing;
    };
    return [state.view, ...data.views.keys()].find(hasLine) ?? state.view;
  }

  openSource() {
    const side = this.selected();
    if ("chosen" in side) this.store.update({ tab: "source", ...side });
  }

  render() {
    const { lines } = this.sharing;
    this.lines.render(lines);
    const line = lines.find(({ address }) => address === this.store.state.cacheLine) ?? lines[0];
    if (!line) return;
    this.line = line;
    this.lines.list.point(this.lines.rows.indexOf(line));
    const [name, meaning] = SHARING_KINDS[line.sharing];
    byId("verdict").replaceChildren(element("strong", "", `${name}. `), meaning);
    this.sides.render(line.sides);
  }

  enterLine() {
    byId("sides").focus();
    this.sides.list.choose(Math.max(this.sides.list.cursor, 0));
  }

  /** @returns {FittedColumn<SharedLine>[]} */
  lineColumns() {
    return [
      shareOfRow("Contended", (line) => line.percent / 100),
      fittedColumn("Kind", (line) => SHARING_KINDS[line.sharing][0]),
      fittedColumn("Address", (line) => line.address),
      fittedColumn("Samples", (line) => COUNT_FORMAT.format(line.samples), {
        value: (line) => line.samples,
      }),
      fittedColumn("Threads", (line) => String(line.threads), { value: (line) => line.threads }),
      fittedColumn("Data", (line) => [...new Set(line.sides.map((side) => side.data))].join(", ")),
    ];
  }

  /** @returns {FittedColumn<Side>[]} */
  sideColumns() {
    const value = (/** @type {Side} */ side) => side.offset;
    return [
      shareOfRow("Of line", (side) => shareOf(side.percent, this.line?.percent ?? 0)),
      fittedColumn("Offset", (side) => `0x${side.offset.toString(16)}`, { value }),
      fittedColumn("Bytes", () => "", {
        value,
        className: "bytes",
        cell: (side) => this.byteMap(side),
      }),
      fittedColumn("Data", (side) => side.data),
      fittedColumn("Access", (side) => side.access),
      fittedColumn("Thread", (side) =>
        String(side.tid === undefined ? (side.pid ?? "") : `${side.comm ?? ""} ${side.tid}`),
      ),
      fittedColumn("Function", (side) => shortName(side.symbol ?? "")),
      fittedColumn("Source", (side) =>
        side.file ? `${baseName(side.file)}:${side.line}` : (side.dso ?? ""),
      ),
    ];
  }

  /**
   * Where in the line a side is.
   * @param {Side} side
   */
  byteMap(side) {
    const bytes = element("span", side.stores || side.locked ? "written" : "");
    bytes.style.left = `${(100 * side.offset) / this.sharing.line_size}%`;
    bytes.style.width = `${(100 * (side.size ?? 1)) / this.sharing.line_size}%`;
    return element("span", "bytes", element("span", "byte-map", bytes));
  }
}
