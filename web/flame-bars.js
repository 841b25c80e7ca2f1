"use strict";
// The words around the flame graph: breadcrumbs, options, the legend, and what a frame holds.

const MOST_BREADCRUMBS = 4;

class FlameBars {
  /**
   * @param {Store} store
   * @param {(frame: Frame) => void} zoomTo
   */
  constructor(store, zoomTo) {
    this.store = store;
    this.zoomTo = zoomTo;
    byId("inverted").onclick = () => store.update({ inverted: !store.state.inverted });
    byId("colouring").onchange = () => store.update({ colouring: selectById("colouring").value });
    byId("widths").onchange = () => store.update({ widths: selectById("widths").value });
  }

  /**
   * @param {Frame} zoomed
   * @param {Frame} cursor
   * @param {() => number} changeScale
   */
  render(zoomed, cursor, changeScale) {
    const { store } = this;
    const { comparison } = store.view;
    byId("inverted").ariaPressed = String(store.state.inverted);
    selectById("colouring").value = store.state.colouring;
    selectById("widths").value = store.state.widths;
    byId("colouring").hidden = Boolean(comparison);
    byId("widths").hidden = !comparison;
    setText("flame-hint", this.hint());
    this.renderBreadcrumbs(zoomed);

    const [[, figures]] = this.measuresOf(cursor);
    setText("frame-status", `${figures} · ${shortName(store.nameOf(cursor.id))}`);
    byId("frame-callers").hidden = cursor.id === NO_FUNCTION;
    byId("frame-source").hidden = !store.listingOf(cursor.id);
    showLegend(
      "flame-legend",
      comparison ? this.changeLegend(changeScale()) : store.palette().codeLegend(),
    );
  }

  hint() {
    if (!this.store.tree().root.width) return "There are no samples here.";
    return this.store.hasStacks ? "" : "There are no stacks. To see callers, use perch record -g.";
  }

  /** @param {Frame} zoomed */
  renderBreadcrumbs(zoomed) {
    const lineage = lineageOf(zoomed);
    const crumbs = lineage.filter(({ depth }) => !depth || zoomed.depth - depth < MOST_BREADCRUMBS);
    byId("breadcrumbs").replaceChildren(
      ...crumbs.flatMap((frame, at) => {
        const name = this.store.nameOf(frame.id);
        const crumb = button("link clipped", () => this.zoomTo(frame), shortName(name));
        crumb.title = name;
        if (at === 0) return [crumb];
        return [crumbs[at - 1] === frame.parent ? "›" : "›\u00a0…\u00a0›", crumb];
      }),
    );
  }

  /** @param {number} scale */
  changeLegend(scale) {
    return [-1, -0.33, 0, 0.33, 1].map((step) => ({
      label: step ? formatChange(step * scale) : "same, or within noise",
      colour: this.store.palette().ofChange(step),
    }));
  }

  /**
   * The first is the one that matters most.
   * @param {Frame} frame
   * @returns {[string, string][]}
   */
  measuresOf(frame) {
    const { view, state } = this.store;
    const sums = this.store.sums();
    const baseline = this.store.baseline();
    const { stacks } = frame;
    const portion = (/** @type {StackSums} */ { weight, total }) =>
      formatPortion(sumOver(stacks, weight), total, view);
    if (baseline) {
      return [
        ["Change", formatChange(shareIn(sums, stacks) - shareIn(baseline, stacks))],
        ["Before", portion(baseline)],
        ["After", portion(sums)],
      ];
    }

    /** @type {[string, string][]} */
    const measures = [["Total", portion(sums)]];
    if (frame.parent && !state.inverted) {
      const tree = this.store.tree();
      const ending = stacks.filter((s) => tree.functionAfter(s, frame.depth) === NO_FUNCTION);
      measures.push(["Self", formatPortion(sumOver(ending, sums.weight), sums.total, view)]);
    }
    const runnable = sumOver(stacks, sums.runnable);
    const sleeping = sumOver(stacks, sums.sleeping);
    measures.push(...formatStates({ weight: frame.width, runnable, sleeping }, sums.total, view));
    return [...measures, ["Samples", COUNT_FORMAT.format(sumOver(stacks, sums.samples))]];
  }

  /**
   * @param {{ clientX: number, clientY: number }} point
   * @param {Frame} frame
   */
  explain(point, frame) {
    const { store } = this;
    const facts = this.measuresOf(frame);
    if (frame.id !== NO_FUNCTION) {
      facts.push(["Binary", store.originOf(frame.id)]);
    }
    showTooltip(point, store.nameOf(frame.id), facts);
  }
}
