import contextlib

import pytest

from cgroups import memory_cgroup
from support import PROGRAMS


@pytest.fixture
def capped():
    """The words that run a command where it cannot take the machine down."""
    with contextlib.ExitStack() as stack:
        yield lambda megabytes: [
            *stack.enter_context(memory_cgroup(megabytes)).enter,
            *["prlimit", "--nproc=20000", "nice", "-n", "2"],
        ]


@pytest.fixture(scope="module")
def spawner(recorder):
    return recorder.compile("spawner", PROGRAMS / "many_processes.c")
