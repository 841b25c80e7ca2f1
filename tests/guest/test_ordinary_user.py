"""What an ordinary user gets at each level of paranoia, and is told of the rest."""

import re

import pytest

from support import PROGRAMS, share, stat_rows

pytestmark = pytest.mark.optimised_only


@pytest.mark.parametrize(
    "level, words, message",
    [
        (3, "record true", "is 3, and any measuring needs 2 or less"),
        (3, "stat true", "kernel.perf_event_paranoid=2"),
        (2, "stat -e cs:k true", "measuring the kernel needs 1 or less"),
        (2, "record -e cs true", "measuring the kernel needs 1 or less"),
        (2, "stat -e msr/tsc/ true", "kernel.perf_event_paranoid=1"),
        (2, "record --phys-data true", "physical addresses needs 1"),
        (1, "record -a true", "whole CPUs needs 0 or less"),
        (2, "stat -G / true", "kernel.perf_event_paranoid=0"),
        (-1, "record --namespaces true", "CAP_PERFMON"),
        (2, "stat -p 1 true", "belongs to user 0"),
        (2, "stat -e sched:sched_switch true", "tracefs"),
        (2, "record -m 64M true", "locked memory"),
    ],
)
def test_the_cause_of_a_refusal_is_named(x86_64, level, words, message):
    x86_64.shell(f"sysctl kernel.perf_event_paranoid={level}")
    assert message in x86_64.run(*words.split(), user="alice", status=1).stderr


def test_events_stacks_and_rings_shrink_to_what_is_allowed(x86_64):
    x86_64.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=500")
    x86_64.shell("sysctl kernel.perf_event_paranoid=2 kernel.perf_event_mlock_kb=128")
    x86_64.shell(
        "ulimit -l 0; perch record -F 200 --call-graph dwarf -o perf.data ./app", user="alice"
    )
    assert x86_64.lines("evlist", user="alice") == ["cpu-clock:u"]
    assert share(x86_64.host.stacks("-f", "--no-inline"), "^leaf;middle;outer;main;") > 70
    assert x86_64.counts("-e", "faults", "true", user="alice")["faults:u"] > 0
    assert "happen in the kernel" in x86_64.run("stat", "true", user="alice").stderr


@pytest.mark.parametrize("level", [1, 2])
def test_waits_have_stacks_where_the_kernel_allows(x86_64, level):
    x86_64.compile("app", PROGRAMS / "waits.c")
    x86_64.shell(f"sysctl kernel.perf_event_paranoid={level}")
    log = x86_64.run("record", "--off-cpu", "-F", "200", "./app", "10", "500", user="alice").stderr
    report = x86_64("report", "--wall", user="alice")
    assert re.search(r"sleeping +0\.[5-9]\d+ s", report)
    assert "[.] nap" in report and ("only long waits will have stacks" in log) == (level == 2)


def test_the_smallest_fix_is_enough(x86_64):
    x86_64.shell("sysctl kernel.perf_event_paranoid=0")
    assert x86_64.counts("-a", "-e", "faults", "true", user="alice")["faults"] > 0


def test_the_advice_on_tracefs_works(x86_64):
    x86_64.shell("sysctl kernel.perf_event_paranoid=1")
    words = ["-e", "sched:sched_switch", "sleep", "0.01"]
    advice = x86_64.run("stat", *words, user="alice", status=1).stderr
    mount = re.search(r"root run: (.*)\)", advice)[1].replace("YOUR_GROUP", "$(id -g alice)")
    as_alice = "setpriv --reuid alice --regid alice --clear-groups"
    script = f"{mount} && {as_alice} perch stat -j {' '.join(words)}"
    assert stat_rows(x86_64.execute("unshare", "-m", "sh", "-c", script).stderr)[0]["value"] > 0


def test_perch_test_tells_root_and_a_user_apart(x86_64):
    def verdicts(user):
        lines = x86_64.lines("test", user=user)
        return {line.split()[1]: line for line in lines}

    x86_64.shell("sysctl kernel.perf_event_paranoid=2")
    root, alice = verdicts("root"), verdicts("alice")
    for name in ("kernel", "kernel-names", "tracepoints", "whole-system", "cgroups"):
        assert (
            root[name].startswith("ok") and alice[name].startswith("NO") and "sudo" in alice[name]
        )
    assert (
        alice["sampling"].startswith("ok") and "no hardware counters" in root["hardware-counting"]
    )
