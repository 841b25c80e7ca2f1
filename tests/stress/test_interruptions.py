"""A kill at every step of a recording, and a disk that fills at seeded sizes."""

import itertools
import random

import pytest

from interruptions import CALLS, MODES, fill_at, kill_at
from support import PROGRAMS


@pytest.fixture(scope="module")
def killer(recorder):
    return recorder.compile("killer.so", PROGRAMS / "kill_at_call.c", "-shared", "-fPIC")


@pytest.mark.parametrize("mode", MODES)
def test_a_kill_at_any_step(perch, known, killer, mode):
    kept = []
    while kept[-3:] != [None] * 3:  # not every run has as many steps
        kept.append(kill_at(perch, known, killer, mode, len(kept) + 1))
    assert kept[0] == 0 and any(kept)


@pytest.mark.parametrize("mode", MODES)
def test_a_disk_that_fills_at_any_point(perch, known, mode):
    sizes = itertools.chain(range(16), random.Random(mode).sample(range(16, 100), 20), [20000])
    kept = [fill_at(perch, known, mode, pages) for pages in sizes]
    assert kept[0] == 0 and kept[-1] == CALLS
