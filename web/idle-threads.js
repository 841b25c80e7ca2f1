"use strict";
// Leaves idle threads out of the wall-clock view, as `report --wall` does, and says so.

/** @param {View} view */
function isWallClock(view) {
  return view.name === "wall-clock";
}

/**
 * The threads that a view can leave out.
 * @param {PageData} data
 * @param {View} view
 */
function idleThreadsOf(data, view) {
  const ids = isWallClock(view) ? [...view.series, ...(view.comparison?.baseline ?? [])] : [];
  return new Set(ids.filter((id) => data.series[id].isIdle).map((id) => data.series[id].thread));
}

/**
 * @param {PageData} data
 * @param {View} view
 * @returns {View}
 */
function withoutIdle(data, view) {
  const busy = (/** @type {number[]} */ ids) => ids.filter((id) => !data.series[id].isIdle);
  const { series, comparison } = view;
  return {
    ...view,
    series: busy(series),
    comparison: comparison && { ...comparison, baseline: busy(comparison.baseline) },
  };
}

/** @param {Store} store */
function toggleIdle(store) {
  if (!store.idleThreads().size) return;
  const { threads } = store.state;
  const busy = [...threads].filter((thread) => !store.idleThreads().has(thread));
  store.update({ idle: store.hidesIdle(), threads: new Set(busy) });
}

/** @param {Store} store */
function showIdleNote(store) {
  const [first, second = first] = store.data.idleThreads;
  const threads = first === second ? first : `${first || "none"} → ${second || "none"}`;
  byId("idle").hidden = !store.idleThreads().size;
  setText("idle-threads", `${store.hidesIdle() ? "Left out" : "Counted"}: ${threads}.`);
  setText("toggle-idle", store.hidesIdle() ? "Show them" : "Leave them out");
}
