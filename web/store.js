"use strict";
// What the reader has chosen, and what follows from it. Each result is worked out when it is first
// needed, and kept until something that it depends on changes.

/** @typedef {"flame" | "functions" | "source" | "details" | "cpus" | "sharing"} Tab */

/**
 * @typedef {object} State
 * @property {number} view
 * @property {SlotRange | null} range
 * @property {Set<number>} threads none stands for all
 * @property {Tab} tab
 * @property {string} query
 * @property {number} chosen the function whose callers and source are shown
 * @property {boolean} inlined
 * @property {boolean} inverted
 * @property {string} colouring "binary" or "kind"
 * @property {string} widths "before" or "after"
 * @property {boolean} dark
 */

/** @typedef {{ functions: Uint8Array, stacks: Uint8Array, isValid: boolean }} Matches */

/**
 * A function that computes anew only when one of its inputs is no longer the same.
 * @template {unknown[]} Inputs
 * @template {(...inputs: Inputs) => any} Compute
 * @param {() => [...Inputs]} inputs
 * @param {Compute} compute
 * @returns {() => ReturnType<Compute>}
 */
function derived(inputs, compute) {
  /** @type {{ inputs: Inputs, result: ReturnType<Compute> } | null} */
  let last = null;
  return () => {
    const now = inputs();
    if (!last || last.inputs.some((input, at) => input !== now[at])) {
      last = { inputs: now, result: compute(...now) };
    }
    return last.result;
  };
}

class Store {
  /**
   * @param {PageData} data
   * @param {() => void} onChange
   */
  constructor(data, onChange) {
    this.data = data;
    this.onChange = onChange;
    this.hasStacks = hasStacks(data);
    /** @type {State} */
    this.state = {
      view: 0,
      range: null,
      threads: new Set(),
      tab: this.firstTab(),
      query: "",
      chosen: NO_FUNCTION,
      inlined: true,
      inverted: false,
      colouring: "binary",
      widths: "after",
      dark: false,
    };
  }

  /** @returns {Tab} */
  firstTab() {
    const { slices, sharing, views } = this.data;
    if (sharing?.lines.length) return "sharing";
    if (slices && views[0].name.startsWith("sched:")) return "cpus";
    return this.hasStacks ? "flame" : "functions";
  }

  /** @param {Partial<State>} changes */
  update(changes) {
    Object.assign(this.state, changes);
    this.onChange();
  }

  clearSelection() {
    this.update({ range: null, threads: new Set() });
  }

  selectedTids() {
    return new Set([...this.state.threads].map((thread) => this.data.threads[thread].tid));
  }

  /** @returns {View} */
  get view() {
    return this.data.views[this.state.view];
  }

  /** @type {() => Paths} */
  paths = derived(
    () => [this.state.inlined],
    (inlined) => flattenStacks(this.data, inlined),
  );

  /** @type {() => StackSums} */
  sums = derived(
    () => [this.view, this.state.range, this.state.threads],
    (view, range, threads) => sumStacks(this.data, view.series, range, threads),
  );

  /**
   * The earlier recording's sums, in a comparison.
   * @type {() => StackSums | null}
   */
  baseline = derived(
    () => [this.view.comparison],
    (comparison) => comparison && sumStacks(this.data, comparison.baseline, null, new Set()),
  );

  /** @type {() => FunctionSums} */
  functionSums = derived(
    () => [this.paths(), this.sums()],
    (paths, sums) => sumFunctions(this.data, paths, sums.weight),
  );

  /** @type {() => FunctionSums | null} */
  baselineFunctionSums = derived(
    () => [this.paths(), this.baseline()],
    (paths, sums) => sums && sumFunctions(this.data, paths, sums.weight),
  );

  /** @type {() => { runnable: FunctionSums, sleeping: FunctionSums }} */
  waitSums = derived(
    () => [this.paths(), this.sums()],
    (paths, { runnable, sleeping }) => ({
      runnable: sumFunctions(this.data, paths, runnable),
      sleeping: sumFunctions(this.data, paths, sleeping),
    }),
  );

  /** @type {() => CallTree} */
  tree = derived(
    () => [this.paths(), this.sums(), this.baseline(), this.state.widths, this.state.inverted],
    (paths, sums, baseline, widths, inverted) =>
      baseline && widths === "before"
        ? new CallTree(this.data, paths, baseline.weight, sums.weight, inverted)
        : new CallTree(this.data, paths, sums.weight, baseline && baseline.weight, inverted),
  );

  /** @type {() => Matches | null} */
  matches = derived(
    () => [this.paths(), this.state.query],
    (paths, query) => {
      if (!query) return null;
      const matcher = matcherFor(query);
      const functions = Uint8Array.from(this.data.functions.name, (name) =>
        Number(matcher?.(name) ?? 0),
      );
      return { functions, stacks: markStacks(paths, functions), isValid: matcher !== null };
    },
  );

  /** @type {() => Palette} */
  palette = derived(
    () => [this.view, this.state.dark, this.state.colouring],
    (view, dark, colouring) => new Palette(this.data, view, dark, colouring),
  );

  /** @param {number} id */
  nameOf(id) {
    return id === NO_FUNCTION ? "all" : this.data.functions.name[id];
  }

  /** @param {number} id */
  binaryOf(id) {
    return this.data.binaries[this.data.functions.binary[id]];
  }

  /** @param {number} id */
  originOf(id) {
    return this.binaryOf(id).name + (this.data.functions.inlined[id] ? " (inlined)" : "");
  }

  /**
   * A function's code, if the page has it with samples of this event.
   * @param {number} id
   */
  listingOf(id) {
    return this.listings().find((listing) => listing.function === id);
  }

  /**
   * The hottest first. One whose code cannot be had is kept, for its notes.
   * @type {() => Listing[]}
   */
  listings = derived(
    () => [this.state.view],
    (view) =>
      this.data.listings
        .filter(({ weights, instructions }) => weights[view] || !instructions.text.length)
        .sort((a, b) => sumOf(b.weights[view] ?? []) - sumOf(a.weights[view] ?? [])),
  );

  /**
   * How much a function's share has grown, in a comparison.
   * @param {number} id
   * @param {"self" | "total"} measure
   */
  changeOf(id, measure) {
    const before = this.baselineFunctionSums()?.[measure][id] ?? 0;
    const after = this.functionSums()[measure][id];
    return shareOf(after, this.sums().total) - shareOf(before, this.baseline()?.total ?? 0);
  }
}
