"use strict";
// The line over the timeline, which says what is selected.

class TimelineBar {
  /**
   * @param {Store} store
   * @param {TimeScale} scale
   */
  constructor(store, scale) {
    this.store = store;
    this.scale = scale;
    byId("clear-selection").onclick = () => store.clearSelection();
    byId("fold-timeline").onclick = () => this.setOpen(Boolean(byId("tracks").hidden));
  }

  /** @param {boolean} isOpen */
  setOpen(isOpen) {
    byId("tracks").hidden = !isOpen;
    byId("fold-timeline").ariaExpanded = String(isOpen);
    this.store.adjust({});
  }

  render() {
    const palette = this.store.palette();
    const states = palette.hasWaits ? palette.states : [];
    const hint = byId("tracks").hidden ? "" : "Drag to select a time; click a thread to select it";
    setText("selection", this.describe() || hint);
    byId("clear-selection").hidden = !this.describe();
    showLegend(
      "timeline-legend",
      states.map((state) => ({ label: state, colour: palette[state] })),
    );
  }

  describe() {
    const { range, threads } = this.store.state;
    const { slotNs } = this.scale;
    const parts = [];
    if (range) {
      const moment = (/** @type {number} */ slot) =>
        formatMoment(slot * slotNs, slotNs, this.scale);
      const length = formatDuration((range.to - range.from) * slotNs);
      parts.push(`${moment(range.from)} to ${moment(range.to)} (${length})`);
    }
    if (threads.size) parts.push(formatCount(threads.size, "thread"));
    return parts.join(" · ");
  }
}
