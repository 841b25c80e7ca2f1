"use strict";
// What ran on each CPU, ready to search by time.

const NOT_WOKEN = -1;
const BY_INTERRUPT = -2;
const NO_STAY = -1;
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

/** @typedef {{ waker: number, task: number, count: number, delay: number, longest: number }} WakeUps */

class Schedule {
  /** @param {Stays} stays */
  constructor(stays) {
    this.stays = stays;
    let time = 0;
    this.start = Float64Array.from(stays.gap, (gap) => (time += gap));
    this.end = this.start.map((start, stay) => start + stays.length[stay]);
    this.cpus = [...new Set(stays.cpu)].sort((a, b) => a - b);
    this.laneOf = new Map(this.cpus.map((cpu, lane) => [cpu, lane]));
    /** @type {number[][]} */
    this.lanes = this.cpus.map(() => []);
    stays.cpu.forEach((_, stay) => this.lanes[this.laneOfStay(stay)].push(stay));
  }

  /** @param {number} stay */
  laneOfStay(stay) {
    return this.laneOf.get(this.stays.cpu[stay]) ?? 0;
  }

  /**
   * The place in a lane of the first stay that has not ended before a time.
   * @param {number} lane
   * @param {number} time
   */
  placeAt(lane, time) {
    const stays = this.lanes[lane];
    let [low, high] = [0, stays.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.end[stays[middle]] <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /**
   * @param {number} lane
   * @param {number} time
   * @param {number} tolerance how far off it may be
   */
  stayNear(lane, time, tolerance) {
    if (!this.lanes[lane]) return NO_STAY;
    const place = this.placeAt(lane, time);
    const distance = (/** @type {number} */ stay) =>
      Math.max(0, this.start[stay] - time, time - this.end[stay]);
    const near = this.lanes[lane].slice(Math.max(0, place - 1), place + 1).reverse();
    near.sort((a, b) => distance(a) - distance(b));
    return distance(near[0]) <= tolerance ? near[0] : NO_STAY;
  }

  /** @param {number} stay */
  wokenAt(stay) {
    return this.start[stay] - this.stays.delay[stay];
  }

  /**
   * The stay in which another task woke this one.
   * @param {number} stay
   */
  wakerOf(stay) {
    const { waker, wakerCpu, task } = this.stays;
    const found = this.stayNear(
      this.laneOf.get(wakerCpu[stay]) ?? -1,
      this.wokenAt(stay),
      Infinity,
    );
    return waker[stay] >= 0 && task[found] === waker[stay] ? found : NO_STAY;
  }

  /** @param {number} task */
  nameOf(task) {
    if (task === BY_INTERRUPT) return "an interrupt";
    const { name, tid } = this.stays.tasks[task];
    return `${name} (${tid})`;
  }

  /**
   * @param {number} stay
   * @returns {[label: string, value: string][]}
   */
  factsOf(stay) {
    const { cpu, length, delay, waker, state } = this.stays;
    /** @type {[string, string][]} */
    const facts = [["Ran", `${formatDuration(length[stay])} on CPU ${cpu[stay]}`]];
    if (waker[stay] !== NOT_WOKEN) facts.push(["Woken by", this.nameOf(waker[stay])]);
    if (delay[stay] >= 0) facts.push(["Waited for a CPU", formatDuration(delay[stay])]);
    if (state[stay]) facts.push(["Then", END_STATES[state[stay][0]] ?? state[stay]]);
    return facts;
  }

  /**
   * For each pair of tasks; the most frequent first. `longest` is a stay.
   * @param {number} from
   * @param {number} to
   */
  wakeUpsBetween(from, to) {
    const { waker, task, delay } = this.stays;
    /** @type {Map<number, WakeUps>} */
    const pairs = new Map();
    this.start.forEach((start, stay) => {
      if (start < from || start > to || waker[stay] === NOT_WOKEN) return;
      const key = waker[stay] * this.stays.tasks.length + task[stay];
      const pair = pairs.get(key) ?? {
        waker: waker[stay],
        task: task[stay],
        count: 0,
        delay: 0,
        longest: stay,
      };
      pairs.set(key, pair);
      pair.count++;
      pair.delay += delay[stay];
      if (delay[stay] > delay[pair.longest]) pair.longest = stay;
    });
    return [...pairs.values()].sort((a, b) => b.count - a.count || b.delay - a.delay);
  }
}
