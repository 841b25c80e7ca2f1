"""What a handler can ask of its `context`."""

from __future__ import annotations

import linecache
import os
import subprocess
from typing import NamedTuple

from perch_recording import Code, recording

__all__ = [
    "common_flags",
    "common_lock_depth",
    "common_pc",
    "perf_config_get",
    "perf_sample_insn",
    "perf_sample_srccode",
    "perf_sample_srcline",
    "perf_script_context",
    "perf_set_itrace_options",
]

_PERCH = f"/proc/{os.getppid()}/exe"


class Context(NamedTuple):
    flags: int
    preempt_count: int


perf_script_context = Context(0, 0)


def common_flags(context: Context) -> int:
    return context.flags


def common_pc(context: Context) -> int:
    return context.preempt_count


def common_lock_depth(context: Context) -> int:
    """No kernel has had it since 2.6."""
    return -1


def _sampled_code() -> Code:
    code = recording.frames[recording.sampled_frame].code
    if not code:
        raise RuntimeError("perch reads code only for a script whose own file names this function")
    return code


def perf_sample_insn(context: Context) -> bytes | None:
    return bytes.fromhex(_sampled_code().instruction) or None


def perf_sample_srcline(context: Context) -> tuple[str | None, int]:
    return _sampled_code()[:2]


def perf_sample_srccode(context: Context) -> tuple[str | None, int, str | None]:
    file, line = perf_sample_srcline(context)
    text = linecache.getline(file, line) if file and os.path.isfile(file) else ""
    return file, line, text.rstrip("\n") if text else None


def perf_set_itrace_options(context: Context, letters: str) -> int:
    """0 if they will apply, and 1 if the choice is not the script's, or was made before."""
    return int(not recording.choose_itrace(letters))


def perf_config_get(name: str) -> str | None:
    if "=" in name:  # that would set it
        return None
    told = subprocess.run([_PERCH, "config", "--", name], capture_output=True, text=True).stdout
    return told.rstrip("\n").partition("=")[2] if told else None
