"""What perch recorded on other architectures. tests/guest/make_recordings.py has the commands."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support import marked_line, share

FOLDER = Path(__file__).parent
CALLS = r"^core \(inlined\);shell \(inlined\);leaf;middle;outer;main;start;_start;$"
MACHINES = {"s390x": "s390x", "ppc64le": "ppc64le", "arm": "armv7l", "riscv64": "riscv64"}

pytestmark = pytest.mark.parametrize("guest", MACHINES)


def options(guest, name):
    """The program is put where --symfs looks for the path that it had."""
    folder = FOLDER / guest
    Path("tmp").mkdir(exist_ok=True)
    shutil.copy(folder / "chain", "tmp")
    return ["-i", shutil.copy(folder / name, "."), "--symfs", "."]


def test_stack_copies_are_unwound(perch, guest):
    words = options(guest, "stacks.data")
    stacks = perch.stacks(*words)
    assert share(stacks, "_start;$") == 100
    assert share(stacks, CALLS) > 50
    assert marked_line("chain.c", "core") in perch("script", "-F", "ip,sym,srcline", *words)
    header = perch("report", "--header", *words)
    assert f"arch : {MACHINES[guest]}\n" in header and "hostname : (none)\n" in header


def test_the_stack_copies_hold_no_environment(perch, guest):
    dump = perch("script", "-D", *options(guest, "stacks.data"))
    rows = re.findall(r"(?m)^\. +\w{4}:  ((?:\w\w )+)", dump)
    content = bytes.fromhex("".join(rows))
    assert b"/tmp/chain" in content and b"PATH=" not in content and b"HOME=" not in content


def test_a_sleep_has_its_stack_its_cause_and_its_length(perch, guest):
    words = options(guest, "waits.data")
    stacks = perch.stacks(*words)
    assert share([stack for stack in stacks if stack.startswith("core ")], CALLS) == 100
    assert "system_call;nap;start;_start;" in stacks
    text = perch("report", "--wall", "--json", "--sort", "syscall", "-g", "none", *words)
    rows = json.loads(text)["tables"][0]["rows"]
    [sleep] = [row["counts"][0] for row in rows if row["keys"]["syscall"].startswith("nanosleep")]
    assert sleep["samples"] == 1 and 0.19e9 < sleep["period"] < 0.4e9


def test_system_calls_and_tracepoints(perch, guest):
    words = ["-i", shutil.copy(FOLDER / guest / "calls.data", ".")]
    result = perch.run("trace", *words)
    text = result.stdout + result.stderr
    for call in [
        r"clock_gettime\(which_clock: THREAD_CPUTIME_ID, tp: 0x\w+\) += 0",
        r"lseek\(fd: 77, offset: -2, whence: END\) += -1 EBADF",
        r"openat\(dfd: CWD, filename: \S+, flags: RDONLY\|DIRECTORY\) += -1 ENOENT",
        r"exit_group\(",
    ]:
        assert re.search(call, text), call
    assert re.search(
        r"chain +(\d+) .* filename=./chain pid=\1 old_pid=\1\n", perch("script", *words)
    )
