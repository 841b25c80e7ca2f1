"""Where the views that give a stack one line look for its names."""

from pathlib import Path

import pytest

from perfdata import IN_KERNEL, IN_USER, KERNEL
from support import PROGRAMS, Perch, symbols
from tracepoints import BLOCKED, Traced

TEXT, CODE = 0xFFFFFFFF81000000, 0x400000


@pytest.mark.parametrize("words", ["sched timehist", "kwork timehist -g", "timechart -o -"])
def test_the_kernel_image_and_the_root_of_binaries(perch: Perch, words: str) -> None:
    Path("root").mkdir()
    image = perch.compile("root/app", PROGRAMS / "chain.c", "-no-pie")
    at = symbols(image)
    chain = [IN_KERNEL, TEXT + at["leaf"] - at["_init"], IN_USER, at["main"] + 1]
    events = ["sched:sched_switch", "irq:softirq_entry", "irq:softirq_exit"]
    recording = Traced(events, fields="ip tid time id cpu period chain raw")
    recording.mmap("[kernel.kallsyms]_init", TEXT, 0x100000, TEXT, pid=-1, mode=KERNEL)
    recording.mmap("/app", CODE, 0x10000, 0, pid=7)
    for time in 0, 100:
        recording.hit("sched_switch", time, 0, 0, [], next_pid=7)
        recording.hit("softirq_entry", time + 1, 7, 0, chain)
        recording.hit("softirq_exit", time + 2, 7, 0, chain)
        recording.hit("sched_switch", time + 3, 7, 0, chain, prev_pid=7, prev_state=BLOCKED)
    recording.write()

    def text(*options: str) -> str:
        return perch(*words.split(), *options).replace("&lt;", "<")

    assert "leaf <- main" in text("--vmlinux", "root/app", "--symfs", "root")
    assert "[unknown] <- [unknown]" in text("--vmlinux", "root/app", "--ignore-vmlinux")
