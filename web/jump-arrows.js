"use strict";
// Arrows from jumps to their targets, in a gutter beside the instructions.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const JUMP_TRACKS = 8;
const JUMP_TRACK_SPACING = 5;
const ARROW_LENGTH = 9;

/** @typedef {{ from: number, to: number, track: number }} Jump */

/**
 * Gives each jump the innermost track that is free along it, the shortest jumps first, so that loops
 * nest. One that finds none gets `JUMP_TRACKS`.
 * @param {number[]} targets
 * @returns {Jump[]}
 */
function routeJumps(targets) {
  const takenTracks = new Uint8Array(targets.length);
  return targets
    .flatMap((to, from) => (to < 0 ? [] : [{ from, to }]))
    .sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))
    .map(({ from, to }) => {
      const passed = takenTracks.subarray(Math.min(from, to), Math.max(from, to) + 1);
      const taken = passed.reduce((all, tracks) => all | tracks, 0);
      let track = 0;
      while (taken & (1 << track)) track++;
      passed.forEach((tracks, at) => (passed[at] = tracks | (1 << track)));
      return { from, to, track };
    });
}

class JumpArrows {
  /** @type {{ jump: Jump, path: SVGPathElement }[]} */
  arrows = [];

  /** @param {RowList} list */
  constructor(list) {
    this.list = list;
    this.drawing = document.createElementNS(SVG_NAMESPACE, "svg");
    this.drawing.classList.add("jumps");
    this.drawing.ariaHidden = "true";
    list.scroller.prepend(this.drawing);
  }

  /** @param {number[]} targets */
  draw(targets) {
    const { rowHeight, scroller } = this.list;
    const jumps = routeJumps(targets);
    const outermost = jumps.reduce((most, jump) => Math.max(most, jump.track), 0);
    const width = ARROW_LENGTH + outermost * JUMP_TRACK_SPACING + 2;
    scroller.style.setProperty("--gutter", `${width}px`);
    this.drawing.setAttribute("width", String(width));
    this.drawing.setAttribute("height", String(targets.length * rowHeight));
    this.drawing.replaceChildren();

    const middleOf = (/** @type {number} */ row) => (row + 0.5) * rowHeight + 0.5;
    this.arrows = jumps.map((jump) => {
      const x = width - ARROW_LENGTH - jump.track * JUMP_TRACK_SPACING - 0.5;
      const line = `M${width} ${middleOf(jump.from)}H${x}V${middleOf(jump.to)}H${width - 1}`;
      const path = document.createElementNS(SVG_NAMESPACE, "path");
      path.setAttribute("d", `${line}m-4 -3l4 3l-4 3`);
      this.drawing.append(path);
      return { jump, path };
    });
  }

  /**
   * Brings out the jumps from and to an instruction. Those without a track show only then.
   * @param {number} instruction
   */
  emphasise(instruction) {
    for (const { jump, path } of this.arrows) {
      const isRelated = jump.from === instruction || jump.to === instruction;
      path.classList.toggle("related", isRelated);
      path.style.display = isRelated || jump.track < JUMP_TRACKS ? "" : "none";
    }
  }
}
