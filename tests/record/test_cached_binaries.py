"""Names outlive short lives, killed and piped recordings, rebuilds, and a shared cache."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import PROGRAMS, background, ordinary_user, run, wait_until

CHAIN = PROGRAMS / "chain.c"
RECORD = ["record", "-e", "cpu-clock:u", "-F", "2000"]
NO_ID = "-Wl,--build-id=none"
BRIEF = "-DMILLISECONDS=40"
EITHER_STATUS = (0, 1, 3)
either_id = pytest.mark.parametrize("build_id", ["-Wl,--build-id", NO_ID])


def named(perch, *words, name="leaf"):
    return perch("script", "-F", "ip,sym", *words, status=EITHER_STATUS).count(f" {name}\n")


def cached(perch):
    return {os.path.basename(line.split()[1]) for line in perch.lines("buildid-cache", "-l")}


def ballast(perch, name, megabytes, *flags):
    """A program with so much more at its end."""
    app = perch.compile(name, CHAIN, BRIEF, *flags)
    os.truncate(app, app.stat().st_size + (megabytes << 20))
    return app


# The recorder is stopped for all the life of the program, which is as if that were very short.
UNSEEN = """
    while [ ! -e held ]; do sleep 0.01; done
    kill -STOP $(cat recorder)
    {}
    kill -CONT $(cat recorder)
"""


def record_unseen(perch, inside, before=(), unshare="-m"):
    Path("inside").write_text("mount -t tmpfs none box; mv app box; " + UNSEEN.format(inside))
    os.mkdir("box")
    words = [*RECORD, "-o", "perf.data", "unshare", unshare, "sh", "-e", "inside"]
    Path("recorder").touch()
    with background(*before, "./perch", *words, home=perch.home) as recorder:
        Path("recorder").write_text(str(recorder.pid))
        wait_until(
            lambda: perch("script", "--show-task-events", "-f", status=EITHER_STATUS).count("sleep")
            > 3
        )
        Path("held").touch()
        assert recorder.wait(60) == 0


@either_id
@pytest.mark.threaded
@pytest.mark.parametrize("outlives", ["box/app; trap 'sleep 0.3' EXIT", "box/app"])
def test_a_short_lived_process_in_a_container(perch, build_id, outlives):
    perch.compile("app", CHAIN, BRIEF, build_id)
    os.symlink(perch.path, "perch")
    record_unseen(perch, outlives)
    assert named(perch) > 30


@pytest.mark.optimised_only
def test_one_in_an_ordinary_users_container(perch, monkeypatch):
    with ordinary_user(perch) as (user, theirs):
        monkeypatch.chdir(theirs.home)
        os.chown(theirs.compile("app", CHAIN, BRIEF), 65534, 65534)
        record_unseen(theirs, "box/app", before=user, unshare="-rm")
        assert named(theirs, "-f") > 30


def test_a_file_of_another_tmpfs_with_the_same_inode_lends_no_names(perch):
    perch.compile("app", CHAIN, BRIEF, NO_ID, "-Dleaf=impostor")
    perch.compile("real", CHAIN, BRIEF, NO_ID)
    os.symlink(perch.path, "perch")
    record_unseen(perch, "unshare -m sh -ec 'mount -t tmpfs none box; cp real box/app; box/app'")
    assert named(perch, name="impostor") == 0 and named(perch, name="[unknown]") > 30


def twins(perch):
    """Two files with one build id, of which the cache has the other."""
    same = "-Wl,--build-id=0x1234567890abcdef"
    perch.compile("other", CHAIN, BRIEF, same, "-Dleaf=impostor")
    perch("buildid-cache", "-a", "other")
    perch.compile("app", CHAIN, BRIEF, same)


PROGRAMS_WITHOUT_AN_ID_OF_THEIR_OWN = pytest.mark.parametrize(
    "build",
    [lambda perch: perch.compile("app", CHAIN, BRIEF, NO_ID), twins],
    ids=["none", "shared"],
)


@PROGRAMS_WITHOUT_AN_ID_OF_THEIR_OWN
@pytest.mark.parametrize("options", ["", "-z"])
def test_after_the_recorder_is_killed(perch, perf, build, options):
    build(perch)
    words = [*RECORD, *options.split(), "-o", "perf.data", "sh", "-c", "./app; rm app; sleep 60"]
    with perch.background(*words) as recorder:
        wait_until(lambda: not os.path.exists("app") and named(perch) > 30)
        recorder.kill()
    assert named(perch) > 30
    assert options or "/app" in perf("script", "-F", "ip,dso")


@PROGRAMS_WITHOUT_AN_ID_OF_THEIR_OWN
def test_after_a_piped_recording(perch, perf, build):
    build(perch)
    run("sh", "-c", f"{perch.path} {' '.join(RECORD)} -o - ./app | cat >perf.data")
    os.remove("app")
    assert named(perch) > 30
    assert "/app" in run("sh", "-c", "perf script -F ip,dso -i - <perf.data").stdout
    perch("archive")
    shutil.rmtree(".debug")
    assert named(perch, "-i", "perf.data.tar.zst") > 30


def test_a_container_through_a_pipe(perch):
    perch.compile("app", CHAIN, NO_ID, "-DMILLISECONDS=300")
    os.mkdir("box")
    inside = "unshare -m sh -ec 'mount -t tmpfs none box; mv app box; box/app'"
    pipeline = f"{perch.path} {' '.join(RECORD)} -o - {inside} | {perch.path} script -F ip,sym,dso"
    lines = [line for line in run("sh", "-c", pipeline).stdout.splitlines() if "box/app" in line]
    assert len(lines) > 100 and not any("[unknown]" in line for line in lines)


def test_nothing_is_removed_unless_a_limit_is_set(perch):
    for name in "old", "new":
        perch.compile(name, CHAIN, BRIEF, f"-Dleaf={name}")
    perch.record("./old", output="old.data")
    os.remove("old")
    (copy,) = Path(".debug").glob("**/old/*/elf")
    (copy.parent / "ballast").touch()
    os.truncate(copy.parent / "ballast", 3 << 30)
    result = perch.run(*RECORD, "./new")
    assert named(perch, "-i", "old.data", name="old") > 30
    assert "holds 3.0 GiB of binaries" in result.stderr and "--trim" in result.stderr

    perch.compile("newer", CHAIN, BRIEF)
    result = perch.run(*RECORD, "./newer", env={"PERCH_CACHE_LIMIT": "2G"})
    assert "old" not in cached(perch) and "that older recordings may need" in result.stderr


@pytest.mark.optimised_only
@pytest.mark.parametrize("when", ["during", "after"])
def test_a_large_binary_that_is_rebuilt_in_place(perch, when):
    ballast(perch, "app", 256)
    perch.compile("impostor", CHAIN, "-Dleaf=impostor")
    perch.record("sh", "-c", "./app; sleep 0.1" + "; cat impostor >app" * (when == "during"))
    run("sh", "-c", "cat impostor >app")
    assert named(perch) > 30
    assert all(path.stat().st_mode & 0o077 == 0 for path in Path(".debug").glob("**/elf"))
    shutil.rmtree(".debug")


def test_a_link_that_perf_cached_becomes_a_copy(perch, perf):
    perch.compile("app", CHAIN, BRIEF)
    perch.compile("impostor", CHAIN, "-Dleaf=impostor")
    perf("buildid-cache", "-a", "app")
    assert os.stat("app").st_nlink == 2
    perch.record("./app")
    run("sh", "-c", "cat impostor >app")
    assert named(perch) > 30


def test_a_file_that_is_written_over_before_it_is_kept_lends_no_names(perch):
    perch.compile("impostor", CHAIN, NO_ID, "-Dleaf=impostor")
    os.utime(perch.compile("app", CHAIN, NO_ID, "-DMILLISECONDS=60000"), (1, 1))
    with background("./app") as app:
        rebuild = f"sleep 0.3; kill {app.pid}; until cat impostor >app; do sleep 0.01; done"
        words = [*RECORD, "--overwrite", "-p", f"{app.pid},{os.getpid()}", "sh", "-c", rebuild]
        result = perch.run(*words)
    assert named(perch, name="impostor") == 0 and "app was written over too soon" in result.stderr


@pytest.mark.parametrize("removal", ["--trim", "--purge-all"])
def test_what_is_removed_under_a_recorder_comes_back(perch, removal):
    perch.compile("app", CHAIN, BRIEF)
    waits = "./app; rm app; while [ ! -e go ]; do sleep 0.01; done"
    with perch.background(*RECORD, "-o", "perf.data", "sh", "-c", waits) as recorder:
        wait_until(lambda: not os.path.exists("app") and "app" in cached(perch))
        perch("buildid-cache", removal, env={"PERCH_CACHE_LIMIT": "0"})
        Path("go").touch()
        assert recorder.wait(60) == 0
    assert named(perch) > 30


@pytest.mark.threaded
def test_recorders_at_once_with_files_that_share_a_build_id(perch):
    names = [f"leaf{n}" for n in range(4)]
    for name in names:
        ballast(perch, name, 8, "-Wl,--build-id=0x1234567890abcdef", f"-Dleaf={name}")
    each = f"{perch.path} {' '.join(RECORD)} -q -o $n.data ./$n"
    result = run("sh", "-c", f"for n in {' '.join(names)}; do {each} & done; wait; rm leaf?")
    assert result.stderr == ""
    assert all(named(perch, "-i", f"{name}.data", name=name) > 30 for name in names)


def test_commands_that_change_the_cache_at_once(perch):
    perch.compile("app", CHAIN, BRIEF)
    perch.record("./app")
    loop = f'for i in $(seq 25); do {perch.path} "$@" || exit; done'
    commands = ["buildid-cache -a app", "buildid-cache -P", "buildid-cache -P", "report --stdio"]
    others = [
        subprocess.Popen(
            ["sh", "-c", loop, "sh", *words.split()],
            env={"HOME": perch.home},
            stdout=subprocess.DEVNULL,
        )
        for words in commands
    ]
    assert [other.wait(100) for other in others] == [0] * len(commands)


@pytest.mark.optimised_only
def test_a_recorder_that_is_killed_in_a_copy_leaves_nothing(perch):
    app = ballast(perch, "app", 200)

    def is_copying(pid):
        try:
            files = [
                fd for fd in Path(f"/proc/{pid}/fd").iterdir() if "/.debug/" in os.readlink(fd)
            ]
            return any(fd.stat().st_size > 10 << 20 for fd in files)
        except FileNotFoundError:
            return False

    with perch.background(*RECORD, "-o", "perf.data", "sh", "-c", "./app; sleep 60") as recorder:
        while not is_copying(recorder.pid) and not list(Path(".debug").glob("**/app/*/elf")):
            assert recorder.poll() is None
        recorder.kill()
        recorder.wait()
    large = [path for path in Path(".debug").rglob("*") if path.lstat().st_size > 10 << 20]
    assert [(path.name, path.stat().st_size) for path in large] in (
        [],
        [("elf", app.stat().st_size)],
    )
    shutil.rmtree(".debug")


def test_a_full_cache_disk(perch):
    """What does not fit is told of, and is still known by its contents."""
    ballast(perch, "app", 8, NO_ID)
    perch.compile("impostor", CHAIN, NO_ID, "-Dleaf=impostor")
    os.mkdir("small")
    inside = (
        'mount -t tmpfs -o size=6m none small; "$@"; find small -size +7M; df --output=avail small'
    )
    record = [perch.path, *RECORD, "-o", "perf.data", "./app"]
    result = run(
        "unshare", "-m", "sh", "-ec", inside, "sh", *record, env={"PERF_BUILDID_DIR": "small"}
    )
    assert "too little room" in result.stderr
    assert int(result.stdout.split()[1]) >= 1000
    run("sh", "-c", "cp app same; mv same app")
    assert named(perch) > 30


@pytest.mark.optimised_only
def test_without_o_tmpfile_an_abandoned_temporary_file_is_removed(perch):
    perch.compile("app", CHAIN)
    os.makedirs(".debug/.build-id")
    Path(".debug/.build-id/perch-draft.abcdef").write_text("half a file")
    without_proc = 'mount -t tmpfs none /proc; exec "$@"'
    run("unshare", "-m", "sh", "-ec", without_proc, "sh", perch.path, "buildid-cache", "-a", "app")
    assert cached(perch) == {"app"} and not list(Path(".debug").rglob("perch-draft.*"))
