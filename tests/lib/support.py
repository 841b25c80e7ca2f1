"""Running programs, and reading what perch prints."""

import base64
import contextlib
import fcntl
import hashlib
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import tempfile
import time
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
# What programs/known.c does once for each call, and once for every four.
EACH_CALL, EACH_FOURTH = "syscalls:sys_enter_getppid", "syscalls:sys_enter_getpgid"
SANITIZER_STATUS = 99
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")

# scripts/test sets PERF to the perf that scripts/fetch-perf has unpacked.
PERF = os.environ.get("PERF", "perf")
HAS_NEWEST_PERF = "PERF" in os.environ
newest_perf = pytest.mark.skipif(not HAS_NEWEST_PERF, reason="PERF does not name perf 7 or later")

CORPUS = Path(os.environ.get("PERCH_CORPUS") or ROOT.parent / "shared/corpus").absolute()


def corpus_file(name):
    """A public recording. Without it, the test is skipped."""
    __tracebackhide__ = True  # so that the skip is reported at the test
    if not (CORPUS / name).is_file():
        pytest.skip(f"needs {name} of the public recordings, whose folder PERCH_CORPUS names")
    return CORPUS / name


def environment(home, **extra):
    sanitizer = f"exitcode={SANITIZER_STATUS}:halt_on_error=1:allocator_may_return_null=1"
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "LC_ALL": "C",
        "G_SLICE": "always-malloc",
        "G_DEBUG": "fatal-warnings",
        "ASAN_OPTIONS": f"{sanitizer}:handle_sigill=1",
        "LSAN_OPTIONS": f"suppressions={ROOT}/tests/lib/lsan.supp:print_suppressions=0",
        "TSAN_OPTIONS": f"{sanitizer}:suppressions={ROOT}/tests/lib/tsan.supp",
        **extra,
    }


def run(*words, home=".", status=0, env=None, timeout=60, **options):
    """Runs a program in `home`. `status` is the one it must exit with, or a collection of them."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    home = Path(home).resolve()
    # Not a pipe, which `record` would send its recording into.
    with tempfile.TemporaryFile() as output:
        result = subprocess.run(
            [word if isinstance(word, bytes) else str(word) for word in words],
            cwd=home,
            env=environment(home, **(env or {})),
            stdout=output,
            stderr=subprocess.PIPE,
            timeout=timeout,
            **options,
        )
        output.seek(0)
        result.stdout = output.read()
    return checked(result, status)


def checked(result, status):
    """A finished program's result, as text, if it exited as it should have."""
    result.stdout = result.stdout.decode(errors="surrogateescape")
    result.stderr = result.stderr.decode(errors="surrogateescape")
    assert result.returncode in ([status] if isinstance(status, int) else status), result.stderr
    return result


@contextlib.contextmanager
def background(*words, home=".", env=None, **options):
    """A program that runs, with all that it starts, until the block ends."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
    with subprocess.Popen(
        [str(word) for word in words],
        env=environment(home, **(env or {})),
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("the condition was still false after a minute")


class ProgramStore:
    """Programs that need only the repository's files, built once for all of a run's workers."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)

    @staticmethod
    def can_hold(arguments):
        """Not if the compiler would read a file of the test's, or write a second one."""
        return all(
            word.is_relative_to(ROOT)
            if isinstance(word, Path)
            else word.startswith("-") and word != "-gsplit-dwarf"
            for word in arguments
        )

    def copy(self, command, destination):
        """As from the linker, the destination is a new inode with the time of now."""
        key = hashlib.sha256(repr(command).encode())
        for word in command:
            if isinstance(word, Path) and word.is_file():
                key.update(word.read_bytes())
        program = self.folder / key.hexdigest()
        with open(program.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not program.exists():
                run(*command, "-o", program.with_suffix(".new"), home=self.folder)
                program.with_suffix(".new").rename(program)
        destination.unlink(missing_ok=True)
        shutil.copy(program, destination)


class Perch:
    programs = None  # the ProgramStore, which conftest.py provides

    def __init__(self, build, home):
        self.build = ROOT / build
        self.path = self.build / "perch"
        self.home = home

    def run(self, *words, **options):
        return run(self.path, *words, home=self.home, **options)

    def __call__(self, *words, **options):
        return self.run(*words, **options).stdout

    def refusal(self, *words):
        """The message of a command that must fail and print nothing else."""
        result = self.run(*words, status=(1, 2))
        assert result.stdout == ""
        return result.stderr

    def record(self, *words, output="perf.data"):
        self("record", "-e", "cpu-clock:u", "-F", "2000", "-o", output, *words)
        return self.home / output

    def background(self, *words, **options):
        return background(self.path, *words, home=self.home, **options)

    def stat(self, *words, **options):
        """The rows of `stat -j`, with each count that there is as a number under "value"."""
        return stat_rows(self.run("stat", "-j", *words, **options).stderr)

    def counts(self, *words, **options):
        return {row["event"]: row["value"] for row in self.stat(*words, **options)}

    def lines(self, *words, **options):
        return content(self(*words, **options))

    def rows(self, *words):
        """The rows of the first table of `report --json`."""
        return json.loads(self("report", "--json", *words))["tables"][0]["rows"]

    def stacks(self, *words, comm=None):
        """Each sample's functions, innermost first, as "leaf;caller;"."""
        selection = ["--comms", comm] if comm else []
        samples = self("script", "-F", "ip,sym", *selection, *words).split("\n\n")
        return [
            "".join(f"{name};" for name in re.findall(r"(?m)^\t *\w+ (.*)", s))
            for s in samples
            if s.strip()
        ]

    def compile(self, output, *words, compiler="gcc"):
        flags = ["-O2", "-g", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-I", PROGRAMS]
        if self.programs.can_hold(words):
            self.programs.copy([compiler, *flags, *words], self.home / output)
        else:
            run(compiler, *flags, *words, "-o", output, home=self.home)
        return self.home / output


def content(text):
    """The lines that are neither comments nor blank, without regard to spacing."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip() and line[0] != "#"]


def quick_tests():
    """The tests of `make test-quick`, and the command that each is for."""
    lines = content((ROOT / "tests/quick.txt").read_text())
    return {test: command for command, test in map(str.split, lines)}


def stat_rows(text):
    rows = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    for row in rows:
        value = row.get("counter-value", "<")
        row["value"] = None if value.startswith("<") else float(value)
    return rows


def share(stacks, pattern):
    """The percentage of stacks that have the pattern."""
    assert len(stacks) > 30
    return 100 * sum(bool(re.search(pattern, stack)) for stack in stacks) / len(stacks)


def symbols(path):
    lines = run("llvm-nm", "--defined-only", path).stdout.splitlines()
    return {
        name: int(address, 16) for address, _, name in (line.split(maxsplit=2) for line in lines)
    }


def unpacked(data):
    """The data, and then all that is compressed or encoded in it."""
    with contextlib.suppress(zlib.error):
        data += zlib.decompress(data, zlib.MAX_WBITS | 32)
    blobs = re.findall(rb"[A-Za-z0-9+/]{200,}={0,2}", data)
    return data + b"".join(unpacked(base64.b64decode(blob)) for blob in blobs if len(blob) % 4 == 0)


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def heading(text):
    """A report's comments above its columns."""
    return text.split("\n# ....")[0]


def marked_line(source, name):
    """FILE:N, for the line of a test program that is marked "line: NAME"."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(f"{source}:{n}" for n, line in enumerate(lines, 1) if f"line: {name}" in line)


@contextlib.contextmanager
def ordinary_user(perch):
    """The words that run a command as one, and a perch in a folder that it owns."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("needs kernel.perf_event_paranoid at 2; the guests try each level")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(perch.path, folder)
        os.chown(folder, 65534, 65534)
        user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        yield user, Perch(perch.build, Path(folder))
