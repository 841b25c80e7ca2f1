"""Memory cgroups of a test's own, of whichever version this machine has."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from support import wait_until

TOP = Path("/sys/fs/cgroup")


class Cgroup:
    """The limit is on a group above the one that commands run in."""

    def __init__(self, outer, is_v1):
        self.outer, self.inner, self.is_v1 = outer, outer / "inner", is_v1
        self.enter = ["sh", "-c", f'echo $$ >{self.inner}/cgroup.procs && exec "$@"', "sh"]

    def kills(self):
        name = "memory.oom_control" if self.is_v1 else "memory.events"
        folder = self.inner if self.is_v1 else self.outer
        return int(re.search(r"oom_kill (\d+)", (folder / name).read_text())[1])

    def is_emptied(self):
        pids = (self.inner / "cgroup.procs").read_text().split()
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        return not pids


@contextlib.contextmanager
def memory_cgroup(megabytes):
    """Nothing in it may be killed for lack of memory."""
    own = re.search(r":memory:/(.*)", Path("/proc/self/cgroup").read_text())
    parent = TOP / "memory" / own[1] if own else TOP
    if not os.access(parent, os.W_OK) or not (own or (TOP / "memory.stat").exists()):
        pytest.skip("needs to make a memory cgroup")
    group = Cgroup(parent / f"perch-test-{os.getpid()}-{megabytes}", bool(own))
    group.inner.mkdir(parents=True)
    try:
        limit = str(megabytes << 20)
        (group.outer / ("memory.limit_in_bytes" if own else "memory.max")).write_text(limit)
        swap = group.outer / ("memory.memsw.limit_in_bytes" if own else "memory.swap.max")
        if swap.exists():
            swap.write_text(limit if own else "0")
        yield group
        assert group.kills() == 0
    finally:
        wait_until(group.is_emptied)
        group.inner.rmdir()
        group.outer.rmdir()
