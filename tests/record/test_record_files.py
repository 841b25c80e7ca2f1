"""Where recordings go: pipes, series of files, and files that were never finished."""

import glob
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import EACH_FOURTH, PROGRAMS, background, build_id, content, run, wait_until

CHAIN = PROGRAMS / "chain.c"


def series():
    return sorted(glob.glob("perf.data.2*"))


def arguments(perch, path, **options):
    """What programs/known.c passed in each of its fourth calls."""
    return [
        int(number, 16)
        for number in re.findall(r"pid: 0x(\w+)", perch("script", "-i", path, **options))
    ]


@pytest.mark.threaded
@pytest.mark.parametrize("options", ["-o -", "", "-z -o -"])
@pytest.mark.parametrize("reader", ["perch", "perf"])
def test_a_pipe(perch, known, options, reader):
    events = f"-e {EACH_FOURTH} -e '{{cs,faults}}'"
    script = perch.path if reader == "perch" else "perf"
    pipeline = (
        f"{perch.path} record {options} {events} sh -c 'echo printed; {known}' | {script} script"
    )
    result = run("bash", "-o", "pipefail", "-c", pipeline)
    assert result.stdout.count("sys_enter_getpgid: pid: 0x") == 250 and "printed" in result.stderr
    assert not os.path.exists("perf.data")


def test_a_fifo_and_a_reader_that_leaves(perch, known):
    os.mkfifo("fifo")
    with perch.background("record", "-e", EACH_FOURTH, "-o", "fifo", known):
        assert len(arguments(perch, "fifo")) == 250
    with perch.background(
        "record", "-e", EACH_FOURTH, known, 10**10, stdout=subprocess.PIPE
    ) as tool:
        tool.stdout.read(100000)
        tool.stdout.close()
        assert tool.wait(60) == 1


@pytest.mark.threaded
@pytest.mark.parametrize("compression", [[], ["-z"]])
def test_a_size_limit_ends_the_recording(perch, known, compression):
    result = perch.run(
        "record", "--max-size", "500K", *compression, "-e", EACH_FOURTH, known, 10**10
    )
    assert "--max-size" in result.stderr and 500 <= os.path.getsize("perf.data") >> 10 < 503
    assert f"({len(arguments(perch, 'perf.data'))} samples)" in result.stderr


@pytest.mark.threaded
@pytest.mark.parametrize("when", ["2M", "30ms"])
def test_each_sample_is_in_one_file_that_stands_alone(perch, perf, known, when):
    options = [
        f"--switch-output={when}",
        "-m",
        "256K",
        "-e",
        EACH_FOURTH,
        "--call-graph",
        "dwarf,256",
    ]
    # Finishing the first file can take longer than the program does.
    wait = "until set -- perf.data.2*; test $# -ge 2; do sleep 0.01; done"
    result = perch.run("record", *options, "sh", "-c", f"{known} 400000; {wait}")
    assert len(series()) > 2 and not os.path.exists("perf.data")
    assert re.findall(r"Dump (\S+)", result.stderr) == series()
    found = [number for path in series() for number in arguments(perch, path)]
    lost = re.search(r"(\d+) samples? w", result.stderr)
    assert found == sorted(set(found)) and len(found) + (int(lost[1]) if lost else 0) == 100000
    last = [path for path in series()[1:] if arguments(perch, path)][-1]
    assert set(perch.stacks("--no-inline", "--max-stack", "2", "-i", last)) == {"syscall;main;"}
    assert set(content(perf("script", "-F", "trace:comm", "-i", last))) == {"known"}


def test_a_series_that_reaches_its_limit_ends_with_samples(perch, known):
    limits = ["--max-size", "300K", "--switch-output=100K", "--switch-max-files", "1"]
    perch("record", *limits, "-e", EACH_FOURTH, known, 10**10)
    (path,) = series()
    assert arguments(perch, path)  # as many as the earlier files have left room for


def test_old_files_are_removed(perch):
    result = perch.run(
        "record", "--switch-output=10ms", "--switch-max-files=2", "-N", "sleep", "0.5"
    )
    written = re.findall(r"Dump (\S+)", result.stderr)
    assert len(written) > 2 and sorted(os.listdir()) == written[-2:]


@pytest.mark.threaded
def test_snapshots_have_the_latest_samples_once(perch, perf, known):
    snapshot = "kill -USR2 $PPID; until [ $(ls | grep -c data.2) = {} ]; do sleep 0.01; done"
    script = (
        f"{known} 40000; {snapshot.format(1)}; {known} 40; {snapshot.format(2)}; exec {known} 8"
    )
    words = ["--overwrite", "--switch-output", "-m", "4", "-e", EACH_FOURTH]
    perch("record", *words, "taskset", "-c", "0", "sh", "-c", script)
    wrapped, unwrapped, last = (arguments(perch, path) for path in series())
    assert last == [0, 4] and len(content(perf("script", "-i", series()[2]))) == 2
    assert 150 < len(wrapped) < 300 and wrapped == list(range(40000 - 4 * len(wrapped), 40000, 4))
    assert unwrapped == list(range(0, 40, 4))
    assert set(perch.lines("script", "-F", "comm", "-i", series()[0])) == {"known"}


def test_a_stamped_name(perch):
    result = perch.run("record", "--timestamp-filename", "true")
    assert re.fullmatch(r"perf.data.\d{16}", series()[0]) and series()[0] in result.stderr


@pytest.mark.threaded
@pytest.mark.parametrize("compression", [[], ["-z"]])
def test_a_killed_recording_keeps_its_formats_names_and_build_ids(perch, known, compression):
    app = perch.compile("app", CHAIN, "-DMILLISECONDS=60000")
    events = ["-e", f"mine{{cpu-clock/name=tick/,{EACH_FOURTH}}}"]
    with perch.background(
        "record", *compression, *events, "sh", "-c", f"{known}; exec ./app"
    ) as tool:
        wait_until(lambda: os.path.exists("perf.data"))
        wait_until(lambda: " leaf+" in perch("script", status=1))
        tool.send_signal(signal.SIGKILL)
        tool.wait()
    assert arguments(perch, "perf.data", status=1) == list(range(0, 1000, 4))
    assert perch.lines("evlist", "-g", status=1) == [f"mine{{tick,{EACH_FOURTH}}}"]
    assert f"{build_id(app)} {app}" in perch.lines("buildid-list", status=1)
    assert f"hostname : {os.uname().nodename}" in perch("report", "--header-only", status=1)


def test_a_file_that_is_cut_keeps_its_formats(perch, known):
    perch("record", "-e", EACH_FOURTH, known)
    whole = Path("perf.data").read_bytes()
    Path("perf.data").write_bytes(whole[:-8000])
    found = arguments(perch, "perf.data", status=1)
    assert len(found) > 100 and found == list(range(0, 4 * len(found), 4))


def test_a_limit_on_file_size_is_reported(perch, known):
    words = ["prlimit", "--fsize=200000", perch.path, "record", "-e", EACH_FOURTH, known, 10**10]
    assert "File too large" in run(*words, status=1).stderr
    assert len(arguments(perch, "perf.data", status=1)) > 1000


def test_perf_reads_a_killed_recording(perch, perf):
    perch.compile("app", CHAIN, "-DMILLISECONDS=60000")
    with perch.background("record", "-e", "cpu-clock", "./app") as tool:
        wait_until(lambda: os.path.exists("perf.data") and os.path.getsize("perf.data") > 100000)
        tool.send_signal(signal.SIGKILL)
        tool.wait()
    assert perf("script").count(" leaf+") > 500


def test_a_disk_that_fills_at_the_very_end_leaves_the_file_whole(perch, known):
    words = [perch.path, "record", "-e", EACH_FOURTH, "-N", known, 40]
    run(*words)
    run("prlimit", f"--fsize={os.path.getsize('perf.data') - 100}", *words, status=1)
    assert f"arch : {os.uname().machine}\n" in perch("report", "--header-only")
    assert len(arguments(perch, "perf.data")) == 10


def test_a_control_command_switches_the_file(perch, known):
    os.mkfifo("orders")
    os.mkfifo("replies")
    script = "echo snapshot >orders; read reply <replies"
    control = ["--control", "fifo:orders,replies"]
    assert (
        "needs record --switch-output" in perch.run("record", *control, "sh", "-c", script).stderr
    )
    script += "; until ls perf.data.2* >/dev/null 2>&1; do :; done"
    perch("record", *control, "--switch-output=1h", "sh", "-c", script)
    assert len(series()) == 2


def test_ctrl_c_on_a_pipeline_still_gives_the_report(perch):
    perch.compile("app", CHAIN, "-DMILLISECONDS=60000")
    record = f"{perch.path} record sh -c 'sleep 0.2; : >ready; exec ./app'"
    pipeline = f"trap : INT; {record} | {perch.path} report >report"
    with background("sh", "-c", pipeline) as shell:
        wait_until(lambda: os.path.exists("ready"))
        time.sleep(0.3)
        os.killpg(shell.pid, signal.SIGINT)
        assert shell.wait(60) == 0
    assert "leaf" in Path("report").read_text()


@pytest.mark.optimised_only
def test_a_snapshot_may_be_larger_than_the_queue(perch, known):
    words = ["--overwrite", "-m", "256M", "-N", "--call-graph", "dwarf,60000", "-e", EACH_FOURTH]
    script = f"taskset -c 0 {known} 12000; {known} 4000"
    assert "(4000 samples)" in perch.run("record", *words, "sh", "-c", script).stderr


@pytest.mark.parametrize("options", ["", "-g", "-z"])
def test_a_pipes_reader_has_every_sample_while_the_program_sleeps(perch, options):
    Path("app.c").write_text(
        "#include <unistd.h>\n"
        "int main(void) { sleep(1); for (int i = 0; i < 10; i++) getpgid(0); pause(); }"
    )
    record = f"{perch.path} record {options} -e {EACH_FOURTH} {perch.compile('app', 'app.c')}"
    with background("sh", "-c", f"{record} | {perch.path} script -G -F comm >names"):
        wait_until(lambda: os.path.exists("names") and Path("names").read_text().count("\n") == 10)
