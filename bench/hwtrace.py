"""Times the decoding of Intel PT beside perf. See docs/performance.md.

The trace is generated: a program is single-stepped once, and its packets repeated on two CPUs.
"""

import importlib
import subprocess
import sys
from pathlib import Path
from typing import Any

from timing import FOLDER, PERCH, ROOT, TIMEOUT_SECONDS, best, measure

CPUS, PSB_PERIOD, SORTED_NUMBERS = 2, 16 << 10, 2000
SMALL, LARGE, HUGE = 1, 64, 512  # megabytes
TASKS = [
    ("report --stdio", LARGE),
    ("report --stdio --itrace=i100usg", LARGE),
    ("report --stdio --itrace=i1usg", LARGE),
    ("script --itrace=e", LARGE),
    ("script --itrace=b", SMALL),
    ("script --call-trace", SMALL),
    ("script --insn-trace", SMALL),
]


def test_library(name: str) -> Any:
    if str(ROOT / "tests/lib") not in sys.path:
        sys.path.append(str(ROOT / "tests/lib"))
    return importlib.import_module(name)


def single_steps() -> Any:
    for name in ("step_through", "traced"):
        source = ROOT / f"tests/programs/{name}.c"
        subprocess.run(["gcc", "-O2", "-g", "-o", FOLDER / name, source], check=True)
    steps = test_library("steps")
    return steps.single_step(FOLDER / "step_through", FOLDER / "traced", SORTED_NUMBERS)


def path_of(megabytes: int) -> Path:
    return FOLDER / f"pt-{megabytes}.data"


def generate() -> None:
    print("generating Intel PT", file=sys.stderr)
    intel_pt, run = test_library("intel_pt"), single_steps()
    cpu = intel_pt.Cpu(PSB_PERIOD)
    cpu.start()
    cpu.run(run.steps)
    cpu.flush()
    lasts = cpu.now - intel_pt.FIRST_TICK
    lasts += -lasts % intel_pt.TICKS_PER_WRAP
    for megabytes in (SMALL, LARGE, HUGE):
        recording = intel_pt.PtRecording()
        for number in range(CPUS):
            recording.comm("traced", pid=100 + number)
            run.add_mappings(recording, pid=100 + number)
        for count in range((megabytes << 20) // CPUS // len(cpu.data) + 1):
            for number in range(CPUS):
                # Each repetition is a new thread, whose stack starts empty.
                start, tid = intel_pt.FIRST_TICK + count * lasts, 1000 + CPUS * count + number
                recording.fork(100 + number, 100 + number, tid, intel_pt.nanoseconds(start))
                recording.switch_in(number, start, 100 + number, tid)
                recording.trace(cpu.later(count * lasts), number, cpu.now + count * lasts)
        recording.write(path_of(megabytes))


def compare(perfs: list[str]) -> None:
    if not path_of(HUGE).exists():
        generate()
    print("| Command | Trace | perf | perch | Speed-up | perf's memory | perch's |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for command, megabytes in TASKS:
        arguments = [*command.split(), "-i", str(path_of(megabytes))]
        ours = best([PERCH], arguments) or sys.exit(f"{command}: perch failed")
        theirs = best(perfs, arguments) or sys.exit(f"{command}: perf failed")
        print(
            f"| `{command}` | {megabytes} MB | {theirs.seconds:.2f} s | {ours.seconds:.2f} s "
            f"| {theirs.seconds / ours.seconds:.1f}x "
            f"| {theirs.megabytes:.0f} MB | {ours.megabytes:.0f} MB |",
            flush=True,
        )
    print()
    for megabytes in (LARGE, HUGE):
        words = [PERCH, "script", "--itrace=i1msg", "-i", str(path_of(megabytes))]
        cost = measure(words, TIMEOUT_SECONDS) or sys.exit("perch failed")
        print(f"For {megabytes} MB of trace, perch takes {cost.megabytes:.0f} MB.")
    print()
