"use strict";
// The controls that every tab shares: the event, the theme, warnings and the search.

class Header {
  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    const { data, state } = store;
    document.title = `${data.title} · perch`;
    byId("title").textContent = byId("title").title = data.title;
    byId("view").append(...data.views.map(({ name }, at) => new Option(name, String(at))));
    byId("inlined").hidden = !data.functions.inlined.includes(1);

    byId("view").onchange = () => store.update({ view: Number(selectById("view").value) });
    byId("warning-count").onclick = () => store.update({ tab: "details" });
    byId("theme").onclick = () => store.update({ dark: !state.dark });
    byId("show-help").onclick = showHelp;
    byId("inlined").onclick = () => store.update({ inlined: !state.inlined });
    byId("toggle-idle").onclick = () => toggleIdle(store);
    this.search.oninput = () => this.follow(this.search.value);
    this.showFilters();

    const preference = matchMedia("(prefers-color-scheme: dark)");
    state.dark = preference.matches;
    preference.onchange = () => store.update({ dark: preference.matches });
  }

  /**
   * Starting a search is a step, and each further letter is not. The table goes to its first match.
   * @param {string} query
   */
  follow(query) {
    const { store } = this;
    const changes = { query, ...(store.state.tab === "functions" ? choiceOf(NO_FUNCTION) : {}) };
    if (store.state.query) store.adjust(changes);
    else store.update(changes);
  }

  showFilters() {
    const [first, second = first] = this.store.data.filters.map(commandText);
    const options = first === second ? first : `${first || "all"} → ${second || "all"}`;
    setText("filter-options", options);
    byId("filtered").hidden = !options;
  }

  render() {
    const { state } = this.store;
    const warnings = warningsOf(this.store).length;
    document.documentElement.dataset.theme = state.dark ? "dark" : "light";
    selectById("view").value = String(state.view);
    byId("summary").replaceChildren(...this.summary());
    this.showRunnable();
    showIdleNote(this.store);
    setText("warning-count", formatCount(warnings, "warning"));
    byId("warning-count").title = warningsOf(this.store).slice(0, 5).join("\n");
    byId("warning-count").hidden = !warnings;
    byId("inlined").ariaPressed = String(state.inlined);

    if (this.search.value !== state.query) this.search.value = state.query;
    this.search.ariaInvalid = String(this.store.matches()?.isValid === false);
    setText("matched", this.matchSummary());
    byId("filters").hidden = state.tab !== "flame" && state.tab !== "functions";
  }

  /** A wall-clock comparison has no sum over threads, which grows with the number that wait. */
  summary() {
    const { view } = this.store;
    const { total, sampleCount } = this.store.sums();
    const changes = this.store.changes();
    const wall = view.comparison?.wall;
    const unit = view.unit === "ns" ? "" : " events";
    const samples = formatCount(sampleCount, "sample");
    /** @type {(change: Change, start: string, end?: string) => HTMLElement} */
    const figure = (change, start, end = "") =>
      element("span", directionOf(change), `${start}${describeChange(change, view)}${end}`);
    if (!changes)
      return [element("span", "muted", `${formatWeight(total, view)}${unit} in ${samples}`)];
    if (wall)
      return [figure(wall.elapsed, `${wall.elapsedName} `), " ", figure(wall.running, "CPU time ")];
    const earlier = COUNT_FORMAT.format(changes.before.sampleCount);
    return [figure(changes.whole, "", `${unit} in ${earlier} → ${samples}`)];
  }

  showRunnable() {
    const { view } = this.store;
    const runnable = view.comparison?.wall?.runnable;
    byId("runnable").hidden = !runnable?.isReal;
    if (runnable) setText("runnable-times", formatBothWeights(runnable, view));
  }

  /** A stack that has several matches counts once. */
  matchSummary() {
    const matches = this.store.matches();
    if (!matches) return "";
    if (!matches.isValid) return "Not a regular expression";
    const { store } = this;
    const stacks = Int32Array.from(matches.stacks.keys()).filter((stack) => matches.stacks[stack]);
    const change = store.changes()?.ofStacks(stacks);
    if (change) return `${describeChange(change, store.view)} matched`;
    return `${formatShare(shareOf(sumOver(stacks, store.sums().weight), store.sums().total))} matched`;
  }
}
