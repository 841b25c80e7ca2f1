"""What holds of any recording, tried on seeded random ones."""

import random
from pathlib import Path

import pytest

import perfdata as pd
from perfdata import Event, Recording

OPTIONAL = "addr cpu weight phys_addr chain raw stream_id data_src transaction cgroup".split()
SHOWN = ["ip", "period", "addr", "weight", "phys_addr"]
seeds = pytest.mark.parametrize("seed", range(4))


def random_layout(chance, order):
    """A recording whose samples have a random choice of fields, and those samples."""
    fields = "identifier ip tid time period " + " ".join(chance.sample(OPTIONAL, 6))
    events = [Event(f"event{n}", fields, id=n + 1) for n in range(chance.randint(1, 4))]
    recording = Recording(events, order, chance.choice([96, 112, 128, 136]))
    samples = []
    for time in range(1, 400):
        sample = {name: chance.getrandbits(chance.randint(1, 47)) for name in SHOWN}
        sample.update(time=time, pid=chance.randrange(1, 2**22), event=chance.choice(events))
        chain = [pd.IN_USER, *(chance.getrandbits(40) for _ in range(chance.randrange(9)))]
        values = {**sample, "chain": chain, "raw": chance.randbytes(chance.randrange(40))}
        recording.sample(events.index(values.pop("event")), **values)
        samples.append(sample)
        if chance.random() < 0.05:
            recording.round()
    return recording, samples


@seeds
@pytest.mark.parametrize("order", ["<", ">"], ids=["little", "big"])
def test_what_is_written_is_read(perch, seed, order):
    chance = random.Random(seed)
    recording, samples = random_layout(chance, order)
    compression = chance.choice([None, pd.COMPRESSED, pd.COMPRESSED2])
    Path("file").write_bytes(recording.as_file(compression=compression))
    Path("pipe").write_bytes(recording.as_pipe(compression))
    paths = ["file", "pipe"]
    if order == "<":  # inject refuses the other
        perch("inject", "-i", "pipe", "-o", "rewritten")
        paths.append("rewritten")

    layout = {"addr": "x", "weight": "d", "ip": "x", "phys_addr": "x"}
    shown = [name for name in layout if recording.events[0].has(name)]
    expected = [
        f"{one['pid']} 0.{one['time']:09}: {one['period']} {one['event'].name}: "
        + " ".join(format(one[name], layout[name]) for name in shown)
        for one in samples
    ]
    fields = ",".join(["pid,time,period,event", *shown])
    for path in paths:
        assert perch.lines("script", "--ns", "-G", "-F", fields, "-i", path) == expected, path


def random_stacks(perch, chance):
    """Recursive stacks in a map's functions. Returns each one's functions, and its period."""
    Path("tmp").mkdir()
    names = [f"f{n}" for n in range(chance.randint(2, 40))]
    lines = (f"{0x10000 + 16 * n:x} 10 {name}\n" for n, name in enumerate(names))
    Path("tmp/perf-100.map").write_text("".join(lines))
    recording = Recording([Event(fields="ip tid time period chain")])
    recording.comm("app")
    recording.mmap("//anon", 0x10000, 0x1000)
    stacks = []
    for time in range(1, 6000):
        stack = chance.choices(range(len(names)), k=chance.randint(1, 30))
        chain = [0x10008 + 16 * n for n in stack]
        period = chance.getrandbits(chance.randint(1, 40)) + 1
        recording.sample(ip=chain[0], chain=[pd.IN_USER, *chain], time=time, period=period)
        stacks.append(([names[n] for n in stack], period))
        if chance.random() < 0.002:
            recording.round()
    recording.write()
    return stacks


@seeds
def test_shares_are_those_of_the_samples(perch, seed):
    stacks = random_stacks(perch, random.Random(seed))
    whole = sum(period for _, period in stacks)
    rows = perch.rows("--symfs", ".", "-g", "none")
    assert sum(row["counts"][0]["overhead"] for row in rows) == pytest.approx(100)
    for row in rows:
        name, count = row["keys"]["symbol"], row["counts"][0]
        own = sum(period for stack, period in stacks if stack[0] == name)
        under = sum(period for stack, period in stacks if name in stack)
        assert count["overhead"] == pytest.approx(100 * own / whole, abs=1e-4)
        assert count["overhead_children"] == pytest.approx(100 * under / whole, abs=1e-4)
        assert count["overhead"] <= count["overhead_children"] <= 100


@seeds
@pytest.mark.threaded
def test_any_number_of_threads_gives_the_same(perch, seed):
    chance = random.Random(seed)
    random_stacks(perch, chance)
    for command in "report", "script", "data convert --to-folded -":
        one, many = (
            perch(*command.split(), "--symfs", ".", env={"PERCH_THREADS": str(count)})
            for count in (1, chance.randint(2, 16))
        )
        assert "f1" in one and many == one
