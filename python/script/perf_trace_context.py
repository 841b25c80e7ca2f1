"""What a handler can ask of its `context`."""

from typing import NamedTuple

__all__ = ["common_flags", "common_lock_depth", "common_pc"]


class Context(NamedTuple):
    flags: int
    preempt_count: int


def common_flags(context: Context) -> int:
    return context.flags


def common_pc(context: Context) -> int:
    return context.preempt_count


def common_lock_depth(context: Context) -> int:
    """No kernel has had it since 2.6."""
    return -1
