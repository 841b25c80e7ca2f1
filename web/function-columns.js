"use strict";
// The columns of the function table.

/**
 * @typedef {object} Column
 * @property {string} key unique, as a label need not be
 * @property {string} label
 * @property {string} className
 * @property {string} help
 * @property {(id: number) => number | string} value to sort by
 * @property {(id: number) => HTMLElement} cell
 */

/**
 * Where room is short, the namespaces give way first.
 * @param {Store} store
 * @param {number} id
 */
function nameCell(store, id) {
  const labels = labelsFor(store.nameOf(id));
  const own = labels[labels.length - 1];
  const scope = element("span", "scope muted clipped", labels[0].slice(0, -own.length));
  const cell = element("span", "name scoped", scope, element("span", "clipped", own));
  if (store.data.functions.inlined[id]) cell.append(element("span", "tag", "inlined"));
  cell.title = store.nameOf(id);
  return cell;
}

/** @param {number} share */
function shareCell(share) {
  return withShare(element("span", "number meter", formatShare(share)), share);
}

/** @param {number} change */
function changeCell(change) {
  const text = formatChange(change);
  const direction = text === formatChange(0) ? "muted" : change > 0 ? "more" : "less";
  return element("span", `number ${direction}`, text);
}

/**
 * @param {string} label
 * @param {string} help
 * @param {Float64Array} weights
 * @param {number} total
 * @returns {Column}
 */
function shareColumn(label, help, weights, total) {
  const value = (/** @type {number} */ id) => shareOf(weights[id], total);
  return {
    key: label,
    label,
    help,
    className: "number",
    value,
    cell: (id) => shareCell(value(id)),
  };
}

/**
 * @param {Store} store
 * @returns {Column[]}
 */
function profileColumns(store) {
  const { view } = store;
  const { self, total } = store.functionSums();
  /** @type {(label: string, help: string, weights: Float64Array) => Column[]} */
  const pair = (label, help, weights) => [
    shareColumn(label, help, weights, store.sums().total),
    {
      key: `${label} weight`,
      label: view.unit === "ns" ? "Time" : "Events",
      help,
      className: "number optional",
      value: (id) => weights[id],
      cell: (id) => element("span", "number optional muted", formatWeight(weights[id], view)),
    },
  ];
  const hasCallees = store.hasStacks || store.data.functions.inlined.includes(1);
  return [
    ...pair("Self", "In the function, and in what is inlined in it", self),
    ...(hasCallees ? pair("Total", "In the function, and in all that it calls", total) : []),
  ];
}

/**
 * @param {Store} store
 * @param {Comparison} comparison
 * @param {FunctionSums} before
 * @returns {Column[]}
 */
function comparisonColumns(store, comparison, before) {
  const significant = new Set(comparison.significant);
  /** @type {(label: string, measure: "self" | "total", help: string) => Column} */
  const changeColumn = (label, measure, help) => ({
    key: label,
    label,
    help,
    className: "number",
    value: (id) => Math.abs(store.changeOf(id, measure)),
    cell: (id) => changeCell(store.changeOf(id, measure)),
  });
  return [
    shareColumn("Before", "Its own share, earlier", before.self, store.baseline()?.total ?? 0),
    shareColumn("After", "Its own share, later", store.functionSums().self, store.sums().total),
    changeColumn("Change", "self", "Of its own share; sorted by size"),
    {
      key: "Significant",
      label: "Sig.",
      help: "Marked where the change is more than sampling noise",
      className: "mark",
      value: (id) => Number(significant.has(id)) + Math.abs(store.changeOf(id, "self")),
      cell: (id) => element("span", "mark", significant.has(id) ? "●" : ""),
    },
    changeColumn("In total", "total", "The change of its share with all that it calls"),
  ];
}

/**
 * @param {Store} store
 * @returns {Column[]}
 */
function functionColumns(store) {
  const { comparison } = store.view;
  const before = store.baselineFunctionSums();
  return [
    ...(comparison && before
      ? comparisonColumns(store, comparison, before)
      : profileColumns(store)),
    {
      key: "Function",
      label: "Function",
      help: "",
      className: "name",
      value: (id) => store.nameOf(id),
      cell: (id) => nameCell(store, id),
    },
    {
      key: "Binary",
      label: "Binary",
      help: "",
      className: "binary optional",
      value: (id) => store.binaryOf(id).name,
      cell: (id) => element("span", "binary optional clipped", store.binaryOf(id).name),
    },
  ];
}
