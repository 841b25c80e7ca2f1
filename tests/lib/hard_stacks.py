"""Builds programs/hard_stacks.c, and knows the stack that each of its threads has."""

from support import PROGRAMS

COMMAND = ["./app", "./north.so", "./south.so"]
# By the thread's name.
STACKS = {
    "signal": r"^work;handler;__\w*(restore|sigreturn|sigtramp)\w*;.*raise;interrupted;main;",
    "vdso": "^((.*;)?(__)?clock_gettime[^;]*;|[^;]*@plt;)?ask_time;main;",
    "assembly": "copy;main;",
    "deep": "^work;(descend;){300}main;",
    "realigned": "^work;realigned;main;",
    "no-rules": "^work;call_without_rules;main;",
    "north": "^work;north;use_library;main;",
    "south": "^work;south;use_library;main;",
    "thread": "^work;in_thread;start_thread;",
    "child": "^work;in_child;main;",
}


def build(perch, *flags, has_frame_pointer=True):
    """`has_frame_pointer` is about the one function that has no unwind rules."""
    callback = PROGRAMS / "callback.c"
    bare = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
    bare += ["-fno-omit-frame-pointer"] * has_frame_pointer
    perch.compile("bare.o", "-c", callback, "-DNAME=call_without_rules", "-DPADDING=40", *bare)
    perch.compile("north.so", "-shared", "-fPIC", callback, "-DNAME=north", "-DPADDING=8")
    perch.compile("south.so", "-shared", "-fPIC", callback, "-DNAME=south", "-DPADDING=72")
    perch.compile("app", PROGRAMS / "hard_stacks.c", "bare.o", "-pthread", *flags)
