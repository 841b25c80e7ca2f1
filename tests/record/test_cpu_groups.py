"""A reader and an unwinder for each group of CPUs, on generated ring buffers and on real ones."""

import os
import re
import struct
from pathlib import Path

import pytest

from machines import write_tree
from support import PROGRAMS, background, content, environment, run, share, x86_only

CPUS, SAMPLES, DEPTHS = 256, 20000, 20
# It must not outlive a perch that a sanitizer has ended.
REPLAY = [
    "sh",
    "-c",
    "touch replay; while test -e replay -a -e /proc/$PPID/exe; do sleep .01; done",
]
SMALL_RINGS = ["-e", "cpu-clock:u", "--call-graph", "live,512", "-m", "8"]
two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")


@pytest.fixture
def large(perch):
    """Runs perch on 2 packages of 2 nodes of 32 cores, where CPUs n and n + 128 share a core."""
    files = {"cpu/online": f"0-{CPUS - 1}"}
    for cpu in range(CPUS):
        core = cpu % 128
        files[f"cpu/cpu{cpu}/topology/physical_package_id"] = core // 64
        files[f"cpu/cpu{cpu}/topology/core_id"] = core % 64
        files[f"cpu/cpu{cpu}/topology/thread_siblings_list"] = f"{core},{core + 128}"
    for node, first in enumerate(range(0, 128, 32)):
        files[f"node/node{node}/cpulist"] = f"{first}-{first + 31},{first + 128}-{first + 159}"
    write_tree("sys/devices/system", files)
    write_tree("sys/bus/event_source/devices", {"software/type": 1})
    mock = perch.compile("mock.so", "-shared", "-fPIC", PROGRAMS / "mock_large_machine.c")
    script = f"""mount --bind sys/devices/system/cpu/online /sys/devices/system/cpu/online
        LD_PRELOAD={mock} exec "$@" """
    env = {
        "SYSFS_PATH": str(perch.home / "sys"),
        "SAMPLES": str(SAMPLES),
        "ASAN_OPTIONS": environment(perch.home)["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
    }
    return lambda *words, before=(): run(
        "unshare", "-m", *before, "sh", "-ec", script, "sh", perch.path, *words, env=env
    )


def rounds_of(path):
    """The times of the samples and mappings in each round, in the file's order, with their CPUs."""
    data = Path(path).read_bytes()
    at, size = struct.unpack_from("QQ", data, 40)
    rounds, end = [[]], at + size
    while at < end:
        kind, _, length = struct.unpack_from("IHH", data, at)
        if kind == 9:
            rounds[-1].append(("sample", *struct.unpack_from("QI", data, at + 24)))
        elif kind == 10:
            rounds[-1].append(("mapping", *struct.unpack_from("QI", data, at + length - 16)))
        elif kind == 68:
            rounds.append([])
        at += length
    return rounds


def check_order(path):
    rounds = rounds_of(path)
    assert len(rounds) > 3
    released = latest = 0
    last_on_ring = {}
    for records in rounds:
        # At the end of a round, readers release all up to the end of the one before.
        assert all(time >= released for _, time, _ in records)
        released, latest = latest, max([latest, *(time for _, time, _ in records)])
        for kind, time, cpu in records:
            assert time >= last_on_ring.get((kind, cpu), 0)
            last_on_ring[kind, cpu] = time


def check_replayed(perch):
    samples = perch("script", "--no-inline", "-F", "period,ip,sym").strip().split("\n\n")
    assert len(samples) == SAMPLES
    for number, sample in enumerate(samples, 1):
        period, *frames = sample.split()
        names = [name.removeprefix("in_") for name in frames[1::2]]
        assert (int(period), names) == (number, ["leaf", *["middle"] * (number % DEPTHS), "root"])


@x86_only
@pytest.mark.threaded
@pytest.mark.also_optimised
@pytest.mark.parametrize("threads", [[], ["--threads=numa"], ["--threads=0-99/0:200-255/0"]])
def test_samples_of_256_cpus_are_whole_and_in_order(perch, large, threads):
    summary = large("record", *SMALL_RINGS, "--sample-cpu", *threads, *REPLAY).stderr
    assert f"({SAMPLES} samples)" in summary and "lost" not in summary
    check_order("perf.data")
    check_replayed(perch)
    periods = run("perf", "script", "-G", "-F", "period")
    assert content(periods.stdout) == [str(n + 1) for n in range(SAMPLES)]
    assert "out of order" not in periods.stderr


@x86_only
@pytest.mark.threaded
def test_each_sample_of_256_cpus_is_in_one_file_of_a_series(perch, large):
    large("record", *SMALL_RINGS, "--sample-cpu", "--switch-output=500K", *REPLAY)
    files = sorted(Path().glob("perf.data.*"))
    assert len(files) > 1
    periods = [line for file in files for line in perch.lines("script", "-GFperiod", "-i", file)]
    assert sorted(map(int, periods)) == list(range(1, SAMPLES + 1))


@x86_only
@pytest.mark.threaded
@pytest.mark.parametrize("threads", [[], ["--threads=package"]])
def test_top_counts_the_samples_of_256_cpus(large, threads):
    options = ["--stdio", "-d", "1000", "-s", "symbol", "--fields", "overhead_children,sample,sym"]
    with background(*REPLAY) as target:
        text = large("top", *SMALL_RINGS, *options, *threads, "-p", target.pid).stdout
    rows = re.findall(r"(?m)^ *([\d.]+)% +(\d+) +\[\.\] (?:in_)?(\S+)", text)
    assert [(name, int(count)) for percent, count, name in rows if percent == "100.00"] == [
        ("leaf", SAMPLES),
        ("root", 0),
    ]
    assert {name for _, _, name in rows} == {"leaf", "middle", "root"}


@x86_only
@pytest.mark.optimised_only
def test_layouts_follow_the_machine(large):
    def readers(*options):
        workload = ["sh", "-c", "ls /proc/$PPID/task"]
        Path("perf.data").unlink(missing_ok=True)  # replacing a file takes a thread for a moment
        threads = large("record", "-e", "cpu-clock:u", "-m", "1", "-B", *options, *workload)
        return len(threads.stdout.split()) - 2  # the ring reader and the file's writer

    layouts = {"": 256, "=": 256, "=cpu": 256, "=core": 128, "=numa": 4, "=package": 2}
    assert {layout: readers(f"--threads{layout}") for layout in layouts} == layouts
    assert 2 <= readers() <= 16  # fewer where memory is short


@x86_only
@pytest.mark.optimised_only
def test_short_memory_goes_to_buffers_before_groups(large):
    def threads(*options):
        Path("perf.data").unlink(missing_ok=True)
        words = "record", "-e", "cpu-clock:u", "-B", *options, "sh", "-c", "ls /proc/$PPID/task"
        return len(large(*words, before=["prlimit", f"--as={3 << 30}"]).stdout.split())

    assert threads("-m", "1") > 12 > threads("-g")  # there is memory for 12 groups


@two_cpus
@pytest.mark.optimised_only
def test_threads_run_where_the_masks_say(perch):
    def affinities(*options):
        # Replacing an earlier recording takes one more thread, for a moment.
        (perch.home / "perf.data").unlink(missing_ok=True)
        workload = [
            "sh",
            "-c",
            "grep -h Cpus_allowed_list /proc/$$/status /proc/$PPID/task/*/status",
        ]
        return [line.split()[1] for line in perch.lines("record", "-B", *options, *workload)]

    anywhere = affinities()[0]
    assert affinities("--threads=0/1:1/1") == [anywhere, "1", "1", "1", "1"]
    assert affinities("--threads=0/1:1/0") == [anywhere, "0-1", "1", "0", "0-1"]
    # On a busy machine, a reader may have left its CPU already.
    assert any(affinities("--threads=cpu")[:4] == [anywhere, anywhere, "0", "1"] for _ in range(9))


@pytest.mark.threaded
@pytest.mark.parametrize("options", [[], ["-z"], ["--off-cpu"], ["--no-buffering"]])
def test_a_real_program_is_unwound_by_groups(perch, options):
    program = perch.compile("chain", "-DMILLISECONDS=300", PROGRAMS / "chain.c")
    perch.record("-g", "--threads", *options, "sh", "-c", f"{program} & {program}; wait")
    assert share(perch.stacks(comm="chain"), r";main;.*_start;$") > 90


@pytest.mark.parametrize(
    "options, message",
    [
        (["--threads=socket"], "'socket' is not cpu, core, package, numa, or CPUS/AFFINITY"),
        (["--threads=0/0:"], "'' is not cpu"),
        (["--threads=0/x"], "'x' is not a CPU"),
        (["--threads=0-1/0:1/1"], "CPU 1 is in two groups"),
        (["--threads=0/60000"], "a list of group 1 has no CPU that is online"),
        (["--threads", "--per-thread"], "--threads cannot be used with --per-thread"),
        (["--threads", "--overwrite"], "--threads cannot be used with overwritten buffers"),
    ],
)
def test_impossible_groups_are_refused(perch, options, message):
    assert message in perch.refusal("record", *options, "true")


@pytest.mark.alone
@two_cpus
@pytest.mark.optimised_only
def test_a_reader_leaves_a_cpu_that_is_taken(perch):
    """The kernel's throttling would let the reader run only after 950 ms."""
    if run("chrt", "-f", "50", "true", status=(0, 1)).returncode:
        pytest.skip("needs a real-time priority")
    program = perch.compile("chain", "-DMILLISECONDS=600", PROGRAMS / "chain.c")
    script = f"""taskset -c 1 chrt -f 50 {program} >/dev/null
        grep -h Cpus_allowed_list /proc/$PPID/task/*/status"""
    lines = perch.lines("record", "-B", "-e", "cpu-clock:u", "--threads", "sh", "-c", script)
    assert "1" not in [line.split()[1] for line in lines]
