"""How many busy CPUs each of the recorder's threads can keep up with. See docs/performance.md.

One perch records a program with a group for each CPU, and a second profiles the first. That gives
the time of each stage for one sample. The capacities follow from those, and are projections.
"""

import os
import subprocess
import time
from collections import Counter
from pathlib import Path

from timing import FOLDER, PERCH

RATE = 4000
START_SECONDS, SECONDS = 1, 10
SELF_PERIOD_NS = 250_000
WRITING = "Mappings and writing, serial"
# A stack belongs to the first of these that it passes through. With none, as when it is cut short,
# it counts against the stage that is the limit.
STAGES = {
    "Reader, for each group": {"read_group"},
    "Unwinder, for each group": {"pool_work", "run_thread"},
    "Collecting rounds, serial": {"record_until_end"},
    WRITING: {"write_queued"},
}


def output_of(*arguments: str) -> str:
    return subprocess.run([PERCH, *arguments], check=True, capture_output=True, text=True).stdout


def sample_times(path: Path) -> list[float]:
    text = output_of("script", "-G", "-F", "time", "-i", str(path))
    return [float(word.rstrip(":")) for word in text.split()]


def nanoseconds_by_stage(path: Path) -> Counter[str]:
    stages: Counter[str] = Counter()
    text = output_of("script", "-F", "period,ip,sym", "-i", str(path))
    for sample in text.strip().split("\n\n"):
        period, *words = sample.split()
        functions = {word.split(".")[0] for word in words}
        stage = next((name for name, marks in STAGES.items() if marks & functions), WRITING)
        stages[stage] += int(period)
    return stages


def cost_of_a_sample(program: Path, options: list[str]) -> dict[str, float]:
    """In nanoseconds, once the recorder has started."""
    data, own = FOLDER / "capacity.data", FOLDER / "self.data"
    record = [PERCH, "record", "-q", "-e", "cpu-clock", "-g"]
    workload = [str(program), str(2 * START_SECONDS + SECONDS)]
    words = [*record, "-F", str(RATE), "--threads=cpu", *options, "-o", str(data), *workload]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as recorder:
        time.sleep(START_SECONDS)
        threads = ",".join(os.listdir(f"/proc/{recorder.pid}/task"))
        watch = ["-c", str(SELF_PERIOD_NS), "-o", str(own), "-t", threads, "sleep", str(SECONDS)]
        subprocess.run([*record, *watch], check=True)
    first, *_, last = sample_times(own)
    samples = sum(first <= moment <= last for moment in sample_times(data))
    return {stage: ns / samples for stage, ns in nanoseconds_by_stage(own).items()}


def measure(program: Path) -> None:
    print(f"| Stage | Time for a sample | Busy CPUs at {RATE:,} Hz (projected) |\n|---|--:|--:|")
    plain = cost_of_a_sample(program, [])
    costs = {stage: plain[stage] for stage in STAGES}
    costs[f"{WRITING}, with `-z`"] = cost_of_a_sample(program, ["-z"])[WRITING]
    for stage, ns in costs.items():
        print(f"| {stage} | {ns / 1000:.2f} µs | {1e9 / (ns * RATE):.0f} |")
    print()
