"""record and stat, on a process that the test has started."""

import collections
import contextlib
import csv
import os
import re
import signal
import subprocess

import pytest

from support import EACH_CALL, PROGRAMS, background, build_id, content, run, share, wait_until

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
ODD_NAME = r'a,"b"\x0a\x1b[1m'


class Target:
    """programs/attach_target.c, running."""

    def __init__(self, process):
        self.process, self.pid = process, process.pid
        self.workers = [int(word) for word in process.stdout.readline().split()]
        self.pipes = (process.stdin.fileno(), process.stdout.fileno())
        # A command for perch to run, which has the target do one round.
        self.round = ["bash", "-c", "printf x >&{}; read -u {}".format(*self.pipes)]


@pytest.fixture(scope="module")
def program(recorder):
    return recorder.compile("target", PROGRAMS / "attach_target.c", "-pthread")


@pytest.fixture
def start(program):
    with contextlib.ExitStack() as stack:
        yield lambda *words: Target(stack.enter_context(background(program, *words, **PIPES)))


def calls(perch, target, *options):
    return perch.counts("-e", EACH_CALL, *options, *target.round, pass_fds=target.pipes)[EACH_CALL]


def recorded_calls(perch, target, *options):
    perch("record", "-e", EACH_CALL, *options, *target.round, pass_fds=target.pipes)
    return collections.Counter(int(tid) for tid in perch.lines("script", "-F", "tid"))


@pytest.mark.parametrize(
    "measure", [calls, lambda *words: recorded_calls(*words).total()], ids=["stat", "record"]
)
def test_lists_of_processes_and_threads(perch, start, measure):
    target, other = start(2), start(0)
    first, _, third = target.workers
    assert measure(perch, target, "-p", target.pid) == 1600
    assert (
        measure(perch, target, "-p", f"{other.pid}\n{target.pid}, {first}", "--no-inherit") == 600
    )
    assert measure(perch, target, "-t", f"{first},{third},{first}") == 400


def test_thousands_of_threads_under_a_low_soft_limit(perch, start):
    target = start(2000)
    words = ["record", "-e", EACH_CALL, "-p", target.pid, *target.round]
    run("prlimit", "--nofile=256:", perch.path, *words, pass_fds=target.pipes)
    assert len(perch.lines("script")) == calls(perch, target, "-p", target.pid) == 1600


def test_a_hard_limit_on_files_is_named(perch, start):
    limited = ["prlimit", "--nofile=100", "setpriv", "--bounding-set=-sys_resource", perch.path]
    log = run(*limited, "stat", "-e", "cs", "-p", start(200).pid, "true", status=1).stderr
    assert "need 205 open files, and the limit is 100" in log


@pytest.mark.parametrize("words", [[0], [0, "orphaned"]])
def test_a_running_process_is_described(perch, perf, start, words):
    target = start(*words)
    perch(
        "record",
        "-e",
        "cpu-clock:u",
        "--call-graph",
        "dwarf",
        "-p",
        target.pid,
        *target.round,
        pass_fds=target.pipes,
    )
    assert share(perch.stacks("--no-inline", comm="third"), "^work;start_thread;") > 85
    assert {"first", "third", ODD_NAME} <= set(perch.lines("script", "-F", "comm"))
    assert content(perf("report", "--stdio", "--no-children", "-g", "none", "-s", "sym"))[
        0
    ].endswith(" work")
    own = perch("script", "--show-task-events", "--show-mmap-events")
    assert own.index("PERF_RECORD_FORK") < own.index(f"PERF_RECORD_MMAP2 {target.pid}/")


def test_a_binary_that_was_replaced_is_not_misnamed(perch, program):
    run("cp", program, "copy")
    with background("./copy", 0, **PIPES) as process:
        target = Target(process)
        os.rename(perch.compile("other", PROGRAMS / "chain.c"), "copy")
        perch("record", "-e", "cpu-clock:u", "-p", target.pid, *target.round, pass_fds=target.pipes)
    assert build_id(program) in perch("script", "--show-mmap-events")
    assert not re.search(r" (leaf|middle|outer|main)\+", perch("script"))


def test_children_that_are_born_while_attaching_are_named(perch):
    spawner = "while :; do (i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done) & sleep 0.002; done"
    with background("sh", "-c", spawner) as parent:
        perch("record", "-e", "faults", "-c", "1", "-m", "32M", "-p", parent.pid, "sleep", "0.1")
    assert set(perch.lines("script", "-F", "comm")) <= {"sh", "sleep"}


def test_a_group_opens_on_a_process_that_never_stops_forking(perch):
    with background("sh", "-c", "while :; do (:); done") as parent:
        for _ in range(5):
            events = f"{{faults,{EACH_CALL}}}"
            assert perch.counts("-e", events, "-p", parent.pid, "sleep", "0.1")["faults"] > 0


def test_repeats_count_runs_in_which_a_thread_slept(perch, start):
    target = start(0)
    once = ["bash", "-c", f"! mkdir once 2>/dev/null || {{ {target.round[2]}; }}"]
    words = [
        "-r",
        "4",
        "--per-thread",
        "--hide-zero-events",
        "-i",
        "-p",
        target.pid,
        "-e",
        EACH_CALL,
    ]
    assert [row["value"] for row in perch.stat(*words, *once, pass_fds=target.pipes)] == [
        75,
        50,
        25,
    ]


def test_rings_for_each_thread(perch, start):
    target = start(3)
    assert recorded_calls(perch, target, "--per-thread", "-p", target.pid) == dict(
        zip(target.workers, [100, 200, 300])
    )


def test_figures_are_worked_out_for_each_thread(perch, start):
    target = start(0)
    words = [
        "--per-thread",
        "-e",
        f"task-clock,{EACH_CALL}",
        "-t",
        ",".join(map(str, target.workers)),
        *target.round,
    ]
    rows = perch.stat(*words, pass_fds=target.pipes)
    clocks = {row["thread"]: row["value"] for row in rows[:3]}
    names = [f"{name}-{tid}" for name, tid in zip(["first", ODD_NAME, "third"], target.workers)]
    assert [(row["thread"], row["value"]) for row in rows[3:]] == list(zip(names, [100, 200, 300]))[
        ::-1
    ]
    for row in rows[3:]:
        factor = {"/sec": 1, "K/sec": 1e3}[row["metric-unit"]]
        assert row["metric-value"] * factor == pytest.approx(
            row["value"] / clocks[row["thread"]] * 1000, rel=1e-4
        )
    log = perch.run("stat", "-x,", *words, pass_fds=target.pipes).stderr
    assert {row[0] for row in csv.reader(log.splitlines())} == set(names)


def has_events_open(pid):
    return "perf_event" in run("ls", "-l", f"/proc/{pid}/fd", status=range(3)).stdout


@pytest.mark.parametrize("command", ["record", "stat"])
@pytest.mark.parametrize("ending", ["exit", signal.SIGINT, signal.SIGHUP])
def test_without_a_command_it_ends_with_its_target_or_a_signal(perch, start, command, ending):
    target = start(0)
    with perch.background(command, "-e", "cs", "-o", "out", "-p", target.pid) as tool:
        wait_until(lambda: has_events_open(tool.pid))
        wait_until(lambda: command == "stat" or os.path.exists("out"))
        if ending == "exit":
            target.process.stdin.close()
        else:
            tool.send_signal(ending)
        assert tool.wait(60) == 0
    assert "cs" in (perch("evlist", "-i", "out") if command == "record" else open("out").read())


@pytest.mark.parametrize(
    "words, message",
    [
        (["-p", "12x"], "not a process id"),
        (["-p", ""], "is empty"),
        (["-t", "4194000"], "no thread 4194000"),
        (["-u", "no-such-user"], "no user"),
        (["-C", "60000"], "CPU 60000 is offline or absent"),
        (["-p", os.getpid(), "-a"], "cannot be used together"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_refusals(perch, words, message):
    assert message in perch.refusal("record", *words, "true")


def test_a_child_from_before_the_attach_is_left_out(perch):
    """The child has no events, so `top` would never see it exit."""
    with background("sh", "-c", "sleep 60 & echo $!; wait", **PIPES) as parent:
        child = int(parent.stdout.readline())
        perch("record", "-p", parent.pid, "true")
    text = perch("script", "--show-task-events")
    assert f":{parent.pid}/{parent.pid}" in text and f":{child}/{child}" not in text
