"""script -s and -g."""

import ast
import os
import re
import signal
import sys
from pathlib import Path

import pytest

import synthetic
from perfdata import Event, Recording
from support import PROGRAMS, run, wait_until
from tracepoints import CLIENT, FORMATS, SERVER, Traced, conversation, machines

DEBIANS = Path("/usr/lib/perf-core/scripts/python")


@pytest.fixture(autouse=True)
def system_python(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


def script(perch, code, *words, **options):
    Path("it.py").write_text(code)
    return perch.run("script", "-s", "it.py", *words, **options)


@pytest.fixture(scope="module")
def calls(recorder):
    code = """if True:
        import ctypes, os, threading, time
        def fail():
            for _ in range(20):
                try: open("/absent")
                except OSError: time.sleep(0.001)
        for _ in range(3): threading.Thread(target=fail).start()
        # A FUTEX_WAIT, which the threads make only if they happen to meet.
        futex = {"x86_64": 202, "aarch64": 98}[os.uname().machine]
        word, patience = (ctypes.c_int * 1)(), (ctypes.c_long * 2)(0, 1000000)
        ctypes.CDLL(None).syscall(futex, word, 0, 0, patience)"""
    events = "raw_syscalls:*,syscalls:sys_enter_futex,syscalls:sys_exit_futex"
    recorder("record", "-e", events, "-o", "calls", sys.executable, "-c", code)
    return recorder.home / "calls"


@pytest.mark.parametrize(
    "name",
    ["syscall-counts", "syscall-counts-by-pid", "failed-syscalls-by-pid", "futex-contention"],
)
def test_perfs_scripts_print_what_they_do_in_perf(perch, perf, calls, name):
    words = ["script", "-i", calls, "-s", DEBIANS / f"{name}.py"]
    # perch's add_stats gives the true mean, and perf's does not.
    ours, theirs = (re.sub(r"\d+ avg ns", "avg ns", tool(*words)) for tool in (perch, perf))
    assert ours == theirs and re.search("openat|contended", ours)


@pytest.mark.threaded
def test_stackcollapse(perch, perf):
    perch.record("-g", perch.compile("app", PROGRAMS / "chain.c"))
    words = ["script", "-s", DEBIANS / "stackcollapse.py"]

    def own_lines(text):
        return [
            line[line.index(";main;") :]
            for line in text.splitlines()
            if line.split()[0].endswith(";leaf")
        ]

    assert own_lines(perch(*words)) == own_lines(perf(*words)) != []
    assert ";leaf;shell;core " in perch(*words, "--inline")
    assert re.match(r"app-\d+;", perch(*words, "--", "--include-pid"))


@machines
def test_handlers(perch, machine):
    conversation(machine)
    code = """from Core import *
from perf_trace_context import *
seen = []
def trace_begin(): print("begin")
def sched__sched_switch(name, context, cpu, s, ns, pid, comm, chain, prev_comm, prev_pid, prev_prio,
                        state, next_comm, next_pid, next_prio, sample):
    assert sample["sample"]["time"] == s * 10**9 + ns and common_pc(context) == 0
    seen.append((cpu, pid, prev_comm, flag_str(name, "prev_state", state | 1)))
def trace_unhandled(name, context, fields): seen.append((name, fields["pid"], fields["common_ns"]))
def process_event(sample): assert False
def trace_end(): print(len(seen), seen[0], seen[5])"""
    assert script(perch, code).stdout == (
        f"begin\n600 ('sched__sched_waking', {CLIENT}, 9995000) (1, {SERVER}, 'server', 'S | D')\n"
    )
    assert (
        script(perch, code.replace(", seen[0], seen[5]", ""), "--cpu", "1").stdout == "begin\n200\n"
    )


def test_what_a_sample_holds(perch):
    recording = Recording(
        [Event("cycles:u", "ip tid time addr cpu period weight branches", type=0)]
    )
    recording.comm(b'a"\x1b\xff')
    recording.sample(
        ip=2**64 - 1, time=5, addr=7, cpu=1, period=9, weight=3, branches=[(1, 2, True, 4)]
    )
    recording.write()
    sample = ast.literal_eval(script(perch, "process_event = print").stdout)
    wanted = dict(pid=100, ip=2**64 - 1, time=5, addr=7, cpu=1, period=9, weight=3, cpumode=2)
    assert wanted.items() <= sample["sample"].items() and "symbol" not in sample
    assert (sample["ev_name"], sample["comm"]) == ("cycles:u", 'a"\\x1b\\xff')
    assert {"from": 1, "to": 2, "mispred": True, "cycles": 4}.items() <= sample["brstack"][
        0
    ].items()


def test_context_switches(perch):
    perch.record("--switch-events", "sleep", "0.01")
    code = (
        "def context_switch(time, cpu, pid, tid, np_pid, np_tid, machine, out, *more): print(out)"
    )
    assert "True\nFalse\n" in script(perch, code).stdout


def test_a_starter_runs_whatever_the_fields_are_called(perch, monkeypatch):
    monkeypatch.setitem(FORMATS, "odd-one:class", ("int from, int print, int context",))
    recording = Traced(["odd-one:class"])
    recording.hit("class", 1, 100, print=7)
    recording.write()
    perch("script", "-g", "python")
    assert (
        perch("script", "perf-script.py")
        == "1.000001000 :100 100 odd_one__class from_=0 print_=7 context_=0\n"
    )
    assert "there already" in perch.refusal("script", "-g", "python")


def test_a_scripts_failure_is_the_commands(perch):
    conversation()
    told = script(perch, "def trace_unhandled(*_): 1 / 0", status=1).stderr
    assert 'File "it.py", line 1' in told and "ZeroDivisionError" in told and "perch_" not in told
    assert (
        script(perch, "import sys; print(__name__, sys.argv); exit(5)", "a", status=5).stdout
        == "__main__ ['it.py', 'a']\n"
    )
    assert "stat__cycles is not" in script(perch, "stat__cycles = print", status=1).stderr
    assert "cannot be used together" in script(perch, "", "-F", "ip", status=2).stderr
    assert "cannot run python3" in script(perch, "", env={"PATH": "/absent"}, status=1).stderr
    assert "the languages are" in perch.refusal("script", "-g", "ruby")
    assert "cannot read absent.py" in perch.refusal("script", "-s", "python:absent.py")
    assert "libpython" not in run("ldd", perch.path).stdout


def test_ctrl_c_brings_the_summary(perch):
    conversation()
    Path("it.py").write_text(
        """import time
def trace_unhandled(*_): open("begun", "w"), time.sleep(60)
def trace_end(): print("summary")"""
    )
    with perch.background("script", "-s", "it.py", stdout=-1) as process:
        wait_until(Path("begun").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"summary\n" and process.wait() == 0


def test_a_live_pipe(perch, known):
    line = '"$0" record -q -e raw_syscalls:sys_enter -o - "$1" 300 | "$0" script -s "$2"'
    assert re.search(
        r"getppid +300\n",
        run("sh", "-c", line, perch.path, known, DEBIANS / "syscall-counts.py").stdout,
    )


def test_the_average_of_add_stats_is_the_mean(perch, calls):
    code = "import Util\nd = {}\nfor v in 10, 20, 30, 100: Util.add_stats(d, 0, v)\nprint(d[0])"
    assert script(perch, code, "-i", calls).stdout == "(10, 100, 40.0, 4)\n"


def test_a_database_gets_each_row_once_and_before_its_use(perch):
    synthetic.write([(["main", "one"], {}), (["main", "two"], {"tid": 101}), (["main", "one"], {})])
    code = """perf_db_export_mode = perf_db_export_callchains = True
for name in "evsel machine thread comm comm_thread symbol call_path".split():
    globals()[name + "_table"] = lambda *row, name=name: print(name, *row)
def sample_table(*row): print("sample", *row[:8], row[21])
def process_event(sample): print("not in this mode")"""
    rows = script(perch, code, "--symfs", ".").stdout.splitlines()
    assert [row.split()[-1] for row in rows if row.startswith("symbol")] == ["one", "main", "two"]
    assert [row for row in rows if not row.startswith("symbol")] == [
        "evsel 1 cpu-clock",
        "machine 1 -1 ",
        "thread 1 1 1 100 100",
        "comm 1 app 1 0 0",
        "comm_thread 1 1 1",
        "call_path 1 0 0 0",
        "call_path 2 1 2 0",
        "call_path 3 2 1 0",
        "sample 1 1 1 1 1 1 1 8 3",
        "thread 2 1 1 100 101",
        "comm_thread 2 1 2",
        "call_path 4 2 3 0",
        "sample 2 1 1 2 1 1 3 8 4",
        "sample 3 1 1 1 1 1 1 8 3",
    ]


def test_a_starter_fills_an_empty_file(perch):
    conversation()
    Path("mine.py").touch()
    perch("script", "--gen-script", "mine.py")
    assert "sched__sched_switch" in perch("script", "--script", "mine.py")
