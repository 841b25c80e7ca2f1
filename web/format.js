"use strict";
// Numbers as text.

const COUNT_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const LARGE_COUNT_FORMAT = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 4,
});
/** @type {[nanoseconds: number, name: string][]} */
const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];

/**
 * A share of nothing is 0.
 * @param {number} part
 * @param {number} whole
 */
function shareOf(part, whole) {
  return whole ? part / whole : 0;
}

/** @param {number} share */
function formatShare(share) {
  return `${(100 * share).toFixed(2)}%`;
}

/**
 * The later weight over the earlier, less 1.
 * @param {{ before: number, after: number }} change
 */
function formatGrowth({ before, after }) {
  if (!before || !after) return after ? "new" : "gone";
  const percent = 100 * Math.abs(after / before - 1);
  // Only what is gone has shrunk by all of it.
  const size = after < before ? Math.min(percent, 99) : percent;
  return `${after < before ? "−" : "+"}${COUNT_FORMAT.format(size)}%`;
}

/**
 * In one word.
 * @param {Change} change
 */
function formatChange(change) {
  if (change.isReal) return formatGrowth(change);
  if (isSlight(change)) return "same";
  return change.before && change.after ? "noise" : `${formatGrowth(change)}?`;
}

/**
 * @param {{ before: number, after: number }} change
 * @param {View} view
 */
function formatBothWeights({ before, after }, view) {
  return `${formatWeight(before, view)} → ${formatWeight(after, view)}`;
}

/**
 * With its weights, and with its size even if that may be noise.
 * @param {Change} change
 * @param {View} view
 */
function describeChange(change, view) {
  if (!change.before && !change.after) return "none";
  const isUnsure = !change.isReal && !isSlight(change);
  const verdict = isUnsure ? `${formatGrowth(change)}, within noise` : formatChange(change);
  return `${verdict} · ${formatBothWeights(change, view)}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatCount(count, noun) {
  return `${COUNT_FORMAT.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} nanoseconds */
function timeUnitFor(nanoseconds) {
  return TIME_UNITS.find(([size]) => nanoseconds >= size) ?? TIME_UNITS[TIME_UNITS.length - 1];
}

/** @param {number} nanoseconds */
function formatDuration(nanoseconds) {
  const [size, unit] = timeUnitFor(nanoseconds);
  const value = nanoseconds / size;
  return `${value.toFixed(size === 1 || value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${unit}`;
}

/**
 * A moment since the start, with the digits that tell it from one a `step` away.
 * @param {number} nanoseconds
 * @param {number} step
 * @param {TimeScale} scale
 */
function formatMoment(nanoseconds, step, scale) {
  const [size, unit] = timeUnitFor(scale.slots * scale.slotNs);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  return `${(nanoseconds / size).toFixed(decimals)} ${unit}`;
}

/**
 * @param {number} weight
 * @param {View} view
 */
function formatWeight(weight, view) {
  if (view.unit === "ns") return formatDuration(weight);
  return (weight < 1e7 ? COUNT_FORMAT : LARGE_COUNT_FORMAT).format(weight);
}

/**
 * @param {number} weight
 * @param {number} total
 * @param {View} view
 */
function formatPortion(weight, total, view) {
  return `${formatShare(shareOf(weight, total))} · ${formatWeight(weight, view)}`;
}

/** @typedef {{ weight: number, runnable: number, sleeping: number }} Waits */

/**
 * @param {Waits} waits
 * @param {Series["state"]} state
 */
function weightInState(waits, state) {
  // Less than a nanosecond is a rounding error.
  return Math.round(
    state === "running" ? waits.weight - waits.runnable - waits.sleeping : waits[state],
  );
}

/**
 * How a weight divides among the states, if any of it is waiting.
 * @param {Waits} waits
 * @param {number} total
 * @param {View} view
 * @returns {[label: string, value: string][]}
 */
function formatStates(waits, total, view) {
  if (!waits.runnable && !waits.sleeping) return [];
  return STATES.filter((state) => weightInState(waits, state)).map((state) => [
    STATE_LABELS[state],
    formatPortion(weightInState(waits, state), total, view),
  ]);
}

/**
 * The same, in a comparison.
 * @param {Waits} earlier
 * @param {Waits} later
 * @param {View} view
 * @returns {[label: string, value: string][]}
 */
function formatChangedStates(earlier, later, view) {
  if ([earlier, later].every((waits) => !waits.runnable && !waits.sleeping)) return [];
  return STATES.flatMap((state) => {
    const [before, after] = [weightInState(earlier, state), weightInState(later, state)];
    return before || after
      ? [[STATE_LABELS[state], formatBothWeights({ before, after }, view)]]
      : [];
  });
}

/**
 * A time as `--time` takes it. A double would lose the nanoseconds.
 * @param {TimeScale} scale
 * @param {number} offsetNs
 */
function formatTimestamp(scale, offsetNs) {
  const [seconds, fraction = ""] = scale.start.split(".");
  const time = BigInt(seconds + fraction.padEnd(9, "0")) + BigInt(Math.round(offsetNs));
  const digits = String(time).padStart(10, "0");
  return `${digits.slice(0, -9)}.${digits.slice(-9)}`.replace(/\.?0+$/, "");
}
