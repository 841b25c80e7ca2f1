"""--off-cpu-thresh, and the kernel's frames in the stacks of waits."""

import re

import pytest

from support import PROGRAMS, content


@pytest.fixture(scope="module")
def naps(recorder):
    return recorder.compile("naps", PROGRAMS / "naps.c")


def sleeps(perch) -> list[tuple[int, str]]:
    """The length of each, and its functions as "leaf;caller;"."""
    samples = perch("script", "--no-inline", "-F", "event,period,ip,sym").split("\n\n")
    return [
        (int(text.split()[0]), "".join(f"{f};" for f in re.findall(r"(?m)^\t *\w+ (.*)", text)))
        for text in samples
        if "offcpu-time" in text
    ]


@pytest.mark.threaded
@pytest.mark.parametrize("threshold", ["100", "100ms"])
def test_short_waits_are_summed_by_stack(perch, perf, naps, threshold):
    perch("record", "--off-cpu", "--off-cpu-thresh", threshold, naps)
    short = [length for length, stack in sleeps(perch) if "short_nap;main;" in stack]
    assert len(short) < 20 and sum(short) > 30 * 100_000
    (long,) = [length for length, stack in sleeps(perch) if "long_nap;main;" in stack]
    assert long > 140_000_000
    fields = ["script", "-F", "period,time", "--ns"]
    assert sorted(content(perf(*fields))) == sorted(perch.lines(*fields))


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--off-cpu", r"^(?!.*schedule).*long_nap;main;"),
        ("--off-cpu-kernel", r"schedule;.*do_nanosleep;.*long_nap;main;"),
        ("--off-cpu-kernel --call-graph fp,defer", r"schedule;.*do_nanosleep;.*clock_nanosleep"),
        ("--off-cpu --kernel-callchains", r"^(?!.*long_nap).*schedule;.*do_nanosleep;"),
    ],
)
def test_the_parts_of_a_stack_that_a_wait_has(perch, naps, options, expected):
    perch("record", *options.split(), naps)
    assert re.search(expected, max(sleeps(perch))[1])
    rows = perch.rows("--wall", "--no-children", "-s", "syscall")
    assert "nanosleep" in rows[0]["keys"]["syscall"]


@pytest.mark.parametrize(
    "options, message",
    [
        ("--off-cpu-thresh 5", "needs --off-cpu"),
        ("--off-cpu --off-cpu-thresh 1.5", "not a whole number"),
        ("--off-cpu-kernel --user-callchains", "cannot be used together"),
    ],
)
def test_refusals(perch, options, message):
    assert message in perch.refusal("record", *options.split(), "true")
