"""The terms that tie one event to another, on described machines."""

import pytest

from machines import attrs, describe, pmu
from tracers import simulated


def planned(perch, env, *words) -> tuple[str, list[dict[str, str]]]:
    said = perch.run("record", "-v", "--dry-run", *words, "true", env=env).stderr
    return said, [attr for _, _, attr in attrs(said)]


def test_ratio_to_prev_sets_the_period_and_the_reload_masks(perch):
    formats = {"event": "config:0-7", "acr_mask": "config2:0-63"}
    env = describe("sys", "none", {"cpu": pmu(4, formats)})
    group = "{cpu/event=1/,cpu/event=2/,cpu/event=3,period=1000,ratio-to-prev=0.5/}"
    _, (first, second, third) = planned(perch, env, "-e", group)
    assert (second["sample_freq"], third["sample_freq"]) == ("2000", "1000")
    assert "freq" in first and "freq" not in second
    masks = [int(attr.get("config2", "0"), 0) for attr in (first, second, third)]
    assert masks == [0, 0b100, 0b110]


def test_events_that_pause_a_trace_join_its_group(perch):
    events = [
        "intel_pt/aux-action=start-paused/u",
        "cs/aux-action=resume/",
        "faults/aux-action=pause/",
    ]
    said, found = planned(perch, simulated(perch, "pt"), "-e", ",".join(events))
    bits = ["aux_start_paused", "aux_resume", "aux_pause"]
    assert [[bit for bit in bits if bit in attr] for attr in found[:3]] == [[bit] for bit in bits]
    assert f"\n  {events[1]}" in said and f"\n  {events[2]}" in said
    assert "no count" in perch.refusal("stat", "-e", events[1], "true")


@pytest.mark.parametrize("event", ["{}:b", "{}/metric-id=x/"])
def test_what_cannot_change_a_count_is_accepted(perch, known, event):
    counts = perch.counts("-e", event.format("syscalls:sys_enter_getppid"), known)
    assert list(counts.values()) == [1000]


def test_a_trace_of_cpus_needs_its_switches(perch):
    words = ["record", "--dry-run", "-e", "intel_pt//u", "--no-switch-events"]
    env = simulated(perch, "pt")
    assert "use --per-thread" in perch.run(*words, "true", env=env, status=1).stderr
    perch(*words, "--per-thread", "true", env=env)
