"""What record can do only with /proc/kcore, with cgroups of its own, or under an older kernel."""

import re
import shutil

import pytest

from support import EACH_CALL, PROGRAMS, share

COPYING = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=100"]


@pytest.mark.optimised_only
def test_kcore_lets_another_machine_show_the_code(x86_64, perf):
    x86_64("record", "-e", "cs", "true")
    x86_64("record", "--kcore", "-N", "-e", "cpu-clock:k", *COPYING)
    host = x86_64.host
    assert host.lines("evlist", "-i", "perf.data.old") == ["cs"]
    hottest = host.rows("-s", "sym")[0]["keys"]["symbol"]
    listed = host("annotate", "--stdio", hottest)
    assert listed.splitlines()[2:] == x86_64("annotate", "--stdio", hottest).splitlines()[2:]
    assert len(re.findall(r"(?m)^ +[\d.]+ : +ffffffff\w+: +\w", listed)) > 3
    assert hottest in perf("report", "--stdio", "-i", host.home / "perf.data")
    shutil.rmtree(host.home / "perf.data")
    x86_64.shell("sysctl kernel.perf_event_paranoid=1")
    assert "needs root" in x86_64.run("record", "--kcore", "true", user="alice", status=1).stderr
    assert not list(host.home.glob(".perch-*"))


def test_a_cgroup_that_another_process_makes_is_named(x86_64):
    x86_64.compile("known", PROGRAMS / "known.c")
    workload = "echo $$ >pid; until [ -e moved ]; do sleep 0.1; done; exec ./known 5"
    x86_64.shell(
        f"""perch record --all-cgroups -e {EACH_CALL} sh -c '{workload}' &
        until [ -s pid ]; do sleep 0.1; done
        mkdir /sys/fs/cgroup/late; cat pid >/sys/fs/cgroup/late/cgroup.procs
        touch moved; wait; rmdir /sys/fs/cgroup/late"""
    )
    dump = x86_64.host("report", "-D")
    (number,) = re.findall(r"CGROUP cgroup: (\d+) /late", dump)
    assert dump.count(f"... cgroup: {number}\n") == 5


def test_an_older_kernel_takes_deferred_stacks_at_once(x86_64):
    x86_64.compile("known", PROGRAMS / "known.c", "-fno-omit-frame-pointer")
    said = x86_64.run("record", "-e", EACH_CALL, "--call-graph", "fp,defer", "./known", "40").stderr
    assert said.count("deferring them needs Linux 6.19") == 1
    assert share(x86_64.stacks("--no-inline"), "syscall;.*libc_start") == 100


def test_the_recorder_can_leave_out_its_own_hits(x86_64):
    def commands(*options):
        x86_64("record", "-aN", "-e", "syscalls:sys_enter_ppoll", *options, "sleep", "0.3")
        return x86_64.host.run("script", "-F", "comm").stdout

    assert "perch" in commands() and "perch" not in commands("--exclude-perf")
