"""The mappings of a process are freed after it exits, but never while a sample can need them."""

from pathlib import Path

import pytest

from perfdata import EXIT, Event, Recording
from support import run

FIELDS = "identifier ip tid time cpu period"
SECOND = 10**9


def started(second_event=None, threads=(100,)):
    """Process 100 starts, maps a file, and is sampled there."""
    recording = Recording([Event("cpu-clock", FIELDS, id=1), *filter(None, [second_event])])
    recording.comm("sh", pid=1, time=1)
    recording.fork(100, 1, time=2)
    recording.mmap("/absent/app", 0x1000, 0x1000, pid=100, time=3)
    for tid in threads:
        recording.sample(ip=0x1100, pid=100, tid=tid, time=10, period=1)
    return recording


def exit_and_go_on(recording):
    recording.side(EXIT, recording.pack("IIIIQ", 100, 1, 100, 1, SECOND), pid=100, time=SECOND)
    for second in range(2, 8):
        recording.sample(ip=0x10, pid=1, tid=1, time=second * SECOND, period=1)
        recording.round()


def last_binary(perch, recording):
    recording.round()
    # Through a pipe, each round is a window.
    Path("perf.data").write_bytes(recording.as_pipe())
    script = run("sh", "-c", 'cat perf.data | "$0" script -i - -F pid,ip,dso', perch.path)
    return [line.split()[-1] for line in script.stdout.splitlines() if line.split()[0] != "1"][-1]


def test_a_child_keeps_the_mappings_of_its_parent(perch):
    recording = started()
    recording.fork(200, 100, time=20)
    exit_and_go_on(recording)
    recording.sample(ip=0x1100, pid=200, tid=200, time=9 * SECOND, period=1)
    assert last_binary(perch, recording) == "(/absent/app)"


def test_a_thread_that_only_samples_tell_of_outlives_the_first(perch):
    recording = started(threads=(100, 101))
    exit_and_go_on(recording)
    recording.sample(ip=0x1100, pid=100, tid=101, time=9 * SECOND, period=1)
    assert last_binary(perch, recording) == "(/absent/app)"


@pytest.mark.parametrize(
    "event, time, expected",
    [
        (Event("offcpu-time", FIELDS, id=3, config=10), 2**64 - 2**32, "(/absent/app)"),
        (
            Event("cpu-clock", FIELDS, id=3, flags="sample_id_all write_backward"),
            20,
            "(/absent/app)",
        ),
        (Event("cpu-clock", FIELDS, id=3), 9 * SECOND, "([unknown])"),
    ],
    ids=["off-cpu", "overwrite", "no such sample can be real"],
)
def test_samples_that_perf_writes_at_the_end(perch, event, time, expected):
    recording = started(event)
    exit_and_go_on(recording)
    recording.sample(event=1, ip=0x1100, pid=100, tid=100, time=time, period=1)
    assert last_binary(perch, recording) == expected
