"""Events that are recorded once for each kind of core."""

import json
import os
import re
from pathlib import Path

import pytest

import accesses
import formats
from synthetic import FIELDS, samples_of, write
from machines import machine
from page import Page, chromium, errors
from perfdata import GROUPS, Event, Recording
from support import PROGRAMS, background, corpus_file, symbols

optimised_only = pytest.mark.optimised_only
CORE, ATOM, LOW_POWER = 4, 10, 11
CYCLES, INSTRUCTIONS = 0, 1
HERE = ["--symfs", "."]


def generic(name, pmu, config=CYCLES, **options):
    return Event(name, FIELDS, type=0, config=pmu << 32 | config, **options)


def native(name, pmu, config=0x3C, **options):
    return Event(name, FIELDS, type=pmu, config=config, **options)


def numbered(events):
    for number, event in enumerate(events, 1):
        event.id = number
    return events


def both_kinds(**options):
    """Of 1000 cycles, 250 are on the small cores. Each kind has one function to itself."""
    small = samples_of({("main", "shared"): 1, ("main", "small"): 4}, event=0, period=50)
    big = samples_of({("main", "shared"): 9, ("main", "big"): 6}, event=1, period=50)
    events = [generic("cpu_atom/cycles/P", ATOM), generic("cpu_core/cycles/P", CORE)]
    return write(small + big, numbered(events), **options)


def with_groups(events, *groups):
    """The Nth event has one sample, of period 10 to the N. A group is (leader, size)."""
    samples = [(["f"], {"event": n, "period": 10**n}) for n in range(len(events))]
    recording = write(samples, numbered(events))
    recording.features[GROUPS] = recording.pack("I", len(groups)) + b"".join(
        recording.string("{anon_group}") + recording.pack("II", *group) for group in groups
    )
    recording.write()


def tables(perch, *words, **options):
    """Each table's events, with their periods."""
    report = json.loads(perch("report", "--json", *words, **options))
    return [[(e["name"], e["period"]) for e in table["events"]] for table in report["tables"]]


USER_ONLY = {"flags": "sample_id_all exclude_kernel"}


@pytest.mark.parametrize(
    "events, expected",
    [
        (
            [generic("cpu_core/cycles:ppp/", CORE), generic("cpu_atom/cycles:ppp/", ATOM)],
            {"cycles:ppp": 11},
        ),
        (
            [
                generic("cpu_core/cycles/ppp", CORE, precision=3),
                generic("cpu_atom/cycles/pp", ATOM, precision=2),
                generic("cpu_lowpower/cycles/", LOW_POWER),
            ],
            {"cycles:ppp": 111},
        ),
        (
            [native("armv8_cortex_a53/inst_retired/", 8), native("armv9_x2/inst_retired/", 9)],
            {"inst_retired": 11},
        ),
        ([generic("big/cycles/", 8), generic("little/cycles/", 9)], {"cycles": 11}),
        (
            [native("cpu_core/loads,ldlat=3/P", CORE), native("cpu_atom/loads,ldlat=3/P", ATOM, 5)],
            {"loads/ldlat=3/P": 11},
        ),
        (
            [native("cpu_core/event=0x3c/u", CORE), native("cpu_atom/event=0x3c/u", ATOM)],
            {"cpu/event=0x3c/u": 11},
        ),
        ([native("mine", CORE), native("mine", ATOM, 5)], {"mine": 11}),
        ([generic("", CORE), generic("", ATOM)], {"cycles:H": 11}),
        (
            [
                generic("cpu_core/cycles/", CORE),
                generic("cpu_core/cycles/u", CORE, **USER_ONLY),
                generic("cpu_atom/cycles/u", ATOM, **USER_ONLY),
                generic("cpu_atom/cycles/", ATOM),
            ],
            {"cycles": 1001, "cycles:u": 110},
        ),
    ],
)
def test_what_is_one_event(perch, events, expected):
    with_groups(events)
    assert tables(perch) == [[item] for item in expected.items()]


@pytest.mark.parametrize(
    "events",
    [
        [generic("cpu_core/cycles/", CORE), generic("cpu_atom/instructions/", ATOM, INSTRUCTIONS)],
        [generic("cpu_core/cycles/", CORE), generic("cpu_atom/cycles/u", ATOM, **USER_ONLY)],
        [generic("cpu_core/cycles/", CORE), generic("cpu_core/cycles/", CORE)],
        [generic("big", CORE), generic("little", ATOM)],
        [native("cpu_core/event=1/", CORE, 1), native("cpu_atom/event=2/", ATOM, 2)],
        [native("ibs_op//", 8), native("ibs_fetch//", 9)],
        [Event("cpu-clock", FIELDS), Event("cpu-clock", FIELDS)],
    ],
)
def test_what_is_not(perch, events):
    with_groups(events)
    assert tables(perch) == [[(events[0].name, 1)], [(events[1].name, 10)]]


def test_groups(perch):
    def group(name, pmu):
        members = [generic(f"{name}/cycles/", pmu), generic(f"{name}/instructions/", pmu, 1)]
        return members + [Event("cs", FIELDS, config=3)]

    with_groups(group("cpu_core", CORE) + group("cpu_atom", ATOM), (0, 3), (3, 3))
    summed = [("cycles", 1001), ("instructions", 10010), ("cs", 100100)]
    assert tables(perch) == [summed]
    assert "events 'anon group { cycles, instructions, cs }'" in perch("report")
    assert tables(perch, "--no-group", "--hybrid-merge") == [[event] for event in summed]
    assert tables(perch, "--no-hybrid-merge") == [
        [("cpu_core/cycles/", 1), ("cpu_core/instructions/", 10), ("cs", 100)],
        [("cpu_atom/cycles/", 1000), ("cpu_atom/instructions/", 10000), ("cs", 100000)],
    ]
    assert len(tables(perch, "--no-group")) == 6
    perch("config", "report.group=false")
    assert tables(perch) == [[event] for event in summed]


def test_an_event_that_is_in_two_groups_is_summed_in_each(perch):
    events = [
        generic(f"{name}/{event}/", pmu, config)
        for other in (("instructions", 1), ("branches", 4))
        for name, pmu in (("cpu_core", CORE), ("cpu_atom", ATOM))
        for event, config in (("cycles", 0), other)
    ]
    with_groups(events, (0, 2), (2, 2), (4, 2), (6, 2))
    assert tables(perch) == [
        [("cycles", 101), ("instructions", 1010)],
        [("cycles", 1010000), ("branches", 10100000)],
    ]


def test_a_leader_that_only_one_kind_has(perch):
    events = [native("cpu_core/slots/", CORE, 0x400), generic("cpu_core/cycles/", CORE)]
    with_groups(events + [generic("cpu_atom/cycles/", ATOM)], (0, 2))
    assert tables(perch) == [[("cpu_core/slots/", 1), ("cycles", 110)]]


def test_report(perch):
    recording = both_kinds()
    words = ["report", *HERE, "-s", "sym", "-g", "none", "-n"]
    assert perch.lines(*words) == [
        "100.00% 0.00% 0 [.] main",
        "50.00% 50.00% 10 [.] shared",
        "30.00% 30.00% 6 [.] big",
        "20.00% 20.00% 4 [.] small",
    ]
    assert "# Kinds of core: 25.00% cpu_atom/cycles/P, 75.00% cpu_core/cycles/P\n" in perch(*words)
    assert json.loads(perch("report", "--json"))["tables"][0]["events"][0]["parts"] == [
        {"name": "cpu_atom/cycles/P", "samples": 5, "period": 250},
        {"name": "cpu_core/cycles/P", "samples": 15, "period": 750},
    ]
    assert tables(perch, "-i", "-", input=recording.as_pipe()) == [[("cycles:P", 1000)]]
    apart = [[("cpu_atom/cycles/P", 250)], [("cpu_core/cycles/P", 750)]]
    assert tables(perch, "--no-hybrid-merge") == tables(perch, "--no-group") == apart
    assert "Kinds of core" not in perch(*words, "--no-hybrid-merge")
    assert set(perch.lines("script", "-G", "-F", "event")) == {f"{n}:" for ((n, _),) in apart}


@pytest.mark.parametrize("kind", ["folded", "svg", "pprof", "firefox"])
def test_exports(perch, kind):
    def convert(*options):
        said = perch.run("data", "convert", f"--to-{kind}", kind, *HERE, *options).stderr
        stacks = getattr(formats, f"read_{kind}")(kind)
        if kind == "folded":  # in cycles, which it says
            stacks = {stack: count / 50 for stack, count in stacks.items()}
            said = re.sub(".*the numbers are counts of .*cycles.*\n", "", said)
        return {stack[-1]: count for stack, count in stacks.items()}, said

    both_kinds()
    assert convert() == convert("-e", "cycles") == ({"shared": 10, "big": 6, "small": 4}, "")
    for name in "cpu_core", "cpu_core/cycles/", "cpu_core/cycles/P":
        assert convert("-e", name) == ({"shared": 9, "big": 6}, "")
    if kind == "pprof":
        perch("data", "convert", "--to-pprof", kind, *HERE, "--no-hybrid-merge")
        assert formats.read_pprof(kind, "cpu_core/cycles/P")["main", "big"] == 300
        assert formats.read_pprof(kind, "cpu_atom/cycles/P")["main", "small"] == 200
    else:
        counts, said = convert("--no-hybrid-merge")
        assert counts == {"shared": 1, "small": 4} and "leaves out cpu_core/cycles/P" in said


def test_traces(perch):
    def convert(*options):
        assert perch.run("data", "convert", "--to-trace", "trace", *HERE, *options).stderr == ""
        return formats.json_of("trace")["traceEvents"]

    recording = both_kinds()
    assert [event["name"] for event in convert() if event["ph"] == "i"] == ["cycles:P"] * 20
    for event in recording.events:
        event.flags, event.period = "sample_id_all freq", 1000
    recording.write()
    convert()
    microseconds = {stack[-1]: length for stack, length in formats.read_trace("trace").items()}
    assert microseconds == {"shared": 10000, "big": 6000, "small": 4000}


def test_diff(perch):
    both_kinds(path="hybrid")
    counts = {("main", "shared"): 5, ("main", "big"): 15}
    write(samples_of(counts, period=50), [generic("cycles:ppp", 0)], path="plain", pid=200)

    def rows(*words):
        return perch.lines("diff", *HERE, "-c", "delta", "-s", "sym", "-o", "0", *words)

    assert rows("hybrid", "plain") == [
        "50.00% -25.00% [.] shared",
        "30.00% +45.00% [.] big",
        "20.00% -20.00% [.] small",
    ]
    assert rows("plain", "hybrid")[0] == "75.00% -45.00% [.] big"
    assert rows("-e", "cpu_core/cycles/", "hybrid", "plain")[0] == "60.00% -35.00% [.] shared"
    assert rows("-e", "cpu_core", "plain", "hybrid")[1] == "25.00% +35.00% [.] shared"
    apart = perch("diff", *HERE, "-c", "delta", "--no-hybrid-merge", "hybrid", "hybrid")
    assert re.findall("# Event '(.*)'", apart) == ["cpu_atom/cycles/P", "cpu_core/cycles/P"]


def test_annotate(perch):
    Path("f.c").write_text("int main(void) { return 0; }")
    program = perch.compile("f", "f.c", "-no-pie")
    events = [generic("cpu_core/cycles/", CORE), generic("cpu_atom/cycles/", ATOM)]
    recording = Recording(numbered(events))
    recording.mmap(program, 0x400000, 0x2000)
    for event in 0, 0, 0, 1:
        recording.sample(event, ip=symbols(program)["main"], time=1)
    recording.write()

    def headings(*options):
        return re.findall(r"for (\S+) \((\d) samples", perch("annotate", *options))

    assert headings() == [("cycles", "4")]
    assert headings("--no-hybrid-merge") == [("cpu_core/cycles/", "3"), ("cpu_atom/cycles/", "1")]


def test_memory_accesses(perch):
    events = [
        Event(f"{name}/mem-loads,ldlat=30/P", accesses.FIELDS, type=pmu)
        for name, pmu in (("cpu_core", CORE), ("cpu_atom", ATOM))
    ]
    recording = accesses.start(Recording(numbered(events)))
    for event, (weight, level) in enumerate([(10, accesses.L1), (30, accesses.RAM)]):
        place = dict(ip=accesses.CODE, addr=accesses.HEAP, time=1)
        recording.sample(event, weight=weight, data_src=accesses.LOAD | level, **place)
    recording.write()
    words = ["mem", "report", "-s", "mem"]
    assert perch.lines(*words) == ["75.00% 1 RAM hit", "25.00% 1 L1 hit"]
    assert perch.lines(*words, "--no-hybrid-merge") == ["100.00% 1 L1 hit", "100.00% 1 RAM hit"]


@optimised_only
def test_the_page(perch):
    both_kinds()
    with chromium() as driver:
        perch("report", "--html", "page.html", *HERE)
        page = Page(driver, perch.home / "page.html")
        assert page.texts("#view option") == ["cycles:P"]
        assert page.text("#summary") == "1,000 events in 20 samples"
        page.click("#details-tab")
        parts = "25.00% cpu_atom/cycles/P, 75.00% cpu_core/cycles/P"
        assert page.facts("#details")["Kinds of core"] == parts
        perch("report", "--html", "apart.html", "--no-hybrid-merge", *HERE)
        page = Page(driver, perch.home / "apart.html")
        assert page.texts("#view option") == ["cpu_atom/cycles/P", "cpu_core/cycles/P"]
        assert errors(driver) == []


def test_the_browser(perch, browse):
    both_kinds()
    pane = browse("report --symfs . -s sym --no-children -g none")
    pane.shows("of event 'cycles:P'")
    pane.has_rows("50.00% [.] shared", "30.00% [.] big", "20.00% [.] small")
    pane.press("M").has_rows("80.00% [.] small", "20.00% [.] shared")
    pane.press("Tab").has_rows("60.00% [.] shared", "40.00% [.] big")
    pane.press("M").shows("of event 'cycles:P'")


@optimised_only
@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_recording_and_top_on_a_simulated_processor(perch):
    """CPU 0 is a big core and CPU 1 a small one. Their cycles are really the clock."""
    shim = perch.compile("shim.so", "-shared", "-fPIC", PROGRAMS / "mock_amd_pmu.c")
    env = {**machine("hybrid"), "LD_PRELOAD": str(shim)}
    program = perch.compile("chain", PROGRAMS / "chain.c", "-DMILLISECONDS=500")
    on_big, on_small = (f"taskset -c {cpu} {program}" for cpu in (0, 1))
    perch("record", "-e", "cycles:u", "sh", "-c", f"{on_big} & {on_small}; wait", env=env)
    ((_, big),), ((_, small),) = tables(perch, "--no-hybrid-merge")
    assert tables(perch) == [[("cycles:u", big + small)]] and small == pytest.approx(big, rel=0.5)

    def top(*options):
        with background(*on_big.split()) as first, background(*on_small.split()) as second:
            pids = f"{first.pid},{second.pid}"
            return perch("top", "-e", "cycles:u", "-d", "60", "-p", pids, *options, env=env)

    merged = top()
    assert "Hz cycles:u]" in merged and merged.count("[.] leaf\n") == 1
    assert top("--no-hybrid-merge").count("[.] leaf\n") == 2


@pytest.mark.parametrize(
    "name, event",
    [("hybrid-lunarlake-callgraph-6.18", "cycles:Pu"), ("hybrid-raptorlake-5.15", "cycles:ppp")],
)
def test_real_recordings(perch, name, event):
    path = corpus_file(f"{name}.data")
    periods = [int(line) for line in perch.lines("script", "-fG", "-F", "period", "-i", path)]
    assert tables(perch, "-f", "-i", path) == [[(event, sum(periods))]]
    perch("data", "convert", "-f", "-i", path, "--to-folded", "folded", "--weight", "period")
    assert formats.read_folded("folded").total() == sum(periods)


def test_what_samples_a_group_comes_before_slots(perch):
    """Only the big cores have slots, so an output that led with it would lack the small ones."""
    read = FIELDS + " read"
    events = [
        Event("cpu_core/slots/", read, type=CORE, config=0x400, period=0),
        Event("cpu_core/cycles/", read, type=0, config=CORE << 32),
        Event("cpu_atom/cycles/", read, type=0, config=ATOM << 32),
    ]
    samples = [([name], {"event": n, "read": [7]}) for n, name in enumerate(["-", "big", "small"])]
    recording = write(samples, numbered(events))
    group = recording.string("{anon_group}") + recording.pack("II", 0, 2)
    recording.features[GROUPS] = recording.pack("I", 1) + group
    recording.write()
    assert [name for name, _ in tables(perch)[0]] == ["cycles", "cpu_core/slots/"]
    folded = perch("data", "convert", *HERE, "--to-folded", "-")
    assert re.findall(r";(\S+) ", folded) == ["big", "small"]


def test_diff_says_which_kind_of_core_it_leaves_out(perch):
    both_kinds(path="hybrid")
    write(samples_of({("main", "big"): 5}), [generic("cycles", 0)], path="plain", pid=200)
    said = perch.run("diff", *HERE, "--no-hybrid-merge", "plain", "hybrid").stderr
    assert "cpu_core/cycles/P is left out" in said
