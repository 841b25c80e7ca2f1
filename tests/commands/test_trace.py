"""System calls, as they happen and from recordings."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import PROGRAMS, background, content, run, wait_until, x86_only
from tracepoints import Traced, machines

CALLS = ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]
# Of openat, close and read.
NUMBERS = {"x86_64": (257, 3, 0), "i686": (295, 6, 3), "s390x": (288, 6, 3), "ppc": (286, 6, 3)}
NO_PATHS = "paths are shown as addresses"


@pytest.fixture(scope="module")
def calls(recorder):
    return recorder.compile("calls", PROGRAMS / "calls.c", "-pthread")


@pytest.fixture(scope="module")
def path_source(recorder):
    """How this kernel can capture a call's paths, by its own account and not by perch's."""
    script = """mkdir tracefs; mount -t tracefs none tracefs; cd tracefs
        if grep -q __filename_val events/syscalls/sys_enter_openat/format; then echo tracepoint
        elif test -e kprobe_events; then echo kprobe; fi"""
    return run("unshare", "-m", "sh", "-ec", script, home=recorder.home).stdout.strip()


def shown(text):
    """Each line, from the call's name on."""
    return [
        line.split(" ", 1)[1]
        for line in content("\n".join(re.findall(r"(?m)^[-\d. ?]+\(.*?\): (.*)", text)))
    ]


def trace(perch, *words, **options):
    return perch.run("trace", *words, **options).stderr


def counts(text):
    """From the summary in JSON: each thread's calls."""
    return [
        {call["name"]: call["count"] for call in thread["calls"]}
        for thread in json.loads(text)["threads"]
    ]


@pytest.mark.threaded
def test_a_line_for_each_call(perch, calls):
    text = trace(perch, "--no-contents", calls, "files")
    lines = [
        re.sub(r"0x\w{8,}", "ADDRESS", re.sub(r"<.*?>", "", line)) for line in shown(text)[-9:]
    ]
    assert re.fullmatch(
        r"openat\(dfd: CWD, filename: .*, flags: CREAT\|TRUNC\|WRONLY, "
        r"mode: IRUSR\|IWUSR\|IRGRP\) = 3",
        lines[0],
    )
    assert lines[1:5] == [
        "write(fd: 3, buf: ADDRESS, count: 5) = 5",
        "lseek(fd: 3, offset: -2, whence: END) = 3",
        "close(fd: 3) = 0",
        "close(fd: 3) = -1 EBADF (Bad file descriptor)",
    ]
    assert (
        lines[6] == "mmap(len: 12288, prot: READ|WRITE, flags: PRIVATE|ANONYMOUS, fd: -1) = ADDRESS"
    )
    assert lines[8] == "exit_group(error_code: 0) = ?"
    assert float(re.search(r"\(([\d. ]+) ms\).*nanosleep", text)[1]) >= 80


def test_a_descriptor_has_the_path_that_it_was_opened_with(perch, calls, path_source):
    if not path_source:
        pytest.skip("needs Linux 6.19 or kprobes")
    # A system call's tracepoint has a dot in place of each control character.
    path = r"made.\"here\"" if path_source == "tracepoint" else r"made\n\"here\""
    unquoted = path.replace(r"\"", '"')
    lines = shown(trace(perch, "--no-contents", "-e", "openat,write,close", calls, "files"))[-4:]
    assert [re.sub(r"0x\w+", "ADDRESS", line) for line in lines] == [
        f'openat(dfd: CWD, filename: "{path}", flags: CREAT|TRUNC|WRONLY, '
        "mode: IRUSR|IWUSR|IRGRP) = 3",
        f"write(fd: 3<{unquoted}>, buf: ADDRESS, count: 5) = 5",
        f"close(fd: 3<{unquoted}>) = 0",
        "close(fd: 3) = -1 EBADF (Bad file descriptor)",
    ]


def test_paths_are_captured_at_the_call(perch, calls, path_source):
    text = trace(perch, "-e", "openat", "--failure", calls, "paths")
    paths = re.findall(r"filename: (\S+), flags: RDONLY\|CLOEXEC\) += -1 ENOENT", text)
    assert (NO_PATHS not in text) == bool(path_source)
    if path_source:
        assert paths == [f'"/nowhere/{number}"' for number in range(50)]
    else:
        assert re.fullmatch(r"0x\w+", paths[0]) and paths == paths[:1] * 50


def test_choosing_calls(perch, calls):
    def names(*options):
        return {line.split("(")[0] for line in shown(trace(perch, *options, calls, "files"))}

    assert names("-e", "lseek,cl?se") == {"lseek", "close"}
    assert {"lseek", "mmap", "close"} & names("-e", "!m*,close") == {"lseek"}
    assert "clock_nanosleep" in (slow := names("--duration", "79.5")) and len(slow) < 3
    assert len(shown(trace(perch, "--max-events", "4", calls, "files"))) == 4
    assert "did you mean 'openat'?" in perch.refusal("trace", "-e", "opneat", "true")


@pytest.mark.threaded
def test_summaries(perch, calls):
    summary = counts(trace(perch, "--json", "-e", "getppid", calls, "spread"))
    assert sorted(thread["getppid"] for thread in summary) == [30, 200, 700]
    lines = content(trace(perch, "-S", "--summary-mode", "total", "-e", "getppid", calls, "spread"))
    assert sum("getppid()" in line for line in lines) == 930
    assert lines[-1].startswith("getppid 930 0 ")
    assert "ENOENT: 50" in trace(perch, "--errno-summary", "-e", "openat", calls, "paths")


@pytest.mark.optimised_only
def test_every_call_of_a_busy_program_is_written(perch):
    perch("trace", "-o", "log", "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=30000")
    text = Path("log").read_text()
    assert len(re.findall(r"write\(fd: 1.*count: 1\) += 1\n", text)) == 30000 and "LOST" not in text


def test_faults_stacks_and_other_events(perch, calls):
    text = trace(perch, "-F", "min", "-e", "lseek,sched:sched_process_exit", calls, "files")
    pages = re.findall(r"minfault \[(?:use_files|main)\+\w+\] => //anon@(\w+)", text)[-3:]
    assert [int(page, 16) - int(pages[0], 16) for page in pages] == [0, 4096, 8192]
    assert re.search(r'(?s)lseek\(.*sched:sched_process_exit\(comm: "calls"', text)
    for method in "live", "dwarf":
        text = trace(
            perch, "--call-graph", method, "-e", "getppid", "--max-events", "1", calls, "spread"
        )
        assert re.findall(r"(?m)^\s+(\w+) \(", text)[:3] == ["syscall", "ask_often", "start_thread"]


@pytest.mark.parametrize("option, expected", [("-p", 930), ("-t", 700)])
def test_a_running_process(perch, calls, option, expected):
    with background(calls, "spread", "wait", stdin=subprocess.PIPE) as target:
        words = ["trace", "-o", "log", "-e", "getppid,read", option, target.pid]
        with perch.background(*words) as tracer:
            # Each time that it is stopped, it starts its call again.
            def is_traced():
                target.send_signal(signal.SIGSTOP)
                target.send_signal(signal.SIGCONT)
                return Path("log").exists() and "read" in Path("log").read_text()

            wait_until(is_traced)
            target.communicate(b"\n")
            assert tracer.wait() == 0
    text = Path("log").read_text()
    assert text.count("getppid()") == expected
    assert option == "-t" or "read(fd: 0<pipe:[" in text


def test_the_status_is_the_commands(perch):
    perch("trace", "-e", "exit_group", "sh", "-c", "exit 7", status=7)
    assert (
        perch("trace", "--max-events", "1", "sh", "-c", "sleep 0.3; echo $*", "-", "-F", "all")
        == "-F all\n"
    )
    perch("trace", "./missing", status=127)


def test_recordings(perch, perf, calls):
    perch("trace", "record", "-o", "own.data", calls, "spread")
    perf("trace", "record", "-m", "1024", "-o", "perfs.data", calls, "spread")
    for name in "own.data", "perfs.data":
        assert sorted(
            thread["getppid"] for thread in counts(perch("trace", "-i", name, "--json"))
        ) == [30, 200, 700]
        lines = shown(perch("trace", "-i", name, "-e", "getppid"))
        assert len(lines) == 930 and all(re.fullmatch(r"getppid\(\) = \d+", line) for line in lines)
    assert perf("script", "-i", "own.data").count("raw_syscalls:sys_exit") > 930
    assert "not among the recorded" in perch.refusal("trace", "-i", "own.data", "-s", "--sched")
    assert "neither system calls" in perch.refusal("trace", "-i", perch.record("true"))


@x86_only
def test_a_32_bit_program(perch):
    perch.compile("old", PROGRAMS / "calls.c", "-m32", "-pthread")
    lines = shown(trace(perch, "sh", "-c", "./old files"))
    assert "close(fd: 3) = -1 EBADF (Bad file descriptor)" in lines and any(
        line.startswith("mmap2(") for line in lines
    )


@x86_only
def test_32_bit_calls_by_a_64_bit_program(perch):
    Path("mixed.c").write_text(
        """#include <unistd.h>
        static void call(long number, long bx) {
            __asm__ volatile("int $0x80" : "+a"(number) : "b"(bx), "c"(0L), "S"(0L), "D"(0L)
                             : "r8", "r9", "r10", "r11", "memory");
        }
        int main(void) { call(6, 77); call(20, 0); close(78); }"""
    )
    app = perch.compile("mixed", "mixed.c")
    perch("trace", "record", "-o", "perf.data", app)
    for text in (
        trace(perch, app),
        trace(perch, "--max-stack", "1", app),
        perch("trace", "-i", "perf.data"),
    ):
        first, second, third = shown(text)[-4:-1]
        assert first.startswith("close(fd: 77) = -1 EBADF") and third.startswith("close(fd: 78)")
        assert re.fullmatch(r"getpid\(\) = \d+", second)


@machines
@pytest.mark.parametrize("source", ["syscalls:sys_enter_openat", "probe:vfs_getname"])
def test_another_machines_recording(perch, machine, source):
    recording = Traced([*CALLS, source], machine)
    openat, close, read = NUMBERS[machine[2]]
    path = b"/a\x1b[2J\xff"
    recording.comm("app", 4194303)
    for time, name, values in [
        (0, "sys_enter", {"id": openat, "args": [-100, 0xC000, 1]}),
        (1, source.split(":")[1], {"filename": 0xC000, "__filename_val": path, "pathname": path}),
        (250, "sys_exit", {"id": openat, "ret": 5}),
        (1000, "sys_enter", {"id": read, "args": [5, 0xD000, 64]}),
        (3500, "sys_exit", {"id": read, "ret": -9}),
        (4000, "sys_enter", {"id": close, "args": [5]}),
    ]:
        recording.hit(name, time, 4194303, **values)
    assert perch.lines("trace", "-i", recording.write()) == [
        "0.000 ( 0.250 ms): app/4194303 "
        r'openat(dfd: CWD, filename: "/a\x1b[2J\xff", flags: WRONLY) = 5',
        "1.000 ( 2.500 ms): app/4194303 "
        "read(fd: 5, buf: 0xd000, count: 64) = -1 EBADF (Bad file descriptor)",
        "4.000 ( ): app/4194303 close(fd: 5) ...",
    ]


CLONE = "clone_flags: VM, newsp: 0x2, parent_tidptr: 0x3, "
PREAD = "pread64(fd: 3, buf: 0x1, count: 2, pos: 21474836484)"


@pytest.mark.parametrize(
    "machine, number, arguments, shown",
    [
        (("<", 8, "x86_64"), 56, [0x100, 2, 3, 4, 5], f"clone({CLONE}child_tidptr: 0x4, tls: 0x5)"),
        (
            ("<", 8, "ppc64le"),
            120,
            [0x100, 2, 3, 4, 5],
            f"clone({CLONE}tls: 0x4, child_tidptr: 0x5)",
        ),
        ((">", 8, "s390x"), 120, [2, 0x100], "clone(newsp: 0x2, clone_flags: VM)"),
        ((">", 8, "s390x"), 90, [0x1000, 7], "mmap(arg: 0x1000)"),
        (("<", 8, "ppc64le"), 291, [], "newfstatat("),
        (("<", 8, "riscv64"), 258, [8, 2], "riscv_hwprobe(pairs: 0x8, pair_count: 2)"),
        (("<", 4, "i686"), 180, [3, 1, 2, 4, 5], PREAD),
        (("<", 4, "armv7l"), 180, [3, 1, 2, 9, 4, 5], PREAD),
        (("<", 4, "armv7l"), 0xF0005, [8], "set_tls(val: 0x8)"),
    ],
)
def test_each_machine_has_its_own_order_of_arguments(perch, machine, number, arguments, shown):
    recording = Traced(CALLS, machine)
    recording.hit("sys_enter", 0, 100, id=number, args=arguments)
    assert shown in perch("trace", "-i", recording.write())


def test_a_loss_pairs_no_calls_wrongly(perch):
    recording = Traced(CALLS)
    recording.hit("sys_enter", 0, 100, id=0, args=[3])
    recording.side(2, recording.words([1, 40]), time=10**9 + 5000)
    recording.hit("sys_exit", 9000, 100, id=0, ret=1)
    lines = perch.lines("trace", "-i", recording.write())
    assert lines[1] == "LOST 40 events!" and "ms)" not in "".join(lines) and len(lines) == 3
