"""What depends on byte order, the size of a word or the size of a page."""

import re

import pytest

from guest import in_leaf
from support import PROGRAMS, run, share

CALLS = "^leaf;middle;outer;main;"
UNLIKE_THE_HOST = pytest.mark.only("s390x", "arm")
TRACEPOINTS = "sched:sched_switch,sched:sched_wakeup,raw_syscalls:*,timer:hrtimer_start"
# The options of `record`, and the commands that must then print the same on both machines.
RECORDINGS = {
    "copies": (
        "-e {cpu-clock:u,page-faults:u}:S -F 200 -d --call-graph dwarf -z",
        ["script -F +addr,+srcline", "data convert --to-pprof -", "evlist -v", "buildid-list"],
    ),
    "waits": ("-F 200 -e cpu-clock:u -g --off-cpu", ["report --wall", "report --summary --json"]),
    "tracepoints": (f"-e {TRACEPOINTS}", ["script", "trace", "sched timehist"]),
}


def printed(perch, *words):
    result = perch.run(*words)
    text = (result.stdout or result.stderr).replace(str(perch.path), "perch")
    # trace names an enum only under the kernel that recorded it.
    return re.sub(r"(hrtimer_start\(.*, mode: )\w+", r"\1", text)


@UNLIKE_THE_HOST
def test_units(guest):
    """Those that read the C library's code are for the host, where LIBRARY can name any."""
    suites = "build-id-cache expression format paired-means ranges sort text threads".split()
    chosen = [word for suite in suites for word in ("-p", f"/{suite}")]
    output = guest.execute(guest.build / "tests/unit/unit-tests", *chosen, timeout=600).stdout
    assert set(re.findall(r"(?m)^ok \d+ /([\w-]+)", output)) == set(suites)


@UNLIKE_THE_HOST
@pytest.mark.parametrize("made_by", ["guest", "host"])
@pytest.mark.parametrize("kind", RECORDINGS)
def test_both_machines_read_the_same(guest, made_by, kind):
    options, commands = RECORDINGS[kind]
    maker = guest if made_by == "guest" else guest.host
    maker.compile("app", PROGRAMS / "waits.c")
    maker("record", *options.split(), "./app", "150", "30")
    maker("archive", "-o", "packed.tar.zst")
    run("rm", "-r", "app", ".debug", home=guest.home)
    for command in commands:
        words = [*command.split(), "-i", "packed.tar.zst"]
        ours, theirs = printed(guest.host, *words), printed(guest, *words)
        assert ours and ours == theirs, command


@UNLIKE_THE_HOST
def test_a_pipe_and_a_killed_recording_reach_the_host(guest):
    guest.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=1500")
    record = "perch record -e cpu-clock:u -F 500 -g -z"
    guest.shell(f"{record} -o - ./app >pipe.data")
    guest.shell(f"{record} sh -c './app; sleep 3; kill -KILL $PPID'", status=137)
    assert share(in_leaf(guest.host, "-i", "pipe.data"), CALLS) == 100
    killed = guest.host.run("script", status=range(1, 10))
    assert "is incomplete" in killed.stderr and killed.stdout.count(" middle") > 30


@UNLIKE_THE_HOST
def test_stored_counts_reach_the_host(guest):
    guest.compile("known", PROGRAMS / "known.c")
    guest("stat", "record", "-e", "syscalls:sys_enter_getppid", "./known", "321")
    result = guest.host.run("stat", "report")
    assert re.search(r"\b321 +syscalls:sys_enter_getppid", result.stdout + result.stderr)


def test_perf_reads_what_perch_writes(guest):
    guest.compile("known", PROGRAMS / "known.c")
    guest("record", "-z", "-e", "syscalls:sys_enter_getpgid", "./known", "12")
    pids = re.findall(r"pid: (\w+)", guest.shell("perf script"))
    assert [int(pid, 16) for pid in pids] == [0, 4, 8]


@pytest.mark.only("arm", "ppc64le")
@pytest.mark.parametrize("options", ["-m 1", "-m 1 --overwrite", "--overwrite"])
def test_ring_buffers_wrap_around(guest, options):
    """A backward ring's head starts by passing zero, which a 32-bit kernel does at 4 GiB."""
    guest.compile("known", PROGRAMS / "known.c")
    words = ["record", *options.split(), "-e", "syscalls:sys_enter_getpgid", "./known", "8000"]
    guest.execute("taskset", "1", guest.path, *words)
    pids = [int(pid, 16) for pid in re.findall(r"pid: (\w+)", guest.host("script"))]
    assert len(pids) > 30 and pids == sorted(set(pids)) and not any(pid % 4 for pid in pids)
    if "--overwrite" in options:
        assert pids == list(range(pids[0], 8000, 4))
        assert (len(pids) == 2000) == ("-m" not in options)


@pytest.mark.only("arm")
def test_a_recording_past_4_gib(guest):
    """The records are moved there, past a hole."""
    guest.compile("app", PROGRAMS / "chain.c")
    guest("record", "-e", "cpu-clock:u", "-F", "500", "--call-graph", "dwarf", "./app")
    content = bytearray((guest.home / "perf.data").read_bytes())
    start, far = int.from_bytes(content[40:48], "little"), 5 << 30
    content[40:48] = far.to_bytes(8, "little")
    with open("far.data", "wb") as file:
        file.write(content)
        file.seek(far)
        file.write(content[start:])
    assert guest("script", "-i", "far.data") == guest("script") != ""


@pytest.mark.only("ppc64le")
def test_an_ordinary_users_buffers_fit(guest):
    """The allowance is in KiB, and ppc64le's pages are of 64."""
    guest.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=1500")
    guest.shell("sysctl kernel.perf_event_paranoid=2")
    record = "ulimit -l 64; perch record -e cpu-clock -F 500 -g ./app"
    guest.shell(record, user="alice")
    assert share(in_leaf(guest, "-f"), CALLS) == 100


@UNLIKE_THE_HOST
def test_a_running_process_and_the_whole_system(guest):
    guest.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=1000000")
    pid = guest.shell("nice ./app >/dev/null 2>&1 & sleep 1; echo $!").strip()
    for target in ["-p", pid], ["-a"]:
        guest("record", "-e", "cpu-clock:u", "-F", "500", "-g", *target, "sleep", "2")
        assert share(in_leaf(guest.host), CALLS) == 100
