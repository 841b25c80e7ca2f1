"""Intel PT that is generated from a real program's single steps, which are the truth."""

import json
import random
import re
from collections import Counter

import intel_pt
import pytest
import steps
from intel_pt import FIRST_TICK, MTC, TICKS_PER_MTC, TSC, Cpu, PtRecording, nanoseconds
from jitdump import Jitdump
from perfdata import COMM, KERNEL, padded
from support import PERF, PROGRAMS, corpus_file, run, symbols

EXEC = 1 << 13
ELF_WITHOUT_CODE = (b"\x7fELF\2\1\1".ljust(16, b"\0") + b"\2\0\x3e\0\1").ljust(64, b"\0")


@pytest.fixture(scope="module")
def stepper(recorder):
    return recorder.compile("step_through", PROGRAMS / "step_through.c")


@pytest.fixture(scope="module")
def program(recorder):
    return recorder.compile("traced", PROGRAMS / "traced.c", "-no-pie")


@pytest.fixture(scope="module")
def truth(stepper, program):
    return steps.single_step(stepper, program)


@pytest.fixture(scope="module")
def own(truth, program):
    """From main on, which leaves out the loader's work."""
    first = [step.ip for step in truth.steps].index(symbols(program)["main"])
    return steps.Run(truth.steps[first:], truth.mappings)


@pytest.fixture(scope="module")
def whole(recorder, truth):
    """The options that read all of it, as one thread on one CPU."""
    return ["-i", intel_pt.recording_of(truth)[0].write(recorder.home / "whole.data")]


def write(run_, cpu=None, **options):
    recording, times = intel_pt.recording_of(run_, cpu, **options)
    recording.write()
    return times


def described(run_, *pids, **options):
    recording = PtRecording(**options)
    for pid in pids or [100]:
        recording.comm(f"traced-{pid}", pid=pid)
        run_.add_mappings(recording, pid=pid)
    return recording


def addresses(some_steps):
    return [step.ip for step in some_steps if step.kind != "signal"]


def instructions(perch, *words, **options):
    text = perch("script", "--itrace=i1i", "-F", "ip", *words, **options)
    return [int(word, 16) for word in text.split()]


def errors(perch, *words, letters="e", **options):
    return re.findall(r"code \d+: (.*)", perch("script", f"--itrace={letters}", *words, **options))


def is_subsequence(some, all_):
    rest = iter(all_)
    return all(item in rest for item in some)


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


@pytest.mark.parametrize(
    "options",
    [
        "--itrace=b --ns -F comm,tid,cpu,time,period,event,flags,ip,addr,dso",
        "--itrace=c -F ip,addr,insn,insnlen",
        "--itrace=i97i --ns -F time,period,event,ip",
        "--itrace=i1000il8 -F ip,brstack",
        "--itrace=bs5000 -F ip,addr",
        "--itrace=p -F time,event,synth",
        "--insn-trace -F -sym,-symoff",
    ],
)
def test_script_prints_what_perf_does(perch, perf, whole, options):
    ours, theirs = (tool("script", *options.split(), *whole).splitlines() for tool in (perch, perf))
    assert ours and [line.split() for line in ours] == [line.split() for line in theirs]


@pytest.mark.parametrize("judge", ["perf", PERF])
def test_branches_have_perfs_layout_and_names(perch, whole, judge):
    def lines(text):
        """Without the thread, whose id has two more columns in perf 7."""
        return [line.split(None, 2)[2] for line in text.splitlines()]

    words = ["script", "--itrace=b", *whole]
    for ours, theirs in zip(lines(perch(*words)), lines(run(judge, *words).stdout), strict=True):
        # perf misnames some of the PLT's entries.
        assert ours == theirs or re.search(r"@plt|\[unknown\] \(/", ours)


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
    program = perch.compile("throws", PROGRAMS / "throws.cc", "-static", compiler="g++")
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


def take_turns(own, turn=700):
    """Two processes that swap two CPUs, and are interrupted before any instruction."""
    recording, cpus = described(own, 100, 200), [Cpu(300), Cpu(300)]
    now = FIRST_TICK
    for number, first in enumerate(range(0, len(own.steps), turn)):
        for index, cpu in enumerate(cpus):
            pid = (100, 200)[(number + index) % 2]
            before = len(cpu.data)
            cpu.start(now)
            recording.switch_in(index, now + 100, pid)
            cpu.run(own.steps[first : first + turn])
            cpu.interrupt(own.steps[first : first + turn][-1].next)
            recording.switch_out(index, cpu.now, pid)
            recording.trace(cpu.data[before:], index, cpu.now)
        recording.round()
        now = cpu.now + 5000
    return recording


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


def traced_with_marks(own, *counts):
    """The trace, and how long it was after each count of steps."""
    cpu, sizes = Cpu(200), []
    cpu.start()
    for first, end in zip((0, *counts), (*counts, None)):
        cpu.run(own.steps[first:end])
        cpu.flush()
        sizes.append(len(cpu.data))
    return cpu.data, sizes


def assert_has_one_gap(found, own, first, end):
    """What is missing is about the steps from `first` to `end`."""
    expected = addresses(own.steps)
    assert found[: first - 60] == expected[: first - 60]
    assert found[end + 2000 - len(expected) :] == expected[end + 2000 :]
    assert is_subsequence(found, expected) and len(found) <= len(expected) - (end - first)


def test_an_overflow_is_reported_and_passed(perch, own):
    cpu, recording = Cpu(), described(own)
    recording.switch_in(0, FIRST_TICK)
    cpu.start()
    cpu.run(own.steps[:3000])
    cpu.overflow(own.steps[5000].ip)
    cpu.run(own.steps[5000:])
    cpu.flush()
    recording.trace(cpu.data)
    recording.write()
    assert_has_one_gap(instructions(perch), own, 3000, 5000)
    assert errors(perch) == ["the processor dropped packets"]
    assert errors(perch, letters="e-o") == []
    result = perch.run("report")
    assert "1 gap where the processor dropped packets" in result.stderr
    assert "the trace does not show their outer calls" in result.stdout


def test_a_full_buffer_is_reported_and_passed(perch, own):
    data, (full, resumed, _) = traced_with_marks(own, 3000, 5000)
    recording = described(own)
    recording.switch_in(0, FIRST_TICK)
    recording.trace(data[:full], is_truncated=True)
    recording.trace(data[resumed:])
    recording.write()
    assert_has_one_gap(instructions(perch), own, 3000, 5000)
    assert errors(perch) == ["a part of the trace is missing"]
    assert errors(perch, letters="e-l") == []
    assert "hardware trace was lost 1 time" in perch.run("report").stderr


def test_a_thread_that_ran_in_a_gap_loses_its_stack(perch, own):
    cpu, recording = Cpu(), described(own, 100, 200)

    def turn(pid, first, end):
        recording.switch_in(0, cpu.now, pid)
        cpu.start()
        cpu.run(own.steps[first:end])
        cpu.interrupt(own.steps[end].ip)
        recording.switch_out(0, cpu.now, pid)
        cpu.wait(4000)

    turn(200, 0, 100)
    turn(100, 0, 50)
    recording.trace(cpu.data, ticks=cpu.now, is_truncated=True)
    turn(200, 100, 5000)
    resumed = len(cpu.data)
    turn(200, 5000, 5100)
    recording.trace(cpu.data[resumed:], ticks=cpu.now)
    recording.write()
    stacks = perch.stacks("--itrace=i1ig", "--no-inline", "--pid", 200)
    assert "descend;main;" in stacks[99] and stacks[100].count(";") == 1


def test_snapshots_may_overlap_or_leave_gaps(perch, own):
    data, (first, second, _) = traced_with_marks(own, 3000, 8000)
    for snapshots in ([data[:second], data[first:]], [data[:first], data[second:]]):
        recording = described(own, is_snapshot=True)
        recording.switch_in(0, FIRST_TICK)
        for snapshot in snapshots:
            recording.trace(snapshot, offset=0)
        recording.write()
        if len(snapshots[0]) == second:
            assert instructions(perch) == addresses(own.steps)
        else:
            assert_has_one_gap(instructions(perch), own, 3000, 8000)
            assert "1 gap where a part of the trace is missing" in perch.run("report").stderr


def test_damaged_packets_end_in_a_message(perch, own):
    data, (damaged, _) = traced_with_marks(own, 3000)
    recording = described(own)
    recording.switch_in(0, FIRST_TICK)
    recording.trace(data[:damaged] + b"\x02\x01\x02\x01" + data[damaged:])
    recording.write()
    assert_has_one_gap(instructions(perch, status=1), own, 3000, 3000)
    assert "packets that cannot be decoded, in 1 place" in perch.run("report", status=1).stderr


def test_a_damaged_timestamp_or_psb_ends_in_a_message(perch, own):
    cpu = Cpu(200)
    cpu.start()
    cpu.run(own.steps)
    for offset, status, message in (
        (cpu.tsc_packets[2][0] + 6, 1, "is damaged"),
        (3, 0, "bytes of trace that follow no synchronisation point"),
    ):
        recording, data = described(own), bytearray(cpu.data)
        data[offset] ^= 4
        recording.trace(data, ticks=cpu.now)
        recording.write()
        assert is_subsequence(instructions(perch, status=status), addresses(own.steps))
        assert message in perch.run("report", status=status).stderr


@pytest.mark.parametrize(
    "code, packets, message",
    [
        (b"\xeb\xfe", b"\x06", "the code loops for ever"),
        (b"\x75\xfe", b"\x02\xa3\xff\xff\xff\xff\xff\xff" * 50000, "could not be decoded"),
    ],
    ids=["jump", "conditional"],
)
def test_a_segment_cannot_take_all_the_memory(perch, code, packets, message):
    (perch.home / "loop").write_bytes(ELF_WITHOUT_CODE + code)
    cpu, recording = Cpu(), PtRecording()
    recording.mmap(perch.home / "loop", 0x1000, 0x1000)
    cpu.psb(0x1000 + len(ELF_WITHOUT_CODE))
    recording.trace(cpu.data + packets)
    recording.write()
    (found,) = errors(perch, status=(0, 1))
    assert message in found


def test_a_cut_file_ends_in_a_message(perch, own):
    recording = intel_pt.recording_of(own)[0]
    for data in (recording.as_pipe()[:-1000], recording.as_file()[:-1500]):
        (perch.home / "perf.data").write_bytes(data)
        result = perch.run("script", "--itrace=i1i", "-F", "ip", status=1)
        found = [int(word, 16) for word in result.stdout.split()]
        assert len(found) > 3000 and found == addresses(own.steps)[: len(found)]
        assert "is incomplete" in result.stderr


def test_random_damage_never_crashes(perch, own):
    data, _ = traced_with_marks(own)
    changes, recording = random.Random(2), described(own)
    for cpu in range(60):
        copy = bytearray(data)
        for _ in range(changes.randint(1, 30)):
            copy[changes.randrange(len(copy))] = changes.randrange(256)
        recording.trace(copy, cpu)
    recording.write()
    result = perch.run("script", "--itrace=i1000iglcxwpe", status=1)
    assert "packets that cannot be decoded" in result.stderr
    assert "the trace does not fit the code" in result.stderr


@pytest.mark.parametrize("defers", [False, True])
def test_missing_code_is_reported_and_passed(perch, own, program, defers):
    mappings = [m if m[0] == str(program) else ("/absent", *m[1:]) for m in own.mappings]
    write(steps.Run(own.steps, mappings), Cpu(defers=defers))
    found, expected = instructions(perch), [ip for ip in addresses(own.steps) if ip < 1 << 32]
    assert is_subsequence(found, expected)
    assert defers or found.count(symbols(program)["compare"]) == expected.count(
        symbols(program)["compare"]
    )
    assert "where the code was not found (first in /absent;" in perch.run("report").stderr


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


def test_call_traces_are_indented_by_depth(perch, own):
    write(own)
    calls = [
        line.split("\t")[1] for line in perch("script", "--call-trace").splitlines() if "\t" in line
    ]
    assert calls[:101] == ["    " * depth + "descend" for depth in range(1, 102)]
    lines = [line for line in perch("script", "--call-ret-trace").splitlines() if "\t" in line]
    both = [(line.split()[4], line.split("\t")[1]) for line in lines]
    assert both[102:105] == [
        ("call", "    " * 102 + "leaf"),
        ("return", "    " * 102 + "leaf"),
        ("return", "    " * 101 + "descend"),
    ]


def test_an_instruction_trace_has_bytes_or_disassembly(perch, own):
    write(steps.Run(own.steps[:1500], own.mappings))
    raw, text = (perch("script", f"--insn-trace={form}").splitlines() for form in ("raw", "disasm"))
    assert len(raw) > 1400
    for step, raw_line, text_line in zip(own.steps, raw, text):
        assert step.code.startswith(bytes.fromhex(raw_line.partition("insn:")[2]))
        assert ("\tret" in text_line) == (step.kind == "return")
    assert any(re.search(r"\tcall +\w+ <leaf\+0x0>", line) for line in text)


def test_a_time_range_keeps_the_stacks_from_before_it(perch, whole):
    words = ["script", "--itrace=i300ig", "--ns", "-F", "time,period,ip", *whole]
    samples = perch(*words).split("\n\n")
    first, last = (samples[i].split(":")[0].strip() for i in (300, 320))
    expected = [s for s in samples if first <= s.split(":")[0].strip() <= last]
    assert perch(*words, "--time", f"{first},{last}").split("\n\n")[:-1] == expected


@pytest.mark.threaded
def test_a_report_counts_every_instruction_of_a_short_trace(perch, truth, program, whole):
    rows = perch.rows("--sort", "dso", "--no-children", "-n", "-g", "none", *whole)
    counts = {row["keys"]["dso"]: row["counts"][0]["samples"] for row in rows}
    assert counts["traced"] == sum(ip < 1 << 32 for ip in addresses(truth.steps))
    assert sum(counts.values()) == len(addresses(truth.steps))
    assert "main;sort;leaf " in perch("data", "convert", "--to-folded", "-", *whole)
    assert "imul" in perch("annotate", "--stdio", "sort", *whole)
    assert "00 of instructions" in perch("report", "--summary", "--itrace=i100ig", *whole)
    perch("report", "--html", "page.html", "--itrace=i100ig", *whole)


def slices_of(text):
    """Each slice as (name, depth, start, end), in nanoseconds."""
    slices, open_ = [], []
    for event in json.loads(text, parse_float=lambda us: int(us.replace(".", "")))["traceEvents"]:
        if event["ph"] == "B":
            open_.append(event)
        elif event["ph"] == "E":
            start = open_.pop()
            slices.append((start["name"], len(open_), start["ts"], event["ts"]))
    assert not open_
    return slices


def test_the_timeline_has_each_call_and_its_duration(perch, own, program):
    times = write(own)
    slices = slices_of(perch("data", "convert", "--to-trace", "-"))
    names, entries = Counter(name for name, *_ in slices), Counter(addresses(own.steps))
    for name in ("descend", "leaf", "compare", "sort", "give_up", "on_signal"):
        assert names[name] == entries[symbols(program)[name]]
    first = addresses(own.steps).index(symbols(program)["sort"])
    last = next(i for i in range(first, len(times)) if own.steps[i].sp > own.steps[first].sp)
    ((_, depth, start, end),) = (each for each in slices if each[0] == "sort")
    tick = nanoseconds(TICKS_PER_MTC)
    assert depth == 1
    assert (start, end) == pytest.approx((times[first], times[last]), abs=tick + 1, rel=0)
    assert [each[:2] for each in slices if each[0] == "after_escape"] == [("after_escape", 2)]
    assert "[not traced]" in names

    long = slices_of(perch("data", "convert", "--to-trace", "-", "--min-slice", "2us"))
    assert long == [each for each in slices if each[3] - each[2] >= 2000]
    write(own, per_cpu=False)
    assert "needs a trace with timestamps" in perch.refusal("data", "convert", "--to-trace", "-")


@pytest.mark.parametrize("strip", [[], ["--strip"]])
def test_inject_replaces_the_trace_with_samples(perch, own, strip):
    take_turns(own).write()
    perch("inject", "--itrace=i200igl8b", *strip, "-o", "samples.data")
    words = ["script", "--ns", "-G", "-F", "comm,tid,cpu,time,period,event,ip,dso"]
    expected = perch(*words, "--itrace=i200igl8b")
    assert perch(*words, "-i", "samples.data") == expected
    for judge in ("perf", PERF):
        assert run(judge, *words, "-i", "samples.data").stdout.split() == expected.split()
    assert len(perch.lines("evlist", "-i", "samples.data")) == (2 if strip else 4)
    assert "AUXTRACE" not in perch("report", "--stats", "-i", "samples.data")
    timeline = ["data", "convert", "--to-trace", "-"]
    assert perch(*timeline, "-i", "samples.data") == perch(*timeline)


@pytest.mark.parametrize(
    "letters, message",
    [
        ("iy", "'y' is not supported: perch takes no cycle counts"),
        ("bq", "'q' is not supported"),
        ("bg", "g and l add to samples of instructions"),
        ("k", "the letters are i, b, c, r"),
        ("ig5000", "must be from 1 to 1024"),
        ("e-x", "e takes only -o and -l"),
        ("i99999999999999999999999", "the period is too long"),
    ],
)
def test_wrong_letters_are_refused(perch, whole, letters, message):
    assert message in perch.refusal("script", f"--itrace={letters}", *whole)


def test_what_cannot_be_decoded_is_refused(perch, own, whole):
    assert "cannot be used with" in perch.refusal("script", "--call-trace", "--no-itrace", *whole)
    assert "no packets of the kinds" in perch.refusal("script", "--itrace=w", *whole)
    write(steps.Run(own.steps[:100], own.mappings), config=TSC | 1 << 31)
    assert "with the term 'event'" in perch.refusal("script", "--itrace=b")
    assert "trace (AUX) data: libipt cannot follow" in perch.run("script").stderr


def test_a_real_processors_packets_and_clock_read_as_in_perf(perch, perf):
    """The code that it traced is not at hand."""
    words = ["script", "-f", "--itrace=pe", "--ns", "-F", "time,event,synth", "-i"]
    ours, theirs = (tool(*words, corpus_file("intel-pt-4.14.data")) for tool in (perch, perf))
    packets = r"[\d.]+: +psb: +psb offs: \w+"
    assert re.findall(packets, ours) == re.findall(packets, theirs) != []
    for text in (ours, perch(*words, corpus_file("pipe-intel-pt-4.14.data"))):
        assert set(re.findall(r"code \d+: (.*)", text)) == {"the code was not found"}
