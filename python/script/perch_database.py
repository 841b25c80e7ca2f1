"""perf_db_export_mode: calls a script's NAME_table functions, with rows that refer to each other
by id. Each row comes before the first that refers to it, and an id of 0 is unknown."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any, NamedTuple

from perch_calls import BRANCH_NAMES, IN_TRANSACTION, Branch, Call, CallStack, Position
from perch_recording import Sample, recording

HOST = -1  # the pid of the machine that is no guest
SYNTHESIZED = 1 << 31  # the type of a trace's other packets
SWITCH_OUT, SWITCH_PREEMPTED = 1, 2


class Place(NamedTuple):
    dso: int
    symbol: int
    offset: int


def signed(value: int) -> int:
    """Databases have no unsigned 64-bit type."""
    return value - (value >> 63 << 64) if value > 0 else value


class Database:
    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        self.has_chains = bool(names.get("perf_db_export_callchains"))
        self.has_calls = bool(names.get("perf_db_export_calls"))
        self.last_ids: Counter[str] = Counter()
        self.ids: dict[tuple[Any, ...], int] = {}
        self.places: dict[int, Place] = {}
        self.stacks: dict[tuple[int, int, int], CallStack] = {}

    def call(self, name: str, *values: Any) -> None:
        if handler := self.names.get(name):
            handler(*[signed(value) if type(value) is int else value for value in values])

    def new_id(self, table: str) -> int:
        self.last_ids[table] += 1
        return self.last_ids[table]

    def row(self, table: str, key: Any, *values: Any) -> int:
        """The id of the row with that key, which is added if it is new."""
        if (table, key) not in self.ids:
            self.ids[table, key] = self.new_id(table)
            self.call(f"{table}_table", self.ids[table, key], *values)
        return self.ids[table, key]

    def machine(self) -> int:
        return self.row("machine", HOST, HOST, "")

    def thread(self, pid: int, tid: int) -> int:
        machine = self.machine()
        key = pid, tid, recording.births.get(tid)
        if ("thread", key) in self.ids:
            return self.ids["thread", key]
        process = self.last_ids["thread"] + 1 if pid == tid else self.thread(pid, pid)
        return self.row("thread", key, machine, process, pid, tid)

    def comm(self, pid: int, tid: int, name: str | None) -> int:
        """The program that the process runs. `name` stands in if no record tells of it."""
        process, thread = self.thread(pid, pid), self.thread(pid, tid)
        if name and pid not in recording.programs:
            recording.programs[pid] = name, 0, False
        if pid not in recording.programs:
            return 0
        name, since, is_exec = recording.programs[pid]
        comm = self.row("comm", (process, since), name, process, since, int(is_exec))
        self.row("comm_thread", (comm, thread), comm, thread)
        return comm

    def place(self, key: int) -> Place:
        if key not in self.places:
            names, function = recording.frames[key].names, recording.frames[key].chain[-1]
            dso = symbol = 0
            if path := names.get("dso"):
                binary = os.path.basename(path), path, names["dso_bid"]
                dso = self.row("dso", binary, self.machine(), *binary)
            if sym := function.get("sym"):
                values = dso, sym["start"], sym["end"], sym["binding"] or 0, sym["name"]
                symbol = self.row("symbol", values, *values)
            self.places[key] = Place(dso, symbol, function.get("sym_off", 0))
        return self.places[key]

    def call_path(self, parent: int, position: Position) -> int:
        """A path ends in a function, or where that is unknown in an address."""
        values = parent or self.row("call_path", None, 0, 0, 0), *position.identity()
        return self.row("call_path", values, *values)

    def path_of_chain(self, chain: list[int]) -> int:
        path = 0
        for ip, frame in zip(chain[-2::-2], chain[::-2]):
            path = self.call_path(path, Position(self.place(frame).symbol, ip))
        return path

    def begin(self) -> None:
        for flags, name in BRANCH_NAMES.items():
            self.call("branch_type_table", flags, name)

    def sample(self, sample: Sample) -> None:
        event, rest = recording.events[sample.event], sample.rest
        evsel = self.row("evsel", sample.event, event.name)
        thread = self.thread(sample.pid, sample.tid)
        comm = self.comm(sample.pid, sample.tid, sample.comm)
        place = self.place(sample.frame)
        target = self.place(rest["addr_frame"]) if "addr_frame" in rest else Place(0, 0, 0)
        path = self.path_of_chain(sample.chain) if self.has_chains else 0
        flags, address, number = rest.get("flags", 0), rest.get("addr", 0), self.new_id("sample")
        self.call(
            "sample_table",
            *(number, evsel, self.machine(), thread, comm, *place, sample.ip),
            *(sample.time, sample.cpu, *target, address, sample.period),
            *(rest.get(name, 0) for name in ("weight", "transaction", "data_src")),
            *(flags & ~IN_TRANSACTION, int(bool(flags & IN_TRANSACTION)), path, 0, 0, flags),
            *(rest.get("id", -1), rest.get("stream_id", -1), rest.get("ins_lat", 0)),
        )
        if event.type() == SYNTHESIZED:
            self.call("synth_data", number, event.config(), bytes.fromhex(sample.raw))
        if self.has_calls and flags and "addr_frame" in rest:
            source, goal = Position(place.symbol, sample.ip), Position(target.symbol, address)
            after = sample.ip + rest.get("insn_len", 0)
            branch = Branch(number, sample.time, flags, source, goal, target.offset == 0, after)
            self.stack(thread, comm, sample.cpu if sample.tid <= 0 else -1).follow(branch)

    def stack(self, thread: int, comm: int, cpu: int) -> CallStack:
        """Each CPU has an idle task of its own."""

        def write(call: Call, ending: tuple[int, int, int], parent: Call | None) -> None:
            time, branches, sample = ending
            for each in filter(None, (call, parent)):
                each.id = each.id or self.new_id("call_return")
            self.call(
                "call_return_table",
                *(call.id, thread, comm, call.path, call.time, time, branches, call.sample, sample),
                *(parent.path if parent else self.ids["call_path", None], call.flags),
                *(parent.id if parent else 0, 0, 0),
            )

        if (thread, comm, cpu) not in self.stacks:
            self.stacks[thread, comm, cpu] = CallStack(self.call_path, write)
        return self.stacks[thread, comm, cpu]

    def context_switch(self, time: int, cpu: int, *rest: int) -> None:
        pid, tid, other_pid, other_tid, _, is_out, is_preempted = rest
        sides = [
            (self.thread(*ids), self.comm(*ids, None)) if ids[1] >= 0 else (0, 0)
            for ids in ((pid, tid), (other_pid, other_tid))
        ]
        leaves, comes = sides if is_out else sides[::-1]
        flags = SWITCH_OUT * is_out | SWITCH_PREEMPTED * is_preempted
        number = self.new_id("context_switch")
        self.call("context_switch_table", number, self.machine(), time, cpu, *leaves, *comes, flags)

    def end(self) -> None:
        for stack in self.stacks.values():
            stack.finish()
