"""record --off-cpu and report --wall."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

import synthetic
from synthetic import CLOCK, MILLISECOND, SLEEPS, START
from support import PROGRAMS, background, heading, ordinary_user, run, share, wait_until

pytestmark = pytest.mark.alone


@pytest.fixture(scope="module")
def waits(recorder):
    return recorder.compile("waits", PROGRAMS / "waits.c")


def milliseconds(perch, *words):
    """In each state."""
    rows = perch.rows("--wall", "--no-children", "-s", "state", *words)
    found = {row["keys"]["state"]: row["counts"][0]["period"] / 1e6 for row in rows}
    return {"running": 0, "sleeping": 0, "runnable": 0, **found}


def is_near(measured, slept):
    """A busy host is slow to run the timer."""
    return slept - 5 < measured < slept + 100


@pytest.mark.threaded
@pytest.mark.parametrize("options", ["", "--call-graph dwarf", "-k realtime --switch-events -z"])
def test_a_third_running_and_two_thirds_asleep(perch, waits, options):
    perch("record", "--off-cpu", *options.split(), waits, "300", "600")
    time = milliseconds(perch)
    assert 100 * time["running"] / (time["running"] + time["sleeping"]) == pytest.approx(
        33.3, abs=3
    )
    rows = perch.rows("--wall", "-s", "state,sym")
    under = {
        (row["keys"]["state"], row["keys"]["symbol"]): row["counts"][0]["overhead_children"]
        for row in rows
    }
    assert under["sleeping", "nap"] / under["running", "compute"] == pytest.approx(2, abs=0.3)
    assert re.search(
        r"% running +0\.\d+ s on a CPU\n#.*% sleeping +0\.6\d+ s blocked",
        heading(perch("report", "--wall")),
    )
    assert ("PERF_RECORD_SWITCH" in perch("script", "--show-switch-events")) == (
        "switch" in options
    )


def test_perf_reads_it_as_its_own_event(perch, perf, waits):
    perch("record", "--off-cpu", waits, "1", "200")
    script = perf("script", "-F", "event,period,ip,sym", "--no-inline")
    (period,) = re.findall(r"(\d+) +offcpu-time: *\n(?:\t.*\n)*\t.* nap\n\t.* main\n", script)
    assert is_near(int(period) / 1e6, 200)


def test_waiting_for_a_cpu_is_not_sleeping(perch, waits):
    perch("record", "--off-cpu", waits, "200", "0", "2")
    rows = perch.rows("--wall", "--no-children", "-g", "none", "-s", "state,sym")
    time = {
        (row["keys"]["state"], row["keys"]["symbol"]): row["counts"][0]["period"] / 1e6
        for row in rows
    }
    assert ("sleeping", "compute") not in time
    assert milliseconds(perch)["runnable"] > 1.5 * time["running", "compute"] > 750


@pytest.fixture(scope="module")
def starved(recorder):
    return recorder.compile("starved", PROGRAMS / "starved.c")


def check_starvation(perch, output, *words):
    slept, passed = map(float, output.split())
    time = milliseconds(perch, "--comms", "starved", *words)
    assert time["sleeping"] == pytest.approx(slept, abs=0.15 * (passed - slept) + 10)
    assert time["runnable"] >= 0.8 * (passed - slept) - 10


@pytest.mark.threaded
@pytest.mark.parametrize("mode", ["naps", "pipe"])
def test_from_its_wakeup_on_a_thread_waits_for_a_cpu(perch, starved, mode):
    check_starvation(perch, perch("record", "--off-cpu", "-F", "100", starved, mode))
    times = [float(line.strip(" :")) for line in perch.lines("script", "--ns", "-G", "-F", "time")]
    assert times == sorted(times)


@pytest.mark.optimised_only
def test_without_privilege_the_statistics_place_the_wakeups(perch, perf, starved):
    with ordinary_user(perch) as (user, theirs):
        shutil.copy(starved, theirs.home)
        words = ["./perch", "record", "--off-cpu", "./starved", "naps"]
        check_starvation(theirs, run(*user, *words, home=theirs.home).stdout, "-f")
        log = run("perf", "script", "-f", "-F", "time", home=theirs.home).stderr
        assert "out of order" not in log


@pytest.mark.optimised_only
def test_a_thread_that_exits_soon_after_a_late_start_waited_for_a_cpu(perch):
    """A real-time thread keeps the CPU from it, and its statistics go when it exits."""
    (perch.home / "app.c").write_text(
        """#define _GNU_SOURCE
        #include <pthread.h>
        #include <sched.h>
        #include <sys/prctl.h>
        #include <time.h>
        #include <unistd.h>
        static void *nap(void *unused) {
            prctl(PR_SET_NAME, "napper");
            sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
            usleep(100000);
            return unused;
        }
        int main(void) {
            cpu_set_t one = {0};
            CPU_SET(sched_getcpu(), &one);
            sched_setaffinity(0, sizeof one, &one);
            pthread_t thread;
            pthread_create(&thread, NULL, nap, NULL);
            usleep(50000);
            if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0) return 1;
            while (clock() < 400000);
            return pthread_join(thread, NULL);
        }"""
    )
    perch("record", "--off-cpu", "-F", "100", perch.compile("app", "app.c", "-pthread"))
    time = milliseconds(perch, "--comms", "napper")
    assert time["sleeping"] < 250 and time["runnable"] > 200


@pytest.mark.optimised_only
def test_short_processes_on_a_crowded_cpu_sleep_no_longer_than_they_ask(perch, waits):
    script = f"for i in $(seq 40); do {waits} 3 5 & done; wait"
    perch("record", "--off-cpu", "-F", "100", "taskset", "-c", "0", "sh", "-c", script)
    assert milliseconds(perch, "--comms", "waits")["sleeping"] < 2 * 40 * 5


def test_a_new_thread_waits_for_its_first_time_on_a_cpu(perch):
    script = "for i in 1 2 3 4 5 6 7 8; do : & done; wait"
    perch("record", "--off-cpu", "taskset", "-c", "0", "sh", "-c", script)
    (table,) = json.loads(perch("report", "--wall", "--json", "-g", "none"))["tables"]
    assert [flaw["samples"] for flaw in table["flaws"] if "not yet run" in flaw["reason"]] == [8]


def one_wait():
    """Running from 1.000 to 1.010, asleep until 1.110, and running until 1.120."""
    running = [(["work"], {"time": START + ms * MILLISECOND}) for ms in (0, 10, 120)]
    wait = (["nap"], {"event": 1, "time": START + 110 * MILLISECOND, "period": 100 * MILLISECOND})
    synthetic.write([*running[:2], wait, running[2]], (CLOCK, SLEEPS))


@pytest.mark.parametrize(
    "ranges, part",
    [
        ("1.05,1.06", 10),
        (",1.03", 20),
        ("1.1,", 10),
        ("1.02,1.03 1.1,1.2", 20),
        ("1.02,1.05 1.04,1.06", 40),
        ("1.111,", 0),
    ],
)
def test_a_range_of_time_cuts_waits_at_its_edges(perch, ranges, part):
    one_wait()
    assert milliseconds(perch, "--time", ranges)["sleeping"] == pytest.approx(part, abs=1e-4)
    lines = perch.lines("script", "--time", ranges, "-G", "-F", "period,event")
    periods = [int(line.split()[0]) / 1e6 for line in lines if "offcpu" in line]
    assert sum(periods) == pytest.approx(part, abs=1e-4)


def test_a_wait_is_shared_among_the_steps_of_the_key_time(perch):
    one_wait()
    rows = perch.rows("--wall", "--no-children", "-s", "time,state", "--time-quantum", "50ms")
    assert {
        row["keys"]["time"] - START: row["counts"][0]["period"] / MILLISECOND
        for row in rows
        if row["keys"]["state"] == "sleeping"
    } == {0: 40, 50 * MILLISECOND: 50, 100 * MILLISECOND: 10}


def test_percentages_of_time_start_where_the_first_wait_does(perch, waits):
    with background(waits, "1", "60000") as process:
        wait_until(lambda: asleep(process))
        perch("record", "--off-cpu", "-p", process.pid, "sleep", "0.2")
    whole = milliseconds(perch)["sleeping"]
    assert milliseconds(perch, "--time", "25%/2")["sleeping"] == pytest.approx(whole / 4)


def asleep(process):
    return "nanosleep" in Path(f"/proc/{process.pid}/wchan").read_text()


def test_a_thread_that_sleeps_throughout_has_its_stack(perch, waits):
    with background(waits, "1", "60000") as process:
        wait_until(lambda: asleep(process))
        perch("record", "--off-cpu", "-p", process.pid, "sleep", "0.3")
    assert milliseconds(perch)["sleeping"] >= 300
    assert re.fullmatch(".*sleep.*;nap;main;.*_start;", *perch.stacks("--no-inline"))


def test_an_earlier_child_is_not_watched_and_so_has_no_waits(perch, waits):
    with background("sh", "-c", f"{waits} 1 60000 & touch ready; wait") as shell:
        wait_until(lambda: os.path.exists("ready"))
        perch("record", "--off-cpu", "-p", f"{shell.pid},{shell.pid}", "sleep", "0.3")
    assert {row["keys"]["comm"] for row in perch.rows("--wall", "-s", "comm")} == {"sh"}


def test_only_while_the_events_are_on(perch, waits):
    perch("record", "--off-cpu", "-D", "200-400,600-800", waits, "1", "1000")
    assert milliseconds(perch)["sleeping"] == pytest.approx(400, abs=60)


def test_a_wait_is_shared_among_the_files_that_it_spans(perch, waits):
    perch("record", "--off-cpu", "--switch-output=250ms", waits, "1", "900")
    files = sorted(perch.home.glob("perf.data.*"))
    parts = [milliseconds(perch, "-i", file)["sleeping"] for file in files[:3]]
    assert all(100 < part < 400 for part in parts)
    assert "nap;main;" in perch.stacks("--no-inline", "-i", files[1])[0]


def test_threads_and_children_that_exit_stop_waiting(perch, waits):
    perch("record", "--off-cpu", "sh", "-c", f"{waits} 1 100; {waits} 1 100; exec sleep 0.4")
    assert is_near(milliseconds(perch, "--comms", "waits")["sleeping"], 200)


def test_only_the_switches_own_event_starts_waits(perch, waits):
    os.mkfifo("orders")
    with background(waits, "1", "60000") as process:
        wait_until(lambda: asleep(process))
        orders = "echo enable cpu-clock >orders; sleep 0.3" + 2 * "; echo enable >orders; sleep 0.2"
        perch(
            "record",
            "--off-cpu",
            "-D",
            "-1",
            "--control",
            "fifo:orders",
            "-p",
            process.pid,
            "sh",
            "-c",
            orders,
        )
    assert 350 < milliseconds(perch)["sleeping"] < 600


def test_a_size_limit_keeps_the_waits_that_go_on(perch, waits):
    perch(
        "record", "--off-cpu", "--max-size", "50K", "sh", "-c", f"timeout 1 {waits} 60000 0; true"
    )
    assert milliseconds(perch, "--comms", "sh")["sleeping"] > 50


def test_a_thread_that_executes_a_program_waits_under_its_new_id(perch):
    (perch.home / "app.c").write_text(
        """#include <pthread.h>
        #include <unistd.h>
        static void *run(void *unused) { execlp("sleep", "sleep", "0.3", NULL); return unused; }
        int main(void) { pthread_t thread; pthread_create(&thread, NULL, run, NULL); pause(); }"""
    )
    perch("record", "--off-cpu", perch.compile("app", "app.c", "-pthread"))
    assert is_near(milliseconds(perch, "--comms", "sleep")["sleeping"], 300)


def test_lost_switches_do_not_turn_running_into_sleep(perch, waits):
    # While perch is stopped, its ring fills, and the shell wakes and sleeps again unseen.
    script = f"""sleep 0.2; kill -STOP $PPID
        for i in $(seq 300); do sleep 0; done; {waits} 600 0
        (sleep 0.1; kill -CONT $PPID) & sleep 0.3"""
    result = perch.run("record", "--off-cpu", "-m", "8", "taskset", "-c", "0", "sh", "-c", script)
    assert "lost while recording" in result.stderr
    periods = perch.lines("script", "-G", "-F", "period", "--comms", "sh")
    assert 190e6 < max(map(int, periods)) < 500e6


def test_a_wait_that_began_during_a_loss_is_counted_from_its_end(perch):
    script = "kill -STOP $PPID; for i in $(seq 300); do sleep 0; done\n"
    script += "(sleep 0.1; kill -CONT $PPID) & sleep 1"
    result = perch.run("record", "--off-cpu", "-m", "8", "taskset", "-c", "0", "sh", "-c", script)
    assert "lost while recording" in result.stderr
    assert 500 < milliseconds(perch, "--comms", "sleep")["sleeping"] < 1200


def test_many_short_waits_add_up(perch):
    (perch.home / "app.c").write_text(
        """#include <stdio.h>
        #include <time.h>
        #include <unistd.h>
        static double now(clockid_t clock) {
            struct timespec t;
            clock_gettime(clock, &t);
            return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
        }
        int main(void) {
            double start = now(CLOCK_MONOTONIC);
            for (int i = 0; i < 1000; i++) usleep(300);
            printf("%f", now(CLOCK_MONOTONIC) - start);
        }"""
    )
    perch.compile("app", "app.c")
    elapsed = float(perch("record", "--off-cpu", "./app"))
    assert sum(milliseconds(perch).values()) == pytest.approx(elapsed, rel=0.1)
    assert share(perch.stacks("--no-inline"), "usleep;main;") > 80


@pytest.mark.optimised_only
def test_without_the_right_only_long_waits_have_stacks(perch, waits):
    with ordinary_user(perch) as (user, theirs):
        shutil.copy(waits, theirs.home)
        record = [*user, "./perch", "record", "--off-cpu"]
        log = run(*record, "./waits", "200", "400", home=theirs.home).stderr
        assert "only long waits will have stacks; the rest need root, CAP_PERFMON" in log
        assert is_near(milliseconds(theirs, "-f")["sleeping"], 400)
        assert any("nap;main;" in stack for stack in theirs.stacks("-f", "--no-inline"))

        run(*record, "sh", "-c", "for i in $(seq 40); do ./waits 1 5; done", home=theirs.home)
        text = heading(theirs("report", "-f", "--wall"))
        assert "not allowed stacks at a switch" in text and "without a name" not in text
        assert (
            json.loads(theirs("report", "-f", "--wall", "--json"))["tables"][0]["flaws"][0]["kind"]
            == "stackless"
        )


@pytest.mark.parametrize(
    "option", ["--overwrite", "-C 0", "--no-timestamp", "-e cpu-clock/time=0/"]
)
def test_what_would_make_waits_wrong_is_refused(perch, option):
    assert "cannot be used together" in perch.refusal(
        "record", "--dry-run", "--off-cpu", *option.split(), "true"
    )


def test_the_wall_view_needs_waits_and_a_clock(perch):
    perch.record("true")
    assert "record with --off-cpu" in perch.refusal("report", "--wall")
    perch("record", "--off-cpu", "-e", "faults", "true")
    assert "record with -e cpu-clock" in perch.refusal("report", "--wall")
