"""`data convert --to-ctf`, read back by Babeltrace, and --all."""

import json
import os
import re
from pathlib import Path

import pytest

from perfdata import IN_USER, Event, Recording
from support import run
from tracepoints import Traced

CLOCK_DATA = 29
SECOND = 10**9


def converted(perch, *options):
    """(time, name, the rest) for each event, as Babeltrace prints it."""
    perch("data", "convert", "--to-ctf", "out", *options)
    text = run("babeltrace2", "--clock-seconds", "--no-delta", "out").stdout
    return re.findall(r"(?m)^\[([\d.]+)\] (?:\S+ )?(\S+): (\{.*)$", text)


def two_cpus(name="cpu-clock", cpus=(0, 3)):
    recording = Recording([Event(name, "ip tid time cpu period chain")])
    recording.comm(b"app\xff", time=1)
    recording.mmap("/absent", 0x1000, 0x2000, offset=0x40, time=2)
    recording.fork(101, 100, time=3)
    for number, cpu in enumerate(cpus, 1):
        chain = [IN_USER, 0x1010, 0x1020]
        recording.sample(ip=0x1010, pid=100, time=number * SECOND, cpu=cpu, period=7, chain=chain)
    return recording


@pytest.mark.threaded
def test_samples_go_into_a_stream_for_each_cpu(perch):
    two_cpus(cpus=(0, 3) * 2000).write()  # several packets each
    fields = (
        "perf_ip = 0x1010, perf_tid = 100, perf_pid = 100, perf_period = 7, "
        "perf_callchain_size = 2, perf_callchain = [ [0] = 0x1010, [1] = 0x1020 ]"
    )
    assert converted(perch) == [
        (f"{number + 1}.000000000", "cpu-clock", f"{{ cpu_id = {number % 2 * 3} }}, {{ {fields} }}")
        for number in range(4000)
    ]
    assert sorted(os.listdir("out")) == ["metadata", "perf_stream_0", "perf_stream_3"]
    assert [time for time, *_ in converted(perch, "--time", "1.5,2.5")] == ["2.000000000"]
    assert sorted(os.listdir("out")) == ["metadata", "perf_stream_3"]


@pytest.mark.parametrize("machine", [("<", 8, "x86_64"), (">", 8, "s390x"), ("<", 4, "armv7l")])
def test_tracepoints_have_typed_fields(perch, machine):
    names = ["sched:sched_waking", "raw_syscalls:sys_enter", "probe:vfs_getname"]
    recording = Traced(names, machine)
    recording.hit("sched_waking", 1, 100, comm="app", pid=5, prio=-1, target_cpu=2)
    recording.hit("sys_enter", 2, 100, id=-1, args=[1, 0xFFFF0000])
    recording.hit("vfs_getname", 3, 100, __probe_ip=0x10, pathname=b'/a"b')
    recording.write()
    waking, call, probe = converted(perch)
    assert [waking[1], call[1], probe[1]] == names
    assert 'common_pid = 100, comm = "app", pid = 5, prio = -1, target_cpu = 2 }' in waking[2]
    assert "id = -1, args_size = 6, args = [ [0] = 0x1, [1] = 0xFFFF0000, [2] = 0x0," in call[2]
    assert r'__probe_ip = 0x10, pathname = "/a\"b" }' in probe[2]


def test_all_adds_side_band_records(perch):
    two_cpus().write()
    assert [(name, rest.split("}, ")[1]) for _, name, rest in converted(perch, "--all")[:3]] == [
        ("perf_comm", '{ pid = 100, tid = 100, comm = "app\ufffd" }'),
        (
            "perf_mmap2",
            "{ pid = 100, tid = 100, start = 0x1000, len = 0x2000, pgoff = 0x40, "
            'filename = "/absent" }',
        ),
        ("perf_fork", "{ pid = 101, ppid = 100, tid = 101, ptid = 100, time = 3 }"),
    ]
    plain = json.loads(perch("data", "convert", "--to-json", "-"))
    whole = json.loads(perch("data", "convert", "--to-json", "-", "--all"))
    comm, mmap, fork = whole.pop("records")
    assert whole == plain
    assert comm == {"type": "comm", "timestamp": 1, "pid": 100, "tid": 100, "comm": "app\ufffd"}
    assert (mmap["start"], mmap["filename"], fork["ppid"]) == ("0x1000", "/absent", 100)


def test_what_was_there_before_gets_the_first_time(perch):
    recording = Recording()
    recording.comm("app")
    recording.sample(time=5 * SECOND)
    recording.write()
    assert [time for time, *_ in converted(perch, "--all")] == ["5.000000000"] * 2


def test_times_of_day(perch):
    recording = two_cpus()
    recording.features[CLOCK_DATA] = recording.pack("IIQQ", 1, 1, 1700000000 * SECOND + 5, SECOND)
    recording.write()
    assert converted(perch)[1][0] == "2.000000000"
    assert converted(perch, "--tod")[1][0] == "1700000001.000000005"


def test_an_events_name_stays_text(perch):
    two_cpus(name='a";};\\').write()
    assert converted(perch)[0][1] == 'a";};\\'


def test_a_late_sample_is_kept_and_counted(perch):
    recording = Recording([Event(flags="")])  # without times on all records, nothing is sorted
    for time in 10, 30, 20, 40:
        recording.sample(time=time)
    recording.write()
    assert [int(time[2:]) for time, *_ in converted(perch)] == [10, 30, 30, 40]
    assert "1 event came out of order" in perch.run("data", "convert", "--to-ctf", "out").stderr


def test_another_tools_trace_is_not_replaced(perch):
    two_cpus().write()
    os.mkdir("out")
    Path("out/metadata").write_text("/* CTF 1.8 */\n")
    assert "not a CTF trace of perch's" in perch.refusal("data", "convert", "--to-ctf", "out")
    assert os.listdir("out") == ["metadata"]
    assert len(converted(perch, "--clobber")) == 2
