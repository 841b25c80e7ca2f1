"""lock: owners, cgroups, and the options that shape its tables."""

import json
import os
from pathlib import Path

import pytest

import synthetic_kernel
import tracepoints
from support import run
from synthetic_kernel import kernel_recording, stack

READ, WRITE, MUTEX = 2, 4, 32
DOOR, BOOK, TASK = 0xD000, 0xB000, 0x7700
WAITS = ["lock:contention_begin", "lock:contention_end"]
OWNERS = ["perch_1:mutex_owner", "perch_1:rwsem_owner"]
OWNER_FIELDS = "ulong lock, ulong owner, pid near_pid, name near_comm, ulong owner_again"
CGROUP_RECORD = 19
MACHINE = ("<", 8, "x86_64")


class Locks(tracepoints.Traced):
    cgroup = 0

    def __init__(self, names, machine, fields):
        super().__init__(names, machine, f"{fields} cgroup")

    def layout(self, name):
        self.types.update(pid=("u8 {}[11]", "11s"), name=("u8 {}[23]", "23s"))
        return super().layout(name)

    def sample(self, *words, **values):
        super().sample(*words, cgroup=self.cgroup, **values)

    def name_cgroup(self, number, name):
        self.add(CGROUP_RECORD, self.pack("Q", number) + name.encode().ljust(32, b"\0"))

    def wait(self, start, length, by, lock=DOOR, flags=MUTEX, caller=("open_door",), cpu=0):
        chain = stack("__mutex_lock", *caller)
        self.hit("contention_begin", start, by, cpu, chain, lock_addr=lock, flags=flags)
        self.hit("contention_end", start + length, by, cpu, chain, lock_addr=lock)

    def owned(self, kind, time, by, lock, tid, comm, flags=0, again=None):
        """As a probe reads a task through a pointer that has flags in its low bits."""
        before = b"\xee" * (7 - flags)
        word = (TASK if tid else 0) | flags
        self.hit(
            f"{kind}_owner",
            time,
            by,
            chain=[],
            lock=lock,
            owner=word,
            owner_again=again or word,
            near_pid=before + self.pack("i", tid),
            near_comm=before + comm,
        )


@pytest.fixture
def new_recording(perch, monkeypatch):
    monkeypatch.setattr(synthetic_kernel, "Traced", Locks)
    for name in OWNERS:
        monkeypatch.setitem(tracepoints.FORMATS, name, (OWNER_FIELDS,))
    return kernel_recording


@pytest.fixture
def rows(perch):
    return lambda *words: perch.lines("lock", "--kallsyms", "kallsyms", "-q", *words)


@pytest.fixture
def waits(new_recording):
    recording = new_recording(WAITS, MACHINE)
    for number, name in enumerate(["/", "/web", "/web/api", "/webcam"], 1):
        recording.name_cgroup(number, name)
    for tid, name in (1, "porter"), (2, "reader"):
        recording.comm(name, tid)
    recording.cgroup = 2
    recording.wait(0, 5000, 1, caller=("open_door", "__alloc_pages"))
    recording.cgroup = 3
    recording.wait(6000, 400, 2, caller=("open_door", "read_book"), cpu=1)
    recording.cgroup = 4
    recording.wait(7000, 30, 2, BOOK, READ, ("read_book",))
    recording.cgroup = 9
    recording.wait(8000, 2, 2, BOOK, READ, ("read_book",))
    recording.wait(9000, 1, 2, BOOK, READ, ("read_book",))
    recording.write()


@tracepoints.machines
def test_owners(perch, new_recording, rows, machine):
    recording = new_recording(WAITS + OWNERS, machine)
    for number, flags in enumerate([0, 1, 5]):
        recording.owned("mutex", 1000 * number, 1, DOOR, 70, b"hog", flags)
        recording.wait(1000 * number + 1, 100, 1)
    recording.owned("rwsem", 4000, 2, BOOK, 71, b"scribe\x1b", flags=2)
    recording.wait(4001, 200, 2, BOOK, READ)
    recording.wait(4500, 1, 2, BOOK, READ)  # no probe saw this one
    for time, (kind, lock, tid, extra) in enumerate(
        [
            ("rwsem", BOOK, 72, {"flags": 1}),  # readers share it
            ("mutex", BOOK, 0, {"flags": 1}),  # it was just released
            ("mutex", BOOK, 72, {"again": TASK + 8}),  # it changed hands meanwhile
            ("mutex", DOOR, 72, {}),  # another lock
        ],
        5,
    ):
        recording.owned(kind, 1000 * time, 2, lock, tid, b"wrong", **extra)
        recording.wait(1000 * time + 1, 1, 2, BOOK, WRITE)
    recording.write()
    expected = ["3 70 hog", "1 71 scribe\\x1b", "5 -1 [unknown]"]
    assert rows("contention", "--lock-owner", "-F", "contended") == expected
    assert rows("contention", "-o", "-t", "-F", "contended") == expected
    unknown = json.loads(perch("lock", "contention", "-o", "--json"))["rows"][-1]
    assert (unknown["tid"], unknown["comm"], unknown["total_wait_ns"]) == (None, None, 5000)


def test_cgroups(perch, waits, rows):
    counted = "contention", "-F", "contended"
    assert rows(*counted, "--lock-cgroup") == ["1 /web", "1 /web/api", "1 /webcam", "2 [unknown]"]
    assert rows(*counted, "--cgroup-filter", "/web") == ["2 mutex open_door+0x4"]
    assert rows(*counted, "--lock-cgroup", "-G", "web/api/,/sys/fs/cgroup/webcam") == [
        "1 /web/api",
        "1 /webcam",
    ]
    assert "left out 2 waits in cgroups" in perch.run("lock", "contention", "-t", "-G", "/").stderr


@pytest.mark.parametrize(
    "words, expected",
    [
        ("contention -F contended", ["2 mutex open_door+0x4", "3 rwsem:R read_book+0x4"]),
        ("contention -F contended --stack-skip 1 -E 1", ["1 mutex __alloc_pages+0x4"]),
        ("contention -F contended --pid 1", ["1 mutex open_door+0x4"]),
        ("contention -F contended --tid 1", ["1 mutex open_door+0x4"]),
        ("contention -F contended --time 1.0065,", ["3 rwsem:R read_book+0x4"]),
        (
            "contention -F contended --verbose -E 1",
            ["1 mutex open_door+0x4", "0xc0000304 open_door+0x4", "0xc0000504 __alloc_pages+0x4"],
        ),
        (
            "contention -F contended -v --max-stack 1 -E 1",
            ["2 mutex open_door+0x4", "0xc0000304 open_door+0x4"],
        ),
        ("report --threads --field contended", ["reader 4", "porter 1"]),
        ("report -t -F contended --key wait_total --entries 1", ["porter 1"]),
        ("report -t -F contended --time 1.0065,", ["reader 3"]),
        ("info --threads", ["Thread ID: comm", "1: porter", "2: reader"]),
        ("info --map --csv", ["address,name", "0xd000,", "0xb000,"]),
    ],
)
def test_what_a_table_has(waits, rows, words, expected):
    assert rows(*words.split()) == expected


def test_names_from_a_vmlinux(perch, waits):
    functions = (
        f".globl {name}; .type {name}, %function; {name}: .skip 256; .size {name}, 256\n"
        for name in synthetic_kernel.FUNCTIONS
    )
    Path("kernel.s").write_text("".join(functions))
    perch.compile("vmlinux", "kernel.s", "-nostdlib", "-static", "-e_stext")
    assert "open_door+0x4" in perch("lock", "contention", "--vmlinux", "vmlinux")


def test_locks_of_one_name(new_recording, rows, monkeypatch):
    names = ["lock:lock_contended", "lock:lock_acquired"]
    for name in names:
        monkeypatch.setitem(tracepoints.FORMATS, name, ("text name, ulong lockdep_addr",))
    recording = new_recording(names, MACHINE)
    # Traced.hit has a parameter of this field's name.
    recording.layout = lambda _: [
        *(field.split() for field in tracepoints.COMMON.split(", ")),
        ("text", "label"),
        ("ulong", "address"),
    ]
    for time, event in enumerate(["lock_contended", "lock_acquired"] * 2):
        recording.hit(event, time, 1, chain=[], label=b"inode", address=DOOR + time // 2)
    recording.write()
    assert rows("report", "-F", "contended") == ["inode 1", "inode 1"]
    assert rows("report", "-F", "contended", "--combine-locks") == ["inode 2"]


@pytest.mark.parametrize("subcommand", ["contention", "report", "info", "script"])
def test_dumping(perch, waits, subcommand):
    assert perch("lock", "--dump-raw-trace", subcommand).count("PERF_RECORD_SAMPLE") == 10


@pytest.mark.parametrize("subcommand", ["contention", "report", "info"])
def test_input_and_output(perch, waits, subcommand):
    expected = perch("lock", subcommand)
    os.rename("perf.data", "theirs")
    os.chown("theirs", 65534, 65534)
    Path("notes").write_text("mine")
    words = "lock", subcommand, "--input", "theirs", "--output", "notes"
    assert "use -f" in perch.refusal(*words, "--clobber")
    assert "is not an output of perch lock" in perch.refusal(*words, "--force")
    assert perch(*words, "--force", "--clobber") == "" and Path("notes").read_text() == expected


def test_a_script_for_perf_collects_the_table_from_standard_error(perch, waits):
    command = f"{perch.path} lock contention -q -t"
    run("sh", "-ec", f"{command} >out 2>errors; {command} >both 2>&1")
    assert Path("out").read_text() == Path("errors").read_text() == Path("both").read_text() != ""
    perch("lock", "contention", "-x", ",", "--output", "errors")
    assert Path("errors").read_text().startswith("# output: ")


def test_refusals(perch, waits):
    for words, cause in [
        ("contention -o", "perch lock --lock-owner record"),
        ("contention -ov", "cannot take an owner's stack"),
        ("contention -o --lock-cgroup", "cannot be used together"),
        ("--lock-owner report", "is for record and contention"),
        ("contention -b --inject-delay 1ms@tasklist_lock true", "perch only watches"),
    ]:
        assert cause in perch.refusal("lock", *words.split())
