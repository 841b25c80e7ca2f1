"""`perch daemon`. Every session records only a command of its own."""

import contextlib
import os
import re
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from support import run, wait_until

IDLE = "-e cpu-clock:u -m 1 --no-buildid sleep 600"
OTHER = "-e task-clock:u -m 1 --no-buildid sleep 600"
AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups".split()


def has_ended(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    return True


class Daemon:
    """One whose files are all in the test's folder, and not where perch would look by itself."""

    def __init__(self, perch):
        self.perch, self.base, self.pids = perch, perch.home / "base", []

    def configure(self, path="daemon.conf", **sessions):
        runs = "".join(f"[session-{name}]\nrun = {run}\n" for name, run in sessions.items())
        Path(path).write_text(f"[daemon]\nbase = base\n{runs}")

    def __call__(self, *words, **options):
        return self.perch("daemon", *words, "--config", "daemon.conf", **options)

    def start(self, **sessions):
        self.configure(**sessions)
        self("start")
        self.pids.append(int((self.base / "lock").read_text()))
        return self.pids[-1]

    def sessions(self):
        return {name: int(pid) for pid, name in re.findall(r"\[(\d+):(.*?)\] perch record", self())}

    def log(self):
        return (self.base / "output").read_text()


@pytest.fixture
def daemon(perch):
    daemon = Daemon(perch)
    yield daemon
    for pid in daemon.pids:
        if not has_ended(pid):
            os.kill(pid, signal.SIGTERM)
        wait_until(lambda: has_ended(pid))
    assert not daemon.pids or "Sanitizer" not in daemon.log()


def test_sessions_run_until_the_stop(perch, daemon):
    pid = daemon.start(one=IDLE, two=OTHER)
    sessions = daemon.sessions()
    assert daemon().splitlines() == [
        f"[{pid}:daemon] base: {daemon.base}",
        f"[{sessions['one']}:one] perch record {IDLE}",
        f"[{sessions['two']}:two] perch record {OTHER}",
    ]
    assert daemon("ping") == "OK   one\nOK   two\n"
    assert Path(f"/proc/{sessions['one']}/exe").samefile(perch.path)
    daemon("stop")
    assert all(map(has_ended, sessions.values()))
    assert perch.lines("evlist", "-i", "base/session-two/perf.data") == ["task-clock:u"]
    assert "no daemon is running" in perch.refusal("daemon", "--base", "base")


def test_lists(daemon):
    pid, base, own = daemon.start(one=IDLE), daemon.base, daemon.base / "session-one"
    recorder = daemon.sessions()["one"]
    assert daemon("-x").splitlines() == [
        f"{pid},daemon,{base},{base}/output,{base}/lock,0",
        f"{recorder},one,{IDLE},{own},{own}/output,{own}/control,{own}/ack,0",
    ]
    fields = daemon("--field-separator=:").splitlines()[1].split(":")
    assert len(fields) == 8 and r"cpu-clock\x3au" in fields[2]
    assert daemon("-v").splitlines()[-5:] == [
        f"  base:    {own}",
        f"  output:  {own}/output",
        f"  control: {own}/control",
        f"  ack:     {own}/ack",
        "  up:      0 minutes",
    ]


def test_signal_and_ping_one_session(perch, daemon):
    daemon.start(one=f"--switch-output {IDLE}", Two=f"--switch-output {IDLE}")
    sent = daemon("signal", "--session", "Two")  # at once, while the recorder is still starting
    assert sent == f"signal {signal.SIGUSR2:d} sent to session 'two [{daemon.sessions()['two']}]'\n"
    wait_until(lambda: list(daemon.base.glob("session-two/perf.data.*")))
    assert daemon("ping", "--session", "one") == "OK   one\n"
    assert not list(daemon.base.glob("session-one/perf.data.*"))
    assert len(daemon("signal").splitlines()) == 2
    assert daemon("ping", "--session", "absent", status=1) == "FAIL absent (not found)\n"
    assert "no session 'x'" in perch.refusal(*"daemon signal --base base --session x".split())


def test_only_changed_sessions_restart(daemon):
    daemon.start(same=IDLE, changed=IDLE, removed=IDLE)
    before = daemon.sessions()
    daemon.configure("new.conf", added=IDLE, changed=OTHER, same=IDLE)
    Path("new.conf").rename("daemon.conf")
    wait_until(lambda: list(daemon.sessions()) == ["added", "changed", "same"])
    assert daemon.sessions()["same"] == before["same"] and has_ended(before["changed"])
    assert f":changed] perch record {OTHER}" in daemon()
    wait_until(lambda: has_ended(before["removed"]))


def test_a_mistake_in_the_file_stops_nothing(daemon):
    daemon.start(one=IDLE)
    before = daemon.sessions()
    Path("daemon.conf").write_text("[daemon]\nbase = base\n[session-one\n")
    wait_until(lambda: "daemon.conf:3 is neither" in daemon.log())
    assert daemon.sessions() == before


def test_a_session_that_fails_waits_for_a_change(daemon):
    daemon.start(one="--nonsense")
    wait_until(lambda: "session 'one' exited, status=2" in daemon.log())
    assert "--nonsense" in (daemon.base / "session-one/output").read_text()
    assert daemon.sessions() == {}
    daemon.configure(one=IDLE)
    wait_until(daemon.sessions)


def test_one_daemon_to_a_folder(perch, daemon):
    pid = daemon.start()
    refusal = perch.refusal("daemon", "start", "--config", "daemon.conf")
    assert refusal == f"failed: another daemon (pid {pid}) owns {daemon.base}\n"
    daemon("stop")
    assert daemon.start() != pid


def test_a_killed_daemon_leaves_whole_recordings(perch, daemon):
    pid = daemon.start(one=IDLE)
    recorder = daemon.sessions()["one"]
    daemon("ping")
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: has_ended(recorder))
    assert perch.run("evlist", "-i", "base/session-one/perf.data").stderr == ""
    daemon.start()


def test_foreground_base_and_the_usual_file(perch):
    Daemon(perch).configure(".perfconfig", one=IDLE)
    base = "long-" * 30  # more than a socket's address has room for
    place, env = ["--base", base], {"PERF_CONFIG_NOSYSTEM": "1"}
    with perch.background("daemon", "start", "-f", *place, stdout=subprocess.PIPE, env=env) as own:
        assert f"daemon started (pid {own.pid})" in own.stdout.readline().decode()
        assert perch("daemon", "ping", *place) == "OK   one\n"
        assert "sent to session 'one" in perch("daemon", "signal", *place)
        perch("daemon", "stop", *place)
        assert own.wait() == 0 and not Path("base").exists()


@pytest.mark.optimised_only
@pytest.mark.skipif(os.geteuid() != 0, reason="needs to become another user")
def test_only_its_owner_commands_it(perch, daemon):
    pid = daemon.start()
    assert stat.S_IMODE((daemon.base / "control").stat().st_mode) == 0o600
    # By descriptors, as that user may not be able to reach this folder or the build's.
    with open(perch.path) as program, contextlib.ExitStack() as stack:
        base = os.open(daemon.base, os.O_PATH)
        stack.callback(os.close, base)
        words = [f"/dev/fd/{program.fileno()}", "daemon", "stop", "--base", f"/dev/fd/{base}"]
        options = {"status": 1, "pass_fds": (program.fileno(), base)}
        assert "only its owner" in run(*AS_NOBODY, *words, **options).stderr
        (daemon.base / "control").chmod(0o666)
        assert "did not answer" in run(*AS_NOBODY, *words, **options).stderr
    assert not has_ended(pid) and "of user 65534" in daemon.log()


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "give --base"),
        ("[daemon]\nbase = open\n", "anyone may write to it"),
        ("[daemon]\nbase = a/b\n", "No such file"),
        ("[session-a]\nrn = -a\n", "daemon.conf:2: session-a.rn is not"),
        ('[session-a "/../x"]\nrun = true\n', "is not of the form"),
        ("[session-a]\nrun = 'open\n", "unclosed quotation"),
    ],
)
def test_what_cannot_start(perch, text, message):
    Path("daemon.conf").write_text(text)
    Path("open").mkdir()
    Path("open").chmod(0o777)
    assert message in perch.refusal("daemon", "start", "--config", "daemon.conf")


def test_a_file_that_is_absent_or_anyones_is_refused(perch, daemon):
    assert "cannot read daemon.conf" in perch.refusal("daemon", "start", "--config=daemon.conf")
    daemon.configure(one=IDLE)
    Path("daemon.conf").chmod(0o666)
    assert "chmod o-w" in perch.refusal("daemon", "start", "--config=daemon.conf")
