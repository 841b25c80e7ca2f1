"""What evlist.read_on_cpu returns."""

from typing import Any

from . import _perf_constants as perf


class event:
    """A record. Its own fields, or those of its tracepoint, are attributes."""

    def __init__(self, members: tuple[Any, ...]) -> None:
        self.type: int = members[0]
        self.misc: int = members[1]
        self.sample_pid: int = members[2]
        self.sample_tid: int = members[3]
        self.sample_cpu: int = members[4]
        self.sample_time: int = members[5]
        self.sample_ip: int = members[6]
        self.sample_addr: int = members[7]
        self.sample_period: int = members[8]
        self.sample_id: int = members[9]
        self._fields: dict[str, Any] = members[10]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["_fields"][name]
        except KeyError:
            raise AttributeError(name) from None

    def _shown(self) -> dict[str, Any]:
        return self._fields

    def __repr__(self) -> str:
        members = {"type": _KINDS.get(self.type, (event, self.type))[1], **self._shown()}
        text = ", ".join(f"{name}: {value}" for name, value in members.items())
        printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
        return f"{{ {printable}{'' if isinstance(self, task_event) else ' '}}}"


class comm_event(event):
    """pid, tid, comm"""


class task_event(event):
    """pid, ppid, tid, ptid, time"""


class mmap_event(event):
    """pid, tid, start, len, pgoff, filename"""

    def _shown(self) -> dict[str, Any]:
        offset = {"offset": hex(self.pgoff), "filename": self.filename}
        return {
            "pid": self.pid,
            "tid": self.tid,
            "start": hex(self.start),
            "length": hex(self.len),
            **offset,
        }


class lost_event(event):
    """id, lost"""


class read_event(event):
    """pid, tid"""


class throttle_event(event):
    """time, id, stream_id"""


class sample_event(event):
    """A tracepoint's fields, with SAMPLE_RAW."""

    def _shown(self) -> dict[str, Any]:
        return {}


class switch_event(event):
    """next_prev_pid, next_prev_tid; 0 unless a whole CPU is watched"""

    def __init__(self, members: tuple[Any, ...]) -> None:
        super().__init__(members)
        self._fields = {"next_prev_pid": 0, "next_prev_tid": 0, **self._fields}

    def _shown(self) -> dict[str, Any]:
        return {**self._fields, "switch_out": int(bool(self.misc & perf.RECORD_MISC_SWITCH_OUT))}


_KINDS: dict[int, tuple[type[event], object]] = {
    perf.RECORD_MMAP: (mmap_event, "mmap"),
    perf.RECORD_LOST: (lost_event, "lost"),
    perf.RECORD_COMM: (comm_event, "comm"),
    perf.RECORD_EXIT: (task_event, "exit"),
    perf.RECORD_THROTTLE: (throttle_event, "throttle"),
    perf.RECORD_UNTHROTTLE: (throttle_event, "unthrottle"),
    perf.RECORD_FORK: (task_event, "fork"),
    perf.RECORD_READ: (read_event, "read"),
    perf.RECORD_SAMPLE: (sample_event, "sample"),
    perf.RECORD_SWITCH: (switch_event, "context_switch"),
    perf.RECORD_SWITCH_CPU_WIDE: (switch_event, "context_switch"),
}


def _event_of(members: tuple[Any, ...]) -> event:
    return _KINDS.get(members[0], (event,))[0](members)
