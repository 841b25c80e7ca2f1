"""Recordings of made-up stacks. Their names are in a JIT map, which `--symfs .` finds."""

import os
from pathlib import Path

from perfdata import IN_USER, Event, Recording

MILLISECOND, START = 10**6, 10**9
FIELDS = "identifier ip tid time period chain"
CLOCK = Event("cpu-clock", FIELDS, period=MILLISECOND)
FAULTS = Event("page-faults", FIELDS, id=2, config=2)
SLEEPS = Event("offcpu-time", FIELDS, id=3, config=10)
RUN_QUEUE = Event("runqueue-time", FIELDS, id=4, config=10)


def write(samples, events=(CLOCK,), comms=("app", "helper"), path="perf.data", pid=100):
    """Samples are (stack, values), and a millisecond apart unless their values say otherwise."""
    names = dict.fromkeys(name for stack, _ in samples for name in stack)
    addresses = {name: 0x10000 + 0x10 * index for index, name in enumerate(names)}
    lines = "".join(f"{address:x} 10 {name}\n" for name, address in addresses.items())
    os.makedirs("tmp", exist_ok=True)
    Path(f"tmp/perf-{pid}.map").write_bytes(lines.encode(errors="surrogateescape"))

    recording = Recording(list(events))
    for tid, comm in enumerate(comms, pid):
        recording.comm(comm.encode(errors="surrogateescape"), pid=pid, tid=tid)
    recording.mmap("//anon", 0x10000, 0x1000000, pid=pid)
    for index, (stack, values) in enumerate(samples, 1):
        chain = [addresses[name] + 8 for name in reversed(stack)]
        values = {"time": START + index * MILLISECOND, "period": MILLISECOND, **values}
        recording.sample(ip=chain[0], chain=[IN_USER, *chain], pid=pid, **values)
    recording.write(path)
    return recording


def samples_of(counts, **values):
    """So many samples of each stack."""
    return [(stack, values) for stack, count in counts.items() for _ in range(count)]
