"""The commands of programs that were written for perf, and what they rely on."""

import glob
import os
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest

from perfdata import KERNEL, SAMPLE, Event, Recording
from support import PROGRAMS, build_id, marked_line, run, share, symbols, wait_until, x86_only

CALLS = "^leaf;middle;outer;main;"
SUMMARY = r"\[ perch record: Captured and wrote .* \]\n"
# perfanno.nvim files the rows that follow under this line's event.
HEADING = r"(?m)^# Samples: \d+[KMB]? +of event 'cpu-clock'$"


@pytest.fixture(scope="module")
def app(recorder):
    return recorder.compile(
        "app", PROGRAMS / "chain.c", "-DMILLISECONDS=500", "-fno-omit-frame-pointer"
    )


@pytest.fixture(scope="module")
def profiled(recorder, app):
    """A recording with stacks and CPUs, and how many samples it has."""
    words = "record -e cpu-clock -F 500 --call-graph fp --sample-cpu -o profiled".split()
    recorder(*words, app)
    path = recorder.home / "profiled"
    return path, record_types(path).count(SAMPLE)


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


@pytest.mark.parametrize(
    "options, first_line, offset",
    [
        ("--force", r"\S+ +\d+ \[\d+\] +\d+\.\d{6}: +\d+ cpu-clock: ", True),
        ("-F +pid", r"\S+ +\d+/\d+ +\[\d+\] +\d+\.\d{6}: +\d+ cpu-clock: ", True),
        ("-F +srcline", r"\S+ +\d+ \[\d+\] +\d+\.\d{6}: +\d+ cpu-clock: ", True),
        (
            "-F comm,pid,tid,cpu,time,event,ip,sym,dso,trace",
            r"\S+ +\d+/\d+ +\[\d+\] +\d+\.\d{6}: cpu-clock: ",
            False,
        ),
    ],
)
def test_readers_of_stacks(perch, app, profiled, options, first_line, offset):
    """FlameGraph, inferno, speedscope, the Firefox Profiler and gProfiler."""
    path, count = profiled
    *samples, rest = perch("script", *options.split(), "-i", path).split("\n\n")
    assert (len(samples), rest) == (count, "")
    name = r"(\[unknown\]|\S+\+0x[0-9a-f]+)" if offset else r"([^\s+]+)"
    stacks = []
    for first, *lines in (sample.splitlines() for sample in samples):
        assert re.fullmatch(first_line, first)
        if "srcline" in options:
            lines = [line for line in lines if not line.startswith("  ")]
        frames = [re.fullmatch(rf"\t *[0-9a-f]+ {name}(?: \((\S+)\))?", line) for line in lines]
        assert all(frames) and ("srcline" in options or all(frame[2] for frame in frames))
        stacks.append("".join(f[1].split("+")[0] + ";" for f in frames if f[2] == str(app)))
    assert share(stacks, CALLS) > 85
    if "srcline" in options:
        call = rf" middle\+0x\w+ \(.*\)\n  {marked_line('chain.c', 'middle')}\n"
        assert share(samples, call) > 85


def test_readers_of_stacks_on_a_pipe_saved_to_disk(perch, app):
    run("sh", "-c", '"$0" record -e cpu-clock -g -o - "$1" | cat >saved', perch.path, app)
    assert share(perch.stacks("--no-inline", "-i", "saved"), CALLS) > 85
    assert perch("script", "-i", "saved") == perch("script", input=Path("saved").read_bytes())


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


def test_magic_trace_reads_samples(perch, app, profiled):
    path, count = profiled
    fields = "pid,tid,time,ip,sym,symoff,dso,event,period"
    text = perch("script", "--ns", "-F", fields, "-i", path)
    assert len(re.findall(r"(?m)^ *\d+/\d+ +\d+\.\d{9}: +\d+ cpu-clock: $", text)) == count
    assert re.search(rf"(?m)^\t +[0-9a-f]+ leaf\+0x[0-9a-f]+ \({re.escape(str(app))}\)$", text)


def test_bolt(perch, app):
    perch("record", "-e", "cpu-clock", "sh", "-c", f"{app}; true")
    assert f"{build_id(app)} {app}" in perch.lines("buildid-list")

    mapping = r"PERF_RECORD_MMAP2 (\d+)/\1: \[(0x\w+)\((0x\w+)\) @ (?:0x\w+|0) .*\]: r-xp "
    mappings = perch("script", "--show-mmap-events", "--no-itrace")
    ((pid, start, size),) = re.findall(rf"(?m)\d: {mapping}{re.escape(str(app))}$", mappings)
    assert "MMAP2 -1/" not in mappings and "MMAP -1/0: " in mappings
    tasks = perch("script", "--show-task-events")
    assert re.search(rf"\d: PERF_RECORD_FORK\({pid}:{pid}\):\(\d+:\d+\)\n", tasks)
    assert f"PERF_RECORD_COMM exec: app:{pid}/{pid}\n" in tasks

    samples = [line.split() for line in perch.lines("script", "-F", "pid,event,ip")]
    assert {event for _, event, _ in samples} == {"cpu-clock:"}
    offsets = [int(ip, 16) - int(start, 16) for own, _, ip in samples if own == pid]
    assert sum(0 <= offset < int(size, 16) for offset in offsets) > len(offsets) / 2

    # It asks for data addresses in any case, and knows by this that there are none.
    absent = r"Samples for '.*' event do not have ADDR attribute set. Cannot print 'addr' field."
    assert re.search(absent, perch.refusal("script", "-F", "pid,event,addr,ip"))


def test_bolt_reads_branches_and_addresses(perch):
    recording = Recording([Event("cycles:u", "ip tid time addr branches", type=0)])
    branches = [(0x401020, 0x401000, True, 3), (0x401100, 0x401010, False, 0)]
    recording.sample(ip=0x401004, addr=0x7000, branches=branches)
    recording.write()
    assert perch.lines("script", "-F", "pid,ip,brstack") == [
        "100 401004 0x401020/0x401000/M/-/-/3/ 0x401100/0x401010/P/-/-/0/"
    ]
    assert perch.lines("script", "-F", "pid,event,addr,ip") == ["100 cycles:u: 7000 401004"]


@x86_only
def test_llvm_profgen(perch, known):
    """The program itself, which finds perch under perf's name."""
    start = symbols(known)["called"]
    listing = run("objdump", "-d", "--disassemble=called", known).stdout
    end = int(re.search(r"(\w+):.*\tret", listing)[1], 16)
    listing = run("objdump", "-d", "--disassemble=main", known).stdout
    call, after = (int(at, 16) for at in re.search(r"(\w+):.*<called>\n *(\w+):", listing).groups())

    recording = Recording([Event("cycles:u", "ip tid time branches", type=0)])
    recording.mmap(
        "[kernel.kallsyms]_stext", 2**63, 4096, pid=-1, mode=KERNEL, build_id="ab" * 20
    )
    recording.mmap(known, 0x401000, 0x1000, offset=0x1000, build_id=build_id(known))
    for time in range(1, 8):
        recording.sample(ip=after, time=time, branches=[(end, after, 0, 1), (call, start, 0, 1)])
    recording.write()
    Path("perf").symlink_to(perch.path)
    profgen = Path(shutil.which("llvm-nm")).resolve().with_name("llvm-profgen")
    words = [f"--binary={known}", "--perfdata=perf.data", "--format=text", "--output=profile"]
    run(profgen, *words, env={"PATH": str(perch.home)})
    assert re.search(r"(?m)^called:\d+:7$", Path("profile").read_text())


def test_perfanno_flat(perch, profiled):
    path, count = profiled
    words = "report -g none -F sample,srcline,symbol --stdio --full-source-path -i".split()
    text = perch(*words, path)
    assert re.search(HEADING, text)
    rows = re.findall(r"(?m)^ *(\d+) +(\S.*?) +\[[.k]\] (.*)$", text)
    assert sum(int(samples) for samples, _, _ in rows) == count
    assert rows[0][1:] == (f"{PROGRAMS}/{marked_line('chain.c', 'core')}", "leaf")


@pytest.mark.parametrize("option, folder", [("", ""), ("--full-source-path", f"{PROGRAMS}/")])
def test_perfanno_call_graph(perch, profiled, option, folder):
    path, count = profiled
    words = f"report -g folded,0,caller,srcline,branch,count --no-children --stdio {option}"
    text = perch(*words.split(), "-i", path)
    assert re.search(HEADING, text)
    stacks = [stack for n, stack in re.findall(r"(?m)^(\d+) (.*)$", text) for _ in range(int(n))]
    calls = (f";{name} {folder}{marked_line('chain.c', name)}" for name in ("middle", "leaf"))
    assert len(stacks) == count and share(stacks, re.escape("".join(calls))) > 85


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
