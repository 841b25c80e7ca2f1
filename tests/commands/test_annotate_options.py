"""The options by which annotate and c2c choose samples, find code and show names."""

import json
import os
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


def test_dsos(perch, recording):
    other = shutil.copy("app", perch.home / "other")
    recording.mmap(other, a.CODE, 0x10000, pid=200)
    recording.sample(pid=200, tid=200, time=10**9, ip=symbols(other)[LONG_NAME])
    recording.write()
    assert titles(perch, "-d", "other") == [LONG_NAME]


@pytest.mark.parametrize("command", ["annotate", "mem report", "c2c report"])
def test_force_reads_another_users_file(perch, recording, command):
    os.chown("perf.data", 12345, 12345)
    assert "not owned" in perch.refusal(*command.split())
    assert FIRST in perch(*command.split(), "-f")


@pytest.mark.parametrize("command", ["annotate", "mem report", "c2c report"])
def test_verbose_says_where_names_came_from(perch, recording, command):
    assert f"file: {perch.home}/app" in perch.run(*command.split(), "-v").stderr


def test_options_without_effect(perch, recording):
    assert perch("annotate", "-m", "--addr2line", "absent") == perch("annotate")


def test_another_objdump(perch, recording):
    script = Path("intel-objdump")
    script.write_text('#!/bin/sh\nexec objdump -M intel "$@"\n')
    script.chmod(0o755)
    assert "eax,[rdi+0x1]" in perch("annotate", "--objdump", "./intel-objdump")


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
    screen = browse("annotate --stdio -C 0", size=(120, 40), stays=False)
    screen.shows("Source code & Disassembly")
    assert screen.status() == 0
    assert "terminal" in perch.refusal("annotate", "--tui")


def test_tui_overrides_the_configuration(perch, browse, recording):
    perch("config", "tui.annotate=off")
    browse("annotate --tui").shows("Enter follow")


def sample_a_moved_kernel(perch, recording, source, name, compiler="gcc"):
    linked = f"-Wl,-Ttext=0xffffffff81000000,-e,{name},--defsym,_text=0xffffffff81000000"
    flags = ["-nostdlib", "-static", "-fno-pie", "-mcmodel=kernel", linked]
    at = symbols(perch.compile("kernel", source, *flags, compiler=compiler))
    text, function = at["_text"] + 0x200000, at[name] + 0x200000
    recording.mmap("[kernel.kallsyms]_text", text, 0x1000, text, pid=-1, mode=KERNEL)
    recording.sample(mode=KERNEL, ip=function, time=1)
    recording.write()


def test_a_kernel_that_was_moved(perch):
    sample_a_moved_kernel(perch, Recording(), PROGRAMS / "data_types.c", "globals")
    listing = perch("annotate", "-k", "kernel", "--code-with-type")
    assert "# data-type: struct table +0x8 (slots[])" in listing


def test_the_kernels_names_and_image(perch, recording):
    Path("kernel.cc").write_text("void work() {}")
    sample_a_moved_kernel(perch, recording, perch.home / "kernel.cc", "_Z4workv", compiler="g++")
    own = {FIRST, LONG_NAME}
    assert set(titles(perch, "-k", "kernel")) == own | {"work"}
    assert set(titles(perch, "-k", "kernel", "--no-demangle-kernel")) == own | {"_Z4workv"}
    assert set(titles(perch, "-k", "kernel", "--ignore-vmlinux")) == own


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
