"use strict";
// Adding up: samples into stacks, and stacks into functions.

/** @typedef {{ from: number, to: number }} SlotRange `to` is the first slot after it. */

/**
 * Each stack's functions, outermost first: those of stack `s` are from `starts[s]` to `starts[s + 1]`.
 * `self` is the function that each stack's weight is the Self of.
 * @typedef {{ starts: Uint32Array, functions: Int32Array, self: number[] }} Paths
 */

/**
 * What the selection has of each stack.
 * @typedef {object} StackSums
 * @property {Float64Array} weight
 * @property {Float64Array} sleeping part of `weight`
 * @property {Float64Array} runnable part of `weight`
 * @property {Float64Array} samples
 * @property {number} total
 * @property {number} sampleCount
 */

/** @typedef {{ self: Float64Array, total: Float64Array }} FunctionSums */
/** @typedef {keyof FunctionSums} Measure */

/**
 * @param {SlotRange} range
 * @param {TimeScale} scale
 * @returns {TimeRange}
 */
function timesOf({ from, to }, { slotNs }) {
  return { from: from * slotNs, to: to * slotNs };
}

/** @param {number[]} values */
function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/**
 * @param {PageData} data
 * @param {boolean} withInlined
 * @returns {Paths}
 */
function flattenStacks({ nodes, stacks, functions }, withInlined) {
  const isShown = nodes.function.map((id) => withInlined || !functions.inlined[id]);
  const depths = new Uint32Array(isShown.length);
  nodes.parent.forEach((parent, node) => {
    depths[node] = (parent < 0 ? 0 : depths[parent]) + Number(isShown[node]);
  });

  const starts = new Uint32Array(stacks.node.length + 1);
  stacks.node.forEach((node, stack) => (starts[stack + 1] = starts[stack] + depths[node]));

  const flat = new Int32Array(starts[stacks.node.length]);
  stacks.node.forEach((innermost, stack) => {
    let at = starts[stack + 1];
    for (let node = innermost; node >= 0; node = nodes.parent[node]) {
      if (isShown[node]) flat[--at] = nodes.function[node];
    }
  });
  // A JIT's inlined function has a Self of its own, which is its host's when it is hidden.
  const self = stacks.self.map((id, stack) =>
    withInlined || !functions.inlined[id] ? id : (flat[starts[stack + 1] - 1] ?? id),
  );
  return { starts, functions: flat, self };
}

/**
 * Whether any sample has a caller, other than by inlining.
 * @param {PageData} data
 */
function hasStacks({ nodes, functions }) {
  return nodes.parent.some(
    (parent, node) => parent >= 0 && !functions.inlined[nodes.function[node]],
  );
}

/**
 * A wait counts for as much of it as is in the range.
 * @param {PageData} data
 * @param {number[]} seriesIds
 * @param {SlotRange | null} range null for all the time
 * @param {Set<number>} threads empty for all of them
 * @returns {StackSums}
 */
function sumStacks(data, seriesIds, range, threads) {
  const column = () => new Float64Array(data.stacks.node.length);
  const sums = { weight: column(), sleeping: column(), runnable: column(), samples: column() };
  const { from, to } = range ?? { from: 0, to: Infinity };
  let total = 0;
  let sampleCount = 0;
  for (const id of seriesIds) {
    const { thread, state, stack, slot, span, samples, weight } = data.series[id];
    if (threads.size && !threads.has(thread)) continue;
    const waits = state === "running" ? null : sums[state];
    for (let at = 0; at < slot.length && slot[at] < to; at++) {
      const overlap = Math.min(to, slot[at] + span[at]) - Math.max(from, slot[at]);
      if (overlap <= 0) continue;
      const part = weight[at] * (overlap / span[at]);
      sums.weight[stack[at]] += part;
      sums.samples[stack[at]] += samples[at];
      if (waits) waits[stack[at]] += part;
      total += part;
      sampleCount += samples[at];
    }
  }
  return { ...sums, total, sampleCount };
}

/**
 * A function that is in a stack several times counts once in `total`.
 * @param {PageData} data
 * @param {Paths} paths
 * @param {Float64Array} weights of each stack
 * @returns {FunctionSums}
 */
function sumFunctions(data, { starts, functions, self: selfOf }, weights) {
  const count = data.functions.name.length;
  const self = new Float64Array(count);
  const total = new Float64Array(count);
  const lastSeenIn = new Int32Array(count).fill(-1);
  weights.forEach((weight, stack) => {
    if (!weight) return;
    self[selfOf[stack]] += weight;
    for (let at = starts[stack]; at < starts[stack + 1]; at++) {
      const id = functions[at];
      if (lastSeenIn[id] !== stack) total[id] += weight;
      lastSeenIn[id] = stack;
    }
  });
  return { self, total };
}

/**
 * The weight of each function that is next to one, counted once for each stack.
 * @param {Paths} paths
 * @param {Float64Array} weights of each stack
 * @param {number} id
 * @param {-1 | 1} side -1 for callers, 1 for callees
 */
function sumNeighbours({ starts, functions }, weights, id, side) {
  /** @type {Map<number, number>} */
  const sums = new Map();
  /** @type {Map<number, number>} */
  const lastSeenIn = new Map();
  weights.forEach((weight, stack) => {
    if (!weight) return;
    const end = starts[stack + 1] - Number(side > 0);
    for (let at = starts[stack] + Number(side < 0); at < end; at++) {
      const neighbour = functions[at + side];
      if (functions[at] !== id || lastSeenIn.get(neighbour) === stack) continue;
      lastSeenIn.set(neighbour, stack);
      sums.set(neighbour, (sums.get(neighbour) ?? 0) + weight);
    }
  });
  return sums;
}

/**
 * Marks the stacks that have a marked function.
 * @param {Paths} paths
 * @param {Uint8Array} isMarked
 */
function markStacks({ starts, functions }, isMarked) {
  return new Uint8Array(starts.length - 1).map((_, stack) => {
    for (let at = starts[stack]; at < starts[stack + 1]; at++) {
      if (isMarked[functions[at]]) return 1;
    }
    return 0;
  });
}
