"""Addresses that a JIT uses again, and numbers that processes do. No sample gets another's name."""

import collections
import os
import random
import re
import struct
from pathlib import Path

import pytest

from jitdump import Jitdump
from perfdata import Event, Recording
from support import PROGRAMS, background, content, heading, run, wait_until, x86_only

pytestmark = x86_only
RECORD = ["record", "-q", "-e", "cpu-clock:u", "-F", "1000"]
FIELDS = ["-F", "comm,ip,sym,symoff"]
NAMES = ["one", "two", "three"]


@pytest.fixture(scope="module")
def reuse(recorder):
    return recorder.compile("reuse", PROGRAMS / "jit_reuse.c")


@pytest.fixture(autouse=True)
def no_map_is_left(perch):
    yield
    if os.path.islink(perch.home / "list"):
        (perch.home / "list").resolve().unlink(missing_ok=True)


def named(text):
    """How many samples in the program's code each function got. All must have been its own."""
    counts = collections.Counter()
    for comm, name in re.findall(r"(\w+)\s+1000000\w (\[unknown\]|\w+(?=\+0x\w\b))", text):
        assert name in (comm, "[unknown]")
        counts[name] += 1
    return counts


def are_all_named(text, names=NAMES):
    counts = named(text)
    return all(counts[name] > 40 for name in names)


@pytest.mark.threaded
@pytest.mark.parametrize("options", ["", "-g", "-z", "--overwrite"])
def test_each_sample_has_the_name_of_its_time(perch, perf, reuse, options):
    perch(*RECORD, "-o", "perf.data", *options.split(), reuse, "prompt", *NAMES)
    assert "three" in perf("script", "-F", "comm,ip,sym")
    os.remove(os.readlink("list"))
    assert are_all_named(perch("script", *FIELDS, "--max-stack", "1"))
    rows = {row["keys"]["symbol"] for row in perch.rows("-s", "sym")}
    assert rows >= set(NAMES)


def test_an_archive_has_the_times(perch, reuse):
    perch(*RECORD, "-o", "perf.data", reuse, "prompt", *NAMES)
    perch("archive")
    perch("buildid-cache", "-P")
    assert are_all_named(perch("script", *FIELDS, "-i", "perf.data.tar.zst"))


@pytest.mark.parametrize("writer", ["buffered", "rewritten"])
def test_lines_that_come_after_their_code(perch, reuse, writer):
    perch(*RECORD, "-o", "perf.data", reuse, writer, *NAMES)
    counts = named(perch("script", *FIELDS))
    assert counts["three"] > 40 and counts["[unknown]"] > 40
    assert "does not list one function for that code at that time" in heading(perch("report"))


@pytest.mark.threaded
@pytest.mark.parametrize("writer, listed", [("once", "two"), ("early", "one")])
def test_a_map_that_is_written_once_names_only_the_code_of_then(perch, reuse, writer, listed):
    perch(*RECORD, "-o", "perf.data", reuse, writer, "one", "two")
    counts = named(perch("script", *FIELDS))
    assert counts[listed] > 250 and counts["[unknown]"] > 250
    assert "give node --perf-prof" in heading(perch("report"))


def map_log(*entries):
    return b"\0PERCHM1" + b"".join(
        struct.pack("<QQII", after, by, flags, len(text)) + text
        for after, by, flags, text in entries
    )


def test_a_late_map_of_code_that_could_not_be_watched(perch, reuse):
    perch(*RECORD, "-o", "perf.data", reuse, "prompt", "one")
    (copy,) = Path(".debug").glob("tmp/*/*/jit")
    copy.write_bytes(map_log((1, 2, 0, b"10000000 10 one\n"), (0, 0, 1 << 6, b"")))
    assert "its names are uncertain" in perch.run("report").stderr


@pytest.mark.parametrize("kind, is_named", [(b"JS:*", True), (b"", False)])
def test_only_v8_is_known_to_list_code_before_it_runs(perch, reuse, kind, is_named):
    perch(*RECORD, "-o", "perf.data", reuse, "prompt", "one")
    times = re.findall(r"(\d+)\.(\d{9}): +1000000\w\b", perch("script", "--ns", "-F", "time,ip"))
    last = int("".join(times[-1]))
    (copy,) = Path(".debug").glob("tmp/*/*/jit")
    line = b"10000000 10 " + kind
    copy.write_bytes(map_log((1, 2, 0, line + b"one\n"), (last + 1, last + 2, 0, line + b"two\n")))
    assert (not re.search(r"1000000\w \[unknown", perch("script", "-F", "ip,sym"))) == is_named


@pytest.mark.parametrize(
    "form", ["| {perch} script {fields}", ">saved; {perch} script {fields} -i saved"]
)
def test_through_a_pipe(perch, reuse, form):
    then = form.format(perch=perch.path, fields=" ".join(FIELDS))
    command = f"{perch.path} {' '.join(RECORD)} -o - {reuse} prompt {' '.join(NAMES)} {then}"
    result = run("sh", "-c", command)
    assert are_all_named(result.stdout) and result.stderr == ""


def test_after_the_recorder_is_killed(perch, reuse):
    with perch.background(*RECORD, "-o", "perf.data", reuse, "prompt", *NAMES, "-") as recorder:
        wait_until(lambda: os.path.exists("waiting"))
        wait_until(lambda: perch("script", "-F", "comm", status=(0, 1, 3)).count("three") > 150)
        recorder.kill()
    os.remove(os.readlink("list"))
    assert are_all_named(perch("script", *FIELDS, status=(0, 1, 3)))


def test_the_files_of_a_series_share_one_copy(perch, reuse):
    perch(*RECORD, "-o", "perf.data", "--switch-output=100ms", reuse, "prompt", *NAMES)
    os.remove(os.readlink("list"))
    files = sorted(perch.home.glob("perf.data.*"))
    assert are_all_named("".join(perch("script", *FIELDS, "-i", file) for file in files))
    assert len(files) > 2 and perch("buildid-cache", "-l").count(".map") == 1


def test_without_times_a_reused_address_has_no_name(perch, perf, reuse):
    perf(*RECORD, "--no-bpf-event", "-o", "perf.data", reuse, "prompt", "one", "two")
    assert set(named(perch("script", *FIELDS))) == {"[unknown]"}
    assert "lists several functions there and has no times" in heading(perch("report"))


def test_lines_that_are_added_after_the_recording(perch, reuse):
    with background(reuse, "prompt", "one", "-", "two", "-") as program:
        wait_until(lambda: os.path.exists("waiting"))
        perch(*RECORD, "-o", "perf.data", "-p", program.pid, "sleep", "0.3")
        Path("go").touch()
        program.wait()
    assert are_all_named(perch("script", *FIELDS), ["one"])


ONE_AFTER_THE_OTHER = "start one; start two; true"
# The line of "three" is written over unread, and its samples must not be named "one".
UNSEEN_BY_THE_RECORDER = """run() { start "$@" & until rm waiting 2>&-; do sleep 0.01; done; }
    run one - three; kill -STOP $PPID; touch go; wait; rm go
    run two -; kill -CONT $PPID; sleep 0.3; touch go; wait"""


@pytest.mark.alone
@pytest.mark.parametrize(
    "both", [ONE_AFTER_THE_OTHER, UNSEEN_BY_THE_RECORDER], ids=["seen", "late"]
)
def test_two_processes_with_one_number(perch, perf, reuse, both):
    pid = os.getpid()  # /tmp is shared, and no other process has a map of this number
    start = f'{perch.compile("with_pid", PROGRAMS / "with_pid.c")} {pid} {reuse} prompt'
    Path("both").write_text(both.replace("start", start))
    inside = ["unshare", "-pf", "--mount-proc", "sh", "-ec"]
    script = f'"$0" script {" ".join(FIELDS)}'
    record = f'"$0" {" ".join(RECORD)} -o perf.data sh both; {script}'
    assert are_all_named(run(*inside, record, perch.path).stdout, ["one", "two"])
    assert os.readlink("list") == f"/tmp/perf-{pid}.map"


def test_one_map_for_two_processes_names_neither(perch):
    os.mkdir("tmp")
    Path("tmp/perf-100.map").write_text("1000 10 of_the_second\n")
    recording = Recording()
    for time in 10, 20:
        recording.fork(100, 1, time=time)
        recording.mmap("//anon", 0x1000, 0x1000, time=time + 1)
        recording.sample(time=time + 2, ip=0x1000)
    report = perch("report", "--symfs", ".", "-i", recording.write())
    assert "of_the_second" not in report and "several processes had that number" in report


def test_top_with_samples_that_come_after_the_next_line(perch, reuse):
    """top refreshes more often than it drains its rings."""
    top = ["top", "--stdio", "-e", "cpu-clock:u", "-d", "0.01", "-z", "-s", "comm,sym"]
    with background(reuse, "prompt", "one", "-", *NAMES[1:], *NAMES) as program:
        wait_until(lambda: os.path.exists("waiting"))
        with open("out", "w") as out, perch.background(*top, "-p", program.pid, stdout=out) as live:
            wait_until(lambda: "[.] one" in Path("out").read_text())
            Path("go").touch()
            program.wait()
            live.wait()
    rows = re.findall(r"(\w+) +\[\.\] (one|two|three)", Path("out").read_text())
    assert all(comm == name for comm, name in rows)


def test_top_keeps_the_samples_of_earlier_code(perch, reuse):
    with background(reuse, "prompt", "one", "-", "two", "three") as program:
        wait_until(lambda: os.path.exists("waiting"))
        top = ["top", "--stdio", "-e", "cpu-clock:u", "-d", "0.1", "-s", "comm,sym"]
        with open("out", "w") as out, perch.background(*top, "-p", program.pid, stdout=out) as live:
            wait_until(lambda: Path("out").read_text().count("[.] one") > 2)
            Path("go").touch()
            program.wait()
            live.wait()
    text = Path("out").read_text()
    rows = re.findall(r"(\w+) +\[\.\] (one|two|three)", text)
    assert all(comm == name for comm, name in rows)
    assert re.search(r"\[\.\] (two|three)[\s\S]*\[\.\] one", text)


@pytest.mark.parametrize(
    "lines, kept", [([], 60), ([(0, b"a.js", 1)], 30), ([(0, b"a.js", 1)], 80)]
)
def test_code_whose_record_is_cut_does_not_get_the_name_before(perch, lines, kept):
    dump = Jitdump()
    dump.load(10, 0x10000, "before")
    whole = len(dump.data)
    dump.load(30, 0x10000, "newest", 1, lines=lines)
    Path("jit-100.dump").write_bytes(dump.data[: whole + kept])
    recording = Recording([Event(flags="sample_id_all use_clockid", clock=1)])
    recording.mmap(perch.home / "jit-100.dump", 0x1000, 0x1000, time=1)
    recording.mmap("//anon", 0x10000, 0x1000, time=2)
    for time in 20, 40:
        recording.sample(time=time, ip=0x10010)
    shown = perch("script", "-F", "ip,sym", "-i", recording.write())
    assert content(shown) == ["10010 before", "10010 [unknown]"]


def rounds_named(text):
    """How many of churn.js's functions have samples. The last must, and none another's."""
    pairs = set(re.findall(r"(?m)^ *(round\d+) .*\W(round\d+)_", text))
    assert all(comm == name for comm, name in pairs) and ("round11", "round11") in pairs
    return len(pairs)


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node_that_reuses_its_code_and_is_killed(perch, flag):
    """Only what is in its buffer tells of the last function in its dump."""
    node = ["node", "--expose-gc", "--no-turbo-inlining", flag, PROGRAMS / "churn.js"]
    perch(*RECORD, "-o", "perf.data", *node, status=(0, 128 + 9, -9))
    result = perch.run("script", "-F", "comm,pid,ip,sym")
    Path(f"/tmp/perf-{result.stdout.split()[1]}.map").unlink(missing_ok=True)
    assert rounds_named(result.stdout) > 5 and result.stderr == ""


def test_a_dump_that_grows_behind_a_pipe(perch):
    node = f"node --expose-gc --no-turbo-inlining --perf-prof {PROGRAMS}/churn.js"
    record = f"{perch.path} {' '.join(RECORD)} -o - {node}"
    result = run("sh", "-c", f"{record} | {perch.path} script -F comm,ip,sym")
    assert rounds_named(result.stdout) > 5 and "warning" not in result.stderr


def test_a_flight_recorder_caches_no_map_without_samples(perch, reuse):
    script = f"{reuse} prompt; rm $(readlink list); {reuse} prompt one"
    perch(*RECORD, "-o", "perf.data", "--overwrite", "sh", "-c", script)
    os.remove(os.readlink("list"))
    assert are_all_named(perch("script", *FIELDS), ["one"])
    assert perch("buildid-cache", "-l").count(".map") == 1


def test_the_map_of_an_earlier_process_with_that_number_is_not_used(perch):
    perch.compile("app", PROGRAMS / "unnamed_jit.c", "-static")
    os.makedirs("jail/tmp")
    os.rename("app", "jail/app")
    Path("jail/tmp/perf-1.map").write_text("0 7fffffffffff stale\n")
    os.utime("jail/tmp/perf-1.map", (1, 1))
    perch.record("unshare", "-pf", "chroot", "jail", "/app")
    report = perch("report")
    assert "stale" not in report and "wrote no map or dump" in report


def test_no_damage_to_the_copy_of_a_map_does_harm(perch, reuse):
    perch("record", "-e", "cpu-clock:u", "-F", "100", "-o", "perf.data", reuse, "rewritten", *NAMES)
    (copy,) = Path(".debug").glob("tmp/*/*/jit")
    whole, samples = copy.read_bytes(), len(perch.lines("script"))
    generator = random.Random(1)
    for _ in range(25):
        data = bytearray(whole)
        for _ in range(3):
            data[generator.randrange(8, len(data))] = generator.choice(b"\0\1\x1f\xff f\n")
        copy.write_bytes(data[: generator.choice([len(data), generator.randrange(len(data))])])
        assert len(perch.lines("script")) == samples
