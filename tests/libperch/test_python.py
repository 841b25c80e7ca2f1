"""The Python package."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from perfdata import LOST, Event, Recording
from support import EACH_CALL, PROGRAMS, ROOT, background, marked_line
from tracepoints import CLIENT, SERVER, Traced, conversation


def test_samples(perch, python):
    perch.record("-g", perch.compile("app", PROGRAMS / "chain.c"))
    found = json.loads(
        python(
            """
        import collections, json, pathlib, perch
        with perch.open(pathlib.Path("perf.data"), lines=True) as recording:
            samples = list(recording)
            assert samples == list(recording)
        assert [s.time for s in samples] == sorted(s.time for s in samples)
        stack = collections.Counter(s.stack for s in samples).most_common(1)[0][0]
        sample = next(s for s in samples if s.stack == stack)
        frames = [[f.function, f"{f.file}:{f.line}", f.is_inlined] for f in stack]
        print(json.dumps([len(samples), sample.comm, sample.frame.function, frames]))"""
        )
    )
    count, comm, function, frames = found
    assert (count, comm, function) == (len(perch.stacks()), "app", "leaf")
    assert frames[:4:3] == [
        ["core", f"{PROGRAMS}/{marked_line('chain.c', 'core')}", True],
        ["middle", f"{PROGRAMS}/{marked_line('chain.c', 'middle')}", False],
    ]


def test_fields_and_hostile_names_are_text(perch, python):
    conversation((">", 4, "ppc"), {0: "idle", SERVER: "server", CLIENT: b'\xff"x'})
    assert python("import perch; print(next(iter(perch.open())).fields)") == (
        f"{dict(comm=chr(92) + 'xff' + chr(34) + 'x', pid=CLIENT, prio=0, target_cpu=0)}\n"
    )


@pytest.mark.optimised_only
def test_columns_reach_numpy_and_pandas(perch, python):
    recording = Recording([Event(fields="ip tid time period")])
    recording.comm(b"a\x1bb")
    for moment in range(1, 5001):
        recording.sample(time=moment, period=moment % 3, pid=100 + moment % 2, ip=2**63)
    recording.write()
    python(
        r"""
        import numpy, perch
        columns = perch.open().columns(stacks=True)
        times = numpy.asarray(columns["time"])
        assert times.dtype == numpy.uint64 and list(times) == list(range(1, 5001))
        assert not times.flags.owndata and columns["ip"][0] == 2**63 and columns["cpu"][0] == -1
        assert columns.labels["comm"] == ["a\\x1bb"] and list(columns["comm"][:2]) == [-1, 0]
        assert [frame.function for frame in columns.labels["stack"][0]] == [None]
        table = columns.to_pandas()
        assert dict(table.groupby("comm").period.sum()) == {"a\\x1bb": 2501}
        assert table.function.isna().all()"""
    )


def test_columns_are_the_samples(perch, python):
    perch.record("-g", perch.compile("app", PROGRAMS / "chain.c"))
    python(
        """
        import perch
        recording = perch.open()
        columns, samples = recording.columns(stacks=True), list(recording)
        for name, array in columns.items():
            labels = columns.labels.get(name)
            values = [*map([*labels, None].__getitem__, array)] if labels else list(array)
            assert values == [getattr(s if hasattr(s, name) else s.frame, name) for s in samples]
        assert len(columns) == 13 and "stack" not in recording.columns()"""
    )


def test_damage_is_an_exception_after_what_is_whole(perch, python):
    recording = conversation()
    recording.side(LOST, recording.words([1, 7]))
    recording.hit("sched_waking", 10**7, 0)
    Path("cut").write_bytes(recording.as_pipe()[:-10])
    text = python(
        """
        import perch
        count = 0
        for attempt in "absent", "cut":
            try:
                for sample in perch.open(attempt):
                    count += 1
            except perch.Error as error:
                print(type(error).__name__, count, error)
        recording = perch.open("cut", partial=True)
        print(len(recording.columns()["time"]), recording.lost, recording.damage)"""
    )
    assert re.fullmatch(
        r"NotFoundError 0 .*absent.*\nDamageError 600 .*incomplete.*\n600 7 .*incomplete.*\n", text
    )


def test_no_damage_crashes_the_interpreter(perch, python):
    recording = conversation()
    recording.comm("app", pid=CLIENT)
    recording.mmap(perch.path, 0, 4096, pid=CLIENT)
    Path("whole").write_bytes(recording.as_file(recording.records[-2:] + recording.records[:8]))
    read, refused = map(
        int,
        python(
            """
        import pathlib, random, perch
        whole, chance, outcomes = pathlib.Path("whole").read_bytes(), random.Random(1), [0, 0]
        for _ in range(400):
            data = bytearray(whole)
            for _ in range(4):
                data[chance.randrange(len(data))] = chance.choice([0, 1, 128, 255])
            pathlib.Path("damaged").write_bytes(data)
            try:
                list(perch.open("damaged", lines=True)), perch.open("damaged").columns(stacks=True)
                outcomes[0] += 1
            except perch.Error:
                outcomes[1] += 1
        print(*outcomes)"""
        ).split(),
    )
    assert read and refused


def test_a_block_is_counted(perch, python):
    python(
        f"""
        import os, threading, perch
        def call():
            for _ in range(100):
                os.getppid()
        before = os.listdir("/proc/self/fd")
        with perch.count("task-clock", "{EACH_CALL}") as counts:
            call()
            assert counts["{EACH_CALL}"] == 100
            thread = threading.Thread(target=call)
            thread.start(), thread.join()
        call()
        assert counts["{EACH_CALL}"] == 200 and counts["task-clock"] > 0 and len(counts) == 2
        assert counts.details["task-clock"].running == counts.details["task-clock"].enabled
        assert os.listdir("/proc/self/fd") == before
        try:
            with perch.count("nonsense"):
                assert False
        except perch.Error as error:
            assert "nonsense" in str(error)"""
    )


def test_threads_are_seen_being_born_and_dying(perch, python):
    with background("sh", "-c", "read x; /bin/true; read x", stdin=subprocess.PIPE) as shell:
        words = [sys.executable, ROOT / "examples/threads.py", shell.pid]
        with background(*words, env=python.env, stdout=-1, stderr=-1) as watcher:
            assert watcher.stderr.readline() == b"watching\n"
            shell.stdin.write(b"\n")
            shell.stdin.flush()
            lines = sorted(watcher.stdout.readline().decode().split(": ", 1)[1] for _ in range(3))
            shell.stdin.close()
            assert b"type: exit" in watcher.stdout.read() and watcher.wait() == 0
    task = rf"pid: \1, ppid: {shell.pid}, tid: \1, ptid: {shell.pid}, time: \d+}}\n"
    comm = r"{ type: comm, pid: (\d+), tid: \1, comm: true }\n"
    assert re.fullmatch(f"{comm}{{ type: exit, {task}{{ type: fork, {task}", "".join(lines))


def test_a_tracepoint_through_perfs_binding(perch, python):
    python(
        """
        import os, select
        from perch import perf
        assert perf.tracepoint("no", "such") == -1 and list(perf.cpu_map("3,0-1")) == [0, 1, 3]
        cpus, threads = perf.cpu_map(), perf.thread_map(os.getpid())
        events = perf.evlist(cpus, threads)
        config = perf.tracepoint("syscalls", "sys_enter_getpgid")
        events.add(perf.evsel(type=perf.TYPE_TRACEPOINT, config=config, freq=0, sample_period=1,
                              wakeup_events=1, sample_type=perf.SAMPLE_RAW))
        events.open()
        events.mmap()
        assert len(events) == 1 and events.poll(timeout=0) == 0
        os.getpgid(os.getpid())
        assert select.select(events.get_pollfd(), [], [], 30)[0] and events.poll() == 1
        (event,) = filter(None, map(events.read_on_cpu, cpus))
        assert isinstance(event, perf.sample_event) and event.type == perf.RECORD_SAMPLE
        assert event.pid == event.sample_tid == os.getpid() and event.sample_cpu in cpus
        try:
            perf.evsel(type=perf.TYPE_SOFTWARE, config=999).open()
            assert False
        except OSError as error:
            assert str(error)"""
    )


@pytest.mark.optimised_only
def test_the_constants_are_the_kernels(perch, python):
    constants = json.loads(
        python(
            """
        import json
        from perch import perf
        print(json.dumps({name: value for name, value in vars(perf).items()
                          if name.isupper() and name[0] != "_"}))"""
        )
    )
    checks = "".join(
        f'_Static_assert(PERF_{name} == {value}, "");\n' for name, value in constants.items()
    )
    Path("check.c").write_text(f"#include <linux/perf_event.h>\n{checks}")
    assert len(constants) > 60 and perch.compile("check.o", "-c", "check.c").exists()


def test_an_array_of_bytes_is_whole(perch, python):
    recording = Traced(["sock:connect"])
    recording.hit("connect", 1, 100, address=b"\x7f\0\0\1")
    recording.write()
    assert (
        python("import perch; print(*next(iter(perch.open())).fields['address'])") == "127 0 0 1\n"
    )
    Path("it.py").write_text("def sock__connect(*all): print(*all[-1])")
    assert perch("script", "it.py") == "127 0 0 1\n"


def test_a_forked_child_does_not_stop_the_count(perch, python):
    python(
        f"""
        import os, sys, pytest, perch
        with perch.count("{EACH_CALL}") as counts:
            if not os.fork():
                sys.exit()
            os.wait(), os.getppid()
        assert list(counts.values()) == [1]
        with pytest.raises(ValueError), perch.count("{{faults}}:u", "{{faults}}:k"):
            pass"""
    )


def test_what_a_stream_cannot_do_is_refused(perch, python):
    python(
        """
        import pytest
        from perch import perf
        for cause, members in dict(disabled=1, inherit=1, sample_type=perf.SAMPLE_READ).items():
            with pytest.raises(OSError, match=cause.replace("sample_type", "counter values")):
                perf.evsel(perf.TYPE_SOFTWARE, perf.COUNT_SW_DUMMY, **{cause: members}).open()"""
    )
