"""Writes a script that has a handler for each of a recording's tracepoints."""

import keyword
import sys
import textwrap

from perch_recording import Event, identifier, recording

COMMON = """event_name context common_cpu common_secs common_nsecs common_pid common_comm
common_callchain""".split()

OPENING = '''"""Run this with: perch script -s perf-script.py"""

import os
import sys

sys.path.append(os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")

from Core import *
from perf_trace_context import *
from Util import *


def trace_begin():
    """Called before the first sample."""


def trace_end():
    """Called after the last."""


def process_event(sample):
    """Called for each sample that is not of a tracepoint."""
    print(sample["ev_name"], sample["comm"], sample.get("symbol"), sample.get("dso"))


def trace_unhandled(event_name, context, fields):
    """Called for each tracepoint that has no handler below."""
    print(event_name, fields)
'''


def handler(event: Event) -> str:
    """Names come from the recording, so only their letters and digits go into code."""
    parameters = list(COMMON)
    for field in event.fields:
        name = identifier(field)
        while name in [*parameters, "print"] or keyword.iskeyword(name):
            name += "_"
        parameters.append(name)
    signature = textwrap.fill(
        ", ".join(parameters),
        96,
        initial_indent="    ",
        subsequent_indent="    ",
        break_long_words=False,
    )
    values = "".join(f'        f"{{{name}=}}",\n' for name in parameters[len(COMMON) :])
    return (
        f"\n\ndef {event.tracepoint}(\n{signature}\n):\n    print(\n"
        '        f"{common_secs}.{common_nsecs:09} {common_comm} {common_pid} {event_name}",\n'
        f"{values}    )\n"
    )


def write_starter() -> None:
    events = {event.tracepoint: event for event in recording.events.values() if event.tracepoint}
    try:
        with open(sys.stdout.fileno(), "w", encoding="ascii", closefd=False) as script:
            script.write(OPENING + "".join(map(handler, events.values())))
    except OSError as error:
        sys.exit(f"perch: cannot write the script: {error.strerror}")
