"""c2c, on recordings of hardware's samples with known contents."""

import json
import re

import pytest

import accesses as a
from accesses import HEAP, HITM, L1, L3, LOAD, STORE
from perfdata import IN_USER, Event, Recording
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


def sides(perch, *words):
    """The lines of text from the first cache line's sides on."""
    lines = perch.lines("c2c", "report", *words)
    return lines[next(i for i, line in enumerate(lines) if line.startswith("Line 0")) + 1 :]


def write_on_two_nodes():
    """Thread 100 loads on CPUs 0, 1, 1 and 2, of which the last is on node 1. Thread 101 stores."""
    recording = a.start(Recording([Event("cpu/mem-loads/P", a.FIELDS, type=4, precision=2)]))
    recording.features[7] = recording.pack("II", 4, 4)
    recording.features[14] = recording.pack("I", 2) + b"".join(
        recording.pack("IQQ", node, 1, 1) + recording.string(cpus)
        for node, cpus in enumerate(["0-1", "2-3"])
    )
    common = dict(time=1, ip=a.CODE, weight=9)
    for cpu in (0, 1, 1, 2):
        recording.sample(cpu=cpu, addr=HEAP, data_src=LOAD | L3 | HITM, **common)
    recording.sample(tid=101, cpu=3, addr=HEAP + 8, data_src=STORE | L1, **common)
    recording.write()


@pytest.mark.parametrize(
    "words, reader, writer",
    [
        ([], "0,1", "1"),
        (["-N"], "0{2 75.0% n/a} 1{1 25.0% n/a}", "1{1 n/a 100.0%}"),
        (["--node-info", "-N"], "0{0-1} 1{2}", "1{3}"),
    ],
)
def test_numa_nodes(perch, words, reader, writer):
    write_on_two_nodes()
    assert [line.rpartition(" app ")[2] for line in sides(perch, *words)] == [reader, writer]
    assert c2c(perch, *words)["lines"][0]["sides"][0]["nodes"] == [
        {"node": 0, "cpus": [0, 1], "contended": 3, "stores": 0},
        {"node": 1, "cpus": [2], "contended": 1, "stores": 0},
    ]


def test_each_side_has_its_callers(perch):
    recording = a.start(Recording([Event("cpu/mem-loads/P", a.FIELDS + " chain", type=4)]))
    for tid, caller, source in [(100, 0x100, LOAD | HITM)] * 3 + [
        (100, 0x200, LOAD | HITM),
        (101, 0x300, STORE),
    ]:
        place = dict(ip=a.CODE + 16, chain=[IN_USER, a.CODE + 16, a.CODE + caller])
        recording.sample(tid=tid, time=1, addr=HEAP + tid - 100, data_src=source, **place)
    recording.write()

    def graphs(*words):
        return [line for line in sides(perch, *words) if "[heap]" not in line and line != "|"]

    assert graphs() == ["---0x10", "|--75.00%--0x100", "--25.00%--0x200", "---0x10", "0x300"]
    assert graphs("-g", "folded,50,caller,count") == ["3 0x100;0x10", "1 0x300;0x10"]
    assert graphs("--call-graph", "none") == []
    assert "--json" in perch.refusal("c2c", "report", "-g", "--json")
    a.sampled("cpu/mem-loads/P", CONTENTION).write()
    assert "has no stacks" in perch.refusal("c2c", "report", "-g")
