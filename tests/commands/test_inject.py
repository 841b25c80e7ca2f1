"""Copies of recordings, with build ids added or other changes."""

import os
import re
import sys

import pytest

from perfdata import IN_KERNEL, IN_USER, KERNEL, KSYMBOL, Event, Recording
from support import EACH_CALL, PROGRAMS, build_id, content, run, symbols
from tracepoints import FORMATS, Traced


@pytest.fixture
def app(perch):
    return perch.compile("app", PROGRAMS / "chain.c")


@pytest.mark.parametrize(
    "options", ["-g", "-z --call-graph dwarf", "--off-cpu", "-e task-clock:u --no-timestamp"]
)
def test_a_copy_reads_as_the_original(perch, perf, app, options):
    perch.record(*options.split(), app)
    perch("inject", "-i", "perf.data", "-o", "copy")
    run("sh", "-c", f"{perch.path} inject -i perf.data | {perch.path} inject -o piped")
    for copy in "copy", "piped":
        assert perch("script", "-i", copy) == perch("script")
        assert perch("buildid-list", "-i", copy).count("/app") == 1
        assert "[.] leaf" in perf("report", "--stdio", "-i", copy)


def test_tracepoints_keep_their_formats(perch, known):
    perch("record", "-e", EACH_CALL, known, "10")
    run("sh", "-c", f"{perch.path} inject -i perf.data | {perch.path} inject -o copy")
    assert perch("script", "-i", "copy") == perch("script") != ""


@pytest.mark.parametrize("form", ["-o with-ids", ">with-ids"])
def test_build_ids_of_what_was_hit(perch, perf, app, form):
    perch.compile(
        "idle.so", "-shared", "-fPIC", PROGRAMS / "callback.c", "-DNAME=idle", "-DPADDING=8"
    )
    perch.record("-B", "-D", "20", "env", "LD_PRELOAD=./idle.so", app)
    run("sh", "-c", f"{perch.path} inject -b -i perf.data {form}")
    assert f"{build_id(app)} {app}" in content(perf("buildid-list", "-i", "with-ids"))
    perch("inject", "--buildid-all", "-i", "perf.data", "-o", "all")
    assert build_id("idle.so") in perch("buildid-list", "-i", "all")

    perch.compile("app", PROGRAMS / "chain.c", "-Dleaf=impostor")
    assert "is not the recorded build" in perch.run("report", "-i", "with-ids").stderr


def test_a_failure_leaves_the_output_alone(perch):
    recording = Recording(order=">")
    recording.sample(time=1)
    earlier = Recording().as_file()
    (perch.home / "out").write_bytes(earlier)
    assert "other byte order" in perch.refusal("inject", "-i", recording.write(), "-o", "out")
    assert sorted(os.listdir()) == ["out", "perf.data"]
    assert (perch.home / "out").read_bytes() == earlier


def records(perch, path, kind):
    return [
        line for line in perch.lines("script", "-D", "-i", path) if f"PERF_RECORD_{kind}" in line
    ]


@pytest.fixture(scope="module")
def copies(recorder):
    """A recording with stack copies."""
    app = recorder.compile("app", PROGRAMS / "chain.c")
    return recorder.record("--call-graph", "dwarf", "-F", "300", app, output="copies")


def test_stack_copies_become_chains(perch, perf, copies):
    perch("inject", "--input", copies, "--convert-callchain", "--output", "chains")
    assert perch("script", "-i", "chains") == perch("script", "-i", copies)
    assert os.path.getsize("chains") < os.path.getsize(copies) / 3
    assert "REGS_USER" not in perch("evlist", "-v", "-i", "chains")
    assert "leaf middle outer main" in " ".join(
        perf("script", "-i", "chains", "-F", "ip,sym").split()[1::2]
    )


@pytest.mark.parametrize("more", ["", "-B"])
def test_made_up_addresses_give_the_same_names(perch, perf, copies, more):
    perch("inject", "-i", copies, "--aslr", *more.split(), "-o", "moved")
    assert perch.stacks("-i", "moved") == perch.stacks("-i", copies)
    places = [re.findall(r"main\+0x\w+", perch("script", "-i", name)) for name in ("moved", copies)]
    assert places[0] and places[0] == places[1]
    assert "leaf" in perf("script", "-i", "moved", "-F", "ip,sym")
    copy = (perch.home / "moved").read_bytes()
    for address in set(perch.lines("script", "-i", copies, "-G", "-F", "ip")):
        assert int(address, 16).to_bytes(8, sys.byteorder)[2:] not in copy


def test_every_kind_of_address_is_moved(perch):
    code, kernel, nowhere = 0x7F12345A0000, 0xFFFFFFFFAB000000, 0x7F12345F0000
    fields = "ip tid time addr chain branches user_regs intr_regs phys_addr cgroup"
    recording = Recording([Event(fields=fields, register_mask=1)])
    recording.mmap("[kernel.kallsyms]_text", kernel, 0x1000, kernel, pid=-1, mode=KERNEL)
    recording.side(
        KSYMBOL, recording.pack("QIHH", kernel + 0x5000, 64, 1, 0) + b"bpf_it\0\0", KERNEL
    )
    recording.mmap("/absent", code, 0x1000, 0x2000)
    recording.mmap("//anon", code + 0x1000, 0x1000, code + 0x1000, protection=3)
    recording.sample(
        time=5, ip=code + 1, addr=code + 0x1008, cgroup=9, branches=[(code + 2, nowhere, 0, 0)],
        chain=[IN_KERNEL, kernel + 0x5001, kernel + 5, IN_USER, code + 1, code + 0x1000],
        user_regs=[code], intr_regs=[code], phys_addr=code,
    )  # fmt: skip
    told = perch.run("inject", "--aslr", "-i", recording.write(), "-o", "moved").stderr
    assert "1 of the addresses were in no mapping" in told
    copy = (perch.home / "moved").read_bytes()
    assert b"\x34\x12\x7f" not in copy and b"\xab\xff\xff" not in copy
    stack = perch("script", "-i", "moved", "-F", "ip,sym,dso").split()
    assert "bpf_it" in stack and stack[5] == "([kernel.kallsyms])"
    assert stack[6::3] == ["2001", "3000"] and "cgroup: 9" in perch("script", "-D", "-i", "moved")


def test_kernel_code_that_ends_before_its_record_says_keeps_its_name(perch):
    """A module's size includes its data, and a trampoline is said to fill a page."""
    code = 0xFFFFFFFFC0000000
    recording = Recording()
    recording.mmap("/lib/modules/next.ko", code + 0x1000, 0x1000, pid=-1, mode=KERNEL)
    recording.mmap("/lib/modules/first.ko", code, 0x8000, pid=-1, mode=KERNEL, time=1)
    trampoline = recording.pack("QIHH", code + 0x9040, 4096, 1, 0) + b"bpf_trampoline_\0"
    recording.side(KSYMBOL, trampoline, KERNEL, time=2)
    for time, offset in enumerate((0x10, 0x1010, 0x9050), 3):
        recording.sample(mode=KERNEL, ip=code + offset, time=time)
    perch("inject", "--aslr", "-i", recording.write(), "-o", "moved")
    for file in "perf.data", "moved":
        names = perch("script", "-i", file, "-F", "ip,dso").split()[1::2]
        assert names == ["([first])", "([next])", "(bpf_trampoline_)"]


@pytest.fixture
def mapped(perch):
    """A child hits both sides of a hole in its parent's mapping, and nothing hits a library."""
    app = perch.compile("app", PROGRAMS / "chain.c", "-no-pie")
    recording = Recording()
    recording.mmap(app, 0x400000, 0x4000)
    recording.mmap(perch.path, 0x900000, 0x1000)
    recording.mmap("//anon", 0x402000, 0x1000, time=1)
    recording.fork(200, 100, time=2)
    for time, ip in enumerate([symbols(app)["leaf"], 0x402008, 0x403008, symbols(app)["main"]], 3):
        recording.sample(pid=200, time=time, ip=ip)
    recording.write()
    return app


@pytest.mark.parametrize("option, others", [("--mmap2-buildids", 0), ("--mmap2-buildid-all", 1)])
def test_mappings_get_build_ids(perch, perf, mapped, option, others):
    perch("inject", option, "-i", "perf.data", "-o", "ids")
    assert perch("script", "-i", "ids") == perch("script")
    lines = records(perch, "ids", "MMAP2")
    assert sum(str(perch.path) in line for line in lines) == others
    assert {build_id(mapped) in line for line in lines if str(mapped) in line} == {True}
    assert perf("script", "-i", "ids", "-F", "ip,sym").split()[1::6] == ["leaf", "main"]


def test_known_build_ids(perch, mapped):
    (perch.home / "list").write_text(f"{'cd' * 20} {mapped}\n      [vdso]\n")
    perch("inject", "--known-build-ids", "file://list", "-i", "perf.data", "-o", "listed")
    assert perch.lines("buildid-list", "-i", "listed") == [f"{'cd' * 20} {mapped}"]
    perch("inject", "-B", f"--known-build-ids=ab /x,abcd {mapped}", "-i", "perf.data", "-o", "own")
    assert "<abcd>" in records(perch, "own", "MMAP2")[-1]
    assert "not a build id and a path" in perch.refusal("inject", "--known-build-ids=abc /x")


@pytest.mark.parametrize("fields", ["ip tid time id period raw", "ip tid time id raw"])
def test_switches_are_weighed_by_their_delays(perch, monkeypatch, fields):
    monkeypatch.setitem(FORMATS, "sched:sched_stat_sleep", ("int pid, ulong delay",))
    monkeypatch.setitem(FORMATS, "sched:sched_process_exit", ("int pid",))
    names = ["sched:sched_switch", "sched:sched_stat_sleep", "sched:sched_process_exit"]
    recording = Traced(names, fields=fields)
    for time, tid in (1, 100), (2, 200), (3, 300):
        recording.hit("sched_switch", time, tid, prev_pid=tid)
    recording.hit("sched_process_exit", 4, 300, pid=300)
    for time, tid in (5, 200), (6, 100), (7, 300):
        recording.hit("sched_stat_sleep", time, 0, pid=tid, delay=tid * 7)
    told = perch.run("inject", "--sched-stat", "-i", recording.write(), "-o", "delays").stderr
    assert "left out 1 delay " in told
    assert perch.lines("script", "-i", "delays", "-F", "tid,time,period,event") == [
        "200 1.000005: 1400 sched:sched_switch:",
        "100 1.000006: 700 sched:sched_switch:",
    ]


@pytest.mark.parametrize(
    "words, message",
    [
        ("-s", "needs the events sched:sched_switch and"),
        ("--aslr --jit", "cannot be used together"),
        ("--guest-data=guest.data,1", "perch kvm"),
        ("--vm-time-correlation", "in place"),
    ],
)
def test_refusals(perch, words, message):
    assert message in perch.refusal("inject", "-i", Recording().write(), "-o", "x", *words.split())
