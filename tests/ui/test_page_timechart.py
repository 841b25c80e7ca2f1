"""The page of `timechart`."""

from typing import Any

import pytest

from page import Page
from timecharts import build, input_and_output

pytestmark = pytest.mark.optimised_only
LABEL_WIDTH, CPU_HEIGHT, LANE_HEIGHT, GAP = 190, 34, 24, 14
BLOCKED, HIGHLIGHTED = [0xDD, 0x51, 0x45], [0xD6, 0x24, 0x9F]


def point(page: Page, percent: float, y: int) -> tuple[float, float]:
    box = page.on("#cpu-lanes > div", "it.getBoundingClientRect()")
    return box["x"] + LABEL_WIDTH + percent / 100 * (box["width"] - LABEL_WIDTH), box["y"] + y


def test_threads_and_power_are_beneath_the_cpus(show: Any) -> None:
    build()
    page = show("--highlight", "cc", command="timechart")
    idle, frequency, make = (2 * CPU_HEIGHT + GAP + LANE_HEIGHT * lane + 10 for lane in range(3))
    assert page.hover(point(page, 30, idle)) == "CPU 0 idle state"
    assert page.hover(point(page, 30, frequency)) == "CPU 1 frequency"
    assert page.facts("#tooltip") == {"Frequency": "3000 MHz"}
    assert page.hover(point(page, 30, make)) == "make (10)"
    assert page.facts("#tooltip") == {"Blocked": "40.0 ms"}
    assert page.hover(point(page, 80, idle)) is None
    assert page.colour(point(page, 30, make)) == BLOCKED
    assert page.colour(point(page, 50, CPU_HEIGHT + 17)) == HIGHLIGHTED
    page.pointer(point(page, 52, make))
    assert page.text("#cpu-status").startswith("make (10) · ran 45.0 ms on CPU 0")


def test_io_needs_no_switches(show: Any) -> None:
    input_and_output()
    page = show("--io-skip-eagain", command="timechart")
    assert page.hover(point(page, 20, GAP + 10)) == "server (10)"
    assert page.facts("#tooltip") == {"Write": "100 bytes, 1 call, 20.00 ms"}
    assert page.texts("#chart-legend li") == ["read", "write", "send", "poll"]
    assert not page.shows("#wake-ups")
