"""The scheduler's views. A whole system is recorded in the guest."""

import json
import re

import pytest

from support import PROGRAMS
from tracepoints import CLIENT, NAMES, SERVER, conversation, machines


def view(perch, *words):
    return json.loads(perch("sched", *words, "--json"))


@machines
def test_latency(perch, machine):
    conversation(machine)
    server, client = view(perch, "latency")["rows"]
    assert (server["tid"], server["switches"], server["runtime_ns"]) == (SERVER, 100, 300 * 10**6)
    microseconds = {"mean": 505, "max": 1000, "p50": 500, "p95": 950, "p99": 990}
    assert {name: server["delay"][f"{name}_ns"] / 1000 for name in microseconds} == microseconds
    assert (client["runtime_ns"], client["delay"]["max_ns"]) == (250 * 10**6, 5000)
    assert perch.lines("sched", "latency")[3] == (
        "server:4194303 | 300.000 ms | 100 | avg: 0.505 ms | max: 1.000 ms | max start: 2.001000 s"
        " | max end: 2.002000 s | 0.500 ms | 0.950 ms | 0.990 ms"
    )


def test_parts_of_latency(perch):
    conversation()
    assert [row["comm"] for row in view(perch, "latency", "-C", "0")["rows"]] == ["client"]
    assert view(perch, "latency", "--time", "1.0,1.109")["rows"][0]["delay"]["max_ns"] == 100000
    buckets = view(perch, "latency", "--hist-mode", "linear")["histogram"]
    assert [bucket["count"] for bucket in buckets[:12]] == [109, *[10] * 9, 1, 0]


@machines
def test_timehist(perch, machine):
    conversation(machine)
    assert perch.lines(
        "sched", "timehist", "-wn", "--state", "-t", f"{SERVER},{CLIENT}", "--time", "1.02,1.029"
    )[3:] == [
        "1.021000 [0000] client[200] awakened: server[4194303]",
        "1.022500 [0000] client[200] 7.500 0.005 2.500 S next: <idle>",
        "1.024020 [0001] server[4194303] 7.010 0.020 3.000 D next: <idle>",
    ]
    summary = perch.lines("sched", "timehist", "-s")
    assert "server[4194303] -1 100 300.000 3.000 3.000 3.000 0.00 0" in summary
    assert "Total number of context switches: 200" in summary


def test_map(perch):
    conversation()
    assert perch.lines("sched", "map")[:5] == [
        "*A0 1.010000 secs A0 => client:200",
        "A0 *B0 1.011010 secs B0 => server:4194303",
        "*. B0 1.012500 secs . => swapper:0",
        ". *. 1.014010 secs . => swapper:0",
        "*A0 . 1.020000 secs",
    ]
    assert len(perch.lines("sched", "map", "--task-name", "serv", "--fuzzy-name")) == 200


@pytest.mark.threaded
def test_replay(perch):
    conversation()
    text = perch("sched", "replay", "-r", "1")
    assert re.search(r"nr_wakeup_events: +100\n", text) and "cpu: 550.000 ms" in text
    elapsed, cpu = map(float, re.search(r"#1 *: ([\d.]+), .*cpu: ([\d.]+)", text).groups())
    assert elapsed >= 980 and cpu >= 540


def test_names_stay_text(perch):
    conversation(names={**NAMES, SERVER: b'\x1b[2J"\xff\n'})
    for words in "latency", "timehist -w", "map":
        assert r'\x1b[2J"\xff\x0a' in perch("sched", *words.split())
        assert r"\\x1b" in json.dumps(view(perch, *words.split()))


def test_the_trace_has_each_cpu_and_who_woke_whom(perch):
    events = json.loads(
        perch("data", "convert", "--to-trace", "-", input=conversation().as_pipe())
    )["traceEvents"]
    rows = {
        event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"
    }
    slices = [event for event in events if event["ph"] == "X"]
    assert {(rows[it["tid"]], it["name"], it["dur"], it["args"]["woken_by"]) for it in slices} == {
        ("CPU 0", "client[200]", 2500, "an interrupt"),
        ("CPU 1", "server[4194303]", 3000, "client[200]"),
    }
    ends = {
        (it["id"], it["ph"]): (rows[it["tid"]], round(it["ts"]))
        for it in events
        if it["ph"] in "sf"
    }
    assert len(slices) == len(ends) == 200
    assert (ends[7, "s"], ends[7, "f"]) == (("CPU 0", 1071000), ("CPU 1", 1071070))


@pytest.mark.threaded
def test_a_real_program(perch):
    perch.compile("relay", PROGRAMS / "wakeup_pair.c", "-pthread")
    perch("sched", "record", "--no-all-cpus", "-g", "./relay")
    rows = {row["comm"]: row for row in view(perch, "latency")["rows"]}
    assert set(rows) == {"caller", "worker"} and rows["worker"]["runtime_ns"] >= 85 * 10**6
    text = perch("sched", "timehist", "-w", "--max-stack", "9")
    assert len(re.findall(r"caller\S+ +awakened: worker", text)) >= 9
    assert len(re.findall(r"caller.* do_nanosleep <- ", text)) == 10
    tasks = {task["comm"]: task for task in view(perch, "timehist", "-s")["tasks"]}
    assert tasks["caller"]["sleep_ns"] >= 280 * 10**6
    assert "sched:sched_switch" in perch("sched", "script")


def test_a_recording_without_switches(perch):
    perch.record("true")
    assert "perch sched record" in perch.refusal("sched", "latency")
    assert "could be record or replay" in perch.refusal("sched", "re")
