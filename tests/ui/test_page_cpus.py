"""The page's tab of CPUs."""

import json

import pytest
from selenium.webdriver import Keys

from page_figures import SECOND
from support import PROGRAMS
from tracepoints import CLIENT, NAMES, SERVER, SLEEPING, Traced, conversation

optimised_only = pytest.mark.optimised_only
SWITCH_RECORD, RIVAL = 14, 300


def switch(recording, microseconds, leaves, state, comes):
    names = {**NAMES, RIVAL: "rival"}
    tasks = dict(prev_pid=leaves, prev_comm=names[leaves], next_pid=comes, next_comm=names[comes])
    recording.hit("sched_switch", microseconds, leaves, prev_state=state, **tasks)


def rivalry():
    """Ten rounds of 10 ms. The client waits 1 ms when it is woken, and 3 when it is preempted."""
    recording = Traced(["sched:sched_switch", "sched:sched_waking"])
    for start in range(10_000, 110_000, 10_000):
        recording.hit("sched_waking", start, 0, pid=CLIENT, comm="client")
        switch(recording, start + 1000, 0, 0, CLIENT)
        recording.hit("sched_waking", start + 1900, CLIENT, pid=RIVAL, comm="rival")
        switch(recording, start + 2000, CLIENT, 0, RIVAL)
        switch(recording, start + 5000, RIVAL, SLEEPING, CLIENT)
        switch(recording, start + 6000, CLIENT, SLEEPING, 0)
    recording.write()


def is_striped(page, share_of_time):
    box = page.on("#cpu-lanes > div", "it.getBoundingClientRect()")
    x = box["x"] + 64 + share_of_time * (box["width"] - 64)
    return len({tuple(page.colour((x + step, box["y"] + 17))) for step in range(6)}) > 1


@optimised_only
def test_what_ran_on_each_cpu_and_who_woke_it(show):
    conversation(names={**NAMES, SERVER: "</script><b>"})
    page, server = show(), f"</script><b> ({SERVER})"
    assert page.rows("#wake-up-rows") == [
        [server, "50.5 ms", "woken by client (200)", "100", "505 µs", "1.00 ms"],
        ["client (200)", "500 µs", "woken by an interrupt", "100", "5.00 µs", "5.00 µs"],
    ]
    page.press(Keys.RIGHT, Keys.RIGHT, Keys.DOWN)
    facts = "ran 3.00 ms on CPU 1 · woken by client (200) · waited for a CPU 20.0 µs · then blocked"
    assert page.text("#cpu-status") == f"{server} · {facts}"
    page.press(Keys.ENTER)
    box = page.on("#cpu-lanes", "it.getBoundingClientRect()")
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] * 3 / 4
    assert page.hover(middle) == server and page.facts("#tooltip")["Woken by"] == "client (200)"
    page.press("w")
    assert page.text("#cpu-status").startswith("client (200) · ran 2.50 ms on CPU 0")
    page.pointer(page.lane(0, 0.001), page.lane(0, 0.506))
    assert page.rows("#wake-up-rows")[0][3] in ("50", "51")


@optimised_only
def test_a_filter_on_numbers_keeps_the_last_time_slice(show):
    recording = conversation()
    recording.hit("sched_waking", 2_000_000, 0, 0, pid=CLIENT, comm="client")
    recording.hit("sched_switch", 2_000_005, 0, 0, next_pid=CLIENT, next_comm="client")
    recording.hit("sched_waking", 2_001_000, CLIENT, 0, pid=SERVER, comm="server")
    recording.write()
    rows = show("--where", "period>0").rows("#wake-up-rows")
    assert ["woken by an interrupt", "101"] in [row[2:4] for row in rows]


def test_delays_after_preemption_count(show):
    rivalry()
    page = show()
    assert [row[:4] for row in page.rows("#wake-up-rows")] == [
        ["client (200)", "30.0 ms", "preempted by rival (300)", "10"],
        ["client (200)", "10.0 ms", "woken by an interrupt", "10"],
        ["rival (300)", "1.00 ms", "woken by client (200)", "10"],
    ]
    assert page.text("#delay-summary") == "Tasks waited 41.0 ms for a CPU, in 30 delays."
    page.click("#wake-up-rows .row")
    assert "preempted by rival (300) · waited for a CPU 3.00 ms" in page.text("#cpu-status")


@optimised_only
def test_the_delays_of_a_real_program_are_those_of_sched_latency(perch, show):
    program = perch.compile("waits", PROGRAMS / "waits.c")
    perch("sched", "record", "--no-all-cpus", "--", program, "30", "5", "1")
    tasks = json.loads(perch("sched", "latency", "--json"))["rows"]
    page = show("-i", "perf.data")
    total = page.evaluate(
        "formatDuration(arguments[0])", sum(t["delay"]["total_ns"] for t in tasks)
    )
    assert page.text("#delay-summary").startswith(f"Tasks waited {total} ")
    assert "Only some threads" in page.text("#cpu-notes")


@optimised_only
def test_the_table_sorts_and_follows_the_selected_threads(show):
    rivalry()
    page = show()

    def column(index):
        return [row[index] for row in page.rows("#wake-up-rows")]

    page.click("#wake-ups .heading button", "Delay")
    assert column(1) == ["1.00 ms", "10.0 ms", "30.0 ms"]
    page.click("#wake-ups .heading button", "Longest")
    assert column(5) == ["3.00 ms", "1.00 ms", "100 µs"]
    for _ in range(2):
        page.click("#wake-ups .heading button", "Task")
    page.reload()
    assert column(0) == ["rival (300)", "client (200)", "client (200)"]
    page = show(fragment=f"tid={RIVAL}")
    assert column(0) == ["rival (300)"]


@optimised_only
def test_a_cpu_is_idle_only_where_that_was_recorded(show):
    rivalry()
    page = show()
    assert not is_striped(page, 0.08) and not page.shows("#cpu-notes")
    page = show("--time", "1.01,1.03 1.09,1.11")
    assert is_striped(page, 0.5) and not is_striped(page, 0.08)


def test_a_recording_of_one_program_does_not_show_idle_cpus(show):
    recording = Traced(["sched:sched_switch"])
    switch(recording, 0, CLIENT, 0, RIVAL)
    for start, state, comes in (40_000, SLEEPING, 0), (90_000, 0, RIVAL):
        recording.side(
            SWITCH_RECORD, b"", pid=CLIENT, tid=CLIENT, time=SECOND + 1000 * start, cpu=0
        )
        switch(recording, start + 10_000, CLIENT, state, comes)
    recording.write()
    page = show()
    assert [is_striped(page, share) for share in (0.2, 0.48, 0.7)] == [True, False, True]
    assert "Only some threads" in page.text("#cpu-notes")
    assert page.rows("#wake-up-rows")[0][1:3] == ["40.0 ms", "preempted by rival (300)"]
    assert "wake-up before 1 time slice was not recorded" in page.text("#delay-summary")
