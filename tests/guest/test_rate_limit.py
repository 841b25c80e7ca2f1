"""Throttling of arm64's counters, where an instruction takes one cycle and one nanosecond."""

import json
import re
from pathlib import Path

import pytest

from support import PROGRAMS

SETTING = "kernel.perf_event_max_sample_rate"
ROUNDS = 5  # so many ticks that the first and the last, which are partial, hardly count
CYCLES = 40_000_000 * ROUNDS  # that instructions.c takes


def set_limit(guest, rate):
    """The kernel takes one only while it may lower it too, which the guests have turned off."""
    share = "kernel.perf_cpu_time_max_percent"
    guest.shell(f"was=$(sysctl -n {share}); sysctl {share}=25 {SETTING}={rate} {share}=$was")


@pytest.fixture
def guest(arm64):
    before = int(arm64.shell(f"sysctl -n {SETTING}"))
    set_limit(arm64, 2000)
    yield arm64
    set_limit(arm64, before)


@pytest.mark.parametrize("period", [100_000, 300_000])
def test_the_estimate_is_the_share_of_cycles_that_the_samples_lack(guest, period):
    guest.compile("app", Path(__file__).with_name("instructions.c"), f"-DROUNDS={ROUNDS}")
    # A preempted thread is unthrottled when it runs again, so the recorder must not preempt it.
    said = guest.run("record", "-e", "cycles:u", "-c", period, "chrt", "-f", "1", "./app").stderr
    report = json.loads(guest("report", "--json", "-s", "comm"))
    (throttled,) = report["throttled"]
    lacking = 100 - 100 * report["tables"][0]["events"][0]["period"] / CYCLES
    # The estimate is of time, which includes that of the interrupts that take the samples.
    assert lacking > 25 and throttled["estimated_percent"] == pytest.approx(lacking, abs=4)
    assert 2000 <= throttled["last_rate"] <= 2250  # some kernels allow one more in each tick
    assert f"throttled {throttled['times']} times" in said
    assert f"an estimated {throttled['estimated_percent']:.0f}% of it" in said


def test_top_says_so(guest):
    guest.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=60000")
    # Nothing here polls, since each preemption of the program unthrottles it.
    script = """
        ./app & app=$!
        perch top -e cycles:u -c 100000 -d 0.3 -p $app 2>&1 |
            awk -v app=$app '{print} /Throttled/ && ++n == 3 {system("kill " app)}'
    """
    text = guest.shell(script)
    shares = re.findall(r"Throttled: an estimated (\d+)% was not sampled", text)
    assert int(shares[1]) == pytest.approx(78, abs=8)  # 2,000 of 10,000 samples a second are taken
    assert "warning: cycles:u was throttled" in text


def test_a_limit_below_the_default_rate_is_reported(guest):
    assert "warning: sampling at 2000 Hz" in guest.run("record", "true").stderr
    assert "warning" not in guest.run("record", "-c", "10000000", "true").stderr
