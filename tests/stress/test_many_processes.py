"""A hundred thousand short processes. Each limit on memory fails the test if it is reached."""

import collections
import glob
import os
import re
from pathlib import Path

import pytest

from support import EACH_FOURTH, PROGRAMS, background, run

PROCESSES = 100000
LONG = {"timeout": 1800}


def test_recording_and_reporting_them(perch, capped, spawner):
    words = ["record", "--call-graph", "live", "-e", EACH_FOURTH, spawner, PROCESSES]
    log = run(*capped(96), perch.path, *words, **LONG).stderr
    lost = int((re.search(r"(\d+) samples? w", log) or [0, 0])[1])
    script = ["script", "--no-inline", "--max-stack", "2", "-F", "comm,ip,sym"]
    samples = run(*capped(256), perch.path, *script, **LONG).stdout.strip().split("\n\n")
    names = collections.Counter(tuple(sample.split()[::2]) for sample in samples)
    assert names.total() + lost == PROCESSES
    unnamed = sum(count for name, count in names.items() if "[unknown]" in name)
    assert names["spawner", "syscall", "brief"] + unnamed == names.total()
    assert unnamed <= PROCESSES / 10 * ("mappings and threads" in log)
    assert "brief" in run(*capped(255), perch.path, "report", **LONG).stdout


def test_watching_them(perch, capped, spawner):
    with background(*capped(64), "sh", "-c", f"sleep 1; exec {spawner} {PROCESSES}") as target:
        words = ["top", "--stdio", "-g", "-s", "comm,sym", "-E", "500", "-p", target.pid]
        last = run(*capped(96), perch.path, *words, **LONG).stdout.split("PerfTop")[-2]
    assert re.search(r"spawner +\[\.\] brief", last)


@pytest.mark.parametrize("options", [[], ["--switch-output"]])
def test_the_flight_recorder_stays_small(perch, capped, spawner, options):
    words = ["record", "--overwrite", *options, "-m", "64K", "-e", EACH_FOURTH]
    log = run(*capped(64), perch.path, *words, spawner, PROCESSES // 4, **LONG).stderr
    (path,) = glob.glob("perf.data*")
    assert os.path.getsize(path) < (1 + os.cpu_count()) << 20
    names = collections.Counter(perch.lines("script", "-F", "comm", "-i", path))
    assert names["spawner"] > 500 and (len(names) == 1 or "mappings and threads" in log)


def test_the_flight_recorder_releases_programs_that_have_no_samples(perch, capped, spawner):
    """Each is a new file of 200 kB, which is deleted soon after it has run."""
    Path("padding").write_bytes(bytes(200000))
    script = f"""cat {spawner} padding >program; chmod +x program; mkdir new
        for i in $(seq 3000); do cp program new/$i; new/$i; rm -f new/$((i - 100)); done
        grep RssAnon /proc/$PPID/status >memory; grep -c /new/ /proc/$PPID/maps >mapped; :"""
    words = ["record", "--overwrite", "-m", "4K", "-e", EACH_FOURTH, "sh", "-c", script]
    run(*capped(2048), perch.path, *words, **LONG)
    held = int(Path("memory").read_text().split()[1]) // 200 + int(Path("mapped").read_text())
    assert held < 1500


def test_a_recorder_that_is_stopped_again_and_again(perch, capped, spawner):
    """The two programs have their code at the same addresses, and process ids are used again."""
    source = PROGRAMS / "many_processes.c"
    for name in ("one", "two"):
        perch.compile(name, source, "-no-pie", f"-Dbrief=in_{name}")
    script = """for i in 1 2 3 4 5 6; do
        ./one 300; kill -STOP $PPID; ./two 3000; ./one 3000; kill -CONT $PPID
        sleep 1; ./two 300; done"""
    words = ["record", "--call-graph", "dwarf,256", "-e", EACH_FOURTH, "sh", "-c", script]
    log = run(*capped(256), perch.path, *words, **LONG).stderr
    assert "mappings and threads were lost" in log
    text = perch("script", "--no-inline", "--max-stack", "2", "-F", "comm,ip,sym")
    names = [sample.split()[::2] for sample in text.strip().split("\n\n")]
    truth = (["one"] * 300 + ["two"] * 3000 + ["one"] * 3000 + ["two"] * 300) * 6
    assert len(names) == len(truth)
    for index, (found, name) in enumerate(zip(names, truth)):
        was_stopped = 300 <= index % 6600 < 6300
        is_unnamed = found[0][0] == ":" and set(found[1:]) == {"[unknown]"}
        assert found == [name, "syscall", f"in_{name}"] or (was_stopped and is_unnamed), index
