"use strict";
// What ran on each CPU, ready to search by time.

const NO_TASK = -1;
const BY_INTERRUPT = -2;
const NO_SLICE = -1;
/** @type {Record<string, string>} */
const END_STATES = {
  R: "preempted",
  S: "sleeping",
  D: "blocked",
  I: "idle",
  T: "stopped",
  X: "exited",
  Z: "exited",
};

/**
 * One task's waits for a CPU that have one cause.
 * @typedef {object} Delays
 * @property {number} task
 * @property {string} cause
 * @property {number} count
 * @property {number} total
 * @property {number} longest a slice
 */

/**
 * The first index at which a test holds, given that it holds from there on; or `count`.
 * @param {number} count
 * @param {(index: number) => boolean} holds
 */
function firstWhere(count, holds) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Schedule {
  /** @param {Slices} slices */
  constructor(slices) {
    this.slices = slices;
    let time = 0;
    this.start = Float64Array.from(slices.gap, (gap) => (time += gap));
    this.end = this.start.map((start, slice) => start + slices.length[slice]);
    const used = [...new Set(slices.cpu)].sort((a, b) => a - b);
    this.cpus = [...new Set([...(slices.chart?.cpus ?? []), ...used])];
    this.highlighted = new Set(slices.chart?.highlighted);
    this.laneOf = new Map(this.cpus.map((cpu, lane) => [cpu, lane]));
    /** @type {number[][]} */
    this.lanes = this.cpus.map(() => []);
    slices.cpu.forEach((_, slice) => this.lanes[this.laneOfSlice(slice)].push(slice));

    /** @type {TimeRange[][]} By lane. */
    this.idleTimes = this.cpus.map(() => []);
    let to = 0;
    slices.idle.cpu.forEach((cpu, at) => {
      to += slices.idle.gap[at];
      this.idleTimes[this.laneOf.get(cpu) ?? -1]?.push({ from: to - slices.idle.length[at], to });
    });
  }

  /** @param {number} slice */
  laneOfSlice(slice) {
    return this.laneOf.get(this.slices.cpu[slice]) ?? 0;
  }

  /**
   * The place in a lane of the first slice that has not ended before a time.
   * @param {number} lane
   * @param {number} time
   */
  placeAt(lane, time) {
    const slices = this.lanes[lane];
    return firstWhere(slices.length, (place) => this.end[slices[place]] > time);
  }

  /**
   * @param {number} lane
   * @param {number} time
   * @param {number} tolerance how far off it may be
   */
  sliceNear(lane, time, tolerance) {
    if (!this.lanes[lane]) return NO_SLICE;
    const place = this.placeAt(lane, time);
    const distance = (/** @type {number} */ slice) =>
      Math.max(0, this.start[slice] - time, time - this.end[slice]);
    const near = this.lanes[lane].slice(Math.max(0, place - 1), place + 1).reverse();
    near.sort((a, b) => distance(a) - distance(b));
    return distance(near[0]) <= tolerance ? near[0] : NO_SLICE;
  }

  /** @param {number} slice */
  wokenAt(slice) {
    return this.start[slice] - this.slices.delay[slice];
  }

  /**
   * The slice in which another task woke this one.
   * @param {number} slice
   */
  wakerOf(slice) {
    const { waker, wakerCpu, task } = this.slices;
    const found = this.sliceNear(
      this.laneOf.get(wakerCpu[slice]) ?? -1,
      this.wokenAt(slice),
      Infinity,
    );
    return waker[slice] >= 0 && task[found] === waker[slice] ? found : NO_SLICE;
  }

  /** @param {number} task */
  nameOf(task) {
    if (task === BY_INTERRUPT) return "an interrupt";
    const { name, tid } = this.slices.tasks[task];
    return `${name} (${tid})`;
  }

  /**
   * @param {number} slice
   * @returns {[label: string, value: string][]}
   */
  factsOf(slice) {
    const { cpu, length, delay, waker, preemptor, state } = this.slices;
    /** @type {[string, string][]} */
    const facts = [["Ran", `${formatDuration(length[slice])} on CPU ${cpu[slice]}`]];
    if (waker[slice] !== NO_TASK) facts.push(["Woken by", this.nameOf(waker[slice])]);
    if (preemptor[slice] !== NO_TASK)
      facts.push(["Earlier preempted by", this.nameOf(preemptor[slice])]);
    if (delay[slice] >= 0) facts.push(["Waited for a CPU", formatDuration(delay[slice])]);
    if (state[slice]) facts.push(["Then", END_STATES[state[slice][0]] ?? state[slice]]);
    return facts;
  }

  /**
   * Why a slice's task was waiting for a CPU.
   * @param {number} slice
   */
  causeOf(slice) {
    const { waker, preemptor } = this.slices;
    if (waker[slice] !== NO_TASK) return `woken by ${this.nameOf(waker[slice])}`;
    return preemptor[slice] === NO_TASK
      ? "preempted"
      : `preempted by ${this.nameOf(preemptor[slice])}`;
  }

  /**
   * The delays of the slices that start in a range, and how many slices have no known delay.
   * @param {TimeRange} range
   * @param {Set<number>} tids empty for all
   */
  delaysIn({ from, to }, tids) {
    const { waker, preemptor, task, tasks, delay } = this.slices;
    /** @type {Map<string, Delays>} */
    const groups = new Map();
    let unknown = 0;
    this.start.forEach((start, slice) => {
      if (start < from || start >= to || (tids.size && !tids.has(tasks[task[slice]].tid))) return;
      unknown += Number(delay[slice] < 0);
      if (delay[slice] < 0) return;
      const key = `${task[slice]} ${waker[slice]} ${preemptor[slice]}`;
      const group = groups.get(key) ?? {
        task: task[slice],
        cause: this.causeOf(slice),
        count: 0,
        total: 0,
        longest: slice,
      };
      groups.set(key, group);
      group.count++;
      group.total += delay[slice];
      if (delay[slice] > delay[group.longest]) group.longest = slice;
    });
    return { groups: [...groups.values()], unknown };
  }
}
