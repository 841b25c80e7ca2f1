"""Root beside untrusted programs: their files, links and archives do no harm, and limits hold."""

import io
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest
import zstandard

import large_recordings as large
import perfdata as pd
from jitdump import Jitdump
from perfdata import Event, Recording
from support import PROGRAMS, ordinary_user, run

NOBODY = 65534
CHAIN = PROGRAMS / "chain.c"
CODE = 0x10000
BRIEF = "-DMILLISECONDS=100"


def capped(perch, *words, **options):
    """Runs the optimised perch in 2 GiB of address space. A sanitizer reserves more than that."""
    cap = ["prlimit", f"--as={2 << 30}"] * (perch.build.name == "build")
    return run(*cap, perch.path, *words, **options)


def sampled(path):
    """A recording of one sample, in a file or in a JIT's code."""
    recording = Recording()
    recording.comm("app")
    recording.mmap(path, CODE, 0x1000)
    recording.sample(ip=CODE + 1, time=5)
    return recording


@pytest.fixture
def jit_map(perch):
    """Where the map of perf.data's process is, under --symfs ."""
    os.mkdir("tmp")
    sampled("//anon").write()
    return Path("tmp/perf-100.map")


def naming(perch, *words):
    return capped(perch, "script", "-F", "ip,sym", "--symfs", ".", *words)


WRITERS = [
    "record -e cpu-clock -o OUT true",
    "stat -e task-clock -o OUT true",
    "trace -o OUT true",
    "list -o OUT sw",
    "inject -i perf.data -o OUT",
    "archive -o OUT",
    "report --html OUT",
    "data convert --to-folded OUT",
]


@pytest.mark.parametrize("command", WRITERS)
def test_output_follows_only_the_callers_own_link(perch, command):
    sampled("/bin/app").write()
    Path("precious").write_text("precious")
    os.symlink("precious", "OUT")
    os.lchown("OUT", NOBODY, NOBODY)
    assert "OUT is another user's link" in perch.refusal(*command.split())
    assert Path("precious").read_text() == "precious"

    os.truncate("precious", 0)
    perch(*command.split(), env={"SUDO_UID": str(NOBODY)})
    assert Path("OUT").is_symlink() and Path("precious").read_bytes()

    os.remove("OUT")
    os.mkfifo("OUT")
    os.chown("OUT", NOBODY, NOBODY)
    assert "OUT is another user's special file" in perch.refusal(*command.split())


@pytest.mark.optimised_only
def test_the_systems_links_serve_in_a_user_namespace(perch):
    with ordinary_user(perch) as (user, theirs):
        listing = "unshare -Ur ./perch list -o /dev/stdout sw | cat"
        assert "cpu-clock" in run(*user, "sh", "-c", listing, home=theirs.home).stdout


def test_another_users_fifo_is_no_recording_to_wait_for(perch):
    os.mkfifo("perf.data")
    os.chown("perf.data", NOBODY, NOBODY)
    assert "not owned" in perch.refusal("report")


@pytest.mark.also_optimised
@pytest.mark.parametrize("kind", ["fifo", "folder", "/dev/zero", "/proc/self/mem", "loop"])
@pytest.mark.parametrize("name", ["app", "jit-100.dump", "tmp/perf-100.map"])
def test_only_plain_files_are_read(perch, jit_map, name, kind):
    makers = {"fifo": os.mkfifo, "folder": os.mkdir, "loop": lambda at: os.symlink(at, at)}
    makers.get(kind, lambda at: os.symlink(kind, at))(perch.home / name)
    sampled("//anon" if name.endswith("map") else f"/{name}").write()
    assert "[unknown]" in naming(perch).stdout


@pytest.mark.also_optimised
def test_a_link_to_roots_map_is_its_makers(perch, jit_map):
    Path("real").write_text(f"{CODE:x} 10 secret\n")
    jit_map.symlink_to("../real")
    os.lchown(jit_map, NOBODY, NOBODY)
    result = naming(perch)
    assert "secret" not in result.stdout and "not owned" in result.stderr
    assert "secret" in naming(perch, "-f").stdout


@pytest.fixture
def outside():
    """A folder whose path does not go through /tmp."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


@pytest.mark.parametrize("link", ["{outside}", "../../../../../../../../../..{outside}"])
def test_a_link_does_not_lead_out_of_a_container(perch, outside, link):
    (outside / "perf-1.map").write_text("0 7fffffffffff secret\n")
    os.utime(outside / "perf-1.map", (2**32, 2**32))  # so that it is not an earlier process's
    os.mkdir("jail")
    os.symlink(link.format(outside=outside), "jail/tmp")
    perch.compile("jail/app", PROGRAMS / "unnamed_jit.c", "-static")
    words = ["unshare", "-pf", "chroot", "jail", "/app"]
    perch.record(*words)
    assert "secret" not in perch("script") and ".map" not in perch("buildid-cache", "-l")

    # The same link leads to the map once that is inside.
    shutil.copytree(outside, f"jail/{outside}")
    perch.record(*words)
    assert "secret" in perch("script")


@pytest.mark.also_optimised
def test_a_sparse_binary_is_not_read(perch):
    perch.compile("app", CHAIN, BRIEF, "-Wl,--build-id=none")
    os.truncate("app", 1 << 40)
    perch.record("./app")
    assert "over 1 GiB of holes" in capped(perch, "report").stderr
    assert "/app" not in perch("buildid-cache", "-l")


@pytest.mark.also_optimised
def test_the_limits_of_a_map(perch, jit_map):
    line = f"{CODE:x} 10 "
    jit_map.write_text(line + "n" * 65535)
    assert "n" * 1000 in naming(perch).stdout
    jit_map.write_text(line + "n" * 70000)
    assert "[unknown]" in naming(perch).stdout
    jit_map.write_text("1 1 f\n" * (2**23 + 1))
    assert "over 8388608 pieces of code" in naming(perch).stderr
    os.truncate(jit_map, 1 << 40)
    assert "too large" in naming(perch).stderr


@pytest.mark.also_optimised
def test_the_limits_of_a_dump(perch):
    recording = Recording([Event(flags="sample_id_all use_clockid", clock=1)])
    recording.mmap("/jit-100.dump", 0x1000, 0x1000, time=1)
    recording.mmap("//anon", CODE, 0x1000, time=2)
    recording.sample(ip=CODE, time=5)
    recording.write()
    for length, expected in (65536, "n" * 1000), (65537, "[unknown]"):
        dump = Jitdump()
        dump.load(3, CODE, "n" * length)
        Path("jit-100.dump").write_bytes(dump.data)
        assert expected in naming(perch).stdout
    os.truncate("jit-100.dump", 1 << 40)
    assert "too large" in naming(perch).stderr


@pytest.mark.also_optimised
def test_counts_that_a_recording_only_claims(perch):
    recording = sampled("/bin/app")
    whole = recording.as_file()
    attrs_size, ids_size = 32, recording.data_offset - 8
    for offset in attrs_size, ids_size:
        claim = recording.words([144 << 28])
        Path("claims").write_bytes(whole[:offset] + claim + whole[offset + 8 :])
        os.truncate("claims", 1 << 36)
        assert "claims" in capped(perch, "report", "-i", "claims", status=1).stderr


@pytest.mark.optimised_only
def test_what_must_wait_in_memory_has_a_limit(perch):
    recording = sampled("/bin/app")
    large.write_inflating("perf.data", large.marker, 2200, recording)
    result = capped(perch, "script", "-F", "ip", status=1)
    assert result.stdout.split() == [f"{CODE + 1:x}"] and "half of the memory" in result.stderr
    assert "100.00%" in capped(perch, "report").stdout


@pytest.mark.optimised_only
def test_a_folders_files_share_that_limit(perch):
    recording = sampled("/bin/app")
    os.mkdir("folder")
    filler = recording.framed(pd.FINISHED_INIT, bytes(65520)) * 1600
    for number in range(4):
        Path(f"folder/data.{number}").write_bytes(recording.data([filler], pd.COMPRESSED))
    recording.features[24] = recording.words([1])
    recording.write("folder/data")
    words = ["prlimit", f"--as={400 << 20}", perch.path, "script", "-i", "folder"]
    assert "half of the memory" in run(*words, env={"PERCH_THREADS": "1"}, status=1).stderr


@pytest.mark.optimised_only
def test_memory_that_runs_out_is_reported(perch):
    recording = sampled("/bin/app")
    large.write_inflating("perf.data", lambda _: recording.records[1], 400, recording)
    words = ["prlimit", f"--as={300 << 20}", perch.path, "report"]
    assert "out of memory" in run(*words, env={"PERCH_THREADS": "1"}, status=1).stderr


def pack(path, members, mode="w"):
    """A tar of a recording, and of (name, text or a link's target as a Path)."""
    with tarfile.open(path, mode) as archive:
        for name, content in [*members, ("perf.data", sampled("/bin/app").as_file())]:
            member = tarfile.TarInfo(name)
            if isinstance(content, Path):
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
                archive.addfile(member)
            else:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))


def test_an_archive_writes_nothing_by_name(perch):
    os.makedirs("work/tmp")
    members = [("../escaped", b"x"), (str(perch.home / "absolute"), b"x")]
    members += [("link", perch.home), ("link/through", b"x"), ("perf.data", Path("/etc/passwd"))]
    pack("p.tar", members)
    before = set(perch.home.rglob("*"))
    result = perch("script", "-F", "ip", "-i", "p.tar", env={"TMPDIR": "work/tmp"})
    assert result.split() == [f"{CODE + 1:x}"] and set(perch.home.rglob("*")) == before


@pytest.mark.also_optimised
def test_the_limits_of_an_archive(perch):
    def refusal(path):
        return capped(perch, "report", "-i", path, status=1).stderr

    with open("hollow", "wb") as hollow:
        hollow.truncate(1 << 40)
    run("tar", "cSf", "bomb.tar", "hollow")
    assert "over 4096 times its size" in refusal("bomb.tar")

    Path("many.zst").write_bytes(zstandard.compress(tarfile.TarInfo("a").tobuf() * (2**18 + 1)))
    assert "over 262144 files" in refusal("many.zst")

    pack("twice", [], "w:gz")
    run("gzip", "twice")
    assert "compressed more than once" in refusal("twice.gz")


def test_a_path_cannot_lead_among_the_caches_links(perch):
    os.makedirs("jail/.build-id")
    perch.compile("jail/.build-id/app", CHAIN, BRIEF, "-static")
    perch.record("chroot", "jail", "/.build-id/app")
    shutil.rmtree("jail")
    assert not Path(".debug/.build-id/app").exists()
    assert perch.rows()[0]["keys"]["symbol"] == "leaf"


def test_another_users_cache_is_not_changed(perch):
    def listing():
        return {path: path.lstat().st_mtime_ns for path in Path(".debug").rglob("*")}

    perch.compile("app", CHAIN, BRIEF)
    perch.record("./app")
    perch.compile("app", CHAIN, BRIEF, "-DOTHER", "-O1")
    os.chown(".debug", NOBODY, NOBODY)
    before = listing()
    result = perch.run("record", "-e", "cpu-clock:u", "./app", env={"PERCH_CACHE_LIMIT": "1K"})
    assert "is another user's" in result.stderr
    assert "is another user's" in perch.refusal("buildid-cache", "--purge-all")
    assert listing() == before and perch.rows()[0]["keys"]["symbol"] == "leaf"


@pytest.mark.also_optimised
def test_root_shows_private_source_only_when_forced(perch):
    shutil.copy(CHAIN, "private.c")
    os.chmod("private.c", 0o600)
    perch.compile("app", "private.c", BRIEF)
    perch.record("./app")
    text = perch("annotate", "--stdio", "leaf")
    assert "private.c is private (use --private-source" in text and "line: " not in text
    assert "line: " in perch("annotate", "--stdio", "--private-source", "leaf")

    Path("private.c").write_text("\n" * (2**24 + 1))
    result = capped(perch, "annotate", "--stdio", "--private-source", "leaf")
    assert "is too long to show" in result.stdout


def test_ctrl_c_reaches_every_objdump(perch):
    perch.compile("app", PROGRAMS / "tree.c")
    perch.record("./app")
    spy = "import os, signal, sys\nwith open('masks', 'a') as masks:\n"
    spy += "    print(len(signal.pthread_sigmask(signal.SIG_BLOCK, [])), file=masks)\n"
    Path("spy").write_text(f"#!/usr/bin/python3\n{spy}os.execvp('objdump', sys.argv)\n")
    os.chmod("spy", 0o755)
    perch("report", "--html", "page", "--objdump", "./spy", env={"PERCH_THREADS": "4"})
    masks = Path("masks").read_text().split()
    assert len(masks) > 1 and set(masks) == {"0"}


def test_what_holds_a_recording_is_private_whatever_the_umask(perch):
    perch.compile("app", CHAIN, BRIEF)
    for command in [
        "record -e cpu-clock:u -o perf.data ./app",
        "record -e cpu-clock:u -o series --switch-output=50ms ./app",
        "stat record -e task-clock -o stat.data true",
        "inject -b -i perf.data -o injected",
        "archive",
        "report --html page.html",
    ]:
        perch(*command.split(), umask=0)
    made = [path for path in perch.home.iterdir() if path.name != "app"]
    assert len(made) > 6 and [path for path in made if path.stat().st_mode & 0o077] == []
