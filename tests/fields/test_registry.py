"""One entry in the registry makes a number work wherever a field can be named."""

import json
from pathlib import Path

import pytest

from perfdata import IN_USER, Event, Recording
from tracepoints import Traced, conversation

# The name, the field of tests/lib/perfdata.py, and three values with their text in a report.
NUMBERS = [
    ("code_page_size", "code_page_size", {4096: "4K", 2**21: "2M", 2**30: "1G"}),
    ("phys_addr", "phys_addr", {n: f"0x{n:016x}" for n in (0x1000, 0x2040, 2**63)}),
    (
        "transaction",
        "transaction",
        {0x2A_0000_0006: "TX SYNC:2a", 0x39: "EL ASYNC RETRY CON", 0: "-"},
    ),
]


@pytest.fixture(params=NUMBERS, ids=lambda number: number[0])
def number(request, perch) -> tuple[str, list[int], dict[int, str]]:
    """Writes a recording that has the three values in 3, 2 and 1 samples."""
    name, field, texts = request.param
    values = [value for value, count in zip(texts, (3, 2, 1)) for _ in range(count)]
    recording = Recording([Event(fields=f"ip tid time period chain {field}")])
    recording.comm("app")
    for time, value in enumerate(values, 1):
        recording.sample(time=time, ip=0x10, chain=[IN_USER, 0x10, 0x20], **{field: value})
    recording.write()
    return name, values, texts


def test_it_is_a_sort_key_and_a_column(perch, number):
    name, _, texts = number
    expected = list(zip(texts.values(), (3, 2, 1)))
    rows = perch.rows("--no-children", "-n", "-s", name)
    assert [(row["keys"][name], row["counts"][0]["samples"]) for row in rows] == expected
    lines = perch.lines("report", "--no-children", "-g", "none", "-F", f"sample,{name}")
    assert sorted((line.split(None, 1)[1].strip(), int(line.split()[0])) for line in lines) == (
        sorted(expected)
    )


def test_callers_are_split_by_it(perch, number):
    name, _, texts = number
    rows = perch.rows("--children", "-s", f"symbol,{name}")
    callers = [row["keys"][name] for row in rows if row["keys"]["symbol"].endswith("20")]
    assert callers == list(texts.values())


def test_script_prints_it(perch, number):
    name, values, texts = number
    printed = [line.strip() for line in perch("script", "-F", name).splitlines()]
    assert printed == [texts[value].removeprefix("0x").lstrip("0") for value in values]


def test_it_is_a_filter(perch, number):
    name, values, _ = number
    where = ("--where", f"{name}={values[3]:#x}")
    assert len(perch("script", "-F", "time", *where).splitlines()) == 2
    assert [row["counts"][0]["samples"] for row in perch.rows("-n", "-s", "comm", *where)] == [2]
    assert len(json.loads(perch("data", "convert", "--to-json", "-", *where))["samples"]) == 2


def test_json_samples_have_it_on_request(perch, number):
    name, values, _ = number
    convert = ("data", "convert", "--to-json", "-")
    samples = json.loads(perch(*convert, "-F", name))["samples"]
    assert [int(str(sample[name]), 0) for sample in samples] == values
    assert name not in json.loads(perch(*convert))["samples"][0]


def test_scripts_get_it(perch, number):
    name, values, _ = number
    Path("show.py").write_text(f"def process_event(event): print(event['sample']['{name}'])")
    assert list(map(int, perch("script", "-s", "show.py").split())) == values


def test_the_package_gets_it_from_libperch(python, number):
    name, values, _ = number
    python(
        f"""
        import perch
        assert "{name}" in perch.NUMBERS
        recording = perch.open(numbers=["{name}", "weight", "pid"])
        assert [s.numbers for s in recording] == [{{"{name}": v, "pid": 100}} for v in {values}]
        columns = recording.columns()
        assert list(columns["{name}"]) == {values} and columns["pid"].format == "i"
        assert not next(iter(perch.open())).numbers"""
    )


@pytest.mark.parametrize("words", ["report --sort", "script -F", "script --where"])
def test_help_and_completion_offer_it(perch, number, words):
    name = number[0]
    assert name in perch("help", "--complete", "--", *words.split(), name[:-2]).split()
    assert name in perch(words.split()[0], "--help")


@pytest.mark.parametrize(
    "where, times",
    [
        ("weight<20", "1"),
        ("weight<=20", "12"),
        ("weight == 20", "2"),
        ("weight!=20", "134"),
        ("weight>=30,time<4", "3"),
        ("weight>0x1e", "4"),
        ("weight&8", "134"),
        ("pid<0", "4"),
        ("pid>-1,weight>10", "23"),
    ],
)
def test_comparisons(perch, where, times):
    recording = Recording([Event(fields="ip tid time period weight")])
    recording.comm("app", time=1)
    for time in range(1, 5):
        recording.sample(time=time, weight=10 * time, pid=-1 if time == 4 else 100)
    recording.write()
    first, *lines = perch(
        "script", "--ns", "-F", "time", "--show-task-events", "--where", where
    ).splitlines()
    assert "PERF_RECORD_COMM" in first
    assert "".join(line.rstrip(": ")[-1] for line in lines) == times


@pytest.mark.parametrize(
    "where, cause",
    [
        ("comm=1", "unknown field 'comm'"),
        ("", "not a comparison"),
        ("time=0,", "not a comparison"),
        ("weight>1", "have no 'weight'"),
        ("time", "not a comparison"),
        ("time>", "not a value of time"),
        ("time=1s", "not a value of time"),
        ("time>-1", "not a value of time"),
        (f"time<{2**64}", "not a value of time"),
    ],
)
def test_wrong_comparisons_are_refused(perch, where, cause):
    recording = Recording()
    recording.sample()
    recording.write()
    status = 1 if "have no" in cause else 2
    assert cause in perch.run("script", "--where", where, status=status).stderr


def test_each_where_adds_to_the_last(perch):
    recording = Recording([Event(fields="ip tid time period")])
    for period in range(1, 6):
        recording.sample(period=period)
    recording.write()
    periods = perch("script", "-F", "period", "--where", "period>1", "--where", "period<4")
    assert periods.split() == ["2", "3"]
    assert "have no 'phys_addr'" in perch.refusal("report", "--sort", "phys_addr")


def test_several_keys_and_one_that_an_event_lacks(perch):
    fields = "identifier ip tid time period code_page_size"
    recording = Recording([Event(fields=fields, id=7), Event("other", f"{fields} phys_addr", id=8)])
    for size in 4096, 4096, 2**21:
        recording.sample(code_page_size=size)
    recording.write()
    assert [row["keys"] for row in perch.rows("-s", "code_page_size,phys_addr,id")] == [
        {"code_page_size": size, "phys_addr": None, "id": 7} for size in ("4K", "2M")
    ]


def test_plain_keys_leave_abbreviations_alone(perch):
    conversation()
    assert "'in_tx' needs" in perch.refusal("report", "-s", "i")
    assert "'addr_from' needs" in perch.refusal("report", "-s", "add")


def test_a_tracepoints_field_hides_a_plain_key(perch):
    recording = Traced(["raw_syscalls:sys_exit"])
    recording.hit("sys_exit", 1, 100, id=60)
    recording.write()
    assert [row["keys"] for row in perch.rows("-s", "id")] == [{"id": "60"}]
