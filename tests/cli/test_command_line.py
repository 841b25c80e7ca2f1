"""Commands, options, and perch's manners on terminals and pipes."""

import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from perfdata import Event, Recording
from support import ROOT, build_id, environment, run

COMMANDS = sorted(
    path.parent.name.replace("_", "-") for path in ROOT.glob("src/commands/*/meson.build")
)
DOCUMENTED = [name for name in COMMANDS if name not in ("version", "help")]


@pytest.fixture
def recording(perch):
    recording = Recording([Event(fields="ip tid time period")])
    for moment in range(1, 20001):
        recording.sample(time=moment)
    recording.write()
    return recording


@pytest.mark.parametrize("command", COMMANDS)
def test_help(perch, command):
    assert f"\n  {command} " in perch() and perch() == perch("--help")
    assert perch("help", command) == perch(command, "-h")
    assert perch(command, "--help").startswith(f"usage: perch {command}")


@pytest.mark.parametrize("command", DOCUMENTED)
def test_the_manual_has_every_option(perch, command):
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    options = re.findall(r"(?m)^  (?:-\w, | {4})--([\w-]+)", perch("help", command))
    assert (
        options
        and [name for name in options if not re.search(rf"--(\[no-\]|no-)?{name}\b", manual)] == []
    )


def test_only_a_true_and_unambiguous_prefix_is_a_command(perch):
    assert re.fullmatch(r"perch version \d+\.\d+\.\d+\n", perch("v"))
    assert perch("--version") == perch("version")
    assert perch("help", "rec") == perch("rec", "-h") == perch("record", "-h")
    assert "could be record or report" in perch.refusal("re")
    for wrong in "recport", "records", "":
        assert f"'{wrong}' is not a perch command" in perch.refusal(wrong)


@pytest.mark.parametrize(
    "words, cause",
    [
        ("report --nonsense", "--nonsense is not supported"),
        ("report -Z", "-Z is not supported"),
        ("report --sort", "--sort needs a value"),
        ("report --json=yes", "--json takes no value"),
        ("report --sym x", "could be any of"),
        ("script extra", "no script is named 'extra'"),
        ("script perf.data", "name a recording with -i"),
        ("evlist extra", "unexpected argument 'extra'"),
        ("script -F nonsense", "unknown field 'nonsense'"),
        ("script -F comm,+ip", "cannot be mixed"),
        ("script -F nonsense:comm", "unknown kind"),
        (
            "script -F ip,addr",
            "Samples for 'cpu-clock' event do not have ADDR attribute set. "
            "Cannot print 'addr' field.",
        ),
        ("script --cpu 0", "--sample-cpu"),
    ],
)
def test_refusals_name_the_cause(perch, recording, words, cause):
    assert cause in perch.refusal(*words.split())


def test_fields_by_kind_of_event(perch):
    fields = "ip tid time period id"
    recording = Recording([Event("soft", fields, 1), Event("hard", fields, 2, type=0)])
    recording.sample(0, time=1, period=5)
    recording.sample(1, time=2, period=6)
    recording.write()
    assert perch.lines("script", "-F", "event,period", "-F", "hw:-period") == ["5 soft:", "hard:"]
    assert perch.lines("script", "-F", "event", "-F", "sw:") == ["hard:"]


def test_the_build_id_of_a_binary_and_of_the_kernel(perch, perf):
    assert perch("buildid-list", "-i", perch.path) == build_id(perch.path) + "\n"
    assert perch("buildid-list", "-k") == perf("buildid-list", "-k")


@pytest.mark.threaded
@pytest.mark.parametrize("disposition", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_closed_pipe_ends_script_quietly(perch, recording, disposition):
    process = subprocess.Popen(
        [perch.path, "script", "-i", "perf.data"],
        env=environment(perch.home),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition),
    )
    assert b"cpu-clock" in process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == b"" and process.wait() in (0, -signal.SIGPIPE)


def test_output_that_cannot_be_written_is_an_error(perch, recording):
    assert "No space left" in run("sh", "-c", '"$0" script >/dev/full', perch.path, status=1).stderr


def on_terminal(perch, *words, feed=(), **env):
    """What a terminal shows. `feed` goes to standard input, with a pause after each piece."""
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [perch.path, *words],
        env=environment(perch.home, **env),
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)
    for piece in feed:
        process.stdin.write(piece)
        process.stdin.flush()
        time.sleep(0.4)
    process.stdin.close()
    shown = b""
    try:
        while piece := os.read(screen, 65536):
            shown += piece
    except OSError:  # how a terminal says that its other end has closed
        os.close(screen)
    assert process.wait() == 0
    return shown.decode()


def test_a_terminal_gets_a_pager_and_colour(perch, recording):
    command = ["report", "-i", "perf.data"]
    assert "paged # Samples" in on_terminal(perch, *command, PAGER="sed 's/^/paged /'")
    assert "paged" not in on_terminal(perch, "--no-pager", *command, PAGER="sed 's/^/paged /'")
    assert "\x1b[31m" in on_terminal(perch, *command, PAGER="cat")
    assert "\x1b" not in on_terminal(perch, *command, PAGER="cat", NO_COLOR="1")
    assert on_terminal(perch, "script", "-i", "perf.data", PERF_PAGER="head -1").count("\n") == 1


def test_paginate_overrides_the_setting(perch, recording):
    perch("config", "pager.report=false")
    command = ["report", "-i", "perf.data"]
    assert "paged" not in on_terminal(perch, *command, PAGER="sed 's/^/paged /'")
    assert "paged" in on_terminal(perch, "-p", *command, PAGER="sed 's/^/paged /'")


def test_folders_named_before_the_command(perch):
    os.makedirs("root/scripts/python/bin")
    (perch.home / "root/scripts/python/bin/mine-report").touch()
    assert perch.lines("--exec-path=root", "script", "-l")[-1].strip() == "mine"
    perch("--buildid-dir", perch.home / "cache", "buildid-cache", "-a", "/bin/true")
    assert os.listdir("cache/.build-id") and not os.path.exists(".debug")


def test_long_work_shows_progress_and_clears_it(perch):
    recording = Recording()
    recording.sample(time=1)
    recording.round()
    feed = [recording.as_pipe()] + [recording.data()] * 4
    progress, report = on_terminal(perch, "report", feed=feed, PAGER="cat").split("#", 1)
    assert "\rReading" in progress and progress.endswith("\r\x1b[K") and "Reading" not in report


@pytest.mark.optimised_only
def test_make_profile_prints_a_profile(perch):
    Path("build").symlink_to(perch.build)
    perch.compile("my app", ROOT / "tests/programs/chain.c")
    result = run(ROOT / "scripts/profile", env={"PROFILE_COMMAND": "'./my app'; exit 3"}, status=3)
    assert re.search(r"middle.* > leaf.* > shell", " ".join(result.stdout.split()))
    assert len((result.stdout + result.stderr).splitlines()) <= 41


@pytest.mark.optimised_only
def test_make_profile_never_shows_an_earlier_recording(perch, recording):
    Path("build").symlink_to(perch.build)
    Path("perf.data.old/in-the-way").mkdir(parents=True)
    result = run(ROOT / "scripts/profile", env={"PROFILE_COMMAND": "exec sleep 100"}, status=1)
    assert "elapsed" not in result.stdout and "cannot keep the earlier" in result.stdout


def test_options_before_the_command(perch, recording):
    perch("config", "pager.evlist=false")
    assert "paged" not in on_terminal(perch, "evlist", "-i", "perf.data", PAGER="sed 's/^/paged /'")
    assert "paged" in on_terminal(
        perch, "-p", "evlist", "-i", "perf.data", PAGER="sed 's/^/paged /'"
    )
    assert perch("--no-pager", "--version") == perch("version")
    assert "give -v after" in perch.refusal("--debug", "verbose=2", "report")
    assert "--nonsense is not supported" in perch.refusal("--nonsense", "report")
