"use strict";
// A hot function's source beside its instructions. Choosing a row of either marks those of the other.

const CODE_ROW_HEIGHT = 20;
/** How much of the heat's colour the hottest row gets, so that its figure can still be read. */
const FULL_HEAT = 0.7;

class SourceView {
  /** @type {Listing | undefined} */
  listing;
  /** @type {number[]} Of each instruction. */
  weights = [];
  /** @type {SourceRow[]} */
  rows = [];
  total = 0;
  peaks = { line: 0, instruction: 0 };

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.lines = new RowList(byId("lines"), CODE_ROW_HEIGHT, {
      makeRow: (index) => this.makeLine(this.rows[index]),
      onChoose: (index) => this.showInstructionsOf(index),
      onOpen: () => this.instructions.grid.focus(),
    });
    /** @type {RowList} */
    this.instructions = new RowList(byId("instructions"), CODE_ROW_HEIGHT, {
      makeRow: (index) => this.makeInstruction(index),
      onChoose: (index) => this.showLinesOf(index),
      onOpen: (index) => this.followJump(index),
    });
    this.arrows = new JumpArrows(this.instructions);

    byId("listing").onchange = () => store.update({ chosen: Number(selectById("listing").value) });
    byId("next-hottest").onclick = () => this.moveByHeat(1);
    bindKeys(byId("source"), {
      n: () => this.moveByHeat(1),
      N: () => this.moveByHeat(-1),
      f: () =>
        store.update({ tab: "functions", chosen: this.listing?.function ?? store.state.chosen }),
    });
    bindKeys(byId("code"), {
      ArrowLeft: () => this.lines.grid.focus(),
      ArrowRight: () => this.instructions.grid.focus(),
    });
  }

  focus() {
    (this.rows.length ? this.lines : this.instructions).grid.focus();
  }

  render = derived(
    () => [this.store.state.chosen, this.store.state.view],
    (chosen, view) => {
      const { store } = this;
      this.listing = chosen === NO_FUNCTION ? store.listings()[0] : store.listingOf(chosen);
      this.weights = this.listing?.weights[view] ?? [];
      this.rows = this.listing ? annotateSource(this.listing, this.weights) : [];
      this.total = sumOf(this.weights);
      this.renderBar();
      this.renderCode();
    },
  );

  renderBar() {
    const { store, listing } = this;
    const picker = selectById("listing");
    const ids = store.listings().map((each) => each.function);
    picker.replaceChildren(...ids.map((id) => new Option(shortName(store.nameOf(id)), String(id))));
    if (!listing) picker.prepend(new Option("Choose a hot function", String(NO_FUNCTION)));
    picker.value = String(listing?.function ?? NO_FUNCTION);
    picker.hidden = !ids.length;
    setText("listing-file", "");
    byId("next-hottest").hidden = !this.total;

    const weight = formatWeight(this.total, store.view);
    setText("listing-summary", this.total ? `Shares of its ${weight} in the whole recording` : "");
    const wanted = shortName(store.nameOf(store.state.chosen));
    const absence = ids.length
      ? `The page has the code of only the hottest functions, and not of ${wanted}.`
      : "The page has no code for this event.";
    setText("listing-notes", listing ? listing.notes.join("\n") : absence);
  }

  renderCode() {
    const { lines, instructions, rows, weights } = this;
    const [hottestLine] = hottestFirst(this.lineWeights());
    const [hottestInstruction] = hottestFirst(weights);
    this.peaks = { line: rows[hottestLine]?.weight, instruction: weights[hottestInstruction] };

    const { address = [], target = [] } = this.listing?.instructions ?? {};
    const lastLine = rows.reduce((most, row) => Math.max(most, row.number), 0);
    lines.grid.style.setProperty("--digits", String(String(lastLine).length));
    instructions.grid.style.setProperty("--digits", String(address.at(-1)?.length ?? 0));
    lines.grid.hidden = !rows.length;
    lines.grid.classList.toggle("textless", !rows.some((row) => row.kind === "line" && row.text));
    instructions.grid.hidden = !address.length;
    this.arrows.draw(target);
    lines.reset(rows.length);
    instructions.reset(address.length);
    lines.scroller.scrollTop = instructions.scroller.scrollTop = 0;
    this.jump(
      rows.length ? lines : instructions,
      (rows.length ? hottestLine : hottestInstruction) ?? 0,
    );
  }

  lineWeights() {
    return this.rows.map((row) => (row.kind === "line" ? row.weight : 0));
  }

  /**
   * @param {number} weight
   * @param {number} peak
   */
  heatCell(weight, peak) {
    const cell = element("span", "heat", weight ? formatShare(weight / this.total) : "");
    return withShare(cell, FULL_HEAT * Math.sqrt(shareOf(weight, peak)));
  }

  /** @param {SourceRow} row */
  makeLine({ kind, text, number, weight, inlined }) {
    const name = element("span", "name clipped", kind === "file" ? baseName(text) : text);
    name.title = text;
    if (kind === "file") {
      name.append(element("span", "tag", text.slice(0, -baseName(text).length)));
      return element("div", "row file", this.heatCell(weight, 0), name);
    }
    const position = element("span", "position", kind === "gap" ? "⋮" : String(number));
    const row = element("div", "row", this.heatCell(weight, this.peaks.line), position, name);
    if (inlined && weight) row.append(this.originCell(labelsFor(inlined).at(-1) ?? "", inlined));
    return row;
  }

  /** @param {number} index */
  makeInstruction(index) {
    const { files, instructions } = /** @type {Listing} */ (this.listing);
    const { address, text, file, line, inlined } = instructions;
    const name = element("span", "name clipped", text[index]);
    name.title = text[index];
    const heat = this.heatCell(this.weights[index], this.peaks.instruction);
    const row = element("div", "row", heat, element("span", "position", address[index]), name);
    if (file[index] >= 0 && (file[index] !== file[index - 1] || line[index] !== line[index - 1])) {
      const place = `${baseName(files[file[index]].path)}:${line[index]}`;
      row.append(this.originCell(place, inlined[index]));
    }
    return row;
  }

  /**
   * @param {string} text
   * @param {string} inlined
   */
  originCell(text, inlined) {
    const cell = element("span", "origin tag clipped", element("bdi", "", text));
    if (inlined) cell.title = `Inlined from ${inlined}`;
    return cell;
  }

  /** @param {number} index */
  showInstructionsOf(index) {
    const { instructions: own } = this.rows[index];
    const hottest = own[hottestFirst(own.map((at) => this.weights[at]))[0] ?? 0] ?? -1;
    this.lines.related = new Set();
    this.nameFileOf(index);
    this.instructions.related = new Set(own);
    this.instructions.cursor = hottest;
    this.instructions.centre(hottest);
    this.arrows.emphasise(hottest);
  }

  /** @param {number} index */
  showLinesOf(index) {
    const own = [...this.rows.keys()].filter(
      (at) => this.rows[at].kind === "line" && this.rows[at].instructions.includes(index),
    );
    this.instructions.related = new Set();
    this.lines.related = new Set(own);
    this.lines.cursor = own[0] ?? -1;
    this.lines.centre(this.lines.cursor);
    this.nameFileOf(this.lines.cursor);
    this.arrows.emphasise(index);
  }

  /**
   * The file's own heading has usually scrolled away.
   * @param {number} index
   */
  nameFileOf(index) {
    const headings = this.rows.filter((row, at) => row.kind === "file" && at <= index);
    setText("listing-file", baseName(headings.at(-1)?.text ?? ""));
  }

  /** @param {number} index */
  followJump(index) {
    const target = this.listing?.instructions.target[index] ?? -1;
    if (target >= 0) this.jump(this.instructions, target);
  }

  /** @param {-1 | 1} step */
  moveByHeat(step) {
    const isInSource = this.rows.length && document.activeElement !== this.instructions.grid;
    const list = isInSource ? this.lines : this.instructions;
    const ranking = hottestFirst(isInSource ? this.lineWeights() : this.weights);
    const rank = ranking.indexOf(list.cursor);
    const next = ranking.at(rank < 0 ? 0 : (rank + step) % ranking.length);
    if (next !== undefined) this.jump(list, next);
  }

  /**
   * @param {RowList} list
   * @param {number} index
   */
  jump(list, index) {
    list.centre(index);
    list.choose(index);
  }
}
