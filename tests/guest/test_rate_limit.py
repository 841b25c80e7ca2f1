"""Throttling of arm64's counters, where an instruction takes one cycle and one nanosecond."""

import json
import re
from pathlib import Path

import pytest

from support import PROGRAMS

SETTING = "kernel.perf_event_max_sample_rate"
CYCLES = 40_000_000  # that instructions.c takes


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
    guest.compile("app", Path(__file__).with_name("instructions.c"))
    said = guest.run("record", "-e", "cycles:u", "-c", period, "./app").stderr
    report = json.loads(guest("report", "--json", "-s", "comm"))
    (throttled,) = report["throttled"]
    lacking = 100 - 100 * report["tables"][0]["events"][0]["period"] / CYCLES
    # The estimate is of time, which includes that of the interrupts that take the samples.
    assert lacking > 25 and throttled["estimated_percent"] == pytest.approx(lacking, abs=10)
    assert 2000 <= throttled["last_rate"] <= 2250  # some kernels allow one more in each tick
    assert f"throttled {throttled['times']} times" in said
    assert f"an estimated {throttled['estimated_percent']:.0f}% of it" in said


def test_top_says_so(guest):
    guest.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=60000")
    script = """
        ./app & app=$!
        touch /tmp/top
        perch top -e cycles:u -c 100000 -d 0.1 -p $app >>/tmp/top 2>&1 &
        until [ "$(grep -c Throttled /tmp/top)" -ge 3 ]; do sleep 0.05; done
        kill $app; wait $!; cat /tmp/top; rm /tmp/top
    """
    text = guest.shell(script)
    shares = re.findall(r"Throttled: an estimated (\d+)% was not sampled", text)
    assert int(shares[1]) == pytest.approx(78, abs=8)  # 2,000 of 10,000 samples a second are taken
    assert "warning: cycles:u was throttled" in text


def test_a_limit_below_the_default_rate_is_reported(guest):
    assert "warning: sampling at 2000 Hz" in guest.run("record", "true").stderr
    assert "warning" not in guest.run("record", "-c", "10000000", "true").stderr
