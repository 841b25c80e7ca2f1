"""Counts on a hybrid processor (mock_hybrid_pmu.c), and on several instances of a PMU."""

import json
import sys

import pytest

from machines import describe, pmu
from support import PROGRAMS, run, stat_rows

ON_BIG, ON_SMALL = 20_000_000, 1_980_000_000
FOUR = "cycles,instructions,branches,branch-misses"


@pytest.fixture
def hybrid(perch):
    shim = perch.compile("hybrid.so", "-shared", "-fPIC", PROGRAMS / "mock_hybrid_pmu.c")
    pmus = {"cpu_core": pmu(4, {}, {}, cpus="0"), "cpu_atom": pmu(10, {}, {}, cpus="1")}
    return describe("sys", "none", pmus) | {"LD_PRELOAD": str(shim)}


def stored(perch, *options: str) -> list[tuple[str, float]]:
    rows = stat_rows(perch.run("stat", "report", "-j", *options).stderr)
    return [(row["event"], row["value"]) for row in rows]


@pytest.mark.optimised_only
@pytest.mark.parametrize("events", ["cycles", FOUR, "{cycles,instructions}"])
def test_each_kind_is_scaled_only_for_its_own_multiplexing(perch, hybrid, events):
    rows = perch.stat("record", "-e", f"task-clock,{events}", "true", env=hybrid)
    by_name = {row["event"]: row for row in rows}
    for name, count in ("cpu_core/cycles/", ON_BIG), ("cpu_atom/cycles/", ON_SMALL):
        assert by_name[name]["value"] == pytest.approx(count, rel=1e-6)
        assert float(by_name[name]["metric-value"]) == pytest.approx(2)
    assert stored(perch) == [(row["event"], row["value"]) for row in rows]
    assert dict(stored(perch, "--hybrid-merge"))["cycles"] == pytest.approx(ON_BIG + ON_SMALL)


@pytest.mark.optimised_only
def test_a_comparison_has_a_row_for_each_kind(perch, hybrid):
    said = perch.run("stat", "--compare", "-j", "-r2", "-e", "cycles", "true", "true", env=hybrid)
    means = {row["event"]: row["new-mean"] for row in map(json.loads, said.stderr.splitlines())}
    assert means["cpu_core/cycles/"] == pytest.approx(ON_BIG, rel=1e-6)
    assert means["cpu_atom/cycles/"] == pytest.approx(ON_SMALL, rel=1e-6)


@pytest.mark.optimised_only
@pytest.mark.parametrize("events", ["cycles", FOUR])
def test_one_kind_alone(perch, hybrid, events):
    counts = perch.counts("record", "--cputype", "core", "-e", events, "true", env=hybrid)
    assert list(counts.values()) == [pytest.approx(ON_BIG, rel=1e-6)] * len(events.split(","))
    assert dict(stored(perch)) == counts


@pytest.mark.optimised_only
@pytest.mark.parametrize(
    "events, count",
    [("cpu_core/cycles/", ON_BIG), (FOUR, ON_BIG + ON_SMALL)]
    + [(",".join(f"cpu_core/{name}/" for name in FOUR.split(",")), ON_BIG)],
)
def test_the_library(perch, hybrid, events, count):
    code = f"""import ctypes as c
lib = c.CDLL("{perch.build}/libperch.so")
lib.perch_counters_open.restype = c.c_void_p
lib.perch_counters_read.restype = c.POINTER(c.c_uint64)
print(lib.perch_counters_read(c.c_void_p(lib.perch_counters_open(b"{events}", None)), 0)[1])"""
    assert int(run(sys.executable, "-c", code, env=hybrid).stdout) == pytest.approx(count, rel=1e-6)


@pytest.mark.parametrize(
    "events, expected",
    [
        ("m_0/writes/,m_1/writes/", ["m_0/writes/", "m_1/writes/"]),
        ("m/writes/,m/writes/", ["m/writes/", "m/writes/"]),
        ("{m/writes/,m/reads/}", ["m/writes/", "m/reads/"]),
        ("m_0/reads/,m/writes/", ["m_0/reads/", "m/writes/"]),
    ],
)
def test_stored_instances_are_added_up_as_they_were_live(perch, events, expected):
    instance = 1, {"event": "config:0-7"}, {"writes": "event=2", "reads": "event=2"}
    env = describe("sys", "none", {f"m_{n}": pmu(*instance) for n in range(2)})
    live = perch.stat("record", "-e", events, "true", env=env)
    assert [row["event"] for row in live] == expected
    assert stored(perch) == [(row["event"], row["value"]) for row in live]


@pytest.mark.optimised_only
@pytest.mark.parametrize("events", ["{cpu_core/cycles/,page-faults}", "{cycles,page-faults}"])
def test_a_stored_software_event_keeps_its_groups_kind_of_core(perch, hybrid, events):
    live = perch.stat("record", "-e", events, "true", env=hybrid)
    assert stored(perch) == [(row["event"], row["value"]) for row in live]
