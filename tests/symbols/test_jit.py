"""JIT code: dumps with known contents, and real node and Java."""

import os
import random
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest

from jitdump import Jitdump
from perfdata import Event, Recording
from support import (
    PROGRAMS,
    ROOT,
    background,
    content,
    heading,
    marked_line,
    run,
    share,
    wait_until,
    x86_only,
)

CODE, MOVED = 0x10000, 0x20000
MONOTONIC = Event(flags="sample_id_all use_clockid", clock=1)
AGENT = ROOT / "build/libperch-jvmti.so"


def record_of(perch, dump, samples, event=MONOTONIC):
    """`samples` are (time, address)."""
    (perch.home / "jit-100.dump").write_bytes(dump.data)
    recording = Recording([event])
    recording.comm("vm")
    recording.mmap(perch.home / "jit-100.dump", 0x1000, 0x1000, time=1)
    recording.mmap("//anon", CODE, 0x20000, time=2)
    for time, address in samples:
        recording.sample(time=time, ip=address)
        recording.mmap("//anon", CODE, 0x20000, time=time + 1)  # as each mprotect gives
    recording.write()


def names(text):
    return [line.split(maxsplit=1)[1] for line in content(text)]


def history(**options):
    dump = Jitdump(**options)
    dump.load(10, CODE, "first", 1)
    dump.load(10, CODE + 0x100, "steady", 2)
    dump.load(30, CODE, "second", 3)
    dump.move(50, CODE, MOVED, 3)
    return dump


SAMPLES = [(5, CODE), (20, CODE), (25, CODE + 0x110), (40, CODE), (60, MOVED + 8), (70, CODE)]
TIMED = ["[unknown]", "first", "steady", "second", "second", "[unknown]"]
UNTIMED = ["[unknown]", "[unknown]", "steady", "[unknown]", "second", "[unknown]"]


@pytest.mark.parametrize("order", "<>")
def test_code_is_named_as_of_each_samples_time(perch, order):
    record_of(perch, history(order=order), SAMPLES)
    result = perch.run("script", "-F", "ip,sym")
    assert (names(result.stdout), result.stderr) == (TIMED, "")
    assert {row["keys"]["symbol"]: row["counts"][0]["samples"] for row in perch.rows()}[
        "second"
    ] == 2
    assert sorted(os.listdir()) == ["jit-100.dump", "perf.data"]


@pytest.mark.parametrize(
    "event, flags, warning",
    [(Event(), 0, "on another clock"), (MONOTONIC, 1, "its times are the processor's own")],
)
def test_on_another_clock_reused_addresses_are_unnamed(perch, event, flags, warning):
    record_of(perch, history(flags=flags), SAMPLES, event)
    result = perch.run("script", "-F", "ip,sym")
    assert names(result.stdout) == UNTIMED and warning in result.stderr
    assert warning in heading(perch("report"))


@pytest.mark.parametrize("event, expected", [(MONOTONIC, TIMED), (Event(), UNTIMED)])
def test_injected_code_is_the_same_to_perf(perch, perf, event, expected):
    record_of(perch, history(), SAMPLES, event)
    perch("inject", "--jit", "-i", "perf.data", "-o", "jit.data")
    os.remove("jit-100.dump")
    assert len(list(perch.home.glob("jit-100-*.so"))) == 1
    result = perch.run("script", "-F", "ip,sym", "-i", "jit.data")
    assert (names(result.stdout), result.stderr) == (expected, "")
    assert names(perf("script", "-F", "ip,sym", "-i", "jit.data")) == expected


@pytest.mark.parametrize("padding, bias", [(0, 0), (0xDEADBEEF, 0x40)])
def test_source_lines(perch, padding, bias):
    dump = Jitdump(padding=padding)
    lines = [(bias + 4, b"a.js", 70), (bias + 16, b"\xff", 9), (bias + 32, b"/src/b.js", 300)]
    dump.load(10, CODE, "f", lines=lines)
    record_of(perch, dump, [(20 + 2 * i, CODE + at) for i, at in enumerate([4, 15, 16, 255])])
    perch("inject", "-j", "-i", "perf.data", "-o", "jit.data")
    for path in "perf.data", "jit.data":
        shown = perch.lines("script", "-F", "ip,srcline", "-i", path)[1::2]
        assert shown == ["a.js:70", "a.js:70", "a.js:9", "b.js:300"]


@pytest.mark.parametrize("path", [b"/srv/application/main.js", b"/srv/app.js"])
def test_a_name_that_node_wrote_after_freeing_it(perch, path):
    spoilt = (b"n\xab\1\0\0\0\0\0" + b"\7" * 8)[: len(path)] + path[16:]
    dump = Jitdump(padding=0xDEADBEEF)
    dump.load(
        10, CODE, f"JS:*get f {path.decode()}:4:16", lines=[(0x40, spoilt, 5), (0x50, spoilt, 6)]
    )
    dump.load(
        10, MOVED, "JS:*g /another/script.js:1:1", lines=[(0x40, spoilt, 5), (0x50, spoilt, 6)]
    )
    record_of(perch, dump, [(20, CODE + 0x10), (30, MOVED + 0x10)])
    own, other = perch.lines("script", "-F", "ip,srcline", "--full-source-path")[1::2]
    assert own == f"{path.decode()}:6" and other.startswith("jit-100.dump[")


def inlined_dump():
    dump = Jitdump()
    methods = struct.pack("<I", 2) + b"Outer.f\0Outer.java\0Inner.g\0Inner.java\0"
    calls = struct.pack("<3I", 1, 0, 5) + struct.pack("<5I", 2, 1, 9, 0, 6)
    lines = [(0, b"Outer.java", 5), (16, b"Inner.java", 9)]
    dump.load(10, CODE, "Outer.f", lines=lines, extra=b"PERCHIN1" + methods + calls)
    return dump


def test_a_sample_counts_for_the_method_that_was_inlined(perch):
    record_of(perch, inlined_dump(), [(20, CODE), (30, CODE + 16)])
    assert names(perch("script", "-F", "ip,sym")) == ["Outer.f", "Inner.g"]
    assert names(perch("script", "-F", "ip,sym", "--no-inline")) == ["Outer.f", "Outer.f"]
    assert perch.lines("report", "-F", "sym,srcline", "-S", "Inner.g") == ["Inner.java:9"]


def test_a_child_has_its_parents_code_as_of_the_fork(perch):
    (perch.home / "jit-100.dump").write_bytes(history().data)
    recording = Recording([MONOTONIC])
    recording.mmap(perch.home / "jit-100.dump", 0x1000, 0x1000, time=1)
    recording.mmap("//anon", CODE, 0x20000, time=2)
    recording.fork(101, 100, time=20)
    recording.sample(time=40, ip=CODE, pid=101, tid=101)
    assert names(perch("script", "-F", "ip,sym", "-i", recording.write())) == ["first"]


def test_a_dump_that_is_absent_or_no_dump_is_reported(perch):
    record_of(perch, history(), SAMPLES)
    for data, reason in (
        (b"", "it is empty"),
        (b"x" * 100, "it is not a jitdump"),
        (history().data[:-9], "it ends inside a record"),
    ):
        (perch.home / "jit-100.dump").write_bytes(data)
        assert reason in heading(perch("report"))
    os.remove("jit-100.dump")
    assert "it cannot be read" in heading(perch("report"))


def test_no_damage_to_a_dump_does_harm(perch):
    generator = random.Random(4)
    for _ in range(25):
        dump = generator.choice([history, inlined_dump])()
        data = bytearray(dump.data)
        for _ in range(3):
            data[
                generator.choice([i for i in range(4, len(data)) if data[i] != 0x90])
            ] = generator.choice([0, 1, 0x7F, 0xFF])
        dump.data = bytes(data[: generator.choice([len(data), generator.randrange(len(data))])])
        record_of(perch, dump, [*SAMPLES, (80, CODE + 16)])
        assert len(perch.lines("script", "-F", "tid,ip,sym,srcline")) >= 7
        perch("inject", "-j", "-i", "perf.data", "-o", "jit.data")


NODE = ["node", "--no-turbo-inlining", "--interpreted-frames-native-stack"]
UNDER_DRIVE = "^[^;]*crunch[^;]*;[^;]*drive.*node::Start.*_start;$"


def test_node_with_a_dump(perch, perf):
    perch.record("-g", *NODE, "--perf-prof", PROGRAMS / "work.js")
    assert share(perch.stacks(), UNDER_DRIVE) > 55
    assert perch.rows("--no-children", "-s", "srcline")[0]["keys"]["srcline"] == marked_line(
        "work.js", "crunch"
    )
    perch("inject", "--jit", "-i", "perf.data", "-o", "jit.data")
    assert "crunch" in content(perf("report", "--stdio", "--no-children", "-i", "jit.data"))[0]


@pytest.mark.threaded
@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node_in_a_container_that_is_gone(perch, flag):
    inside = f"mount -t tmpfs none /tmp && cd /tmp && exec {' '.join(NODE)} {flag} -"
    script = (PROGRAMS / "work.js").read_bytes()
    perch(
        "record",
        "-g",
        "-e",
        "cpu-clock:u",
        "-F",
        "1000",
        "unshare",
        "-mpf",
        "sh",
        "-c",
        inside,
        input=script,
    )
    assert share(perch.stacks(), UNDER_DRIVE) > 55
    perch("archive")
    shutil.rmtree(".debug")
    assert share(perch.stacks("-i", "perf.data.tar.zst"), UNDER_DRIVE) > 55


MAPPER = """
import ctypes, mmap, os, sys, time
code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write({"x86_64": b"\\xeb\\xfe", "aarch64": b"\\0\\0\\0\\x14"}[os.uname().machine])
start = ctypes.addressof(ctypes.c_char.from_buffer(code))
print(f"{start:x}", flush=True)
ctypes.CFUNCTYPE(None)(start)()
"""


def test_the_next_process_with_that_number_lends_no_names(perch):
    script = (PROGRAMS / "work.js").read_text()
    Path("first.js").write_text(script)
    Path("second.js").write_text(script.replace("crunch", "munch"))
    os.mkdir("small")
    both = "mount -t tmpfs none /tmp\n"
    both += "for s in first second; do unshare -pf node --perf-basic-prof - <$s.js; done"
    inside = 'mount -t tmpfs -o size=300m none small; "$@"; $1 script >out'
    record = [
        perch.path,
        "record",
        "-e",
        "cpu-clock:u",
        "-o",
        "perf.data",
        "unshare",
        "-m",
        "sh",
        "-c",
        both,
    ]
    run("unshare", "-m", "sh", "-ec", inside, "sh", *record, env={"PERF_BUILDID_DIR": "small"})
    assert min(Path("out").read_text().count(f"{name} ") for name in ("crunch", "munch")) > 100


@pytest.fixture
def mapper():
    """A process that spins in code of its own making, its map's path, and the code's address."""
    with background("/usr/bin/python3", "-c", MAPPER, stdout=-1) as process:
        path = f"/tmp/perf-{process.pid}.map"
        yield process.pid, path, process.stdout.readline().decode().strip()
        run("rm", "-f", path)


def test_a_map_outlives_its_file_and_gains_from_it(perch, mapper):
    pid, path, start = mapper
    first = "1000 10 a function with a name that is long enough\n"

    def named_after(later):
        with open(path, "w") as file:
            file.write(later)
        return perch.rows()[0]["keys"]["symbol"]

    for kept, later, expected in [
        (f"{first}{start} 10 stale\n", f"{first}{start} 10 anew\n", f"0x{start:0>16}"),
        (first, f"{start} 10 anew\n", "anew"),
        (f"{first}{start} 10 then\n", f"{first}{start} 10 then\n{start} 10 since\n", "then"),
        (first, f"{first}{start} 10 written late\n", "written late"),
    ]:
        with open(path, "w") as file:
            file.write(kept)
        perch.record("-p", pid, "sleep", "0.1")
        assert named_after(later) == expected

    with open(path, "w") as file:
        file.write(f"{first}{start} 10 then\n")
    perch.record("-p", pid, "sleep", "0.1")
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    assert named_after(f"{first}{start} 10 of another process\n") == "then"


def test_a_map_that_may_yet_grow_is_reported(perch, mapper):
    pid, path, start = mapper
    Path(path).write_text(f"{start} 10 spin\n")
    pipeline = f"{perch.path} record -Nq -e cpu-clock:u -p {pid} sleep 0.1 | {perch.path} script"
    result = run("sh", "-c", pipeline)
    assert " spin" in result.stdout and "read while its program still ran" in result.stderr


def test_a_flight_recorder_keeps_the_map_of_a_process_that_has_gone(perch):
    perch.record(
        "--overwrite",
        "sh",
        "-c",
        f"node --perf-basic-prof {PROGRAMS}/work.js & wait; rm /tmp/perf-$!.map; sleep 0.1",
    )
    assert "crunch" in perch.rows()[0]["keys"]["symbol"]


def test_a_map_that_is_a_link_is_not_copied(perch, mapper):
    pid, path, _ = mapper
    (perch.home / "secret").write_text("secret")
    os.symlink(perch.home / "secret", path)
    perch.record("-p", pid, "sleep", "0.1")
    assert ".map" not in perch("buildid-cache", "-l")


JAVA_CALLS = r"^Mixer.mix \(inlined\);Work.crunch;(Work.drive|Interpreter);.*JavaCalls::call"


def test_java_with_the_agent(perch, perf, java):
    perch.record("-g", *java, f"-agentpath:{AGENT}=.", "Work", "5000")
    assert share(perch.stacks(), JAVA_CALLS) > 50
    lines = [
        marked_line("Mixer.java", "mix"),
        marked_line("Work.java", "crunch"),
        marked_line("Work.java", "drive"),
    ]
    pattern = r"Mixer.mix\s+{} \(inlined\)\s+\w+ Work.crunch\s+{}\s+\w+ Work.drive\s+{}".format(
        *lines
    )
    assert len(re.findall(pattern, perch("script", "-F", "ip,sym,srcline"))) > 100
    top = perch.rows("--no-children", "-s", "sym,srcline")[0]["keys"]
    assert top == {"symbol": "Mixer.mix (inlined)", "srcline": lines[0]}
    perf("inject", "--jit", "-i", "perf.data", "-o", "by-perf.data")
    assert "changed since" not in perch.run("report", "-i", "by-perf.data").stderr
    assert (
        "Work.crunch"
        in content(perf("report", "--stdio", "--no-children", "-i", "by-perf.data"))[0]
    )


@x86_only
def test_java_without_frame_pointers_is_cut_and_told_why(perch, java):
    perch.record("-g", *java, "-XX:-PreserveFramePointer", f"-agentpath:{AGENT}=.", "Work", "4000")
    assert share(perch.stacks(), r"Work.crunch;\[truncated\];$") > 50
    assert "give java -XX:+PreserveFramePointer" in heading(perch("report"))


@pytest.mark.optimised_only
def test_the_agent_in_a_running_jvm(perch, java):
    with background(*java, "-XX:+StartAttachListener", "Work", "1000000") as jvm:
        wait_until(lambda: os.path.exists(f"/tmp/.java_pid{jvm.pid}"))
        wait_until(lambda: "4 0 Work.crunch" in run("jcmd", jvm.pid, "Compiler.codelist").stdout)
        assert (
            "return code: 0" in run("jcmd", jvm.pid, "JVMTI.agent_load", AGENT, perch.home).stdout
        )
        perch.record("-g", "-p", jvm.pid, "sleep", "0.5")
        os.remove(f"/tmp/.java_pid{jvm.pid}")
    assert share(perch.stacks(), "Work.crunch;.*JavaCalls::call") > 50
    # Of code that was compiled before, the JVM knows the source only at calls.
    assert share(perch.stacks(), "^Work.crunch;") > 50
    assert marked_line("Work.java", "crunch") not in [
        row["keys"]["srcline"] for row in perch.rows("--no-children", "-s", "srcline")[:2]
    ]


@pytest.mark.optimised_only
def test_the_agent_says_why_it_cannot_start(perch, java):
    result = run(*java, f"-agentpath:{AGENT}=absent", "Work", "1", status=1)
    assert "cannot make and map absent/jit-" in result.stderr


@pytest.mark.optimised_only
def test_a_map_that_a_jvm_writes_as_its_container_ends(perch, java):
    shutil.copytree(java[-1], "classes")
    words = [*java[:-1], "classes", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
    inside = 'mount -t tmpfs none /tmp && cp -r classes /tmp && cd /tmp && exec "$@"'
    perch.record(
        "-g", "unshare", "-mpf", "--mount-proc", "sh", "-c", inside, "sh", *words, "Work", "4000"
    )
    assert share(perch.stacks(), r"^[^;]*Work.crunch.*JavaCalls::call") > 50


@pytest.fixture(scope="module")
def code_in_files(recorder):
    return recorder.compile(
        "jit", PROGRAMS / "code_in_files.c", "-D_GNU_SOURCE", "-I", ROOT / "src"
    )


def shares_of_jit_code(perch):
    """The JIT's own file is removed first, so that the names are from the cached copy."""
    os.remove(os.path.realpath("list"))
    stacks = [name + ";" for name in names(perch("script", "-F", "ip,sym"))]
    return share(stacks, "^earlier;"), share(stacks, "^replace;")


@x86_only
@pytest.mark.parametrize("file", ["memfd", "deleted", "named"])
@pytest.mark.parametrize("sharing", ["shared", "private"])
@pytest.mark.parametrize("kind", ["map", "dump"])
def test_code_that_is_run_from_a_file(perch, code_in_files, file, sharing, kind):
    perch.record(code_in_files, file, sharing, kind)
    assert sum(shares_of_jit_code(perch)) > 85


@x86_only
@pytest.mark.parametrize("seconds", [86400, -100])
def test_a_dump_from_a_time_namespace(perch, code_in_files, seconds):
    perch.record(
        "unshare", "-Tf", f"--monotonic={seconds}", code_in_files, "memfd", "shared", "dump"
    )
    assert all(35 < percent < 65 for percent in shares_of_jit_code(perch))


def test_a_dump_on_a_clock_that_is_shifted_by_an_unknown_amount(perch):
    day = 86400 * 10**9
    dump = Jitdump()
    dump.data = dump.data[:24] + dump.pack("2Q", day, 0)
    for time, address, name in (10, 0, "first"), (10, 0x100, "steady"), (30, 0, "second"):
        dump.load(day + time, CODE + address, name, time + address)
    record_of(perch, dump, [(20, CODE), (25, CODE + 0x110)])
    result = perch.run("script", "-F", "ip,sym")
    assert names(result.stdout) == ["[unknown]", "steady"]
    assert "time namespace" in result.stderr


@x86_only
@pytest.mark.parametrize("kind, shares", [("map", (100, 0)), ("dump", (50, 50))])
def test_attaching_to_such_code_in_a_time_namespace(perch, code_in_files, kind, shares):
    words = ["unshare", "-Tf", "--monotonic=86400", code_in_files, "named", "private", kind, "go"]
    with background(*words):
        wait_until(Path("ready").exists)
        pid = re.search(r"\d+", os.readlink("list"))[0]
        until_gone = f"touch go; while [ -e /proc/{pid} ]; do sleep 0.02; done"
        perch.record("-p", pid, "--", "sh", "-c", until_gone)
    assert shares_of_jit_code(perch) == pytest.approx(shares, abs=15)
