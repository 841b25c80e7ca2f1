"""A program in a terminal of its own, which tmux plays."""

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support import environment

PATIENCE = 60


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *map(str, words)]
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def lines(self):
        return [" ".join(line.split()) for line in self.text().splitlines()]

    def until(self, condition, what="the screen"):
        """Waits until the screen's lines, with single spaces, are as they should be."""
        deadline = time.monotonic() + PATIENCE
        while not condition(lines := self.lines()):
            if time.monotonic() > deadline or "status" in self.tmux("display", "-p", "#T"):
                if condition(lines := self.lines()):
                    break
                pytest.fail(f"{what} did not come:\n{self.text()}")
            time.sleep(0.02)
        return lines

    def shows(self, pattern):
        """Waits for a regular expression, and returns its match."""
        lines = self.until(lambda lines: re.search(pattern, "\n".join(lines), re.M), pattern)
        return re.search(pattern, "\n".join(lines), re.M)

    def lacks(self, pattern):
        self.until(lambda lines: not re.search(pattern, "\n".join(lines), re.M), f"no {pattern}")

    def has_rows(self, *rows):
        """Waits until these are all that is between a table's headings and the last two lines."""
        self.until(lambda lines: [line for line in lines[2:-2] if line] == list(rows), rows)

    def press(self, keys):
        """Keys as tmux names them, with spaces between."""
        for key in keys.split():
            self.tmux("send-keys", "--", key)
        return self

    def type(self, text):
        self.tmux("send-keys", "-l", text)
        return self.press("Enter")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def status(self):
        """Waits for the program to exit."""
        self.until(lambda _: "status" in self.tmux("display", "-p", "#T"), "the exit")
        return int(self.tmux("display", "-p", "#T").split()[1])


@contextlib.contextmanager
def terminal(command, size=(100, 30), **extra):
    """Runs a shell command in the current folder. Its status then goes in the pane's title."""
    variables = environment(Path.cwd(), **{"TERM": "tmux-256color", "LC_ALL": "C.UTF-8", **extra})
    inner = shlex.join(["env", "-i", *map("=".join, variables.items()), "sh", "-c", command])
    script = f"trap : INT; {inner}; printf '\\033]2;status %d\\a' $?; exec cat"
    with tempfile.TemporaryDirectory() as folder:
        pane = Terminal(f"{folder}/socket")
        pane.tmux("new", "-d", "-x", size[0], "-y", size[1], "-c", Path.cwd(), script)
        try:
            yield pane
        finally:
            pane.tmux("kill-server")
