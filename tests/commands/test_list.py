"""list: the events that this machine has."""

import json
import os

from machines import MACHINES, describe, machine


def names(perch, *words, **options):
    return perch("list", "--raw-dump", *words, **options).split()


def test_kinds_globs_and_parts_of_names(perch):
    assert {"task-clock", "duration_time"} < set(names(perch, "sw"))
    assert all(":" in name for name in names(perch, "tracepoint"))
    assert names(perch, "sched:sched_wakeup") == ["sched:sched_wakeup"]
    assert names(perch, "sched:sched_wakeup*") == ["sched:sched_wakeup", "sched:sched_wakeup_new"]
    assert names(perch, "R-FAULTS") == ["minor-faults", "major-faults"]
    assert "no event matches" in perch.run("list", "nothing-like-it").stderr


def test_what_is_listed_can_be_counted(perch):
    listed = names(perch, "sw", "hw", "sched:sched_process_e*")
    assert list(perch.counts("-e", ",".join(listed), "true")) == listed


def test_descriptions_and_details(perch):
    assert "context-switches OR cs" in perch("list", "sw") and "left its CPU" in perch("list", "sw")
    assert "left its CPU" not in perch("list", "--no-desc", "sw")
    assert "pid_t prev_pid" in perch("list", "--details", "sched:sched_switch")
    text = perch("list", "--details", "machine_clears.count", env=machine("skylake"))
    assert "[Vendor event]" in text and "cpu/event=0xc3,umask=0x1,cmask=0x1,edge=0x1," in text


def test_json(perch):
    env = machine("hybrid")
    entries = json.loads(perch("list", "-j", "br_inst_retired.cond", "--unit", "cpu_atom", env=env))
    assert {entry["Unit"] for entry in entries} == {"cpu_atom"}
    assert entries[0]["EventName"] == "br_inst_retired.cond" and entries[0]["Topic"] == "pipeline"
    metrics = json.loads(perch("list", "-j", "metric", env=env))
    assert any(
        m["MetricName"] == "tma_retiring" and "TopdownL1" in m["MetricGroup"] for m in metrics
    )
    assert "TopdownL1" in names(perch, "metricgroup", env=env)


def test_output_goes_through_a_link(perch):
    os.symlink("target", "link")
    perch("list", "-o", "link", "sw")
    assert os.path.islink("link") and "task-clock" in open("target").read()


def test_deprecated_events_are_hidden(perch):
    env = machine("skylake")
    assert set(names(perch, "pmu", env=env)) < set(names(perch, "pmu", "--deprecated", env=env))


def test_one_kind_of_core(perch):
    env = describe("sys", *MACHINES["hybrid"])
    assert "cpu_core/slots/" in names(perch, "pmu", env=env)
    assert names(perch, "--cputype", "atom", "pmu", env=env) == ["cpu_atom/topdown-retiring/"]
    assert "no cores of the kind 'big'" in perch.refusal("list", "--cputype", "big")


def test_debug_tells_the_sources_and_quiet_drops_notes(perch):
    env = describe("sys", *MACHINES["zen4"])
    log = perch.run("list", "--debug", "sw", env=env).stderr
    assert "AuthenticAMD-25-11-1" in log and "PMU amd_l3, of type 12" in log
    assert "no event tables" in perch.run("list", "metric", env=env).stderr
    assert perch.run("list", "-q", "metric", env=env).stderr == ""
