"""Runs a perf script on the messages of src/commands/script/languages/python_messages.h.

usage: DESCRIPTOR live|file run SCRIPT [ARGUMENT...]
       DESCRIPTOR live|file generate
"""

import contextlib
import json
import os
import select
import signal
import sys
import traceback
import types
from collections.abc import Iterator
from typing import Any

from perch_dispatch import Dispatcher
from perch_recording import recording
from perch_starter import write_starter
from perf_trace_context import perf_script_context


def messages(descriptor: int) -> Iterator[list[Any]]:
    """Yields every message but those that describe the recording, which `recording` keeps."""
    os.set_inheritable(descriptor, False)
    with open(descriptor, "rb", 1 << 16) as lines:
        for line in lines:
            for message in json.loads(line) if line.endswith(b"\n") else ():
                if not recording.consume(message):
                    yield message


def load(path: str) -> dict[str, Any]:
    sys.modules["perch_host"] = sys.modules["__main__"]
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    names = vars(script)
    names.update(__file__=path, perf_script_context=perf_script_context)
    sys.path.insert(1, os.path.dirname(os.path.abspath(path)))
    with open(path, "rb") as source:
        exec(compile(source.read(), path, "exec"), names)
    return names


def run(incoming: Iterator[list[Any]], is_live: bool) -> None:
    os.environ.setdefault("PERF_EXEC_PATH", "/usr/lib/perf-core")
    # Ctrl-C on `record | script` is for the recorder, whose end is then waited for.
    if is_live and signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(
            signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, signal.default_int_handler)
        )
    next(incoming, None)  # "ready": the events are known
    dispatcher = Dispatcher(load(sys.argv[0]))
    dispatcher.begin()
    with contextlib.suppress(KeyboardInterrupt):
        for message in incoming:
            dispatcher.dispatch(message)
    dispatcher.end()
    sys.stdout.flush()


def has_output_lost_its_reader() -> bool:
    output = select.poll()
    output.register(1, 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0))


def main() -> None:
    _, descriptor, source, task, *sys.argv = sys.argv
    incoming = messages(int(descriptor))
    try:
        if task == "generate":
            list(incoming)
            write_starter()
        else:
            run(incoming, source == "live")
    except Exception as error:
        if isinstance(error, BrokenPipeError) and has_output_lost_its_reader():
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            return
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename.startswith(sys.path[0]):
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        sys.exit(1)


main()
