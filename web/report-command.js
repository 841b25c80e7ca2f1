"use strict";
// The command line that gives the page's figures as text.

/**
 * As a shell takes it.
 * @param {string[]} words an option has its value after "="
 */
function commandText(words) {
  const quoted = (/** @type {string} */ word) =>
    /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return words
    .flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? [word])
    .map(quoted)
    .join(" ");
}

/**
 * The value of `--time` for what is both selected and within the page's own ranges.
 * @param {SlotRange} range
 * @param {TimeScale} scale
 * @param {ReportCommand["times"]} times
 */
function timeOption(range, scale, times) {
  const { from, to } = timesOf(range, scale);
  const parts = (times ?? [[from, to]])
    .map(([start, end]) => [Math.max(start, from), Math.min(end, to)])
    .filter(([start, end]) => start < end)
    // The end of `--time` is part of the range.
    .map(([start, end]) => `${formatTimestamp(scale, start)},${formatTimestamp(scale, end - 1)}`);
  return parts.join(" ") || "0,0";
}

/**
 * The threads to name with `--tid`, if any. `report --time` would find other threads idle than the
 * whole recording has, so then those that the page counts are named.
 * @param {Store} store
 */
function tidsInEffect(store) {
  const { series, threads } = store.data;
  if (store.state.threads.size || !store.state.range || !store.hidesIdle())
    return store.selectedTids();
  return new Set(store.view.series.map((id) => threads[series[id].thread].tid));
}

/**
 * Wherever `report` might not do as the page does by itself.
 * @param {Store} store
 * @param {string[]} filters
 */
function idleOption(store, filters) {
  if (store.state.range || store.state.threads.size) return ["--idle"];
  if (!store.hidesIdle()) return store.idleThreads().size ? ["--idle"] : [];
  return filters.length ? ["--no-idle"] : [];
}

/**
 * The page's filters, narrowed to the selection.
 * @param {Store} store
 * @param {ReportCommand} report
 */
function filtersInEffect(store, { times, hasOnlyAccesses }) {
  const { range } = store.state;
  const tids = tidsInEffect(store);
  const { timeline, filters } = store.data;
  const selection = [];
  if (range && timeline) selection.push(`--time=${timeOption(range, timeline, times)}`);
  if (tids.size) selection.push(`--tid=${[...tids].join(",")}`);
  const nameOf = (/** @type {string} */ word) => word.split("=")[0];
  const replaced = selection.map(nameOf);
  const words = [...filters[0].filter((word) => !replaced.includes(nameOf(word))), ...selection];
  return words.length || hasOnlyAccesses ? [...words, "--percentage=relative"] : [];
}

/** @param {Store} store */
function showReportCommand(store) {
  const { report, views } = store.data;
  byId("report").hidden = !report || !["flame", "functions"].includes(store.state.tab);
  if (!report) return;
  const filters = filtersInEffect(store, report);
  const wall = isWallClock(store.view) ? ["--wall", ...idleOption(store, filters)] : [];
  const isOneOfSeveral = !wall.length && views.filter((view) => !isWallClock(view)).length > 1;
  setText("command-table", isOneOfSeveral ? `, in the table for ${store.view.name}` : "");
  setText("command-start", commandText(["perch", ...report.words, "--sort=dso,symbol"]));
  setText("arguments", commandText([...wall, ...filters]));
}
