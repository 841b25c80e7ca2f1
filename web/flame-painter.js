"use strict";
// Places and draws the flame graph's frames. The root is at the top, so deep stacks scroll down.

const FRAME_HEIGHT = 19;
const STRIP_TOP = FRAME_HEIGHT - 4;
/** The opacity of frames that do not match, or are over the one that is zoomed to. */
const FAINT = 0.22;
const LEAST_FRAME_WIDTH = 1.5;
const LEAST_LABELLED_WIDTH = 26;
/** A frame with this much in one state needs no strip to show the others. */
const PURE_STATE = 0.99;

/**
 * A frame as it is drawn; or a run of siblings that are each too narrow to be.
 * @typedef {{ frame: Frame, x: number, width: number }} Box
 * @typedef {{ frames: Frame[], x: number, width: number }} NarrowRun
 * @typedef {{ boxes: Box[], narrowRuns: NarrowRun[] }} FlameRow
 */

/**
 * The rows of the graph, with one frame and its callers stretched to the whole width.
 * @param {CallTree} tree
 * @param {Frame} zoomed
 * @param {number} fullWidth
 * @returns {FlameRow[]}
 */
function layOutFlames(tree, zoomed, fullWidth) {
  if (!zoomed.width) return [];
  const scale = fullWidth / zoomed.width;
  /** @type {FlameRow[]} */
  const rows = lineageOf(zoomed).map((frame) => ({
    boxes: [{ frame, x: 0, width: fullWidth }],
    narrowRuns: [],
  }));
  for (;;) {
    /** @type {FlameRow} */
    const row = { boxes: [], narrowRuns: [] };
    for (let { frame: parent, x } of rows[rows.length - 1].boxes) {
      const narrow = [];
      for (const frame of tree.childrenOf(parent)) {
        const width = frame.width * scale;
        if (width < LEAST_FRAME_WIDTH) narrow.push(frame);
        else {
          row.boxes.push({ frame, x, width });
          x += width;
        }
      }
      const width = narrow.reduce((sum, frame) => sum + frame.width * scale, 0);
      if (width) row.narrowRuns.push({ frames: narrow, x, width });
    }
    if (!row.boxes.length && !row.narrowRuns.length) return rows;
    rows.push(row);
  }
}

class FlamePainter {
  /**
   * @param {Store} store
   * @param {ScrollingCanvas} canvas
   */
  constructor(store, canvas) {
    this.store = store;
    this.canvas = canvas;
  }

  /**
   * @param {FlameRow[]} rows
   * @param {Frame} zoomed
   * @param {Frame | null} cursor
   * @param {Frame | null} hovered
   */
  paint(rows, zoomed, cursor, hovered) {
    const { canvas } = this;
    const palette = this.store.palette();
    canvas.setHeight(rows.length * FRAME_HEIGHT);
    const context = canvas.begin();
    context.font = palette.font;
    const [first, end] = rowsInView(canvas.scroller, FRAME_HEIGHT, rows.length);
    for (let depth = first; depth < end; depth++) {
      for (const narrowRun of rows[depth].narrowRuns)
        this.paintNarrowRun(narrowRun, depth * FRAME_HEIGHT);
      for (const box of rows[depth].boxes) {
        this.paintBox(box, depth < zoomed.depth);
        if (box.frame === cursor) {
          this.outline(box, palette.card, 3);
          this.outline(box, palette.text, 2);
        } else if (box.frame.id === hovered?.id) this.outline(box, palette.text, 1);
      }
    }
  }

  /**
   * @param {Box} box
   * @param {boolean} isAboveZoom
   */
  paintBox({ frame, x, width }, isAboveZoom) {
    const { canvas, store } = this;
    const palette = store.palette();
    const matches = store.matches();
    const isMatch = Boolean(matches?.functions[frame.id]);
    const isFaint = matches ? !isMatch : isAboveZoom;
    // In a comparison a match keeps its colour, which shows the change.
    const isLit = isMatch && !store.changes();
    const top = frame.depth * FRAME_HEIGHT;
    const inner = width - (width > 4 ? 1 : 0.5);

    canvas.context.globalAlpha = isFaint ? FAINT : 1;
    const shares = this.statesOf(frame);
    canvas.fill(
      isLit ? palette.accent : this.colourOf(frame, shares),
      x,
      top,
      inner,
      FRAME_HEIGHT - 1,
    );
    if (Math.max(...shares) < PURE_STATE) this.paintStates(shares, x, top, inner);
    canvas.context.globalAlpha = 1;
    if (isMatch && !isLit) this.outline({ frame, x, width }, palette.accent, 1);

    if (width < LEAST_LABELLED_WIDTH) return;
    const label = canvas.fit(labelsFor(nameOfFrame(store, frame)), width - 9);
    canvas.context.fillStyle = isLit ? palette.card : isFaint ? palette.muted : palette.frameText;
    canvas.context.fillText(label, snap(x + 4), top + (FRAME_HEIGHT - 1) / 2);
  }

  /**
   * How much of a frame is in each of `STATES`.
   * @param {Frame} frame
   */
  statesOf({ stacks, width }) {
    const { store } = this;
    if (!store.palette().hasWaits || store.changes()) return [1, 0, 0];
    const runnable = sumOver(stacks, store.sums().runnable) / width;
    const sleeping = sumOver(stacks, store.sums().sleeping) / width;
    return [1 - runnable - sleeping, runnable, sleeping];
  }

  /**
   * @param {Frame} frame
   * @param {number[]} shares of each state
   */
  colourOf(frame, shares) {
    const { store } = this;
    const measure = store.state.colouring === "self" ? "self" : "total";
    const change = changeOfFrame(store, frame, measure);
    if (change) return store.palette().ofChange(change);
    return store.palette().ofFunction(frame.id, STATES[shares.indexOf(Math.max(...shares))]);
  }

  /**
   * A strip along the foot of a frame, which shows how its time divides.
   * @param {number[]} shares of each state
   * @param {number} x
   * @param {number} top
   * @param {number} width
   */
  paintStates(shares, x, top, width) {
    STATES.forEach((state, at) => {
      this.canvas.fill(
        this.store.palette().ofStrip(state),
        x,
        top + STRIP_TOP,
        width * shares[at],
        3,
      );
      x += width * shares[at];
    });
  }

  /**
   * Narrow frames are marked where a match is among them or under them.
   * @param {NarrowRun} narrowRun
   * @param {number} top
   */
  paintNarrowRun({ frames, x, width }, top) {
    const palette = this.store.palette();
    const matches = this.store.matches();
    this.canvas.fill(palette.border, x, top, Math.max(0, width - 0.5), FRAME_HEIGHT - 1);
    if (matches && frames.some((frame) => this.hidesMatch(frame, matches))) {
      this.canvas.fill(palette.accent, x, top + STRIP_TOP, Math.max(1, width), 3);
    }
  }

  /**
   * @param {Frame} frame
   * @param {Matches} matches
   */
  hidesMatch(frame, matches) {
    if (!sumOver(frame.stacks, matches.stacks)) return false;
    return !lineageOf(frame).some((above) => above !== frame && matches.functions[above.id]);
  }

  /**
   * @param {Box} box
   * @param {string} colour
   * @param {number} weight
   */
  outline({ frame, x, width }, colour, weight) {
    const { context } = this.canvas;
    context.strokeStyle = colour;
    context.lineWidth = weight;
    context.strokeRect(
      snap(x) + weight / 2,
      snap(frame.depth * FRAME_HEIGHT) + weight / 2,
      Math.max(0, snap(x + width - 1) - snap(x) - weight),
      FRAME_HEIGHT - 1 - weight,
    );
  }
}
