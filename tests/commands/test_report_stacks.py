"""report's options that search stacks, or lend them to other events."""

import pytest

from perfdata import Event
from synthetic import CLOCK, samples_of, write

STACKS = {
    ("main", "parse", "alloc", "grow"): 40,
    ("main", "print", "alloc", "zero"): 30,
    ("main", "parse", "parse_word"): 20,
    ("main", "print", "__x64_sys_write", "copy"): 10,
}
FLAT = "--no-children -g none"


def report(perch, options: str) -> list[str]:
    return perch.lines("report", "--symfs", ".", *options.split())


CASES = {
    f"{FLAT} -s comm -p ^p": ["40.00% app parse", "40.00% app print", "20.00% app parse_word"],
    f"{FLAT} -s parent --parent ^(alloc|none)$": ["70.00% alloc", "30.00% [other]"],
    f"{FLAT} -s parent": ["90.00% [other]", "10.00% __x64_sys_write"],
    f"{FLAT} -s sym -x": ["10.00% [.] copy"],
    f"{FLAT} -s sym -p alloc --exclude-other --percentage relative": [
        "57.14% [.] grow alloc",
        "42.86% [.] zero alloc",
    ],
    "-g none -s sym -p ^p....$ main": [
        "60.00% 0.00% [.] main parse",
        "40.00% 0.00% [.] main print",
    ],
    f"{FLAT} -s sym --ignore-callees alloc": [
        "70.00% [.] alloc",
        "20.00% [.] parse_word",
        "10.00% [.] copy",
    ],
    "-g none -s sym --ignore-callees ^p|alloc": [
        "100.00% 0.00% [.] main",
        "60.00% 60.00% [.] parse",
        "40.00% 40.00% [.] print",
    ],
    "--no-children -s sym -g folded --ignore-callees alloc -S alloc": [
        "70.00% [.] alloc",
        "40.00% alloc;parse;main",
        "30.00% alloc;print;main",
    ],
}


@pytest.mark.parametrize("options", CASES)
def test_rows(perch, options):
    write(samples_of(STACKS))
    assert report(perch, options) == CASES[options]


@pytest.mark.parametrize(
    "options", ["-p a", "-x", "-s parent", "--ignore-callees a", "--show-ref-call-graph"]
)
def test_they_need_stacks(perch, options):
    write(samples_of(STACKS), events=[Event()])
    assert "needs stacks" in perch.refusal("report", *options.split())


def test_a_wrong_expression_is_refused(perch):
    assert "missing" in perch.refusal("report", "--parent", "(a")


def test_an_event_without_stacks_borrows_them(perch):
    faults = Event("faults", "identifier ip tid time period", id=2, config=2)
    stacks = {("main", "a", "leaf"): 3, ("main", "b", "leaf"): 1}
    write(samples_of(stacks) + samples_of({("leaf",): 9, ("other",): 1}, event=1), [CLOCK, faults])
    graph = ["75.00% leaf;a;main", "25.00% leaf;b;main"]
    options = "--no-children -s sym -g folded --show-ref-call-graph"
    assert report(perch, options) == [
        *("100.00% [.] leaf", *graph),
        *("90.00% [.] leaf", *graph, "10.00% [.] other"),
    ]
    assert "Call graphs are those of 'cpu-clock'" in perch("report", *options.split())
