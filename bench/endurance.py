"""Whether the commands that run for long stay the same size, under a load that keeps forking."""

import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from timing import PERCH

MINUTES = (1, 2, 4, 6, 8, 10)
# Each round runs new files, which are then deleted.
CHURN = "i=0; while i=$((i+1)); do cp /bin/ls $i; ./$i -l /usr/lib | sort | wc; rm $i; done"
COMMANDS = ["record -g --switch-output=2s --switch-max-files 3", "top -g --stdio -d 1"]


def size(pid: int) -> tuple[float, int]:
    """Anonymous resident megabytes, and descriptors."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    if not found:
        raise SystemExit("endurance: perch ended early")
    return int(found[1]) / 1024, len(os.listdir(f"/proc/{pid}/fd"))


def watch() -> None:
    with tempfile.TemporaryDirectory() as folder:
        nowhere = subprocess.DEVNULL
        load = subprocess.Popen(["sh", "-c", CHURN], cwd=folder, stdout=nowhere, process_group=0)
        tools = [
            subprocess.Popen(
                [PERCH, *command.split(), "-p", str(load.pid)],
                cwd=folder,
                env={**os.environ, "PERF_BUILDID_DIR": f"{folder}/cache"},
                stdin=subprocess.PIPE,
                stdout=nowhere,
                stderr=nowhere,
            )
            for command in COMMANDS
        ]
        try:
            print("| Up to minute | " + " | ".join(f"`{words}`" for words in COMMANDS) + " |")
            print("|--:|" + "--:|" * len(COMMANDS))
            for before, minute in zip((0, *MINUTES), MINUTES):
                sizes = []
                for _ in range(60 * (minute - before)):
                    time.sleep(1)
                    sizes.append([size(tool.pid) for tool in tools])
                cells = [
                    f"{max(mb for mb, _ in seen):.0f} MB, {max(count for _, count in seen)}"
                    for seen in zip(*sizes)
                ]
                print(f"| {minute} | {' | '.join(cells)} |", flush=True)
        finally:
            os.killpg(load.pid, signal.SIGKILL)
            for process in load, *tools:
                process.kill()
                process.wait()
    print()
