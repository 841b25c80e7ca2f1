"""The names of perf's own binding: change `import perf` to `from perch import perf`."""

from __future__ import annotations

import array
import collections
import ctypes
import os
import select
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _native, _perf_constants
from ._errors import InvalidError
from ._perf_constants import *  # noqa: F401, F403
from ._perf_records import *  # noqa: F401, F403
from ._perf_records import _event_of, event


class cpu_map(tuple[int, ...]):
    """The CPUs of a list such as "0,2-3"; by default, all that are online."""

    def __new__(cls, cpustr: str | None = None) -> cpu_map:
        text = cpustr or Path("/sys/devices/system/cpu/online").read_text(encoding="ascii")
        cpus: set[int] = set()
        for part in text.split(","):
            first, _, last = part.partition("-")
            if not first.strip().isdigit() or int(last or first) not in range(int(first), 1 << 16):
                raise ValueError(f"{text!r} is not a list of CPUs, such as 0,2-3")
            cpus.update(range(int(first), int(last or first) + 1))
        return tuple.__new__(cls, sorted(cpus))


class thread_map(tuple[int, ...]):
    """A process's threads, or one thread; by default -1, which is whatever runs."""

    def __new__(cls, pid: int = -1, tid: int = -1) -> thread_map:
        tids = [tid] if pid == -1 else map(int, os.listdir(f"/proc/{pid or 'self'}/task"))
        return tuple.__new__(cls, sorted(tids))


_FLAGS = """disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle
    mmap comm freq inherit_stat enable_on_exec task watermark precise_ip mmap_data sample_id_all
    exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec
    use_clockid context_switch""".split()


class _Attr(ctypes.Structure):
    _fields_: Any = [
        ("type", ctypes.c_uint32),
        ("size", ctypes.c_uint32),
        ("config", ctypes.c_uint64),
        ("sample_period", ctypes.c_uint64),
        ("sample_type", ctypes.c_uint64),
        ("read_format", ctypes.c_uint64),
        *((name, ctypes.c_uint64, 2 if name == "precise_ip" else 1) for name in _FLAGS),
        ("reserved", ctypes.c_uint64, 63 - len(_FLAGS)),
        ("wakeup_events", ctypes.c_uint32),
        ("bp_type", ctypes.c_uint32),
        ("bp_addr", ctypes.c_uint64),
        ("bp_len", ctypes.c_uint64),
    ]


class evsel:
    """An event. Its keywords are the members of struct perf_event_attr."""

    def __init__(self, type: int = 0, config: int = 0, *, idx: int = 0, **members: int) -> None:
        if members.get("sample_freq") and members.get("sample_period"):
            raise AttributeError("give sample_freq or sample_period, and not both")
        members["sample_period"] = members.pop("sample_freq", 0) or members.get("sample_period", 0)
        members.setdefault(
            "sample_type", _perf_constants.SAMPLE_PERIOD | _perf_constants.SAMPLE_TID
        )
        for name in members.keys() - {field[0] for field in _Attr._fields_}:
            raise TypeError(f"{name!r} is an invalid keyword argument for evsel()")
        self._attr = _Attr(type=type, config=config, **members)
        self._stream: _native._Stream | None = None

    def open(
        self,
        cpus: Sequence[int] | None = None,
        threads: Sequence[int] | None = None,
        group: bool = False,
        inherit: bool = False,
    ) -> None:
        """By default, on this thread, wherever it runs."""
        if group:
            raise ValueError("group=True is not supported")
        self._attr.inherit |= bool(inherit)
        tids, cpus = array.array("i", threads or [0]), array.array("i", cpus or [-1])
        self._stream = _native.stream_open(bytes(self._attr), tids.tobytes(), cpus.tobytes())


class evlist:
    """Events whose records are read together."""

    def __init__(self, cpus: Sequence[int], threads: Sequence[int]) -> None:
        self._cpus, self._threads = cpus, threads
        self._events: list[evsel] = []
        self._waiting: dict[int, collections.deque[event]] = {
            cpu: collections.deque() for cpu in cpus
        }

    def add(self, event: evsel) -> int:
        self._events.append(event)
        return len(self)

    def __len__(self) -> int:
        return len(self._events)

    def __getitem__(self, index: int) -> evsel:
        return self._events[index]

    def open(self) -> None:
        for each in self._events:
            if not each._stream:
                each.open(self._cpus, self._threads)

    def close(self) -> None:
        for each in self._events:
            each._stream = None

    def mmap(self, pages: int = 128, overwrite: bool = False) -> None:
        """An event has had its buffers since it was opened, so `pages` has no effect."""
        if overwrite:
            raise ValueError("overwrite=True is not supported")
        self._streams()

    def _streams(self) -> list[_native._Stream]:
        streams = [each._stream for each in self._events if each._stream]
        if len(streams) < len(self._events):
            raise InvalidError("an event is not open (call evlist.open() first)")
        return streams

    def get_pollfd(self) -> list[Any]:
        descriptors = map(_native.stream_descriptor, self._streams())
        return [os.fdopen(descriptor, "rb", 0, closefd=False) for descriptor in descriptors]

    def _collect(self) -> None:
        """Takes a bounded number of records, so that a flood cannot keep the caller waiting."""
        arrived = []
        for stream in self._streams():
            for _ in range(4096):
                if not (members := _native.stream_next(stream)):
                    break
                arrived.append(_event_of(members))
        for record in sorted(arrived, key=lambda record: record.sample_time):
            cpu = -1 if -1 in self._waiting else record.sample_cpu
            if cpu in self._waiting:
                self._waiting[cpu].append(record)

    def poll(self, timeout: int = -1) -> int:
        """How many CPUs have records: 0 after `timeout` ms, or once all threads have exited."""
        deadline = time.monotonic() + timeout / 1000
        while not any(self._waiting.values()):
            self._collect()
            live = [stream for stream in self._streams() if not _native.stream_has_ended(stream)]
            poller = select.poll()
            for stream in live:
                poller.register(_native.stream_descriptor(stream), select.POLLIN)
            left = max(1000 * (deadline - time.monotonic()), 0) if timeout >= 0 else None
            if any(self._waiting.values()) or not live or not poller.poll(left):
                break
        return sum(map(bool, self._waiting.values()))

    def read_on_cpu(self, cpu: int, sample_id_all: bool = True) -> event | None:
        if cpu not in self._waiting:
            raise ValueError(f"CPU {cpu} is not in this list's cpu_map")
        if not self._waiting[cpu]:
            self._collect()
        return self._waiting[cpu].popleft() if self._waiting[cpu] else None


def tracepoint(sys: str, name: str) -> int:
    """The `config` of a tracepoint; -1 if there is none of that name, or tracefs cannot be read."""
    return _native.tracepoint_id(f"{sys}:{name}")
