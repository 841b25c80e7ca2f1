"""A real CoreSight trace, and synthetic packets for what that one lacks."""

import random
import re
import shutil
from collections import Counter

import coresight as cs
import pytest
from support import PROGRAMS, corpus_file, run, symbols


def branches(perch, *words, **options):
    """Each as (flags, source, target)."""
    text = perch("script", "--itrace=b", "-F", "flags,ip,addr", *words, **options)
    found = re.findall(r"(?m)^ +(.*?) +(\w+) => +(\w+)$", text)
    return [(flags, int(source, 16), int(target, 16)) for flags, source, target in found]


def instructions(perch, *words, **options):
    text = perch("script", "--itrace=i1i", "-F", "ip", *words, **options)
    return [int(word, 16) for word in text.split()]


@pytest.fixture
def real(perch):
    """The options that read the public recording."""
    (perch.home / "data/local/tmp").mkdir(parents=True)
    shutil.copy(corpus_file("etm/etm_test_loop"), perch.home / "data/local/tmp")
    return ["-f", "-i", corpus_file("simpleperf-aarch64-etm.data"), "--symfs", perch.home]


def test_a_real_trace_has_the_counts_that_another_decoder_found(perch, real):
    text = corpus_file("etm/branch-counts.txt").read_text()
    base = 0x582B2B0000
    expected = Counter()
    for first, last, count in re.findall(r"(?m)^(\w+)-(\w+):(\d+)", text):
        expected.update(dict.fromkeys(range(int(first, 16), int(last, 16) + 4, 4), int(count)))
    assert Counter(ip - base for ip in instructions(perch, *real)) == expected

    # That decoder leaves out the targets of returns and of computed jumps.
    expected = {
        (int(source, 16), int(target, 16)): int(count)
        for source, target, count in re.findall(r"(\w+)->(\w+):(\d+)", text)
    }
    found = Counter(
        (source - base, target - base if target and flags != "return" else 0)
        for flags, source, target in branches(perch, *real)
        if source
    )
    assert found == expected


def test_a_real_trace_can_be_reported_and_injected(perch, perf, real):
    assert ";_start_main;[unknown];main;Loop 910\n" in perch(
        "data", "convert", "--to-folded", "-", *real
    )
    perch("inject", "--itrace=b", *real, "-o", "samples.data")
    injected = perch("script", "-F", "flags,ip,addr", "-i", "samples.data")
    assert injected == perch("script", "--itrace=b", "-F", "flags,ip,addr", *real)
    assert perf("script", "-F", "comm,ip,dso", "-i", "samples.data").count("/etm_test_loop") > 200


class Program:
    """tests/programs/traced_arm64.s, and the packets of its runs."""

    def __init__(self, path):
        self.path = path
        self.start, self.loop, self.leaf = (symbols(path)[n] for n in ("_start", "loop", "leaf"))

    def recording(self, **options):
        recording = cs.EtmRecording(**options)
        for pid in (100, 200):
            recording.comm(f"traced-{pid}", pid=pid)
            recording.mmap(self.path, 0x200000, 0x10000, pid=pid)
        return recording

    def packets(self, turns, tid=100, ticks=1000, sync_every=0):
        """From the start to the system call. Each turn of the loop takes ten ticks."""
        data = (
            cs.SYNC + cs.TRACE_ON + cs.address_in(self.start, tid) + cs.timestamp(ticks) + cs.TAKEN
        )
        for turn in range(1, turns + 1):
            data += cs.TAKEN + cs.TAKEN
            if sync_every and turn % sync_every == 0:
                data += cs.SYNC + cs.address_in(self.loop + 4, tid)
            else:
                data += cs.address(self.loop + 4)
            data += cs.timestamp(ticks + 10 * turn) + (cs.TAKEN if turn < turns else cs.NOT_TAKEN)
        return data + cs.TAKEN + cs.address(self.start + 4) + cs.exception(cs.SVC, self.start + 8)

    def branches(self, turns):
        turn = [("call", self.loop, self.leaf), ("return", self.leaf + 8, self.loop + 4)]
        return [
            ("tr strt", 0, self.start),
            ("call", self.start, self.loop),
            *([*turn, ("jcc", self.loop + 8, self.loop)] * turns)[:-1],
            ("return", self.loop + 12, self.start + 4),
            ("tr end  syscall", self.start + 4, 0),
        ]


@pytest.fixture(scope="module")
def program(recorder):
    words = ["--target=aarch64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,-n"]
    run("clang", *words, PROGRAMS / "traced_arm64.s", "-o", "traced", home=recorder.home)
    return Program(recorder.home / "traced")


@pytest.mark.parametrize("magic, flags", [(cs.ETM4, 0), (cs.ETE, cs.RAW)])
@pytest.mark.parametrize("sync_every", [0, 1, 7])
def test_segments_join_without_a_seam(perch, program, magic, flags, sync_every):
    recording, data = program.recording(magic=magic), program.packets(50, sync_every=sync_every)
    recording.trace(data if flags else cs.frames((0x10, data)), flags=flags)
    recording.write()
    assert branches(perch) == program.branches(50)
    assert len(instructions(perch)) == 50 * 6 + 3
    assert set(perch.stacks("--itrace=i1ig")) == {"_start;", "loop;_start;", "leaf;loop;_start;"}


@pytest.mark.threaded
def test_cpus_that_share_a_sink_are_merged_by_time(perch, program):
    ours, theirs = program.packets(400, 100, 1000, 9), program.packets(400, 200, 1005, 5)
    pieces, sizes = [], random.Random(1)
    while ours or theirs:
        first, second = sizes.randint(1, 40), sizes.randint(1, 40)
        pieces += [(0x10, ours[:first]), (0x55, theirs[:second])]
        ours, theirs = ours[first:], theirs[second:]
    recording = program.recording()
    for cpu, trace_id in enumerate([0x10, 0x55]):
        recording.side(cs.HW_ID, recording.words([trace_id]), cpu=cpu)
    recording.trace(cs.frames(*pieces))
    recording.write()
    for pid in (100, 200):
        assert branches(perch, "--pid", pid) == program.branches(400)
    lines = perch.lines("script", "--itrace=r", "--ns", "-F", "comm,cpu,time,ip", "-S", "leaf")
    assert [line.split()[:3] for line in lines] == [
        [f"traced-{pid}", f"[00{cpu}]", f"0.{2 * (ticks + 10 * turn):09}:"]
        for turn in range(1, 401)
        for pid, cpu, ticks in ((100, 0, 1000), (200, 1, 1005))
    ]


def test_without_a_clock_samples_have_their_records_time(perch, program):
    recording = program.recording(has_clock=False)
    recording.trace(cs.frames((0x10, program.packets(3))), time=7000)
    recording.trace(cs.frames((0x12, program.packets(3, tid=200))), cpu=1, time=5000)
    recording.write()
    lines = perch.lines("script", "--itrace=b", "--ns", "-F", "tid,time")
    assert [line.split() for line in dict.fromkeys(lines)] == [
        ["200", "0.000005000:"],
        ["100", "0.000007000:"],
    ]


def test_an_interrupt_keeps_the_stack(perch, program):
    leaf = program.leaf
    data = cs.SYNC + cs.TRACE_ON + cs.address_in(program.start, 100) + cs.TAKEN * 2
    data += cs.exception(cs.IRQ, leaf + 4) + cs.TRACE_ON + cs.address_in(leaf + 4, 100) + cs.TAKEN
    recording = program.recording()
    recording.trace(data, flags=cs.RAW)
    recording.write()
    assert branches(perch)[3:5] == [("tr end  hw int", leaf + 4, 0), ("tr strt", 0, leaf + 4)]
    assert perch.stacks("--itrace=i1ig")[2:] == ["leaf;loop;_start;"] * 3


@pytest.mark.parametrize(
    "between, flags, message",
    [
        (b"", (cs.RAW | cs.TRUNCATED, cs.RAW), "a part of the trace is missing"),
        (b"", (cs.RAW | cs.COLLISION, cs.RAW), "a part of the trace is missing"),
        (b"", (0, cs.TRUNCATED), "a part of the trace is missing"),
        (cs.BARRIER, (cs.OVERWRITE, cs.OVERWRITE), "a part of the trace is missing"),
        (cs.OVERFLOW, (0, 0), "the processor dropped packets"),
        (cs.TRACE_ON + cs.address(0x10) + cs.TAKEN, (0, 0), "the code was not found"),
        (b"\x00\x07\x08", (0, 0), "a packet could not be decoded"),
    ],
    ids="full wrapped sink-wrapped snapshot overflow no-code damaged".split(),
)
def test_a_gap_is_reported_and_passed(perch, program, between, flags, message):
    recording, barrier = program.recording(), between * (between == cs.BARRIER)
    first, second = program.packets(3) + between[len(barrier) :], program.packets(4, ticks=2000)
    if not flags[0] & cs.RAW:
        first, second = cs.frames((0x10, first)), barrier + cs.frames((0x10, second))
    recording.trace(first, flags=flags[0])
    recording.trace(second, flags=flags[1])
    recording.write()
    status = "packet could not" in message
    lines = perch.lines("script", "--itrace=be", status=status)
    assert [line.endswith(message) for line in lines[-16:]] == [True] + [False] * 15
    assert sum("trace error" in line for line in lines) == 1
    found = branches(perch, status=status)
    assert found[:12] == program.branches(3) and found[-15:] == program.branches(4)


def test_a_kernel_at_el2_has_threads_in_the_vmid(perch, program):
    recording = program.recording(ids=cs.IDS_IN_VMID)
    data = cs.SYNC + cs.TRACE_ON + cs.address_in(program.start, 200, as_vmid=True) + cs.TAKEN
    recording.trace(data, flags=cs.RAW)
    recording.write()
    assert perch.lines("script", "--itrace=i1i", "-F", "comm") == ["traced-200"]


@pytest.mark.parametrize("trace_id, skipped", [(0x33, 0), (0x10, 1)])
def test_what_cannot_be_synchronised_is_counted(perch, program, trace_id, skipped):
    recording, data = program.recording(), program.packets(3)[skipped:]
    recording.trace(cs.frames((trace_id, data)))
    recording.write()
    assert f"skipped {len(data.rstrip(bytes(1)))} bytes of trace" in perch.run("script").stderr


def test_random_damage_never_crashes(perch, program):
    recording, changes = program.recording(), random.Random(3)
    for _ in range(300):
        data = bytearray(program.packets(20, sync_every=4))
        for _ in range(changes.randint(1, 20)):
            data[changes.randrange(len(data))] = changes.randrange(256)
        recording.trace(cs.frames((0x10, data)))
    recording.write()
    assert "is damaged" in perch.run("script", "--itrace=i10iglbe", status=1).stderr


def test_a_damaged_description_is_a_message(perch, program):
    program.recording(magic=1).write()
    assert "description of its trace units is damaged" in perch.refusal("script", "--itrace=b")
