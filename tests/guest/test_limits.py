"""What needs version 2 of cgroups, a whole system, or more descriptors than a host may allow."""

import re

import pytest

import large_recordings as large
from support import EACH_CALL, EACH_FOURTH, PROGRAMS

pytestmark = pytest.mark.optimised_only

OUTER = "/sys/fs/cgroup/outer"


@pytest.fixture
def limited(x86_64):
    """Runs a script in a group, whose parent has a setting."""
    x86_64.shell(
        f"echo +memory +cpu >/sys/fs/cgroup/cgroup.subtree_control; mkdir -p {OUTER}/inner"
    )

    def shell(name, value, script, **options):
        enter = f"echo {value} >{OUTER}/{name}; echo $$ >{OUTER}/inner/cgroup.procs"
        return x86_64.execute("sh", "-ec", f"{enter}; {script}", **options)

    yield shell
    events = x86_64.shell(f"cat {OUTER}/memory.events; rmdir {OUTER}/inner {OUTER}")
    assert "oom_kill 0" in events


@pytest.mark.parametrize("name", ["memory.max", "memory.high"])
def test_readers_keep_to_a_limit_on_memory(x86_64, limited, name):
    large.write_inflating("waiting.data", large.marker, 200)
    large.write_inflating("mapping.data", large.mapping, 200)
    assert (
        "half of the memory"
        in limited(name, "64M", "perch script -i waiting.data", status=1).stderr
    )
    assert "100.00%" in limited(name, "64M", "perch report -i waiting.data").stdout
    assert "out of memory" in limited(name, "64M", "perch report -i mapping.data", status=1).stderr


def test_a_container_sees_only_its_own_group(x86_64, limited):
    large.write_inflating("perf.data", large.marker, 200)
    inside = "umount /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup; perch script"
    script = f"echo $$ >{OUTER}/cgroup.procs; unshare -Cm sh -ec '{inside}'"
    assert "half of the memory" in limited("memory.max", "64M", script, status=1).stderr


def test_workers_keep_to_a_quota(x86_64, limited):
    large.write_inflating("perf.data", large.marker, 1)
    script = "perch stat -i -x, -e sched:sched_process_fork perch report 2>&1 >/dev/null"
    for quota, helpers in [("max", 1), ("50000", 0)]:
        assert f"\n{helpers},,sched:" in "\n" + limited("cpu.max", quota, script).stdout


def test_a_flight_recorder_of_the_whole_system(x86_64):
    x86_64.compile("known", PROGRAMS / "known.c")
    x86_64.compile("churn", PROGRAMS / "churn.c", "-pthread")
    script = "cp known early; ./early 4; rm early; ./churn 600; ./known 4"
    words = ["-a", "--overwrite", "-e", EACH_FOURTH, "--call-graph", "dwarf,1024"]
    x86_64("record", *words, "sh", "-c", script)
    assert int(re.search(r"EXIT events: +(\d+)", x86_64("report", "--stats"))[1]) < 50
    assert x86_64.lines("script", "-G", "-F", "comm") == ["early", "thread", "child", "known"]
    callers = [stack.split(";")[1] for stack in x86_64.stacks("--no-inline")]
    assert callers == ["main", "ask", "ask", "main"]


def test_attaching_to_ten_thousand_threads(x86_64):
    x86_64.compile("many_threads", PROGRAMS / "many_threads.c", "-pthread")
    script = f"""cd $(mktemp -d); mkfifo go done
        {x86_64.home}/many_threads 10000 wait <>go 1<>done &
        read line <done
        perch record -g -e {EACH_CALL} -p $! sh -c 'printf x >go; read line <done' 2>&1
        perch script -G -F comm,tid | sort -u | grep -c member"""
    text = x86_64.shell(script, timeout=900)
    lost = re.search(r"(\d+) samples? w", text)
    assert int(text.split()[-1]) + (int(lost[1]) if lost else 0) == 10000
