"""A caller can tell one kind of failure from another, in C and in Python."""

import errno
import os
from pathlib import Path

import pytest

from perfdata import Recording
from support import ROOT, run

CALLER = r"""
#include <errno.h>
#include <perch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void report(const char *name, const void *handle, char **error)
{
    printf("%s %d\n", name, handle ? 0 : errno);
    if (!handle)
        free(*error);
}

int main(int argc, char **argv)
{
    char *error;
    for (int i = 1; i < argc; i++)
        report(argv[i], perch_recording_open(argv[i], 0, &error), &error);
    report("flags", perch_recording_open("whole", 1u << 30, &error), &error);
    report("syntax", perch_counters_open("{cs", &error), &error);
    report("event", perch_counters_open("nonsense", &error), &error);
    report("tool", perch_counters_open("duration_time", &error), &error);
    report("process", perch_stream_open("cs", (1 << 22) + 1, &error), &error);
    printf("unasked %d\n", perch_recording_open("absent", 0, NULL) ? 0 : errno);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    report("descriptors", perch_recording_open("whole", 0, &error), &error);
}
"""


@pytest.fixture
def files(perch) -> list[str]:
    """Root can read anything, so its refusal is of a file that belongs to another user."""
    recording = Recording()
    recording.sample()
    for name in "whole", "refused":
        recording.write(name)
    Path("header").write_bytes(Path("whole").read_bytes()[:40])
    Path("text").write_text("This is no recording. " * 20)
    Path("loop").symlink_to("loop")
    if os.geteuid() == 0:
        os.chown("refused", 65534, 65534)
    else:
        os.chmod("refused", 0)
    return ["absent", "refused", "header", "text", "loop"]


@pytest.mark.optimised_only
def test_kinds_in_c(perch, files):
    Path("caller.c").write_text(CALLER)
    run("gcc", "caller.c", f"-I{ROOT}/include", f"-L{perch.build}", "-lperch", "-o", "caller")
    lines = run("./caller", *files, "whole", env={"LD_LIBRARY_PATH": str(perch.build)}).stdout
    kinds = {name: int(kind) for name, kind in map(str.split, lines.splitlines())}
    assert kinds == {
        "absent": errno.ENOENT,
        "refused": errno.EACCES,
        "header": errno.EBADMSG,
        "text": errno.EBADMSG,
        "loop": errno.EIO,
        "whole": 0,
        "flags": errno.ENOTSUP,
        "syntax": errno.EINVAL,
        "event": errno.ENOENT,
        "tool": errno.ENOTSUP,
        "process": errno.ENOENT,
        "unasked": errno.ENOENT,
        "descriptors": errno.ENOSPC,
    }


def test_exceptions_in_python(python, files):
    text = python(
        f"""
        import perch, resource
        def report(call, argument):
            try:
                call(argument).__enter__()
            except perch.Error as error:
                classes = type(error).__mro__
                print(*(each.__name__ for each in classes[: classes.index(OSError)]))
                assert error.args == (str(error),)
        for path in {files}:
            report(perch.open, path)
        report(perch.count, "{{cs")
        report(perch.count, "duration_time")
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        report(perch.open, "whole")
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)"""
    )
    assert text.splitlines() == [
        "NotFoundError Error FileNotFoundError",
        "PermissionDeniedError Error PermissionError",
        "DamageError Error",
        "DamageError Error",
        "Error",
        "InvalidError Error",
        "UnsupportedError Error",
        "ExhaustedError Error",
    ]
