"use strict";
// Draws a lane for each CPU, with an arrow from each waker to the task that it woke.

const CPU_HEIGHT = 34;
const SLICE_HEIGHT = 20;
const CPU_LABEL_WIDTH = 64;
const CHART_LABEL_WIDTH = 190;
/** More would only be a blur. */
const MOST_ARROWS = 120;
const ARROW_HEAD = 6;
const STRIPE_SPACING = 6;

class CpuPainter {
  /** The time in view, in nanoseconds. */
  window = { from: 0, to: 1 };

  /**
   * @param {Store} store
   * @param {Schedule} schedule
   * @param {TimeScale} scale
   * @param {() => void} repaint
   */
  constructor(store, schedule, scale, repaint) {
    this.store = store;
    this.schedule = schedule;
    this.scale = scale;
    this.axis = new ScrollingCanvas(byId("cpu-axis"), repaint);
    this.canvas = new ScrollingCanvas(byId("cpu-lanes"), repaint);
    const names = [...new Set(schedule.slices.tasks.map(({ name }) => name))];
    const ranks = new Map(names.map((name, rank) => [name, rank]));
    // The golden angle keeps the hues of any few names apart.
    this.hues = schedule.slices.tasks.map(
      ({ name }) => (62 + 137.5 * (ranks.get(name) ?? 0)) % 360,
    );
    const { chart } = schedule.slices;
    const cpusHeight = schedule.lanes.length * CPU_HEIGHT;
    this.chartLanes = chart ? new ChartLanes(chart, cpusHeight + CPU_HEIGHT - SLICE_HEIGHT) : null;
    this.labelWidth = chart ? CHART_LABEL_WIDTH : CPU_LABEL_WIDTH;
    this.height = this.chartLanes ? this.chartLanes.top + this.chartLanes.height : cpusHeight;
    byId("cpu-lanes").style.height = `${this.height}px`;
  }

  get pixelNs() {
    return (this.window.to - this.window.from) / Math.max(1, this.canvas.width - this.labelWidth);
  }

  /** @param {number} time */
  xOf(time) {
    return this.labelWidth + (time - this.window.from) / this.pixelNs;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.window.from + (x - this.labelWidth) * this.pixelNs;
  }

  /** @param {number} chosen a slice */
  paint(chosen) {
    const { canvas, schedule } = this;
    const palette = this.store.palette();
    this.paintAxis();
    canvas.setHeight(this.height);
    const context = canvas.begin();
    const [first, end] = rowsInView(canvas.scroller, CPU_HEIGHT, schedule.lanes.length);
    context.font = palette.font;
    /** @type {number[]} */
    const woken = [];
    for (let lane = first; lane < end; lane++) this.paintLane(lane, chosen, woken);
    if (woken.length <= MOST_ARROWS)
      for (const slice of woken) this.paintArrow(slice, palette.muted);
    if (chosen !== NO_SLICE) this.paintArrow(chosen, palette.accent);
    for (let lane = first; lane < end; lane++) {
      canvas.fill(palette.card, 0, lane * CPU_HEIGHT, this.labelWidth, CPU_HEIGHT);
      context.fillStyle = palette.text;
      context.fillText(`CPU ${schedule.cpus[lane]}`, 10, (lane + 0.5) * CPU_HEIGHT);
    }
    this.chartLanes?.paint(this, chosen);
  }

  paintAxis() {
    const { axis } = this;
    const palette = this.store.palette();
    axis.setHeight(AXIS_HEIGHT);
    const context = axis.begin();
    const step = roundStep(LEAST_TICK_SPACING * this.pixelNs);
    context.font = palette.smallFont;
    for (
      let time = Math.ceil(this.window.from / step) * step;
      time < this.window.to;
      time += step
    ) {
      axis.fill(palette.border, this.xOf(time), 2, 1, AXIS_HEIGHT);
      context.fillStyle = palette.muted;
      const [label, x] = [formatMoment(time, step, this.scale), this.xOf(time) + 5];
      if (x + context.measureText(label).width < axis.width) context.fillText(label, x, 9);
    }
  }

  /**
   * @param {number} lane
   * @param {number} chosen
   * @param {number[]} woken gains the slices in view that a task woke
   */
  paintLane(lane, chosen, woken) {
    const { canvas, schedule, store } = this;
    const { task, tasks, waker, chart } = schedule.slices;
    const palette = store.palette();
    const top = lane * CPU_HEIGHT + (CPU_HEIGHT - SLICE_HEIGHT) / 2;
    const tids = store.selectedTids();
    this.paintGaps(lane, top);
    const slices = schedule.lanes[lane];
    let paintedTo = 0;
    for (let place = schedule.placeAt(lane, this.window.from); place < slices.length; place++) {
      const slice = slices[place];
      if (schedule.start[slice] > this.window.to) break;
      const left = Math.max(this.labelWidth, this.xOf(schedule.start[slice]));
      const width = Math.max(1, Math.min(canvas.width, this.xOf(schedule.end[slice])) - left);
      if (waker[slice] >= 0 && woken.length <= MOST_ARROWS) woken.push(slice);
      if (left + width < paintedTo + 1 && slice !== chosen) continue;
      paintedTo = left + width;
      const isLeftOut = tids.size > 0 && !tids.has(tasks[task[slice]].tid);
      const colour =
        chart && schedule.highlighted.has(slice)
          ? chart.kinds[chart.highlightedKind].colour
          : palette.tint(isLeftOut ? null : this.hues[task[slice]], (task[slice] % 3) - 1);
      if (slice === chosen) canvas.fill(palette.accent, left, top - 3, width, SLICE_HEIGHT + 6);
      canvas.fill(colour, left, top, width > 4 ? width - 1 : width, SLICE_HEIGHT);
      if (width < 24) continue;
      canvas.context.fillStyle = palette.frameText;
      const label = canvas.fit([schedule.nameOf(task[slice]), tasks[task[slice]].name], width - 8);
      canvas.context.fillText(label, left + 4, top + SLICE_HEIGHT / 2);
    }
  }

  /**
   * A lane is striped wherever the CPU is not known to have been idle. Slices are painted over that.
   * @param {number} lane
   * @param {number} top
   */
  paintGaps(lane, top) {
    const { canvas, window } = this;
    const { context } = canvas;
    const palette = this.store.palette();
    context.strokeStyle = palette.thumb;
    context.beginPath();
    for (let x = this.labelWidth - SLICE_HEIGHT; x < canvas.width; x += STRIPE_SPACING) {
      context.moveTo(x, top + SLICE_HEIGHT - 0.5);
      context.lineTo(x + SLICE_HEIGHT, top + 0.5);
    }
    context.stroke();
    let paintedTo = 0;
    for (const { from, to } of this.schedule.idleTimes[lane]) {
      const right = Math.min(canvas.width, this.xOf(to));
      if (to < window.from || right < paintedTo + 0.5) continue;
      if (from > window.to) break;
      const left = Math.max(this.labelWidth, this.xOf(from));
      canvas.fill(palette.raised, left, top, right - left, SLICE_HEIGHT);
      paintedTo = right;
    }
  }

  /**
   * From the edge of the waker's lane to that of the slice's; along the top, on one CPU.
   * @param {number} slice
   * @param {string} colour
   */
  paintArrow(slice, colour) {
    const { schedule } = this;
    const { context } = this.canvas;
    const from = schedule.laneOf.get(schedule.slices.wakerCpu[slice]);
    const to = schedule.laneOfSlice(slice);
    if (schedule.slices.waker[slice] < 0 || from === undefined) return;
    const edge = (/** @type {number} */ lane, /** @type {number} */ side) =>
      (lane + 0.5) * CPU_HEIGHT + (side * SLICE_HEIGHT) / 2;
    const down = from <= to ? 1 : -1;
    const [x0, x1] = [this.xOf(schedule.wokenAt(slice)), this.xOf(schedule.start[slice])];
    const [y0, y1] = [edge(from, from === to ? -1 : down), edge(to, -down)];
    const bend = y1 - down * ARROW_HEAD;
    context.strokeStyle = context.fillStyle = colour;
    context.beginPath();
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0, bend, x0, bend, x1, bend);
    context.stroke();
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x1 - ARROW_HEAD / 2, bend);
    context.lineTo(x1 + ARROW_HEAD / 2, bend);
    context.fill();
  }
}
