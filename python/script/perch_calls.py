"""Pairs the calls of an instruction trace with their returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

# A sample's flags, as in src/perfdata/auxtrace/synthesized.h.
FLAG_LETTERS = "bcrosyiABEx"
BRANCH, CALL, RETURN, CONDITIONAL, SYSTEM, ASYNC, INTERRUPT, ABORT = (1 << bit for bit in range(8))
TRACE_BEGIN, TRACE_END, IN_TRANSACTION = 1 << 8, 1 << 9, 1 << 10

KINDS = {
    0: "no branch",
    BRANCH | CALL: "call",
    BRANCH | RETURN: "return",
    BRANCH | CONDITIONAL: "conditional jump",
    BRANCH: "unconditional jump",
    BRANCH | CALL | INTERRUPT: "software interrupt",
    BRANCH | RETURN | INTERRUPT: "return from interrupt",
    BRANCH | CALL | SYSTEM: "system call",
    BRANCH | RETURN | SYSTEM: "return from system call",
    BRANCH | ASYNC: "asynchronous branch",
    BRANCH | CALL | ASYNC | INTERRUPT: "hardware interrupt",
    BRANCH | ABORT: "transaction abort",
}
BRANCH_NAMES = {
    **KINDS,
    **{flags | TRACE_BEGIN: f"trace begin / {name}" for flags, name in KINDS.items()},
    **{flags | TRACE_END: f"{name} / trace end" for flags, name in KINDS.items()},
    BRANCH | TRACE_BEGIN: "trace begin",
    BRANCH | TRACE_END: "trace end",
}

# A call's flags: which of its ends the trace lacks, and whether a jump made it.
NO_CALL, NO_RETURN, BY_JUMP = 1, 2, 4


class Position(NamedTuple):
    symbol: int
    address: int

    def identity(self) -> tuple[int, int]:
        return self.symbol, 0 if self.symbol else self.address


class Branch(NamedTuple):
    sample: int
    time: int
    flags: int
    source: Position
    target: Position
    enters_function: bool
    next_address: int  # after the instruction


@dataclass
class Call:
    path: int
    function: Position
    sample: int
    time: int
    branches: int  # of its thread, before it
    flags: int
    return_address: int | None
    is_untraced: bool = False
    id: int = 0


class CallStack:
    """One thread's open calls. `write` gets each as it ends: the call, then the time, its number of
    branches and the sample of its return, and then its caller."""

    def __init__(
        self,
        find_path: Callable[[int, Position], int],
        write: Callable[[Call, tuple[int, int, int], Call | None], None],
    ) -> None:
        self.find_path, self.write = find_path, write
        self.calls: list[Call] = []
        self.branches = self.time = 0

    def push(self, branch: Branch, function: Position, flags: int = 0) -> None:
        path = self.find_path(self.calls[-1].path if self.calls else 0, function)
        returns_to = None if flags else branch.next_address
        call = Call(path, function, branch.sample, self.time, self.branches, flags, returns_to)
        call.is_untraced = not flags and bool(branch.flags & TRACE_END)
        self.calls.append(call)

    def pop(self, sample: int, flags: int = 0) -> None:
        call = self.calls.pop()
        call.flags |= flags
        ending = self.time, self.branches - call.branches, sample
        self.write(call, ending, self.calls[-1] if self.calls else None)

    def depth_returned_to(self, target: Position) -> int:
        """How many calls stay open. longjmp and exceptions skip some, and a handler may return
        anywhere in its caller."""
        depths = range(len(self.calls) - 1, -1, -1)
        for depth in depths:
            if self.calls[depth].return_address == target.address:
                return depth
        for depth in depths[:-1]:
            if target.symbol and self.calls[depth - 1].function.symbol == target.symbol:
                return depth
        return next((depth for depth in depths if not self.calls[depth].flags & BY_JUMP), 0)

    def leave(self, branch: Branch) -> None:
        depth = self.depth_returned_to(branch.target)
        while len(self.calls) > depth + 1:
            self.pop(branch.sample, NO_RETURN)
        self.pop(branch.sample)
        if not self.calls:
            self.push(branch, branch.target, NO_CALL)

    def follow(self, branch: Branch) -> None:
        self.time = branch.time
        begins = branch.flags & TRACE_BEGIN
        if not self.calls:
            self.push(branch, branch.target if begins else branch.source, NO_CALL)
        self.branches += 1
        source, target = branch.source.symbol, branch.target.symbol
        if branch.flags & CALL:
            self.push(branch, branch.target)
        elif branch.flags & RETURN:
            self.leave(branch)
        elif begins:
            if self.calls[-1].is_untraced:
                self.pop(branch.sample)
        elif target and source != target and branch.enters_function:
            self.push(branch, branch.target, BY_JUMP)

    def finish(self) -> None:
        while self.calls:
            self.pop(0, NO_RETURN)
