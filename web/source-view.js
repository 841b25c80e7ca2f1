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
  /** @type {string | null} The state's line, when the cursor was last put there. */
  shownLine = null;
  peaks = { line: 0, instruction: 0 };

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.lines = new RowList(byId("lines"), CODE_ROW_HEIGHT, {
      makeRow: (index) => this.makeLine(this.rows[index]),
      onChoose: (index) => {
        this.showInstructionsOf(index);
        this.rememberLine();
      },
      onOpen: () => this.instructions.grid.focus(),
    });
    /** @type {RowList} */
    this.instructions = new RowList(byId("instructions"), CODE_ROW_HEIGHT, {
      makeRow: (index) => this.makeInstruction(index),
      onChoose: (index) => {
        this.showLinesOf(index);
        this.rememberLine();
      },
      onOpen: (index) => this.followJump(index),
    });
    this.arrows = new JumpArrows(this.instructions);

    byId("listing").onchange = () => store.update(choiceOf(Number(selectById("listing").value)));
    const toggleCallees = () => store.update({ withCallees: !store.state.withCallees });
    byId("with-callees").onclick = toggleCallees;
    byId("next-hottest").onclick = () => this.moveByHeat(1);
    bindKeys(byId("source"), {
      n: () => this.moveByHeat(1),
      N: () => this.moveByHeat(-1),
      f: () => store.update({ tab: "functions", ...this.selected() }),
      w: toggleCallees,
    });
    bindKeys(byId("code"), {
      ArrowLeft: () => this.lines.grid.focus(),
      ArrowRight: () => this.instructions.grid.focus(),
    });
  }

  focus() {
    (this.rows.length ? this.lines : this.instructions).grid.focus();
  }

  /** @returns {Partial<State>} */
  selected() {
    const { listing, store } = this;
    return listing && store.state.chosen === NO_FUNCTION ? { chosen: listing.function } : {};
  }

  render() {
    this.renderListing();
    if (this.shownLine !== this.store.state.line) this.goToLine();
    this.lines.refresh();
    this.instructions.refresh();
  }

  renderListing = derived(
    () => {
      const { chosen, host, withCallees } = this.store.state;
      return [this.store.listings(), chosen, host, withCallees];
    },
    (listings, chosen, host, withCallees) => {
      this.listing = chosen === NO_FUNCTION ? listings.all[0] : listings.find(chosen, host);
      this.weights = this.listing ? listings.weightsOf(this.listing, withCallees) : [];
      this.rows = this.listing ? annotateSource(this.listing, this.weights) : [];
      this.total = sumOf(this.weights);
      this.shownLine = null;
      this.renderBar();
      this.renderCode();
    },
  );

  renderBar() {
    const { store, listing } = this;
    const picker = selectById("listing");
    const offered = store
      .listings()
      .all.filter((each) => each.instructions.text.length || each === listing);
    const ids = offered.map((each) => each.function);
    picker.replaceChildren(...ids.map((id) => new Option(shortName(store.nameOf(id)), String(id))));
    if (!listing) picker.prepend(new Option("Choose a hot function", String(NO_FUNCTION)));
    picker.value = String(listing?.function ?? NO_FUNCTION);
    picker.hidden = !ids.length;
    setText("listing-file", "");
    byId("next-hottest").hidden = !this.total;

    const { withCallees, view } = store.state;
    byId("with-callees").ariaPressed = String(withCallees);
    byId("with-callees").hidden = !listing?.calleeWeights[view];
    const measure = withCallees && listing?.calleeWeights[view] ? "Total" : "Self";
    const summary = `Shares of its ${measure} in the whole recording, ${formatWeight(this.total, store.view)}`;
    setText("listing-summary", listing?.instructions.text.length ? summary : "");
    setText("listing-notes", this.notes().join("\n"));
  }

  notes() {
    const { store, listing } = this;
    const { chosen } = store.state;
    const wanted = shortName(store.nameOf(chosen));
    if (!store.listings().all.length) return ["The page has no code for this event."];
    if (!listing) {
      return [
        `The page has the code of only the hottest functions and their callers, and not of ${wanted}.`,
      ];
    }
    if (chosen === NO_FUNCTION || chosen === listing.function) return listing.notes;
    return [
      `${wanted} is inlined in ${shortName(store.nameOf(listing.function))}.`,
      ...listing.notes,
    ];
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
  }

  /** Goes to the state's line, or else to the hottest of the chosen function's own. */
  goToLine() {
    const { store, listing, rows } = this;
    const { line, chosen } = store.state;
    this.shownLine = line;
    if (!listing) return;
    if (!rows.length) {
      this.instructions.point(hottestFirst(this.weights)[0] ?? 0);
      return this.showLinesOf(this.instructions.cursor);
    }
    const name = store.listings().inlinedName(listing, chosen);
    const hottest = hottestFirst(this.lineWeights());
    const wanted = line ? rows.findIndex((row) => row.key === line) : -1;
    const index =
      wanted >= 0
        ? wanted
        : (hottest.find((at) => rows[at].functions.has(name)) ?? hottest[0] ?? 0);
    this.lines.point(index);
    this.showInstructionsOf(index);
  }

  rememberLine() {
    this.shownLine = this.rows[this.lines.cursor]?.key ?? "";
    this.store.adjust({ ...this.selected(), line: this.shownLine });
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
  makeLine({ kind, text, number, weight, functions }) {
    const name = element("span", "name", kind === "file" ? baseName(text) : text);
    if (kind === "file") {
      name.append(element("span", "tag", text.slice(0, -baseName(text).length)));
      return element("div", "row file", this.heatCell(weight, 0), name);
    }
    const position = element("span", "position", kind === "gap" ? "⋮" : String(number));
    const row = element("div", "row", this.heatCell(weight, this.peaks.line), position, name);
    const [inlined] = functions.has("") ? [] : functions;
    if (inlined && weight) row.append(this.originCell(labelsFor(inlined).at(-1) ?? "", inlined));
    return row;
  }

  /** @param {number} index */
  makeInstruction(index) {
    const { files, instructions, origins } = /** @type {Listing} */ (this.listing);
    const { address, text, origin } = instructions;
    const { file, line, inlined } = origins;
    const name = element("span", "name", text[index]);
    const heat = this.heatCell(this.weights[index], this.peaks.instruction);
    const row = element("div", "row", heat, element("span", "position", address[index]), name);
    const [own, previous] = [origin[index], origin[index - 1]];
    if (file[own] >= 0 && (file[own] !== file[previous] || line[own] !== line[previous])) {
      row.append(this.originCell(`${baseName(files[file[own]].path)}:${line[own]}`, inlined[own]));
    }
    return row;
  }

  /**
   * @param {string} text
   * @param {string} inlined
   */
  originCell(text, inlined) {
    const cell = element("span", "origin tag", text);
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
    this.instructions.point(hottest);
    this.arrows.emphasise(hottest);
  }

  /** @param {number} index */
  showLinesOf(index) {
    const own = [...this.rows.keys()].filter(
      (at) => this.rows[at].kind === "line" && this.rows[at].instructions.includes(index),
    );
    this.instructions.related = new Set();
    this.lines.related = new Set(own);
    this.lines.point(own[0] ?? -1);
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
