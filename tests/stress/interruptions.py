"""Recordings that a kill or a full disk ends, and what must be left of them."""

import glob
import os
import random
import re
import shutil
import signal
from pathlib import Path

from support import EACH_FOURTH, run

EARLIER = "earlier.data"
CALLS = 3000
MODES = {
    "plain": ["record"],
    "compressed": ["record", "-z"],
    "series": ["record", "--switch-output=100K"],
    "flight": ["record", "--overwrite"],
    "stat": ["stat", "record", "-I", "10"],
}


def command(mode, known):
    """The workload pauses, so that there are several rounds."""
    script = f"for i in 1 2 3; do {known} {4 * CALLS // 3}; sleep 0.02; done"
    buffers = [] if mode == "stat" else ["-m", "512K"]
    return [*MODES[mode], *buffers, "-e", EACH_FOURTH, "taskset", "-c", "0", "sh", "-c", script]


def prepare(perch, known):
    """A fresh folder, with an earlier recording in it."""
    if not os.path.exists(EARLIER):
        perch("record", "-N", "-o", EARLIER, "-e", EACH_FOURTH, known, 4)
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")
    shutil.copy(EARLIER, "out/perf.data")


def check_remains(perch, mode, is_whole):
    """The earlier recording is there, and the new files have all that was written, in order."""
    files = (
        sorted(glob.glob("out/perf.data.2*")) + glob.glob("out/perf.data") + glob.glob("out/*.old")
    )
    earlier = [path for path in files if Path(path).read_bytes() == Path(EARLIER).read_bytes()]
    assert len(earlier) == 1, files
    files.remove(earlier[0])
    found = []
    for path in files:
        status = 0 if is_whole or ".data.2" in path else (0, 1)
        if mode == "stat":
            result = perch.run("stat", "report", "-x,", "-i", path, status=status)
            counts = re.findall(rf"(?m)^ *[\d.]+,([^,]*),,{EACH_FOURTH}", result.stderr)
            assert counts, result.stderr
            found += [int(count) for count in counts if count.isdigit()]
        else:
            result = perch.run("script", "-F", "comm,trace", "-i", path, status=status)
            calls = re.findall(r"(?m)^ *known +pid: 0x(\w+)", result.stdout)
            assert len(calls) == len(result.stdout.splitlines())
            found += [int(number, 16) for number in calls]
        assert not result.returncode or "is incomplete" in result.stderr
    if mode == "stat":
        assert sum(found) == CALLS if is_whole else sum(found) <= CALLS
        return sum(found)
    expected = list(range(0, 4 * CALLS // 3, 4)) * 3
    assert found == (expected if is_whole else expected[: len(found)])
    return len(found)


def kill_at(perch, known, killer, mode, step):
    """Returns how many calls the files tell of, or None if the recorder outlived that step."""
    prepare(perch, known)
    share = random.Random(step).choice([0, 1, 30, 60, 99, 100])
    env = {"LD_PRELOAD": str(killer), "KILL_AT": str(step), "KILL_SHARE": str(share)}
    result = run(
        perch.path, *command(mode, known), home="out", env=env, status=(0, -signal.SIGKILL)
    )
    found = check_remains(perch, mode, is_whole=result.returncode == 0)
    return found if result.returncode else None


def fill_at(perch, known, mode, pages):
    """Records onto a disk that has so many pages free, and that also has the cache."""
    prepare(perch, known)
    size = (pages + (os.path.getsize(EARLIER) + 4095) // 4096) * 4096
    script = f"""
        mkdir -p disk && mount -t tmpfs -o size={size} none disk && cp {EARLIER} disk/perf.data
        (cd disk && HOME=$PWD exec "$@"); status=$?
        rm out/perf.data && cp -a disk/. out && exit $status"""
    words = ["unshare", "-m", "sh", "-c", script, "sh", perch.path, *command(mode, known)]
    result = run(*words, status=(0, 1))
    assert not result.returncode or "No space left on device" in result.stderr
    assert not glob.glob("out/.perch-*")
    return check_remains(perch, mode, is_whole=result.returncode == 0)
