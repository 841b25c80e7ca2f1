"""How trace lays out its lines, by options and by the keys of ~/.perfconfig."""

import re
from pathlib import Path

import pytest

import tracepoints
from support import PROGRAMS, content
from tracepoints import Traced

CALLS = ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]
START = "0.000 ( 0.250 ms): app/100 "
MMAP = "mmap(len: 8, prot: READ, flags: SHARED, fd: 3)"


@pytest.fixture
def mapping(perch):
    recording = Traced(CALLS)
    recording.comm("app")
    recording.hit("sys_enter", 0, 100, cpu=2, id=9, args=[0, 8, 1, 1, 3, 0])
    recording.hit("sys_exit", 250, 100, cpu=2, id=9, ret=0x1000)
    return recording.write()


LAYOUTS = [
    ("--no-show-timestamp", "show_timestamp=no", f"( 0.250 ms): app/100 {MMAP}"),
    ("--no-show-duration", "show_duration=false", f"0.000 app/100 {MMAP}"),
    ("--no-show-arg-names", "show_arg_names=no", START + "mmap(NULL, 8, READ, SHARED, 3, 0)"),
    (
        "--show-zeros",
        "show_zeros=yes",
        START + "mmap(addr: NULL, len: 8, prot: READ, flags: SHARED, fd: 3, off: 0)",
    ),
    (
        "--show-prefix",
        "show_prefix=yes",
        START + "mmap(len: 8, prot: PROT_READ, flags: MAP_SHARED, fd: 3)",
    ),
    ("--force-btf", None, START + "mmap(len: 8, prot: 1, flags: 1, fd: 3)"),
    ("-T", None, f"1000.000 ( 0.250 ms): app/100 {MMAP}"),
    ("--show-cpu", None, f"0.000 [002] ( 0.250 ms): app/100 {MMAP}"),
    ("--no-comm", None, f"0.000 ( 0.250 ms): 100 {MMAP}"),
]


@pytest.mark.parametrize("option, setting, line", LAYOUTS)
def test_layouts(perch, mapping, option, setting, line):
    expected = [line + " = 0x1000"]
    assert perch.lines("trace", "-i", mapping, option) == expected
    for _ in range(2):  # the second time, it must know the file for its own
        perch("trace", "-i", mapping, option, "-o", "log")
    if setting:
        perch("config", f"trace.{setting}")
        assert perch.lines("trace", "-i", mapping) == expected


def test_alignment(perch, mapping):
    assert f"{MMAP:70} = " in perch("trace", "-i", mapping)
    perch("config", "trace.args_alignment=50")
    assert f"{MMAP:50} = " in perch("trace", "-i", mapping)
    assert f"{MMAP} = " in perch("trace", "-i", mapping, "--args-alignment", "0")


def test_print_sample(perch, mapping):
    assert perch.lines("trace", "-i", mapping, "--print-sample")[:2] == [
        "raw_syscalls:sys_enter 1000.000 app 100/100 [2]",
        "raw_syscalls:sys_exit 1000.250 app 100/100 [2]",
    ]


def test_tool_stats(perch):
    recording = Traced([*CALLS, "probe:vfs_getname"])
    for time in 0, 10:
        recording.hit("sys_enter", time, 100, id=257, args=[-100, 0xC000])
        recording.hit("vfs_getname", time + 1, 100, pathname=b"/a")
        recording.hit("sys_exit", time + 2, 100, id=257, ret=3)
    lines = perch.lines("trace", "-i", recording.write(), "--tool_stats")
    assert lines[-3:] == ["Stats:", "vfs_getname : 2", "proc_getname: 0"]
    assert "proc_getname: 3\n" in perch.run("trace", "--tool_stats", "true").stderr


def fields(perch, recording, *options):
    return re.search(r"\((.*)\)", perch("trace", "-i", recording, *options))[1]


def test_a_tracepoints_fields(perch):
    recording = Traced(["kvm:kvm_exit"])
    recording.hit("kvm_exit", 0, 100, exit_reason=12, vcpu_id=1)
    path = recording.write()
    assert fields(perch, path) == "exit_reason: 12, vcpu_id: 1"
    assert "guest_rip: 0x0, isa: 0" in fields(perch, path, "--show-zeros")
    assert fields(perch, path, "--no-show-arg-names") == "12, 0x0, 0, 1"
    assert fields(perch, path, "--libtraceevent_print") == "reason HLT rip 0x0"
    perch("config", "trace.tracepoint_beautifiers=libtraceevent")
    assert fields(perch, path) == "reason HLT rip 0x0"
    assert "vcpu_id" in fields(perch, path, "--tracepoint-beautifiers", "libbeauty")


@tracepoints.machines
def test_bitmasks(perch, machine, monkeypatch):
    monkeypatch.setitem(tracepoints.FORMATS, "ipi:ipi_send_cpumask", ("text cpumask",))

    class Masks(Traced):
        def format(self, event):
            return super().format(event).replace("char[]", "cpumask_t")

    recording = Masks(["ipi:ipi_send_cpumask"], machine)
    mask = recording.pack("Q", 0x1_000000BD) if machine[1] == 8 else recording.pack("II", 0xBD, 1)
    recording.hit("ipi_send_cpumask", 0, 100, cpumask=mask)
    path = recording.write()
    assert fields(perch, path) == "cpumask: 0x1000000bd"
    assert fields(perch, path, "--bitmask-list") == "cpumask: 0,2-5,7,32"


@pytest.mark.skipif(not Path("/sys/kernel/btf/vmlinux").exists(), reason="needs the kernel's BTF")
def test_enums_have_their_names(perch):
    text = perch.run("trace", "-e", "timer:hrtimer_start", "sleep", "0.001").stderr
    assert re.search(r"mode: HRTIMER_MODE_(ABS|REL)\b", text)


def test_settings_that_choose_what_is_traced(perch):
    calls = perch.compile("calls", PROGRAMS / "calls.c", "-pthread")

    def names(*options):
        lines = content(perch.run("trace", *options, calls, "spread").stderr)
        return [re.search(r"/\d+ ([\w:]+)\(", line)[1] for line in lines]

    assert len(names("-e", "getppid", "--no-inherit")) == 700
    perch("config", "trace.no_inherit=yes", "trace.add_events=getppid")
    assert names() == ["getppid"] * 700
    assert names("-e", "exit_group") == ["getppid"] * 700 + ["exit_group"]


def test_map_dump_is_refused(perch):
    assert "bpftool map dump" in perch.refusal("trace", "--map-dump", "pids", "true")


def test_a_calls_own_tracepoint_shows_arguments_as_the_call_does(perch):
    text = perch.run("trace", "-e", "syscalls:sys_enter_openat", "touch", "made").stderr
    assert re.search(r"\(dfd: CWD, filename: 0x\w+, flags: CREAT\|NOCTTY\|NONBLOCK\|WRONLY, ", text)


def test_a_live_trace_gives_no_advice_on_its_own_events(perch):
    text = perch.run("trace", "-v", "-e", "close", "true").stderr
    assert "close(fd: 3" in text and "record with -g" not in text and "/proc/self" not in text
