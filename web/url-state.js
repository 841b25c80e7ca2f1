"use strict";
// The state as the fragment of a URL, and back. A URL is untrusted: what makes no sense is ignored.

/** A prime under 36 to the power of 8. */
const KEY_MODULUS = 2821109907437;

/**
 * @template T
 * @typedef {object} Parameter
 * @property {string} name
 * @property {(value: T) => string} write
 * @property {(text: string) => T | undefined} read
 */

/** @typedef {{ [Key in Exclude<keyof State, "dark">]: Parameter<State[Key]> }} StateParameters */

/**
 * @param {string} name
 * @returns {Parameter<string>}
 */
function textParameter(name) {
  return { name, write: String, read: printable };
}

/**
 * @template T
 * @param {string} name
 * @param {T[]} values
 * @param {string[]} texts
 * @returns {Parameter<T>}
 */
function choiceParameter(name, values, texts = values.map(String)) {
  return {
    name,
    write: (value) => texts[values.indexOf(value)],
    read: (text) => values[texts.indexOf(text)],
  };
}

/**
 * @param {string} name
 * @param {number} end
 * @returns {Parameter<{ from: number, to: number } | null>}
 */
function rangeParameter(name, end) {
  return {
    name,
    write: (range) => (range ? `${range.from}-${range.to}` : ""),
    read(text) {
      const [from, to] = (/^(\d+)-(\d+)$/.exec(text) ?? []).slice(1).map(Number);
      return from < to && to <= end ? { from, to } : undefined;
    },
  };
}

class UrlState {
  /**
   * @param {Store} store
   * @param {Tab[]} tabs those that the page has
   */
  constructor(store, tabs) {
    const { views, threads, timeline } = store.data;
    const { slots = 0, slotNs = 0 } = timeline ?? {};
    const flag = (/** @type {string} */ name) => choiceParameter(name, [false, true], ["0", "1"]);
    this.store = store;
    /** @type {StateParameters} */
    this.parameters = {
      tab: choiceParameter("tab", tabs),
      view: choiceParameter(
        "event",
        [...views.keys()],
        views.map(({ name }, at) =>
          views.findIndex((view) => view.name === name) === at ? name : `${name}.${at}`,
        ),
      ),
      range: rangeParameter("slots", slots),
      threads: {
        name: "tid",
        write: (chosen) => Array.from(chosen, (thread) => threads[thread].tid).join(","),
        read(text) {
          const tids = new Set(timeline ? text.split(",") : []);
          return new Set(
            [...threads.keys()].filter((thread) => tids.has(String(threads[thread].tid))),
          );
        },
      },
      query: textParameter("search"),
      chosen: this.functionParameter("function"),
      host: this.functionParameter("in"),
      line: textParameter("line"),
      withCallees: flag("callees"),
      zoom: this.pathParameter("zoom"),
      invertedZoom: this.pathParameter("inverted-zoom"),
      inverted: flag("inverted"),
      idle: flag("idle"),
      inlined: flag("inlined"),
      colouring: choiceParameter("colour", store.colourings),
      widths: choiceParameter("widths", ["after", "before"]),
      functionOrder: textParameter("sort"),
      delayOrder: textParameter("sort-delays"),
      cacheLineOrder: textParameter("sort-lines"),
      sideOrder: textParameter("sort-sides"),
      cacheLine: textParameter("cache-line"),
      cpuWindow: rangeParameter("cpu-ns", slots * slotNs),
    };
  }

  /**
   * A function's name is too long for a URL, and its number would stand for another function once
   * the page is made anew. This is a hash of its name and its binary's.
   * @param {number} id
   */
  keyOf(id) {
    const { store } = this;
    const text = `${store.nameOf(id)}\n${store.originOf(id)}`;
    let hash = 0;
    for (let at = 0; at < text.length; at++)
      hash = (hash * 257 + text.charCodeAt(at)) % KEY_MODULUS;
    return hash.toString(36);
  }

  /** @type {() => Map<string, number>} */
  functionsByKey = derived(
    () => [],
    () => new Map(this.store.data.functions.name.map((_, id) => [this.keyOf(id), id])),
  );

  /**
   * @param {string} name
   * @returns {Parameter<number>}
   */
  functionParameter(name) {
    return {
      name,
      write: (id) => (id === NO_FUNCTION ? "" : this.keyOf(id)),
      read: (text) => this.functionsByKey().get(text),
    };
  }

  /**
   * @param {string} name
   * @returns {Parameter<number[]>}
   */
  pathParameter(name) {
    return {
      name,
      write: (path) => path.map((id) => this.keyOf(id)).join("."),
      read: (text) => {
        const path = text.split(".").map((key) => this.functionsByKey().get(key) ?? NO_FUNCTION);
        return path.includes(NO_FUNCTION) ? path.slice(0, path.indexOf(NO_FUNCTION)) : path;
      },
    };
  }

  /** @returns {[keyof StateParameters, Parameter<any>][]} */
  entries() {
    return /** @type {any} */ (Object.entries(this.parameters));
  }

  /** What differs from how the page starts. */
  write() {
    const first = this.store.firstState();
    const parameters = new URLSearchParams();
    for (const [key, { name, write }] of this.entries()) {
      const text = write(this.store.state[key]);
      if (text !== write(first[key])) parameters.set(name, text);
    }
    return String(parameters).replace(/%2F|%2C|%3A/g, decodeURIComponent);
  }

  /**
   * @param {string} fragment
   * @returns {Partial<State>}
   */
  read(fragment) {
    const first = this.store.firstState();
    const parameters = new URLSearchParams(fragment);
    return Object.fromEntries(
      this.entries().map(([key, { name, read }]) => {
        const text = parameters.get(name);
        return [key, (text === null ? undefined : read(text)) ?? first[key]];
      }),
    );
  }
}
