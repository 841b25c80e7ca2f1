"use strict";
// Moving about the flame graph, by pointer and by keyboard.

/** How many callers stay in view over a frame that is zoomed to. */
const CALLERS_IN_VIEW = 3;

class FlameGraph {
  /** @type {Frame | null} */
  hovered = null;

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.surface = byId("frames");
    this.canvas = new ScrollingCanvas(this.surface, () => this.paint());
    this.painter = new FlamePainter(store, this.canvas);
    this.bars = new FlameBars(store, this);
    this.tree = store.tree();
    this.zoomed = this.tree.root;
    this.cursor = this.tree.root;

    const { extent } = this.canvas;
    extent.onpointermove = (event) => this.hover(event);
    extent.onpointerleave = () => this.hover(null);
    extent.onclick = (event) => this.zoomTo(this.frameAt(event));
    this.surface.onwheel = hideTooltip;
    this.surface.onblur = hideTooltip;
    byId("frame-callers").onclick = () => this.open("functions");
    byId("frame-source").onclick = () => this.open("source");
    bindKeys(this.surface, {
      ArrowUp: () => this.moveTo(this.cursor.parent),
      ArrowDown: () => this.moveTo(this.tree.childrenOf(this.cursor)[0]),
      ArrowLeft: () => this.moveSideways(-1),
      ArrowRight: () => this.moveSideways(1),
      Home: () => this.moveTo(this.zoomed),
      Enter: () => this.zoomTo(this.cursor),
      Backspace: () => (this.zoomed.parent ? this.zoomTo(this.zoomed.parent) : this.zoomOut()),
      0: () => this.zoomOut(),
      n: () => this.moveToMatch(1),
      N: () => this.moveToMatch(-1),
      f: () => this.open("functions"),
      s: () => this.open("source"),
    });
  }

  /** @type {() => FlameRow[]} */
  rows = derived(() => [this.tree, this.zoomed, this.canvas.width], layOutFlames);

  /** @type {() => Frame[]} */
  matchingFrames = derived(
    () => [this.tree, this.store.matches()],
    (tree, matches) => (matches ? tree.find(matches) : []),
  );

  focus() {
    this.surface.focus();
  }

  /** @returns {Partial<State>} */
  selected() {
    return this.cursor.parent ? this.choiceOfCursor() : {};
  }

  choiceOfCursor() {
    return choiceOf(this.cursor.id, this.tree.hostOf(this.cursor));
  }

  render() {
    const { store } = this;
    const hasZoomed =
      this.zoomed.depth !== store.zoomed().depth || this.tree.inverted !== store.tree().inverted;
    if (this.tree !== store.tree()) {
      this.tree = store.tree();
      this.cursor = this.tree.frameAt(pathTo(this.cursor));
      this.hovered = null;
    }
    this.zoomed = store.zoomed();
    if (this.cursor.id !== store.state.chosen || !this.boxOf(this.cursor)) {
      this.cursor = this.widestFrameOf(store.state.chosen) ?? this.zoomed;
    }
    this.bars.render(this.zoomed, this.cursor);
    this.paint();
    if (hasZoomed) this.revealZoom();
  }

  paint() {
    const cursor = this.cursor.parent && this.cursor;
    this.painter.paint(this.rows(), this.zoomed, cursor, this.hovered);
  }

  revealZoom() {
    const offset = this.zoomed.depth * FRAME_HEIGHT - this.surface.scrollTop;
    if (offset < 0 || offset > this.surface.clientHeight / 2) {
      this.surface.scrollTop = (this.zoomed.depth - CALLERS_IN_VIEW) * FRAME_HEIGHT;
    }
  }

  /**
   * Of those that are drawn.
   * @param {number} id
   */
  widestFrameOf(id) {
    const boxes = this.rows().flatMap((row) => row.boxes.filter((box) => box.frame.id === id));
    return boxes.sort((a, b) => b.width - a.width)[0]?.frame;
  }

  /**
   * The change of state that zooms to a frame.
   * @param {Frame} frame
   * @returns {Partial<State>}
   */
  zoomOf(frame) {
    return this.tree.inverted ? { invertedZoom: pathTo(frame) } : { zoom: pathTo(frame) };
  }

  /** @param {Frame | null} frame */
  zoomTo(frame) {
    if (!frame) return;
    this.cursor = frame;
    this.store.update({ ...this.zoomOf(frame), ...this.choiceOfCursor() });
    this.focus();
  }

  /** In both directions. */
  zoomOut() {
    this.store.update({ zoom: [], invertedZoom: [], ...choiceOf(NO_FUNCTION) });
    this.focus();
  }

  /**
   * Moves the cursor, and zooms as much as it takes to see it.
   * @param {Frame | null | undefined} frame
   */
  moveTo(frame) {
    if (!frame) return;
    const { zoomed } = this;
    for (const candidate of [this.tree.root, frame.parent ?? frame, frame]) {
      if (!this.boxOf(frame)) this.zoomed = candidate;
    }
    this.cursor = frame;
    this.store.adjust({
      ...(this.zoomed === zoomed ? {} : this.zoomOf(this.zoomed)),
      ...this.choiceOfCursor(),
    });
    revealRow(this.surface, frame.depth * FRAME_HEIGHT, FRAME_HEIGHT);
    // In a far corner, where it hides none of the frames that the next key may go to.
    const { left, right, bottom } = this.surface.getBoundingClientRect();
    const isOnLeft = (this.boxOf(frame)?.x ?? 0) < this.canvas.width / 2;
    this.bars.explain({ clientX: isOnLeft ? right : left, clientY: bottom }, frame);
  }

  /** @param {-1 | 1} step */
  moveSideways(step) {
    const boxes = this.rows()[this.cursor.depth]?.boxes ?? [];
    this.moveTo(boxes[boxes.findIndex((box) => box.frame === this.cursor) + step]?.frame);
  }

  /** @param {-1 | 1} step */
  moveToMatch(step) {
    const frames = this.matchingFrames();
    const current = frames.indexOf(this.cursor);
    this.moveTo(frames.at(current < 0 ? 0 : (current + step) % frames.length));
  }

  /**
   * Shows the cursor's function in another tab.
   * @param {Tab} tab
   */
  open(tab) {
    if (this.cursor.parent) this.store.update({ tab, ...this.choiceOfCursor() });
  }

  /** @param {Frame} frame */
  boxOf(frame) {
    return this.rows()[frame.depth]?.boxes.find((box) => box.frame === frame);
  }

  /** @param {MouseEvent} event */
  frameAt(event) {
    const { x, y } = this.canvas.locate(event);
    const boxes = this.rows()[Math.floor(y / FRAME_HEIGHT)]?.boxes ?? [];
    return boxes.find((box) => box.x <= x && x < box.x + box.width)?.frame ?? null;
  }

  /** @param {PointerEvent | null} event */
  hover(event) {
    const frame = event && this.frameAt(event);
    if (event && frame) this.bars.explain(event, frame);
    else hideTooltip();
    if (frame === this.hovered) return;
    this.hovered = frame;
    this.surface.style.cursor = frame ? "pointer" : "";
    this.paint();
  }
}
