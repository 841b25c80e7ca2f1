"""Intel PT that has gaps, is damaged, or lacks its code."""

import random

import intel_pt
import pytest
import steps
from intel_pt import FIRST_TICK, Cpu, PtRecording
from pt_recordings import addresses, described, errors, instructions, write
from support import symbols

ELF_WITHOUT_CODE = (b"\x7fELF\2\1\1".ljust(16, b"\0") + b"\2\0\x3e\0\1").ljust(64, b"\0")


def is_subsequence(some, all_):
    rest = iter(all_)
    return all(item in rest for item in some)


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
