"""Throttling, on records such as the kernel would write. A guest tries a real kernel's."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from page import Page, chromium, errors
from perfdata import GROUPS, RELEASE, THROTTLE, UNTHROTTLE, Event, Recording
from support import background, corpus_file, run, wait_until

MS = 10**6
FIELDS = "identifier ip tid time"
LIMIT = "/proc/sys/kernel/perf_event_max_sample_rate"


def cycles(name="cycles", id=1, config=0, **options):
    """An event with a period, whose samples are an unknown time apart."""
    return Event(name, FIELDS, id, type=0, config=config, period=1000, **options)


def clock(**options):
    return Event("cpu-clock", FIELDS, period=MS // 10, **options)


class Stream:
    """An event on one CPU, which would take a sample every tenth of a millisecond."""

    def __init__(self, recording, event=0, id=77, tick=4 * MS):
        self.recording, self.event, self.id, self.tick = recording, event, id, tick
        self.now = 1000 * MS

    def tell(self, kind):
        body = [self.now, self.recording.events[self.event].id, self.id]
        self.recording.side(kind, self.recording.words(body), time=self.now)

    def sample(self, count):
        for _ in range(count):
            self.now += MS // 10
            self.recording.sample(self.event, ip=0x1000, time=self.now)
        return self

    def stop(self, length):
        self.tell(THROTTLE)
        if length:
            self.now += length
            self.tell(UNTHROTTLE)
        return self

    def hold(self, ticks, samples):
        """So many ticks, in each of which only so many samples are allowed."""
        for _ in range(ticks):
            self.sample(samples).stop(self.tick - samples * MS // 10)
        return self


def throttled(perch, recording):
    """By event: how often, the share, and the first and last rates."""
    report = json.loads(perch("report", "--json", "-i", recording.write()))
    return {
        item["event"]: (
            item["times"],
            item["estimated_percent"] and round(item["estimated_percent"], 2),
            item["first_rate"],
            item["last_rate"],
        )
        for item in report["throttled"]
    }


@pytest.mark.parametrize("order", ["<", ">"], ids=["little", "big"])
@pytest.mark.parametrize("event", [cycles(), clock()], ids=["cycles", "clock"])
def test_the_share_and_the_rate(perch, event, order):
    recording = Recording([event], order)
    Stream(recording).sample(1000).hold(100, 10)
    assert throttled(perch, recording) == {event.name: (100, 60, 2500, 2500)}


@pytest.mark.parametrize("hz, share", [(100, 95), (250, 87.5), (300, 85), (1000, 50)])
def test_each_length_of_tick(perch, hz, share):
    recording = Recording([cycles()])
    Stream(recording, tick=1000 * MS // hz).hold(20, 5)
    assert throttled(perch, recording) == {"cycles": (20, share, 5 * hz, 5 * hz)}


def test_a_limit_that_is_lowered(perch):
    recording = Recording([cycles()])
    Stream(recording).hold(10, 20).hold(10, 10)
    assert throttled(perch, recording) == {"cycles": (20, 62.5, 5000, 2500)}
    assert "20 times, to 5000 samples a second and later to 2500, so" in perch("report")


def test_time_off_the_cpu_is_not_time_throttled(perch):
    recording = Recording([cycles()])
    stream = Stream(recording).hold(10, 10)
    for length in 5000 * MS, 9 * MS, None:  # the last one exits
        stream.sample(10).stop(length)
    assert throttled(perch, recording) == {"cycles": (13, 75, 2500, 2500)}


def test_the_streams_of_cpus_and_threads_are_kept_apart(perch):
    recording = Recording([cycles()])
    first, second = Stream(recording), Stream(recording, id=78)
    for _ in range(3):  # each ring is drained while its event is throttled
        for stream in first, second:
            if stream.now > 1000 * MS:
                stream.now += 3 * MS
                stream.tell(UNTHROTTLE)
            stream.hold(5, 10).sample(10).stop(None)
    assert throttled(perch, recording) == {"cycles": (36, 75, 2500, 2500)}


def test_an_event_with_a_frequency(perch):
    event = cycles(flags="sample_id_all freq")
    event.period = 10000
    recording = Recording([event])
    Stream(recording).sample(90).stop(MS)
    assert throttled(perch, recording) == {"cycles": (1, 10, None, None)}


@pytest.mark.parametrize("event, length", [(cycles(), MS), (clock(), None)])
def test_a_share_that_cannot_be_known(perch, event, length):
    recording = Recording([event])
    Stream(recording).sample(90).stop(length)
    assert throttled(perch, recording) == {event.name: (1, None, None, None)}
    assert "throttled 1 time, so an unknown share of it was not sampled" in perch("report")


def test_a_small_share_is_only_in_json(perch):
    recording = Recording([clock()])
    Stream(recording).sample(1990).stop(MS)
    assert throttled(perch, recording) == {"cpu-clock": (1, 0.5, None, None)}
    result = perch.run("report")
    assert "throttled" not in result.stdout + result.stderr


@pytest.mark.parametrize("release, members", [("6.8.0-31", 0), ("6.16.3", 1), ("7.0.0", 1)])
def test_a_group_is_throttled_as_a_whole_by_newer_kernels(perch, release, members):
    recording = Recording([cycles(), cycles("instructions", 2, 1), cycles("branches", 3, 4)])
    recording.features[RELEASE] = recording.string(release)
    recording.features[GROUPS] = recording.pack("I", 1) + recording.string("g")
    recording.features[GROUPS] += recording.pack("II", 0, 2)
    Stream(recording).hold(10, 10)
    for other in 1, 2:
        Stream(recording, other).sample(10)
    expected = [("cycles", (10, 75, 2500, 2500)), ("instructions", (10, 75, None, None))]
    assert throttled(perch, recording) == dict(expected[: 1 + members])


def test_the_share_is_of_all_kinds_of_core(perch):
    events = [
        cycles(f"{name}/cycles/", pmu, pmu << 32, flags="sample_id_all freq")
        for name, pmu in (("cpu_core", 4), ("cpu_atom", 10))
    ]
    for event in events:
        event.period = 10000
    recording = Recording(events)
    Stream(recording, 0).sample(200)
    Stream(recording, 1).hold(10, 10)
    assert throttled(perch, recording) == {"cycles": (10, 50, 2500, 2500)}


def test_records_that_make_no_sense(perch):
    recording = Recording([clock()])
    stream = Stream(recording).sample(90)
    stream.tell(UNTHROTTLE)
    stream.stop(-MS).stop(MS // 2)
    assert throttled(perch, recording) == {"cpu-clock": (2, 10, None, None)}
    recording.add(THROTTLE, bytes(8))
    assert "1 malformed record" in perch.run("report", "-i", recording.write(), status=1).stderr


SAID = "cycles was throttled 10 times, to 2500 samples a second, so an estimated 75% of it was not"


@pytest.fixture
def recording(perch):
    recording = Recording([cycles()])
    Stream(recording).hold(10, 10)
    recording.write()
    return recording


def test_every_reader_says_so(perch, recording):
    for command in "report", "script", "data convert --to-folded -", "diff perf.data perf.data":
        assert f"perch: warning: {SAID}" in perch.run(*command.split()).stderr
    assert f"\n# {SAID}" in perch("report", "-i", "-", input=recording.as_pipe())
    assert perch.run("report", "-q").stderr == ""


def test_the_browser_says_so(recording, browse):
    pane = browse("report", size=(200, 30))
    pane.shows("W warnings")
    pane.press("W").shows(SAID)


@pytest.mark.optimised_only
def test_the_page_says_so(perch, recording):
    perch("report", "--html", "page.html")
    with chromium() as driver:
        page = Page(driver, perch.home / "page.html")
        page.click("#warning-count")
        assert any(text.startswith(SAID) for text in page.texts("#details .warning"))
        assert errors(driver) == []


@pytest.mark.parametrize("command", ["record", "top"])
def test_a_limit_that_falls_while_perch_samples(perch, command):
    """The kernel's setting stays as it is: perch sees a file in its place."""
    Path("limit").write_text("100000\n")
    hiding = ["unshare", "-m", "sh", "-c", f'mount --bind limit {LIMIT} && exec "$@"', "-"]
    words = [*hiding, perch.path, command, "-e", "cpu-clock"]
    if command == "record":
        assert "fell" not in run(*words, "true").stderr
        said = run(*words, "sh", "-c", "echo 63000 > limit").stderr
    else:
        with background("sleep", "600") as target, open("shown", "w") as shown:
            words += ["-d", "0.05", "-p", target.pid]
            with background(*words, stdout=shown, stderr=subprocess.PIPE, text=True) as top:
                wait_until(lambda: "PerfTop" in Path("shown").read_text())
                Path("limit").write_text("63000\n")
                target.kill()
                target.wait()
                said = top.stderr.read()
    assert "note: kernel.perf_event_max_sample_rate fell from 100000 to 63000" in said


def test_a_real_recording(perch):
    """Its one thread ran for 0.933 s. Its pairs of records are 27.0 ms apart in all."""
    path = corpus_file("lbr-skx-4.13.data")
    said = perch.run("script", "-f", "-F", "tid", "-i", path).stderr
    assert re.search("throttled 926 times, to 4000 samples a second, so an estimated 3% of", said)


@pytest.mark.parametrize("samples, is_told", [(500, True), (20000, False)])
def test_a_stop_that_never_ends_matters_only_if_a_tick_would(perch, samples, is_told):
    recording = Recording([clock()])
    Stream(recording).sample(samples).stop(0)
    assert ("throttled" in perch("report", "-i", recording.write())) == is_told
