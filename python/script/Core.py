"""Helpers that perf's scripts import: nested dicts, and the names of flags and values."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

_separators: dict[tuple[str, str], str] = {}
_flags: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
_symbols: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)


def autodict() -> defaultdict[Any, Any]:
    """A dict in which a missing key makes another such dict."""
    return defaultdict(autodict)


def define_flag_field(event_name: str, field_name: str, delim: str) -> None:
    _separators[event_name, field_name] = delim


def define_flag_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    _flags[event_name, field_name][value] = field_str


def define_symbolic_field(event_name: str, field_name: str) -> None:
    _symbols.setdefault((event_name, field_name), {})


def define_symbolic_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    _symbols[event_name, field_name][value] = field_str


def _set_in(names: dict[int, str], value: int, separator: str) -> str:
    if not value:
        return names.get(0, "")
    found = []
    for bits in sorted(names):
        if bits and value & bits == bits:
            found.append(names[bits])
            value &= ~bits
    return (f" {separator} " if separator else "").join(found)


def flag_str(event_name: str, field_name: str, value: int) -> str:
    key = event_name, field_name
    return _set_in(_flags[key], value, _separators.get(key, ""))


def symbol_str(event_name: str, field_name: str, value: int) -> str:
    return _symbols[event_name, field_name].get(value, "")


def trace_flag_str(value: int) -> str:
    names = "IRQS_OFF IRQS_NOSUPPORT NEED_RESCHED HARDIRQ SOFTIRQ".split()
    return _set_in({0: "NONE", **{1 << bit: name for bit, name in enumerate(names)}}, value, "|")


def taskState(state: int) -> str:
    return {0: "R", 1: "S", 2: "D", 64: "DEAD"}.get(state, "Unknown")


@dataclass
class EventHeaders:
    cpu: int
    secs: int
    nsecs: int
    pid: int
    comm: str
    callchain: list[Any]

    def ts(self) -> int:
        return self.secs * 10**9 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000}"
