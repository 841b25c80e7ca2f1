"""Ten thousand threads, launched and attached to."""

import contextlib
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support import EACH_CALL, PROGRAMS, background, run, stat_rows, wait_until

THREADS = 10000
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
METHODS = {"flat": [], "stacks": ["--call-graph", "live"], "waits": ["--off-cpu"]}


@pytest.fixture(scope="module")
def many_threads(recorder):
    return recorder.compile("many_threads", PROGRAMS / "many_threads.c", "-pthread")


@pytest.fixture(scope="module")
def attachable():
    """Fewer, where not even root may have a descriptor for each thread, CPU and event."""
    files = 1 << 20
    if run("prlimit", f"--nofile={files}", "true", status=(0, 1)).returncode:
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return min(THREADS, (files - 1000) // (5 * os.cpu_count()))


@contextlib.contextmanager
def waiting(*words):
    """Gives its id, a command that has it do a round, and the descriptors which that needs."""
    with background(*words, "wait", **PIPES) as process:
        assert process.stdout.read(1)
        pipes = (process.stdin.fileno(), process.stdout.fileno())
        yield process.pid, ["bash", "-c", "printf x >&{}; read -u {}".format(*pipes)], pipes


def check_recording(perch, cap, log, method, threads):
    """Each call is there or counted as lost, and has its own names or none."""
    lost = int((re.search(r"(\d+) samples? w", log) or [0, 0])[1])
    text = perch("script", "-G", "-F", "comm,tid,event,dso,ip")
    calls = [line.split() for line in text.splitlines() if EACH_CALL in line]
    assert len({call[1] for call in calls}) == len(calls) > 0
    assert len(calls) + lost >= threads if method == "waits" else len(calls) + lost == threads
    assert {call[0] for call in calls if call[0][0] != ":"} == {"member"}
    assert "mappings and threads" in log or not any(call[0][0] == ":" for call in calls)
    report = run(*cap, perch.path, "report", "--stdio", "-s", "tid,sym").stdout
    assert {"flat": "syscall", "stacks": "take_part", "waits": "barrier_wait"}[method] in report
    run(*cap, perch.path, "report", "--html", "page.html")
    assert os.path.getsize("page.html") < 10 << 20


@pytest.mark.parametrize("method", METHODS)
def test_recording_them_from_the_start(perch, capped, many_threads, method):
    cap = capped(1024)
    words = ["record", *METHODS[method], "-e", EACH_CALL, many_threads, THREADS]
    check_recording(perch, cap, run(*cap, perch.path, *words, timeout=300).stderr, method, THREADS)


@pytest.mark.parametrize("method", METHODS)
def test_recording_them_as_they_run(perch, capped, many_threads, attachable, method):
    cap = capped(2048)
    with waiting(*cap, many_threads, attachable) as (pid, one_round, pipes):
        words = ["record", *METHODS[method], "-e", EACH_CALL, "-p", pid, *one_round]
        log = run(*cap, perch.path, *words, pass_fds=pipes, timeout=300).stderr
    check_recording(perch, cap, log, method, attachable)


def test_counting_them(perch, capped, many_threads):
    cap = capped(1024)
    stat = [*cap, perch.path, "stat", "-j", "-e", EACH_CALL]
    assert [row["value"] for row in stat_rows(run(*stat, many_threads, THREADS).stderr)] == [
        THREADS
    ]
    with waiting(*cap, many_threads, THREADS) as (pid, one_round, pipes):
        log = run(*stat, "--per-thread", "-p", pid, *one_round, pass_fds=pipes).stderr
    assert [row["value"] for row in stat_rows(log) if row["value"]] == [1] * THREADS


def test_watching_them(perch, capped, many_threads, attachable):
    cap = capped(1024)
    with waiting(*cap, many_threads, attachable) as (pid, one_round, pipes), open(
        "top", "w"
    ) as out:
        words = ["top", "--stdio", "-d", "0.5", "-g", "-s", "comm,sym", "-E", "500", "-p", pid]
        with background(*cap, perch.path, *words, stdout=out) as top:
            wait_until(lambda: "PerfTop" in Path("top").read_text())

            # On a fast CPU, a thread needs many rounds to run for one sampling period.
            def is_seen_after_a_round():
                run(*one_round, pass_fds=pipes)
                return re.search(r"member +\[\.\] take_part", Path("top").read_text())

            wait_until(is_seen_after_a_round)
            top.send_signal(signal.SIGINT)
            assert top.wait(120) == 0


def test_none_is_missed_that_starts_while_perch_attaches(perch, capped, many_threads):
    cap = capped(1024)
    with background(*cap, many_threads, 4000, "wait", **PIPES) as process:
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) > 200)
        pipes = (process.stdin.fileno(), process.stdout.fileno())
        script = "read -u {1}; printf x >&{0}; read -u {1}".format(*pipes)
        words = ["-e", EACH_CALL, "-p", process.pid, "bash", "-c", script]
        assert perch.counts(*words, pass_fds=pipes) == {EACH_CALL: 4000}
