"""lock: waits for the kernel's locks."""

import json

import pytest

from support import PROGRAMS, run
from synthetic_kernel import kernel_recording, stack
from tracepoints import machines

SPIN, READ, MUTEX = 1, 2, 32


@machines
def test_waits_for_locks(perch, machine):
    recording = kernel_recording(["lock:contention_begin", "lock:contention_end"], machine)
    recording.comm("porter", 1)
    recording.comm("reader", 2)
    door = {"lock_addr": 0xD000, "chain": stack("__mutex_lock", "open_door")}
    book = {"lock_addr": 0xB000, "chain": stack("down_read", "read_book")}
    # A mutex spins first and then sleeps, which is one wait.
    recording.hit("contention_begin", 0, 1, flags=MUTEX | SPIN, **door)
    recording.hit("contention_begin", 100, 1, flags=MUTEX, **door)
    recording.hit("contention_begin", 500, 2, flags=READ, **book)
    recording.hit("contention_end", 700, 2, **book)
    recording.hit("contention_end", 3000, 1, cpu=1, **door)
    recording.hit("contention_begin", 4000, 2, flags=MUTEX, **door)
    recording.hit("contention_end", 5000, 2, **door)
    recording.hit("contention_end", 6000, 1, **book)
    recording.write()

    def rows(*words):
        return perch.lines("lock", "--kallsyms", "kallsyms", "-q", *words)

    mutex, rwsem = "2 4.00 ms 3.00 ms 2.00 ms", "1 200.00 us 200.00 us 200.00 us"
    assert rows("contention") == [f"{mutex} mutex open_door+0x4", f"{rwsem} rwsem:R read_book+0x4"]
    assert (
        rows("con", "-Y", "rwsem")
        == rows("con", "-S", "book")
        == rows("con", "-L", "b000")
        == rows("con")[1:]
    )
    for name, is_unknown in ("rq_lock", True), ("b000", False):
        assert ("matches no lock" in perch.run("lock", "con", "-L", name).stderr) == is_unknown
    assert "does not say which locks are" in perch.refusal("lock", "con", "-L", "mmap_lock")
    assert rows("con", "-C", "0") == rows("con") and rows("con", "-C", "1") == []
    assert rows("con", "-l", "-E", "1") == [f"{mutex} 000000000000d000 (mutex)"]
    assert rows("con", "-t", "-k", "contended", "-F", "contended,wait_total", "-x", ",") == [
        "2, 1200000, 2, reader",
        "1, 3000000, 1, porter",
    ]
    assert rows("report")[0].endswith("d000 2 2 2.00 ms 4.00 ms 3.00 ms 1.00 ms")
    assert json.loads(perch("lock", "report", "--json"))["untimed_waits"] == 1


def test_a_contended_lock(perch, perf):
    perch.compile("contend", PROGRAMS / "contend.c", "-pthread")
    if run("./contend", 1, 0, status=(0, 77)).returncode or "lock:contention_begin" not in perch(
        "list", "lock:*"
    ):
        pytest.skip("needs userfaultfd and the lock tracepoints; the guest has both")
    perch("lock", "record", "./contend", 5, 20)
    perf("lock", "record", "-o", "perfs.data", "./contend", 5, 20)
    for words in [], ["-i", "perfs.data"], ["-b", "./contend", 5, 20]:
        (row,) = json.loads(
            perch("lock", "contention", "--json", "-S", "pipe_ioctl", "-Y", "mutex", *words)
        )["rows"]
        assert (
            row["contended"] == 5
            and row["min_wait_ns"] >= 19 * 10**6
            and row["stack"][0].startswith("pipe_ioctl+")
        )


def test_a_recording_of_something_else(perch):
    assert "'perch lock record'" in perch.refusal("lock", "report", "-i", perch.record("true"))


@machines
def test_mmap_lock_is_the_rwsem_between_its_tracepoints(perch, machine):
    start, returned = "mmap_lock_start_locking", "mmap_lock_acquire_returned"
    waits = ["lock:contention_begin", "lock:contention_end"]
    recording = kernel_recording([*waits, f"mmap_lock:{start}", f"mmap_lock:{returned}"], machine)

    def wait(time, task, address, flags):
        lock = {"lock_addr": address, "chain": stack("down_read", "read_book")}
        recording.hit("contention_begin", time, task, flags=flags, **lock)
        recording.hit("contention_end", time + 10, task, **lock)

    recording.hit(start, 0, 1)
    wait(100, 1, 0xA000, SPIN)  # in an interrupt
    wait(200, 2, 0xB000, READ)
    wait(300, 1, 0xC000, READ)
    recording.hit(returned, 400, 1)
    wait(500, 1, 0xD000, READ)
    recording.write()
    assert perch.lines("lock", "con", "-q", "-l", "-L", "mmap_lock") == [
        "1 10.00 us 10.00 us 10.00 us 000000000000c000 mmap_lock (rwsem:R)"
    ]


def test_mmap_lock_live(perch):
    work = perch.path, *"bench mem mmap -t 4 -l 200 -s 1MB".split()
    perch("lock", "con", "-bl", "-L", "mmap_lock", "--json", "--output", "rows", "--", *work)
    rows = json.loads((perch.home / "rows").read_text())["rows"]
    assert rows and all(row["name"] == "mmap_lock" and "rwsem" in row["type"] for row in rows)
