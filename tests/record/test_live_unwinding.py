"""Unwinding while recording."""

import json
import os
import re
import shutil

import pytest

from support import PROGRAMS, content, heading, ordinary_user, run, share, x86_only

WHOLE = "^leaf;middle;outer;main;.*_start;$"


@pytest.fixture
def app(perch):
    return perch.compile("app", PROGRAMS / "chain.c")


def method_of(perch, *words):
    """Of each event, by what the kernel is asked for."""
    attrs = perch.run("record", "-v", "--dry-run", *words).stderr.splitlines()
    return [
        "dwarf" if "exclude_callchain_user" in attr else "live" if "STACK_USER" in attr else "fp"
        for attr in attrs
        if "sample_type: " in attr
    ]


@pytest.mark.parametrize(
    "words, methods",
    [
        ("-g true", "live"),
        ("-g -p 1", "live"),
        ("-g -t 1 -C 0", "live"),
        ("-g -e faults,sched:sched_switch,cs/period=1/ true", "live live live"),
        ("-g -e mem:0x1000 true", "live"),
        ("-g -a", "live"),
        ("-g -C 0 true", "live"),
        ("-g -u root", "live"),
        ("-g --overwrite true", "live"),
        ("-g -e cpu-clock/max-stack=9/ true", "fp"),
        ("--call-graph dwarf -g true", "dwarf"),
        ("--call-graph fp -g true", "fp"),
        ("-g --call-graph fp true", "fp"),
        ("--call-graph live -a", "live"),
        ("-e cpu-clock/call-graph=live/ true", "live"),
    ],
)
def test_a_bare_g_is_live_where_that_suits(perch, words, methods):
    assert method_of(perch, *words.split()) == methods.split()


@pytest.mark.threaded
@pytest.mark.parametrize(
    "options",
    [
        "",
        "-z",
        "-B",
        "-m 16",
        "--no-timestamp",
        "--per-thread",
        "--user-regs -I -d -R -W --sample-cpu",
        "--call-graph live --overwrite",
        "-e task-clock:u",
    ],
)
def test_stacks_are_whole_without_frame_pointers(perch, app, options):
    perch.record("-g", *options.split(), *["-F", "500"] * ("-m" in options), app)
    assert share(perch.stacks("--no-inline"), WHOLE) > 85
    assert "STACK_USER" not in perch("evlist", "-v")


def test_the_file_is_small_and_ordinary(perch, perf, app):
    size = perch.record("-g", app).stat().st_size
    assert size < perch.record("--call-graph", "dwarf", app, output="dwarf").stat().st_size / 20
    script = perf("script", "-F", "ip,sym", "--no-inline")
    stacks = [";".join(sample.split()[1::2]) + ";" for sample in script.split("\n\n")]
    assert share(stacks, WHOLE) > 85
    assert "cut short" not in heading(perch("report"))


def test_the_fields_around_the_stack_survive(perch, app):
    perch.record("-g", "--user-regs=sp", "-I", "--code-page-size", "--sample-cpu", app)
    lines = perch.lines("script", "-G", "-F", "ip,uregs,iregs,code_page_size")
    assert len(lines) > 30
    for line in lines:
        ip = line.split()[0]
        assert re.findall(r" IP:0x(\w+)", line) == [ip, ip], line
        assert re.search(r" \d+[KM]\b|N/A", line)


def test_a_leader_samples_for_its_group(perch, app):
    perch("record", "-g", "-e", "{cpu-clock,task-clock}:uS", app)
    assert share(perch.stacks("--no-inline"), WHOLE) > 85


def test_through_a_pipe(perch, app):
    script = f"{perch.path} record -g -e cpu-clock:u -o - {app} | cat >piped"
    run("sh", "-c", script)
    os.remove(app)
    assert share(perch.stacks("--no-inline", "-i", "piped"), WHOLE) > 85


def test_each_file_of_a_series_has_whole_stacks(perch):
    perch.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=400")
    perch.record("-g", "--switch-output=150ms", "./app")
    os.remove("app")
    files = sorted(perch.home.glob("perf.data.*"))
    assert len(files) > 2
    assert (
        share([s for file in files[1:] for s in perch.stacks("--no-inline", "-i", file)], WHOLE)
        > 90
    )


def test_the_kernels_chain_goes_on_where_the_copy_ends(perch):
    perch.compile("app", PROGRAMS / "big_stack.c", "-fno-omit-frame-pointer")
    perch.record("-g", "./app")
    assert share(perch.stacks("--no-inline"), "^work;(climb;){20}bridge;ground;main;") > 85


@x86_only
@pytest.mark.parametrize(
    "flags, pattern",
    [("-fomit-frame-pointer", "(climb;){1,7}"), ("-fno-omit-frame-pointer", "(climb;){20}bridge;")],
)
def test_it_is_not_followed_through_code_that_keeps_no_frame_pointer(perch, flags, pattern):
    perch.compile("app", PROGRAMS / "big_stack.c", flags, "-DBROKEN")
    perch.record("--call-graph", "live,32768", "./app")
    assert share(perch.stacks("--no-inline"), rf"^work;{pattern}\[truncated\];$") > 85
    reason = "the stack copy of 32768 bytes is too small (record with --call-graph live,65528)"
    assert reason in heading(perch("report"))
    table = json.loads(perch("report", "--json"))["tables"][0]
    assert table["cut_stacks"] == sum("[truncated]" in stack for stack in perch.stacks())


@x86_only
def test_through_a_trampoline_like_pythons(perch):
    perch.compile("app", PROGRAMS / "trampoline.c")
    perch.record("-g", "./app")
    assert share(perch.stacks("--no-inline"), r"^work;\[unknown\];main;.*_start;$") > 50


def test_stacks_stay_whole_when_the_recorder_prunes_old_mappings(perch):
    perch.compile("app", PROGRAMS / "many_mappings.c", "-pthread")
    perch.record("-g", "-m", "16M", "./app")
    assert int(re.search(r"MMAP2 events: +(\d+)", perch("report", "--stats"))[1]) > 100000
    assert share(perch.stacks("--no-inline", comm="late"), "^work;late;start_thread;") > 85


@x86_only
def test_the_callers_of_a_new_threads_creation(perch):
    (perch.home / "app.c").write_text(
        """#include <pthread.h>
        static void *run(void *unused) { return unused; }
        int main(void) {
            for (pthread_t i = 0, thread; i < 50; i++)
                pthread_create(&thread, 0, run, 0), pthread_join(thread, 0);
        }"""
    )
    perch.compile("app", "app.c", "-pthread")
    perch("record", "--call-graph", "live", "-e", "sched:sched_process_fork", "./app")
    assert share(perch.stacks("--no-inline"), "clone3?;.*pthread_create.*;main;") == 100


def test_where_a_signal_struck_is_no_return_address(perch):
    source = """#include "spin.h"
    #include <signal.h>
    #include <unistd.h>
    FRAME static void handler(int number) { SPIN(80); _exit(0); }
    FRAME static void before(void) { sink++; }
    FRAME static void struck(void) { __builtin_trap(); }
    int main(void) { signal(SIGILL, handler); signal(SIGTRAP, handler); before(); struck(); }"""
    (perch.home / "app.c").write_text(source)
    perch.compile("app", "app.c", "-falign-functions=1", "-fno-reorder-functions", "-O1")
    perch.record("-g", "./app")
    assert share(perch.stacks("--no-inline"), "^handler;[^;]*;struck;main;") > 85


@pytest.mark.optimised_only
def test_a_stalled_writer_shortens_stacks_rather_than_lose_samples(perch):
    perch.compile("app", PROGRAMS / "big_stack.c", "-DMILLISECONDS=1500")
    record = f"{perch.path} record --call-graph live,32768 -e cpu-clock:u -F 4000 -o -"
    stalled = "until [ -e done ]; do sleep 0.05; done; cat >perf.data"
    run("sh", "-c", f"{record} -- sh -c './app; touch done' | ({stalled})")
    text = heading(perch("report"))
    assert "the recorder fell behind" in text
    assert json.loads(perch("report", "--json"))["tables"][0]["samples"] > 4000


@pytest.mark.optimised_only
@pytest.mark.parametrize("lockable", [8 << 20, 64 << 10])
def test_an_ordinary_user_gets_whole_stacks(perch, app, lockable):
    with ordinary_user(perch) as (user, theirs):
        shutil.copy(app, theirs.home)
        run(
            "prlimit",
            f"--memlock={lockable}",
            *user,
            "./perch",
            "record",
            "-g",
            "./app",
            home=theirs.home,
        )
        assert share(theirs.stacks("-f", "--no-inline"), WHOLE) > 85
        assert content(theirs("evlist", "-f"))[0].endswith(("u", "uP", "Pu"))
