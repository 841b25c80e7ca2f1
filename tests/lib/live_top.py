"""Runs top as text, and reads its refreshes."""

import contextlib
import re
import signal
import subprocess

import pytest

from support import background, content


class Top:
    def __init__(self, process):
        self.process = process

    def refreshes(self):
        """The text of each, as it comes."""
        text = ""
        for line in self.process.stdout:
            if "PerfTop:" in line and text.strip():
                yield text
                text = ""
            text += line

    def until(self, pattern):
        for _, text in zip(range(1500), self.refreshes()):
            if found := re.search(pattern, "\n".join(content(text))):
                return found
        pytest.fail(f"{pattern} did not come")


@contextlib.contextmanager
def top(perch, *words, before=()):
    command = [*before, perch.path, "top", *words]
    with background(*command, home=perch.home, stdout=subprocess.PIPE, text=True) as process:
        yield Top(process)
        process.send_signal(signal.SIGINT)
        process.stdout.read()
        assert process.wait() == 0
