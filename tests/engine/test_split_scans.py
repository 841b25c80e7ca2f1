"""Files of several parts, each of which a worker scans from where it guesses a record to start.

Each sample's period is its number in the file, so a list of periods says which were read.
"""

import json
import random
import re
import struct
from pathlib import Path

import pytest
import zstandard

import perfdata as pd
from perfdata import Event, Recording

FIELDS = "identifier ip tid time cpu period"
PART_SIZES = {"raw": 512 << 10, "stack": 2 << 20}
MS = 10**6
COMPRESSION = 27  # the feature


class Parts(Recording):
    """Samples that end with a payload, in the field "raw" or "stack"."""

    def __init__(self, payload="raw", order="<"):
        fields = f"{FIELDS} {'raw' if payload == 'raw' else 'user_regs stack'}"
        super().__init__([Event("cpu-clock", fields, period=MS // 10)], order)
        self.part_size, self.times = PART_SIZES[payload], []
        # The sizes of what comes before and after a payload in its record.
        self.before, self.after = (64, 0) if payload == "raw" else (72, 16)
        self.as_file()
        self.end = self.data_offset
        self.comm("app")

    def add(self, *words, **options):
        super().add(*words, **options)
        self.end += len(self.records[-1])

    def numbered(self, payload=bytes(8), time=None, cpu=0):
        self.times.append(time or len(self.times) + 1)
        values = dict(time=self.times[-1], cpu=cpu, period=len(self.times))
        self.sample(ip=0x1000, raw=bytes(4) + payload, stack=payload, **values)

    def fill_to(self, offset):
        usual = self.part_size // 256
        while self.end < offset:
            size = usual if offset - self.end > 2 * usual else offset - self.end
            self.numbered(bytes(size - self.before - self.after))
        assert self.end == offset

    def in_order(self):
        return sorted(range(1, len(self.times) + 1), key=lambda number: self.times[number - 1])


def same_for_any_threads(perch, command, threads, status=0):
    results = [
        perch.run(*command.split(), env={"PERCH_THREADS": str(count)}, status=status)
        for count in threads
    ]
    assert len({(result.stdout, result.stderr) for result in results}) == 1
    return results[0]


def assert_read(perch, periods, status=0, threads=(1, 2, 7, 64)):
    """Returns script's messages."""
    script = same_for_any_threads(perch, "script -F comm,period", threads, status)
    assert script.stdout.split() == [word for n in periods for word in ("app", str(n))]
    report = same_for_any_threads(perch, "report -q -g none -F sample,period,comm", threads, status)
    assert report.stdout.split() == [str(len(periods)), str(sum(periods)), "app"]
    stats = same_for_any_threads(perch, "report --stats", threads, status).stdout
    assert set(re.findall(r"SAMPLE events: +(\d+)", stats)) == {str(len(periods))}
    assert re.search(r"COMM events: +1\b", stats) and "LOST" not in stats
    return script.stderr


def decoys(recording):
    """Payloads that pass for runs of records."""
    other = Parts("stack" if recording.after else "raw", recording.order)
    other.comm("impostor")
    other.side(pd.LOST, other.words([1, 1000]))
    other.numbered(time=2**62)
    other.round()
    other.round()
    run = b"".join(other.records)
    rejoin = recording.pack("IHH", pd.ROUND, 0, 8 + recording.after)
    return [
        run + rejoin,  # the real records follow on from it
        run + bytes(8),  # it ends in damage
        run + recording.pack("IHH", pd.SAMPLE, 0, 65528),
        run + recording.framed(pd.COMPRESSED, b"not zstd") + rejoin,
        run + recording.framed(pd.AUXTRACE, recording.words([2**40, 0, 0, 0, 0])) + rejoin,
        run + recording.framed(pd.ATTR, recording.attr(Event()) + bytes(8)) + rejoin,
    ]


def write_with_decoys(recording):
    """A part starts at each decoy. The last two start at a real record, and inside a header."""
    for index, decoy in enumerate(decoys(recording), 1):
        recording.fill_to(index * recording.part_size - recording.before)
        recording.numbered(decoy)
    recording.fill_to(7 * recording.part_size)
    recording.fill_to(8 * recording.part_size - 8)
    recording.fill_to(recording.end + recording.part_size // 2)
    data = Path(recording.write()).read_bytes()
    assert data[recording.part_size :].startswith(decoys(recording)[0])


@pytest.mark.threaded
@pytest.mark.parametrize("payload", PART_SIZES)
def test_payloads_that_look_like_records(perch, payload):
    recording = Parts(payload)
    write_with_decoys(recording)
    assert assert_read(perch, recording.in_order()) == ""


def test_the_other_byte_order(perch):
    recording = Parts(order=">")
    write_with_decoys(recording)
    assert assert_read(perch, recording.in_order(), threads=[7]) == ""


def test_records_that_are_no_whole_number_of_words(perch):
    recording = Parts()
    for part in range(1, 5):
        recording.fill_to(recording.end + recording.part_size)
        recording.add(pd.FINISHED_INIT, bytes(part))
    recording.write()
    assert assert_read(perch, recording.in_order(), threads=[7]) == ""


@pytest.mark.parametrize("payload, past_boundary", [("raw", 0), ("raw", 4096), ("stack", 4096)])
@pytest.mark.parametrize("damage", ["size", "cut", "malformed"])
def test_damage_in_a_later_part(perch, payload, damage, past_boundary):
    recording = Parts(payload)
    place = 2 * recording.part_size + past_boundary
    recording.fill_to(place)
    whole = recording.in_order()
    if damage == "malformed":
        recording.add(pd.SAMPLE, recording.words([1]))
    recording.fill_to(place + recording.part_size + 8192)
    data = bytearray(recording.as_file())
    if damage == "size":
        data[place + 6 : place + 8] = bytes(2)
    Path("perf.data").write_bytes(data[: place + 20] if damage == "cut" else data)

    expected = recording.in_order() if damage == "malformed" else whole
    script = same_for_any_threads(perch, "script -F period", (1, 7), status=1)
    assert list(map(int, script.stdout.split())) == expected
    assert f"offset {place + 20 * (damage == 'cut'):#x}" in script.stderr
    report = same_for_any_threads(perch, "report -q -g none -F period", [64], status=1)
    assert report.stdout.split() == [str(sum(expected))] and script.stderr in report.stderr


@pytest.mark.threaded
def test_equal_times_on_many_cpus_keep_the_files_order(perch):
    recording, generator = Parts(), random.Random(1)
    for start in range(1, 50, 10):
        for cpu in generator.sample(range(200), 200):
            # A round's records overlap those of the round before.
            for time in sorted(generator.choices(range(start, start + 15), k=cpu % 40)):
                recording.numbered(bytes(64), time, cpu)
        recording.round()
    assert recording.end > 4 * recording.part_size
    recording.write()
    assert assert_read(perch, recording.in_order()) == ""


@pytest.mark.threaded
def test_throttling_that_ends_in_a_later_part(perch):
    """Each of two streams takes 10 samples in a tick of 4 ms, and a part holds fewer than 40."""
    recording, ticks = Parts(), 12
    for first, stream in (0, 77), (0, 78), (ticks // 2, 77), (ticks // 2, 78):
        for tick in range(first, first + ticks // 2):
            start = 1000 * MS + tick * 4 * MS
            if tick:
                recording.side(pd.UNTHROTTLE, recording.words([start, 1, stream]), time=start)
            for count in range(1, 11):
                recording.numbered(bytes(16000), start + count * MS // 10)
            recording.side(pd.THROTTLE, recording.words([start + MS, 1, stream]), time=start + MS)
    recording.write()
    report = json.loads(same_for_any_threads(perch, "report --json", (1, 2, 7, 64)).stdout)
    (found,) = report["throttled"]
    assert (found["times"], found["first_rate"], found["last_rate"]) == (2 * ticks, 2500, 2500)
    assert found["estimated_percent"] == pytest.approx(75)


@pytest.mark.threaded
def test_zstd_frames_inside_payloads_and_records_across_frames(perch):
    """Random bytes are stored as they are, and so is the compressed record among them."""
    recording, generator = Parts(), random.Random(2)
    recording.features[COMPRESSION] = recording.pack("5I", 0, 1, 1, 8, 1 << 20)
    decoy = recording.framed(pd.COMPRESSED, zstandard.compress(decoys(recording)[0]))
    frames = []
    for index in range(40):
        start = recording.end - recording.data_offset
        for _ in range(4):
            recording.numbered(generator.randbytes(8000) + decoy + bytes(-len(decoy) % 8))
        frames.append(start + 24 * (index % 3 == 2) if index else 0)
    data = recording.data()
    pieces = [zstandard.compress(data[a:b], -50) for a, b in zip(frames, frames[1:] + [None])]
    assert sum(decoy in piece for piece in pieces) > 20
    records = [recording.framed(pd.COMPRESSED, piece) for piece in pieces]
    Path("perf.data").write_bytes(recording.as_file(records))
    assert assert_read(perch, recording.in_order(), threads=(1, 7)) == ""


def zstd_frames(data):
    at, size = struct.unpack_from("<QQ", data, 40)
    end, count = at + size, 0
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", data, at)
        count += kind == pd.COMPRESSED and data.startswith(zstandard.FRAME_HEADER, at + 8)
        at += length
    return count


@pytest.fixture(scope="module")
def compressed(recorder, known):
    """A sample with a stack copy for each call."""
    words = "-z -m 4096 --call-graph dwarf,1024 -e syscalls:sys_enter_getppid"
    recorder("record", *words.split(), known, "6000")
    return recorder.home / "perf.data"


@pytest.mark.threaded
def test_a_long_compressed_recording_has_several_frames(perch, perf, compressed):
    assert zstd_frames(compressed.read_bytes()) > 2
    command = f"script -F tid,time --ns -i {compressed}"
    ours = same_for_any_threads(perch, command, (1, 2, 7, 64)).stdout.split()
    assert len(ours) == 2 * 6000 and ours == perf(*command.split()).split()
