"""The table printer: a command's CSV and JSON say what its text says, whatever the names."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

import pytest

import accesses
import synthetic
from accesses import HEAP, HITM, L1, L3, LOAD, STORE
from support import Perch

# Each name as it is recorded, and as it is shown.
NAMES = {
    "pair<a, b>": "pair<a, b>",
    'say "hi"': 'say "hi"',
    "back\\slash": "back\\slash",
    "esc\x1b[31m\there": "esc\\x1b[31m\\x09here",
    "bad\udcffbyte": "bad\\xffbyte",
    "日本語": "日本語",
    "=1+cmd|x": "=1+cmd|x",
}
SHOWN = list(NAMES.values())
IN_CSV = [re.sub("^=", r"\\x3d", name) for name in SHOWN]
COUNTS = [700, 600, 500, 400, 300, 200, 100]
REPORT = ("report", "--symfs", ".", "--no-children", "-n", "-s", "comm,symbol")
DIFF = ("diff", "--symfs", ".", "-s", "symbol")
COMM = 'a,"b\nc'


def record(counts: list[int] = COUNTS, **options: Any) -> None:
    stacks = {("main", name): count for name, count in zip(NAMES, counts, strict=True)}
    synthetic.write(synthetic.samples_of(stacks), comms=(COMM,), **options)


def parse_csv(text: str) -> list[dict[str, str]]:
    heading, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert len(set(heading)) == len(heading)
    return [dict(zip(heading, row, strict=True)) for row in rows]


def text_rows(text: str) -> list[list[str]]:
    lines = [line.strip() for line in text.splitlines() if line and line[0] != "#"]
    return [re.split(r"  +|(?<=\*) ", line) for line in lines]


def test_report_is_the_same_in_each_format(perch: Perch) -> None:
    record()
    comm = 'a,"b\\x0ac'
    shares = [100 * count / sum(COUNTS) for count in COUNTS]
    assert text_rows(perch(*REPORT, "-g", "none")) == [
        [f"{share:.2f}%", str(count), comm, f"[.] {name}"]
        for share, count, name in zip(shares, COUNTS, SHOWN)
    ]
    rows = json.loads(perch(*REPORT, "--json"))["tables"][0]["rows"]
    assert [row["keys"] for row in rows] == [{"comm": comm, "symbol": name} for name in SHOWN]
    assert [row["counts"][0]["samples"] for row in rows] == COUNTS
    assert [row["call_graph"][0]["frame"] for row in rows] == SHOWN

    rows = parse_csv(perch(*REPORT, "--csv"))
    assert list(rows[0]) == ["comm", "symbol", "event", "samples", "period", "overhead"]
    assert [(row["comm"], row["symbol"], row["event"], int(row["samples"])) for row in rows] == [
        (comm, name, "cpu-clock", count) for name, count in zip(IN_CSV, COUNTS)
    ]
    assert [float(row["overhead"]) for row in rows] == pytest.approx(shares)


def test_a_separator_in_a_name_is_escaped(perch: Perch) -> None:
    record()
    first = perch(*REPORT, "-g", "none", "-q", "-t", ",").splitlines()[0]
    assert first == '25.00%,700,a\\x2c"b\\x0ac,[.] pair<a\\x2c b>'


def test_csv_has_one_heading_and_a_line_for_each_event(perch: Perch) -> None:
    samples = synthetic.samples_of({("main", "f"): 3})
    samples += synthetic.samples_of({("main", "f"): 2}, event=1)
    synthetic.write(samples, events=(synthetic.CLOCK, synthetic.FAULTS))
    for grouping in "--group", "--no-group":
        rows = parse_csv(perch("report", "--symfs", ".", "-s", "symbol", "--csv", grouping))
        assert sorted(
            (row["symbol"], row["event"], row["samples"], float(row["overhead_children"]))
            for row in rows
        ) == [
            ("f", "cpu-clock", "3", 100),
            ("f", "page-faults", "2", 100),
            ("main", "cpu-clock", "0", 100),
            ("main", "page-faults", "0", 100),
        ]


def test_csv_without_rows_has_its_heading(perch: Perch) -> None:
    record()
    heading = perch(*REPORT, "--csv", "--tid", "7")
    assert heading.strip() == "comm,symbol,event,samples,period,overhead"


@pytest.mark.parametrize(
    ("how", "key", "form"),
    [
        ("delta", "delta", "{:+.2f}%"),
        ("ratio", "ratio", "{:.6f}"),
        ("wdiff:1001,1001", "weighted_diff", "{:d}"),
    ],
)
def test_diff_is_the_same_in_each_format(perch: Perch, how: str, key: str, form: str) -> None:
    record(path="perf.data.old")
    record(COUNTS[::-1])
    (table,) = json.loads(perch(*DIFF, "-c", how, "--json"))["tables"]
    assert table["event"] == "cpu-clock"
    assert table["baseline"] == {"path": "perf.data.old", "samples": 2800, "period": 2800 * 10**6}
    rows = table["rows"]
    assert {
        row["keys"]["symbol"]: (row["baseline"]["samples"], row["recording_1"]["samples"])
        for row in rows
    } == dict(zip(SHOWN, zip(COUNTS, COUNTS[::-1])))
    assert text_rows(perch(*DIFF, "-c", how)) == [
        [
            f"{row['baseline']['overhead']:.2f}%",
            form.format(row["recording_1"][key]) + "*" * row["recording_1"]["significant"],
            "[.] " + row["keys"]["symbol"],
        ]
        for row in rows
    ]
    assert {row["recording_1"]["significant"] for row in rows} == {True, False}
    lines = parse_csv(perch(*DIFF, "-c", how, "--csv"))
    for line, row in zip(lines, rows, strict=True):
        assert line.pop("event") == "cpu-clock"
        assert line.pop("symbol") == IN_CSV[SHOWN.index(row.pop("keys")["symbol"])]
        assert {name: json.loads(value) for name, value in line.items()} == {
            f"{group}.{name}": value for group in row for name, value in row[group].items()
        }


def test_c2c_csv_has_a_line_for_each_side(perch: Perch) -> None:
    contention = [(100, 0x10, 0, 200, LOAD | L3 | HITM), (101, 0x20, 8, 0, STORE | L1)] * 5
    contention += [(100, 0x30, 0x40, 300, LOAD | L3 | HITM), (101, 0x40, 0x40, 0, STORE | L1)] * 3
    accesses.sampled("cpu/mem-loads/P", contention).write()
    document = json.loads(perch("c2c", "report", "--json"))
    rows = parse_csv(perch("c2c", "report", "--csv"))
    assert rows == [
        {f"cacheline.{key}": str(value) for key, value in line.items() if key != "sides"}
        | {key: "" if value is None else str(value) for key, value in side.items()}
        for line in document["lines"]
        for side in line["sides"]
    ]
    assert [(int(row["cacheline.address"], 16) - HEAP, row["access"]) for row in rows] == [
        (0, "read"),
        (0, "write"),
        (0x40, "read"),
        (0x40, "write"),
    ]
    lines = perch.lines("c2c", "report")
    assert f"0 62.50% false sharing {HEAP:#x} 10 5 0 200 2 [heap]" in lines
    assert (rows[0]["cacheline.percent"], rows[0]["cacheline.local_hitm"]) == ("62.5", "5")


def stat(perch: Perch, *words: str) -> str:
    Path("counts").unlink(missing_ok=True)
    perch("stat", "report", "-o", "counts", *words)
    return Path("counts").read_bytes().decode()


@pytest.mark.parametrize("interval", [(), ("-I", "20")])
@pytest.mark.parametrize("shape", [(), ("--metric-only",)])
def test_stat_is_the_same_in_each_format(
    perch: Perch, interval: tuple[str, ...], shape: tuple[str, ...]
) -> None:
    events = "task-clock,page-faults/name='a,b'/"
    perch("stat", "record", "-e", events, *interval, "--", "sleep", "0.05")
    objects = [
        json.loads(line, parse_float=str, parse_int=str)
        for line in stat(perch, *shape, "--json").splitlines()
    ]
    assert stat(perch, *shape, "--json") == stat(perch, *shape, "-j")
    text = stat(perch, *shape, "--csv")
    assert text.count("\r\n") == text.count("\n") == len(objects) + 1
    rows = parse_csv(text)
    for row, line in zip(rows, objects, strict=True):
        assert row == dict.fromkeys(row, "") | {key: value or "" for key, value in line.items()}
    assert ("interval" in rows[0]) == bool(interval)
    if shape:
        shown = re.findall(r"\b\d+\.\d{3}\b", stat(perch, *shape))[0]
        assert float(shown) == pytest.approx(float(rows[0]["CPUs utilized"]), abs=0.001)
    else:
        assert rows[1]["event"].startswith("a,b")
        faults = int(float(rows[1]["counter-value"]))
        assert re.search(rf" {faults} +a,b", stat(perch, "--no-big-num"))


def test_stat_csv_keeps_its_columns_for_the_summary_and_when_appended(perch: Perch) -> None:
    words = ("stat", "--csv", "-e", "page-faults", "-I", "5000", "--summary", "-o", "counts")
    perch(*words, "true")
    perch(*words, "--append", "--no-csv-summary", "true")
    stamps = [row["interval"] for row in parse_csv(Path("counts").read_text())]
    assert [re.sub(r"\d+\.\d{9}", "time", stamp) for stamp in stamps] == [
        "time",
        "summary",
        "time",
        "",
    ]


@pytest.mark.parametrize(
    ("words", "first", "second"),
    [
        ("report --csv --json", "csv", "json"),
        ("report --csv -g", "csv", "call-graph"),
        ("report --csv -H", "csv", "hierarchy"),
        ("report --csv -t ,", "csv", "field-separator"),
        ("report --csv --tui", "tui", "csv"),
        ("diff --json -t ,", "json", "field-separator"),
        ("diff --csv --html page", "csv", "html"),
        ("c2c report --csv --stats", "csv", "stats"),
        ("stat report --csv -x,", "csv", "field-separator"),
        ("stat report --csv -j", "json-output", "csv"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(
    perch: Perch, words: str, first: str, second: str
) -> None:
    perch("stat", "record", "-e", "task-clock", "true")
    message = perch.run(*words.split(), status=2).stderr
    assert f"--{first} and --{second} cannot be used together" in message


def test_a_separator_that_numbers_hold_is_refused(perch: Perch) -> None:
    record()
    assert "hold a '.', as the numbers do" in perch.run("report", "-t", ".", status=2).stderr


def test_counts_of_records(perch: Perch) -> None:
    record()
    records = json.loads(perch("report", "--stats", "--json"))["records"]
    samples = [(row["event"], row["count"]) for row in records if row["type"] == "SAMPLE"]
    assert samples == [(None, sum(COUNTS)), (perch.lines("evlist")[0], sum(COUNTS))]
    in_text = re.findall(r"(\w+) events: +(\d+)", perch("report", "--stats"))
    assert in_text == [(row["type"], str(row["count"])) for row in records]
    in_csv = parse_csv(perch("report", "--stats", "--csv"))
    assert in_text == [(row["type"], row["count"]) for row in in_csv]


def test_abilities(perch: Perch) -> None:
    (row,) = json.loads(perch("test", "--json", "counting"))["abilities"]
    assert (row["name"], row["works"]) == ("counting", True) and row["detail"]
    listed = [line.split()[0] for line in perch.lines("test", "--list")]
    assert [row["name"] for row in parse_csv(perch("test", "--list", "--csv"))] == listed
