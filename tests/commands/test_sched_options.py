"""What each option of the scheduler's views changes."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from support import Perch, environment
from synthetic_kernel import kernel_recording, stack
from tracepoints import BLOCKED, SLEEPING

KALLSYMS = ("--kallsyms", "kallsyms")
NAMES = {0: "swapper", 10: "twin", 11: "twin", 20: "reader"}


def three_tasks(path: str = "perf.data") -> None:
    """The reader migrates to CPU 2. CPU 0 idles for 1 ms after one twin, and 5 after the other."""
    events = ["sched:sched_switch", "sched:sched_waking", "sched:sched_migrate_task"]
    recording = kernel_recording(events, ("<", 8, "x86_64"))

    def switch(time: int, cpu: int, leaves: int, comes: int, state: int = 0, *calls: str) -> None:
        tasks = {"prev_pid": leaves, "prev_comm": NAMES[leaves], "prev_state": state}
        tasks |= {"next_pid": comes, "next_comm": NAMES[comes], "prev_prio": 100 + leaves}
        recording.hit("sched_switch", time, leaves, cpu, stack(*calls), **tasks)

    recording.hit("sched_waking", 0, 0, 0, stack(), pid=10, comm="twin")
    switch(100, 0, 0, 10)
    recording.hit("sched_waking", 200, 10, 0, stack(), pid=20, comm="reader")
    recording.hit("sched_migrate_task", 230, 10, 0, stack(), pid=20, comm="reader", dest_cpu=2)
    switch(250, 2, 0, 20)
    switch(1000, 0, 10, 0, SLEEPING, "__mutex_lock", "open_door")
    switch(2000, 0, 0, 11)
    switch(3000, 0, 11, 0, BLOCKED, "down_read", "read_book")
    switch(8000, 0, 0, 10)
    switch(9000, 2, 20, 0, SLEEPING)
    recording.write(path)


@pytest.mark.parametrize(
    "words, option, text",
    [
        ("latency", "-p", "twin:11"),
        ("latency", "-H", "Latency Distribution Histogram"),
        ("timehist", "-S", "Runtime summary"),
        ("timehist", "-M", "migrated: reader[20] cpu 0 => 2"),
        ("timehist", "--show-prio", "twin[11] 111 "),
        ("timehist", "-P", "reader[20] - 0.050 8.750 0.030"),
        ("timehist", "-V", "[0002] s reader[20]"),
        ("timehist", "--kallsyms kallsyms", "down_read <- read_book"),
        ("timehist --no-call-graph", "-g", "[unknown] <- [unknown]"),
        ("timehist -s", "-I", "Idle-time summary"),
        ("timehist -s", "--state", "Wait-time summary"),
        ("map", "--compact", "(CPU 2)"),
        ("latency", "-D", "PERF_RECORD_SAMPLE"),
        ("timehist", "-D", "PERF_RECORD_SAMPLE"),
        ("map", "-D", "PERF_RECORD_SAMPLE"),
        ("replay", "-D", "PERF_RECORD_SAMPLE"),
    ],
)
def test_an_option_adds(perch: Perch, words: str, option: str, text: str) -> None:
    three_tasks()
    assert text not in "\n".join(perch.lines("sched", *words.split()))
    assert text in "\n".join(perch.lines("sched", *words.split(), *option.split()))


@pytest.mark.parametrize(
    "words, option, gone, kept",
    [
        ("timehist", "-C 2", "twin", "reader"),
        ("timehist", "-p 20", "twin", "reader"),
        ("timehist", "--prio 111-115", "twin[10]", "twin[11]"),
        ("timehist --kallsyms kallsyms", "--max-stack 1", "read_book", "down_read"),
        ("timehist --kallsyms kallsyms", "--no-call-graph", "down_read", "twin"),
        ("map", "--cpus 2", "twin", "reader"),
    ],
)
def test_an_option_removes(perch: Perch, words: str, option: str, gone: str, kept: str) -> None:
    three_tasks()
    text = perch("sched", *words.split(), *option.split())
    assert gone in perch("sched", *words.split()) and gone not in text and kept in text


@pytest.mark.parametrize("words", ["latency", "timehist", "map", "replay -r 1", "script"])
def test_another_users_file(perch: Perch, words: str) -> None:
    three_tasks("theirs.data")
    os.chown("theirs.data", 1234, 1234)
    assert "use -f" in perch.refusal("sched", "-i", "theirs.data", *words.split())
    assert perch("sched", *words.split(), "-f", "-i", "theirs.data")
    assert perch("sched", "-f", "-i", "theirs.data", *words.split())
    assert "PERF_RECORD_SAMPLE" in perch("sched", "-D", "-f", "-i", "theirs.data", words.split()[0])


@pytest.mark.parametrize("key, first", [("avg", "twin"), ("runtime", "reader")])
def test_sorting(perch: Perch, key: str, first: str) -> None:
    three_tasks()
    assert json.loads(perch("sched", "latency", "--json", "-s", key))["rows"][0]["comm"] == first


def test_idle_time_by_stack(perch: Perch) -> None:
    three_tasks()
    lines = perch.lines("sched", "timehist", "-Is", *KALLSYMS)
    start = lines.index("Idle stats by callchain:") + 3
    assert lines[start : start + 2] == [
        "0 5.000 1 down_read <- read_book",
        "0 1.000 1 __mutex_lock <- open_door",
    ]
    summary = json.loads(perch("sched", "timehist", "-Is", "--json", "-t", "10", *KALLSYMS))
    assert summary["idle_stacks"] == [
        {"cpu": 0, "idle_ns": 10**6, "count": 1, "stack": "__mutex_lock <- open_door"}
    ]


@pytest.mark.parametrize(
    "option, coloured", [("--color-cpus=2", b"\033[41m*B0"), ("--color-pids=11", b"\033[34m*C0")]
)
def test_colours_of_the_map(perch: Perch, option: str, coloured: bytes) -> None:
    three_tasks()
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as output:
        words = [perch.path, "--no-pager", "sched", "map", option]
        subprocess.run(words, stdout=output, env=environment(Path.cwd()), check=True)
        text = b""
        while b"1.009000" not in text:
            text += terminal.read(4096)
    assert coloured in text
