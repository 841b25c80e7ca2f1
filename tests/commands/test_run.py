"""perch run and report --summary, on programs with a planted cause."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import threading
import time

import pytest

import synthetic
from support import PROGRAMS, background, marked_line, ordinary_user, run, wait_until

pytestmark = pytest.mark.alone

UNITS = {"s": 1e3, "ms": 1, "us": 1e-3}


@pytest.fixture(scope="module")
def planted(recorder):
    return recorder.compile("planted", PROGRAMS / "planted.c")


def summarise(perch, *command, **options):
    """The screen, and the milliseconds that the program says its cause took."""
    result = perch.run("run", *command, **options)
    assert len(result.stderr.strip().splitlines()) <= 40
    return result.stderr, float(result.stdout.split()[-1])


def largest_cost(screen):
    number, unit, what = re.search(r"Largest cost: ([\d.]+) (\w+) (.*)", screen).groups()
    return float(number) * UNITS[unit], what


def as_json(perch, *words):
    return json.loads(perch("report", "--summary", "--json", *words))


def at(function, mark):
    return f"{function} ({marked_line('planted.c', mark)})"


def test_a_hot_line_behind_inlined_library_code(perch):
    program = perch.compile("hot_line", PROGRAMS / "hot_line.cc", compiler="g++")
    screen, sorting = summarise(perch, program)
    line = marked_line("hot_line.cc", "sort")
    assert largest_cost(screen) == (pytest.approx(sorting, rel=0.1), f"running in rank ({line})")
    assert f"({line})  std::sort(scores.begin(), scores.end());" in screen
    assert re.search(r"Hottest path\n  main.* > rank.* > std::sort", screen)
    assert "stl_" not in screen and "_start" not in screen
    assert as_json(perch)["lines"][0]["callee"].startswith("std::sort")


@pytest.mark.threaded
def test_a_contended_mutex(perch, planted):
    screen, waited = summarise(perch, planted, "lock", "800")
    assert largest_cost(screen) == (
        pytest.approx(waited, rel=0.1),
        f"waiting for a lock in {at('post', 'lock')}",
    )
    assert re.search(r"held by post .*, 4 threads, futex\(\) at \w*futex", screen)
    assert "6 idle threads (pool)" in screen and "sit_idle" not in screen


def test_a_slow_child_in_a_pipeline(perch, planted):
    shutil.copy(planted, "planted")
    pipeline = "./planted burn 50 | ./planted nap 700 | cat"
    screen, slept = summarise(perch, "sh", "-c", pipeline)
    assert largest_cost(screen) == (
        pytest.approx(slept, rel=0.1),
        f"sleeping in {at('nap', 'nap')}",
    )
    assert re.search(r"critical path\n.*%  ./planted nap 700", screen)
    assert screen.split("\n")[1] == f"sh -c '{pipeline}'"


def test_cpu_starvation(perch, planted):
    screen, queued = summarise(perch, planted, "crowd", "600")
    assert largest_cost(screen) == (pytest.approx(queued, rel=0.1), "waiting for a CPU")


def test_a_thread_that_another_waits_for_is_the_cause_and_is_not_idle(perch, planted):
    screen, slept = summarise(perch, planted, "handoff", "600")
    assert largest_cost(screen) == (
        pytest.approx(slept, rel=0.1),
        f"sleeping in {at('nap', 'nap')}",
    )
    assert as_json(perch)["idle_thread_count"] == 6


def test_a_thread_that_sleeps_in_the_background_is_not_the_cause(perch, planted):
    summarise(perch, planted, "ticker", "600")
    summary = as_json(perch)
    path = summary["critical_path_ns"]
    assert path["running"] == pytest.approx(600e6, rel=0.1) and path["sleep"] <= 200e6
    assert summary["main_activity"] in ("running", "runnable")


def test_threads_share_the_hottest_path_and_a_call_is_shown_from_its_start(perch):
    (perch.home / "app.cc").write_text(
        """#include <algorithm>
        #include <ctime>
        #include <thread>
        #include <vector>
        __attribute__((noipa)) static void work() {
            std::vector<int> numbers(50000);
            while (std::clock() < 400000) {
                std::sort(numbers.begin(),
                          numbers.end());
            }
        }
        int main() {
            std::thread other(work);
            work();
            other.join();
        }"""
    )
    screen = perch.run("run", perch.compile("app", "app.cc", compiler="g++")).stderr
    assert "std::sort(numbers.begin()," in screen
    first = as_json(perch)["hottest_path"][0]
    assert first["function"] == "work" and first["percent"] > 90


def test_a_timeout_is_not_blamed_on_threads_that_exit_meanwhile(perch, planted):
    screen, slept = summarise(perch, planted, "timeout", "500")
    assert largest_cost(screen) == (
        pytest.approx(slept, rel=0.1),
        f"sleeping in {at('time_out', 'timeout')}",
    )


def test_a_lock_that_is_waited_for_until_the_exit_costs_nothing(perch, planted):
    perch("run", planted, "never", "400")
    assert as_json(perch)["thread_time_ns"]["locks"] == 0
    assert "No thread" in perch("report", "--locks")
    assert "planted, by a signal" in perch("report", "--wall", "--idle", "--sort", "waker")


def test_a_poll_without_a_network_socket_is_not_for_the_network(perch, planted):
    perch("run", planted, "poll", "400")
    times = as_json(perch)["thread_time_ns"]
    assert [times[kind] for kind in ("sleep", "other", "network")] == pytest.approx(
        [400e6, 200e6, 0], rel=0.1
    )


def test_a_filter_does_not_bring_idle_threads_back(perch, planted):
    perch("run", planted, "burn", "400")
    for words in ["--time 10%-90%", "--comms planted,pool-1"]:
        summary = as_json(perch, *words.split())
        assert summary["idle_thread_count"] == 6 and summary["lines"][0]["function"] == "burn"
    assert as_json(perch, "--comms", "pool-1")["waits"][0]["function"] == "sit_idle"


def test_the_cost_of_recording_many_switches_is_said(perch, planted):
    perch("run", planted, "switch", "30000")
    assert re.search(r"slept \d+ times, and recording each", " ".join(as_json(perch)["warnings"]))
    path = json.loads(perch("report", "--critical-path", "--json", "--percent-limit", "0"))
    assert sum(row["percent"] for row in path["hotspots"]) <= 100.01


def test_processes_too_short_for_a_sample_are_in_the_total(perch):
    script = "for i in $(seq 1000); do /bin/true; done; times"
    times = perch("run", "-F", "100", "sh", "-c", script)
    counted = sum(map(float, re.findall(r"m([\d.]+)s", times)))
    summary = as_json(perch)
    assert summary["cpu_ns"] / 1e9 == pytest.approx(counted, rel=0.1, abs=0.04)
    assert "end before their first sample" in " ".join(summary["warnings"])


def test_pythons_interpreter_is_not_the_users_code(perch):
    perch("run", "/usr/bin/python3", "-c", "sum(i * i for i in range(8000000))")
    summary = as_json(perch)
    assert not summary["lines"] and "-X perf" in " ".join(summary["warnings"])


def test_waiting_for_the_network(perch, planted):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer_late():
            with server.accept()[0] as connection:
                time.sleep(0.5)
                connection.send(b"x")

        thread = threading.Thread(target=answer_late, daemon=True)
        thread.start()
        screen, waited = summarise(perch, planted, "fetch", server.getsockname()[1])
    assert largest_cost(screen) == (
        pytest.approx(waited, rel=0.1),
        f"waiting for the network in {at('fetch', 'fetch')}",
    )


def test_waiting_for_the_disk(perch, planted):
    if run("stat", "-f", "-c", "%T", ".").stdout.strip() == "tmpfs":
        pytest.skip("needs a folder on a disk")
    summarise(perch, planted, "save", "400")
    summary = as_json(perch)
    times = summary["thread_time_ns"]
    assert times["disk"] > 10 * (times["other"] + times["sleep"] + times["network"])
    wait = next(wait for wait in summary["waits"] if wait["activity"] == "disk")
    assert (wait["function"], wait["syscall"]) == ("save", "fsync")


def test_totals(perch):
    (perch.home / "app.c").write_text(
        """#include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        #include "spin.h"
        int main(void) {
            char *volatile memory = malloc(100e6);
            memset(memory, 1, 100e6);
            SPIN(400 - cpu_milliseconds());
            return usleep(300000);
        }"""
    )
    perch("run", perch.compile("app", "app.c"), "a b", "c")
    summary = as_json(perch)
    times = summary["thread_time_ns"]
    assert summary["command"] == f"{perch.home}/app 'a b' c"
    assert summary["cpu_ns"] == pytest.approx(400e6, rel=0.1)
    assert times["sleep"] == pytest.approx(300e6, rel=0.1)
    assert summary["elapsed_ns"] == pytest.approx(sum(times.values()), rel=0.1)
    assert 100e6 < summary["peak_memory_bytes"] < 200e6
    assert (summary["thread_count"], summary["process_count"]) == (1, 1)


def test_it_keeps_the_recording_and_passes_on_the_status_and_the_output(perch):
    result = perch.run("run", "-o", "kept", "sh", "-c", "echo hello; sleep 0.1; exit 7", status=7)
    assert result.stdout == "hello\n"
    assert result.stderr == "\n" + perch("report", "--summary", "-i", "kept")
    assert "report -i kept" in result.stderr
    perch("run", "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)
    assert "elapsed" not in perch.run("run", "./absent", status=127).stderr


def test_a_pipe_gets_only_the_programs_output(perch):
    assert run("sh", "-c", f"{perch.path} run echo hello | cat").stdout == "hello\n"


def test_an_interrupt_ends_the_program_and_still_gives_the_summary(perch):
    script = "touch ready; exec sleep 60"
    with perch.background("run", "sh", "-c", script, stderr=subprocess.PIPE) as process:
        wait_until(lambda: os.path.exists("ready"))
        os.killpg(process.pid, signal.SIGINT)
        assert b" elapsed, " in process.communicate()[1]


@pytest.mark.parametrize("mode", ["lock", "nap", "burn"])
def test_the_next_commands_work(perch, planted, mode):
    perch("run", "-o", "a b", planted, mode, "300")
    commands = [shlex.split(line) for line in as_json(perch, "-i", "a b")["next"]]
    assert len(commands) == 2
    for words in commands:
        assert words[1] == "top" or run(*words).stdout


@pytest.mark.parametrize(
    "words, message",
    [
        ("run", "name a command"),
        ("run -o - true", "needs a file"),
        ("run -o /dev/null true", "needs a file"),
        ("run --descendants true", "needs -p"),
        ("report --stdio --idle", "needs --wall"),
        ("report --summary --csv", "--csv"),
        ("report --summary --sort sym", "--sort"),
        ("report --summary --locks", "--locks"),
    ],
)
def test_refusals(perch, words, message):
    assert message in perch.refusal(*words.split())


@pytest.fixture
def server(planted):
    """A process whose children do the work."""
    script = f"{planted} burn 60000 & {planted} burn 60000 & touch ready; wait"
    with background("sh", "-c", script) as shell:
        wait_until(lambda: os.path.exists("ready"))
        yield shell.pid


def test_a_servers_children_are_followed(perch, server):
    screen = perch.run("run", "-p", server, "sleep", "0.5").stderr
    assert at("burn", "burn") in screen and "in 3 processes" in screen
    assert "not recorded" not in screen
    perch("record", "-p", server, "--descendants", "sleep", "0.3")
    assert as_json(perch)["process_count"] == 2


@pytest.mark.parametrize("words", ["record", "record --off-cpu", "run --no-descendants"])
def test_children_that_are_not_followed_are_warned_of(perch, server, words):
    assert "children ran for" in perch.run(*words.split(), "-p", server, "sleep", "0.5").stderr
    (warning,) = as_json(perch)["warnings"]
    assert re.match("the process's children ran for .* --descendants", warning)


def test_a_shell_can_be_the_target_of_its_own_child(perch):
    run("sh", "-c", f"sleep 5 & {perch.path} run -p $$ sleep 0.3; kill $!")
    assert {row["keys"]["comm"] for row in perch.rows("--wall", "-s", "comm")} == {"sh", "sleep"}


@pytest.mark.parametrize(
    "flags, words, warning",
    [
        ("-s", "-g", r"\d+% of the samples have no name, .*in app: it is stripped"),
        ("-g0", "-g", r"app has no source lines \(build it with -g\)"),
        ("-g", "--call-graph fp", r"\d+% of the stacks .* no frame pointer"),
        ("-g", "-F 100 -g", r"with only \d+ samples"),
        ("-g", "-F 2000", "there are no stacks"),
    ],
)
def test_what_makes_a_profile_doubtful_is_said(perch, flags, words, warning):
    program = perch.compile("app", PROGRAMS / "planted.c", flags)
    perch("record", *words.split(), program, "burn", "300")
    assert re.search(warning, "\n".join(as_json(perch)["warnings"]))
    assert "\nWarning: " in perch("report", "--summary")


def test_a_sound_profile_has_no_warning(perch, planted):
    perch("run", planted, "burn", "400")
    assert as_json(perch)["warnings"] == []


def test_a_recording_without_waits_of_a_program_that_waits(perch, planted):
    perch("record", "-g", "sh", "-c", f"{planted} burn 20; sleep 1; {planted} burn 20")
    assert "mostly waited" in as_json(perch)["warnings"][0]


def test_lost_samples_are_said(perch, planted):
    script = f"kill -STOP $PPID; {planted} burn 300; kill -CONT $PPID; {planted} burn 100"
    assert re.search(
        r"Warning: \d+ samples were lost", perch.run("run", "-m", "64K", "sh", "-c", script).stderr
    )


def test_node_without_its_flag_and_with_it(perch):
    assert "give node --perf-prof" in " ".join(
        perch.run("run", "node", PROGRAMS / "work.js").stderr.split()
    )
    perch("run", "node", "--perf-prof", PROGRAMS / "work.js")
    summary = as_json(perch)
    assert not summary["warnings"]
    assert "crunch" in summary["lines"][0]["function"]
    assert all(row["file"].endswith("work.js") for row in summary["lines"])


def test_a_jvm_without_its_flags(perch):
    run("javac", "-d", ".", PROGRAMS / "Work.java", PROGRAMS / "Mixer.java")
    perch("run", "java", "Work", "10000")
    warnings = " ".join(as_json(perch)["warnings"])
    assert "-agentpath:" in warnings and "-XX:+PreserveFramePointer" in warnings


@pytest.mark.optimised_only
def test_without_privilege_long_waits_have_their_stacks_and_calls(perch, planted):
    with ordinary_user(perch) as (user, theirs):
        shutil.copy(planted, theirs.home)
        result = run(*user, "./perch", "run", "./planted", "handoff", "800", home=theirs.home)
    assert largest_cost(result.stderr) == (
        pytest.approx(float(result.stdout), rel=0.1),
        f"sleeping in {at('nap', 'nap')}",
    )
    assert "clock_nanosleep()" in result.stderr and "6 idle threads (pool)" in result.stderr


def test_many_functions_and_long_names_fit_the_screen(perch):
    names = [f"function_{index}_{'x' * 300}" for index in range(60)]
    synthetic.write([([name, *names[:index]], {}) for index, name in enumerate(names)] * 5)
    lines = perch("report", "--summary").splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 100


def test_command_lines_stay_text(perch):
    perch("run", "sh", "-c", "sleep 0.2; :", "\033[2J\n\udcff")
    assert r"\x1b[2J\x0a\xff" in perch("report", "--summary")
    assert as_json(perch)["command"].endswith(r" $'\x1b[2J\x0a\xff'")


def test_time_before_an_exec_keeps_the_earlier_command_line(perch, planted):
    script = f"(sleep 0.4; :); exec {planted} nap 200"
    perch("run", "sh", "-c", script)
    rows = perch.rows("--wall", "--no-children", "-s", "cmdline")
    assert {row["keys"]["cmdline"]: row["counts"][0]["period"] for row in rows} == pytest.approx(
        {f"sh -c '{script}'": 800e6, "sleep 0.4": 400e6, f"{planted} nap 200": 200e6}, rel=0.25
    )
    assert as_json(perch)["command"] == f"sh -c '{script}'"
    assert perch("script", "--show-task-events").count("PERF_RECORD_COMM") == 4


def test_a_launcher_does_not_name_the_summary(perch, planted):
    perch("run", "env", "A=1", "nice", planted, "nap", "300")
    assert as_json(perch)["command"] == f"{planted} nap 300"


def test_a_suggested_command_runs_whatever_the_files_name(perch, planted):
    name = "it's \033[1m\\"
    perch("run", "-o", name, planted, "nap", "50")
    assert "Samples" in run("bash", "-c", as_json(perch, "-i", name)["next"][-1]).stdout


@pytest.mark.optimised_only
def test_unsampled_time_in_the_kernel_counts_only_for_the_whole(perch):
    with ordinary_user(perch) as (user, theirs):
        copy = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=200"]
        assert "was not sampled" in run(*user, "./perch", "run", *copy, home=theirs.home).stderr
        whole, part = as_json(theirs, "-f"), as_json(theirs, "-f", "--time", "0%-10%")
    assert whole["thread_time_ns"]["running"] == whole["cpu_ns"] > whole["elapsed_ns"] / 10
    assert (part["cpu_ns"] or 0) < whole["cpu_ns"] / 4
