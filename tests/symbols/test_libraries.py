"""What must hold with any version of a library, or without it."""

import os
import re
from pathlib import Path

import pytest

from perfdata import Event, Recording
from support import PROGRAMS, ROOT, run, symbols, x86_only

BASE = 0x400000
SOURCE = """volatile int sink;
static inline __attribute__((always_inline)) void inner(void)
{
    __asm__ volatile("mark: nop");
}
void outer(void)
{
    inner();
}
"""


def places_of_mark(perch):
    """The functions and lines that a sample at SOURCE's label has, innermost first."""
    recording = Recording([Event(fields="ip tid time period chain")])
    recording.mmap(perch.home / "app", BASE, 1 << 20)
    mark = symbols(perch.home / "app")["mark"]
    recording.sample(ip=mark, time=1, chain=[2**64 - 512, mark])
    text = perch("script", "-F", "ip,sym,srcline", "-i", recording.write())
    return re.findall(r"\w+ (\w+).*\n  (\S+)", text)


def build_for(perch, target, *flags):
    Path("app.c").write_text(SOURCE)
    perch.compile("app.o", "app.c", "-c", f"--target={target}", *flags, compiler="clang")
    run("ld.lld", "app.o", "-e", "outer", f"--image-base={BASE}", "--no-rosegment", "-o", "app")


@pytest.mark.parametrize("target", ["i386", "powerpc", "aarch64", "aarch64_be"])
def test_dwarf_of_each_word_size_and_byte_order(perch, target):
    build_for(perch, f"{target}-linux-gnu")
    assert places_of_mark(perch) == [("inner", "app.c:4"), ("outer", "app.c:8")]


def test_libdw_opens_no_file_by_itself(perch):
    build_for(perch, "x86_64-linux-gnu", "-gsplit-dwarf")
    os.remove("app.dwo")
    for name in ("app.dwo", "app.dwp"):
        os.mkfifo(name)  # on which it would wait for ever
    assert places_of_mark(perch) == [("outer", "app.c:4")]


@pytest.fixture
def without_zydis(perch):
    """An environment in which Zydis does not load, if this build would use it."""
    for name in re.findall(r"libZydis\.so[.\d]+", run("/sbin/ldconfig", "-p").stdout):
        Path(name).write_text("broken")
    return {"LD_LIBRARY_PATH": str(perch.home)}


@x86_only
def test_without_zydis_a_probe_is_refused_if_its_place_is_in_doubt(perch, without_zydis):
    assert "zydis: [ OFF ]" in perch("check", "feature", "zydis", env=without_zydis, status=1)
    app = perch.compile("app", PROGRAMS / "probed.c")
    assert "/weigh " in perch("probe", "-x", app, "-D", "weigh", env=without_zydis)
    refused = perch.run("probe", "-x", app, "-D", "weigh+1", env=without_zydis, status=1)
    assert "an offset or address needs Zydis" in refused.stderr
    perch.compile("app", PROGRAMS / "probed.c", "-O0")
    refused = perch.run("probe", "-x", app, "-D", "weigh bonus", env=without_zydis, status=1)
    assert "an argument of unoptimised code needs Zydis" in refused.stderr


@x86_only
def test_without_zydis_no_access_is_estimated(perch, without_zydis):
    app = perch.compile("app", PROGRAMS / "operands.s", "-nostdlib", "-static")
    fields = "ip tid time period user_regs addr cpu data_src"
    recording = Recording([Event(fields=fields, register_mask=0xFF01FF)])
    recording.mmap(app, 0x401000, 0x1000, 0x1000)
    recording.sample(ip=symbols(app)["after_load"], time=1, period=1000, user_regs=[0] * 17)
    text = perch("mem", "report", "-i", recording.write(), env=without_zydis)
    assert "100.00% unknown" in text and "libZydis is missing" in text


@pytest.mark.parametrize("is_offered", [True, False])
def test_zydis_is_installed_only_where_it_is_offered(tmp_path, is_offered):
    stand_ins = {
        "dpkg-query": "case $3 in meson|libzydis-dev) ;; *) echo installed ;; esac",
        "apt-cache": "echo 4.0.0" if is_offered else "true",
        "apt-get": 'echo "$@" >request',
    }
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    run(ROOT / "scripts/install-packages", "build", home=tmp_path, env={"PATH": path})
    request = (tmp_path / "request").read_text()
    assert request.endswith(" meson libzydis-dev\n" if is_offered else " meson\n")
