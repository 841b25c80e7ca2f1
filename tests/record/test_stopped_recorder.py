"""A recorder that is stopped while its target goes on, so that the buffers overflow."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import EACH_CALL, EACH_FOURTH, PROGRAMS, background, content, run, wait_until, x86_only

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}


@pytest.fixture(scope="module")
def twins(recorder):
    """Their code is at the same addresses."""
    return [
        recorder.compile(name, PROGRAMS / "changing_process.c", "-no-pie", f"-DNAME=in_{name}")
        for name in ("first", "second")
    ]


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class Run:
    """programs/changing_process.c, on one CPU and under a recorder that answers pings."""

    def __init__(self, tool):
        self.tool = tool
        assert tool.stdout.read(1)
        self.orders, self.replies = open("orders", "wb", 0), open("replies", "rb", 0)

    def do(self, orders):
        for order in orders:
            self.tool.stdin.write(order.encode())
            assert self.tool.stdout.read(1)

    def catch_up(self):
        """The rings are drained between two answers."""
        for _ in range(3):
            self.orders.write(b"ping\n")
            assert self.replies.read(5) == b"ack\n\0"

    def while_stopped(self, orders):
        self.catch_up()
        self.tool.send_signal(signal.SIGSTOP)
        wait_until(lambda: state(self.tool.pid) == "T")
        self.do(orders)
        self.tool.send_signal(signal.SIGCONT)
        self.catch_up()


@contextlib.contextmanager
def recording(perch, twins, *options):
    os.mkfifo("orders")
    os.mkfifo("replies")
    words = ["record", "-o", "perf.data", "--control", "fifo:orders,replies", "-e", EACH_CALL]
    words += ["--call-graph", "dwarf,1024", *options, "taskset", "-c", "0", *twins]
    with perch.background(*words, stderr=subprocess.PIPE, **PIPES) as tool:
        live = Run(tool)
        with live.orders, live.replies:
            yield live
            live.orders.write(b"stop\n")
            assert tool.wait(60) == 0
    assert re.search(r"\d+ records of mappings and threads were lost", perch.run("script").stderr)


def names(perch):
    """Each sample's thread, and the program's function that is in its stack."""
    samples = perch("script", "--no-inline", "-F", "comm,ip,sym").strip().split("\n\n")
    found = [(text.split()[0], re.search(r"in_\w+|$", text)[0]) for text in samples]
    return [("" if comm[0] == ":" else comm, function) for comm, function in found]


FIRST, SECOND, NEITHER = ("first", "in_first"), ("second", "in_second"), ("", "")


@pytest.mark.threaded
@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_a_lost_exec_gives_no_wrong_name_and_names_come_back(perch, twins, options):
    with recording(perch, twins, *options) as live:
        live.do("w")
        live.while_stopped("mwxw")
        live.do("w")
    assert names(perch) == [FIRST, NEITHER, NEITHER, SECOND]
    rows = perch.lines("report", "--no-children", "-g", "none", "-s", "comm")
    assert {"25.00% first", "25.00% second"} < set(rows)


def test_perf_reads_the_names_that_came_back(perch, perf, twins):
    with recording(perch, twins) as live:
        live.while_stopped("mx")
        live.do("w")
    assert content(perf("script", "-F", "trace:comm")) == ["second"]


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_what_did_not_change_keeps_its_names_throughout(perch, twins, options):
    with recording(perch, twins, *options) as live:
        live.while_stopped("wmw")
        live.while_stopped("mw")
        live.do("mmmw")
    assert names(perch) == [FIRST] * 4


@x86_only
def test_generated_code_keeps_its_names(perch, twins):
    with recording(perch, twins) as live:
        live.do("j")
        live.while_stopped("mj")
        live.do("j")
    os.unlink(f"/tmp/perf-{perch.lines('script', '-G', '-F', 'pid')[0]}.map")
    assert names(perch) == [("first", "in_generated")] * 3


def test_a_recorder_that_falls_behind_raises_its_priority(perch, twins):
    if os.nice(0) > 0 or run("chrt", "-f", "1", "true", status=(0, 1)).returncode:
        pytest.skip("needs the right to a real-time priority, and no niceness")
    with recording(perch, twins) as live:
        assert os.sched_getparam(live.tool.pid).sched_priority == 0
        live.while_stopped("m")
        assert os.sched_getparam(live.tool.pid).sched_priority == 1


def test_a_daemon_that_was_born_meanwhile_gets_its_names(perch, twins):
    with recording(perch, twins) as live:
        live.while_stopped("moxw")
        live.do("w")
    assert names(perch) == [NEITHER, SECOND]


def test_a_killed_recording_reports_the_loss(perch, twins):
    script = f"kill -STOP $PPID; echo m | {twins[0]}; kill -CONT $PPID; while :; do :; done"
    with perch.background("record", "-o", "perf.data", "taskset", "-c", "0", "sh", "-c", script):
        wait_until(lambda: "mappings and threads" in perch.run("script", status=1).stderr)


def test_every_sample_is_written_or_counted(perch, known):
    script = f"kill -STOP $PPID; {known} 400000; kill -CONT $PPID; {known} 400"
    log = perch.run("record", "-m", "64K", "-e", EACH_FOURTH, "sh", "-c", script).stderr
    lost = int(re.search(r"(\d+) samples were lost", log)[1])
    assert lost > 90000 and lost + len(perch.lines("script", "-F", "tid")) == 100100
    assert f"Total Lost Samples: {lost}\n" in perch("report")


def test_top_takes_no_name_from_before_a_lost_exec(perch, twins):
    with background("taskset", "-c", "0", *twins, **PIPES) as program:

        def do(orders):
            for order in orders:
                program.stdin.write(order.encode())
                assert program.stdout.read(1)

        def shows(name):
            do("w")
            return re.search(rf"% +{name}\b", Path("top").read_text())

        assert program.stdout.read(1)
        words = ["top", "--stdio", "-z", "-d", "0.1", "-s", "comm", "-e", EACH_CALL]
        with open("top", "w") as out, perch.background(
            *words, "-p", program.pid, stdout=out
        ) as top:
            wait_until(lambda: shows("first"))
            top.send_signal(signal.SIGSTOP)
            wait_until(lambda: all(state(t) == "T" for t in os.listdir(f"/proc/{top.pid}/task")))
            do("mx")
            top.send_signal(signal.SIGCONT)
            wait_until(lambda: shows("second"))
