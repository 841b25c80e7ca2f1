"""Calls a script's handlers, with the arguments that perf gives them."""

import sys
from typing import Any

from perch_calls import FLAG_LETTERS
from perch_database import Database
from perch_recording import Sample, recording
from perf_trace_context import Context


def call_chain(sample: Sample) -> list[dict[str, Any]]:
    """Scripts change the entries, so each gets its own."""
    entries = []
    for ip, frame in zip(sample.chain[::2], sample.chain[1::2]):
        for known in recording.frames[frame].chain:
            entries.append({"ip": ip, **known})
            if "sym" in known:
                entries[-1]["sym"] = known["sym"].copy()
    return entries


def branch_end(frame: int) -> tuple[str, str]:
    names = recording.frames[frame].names
    place = f"{names['symbol']}+{names['symoff']:#x}" if "symbol" in names else "[unknown]"
    return names.get("dso", "[unknown]"), place


def branch_stacks(branches: list[list[int]]) -> dict[str, Any]:
    by_address, by_name = [], []
    for source, target, source_frame, target_frame, cycles, *flags in branches:
        mispredicted, predicted, in_transaction, aborted = map(bool, flags)
        (source_dso, source_name), (target_dso, target_name) = map(
            branch_end, (source_frame, target_frame)
        )
        by_address.append(
            {
                "from": source,
                "to": target,
                "mispred": mispredicted,
                "predicted": predicted,
                "in_tx": in_transaction,
                "abort": aborted,
                "cycles": cycles,
                "from_dsoname": source_dso,
                "to_dsoname": target_dso,
            }
        )
        by_name.append(
            {
                "from": source_name,
                "to": target_name,
                "pred": "M" if mispredicted else "P" if predicted else "-",
                "in_tx": "X" if in_transaction else "-",
                "abort": "A" if aborted else "-",
            }
        )
    return {"brstack": by_address, "brstacksym": by_name}


def branch_members(rest: dict[str, Any]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    if flags := rest.get("flags"):
        letters = "".join(letter for bit, letter in enumerate(FLAG_LETTERS) if flags >> bit & 1)
        members.update(flags=letters, flags_disp=rest["flags_disp"])
    if "addr_frame" in rest:
        members["addr_correlates_sym"] = True
        names = recording.frames[rest["addr_frame"]].names
        members.update({f"addr_{key}": value for key, value in names.items()})
    return members


def sample_dict(sample: Sample, chain: list[dict[str, Any]]) -> dict[str, Any]:
    event, rest = recording.events[sample.event], sample.rest
    members = {
        "pid": sample.pid,
        "tid": sample.tid,
        "cpu": sample.cpu,
        "ip": sample.ip,
        "time": sample.time,
        "period": sample.period,
        "cpumode": sample.mode,
        "datasrc_decode": rest.get("datasrc_decode", ""),
        **{key: rest.get(name, 0) for key, name in event.numbers.items()},
    }
    members["values"] = [tuple(value) for value in rest.get("values", ())]
    if "flags" in rest or "addr_frame" in rest:
        members.update(branch_members(rest))
    return {
        "ev_name": event.name,
        "attr": event.attr,
        "sample": members,
        "raw_buf": bytes.fromhex(sample.raw),
        "comm": sample.comm,
        **recording.frames[sample.frame].names,
        "callchain": chain,
        **branch_stacks(rest.get("branches", [])),
        "iregs": rest.get("iregs", ""),
        "uregs": rest.get("uregs", ""),
    }


def takes_one_more(handler: Any, arguments: list[Any]) -> bool:
    return hasattr(handler, "__code__") and handler.__code__.co_argcount == len(arguments) + 1


class Dispatcher:
    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        for name, value in names.items():
            if value and name.startswith("stat__"):
                sys.exit(
                    f"perch: the script's {name} is not supported (see 'perch stat report -j')"
                )
        self.database = Database(names) if names.get("perf_db_export_mode") else None

    def begin(self) -> None:
        self.call("trace_begin")
        recording.choose_itrace("")
        if self.database:
            self.database.begin()

    def end(self) -> None:
        if self.database:
            self.database.end()
        self.call("trace_end")

    def call(self, name: str, *arguments: Any) -> None:
        if name in self.names:
            self.names[name](*arguments)

    def dispatch(self, message: list[Any]) -> None:
        if message[0] == "context_switch" and self.database:
            self.database.context_switch(*message[1:])
            return
        if message[0] != "sample":
            self.call(*message)
            return
        sample = Sample._make(message)
        recording.sampled_frame = sample.frame
        if recording.events[sample.event].tracepoint and sample.fields:
            self.trace(sample)
        elif self.database:
            self.database.sample(sample)
        elif "process_event" in self.names:
            self.names["process_event"](sample_dict(sample, call_chain(sample)))

    def trace(self, sample: Sample) -> None:
        event = recording.events[sample.event]
        own = self.names.get(str(event.tracepoint))
        handler = own or self.names.get("trace_unhandled")
        if not handler:
            return
        pid, flags, preempt_count, *values = sample.fields
        values = [bytearray(value) if type(value) is list else value for value in values]
        chain = call_chain(sample) if sample.chain else []
        common = [sample.cpu, *divmod(sample.time, 10**9), pid, sample.comm, chain]
        arguments: list[Any] = [event.tracepoint, Context(flags, preempt_count)]
        if own:
            arguments += common + values
        else:
            names = [f"common_{name}" for name in "cpu s ns pid comm callchain".split()]
            arguments.append(dict(zip(names + event.fields, common + values)))
        if takes_one_more(handler, arguments):
            arguments.append(sample_dict(sample, chain))
        handler(*arguments)
