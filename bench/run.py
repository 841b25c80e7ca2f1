"""Times perch beside perf, on recordings that perf makes here once. See docs/performance.md.

usage: run.py [all|TASK...]      PERF names the perfs to compare with, with colons between them.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import capacity
import endurance
import hwtrace
import serial
import shapes
import stacks
import views
from timing import FOLDER, LONG_SECONDS, TIMEOUT_SECONDS, PERCH, ROOT, RUNS
from timing import best, is_stale, measure, perf_record

CLOCK = ["-e", "cpu-clock"]
DWARF = [*CLOCK, "--call-graph", "dwarf", "-F"]
PIPELINES = "for i in $(seq 500); do ls -l /usr/lib | sort -r | gzip | cksum; done"
RECORDINGS = {
    "flat": [*CLOCK, "-F", "25000", "./workload", "20"],
    "fp": [*CLOCK, "-g", "-F", "25000", "./workload-fp", "10"],
    "dwarf": [*DWARF, "4000", "./workload", "5"],
    "compile": [*DWARF, "2000", "g++", "-O2", "-c", "-o/dev/null", str(ROOT / "bench/workload.cc")],
    "forks": [*DWARF, "4000", "sh", "-c", PIPELINES],
    "sched": [
        "-e",
        "sched:sched_switch,sched:sched_waking,sched:sched_stat_runtime",
        *"perf bench sched messaging -g 4 -l 3000".split(),
    ],
}
CONTENTS = {
    "flat": "samples without stacks",
    "fp": "frame-pointer stacks",
    "dwarf": "DWARF stacks",
    "compile": "DWARF stacks of `g++ -O2`",
    "forks": "DWARF stacks of 2,000 processes",
    "sched": "scheduler tracepoints",
}
TASKS = {
    **{name: ("report --stdio", name) for name in ("flat", "fp", "dwarf", "compile", "forks")},
    "srcline": ("report --stdio --sort srcline", "flat"),
    **{f"script-{name}": ("script", name) for name in ("fp", "dwarf", "sched")},
}
# What it costs to start and end a measurement.
STARTS = {
    "record-true": ["record", "-o", str(FOLDER / "true.data"), "true"],
    "stat-true": ["stat", "true"],
}
# Other views of one recording. They are timed beside perch's own report, as perf has none of them.
EXPORTS = {
    "folded": "data convert --to-folded",
    "pprof": "data convert --to-pprof",
    "html": "report --html",
}
ALL = [
    *TASKS,
    *STARTS,
    *EXPORTS,
    *shapes.TASKS,
    "serial",
    "browser",
    "endurance",
    "trace",
    "stacks",
    "capacity",
    "hwtrace",
]


def recording(name: str) -> str:
    path = FOLDER / f"{name}.data"
    if is_stale(path):
        print(f"recording {path.name}", file=sys.stderr)
        perf_record(path.name, RECORDINGS[name])
    return str(path)


def description(name: str) -> str:
    """The first three cells of a task's row."""
    if name in STARTS:
        return f"{name} | `{STARTS[name][0]} true` |"
    command, data = TASKS[name]
    megabytes = Path(recording(data)).stat().st_size / 1e6
    return f"{name} | `{command}` | {CONTENTS[data]}, {megabytes:.0f} MB"


def compare_times(names: list[str], perfs: list[str]) -> None:
    commands = {
        name: STARTS.get(name) or [*TASKS[name][0].split(), "-i", recording(TASKS[name][1])]
        for name in names
    }

    print("| Task | Command | Recording | perf | perch | Speed-up | Memory, to perf's |")
    print("|---|---|---|--:|--:|--:|--:|")
    speedups = []
    for name, arguments in commands.items():
        ours, theirs = best([PERCH], arguments), best(perfs, arguments)
        if not ours:
            sys.exit(f"{name}: perch failed")
        if not theirs:
            print(f"| {description(name)} | gave up | {ours.seconds:.2f} s | | |", flush=True)
            continue
        speedup = theirs.seconds / ours.seconds
        speedups += [speedup] * (name in TASKS)
        print(
            f"| {description(name)} | {theirs.seconds:.3f} s | {ours.seconds:.3f} s "
            f"| {speedup:.1f}x | {ours.megabytes / theirs.megabytes:.2f} |",
            flush=True,
        )
    if speedups:
        mean = statistics.geometric_mean(speedups)
        print(f"\nThe geometric mean of the speed-ups is {mean:.1f}x.\n")


def compare_exports(names: list[str]) -> None:
    command, data = TASKS["fp"]
    source = ["-i", recording(data)]
    report = best([PERCH], [*command.split(), *source]) or sys.exit("report: perch failed")
    print("| Export | perch | Time, to report's | Memory, to report's | Size |")
    print("|---|--:|--:|--:|--:|")
    for name in names:
        # Timed like the report, whose text goes nowhere.
        words = EXPORTS[name].split()
        cost = best([PERCH], [*words, "-", *source]) or sys.exit(f"{name}: perch failed")
        path = FOLDER / f"export.{name}"
        subprocess.run([PERCH, *words, path, *source], stderr=subprocess.DEVNULL, check=True)
        print(
            f"| {name} | {cost.seconds:.3f} s | {cost.seconds / report.seconds:.2f} "
            f"| {cost.megabytes / report.megabytes:.2f} | {path.stat().st_size / 1e6:.2f} MB |",
            flush=True,
        )
    print(f"\nThe report took {report.seconds:.3f} s.\n")


def wait_for_closers() -> None:
    """perch leaves its tracepoints to a background process, which would delay the next start."""
    while (
        subprocess.call(["pgrep", "-xr", "R,S,D", "event-closer"], stdout=subprocess.DEVNULL) == 0
    ):
        time.sleep(0.1)


def time_tracer(command: list[str]) -> float:
    wait_for_closers()
    return (measure(command, TIMEOUT_SECONDS) or sys.exit(f"{command} failed")).seconds


def compare_tracers() -> None:
    log = FOLDER / "trace.log"
    busy = "dd if=/dev/zero of=/dev/null bs=1 count=100000".split()
    # strace is several times as fast when no wake-up has to cross to another CPU.
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    # perf mounts tracefs by itself, so it gets a namespace of its own.
    tracers = {
        "strace -f": ["strace", "-f"],
        "strace -f, on one CPU": [*one_cpu, "strace", "-f"],
        "perf trace": ["unshare", "-m", "perf", "trace"],
        "perch trace": [PERCH, "trace"],
    }
    print(
        "| Tracer | Time | Speed-up, over strace | Calls written, of 200,000 |\n|---|--:|--:|--:|"
    )
    slowest = 0.0
    for name, command in tracers.items():
        words = [*command, "-o", str(log), *busy]
        seconds = time_tracer(words)
        if seconds < LONG_SECONDS:
            seconds = min(seconds, *(time_tracer(words) for _ in range(RUNS - 1)))
        slowest = slowest or seconds
        written = len(
            re.findall(
                r"(?m)(read\((?=0|fd: 0|buf)|write\((fd: )?1\b).* = 1$",
                log.read_text(errors="replace"),
            )
        )
        log.unlink()
        print(f"| {name} | {seconds:.2f} s | {slowest / seconds:.1f}x | {written:,} |", flush=True)
    print()


def main(names: list[str]) -> None:
    perfs = os.environ.get("PERF", "perf").split(":")
    if unknown := [name for name in names if name not in ALL]:
        sys.exit(f"unknown task {unknown[0]}; the tasks are {', '.join(ALL)}")
    if absent := [perf for perf in ["perf", *perfs] if not shutil.which(perf)]:
        sys.exit(f"cannot find {absent[0]}; install perf, or name it in PERF")
    if timed := [name for name in names if name in TASKS or name in STARTS]:
        compare_times(timed, perfs)
    if hard := [name for name in names if name in shapes.TASKS]:
        shapes.compare(hard, perfs)
    if "serial" in names:
        serial.measure(
            {name: [*words.split(), "-i", recording(data)] for name, (words, data) in TASKS.items()}
        )
    if exports := [name for name in names if name in EXPORTS]:
        compare_exports(exports)
    if "html" in names:
        views.time_page(FOLDER / "export.html")
    if "browser" in names:
        views.compare_browsers(PERCH, {name: recording(name) for name in ("flat", "fp")})
    if "endurance" in names:
        endurance.watch()
    if "trace" in names:
        compare_tracers()
    if "stacks" in names:
        stacks.compare(Path(PERCH), FOLDER / "service", perfs)
    if "capacity" in names:
        capacity.measure(FOLDER / "service")
    if "hwtrace" in names:
        hwtrace.compare(perfs)


if __name__ == "__main__":
    main(ALL if sys.argv[1:] == ["all"] else sys.argv[1:] or list(TASKS))
