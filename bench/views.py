"""How soon the interactive views answer."""

import fcntl
import importlib
import os
import pty
import select
import signal
import struct
import sys
import termios
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests/lib"
QUIET_SECONDS = 0.5
KEYS = {
    "expand a row": "+",
    "expand all": "E",
    "collapse all": "C",
    "search": "/std\n",
    "undo that": "/\n",
    "zoom into a thread": "t",
    "flame graph": "g",
}


def time_to_draw(screen: int, wanted: bytes = b"") -> float:
    """Until the last output before a lull, once `wanted` has come."""
    start = last = time.perf_counter()
    shown = b""
    while select.select([screen], [], [], QUIET_SECONDS if shown and wanted in shown else 60)[0]:
        shown += os.read(screen, 1 << 16)
        last = time.perf_counter()
    return last - start


def browse(tool: str, recording: str, keys: dict[str, str]) -> dict[str, float]:
    pid, screen = pty.fork()
    if not pid:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        os.execvpe(tool, [tool, "report", "-i", recording], {**os.environ, "TERM": "xterm"})
    times = {"open": time_to_draw(screen, b"Symbol")}
    for name, typed in keys.items():
        # All but the last key only fill in a prompt.
        if typed[:-1]:
            os.write(screen, typed[:-1].encode())
            time_to_draw(screen)
        os.write(screen, typed[-1].encode())
        times[name] = time_to_draw(screen)
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    os.close(screen)
    return times


def compare_browsers(perch: str, recordings: dict[str, str]) -> None:
    print("| Recording | Opens in | To perf's | Slowest key |\n|---|--:|--:|--:|")
    for name, path in recordings.items():
        keys = {key: typed for key, typed in KEYS.items() if name != "flat" or typed not in "+EC"}
        runs = [browse(perch, path, keys) for _ in range(3)]
        ours = {key: min(run[key] for run in runs) for key in runs[0]}
        theirs = min(browse("perf", path, {})["open"] for _ in range(3))
        slowest = max(keys, key=ours.__getitem__)
        print(
            f"| {name} | {ours['open']:.2f} s | {ours['open'] / theirs:.2f} "
            f"| {ours[slowest]:.3f} s, {slowest} |"
        )
    print()


def time_page(path: Path) -> None:
    sys.path.append(str(TESTS))
    page = importlib.import_module("page")
    times = []
    for _ in range(3):
        with page.chromium() as driver:
            start = time.perf_counter()
            page.Page(driver, path)
            times.append(time.perf_counter() - start)
    print(f"A new Chromium has drawn the page after {min(times):.2f} s.\n")
