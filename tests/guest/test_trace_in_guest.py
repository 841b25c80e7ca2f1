"""What `trace` copies with kprobes, and its targets that take a whole system."""

import re
import shlex

import pytest

from support import PROGRAMS

pytestmark = pytest.mark.optimised_only

ANYWHERE = [
    'write(fd: 4, buf: "heap", count: 4)',
    '{sa_family=AF_UNIX, sun_path="nowhere"}',
    'buff: "sent"',
    'upeer_sockaddr: {sa_family=AF_UNIX, sun_path=@"',
]
AT_RETURN = [
    'read(fd: 3, buf: "heap", count: 8)',
    "{st_mode=S_IFIFO|0600, st_size=0, ...}",
    'ubuf: "sent"',
]


def trace_heap(guest):
    guest.compile("structures", PROGRAMS / "structures.c")
    return guest.shell("perch trace ./structures heap 2>&1")


def test_probes_copy_from_the_heap(recent):
    text = trace_heap(recent)
    assert [part for part in ANYWHERE + AT_RETURN if part not in text] == []


def test_an_older_kernel_has_no_arguments_at_a_return(x86_64):
    text = trace_heap(x86_64)
    assert all(part in text for part in ANYWHERE)
    assert re.search(r"read\(fd: 3, buf: 0x\w+, count: 8\)", text)


def test_wide_targets(x86_64):
    x86_64.compile("calls", PROGRAMS / "calls.c", "-pthread")

    def count(options, command):
        text = x86_64.run("trace", "-e", "getppid", *shlex.split(f"{options} -- {command}")).stderr
        return len(re.findall(r"calls/\d+ getppid\(\)", text))

    assert count("-C 0", "taskset -c 1 ./calls spread") == 0
    x86_64.shell("mkfifo /tmp/start /tmp/end")
    x86_64.shell("(cat /tmp/start; ./calls spread; echo >/tmp/end) >/dev/null 2>&1 &")
    assert count("-a", "sh -c 'echo >/tmp/start; cat /tmp/end; rm /tmp/start /tmp/end'") == 930
    x86_64.shell("sleep 100 >/dev/null 2>&1 &", user="alice")
    assert count("-u alice", "./calls spread") == 0
    x86_64.shell("mkdir /sys/fs/cgroup/traced")
    try:
        script = "./calls spread; echo $$ >/sys/fs/cgroup/traced/cgroup.procs; exec ./calls spread"
        assert count("-G traced", f"sh -c '{script}'") == 930
    finally:
        x86_64.shell("rmdir /sys/fs/cgroup/traced")
