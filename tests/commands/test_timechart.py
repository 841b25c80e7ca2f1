"""The SVG of `timechart`. The page is in tests/ui, and a whole system is recorded in the guest."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import PROGRAMS, Perch
from timecharts import COMPILER, MAKE, build, input_and_output
from tracepoints import CLIENT, NAMES, SERVER, SLEEPING, Traced, conversation, machines

SVG = "{http://www.w3.org/2000/svg}"
AXIS_START, CPU_COUNT, CPU_TOPOLOGY = 170, 7, 13
CPUS = ["CPU 0", "CPU 0 idle state", "CPU 1", "CPU 1 frequency"]
Bar = tuple[str, float, float]


def draw(perch: Perch, *words: str) -> ElementTree.Element:
    perch("timechart", *words)
    return ElementTree.parse("output.svg").getroot()


def boxes(svg: ElementTree.Element) -> dict[str, list[ElementTree.Element]]:
    """By the label of their lane."""
    return {lane[0].text or "": lane.findall(f"{SVG}rect")[1:] for lane in svg.iter(f"{SVG}g")}


def title(element: ElementTree.Element) -> str:
    return element[0].text or ""


def lanes(perch: Perch, *words: str) -> dict[str, list[Bar]]:
    """Each bar's kind, and its start and length as percentages of the axis."""

    def bar(box: ElementTree.Element) -> Bar:
        start, length = float(box.attrib["x"]) - AXIS_START, float(box.attrib["width"])
        return title(box).split(":")[0], round(start / 10, 1), round(length / 10, 1)

    return {label: list(map(bar, all)) for label, all in boxes(draw(perch, *words)).items()}


@machines
def test_each_cpu_and_thread_has_a_lane(perch: Perch, machine: tuple[str, int, str]) -> None:
    build(machine)
    assert lanes(perch) == {
        "CPU 0": [("running", 0, 10), ("running", 55, 45)],
        "CPU 0 idle state": [("idle state", 11, 38)],
        "CPU 1": [("running", 6, 54), ("running", 60, 0.1)],
        "CPU 1 frequency": [("frequency", 0, 20), ("frequency", 20, 80)],
        "make (10)": [
            ("running", 0, 10),
            ("blocked", 10, 40),
            ("waiting for a CPU", 50, 5),
            ("running", 55, 45),
        ],
        "cc<1> (20)": [("waiting for a CPU", 5, 1), ("running", 6, 54)],
        "ticker (30)": [("running", 60, 0.1)],
    }


@pytest.mark.parametrize("has_gap", [False, True])
def test_tasks_that_ran_from_the_start(perch: Perch, has_gap: bool) -> None:
    recording = Traced(["sched:sched_switch", "sched:sched_waking"])
    recording.comm("hog", 7)

    def switch(time: int, leaves: int, comes: int) -> None:
        tasks = {"prev_pid": leaves, "prev_comm": NAMES[leaves], "next_comm": NAMES[comes]}
        recording.hit("sched_switch", time, leaves, prev_state=SLEEPING, next_pid=comes, **tasks)

    recording.hit("sched_waking", 0, 7, 1, pid=7, comm="hog")
    recording.hit("sched_waking", 1, 0, 2, pid=9, comm="late")
    switch(30, CLIENT, 0)
    switch(100, SERVER if has_gap else 0, CLIENT)
    recording.write()
    found = lanes(perch)
    if has_gap:
        assert "hog (7)" not in found and "running" not in str(found)
    else:
        assert found["CPU 0"] == found[f"client ({CLIENT})"] == [("running", 0, 30)]
        assert found["CPU 1"] == found["hog (7)"] == [("running", 0, 100)] and not found["CPU 2"]


def test_titles_and_wake_ups(perch: Perch) -> None:
    build()
    svg = draw(perch, "--kallsyms", "kallsyms")
    assert title(boxes(svg)["make (10)"][1]) == (
        "blocked: 40.00 ms from 1.010000\nin down_read <- read_book"
    )
    assert title(boxes(svg)["CPU 1 frequency"][1]) == "frequency: 3000 MHz, 80.00 ms from 1.020000"
    (arrow,) = svg.iter(f"{SVG}path")
    assert title(arrow) == "cc<1> (20) at 1.005000\nwoken by make (10)\nin open_door"
    assert arrow.attrib["d"].startswith(f"M{AXIS_START + 50}.00 ")


@pytest.mark.parametrize(
    "words, labels",
    [
        ("-P", CPUS),
        ("-n 0", CPUS),
        ("-n 1", [*CPUS, "make (10)", "cc<1> (20)"]),
        ("-T -n 0", ["CPU 0", "CPU 1"]),
        ("-p ticker", [*CPUS, "ticker (30)"]),
        (f"-p ticker,{MAKE} -p {COMPILER}", [*CPUS, "make (10)", "cc<1> (20)", "ticker (30)"]),
    ],
)
def test_choosing_lanes(perch: Perch, words: str, labels: list[str]) -> None:
    build()
    assert list(lanes(perch, *words.split())) == labels
    assert ("1 quieter thread has" in Path("output.svg").read_text()) == (words == "-n 1")


@pytest.mark.parametrize("what, starts", [("mak", [0, 55]), ("50ms", [6]), ("10000000", [55, 6])])
def test_highlighting(perch: Perch, what: str, starts: list[int]) -> None:
    build()
    found = lanes(perch, "--highlight", what)
    assert [
        at for kind, at, _ in found["CPU 0"] + found["CPU 1"] if kind == "highlighted"
    ] == starts


def test_a_part_has_the_slices_that_cross_its_ends(perch: Perch) -> None:
    build()
    found = lanes(perch, "--time", "1.01,1.05")
    assert found["cc<1> (20)"] == [("running", 0, 100)] and "ticker (30)" not in found
    assert found["make (10)"] == [("blocked", 0, 100)]
    assert found["CPU 1 frequency"] == [("frequency", 0, 25), ("frequency", 25, 75)]
    assert lanes(perch, "--time", "1.07,1.08")["make (10)"] == [("running", 0, 100)]
    assert "in that --time" in perch.refusal("timechart", "--time", "7,8")


def test_the_threads_of_a_core_come_together(perch: Perch) -> None:
    recording = Traced(["power:cpu_idle"])
    for cpu in range(4):
        recording.hit("cpu_idle", cpu, 0, cpu, state=1, cpu_id=cpu)
    recording.features[CPU_COUNT] = recording.pack("II", 4, 4)
    recording.features[CPU_TOPOLOGY] = recording.pack("10I", 0, 0, *[0, 0, 1, 0] * 2)
    recording.write()
    assert [label.split()[1] for label in lanes(perch, "-t")] == list("0213")


def test_io(perch: Perch) -> None:
    input_and_output()

    def bars(*words: str) -> list[Bar]:
        return lanes(perch, *words)["server (10)"]

    rest = [("write", 10, 20), ("failed", 40, 1), ("send", 50, 2), ("poll", 60, 40)]
    assert bars() == [("read", 0, 1.5), ("read", 5, 1), *rest]
    large, small, write, failed, *_ = boxes(draw(perch))["server (10)"]
    assert title(large) == "read: 8192 bytes, 2 calls, 20.00 us from 1.000000"
    assert title(failed).startswith("failed: EAGAIN, 1 call")
    assert float(large.attrib["y"]) < float(small.attrib["y"]) < float(write.attrib["y"])
    assert bars("--io-merge-dist", "4ms") == [("read", 0, 6), *rest]
    assert bars("--io-min-time", "200us")[:2] == [("read", 0, 0.2), ("read", 0.5, 0.2)]
    assert bars("--time", "1.02,1.04") == [("write", 0, 50)]
    assert bars("--io-skip-eagain")[2:] == [rest[0], *rest[2:]]


def test_a_large_recording_is_merged_in_proportion(perch: Perch) -> None:
    recording = Traced(["sched:sched_switch"])
    for start in 0, 25:
        leaves, comes = (CLIENT, 0) if start else (0, CLIENT)
        tasks = {"prev_pid": leaves, "next_pid": comes, "prev_state": SLEEPING}
        recording.hit("sched_switch", start, leaves, prev_comm="a", next_comm="a", **tasks)
    pair, recording.records = recording.records, []
    times = [recording.words([10**9 + 1000 * start]) for start in (0, 25)]
    for start in range(10**9, 10**9 + 25000 * 10**5, 10**5):
        for record, time, later in zip(pair, times, (0, 25000)):
            recording.records.append(record.replace(time, recording.words([start + later])))
    recording.write()
    found = boxes(draw(perch))["CPU 0"]
    area = sum(float(box.attrib["height"]) for box in found) / len(found)
    assert len(found) < 10000 and 0.25 <= area / 20 < 0.32
    assert sum(int(title(box).split()[1]) for box in found if "times" in title(box)) > 24990
    assert "are merged" in Path("output.svg").read_text()


def test_names_stay_text(perch: Perch) -> None:
    conversation(names={**NAMES, SERVER: b"</text>&\x1b\xff\xef\xbf\xbe"})
    assert rf"</text>&\x1b\xff\xef\xbf\xbe ({SERVER})" in lanes(perch)


def test_files(perch: Perch) -> None:
    build().write("theirs.data")
    os.chown("theirs.data", 1234, 1234)
    os.remove("perf.data")
    assert "use -f" in perch.refusal("timechart", "-i", "theirs.data")
    words = ["timechart", "-f", "-i", "theirs.data"]
    assert 'width="3180"' in perch(*words, "-w", "3000", "-o", "-")
    assert "--clobber" in perch.refusal(*words, "-o", "kallsyms")
    perch(*words, "-o", "kallsyms", "--clobber")
    perch(*words, "-o", "kallsyms")
    assert "no thread that -p names" in perch.refusal(*words, "-p", "nobody")
    assert not Path("output.svg").exists()
    perch(*words, "--html", "chart.html")
    assert Path("chart.html").read_text().startswith("<!doctype html>")


def test_a_recording_of_something_else(perch: Perch) -> None:
    perch.record("true")
    assert "perch timechart record" in perch.refusal("timechart")
    assert "only one of" in perch.refusal("timechart", "-P", "record", "-I", "true")


@pytest.mark.parametrize(
    "words, systems",
    [
        ("record", "power sched"),
        ("record -T", "sched"),
        ("record -P", "power"),
        ("-P record", "power"),
    ],
)
def test_what_is_recorded(perch: Perch, words: str, systems: str) -> None:
    perch("timechart", *words.split(), "--no-all-cpus", "-o", "own.data", "true")
    events = perch.lines("evlist", "-i", "own.data")
    assert {name.split(":")[0] for name in events} - {"dummy"} == set(systems.split())


def test_a_real_program(perch: Perch) -> None:
    perch.compile("relay", PROGRAMS / "wakeup_pair.c", "-pthread")
    perch("timechart", "record", "--no-all-cpus", "-Tg", "./relay")
    svg = draw(perch)
    assert {"caller", "worker"} <= {label.split()[0] for label in boxes(svg)}
    assert any(
        "woken by caller" in title(it) and "\nin " in title(it) for it in svg.iter(f"{SVG}path")
    )


def test_callchain_records_stacks(perch: Perch) -> None:
    perch("timechart", "record", "--no-all-cpus", "-T", "--callchain", "sleep", "0.01")
    assert any("nanosleep;" in stack for stack in perch.stacks())


def test_real_io(perch: Perch) -> None:
    copy = "dd if=/dev/zero of=/dev/null bs=12345 count=1"
    perch("timechart", "record", "--no-all-cpus", "-I", *copy.split())
    (bars,) = boxes(draw(perch, "--io-min-time", "0", "--io-merge-dist", "0")).values()
    assert [title(bar).split(":")[0] for bar in bars if "12345 bytes" in title(bar)] == [
        "read",
        "write",
    ]
