"""Precise samples, simulated from a program that was single-stepped.

The address of a sample is that of one step, and its interrupt comes `skid` steps later.
"""

import bisect
import json
import re
import struct
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from perfdata import IN_USER, Event, Recording
from support import PROGRAMS, run, symbols, x86_only

pytestmark = x86_only
Step = namedtuple("Step", "registers stack calls")
SP, IP, STEP_SIZE, LONGEST_SKID = 7, 8, 9 * 8 + 1024, 32


@pytest.fixture(scope="module")
def stepped(recorder):
    """The program, and its steps with the functions that were truly running at each."""
    app = recorder.compile("app", PROGRAMS / "single_step.c", "-D_GNU_SOURCE", "-static")
    trace = run(app).stdout.encode(errors="surrogateescape")
    starts, names = zip(*sorted((address, name) for name, address in symbols(app).items()))
    steps, calls = [], []
    for at in range(0, len(trace), STEP_SIZE):
        registers = struct.unpack_from("9Q", trace, at)
        index = bisect.bisect(starts, registers[IP]) - 1
        if registers[IP] == starts[index] and (calls or names[index] == "top"):
            calls = [names[index], *calls]
        elif calls and names[index] != calls[0]:
            calls = calls[1:]
        if calls:
            steps.append(Step(registers, trace[at + 9 * 8 : at + STEP_SIZE], calls))
    return app, steps


def simulate(stepped, skid, driver):
    """Returns the recording, and each sample's precise step and interrupted step."""
    app, steps = stepped
    fields = "ip tid time period chain" + " user_regs stack" * (driver != "frame pointers")
    recording = Recording([Event("cycles:pp", fields, precision=2, register_mask=0x1FF)])
    recording.mmap(app, 0x400000, 1 << 20)
    pairs = list(zip(steps[:-LONGEST_SKID], steps[skid:]))
    for time, (precise, late) in enumerate(pairs, 1):
        address = precise.registers[IP]
        registers = precise.registers if driver == "sampled registers" else late.registers
        recording.sample(
            ip=address,
            time=time,
            chain=[] if driver == "no chain" else [IN_USER, late.registers[IP]],
            user_regs=[*registers[:IP], address],
            stack=late.stack if registers == late.registers else shifted(late, precise),
        )
    return recording.write(), pairs


def shifted(late, precise):
    """The stack as it was later, from the earlier stack pointer."""
    below = late.registers[SP] - precise.registers[SP]
    return precise.stack[: max(below, 0)] + late.stack[max(-below, 0) :]


def up_to_main(stack):
    return stack.partition("main;")[0].split(";")[:-1]


@pytest.mark.parametrize("skid", [0, 1, 4, 32])
def test_stacks_are_unwound_from_the_interrupts_own_address(perch, stepped, skid):
    recording, pairs = simulate(stepped, skid, "chain")
    stacks = perch.stacks("--no-inline", "-i", recording)
    assert list(map(up_to_main, stacks)) == [late.calls for _, late in pairs]
    assert "cut short" not in perch("report", "-i", recording)


@pytest.mark.parametrize("skid", [1, 4, 32])
@pytest.mark.parametrize("driver", ["no chain", "sampled registers"])
def test_registers_that_do_not_belong_together_invent_no_call(perch, stepped, skid, driver):
    recording, _ = simulate(stepped, skid, driver)
    calls = {pair for step in stepped[1] for pair in zip(step.calls, [*step.calls[1:], "main"])}
    stacks = [s.split(";")[:-1] for s in perch.stacks("--no-inline", "-i", recording)]
    shown = {pair for s in stacks for pair in zip(s, s[1:]) if pair[0] in dict(calls)}
    assert shown and shown <= calls
    assert sum("main" in stack for stack in stacks) > (0.5 if skid == 1 else 0.03) * len(stacks)


@pytest.mark.parametrize("skid", [1, 4, 32])
@pytest.mark.parametrize("driver", ["chain", "frame pointers"])
def test_the_leaf_is_the_same_in_the_report_and_in_exports(perch, stepped, skid, driver):
    recording, pairs = simulate(stepped, skid, driver)
    leaves = Counter(precise.calls[0] for precise, _ in pairs)
    rows = perch.rows("-i", recording, "--no-children", "--sort", "symbol")
    assert {row["keys"]["symbol"]: row["counts"][0]["samples"] for row in rows} == leaves

    def export(kind):
        perch("data", "convert", "-i", recording, f"--to-{kind}", kind)
        return (perch.home / kind).read_text(errors="replace")

    folded = Counter()
    for leaf, count in re.findall(r"(?m)([^;\n]+) (\d+)$", export("folded")):
        folded[leaf] += int(count)
    assert folded == leaves
    samples = json.loads(export("json"))["samples"]
    assert Counter(sample["callchain"][0]["symbol"] for sample in samples) == leaves
    export("pprof")
    top = run("go", "tool", "pprof", "-top", "-sample_index=0", "pprof").stdout
    flat = {name: int(n) for n, name in re.findall(r"(?m)^ *(\d+) .*% +(\w+)$", top)}
    assert +Counter(flat) == leaves


@pytest.mark.parametrize("skid, least", [(1, 100), (4, 95)])
def test_a_leaf_that_has_returned_is_put_under_its_own_callers(perch, stepped, skid, least):
    recording, pairs = simulate(stepped, skid, "chain")
    perch("data", "convert", "-i", recording, "--to-json", "out.json")
    samples = json.loads((perch.home / "out.json").read_text())["samples"]
    stacks = ["".join(f"{f.get('symbol', '?')};" for f in s["callchain"]) for s in samples]
    right = sum(up_to_main(stack) == precise.calls for stack, (precise, _) in zip(stacks, pairs))
    assert 100 * right / len(pairs) >= least


def test_a_part_of_the_stack_that_was_left_out_is_no_gap(perch):
    """The program has no loader or C library, whose code would leave true gaps."""
    Path("zeros.c").write_text(
        r"""
        static char buffer[1 << 20];
        static long call(long number, long a, void *b, long c) {
            asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c)
                         : "rcx", "r11", "memory");
            return number;
        }
        void _start(void) {
            long zeros = call(2, (long)"/dev/zero", 0, 0);
            for (int i = 0; i < 3000; i++)
                call(0, zeros, buffer, sizeof buffer);
            call(60, 0, 0, 0);
        }"""
    )
    run("gcc", "-O0", "-static", "-nostdlib", "zeros.c", "-o", "zeros")
    perch("record", "-e", "cpu-clock:p", "--user-callchains", "--call-graph", "fp", "./zeros")
    assert "_start" in perch("report")
    assert "in their middle" not in perch("report")
