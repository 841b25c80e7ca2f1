"""`perch ftrace`. Linux 6.12 has a graph tracer in each instance, and 6.1 only the top level's.

Emulated, hooking every function takes many seconds, so each run names its functions with -T.
"""

import csv
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAMS

TRACEFS = "/sys/kernel/tracing"
# known.c calls the first for each of its calls, and the second for every four. Both call the third.
EACH, FOURTH, INNER = "__do_sys_getppid", "__x64_sys_getpgid", "__task_pid_nr_ns"
SLEEP = "__x64_sys_clock_nanosleep"
BOTH = f"-T {EACH} -T {FOURTH}"
STATE = f"""cd {TRACEFS}; ls instances; grep -H . current_tracer tracing_on tracing_cpumask \
    set_ftrace_* set_graph_* max_graph_depth tracing_thresh options/*"""
# It makes its calls once a trace has started, and then ends that.
LATE = f"""
import os, pathlib, time
tracefs = pathlib.Path("{TRACEFS}")
def is_tracing(instance):
    tracer = (instance / "current_tracer").read_text().strip()
    return tracer != "nop" and int((instance / "tracing_on").read_text())
while not any(map(is_tracing, tracefs.glob("instances/*"))):
    time.sleep(0.1)
for _ in range(7):
    os.getppid()
"""


def prepared(guest):
    guest.compile("known", PROGRAMS / "known.c")
    guest.shell(f"mount -t tracefs none {TRACEFS}")
    before = guest.shell(STATE)
    yield guest
    after = guest.shell(STATE)
    guest.shell(f"umount {TRACEFS}")
    assert after == before


@pytest.fixture
def guest(recent):
    yield from prepared(recent)


@pytest.fixture
def old(x86_64):
    yield from prepared(x86_64)


def ftrace(guest, words, **options):
    return guest("ftrace", *words.split(), **options)


def profile(guest, words):
    rows = json.loads(ftrace(guest, f"profile --json {words}"))["functions"]
    return {row["function"]: row for row in rows}


def counts(guest, words):
    return {name: row["count"] for name, row in profile(guest, words).items()}


def latency(guest, words):
    return json.loads(ftrace(guest, f"latency --json {words}"))


def test_the_function_tracer(guest):
    text = ftrace(guest, f"-T *sys_getp[gp]id -N {FOURTH} ./known 8")
    assert text.startswith("# tracer: function\n") and "irqs-off" not in text
    assert Counter(re.findall(r": (\w+) <-", text)) == {EACH: 8}
    text = ftrace(guest, f"trace -T {FOURTH} --func-opts call-graph,irq-info ./known 1")
    assert "irqs-off" in text and " => do_syscall_64" in text


def test_the_graph_tracer(guest):
    text = ftrace(guest, f"-t function_graph -T {EACH} -T {INNER} ./known 3")
    assert text.count(f"{EACH}() {{") == 3 and "/*" not in text and "known-" not in text
    text = ftrace(guest, f"-T {EACH} -T {INNER} -G {EACH} --graph-opts verbose,tail ./known 3")
    assert text.count(f"}} /* {EACH} */") == text.count(f"{INNER}();") == 3
    # The kernel learns a task's name only when it is switched out.
    assert re.search(r"(known|<\.\.\.>)-\d+ +\|", text)
    assert "has no options/funcgraph-args" in guest.refusal("ftrace", "--graph-opts=args", "true")


@pytest.mark.optimised_only
def test_listing_and_unknown_functions(guest):
    assert ftrace(guest, "-F *sys_getpgid&!*ia32*") == f"{FOURTH}\n"
    assert "matches 'absent'" in guest.refusal("ftrace", "-T", "absent", "true")


@pytest.mark.optimised_only
def test_noirqs_and_the_configured_tracer(guest):
    """Whether an interrupt comes during a traced call is chance, so this looks at the setting."""
    Path("run").write_text(f"cat {TRACEFS}/instances/*/options/funcgraph-irqs")
    assert ftrace(guest, f"profile -T {EACH} --graph-opts noirqs sh run").startswith("0\n")
    Path(".perfconfig").write_text("[ftrace]\ntracer = function\n")
    assert ftrace(guest, "-D 100000 true").startswith("# tracer: function\n")


def test_profile(guest):
    assert counts(guest, f"{BOTH} ./known 400") == {EACH: 400, FOURTH: 100}
    heading, first, second = ftrace(guest, f"profile {BOTH} -s name ./known 1").splitlines()
    assert heading == "# Total (us)   Avg (us)   Max (us)      Count   Function"
    assert re.fullmatch(rf"( +\d+\.\d{{3}}){{3}} +1   {EACH}", first) and second.endswith(FOURTH)


@pytest.mark.optimised_only
@pytest.mark.parametrize(
    "words, expected",
    [
        (f"-G {EACH}", {EACH: 4, INNER: 4}),
        (f"-G {EACH} --graph-opts depth=1", {EACH: 4}),
        (f"-G {EACH} -G {FOURTH} -g {EACH}", {FOURTH: 1}),
        (f"-N {INNER}", {EACH: 4, FOURTH: 1}),
    ],
)
def test_filters(guest, words, expected):
    assert counts(guest, f"{BOTH} -T {INNER} {words} ./known 4") == expected


@pytest.mark.optimised_only
def test_times_and_orders(guest):
    Path("run").write_text("./known 4; sleep 0.3")
    words = f"-T {EACH} -T {SLEEP} --inherit"
    rows = profile(guest, f"{words} sh run")
    assert list(rows) == [SLEEP, EACH] and rows[SLEEP]["total_ns"] >= 3e8
    rows = profile(guest, f"{words} -s count --graph-opts nosleep-time sh run")
    assert list(rows) == [EACH, SLEEP] and rows[SLEEP]["total_ns"] < 3e8
    assert list(profile(guest, f"{words} --graph-opts thresh=250000 sh run")) == [SLEEP]


@pytest.mark.optimised_only
def test_targets(guest):
    Path("run").write_text("taskset -c 0 ./known 40; taskset -c 1 ./known 400; true")
    assert counts(guest, f"-T {FOURTH} sh run") == {}
    assert counts(guest, f"-T {FOURTH} -a sh run") == {FOURTH: 110}
    assert counts(guest, f"-T {FOURTH} -C 1 sh run") == {FOURTH: 100}
    assert counts(guest, f"-T {FOURTH} -D 100000 ./known 4") == {}
    Path("run").write_text("sleep 0.5; exec ./known 4")
    assert counts(guest, f"-T {FOURTH} -D 1 sh run") == {FOURTH: 1}


@pytest.mark.optimised_only
@pytest.mark.parametrize("option", ["-p", "--tid"])
def test_a_running_process(guest, option):
    Path("late.py").write_text(LATE)
    script = f"python3 -S late.py & perch ftrace profile --csv -T {EACH} {option} $!"
    (row,) = csv.DictReader(guest.shell(script).splitlines())
    assert (row["function"], row["count"]) == (EACH, "7")


@pytest.mark.optimised_only
def test_lost_events_are_counted(guest):
    Path("run").write_text("kill -STOP $PPID; ./known 4000; kill -CONT $PPID")
    result = guest.run(*f"ftrace profile --json --inherit -m 8K -T {FOURTH} sh run".split())
    answer = json.loads(result.stdout)
    # A call has two events, and the buffer may start or end between them.
    assert answer["lost_events"] / 2 + answer["functions"][0]["count"] == pytest.approx(1000, abs=2)
    assert f"lost {answer['lost_events']} events" in result.stderr


def test_latency(guest):
    answer = latency(guest, f"-T {SLEEP} sleep 0.1")
    (bucket,) = [bucket for bucket in answer["buckets"] if bucket["count"]]
    assert bucket["from_ns"] <= answer["max_ns"] < bucket["below_ns"] and answer["min_ns"] >= 1e8
    lines = ftrace(guest, f"latency -n --hide-empty -T {SLEEP} sleep 0.1").splitlines()
    assert lines[1] == f"     1 - ...  ms |          1 | {'#' * 46} |" and "(in nsec)" in lines[3]


@pytest.mark.optimised_only
def test_even_buckets(guest):
    words = "--bucket-range 30 --min-latency 10 --max-latency 80"
    rows = csv.DictReader(ftrace(guest, f"latency --csv {words} -T {EACH} ./known 50").splitlines())
    starts, found = zip(*[(int(row["from_ns"]) // 1000, int(row["count"])) for row in rows])
    assert starts == (0, 10, 40, 70, 80) and sum(found) == 50


def test_the_time_between_events(guest):
    answer = latency(guest, "-e sys_enter_getppid,syscalls:sys_exit_getppid ./known 500")
    assert answer["count"] == 500
    # perf needs -b for -e, and here it changes nothing.
    assert latency(guest, "-b -e sys_enter_getppid,sys_enter_getppid ./known 5")["count"] == 4


def leaves_all_as_it_was(guest):
    """Both after a run, and after one that is killed. Returns what the first counted."""
    guest.shell(f"cd {TRACEFS}; echo vfs_read >set_graph_function; echo 3 >max_graph_depth")
    before = guest.shell(STATE)
    found = counts(guest, f"{BOTH} -C 0 --graph-opts noirqs taskset -c 0 ./known 4")
    assert guest.shell(STATE) == before
    Path("run").write_text("kill -KILL $PPID")
    ftrace(guest, f"{BOTH} -G {EACH} --graph-opts verbose,thresh=5 sh run", status=128 + 9)
    guest.shell(f"flock {TRACEFS}/available_tracers true")  # until the cleanup process has ended
    assert guest.shell(STATE) == before
    guest.shell(f"cd {TRACEFS}; echo >set_graph_function; echo 0 >max_graph_depth")
    return found


@pytest.mark.optimised_only
def test_shared_settings_are_put_back(guest):
    assert leaves_all_as_it_was(guest) == {EACH: 4, FOURTH: 1}


@pytest.mark.optimised_only
def test_the_top_level_is_put_back(old):
    assert leaves_all_as_it_was(old) == {EACH: 4, FOURTH: 1}


@pytest.mark.optimised_only
def test_a_top_level_in_use_is_left_alone(old):
    old.shell(f"echo sched:sched_process_exec >{TRACEFS}/set_event")
    refusal = old.refusal("ftrace", "profile", "-T", EACH, "true")
    old.shell(f"echo >{TRACEFS}/set_event")
    assert "ftrace is in use" in refusal


@pytest.mark.optimised_only
def test_two_runs_share_only_unchanged_settings(guest):
    outer = f"profile -T {FOURTH} {guest.path} ftrace profile -T {EACH}"
    assert EACH in ftrace(guest, f"{outer} ./known 1")
    result = guest.run("ftrace", *f"{outer} --graph-opts depth=2 true".split(), status=1)
    assert "another perch ftrace is running" in result.stderr


@pytest.mark.optimised_only
def test_an_ordinary_user_is_told(guest):
    assert "sudo" in guest.run("ftrace", "true", user="alice", status=1).stderr
