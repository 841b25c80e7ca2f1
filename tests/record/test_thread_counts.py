"""record --stat and --no-samples."""

import collections
import struct
from pathlib import Path

import pytest

from support import PROGRAMS

READ, SAMPLE = 8, 9


def records(path: str = "perf.data") -> list[tuple[int, bytes]]:
    """The type and the body of each."""
    data = Path(path).read_bytes()
    at, size = struct.unpack_from("QQ", data, 40)
    found, end = [], at + size
    while at < end:
        kind, _, length = struct.unpack_from("IHH", data, at)
        found.append((kind, data[at + 8 : at + length]))
        at += length
    return found


def counts_by_thread() -> dict[int, int]:
    counts: dict[int, int] = collections.Counter()
    for kind, body in records():
        if kind == READ:
            _, tid, value = struct.unpack_from("IIQ", body)
            counts[tid] += value
    # Before its exec, the workload may have ThreadSanitizer's thread, which counts nothing.
    return {tid: count for tid, count in counts.items() if count}


@pytest.mark.threaded
@pytest.mark.parametrize("options", ["--stat", "-s -n", "-s -g --threads", "-s --per-thread"])
def test_every_thread_has_its_own_count(perch, options):
    program = perch.compile("faults", PROGRAMS / "fault_threads.c", "-pthread")
    printed = perch.lines("record", "-e", "faults:u", "-c", "500", *options.split(), program)
    pages = {int(tid): int(count) for tid, count in map(str.split, printed)}
    if "--per-thread" in options:
        pages = {min(pages, key=pages.get): 300}
    counts = counts_by_thread()
    assert counts.keys() == pages.keys()
    assert all(0 <= counts[tid] - pages[tid] < 150 for tid in pages), counts


def test_perf_reads_the_counts(perch, perf):
    program = perch.compile("faults", PROGRAMS / "fault_threads.c", "-pthread")
    perch("record", "-e", "faults:u", "-c", "500", "-s", program)
    rows = [line.split() for line in perf("report", "--stdio", "-T").split("TID")[1].splitlines()]
    assert {int(row[1]): int(row[2]) for row in rows[1:] if len(row) == 3} == counts_by_thread()


@pytest.mark.parametrize("options", ["-n", "--no-samples -g", "-n -F 99 -e cpu-clock,cs"])
def test_no_samples_leaves_the_other_records(perch, options):
    perch("record", "-e", "faults", *options.split(), "true")
    assert SAMPLE not in dict(records())
    assert "MMAP2" in perch("script", "--show-mmap-events")


def test_whole_cpus_are_recorded_without_counts(perch):
    said = perch.run("record", "--dry-run", "-v", "-asdg", "true").stderr
    assert "--stat does not apply" in said and "CALLCHAIN" in said and "inherit_stat" not in said


@pytest.mark.parametrize(
    "options, message",
    [
        ("-s --overwrite", "overwritten"),
        ("-s -e {cs,faults}:S", "modifier S"),
        ("-n -e {cs,faults}:S", "modifier S"),
    ],
)
def test_what_has_no_counts_by_thread_is_refused(perch, options, message):
    assert message in perch.refusal("record", "--dry-run", *options.split(), "true")
