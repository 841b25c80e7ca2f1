"""The output is the same for any number of threads."""

import pytest

from support import ROOT

pytestmark = pytest.mark.threaded


@pytest.fixture(scope="module")
def busy(recorder):
    """Several rounds and windows, with threads, forks, C++ names and tracepoints."""
    recorder.compile("app", ROOT / "bench/workload.cc", "-O1", "-pthread", compiler="g++")
    workload = "./app 0.4 & for i in $(seq 20); do ls /usr/lib | wc; done; wait"
    events = "cpu-clock,sched:sched_switch,timer:hrtimer_start"
    recorder("record", "-e", events, "--call-graph", "dwarf", "-m", "256", "sh", "-c", workload)
    return recorder.home / "perf.data"


@pytest.mark.parametrize(
    "command",
    [
        "report",
        "report --json -s pid,srcline,trace --no-children",
        "script -F +srcline",
        "buildid-list -H",
    ],
)
def test_any_number_of_threads(perch, busy, command):
    one, *others = (perch(*command.split(), "-i", busy, env={"PERCH_THREADS": n}) for n in "127")
    assert one.count("\n") > 3 and others == [one, one]


def test_shares_add_up(perch, busy):
    counts = [row["counts"][0] for row in perch.rows("-g", "none", "-i", busy)]
    assert sum(count["overhead"] for count in counts) == pytest.approx(100)
    assert all(count["overhead"] <= count["overhead_children"] <= 100 for count in counts)


def test_a_wrong_thread_count_is_refused(perch, busy):
    result = perch.run("report", "-i", busy, env={"PERCH_THREADS": "many"}, status=1)
    assert "PERCH_THREADS" in result.stderr
