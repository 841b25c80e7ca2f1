"""Each of the options that script and inject share with other commands changes what they give."""

import os
import shutil
from pathlib import Path

import pytest

from perfdata import IN_USER, KERNEL, KSYMBOL, LOST, USER, Event, Recording
from support import PROGRAMS, build_id, symbols

SWITCH, NAMESPACES, CGROUP, TEXT_POKE, CPU_TOPOLOGY = 14, 16, 19, 20, 13
KERNEL_CODE = 0xFFFFFFFF81000000
SOURCE = """static inline __attribute__((always_inline)) int inner(volatile int *at) { return *at; }
int _Z5outerPi(int *at) { return inner(at); }
int main(void) { return 0; }
"""


@pytest.fixture(scope="module")
def mixed(recorder):
    """Samples of two threads and of the kernel, and a record of each kind that script can show."""
    (recorder.home / "it.c").write_text(SOURCE)
    app = recorder.compile("app", "it.c", "-no-pie")
    at = symbols(app)
    it = Recording([Event(fields="ip tid time cpu chain")])
    it.features[CPU_TOPOLOGY] = (it.pack("I", 1) + it.string("0-1")) * 2
    it.comm("first")
    it.comm("second", pid=200)
    it.mmap(app, 0x400000, 0x4000)
    it.mmap("[kernel.kallsyms]_text", KERNEL_CODE, 0x1000, KERNEL_CODE, pid=-1, mode=KERNEL)
    chain = [IN_USER, at["_Z5outerPi"], at["main"] + 1]
    it.sample(ip=chain[1], chain=chain, time=1000001)
    it.sample(mode=KERNEL, ip=KERNEL_CODE + 0x101, pid=200, cpu=1, time=2000002)
    it.side(SWITCH, b"", USER, time=3000000)
    it.side(NAMESPACES, it.pack("iiQ", 100, 100, 0), time=3000001)
    it.side(CGROUP, it.words([7]) + b"/web\0\0\0\0", time=3000002)
    it.side(LOST, it.words([1, 5]), time=3000003)
    it.side(KSYMBOL, it.pack("QIHH", KERNEL_CODE + 0x5000, 64, 1, 0) + b"bpf_it\0\0", time=3000004)
    it.side(TEXT_POKE, it.pack("QHH4x", KERNEL_CODE, 1, 1), time=3000005)
    it.round()
    it.write(recorder.home / "perf.data")
    names = f"{KERNEL_CODE:x} T _text\n{KERNEL_CODE + 0x100:x} T _Z6kernelv\n"
    (recorder.home / "kallsyms").write_text(names + f"{KERNEL_CODE + 0x200:x} T _etext\n")
    return recorder.home


@pytest.mark.parametrize(
    "words, text",
    [
        ("--ns", "0.001000001"),
        ("--fields +pid", "200/200"),
        ("--no-demangle", "_Z5outerPi"),
        ("--kallsyms kallsyms --no-demangle-kernel", "_Z6kernelv"),
        ("--kallsyms kallsyms", " kernel+"),
        ("-F +srcline --full-source-path", "/it.c:"),
        ("--header", "# arch"),
        ("--show-info", "sibling"),
        ("--dump-raw-trace", "raw event"),
        ("--show-task-events", "PERF_RECORD_COMM"),
        ("--show-mmap-events", "PERF_RECORD_MMAP2"),
        ("--show-switch-events", "PERF_RECORD_SWITCH"),
        ("--show-namespace-events", "PERF_RECORD_NAMESPACES"),
        ("--show-cgroup-events", "PERF_RECORD_CGROUP"),
        ("--show-lost-events", "PERF_RECORD_LOST"),
        ("--show-round-events", "PERF_RECORD_FINISHED_ROUND"),
        ("--show-bpf-events", "bpf_it"),
        ("--show-text-poke-events", "PERF_RECORD_TEXT_POKE"),
    ],
)
def test_an_option_adds(perch, mixed, words, text):
    shutil.copy(mixed / "kallsyms", ".")
    assert text in perch("script", "--input", mixed / "perf.data", *words.split())


@pytest.mark.parametrize(
    "words, gone, kept",
    [
        ("--comms first", "second", "first"),
        ("--pid 200", "first", "second"),
        ("--tid 100", "second", "first"),
        ("--cpu 1", "first", "second"),
        ("--time 0.0015,", "first", "second"),
        ("--symbols outer", "second", "first"),
        ("--dsos app", "second", "first"),
        ("--max-stack 1", "main", "outer"),
        ("--no-inline", "inner", "outer"),
        ("--header-only", "first", "#"),
        ("--symfs /proc", "outer", "first"),
        ("-F sw:-cpu,-period", "[001]", "second"),
        ("-F sw: -F comm", "cpu-clock", "second"),
    ],
)
def test_an_option_removes(perch, mixed, words, gone, kept):
    plain = ["script", "-i", mixed / "perf.data"]
    text = perch(*plain, *words.split())
    assert gone in perch(*plain) and gone not in text and kept in text


@pytest.mark.parametrize(
    "words",
    ["--addr2line /absent", "--addr2line-style llvm", "--unwind-style libdw", "--guestmodules x"],
)
def test_an_option_changes_nothing(perch, mixed, words):
    plain = ["script", "-i", mixed / "perf.data", "-F", "+srcline"]
    assert perch(*plain, *words.split()) == perch(*plain)


@pytest.mark.parametrize("command", [["script"], ["inject", "-o", "copy"]])
def test_force_reads_another_users_file(perch, mixed, command):
    os.chown(shutil.copy(mixed / "perf.data", "."), 12345, 12345)
    assert "not owned" in perch.refusal(*command, "-i", "perf.data")
    perch(*command, "-i", "perf.data", "--force")


def test_inject_finds_binaries_and_replaces_files_when_told(perch):
    app = perch.compile("app", PROGRAMS / "chain.c")
    recording = Recording()
    recording.mmap("/app", 0x400000, 0x4000)
    recording.sample(ip=0x401000, time=1)
    Path("copy").write_text("notes")
    perch(
        "inject", "-i", recording.write(), "--build-ids", "--symfs", ".", "-o", "copy", "--clobber"
    )
    assert f"{build_id(app)} /app" in perch.lines("buildid-list", "-i", "copy")
