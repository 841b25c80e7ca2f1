from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from . import _native


class DamageError(_native.Error):
    """Comes at the end of a damaged recording, once all that is whole has been read."""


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


class Columns(Mapping[str, memoryview]):
    """An array for each member of the samples. One that has `labels` holds indexes, or else -1."""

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
    """Its samples, in time order. Each pass over them reads the file anew."""

    def __init__(self, path: bytes, force: bool, lines: bool, partial: bool) -> None:
        self._request = (path, force, lines, Frame)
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
        return Columns(
            {name: memoryview(data).cast(kind) for name, kind, data, _ in columns},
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
) -> Recording:
    """Opens whatever `perch report -i` does.

    With `lines`, frames have their source lines. With `force`, the file may be another user's.
    With `partial`, damage raises nothing, and is left in the recording's `damage`.
    """
    name = os.fsencode(path)
    return Recording(name if name == b"-" else os.path.abspath(name), force, lines, partial)
