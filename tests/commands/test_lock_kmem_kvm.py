"""Waits for locks, allocations and exits from guests. Real KVM is tried in the guest."""

import json
import os
from pathlib import Path

import pytest

from perfdata import IN_KERNEL, KERNEL
from support import PROGRAMS, run
from tracepoints import Traced, machines

SPIN, READ, MUTEX = 1, 2, 32
TEXT = 0xC0000000
FUNCTIONS = [
    "_stext",
    "__mutex_lock",
    "down_read",
    "open_door",
    "read_book",
    "__alloc_pages",
    "_etext",
]
AT = {name: TEXT + 0x100 * number + 4 for number, name in enumerate(FUNCTIONS)}


def kernel_recording(names, machine):
    Path("kallsyms").write_text("".join(f"{at - 4:x} T {name}\n" for name, at in AT.items()))
    recording = Traced(names, machine, "ip tid time id cpu period chain raw")
    recording.mmap("[kernel.kallsyms]_stext", TEXT, 0x1000, TEXT, pid=-1, mode=KERNEL)
    return recording


def stack(*names):
    return [IN_KERNEL, *(AT[name] for name in names)]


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


@machines
def test_allocations(perch, machine):
    recording = kernel_recording(
        ["kmem:kmalloc", "kmem:kfree", "kmem:mm_page_alloc", "kmem:mm_page_free"], machine
    )
    for number in range(10):
        recording.hit(
            "kmalloc",
            number,
            1,
            call_site=AT["open_door"],
            ptr=0xA000 + 128 * number,
            bytes_req=96,
            bytes_alloc=128,
            node=-1,
        )
    for number in range(7):
        recording.hit("kfree", 20 + number, 1, cpu=int(number < 2), ptr=0xA000 + 128 * number)
    recording.hit(
        "kmalloc", 30, 1, call_site=AT["read_book"], ptr=0xA000, bytes_req=8, bytes_alloc=8, node=-1
    )
    recording.hit("kfree", 31, 1, ptr=0xA000)
    recording.hit("kfree", 32, 1, ptr=0xF000)
    for number in range(3):
        recording.hit(
            "mm_page_alloc",
            40 + number,
            1,
            pfn=4 * number + 4,
            order=2,
            chain=stack("__alloc_pages", "read_book"),
        )
    recording.hit("mm_page_free", 50, 1, pfn=8, order=2)
    recording.write()

    words = ["kmem", "stat", "--kallsyms", "kallsyms", "--caller"]
    lines = perch.lines(*words)
    assert lines[3:5] == [
        "open_door+0x4 | 1280/128 | 960/96 | 10 | 2 | 25.000% | 384 | 3",
        "read_book+0x4 | 8/8 | 8/8 | 1 | 0 | 0.000% | 0 | 0",
    ]
    assert "Net total bytes allocated: 384" in lines and "read_book" not in perch(*words, "--live")
    (row,) = json.loads(perch(*words, "--page", "--json"))["pages"]["callers"]
    assert (row["caller"], row["count"], row["live_bytes"]) == ("read_book+0x4", 3, 2 * 4 * 4096)


def test_real_allocations(perch):
    perch.compile("allocate", PROGRAMS / "allocate.c")
    os.mkfifo("pipe")
    run(
        "unshare",
        "-i",
        "sh",
        "-c",
        f"{perch.path} kmem --slab --page record --no-all-cpus ./allocate 3<>pipe",
    )
    result = json.loads(perch("kmem", "stat", "--slab", "--page", "--caller", "--json"))
    (messages,) = [row for row in result["slabs"]["callers"] if "load_msg" in row["caller"]]
    (pages,) = [row for row in result["pages"]["callers"] if "pipe_write" in row["caller"]]
    assert (messages["count"], messages["live_count"], pages["count"], pages["live_count"]) == (
        100,
        30,
        12,
        12,
    )


@machines
def test_exits_from_a_guest(perch, machine):
    recording = Traced(["kvm:kvm_exit", "kvm:kvm_entry", "kvm:kvm_pio"], machine)
    for number in range(3):
        recording.hit("kvm_exit", 100 * number, 7, exit_reason=30, isa=1)
        recording.hit("kvm_pio", 100 * number + 2, 7, rw=1, port=0x3F8)
        recording.hit("kvm_entry", 100 * number + 10 * (number + 1), 7)
    recording.hit("kvm_exit", 1000, 8, exit_reason=12, isa=1, vcpu_id=1)
    recording.hit("kvm_entry", 1140, 8, vcpu_id=1)
    recording.write("perf.data.guest")

    def rows(*words):
        return [line.split(" (")[0] for line in perch.lines("kvm", "stat", "report", *words)[2:-1]]

    port, halt = (
        "IO 3 75.00% 30.00% 10.00us 30.00us 20.00us",
        "HLT 1 25.00% 70.00% 140.00us 140.00us 140.00us",
    )
    assert rows() == [port, halt] == rows("-k", "time")[::-1]
    assert rows("--vcpu", "1") == ["HLT 1 100.00% 100.00% 140.00us 140.00us 140.00us"]
    assert rows("--event", "ioport") == ["0x3f8:POUT 3 100.00% 100.00% 8.00us 28.00us 18.00us"]
    assert "no such exits" in perch.refusal("kvm", "stat", "report", "--vcpu", "2")


def test_recordings_of_something_else(perch):
    perch.record("true")
    for words, remedy in (
        ("lock report", "lock record"),
        ("kmem stat", "kmem --slab record"),
        ("kvm stat report", "kvm stat record"),
    ):
        assert f"'perch {remedy}'" in perch.refusal(*words.split(), "-i", "perf.data")
