"""Where the benchmarks keep their files, and how they time a command."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "build/bench"
PERCH = str(ROOT / "build/perch")
RUNS = 3
TIMEOUT_SECONDS = 60.0
LONG_SECONDS = 5.0  # a run this long is not repeated


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def perf_record(name: str, words: list[str]) -> None:
    # perf mounts tracefs by itself, so it gets a namespace of its own.
    record = ["unshare", "-m", "perf", "record", "-q", "-m", "4096", "-o", "unfinished"]
    subprocess.run([*record, *words], cwd=FOLDER, stdout=subprocess.DEVNULL, check=True)
    (FOLDER / "unfinished").rename(FOLDER / name)


def is_stale(path: Path) -> bool:
    """Whether a recording is missing, or older than the programs that it is of."""
    return not path.exists() or path.stat().st_mtime < (FOLDER / "workload").stat().st_mtime


def measure(words: list[str], timeout: float, cache: str | None = None) -> Cost | None:
    """One run's time and peak memory; None if it failed or was stopped. Unless it is given a folder
    for its cache, it starts with an empty one."""
    environment = {name: value for name, value in os.environ.items() if name != "DEBUGINFOD_URLS"}
    nowhere = subprocess.DEVNULL
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryDirectory() as empty:
        environment["XDG_CACHE_HOME"] = cache or empty
        # A child of this process would be charged with this one's memory.
        timed = ["time", "-f%M", f"-o{peak.name}", "timeout", "-sKILL", str(timeout), *words]
        start = time.perf_counter()
        if subprocess.call(timed, env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere):
            return None
        return Cost(time.perf_counter() - start, int(peak.read()) / 1024)


def best(tools: list[str], arguments: list[str]) -> Cost | None:
    """The fastest run of any of the tools. A run is stopped once it has lost."""
    fastest: Cost | None = None
    for tool in tools * RUNS:
        cost = measure([tool, *arguments], fastest.seconds if fastest else TIMEOUT_SECONDS)
        if cost and (not fastest or cost < fastest):
            fastest = cost
        if tool == tools[-1] and (not fastest or fastest.seconds > LONG_SECONDS):
            break
    return fastest


def warm_seconds(arguments: list[str]) -> float:
    """perch's best time once it has filled its cache."""
    with tempfile.TemporaryDirectory() as cache:
        _, *costs = (measure([PERCH, *arguments], TIMEOUT_SECONDS, cache) for _ in range(1 + RUNS))
    return min(cost.seconds for cost in costs if cost)
