"""The options that choose what trace shows and sums up."""

import json
import os
import re
from pathlib import Path

import pytest

from perfdata import KERNEL, padded
from support import PROGRAMS, background, content
from tracepoints import Traced

CALLS = ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]
READ, CLOSE, GETPID = 0, 3, 39
CGROUP_RECORD = 19


@pytest.fixture(scope="module")
def calls(recorder):
    return recorder.compile("calls", PROGRAMS / "calls.c", "-pthread")


def call(recording, number, time, thread=100, result=0, duration=1):
    recording.hit("sys_enter", time, thread, id=number, args=[3])
    recording.hit("sys_exit", time + duration, thread, id=number, ret=result)


@pytest.fixture
def recording(perch):
    recording = Traced([*CALLS, "kvm:kvm_entry", "kvm:kvm_exit"])
    call(recording, READ, 0, duration=5)
    recording.hit("kvm_entry", 10, 100)
    call(recording, CLOSE, 20, result=-9)
    recording.hit("kvm_exit", 30, 100)
    call(recording, GETPID, 40, thread=200)
    return recording.write()


def names(text):
    return " ".join(re.findall(r"/\d+ (?:\w+:)?(\w+)\(", text))


@pytest.mark.parametrize(
    "options, shown",
    [
        ("--expr close,read", "read close"),
        ("--failure -e close,read", "close"),
        ("--no-syscalls", "kvm_entry kvm_exit"),
        ("--syscalls -e kvm:kvm_exit", "read close kvm_exit getpid"),
        ("--filter-pids 100", "getpid"),
        ("--switch-on kvm:kvm_entry", "close kvm_exit getpid"),
        ("--switch-off kvm:kvm_exit", "read kvm_entry close"),
        ("--switch-off kvm:kvm_exit --show-on-off-events", "read kvm_entry close kvm_exit"),
        ("--switch-on kvm:kvm_entry --switch-off kvm:kvm_exit", "close"),
        ("-s", ""),
    ],
)
def test_choosing_lines(perch, recording, options, shown):
    assert names(perch("trace", "-i", recording, *options.split())) == shown


def test_summaries(perch, recording):
    def rows(*options):
        text = perch("trace", "-i", recording, *options)
        return re.findall(r"(?m)^   (\w+) +\d.*%$", text), bool(names(text))

    assert rows("--max-summary", "1") == (["getpid", "read"], False)
    assert rows("--bpf-summary") == (["getpid", "read", "close"], False)
    assert rows("--no-bpf-summary") == ([], True)
    assert rows("-s", "--summary-mode", "total")[0][0] == "read"
    assert "--all-cgroups" in perch.refusal("trace", "-i", recording, "--summary-mode=cgroup")


def test_a_summary_for_each_cgroup(perch):
    class InCgroups(Traced):
        def sample(self, event=0, mode=KERNEL, **values):
            super().sample(event, mode, cgroup=self.cgroup, **values)

    recording = InCgroups(CALLS, fields="ip tid time id cpu period raw cgroup")
    for time, (thread, recording.cgroup) in enumerate([(100, 5), (200, 5), (100, 6), (100, 5)]):
        call(recording, READ, 10 * time, thread)
    recording.side(CGROUP_RECORD, recording.words([5]) + padded("/web\x1b"), time=2 * 10**9)
    words = ["trace", "-i", recording.write(), "--summary-mode=cgroup"]
    assert [line for line in perch.lines(*words) if "cgroup" in line] == [
        "cgroup id:6, 2 events, 25.0%",
        r"cgroup /web\x1b, 6 events, 75.0%",
    ]
    rows = json.loads(perch(*words, "--json"))["threads"]
    assert [(row["cgroup"], row["calls"][0]["count"]) for row in rows][0] == ("id:6", 1)


def test_its_own_cgroup(perch):
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    text = perch.run("trace", "--summary-mode=cgroup", "true").stderr
    assert re.search(r"cgroup (\S+),", text)[1] in [line.split(":", 2)[2] for line in lines]


def test_another_users_recording(perch, recording):
    os.chown(recording, 12345, 12345)
    assert "not owned" in perch.refusal("trace", "-i", recording)
    assert "getpid" in perch("trace", "-i", recording, "-f")


def test_a_filter_and_a_limit_for_one_event(perch, calls):
    def trace(*options):
        return content(perch.run("trace", *options, calls, "files").stderr)

    (line,) = trace("-e", "syscalls:sys_enter_mmap", "--filter", "len == 12288 && flags == 0x22")[
        -1:
    ]
    assert "len: 12288, prot: READ|WRITE, flags: PRIVATE|ANONYMOUS, fd: -1" in line
    assert len(trace("-e", "syscalls:sys_enter_close", "--filter", "fd != 3")) == 0
    assert len(trace("-e", "syscalls:sys_enter_close/nr=2/")) == 2


def test_depths_of_stacks(perch, calls):
    def frames(*options):
        text = perch.run("trace", "-e", "lseek", *options, calls, "files").stderr
        return re.findall(r"(?m)^ {30,}\S+ \((.*)\)$", text), "lseek(" in text

    assert len(frames("--max-stack", "2")[0]) == 2
    assert frames("--min-stack", "100") == ([], False)
    assert "kernel" in frames("--kernel-syscall-graph")[0][0]


def test_verbose_faults_name_the_binary(perch, calls):
    text = perch.run("trace", "-v", "--no-syscalls", "-F", "min", calls, "files").stderr
    assert f"minfault [{calls}@" in text


def test_a_delay(perch):
    assert "brk(" not in perch.run("trace", "-D", "60000", "-e", "brk", "true").stderr


def test_small_buffers_are_refused_for_large_copies(perch):
    assert "cannot hold" in perch.refusal("trace", "-m", "1", "--stack-copy", "8192", "true")


def test_running_time(perch):
    assert re.search(
        r"events, 100.0%, [\d.]+ msec", perch.run("trace", "-s", "--sched", "true").stderr
    )


def test_a_small_buffer_loses_events_and_says_so(perch):
    script = "kill -STOP $PPID; dd if=/dev/zero of=/dev/null bs=1 count=100; kill -CONT $PPID"
    text = perch.run("trace", "-m", "2", "-s", "--json", "sh", "-c", script).stderr
    assert int(re.search(r'"lost_samples": ?(\d+)', text)[1]) > 100


def test_a_recordings_process_is_not_the_running_one_of_that_id(perch):
    with background("sh", "-c", "while sleep 0.05; do :; done") as running:
        recording = Traced(CALLS)
        recording.hit("sys_enter", 0, running.pid, id=110, args=[])
        recording.hit("sys_exit", 1, running.pid, id=110, ret=77)
        text = perch("trace", "-i", recording.write(), "-p", running.pid, "--max-events", "1")
    assert re.search(r"getppid\(\) += 77", text)


@pytest.mark.parametrize("option", ["--sort-events", "--proc-map-timeout=1"])
def test_options_with_no_effect(perch, option):
    recording = Traced(CALLS)
    recording.hit("sys_exit", 1, 100, id=110, ret=77)
    recording.hit("sys_enter", 0, 100, id=110, args=[])
    path = recording.write()
    text = perch("trace", "-i", path, option)
    assert text == perch("trace", "-i", path) and "ms): " in text
