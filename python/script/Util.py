"""Helpers that perf's scripts import: times, statistics, and the names of calls and errors."""

import errno
import os  # noqa: F401 (scripts get it from here)
from typing import Any

from perch_recording import recording as _recording

FUTEX_WAIT, FUTEX_WAKE = 0, 1
FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME = 1 << 7, 1 << 8
FUTEX_CMD_MASK = ~FUTEX_PRIVATE_FLAG & ~FUTEX_CLOCK_REALTIME
NSECS_PER_SEC = 10**9


def avg(total: float, n: float) -> float:
    return total / n


def nsecs(secs: int, nsecs: int) -> int:
    return nsecs + NSECS_PER_SEC * secs


def nsecs_secs(nsecs: int) -> int:
    return nsecs // NSECS_PER_SEC


def nsecs_nsecs(nsecs: int) -> int:
    return nsecs % NSECS_PER_SEC


def nsecs_str(nsecs: int) -> str:
    return f"{nsecs_secs(nsecs):5}.{nsecs_nsecs(nsecs):09}"


def add_stats(dict: Any, key: Any, value: float) -> None:
    """Keeps (least, most, average, count)."""
    least, most, average, count = dict[key] if key in dict else (value, value, value, 0)
    count += 1
    dict[key] = min(least, value), max(most, value), average + (value - average) / count, count


def clear_term() -> None:
    print("\033[H\033[2J")


def syscall_name(id: int) -> str:
    """Uses the numbers of the recording's machine, and libaudit's spelling."""
    names = _recording.syscalls
    name = (names[id] if 0 <= id < len(names) else None) or str(id)
    return name.removesuffix("64") if name in ("pread64", "pwrite64") else name


def strerror(nr: int) -> str:
    return errno.errorcode.get(abs(nr), f"Unknown {nr} errno")
