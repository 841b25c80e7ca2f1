"use strict";
// Draws the timeline: an axis and the sum of all threads, which stay in place, over their lanes.

const LANE_HEIGHT = 20;
const AXIS_HEIGHT = 18;
const OVERVIEW_HEIGHT = AXIS_HEIGHT + 34;
const LANE_LABEL_WIDTH = 190;
const LEAST_BIN_WIDTH = 3;
const LEAST_TICK_SPACING = 90;

class TimelinePainter {
  /**
   * @param {Store} store
   * @param {TimeScale} scale
   * @param {() => void} repaint
   */
  constructor(store, scale, repaint) {
    this.store = store;
    this.scale = scale;
    this.overview = new ScrollingCanvas(byId("overview"), repaint);
    this.threads = new ScrollingCanvas(byId("lanes"), repaint);
    byId("overview").style.height = `${OVERVIEW_HEIGHT}px`;
  }

  /** @type {() => Lane[]} */
  lanes = derived(
    () => [this.store.view],
    (view) => lanesOf(this.store.data, view),
  );

  /** @type {() => Bins} */
  overviewBins = derived(
    () => [this.lanes(), this.store.state.threads, this.slotsPerBin],
    (lanes, threads) => {
      const chosen = lanes.filter(({ thread }) => !threads.size || threads.has(thread));
      return this.bin(chosen.flatMap((lane) => lane.series));
    },
  );

  /**
   * The weight that fills a lane: all of the time, or else the most that any thread has.
   * @type {() => number}
   */
  laneCapacity = derived(
    () => [this.lanes(), this.slotsPerBin],
    (lanes) =>
      this.store.view.unit === "ns"
        ? this.scale.slotNs
        : lanes.reduce((peak, lane) => Math.max(peak, peakOf(this.bin(lane.series))), 0),
  );

  get labelWidth() {
    return Math.min(LANE_LABEL_WIDTH, 0.38 * this.threads.width);
  }

  get slotWidth() {
    return Math.max(1, this.threads.width - this.labelWidth) / this.scale.slots;
  }

  get slotsPerBin() {
    return Math.ceil(LEAST_BIN_WIDTH / this.slotWidth);
  }

  /** @param {Series[]} series */
  bin(series) {
    return binSeries(series, this.scale.slots, this.slotsPerBin);
  }

  /** @param {number} slot */
  xOf(slot) {
    return this.labelWidth + slot * this.slotWidth;
  }

  /**
   * The nearest boundary between slots.
   * @param {number} x
   */
  slotAt(x) {
    return clamp(Math.round((x - this.labelWidth) / this.slotWidth), 0, this.scale.slots);
  }

  /** @param {{ lane: number, slot: number } | null} cursor the keyboard's */
  paint(cursor) {
    const height = this.lanes().length * LANE_HEIGHT;
    byId("lanes").style.height = `${height}px`;
    this.threads.setHeight(height);
    this.paintOverview();
    this.threads.begin();
    const [first, end] = rowsInView(this.threads.scroller, LANE_HEIGHT, this.lanes().length);
    for (let index = first; index < end; index++) this.paintLane(index, index === cursor?.lane);
    this.paintRange(this.overview, AXIS_HEIGHT, OVERVIEW_HEIGHT, cursor?.slot);
    this.paintRange(this.threads, first * LANE_HEIGHT, end * LANE_HEIGHT, cursor?.slot);
  }

  paintOverview() {
    const { overview, scale } = this;
    const palette = this.store.palette();
    const context = overview.begin();
    const step = roundStep((LEAST_TICK_SPACING / this.slotWidth) * scale.slotNs);
    context.font = palette.smallFont;
    for (let time = 0; time < scale.slots * scale.slotNs; time += step) {
      const x = this.xOf(time / scale.slotNs);
      const label = formatMoment(time, step, scale);
      overview.fill(palette.border, x, 2, 1, OVERVIEW_HEIGHT - 5);
      context.fillStyle = palette.muted;
      if (x + 5 + context.measureText(label).width < overview.width)
        context.fillText(label, x + 5, 8);
    }

    const count = this.store.state.threads.size;
    const all = formatCount(this.lanes().length, "thread");
    context.font = palette.font;
    context.fillStyle = palette.muted;
    context.fillText(count ? `${count} of ${all}` : all, 10, (AXIS_HEIGHT + OVERVIEW_HEIGHT) / 2);
    const bins = this.overviewBins();
    this.paintBins(overview, bins, peakOf(bins), AXIS_HEIGHT, OVERVIEW_HEIGHT - AXIS_HEIGHT - 4);
    overview.fill(palette.border, 10, OVERVIEW_HEIGHT - 4, overview.width, 1);
  }

  /**
   * @param {number} index
   * @param {boolean} hasCursor
   */
  paintLane(index, hasCursor) {
    const { threads: canvas, store } = this;
    const { context } = canvas;
    const palette = store.palette();
    const lane = this.lanes()[index];
    const { name, tid } = store.data.threads[lane.thread];
    const isChosen = store.state.threads.has(lane.thread);
    const isLeftOut = store.state.threads.size > 0 && !isChosen;
    const top = index * LANE_HEIGHT;
    const middle = top + LANE_HEIGHT / 2;

    if (isChosen) canvas.fill(palette.chosen, 0, top, canvas.width, LANE_HEIGHT);
    if (hasCursor) canvas.fill(palette.accent, 2, top + 2, 3, LANE_HEIGHT - 4);
    context.font = palette.smallFont;
    context.fillStyle = palette.muted;
    const tidLeft = this.labelWidth - 10 - context.measureText(String(tid)).width;
    context.fillText(String(tid), tidLeft, middle);
    context.font = palette.font;
    context.fillStyle = isLeftOut ? palette.muted : palette.text;
    context.fillText(canvas.fit([name], tidLeft - 16), 10, middle);
    canvas.fill(palette.raised, this.labelWidth, top + 2, canvas.width, LANE_HEIGHT - 4);
    context.globalAlpha = isLeftOut ? 0.35 : 1;
    this.paintBins(canvas, this.bin(lane.series), this.laneCapacity(), top + 2, LANE_HEIGHT - 4);
    context.globalAlpha = 1;
  }

  /**
   * Stacks the states in each bin. However little there is of one, it gets a pixel.
   * @param {ScrollingCanvas} canvas
   * @param {Bins} bins
   * @param {number} capacity
   * @param {number} top
   * @param {number} height
   */
  paintBins(canvas, bins, capacity, top, height) {
    const palette = this.store.palette();
    const width = this.slotsPerBin * this.slotWidth;
    for (let bin = 0; bin < bins.running.length; bin++) {
      const full = Math.max(capacity, bins.running[bin] + bins.runnable[bin] + bins.sleeping[bin]);
      let room = height;
      for (const state of STATES) {
        if (!bins[state][bin]) continue;
        const size = Math.min(room, Math.max(1, (height * bins[state][bin]) / full));
        room -= size;
        canvas.fill(palette[state], this.labelWidth + bin * width, top + room, width, size);
      }
    }
  }

  /**
   * Veils what is outside the range.
   * @param {ScrollingCanvas} canvas
   * @param {number} top
   * @param {number} bottom
   * @param {number} [caret]
   */
  paintRange(canvas, top, bottom, caret) {
    const palette = this.store.palette();
    const { range } = this.store.state;
    const height = bottom - top;
    const rule = (/** @type {number} */ slot, /** @type {string} */ colour) =>
      canvas.fill(colour, Math.min(this.xOf(slot), canvas.width - 1.5), top, 1.5, height);
    if (caret !== undefined) rule(caret, palette.text);
    if (!range) return;
    canvas.fill(palette.veil, this.labelWidth, top, range.from * this.slotWidth, height);
    canvas.fill(palette.veil, this.xOf(range.to), top, canvas.width, height);
    rule(range.from, palette.accent);
    rule(range.to, palette.accent);
  }
}
