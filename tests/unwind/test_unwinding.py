"""Stacks, unwound while recording or afterwards, through every awkward kind of frame."""

import json
import re

import pytest

import hard_stacks
from perfdata import Event, Recording
from support import PROGRAMS, run, share, symbols, x86_only

CALLS = "^leaf;middle;outer;main;"


@pytest.fixture(scope="module", params=["dwarf", "live"])
def hard_recording(recorder, request):
    hard_stacks.build(recorder)
    method = request.param
    return recorder.record("--call-graph", f"{method},16384", *hard_stacks.COMMAND, output=method)


@pytest.mark.parametrize("comm", hard_stacks.STACKS)
def test_hard_stacks_are_whole(perch, hard_recording, comm):
    stacks = perch.stacks("--no-inline", "-i", hard_recording, comm=comm)
    assert share(stacks, hard_stacks.STACKS[comm]) > 85


def test_the_libraries_were_loaded_at_one_address(perch, hard_recording):
    records = perch("script", "--show-mmap-events", "-G", "-i", hard_recording)
    starts = re.findall(r"\[(0x\w+)\(.*r-xp .*/(?:north|south)\.so", records)
    assert len(starts) == 2 and starts[0] == starts[1]


def test_max_stack_keeps_the_innermost_frames(perch, hard_recording):
    stacks = perch.stacks("--no-inline", "--max-stack", "3", "-i", hard_recording, comm="deep")
    assert share(stacks, "^work;descend;descend;$") > 85


def test_a_short_copy_cuts_stacks_and_says_so(perch):
    perch.compile("app", PROGRAMS / "chain.c")
    perch.record("--call-graph", "dwarf,24", "./app")
    table = json.loads(perch("report", "--json"))["tables"][0]
    assert table["cut_stacks"] > 0.85 * table["samples"]
    assert f"# Stacks cut short: {table['cut_stacks']} " in perch("report")
    assert f"{table['cut_stacks']} stacks are cut short" in perch.run("script").stderr
    assert share(perch.stacks("--no-inline"), "^leaf;(middle;(outer;(main;)?)?)?$") > 85


@pytest.mark.parametrize(
    "flags",
    [
        "-static -Wl,--no-eh-frame-hdr",
        "-fno-asynchronous-unwind-tables -fno-unwind-tables",
        pytest.param("-m32", marks=x86_only),
    ],
)
@pytest.mark.parametrize("method", ["dwarf", "live"])
def test_cfi_in_any_section(perch, flags, method):
    perch.compile("app", PROGRAMS / "chain.c", *flags.split())
    perch.record("--call-graph", method, "./app")
    assert share(perch.stacks("--no-inline"), CALLS + ".*_start;$") > 85


def test_a_stripped_binary_is_unwound_but_not_named(perch):
    perch.compile("app", PROGRAMS / "chain.c", "-s")
    perch.record("--call-graph", "dwarf", "./app")
    assert share(perch.stacks(), r"^(\[unknown\];){4}__libc_start_call_main;") > 85


def test_kernel_and_user_stacks_are_joined(perch):
    perch(
        "record",
        "-e",
        "syscalls:sys_enter_getppid,sched:sched_process_exit",
        "--call-graph",
        "dwarf",
        "true",
    )
    assert re.search("do_exit;.*_exit;.*__libc_start_call_main;", perch.stacks("--no-inline")[-1])


class Arm64:
    """Made-up samples of tests/programs/arm64.s, which this machine need not be able to run."""

    BASE, SP = 0x400000, 0x7FFF0000

    def __init__(self, perch):
        self.perch = perch
        link = ["clang", "--target=aarch64-linux-gnu", "-nostdlib", "-shared", "-fuse-ld=lld"]
        run(
            *link,
            "-Wl,-Bsymbolic,-z,separate-code,--eh-frame-hdr",
            PROGRAMS / "arm64.s",
            "-o",
            "app",
        )
        self.at = {name: self.BASE + address for name, address in symbols("app").items()}

    def callers(self, sp):
        """The stack of middle, no_rules and outer, for when it starts at `sp`."""
        signed_return = self.at["after_outer"] | 0x2A << 48
        no_rules = [sp + 64, self.at["after_no_rules"], 0, 0, 0, 0]
        return [self.at["after_middle"], 0, *no_rules, 0, signed_return, *[0] * 6]

    def stack(self, pc, lr, fp, words):
        fields = "ip tid time chain user_regs stack"
        recording = Recording([Event(fields=fields, register_mask=2**33 - 1)], arch="aarch64")
        recording.mmap(self.perch.home / "app", self.BASE, 1 << 20)
        recording.sample(
            ip=pc, time=1, user_regs=[0] * 29 + [fp, lr, self.SP, pc], stack=recording.words(words)
        )
        stack = self.perch.stacks("-i", recording.write())[0]
        return stack + "cut" * ("Stacks cut short" in self.perch("report"))


def test_arm64_leaf_frame_pointer_and_signed_return(perch):
    arm = Arm64(perch)
    stack = arm.stack(arm.at["leaf"], arm.at["after_leaf"], arm.SP + 16, arm.callers(arm.SP))
    assert stack == "leaf;middle;no_rules;outer;_start;"


def test_arm64_plt_stub(perch):
    arm = Arm64(perch)
    plt = int(re.search(r"\.plt +PROGBITS +(\w+)", run("llvm-readelf", "-S", "app").stdout)[1], 16)
    stack = arm.stack(arm.BASE + plt + 36, arm.at["after_leaf"], arm.SP + 16, arm.callers(arm.SP))
    assert stack == "imported@plt;middle;no_rules;outer;_start;"


def test_arm64_signal_frame(perch):
    arm = Arm64(perch)
    sp = arm.SP + 8 * 80
    registers = [0] * 29 + [sp + 16, arm.at["after_leaf"], sp, arm.at["leaf"]]
    signal_frame = ([0] * 39 + registers + [0] * 8)[:80]
    stack = arm.stack(arm.at["leaf"], arm.at["sigreturn"], 0, signal_frame + arm.callers(sp))
    assert stack == "leaf;sigreturn;leaf;middle;no_rules;outer;_start;"


def test_a_chain_of_frame_records_ends_at_zero(perch):
    arm = Arm64(perch)
    inside = arm.at["no_rules"] + 8
    assert arm.stack(inside, 0, arm.SP, [0, inside]) == "no_rules;no_rules;"
    assert arm.stack(inside, 0, 0, [0, inside]) == "no_rules;cut"


def test_a_bad_frame_pointer_invents_no_frame(perch):
    arm = Arm64(perch)
    assert arm.stack(arm.at["no_rules"], 0, arm.SP, [arm.SP + 16, 0x1234, 0, 0]) == "no_rules;cut"
