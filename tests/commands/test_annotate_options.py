"""The options by which annotate and c2c choose samples, find code and show names."""

import json
import re
import shutil
from pathlib import Path

import pytest

import accesses as a
from perfdata import KERNEL, Event, Recording
from support import PROGRAMS, symbols, x86_only

pytestmark = x86_only
LONG_NAME = "a_function_whose_name_is_too_long_for_the_column_of_symbols"
SOURCE = f"""namespace app {{
__attribute__((noipa)) int first(int x) {{ return x + 1; }}
}}
extern "C" __attribute__((noipa)) int {LONG_NAME}(int x) {{ return x + 2; }}
"""
FIRST = "app::first"


@pytest.fixture
def recording(perch):
    """Two threads contend for a line, each in a function, on a CPU and in a second of its own."""
    Path("app.cc").write_text(SOURCE)
    flags = "-fno-pie -no-pie -nostdlib -e _ZN3app5firstEi".split()
    at = symbols(perch.compile("app", perch.home / "app.cc", *flags, compiler="g++"))
    recording = Recording([Event("cpu/mem-loads/P", a.FIELDS, type=4, precision=2)])
    recording.comm("app")
    recording.fork(100, 100, tid=101)
    recording.comm("helper", tid=101)
    recording.mmap(perch.home / "app", a.CODE, 0x10000)
    for cpu, name in enumerate(["_ZN3app5firstEi", LONG_NAME]):
        place = dict(ip=at[name], addr=a.HEAP + 8 * cpu, data_src=a.LOAD | a.HITM)
        recording.sample(tid=100 + cpu, cpu=cpu, time=(1 + cpu) * 10**9, **place)
    recording.write()
    return recording


def titles(perch, *words):
    return re.findall(r"<([\w:]+).*>:", perch("annotate", *words))


@pytest.mark.parametrize(
    "words, expected",
    [
        ("-C 1", [LONG_NAME]),
        ("--comms app", [FIRST]),
        ("--time 1.5,", [LONG_NAME]),
        ("--no-demangle -C 0", ["_ZN3app5firstEi"]),
    ],
)
def test_annotates_filters(perch, recording, words, expected):
    assert titles(perch, *words.split()) == expected


def test_quiet_drops_the_notes(perch, recording):
    Path("app.cc").unlink()
    assert "note: cannot find" in perch("annotate") and "note:" not in perch("annotate", "-q")


def test_skip_missing(perch, recording):
    assert "cannot annotate" in perch.refusal("annotate", "--objdump", "false")
    assert perch.run("annotate", "--objdump", "false", "--skip-missing").stderr == ""


def test_a_binary_under_symfs(perch, recording):
    moved = Path(f"root{perch.home}")
    moved.mkdir(parents=True)
    shutil.move("app", moved)
    assert titles(perch, "--symfs", "root", "-C", "0") == [FIRST]


def test_stdio_and_tui(perch, browse, recording):
    browse("annotate --stdio -C 0", size=(120, 40)).shows("Source code & Disassembly")
    assert "terminal" in perch.refusal("annotate", "--tui")


def test_a_kernel_that_was_moved(perch):
    linked = "-Wl,-Ttext=0xffffffff81000000,-e,chase,--defsym,_text=0xffffffff81000000"
    flags = ["-nostdlib", "-static", "-fno-pie", "-mcmodel=kernel", linked]
    at = symbols(perch.compile("kernel", PROGRAMS / "data_types.c", *flags))
    text, function = at["_text"] + 0x200000, at["globals"] + 0x200000
    recording = Recording()
    recording.mmap("[kernel.kallsyms]_text", text, 0x1000, text, pid=-1, mode=KERNEL)
    recording.sample(mode=KERNEL, ip=function)
    recording.write()
    listing = perch("annotate", "-k", "kernel", "--code-with-type")
    assert "# data-type: struct table +0x8 (slots[])" in listing
    ignoring = perch.run("annotate", "-k", "kernel", "--ignore-vmlinux", status=(0, 1, 2))
    assert "slots" not in ignoring.stdout


def c2c(perch, *words):
    return perch("c2c", "report", *words)


def test_c2cs_names_and_lines(perch, recording):
    assert LONG_NAME not in c2c(perch) and LONG_NAME in c2c(perch, "--full-symbols")
    assert " app.cc:2 " in c2c(perch) and "app.cc" not in c2c(perch, "--no-source")
    assert f"{perch.home}/app.cc:2" in c2c(perch, "--full-source-path")
    assert "+0x0" not in c2c(perch) and "+0x0" in c2c(perch, "--coalesce", "iaddr")


def test_c2cs_times(perch, recording):
    assert json.loads(c2c(perch, "--json"))["totals"]["samples"] == 2
    assert json.loads(c2c(perch, "--json", "--time", "1.5,"))["totals"]["samples"] == 1


def test_c2cs_browser_switches_nodes(browse, recording):
    screen = browse("c2c report", size=(200, 20))
    screen.press("Enter").shows("Offset")
    screen.press("n").shows(re.escape("Node{cpus %hitms %stores}"))
    screen.press("n").shows(re.escape("Node{cpu list}"))
