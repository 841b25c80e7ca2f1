"""c2c, on recordings of hardware's samples with known contents."""

import json
import re

import pytest

import accesses as a
from accesses import HEAP, HITM, L1, L3, LOAD, STORE
from support import PERF, run


def c2c(perch, *words):
    return json.loads(perch("c2c", "report", "--json", *words))


CONTENTION = (
    [(100, 0x10, 0x00, 200, LOAD | L3 | HITM), (101, 0x20, 0x08, 0, STORE | L1)] * 5
    + [(100, 0x30, 0x40, 300, LOAD | a.REMOTE_CACHE | HITM), (101, 0x40, 0x40, 0, STORE | L1)] * 4
    + [(100, 0x50, 0x80, 100, LOAD | L3 | HITM)]
    + [(100, 0x60, 0x100, 40, LOAD | L3), (101, 0x60, 0x100, 40, LOAD | L3)] * 9
)


@pytest.mark.threaded
def test_lines_are_ranked_by_hitms(perch):
    a.sampled("cpu/mem-loads/P", CONTENTION, "<").write()

    def ranking(*words):
        return [
            (int(line["address"], 16) - HEAP, line["sharing"], line["percent"])
            for line in c2c(perch, *words)["lines"]
        ]

    assert ranking() == [(0, "false", 50), (0x40, "true", 40), (0x80, "unknown", 10)]
    assert ranking("-d", "rmt") == [(0x40, "true", 100)]
    assert ranking("--double-cl") == [(0, "both", 90), (0x80, "unknown", 10)]
    assert ranking("--show-all")[3:] == [(0x100, "none", 0)]
    reader, writer = c2c(perch)["lines"][0]["sides"]
    assert (
        reader["offset"],
        reader["tid"],
        reader["access"],
        reader["local_hitm"],
        reader["load_cycles"],
    ) == (0, 100, "read", 5, 1000)
    assert (writer["offset"], writer["tid"], writer["access"], writer["stores"]) == (
        8,
        101,
        "write",
        5,
    )
    assert [side["samples"] for side in c2c(perch, "-c", "pid")["lines"][1]["sides"]] == [8]
    assert f"0 50.00% false sharing {HEAP:#x} 10 5 0 200 2 [heap]" in perch.lines("c2c", "report")
    assert perch.lines("c2c", "report", "--stats") == []


def test_perf_counts_the_same_hitms(perch):
    a.sampled("cpu/mem-loads/P", CONTENTION, "<").write()
    # For source lines, perf writes to an addr2line that has exited, and may die of it.
    theirs = run(
        "unshare", "-m", PERF, "c2c", "report", "--stats", "-i", "perf.data", restore_signals=False
    ).stdout
    ours = perch("c2c", "report", "--stats")
    for label in (
        "Total records",
        "Load Operations",
        "Store Operations",
        "Load Local HITM",
        "Load Remote HITM",
    ):
        assert (
            re.search(rf" {label} +: +(\d+)", ours)[1]
            == re.search(rf" {label} +: +(\d+)", theirs)[1]
        )
