"""`kwork`, on recordings with known times. A whole system is recorded in the guest."""

import json
import os
import re
from typing import Any

import pytest

from support import Perch
from synthetic_kernel import AT, kernel_recording, stack
from tracepoints import FORMATS, SLEEPING, conversation, machines

KALLSYMS = ("--kallsyms", "kallsyms")
EVENTS = [name for name in FORMATS if name.startswith(("irq:", "workqueue:", "sched:sched_switch"))]
TIMER, NET_RX, APP, WORKER, LONER = 1, 3, 50, 7, 60
NAMES = {0: "swapper", APP: "app", WORKER: "kworker"}


def kernel_work(
    machine: tuple[str, int, str] = ("<", 8, "x86_64"),
    handler: bytes = b"eth0",
    path: str = "perf.data",
) -> None:
    """10 ms. `app` has CPU 0 for the first 8, and `loner` has CPU 2 throughout, with no switch."""
    recording = kernel_recording(EVENTS, machine)
    recording.comm("loner", LONER)

    def hit(name: str, /, time: int, by: int = APP, cpu: int = 0, **values: Any) -> None:
        calls = ("down_read", "read_book") if "raise" in name else ("__alloc_pages",)
        recording.hit(name, time, by, cpu, stack(*calls), **values)

    def switch(time: int, cpu: int, leaves: int, comes: int) -> None:
        tasks = {"prev_pid": leaves, "prev_comm": NAMES[leaves], "next_comm": NAMES[comes]}
        hit("sched_switch", time, leaves, cpu, prev_state=SLEEPING, next_pid=comes, **tasks)

    def irq(start: int, end: int, by: int = APP, cpu: int = 0) -> None:
        hit("irq_handler_entry", start, by, cpu, irq=10, name=handler)
        hit("irq_handler_exit", end, by, cpu, irq=10)

    switch(0, 0, 0, APP)
    hit("softirq_exit", 5, vec=TIMER)
    for start in 1000, 2000, 3000:
        irq(start, start + 10)
        hit("softirq_raise", start + 20, vec=NET_RX)
        hit("softirq_raise", start + 30, vec=NET_RX)
        hit("softirq_entry", start + 20 + start // 50, vec=NET_RX)
        irq(start + 100, start + 110)
        hit("softirq_exit", start + 120 + start // 50, vec=NET_RX)
    hit("softirq_raise", 4000, vec=TIMER)
    hit("softirq_entry", 4050, vec=TIMER)
    hit("softirq_exit", 4250, vec=TIMER)
    hit("workqueue_activate_work", 5000, work=0x1000)
    switch(5400, 1, 0, WORKER)
    hit("workqueue_execute_start", 5500, WORKER, 1, work=0x1000, function=AT["open_door"] - 4)
    hit("workqueue_execute_end", 5750, WORKER, 1, work=0x1000)
    irq(6000, 6005, LONER, 2)
    switch(8000, 0, APP, 0)
    switch(10000, 1, WORKER, 0)
    recording.write(path)


def view(perch: Perch, *words: str) -> Any:
    return json.loads(perch("kwork", *words, "--json"))


def names(perch: Perch, *words: str) -> list[str]:
    """Of the rows, in order. The work function has no name without KALLSYMS."""
    found = view(perch, *words)
    rows = found.get("rows") or found.get("runs") or found["tasks"]
    return [re.sub("^0x.*", "work", row.get("name") or row["comm"]) for row in rows]


@machines
def test_report(perch: Perch, machine: tuple[str, int, str]) -> None:
    kernel_work(machine)
    result = perch.run("kwork", "report", *KALLSYMS)
    assert [" ".join(line.split()) for line in result.stdout.splitlines()[3:8]] == [
        "(s)NET_RX:3 | 0000 | 0.300 ms | 3 | 0.100 ms | 1.001040 s | 1.001140 s |",
        "(w)open_door | 0001 | 0.250 ms | 1 | 0.250 ms | 1.005500 s | 1.005750 s |",
        "(s)TIMER:1 | 0000 | 0.200 ms | 1 | 0.200 ms | 1.004050 s | 1.004250 s |",
        "eth0:10 | 0000 | 0.060 ms | 6 | 0.010 ms | 1.001000 s | 1.001010 s |",
        "eth0:10 | 0002 | 0.005 ms | 1 | 0.005 ms | 1.006000 s | 1.006005 s |",
    ]
    assert "left out 1 run of" in result.stderr
    assert "Total runtime (msec) : 0.815 (8.15% of a CPU)" in perch.lines("kwork", "report", "-S")


def test_latency_is_from_the_first_raise_on_any_cpu(perch: Perch) -> None:
    kernel_work()
    rows = view(perch, "latency", *KALLSYMS)["rows"]
    assert [(row["name"], row["cpu"], row["mean_ns"], row["max_ns"]) for row in rows] == [
        ("open_door", 1, 500000, 500000),
        ("TIMER", 0, 50000, 50000),
        ("NET_RX", 0, 40000, 60000),
    ]


def test_timehist(perch: Perch) -> None:
    kernel_work()
    assert perch.lines("kwork", "timehist")[4:6] == [
        "1.001100 1.001110 [0000] eth0:10 0.010",
        "1.001040 1.001140 [0000] (s)NET_RX:3 0.100 0.020",
    ]
    lines = perch.lines("kwork", "timehist", "-g", *KALLSYMS)
    assert lines[4].endswith(" __alloc_pages") and lines[5].endswith(" down_read <- read_book")
    assert perch.lines("kwork", "timehist", "--max-stack=1", *KALLSYMS)[5].endswith("0 down_read")


def test_top_takes_interrupts_out_of_tasks(perch: Perch) -> None:
    kernel_work()
    top = view(perch, "top")
    assert [(task["comm"], task["runtime_ns"] // 1000) for task in top["tasks"]] == [
        ("loner", 9995),
        ("app", 8000 - 60 - 470),
        ("swapper", 5400),
        ("kworker", 4600),
        ("swapper", 2000),
    ]
    assert list(top["cpus"][0].values()) == [0, 7470000, 60000, 470000, 2000000]
    assert "%Cpu(s): 24.67% id, 0.22% hi, 1.57% si" in perch.lines("kwork", "top")
    assert view(perch, "top", "-k", "sched", "-n", "app")["tasks"][0]["runtime_ns"] == 8 * 10**6
    (part,) = view(perch, "top", "--time", "1.007,1.009", "-n", "app")["tasks"]
    assert (part["runtime_ns"], part["percent"]) == (10**6, 50)


@pytest.mark.parametrize(
    "words, expected",
    [
        ("report -s max", "work TIMER NET_RX eth0 eth0"),
        ("report -s count", "eth0 NET_RX work TIMER eth0"),
        ("report -k workqueue,irq", "work eth0 eth0"),
        ("-k softirq report", "NET_RX TIMER"),
        ("report -C 1,2", "work eth0"),
        ("report -n TIMER", "TIMER"),
        ("report --time 1.004,1.0056", "work TIMER"),
        ("latency -s max", "work NET_RX TIMER"),
        ("latency -k workqueue", "work"),
        ("latency -C 1", "work"),
        ("latency -n (s)TIMER:1", "TIMER"),
        ("latency --time ,1.0035", "NET_RX"),
        ("timehist -k workqueue", "work"),
        ("timehist -C 2", "eth0"),
        ("timehist -n TIMER", "TIMER"),
        ("timehist --time 1.005,", "work eth0"),
        ("top -s tid", "swapper swapper kworker app loner"),
        ("top -C 1", "swapper kworker"),
    ],
)
def test_choosing_and_ordering(perch: Perch, words: str, expected: str) -> None:
    kernel_work()
    assert names(perch, *words.split()) == expected.split()


@pytest.mark.parametrize(
    "name, row",
    [
        ("report", "softirq,TIMER,1,0,200000,200000,1,200000,1004050000"),
        ("latency", "softirq,TIMER,1,0,50000,50000,1,50000,1004000000"),
        ("timehist", "softirq,TIMER,1,0,1004050000,1004250000,200000,50000,"),
        ("top", "7,46.0,4600000,kworker"),
    ],
)
def test_what_each_view_takes(perch: Perch, name: str, row: str) -> None:
    kernel_work(path="theirs.data")
    os.chown("theirs.data", 1234, 1234)
    assert "use -f" in perch.refusal("kwork", name, "-i", "theirs.data")
    assert row in perch.lines("kwork", name, "-f", "-i", "theirs.data", "--csv")
    assert "PERF_RECORD_SAMPLE" in perch("kwork", "-f", "-D", name, "-i", "theirs.data")
    assert "PERF_RECORD_SAMPLE" in perch("kwork", name, "-fD", "-i", "theirs.data")
    assert "--use-bpf and --input" in perch.refusal("kwork", name, "-b", "-i", "theirs.data")


def test_nothing_is_paired_across_a_loss(perch: Perch) -> None:
    recording = kernel_recording(EVENTS, ("<", 8, "x86_64"))
    recording.hit("softirq_entry", 0, APP, 0, stack(), vec=TIMER)
    recording.side(2, recording.words([1, 9]), time=10**9 + 5000)
    recording.hit("softirq_exit", 9000, APP, 0, stack(), vec=TIMER)
    recording.write()
    assert view(perch, "report") == {"rows": [], "lost_samples": 9, "skipped_runs": 1}


def test_names_stay_text(perch: Perch) -> None:
    kernel_work(handler=b'\x1b[2J"\xff')
    for name in "report", "timehist":
        assert r'\x1b[2J"\xff:10' in perch("kwork", name)


def test_refusals(perch: Perch) -> None:
    conversation()
    assert names(perch, "top")[-1] == "client"
    assert "perch kwork record" in perch.refusal("kwork", "report")
    assert "only of softirq,workqueue" in perch.refusal("kwork", "-k", "irq", "latency")
    assert "needs -b" in perch.refusal("kwork", "top", "true")


def test_recording_chosen_classes(perch: Perch) -> None:
    perch("kwork", "-k", "softirq", "record", "--no-all-cpus", "-o", "own.data", "true")
    events = [name for name in perch.lines("evlist", "-i", "own.data") if "dummy" not in name]
    assert events == ["irq:softirq_raise", "irq:softirq_entry", "irq:softirq_exit"]
    assert "record -g" in perch.refusal("kwork", "timehist", "-g", "-i", "own.data")
