"""report --latency and --parallelism: samples weighed by how few threads were running."""

import json
import os
import random
import re
import struct
from dataclasses import replace
from pathlib import Path

import pytest

from perfdata import COMM, EXIT, IN_USER, KERNEL, LOST, Event, Recording, padded
from support import PERF, PROGRAMS, content, newest_perf, run

ITRACE_START, SWITCH, SWITCH_CPU_WIDE = 12, 14, 15
IS_OUT = IS_EXEC = 1 << 13
IS_PREEMPTED = 1 << 14
FIELDS = "identifier ip tid time period chain"
SWITCHING = Event("cpu-clock", FIELDS, flags="sample_id_all context_switch")
WAITING = [
    Event("cpu-clock", FIELDS),
    Event("offcpu-time", FIELDS, id=2, config=10),
    Event("runqueue-time", FIELDS, id=3, config=10),
]
NAMES = "main serial parallel a b c idle".split()
SLEEP, QUEUE = 1, 2


class Schedule:
    """A recording of process 100, in which each step is 10 ns after the last."""

    def __init__(self, *events):
        self.recording = Recording(list(events or [SWITCHING]))
        for tid in range(100, 116):
            self.recording.comm("app", tid=tid)
        self.recording.mmap("//anon", 0x10000, 0x1000)
        self.time = 1000
        os.makedirs("tmp", exist_ok=True)
        lines = (f"{0x10000 + 0x10 * i:x} 10 {name}\n" for i, name in enumerate(NAMES))
        Path("tmp/perf-100.map").write_text("".join(lines))

    def tick(self):
        self.time += 10
        return self.time

    def sample(self, tid, name, count=1, period=1000, **values):
        chain = [0x10008 + 0x10 * NAMES.index(each) for each in (name, "main")]
        for _ in range(count):
            self.recording.sample(
                ip=chain[0],
                chain=[IN_USER, *chain],
                tid=tid,
                time=self.tick(),
                period=period,
                **values,
            )

    def switch(self, tid, misc=0):
        self.recording.side(SWITCH, b"", misc, tid=tid, time=self.tick())

    def switch_cpu(self, cpu, leaving, coming):
        for tid, misc in ((leaving, IS_OUT), (coming, 0)):
            self.recording.side(SWITCH_CPU_WIDE, bytes(8), misc, tid=tid, cpu=cpu, time=self.tick())

    def wait(self, tid, since, event=QUEUE):
        """Ends a wait."""
        self.sample(tid, "idle", period=self.time + 10 - since, event=event)

    def exit(self, tid):
        body = struct.pack("iiiiQ", 100, 1, tid, 1, self.tick())
        self.recording.side(EXIT, body, tid=tid, time=self.time)

    def write(self):
        self.recording.write()


def with_switches(period=1000):
    """30 samples on one thread, and 120 on four: each phase takes half of the time."""
    schedule = Schedule()
    for tid in range(100, 104):
        schedule.switch(tid)
    for tid in range(100, 104):
        schedule.sample(tid, "parallel", 30, period)
    schedule.switch(101, IS_OUT)
    schedule.switch(102, IS_OUT | IS_PREEMPTED)
    schedule.exit(103)
    schedule.sample(100, "serial", 30, period)
    schedule.write()
    return schedule


def with_waits():
    """The same, as --off-cpu records it."""
    schedule = Schedule(*WAITING)
    for tid in range(100, 104):
        schedule.wait(tid, since=1000)
    for tid in range(100, 104):
        schedule.sample(tid, "parallel", 30)
    left_at = schedule.tick()
    schedule.exit(103)
    schedule.sample(100, "serial", 10)
    schedule.wait(101, left_at, SLEEP)
    woken_at = schedule.time
    for _ in range(20):
        schedule.sample(100, "serial")
        schedule.recording.round()
    schedule.wait(101, woken_at)
    schedule.wait(102, left_at)
    schedule.write()
    return schedule


def table(perch, *words):
    """The headings of the columns, and the rows."""
    text = perch("report", "--symfs", ".", "-g", "none", *words)
    return [" ".join(re.search(r"# (.*)\n# \.\.", text)[1].split()), *content(text)]


def levels(perch, *words):
    """The number of samples, by function and parallelism."""
    rows = perch.rows("--symfs", ".", "--no-children", "-s", "sym,parallelism", *words)
    return {tuple(row["keys"].values()): row["counts"][0]["samples"] for row in rows}


@pytest.mark.parametrize("write", [with_switches, with_waits, lambda: with_switches(period=1)])
def test_a_serial_phase_weighs_more(perch, write):
    write()
    assert table(perch, "--latency", "--no-children", "-s", "sym") == [
        "Latency Overhead Symbol",
        "50.00% 80.00% [.] parallel",
        "50.00% 20.00% [.] serial",
    ]
    assert levels(perch) == {("parallel", 4): 120, ("serial", 1): 30}


@pytest.fixture
def mostly_serial(perch):
    """By latency, `serial` has 60%; by overhead, 27.27%."""
    schedule = with_switches()
    schedule.sample(100, "serial", 15)
    schedule.write()
    return schedule


@pytest.mark.parametrize(
    ("words", "headings", "first"),
    [
        ("-s sym", "Overhead Symbol", "72.73% [.] parallel"),
        ("--latency -s sym", "Latency Overhead Symbol", "60.00% 27.27% [.] serial"),
        ("-s lat,sym", "Latency Overhead Symbol", "60.00% 27.27% [.] serial"),
        ("--latency -s overhead,sym", "Latency Overhead Symbol", "40.00% 72.73% [.] parallel"),
        ("-F latency,sym", "Latency Symbol", "60.00% [.] serial"),
        ("-F +latency -s sym", "Overhead Latency Symbol", "72.73% 40.00% [.] parallel"),
        ("-s parallelism", "Overhead Latency Parallelism", "72.73% 40.00% 4"),
        ("--parallelism 1-3,8 -s sym", "Overhead Latency Symbol", "27.27% 60.00% [.] serial"),
        (
            "--parallelism 4 --percentage relative -s sym",
            "Overhead Latency Symbol",
            "100.00% 100.00% [.] parallel",
        ),
    ],
)
def test_columns_and_order(perch, mostly_serial, words, headings, first):
    assert table(perch, "--no-children", *words.split())[:2] == [headings, first]


def test_children_and_limits_go_by_latency(perch, mostly_serial):
    assert table(perch, "--latency", "-s", "sym", "--percent-limit", "50") == [
        "Latency Children Latency Self Symbol",
        "100.00% 100.00% 0.00% 0.00% [.] main",
        "60.00% 27.27% 60.00% 27.27% [.] serial",
    ]
    assert table(perch, "-F", "latency_children,sym")[1] == "100.00% [.] main"


def test_call_graphs_go_by_latency(perch, mostly_serial):
    report = ["report", "--symfs", ".", "--latency", "-s", "comm"]
    assert re.findall(r"--([\d.]+)%--(\w+)", perch(*report)) == [
        ("60.00", "serial"),
        ("40.00", "parallel"),
    ]
    assert perch.lines(*report, "-g", "folded,period")[1:] == [
        "45000 main;serial",
        "30000 main;parallel",
    ]
    assert perch.rows(*report[1:])[0]["call_graph"][1] == {
        "depth": 1,
        "frame": "serial",
        "samples": 45,
        "latency": 60,
    }


def test_hierarchy_csv_and_json(perch, mostly_serial):
    assert table(perch, "-H", "-s", "latency,parallelism,sym")[1:] == [
        "60.00% 27.27% 1",
        "60.00% 27.27% [.] serial",
        "40.00% 72.73% 4",
        "40.00% 72.73% [.] parallel",
    ]
    words = ["--latency", "--no-children", "-s", "parallelism"]
    assert perch("report", "--csv", *words).splitlines()[:2] == [
        "parallelism,event,samples,period,overhead,latency",
        "1,cpu-clock,45,45000,27.272727,60.0",
    ]
    row = perch.rows(*words)[0]
    assert (row["keys"], row["counts"][0]["latency"]) == ({"parallelism": 1}, 60)


def test_the_browser(browse, mostly_serial):
    screen = browse("report --symfs . --latency -s sym")
    screen.shows("^Latency Children Latency Self Symbol$")
    screen.has_rows(
        "+ 100.00% 100.00% 0.00% 0.00% [.] main",
        "+ 60.00% 27.27% 60.00% 27.27% [.] serial",
        "+ 40.00% 72.73% 40.00% 72.73% [.] parallel",
    )
    screen.press("+").shows("60.00% serial")


def test_the_browser_can_still_show_waits(browse):
    with_waits()
    screen = browse("report --symfs . --latency --no-children -s sym")
    screen.shows("^Latency Overhead Symbol$")
    screen.press("w").shows("^Overhead Symbol$")
    screen.press("w").shows("^Latency Overhead Symbol$")


def test_waits_have_no_table(perch):
    with_waits()
    tables = json.loads(perch("report", "--json", "--latency"))["tables"]
    assert [each["events"][0]["name"] for each in tables] == ["cpu-clock"]


def test_a_filter_does_not_change_parallelism(perch):
    with_switches()
    assert levels(perch, "--tid", "101") == {("parallel", 4): 30}
    assert levels(perch, "--time", "0.0000022,") == {("parallel", 4): 5, ("serial", 1): 30}


def test_threads_that_were_running_at_the_start(perch):
    schedule = Schedule()
    schedule.switch(103, IS_OUT)
    schedule.sample(100, "a")
    schedule.sample(101, "b")
    schedule.sample(100, "c")
    schedule.switch(101, IS_OUT)
    schedule.sample(100, "serial")
    schedule.write()
    assert levels(perch) == {("a", 1): 1, ("b", 2): 1, ("c", 2): 1, ("serial", 1): 1}


def test_a_sleeper_that_is_killed_or_a_repeated_record_changes_nothing(perch):
    schedule = Schedule()
    for tid in (100, 101, 101):
        schedule.switch(tid)
    schedule.exit(102)
    schedule.sample(100, "a")
    schedule.write()
    assert levels(perch) == {("a", 2): 1}


def test_a_thread_that_executes_a_program_takes_the_main_threads_id(perch):
    schedule = Schedule()
    schedule.switch(101)
    schedule.exit(100)
    body = struct.pack("ii", 100, 100) + padded("next")
    schedule.recording.side(COMM, body, IS_EXEC, time=schedule.tick())
    schedule.recording.mmap("//anon", 0x10000, 0x1000, time=schedule.tick())
    schedule.sample(100, "a")
    schedule.write()
    assert levels(perch) == {("a", 1): 1}


def test_a_lost_switch_does_no_lasting_harm(perch):
    schedule = Schedule()
    for tid in (100, 101, 102):
        schedule.switch(tid)
    schedule.recording.side(LOST, struct.pack("QQ", 1, 5), time=schedule.tick())
    schedule.sample(101, "a")
    schedule.sample(100, "b", 10)
    schedule.write()
    assert levels(perch) == {("a", 1): 1, ("b", 2): 10}
    assert "Latency and parallelism are estimates" in perch("report", "--latency")
    assert "estimates" not in perch("report", "-s", "comm")


def test_idle_cpus_are_not_busy(perch):
    schedule = Schedule(replace(SWITCHING, fields=FIELDS + " cpu"))
    schedule.switch_cpu(0, 0, 100)
    schedule.switch_cpu(1, 0, 101)
    schedule.sample(100, "parallel", 2, cpu=0)
    schedule.switch_cpu(1, -1, 0)  # the thread has been reaped
    schedule.sample(0, "idle", 7, cpu=1)
    schedule.sample(100, "serial", 1, cpu=0)
    schedule.write()
    assert table(perch, "--no-children", "-s", "parallelism")[1:] == [
        "70.00% 0.00% 0",
        "20.00% 50.00% 2",
        "10.00% 50.00% 1",
    ]


def test_a_kernel_thread_has_no_waits_but_does_not_run_for_ever(perch):
    schedule = Schedule(*WAITING)
    schedule.wait(100, since=1000)
    schedule.sample(7, "a", mode=KERNEL)
    schedule.sample(100, "serial", 3)
    schedule.write()
    assert table(perch, "-F", "sample,parallelism")[1:] == ["3 1", "1 2"]


@pytest.mark.threaded
@pytest.mark.parametrize("has_waits", [False, True])
def test_a_long_schedule_with_any_number_of_workers(perch, has_waits):
    schedule, chance = Schedule(*WAITING if has_waits else []), random.Random(1)
    left_at, expected = dict.fromkeys(range(100, 116), 1000), {}
    for step in range(30000):
        tid = chance.randrange(100, 116)
        if tid in left_at:
            since = left_at.pop(tid)
            schedule.wait(tid, since) if has_waits else schedule.switch(tid)
        elif chance.random() < 0.3:
            left_at[tid] = schedule.tick()
            if not has_waits:
                schedule.switch(tid, IS_OUT)
        else:
            key = (chance.choice("abc"), 16 - len(left_at))
            expected[key] = expected.get(key, 0) + 1
            schedule.sample(tid, key[0])
        if step % 1000 == 0:
            schedule.recording.round()
    for tid, since in left_at.items() if has_waits else []:
        schedule.wait(tid, since)
    schedule.write()
    assert levels(perch) == expected
    report = ["report", "--symfs", ".", "--latency"]
    assert len({perch(*report, env={"PERCH_THREADS": count}) for count in "138"}) == 1


def test_switches_through_a_pipe(perch):
    piped = with_switches().recording.as_pipe()
    words = ["report", "-i", "-", "-g", "none", "-F", "latency,parallelism"]
    assert perch.lines(*words, input=piped) == ["50.00% 1", "50.00% 4"]


@pytest.mark.parametrize("words", ["--latency", "--parallelism 1", "-s parallelism", "-F latency"])
@pytest.mark.parametrize("events", [WAITING[:1], WAITING[:2]], ids=["plain", "only sleeps"])
def test_a_recording_that_cannot_tell_is_refused(perch, events, words):
    Schedule(*events).write()
    assert "record with --latency or --off-cpu" in perch.refusal("report", *words.split())


def test_other_refusals(perch):
    Path("piped.data").write_bytes(with_waits().recording.as_pipe())
    assert "with -o FILE" in perch.refusal("report", "--latency", "-i", "piped.data")
    assert "--wall cannot be used" in perch.refusal("report", "--latency", "--wall")
    diff = ["diff", "--no-wall", "-s", "latency,sym", "perf.data", "perf.data"]
    assert "diff does not compare latencies" in perch.refusal(*diff)
    for bad in ("0", "2-1", "many", ""):
        assert f"--parallelism: '{bad}' is not" in perch.refusal("report", "--parallelism", bad)
    Schedule(replace(SWITCHING, fields="ip tid period")).write()
    assert "--no-timestamp" in perch.refusal("report", "--latency")


@pytest.fixture
def app(perch):
    return perch.compile("app", PROGRAMS / "serial_parallel.c", "-pthread")


@pytest.mark.alone
@pytest.mark.parametrize("command", ["record --latency", "record --off-cpu", "run"])
def test_a_real_program(perch, app, command):
    """How much of `parallel` has two CPUs depends on the machine's load."""
    perch(*command.split(), app)
    counts = levels(perch, "--symfs", "/")
    alone, together = counts.get(("parallel", 1), 0), counts.get(("parallel", 2), 0)
    assert counts["serial", 1] == pytest.approx((alone + together) / 2, rel=0.2)
    assert ("serial", 2) not in counts
    rows = perch.rows("--latency", "--no-children", "-s", "sym", "-S", "serial,parallel")
    shares = {row["keys"]["symbol"]: row["counts"][0]["latency"] for row in rows}
    assert shares["serial"] / shares["parallel"] == pytest.approx(
        counts["serial", 1] / (alone + together / 2), rel=0.05
    )


def hide_switch_records(path):
    data = bytearray(path.read_bytes())
    attr_size, attrs, attrs_size, at, size = struct.unpack_from("5Q", data, 16)
    for attr in range(attrs, attrs + attrs_size, attr_size):
        data[attr + 43] &= ~4  # context_switch, which is bit 26 of the flags
    end = at + size
    while at < end:
        kind, _, length = struct.unpack_from("IHH", data, at)
        if kind in (SWITCH, SWITCH_CPU_WIDE):
            struct.pack_into("I", data, at, ITRACE_START)
        at += length
    path.write_bytes(data)


def latency_by_level(perch, *words):
    rows = perch.rows("-F", "latency,parallelism", *words)
    return {row["keys"]["parallelism"]: row["counts"][0]["latency"] for row in rows}


def assert_close(ours, theirs, points):
    assert ours
    for level in ours | theirs:
        assert ours.get(level, 0) == pytest.approx(theirs.get(level, 0), abs=points)


def test_waits_tell_the_same_as_switches(perch, app):
    perch("record", "--off-cpu", "--latency", "sh", "-c", "./app | ./app; ls -R /usr/include | wc")
    by_switches = latency_by_level(perch)
    hide_switch_records(perch.home / "perf.data")
    assert_close(latency_by_level(perch), by_switches, 0.5)


@newest_perf
@pytest.mark.parametrize("recorder", ["perf --latency", "perf --switch-events", "perch --latency"])
def test_the_newest_perf_agrees(perch, app, recorder):
    name, option = recorder.split()
    program = PERF if name == "perf" else perch.path
    run("unshare", "-m", program, "record", "-e", "cpu-clock", "-o", "perf.data", option, app)
    text = run("unshare", "-m", PERF, "report", "--stdio", "-F", "latency,parallelism").stdout
    theirs = {int(row.split()[1]): float(row.split("%")[0]) for row in content(text)}
    assert_close(latency_by_level(perch), theirs, 0.2)
