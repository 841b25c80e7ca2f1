"""Samples that repeat are counted without being decoded. What differs still tells them apart."""

import random
from collections import Counter

import pytest

import perfdata as pd
from support import content

LAYOUTS = [
    "ip tid time cpu period",
    "identifier ip tid time addr id stream_id cpu period chain",
    "ip tid time cpu period chain raw weight",
]
COMMS = {100: "even", 101: "odd", 200: "even"}
REMAPPED_AT = 1500


def repeating(fields, order):
    """Two processes have the same addresses, and one maps another file there half way."""
    recording = pd.Recording([pd.Event(fields=fields)], order=order)
    for tid, comm in COMMS.items():
        recording.comm(comm, pid=tid // 100 * 100, tid=tid)
    recording.mmap("/absent/first", 0x1000, 0x1000, pid=100)
    recording.mmap("/absent/other", 0x1000, 0x1000, pid=200)
    generator, samples = random.Random(1), []
    for time in range(1, 3000):
        if time == REMAPPED_AT:
            recording.mmap("/absent/second", 0x1000, 0x1000, pid=100, time=time)
            continue
        tid, cpu, period = (generator.choice(each) for each in ([*COMMS], [0, 1], [1, 7, 1000]))
        values = dict(pid=tid // 100 * 100, tid=tid, cpu=cpu, time=time, period=period)
        recording.sample(ip=0x1100, addr=time, chain=[pd.IN_USER, 0x1100], raw=b"x", **values)
        dso = "other" if tid == 200 else "first" if time < REMAPPED_AT else "second"
        samples.append(dict(values, comm=COMMS[tid], dso=dso))
        if time % 100 == 0:
            recording.round()
    return recording, samples


def periods(perch, *words):
    lines = perch.lines("report", "--no-children", "-g", "none", *words)
    return sorted(int(line.split()[0]) for line in lines)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("fields", LAYOUTS)
def test_keys_and_filters(perch, fields, order):
    recording, samples = repeating(fields, order)
    path = recording.write()
    filters = {
        "": lambda sample: True,
        "--cpu 1": lambda sample: sample["cpu"] == 1,
        "--time 0.000001000,0.000002000": lambda sample: 1000 <= sample["time"] <= 2000,
    }
    for key, member in [("comm", "comm"), ("dso", "dso"), ("pid", "tid"), ("cpu", "cpu")]:
        for words, admits in filters.items():
            expected = Counter()
            for sample in filter(admits, samples):
                expected[sample[member]] += sample["period"]
            found = periods(perch, "-i", path, "-s", key, "-F", f"period,{key}", *words.split())
            assert found == sorted(expected.values()), (key, words)


@pytest.mark.parametrize("options", ["-g none", "-g graph", "--time 0,0.000000100"])
def test_a_malformed_sample_is_no_repeat(perch, options):
    recording = pd.Recording([pd.Event(fields="ip tid time period chain")])
    recording.comm("app")
    for time in range(1, 102):
        recording.sample(ip=0x1100, time=time, chain=[pd.IN_USER, 0x1100])
    good = recording.records.pop()
    recording.records.append(good[:-24] + recording.words([3]) + good[-16:])
    words = "--no-children", *options.split(), "-F", "sample,comm"
    result = perch.run("report", "-i", recording.write(), *words, status=1)
    assert content(result.stdout)[0] == "100 app" and "malformed" in result.stderr
