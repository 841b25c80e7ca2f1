"use strict";
// Finds the code of a function, among that which the page has.

class Listings {
  /**
   * @param {PageData} data
   * @param {number} view
   */
  constructor(data, view) {
    this.functions = data.functions;
    this.view = view;
    const ownWeight = (/** @type {Listing} */ { weights }) => sumOf(weights[view] ?? []);
    /** The hottest first. One whose code cannot be had is kept, for its notes. */
    this.all = data.listings
      .filter(
        (each) => each.weights[view] || each.calleeWeights[view] || !each.instructions.text.length,
      )
      .sort(
        (a, b) =>
          ownWeight(b) - ownWeight(a) ||
          sumOf(this.weightsOf(b, true)) - sumOf(this.weightsOf(a, true)),
      );
  }

  /**
   * Each instruction's weight.
   * @param {Listing} listing
   * @param {boolean} withCallees
   */
  weightsOf({ instructions, weights, calleeWeights }, withCallees) {
    const own = weights[this.view];
    const called = withCallees ? calleeWeights[this.view] : null;
    return instructions.text.map((_, at) => (own?.[at] ?? 0) + (called?.[at] ?? 0));
  }

  /**
   * An inlined function's code is in that of its host. If none is given, it is the one in which the
   * function has most weight.
   * @param {number} id
   */
  find(id, host = NO_FUNCTION) {
    const { inlined, binary } = this.functions;
    if (!inlined[id]) return this.all.find((listing) => listing.function === id);
    if (host !== NO_FUNCTION) return this.all.find((listing) => listing.function === host);
    const hosts = this.all.filter(
      (listing) => binary[listing.function] === binary[id] && this.inlinedName(listing, id),
    );
    return hosts[hottestFirst(hosts.map((listing) => this.weightIn(listing, id)))[0]];
  }

  /**
   * What a listing calls a function that is inlined in it, or "". The page's name for it may have
   * more after that, to tell it from others.
   * @param {Listing} listing
   * @param {number} id
   */
  inlinedName({ origins }, id) {
    const name = this.functions.name[id];
    if (!this.functions.inlined[id]) return "";
    if (origins.inlined.includes(name)) return name;
    const isStart = (/** @type {string} */ start) =>
      start && name.startsWith(start) && /^(?:[ (<[{]|::h[\da-f]+$)/.test(name.slice(start.length));
    return origins.inlined.find(isStart) ?? "";
  }

  /**
   * @param {Listing} listing
   * @param {number} id an inlined function
   */
  weightIn(listing, id) {
    const name = this.inlinedName(listing, id);
    const isInside = (/** @type {number} */ instruction) =>
      originsOf(listing, instruction).some((origin) => listing.origins.inlined[origin] === name);
    return sumOf(this.weightsOf(listing, true).filter((weight, at) => weight && isInside(at)));
  }
}
