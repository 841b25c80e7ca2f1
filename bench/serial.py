"""How much of each task more cores cannot share, from perch's profile of itself on one thread."""

import os
import subprocess
from collections import Counter

from timing import FOLDER, PERCH

ROUNDS = 10
CORES = (16, 64)
# A stack belongs to the innermost of these that it passes through. With none it is serial.
STAGES = {
    "Shared": {"pool_work", "look_ahead_in_units", "name_symbols"},
    "Binaries": {"start_reading", "fill_section", "locate", "name_binary"},
    "Serial": {"scan_records", "terminal_write"},
}


def stage_of(stack: str) -> str:
    for frame in reversed(stack.split(";")):
        function = frame.split(".")[0].removesuffix("_[i]")
        for stage, marks in STAGES.items():
            if function in marks:
                return stage
    return "Serial"


def shares(arguments: list[str]) -> dict[str, float]:
    data = str(FOLDER / "self.data")
    record = [PERCH, "record", "-q", "-o", data, "-e", "cpu-clock", "--call-graph", "live,65528"]
    stages: Counter[str] = Counter()
    for _ in range(ROUNDS):
        subprocess.run(
            [*record, PERCH, *arguments],
            env={**os.environ, "PERCH_THREADS": "1", "PERCH_DERIVED_LIMIT": "0"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
        )
        convert = [PERCH, "data", "convert", "--to-folded", "-", "-i", data]
        for line in subprocess.run(convert, capture_output=True, text=True).stdout.splitlines():
            stack, count = line.rsplit(" ", 1)
            stages[stage_of(stack)] += int(count)
    return {stage: stages[stage] / stages.total() for stage in STAGES}


def speedup(serial: float, cores: int) -> float:
    """Amdahl's law."""
    return 1 / (serial + (1 - serial) / cores)


def measure(commands: dict[str, list[str]]) -> None:
    projections = " | ".join(f"{cores} cores (projected)" for cores in CORES)
    print(f"| Task | Serial | One thread for each binary | {projections} |")
    print("|---|--:|--:|" + "--:|" * len(CORES))
    for name, arguments in commands.items():
        share = shares(arguments)
        least, most = share["Serial"], share["Serial"] + share["Binaries"]
        cells = [f"{speedup(most, cores):.1f} to {speedup(least, cores):.1f}x" for cores in CORES]
        print(
            f"| {name} | {least:.1%} | {share['Binaries']:.1%} | {' | '.join(cells)} |", flush=True
        )
    print()
