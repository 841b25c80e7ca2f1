"""record, on commands that the tests start."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import PROGRAMS, build_id, content, environment, run, share

CHAIN = PROGRAMS / "chain.c"

EARLIER = "PERFILE2, as a recording starts"


def attr(perch, *options):
    perch("record", *options, "true")
    return perch("evlist", "-v")


@pytest.mark.threaded
@pytest.mark.parametrize("compression", [[], ["-z"], ["-z=3"]])
def test_children_are_followed_and_perf_reads_the_result(perch, perf, compression):
    app = perch.compile("app", CHAIN)
    result = perch.run(
        "record",
        "-e",
        "cpu-clock",
        "--call-graph",
        "dwarf",
        "-g",
        *compression,
        "sh",
        "-c",
        "./app; ./app & wait",
    )
    samples = perch.lines("script", "-F", "tid,time", "--ns")
    assert f"perf.data ({len(samples)} samples)" in result.stderr and result.stderr.count("\n") == 1
    assert samples == content(perf("script", "-F", "tid,time", "--ns"))
    assert len(set(perch.lines("script", "-F", "pid", "--comms", "app"))) == 2
    assert "leaf;middle;outer;main" in perf(
        "report", "--stdio", "--no-inline", "-g", "folded,callee"
    )
    assert f"{build_id(app)} {app}" in perch.lines("buildid-list")
    assert os.stat("perf.data").st_mode & 0o777 == 0o600


def test_a_period_gives_that_many_samples(perch):
    perch.compile("app", CHAIN, "-DMILLISECONDS=300")
    perch("record", "-e", "task-clock", "-c", "2000000", "./app")
    assert set(perch.lines("script", "-F", "period")) == {"2000000"}
    assert 120 <= len(perch.lines("script")) <= 200


def test_a_period_applies_to_software_events(perch):
    def faults(period):
        perch(
            "record",
            "-e",
            "page-faults",
            "-c",
            period,
            "dd",
            "if=/dev/zero",
            "of=/dev/null",
            "bs=1M",
            "count=1",
        )
        return len(perch.lines("script"))

    assert faults(20) == pytest.approx(faults(1) / 20, abs=4)


def test_frame_pointer_stacks(perch):
    perch.compile("app", CHAIN, "-fno-omit-frame-pointer")
    perch.record("-g", "./app")
    assert share(perch.stacks("--no-inline"), "^leaf;middle;outer;main;") > 85


@pytest.mark.parametrize("modifier, mode", [("u", "U"), ("k", "K")])
def test_modifiers(perch, modifier, mode):
    perch(
        "record",
        "-e",
        f"cpu-clock:{modifier}",
        "dd",
        "if=/dev/zero",
        "of=/dev/null",
        "bs=1",
        "count=200000",
    )
    assert set(perch.lines("script", "-F", "misc")) == {mode}


@pytest.mark.parametrize(
    "options, expected",
    [
        ("", r"^(cycles:P|cpu-clock): .*: 4000,.*freq: 1.*clockid: 1"),
        (
            "-e cs,faults -e migrations -F 99",
            r"(?s)^cs: .*: 99,.*IDENTIFIER.*\nfaults: .*\nmigrations: ",
        ),
        ("-k CLOCK_MONOTONIC_RAW", "clockid: 4"),
        ("-k7", "clockid: 7"),
        ("--call-graph=dwarf,1001 -g", "sample_stack_user: 1008"),
        ("--call-graph fp,20", "sample_max_stack: 20"),
        ("--sample-cpu -m 3 --aio --no-bpf-event", "CPU"),
        ("-m 1M", "cpu-clock|cycles"),
    ],
)
def test_options_reach_the_kernel(perch, options, expected):
    assert re.search(expected, attr(perch, *options.split()))


def test_times_are_monotonic_by_default(perch):
    before = time.monotonic()
    perch("record", "-e", "page-faults", "true")
    times = [float(line.rstrip(":")) for line in perch.lines("script", "-F", "time")]
    assert before <= times[0] <= times[-1] <= time.monotonic()


def test_quiet_and_without_build_ids(perch):
    result = perch.run("record", "-q", "-B", "-e", "page-faults:u", "true")
    assert (
        result.stderr == ""
        and "<" not in perch("script", "--show-mmap-events")
        and not os.path.exists(".debug")
    )
    perch("record", "-N", "-e", "page-faults:u", "true")
    assert "ld-linux" in perch("buildid-list") and not os.path.exists(".debug")


def test_tracefs_is_mounted_where_nobody_sees_it(perch):
    script = 'umount -a -t tracefs; "$@" && cat /proc/self/mounts'
    record = [perch.path, "record", "-e", "sched:sched_process_exit", "cat", "/proc/self/mounts"]
    mounts = run("unshare", "-m", "sh", "-c", script, "sh", *record).stdout
    assert mounts.count(" /proc proc ") == 2 and "tracefs" not in mounts
    assert "comm=cat" in perch("script")


@pytest.mark.parametrize("body, status", [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", 143)])
def test_the_workloads_status_comes_back(perch, body, status):
    perch("record", "sh", "-c", body, status=status)
    assert perch("evlist")


def test_the_workload_keeps_its_input_arguments_and_descriptors(perch):
    output = perch(
        "record",
        "sh",
        "-c",
        'cat; echo "$@"; ls /proc/$$/fd',
        "sh",
        "-g",
        "--help",
        input=b"typed\n",
    )
    assert output.split() == ["typed", "-g", "--help", "0", "1", "2"]


@pytest.mark.parametrize(
    "words, status, cause",
    [
        ("./absent", 127, "cannot run ./absent"),
        ("/etc/passwd", 126, "Permission denied"),
        ("-e nonsense true", 1, "unknown event 'nonsense'"),
        ("-e sched:nonsense true", 1, "unknown tracepoint"),
        ("-e cs:x true", 1, "modifier 'x'"),
        ("-F 1 -c 1 true", 1, "cannot be used together"),
        ("-F 0 true", 2, "-F: '0'"),
        ("--call-graph dwarf,70000 true", 2, "65528"),
        ("-k sundial true", 2, "unknown clock"),
        ("-m 8X true", 2, "'8X'"),
        ("-m 1 --call-graph dwarf true", 1, "cannot hold even one"),
        ("-o absent/file true", 1, "cannot create absent/file"),
        ("-e software/config=9999/ true", 1, "does not have it"),
        ("-p 4194000", 1, "no process 4194000"),
    ],
)
def test_a_failed_start_leaves_the_earlier_recording(perch, words, status, cause):
    Path("perf.data").write_text(EARLIER)
    assert cause in perch.run("record", *words.split(), status=status).stderr
    assert os.listdir() == ["perf.data"] and Path("perf.data").read_text() == EARLIER


def test_the_earlier_recording_is_kept_as_old(perch):
    Path("perf.data").write_text(EARLIER)
    perch("record", "true")
    assert Path("perf.data.old").read_text() == EARLIER


@pytest.mark.threaded
@pytest.mark.parametrize(
    "stop, status, read_status", [(signal.SIGINT, 143, 0), (signal.SIGKILL, -9, 1)]
)
def test_stopping_the_recorder_keeps_the_samples(perch, stop, status, read_status):
    perch.compile("app", CHAIN, "-DMILLISECONDS=20000")
    command = [perch.path, "record", "-q", "-e", "cpu-clock", "./app"]
    process = subprocess.Popen(command, env=environment(perch.home), start_new_session=True)
    try:
        while not os.path.exists("perf.data") or os.path.getsize("perf.data") < 10000:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.wait(10) == status
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert perch("script", status=read_status).count(" leaf+") > 100


def test_lost_samples_are_counted(perch):
    # The workload stops the recorder, so that the one-page ring must overflow.
    workload = "kill -STOP $PPID; dd if=/dev/zero of=/dev/null bs=1 count=5000; kill -CONT $PPID"
    result = perch.run("record", "-m", "1", "-e", "syscalls:sys_enter_write", "sh", "-c", workload)
    lost = int(re.search(r"(\d+) samples were lost", result.stderr)[1])
    assert 5000 <= lost + len(perch.lines("script")) < 5100
    assert f"# Total Lost Samples: {lost}\n" in perch("report")


def test_a_full_disk_is_reported_and_what_fitted_is_readable(perch):
    perch.compile("app", CHAIN, "-DMILLISECONDS=2000")
    os.mkdir("small")
    script = 'mount -t tmpfs -o size=64k none small; "$@"; status=$?; cp small/* .; exit $status'
    record = [perch.path, "record", "-e", "cpu-clock", "-o", "small/perf.data", "./app"]
    assert (
        "No space left" in run("unshare", "-m", "sh", "-c", script, "sh", *record, status=1).stderr
    )
    assert len(perch.lines("script", status=1)) > 1000


@pytest.mark.optimised_only
def test_an_ordinary_user_gets_what_the_kernel_allows(perch):
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    folder = Path(run("mktemp", "-d").stdout.strip())
    try:
        shutil.copy(perch.path, folder)
        os.chown(folder, 65534, 65534)
        command = [
            "setpriv",
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            "./perch",
            "record",
        ]
        result = run(
            *command,
            "-e",
            "page-faults",
            "--call-graph",
            "dwarf",
            "true",
            home=folder,
            status=(0, 1),
        )
        if result.returncode:
            assert paranoia > 2 and "perf_event_paranoid" in result.stderr
        else:
            assert perch("evlist", "-f", "-i", folder / "perf.data") == (
                "page-faults:u\n" if paranoia >= 2 else "page-faults\n"
            )
    finally:
        shutil.rmtree(folder)


def test_a_link_is_followed_and_not_replaced(perch):
    Path("target").write_text(EARLIER)
    os.symlink("target", "perf.data")
    perch("record", "-e", "cs", "true")
    assert os.readlink("perf.data") == "target" and Path("target.old").read_text() == EARLIER
    assert perch("evlist") == "cs\n"


def test_a_workload_that_removes_the_recording_keeps_its_status(perch):
    workload = "until rm perf.data 2>/dev/null; do :; done; exit 7"
    assert "removed" in perch.run("record", "sh", "-c", workload, status=7).stderr
