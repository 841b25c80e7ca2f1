"""report, on profiles whose every number is known."""

import json
import os
from pathlib import Path

import pytest

import perfdata as pd
from perfdata import Event, Recording
from support import run

FUNCTIONS = ["main", "work", "leaf", "map<int, int>::find", '\x1b[2J"\xe9']
SECOND = 10**9


def address(name):
    return 0x1000 + 0x100 * FUNCTIONS.index(name) + 8


def start(events):
    """A recording of code whose names come from a JIT map under the current folder."""
    os.makedirs("tmp", exist_ok=True)
    lines = (f"{address(name) - 8:x} 100 {name}\n" for name in FUNCTIONS)
    Path("tmp/perf-100.map").write_bytes("".join(lines).encode("latin-1"))
    recording = Recording(events)
    recording.comm("app")
    recording.comm("helper", tid=101)
    recording.mmap("//anon", 0x1000, 0x1000)
    recording.mmap("/lib/bare.so", 0x9000, 0x1000)
    return recording


@pytest.fixture
def report(perch):
    """Periods sum to 100, so each is its own percentage."""
    recording = start([Event(fields="ip tid time cpu period chain")])
    samples = [
        (50, 100, 0, ["leaf", "work", "work", "main"]),
        (30, 100, 1, ["work", "main"]),
        (15, 101, 1, ["map<int, int>::find", "main"]),
        (5, 101, 0, [0x9010, "main"]),
    ]
    for second, (period, tid, cpu, stack) in enumerate(samples, 1):
        chain = [address(frame) if frame in FUNCTIONS else frame for frame in stack]
        recording.sample(
            ip=chain[0],
            chain=[pd.IN_USER, *chain],
            period=period,
            tid=tid,
            cpu=cpu,
            time=second * SECOND,
        )
    recording.features[pd.TIMES] = recording.words([SECOND, 4 * SECOND])
    recording.write()
    return lambda options: perch.lines(
        "report", "--symfs", ".", *options.replace("FLAT", "--no-children -g none").split()
    )


FIND, BARE = "[.] map<int, int>::find", "[.] 0x0000000000000010"
CASES = {
    "-g none -s sym": [
        "100.00% 0.00% [.] main",
        "80.00% 30.00% [.] work",
        "50.00% 50.00% [.] leaf",
        f"15.00% 15.00% {FIND}",
        f"5.00% 5.00% {BARE}",
    ],
    "FLAT -n --show-total-period -s comm": ["80.00% 2 80 app", "20.00% 2 20 helper"],
    "--no-children -s sym -S work -g callee": ["30.00% [.] work", "|", "---main"],
    "--no-children -s sym -S work -g caller": ["30.00% [.] work", "|", "---main", "work"],
    "--no-children -s comm -c app -g folded,40,srcline": [
        "80.00% app",
        "50.00% leaf;work;work;main",
    ],
    "FLAT -s pid": ["80.00% 100:app", "20.00% 101:helper"],
    "FLAT -s tid,cpu --cpu 1": ["66.67% 100:app 001", "33.33% 101:helper 001"],
    "FLAT -s dso": ["95.00% [JIT] tid 100", "5.00% bare.so"],
    "FLAT -s time,overhead --time-quantum 2s": [
        "50.00% 0.000000",
        "45.00% 2.000000",
        "5.00% 4.000000",
    ],
    "FLAT -F cpu,period": ["000 55", "001 45"],
    "FLAT -s comm -F +sample": ["80.00% 2 app", "20.00% 2 helper"],
    "FLAT -s sym --comms helper": [f"15.00% {FIND}", f"5.00% {BARE}"],
    "FLAT -s sym --tid 101 --percentage relative": [f"75.00% {FIND}", f"25.00% {BARE}"],
    "FLAT -s comm --pid 100,7": ["80.00% app", "20.00% helper"],
    "FLAT -s comm,sym --dsos bare.so": [f"5.00% helper {BARE}"],
    "FLAT -s comm,dso --dsos /lib/bare.so,none": ["5.00% helper bare.so"],
    "FLAT -s sym -S leaf,work": ["50.00% [.] leaf", "30.00% [.] work"],
    "FLAT -s sym find": [f"15.00% {FIND}"],
    "FLAT -s dso -U": ["95.00% [JIT] tid 100"],
    "FLAT -s sym --percent-limit 30": ["50.00% [.] leaf", "30.00% [.] work"],
    "FLAT -F period --time 1.5,3": ["45"],
    "FLAT -F period --time 50%/2": ["20"],
    "FLAT -F period --time 0%-10%,90%-100%": ["55"],
    "FLAT -s comm,sym -t , --tid 101": [
        "15.00%,helper,[.] map<int\\x2c int>::find",
        f"5.00%,helper,{BARE}",
    ],
    "FLAT -s comm -w 0,3": ["80.00% app", "20.00% hel"],
    "FLAT -s comm --show-cpu-utilization -c app": ["80.00% 0.00% 80.00% app"],
    "-g none --hierarchy -s comm,cpu": [
        *("80.00% app", "50.00% 000", "30.00% 001"),
        *("20.00% helper", "15.00% 001", "5.00% 000"),
    ],
    "--no-children -s comm -g folded,20,caller,count": [
        *("80.00% app", "1 main;work;work;leaf", "1 main;work"),
        "20.00% helper",
    ],
    "--no-children -s comm -g folded,0,1,period --max-stack 2": [
        *("80.00% app", "50 leaf;work"),
        *("20.00% helper", "15 map<int, int>::find;main"),
    ],
}


@pytest.mark.parametrize("options", CASES)
def test_rows(report, options):
    assert report(options) == CASES[options]


def test_lists_may_hold_template_commas_or_be_in_a_file(perch, report):
    Path("names").write_text("leaf\r\n\nwork\n")
    assert report("FLAT -F period -S file://names") == ["80"]
    only = ["-S", "map<int, int>::find, leaf"]
    assert perch.lines("report", "--symfs", ".", "-g", "none", "-F", "period", *only) == ["65"]


@pytest.mark.parametrize(
    "options, cause",
    [
        ("-s nonsense", "unknown key 'nonsense'"),
        ("-s symbol_from", "branch stacks"),
        ("-b", "no branch stacks"),
        ("-g sideways", "'sideways' is not a type"),
        ("--time 5,1", "'5,1' is not a range"),
        ("--time 10%/11", "'10%/11' is not a range"),
        ("--cpu 3-1", "'3-1' is not a CPU"),
        ("--pid abc", "'abc' is not a number"),
        ("--percent-limit 101", "not a percentage"),
        ("--symfs absent", "cannot read absent"),
        ("--hierarchy --children", "cannot be used together"),
        ("--stats -c app", "--stats and --comms cannot be used together"),
        ("-D --time 1,2", "--dump-raw-trace and --time cannot"),
        ("--json -t ,", "--json and --field-separator cannot"),
        ("--mem-mode", "no data addresses"),
    ],
)
def test_refusals_name_the_cause(perch, report, options, cause):
    assert cause in perch.refusal("report", *options.split())


def test_json_layout(perch, report):
    text = perch("report", "--symfs", ".", "--json", "-s", "tid,sym", "-S", "work", "-g", "callee")
    counts = {"samples": 1, "period": 30, "overhead": 30.0, "overhead_children": 30.0}
    document = json.loads(text)
    table = document["tables"].pop()
    assert document == {"lost_samples": 0, "throttled": [], "tables": []}
    assert table.pop("rows")[1] == {
        "keys": {"tid": 100, "symbol": "work"},
        "counts": [counts],
        "call_graph": [
            {"depth": 0, "frame": "work", "samples": 1, "period": 30},
            {"depth": 1, "frame": "main", "samples": 1, "period": 30},
        ],
    }
    assert table == {
        "events": [{"name": "cpu-clock", "period": 100}],
        "samples": 4,
        "cut_stacks": 0,
        "flaws": [
            {
                "kind": "unnamed",
                "dso": "bare.so",
                "samples": 1,
                "period": 5,
                "reason": "No such file or directory (give --symfs a folder that holds a copy)",
            }
        ],
    }


@pytest.mark.parametrize(
    "command",
    ["report", "report --json", "report -D", "script --show-task-events --show-mmap-events"],
)
def test_hostile_names_stay_text(perch, command):
    recording = start([Event("event\x1b[2J")])
    recording.comm(b"a\nb\x1b[2J\xff")
    recording.mmap("/lib/\x1b[2J", 0x20000, 0x1000)
    recording.features[pd.HOSTNAME] = recording.string("\x1b[2J")
    recording.sample(ip=address(FUNCTIONS[-1]), time=1)
    recording.sample(ip=0x20000, time=2)
    header = [] if "json" in command else ["--header"]
    text = perch(*command.split(), *header, "--symfs", ".", "-i", recording.write())
    assert text.isascii() and "\x1b" not in text
    if "json" in command:
        keys = json.loads(text)["tables"][0]["rows"][0]["keys"]
        assert (keys["comm"], keys["symbol"]) == (r"a\x0ab\x1b[2J\xff", r'\x1b[2J"\xe9')
    else:
        assert r"a\x0ab\x1b[2J\xff" in text


def test_no_command_is_cropped(perch):
    recording = start([Event()])
    for time, (name, period) in enumerate(
        [("a-brief-launcher", 1), ("launcher", 99), ("app", 900)], 1
    ):
        recording.comm(name, time=2 * time)
        recording.sample(time=2 * time + 1, period=period)
    assert perch.lines("report", "-F", "period,comm", "-i", recording.write()) == [
        "900 app",
        "99 launcher",
        "1 a-brief-launcher",
    ]
    assert "1,a-brief-launcher" in perch.lines("report", "-F", "period,comm", "-t", ",")


@pytest.mark.parametrize("is_recorded_as_group", [True, False])
def test_groups_are_shown_side_by_side(perch, is_recorded_as_group):
    recording = start([Event(name, "ip tid time period id", id) for id, name in enumerate("ab", 1)])
    if is_recorded_as_group:
        recording.features[pd.GROUPS] = (
            recording.pack("I", 1) + recording.string("{anon_group}") + recording.pack("II", 0, 2)
        )
    for event, tid, period in (0, 100, 3), (0, 101, 1), (1, 101, 8):
        recording.sample(event, tid=tid, period=period, time=1)
    command = ["report", "-s", "comm", "-i", recording.write()]
    together, apart = ["75.00% 0.00% app", "25.00% 100.00% helper"], [
        "75.00% app",
        "25.00% helper",
        "100.00% helper",
    ]
    assert perch.lines(*command, "--group") == together
    assert perch.lines(*command, "--no-group") == apart
    assert perch.lines(*command) == (together if is_recorded_as_group else apart)


def test_branches(perch):
    recording = start([Event(fields="ip tid time branches")])
    call, back = (address("main"), address("work"), False, 7), (address("work"), 0x9010, True, 0)
    recording.sample(ip=address("leaf"), time=1, branches=[call, call, call, back])
    command = ["report", "--symfs", ".", "-i", recording.write()]
    assert perch.lines(*command) == [
        "75.00% app [JIT] tid 100 [.] main [.] work 7",
        f"25.00% app [JIT] tid 100 [.] work {BARE} -",
    ]
    assert perch.lines(*command, "-s", "dso_to,mispredict") == [
        "75.00% [JIT] tid 100 N",
        "25.00% bare.so Y",
    ]
    assert perch.lines(*command, "--no-branch-stack", "-s", "sym") == ["100.00% [.] leaf"]


def test_the_hardwares_open_calls_are_a_stack(perch):
    recording = start([Event(fields="ip tid time chain branches", branch_type=1 << 11)])
    calls = [(address("work"), address("leaf"), 0, 0), (address("main"), address("work"), 0, 0)]
    recording.sample(
        ip=address("leaf"), time=1, chain=[pd.IN_USER, address("leaf"), 5], branches=calls
    )
    assert perch.stacks("--symfs", ".", "-i", recording.write()) == ["leaf;work;main;"]


@pytest.mark.parametrize("options", ["-g graph", "-g folded", "--json"])
def test_a_graph_deeper_than_perchs_own_stack(perch, options):
    recording = start([Event(fields="ip tid time chain")])
    recording.sample(ip=address("work"), time=1, chain=[address("work")] * 8000)
    command = [perch.path, "report", "--symfs", ".", *options.split(), "-i", recording.write()]
    assert run("sh", "-c", 'ulimit -s 256; exec "$@"', "sh", *command).stdout.count("work") == 8001
