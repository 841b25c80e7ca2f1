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
const SHARING_ROW_HEIGHT = 26;

class SharingView {
  /** @type {SharedLine | undefined} */
  line = undefined;

  /**
   * @param {Store} store
   * @param {Sharing} sharing
   */
  constructor(store, sharing) {
    this.store = store;
    this.sharing = sharing;
    this.lines = new RowList(byId("cache-line-rows"), SHARING_ROW_HEIGHT, {
      makeRow: (index) => this.lineRow(sharing.lines[index]),
      onChoose: (index) => this.showLine(sharing.lines[index]),
      onOpen: () => this.enterLine(),
    });
    this.sides = new RowList(byId("side-rows"), SHARING_ROW_HEIGHT, {
      makeRow: (index) => this.sideRow(index),
      onChoose: () => {},
      onOpen: (index) => this.openSource(index),
    });
    bindKeys(byId("cache-lines"), { ArrowRight: () => this.enterLine() });
    bindKeys(byId("sides"), { ArrowLeft: () => this.focus() });
  }

  focus() {
    byId("cache-lines").focus();
  }

  render = derived(
    () => [this.sharing],
    ({ summary, lines, is_estimate, unknown_percent }) => {
      const unknown = formatShare(unknown_percent / 100);
      const method = ` ${unknown} of the time has no known address.`;
      setText("sharing-summary", summary + (is_estimate && lines.length ? method : ""));
      byId("cache-lines").hidden = byId("cache-line").hidden = !lines.length;
      byId("cache-lines").style.setProperty("--rows", String(lines.length));
      this.lines.reset(lines.length);
      this.lines.choose(0);
    },
  );

  /** @param {SharedLine} line */
  lineRow(line) {
    const share = line.percent / 100;
    const names = new Set(line.sides.map((side) => side.data));
    return element(
      "div",
      "row",
      shareCell(share),
      element("span", "wide", SHARING_KINDS[line.sharing][0]),
      element("span", "wide", line.address),
      element("span", "number", COUNT_FORMAT.format(line.samples)),
      element("span", "number", String(line.threads)),
      element("span", "name clipped", [...names].join(", ")),
    );
  }

  /** @param {SharedLine} line */
  showLine(line) {
    this.line = line;
    const [name, meaning] = SHARING_KINDS[line.sharing];
    byId("verdict").replaceChildren(element("strong", "", `${name}. `), meaning);
    this.sides.cursor = -1;
    this.sides.reset(line.sides.length);
  }

  enterLine() {
    byId("sides").focus();
    this.sides.choose(Math.max(this.sides.cursor, 0));
  }

  /**
   * Where in the line a side is.
   * @param {Side} side
   */
  byteMap(side) {
    const bytes = element("span", side.stores || side.locked ? "written" : "");
    bytes.style.left = `${(100 * side.offset) / this.sharing.line_size}%`;
    bytes.style.width = `${(100 * (side.size ?? 1)) / this.sharing.line_size}%`;
    return element("span", "wide", element("span", "byte-map", bytes));
  }

  /** @param {number} index */
  sideRow(index) {
    const line = /** @type {SharedLine} */ (this.line);
    const side = line.sides[index];
    const share = shareOf(side.percent, line.percent);
    const thread = side.tid === undefined ? side.pid : `${side.comm ?? ""} ${side.tid}`;
    const source = side.file ? `${baseName(side.file)}:${side.line}` : side.dso;
    return element(
      "div",
      "row",
      shareCell(share),
      element("span", "number", `0x${side.offset.toString(16)}`),
      this.byteMap(side),
      element("span", "name clipped", side.data),
      element("span", "access", side.access),
      element("span", "wide clipped", String(thread ?? "")),
      element("span", "name clipped", side.symbol ?? ""),
      element("span", "wide clipped muted", source ?? ""),
    );
  }

  /** @param {number} index */
  openSource(index) {
    const { store } = this;
    const side = this.line?.sides[index];
    const listing = store
      .listings()
      .find(
        ({ function: id }) =>
          store.nameOf(id) === side?.symbol && store.binaryOf(id).name === side.dso,
      );
    if (listing) store.update({ chosen: listing.function, tab: "source" });
  }
}
