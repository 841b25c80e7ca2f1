"""How much of each task more cores cannot share, from perch's profile of itself on one thread."""

import os
import subprocess
from collections import Counter

from timing import FOLDER, PERCH

ROUNDS = 5
# A stack belongs to the first of these that it passes through. All else is serial.
STAGES = {
    "Reading a binary": {"binary_locate", "lookup_prepare"},
    "Scan": {"source_scan", "merger_take"},
    "Shared": {"pool_work"},
}


def shares(arguments: list[str]) -> Counter[str]:
    data = str(FOLDER / "self.data")
    record = [PERCH, "record", "-q", "-o", data, "-e", "cpu-clock", "--call-graph", "live,65528"]
    stages: Counter[str] = Counter()
    for _ in range(ROUNDS):
        subprocess.run(
            [*record, PERCH, *arguments],
            env={**os.environ, "PERCH_THREADS": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
        )
        convert = [PERCH, "data", "convert", "--to-folded", "-", "-i", data]
        for line in subprocess.run(convert, capture_output=True, text=True).stdout.splitlines():
            stack, count = line.rsplit(" ", 1)
            functions = {name.split(".")[0].removesuffix("_[i]") for name in stack.split(";")}
            stage = next((name for name, marks in STAGES.items() if marks & functions), "Serial")
            stages[stage] += int(count)
    return stages


def measure(commands: dict[str, list[str]]) -> None:
    columns = ["Shared", "Reading a binary", "Scan", "Serial"]
    print(f"| Task | {' | '.join(columns)} |\n|---|" + "--:|" * len(columns))
    for name, arguments in commands.items():
        stages = shares(arguments)
        cells = [f"{stages[column] / stages.total():.0%}" for column in columns]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print()
