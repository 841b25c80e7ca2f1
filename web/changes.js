"use strict";
// What changed between two recordings, and whether that is more than sampling noise. The test is
// `amounts_differ` of src/profile/noise.c.

const FEWEST_SAMPLES = 8;
/** Two runs differ by a few percent, however many samples are taken. */
const LEAST_FACTOR = 1.05;
/** For all the functions together, if only sampling differs. */
const FALSE_ALARM_RATE = 0.001;
/** A sleep is measured exactly, but in a rerun it ends about this many nanoseconds apart. */
const SLEEP_ERROR = 2e6;

/**
 * @typedef {object} Change
 * @property {number} before
 * @property {number} after
 * @property {boolean} isReal it is more than noise
 */

/**
 * What a change is worked out from. `samples`, `sleep` and `chanceVariance` are of both recordings.
 * @template T
 * @typedef {Record<"before" | "after" | "samples" | "sleep" | "chanceVariance" | "sleepVarianceBefore" | "sleepVarianceAfter", T>} Evidence
 */

/**
 * @template From, To
 * @param {Evidence<From>} evidence
 * @param {(part: From) => To} convert
 */
function mapEvidence(evidence, convert) {
  const entries = Object.entries(evidence).map(([name, part]) => [name, convert(part)]);
  return /** @type {Evidence<To>} */ (Object.fromEntries(entries));
}

/** @param {Evidence<number>} evidence */
function allowsTest({ samples, sleep }) {
  return samples >= FEWEST_SAMPLES || sleep > 0;
}

/** @param {Evidence<number>} evidence */
function errorOfDifference({ sleep, chanceVariance, sleepVarianceBefore, sleepVarianceAfter }) {
  const ofSleeps = 2 * (Math.min(sleepVarianceBefore, sleepVarianceAfter) + SLEEP_ERROR ** 2);
  return Math.sqrt(chanceVariance + (sleep ? ofSleeps : 0));
}

/**
 * The chance that a normal variable is more than this many standard errors from its mean. It is
 * right to 1% from three errors on.
 * @param {number} errors
 */
function chanceBeyond(errors) {
  const x = errors / Math.SQRT2;
  return (2 * Math.exp(-x * x)) / (Math.sqrt(Math.PI) * (x + Math.sqrt(x * x + 2)));
}

/** @param {{ before: number, after: number }} change */
function isSlight({ before, after }) {
  return Math.max(before, after) <= LEAST_FACTOR * Math.min(before, after);
}

class Changes {
  /**
   * @param {PageData} data
   * @param {number[]} series of the later recording
   * @param {Comparison} comparison
   * @param {Paths} paths
   * @param {StackSums} after
   */
  constructor(data, series, { baseline, noise, rows }, paths, after) {
    const before = sumStacks(data, baseline, null, new Set());
    this.before = before;
    this.after = after;
    this.paths = paths;
    this.rows = rows;
    /** @type {(...columns: ArrayLike<number>[]) => Float64Array} */
    const added = (...columns) =>
      after.weight.map((_, stack) => sumOf(columns.map((column) => column[stack] ?? 0)));
    /** @type {(ids: number[], kind: keyof Noise) => Float64Array} */
    const variance = (ids, kind) => added(...ids.map((id) => noise[id][kind]));
    /** @type {Evidence<Float64Array>} */
    this.byStack = {
      before: before.weight,
      after: after.weight,
      samples: added(before.samples, after.samples),
      sleep: added(before.sleeping, after.sleeping),
      chanceVariance: variance([...baseline, ...series], "chanceVariance"),
      sleepVarianceBefore: variance(baseline, "sleepVariance"),
      sleepVarianceAfter: variance(series, "sleepVariance"),
    };
    this.byFunction = mapEvidence(this.byStack, (values) => sumFunctions(data, paths, values));
    const tested = data.functions.name.filter((_, id) =>
      allowsTest(mapEvidence(this.byFunction, ({ total }) => total[id])),
    );
    this.tests = Math.max(1, tested.length);
    this.whole = this.judge(
      mapEvidence(this.byStack, (values) => values.reduce((sum, value) => sum + value, 0)),
      1,
    );
  }

  /**
   * @param {Evidence<number>} evidence
   * @param {number} tests how many are made, since among many some differ by chance
   * @returns {Change}
   */
  judge(evidence, tests = this.tests) {
    const { before, after } = evidence;
    const chance = chanceBeyond(Math.abs(after - before) / errorOfDifference(evidence));
    const isReal = allowsTest(evidence) && !isSlight(evidence) && chance * tests < FALSE_ALARM_RATE;
    return { before, after, isReal };
  }

  /** @param {Int32Array} stacks */
  ofStacks(stacks) {
    return this.judge(mapEvidence(this.byStack, (values) => sumOver(stacks, values)));
  }

  /**
   * @param {number} id
   * @param {Measure} measure
   */
  ofFunction(id, measure) {
    return this.judge(mapEvidence(this.byFunction, (sums) => sums[measure][id]));
  }

  /**
   * The change of each function that is next to one, in the stacks where it is.
   * @param {number} id
   * @param {-1 | 1} side -1 for callers, 1 for callees
   * @returns {[id: number, change: Change][]}
   */
  ofNeighbours(id, side) {
    const sums = mapEvidence(this.byStack, (values) => sumNeighbours(this.paths, values, id, side));
    return Array.from(sums.samples.keys(), (neighbour) => [
      neighbour,
      this.judge(mapEvidence(sums, (byNeighbour) => byNeighbour.get(neighbour) ?? 0)),
    ]);
  }

  /**
   * Sorts the real changes first, each kind by the weight that was gained or lost.
   * @param {Change} change
   */
  rank({ before, after, isReal }) {
    return Math.abs(after - before) / (this.before.total + this.after.total) + Number(isReal);
  }
}
