"""What report, top and diff make of whole branch stacks: histories, basic blocks and streams."""

import json
from pathlib import Path

import pytest

from perfdata import IN_USER, Event, Recording
from support import corpus_file, symbols, x86_only

MAIN, WORK, LEAF = 0x1000, 0x2000, 0x3000
ANY, ANY_CALL = 1 << 3, 1 << 4
Branch = tuple[int, int, bool, int]  # source, target, mispredicted, cycles


def write(stacks: list[list[Branch]], path: str = "perf.data", kinds: int = ANY) -> None:
    """Each sample is at leaf+8, under work and main. Its branches are newest first."""
    Path("tmp").mkdir(exist_ok=True)
    Path("tmp/perf-100.map").write_text("1000 100 main\n2000 100 work\n3000 100 leaf\n")
    recording = Recording([Event(fields="ip tid time period chain branches", branch_type=kinds)])
    recording.comm("app")
    recording.mmap("//anon", 0x1000, 0x3000)
    for time, branches in enumerate(stacks, 1):
        chain = [IN_USER, LEAF + 8, WORK + 45, MAIN + 15]
        recording.sample(ip=LEAF + 8, time=time, chain=chain, branches=branches)
    recording.write(path)


def looping(cycles: int = 4, is_mispredicted: bool = False) -> list[Branch]:
    """main calls work, which goes round its loop three times, and calls leaf."""
    back = (WORK + 30, WORK + 10, False, cycles)
    return [
        (WORK + 40, LEAF, is_mispredicted, 10),
        *(back, back, (WORK + 30, WORK + 10, False, cycles + 3)),
        (MAIN + 10, WORK, False, 2),
    ]


def report(perch, options: str) -> list[str]:
    return perch.lines("report", "--symfs", ".", *options.split())


@pytest.mark.parametrize("options", ["--branch-history", "-g branch"])
def test_history(perch, options):
    write([looping()] * 3 + [looping(is_mispredicted=True)])
    assert report(perch, options) == [
        "100.00% leaf+8 [.] leaf [JIT] tid 100 95.00% 0 5.4",
        *("|", "---leaf +8", "leaf +0", "work +40 (predicted:75.0% cycles:10)"),
        *("work +10", "work +30 (cycles:5 iter:3)"),
        *("work +0", "main +10 (cycles:2)"),
        *("work +45", "main +15"),
    ]


def test_histories_part_where_they_differ(perch):
    write([[(WORK + 40, LEAF, False, 0)]] * 3 + [[(WORK + 50, LEAF, False, 0)], []])
    assert report(perch, "--branch-history -s sym -g folded,caller")[1:] == [
        "60.00% main +15;work +45;work +40;leaf +0;leaf +8",
        "20.00% main +15;work +45;work +50;leaf +0;leaf +8",
        "20.00% main +15;work +45;leaf +8",
    ]


def test_a_loop_of_several_branches_is_shown_once(perch):
    write([[(LEAF + 20, LEAF + 4, False, 0), (LEAF + 10, LEAF + 16, False, 0)] * 8])
    assert report(perch, "--branch-history -s sym -g folded")[1] == (
        "100.00% leaf +8;leaf +4;leaf +20 (iter:8);leaf +16;leaf +10 (iter:8);work +45;main +15"
    )


def test_total_cycles(perch):
    interrupted = [(MAIN + 5, MAIN, False, 25), (WORK, WORK + 9, False, 1)]
    write([looping()] * 3 + [interrupted])
    assert report(perch, "--total-cycles") == [
        "30.00% 30 21.74% 10.0 [work+10 -> work+40] [JIT] tid 100",
        "25.00% 25 54.35% 25.0 [unknown] [unknown]",
        "24.00% 24 8.70% 4.0 [work+10 -> work+30] [JIT] tid 100",
        "21.00% 21 15.22% 7.0 [work+0 -> work+30] [JIT] tid 100",
    ]
    assert report(perch, "--total-cycles -s sym")[0] == "75.00% 75 [.] work"


@pytest.mark.parametrize(
    "stack, kinds, options, cause",
    [
        (looping(), ANY_CALL, "--total-cycles", "every kind of branch"),
        ([(WORK + 9, WORK, False, 0)] * 2, ANY, "--total-cycles", "count of cycles"),
        (looping(), 1 << 11, "--branch-history", "no branch stacks"),
        (looping(), ANY, "--branch-history -b", "cannot be used together"),
        (looping(), ANY, "--total-cycles --no-branch-stack", "cannot be used together"),
        (looping(), ANY, "-s callchain_branch_cycles", "needs --branch-history"),
        (looping(), ANY, "-p work", "--no-branch-stack"),
    ],
)
def test_refusals(perch, stack, kinds, options, cause):
    write([stack], kinds=kinds)
    assert cause in perch.refusal("report", *options.split())


def test_real_branch_stacks_add_up(perch):
    """Every sample's branches but the oldest end a block."""
    given = ("-f", "-i", corpus_file("lbr-skylake-4.14.data"))
    stacks = [
        [entry.split("/") for entry in line.split()]
        for line in perch("script", *given, "-F", "brstack").splitlines()
    ]
    cycles = sum(
        int(newer[5])
        for stack in stacks
        for newer, older in zip(stack, stack[1:])
        if int(older[1], 16)
    )
    assert sum(row["counts"][0]["period"] for row in perch.rows(*given, "--total-cycles")) == cycles
    rows = perch.rows(*given, "--branch-history")
    assert sum(row["counts"][0]["samples"] for row in rows) == len(stacks)


@x86_only
def test_instructions_for_each_cycle(perch):
    Path("code.s").write_text(
        ".globl _start\n_start: nop; movl $1, %eax; addq %rax, %rbx\nend: jmp _start\n"
    )
    program = perch.compile("code", "-nostdlib", "-static-pie", "code.s")
    start, end = (symbols(program)[name] for name in ("_start", "end"))
    recording = Recording([Event(fields="ip tid time branches", branch_type=ANY)])
    recording.mmap(program, 0, 1 << 20)
    recording.sample(branches=[(end, start, False, cycles) for cycles in (2, 3, 9)])
    recording.write()
    assert perch.lines("report", "--total-cycles", "-F", "ipc_lbr,dso") == ["1.60 code"]


def diff(perch, options: str) -> list[str]:
    return perch.lines("diff", "--symfs", ".", *options.split(), "old", "new")


def test_diff_of_cycles(perch):
    write([looping(4)] * 10, "old")
    write([looping(6), looping(10)] * 5, "new")
    block = "[JIT] [.] work"
    assert diff(perch, "-c cycles") == [
        f"32.00% 4.00* [work+10 -> work+30] {block}",
        f"28.00% 4.00* [work+0 -> work+30] {block}",
        f"40.00% 0.00 [work+10 -> work+40] {block}",
    ]
    assert diff(perch, "-c cycles --cycles-hist")[0].startswith("32.00% 4.00* 5.74% ▁▁▁█▁█▁▁ [")
    assert "needs -c cycles" in perch.refusal("diff", "--cycles-hist", "old", "new")


def test_streams(perch):
    common, gone, added = ([(WORK + offset, LEAF, False, offset)] for offset in (1, 2, 3))
    write([common] * 3 + [gone], "old")
    write([[(WORK + 1, LEAF, False, 5)], added], "new")
    rule = "-" * 27
    assert diff(perch, "--stream") == [
        *("[ Matched hot streams ]", "hot chain pair 1:"),
        "cycles: 1.0, hits: 75.00% cycles: 5.0, hits: 50.00%",
        *(f"{rule} {rule}", "leaf+0 leaf+0", "work+1 work+1"),
        *("[ Hot streams in old perf data only ]", "hot chain 1:"),
        *("cycles: 2.0, hits: 25.00%", rule, "leaf+0", "work+2"),
        *("[ Hot streams in new perf data only ]", "hot chain 1:"),
        *("cycles: 3.0, hits: 50.00%", rule, "leaf+0", "work+3"),
    ]
    document = json.loads(perch("diff", "--symfs", ".", "--stream", "--json", "old", "new"))
    assert document["streams"][1] == {
        "event": "cpu-clock",
        "baseline": {"samples": 1, "overhead": 25.0, "cycles": 2.0},
        "recording_1": {"samples": 0, "overhead": 0.0, "cycles": None},
        "lines": ["leaf+0", "work+2"],
    }


def test_diff_dumps_each_recording(perch):
    write([looping()], "old")
    write([looping()] * 2, "new")
    old, new = perch("diff", "-D", "old", "new").split("# new\n")
    assert (old.count("PERF_RECORD_SAMPLE"), new.count("PERF_RECORD_SAMPLE")) == (1, 2)
