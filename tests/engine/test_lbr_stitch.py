"""--stitch-lbr, on a model of the processor's ring of LBRs."""

import random
from pathlib import Path

import pytest

from perfdata import EXIT, IN_USER, Event, Recording

DEPTH, CPU_PMU_CAPS = 4, 28
CALL_STACK, HW_INDEX = 1 << 11, 1 << 17
FIELDS = "ip tid time period chain branches"


def address(name):
    return 0x10000 + 0x10 * ord(name)


def write(stacks, branch_type=CALL_STACK | HW_INDEX, depth=DEPTH):
    """A stack is its thread, its functions as letters from the outermost, and how many of its
    calls the LBRs still have. A stack of None is the thread's exit."""
    Path("tmp").mkdir(exist_ok=True)
    letters = map(chr, range(ord("a"), ord("z") + 1))
    Path("tmp/perf-100.map").write_text("".join(f"{address(n):x} 10 {n}\n" for n in letters))
    recording = Recording([Event(fields=FIELDS, branch_type=branch_type)])
    if depth:
        recording.features[CPU_PMU_CAPS] = (
            recording.pack("I", 1) + recording.string("branches") + recording.string(str(depth))
        )
    recording.mmap("//anon", 0x10000, 0x10000)
    for time, (tid, names, kept) in enumerate(stacks, 1):
        if not names:
            recording.side(EXIT, recording.pack("iiiiQ", 100, 1, tid, 1, time), tid=tid, time=time)
            continue
        calls = [(address(a) + 4, address(b), False, 0) for a, b in zip(names, names[1:])]
        ip = address(names[-1]) + 8
        values = dict(branches=calls[::-1][:kept], hw_index=len(calls) % DEPTH)
        recording.sample(ip=ip, chain=[IN_USER, ip], tid=tid, time=time, **values)
    recording.write()


def stitched(perch):
    return [s.replace(";", "")[::-1] for s in perch.stacks("--symfs", ".", "--stitch-lbr")]


@pytest.mark.parametrize(
    "stacks, last",
    [
        ([(1, "abcd", 4), (1, "abcdefg", 4)], "abcdefg"),
        ([(1, "abcd", 4), (1, "abcdefg", 4), (1, "abcdefghij", 4)], "abcdefghij"),
        ([(1, "abcd", 4), (1, "abcdefg", 4), (1, "abcdx", 2)], "abcdx"),
        ([(1, "abc", 4), (1, "abcdefg", 4)], "cdefg"),  # no call is in both
        ([(1, "abcd", 4), (1, "zzzcdefg", 4)], "cdefg"),  # the same call, at another depth
        ([(1, "abcd", 4), (2, "abcdefg", 4)], "cdefg"),
        ([(2, "abcd", 4), (2, None, 0), (2, "abcdefg", 4)], "cdefg"),
    ],
)
def test_the_last_stack(perch, stacks, last):
    write(stacks)
    assert stitched(perch)[-1] == last


def test_a_random_walk_has_whole_stacks_while_samples_overlap(perch):
    chance, stacks = random.Random(1), [(1, "abc", 2)]
    for _ in range(200):
        _, names, kept = stacks[-1]
        returns, calls = chance.randrange(kept), chance.choices(
            "defghijk", k=chance.randrange(DEPTH)
        )
        names = names[: len(names) - returns] + "".join(calls)
        stacks.append((1, names, min(DEPTH, kept - returns + len(calls))))
    write(stacks)
    assert stitched(perch) == [names for _, names, _ in stacks]
    assert len(stacks[-1][1]) > 10 * DEPTH


def test_a_report_has_the_outer_callers_and_says_so(perch):
    write([(1, "abcd", 4), (1, "abcdefg", 4)])
    result = perch.run("report", "--symfs", ".", "-s", "sym", "-g", "none", "--stitch-lbr")
    assert "100.00% 0.00% [.] a" in " ".join(result.stdout.split())
    assert "1 stack has outer calls from an earlier sample" in result.stderr


def test_refusals(perch):
    write([(1, "ab", 4)], branch_type=CALL_STACK)
    assert "record with --call-graph lbr" in perch.refusal("script", "--stitch-lbr")
    write([(1, "ab", 4)], depth=0)
    assert "how many LBRs" in perch.refusal("script", "--stitch-lbr")
