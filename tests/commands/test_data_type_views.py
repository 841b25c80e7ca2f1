"""Data types in annotate, report, mem and c2c, with samples put on chosen instructions."""

import json
import re

import pytest

import accesses as a
from perfdata import Event, Recording
from support import PROGRAMS, content, run, x86_only

pytestmark = x86_only
FIELDS = "identifier ip tid time period"
NEXT, VALUE = "struct node +0 (next)", "struct node +0x10 (value)"


@pytest.fixture
def at(perch):
    """The address of a function's first instruction that matches, or of the one `after` it."""
    flags = "-fno-pie -no-pie -nostdlib -e chase".split()
    perch.compile("app", PROGRAMS / "data_types.c", *flags)
    text = run("objdump", "-d", "--no-show-raw-insn", "app").stdout

    def find(function, pattern, after=0):
        rows = re.findall(r"(?m)^ +(\w+):\t(.*)", text.split(f"<{function}>:")[1].split("\n\n")[0])
        index = next(i for i, row in enumerate(rows) if re.search(pattern, row[1]))
        return int(rows[index + after][0], 16)

    return find


def start(perch, *events):
    recording = Recording(list(events))
    recording.comm("app")
    recording.mmap(perch.home / "app", a.CODE, 0x10000)
    return recording


@pytest.fixture
def sampled(perch, at):
    """Of a period of 20: node's value 9 in 3 samples, its next 3, stats 2, void * 4, and none 2."""
    recording = start(perch, Event("cycles", FIELDS, type=0, precision=2))
    for ip, period, count in [
        (at("chase", r"0x10\("), 3, 3),
        (at("follow", r" \("), 3, 1),
        (at("globals", r"shared_stats"), 2, 1),
        (at("opaque", r"\("), 4, 1),
        (at("chase", "ret"), 2, 1),
    ]:
        for _ in range(count):
            recording.sample(ip=ip, period=period)
    recording.write()


def fields(text):
    """The fields that have samples."""
    rows = re.findall(r"(?m)^ +([\d.]+) +\w+ +\w+ +.*\t(\w+);", text)
    return {name: value for value, name in rows if float(value)}


def rows(perch, *words):
    return perch.lines("report", "-q", *words)


def test_a_types_fields(perch, sampled):
    assert content(perch("annotate", "--data-type=node")) == [
        f"Annotate type: 'struct node' in {perch.home}/app (4 samples):",
        "=" * 76,
        "Percent offset size field",
        "100.00 0 0x20 struct node {",
        "25.00 0 0x8 struct node* next;",
        "0.00 0x8 0x8 struct stats stats;",
        "75.00 0x10 0x8 long int value;",
        "0.00 0x18 0x8 struct table* table;",
        "};",
    ]


@pytest.mark.parametrize(
    "words, expected",
    [
        (["--data-type"], {"next": "25.00", "value": "75.00", "misses": "100.00"}),
        (["--data-type=struct stats"], {"misses": "100.00"}),
        (["--data-type=node_t", "-n"], {"next": "1", "value": "3"}),
        (["--data-type", "--percent-limit=50"], {"next": "25.00", "value": "75.00"}),
        (["--data-type=node", "--percent-type=global-period"], {"next": "15.00", "value": "45.00"}),
        (["--data-type", "-s", "follow"], {"next": "100.00"}),
        (["--data-type", "follow"], {"next": "100.00"}),
    ],
)
def test_which_types_and_measures(perch, sampled, words, expected):
    assert fields(perch("annotate", *words)) == expected


def test_what_is_unknown_is_counted(perch, sampled):
    assert "unknown for 1 of 7 samples" in perch.run("annotate", "--data-type").stderr
    text = perch("annotate", "--type-stat")
    assert "total 7, ok 6 (85.7%), bad 1 (14.3%)" in text
    assert re.findall(r"(\d+) : ((?:unknown: )?[\w ]+)", text) == [
        ("5", "found"),
        ("1", "no access"),
        ("1", "unknown: void pointer"),
    ]
    assert "mov : 1 1" in perch.lines("annotate", "--insn-stat")
    assert "no sample touches a type called 'item'" in perch.refusal("annotate", "--data-type=item")
    assert "--children" in perch.refusal("annotate", "--data-type", "--children")


def test_code_with_types(perch, sampled):
    text = perch("annotate", "--code-with-type", "chase")
    assert re.findall(r"# data-type: (.*)", text) == [VALUE, NEXT]


def test_the_browser_shows_types_on_request(browse, sampled):
    screen = browse("annotate chase", size=(120, 40))
    screen.shows("chase in app")
    screen.press("T").shows("data-type: struct node")
    screen.press("T").lacks("data-type")


def test_the_keys(perch, sampled):
    assert rows(perch, "-s", "type") == [
        "60.00% struct node",
        "20.00% (unknown)",
        "10.00% (no access)",
        "10.00% struct stats",
    ]
    assert rows(perch, "-s", "typeoff")[:3] == [
        f"45.00% {VALUE}",
        "20.00% (unknown: void pointer)",
        f"15.00% {NEXT}",
    ]


def test_cache_lines_and_callers(perch, at):
    """A caller touches none of its callee's data, so there is no column of children."""
    recording = start(perch, Event("cycles", FIELDS + " chain", type=0, precision=2))
    ip = at("from_indirect_call", r"0x88\(")
    recording.sample(ip=ip, chain=[2**64 - 512, ip, at("from_call", "call", after=1)])
    recording.write()
    assert rows(perch, "-s", "typecln", "-g", "none") == ["100.00% struct table: cache-line 2"]


@pytest.mark.parametrize(
    "event, expected",
    [
        (Event("cpu-clock", FIELDS), VALUE),
        (Event("task-clock:ppp", FIELDS, config=1, precision=3), VALUE),
        (Event("cycles", FIELDS, type=0), VALUE),
        (Event("cycles:pp", FIELDS, type=0, precision=2), NEXT),
        (Event("page-faults", FIELDS, config=2), NEXT),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_an_imprecise_sample_is_of_the_instruction_before(perch, at, event, expected):
    recording = start(perch, event)
    recording.sample(ip=at("chase", r"0x10\(", after=1))
    recording.write()
    assert rows(perch, "-s", "typeoff") == [f"100.00% {expected}"]


def test_mem_and_c2c_name_the_heaps_fields(perch, at):
    recording = start(perch, Event("cpu/mem-loads/P", a.FIELDS, type=4, precision=2))
    recording.fork(100, 100, tid=101)
    recording.mmap("//anon", a.HEAP, 4096, protection=3)
    for tid, ip, offset in [(100, at("follow", r" \("), 0), (101, at("chase", r"0x10\("), 16)]:
        source = a.LOAD | a.L3 | a.HITM
        recording.sample(tid=tid, time=1, ip=ip, addr=a.HEAP + offset, weight=9, data_src=source)
    recording.write()
    assert perch.lines("mem", "report", "-T") == ["100.00% 2 L3 hit HitM N/A struct node"]
    assert perch.lines("mem", "report", "-T", "-s", "op") == ["100.00% 2 LOAD struct node"]
    sides = json.loads(perch("c2c", "report", "--json"))["lines"][0]["sides"]
    assert [side["data_type"] for side in sides] == [NEXT, VALUE]
    assert f"[heap] {VALUE} read" in " ".join(perch.lines("c2c", "report"))


def test_a_real_recording(perch):
    perch.compile("app", PROGRAMS / "pointer_chase.c")
    perch("mem", "record", "-o", "perf.data", "./app")
    for words in (["report", "-q"], ["mem", "report", "-q"]):
        assert perch.lines(*words, "-s", "typeoff")[0].endswith("struct cell +0x8 (next)")


def test_a_sample_where_paths_meet_is_not_guessed(perch):
    source = perch.home / "app.c"
    source.write_text(
        "struct pair { volatile long a, b; };\n"
        "long either(struct pair *p, int x) { if (x) p->a = 1; return p->b; }\n"
    )
    flags = "-Os -fno-pie -no-pie -nostdlib -e either".split()
    text = run("objdump", "-d", perch.compile("app", source, *flags)).stdout
    recording = start(perch, Event())
    recording.sample(ip=int(re.search(r"je +(\w+)", text)[1], 16))
    recording.write()
    assert rows(perch, "-s", "typeoff") == ["100.00% (unknown: jump target)"]
