"""Read perf.data files, and count events around your own code.

    for sample in perch.open("perf.data"):
        print(sample.time, sample.frame.function)

    with perch.count("task-clock", "page-faults") as counts:
        work()
    print(counts["page-faults"])
"""

from ._counting import Count, Counts, count
from ._native import Error
from ._recording import Columns, DamageError, Frame, Recording, Sample, open

__all__ = [
    "Columns",
    "Count",
    "Counts",
    "DamageError",
    "Error",
    "Frame",
    "Recording",
    "Sample",
    "count",
    "open",
]
