"use strict";
// The colours that are painted on canvases. In OKLCH, so that text is as legible on one hue as on
// another. Blue and purple are kept for waiting.

/** @type {Series["state"][]} */
const STATES = ["running", "runnable", "sleeping"];
const STATE_LABELS = { running: "Running", runnable: "Runnable", sleeping: "Sleeping" };
const STATE_HUES = { running: 62, runnable: 315, sleeping: 252 };
/** The vividness of waits, and of code without names. */
const SUBDUED = 0.62;
const YELLOW_HUE = 96;
const KERNEL_HUE = 185;
/** For the binaries that have most weight. */
const BINARY_HUES = [62, YELLOW_HUE, 22, 135];
/** A binary with less of the largest one's area than this is not worth a colour. */
const LEAST_COLOURED_AREA = 0.002;
/** @type {Record<CodeKind, { label: string, hue: number | null }>} */
const CODE_KINDS = {
  user: { label: "user", hue: 62 },
  kernel: { label: "kernel", hue: KERNEL_HUE },
  jit: { label: "JIT", hue: 130 },
  unnamed: { label: "unnamed", hue: null },
};
/** Red-orange and blue, which look different with any kind of colour blindness. */
const GROWN_HUE = 40;
const SHRUNK_HUE = 250;
/** What grew or shrank by this factor has the full colour, and any real change some of it. */
const FULL_FACTOR = 3;
const LEAST_STRENGTH = 0.25;

class Palette {
  /**
   * @param {PageData} data
   * @param {View} view
   * @param {boolean} dark
   * @param {string} colouring
   */
  constructor(data, view, dark, colouring) {
    const style = getComputedStyle(document.documentElement);
    const themed = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    this.font = `12px ${themed("sans")}`;
    this.smallFont = `11px ${themed("sans")}`;
    this.card = themed("card");
    this.raised = themed("raised");
    this.border = themed("border");
    this.thumb = themed("thumb");
    this.text = themed("text");
    this.muted = themed("muted");
    this.accent = themed("accent");
    this.chosen = themed("chosen");
    this.veil = themed("veil");
    this.running = themed("running");
    this.runnable = themed("runnable");
    this.sleeping = themed("sleeping");

    // Dark orange is brown, so frames are light in both themes, but for those of a comparison.
    this.frameText = dark && !view.comparison ? themed("page") : this.text;

    this.data = data;
    this.dark = dark;
    this.byKind = colouring === "kind";
    this.states = STATES.filter((state) => view.series.some((s) => data.series[s].state === state));
    this.hasWaits = this.states.some((state) => state !== "running");
    this.binaryHues = binaryHues(data, view);
  }

  /**
   * @param {number | null} hue null for grey
   * @param {number} shade from -1 to 1
   * @param {number} vividness from 0 to 1
   */
  tint(hue, shade = 0, vividness = 1) {
    // Yellow is olive unless it is lighter than the rest.
    const lightness = (this.dark ? 0.74 : 0.85) + 0.025 * shade + (hue === YELLOW_HUE ? 0.05 : 0);
    const chroma = hue === null ? 0.008 : 0.105 * vividness;
    return `oklch(${lightness} ${chroma} ${hue ?? 260})`;
  }

  /**
   * @param {number} id
   * @param {Series["state"]} state the one that it is in most
   */
  ofFunction(id, state) {
    if (id === NO_FUNCTION) return this.tint(null);
    const { kind, binary, inlined } = this.data.functions;
    let hue = CODE_KINDS[kind[id]].hue;
    if (!this.byKind && kind[id] !== "kernel") hue = this.binaryHues.get(binary[id]) ?? null;
    if (state !== "running") hue = STATE_HUES[state];
    const vividness = state === "running" && kind[id] !== "unnamed" ? 1 : SUBDUED;
    // Neighbours differ a little, so that the eye can follow one function through the graph.
    const shade = ((id * 0.618) % 1) * 2 - 1;
    if (!inlined[id]) return this.tint(hue, shade, vividness);
    return this.tint(hue, shade / 2 + 2.2, 0.6 * vividness);
  }

  /** @param {Change} change */
  ofChange({ before, after, isReal }) {
    const size = Math.min(1, Math.abs(Math.log(after / before)) / Math.log(FULL_FACTOR));
    const strength = isReal ? LEAST_STRENGTH + (1 - LEAST_STRENGTH) * size : 0;
    const lightness = this.dark ? 0.33 + 0.19 * strength : 0.93 - 0.2 * strength;
    return `oklch(${lightness} ${0.15 * strength} ${after > before ? GROWN_HUE : SHRUNK_HUE})`;
  }

  /** @param {Series["state"]} state */
  ofStrip(state) {
    return this.tint(STATE_HUES[state], state === "runnable" ? -9 : -5, 1.3);
  }

  /** @returns {LegendEntry[]} */
  changeLegend() {
    return [1 / FULL_FACTOR, 1 / 1.5, 1, 1.5, FULL_FACTOR].map((after) => {
      const change = { before: 1, after, isReal: after !== 1 };
      return {
        label: change.isReal ? formatGrowth(change) : "same, or noise",
        colour: this.ofChange(change),
      };
    });
  }

  /** @returns {LegendEntry[]} */
  codeLegend() {
    const { kind, binary } = this.data.functions;
    /** @type {{ label: string, hue: number | null }[]} */
    let entries = Object.entries(CODE_KINDS)
      .filter(([name]) => kind.includes(/** @type {CodeKind} */ (name)))
      .map(([, entry]) => entry);
    if (!this.byKind) {
      entries = Array.from(this.binaryHues, ([id, hue]) => ({
        label: this.data.binaries[id].name,
        hue,
      }));
      if (kind.includes("kernel")) entries.push(CODE_KINDS.kernel);
      if (binary.some((id, at) => kind[at] !== "kernel" && !this.binaryHues.has(id))) {
        entries.push({ label: "other", hue: null });
      }
    }
    const legend = entries.map(({ label, hue }) => ({ label, colour: this.tint(hue) }));
    const waits = this.states.filter((state) => state !== "running");
    return [
      ...waits.map((label) => ({
        label,
        colour: this.tint(STATE_HUES[label], 0, SUBDUED),
      })),
      ...(this.states.includes("running") ? legend : []),
    ];
  }
}

/**
 * Goes by the whole recording, so that a binary keeps its colour whatever is selected.
 * @param {PageData} data
 * @param {View} view
 */
function binaryHues(data, view) {
  const { nodes, stacks, functions } = data;
  const nodeWeights = new Float64Array(nodes.parent.length);
  sumStacks(data, view.series, null, new Set()).weight.forEach((weight, stack) => {
    nodeWeights[stacks.node[stack]] += weight;
  });
  // The area that each binary covers in the graph.
  const areas = new Float64Array(data.binaries.length);
  for (let node = nodeWeights.length - 1; node >= 0; node--) {
    const id = nodes.function[node];
    if (nodes.parent[node] >= 0) nodeWeights[nodes.parent[node]] += nodeWeights[node];
    if (functions.kind[id] !== "kernel") areas[functions.binary[id]] += nodeWeights[node];
  }
  const least = LEAST_COLOURED_AREA * areas.reduce((most, area) => Math.max(most, area), 0);
  const largest = [...areas.keys()]
    .filter((id) => areas[id] > least)
    .sort((a, b) => areas[b] - areas[a]);
  return new Map(largest.slice(0, BINARY_HUES.length).map((id, rank) => [id, BINARY_HUES[rank]]));
}
