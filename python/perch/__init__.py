"""Read perf.data files, and count events around your own code.

    for sample in perch.open("perf.data"):
        print(sample.time, sample.frame.function)

    with perch.count("task-clock", "page-faults") as counts:
        work()
    print(counts["page-faults"])
"""

from ._counting import Count, Counts, count
from ._errors import (
    DamageError,
    Error,
    ExhaustedError,
    InvalidError,
    NotFoundError,
    PermissionDeniedError,
    UnsupportedError,
)
from ._recording import NUMBERS, Columns, Frame, Recording, Sample, open

__all__ = [
    "NUMBERS",
    "Columns",
    "Count",
    "Counts",
    "DamageError",
    "Error",
    "ExhaustedError",
    "Frame",
    "InvalidError",
    "NotFoundError",
    "PermissionDeniedError",
    "Recording",
    "Sample",
    "UnsupportedError",
    "count",
    "open",
]
