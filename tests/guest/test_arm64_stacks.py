"""Stacks of real arm64 programs."""

import json

import pytest

import hard_stacks
from support import PROGRAMS, ROOT, run, share

CHAIN = PROGRAMS / "chain.c"
CALLS = "^leaf;middle;outer;main;"


def record(arm64, call_graph, *command):
    arm64("record", "-e", "cycles:u", "-c", "500000", "--call-graph", call_graph, *command)


@pytest.mark.parametrize("flags", ["-pie", "-static", "-mbranch-protection=standard"])
def test_dwarf_stacks_are_whole_on_both_sides(arm64, flags):
    arm64.compile("app", CHAIN, flags)
    record(arm64, "dwarf", "./app")
    whole = CALLS + ".*_start;$"
    assert share(arm64.stacks("--no-inline"), whole) > 85
    assert share(arm64.host.stacks("--no-inline"), whole) > 85


def test_the_kernels_chain_goes_on_where_the_copy_ends(arm64):
    arm64.compile("app", PROGRAMS / "big_stack.c", "-fno-omit-frame-pointer")
    record(arm64, "live", "./app")
    assert (
        share(arm64.stacks("--no-inline"), "^work;(climb;){20}bridge;ground;main;.*_start;$") > 85
    )


def test_waits_have_their_stacks(arm64):
    arm64.compile("app", PROGRAMS / "waits.c")
    arm64("record", "--off-cpu", "-F", "200", "./app", "10", "300")
    assert [stack for stack in arm64.stacks("--no-inline") if "usleep;nap;main;" in stack]


def test_frame_pointer_stacks(arm64):
    arm64.compile("app", CHAIN, "-fno-omit-frame-pointer")
    record(arm64, "fp", "./app")
    assert share(arm64.stacks("--no-inline"), CALLS) > 85


def test_kernel_and_user_stacks_are_joined(arm64):
    read_zeros = "dd if=/dev/zero of=/dev/null bs=1M count=300".split()
    arm64("record", "-e", "cycles", "-c", "500000", "--call-graph", "dwarf", *read_zeros)
    joined = "vfs_read;.*el0t_64_sync;.*read;.*__libc_start_call_main;"
    assert share(arm64.stacks("--no-inline"), joined) > 70


@pytest.mark.parametrize("method", ["dwarf", "live"])
def test_hard_stacks_are_whole(arm64, method):
    hard_stacks.build(arm64)
    record(arm64, f"{method},16384", *hard_stacks.COMMAND)
    for comm, pattern in hard_stacks.STACKS.items():
        assert share(arm64.stacks("--no-inline", comm=comm), pattern) > 85, comm


def test_gos_stacks_are_whole(arm64):
    env = {"GOCACHE": str(ROOT / "build/go-cache"), "GOARCH": "arm64"}
    build = ["go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", arm64.home / "app", "."]
    run("env", "-C", PROGRAMS / "go_service", *build, env=env, timeout=600)
    arm64.shell("ip link set lo up")
    record(arm64, "live", "./app", "300ms")
    stacks = [stack for stack in arm64.stacks("--no-inline") if "systemstack" not in stack]
    assert share(stacks, r"runtime\.(goexit|mcall|mstart|morestack|rt0_go);$") > 97
    assert share(stacks, r"^main\.score;(main\.descend;){41}main\.handle\.func1;") > 5


def test_latency_of_user_and_kernel_functions(arm64):
    arm64.compile("app", PROGRAMS / "slow_calls.c", "-pthread")
    names = "lookup,usleep,do_nanosleep"
    arm64(
        "trace", "--latency", names, "--duration=20", "--json", "-o", "out", "./app", "serve", "200"
    )
    rows = json.loads((arm64.home / "out").read_text())["functions"]
    assert {row["name"]: row["count"] for row in rows} == {
        "lookup": 200,
        "usleep": 2,
        "do_nanosleep": 2,
    }
    for row in rows:
        callers = [caller["function"] for caller in row["slow_stacks"][0]["callers"]]
        assert callers[-3:] == ["refresh", "serve", "main"]


def test_a_lock_has_its_name_and_its_holder(arm64):
    arm64.compile("planted", PROGRAMS / "planted.c")
    arm64("run", "-F", "200", "./planted", "lock", "400")
    lock = json.loads(arm64("report", "--locks", "--json"))["locks"][0]
    assert (lock["name"], lock["holders"][0]["stack"][0]["function"]) == ("ledger.lock", "post")
    assert "futex" in arm64("report", "--wall", "--sort", "syscall", "-g", "none")
