/**
 * What perch puts in a page: JSON, deflated (zlib), in base64. Long tables are columns: arrays of
 * one length. Every string is untrusted text.
 */
interface PageData {
  /** The recording's name; for a comparison, both. */
  title: string;
  version: string;
  /** Labels and values: the command, the host, the date and so on. */
  details: [string, string][];
  /** For each recording, the options that left samples out, as "--name=VALUE" or "--name". */
  filters: string[][];
  /** For each recording, as "8 idle threads (worker)", or "". */
  idleThreads: string[];
  /** Not in a comparison. */
  report?: ReportCommand;
  /** Of the whole recording: losses, damage, binaries without names. */
  warnings: string[];
  /** Null for a comparison, and where samples have no times. All is then in slot 0. */
  timeline: TimeScale | null;
  binaries: { name: string; path: string }[];
  functions: { name: string[]; binary: number[]; kind: CodeKind[]; inlined: (0 | 1)[] };
  /** A tree of calls. A parent comes before its children; an outermost frame has -1. */
  nodes: { parent: number[]; function: number[] };
  /**
   * `node` is the innermost frame. `self` is the function that a sample there counts for, as in
   * `report`: the one that was really called, and not one inlined in it.
   */
  stacks: { node: number[]; self: number[] };
  threads: { pid: number; tid: number; name: string }[];
  series: Series[];
  /** At least one. The first is the one to start with. */
  views: View[];
  listings: Listing[];
  /** Null unless the scheduler's switches were recorded, or it is the page of `timechart`. */
  slices: Slices | null;
  /** Only where memory accesses were recorded. */
  sharing?: Sharing;
}

/** What `report` needs, besides the filters, to give the page's figures. */
interface ReportCommand {
  /** What follows "perch". */
  words: string[];
  /** Samples that touched no memory are left out, as if by a filter. */
  hasOnlyAccesses: boolean;
  /** The ranges of the filter `--time`, in nanoseconds from slot 0. An end is not in its range. */
  times: [from: number, to: number][] | null;
}

/** What `c2c report --json` prints: docs/c2c.md has the rest of it. */
interface Sharing {
  is_estimate: boolean;
  summary: string;
  unknown_percent: number;
  line_size: number;
  totals: Traffic;
  lines: SharedLine[];
}

interface Traffic {
  percent: number;
  samples: number;
  contended: number;
  stores: number;
  locked: number;
}

interface SharedLine extends Traffic {
  address: string;
  sharing: "false" | "true" | "both" | "unknown" | "none";
  threads: number;
  sides: Side[];
}

interface Side extends Traffic {
  offset: number;
  size: number | null;
  data: string;
  access: string;
  pid?: number;
  tid?: number;
  comm?: string | null;
  dso?: string;
  symbol?: string | null;
  file?: string | null;
  line?: number | null;
}

/** Each time that a task was on a CPU, in order of their starts. Times are in nanoseconds. */
interface Slices {
  /** From the start of the one before, or from slot 0. */
  gap: number[];
  length: number[];
  cpu: number[];
  task: number[];
  /** The kernel's letters for how it left; "" if it had not. */
  state: string[];
  /** How long it had been ready; -1 if unknown. */
  delay: number[];
  /** A task, NO_TASK or BY_INTERRUPT. */
  waker: number[];
  wakerCpu: number[];
  /** The task that last took the CPU from this one while it could still run, or NO_TASK. */
  preemptor: number[];
  /** Each time that a CPU is known to have been idle. `gap` is from one's end to the next's. */
  idle: { gap: number[]; length: number[]; cpu: number[] };
  tasks: { name: string; tid: number }[];
  /** Only some threads were recorded. */
  isPartial: boolean;
  /** How many later ones there was no room for. */
  omitted: number;
  /** Only in the page of `timechart`. There may then be no slices. */
  chart?: Chart;
}

interface Chart {
  /** The order of the CPUs' own lanes, which are drawn from the slices. */
  cpus: number[];
  /** Slices. */
  highlighted: number[];
  highlightedKind: number;
  kinds: { label: string; colour: string; place: "whole" | "bottom" | "above" | "below" }[];
  lanes: ChartLane[];
  /** What it leaves out. */
  notes: string[];
}

/** Its bars, in order of time. */
interface ChartLane {
  label: string;
  /** From the end of the one before, or from slot 0. */
  gap: number[];
  length: number[];
  kind: number[];
  /** The slice that is running, or that follows the wait, or NO_SLICE. Empty but for a task. */
  slice: number[];
  /** How high it is, and what it says, as "2400 MHz". Empty for a task. */
  percent: number[];
  value: string[];
}

/** `unnamed` stands for all of one binary's code that has no name, and for `[truncated]`. */
type CodeKind = "user" | "kernel" | "jit" | "unnamed";

interface TimeScale {
  /** The time of slot 0, in seconds, as `script` prints it and `--time` takes it. */
  start: string;
  slotNs: number;
  slots: number;
}

/** One thread's samples of one event, in order of `slot`. */
interface Series {
  thread: number;
  state: "running" | "sleeping" | "runnable";
  /** It is of a thread that only waits for work. */
  isIdle: boolean;
  stack: number[];
  slot: number[];
  /** How many slots the weight is spread over, evenly. Only a wait has more than 1. */
  span: number[];
  /** A wait that is cut into pieces counts as a sample in the first alone. */
  samples: number[];
  weight: number[];
}

/** One event; or "wall-clock", which is running and waiting together. */
interface View {
  name: string;
  unit: "ns" | "events";
  series: number[];
  /** Why some of it is unnamed or cut short, and what to do. */
  notes: string[];
  comparison: Comparison | null;
  /** It starts without idle threads. Only the wall-clock view can. */
  hidesIdle: boolean;
}

interface Comparison {
  /** The earlier recording's series. */
  baseline: number[];
  /** By series, of both recordings. */
  noise: Record<number, Noise>;
  /** For each function, its row in the text of `diff`, from 1. One that has none has 0, or is past the end. */
  rows: { position: number[]; explained: number[] };
  /** Only in the wall-clock view. `runnable.isReal` is whether it changed by enough to tell of. */
  wall: { elapsedName: string; elapsed: Change; running: Change; runnable: Change } | null;
}

/** For each stack, as in `Amount` of src/profile/noise.h. Stacks past the end have none. */
interface Noise {
  chanceVariance: number[];
  sleepVariance: number[];
}

/** One hot function's code, with the samples of the whole recording. */
interface Listing {
  function: number;
  /** Such as that a source file is missing, or is newer than the recording. */
  notes: string[];
  /** The lines that have code, and some around them, by rising number. May have no lines. */
  files: { path: string; lines: [number, string][] }[];
  /** Empty if the code cannot be had; `notes` then says why. */
  instructions: {
    address: string[];
    text: string[];
    /** The instruction that a jump goes to, or -1. */
    target: number[];
    /** The innermost of its `origins`. */
    origin: number[];
  };
  /** A line of the function, or of a function that is inlined at the origin `caller`. */
  origins: {
    /** -1 for a line of the function itself. */
    caller: number[];
    /** The inlined function that the line is of, or "". */
    inlined: string[];
    /** In `files`; or -1 and 0. */
    file: number[];
    line: number[];
  };
  /** For each view, each instruction's own weight; or null, where the view has none here. */
  weights: (number[] | null)[];
  /** The same, for what each instruction calls. In a recursion, only the innermost call counts. */
  calleeWeights: (number[] | null)[];
}
