"""What a report's heading says of samples that are unnamed, cut short or lost."""

import json

import pytest

from perfdata import KERNEL, LOST, USER, Event, Recording
from support import PROGRAMS, heading

CHAIN = PROGRAMS / "chain.c"
CUT_WITHOUT_FILE = 5 << 9  # in a sample's misc


def reasons(perch, *words):
    return [
        " ".join(line.split())
        for line in heading(perch("report", *words)).splitlines()
        if "%" in line
    ]


def test_nothing_is_said_when_all_is_well(perch):
    perch.compile("app", CHAIN, "-DMILLISECONDS=300")
    perch.record("-g", "./app")
    assert reasons(perch) == []


def test_each_share_has_its_binary_its_cause_and_its_fix(perch):
    stripped, rebuilt = perch.compile("stripped", CHAIN, "-s"), perch.compile("rebuilt", CHAIN)
    recording = Recording([Event()])
    recording.mmap("[kernel.kallsyms]_stext", 0, 0, pid=-1, mode=KERNEL)
    recording.mmap(stripped, 0x10000, 0x10000)
    recording.mmap(rebuilt, 0x20000, 0x10000, build_id="ab" * 20)
    for count, values in (
        (40, {"ip": 0x11100}),
        (30, {"ip": 0x21100}),
        (20, {"ip": 1 << 63, "mode": KERNEL}),
        (10, {"ip": 0x90000}),
    ):
        for _ in range(count):
            recording.sample(time=1, period=1, **values)
    recording.side(LOST, recording.words([1, 25]), time=2)
    recording.write()
    expected = [
        "# 20.00% of all: the buffers were full (record with a larger -m or a lower -F)",
        "# Samples without a name: 100 (100.00%)",
        "# 40.00% in stripped: it is stripped (install its debug symbols, or set DEBUGINFOD_URLS)",
        "# 30.00% in rebuilt: the file there is not the recorded build",
        "# 20.00% in [kernel.kallsyms]: its address was hidden from the recorder (record as root",
        "# 10.00% in [unknown]: nothing is known to have been mapped there",
    ]
    assert [
        line[: len(start)] for line, start in zip(reasons(perch), expected, strict=True)
    ] == expected
    flaws = json.loads(perch("report", "--json"))["tables"][0]["flaws"]
    assert [(flaw["kind"], flaw["dso"], flaw["samples"]) for flaw in flaws[:2]] == [
        ("unnamed", "stripped", 40),
        ("unnamed", "rebuilt", 30),
    ]
    assert len(reasons(perch, "-s", "dso")) == 1


@pytest.mark.parametrize(
    "options, reason",
    [
        (
            "--call-graph dwarf,64",
            "the stack copy of 64 bytes is too small (record with --call-graph dwarf,65528)",
        ),
        ("--call-graph fp,3", "they reach the kernel's limit on depth"),
    ],
)
def test_why_stacks_are_cut(perch, options, reason):
    perch.compile("app", PROGRAMS / "big_stack.c", "-fno-omit-frame-pointer")
    perch.record(*options.split(), "./app")
    assert reason in reasons(perch)[1]


def test_a_groups_members_have_their_leaders_reason(perch):
    perch.compile("app", PROGRAMS / "big_stack.c")
    perch("record", "--call-graph", "live,8192", "-e", "{cpu-clock,task-clock}:uS", "./app")
    assert (
        perch("report", "--no-group").count(
            "8192 bytes is too small (record with --call-graph live"
        )
        == 2
    )


def test_a_binary_that_is_gone_cuts_stacks(perch):
    app = perch.compile("app", CHAIN)
    perch.record("--call-graph", "dwarf", "-N", app)
    app.unlink()
    assert sum("in app: No such file or directory" in line for line in reasons(perch)) == 2


def test_root_is_not_advised_for_a_stack_in_no_mapping(perch):
    """Inside execve, the registers are still the old program's, whose mappings are gone."""
    recording = Recording([Event(fields="ip tid time period chain", stack_size=8192)])
    recording.sample(ip=0x9000, time=1, period=1, chain=[0x9000], mode=USER | CUT_WITHOUT_FILE)
    recording.write()
    _, unnamed, _, cut = reasons(perch)
    assert "inside execve" in cut and cut == unnamed
