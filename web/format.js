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
 * In percentage points.
 * @param {number} change
 */
function formatChange(change) {
  const size = formatShare(Math.abs(change));
  return size === formatShare(0) ? size : `${change < 0 ? "−" : "+"}${size}`;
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

/**
 * How a weight divides among the states, if any of it is waiting.
 * @param {{ weight: number, runnable: number, sleeping: number }} parts
 * @param {number} total
 * @param {View} view
 * @returns {[label: string, value: string][]}
 */
function formatStates({ weight, runnable, sleeping }, total, view) {
  if (!runnable && !sleeping) return [];
  const parts = { running: weight - runnable - sleeping, runnable, sleeping };
  // Less than a nanosecond is a rounding error.
  return STATES.filter((state) => parts[state] >= 1).map((state) => [
    STATE_LABELS[state],
    formatPortion(parts[state], total, view),
  ]);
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
