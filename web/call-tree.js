"use strict";
// The tree that the flame graph draws. A frame's children are worked out when they are first asked
// for, so what is too narrow to see costs nothing.

/** Stands for the root's function, and for there being none. */
const NO_FUNCTION = -1;

/**
 * @typedef {object} Frame
 * @property {number} id its function
 * @property {Frame | null} parent
 * @property {number} depth
 * @property {number} width its weight in the recording that gives the widths
 * @property {Int32Array} stacks those that pass through it
 * @property {Frame[] | null} children
 */

class CallTree {
  /**
   * @param {PageData} data
   * @param {Paths} paths
   * @param {Float64Array} widths of each stack
   * @param {Float64Array | null} others of each stack, in the other recording of a comparison
   * @param {boolean} inverted
   * @param {Frame | null} source a frame of the opposite tree, to have only the stacks of
   */
  constructor(data, paths, widths, others, inverted, source) {
    this.source = source;
    this.paths = paths;
    this.widths = widths;
    this.inverted = inverted;
    this.isInlined = data.functions.inlined;
    this.names = data.functions.name;
    const stacks =
      source?.stacks.slice() ??
      Int32Array.from(widths.keys()).filter((s) => widths[s] || others?.[s]);
    this.root = this.makeFrame(NO_FUNCTION, null, stacks);
  }

  /**
   * @param {number} id
   * @param {Frame | null} parent
   * @param {Int32Array} stacks
   * @returns {Frame}
   */
  makeFrame(id, parent, stacks) {
    const depth = parent ? parent.depth + 1 : 0;
    return { id, parent, depth, stacks, width: sumOver(stacks, this.widths), children: null };
  }

  /**
   * Where in `paths.functions` a stack has its frame of this depth.
   * @param {number} stack
   * @param {number} depth from 1
   */
  positionIn(stack, depth) {
    const { starts } = this.paths;
    return this.inverted ? starts[stack + 1] - depth : starts[stack] + depth - 1;
  }

  /**
   * The function that follows a frame of this depth in a stack.
   * @param {number} stack
   * @param {number} depth
   */
  functionAfter(stack, depth) {
    const { starts, functions } = this.paths;
    if (starts[stack] + depth >= starts[stack + 1]) return NO_FUNCTION;
    return functions[this.positionIn(stack, depth + 1)];
  }

  /**
   * The stacks that give a frame its Self: those that end in it, or in what is inlined in it. The
   * root has all of them.
   * @param {Frame} frame
   */
  ownStacksOf({ id, depth, stacks }) {
    const { starts, functions, self } = this.paths;
    if (!depth) return stacks;
    return stacks.filter(
      (stack) =>
        self[stack] === id &&
        functions.lastIndexOf(id, starts[stack + 1] - 1) === this.positionIn(stack, depth),
    );
  }

  /**
   * The function that a frame is inlined in, in its widest stack; or NO_FUNCTION.
   * @param {Frame} frame
   */
  hostOf({ id, depth, stacks }) {
    if (!this.isInlined[id]) return NO_FUNCTION;
    const { starts, functions } = this.paths;
    const widest = stacks.reduce((a, b) => (this.widths[b] > this.widths[a] ? b : a));
    const callers = functions.subarray(starts[widest], this.positionIn(widest, depth));
    return callers.filter((caller) => !this.isInlined[caller]).at(-1) ?? NO_FUNCTION;
  }

  /**
   * The widest first.
   * @param {Frame} frame
   */
  childrenOf(frame) {
    frame.children ??= this.split(frame)
      .map(([id, stacks]) => this.makeFrame(id, frame, stacks))
      .filter((child) => child.id !== NO_FUNCTION && child.width > 0)
      .sort((a, b) => b.width - a.width || (this.names[a.id] < this.names[b.id] ? -1 : 1));
    return frame.children;
  }

  /**
   * Groups a frame's stacks by their next function, in place: each group is a view of them.
   * @param {Frame} frame
   * @returns {[id: number, stacks: Int32Array][]}
   */
  split({ stacks, depth }) {
    const first = this.functionAfter(stacks[0], depth);
    if (stacks.every((stack) => this.functionAfter(stack, depth) === first)) {
      return [[first, stacks]];
    }
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (const stack of stacks) {
      const id = this.functionAfter(stack, depth);
      const group = groups.get(id);
      if (group) group.push(stack);
      else groups.set(id, [stack]);
    }
    let end = 0;
    return Array.from(groups, ([id, group]) => {
      stacks.set(group, end);
      end += group.length;
      return [id, stacks.subarray(end - group.length, end)];
    });
  }

  /**
   * The frame that is reached by a path, or the nearest to it. Either the path or the tree may be
   * without the other's inlined calls.
   * @param {number[]} path
   */
  frameAt(path) {
    let frame = this.root;
    for (const id of path) {
      const callee = this.calleeOf(frame, id);
      if (callee) frame = callee;
      else if (!this.isInlined[id]) break;
    }
    return frame;
  }

  /**
   * Looks among a frame's children, and then through those that are inlined.
   * @param {Frame} frame
   * @param {number} id
   */
  calleeOf(frame, id) {
    const hosts = [frame];
    for (const host of hosts) {
      for (const child of this.childrenOf(host)) {
        if (child.id === id) return child;
        if (this.isInlined[child.id]) hosts.push(child);
      }
    }
    return null;
  }

  /**
   * The frames that match and are under no other that does, the widest first.
   * @param {Matches} matches
   */
  find(matches) {
    const found = [];
    const pending = [this.root];
    for (let frame; (frame = pending.pop());) {
      if (matches.functions[frame.id]) found.push(frame);
      else if (sumOver(frame.stacks, matches.stacks)) {
        for (const child of this.childrenOf(frame)) pending.push(child);
      }
    }
    return found.sort((a, b) => b.width - a.width);
  }
}

/**
 * @param {Int32Array} stacks
 * @param {Float64Array | Uint8Array} values of each stack
 */
function sumOver(stacks, values) {
  let sum = 0;
  for (let at = 0; at < stacks.length; at++) sum += values[stacks[at]];
  return sum;
}

/**
 * From the root down to a frame.
 * @param {Frame} frame
 */
function lineageOf(frame) {
  const lineage = [frame];
  for (let above = frame.parent; above; above = above.parent) lineage.push(above);
  return lineage.reverse();
}

/**
 * The functions that lead from the root to a frame.
 * @param {Frame} frame
 */
function pathTo(frame) {
  return lineageOf(frame)
    .slice(1)
    .map(({ id }) => id);
}
