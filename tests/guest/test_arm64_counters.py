"""Sampling with arm64's hardware counters. Under emulation, an instruction takes one cycle."""

from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAMS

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
