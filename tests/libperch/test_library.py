"""libperch, through its examples."""

import re
import subprocess
from pathlib import Path

import pytest

from support import EACH_CALL, EACH_FOURTH, PROGRAMS, ROOT, background, ordinary_user, run, share
from tracepoints import CLIENT, conversation, machines


def example(perch, name, *words, **options):
    return run(perch.build / f"example-{name}", *words, **options)


@pytest.mark.optimised_only
def test_it_exports_its_header_and_cannot_print_or_exit(perch):
    def symbols(*options):
        return set(
            re.findall(
                r"(?m) [TU] (\w+)", run("nm", "-D", *options, perch.build / "libperch.so").stdout
            )
        )

    declared = set(re.findall(r"\b(perch_\w+)\(", (ROOT / "include/perch.h").read_text()))
    assert symbols("--defined-only") == declared
    assert not symbols("-u") & set("printf fprintf fputs puts perror exit g_print".split())
    for compiler in "gcc -xc -std=c99", "g++ -xc++":
        run(
            *compiler.split(),
            "-Wall",
            "-Wpedantic",
            "-Werror",
            "-fsyntax-only",
            ROOT / "include/perch.h",
        )


def test_stacks_are_those_of_script(perch):
    perch.record("-g", perch.compile("app", PROGRAMS / "chain.c"))
    stacks = [
        "".join(f"{name};" for name in line.split(" < ")[1:]).replace("?", "[unknown]")
        for line in example(perch, "read").stdout.splitlines()
    ]
    theirs = [re.sub(r" \(inlined\)|\[truncated\];", "", stack) for stack in perch.stacks()]
    assert stacks == theirs and share(stacks, "^core;shell;leaf;middle;outer;main;") > 80


@machines
def test_fields_of_any_machine(perch, machine):
    conversation(machine)
    lines = example(perch, "read").stdout.splitlines()
    assert (
        len(lines) == 600 and f"sched:sched_waking pid={CLIENT} prio=0 target_cpu=0 <" in lines[0]
    )


def test_failures_are_messages(perch):
    assert "perf.data" in example(perch, "read", status=1).stderr
    whole = conversation().as_pipe()
    Path("cut").write_bytes(whole[:-10])
    result = example(perch, "read", "cut", status=1)
    assert len(result.stdout.splitlines()) == 599 and "cut is incomplete" in result.stderr
    assert "page-faults" in example(perch, "count", "page-fault", status=1).stderr
    assert "for a thread" in example(perch, "count", "duration_time", status=1).stderr
    assert "no process" in example(perch, "watch", "cs", 2**22 + 1, status=1).stderr
    assert "no stacks" in example(perch, "watch", "cs/call-graph=fp/", 0, status=1).stderr


def test_only_the_piece_of_code_is_counted(perch):
    lines = example(
        perch, "count", f"{{task-clock,faults}},{EACH_CALL},syscalls:sys_enter_getpg?d"
    ).stdout
    counts = {name: int(value) for name, value in map(str.split, lines.splitlines())}
    assert list(counts) == ["task-clock", "faults", EACH_CALL, EACH_FOURTH]
    assert counts["task-clock"] > 0 and counts[EACH_CALL] == 0
    # Huge pages would make them fewer, and a sanitizer's shadow more.
    assert 0 < counts["faults"] < 1300


@pytest.mark.optimised_only
def test_an_ordinary_user_can_count(perch):
    with ordinary_user(perch) as (user, own):
        run("cp", perch.build / "example-count", perch.build / "libperch.so.0", own.home)
        text = run(*user, "./example-count", home=own.home, env={"LD_LIBRARY_PATH": "."}).stdout
    assert re.fullmatch(r"task-clock [1-9]\d+\npage-faults [1-9]\d*\n", text)


def test_a_stream_has_every_call_of_a_child(perch, known):
    with background("sh", "-c", f"read x; {known} 400; true", stdin=subprocess.PIPE) as shell:
        events = f"{EACH_CALL},{EACH_FOURTH}"
        with background(
            perch.build / "example-watch", events, shell.pid, stdout=-1, stderr=-1
        ) as watcher:
            assert watcher.stderr.readline() == b"watching\n"
            shell.stdin.close()
            names = [line.split()[1].decode() for line in watcher.stdout]
            assert watcher.wait() == 0
    assert (names.count(EACH_CALL), names.count(EACH_FOURTH), len(names)) == (400, 100, 500)
