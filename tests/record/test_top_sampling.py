"""The options that top shares with record."""

import re
import subprocess

import pytest

from support import PROGRAMS, background


def first_match(perch, pattern: str, *words: object) -> re.Match[str] | None:
    """In what top prints of a busy process."""
    program = perch.compile("phases", PROGRAMS / "phases.c", "-pthread")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with background(program, home=perch.home) as busy:
        command = [perch.path, "top", "-e", "cpu-clock:u", *words, "-p", busy.pid]
        with background(*command, home=perch.home, **pipes) as top:
            lines = zip(range(3000), top.stdout)
            return next(filter(None, (re.search(pattern, line) for _, line in lines)), None)


@pytest.mark.threaded
def test_an_overwritten_buffer_gives_its_latest_samples_and_counts_the_rest(perch):
    """A page holds 100 samples, and a round lasts for 500."""
    words = ["--overwrite", "-m", "1", "-c", "100000", "-d", "0.1"]
    assert first_match(perch, r"write_backward: 1", "-v", *words)
    assert first_match(perch, r"% +phases +\[\.\] early", *words)
    assert first_match(perch, r"lost: [1-9]", *words)


def test_a_filter_applies(perch):
    words = ["--filter", "ip == 0", "-d", "0.05"]
    assert first_match(perch, r"PerfTop: +(\d+) irqs", *words)[1] == "0"
