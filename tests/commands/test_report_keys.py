"""report's keys of the machine and of a sample's numbers, and its columns of averages."""

import pytest

from perfdata import Event, Recording, padded
from synthetic import CLOCK, FAULTS, samples_of, write

CPU_COUNT, CPU_TOPOLOGY = 7, 13
GUEST_KERNEL, GUEST_USER = 4, 5
NAMESPACES, CGROUP = 16, 19


def report(perch, options: str) -> list[str]:
    return perch.lines("report", "--symfs", ".", *options.split())


def test_addr_is_the_sampled_instruction(perch):
    write(samples_of({("main", "a"): 3, ("main",): 1}))
    assert report(perch, "-g none -s addr") == [
        "75.00% 0x0000000000010018",
        "25.00% 0x0000000000010008",
    ]


def test_digits_in_names_are_merged(perch):
    samples = [(("f",), {"tid": tid}) for tid in range(100, 104)]
    write(samples, [Event()], comms=("kworker/1:2", "kworker/13:0", "kworker/0:1", "app"))
    assert report(perch, "-s comm_nodigit") == ["75.00% kworker/<N>:<N>", "25.00% app"]


def test_the_size_of_a_binary(perch):
    recording = Recording()
    recording.mmap(perch.path, 0x1000, 0x1000)
    recording.sample(ip=0x1010)
    recording.write()
    assert perch.rows("-s", "dso_size")[0]["keys"] == {"dso_size": perch.path.stat().st_size}


def test_the_kernel_has_no_file_to_give_a_size(perch):
    start = 0xFFFFFFFF81000000
    recording = Recording()
    recording.mmap("[kernel.kallsyms]_text", start, 0x7EFFFFFF, pid=-1, mode=1)
    recording.sample(ip=start + 16, mode=1)
    recording.write()
    assert report(perch, "-s dso_size,dso") == ["100.00% - [kernel.kallsyms]"]


def test_guests_shares(perch):
    recording = Recording()
    for mode, period in (GUEST_KERNEL, 50), (GUEST_USER, 30), (2, 20):
        recording.sample(mode=mode, period=period)
    recording.write()
    assert report(perch, "-F overhead_guest_sys,overhead_guest_us") == ["50.00% 30.00%"]
    assert report(perch, "-s comm --showcpuutilization") == ["100.00% 0.00% 20.00% :100"]


@pytest.fixture
def two_sockets(perch):
    recording = write(
        [(("f",), {"cpu": cpu}) for cpu in (0, 1, 2, 3, 3)], [Event(fields="ip tid time cpu")]
    )
    recording.features[CPU_COUNT] = recording.pack("II", 4, 4)
    places = b"".join(recording.pack("II", cpu % 2, cpu // 2) for cpu in range(4))
    recording.features[CPU_TOPOLOGY] = recording.pack("II", 0, 0) + places
    recording.write()


def test_sockets(perch, two_sockets):
    assert report(perch, "-s socket") == ["60.00% 001", "40.00% 000"]
    assert report(perch, "-s cpu --socket-filter 1") == ["40.00% 003", "20.00% 002"]
    assert "had no socket 2" in perch.refusal("report", "--socket-filter", "2")


def test_sockets_need_cpus_and_their_places(perch):
    write([(("f",), {})], [Event(fields="ip tid time cpu")])
    assert "which socket" in perch.refusal("report", "-s", "socket")
    write([(("f",), {})])
    assert "--sample-cpu" in perch.refusal("report", "--socket-filter", "0")


@pytest.fixture
def weighted(perch):
    weights = [("a", 10, 1, 5), ("a", 20, 2, 5), ("b", 100, 7, 3)]
    write(
        [((name,), {"weight_struct": w | x << 32 | y << 48}) for name, w, x, y in weights],
        [Event(fields="ip tid time period weight_struct")],
    )


@pytest.mark.parametrize(
    "options, rows",
    [
        ("-F weight1,weight2,weight3,sym", ["100.0 7.0 3.0 [.] b", "15.0 1.5 5.0 [.] a"]),
        ("-s sym,ins_lat,retire_lat", ["66.67% [.] a 1.5 5.0", "33.33% [.] b 7.0 3.0"]),
        ("-F p_stage_cyc", ["4.3"]),
        ("-s local_retire_lat", ["66.67% 5", "33.33% 3"]),
        ("-s local_p_stage_cyc", ["66.67% 5", "33.33% 3"]),
    ],
)
def test_average_weights(perch, weighted, options, rows):
    assert report(perch, options) == rows


def test_an_average_is_a_number_in_json_and_no_key_for_diff(perch, weighted):
    assert perch.rows("-s", "comm,weight2")[0]["keys"]["weight2"] == pytest.approx(10 / 3)
    assert "is an average" in perch.refusal("diff", "-s", "weight1", "perf.data", "perf.data")


def test_an_average_of_nothing(perch):
    write([(("f",), {})], [Event()])
    assert report(perch, "-F weight1") == ["-"]


def test_skip_empty(perch):
    write(samples_of({("f",): 2}), [CLOCK, FAULTS])
    options = "--group --no-children -g none -s sym"
    assert report(perch, options) == ["100.00% 0.00% [.] f"]
    assert report(perch, f"{options} --skip-empty") == ["100.00% [.] f"]
    assert "page-faults stats:" not in report(perch, "--stats")
    zeros = report(perch, "--stats --no-skip-empty")
    assert "FORK events: 0 ( 0.0%)" in zeros
    assert zeros[-3:] == ["page-faults stats:", "SAMPLE events: 0", "LOST_SAMPLES events: 0"]


@pytest.mark.parametrize(
    "options, heading",
    [
        ("--latency true", "# Overhead   Latency  Command"),
        ("--switch-events true", "# Overhead  Command"),
        ("--switch-events -- true --latency", "# Overhead  Command"),
    ],
)
def test_latency_is_shown_if_it_was_asked_of_record(perch, options, heading):
    perch("record", "-o", "perf.data", "-e", "page-faults:u", "-c", "1", *options.split())
    assert heading in perch("report")
    assert "Latency" not in perch("report", "-s", "comm")


def test_cgroups(perch):
    recording = Recording([Event(fields="ip tid time period cgroup")])
    recording.side(CGROUP, recording.words([5]) + padded("/web\x1b"))
    for cgroup in 5, 5, 5, 6:
        recording.sample(cgroup=cgroup)
    recording.write()
    assert report(perch, "-s cgroup") == ["75.00% /web\\x1b", "25.00% [unknown]"]
    assert "--namespaces" in perch.refusal("report", "-s", "cgroup_id")


def test_a_cgroup_namespace_is_inherited_and_can_be_left(perch):
    recording = Recording([Event(flags="sample_id_all namespaces")])

    def enter(pid: int, inode: int, time: int) -> None:
        links = recording.words([7, *[0] * 12, 3, inode])
        recording.side(NAMESPACES, recording.pack("ii", pid, pid) + links, pid=pid, time=time)

    enter(100, 0xA, 1)
    recording.fork(200, 100, time=2)
    enter(200, 0xB, 5)
    for pid, time in (100, 3), (200, 4), (200, 6), (100, 7):
        recording.sample(pid=pid, time=time)
    recording.write()
    assert report(perch, "-s cgroup_id") == ["75.00% 3/0xa", "25.00% 3/0xb"]
    assert "--all-cgroups" in perch.refusal("report", "-s", "cgroup")
    assert "not supported" in perch.refusal("report", "-s", "simd")
