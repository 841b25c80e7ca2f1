"""Counting and sampling with arm64's hardware counters. An instruction takes one cycle there."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from machines import describe, pmu, write_tree
from support import PROGRAMS, share

INSTRUCTIONS = Path(__file__).with_name("instructions.c")


def test_a_period_gives_that_many_samples(arm64):
    arm64.compile("app", INSTRUCTIONS)
    arm64("record", "-e", "cycles:u,instructions:u", "-c", "100000", "./app")
    lines = map(str.split, arm64.lines("script", "-F", "event,ip,sym"))
    samples = Counter((event, function) for event, _, function in lines)
    for event in ("cycles:u:", "instructions:u:"):
        assert samples[event, "more"] == pytest.approx(300, rel=0.05)
        assert samples[event, "fewer"] == pytest.approx(100, rel=0.05)


def test_the_default_event_is_cycles(arm64):
    arm64.compile("app", PROGRAMS / "chain.c")
    arm64("record", "./app")
    assert arm64.lines("evlist") == ["cycles:P"]
    assert arm64.rows()[0]["keys"]["symbol"] == "leaf"


def test_the_default_event_with_stacks_is_not_precise(arm64):
    arm64.compile("app", PROGRAMS / "chain.c")
    arm64("record", "-g", "./app")
    assert arm64.lines("evlist") == ["cycles"]
    assert share(arm64.stacks("--no-inline"), "^leaf;middle;outer;main;") > 70


def test_a_threads_hardware_and_software_events(arm64):
    arm64.compile("app", INSTRUCTIONS)
    arm64("record", "--per-thread", "-e", "cycles:u,cpu-clock:u", "-c", "200000", "./app")
    lines = map(str.split, arm64.lines("script", "-F", "event,ip,sym"))
    samples = Counter((event, function) for event, _, function in lines)
    assert samples["cycles:u:", "more"] == pytest.approx(150, rel=0.05)
    assert samples["cpu-clock:u:", "more"] == pytest.approx(150, rel=0.3)


def test_the_header_has_the_processor(arm64):
    arm64("record", "true")
    lines = arm64.shell("perf report --header-only -I -i perf.data").splitlines()
    assert {"# cpuid : 0x00000000410fd083", "# sibling threads : 1"} <= set(lines)
    assert any(re.match("# armv8_pmuv3.* pmu capabilities: .*slots=", line) for line in lines)


def test_counting(arm64):
    arm64.compile("app", INSTRUCTIONS)
    by_name, by_code, cycles = arm64.stat(
        "-e", "{instructions,armv8_pmuv3/event=8/,cycles}:u", "./app"
    )
    assert by_name["value"] == by_code["value"] == pytest.approx(40e6, rel=0.01)
    assert (by_name["metric-unit"], round(by_name["metric-value"], 1)) == ("insn per cycle", 1)
    rows = {row["event"]: row for row in arm64.stat("./app")}
    assert (rows["cycles"]["metric-unit"], round(rows["cycles"]["metric-value"], 1)) == ("GHz", 1)
    assert rows["branches"]["counter-value"] == "<not supported>"


@pytest.mark.parametrize("form", ["{}", "{{{}}}:W"])
def test_multiplexed_events_are_scaled(arm64, form):
    arm64.compile("app", INSTRUCTIONS)
    words = ["-e", form.format(",".join(["instructions:u"] * 10)), "sh", "-c", "./app; " * 8]
    rows = arm64.stat(*words)
    assert all(40 < row["pcnt-running"] < 80 for row in rows)
    assert [row["value"] for row in rows] == pytest.approx([320e6] * 10, rel=0.05)
    assert all(row["value"] < 260e6 for row in arm64.stat("--no-scale", *words))


def test_a_group_that_is_too_large_is_refused(arm64):
    assert ":W" in arm64.refusal("stat", "-e", "{" + ",".join(["instructions"] * 10) + "}", "true")


def test_a_metric_from_a_table(arm64):
    arm64.compile("app", INSTRUCTIONS)
    metric = {"MetricName": "ipc", "MetricExpr": "DONE / cpu_cycles"}
    entries = json.dumps([{"EventName": "DONE", "EventCode": "0x8"}, metric])
    write_tree("tables", {"mapfile.csv": "0x00000000410fd080,v1,a72,core", "a72/a.json": entries})
    rows = arm64.stat("-M", "ipc", "./app", env={"PERCH_EVENT_TABLES": "tables"})
    assert rows[0]["metric-value"] == pytest.approx(1, rel=0.01)


def test_the_leader_samples_and_reads_its_member(arm64):
    arm64.compile("app", INSTRUCTIONS)
    arm64("record", "-e", "{cycles,instructions}:Su", "-c", "200000", "./app")
    lines = arm64.lines("script", "-F", "period,event,ip,sym")
    inside = [int(line.split()[0]) for line in lines if re.search("instructions.* more$", line)]
    assert sum(inside) == pytest.approx(30e6, rel=0.03)


def test_two_kinds_of_core_on_a_kernel_that_cannot_be_told_which(arm64):
    arm64.compile("app", INSTRUCTIONS)
    env = describe("sys", "none", {"little": pmu(90, cpus="0"), "big": pmu(91, cpus="1")})
    # Without -B, the emulator's count is 1 to 5% higher, as the recorder copies binaries meanwhile.
    words = ["record", "-B", "-e", "cycles:u", "-c", "100000", "./app"]
    arm64.execute("taskset", "-c", "1", arm64.path, *words, env=env)
    events = [
        line.split()[0] for line in arm64.lines("script", "-F", "event,ip,sym", "--comms", "app")
    ]
    assert set(events) == {"big/cycles/u:"} and len(events) == pytest.approx(400, rel=0.05)


def test_perch_test_finds_the_counters(arm64):
    arm64("test", "hardware-counting", "hardware-sampling", "breakpoints")
    # Arm's driver accepts :pp, and does nothing about it.
    assert "no precise samples" in arm64("test", "precision", status=1)
    assert "branch stacks" in arm64("test", "branches", status=1)
