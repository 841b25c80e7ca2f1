"""--switch-on, --switch-off and --disable-order, which depend on the order of the samples."""

import re
from pathlib import Path

import pytest

import synthetic
from perfdata import Event, Recording
from support import unpacked
from synthetic import CLOCK, FIELDS

ON, OFF = Event("start:u", FIELDS, id=2, config=2), Event("stop", FIELDS, id=3, config=3)
ORDER = "a on1 b off1 c off2 on2 d on3 e off3 f".split()


@pytest.fixture
def switched(perch):
    """The file has the samples in reverse."""
    samples = [
        ([name], {"event": name.startswith("on") + 2 * name.startswith("off"), "time": 1 + index})
        for index, name in enumerate(ORDER)
    ]
    synthetic.write(samples[::-1], (CLOCK, ON, OFF))


@pytest.mark.parametrize(
    "options, kept",
    [
        ("--switch-on start", "b off1 c off2 on2 d on3 e off3 f"),
        ("--switch-off stop", "a on1 b"),
        ("--switch-on start:u --switch-off stop", "b d on3 e"),
        ("--switch-on start --switch-off stop --show-on-off-events", "on1 b off1 on2 d on3 e off3"),
        ("--switch-on stop --switch-off stop", "c f"),
        ("--disable-order --switch-off stop", "f"),
    ],
)
def test_what_is_kept(perch, switched, options, kept):
    words = ["--symfs", ".", *options.split()]
    assert perch("script", "-G", "-F", "ip,sym", *words).split()[1::2] == kept.split()
    rows = perch.lines("report", "-q", "--no-children", "-g", "none", "-F", "sym", *words)
    assert sorted(row.split()[1] for row in rows) == sorted(kept.split())


@pytest.mark.parametrize(
    "options, kept",
    [
        ("--switch-on start --switch-off stop", "b d on3 e"),
        ("--switch-on start --switch-off stop --show-on-off-events", "on1 b off1 on2 d on3 e off3"),
        ("--disable-order --switch-off stop", "f"),
    ],
)
def test_a_report_by_itself(perch, switched, options, kept):
    text = perch("report", "--symfs", ".", "-g", "none", "-s", "sym", *options.split())
    assert sorted(re.findall(r"\[\.\] (\w+)", text)) == sorted(kept.split())


def test_a_page_of_what_is_between(perch, switched):
    def has_the_last(*words):
        perch("report", "--symfs", ".", "--html", "it.html", *words)
        return b'"off3"' in unpacked(Path("it.html").read_bytes())

    assert has_the_last() and not has_the_last("--switch-off", "stop")


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--switch-on star", "--switch-on: star is not among the recorded events"),
        ("--switch-off cycles", "--switch-off: cycles is not among"),
        ("--show-on-off-events", "needs --switch-on or --switch-off"),
        ("--disable-order --stitch-lbr", "cannot be used together"),
    ],
)
def test_refusals(perch, switched, options, cause):
    assert cause in perch.refusal("script", *options.split())


def test_counters_advance_while_it_is_off(perch):
    fields = "identifier ip tid time read"
    recording = Recording([Event("count", fields, read_format=4), Event("start", FIELDS, id=2)])
    recording.sample(time=1, read=[100, 1])
    recording.sample(1, time=2)
    recording.sample(time=3, read=[107, 1])
    recording.write()
    assert perch.lines("script", "-F", "event,period", "--switch-on", "start") == ["7 count:"]


def test_a_dump_in_the_order_of_the_file(perch, switched):
    def times(*words):
        return [int(time) for time in re.findall(r"(?m)^(\d+) .*SAMPLE", perch("script", *words))]

    assert times("-D") == times("-D", "--disable-order")[::-1] == list(range(1, len(ORDER) + 1))
