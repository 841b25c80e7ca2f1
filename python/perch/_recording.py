from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._errors import DamageError, InvalidError

# The names that open() takes as `numbers`.
NUMBERS = tuple(map(str, itertools.takewhile(bool, map(_native.number_name, itertools.count()))))


@dataclass(frozen=True, slots=True)
class Frame:
    function: str | None
    binary: str
    offset: int
    file: str | None
    line: int
    is_inlined: bool


@dataclass(slots=True)
class Sample:
    """What was not recorded is 0, or for `pid`, `tid` and `cpu`, -1."""

    event: str
    comm: str | None
    pid: int
    tid: int
    cpu: int
    time: int
    ip: int
    address: int
    period: int
    weight: int
    frame: Frame
    stack: tuple[Frame, ...]
    is_cut: bool
    fields: dict[str, Any]
    numbers: dict[str, int] = field(default_factory=dict, repr=False)


class Columns(Mapping[str, memoryview]):
    """An array for each member of a sample. One with `labels` holds indexes into them, or -1."""

    def __init__(self, arrays: dict[str, memoryview], labels: dict[str, list[Any]]) -> None:
        self._arrays = arrays
        self.labels = labels

    def __getitem__(self, name: str) -> memoryview:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def to_pandas(self) -> Any:
        """A DataFrame, in which names are categories. A stack stays an index into its labels."""
        import numpy
        import pandas

        arrays: dict[str, Any] = {name: numpy.asarray(array) for name, array in self.items()}
        for name in self.labels.keys() - {"stack"}:
            arrays[name] = pandas.Categorical.from_codes(arrays[name], self.labels[name])
        return pandas.DataFrame(arrays, copy=False)


class Recording:
    """A file's samples, in time order. Each pass over them reads the file anew."""

    def __init__(
        self, path: bytes, force: bool, lines: bool, partial: bool, numbers: tuple[str, ...] = ()
    ) -> None:
        self._request = (path, force, lines, Frame, numbers)
        self._partial = partial
        self._unread = [_native.recording_open(*self._request)]
        self.lost = 0
        self.damage: str | None = None

    def _begin(self) -> _native._Reading:
        try:
            return self._unread.pop()
        except IndexError:
            return _native.recording_open(*self._request)

    def _end(self, reading: _native._Reading) -> None:
        self.lost, self.damage = _native.recording_outcome(reading)
        if self.damage and not self._partial:
            raise DamageError(self.damage)

    def __iter__(self) -> Iterator[Sample]:
        reading = self._begin()
        while members := _native.recording_next(reading):
            yield Sample(*members)
        self._end(reading)

    def columns(self, *, stacks: bool = False) -> Columns:
        """Every sample at once, for NumPy and pandas."""
        reading = self._begin()
        columns = _native.recording_columns(reading, stacks)
        self._end(reading)
        arrays: dict[str, memoryview] = {}
        for name, kind, data, _ in columns:
            arrays.setdefault(name, memoryview(data).cast(kind))  # "pid" may also be in `numbers`
        return Columns(
            arrays,
            {name: list(labels) for name, _, _, labels in columns if labels is not None},
        )

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        self._unread.clear()


def open(
    path: str | bytes | os.PathLike[str] | os.PathLike[bytes] = "perf.data",
    *,
    lines: bool = False,
    force: bool = False,
    partial: bool = False,
    numbers: Iterable[str] = (),
) -> Recording:
    """Opens whatever `perch report -i` does.

    With `lines`, frames have their source lines. With `force`, the file may be another user's.
    With `partial`, damage raises nothing, and is left in the recording's `damage`.
    `numbers` are names from NUMBERS, which each sample's `numbers` and the columns then have.
    """
    wanted = tuple(numbers)
    for each in wanted:
        if each not in NUMBERS:
            raise InvalidError(f"unknown field {each!r}. The fields are {NUMBERS}")
    name = os.fsencode(path)
    return Recording(name if name == b"-" else os.path.abspath(name), force, lines, partial, wanted)
