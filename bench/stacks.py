"""What recording whole stacks costs, beside perf and samply. See docs/performance.md.

The program takes a number of seconds, keeps two threads busy, and prints how much work it did.
"""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ROUNDS = 15
SECONDS = "2"
RATE = "4000"
ROOTS = {"_start", "_dl_start_user", "clone3", "clone", "thread_start"}
NOBODY = "65534"


class Run(NamedTuple):
    work: int
    size: int
    samples: int = 0
    whole: int = 0
    lost: int = 0


def as_user(lockable: int) -> list[str]:
    user = ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]
    return ["prlimit", f"--memlock={lockable}", *user]


def samply_recorder() -> dict[str, list[str]]:
    """Without hardware counters, it records only where kernel.perf_event_paranoid is 1 or less."""
    samply = shutil.which(os.environ.get("SAMPLY", "samply"))
    if not samply:
        print("samply is left out: put it on the PATH, or name it in SAMPLY.\n")
        return {}
    words = [samply, "record", "-s", "-r", RATE, "-o", "out"]
    trial = subprocess.run([*words, "true"], capture_output=True, text=True)
    Path("out").unlink(missing_ok=True)
    if trial.returncode:
        print(f"samply is left out, as it will not record: {' '.join(trial.stderr.split())}\n")
    return {} if trial.returncode else {"samply": words}


def recorders(perfs: list[str]) -> dict[str, list[str]]:
    clock = ["record", "-q", "-e", "cpu-clock", "-F", RATE, "-o", "out"]
    live = ["./perch", *clock, "-g"]
    return {
        "nothing": [],
        **{f"{perf}, dwarf": [perf, *clock, "--call-graph", "dwarf"] for perf in perfs},
        "perch, without stacks": ["./perch", *clock],
        "perch -g": live,
        "perch -g, a user with 8 MiB to lock": [*as_user(8 << 20), *live],
        "perch -g, a user with 64 KiB to lock": [*as_user(64 << 10), *live],
        **samply_recorder(),
    }


def output_of(words: list[str]) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def run_once(recorder: list[str]) -> Run:
    """Stacks are judged by the names of their outermost frames, and not by perch's own marks."""
    out = Path("out")
    work = int(re.findall(r"(?m)^(\d+) ", output_of([*recorder, "./program", SECONDS]))[0])
    run = Run(work, out.stat().st_size if recorder else 0)
    if {"-g", "--call-graph"} & set(recorder):
        read = ["-f", "-i", "out"]
        stacks = output_of(["./perch", "script", "--no-inline", "-F", "ip,sym", *read])
        roots = [stack.split()[-1] for stack in stacks.split("\n\n") if stack.strip()]
        heading = output_of(["./perch", "report", "-g", "none", "-s", "comm", *read])
        lost = int(re.findall(r"Lost Samples: (\d+)", heading)[0])
        run = Run(work, run.size, len(roots), sum(root in ROOTS for root in roots), lost)
    out.unlink(missing_ok=True)
    return run


def throughput(runs: list[Run], peers: list[Run]) -> float:
    return statistics.median(run.work / peer.work for run, peer in zip(runs, peers))


def row(name: str, runs: list[Run], alone: list[Run], perf: list[Run]) -> str:
    size, samples = sum(run.size for run in runs), sum(run.samples for run in runs)
    cells = [
        name,
        f"{1 - throughput(runs, alone):.1%}",
        f"{throughput(runs, perf):.2f}",
        f"1/{sum(run.size for run in perf) / size:.0f}" if size else "",
        f"{100 * sum(run.whole for run in runs) / samples:.2f}%" if samples else "",
        str(sum(run.lost for run in runs)) if samples else "",
    ]
    return f"| {' | '.join(cells)} |"


def compare(perch: Path, program: Path, perfs: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(perch, folder)
        shutil.copy(program, f"{folder}/program")
        os.chmod(folder, 0o777)
        os.chdir(folder)
        os.environ.pop("DEBUGINFOD_URLS", None)
        tools = recorders(perfs)
        runs: dict[str, list[Run]] = {name: [] for name in tools}
        for _ in range(ROUNDS):
            for name, recorder in tools.items():
                os.environ["HOME"] = f"{folder}/home-{NOBODY in recorder}"
                runs[name].append(run_once(recorder))

    peers = [each for name, each in runs.items() if name.endswith("dwarf")]
    perf = max(peers, key=lambda each: sum(run.work for run in each))
    print("| Recorder | Slowdown | Throughput, to perf's | File, to perf's | Whole stacks | Lost |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, each in runs.items():
        print(row(name, each, runs["nothing"], perf))
