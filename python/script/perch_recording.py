"""What perch has sent about the recording: its machine, its events, and the frames so far."""

from __future__ import annotations  # for Python 3.9

import os
import re
import sys
from dataclasses import dataclass
from typing import Any, NamedTuple

import Core

# The numbers of perf's sample dict that are there even if they were not recorded.
PERF_NUMBERS = ("id", "addr", "phys_addr", "weight", "transaction", "data_src")
FIXED_NUMBERS = ("pid", "tid", "cpu", "ip", "time", "period")


class Sample(NamedTuple):
    kind: str
    event: int
    comm: str
    pid: int
    tid: int
    cpu: int
    time: int
    ip: int
    period: int
    mode: int
    frame: int
    chain: list[int]  # an address and a frame, for each
    fields: list[Any]  # the pid, flags and preemption count come first
    raw: str
    rest: dict[str, Any]


@dataclass
class Event:
    name: str
    attr: bytes
    tracepoint: str | None  # as handlers are named: system__event
    fields: list[str]
    numbers: dict[str, str]  # the name in a message of each further key of a sample's dict

    def type(self) -> int:
        return int.from_bytes(self.attr[:4], sys.byteorder)

    def config(self) -> int:
        return int.from_bytes(self.attr[8:16], sys.byteorder)


class Code(NamedTuple):
    file: str | None
    line: int
    instruction: str  # in hexadecimal


@dataclass
class Frame:
    """`names` are members of a sample's dict, and `chain` the entries of a call chain."""

    names: dict[str, Any]
    chain: list[dict[str, Any]]
    code: Code | None


def identifier(text: str) -> str:
    return re.sub(r"\W|^(?=\d)|^$", "_", text, flags=re.ASCII)


def number(text: str) -> int | None:
    """A format may have the name of a constant, in place of its value."""
    try:
        return int(text.rstrip("uUlL"), 0)
    except ValueError:
        return None


class Recording:
    def __init__(self) -> None:
        self.syscalls: list[str | None] = []
        self.events: dict[int, Event] = {}
        self.frames: dict[int, Frame] = {}
        self.sampled_frame = 0  # of the sample that is being handled
        self.reply: int | None = None  # a descriptor, while perch waits for --itrace's letters
        # By pid: the name of what it runs, since when, and whether an exec says so.
        self.programs: dict[int, tuple[str, int, bool]] = {}
        self.births: dict[int, int] = {}  # by tid: the time, which tells apart threads of one tid

    def choose_itrace(self, letters: str) -> bool:
        if self.reply is None:
            return False
        with open(self.reply, "w", encoding="ascii") as reply:
            self.reply = None
            print(letters, file=reply)
        return True

    def consume(self, message: list[Any]) -> bool:
        """False if the message is not one that describes the recording."""
        kind = message[0]
        if kind == "frame":
            self.add_frame(*message[1:])
        elif kind == "event":
            self.add_event(*message[1:])
        elif kind == "comm":
            self.add_comm(*message[1:])
        elif kind == "fork":
            self.add_fork(*message[1:])
        elif kind == "syscalls":
            self.syscalls = message[1]
        elif kind == "reply":
            self.reply = message[1]
            os.set_inheritable(message[1], False)
        else:
            return False
        return True

    def add_comm(self, time: int, pid: int, is_exec: bool, name: str) -> None:
        if is_exec or pid not in self.programs:
            self.programs[pid] = name, time, is_exec

    def add_fork(self, time: int, pid: int, tid: int, parent: int) -> None:
        self.births[tid] = time
        if pid == tid:
            self.programs.pop(pid, None)
            if parent in self.programs:
                self.programs[pid] = self.programs[parent][0], time, False

    def add_event(
        self,
        index: int,
        name: str,
        attr: str,
        tracepoint: str | None,
        fields: list[str],
        recorded: list[str],
        tables: list[Any],
    ) -> None:
        handler = tracepoint and identifier(tracepoint.replace(":", "__"))
        numbers = {
            "datasrc" if each == "data_src" else each: each
            for each in (*PERF_NUMBERS, *recorded)
            if each not in FIXED_NUMBERS
        }
        self.events[index] = Event(name, bytes.fromhex(attr), handler, fields, numbers)
        for field, separator, entries in tables if handler else ():
            if separator is not None:
                Core.define_flag_field(str(handler), field, separator)
            define = Core.define_symbolic_value if separator is None else Core.define_flag_value
            for text, word in entries:
                if (value := number(text)) is not None:
                    define(str(handler), field, value, word)

    def add_frame(
        self,
        key: int,
        dso: str | None,
        build_id: str,
        start: int,
        size: int,
        binding: int | None,
        offset: int,
        functions: list[str | None],
        *code: Any,
    ) -> None:
        names: dict[str, Any] = {"dso": dso, "dso_bid": build_id} if dso else {}
        if functions[-1]:
            names.update(symbol=functions[-1], symoff=offset)
        chain: list[dict[str, Any]] = []
        for function in functions:
            symbol = {"start": start, "end": start + size, "binding": binding, "name": function}
            chain.append({"sym": symbol, "sym_off": offset} if function else {})
            chain[-1].update({"dso": dso} if dso else {})
        self.frames[key] = Frame(names, chain, Code(*code) if code else None)


recording = Recording()
