"""The kernel's rules for real counters, on made-up machines and with an imitation of a driver."""

from collections import Counter

import pytest

from machines import INTEL_CORE, TOPDOWN, attrs, describe, machine, pmu
from support import PROGRAMS, background, content

pytestmark = pytest.mark.optimised_only
LOADS = {"mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-loads-aux": "event=0x03,umask=0x82"}


@pytest.fixture
def intel(perch):
    shim = perch.compile("intel.so", "-shared", "-fPIC", PROGRAMS / "mock_intel_pmu.c")
    cpu = pmu(4, INTEL_CORE, TOPDOWN | LOADS)
    return {**describe("sys", "GenuineIntel-6-8F-8", {"cpu": cpu}), "LD_PRELOAD": str(shim)}


@pytest.fixture(scope="module")
def app(recorder):
    return recorder.compile("app", PROGRAMS / "chain.c")


def planned(perch, env, *words):
    return attrs(perch.run("record", "--dry-run", "-v", *words, "true", env=env).stderr)


def events_sampled(lines):
    return Counter(line.split()[0].rstrip(":") for line in lines)


@pytest.mark.parametrize(
    "options, name, precision",
    [
        ("", "cycles:P", "3"),
        ("-b", "cycles:P", "3"),
        ("--call-graph no", "cycles:P", "3"),
        ("-g", "cycles", None),
        ("-a -g", "cycles", None),
        *((f"--call-graph {method}", "cycles", None) for method in ("live", "fp", "dwarf", "lbr")),
        ("-g -e cycles:pp", "cycles:pp", "2"),
    ],
)
def test_the_default_event_is_precise_only_without_stacks(perch, intel, options, name, precision):
    [(found, _, attr)] = planned(perch, intel, *options.split())
    assert (found, attr.get("precise_ip")) == (name, precision)


@pytest.mark.parametrize("options, name", [([], "cycles:P"), (["-g"], "cycles")])
def test_top_has_the_same_default(perch, intel, options, name):
    with background("sleep", "0.3") as sleeper:
        shown = perch.run(
            "top", "--stdio", "-v", "-p", sleeper.pid, *options, env=intel, status=(0, 1)
        )
    assert attrs(shown.stderr)[0][0] == name


@pytest.mark.parametrize(
    "events, names, sampler",
    [
        ("{slots,cycles,topdown-retiring}:S", "slots topdown-retiring cycles", "cycles"),
        ("{cycles,topdown-retiring}:S", "slots topdown-retiring cycles", "cycles"),
        ("{cycles:S,topdown-retiring}", "slots topdown-retiring cycles:S", "cycles:S"),
        ("{topdown-fe-bound,cpu-clock,r3c}:S", "slots topdown-fe-bound cpu-clock r3c", "cpu-clock"),
        ("{cycles,instructions}:Spp", "cycles instructions", "cycles"),
        ("{slots,cycles}:S", "slots cycles", "slots"),
        ("{mem-loads-aux,mem-loads}:SP", "mem-loads-aux mem-loads", "mem-loads"),
    ],
)
def test_one_member_samples_for_its_group(perch, perf, intel, app, events, names, sampler):
    found = planned(perch, intel, "-e", events)
    assert [name for name, _, _ in found] == names.split()
    assert [name for name, _, attr in found if attr.get("sample_freq", "0") != "0"] == [sampler]

    perch("record", "-e", events, "-g", app, env=intel)
    counted = events_sampled(perch.lines("script", "-F", "event"))
    assert set(counted) == set(names.split()) and min(counted.values()) > 100
    assert counted == events_sampled(content(perf("script", "-F", "event")))
    assert perch.rows("--no-children")[0]["keys"]["symbol"] == "leaf"


def test_each_kind_of_core_has_its_own_sampler(perch):
    found = planned(perch, machine("hybrid"), "-e", "{cycles,topdown-retiring}:S")
    assert [(name, attr.get("sample_freq", "0") != "0") for name, _, attr in found] == [
        ("cpu_core/slots/", False),
        ("cpu_core/topdown-retiring/", False),
        ("cpu_core/cycles/", True),
        ("cpu_atom/cycles/", True),
        ("cpu_atom/topdown-retiring/", False),
    ]


@pytest.mark.parametrize(
    "events", ["topdown-retiring", "{cycles,topdown-retiring}", "{slots,topdown-retiring}:S"]
)
def test_topdown_events_are_not_sampled(perch, intel, events):
    message = perch.run("record", "-e", events, "true", env=intel, status=1).stderr
    assert "topdown-retiring can be counted, but not sampled" in message
    assert "-e '{cycles,topdown-retiring}:S'" in message


def test_a_group_has_slots_once(perch, intel):
    words = ["--group", "-e", "topdown-retiring", "-e", "topdown-fe-bound", "true"]
    rows = perch.stat(*words, env=intel)
    assert [row["event"] for row in rows] == ["slots", "topdown-retiring", "topdown-fe-bound"]
    assert all(row["value"] for row in rows)


def test_the_samples_that_a_member_loses_are_counted(perch, intel, app):
    stalling = f"kill -STOP $PPID; {app}; kill -CONT $PPID"
    words = ["-m", "1", "-e", "{cycles,topdown-retiring}:S", "sh", "-c", stalling]
    perch("record", *words, env=intel)
    assert "PERF_RECORD_LOST_SAMPLES" in perch("report", "-D")


@pytest.mark.parametrize(
    "events", ["cycles", "cycles,task-clock", "{task-clock,cycles},cpu-clock", "{cycles,r3c}:S"]
)
def test_a_threads_hardware_and_software_events_have_a_ring_each(perch, intel, app, events):
    perch("record", "--per-thread", "-e", events, app, env=intel)
    counted = events_sampled(perch.lines("script", "-F", "event"))
    assert len(counted) == events.count(",") + 1 and min(counted.values()) > 100
    assert perch.rows()[0]["keys"]["symbol"] == "leaf"


TRACERS = {
    "intel_bts": pmu(31),
    "hisi_ptt0_2": pmu(33, cpumask="0"),
    "vpa_dtl": pmu(34, {"event": "config:0-7"}, {"dtl_all": "event=7"}),
    "cpum_sf": pmu(35, {"event": "config:0-63"}, {"SF_CYCLES_BASIC_DIAG": "event=0xbd000"}),
}


@pytest.mark.parametrize("command", ["record", "stat"])
@pytest.mark.parametrize(
    "event, trace",
    [
        ("{cs,intel_bts//u}", "Branch Trace Store"),
        ("intel_bts//", "Branch Trace Store"),
        ("hisi_ptt0_2//", "PCIe"),
        ("dtl_all", "Dispatch Trace Log"),
        ("cpum_sf/SF_CYCLES_BASIC_DIAG/", "diagnostic samples"),
        ("rbd000", "diagnostic samples"),
        ("cs/aux-output/", "'aux-output'"),
        ("cs/aux-sample-size=4096/", "'aux-sample-size'"),
    ],
)
def test_a_trace_that_perch_cannot_read_is_refused(perch, command, event, trace):
    env = describe("sys", "none", TRACERS)
    message = perch.run(command, "-e", event, "true", env=env, status=1).stderr
    assert trace in message and "perf record" in message
    assert not (perch.home / "perf.data").exists()


def test_what_is_beside_those_traces_is_not_refused(perch):
    env = describe("sys", "none", {**TRACERS, "arm_spe_0": pmu(36, cpumask="0-1")})
    assert len(planned(perch, env, "-e", "cpum_sf/event=0xb0000/,r1a8,arm_spe//")) == 3
    words = ["record", "--dry-run", "-e", "{arm_spe//,cs}:S", "true"]
    assert "with the modifier S" in perch.run(*words, env=env, status=1).stderr
