"""The instructions, times, threads and stacks that are decoded from Intel PT."""

import random
import re
from collections import Counter
from pathlib import Path

import intel_pt
import pytest
import steps
from intel_pt import FIRST_TICK, MTC, TICKS_PER_MTC, TSC, Cpu, PtRecording, nanoseconds
from jitdump import Jitdump
from perfdata import COMM, KERNEL, padded
from pt_recordings import addresses, described, errors, instructions, take_turns, write
from support import PROGRAMS, corpus_file, run, symbols

EXEC = 1 << 13


@pytest.mark.threaded
def test_the_instructions_are_the_single_steps(perch, truth, whole):
    result = perch.run("script", "--itrace=i1ie", "-F", "ip", *whole)
    assert [int(word, 16) for word in result.stdout.split()] == addresses(truth.steps)
    assert result.stderr == ""


@pytest.mark.parametrize(
    "cpu, options",
    [
        (dict(psb_period=40), {}),
        (dict(defers=True), {}),
        (dict(compresses_returns=False), {}),
        (dict(compresses_returns=False, defers=True), dict(config=TSC | 1 << 11)),
        (dict(has_mtc=False), dict(config=TSC)),
        (dict(has_mtc=False), dict(config=0)),
        ({}, dict(per_cpu=False)),
    ],
)
def test_each_way_of_tracing_gives_them(perch, own, cpu, options):
    write(own, Cpu(**cpu), **options)
    assert instructions(perch) == addresses(own.steps)
    assert errors(perch) == []


def test_times_are_the_clocks_last_reading(perch, own):
    times = write(own)
    lines = perch.lines("script", "--itrace=i1i", "--ns", "-F", "time")
    ran = [(step, time) for step, time in zip(own.steps, times) if step.kind != "signal"]
    for (step, time), line in zip(ran, lines, strict=True):
        shown = int(line.strip(" :").replace(".", ""))
        assert shown <= time
        if step.kind in ("conditional", "return", "indirect call"):
            assert time - shown <= nanoseconds(TICKS_PER_MTC)


def test_a_period_of_time_leaves_out_what_is_not_traced(perch, truth, whole):
    periods = [int(line) for line in perch.lines("script", "--itrace=i1us", "-F", "period", *whole)]
    # An instruction takes half a nanosecond.
    assert sum(periods) / len(periods) == pytest.approx(2000, rel=0.1)
    assert sum(periods) == pytest.approx(len(truth.steps), abs=4000)


def test_stacks_survive_recursion_longjmp_and_signals(perch, whole):
    stacks = Counter(
        stack.partition("main;")[0]
        for stack in perch.stacks("--itrace=i1ig", "--no-inline", "-S", "leaf", *whole)
    )
    signalled = [s for s in stacks if re.fullmatch("leaf;on_signal;\\w*kill;interrupt_self;", s)]
    assert set(stacks) == {
        *(f"leaf;{'descend;' * depth}" for depth in range(1, 102)),
        "leaf;sort;",
        "leaf;after_escape;try_and_escape;",
        signalled[0],
    }


def test_stacks_survive_an_exception(perch, stepper):
    # With plain -static, libgcc first sorts all the unwind rules, which is slow to step through.
    program = perch.compile("throws", PROGRAMS / "throws.cc", "-static-pie", compiler="g++")
    write(steps.single_step(stepper, program))
    stacks = set(perch.stacks("--itrace=i1ig", "--no-inline", "-S", "recover"))
    assert [re.sub(r"\.cold|(?<=main;).*", "", stack) for stack in stacks] == [
        "recover;attempt;main;"
    ]


def test_a_limit_on_depth_is_shown(perch, whole):
    assert (
        max(stack.count(";") for stack in perch.stacks("--itrace=i9ig5", "--no-inline", *whole))
        == 5
    )
    assert "depth that --itrace's g allows" in perch("report", "--itrace=i9ig5", *whole)


@pytest.mark.threaded
def test_threads_keep_their_stacks_across_cpus(perch, own):
    write(own)
    alone = perch.stacks("--itrace=i7ig", "--no-inline")
    take_turns(own).write()
    for pid in (100, 200):
        assert instructions(perch, "--pid", pid) == addresses(own.steps)
        assert perch.stacks("--itrace=i7ig", "--no-inline", "--pid", pid) == alone
    times = perch.lines("script", "--itrace=b", "--ns", "-F", "time")
    assert times == sorted(times)


@pytest.mark.threaded
def test_the_output_is_the_same_for_any_workers_and_through_a_pipe(perch, own):
    recording = take_turns(own)
    recording.write()
    words = ["script", "--itrace=i50igl4bpe", "--show-switch-events", "-F", "+flags,+brstack"]
    expected = perch(*words, env={"PERCH_THREADS": "1"})
    assert perch(*words, env={"PERCH_THREADS": "5"}) == expected
    assert perch(*words, "-i", "-", input=recording.as_pipe()) == expected


@pytest.mark.parametrize("has_mtc", [True, False])
def test_code_is_that_which_was_mapped_at_the_time(perch, own, stepper, program, has_mtc):
    """Another program is at the same address before and after, and libc comes late."""
    cpu = Cpu(has_mtc=has_mtc)
    recording = PtRecording(TSC | intel_pt.MTC_PERIOD | MTC * has_mtc)
    cpu.start()
    times = cpu.run(own.steps)
    cpu.flush()
    path, *where = next(mapping for mapping in own.mappings if mapping[0] == str(program))
    leaves = next(i for i, step in enumerate(own.steps) if step.ip > 1 << 32)
    recording.mmap(stepper, *where)
    recording.mmap(path, *where, time=nanoseconds(FIRST_TICK))
    recording.switch_in(0, FIRST_TICK)
    for mapping in own.mappings:
        if mapping[0] != path:
            recording.mmap(*mapping, time=times[leaves - 1])
    recording.mmap(stepper, *where, time=times[-1] + 1)
    recording.trace(cpu.data, ticks=cpu.now)
    recording.write()
    assert instructions(perch) == addresses(own.steps)


@pytest.mark.parametrize("per_cpu", [True, False])
def test_an_exec_starts_new_code_and_a_new_stack(perch, own, stepper, per_cpu):
    """Each program is at the last one's address."""
    before = own.steps[: [step.kind for step in own.steps].index("syscall") + 1]
    write(steps.Run(own.steps[:500], own.mappings))
    expected = perch.stacks("--itrace=i1ig", "--no-inline")
    cpu, recording = Cpu(), described(own, per_cpu=per_cpu)

    def execute(name, path):
        time = nanoseconds(cpu.now) - 500
        recording.side(COMM, recording.pack("ii", 100, 100) + padded(name), EXEC, time=time)
        for own_path, *where in own.mappings:
            recording.mmap(path or own_path, *where, time=time)

    cpu.start()
    cpu.run(before)
    first = len(cpu.data)
    recording.trace(cpu.data, ticks=cpu.now)
    execute("second", None)
    if not per_cpu:
        cpu.psb()  # without times, only AUX records order the trace
    cpu.run(own.steps[:500])
    cpu.interrupt(own.steps[500].ip)
    recording.trace(cpu.data[first:], ticks=cpu.now)
    execute("third", stepper)
    recording.write()
    assert instructions(perch, "--comms", "traced-100") == addresses(before)
    assert perch.stacks("--itrace=i1ig", "--no-inline", "--comms", "second")[:450] == expected[:450]


def test_packets_may_span_records(perch, own):
    cpu, recording, sizes = Cpu(200), described(own), random.Random(1)
    recording.switch_in(0, FIRST_TICK)
    cpu.start()
    cpu.run(own.steps)
    cpu.flush()
    while cpu.data:
        size = sizes.randint(1, 90)
        recording.trace(cpu.data[:size], ticks=cpu.now)
        del cpu.data[:size]
    recording.write()
    assert instructions(perch) == addresses(own.steps)


@pytest.mark.parametrize("names_target", [True, False])
def test_an_address_filter_leaves_only_its_range(perch, own, program, names_target):
    """Some processors do not say where a call left the range."""
    starts = sorted(symbols(program).values())
    start = symbols(program)["sort"]
    end = next(address for address in starts if address > start)
    _, base, _, offset = next(mapping for mapping in own.mappings if mapping[0] == str(program))
    text = f"filter {start - base + offset:#x}/{end - start:#x}@{program}"
    cpu, recording = Cpu(), described(own, filter=text)
    cpu.start()
    inside = [step for step in own.steps if start <= step.ip < end]
    for step in inside:
        if start <= step.next < end:
            cpu.execute(step)
        else:
            cpu.execute(steps.Step(step.ip, step.sp, step.code, "other", 0))
            cpu.ip_packet("pgd", step.next * names_target)
            cpu.is_enabled = False
    recording.trace(cpu.data)
    recording.write()
    assert instructions(perch) == addresses(inside)


def test_a_trace_goes_through_the_kernel(perch, perf, own):
    linked = "-Wl,-Ttext=0xffffffff81000000,-e,_text"
    kernel = perch.compile("vmlinux", PROGRAMS / "tiny_kernel.s", "-nostdlib", "-static", linked)
    at = {name: address + 0x200000 for name, address in symbols(kernel).items()}
    cpu, recording = Cpu(), described(own)
    recording.mmap("[kernel.kallsyms]_text", at["_text"], 0x1000, at["_text"], pid=-1, mode=KERNEL)
    recording.switch_in(0, FIRST_TICK)
    cpu.start()

    def enter(name, back_to):
        cpu.ip_packet("tip", at[name])
        cpu.bit(True)
        cpu.ip_packet("tip", back_to)

    first_call = next(i for i, step in enumerate(own.steps) if step.kind == "call")
    interrupted, system_call = own.steps[first_call + 1], next(
        s for s in own.steps if s.kind == "syscall"
    )
    for step in own.steps[: own.steps.index(system_call)]:
        if step is interrupted:
            cpu.ip_packet("fup", step.ip)
            enter("interrupt", step.ip)
        cpu.execute(step)
    enter("system_call", system_call.next)
    cpu.interrupt(system_call.next)
    recording.trace(cpu.data)
    recording.write()

    words = ["script", "-k", "vmlinux", "--itrace=be", "-F", "flags,ip,addr"]
    assert perch(*words) == perf(*words)
    assert {"hw", "iret", "syscall", "sysret"} < set(perch(*words).split())
    first, _, second, _ = perch.stacks(
        "-k", "vmlinux", "--itrace=i1ig", "--no-inline", "-S", "handle"
    )
    assert first == "handle;interrupt;descend;main;"
    assert re.fullmatch(r"handle;system_call;.*malloc;sort;main;", second)
    assert "code was not found (first in the kernel;" in perch.run("report").stderr

    # As perf record --kcore leaves it.
    (perch.home / "folder/kcore_dir").mkdir(parents=True)
    recording.write("folder/data")
    run("objcopy", "--change-addresses=0x200000", kernel, "folder/kcore_dir/kcore")
    (perch.home / "folder/kcore_dir/kallsyms").write_text(
        run("nm", "-n", "folder/kcore_dir/kcore").stdout
    )
    assert perch("script", "--itrace=be", "-i", "folder") == perch(
        "script", "--itrace=be", "-k", "vmlinux"
    )
    # An image adds its names, but its code is not what ran.
    Path("nothing").write_bytes(bytes(16))
    changes = ["--redefine-sym=handle=renamed", "--update-section=.text=nothing"]
    run("objcopy", *changes, kernel, "image")
    words = ["script", "--itrace=be", "-F", "ip,sym,addr", "-i", "folder"]
    assert (
        perch(*words, "-k", "image").split() == perch(*words).replace("handle", "renamed").split()
    )


def test_jit_code_is_read_from_its_dump(perch):
    dump, start = Jitdump(), 0x7000000
    dump.load(1, start, "compiled")
    (perch.home / "jit-100.dump").write_bytes(dump.data)
    cpu, recording = Cpu(), PtRecording()
    recording.mmap(perch.home / "jit-100.dump", 0x1000, 0x1000)
    recording.mmap("//anon", start, 0x1000)
    cpu.start()
    cpu.execute(steps.Step(start, 0, b"\x90", "other", 0))
    cpu.interrupt(start + 200)
    recording.trace(cpu.data)
    recording.write()
    assert perch.lines("script", "--itrace=i1i", "-F", "ip,sym") == [
        f"{ip:x} compiled" for ip in range(start, start + 200)
    ]


def test_other_packets_become_samples(perch, perf, own):
    config = TSC | intel_pt.PTWRITE | intel_pt.POWER_EVENTS
    cpu, recording = Cpu(has_mtc=False), described(own, config=config)
    recording.switch_in(0, FIRST_TICK)
    cpu.start()
    cpu.packet("mwait", "II", 0x60, 1)
    cpu.packet("pwre", "BBB", 2, 1, 1)
    cpu.packet("exstop", "I", 1)
    cpu.ip_packet("fup", own.steps[0].ip)
    cpu.packet("pwrx", "BBB", 2, 3, 1)
    cpu.packet("cbr", "B", 30)
    cpu.packet("ptw", "QB", 0xABCDEF0123, 1)
    for first, state in ((0, 1), (1, 0), (2, 1), (3, 2)):
        cpu.run(own.steps[100 * first : 100 * first + 100])
        cpu.packet("mode", "II", 0x20, state)
        cpu.ip_packet("fup", own.steps[100 * first + 100].ip)
    cpu.ip_packet("tip", own.steps[0].ip)
    cpu.execute(own.steps[0])
    cpu.interrupt(own.steps[1].ip)
    recording.trace(cpu.data)
    recording.write()
    assert perch.lines("script", "--itrace=pw", "-F", "event,synth") == [
        "psb: psb offs: 0",
        "cbr: cbr: 20 freq: 2000 MHz (100%)",
        "pwre: hw: 1 cstate: 2 sub-cstate: 1",
        "mwait: hints: 0x60 extensions: 0x1",
        "exstop: IP: 1",
        "pwrx: deepest cstate: 3 last cstate: 2 wake reason: 0x1",
        "cbr: cbr: 30 freq: 3000 MHz (150%)",
        "ptwrite: IP: 0 payload: 0xabcdef0123",
    ]
    for words in (["--itrace=x", "-F", "ip"], ["--itrace=b", "-F", "flags,ip,addr"]):
        assert perch("script", *words).split() == perf("script", *words).split()


def test_a_real_processors_packets_and_clock_read_as_in_perf(perch, perf):
    """The code that it traced is not at hand."""
    words = ["script", "-f", "--itrace=pe", "--ns", "-F", "time,event,synth", "-i"]
    ours, theirs = (tool(*words, corpus_file("intel-pt-4.14.data")) for tool in (perch, perf))
    packets = r"[\d.]+: +psb: +psb offs: \w+"
    assert re.findall(packets, ours) == re.findall(packets, theirs) != []
    for text in (ours, perch(*words, corpus_file("pipe-intel-pt-4.14.data"))):
        assert set(re.findall(r"code \d+: (.*)", text)) == {"the code was not found"}
