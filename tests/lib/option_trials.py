"""A pytest plugin for scripts/option_coverage.py.

With --option-uses, it notes which of perch's options each passing test uses. With --option-trials,
it runs the planned tests again, each with one option left out of perch's command lines.
"""

import contextlib
import functools
import json
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

import support
import tmux

USAGE_ERROR = 2
MEASURING = {"record", "stat", "top", "trace"}
SYSTEM_WIDE = {"all-cpus", "cpu", "uid", "cgroup", "for-each-cgroup"}


def pytest_addoption(parser):
    parser.addoption("--option-uses", type=Path)
    parser.addoption("--option-trials", type=Path)


def pytest_configure(config):
    trials = config.getoption("option_trials")
    plugin = Trials(trials) if trials else Uses(config.getoption("option_uses"))
    config.pluginmanager.register(plugin)
    plugin.intercept()


def split_options(words, table, runs_a_command):
    """A list of (option's key or None, words), with clusters such as -ag taken apart."""
    by_letter = {letter: (name or letter, value) for letter, name, value, _ in table if letter}
    by_name = {name: (name, value) for _, name, value, _ in table if name}
    parts, rest = [], list(words)
    while rest:
        word = rest.pop(0)
        if word.startswith("--"):
            name, equals, _ = word[2:].partition("=")
            key, value = by_name.get(name.removeprefix("no-"), (None, ""))
            is_joined = bool(equals)
        else:
            key, value = by_letter.get(word[1:2], (None, "")) if word[:1] == "-" else (None, "")
            is_joined = len(word) > 2
            if key and is_joined and not value:
                word, rest = word[:2], ["-" + word[2:], *rest]
        if not key and (word == "--" or runs_a_command and word not in ("record", "report")):
            return [*parts, (None, [word, *rest])]
        is_offered = value == "optional" and not runs_a_command and rest and rest[0][:1] != "-"
        takes_next = not is_joined and (value == "required" or is_offered)
        parts.append((key, [word, rest.pop(0)] if takes_next and rest else [word]))
    return parts


def watches_the_system(command, parts):
    keys = {key for key, _ in parts}
    has_target = keys & {"pid", "tid", "input"} or any(
        not key and words != ["record"] for key, words in parts
    )
    return command in MEASURING and "dry-run" not in keys and (keys & SYSTEM_WIDE or not has_target)


def end_processes_at_home(home):
    """Without an option that was to stop it, a test's workload may run for ever."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"HOME={home}".encode() in (process / "environ").read_bytes().split(b"\0"):
                os.kill(int(process.name), signal.SIGKILL)


class Interceptor:
    """Sees each command line of a test that is expected to succeed."""

    def __init__(self, folder):
        self.folder = folder
        self.tables = json.loads((folder / "options").read_text())
        self.in_shared_fixture = 0

    def append(self, name, **entry):
        with open(self.folder / name, "a") as file:
            print(json.dumps(entry), file=file)

    def rewrite(self, words, is_guest=False):
        texts = [
            word.decode(errors="replace") if type(word) is bytes else str(word) for word in words
        ]
        for at, (program, command) in enumerate(zip(texts, texts[1:]), 2):
            if Path(program).name == "perch" and command in self.tables:
                runs_a_command = command in MEASURING - {"top"}
                parts = split_options(texts[at:], self.tables[command], runs_a_command)
                changed = None if self.in_shared_fixture else self.see(command, parts, is_guest)
                if changed is not None:
                    return [*words[:at], *(word for _, some in changed for word in some)]
        return words

    def run(self, function, words, options, is_guest=False):
        changed = words if options.get("status") else self.rewrite(words, is_guest)
        if changed is words:
            return function(*words, **options)
        result = function(*changed, **{**options, "status": (0, USAGE_ERROR)})
        if result.returncode:
            pytest.skip("the other options are refused without it, which shows no effect")
        return result

    def intercept(self):
        """Tests import these functions by name, so they are replaced before any test is loaded."""
        from guest import Guest

        run, background, terminal = support.run, support.background, tmux.terminal
        execute = Guest.execute

        def run_rewritten(*words, **options):
            return self.run(run, words, options)

        def execute_rewritten(guest, *words, **options):
            return self.run(functools.partial(execute, guest), words, options, is_guest=True)

        def rewrite_text(match):
            with contextlib.suppress(ValueError):
                words = shlex.split(match[0])
                if (rewritten := self.rewrite(words)) is not words:
                    return shlex.join(rewritten) + " "
            return match[0]

        support.run, Guest.execute = run_rewritten, execute_rewritten
        support.background = lambda *words, **options: background(*self.rewrite(words), **options)
        tmux.terminal = lambda command, *more, **options: terminal(
            re.sub(r"\S+/perch [^;|&<>$]*", rewrite_text, command), *more, **options
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        """What other tests share must stay as it is."""
        is_shared = fixturedef.scope != "function"
        self.in_shared_fixture += is_shared
        yield
        self.in_shared_fixture -= is_shared


class Uses(Interceptor):
    def see(self, command, parts, _):
        self.seen.update(f"{command} {key}" for key, _ in parts if key)

    def pytest_runtest_setup(self):
        self.seen, self.start = set(), time.monotonic()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = (yield).get_result()
        for option in self.seen if call.when == "call" and report.passed else []:
            self.append(
                "uses", option=option, test=item.nodeid, seconds=time.monotonic() - self.start
            )


class Trials(Interceptor):
    """Each trial passes, and notes whether its test failed."""

    def __init__(self, folder):
        super().__init__(folder)
        self.plan = json.loads((folder / "plan").read_text())
        self.idle = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        self.trial = None

    def see(self, command, parts, is_guest):
        dropped = self.trial["option"].removeprefix(f"{command} ") if self.trial else None
        if not any(key == dropped for key, _ in parts):
            return None
        kept = [part for part in parts if part[0] != dropped]
        # A trial must not turn to watching the whole of a real machine.
        if is_guest or watches_the_system(command, parts) or not watches_the_system(command, kept):
            return kept
        if dropped in ("pid", "tid"):
            return [(dropped, [f"--{dropped}={self.idle.pid}"]), *kept]
        return None

    @pytest.fixture(autouse=True)
    def option_trial(self, request, tmp_path):
        """Its parameter is the trial's place in the plan."""
        yield
        end_processes_at_home(tmp_path)

    @pytest.hookimpl(trylast=True)
    def pytest_generate_tests(self, metafunc):
        function = metafunc.definition.nodeid
        places = [i for i, t in enumerate(self.plan) if t["test"].partition("[")[0] == function]
        if places:
            metafunc.parametrize("option_trial", places, indirect=True, ids="trial{}".format)

    def trial_of(self, item):
        place = getattr(item, "callspec", None) and item.callspec.params.get("option_trial")
        test = re.sub(r"\[trial\d+\]$|-trial\d+(?=\]$)", "", item.nodeid)
        return self.plan[place] if place is not None and self.plan[place]["test"] == test else None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = filter(self.trial_of, items)

    def is_settled(self, option):
        path = self.folder / "trials"
        done = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        return any(trial["option"] == option and trial["fails"] for trial in done)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        self.trial = self.trial_of(item)
        if self.is_settled(self.trial["option"]):
            pytest.skip("another test has shown the option's effect")
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail("it does not end"))
        signal.alarm(int(20 + 5 * self.trial["seconds"]))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call):
        report = (yield).get_result()
        if call.when == "teardown":
            signal.alarm(0)
        elif not report.passed or call.when == "call":
            self.append("trials", **self.trial, fails=report.failed)
        if report.failed:
            report.outcome = "passed" if call.when != "setup" else "skipped"
            report.longrepr = None if call.when != "setup" else ("", 0, "it failed, as it should")
