"""What `trace` copies with kprobes."""

import re

import pytest

from support import PROGRAMS

pytestmark = pytest.mark.optimised_only

ANYWHERE = ['write(fd: 4, buf: "heap", count: 4)', '{sa_family=AF_UNIX, sun_path="nowhere"}']
AT_RETURN = ['read(fd: 3, buf: "heap", count: 8)', "{st_mode=S_IFIFO|0600, st_size=0, ...}"]


def trace_heap(guest):
    guest.compile("structures", PROGRAMS / "structures.c")
    return guest.shell("perch trace ./structures heap 2>&1")


def test_probes_copy_from_the_heap(recent):
    text = trace_heap(recent)
    assert [part for part in ANYWHERE + AT_RETURN if part not in text] == []


def test_an_older_kernel_has_no_arguments_at_a_return(x86_64):
    text = trace_heap(x86_64)
    assert all(part in text for part in ANYWHERE)
    assert re.search(r"read\(fd: 3, buf: 0x\w+, count: 8\)", text)
