"""The record and stat commands of programs that were written for perf, and what they rely on."""

import glob
import os
import re
import signal
import struct
from pathlib import Path

import pytest

from support import PROGRAMS, share, wait_until

CALLS = "^leaf;middle;outer;main;"
SUMMARY = r"\[ perch record: Captured and wrote .* \]\n"


@pytest.fixture(scope="module")
def app(recorder):
    return recorder.compile(
        "app", PROGRAMS / "chain.c", "-DMILLISECONDS=500", "-fno-omit-frame-pointer"
    )


def record_types(path):
    data = Path(path).read_bytes()
    at, size = struct.unpack_from("=QQ", data, 40)
    types, end = [], at + size
    while at < end:
        kind, _, length = struct.unpack_from("=IHH", data, at)
        types.append(kind)
        at += length
    return types


def test_cargo_flamegraph(perch, app):
    words = "record -F 997 --call-graph dwarf,64000 -g -z=3 -o F sh -c".split()
    perch(*words, f"{app}; exit 3", status=3)
    assert "sample_stack_user: 64000" in perch("evlist", "-v", "-i", "F")
    assert share(perch.stacks("--force", "--no-inline", "-i", "F"), CALLS) > 85


def test_hotspot(perch, app):
    usage = perch("record", "--help")
    for option in "--aio --compression-level --sample-cpu --switch-events --control".split():
        assert option in usage
    os.mkfifo("CTL")
    os.mkfifo("ACK")
    words = (
        "record --aio -z --sample-cpu --mmap-pages 16M --switch-events -D -1 --control fifo:CTL,ACK"
    )
    perch(
        *words.split(),
        "sh",
        "-c",
        f"echo ping >CTL; head -c 5 ACK >heard; echo enable >CTL; read x <ACK; {app}",
    )
    assert Path("heard").read_bytes() == b"ack\n\0" and 81 in record_types("perf.data")
    assert "SWITCH" in perch("script", "--show-switch-events") and " leaf+" in perch("script")


def test_magic_trace(perch, recorder):
    endless = recorder.compile("endless", PROGRAMS / "chain.c", "-DMILLISECONDS=60000")
    words = "record --timestamp --per-thread --overwrite --switch-output=signal".split()
    fields = "pid,tid,time,ip,sym,symoff,dso,event,period"
    with perch.background(*words, endless) as tool:
        wait_until(lambda: os.path.exists("perf.data"))

        def snapshot_has_samples():
            before = len(glob.glob("perf.data.*"))
            tool.send_signal(signal.SIGUSR2)
            wait_until(lambda: len(glob.glob("perf.data.*")) > before)
            return before and " leaf+0x" in perch(
                "script", "--ns", "-F", fields, "-i", max(glob.glob("perf.data.*"))
            )

        wait_until(snapshot_has_samples)


def test_jmh(perch, app):
    words = "stat --log-fd 2 --field-separator , --interval-print 100 -D 1".split()
    lines = perch.run(*words, app).stderr.splitlines()
    assert len(lines) > 16 and all(
        re.fullmatch(
            r"\d+\.\d{9},([\d.]+|<not \w+>),(msec)?,[\w/-]+,\d+,[\d.]+,[\d.]*,[\w/ -]*", line
        )
        for line in lines
    )
    result = perch.run(*"record --freq 1000 --event cpu-clock --output F".split(), app)
    assert re.fullmatch(SUMMARY, result.stderr)
    result = perch.run(*"script --fields time,event,ip,sym,dso --input F".split())
    assert result.stderr == "" and re.search(r"\d: cpu-clock: +\w+ leaf \(.*app\)", result.stdout)


def test_rustc_perf(perch, app):
    events = "instructions:u,cycles:u,task-clock,faults"
    rows = [
        line.split(";") for line in perch.lines("stat", "-x;", "-e", events, "--log-fd", "1", app)
    ]
    assert all(len(row) == 7 for row in rows)
    (clock, unit, name, _, percent, *_), faults = rows[-2:]
    assert float(clock) >= 499 and (unit, name, percent) == ("msec", "task-clock", "100.00")
    assert int(faults[0]) > 0 and faults[2] == "faults"
    perch(*"record --call-graph=dwarf --output=perf --freq=299".split(), app)
    assert share(perch.stacks("--no-inline", "-i", "perf"), CALLS) > 85


@pytest.mark.parametrize(
    "options",
    ["--no-buildid --no-buildid-cache -g --call-graph=fp", "--call-graph=dwarf,65528 -F99 -k1"],
)
def test_cpython(perch, app, options):
    assert re.fullmatch(SUMMARY, perch.run("record", *options.split(), app).stderr)
    assert share(perch.stacks("--no-inline"), CALLS) > 85


def test_readers_of_the_file_meet_only_old_records(perch, app):
    perch("record", "-e", "cpu-clock", app)
    comm, exit, sample, mmap2, finished_round, finished_init = 3, 4, 9, 10, 68, 82
    types = record_types("perf.data")
    assert set(types) == {comm, exit, sample, mmap2, finished_round, finished_init}
    assert types.index(finished_init) < types.index(sample) and perch.lines("evlist") == [
        "cpu-clock"
    ]
