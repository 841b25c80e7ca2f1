"use strict";
// The table of who waited for a CPU, and why.

const ALL_TIME = { from: -Infinity, to: Infinity };

class DelayTable {
  /**
   * @param {Store} store
   * @param {Schedule} schedule
   * @param {TimeScale} scale
   * @param {{ onChoose: (row: Delays) => void, onOpen: (row: Delays) => void }} actions
   */
  constructor(store, schedule, scale, actions) {
    this.store = store;
    this.schedule = schedule;
    this.scale = scale;
    /** @type {(label: string, help: string, value: (row: Delays) => number) => FittedColumn<Delays>} */
    const duration = (label, help, value) =>
      fittedColumn(label, (row) => formatDuration(value(row)), { value, help });
    /** @type {FittedColumn<Delays>[]} */
    const columns = [
      fittedColumn("Task", (row) => schedule.nameOf(row.task)),
      duration("Delay", "From being woken or preempted until it ran, in all", (row) => row.total),
      fittedColumn("Cause", (row) => row.cause),
      fittedColumn("Times", (row) => COUNT_FORMAT.format(row.count), { value: (row) => row.count }),
      duration("Mean", "", (row) => row.total / row.count),
      duration("Longest", "Choose a row to see it", (row) => schedule.slices.delay[row.longest]),
    ];
    this.table = new FittedTable(
      byId("wake-ups"),
      new Sorting(store, "delayOrder", "-delay"),
      columns,
      actions,
    );
  }

  delays = derived(
    () => [this.store.state.range, this.store.state.threads],
    (range) =>
      this.schedule.delaysIn(
        range ? timesOf(range, this.scale) : ALL_TIME,
        this.store.selectedTids(),
      ),
  );

  render() {
    const { groups, unknown } = this.delays();
    const total = formatDuration(sumOf(groups.map((group) => group.total)));
    const count = formatCount(sumOf(groups.map((group) => group.count)), "delay");
    const unseen = unknown
      ? ` The wake-up before ${formatCount(unknown, "time slice")} was not recorded.`
      : "";
    setText("delay-summary", `Tasks waited ${total} for a CPU, in ${count}.${unseen}`);
    this.table.render(groups);
  }
}
