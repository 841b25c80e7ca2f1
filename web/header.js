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
    this.search.oninput = () => store.update({ query: this.search.value });

    const preference = matchMedia("(prefers-color-scheme: dark)");
    state.dark = preference.matches;
    preference.onchange = () => store.update({ dark: preference.matches });
  }

  render() {
    const { state } = this.store;
    const warnings = warningsOf(this.store).length;
    document.documentElement.dataset.theme = state.dark ? "dark" : "light";
    selectById("view").value = String(state.view);
    setText("summary", this.summary());
    setText("warning-count", formatCount(warnings, "warning"));
    byId("warning-count").title = warningsOf(this.store).slice(0, 5).join("\n");
    byId("warning-count").hidden = !warnings;
    byId("inlined").ariaPressed = String(state.inlined);

    if (this.search.value !== state.query) this.search.value = state.query;
    this.search.ariaInvalid = String(this.store.matches()?.isValid === false);
    setText("matched", this.matchSummary());
    byId("filters").hidden = state.tab !== "flame" && state.tab !== "functions";
  }

  summary() {
    const { view } = this.store;
    const describe = (/** @type {StackSums} */ { total, sampleCount }) => {
      const weight = formatWeight(total, view) + (view.unit === "ns" ? "" : " events");
      return `${weight} in ${formatCount(sampleCount, "sample")}`;
    };
    const baseline = this.store.baseline();
    return `${baseline ? `${describe(baseline)} → ` : ""}${describe(this.store.sums())}`;
  }

  /** A stack that has several matches counts once. */
  matchSummary() {
    const matches = this.store.matches();
    if (!matches) return "";
    if (!matches.isValid) return "Not a regular expression";
    const matchedIn = (/** @type {StackSums} */ { weight, total }) => {
      const matched = weight.reduce((sum, value, stack) => sum + value * matches.stacks[stack], 0);
      return formatShare(shareOf(matched, total));
    };
    const baseline = this.store.baseline();
    return `${baseline ? `${matchedIn(baseline)} → ` : ""}${matchedIn(this.store.sums())} matched`;
  }
}
