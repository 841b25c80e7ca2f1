"""report --tasks, --mmaps and --threads."""

import json

import pytest

from perfdata import COMM, Event, Recording, padded

READ, EXEC, FORMAT_ID = 8, 1 << 13, 4


@pytest.fixture
def family(perch):
    """A shell has a thread, a child that goes on as it is, and a child that calls exec."""
    recording = Recording()
    recording.comm("sh")
    recording.mmap("/bin/sh", 0x1000, 0x3000, inode=7)
    recording.mmap("/lib/\x1b.so", 0x2000, 0x1000, build_id="ab" * 20, time=1, flags=1)
    recording.fork(300, 100, time=2)
    recording.fork(200, 100, time=3)
    recording.fork(100, 100, tid=400, time=4)
    recording.side(COMM, recording.pack("ii", 200, 200) + padded("cc"), EXEC, pid=200, time=5)
    recording.mmap("/bin/cc", 0x8000, 0x1000, pid=200, time=6, protection=3)
    recording.sample(pid=900, time=7)
    recording.write()
    return recording


def test_tasks(perch, family):
    assert perch("report", "--tasks").splitlines() == [
        "#      pid      tid     ppid  comm",
        "       100      100       -1 |sh",
        "       100      400      100 | sh",
        "       200      200      100 | cc",
        "       300      300      100 | sh",
        "       900      900       -1 |:900",
    ]


def test_mmaps(perch, family):
    shell = [
        "1000-2000 r-xp 00000000 7 /bin/sh",
        f"2000-3000 r-xs 00000000 {'ab' * 20} /lib/\\x1b.so",
        "3000-4000 r-xp 00002000 7 /bin/sh",
    ]
    assert perch.lines("report", "--mmaps") == [
        *("100 100 -1 |sh", *shell, "100 400 100 | sh"),
        *("200 200 100 | cc", "8000-9000 rw-p 00000000 0 /bin/cc"),
        *("300 300 100 | sh", *shell, "900 900 -1 |:900"),
    ]
    mapping = {"start": "0x8000", "end": "0x9000", "permissions": "rw-p", "offset": "0x0"}
    assert json.loads(perch("report", "--mmaps", "--json"))["tasks"][2] == {
        **{"pid": 200, "tid": 200, "ppid": 100, "comm": "cc", "depth": 1},
        "mappings": [{**mapping, "inode": 0, "path": "/bin/cc"}],
    }


def test_a_reused_id_is_another_task(perch, family):
    family.fork(300, 200, time=8)
    family.write()
    assert perch.lines("report", "--tasks")[2:5] == [
        "200 200 100 | cc",
        "300 300 200 | cc",
        "300 300 100 | sh",
    ]


def test_processes_that_are_each_others_parents_are_listed(perch):
    recording = Recording()
    recording.fork(1, 2)
    recording.fork(2, 1)
    recording.write()
    assert perch.lines("report", "--tasks") == ["2 2 1 |:2", "1 1 2 | :1"]


@pytest.fixture
def counted(perch):
    fields = "identifier ip tid time period"
    recording = Recording(
        [
            Event("cpu-clock", fields, read_format=FORMAT_ID),
            Event("faults", fields, id=2, config=2, read_format=FORMAT_ID),
        ]
    )
    recording.comm("app")
    recording.sample()
    for tid, event, count in (101, 1, 500), (101, 1, 20), (101, 2, 3), (102, 1, 7):
        body = recording.pack("iiQQ", 100, tid, count, event)
        recording.side(READ, body, tid=tid, identifier=event)
    recording.write()
    return recording


def test_counts_of_threads(perch, counted):
    assert perch("report", "-T", "-s", "comm").splitlines()[-3:] == [
        "# PID  TID  cpu-clock  faults",
        "  100  101        520       3",
        "  100  102          7       0",
    ]
    assert perch.lines("report", "--threads", "--pretty", "raw", "--tid", "101") == [
        "100 101 cpu-clock 0 520",
        "100 101 faults 2 3",
    ]
    assert perch.lines("report", "-T", "--csv")[:2] == [
        "pid,tid,event,count",
        "100,101,cpu-clock,520",
    ]


def test_threads_need_their_records(perch, family):
    assert "record with --stat" in perch.refusal("report", "-T")
    assert "--pretty needs --threads" in perch.refusal("report", "--pretty", "raw")
