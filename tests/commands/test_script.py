"""The options and fields that shape script's text."""

import os
import struct
from pathlib import Path

import pytest

import synthetic
from perfdata import DEFERRED, DEFERRED_CHAIN, IN_KERNEL, IN_USER, KERNEL, USER, Event, Recording
from support import PROGRAMS, symbols
from synthetic import CLOCK, FAULTS, MILLISECOND, START
from tracepoints import Traced

CGROUP, ID_INDEX, CLOCK_DATA = 19, 69, 29


def script(perch, words, **options):
    return perch("script", *["--symfs", "."] * os.path.isdir("tmp"), *words.split(), **options)


@pytest.fixture
def three(perch):
    """Samples in a, b and c, at 1, 3 and 7 ms."""
    samples = [("a", 1, 0), ("b", 3, 1), ("c", 7, 0)]
    return synthetic.write(
        [
            (["main", "run", name], {"time": START + ms * MILLISECOND, "event": event})
            for name, ms, event in samples
        ],
        events=(CLOCK, FAULTS),
    )


@pytest.mark.parametrize(
    "words, expected",
    [
        ("-F time --reltime", "0.000000: 0.002000: 0.006000:"),
        ("-F time --deltatime", "0.000000: 0.002000: 0.004000:"),
        ("-F time --deltatime --ns -S b,c", "0.000000000: 0.004000000:"),
        ("-F ip,sym -S a --stop-bt absent,run", "10028 a 10018 run"),
        ("-F ip,sym -S a --hide-call-graph", "10028 a"),
        ("-F ip,sym -G -S 0x10038,c", "10038 b 10048 c"),
        ("-F ip,sym -G -S 10030", "10038 b"),
        ("-F ip,sym -G -S 0x10027 --addr-range 18", "10028 a 10038 b"),
        ("-F ip,sym -G -S 0x10028 --dsos absent", ""),
        ("-F time,machine_pid,vcpu -S a", "1.001000:"),
    ],
)
def test_text(perch, three, words, expected):
    assert script(perch, words).split() == expected.split()


@pytest.mark.parametrize(
    "words, message",
    [
        ("--reltime --deltatime", "cannot be used together"),
        ("--addr-range 8", "needs an address"),
        ("--max-blocks 2", "needs -F +brstackinsn"),
        ("--graph-function main", "--graph-function"),
        ("-F +tod", "time of day"),
        ("-F +cgroup", "CGROUP attribute"),
        ("-F +ipc", "+metric"),
    ],
)
def test_refusals(perch, three, words, message):
    assert message in perch.refusal("script", *words.split())


@pytest.mark.threaded
def test_relative_times_carry_on_from_slice_to_slice(perch):
    synthetic.write(synthetic.samples_of({("main",): 5000}))
    times = script(perch, "-F time --deltatime", env={"PERCH_THREADS": "4"}).split()
    assert times == ["0.000000:"] + ["0.001000:"] * 4999


@pytest.mark.threaded
def test_each_event_has_a_file(perch, three):
    three.events[1] = Event("../faults/", synthetic.FIELDS, id=2, config=2)
    three.write()
    for _ in range(2):
        told = perch.run(
            "script", "--per-event-dump", "--reltime", "-F", "time", "--show-task-events"
        )
    assert "wrote perf.data.cpu-clock.dump (2 samples)" in told.stderr
    assert told.stdout.count("\n") == told.stdout.count("PERF_RECORD_COMM") == 2
    dumps = {path.name: path.read_text().split() for path in Path().glob("*.dump")}
    assert dumps == {
        "perf.data.cpu-clock.dump": ["0.000000:", "0.006000:"],
        "perf.data..._faults_.dump": ["0.002000:"],
    }
    os.replace("perf.data.cpu-clock.dump", "earlier")
    Path("perf.data.cpu-clock.dump").write_bytes(b"\0")
    assert "would be lost" in perch.refusal("script", "--per-event-dump")
    perch("script", "--per-event-dump", "--clobber")


def test_latency_format(perch):
    recording = Traced(["kmem:kfree"])
    recording.comm("a-long-name")
    recording.hit("kfree", 1, 100, cpu=3, common_flags=0x0D, common_preempt_count=0x12)
    recording.write()
    assert script(perch, "--Latency -F comm,cpu,time") == "a-long-n   3 dnh21     1.000001: \n"


def test_debug_mode_counts_samples_out_of_order(perch):
    """Without times on the other records, nothing is sorted."""
    recording = Recording([Event(flags="")])
    for time in 10, 30, 20, 40:
        recording.sample(time=time)
    recording.write()
    first, *totals = perch.lines("script", "--debug-mode")
    assert first.endswith("has the time 0.000000020, and follows one of 0.000000030")
    assert totals == ["Misordered timestamps: 1", "Lost records: 0"]


def test_a_dump_in_the_files_order(perch):
    recording = Recording()
    for time in 30, 20:
        recording.sample(time=time)
    recording.write()
    for option, times in ("--dump-unsorted-raw-trace", ["30", "20"]), ("-D", ["20", "30"]):
        lines = perch.lines("script", option)
        assert [line.split()[0] for line in lines if "PERF_RECORD_SAMPLE" in line] == times


def test_deferred_chains_can_stay_apart(perch):
    recording = Recording([Event(fields="ip tid time chain", flags="sample_id_all defer")])
    kernel = 2**64 - 2**20
    recording.sample(mode=KERNEL, ip=kernel, time=1000, chain=[IN_KERNEL, kernel, DEFERRED, 77])
    recording.side(DEFERRED_CHAIN, recording.words([77, 2, IN_USER, 0x1234]), USER, time=2000)
    recording.write()
    assert script(perch, "-F ip --no-merge-callchains --merge-callchains").split() == [
        f"{kernel:x}",
        "1234",
    ]
    apart = script(perch, "-F ip --no-merge-callchains")
    assert apart.split() == f"{kernel:x} 4d DEFERRED CALLCHAIN [cookie: 4d] 1234".split()


def test_the_kernels_path(perch):
    image = perch.compile("vmlinux", PROGRAMS / "chain.c", "-no-pie")
    recording = Recording()
    recording.mmap(
        "[kernel.kallsyms]main", 0x400000, 0x4000, symbols(image)["main"], pid=-1, mode=KERNEL
    )
    recording.sample(mode=KERNEL, ip=symbols(image)["leaf"], time=1)
    recording.write()
    words = ["script", "-k", image, "-F", "ip,sym,dso"]
    assert perch(*words).split()[1:] == ["leaf", "([kernel.kallsyms])"]
    assert perch(*words, "--show-kernel-path").split()[1:] == ["leaf", f"({image})"]


def test_time_of_day(perch):
    recording = Recording()
    recording.features[CLOCK_DATA] = struct.pack("IIQQ", 1, 1, 86400 * 10**9, 5 * 10**9)
    recording.sample(time=66 * 10**9 + 7000)
    recording.write()
    assert script(perch, "-F tod", env={"TZ": "UTC"}) == "1970-01-02 00:01:01.000007 \n"


def test_cgroups_and_guests(perch):
    recording = Recording([Event(fields="ip tid time id cgroup")])
    recording.add(ID_INDEX, recording.words([1, 1, 0, 0, 0, 4321, 2]))
    recording.side(CGROUP, recording.words([7]) + b"/web\x1b\0\0\0")
    for time, cgroup in (1, 7), (2, 8):
        recording.sample(time=time, cgroup=cgroup)
    recording.write()
    assert script(perch, "-F cgroup").split() == [r"/web\x1b", "[unknown]"]
    assert script(perch, "-F machine_pid,vcpu") == "VM: 4321 VCPU:002 \n" * 2


def test_bpf_output(perch):
    recording = Recording([Event("bpf-output", "ip tid time raw", config=10)])
    recording.sample(time=1, raw=b"hi\0\0")
    recording.write()
    assert (
        script(perch, "").split()[-11:]
        == 'BPF output: 0000: 68 69 00 00 hi.. BPF string: "hi"'.split()
    )


def test_metrics_of_a_group(perch):
    names = "cycles", "instructions"
    recording = Recording(
        [
            Event(name, "ip tid time id read", id=n + 1, type=0, config=n, read_format=12)
            for n, name in enumerate(names)
        ]
    )
    for time, cycles, instructions in (1, 100, 50), (2, 200, 350):
        recording.sample(time=time, read=[2, cycles, 1, instructions, 2])
    recording.write()
    metrics = [line for line in script(perch, "-F +metric").splitlines() if "metric" in line]
    assert metrics == [f"\tmetric: {ratio} insn per cycle" for ratio in ("0.50", "3.00")]


def test_source_code_is_shown_when_the_line_changes(perch):
    Path("it.c").write_text("void first(void) {}\nint main(void) { return 0; }\n")
    app = perch.compile("app", "it.c", "-no-pie")
    recording = Recording()
    recording.mmap(app, 0x400000, 0x4000)
    for time, name in enumerate(["first", "first", "main"], 1):
        recording.sample(time=time, ip=symbols(app)[name])
    recording.write()
    lines = [line for line in script(perch, "-F ip,srccode").splitlines() if line.startswith("|")]
    assert lines == ["|1        void first(void) {}", "|2        int main(void) { return 0; }"]
