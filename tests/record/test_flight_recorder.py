"""`record --overwrite` on a target that keeps starting processes, threads or mappings."""

import glob
import os
import re

import pytest

from support import EACH_CALL, EACH_FOURTH, PROGRAMS, build_id, content, run

SNAPSHOT = "kill -USR2 $PPID; until ls perf.data.2* >/dev/null 2>&1; do sleep 0.01; done"


@pytest.fixture(scope="module")
def churn(recorder):
    return recorder.compile("churn", PROGRAMS / "churn.c", "-pthread")


def count(perch, kind, *words):
    return int(re.search(rf" {kind} events: +(\d+)", perch("report", "--stats", *words))[1])


@pytest.mark.threaded
@pytest.mark.parametrize("switches", [False, True])
def test_what_no_sample_needs_is_dropped_and_the_rest_is_named(perch, perf, known, churn, switches):
    """The oldest samples are of a program that has since been deleted."""
    run("cp", known, "early")
    script = f"./early 8; rm early; {churn} 1500; {known} 8"
    words = ["--overwrite", "-e", EACH_FOURTH, "--call-graph", "dwarf,1024", "-m", "8M"]
    if switches:
        perch("record", *words, "--switch-output", "sh", "-c", f"{SNAPSHOT}; {script}")
        os.rename(max(glob.glob("perf.data.2*")), "perf.data")
    else:
        perch("record", *words, "sh", "-c", script)
    assert count(perch, "FORK") < 50 and count(perch, "MMAP2") < 1000
    expected = ["early", "early", "thread", "child", "known", "known"]
    assert perch.lines("script", "-G", "-F", "comm") == expected
    assert content(perf("script", "-G", "-F", "trace:comm")) == expected
    callers = [stack.split(";")[1] for stack in perch.stacks("--no-inline")]
    assert callers == ["main", "main", "ask", "ask", "main", "main"]
    assert f"{build_id(known)} {perch.home}/early" in perch.lines("buildid-list")


def test_overwritten_samples_release_their_processes(perch, churn):
    words = ["--overwrite", "-e", EACH_CALL, "--call-graph", "dwarf,1024", "-m", "64K"]
    has_lost = "mappings and threads" in perch.run("record", *words, churn, 1500).stderr
    assert count(perch, "FORK") < 1500
    stacks = perch.stacks("--no-inline")
    named = [stack for stack in stacks if not has_lost or "[unknown]" not in stack]
    assert len(stacks) > 40 and all(stack.startswith("syscall;pass_by;") for stack in named)
