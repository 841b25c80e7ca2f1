"""kmem: the kernel's allocations."""

import json
import os


from support import PROGRAMS, run
from synthetic_kernel import AT, kernel_recording, stack
from tracepoints import machines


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

    def names(*options):
        return [line.split()[0] for line in perch.lines(*words[:-1], *options) if "%" in line[:-1]]

    assert names("--caller", "-l", "1") == ["open_door+0x4"]
    assert names("--caller", "-s", "callsite") == ["read_book+0x4", "open_door+0x4"]
    assert names("--caller", "--raw-ip")[0] == hex(AT["open_door"])
    assert names("--caller", "--time", "1.00003,") == ["read_book+0x4"]
    assert "0xa480" in names("--alloc")
    assert set(json.loads(perch(*words, "--slab", "--page", "--json"))) >= {"slabs", "pages"}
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


def test_a_recording_of_something_else(perch):
    assert "'perch kmem --slab record'" in perch.refusal("kmem", "stat", "-i", perch.record("true"))
