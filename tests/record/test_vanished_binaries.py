"""Names that outlive the process, its files and its container."""

import os
import re
import shutil
import signal

import pytest

from support import PROGRAMS, background, heading, ordinary_user, run, share, wait_until, x86_only

CHAIN = PROGRAMS / "chain.c"
CALLS = "^leaf;middle;outer;main;"
either_id = pytest.mark.parametrize("build_id", ["-Wl,--build-id", "-Wl,--build-id=none"])


@either_id
@pytest.mark.threaded
@pytest.mark.parametrize("method", ["live", "dwarf"])
def test_a_container_that_is_gone(perch, build_id, method):
    perch.compile("app", CHAIN, build_id, "-DMILLISECONDS=200")
    os.mkdir("box")
    inside = "mount -t tmpfs none box && mv app box/ && box/app"
    perch.record("--call-graph", method, "unshare", "-mpf", "sh", "-c", inside)
    assert share(perch.stacks("--no-inline", comm="app"), CALLS) > 85


def test_a_container_that_is_gone_before_its_records_leave_the_queue(perch):
    """Nobody reads the pipe until then, so only the ring reader runs."""
    perch.compile("filler", CHAIN, "-DMILLISECONDS=700")
    perch.compile("app", CHAIN, "-DMILLISECONDS=100")
    os.mkdir("box")
    inside = "mount -t tmpfs none box && mv app box/ && box/app"
    script = f"./filler; unshare -mpf sh -c '{inside}'; touch done"
    record = ["record", "-e", "cpu-clock:u", "-F", "10000", "-g", "-o", "-", "sh", "-c", script]
    with perch.background(*record, stdout=-1) as recorder:
        wait_until(lambda: os.path.exists("done"))
        (perch.home / "perf.data").write_bytes(recorder.stdout.read())
    assert "leaf" in perch("script", "-F", "ip,sym", "--comms", "app")


def test_a_chroot_with_another_file_at_the_same_path_outside(perch):
    os.makedirs("jail/usr/bin")
    perch.compile("jail/usr/bin/env", CHAIN, "-static", "-DMILLISECONDS=200")
    perch.record("-g", "chroot", "jail", "/usr/bin/env")
    shutil.rmtree("jail")
    assert share(perch.stacks("--no-inline", comm="env"), CALLS) > 85


def test_holding_a_file_does_not_keep_its_mount_busy(perch):
    perch.compile("app", CHAIN, "-DMILLISECONDS=200")
    os.mkdir("box")
    inside = "mount -t tmpfs none box && mv app box/ && box/app && umount box"
    perch.record("-g", "unshare", "-m", "sh", "-c", inside)
    assert share(perch.stacks("--no-inline", comm="app"), CALLS) > 85


@either_id
@pytest.mark.parametrize("change", ["mv impostor app", "cp impostor app", "rm app"])
def test_a_binary_that_is_rebuilt_afterwards(perch, build_id, change):
    perch.compile("impostor", CHAIN, build_id, "-Dleaf=impostor")
    perch.compile("app", CHAIN, build_id)
    perch.record("-g", "./app")
    run("sh", "-c", change)
    assert share(perch.stacks("--no-inline"), CALLS) > 85


@pytest.mark.parametrize(
    "build_id, change",
    [
        ("--build-id", "mv"),
        ("--build-id", "cp"),
        ("--build-id=none", "mv"),
        ("--build-id=none", "cp"),
    ],
)
def test_a_binary_that_is_rebuilt_meanwhile(perch, build_id, change):
    perch.compile("impostor", CHAIN, f"-Wl,{build_id}", "-Dleaf=impostor", "-DMILLISECONDS=200")
    perch.compile("app", CHAIN, f"-Wl,{build_id}", "-DMILLISECONDS=200")
    perch.record("-g", "sh", "-c", f"./app; {change} impostor app; ./app; rm app")
    stacks = perch.stacks("--no-inline", comm="app")
    assert share(stacks[:200], CALLS) > 85
    assert share(stacks[-200:], "^impostor;middle;outer;main;") > 85


def versions_named(perch, script):
    """Runs two builds alternately from one inode, and gives the function that each run got."""
    for name in "first", "second":
        flags = ["-Wl,--build-id=none", f"-Dleaf={name}", "-DMILLISECONDS=100"]
        perch.compile(name, CHAIN, *flags)
    said = perch.run("record", "-e", "cpu-clock:u", "sh", "-c", script + "; exit 7", status=7)
    runs = {}
    for pid, name in re.findall(
        r"(\d+) +\w+ (\S+) \(.*/app\)", perch("script", "-F", "pid,ip,sym,dso")
    ):
        runs.setdefault(pid, set()).add(name)
    return ["".join(names & {"first", "second"}) for names in runs.values()], said.stderr


@pytest.mark.parametrize("copy", ["cp $v app", "cp -p $v app", "cat $v >app; chmod +x app"])
def test_a_file_without_an_id_that_is_written_over_repeatedly(perch, copy):
    names, _ = versions_named(perch, f"for v in first second first; do {copy}; ./app; done")
    assert names == ["first", "second", "first"]


@pytest.mark.parametrize("end, last", [("true", "first"), ("rm app", "")])
def test_a_version_that_was_gone_before_the_recorder_looked(perch, end, last):
    alternate = "for v in second first; do cp -p $v app; ./app; done"
    script = f"cp first app; ./app; kill -STOP $PPID; {alternate}; {end}; kill -CONT $PPID"
    names, said = versions_named(perch, script)
    assert names == ["first", "", last] and "app was written over or removed too soon" in said
    assert "written over before the recorder" in heading(perch("report")) or not last


@pytest.mark.optimised_only
def test_a_program_that_is_emptied_as_the_recorder_opens_it(perch):
    truncator = perch.compile("truncator.so", "-shared", "-fPIC", PROGRAMS / "truncate_on_map.c")
    perch.compile("app", CHAIN, "-DMILLISECONDS=50")
    env = {"LD_PRELOAD": str(truncator), "SHRINK": "app", "SHRINK_TO": "0", "SHRINK_AT": "0"}
    script = "kill -STOP $PPID; ./app; kill -CONT $PPID; exit 7"
    command = ["env", "-u", "LD_PRELOAD", "sh", "-c", script]
    said = perch.run("record", "-e", "cpu-clock:u", *command, env=env, status=7).stderr
    assert re.search("warning: .*app shrank", said) and "result cannot be trusted" not in said


@either_id
def test_a_service_whose_file_was_upgraded(perch, build_id):
    perch.compile("service", CHAIN, build_id, "-DMILLISECONDS=60000")
    perch.compile("next", CHAIN, build_id, "-Dleaf=impostor")
    with background("./service") as service:
        os.rename("next", "service")
        perch.record("-g", "-p", service.pid, "sleep", "0.4")
    assert share(perch.stacks("--no-inline"), CALLS) > 85


@pytest.mark.optimised_only
def test_an_ordinary_user_reaches_an_upgraded_program_too(perch):
    with ordinary_user(perch) as (user, theirs):
        theirs.compile("service", CHAIN, "-DMILLISECONDS=60000")
        with background(*user, "./service", cwd=theirs.home) as service:
            wait_until(lambda: os.readlink(f"/proc/{service.pid}/exe").endswith("service"))
            os.remove(theirs.home / "service")
            run(
                *user,
                "./perch",
                "record",
                "-g",
                "-p",
                service.pid,
                "sleep",
                "0.4",
                home=theirs.home,
            )
        assert share(theirs.stacks("-f", "--no-inline"), CALLS) > 85


@pytest.mark.optimised_only
def test_each_file_of_a_series_names_a_library_that_was_upgraded(perch):
    with ordinary_user(perch) as (user, theirs):
        theirs.compile("lib.so", "-shared", "-fPIC", CHAIN, "-DMILLISECONDS=900")
        theirs.compile("app", "./lib.so")
        record = [*user, "./perch", "record", "-g", "--switch-output=300ms"]
        run(*record, "sh", "-c", "./app & sleep 0.15; rm lib.so; wait", home=theirs.home)
        later = sorted(theirs.home.glob("perf.data.*"))[2:]
        assert (
            share(
                [s for file in later for s in theirs.stacks("-f", "--no-inline", "-i", file)], CALLS
            )
            > 85
        )


def test_the_cache_does_not_fill_the_recordings_disk(perch):
    (perch.home / "ballast.c").write_text('char ballast[5 << 20] = "x";')
    perch.compile("app", CHAIN, "ballast.c", "-DMILLISECONDS=300")
    os.mkdir("small")
    inside = 'mount -t tmpfs -o size=6m none small; HOME=$PWD/small "$@"; cp small/perf.data .'
    record = [perch.path, "record", "--call-graph", "dwarf,1024", "-o", "small/perf.data", "./app"]
    assert "too little room" in run("unshare", "-m", "sh", "-ec", inside, "sh", *record).stderr
    assert share(perch.stacks("--no-inline"), CALLS) > 85


def test_a_library_that_is_emptied_while_it_is_held(perch):
    perch.compile("lib.so", "-shared", "-fPIC", CHAIN, "-Dmain=enter", "-DMILLISECONDS=200")
    (perch.home / "app.c").write_text(
        """#include <stdio.h>
        #include <unistd.h>
        int enter(void);
        int main(void) {
            puts(""), fflush(stdout), getchar();
            enter();
            _exit(truncate("lib.so", 0));
        }"""
    )
    perch.compile("app", "app.c", "./lib.so")
    with background("./app", stdin=-1, stdout=-1) as app:
        app.stdout.readline()
        start = ["sh", "-c", f"echo >/proc/{app.pid}/fd/0; exec sleep 30"]
        said = perch.run("record", "-e", "cpu-clock:u", "-g", "-p", app.pid, *start)
    assert len(perch.stacks()) > 30 and "result cannot be trusted" not in said.stderr


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-fuse-ld=lld"])
def test_code_that_a_loader_copied_over_its_own_mapping(perch, perf, flags):
    perch.compile("app", PROGRAMS / "huge_page_loader.c", flags)
    perch.record("-g", "./app", "300")
    assert share(perch.stacks("--no-inline"), "^hot;main;.*_start;$") > 85
    assert (
        "[.] hot"
        in perf("report", "--stdio", "--no-children", "-g", "none")
        .split("....\n#\n")[1]
        .splitlines()[0]
    )


def test_such_code_in_a_process_that_was_running_already(perch):
    perch.compile("app", PROGRAMS / "huge_page_loader.c")
    with background("./app", "60000") as app:
        wait_until(lambda: os.path.exists("copied"))
        perch.record("-g", "-p", app.pid, "sleep", "0.4")
    assert share(perch.stacks("--no-inline"), "^hot;main;.*_start;$") > 85


def test_a_copy_that_differs_by_a_byte_is_not_named(perch):
    perch.compile("app", PROGRAMS / "huge_page_loader.c")
    perch.record("./app", "200", "altered")
    assert "hot" not in perch("report")
    assert "wrote no map or dump" in heading(perch("report"))


@x86_only
def test_the_vdso_of_a_32_bit_program(perch):
    (perch.home / "app.c").write_text(
        """#include "spin.h"
        #include <unistd.h>
        int main(void) { REPEAT(200, getppid()); }"""
    )
    perch.compile("app", "app.c", "-m32")
    perch.record("-g", "./app")
    assert share(perch.stacks("--no-inline"), "^__kernel_vsyscall;.*main;") > 20


def test_no_thread_blocks_the_fault_that_an_emptied_file_gives(perch):
    perch.record("-g", "sh", "-c", "sleep 0.1; cat /proc/$PPID/task/*/status >threads")
    masks = re.findall(r"SigBlk:\t(\w+)", (perch.home / "threads").read_text())
    assert len(masks) > 1 and not any(int(mask, 16) >> signal.SIGBUS - 1 & 1 for mask in masks)
