"use strict";
// The columns of the function table.

/** @typedef {Column<number>} FunctionColumn */

const MEASURES = {
  self: { label: "Self", help: "In the function, and in what is inlined in it" },
  total: { label: "Total", help: "In the function, and in all that it calls" },
};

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

/**
 * The class that colours a change.
 * @param {Change} change
 */
function directionOf({ before, after, isReal }) {
  return !isReal ? "muted" : after > before ? "more" : "less";
}

/**
 * @param {Change} change
 * @param {View} view
 */
function changeCell(change, view) {
  const cell = element(
    "span",
    `number ${directionOf(change)}`,
    change.before || change.after ? formatChange(change) : "",
  );
  cell.title = describeChange(change, view);
  return cell;
}

/**
 * @param {Store} store
 * @param {{ key: string, label: string, help: string }} names
 * @param {Float64Array} weights
 * @returns {FunctionColumn}
 */
function weightColumn({ view }, names, weights) {
  return {
    ...names,
    className: "number optional",
    value: (id) => weights[id],
    cell: (id) => element("span", "number optional muted", formatWeight(weights[id], view)),
  };
}

/**
 * @param {Store} store
 * @param {Measure} measure
 * @returns {FunctionColumn[]}
 */
function profileColumns(store, measure) {
  const { label, help } = MEASURES[measure];
  const weights = store.functionSums()[measure];
  const share = (/** @type {number} */ id) => shareOf(weights[id], store.sums().total);
  const unit = store.view.unit === "ns" ? "Time" : "Events";
  return [
    {
      key: measure,
      label,
      help,
      className: "number",
      value: share,
      cell: (id) => shareCell(share(id)),
    },
    weightColumn(store, { key: `${measure}-weight`, label: unit, help }, weights),
  ];
}

/**
 * @param {Store} store
 * @param {Changes} changes
 * @param {Measure} measure
 * @returns {FunctionColumn[]}
 */
function comparisonColumns(store, changes, measure) {
  const { label, help } = MEASURES[measure];
  const { before, after } = changes.byFunction;
  return [
    {
      key: measure,
      label,
      help: `${help}. Sorted by how much was gained or lost, with noise last`,
      className: "number",
      value: (id) => changes.rank(changes.ofFunction(id, measure)),
      cell: (id) => changeCell(changes.ofFunction(id, measure), store.view),
    },
    weightColumn(store, { key: `${measure}-before`, label: "Before", help }, before[measure]),
    weightColumn(store, { key: `${measure}-after`, label: "After", help }, after[measure]),
  ];
}

/**
 * As in the text of `diff`, whose order it sorts by.
 * @param {Store} store
 * @param {Changes} changes
 * @returns {FunctionColumn}
 */
function explainsColumn({ view }, { rows }) {
  return {
    key: "explains",
    label: "Explains",
    help: "The change that the function is the cause of. Sorted with the causes first",
    className: "number optional",
    value: (id) => -(rows.position[id] || Infinity),
    cell(id) {
      const weight = rows.explained[id] ?? 0;
      const text = `${weight > 0 ? "+" : "−"}${formatWeight(Math.abs(weight), view)}`;
      return element("span", `number optional ${weight > 0 ? "more" : "less"}`, weight ? text : "");
    },
  };
}

/**
 * @param {Store} store
 * @returns {FunctionColumn[]}
 */
function functionColumns(store) {
  const changes = store.changes();
  const hasCallees = store.hasStacks || store.data.functions.inlined.includes(1);
  /** @type {Measure[]} */
  const measures = hasCallees ? ["self", "total"] : ["self"];
  return [
    ...(changes ? [explainsColumn(store, changes)] : []),
    ...measures.flatMap((measure) =>
      changes ? comparisonColumns(store, changes, measure) : profileColumns(store, measure),
    ),
    {
      key: "function",
      label: "Function",
      help: "",
      className: "name",
      value: (id) => store.nameOf(id),
      cell: (id) => nameCell(store, id),
    },
    {
      key: "binary",
      label: "Binary",
      help: "",
      className: "binary",
      value: (id) => store.binaryOf(id).name,
      cell: (id) => element("span", "binary clipped", store.binaryOf(id).name),
    },
  ];
}
