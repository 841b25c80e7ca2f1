"use strict";
// What the timeline shows: each thread's weight over time.

/**
 * @typedef {object} Lane
 * @property {number} thread
 * @property {Series[]} series
 * @property {Record<Series["state"], number>} weights
 */

/** @typedef {Record<Series["state"], Float64Array>} Bins */

/**
 * A lane for each thread that has samples in a view; the one that ran most is first.
 * @param {PageData} data
 * @param {View} view
 */
function lanesOf(data, view) {
  /** @type {Map<number, Lane>} */
  const lanes = new Map();
  for (const id of view.series) {
    const series = data.series[id];
    const { thread } = series;
    const lane = lanes.get(thread) ?? {
      thread,
      series: [],
      weights: { running: 0, runnable: 0, sleeping: 0 },
    };
    lanes.set(thread, lane);
    lane.series.push(series);
    for (const weight of series.weight) lane.weights[series.state] += weight;
  }
  return [...lanes.values()].sort(
    ({ weights: a }, { weights: b }) =>
      b.running - a.running || b.runnable - a.runnable || b.sleeping - a.sleeping,
  );
}

/**
 * The mean weight of a slot, in each run of `slotsPerBin` slots.
 * @param {Series[]} seriesList
 * @param {number} slots
 * @param {number} slotsPerBin
 * @returns {Bins}
 */
function binSeries(seriesList, slots, slotsPerBin) {
  const column = () => new Float64Array(Math.ceil(slots / slotsPerBin));
  const bins = { running: column(), runnable: column(), sleeping: column() };
  for (const { state, slot, span, weight } of seriesList) {
    const sums = bins[state];
    for (let at = 0; at < slot.length; at++) {
      const end = Math.min(slots, slot[at] + span[at]);
      for (let from = slot[at]; from < end;) {
        const bin = Math.floor(from / slotsPerBin);
        const binEnd = Math.min(slots, (bin + 1) * slotsPerBin);
        const to = Math.min(end, binEnd);
        sums[bin] += (weight[at] * (to - from)) / span[at] / (binEnd - bin * slotsPerBin);
        from = to;
      }
    }
  }
  return bins;
}

/** @param {Bins} bins */
function peakOf({ running, runnable, sleeping }) {
  return running.reduce(
    (peak, value, at) => Math.max(peak, value + runnable[at] + sleeping[at]),
    0,
  );
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is not under a number.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
