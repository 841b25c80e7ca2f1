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
 * @property {number} host the function that it is inlined in, if that is known
 * @property {string} line of its source, as "PATH:NUMBER"; "" stands for the hottest
 * @property {boolean} withCallees whether a line's share has what it calls
 * @property {number[]} zoom the path to the frame that the flame graph is zoomed to
 * @property {number[]} invertedZoom the same, in the inverted graph
 * @property {boolean} idle whether the wall-clock view counts idle threads
 * @property {boolean} inlined
 * @property {boolean} inverted
 * @property {string} colouring one of `Store.colourings`
 * @property {string} widths "before" or "after"
 * @property {Order} functionOrder
 * @property {Order} delayOrder
 * @property {Order} cacheLineOrder
 * @property {Order} sideOrder
 * @property {string} cacheLine the chosen one's address
 * @property {TimeRange | null} cpuWindow null stands for the timeline's selection
 * @property {boolean} dark
 */

/** @typedef {{ from: number, to: number }} TimeRange in nanoseconds from slot 0 */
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

/**
 * The change of state that chooses a function.
 * @param {number} id
 */
function choiceOf(id, host = NO_FUNCTION, line = "") {
  return { chosen: id, host, line };
}

class Store {
  /**
   * @param {PageData} data
   * @param {(isStep: boolean) => void} onChange
   */
  constructor(data, onChange) {
    this.data = data;
    this.onChange = onChange;
    this.hasStacks = hasStacks(data);
    this.colourings = data.views[0].comparison ? ["total", "self"] : ["binary", "kind"];
    /** @type {State} */
    this.state = { ...this.firstState(), dark: false };
  }

  /** @returns {Omit<State, "dark">} */
  firstState() {
    return {
      view: 0,
      range: null,
      threads: new Set(),
      tab: this.firstTab(),
      query: "",
      ...choiceOf(NO_FUNCTION),
      withCallees: true,
      zoom: [],
      invertedZoom: [],
      idle: !this.data.views[0].hidesIdle,
      inlined: true,
      inverted: false,
      colouring: this.colourings[0],
      widths: "after",
      functionOrder: "",
      delayOrder: "",
      cacheLineOrder: "",
      sideOrder: "",
      cacheLine: "",
      cpuWindow: null,
    };
  }

  /** @returns {Tab} */
  firstTab() {
    const { slices, sharing, views } = this.data;
    if (sharing?.lines.length) return "sharing";
    if (slices && (slices.chart || views[0].name.startsWith("sched:"))) return "cpus";
    return this.hasStacks ? "flame" : "functions";
  }

  /**
   * Takes a step, which the browser's Back undoes.
   * @param {Partial<State>} changes
   */
  update(changes) {
    Object.assign(this.state, changes);
    this.onChange(true);
  }

  /**
   * For what is too small to be a step, such as moving a cursor.
   * @param {Partial<State>} changes
   */
  adjust(changes) {
    Object.assign(this.state, changes);
    this.onChange(false);
  }

  /** @param {SlotRange | null} range */
  selectRange(range) {
    this.update({ range, cpuWindow: null });
  }

  clearSelection() {
    this.update({ range: null, cpuWindow: null, threads: new Set() });
  }

  selectedTids() {
    return new Set([...this.state.threads].map((thread) => this.data.threads[thread].tid));
  }

  /** @type {() => Set<number>} */
  idleThreads = derived(
    () => [this.data.views[this.state.view]],
    (view) => idleThreadsOf(this.data, view),
  );

  /** Someone who has selected an idle thread wants to see it. */
  hidesIdle() {
    const idle = this.idleThreads();
    const isSelected = [...this.state.threads].some((thread) => idle.has(thread));
    return idle.size > 0 && !this.state.idle && !isSelected;
  }

  /** @type {() => View} */
  shownView = derived(
    () => [this.data.views[this.state.view], this.hidesIdle()],
    (view, hidesIdle) => (hidesIdle ? withoutIdle(this.data, view) : view),
  );

  get view() {
    return this.shownView();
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
   * Null unless the page is a comparison.
   * @type {() => Changes | null}
   */
  changes = derived(
    () => [this.view, this.paths(), this.sums()],
    ({ series, comparison }, paths, sums) =>
      comparison && new Changes(this.data, series, comparison, paths, sums),
  );

  /** @type {() => FunctionSums} */
  functionSums = derived(
    () => [this.paths(), this.sums()],
    (paths, sums) => sumFunctions(this.data, paths, sums.weight),
  );

  /**
   * Each direction has only the samples that the other is zoomed to, so inverting keeps them.
   * @type {() => CallTree}
   */
  tree = derived(
    () => {
      const { widths, inverted, zoom, invertedZoom } = this.state;
      return [
        this.paths(),
        this.sums(),
        this.changes(),
        widths,
        inverted,
        inverted ? zoom : invertedZoom,
      ];
    },
    (paths, sums, changes, widths, inverted, oppositeZoom) => {
      const earlier = changes?.before.weight ?? null;
      const [own, others] =
        earlier && widths === "before" ? [earlier, sums.weight] : [sums.weight, earlier];
      const source = oppositeZoom.length
        ? new CallTree(this.data, paths, own, others, !inverted, null).frameAt(oppositeZoom)
        : null;
      return new CallTree(this.data, paths, own, others, inverted, source?.parent ? source : null);
    },
  );

  /**
   * A selection that lacks the frame that was asked for shows the nearest one meanwhile.
   * @type {() => Frame}
   */
  zoomed = derived(
    () => [this.tree(), this.state.inverted ? this.state.invertedZoom : this.state.zoom],
    (tree, path) => tree.frameAt(path),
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

  /** @type {() => Listings} */
  listings = derived(
    () => [this.state.view],
    (view) => new Listings(this.data, view),
  );
}
