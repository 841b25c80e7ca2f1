"""`sched stats`, `kwork` and `timechart`, on a whole system."""

import json
import re
from pathlib import Path
from collections import Counter
from typing import Any

import pytest

from support import content, run

pytestmark = pytest.mark.optimised_only


def test_scheduler_statistics(x86_64: Any) -> None:
    text = x86_64.shell(
        """perch sched stats record sysctl -n kernel.sched_schedstats
        sysctl -n kernel.sched_schedstats"""
    )
    assert text.split() == ["1", "0"]
    rows = json.loads(x86_64.host("sched", "stats", "report", "--json"))["counters"]
    counts = {(row.get("cpu"), row["counter"]): row["count"] for row in rows}
    assert counts[None, "sched_count"] > 0 and (1, "newidle_lb_count") in counts


def test_kwork_counts_each_entry_that_has_its_exit(x86_64: Any) -> None:
    """perf's own report is no judge: it pairs an entry at the start with an exit at the end."""
    x86_64("kwork", "-k", "softirq", "record", "sleep", "0.3")
    script = run("unshare", "-m", "perf", "script", "-F", "cpu,event,trace").stdout
    latest, runs = {}, Counter()
    for cpu, end, vector in re.findall(r"\[(\d+)\] +irq:softirq_(entry|exit): vec=(\d+)", script):
        if end == "exit" and latest.get(cpu) == ("entry", vector):
            runs[int(vector), int(cpu)] += 1
        latest[cpu] = end, vector
    text = "\n".join(content(x86_64.host("kwork", "report")))
    rows = re.findall(r"\(s\)\S+:(\d+) \| (\d+) \|.*?\| (\d+) \|", text)
    assert {(int(vector), int(cpu)): int(count) for vector, cpu, count in rows} == runs != {}


def test_kwork_live(x86_64: Any) -> None:
    assert "(s)TIMER:1" in x86_64("kwork", "report", "-b", "sleep", "0.3")
    assert "(s)TIMER:1" in x86_64("kwork", "latency", "-b", "sleep", "0.3")
    assert "update_process_times" in x86_64("kwork", "timehist", "-bg", "sleep", "0.3")
    top = json.loads(x86_64("kwork", "top", "-b", "--json", "sleep", "0.3"))
    assert "sleep" in [task["comm"] for task in top["tasks"]]
    for cpu in top["cpus"]:
        parts = sum(ns for key, ns in cpu.items() if key != "cpu")
        assert parts == pytest.approx(top["span_ns"], rel=0.05)


def test_timechart(x86_64: Any) -> None:
    x86_64("timechart", "record", "sleep", "0.3")
    x86_64.host("timechart", "-p", "sleep")
    labels = re.findall(r'"label[^>]*>([^<(]*)', Path("output.svg").read_text())
    assert {"CPU 0", "CPU 1", "CPU 0 idle state", "sleep "} <= set(labels)
    run("unshare", "-m", "perf", "timechart", "-o", "theirs.svg")
    assert "sleep" in Path("theirs.svg").read_text()
    x86_64("timechart", "record", "-I", "cat", "/proc/version")
    x86_64.host("timechart")
    chart = Path("output.svg").read_text()
    assert ">cat (" in chart and "write: " in chart
