"use strict";
// The lanes of `timechart` beneath those of the CPUs: power states, threads' states, and I/O.

const CHART_LANE_HEIGHT = 24;
const BAR_HEIGHT = 20;

class ChartLanes {
  /**
   * @param {Chart} chart
   * @param {number} top
   */
  constructor(chart, top) {
    this.chart = chart;
    this.top = top;
    this.height = chart.lanes.length * CHART_LANE_HEIGHT;
    this.ends = chart.lanes.map(({ gap, length }) => {
      let time = 0;
      return Float64Array.from(gap, (before, bar) => (time += before + length[bar]));
    });
  }

  /** The kinds of bar that it has. */
  legend() {
    const used = new Set(this.chart.lanes.flatMap(({ kind }) => [...new Set(kind)]));
    if (this.chart.highlighted.length) used.add(this.chart.highlightedKind);
    return this.chart.kinds.filter((_, kind) => used.has(kind));
  }

  /**
   * The first bar of a lane that has not ended before a time.
   * @param {number} lane
   * @param {number} time
   */
  placeAt(lane, time) {
    const ends = this.ends[lane];
    return firstWhere(ends.length, (bar) => ends[bar] > time);
  }

  /**
   * @param {number} y
   * @param {number} time
   * @param {number} tolerance how far off it may be
   * @returns {{ title: string, facts: [string, string][], slice: number } | null}
   */
  barAt(y, time, tolerance) {
    const lane = Math.floor((y - this.top) / CHART_LANE_HEIGHT);
    if (!this.chart.lanes[lane]) return null;
    const { label, length, kind, value, slice } = this.chart.lanes[lane];
    const ends = this.ends[lane];
    const next = this.placeAt(lane, time);
    const bar = ends[next] - length[next] <= time + tolerance ? next : next - 1;
    if (!(ends[bar] >= time - tolerance)) return null;
    const name = this.chart.kinds[kind[bar]].label;
    /** @type {[string, string]} */
    const fact = [name[0].toUpperCase() + name.slice(1), value[bar] ?? formatDuration(length[bar])];
    return { title: label, facts: [fact], slice: slice[bar] ?? NO_SLICE };
  }

  /**
   * @param {CpuPainter} painter
   * @param {number} chosen a slice
   */
  paint(painter, chosen) {
    const { canvas, labelWidth } = painter;
    const palette = painter.store.palette();
    const { scrollTop, clientHeight } = canvas.scroller;
    this.chart.lanes.forEach(({ label }, lane) => {
      const top = this.top + lane * CHART_LANE_HEIGHT;
      if (top + CHART_LANE_HEIGHT < scrollTop || top > scrollTop + clientHeight) return;
      canvas.fill(palette.raised, labelWidth, top, canvas.width - labelWidth, BAR_HEIGHT);
      this.paintLane(painter, lane, top, chosen);
      canvas.context.fillStyle = palette.text;
      canvas.context.fillText(canvas.fit([label], labelWidth - 16), 10, top + BAR_HEIGHT / 2);
    });
  }

  /**
   * Of the bars that are inside one pixel, the kind that takes most of it is shown.
   * @param {CpuPainter} painter
   * @param {number} lane
   * @param {number} top
   * @param {number} chosen
   */
  paintLane(painter, lane, top, chosen) {
    const { length, kind, slice } = this.chart.lanes[lane];
    const { canvas, labelWidth, window } = painter;
    const ends = this.ends[lane];
    const times = new Float64Array(this.chart.kinds.length);
    for (let bar = this.placeAt(lane, window.from); ends[bar] - length[bar] < window.to;) {
      const left = Math.max(labelWidth, painter.xOf(ends[bar] - length[bar]));
      const pixelEnd = painter.timeAt(Math.floor(left) + 1);
      let shown = bar;
      times.fill(0);
      do {
        times[kind[bar]] += length[bar];
        if (times[kind[bar]] > times[kind[shown]]) shown = bar;
      } while (ends[++bar] <= pixelEnd);
      const width = Math.max(1, Math.min(canvas.width, painter.xOf(ends[bar - 1])) - left);
      if (chosen !== NO_SLICE && slice[shown] === chosen)
        canvas.fill(painter.store.palette().text, left, top - 2, width, BAR_HEIGHT + 4);
      const { colour, from, to } = this.shapeOf(lane, shown);
      canvas.fill(colour, left, top + from * BAR_HEIGHT, width, (to - from) * BAR_HEIGHT);
    }
  }

  /**
   * Its top and bottom are shares of the lane's height.
   * @param {number} lane
   * @param {number} bar
   */
  shapeOf(lane, bar) {
    const { kind, percent } = this.chart.lanes[lane];
    const { colour, place } = this.chart.kinds[kind[bar]];
    const level = percent[bar] / 100;
    const [from, to] = {
      whole: [0, 1],
      bottom: [1 - level, 1],
      above: [0.5 - level / 2, 0.5],
      below: [0.5, 0.5 + level / 2],
    }[place];
    return { colour, from, to };
  }
}
