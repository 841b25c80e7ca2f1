from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from . import _native


@dataclass(frozen=True, slots=True)
class Count:
    """The times are in nanoseconds. If they differ, the value is scaled up, and an estimate."""

    event: str
    value: int
    enabled: int
    running: int
    is_user_only: bool


class Counts(Mapping[str, int]):
    """Each event's value: so far within the block, and final after it."""

    def __init__(self, counters: _native._Counters) -> None:
        self._counters: _native._Counters | None = counters
        self._details: dict[str, Count] = {}

    @property
    def details(self) -> Mapping[str, Count]:
        index = 0
        while self._counters and (reading := _native.counters_read(self._counters, index)):
            self._details[reading[0]] = Count(*reading)
            index += 1
        return dict(self._details)

    def _finish(self) -> None:
        self._details = dict(self.details)
        self._counters = None

    def __getitem__(self, event: str) -> int:
        return self.details[event].value

    def __iter__(self) -> Iterator[str]:
        return iter(self.details)

    def __len__(self) -> int:
        return len(self.details)

    def __repr__(self) -> str:
        return f"Counts({dict(self)})"


@contextlib.contextmanager
def count(event: str, /, *more: str) -> Iterator[Counts]:
    """Counts events, named as for `perch stat -e`, in this thread and all that the block starts."""
    counters = _native.counters_open(",".join((event, *more)))
    counts = Counts(counters)
    if _native.counters_read(counters, len(counts)):
        raise ValueError(
            "two of these events have one name (give one another, as in cs/name=mine/)"
        )
    _native.counters_switch(counters, True)
    try:
        yield counts
    finally:
        _native.counters_switch(counters, False)
        counts._finish()
