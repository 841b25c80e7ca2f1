"""Recordings for `timechart`, with known times."""

from typing import Any

from perfdata import Recording
from synthetic_kernel import kernel_recording, stack
from tracepoints import BLOCKED, IO_CALLS, SLEEPING, Traced

MACHINE = ("<", 8, "x86_64")
MAKE, COMPILER, TICKER = 10, 20, 30
NAMES = {0: "swapper", MAKE: "make", COMPILER: "cc<1>", TICKER: "ticker"}
AWAKE = 2**32 - 1
EAGAIN = 11


def build(machine: tuple[str, int, str] = MACHINE) -> Recording:
    """100 ms. On CPU 0, make runs for 10 ms, is blocked for 40, waits for 5, and runs to the end.
    It wakes the compiler, which has CPU 1 from 6 to 60 ms."""
    events = ["sched:sched_switch", "sched:sched_waking", "power:cpu_idle", "power:cpu_frequency"]
    recording = kernel_recording(events, machine)

    def switch(time: int, cpu: int, leaves: int, state: int, comes: int) -> None:
        tasks = {"prev_pid": leaves, "prev_comm": NAMES[leaves], "prev_state": state}
        tasks |= {"next_pid": comes, "next_comm": NAMES[comes]}
        recording.hit("sched_switch", time, leaves, cpu, stack("down_read", "read_book"), **tasks)

    def hit(name: str, time: int, by: int, cpu: int, **values: Any) -> None:
        recording.hit(name, time, by, cpu, stack("open_door"), **values)

    switch(0, 0, 0, 0, MAKE)
    hit("cpu_frequency", 0, MAKE, 0, state=1_000_000, cpu_id=1)
    hit("sched_waking", 5000, MAKE, 0, pid=COMPILER, comm=NAMES[COMPILER])
    switch(6000, 1, 0, 0, COMPILER)
    switch(10_000, 0, MAKE, BLOCKED, 0)
    hit("cpu_idle", 11_000, 0, 0, state=2, cpu_id=0)
    hit("cpu_frequency", 20_000, 0, 0, state=3_000_000, cpu_id=1)
    hit("cpu_idle", 49_000, 0, 0, state=AWAKE, cpu_id=0)
    hit("sched_waking", 50_000, 0, 0, pid=MAKE, comm="make")
    switch(55_000, 0, 0, 0, MAKE)
    switch(60_000, 1, COMPILER, SLEEPING, TICKER)
    switch(60_100, 1, TICKER, SLEEPING, 0)
    switch(100_000, 0, MAKE, SLEEPING, 0)
    recording.write()
    return recording


def input_and_output() -> None:
    """100 ms of one thread's calls."""
    recording = Traced(
        [f"syscalls:sys_{end}_{call}" for call in IO_CALLS for end in ("enter", "exit")]
    )
    recording.comm("server", MAKE)
    for call, start, end, result in [
        ("read", 0, 10, 4096),
        ("read", 500, 510, 4096),
        ("read", 5000, 5010, 1024),
        ("write", 10_000, 30_000, 100),
        ("read", 40_000, 40_010, -EAGAIN),
        ("sendto", 50_000, 52_000, 7),
        ("poll", 60_000, 100_000, 1),
    ]:
        recording.hit(f"sys_enter_{call}", start, MAKE)
        recording.hit(f"sys_exit_{call}", end, MAKE, ret=result)
    recording.write()
