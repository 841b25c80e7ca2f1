"use strict";
// The words around the flame graph: breadcrumbs, options, the legend, and the cursor's frame.

const MOST_BREADCRUMBS = 4;

class FlameBars {
  /**
   * @param {Store} store
   * @param {FlameGraph} graph
   */
  constructor(store, graph) {
    this.store = store;
    this.graph = graph;
    byId("colouring").append(
      ...store.colourings.map((name) => new Option(`Colour by ${name}`, name)),
    );
    byId("inverted").onclick = () => store.update({ inverted: !store.state.inverted });
    byId("colouring").onchange = () => store.update({ colouring: selectById("colouring").value });
    byId("widths").onchange = () => store.update({ widths: selectById("widths").value });
  }

  /**
   * @param {Frame} zoomed
   * @param {Frame} cursor
   */
  render(zoomed, cursor) {
    const { store } = this;
    const { comparison } = store.view;
    byId("inverted").ariaPressed = String(store.state.inverted);
    selectById("colouring").value = store.state.colouring;
    selectById("widths").value = store.state.widths;
    byId("widths").hidden = !comparison;
    setText("flame-hint", this.hint());
    this.renderBreadcrumbs(zoomed);

    const figures = describeFrame(store, cursor, "total");
    setText("frame-status", `${figures} · ${shortName(nameOfFrame(store, cursor))}`);
    byId("frame-callers").hidden = cursor.id === NO_FUNCTION;
    byId("frame-source").hidden = !store.listings().find(cursor.id, store.tree().hostOf(cursor));
    const palette = store.palette();
    showLegend("flame-legend", comparison ? palette.changeLegend() : palette.codeLegend());
  }

  hint() {
    if (!this.store.tree().root.width) return "There are no samples here.";
    return this.store.hasStacks ? "" : "There are no stacks. To see callers, use perch record -g.";
  }

  /** @param {Frame} zoomed */
  renderBreadcrumbs(zoomed) {
    const { store, graph } = this;
    /** @type {(name: string, action: () => void) => HTMLElement} */
    const crumb = (name, action) => {
      const made = button("link clipped", action, shortName(name));
      made.title = name;
      return made;
    };
    const [root, ...frames] = lineageOf(zoomed);
    const source = sourceOfGraph(store);
    const crumbs = [crumb("all", () => graph.zoomOut())];
    if (source) {
      crumbs.push(
        element("span", "", `› ${source.relation}`),
        crumb(source.name, () => graph.zoomTo(root)),
      );
    }
    if (frames.length > MOST_BREADCRUMBS) crumbs.push(element("span", "", "› …\u00a0"));
    for (const frame of frames.slice(-MOST_BREADCRUMBS)) {
      crumbs.push(
        element("span", "", "›"),
        crumb(store.nameOf(frame.id), () => graph.zoomTo(frame)),
      );
    }
    byId("breadcrumbs").replaceChildren(...crumbs);
  }

  /**
   * @param {{ clientX: number, clientY: number }} point
   * @param {Frame} frame
   */
  explain(point, frame) {
    showTooltip(point, nameOfFrame(this.store, frame), factsOfFrame(this.store, frame));
  }
}
