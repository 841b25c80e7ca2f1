"use strict";
// The tab of the CPUs: moving and zooming among the slices, over the table of delays.

const NARROWEST_WINDOW_NS = 2000;

class CpuView {
  chosen = NO_SLICE;
  /** @type {{ x: number, hasMoved: boolean } | null} */
  drag = null;

  /**
   * @param {Store} store
   * @param {Slices} slices
   * @param {TimeScale} scale
   */
  constructor(store, slices, scale) {
    this.store = store;
    this.scale = scale;
    this.schedule = new Schedule(slices);
    this.painter = new CpuPainter(store, this.schedule, scale, () => this.paint());
    this.delays = new DelayTable(store, this.schedule, scale, {
      onChoose: ({ longest }) => this.choose(longest),
      onOpen: ({ longest }) => this.zoomToSlice(longest),
    });
    setText("cpu-notes", this.notes().join("\n"));
    showLegend("chart-legend", this.painter.chartLanes?.legend() ?? []);
    for (const id of ["wake-ups", "cpu-legend"]) byId(id).hidden = !slices.cpu.length;

    const lanes = byId("cpu-lanes");
    const { extent } = this.painter.canvas;
    extent.onpointerdown = (event) => {
      this.drag = { x: event.clientX, hasMoved: false };
      extent.setPointerCapture(event.pointerId);
    };
    extent.onpointermove = (event) => (this.drag ? this.dragTo(event) : this.hover(event));
    extent.onpointerup = (event) => this.release(event);
    extent.onpointercancel = () => (this.drag = null);
    extent.onpointerleave = hideTooltip;
    extent.ondblclick = () => this.zoomToSlice(this.chosen);
    extent.onwheel = (event) => this.wheel(event);
    byId("cpu-zoom-in").onclick = () => this.zoomBy(0.5);
    byId("cpu-zoom-out").onclick = () => this.zoomBy(2);
    byId("cpu-zoom-all").onclick = () => store.adjust({ cpuWindow: null });
    bindKeys(lanes, {
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      ArrowUp: () => this.changeLane(-1),
      ArrowDown: () => this.changeLane(1),
      "+": () => this.zoomBy(0.5),
      "=": () => this.zoomBy(0.5),
      "-": () => this.zoomBy(2),
      0: () => store.adjust({ cpuWindow: null }),
      Enter: () => this.zoomToSlice(this.chosen),
      w: () => this.chosen !== NO_SLICE && this.choose(this.schedule.wakerOf(this.chosen)),
    });
  }

  notes() {
    const { isPartial, omitted, chart } = this.schedule.slices;
    const notes = [...(chart?.notes ?? [])];
    if (isPartial) {
      notes.push(
        "Only some threads were recorded, so others may have run where a lane is striped (perch sched record -a sees them all).",
      );
    }
    if (omitted) {
      notes.push(
        `The last ${formatCount(omitted, "time slice")} on a CPU are left out (choose a part with --time).`,
      );
    }
    return notes;
  }

  focus() {
    byId("cpu-lanes").focus();
  }

  render() {
    const { cpuWindow, range } = this.store.state;
    this.painter.window =
      cpuWindow ?? timesOf(range ?? { from: 0, to: this.scale.slots }, this.scale);
    if (this.schedule.lanes.length) this.delays.render();
    this.paint();
  }

  paint() {
    const { schedule, chosen } = this;
    this.painter.paint(chosen);
    if (chosen === NO_SLICE)
      return setText(
        "cpu-status",
        `${schedule.lanes.length ? "Click a task to see what woke it" : "Point at a bar for its details"}; drag to move; Ctrl+wheel to zoom`,
      );
    const facts = schedule
      .factsOf(chosen)
      .map(([label, value]) => `${label[0].toLowerCase() + label.slice(1)} ${value}`);
    setText("cpu-status", [schedule.nameOf(schedule.slices.task[chosen]), ...facts].join(" · "));
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const whole = this.scale.slots * this.scale.slotNs;
    const length = clamp(to - from, Math.min(NARROWEST_WINDOW_NS, whole), whole);
    const start = clamp((from + to - length) / 2, 0, whole - length);
    this.store.adjust({ cpuWindow: { from: Math.round(start), to: Math.round(start + length) } });
  }

  /**
   * @param {number} factor
   * @param {number} [fixed] the time that stays where it is
   */
  zoomBy(factor, fixed) {
    const { from, to } = this.painter.window;
    const time = fixed ?? clamp(this.schedule.start[this.chosen] ?? (from + to) / 2, from, to);
    this.show(time - (time - from) * factor, time + (to - time) * factor);
  }

  /** @param {number} slice with its wait */
  zoomToSlice(slice) {
    if (slice === NO_SLICE) return;
    const [from, to] = [this.schedule.wokenAt(slice), this.schedule.end[slice]];
    this.show(from - (to - from) / 2, to + (to - from) / 2);
  }

  /** @param {number | undefined} slice */
  choose(slice) {
    if (slice === undefined || slice === NO_SLICE) return;
    const { from, to } = this.painter.window;
    const start = this.schedule.start[slice];
    this.chosen = slice;
    revealRow(byId("cpu-lanes"), this.schedule.laneOfSlice(slice) * CPU_HEIGHT, CPU_HEIGHT);
    if (start < to && this.schedule.end[slice] > from) this.paint();
    else this.show(start - (to - from) / 2, start + (to - from) / 2);
  }

  /** @param {number} by */
  step(by) {
    const { schedule, chosen } = this;
    if (chosen === NO_SLICE)
      return this.choose(schedule.sliceNear(0, this.painter.window.from, Infinity));
    const slices = schedule.lanes[schedule.laneOfSlice(chosen)];
    this.choose(slices[slices.indexOf(chosen) + by]);
  }

  /** @param {number} by */
  changeLane(by) {
    const { schedule, chosen } = this;
    if (chosen === NO_SLICE) return this.step(0);
    this.choose(
      schedule.sliceNear(schedule.laneOfSlice(chosen) + by, schedule.start[chosen], Infinity),
    );
  }

  /**
   * The slice or the bar under the pointer, as a tooltip shows it.
   * @param {MouseEvent} event
   */
  itemAt(event) {
    const { schedule, painter } = this;
    const { x, y } = painter.canvas.locate(event);
    if (x < painter.labelWidth) return null;
    const [time, tolerance] = [painter.timeAt(x), 2 * painter.pixelNs];
    const slice = schedule.sliceNear(Math.floor(y / CPU_HEIGHT), time, tolerance);
    if (slice === NO_SLICE) return painter.chartLanes?.barAt(y, time, tolerance);
    return {
      title: schedule.nameOf(schedule.slices.task[slice]),
      facts: schedule.factsOf(slice),
      slice,
    };
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const item = this.itemAt(event);
    if (item) showTooltip(event, item.title, item.facts);
    else hideTooltip();
  }

  /** @param {PointerEvent} event */
  dragTo({ clientX }) {
    if (!this.drag) return;
    this.drag.hasMoved ||= Math.abs(clientX - this.drag.x) > POINTER_TOLERANCE;
    if (!this.drag.hasMoved) return;
    this.moveBy(this.drag.x - clientX);
    this.drag.x = clientX;
  }

  /** @param {number} pixels */
  moveBy(pixels) {
    const { window, pixelNs } = this.painter;
    hideTooltip();
    this.show(window.from + pixels * pixelNs, window.to + pixels * pixelNs);
  }

  /** @param {PointerEvent} event */
  release(event) {
    if (this.drag && !this.drag.hasMoved) this.chosen = this.itemAt(event)?.slice ?? NO_SLICE;
    this.drag = null;
    this.paint();
  }

  /** @param {WheelEvent} event without Ctrl, it scrolls the lanes */
  wheel(event) {
    if (event.ctrlKey || event.metaKey) {
      const time = this.painter.timeAt(this.painter.canvas.locate(event).x);
      this.zoomBy(2 ** clamp(event.deltaY / 100, -1, 1), time);
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.moveBy(event.deltaX);
    else return;
    event.preventDefault();
  }
}
