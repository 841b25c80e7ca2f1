"use strict";
// Puts the parts together, and starts the page.

/** @type {Tab[]} */
const TABS = ["flame", "functions", "source", "details", "cpus", "sharing"];

class App {
  /** @type {Tab | null} */
  shownTab = null;
  /** Whether the reader last used the pointer, and not a key. */
  isPointing = false;

  /** @param {PageData} data */
  constructor(data) {
    const store = new Store(data, (isStep) => {
      this.render();
      this.history.save(isStep);
    });
    this.store = store;
    this.header = new Header(store);
    this.timeline =
      data.timeline && data.timeline.slots > 1 ? new Timeline(store, data.timeline) : null;
    this.panels = {
      flame: new FlameGraph(store),
      functions: new FunctionTable(store),
      source: new SourceView(store),
      details: new Details(store),
      cpus: data.slices && data.timeline && new CpuView(store, data.slices, data.timeline),
      sharing: data.sharing && new SharingView(store, data.sharing),
    };
    this.tabs = TABS.filter(
      (tab) =>
        this.panels[tab] && (tab !== "source" || !(store.view.comparison || data.slices?.chart)),
    );
    if (data.slices?.chart) setText("cpus-tab", "Chart");
    for (const tab of TABS) {
      byId(`${tab}-tab`).onclick = () => this.open(tab);
      byId(`${tab}-tab`).hidden = !this.tabs.includes(tab);
    }
    /** @type {ViewHistory} */
    this.history = new ViewHistory(store, this.tabs);
    this.bindKeys();
    this.bindMenus();
    byId("timeline").hidden = !this.timeline;
    byId("app").hidden = false;
  }

  bindKeys() {
    const { store } = this;
    const { state } = store;
    bindKeys(document.body, {
      ...Object.fromEntries(TABS.map((tab, at) => [at + 1, () => this.open(tab)])),
      t: () => this.timeline?.focus(),
      "/": () => this.startSearch(),
      e: () => store.update({ view: (state.view + 1) % store.data.views.length }),
      i: () => store.update({ inverted: !state.inverted }),
      l: () => store.update({ inlined: !state.inlined }),
      z: () => toggleIdle(store),
      c: () =>
        store.update({ colouring: store.colourings.find((name) => name !== state.colouring) }),
      b: () => store.update({ widths: state.widths === "after" ? "before" : "after" }),
      d: () => store.update({ dark: !state.dark }),
      "?": showHelp,
      Escape: () => this.stepBack(),
    });
    bindKeys(this.header.search, {
      Enter: () => this.goToFirstMatch(),
      ArrowDown: () => this.goToFirstMatch(),
      Escape: () => {
        store.update({ query: "" });
        this.open(state.tab);
      },
    });
  }

  /** A menu keeps the keys while it has the focus, so that goes back to the tab when it is done. */
  bindMenus() {
    addEventListener("pointerdown", () => (this.isPointing = true), true);
    addEventListener("keydown", () => (this.isPointing = false), true);
    for (const menu of document.querySelectorAll("select")) {
      menu.addEventListener("change", () => this.isPointing && this.focus());
      menu.addEventListener("keyup", (event) => event.key === "Escape" && this.focus());
    }
  }

  focus() {
    this.panels[this.store.state.tab]?.focus();
  }

  render() {
    const { state } = this.store;
    if (!this.tabs.includes(state.tab)) state.tab = this.shownTab ?? this.tabs[0];
    hideTooltip();
    // First, since the canvases take their colours from the theme that it sets.
    this.header.render();
    for (const tab of TABS) {
      byId(tab).hidden = tab !== state.tab;
      byId(`${tab}-tab`).ariaSelected = String(tab === state.tab);
    }
    showReportCommand(this.store);
    this.timeline?.render();
    this.panels[state.tab]?.render();
    if (this.shownTab !== state.tab) this.focus();
    this.shownTab = state.tab;
  }

  /**
   * The function that is selected in one tab is the one that the next shows.
   * @param {Tab} tab
   */
  open(tab) {
    const { store } = this;
    const panel = this.panels[store.state.tab];
    const isLeaving = tab !== store.state.tab && this.tabs.includes(tab);
    const selected = isLeaving && panel && "selected" in panel ? panel.selected() : {};
    store.update({ tab, ...selected });
    this.focus();
  }

  startSearch() {
    if (byId("filters").hidden) this.open("functions");
    this.header.search.focus();
    this.header.search.select();
  }

  goToFirstMatch() {
    this.open(this.store.state.tab);
    if (this.store.state.tab === "flame") this.panels.flame.moveToMatch(1);
    else this.panels.functions.list.choose(0);
  }

  stepBack() {
    const { store } = this;
    const { flame } = this.panels;
    if (store.state.query) store.update({ query: "" });
    else if (store.state.tab === "flame" && (flame.zoomed.parent || flame.tree.source))
      flame.zoomOut();
    else store.clearSelection();
  }
}

loadData()
  .then((data) => new App(data).render())
  .catch((error) => {
    byId("app").hidden = true;
    byId("failure").hidden = false;
    byId("failure").textContent =
      `This page cannot be shown: its data is damaged, or the browser is too old. (${error})`;
  });
