"use strict";
// Selecting times and threads, by pointer and by keyboard.

/** In pixels: how far a click may slip, and how near an edge of the range is near enough to grab. */
const POINTER_TOLERANCE = 4;
const KEY_STEPS = 50;

class Timeline {
  /** The keyboard's place. */
  cursor = { lane: 0, slot: 0 };
  /** @type {{ startX: number, anchor: number, hasMoved: boolean } | null} */
  drag = null;

  /**
   * @param {Store} store
   * @param {TimeScale} scale
   */
  constructor(store, scale) {
    this.store = store;
    this.scale = scale;
    this.bar = new TimelineBar(store, scale);
    this.painter = new TimelinePainter(store, scale, () => this.paint());
    this.tracks = byId("tracks");

    const { tracks } = this;
    for (const { extent } of [this.painter.overview, this.painter.threads]) {
      extent.onpointerdown = (event) => this.press(event);
    }
    tracks.onpointermove = (event) => (this.drag ? this.dragTo(event) : this.hover(event));
    tracks.onpointerup = () => this.release();
    tracks.onpointercancel = () => (this.drag = null);
    tracks.onpointerleave = hideTooltip;
    tracks.onclick = (event) => this.clickLabel(event);
    tracks.onfocus = tracks.onblur = () => this.paint();

    const step = Math.ceil(scale.slots / KEY_STEPS);
    bindKeys(tracks, {
      ArrowLeft: (event) => this.moveCaret(this.cursor.slot - step, event.shiftKey),
      ArrowRight: (event) => this.moveCaret(this.cursor.slot + step, event.shiftKey),
      Home: (event) => this.moveCaret(0, event.shiftKey),
      End: (event) => this.moveCaret(scale.slots, event.shiftKey),
      ArrowUp: () => this.moveToLane(this.cursor.lane - 1),
      ArrowDown: () => this.moveToLane(this.cursor.lane + 1),
      PageUp: () => this.moveToLane(this.cursor.lane - 10),
      PageDown: () => this.moveToLane(this.cursor.lane + 10),
      " ": () => this.toggleLane(this.cursor.lane),
      Enter: () => this.selectLanesOfSameName(this.cursor.lane),
      Escape: () => store.clearSelection(),
    });
  }

  focus() {
    this.bar.setOpen(true);
    this.tracks.focus();
  }

  render() {
    this.bar.render();
    this.paint();
  }

  paint() {
    if (this.tracks.hidden) return;
    this.painter.paint(this.tracks.matches(":focus-visible") ? this.cursor : null);
  }

  /**
   * @param {number} one
   * @param {number} other
   */
  selectBetween(one, other) {
    const range = { from: Math.min(one, other), to: Math.max(one, other) };
    this.store.selectRange(one === other ? null : range);
  }

  /** @param {Lane[]} lanes */
  selectLanes(lanes) {
    this.store.update({ threads: new Set(lanes.map((lane) => lane.thread)) });
  }

  /** @param {number} index */
  toggleLane(index) {
    const { threads } = this.store.state;
    const lanes = this.painter.lanes();
    this.selectLanes(lanes.filter(({ thread }, at) => threads.has(thread) !== (at === index)));
  }

  /** @param {number} index */
  selectLanesOfSameName(index) {
    const lanes = this.painter.lanes();
    const names = lanes.map((lane) => this.store.data.threads[lane.thread].name);
    this.selectLanes(lanes.filter((_, at) => names[at] === names[index]));
  }

  /**
   * @param {number} slot
   * @param {boolean} selects as Shift does in text
   */
  moveCaret(slot, selects) {
    const anchor = this.edgeOpposite(this.painter.xOf(this.cursor.slot)) ?? this.cursor.slot;
    this.cursor.slot = clamp(slot, 0, this.scale.slots);
    if (selects) this.selectBetween(anchor, this.cursor.slot);
    else this.paint();
  }

  /** @param {number} index */
  moveToLane(index) {
    this.cursor.lane = clamp(index, 0, this.painter.lanes().length - 1);
    revealRow(byId("lanes"), this.cursor.lane * LANE_HEIGHT, LANE_HEIGHT);
    this.paint();
  }

  /**
   * The other edge of the range, if there is one at this place.
   * @param {number} x
   */
  edgeOpposite(x) {
    const { range } = this.store.state;
    if (!range) return null;
    const isAt = (/** @type {number} */ slot) =>
      Math.abs(this.painter.xOf(slot) - x) <= POINTER_TOLERANCE;
    return isAt(range.to) ? range.from : isAt(range.from) ? range.to : null;
  }

  /**
   * `index` is -1 where there is no lane.
   * @param {MouseEvent} event
   */
  locate(event) {
    const { x, y } = this.painter.threads.locate(event);
    const index = Math.floor(y / LANE_HEIGHT);
    const isLane = event.target === this.painter.threads.canvas && this.painter.lanes()[index];
    return {
      x,
      index: isLane ? index : -1,
      isOnLabel: x < this.painter.labelWidth - POINTER_TOLERANCE,
    };
  }

  /** @param {PointerEvent} event */
  press(event) {
    const { x, isOnLabel } = this.locate(event);
    if (event.button !== 0 || isOnLabel) return;
    const anchor = this.edgeOpposite(x) ?? this.painter.slotAt(x);
    this.drag = { startX: x, anchor, hasMoved: false };
    this.tracks.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  dragTo(event) {
    const { x } = this.locate(event);
    if (!this.drag) return;
    this.drag.hasMoved ||= Math.abs(x - this.drag.startX) > POINTER_TOLERANCE;
    if (!this.drag.hasMoved) return;
    this.cursor.slot = this.painter.slotAt(x);
    this.selectBetween(this.drag.anchor, this.cursor.slot);
  }

  release() {
    if (this.drag && !this.drag.hasMoved) this.store.selectRange(null);
    this.drag = null;
  }

  /** @param {MouseEvent} event */
  clickLabel(event) {
    this.tracks.focus();
    const { index, isOnLabel } = this.locate(event);
    if (!isOnLabel || index < 0) return;
    const lanes = this.painter.lanes();
    const { threads } = this.store.state;
    const previous = this.cursor.lane;
    const isAlone = threads.size === 1 && threads.has(lanes[index].thread);
    this.cursor.lane = index;
    if (event.ctrlKey || event.metaKey) this.toggleLane(index);
    else if (event.shiftKey) {
      this.selectLanes(lanes.slice(Math.min(previous, index), Math.max(previous, index) + 1));
    } else if (event.detail === 2) this.selectLanesOfSameName(index);
    else this.selectLanes(isAlone ? [] : [lanes[index]]);
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const { x, index, isOnLabel } = this.locate(event);
    if (isOnLabel) this.tracks.style.cursor = index < 0 ? "" : "pointer";
    else this.tracks.style.cursor = this.edgeOpposite(x) === null ? "crosshair" : "ew-resize";
    if (index < 0) return hideTooltip();

    const { store, scale } = this;
    const { thread, weights } = this.painter.lanes()[index];
    const { name, pid, tid } = store.data.threads[thread];
    /** @type {Fact[]} */
    const facts = [["Thread", `${tid}, of process ${pid}`]];
    for (const state of STATES.filter((state) => weights[state])) {
      const label = store.view.unit === "ns" ? STATE_LABELS[state] : "Events";
      facts.push([label, formatWeight(weights[state], store.view)]);
    }
    const time = this.painter.slotAt(x) * scale.slotNs;
    if (!isOnLabel) facts.push(["Pointer at", formatMoment(time, scale.slotNs, scale)]);
    showTooltip(event, name, facts);
  }
}
