"use strict";
// What a frame of the flame graph, or a function, holds: as text.

/**
 * What the root stands for, in a graph that has only the samples of a frame of the opposite one.
 * @param {Store} store
 * @returns {{ relation: string, name: string } | null}
 */
function sourceOfGraph(store) {
  const { source, inverted } = store.tree();
  if (!source) return null;
  if (inverted) return { relation: "under", name: store.nameOf(source.id) };
  const names = pathTo(source)
    .reverse()
    .map((id) => store.nameOf(id));
  if (names.length > 2) names.splice(1, names.length - 2, "…");
  return { relation: "ending in", name: names.join(" → ") };
}

/**
 * @param {Store} store
 * @param {Frame} frame
 */
function nameOfFrame(store, frame) {
  const source = frame.parent ? null : sourceOfGraph(store);
  return source ? `${source.relation} ${source.name}` : store.nameOf(frame.id);
}

/**
 * Undefined unless the page is a comparison.
 * @param {Store} store
 * @param {Frame} frame
 * @param {Measure} measure
 */
function changeOfFrame(store, frame, measure) {
  const changes = store.changes();
  const tree = store.tree();
  if (!frame.parent && !tree.source) return changes?.whole;
  return changes?.ofStacks(measure === "self" ? tree.ownStacksOf(frame) : frame.stacks);
}

/**
 * @param {Store} store
 * @param {number} id
 * @param {Measure} measure
 */
function describeFunction(store, id, measure) {
  const change = store.changes()?.ofFunction(id, measure);
  if (change) return describeChange(change, store.view);
  return formatPortion(store.functionSums()[measure][id], store.sums().total, store.view);
}

/**
 * @param {Store} store
 * @param {Frame} frame
 * @param {Measure} measure
 */
function describeFrame(store, frame, measure) {
  const change = changeOfFrame(store, frame, measure);
  if (change) return describeChange(change, store.view);
  const stacks = measure === "self" ? store.tree().ownStacksOf(frame) : frame.stacks;
  return formatPortion(sumOver(stacks, store.sums().weight), store.sums().total, store.view);
}

/**
 * How the weight of some stacks divides among the states, if any of it is waiting.
 * @param {Store} store
 * @param {Int32Array} stacks
 * @returns {Fact[]}
 */
function describeStates(store, stacks) {
  const partsIn = (/** @type {StackSums} */ sums) => ({
    weight: sumOver(stacks, sums.weight),
    runnable: sumOver(stacks, sums.runnable),
    sleeping: sumOver(stacks, sums.sleeping),
  });
  const earlier = store.changes()?.before;
  if (earlier) return formatChangedStates(partsIn(earlier), partsIn(store.sums()), store.view);
  return formatStates(partsIn(store.sums()), store.sums().total, store.view);
}

/**
 * Self and Total are those of the table, for the frame's stacks alone. Where the function has other
 * frames too, the table's figures follow.
 * @param {Store} store
 * @param {Frame} frame
 * @returns {Fact[]}
 */
function factsOfFrame(store, frame) {
  const { id, stacks } = frame;
  const [total, self] = [describeFrame(store, frame, "total"), describeFrame(store, frame, "self")];
  const samples = [store.changes()?.before, store.sums()]
    .flatMap((sums) => (sums ? [COUNT_FORMAT.format(sumOver(stacks, sums.samples))] : []))
    .join(" → ");
  /** @type {Fact[]} */
  const facts = [["Total", total], ...describeStates(store, stacks), ["Samples", samples]];
  if (id === NO_FUNCTION) return facts;
  const [allTotal, allSelf] = [
    describeFunction(store, id, "total"),
    describeFunction(store, id, "self"),
  ];
  if (allSelf !== self) facts.push(["Self, all frames", allSelf]);
  if (allTotal !== total) facts.push(["Total, all frames", allTotal]);
  return [["Self", self], ...facts, ["Binary", store.originOf(id)]];
}
