"""The effect of those options of report and diff that no larger test is about."""

import os
import re
import shutil
from pathlib import Path

import pytest

from perfdata import IN_USER, KERNEL, Event, Recording
from stand_ins import write_stand_ins
from support import PROGRAMS, symbols, x86_only
from synthetic import CLOCK, FAULTS, samples_of, write
from tracepoints import conversation

FLAT = "--no-children -g none"


def report(perch, options: str) -> list[str]:
    return perch.lines("report", "--symfs", ".", *options.split())


@pytest.fixture
def counted(perch):
    clock = samples_of({("main", "often"): 3, ("main", "seldom"): 1})
    faults = samples_of({("main", "often"): 1, ("main", "seldom"): 3}, event=1)
    write(clock + faults, [CLOCK, FAULTS])


@pytest.mark.parametrize(
    "options, first_rows",
    [
        ("--no-children -s sym -g folded --inverted", ["75.00% [.] often", "75.00% main;often"]),
        (f"{FLAT} -s sym --group --group-sort-idx 1", ["25.00% 75.00% [.] seldom"]),
        (f"{FLAT} -s sym --symbol-filter eld", ["25.00% [.] seldom"]),
        (f"{FLAT} -s sym --pid 7", []),
        (f"{FLAT} -s time --ns", ["100.00% 1.000000000"]),
        (
            f"{FLAT} -s comm -m --addr2line x --addr2line-style llvm --unwind-style libdw",
            ["100.00% app"],
        ),
    ],
)
def test_rows(perch, counted, options, first_rows):
    assert report(perch, options)[: len(first_rows) or None] == first_rows


def test_quiet_and_coloured_text(perch, counted):
    assert "#" not in perch("report", "--quiet")
    assert "\x1b[31m" in perch("report", "--stdio-color", "always")


def test_input(perch, counted):
    Path("perf.data").rename("other.data")
    assert report(perch, f"{FLAT} -s sym -i other.data")[0] == "75.00% [.] often"


def test_show_info(perch):
    perch.record("true")
    assert "sibling threads" not in perch("report", "--header-only")
    assert "sibling threads" in perch("report", "--header-only", "--show-info")


def test_raw_trace(perch):
    conversation()
    assert "prev_comm" in perch.rows("--raw-trace")[0]["keys"]


def test_stdio_and_tui_on_a_terminal(perch, browse, counted):
    browse("report --stdio -g none", before="export PERF_PAGER=cat PAGER=cat;", stays=False).shows(
        "# Samples"
    )
    quiet = browse("report -q --symfs .", before="export PERF_PAGER=cat;", stays=False)
    assert quiet.status() == 0 and "often" in quiet.text()
    assert "--tui and --quiet" in perch.refusal("report", "--tui", "-q")
    perch("config", "tui.report=false")
    browse("report --tui").shows("h help")


@pytest.fixture(scope="module")
def phases(recorder):
    return recorder.compile("phases", PROGRAMS / "phases.c", "-pthread", "-fPIE", "-pie")


@pytest.fixture
def in_early(perch, phases):
    recording = Recording([Event(fields="ip tid time period chain")])
    recording.mmap(phases, 0, 1 << 20)
    at = symbols(phases)
    for name, period in ("early", 3), ("late", 1):
        recording.sample(ip=at[name], chain=[IN_USER, at[name]], period=period)
    recording.write()


def test_full_source_path(perch, in_early):
    assert report(perch, f"--symfs / {FLAT} -s srcfile --full-source-path") == [
        f"100.00% {PROGRAMS}/phases.c"
    ]


@x86_only
@pytest.mark.parametrize(
    "options, shown, hidden",
    [
        ("--disassembler-style intel", "push rbx", "%rbx"),
        ("--asm-raw", "53 push", None),
        ("--no-source", "%rbx", "SPIN"),
        ("--objdump ./shouting", "%RBX", None),
        ("--prefix elsewhere --prefix-strip 99", "WHIRL", None),
        ("--percent-type global-period", "75.00", None),
    ],
)
def test_code_in_the_browser(browse, in_early, options, shown, hidden):
    write_stand_ins()
    screen = browse(f"report -s sym --no-children {options}")
    screen.shows("early")
    screen.press("a").shows("early in phases")
    text = "\n".join(screen.lines())
    assert shown in text and not (hidden and hidden in text), text


@pytest.fixture
def in_kernel(perch):
    start = 0xFFFFFFFF81000000
    names = {0: "_stext", 16: "_ZN5whole6kernelEv", 4096: "_etext"}
    Path("names").write_text("".join(f"{start + at:x} T {name}\n" for at, name in names.items()))
    recording = Recording()
    recording.mmap(
        "[kernel.kallsyms]_stext", start, 4096, start, pid=-1, mode=KERNEL, build_id="ab" * 20
    )
    recording.sample(mode=KERNEL, ip=start + 20)
    recording.write()


READERS = ["report -s sym", "diff -c delta perf.data perf.data"]


@pytest.mark.parametrize("command", READERS)
def test_the_kernels_names(perch, in_kernel, phases, command):
    assert "whole::kernel" in perch(*command.split(), "--kallsyms", "names")
    assert "_ZN5whole" in perch(*command.split(), "--kallsyms", "names", "--no-demangle")
    assert "_ZN5whole" in perch(*command.split(), "--kallsyms", "names", "--no-demangle-kernel")
    shutil.copy(phases, "image")
    assert "image" in perch.run(*command.split(), "--vmlinux", "image").stderr
    assert "image" not in perch.run(*command.split(), "-k", "image", "--ignore-vmlinux").stderr


@pytest.mark.parametrize("command", READERS)
def test_force_reads_another_users_recording(perch, counted, command):
    os.chown("perf.data", 65534, 65534)
    assert "often" in perch(*command.split(), "--symfs", ".", "--force")


@pytest.mark.parametrize(
    "options, names",
    [
        ("--comms helper", "b"),
        ("--dsos none,[JIT]", "ab"),
        ("--cpu 1", "b"),
        ("--pid 100", "ab"),
        ("--tid 100 --modules", "a"),
        ("--time 1.0015,1.0025:1.0015,1.0025", "b"),
    ],
)
def test_filters_of_diff(perch, options, names):
    event = Event(fields="ip tid time cpu period")
    recording = write([(("a",), {}), (("b",), {"tid": 101, "cpu": 1})], [event])
    recording.comm("other", pid=200)
    recording.mmap("/lib/other.so", 0x1000, 0x1000, pid=200)
    recording.sample(pid=200, ip=0x1000, time=2 * 10**9)
    recording.write()
    words = ["-c", "delta", "-s", "sym", "--symfs", ".", "perf.data", "perf.data"]
    assert [row.split()[-1] for row in perch.lines("diff", *words, *options.split())] == list(names)


def test_formula_and_quiet_of_diff(perch, counted):
    text = perch(
        "diff", "-c", "ratio", "--formula", "--quiet", "--symfs", ".", "perf.data", "perf.data"
    )
    assert re.match(r" +75.00% +1.000000 +3000000 / 3000000 ", text)
