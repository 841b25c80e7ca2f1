"""buildid-cache, buildid-list and archive, and sharing their files with perf and older releases."""

import functools
import http.server
import json
import os
import shutil
import struct
import tarfile
import threading
from pathlib import Path

import pytest

from perfdata import KERNEL, Event, Recording
from support import PROGRAMS, background, build_id, run, wait_until, x86_only

# perch 0.1.0 recorded programs/chain.c as /mnt/chain, and wrote this cache and this archive.
RELEASE = Path(__file__).parent / "release_0.1.0"
RELEASE_ID = "4c9ba9c5acda810acf75818fe67624c615243434"
RELEASE_BUILD = f"{RELEASE_ID} /mnt/chain"


def cached_item(identity, item="elf"):
    return Path(".debug/.build-id", identity[:2], identity[2:], item)


def members(archive):
    with tarfile.open(archive) as tar:
        return {os.path.basename(os.path.dirname(name)) for name in tar.getnames()}


def hottest(perch, *words):
    return perch.lines("report", "-q", "-s", "sym", *words)[0].split()[-1]


@pytest.fixture
def old_cache(perch):
    run("tar", "xf", RELEASE / "cache.tar.gz")


@pytest.fixture
def old_archive(perch):
    return shutil.copy(RELEASE / "perf.data.tar.zst", ".")


def test_the_cache_of_an_earlier_release(perch, perf, old_cache):
    assert perch.lines("buildid-cache", "--list") == [RELEASE_BUILD]
    assert hottest(perch) == "leaf" and "[.] leaf" in perf("report", "--stdio")
    assert perch("buildid-cache", "--missing", "perf.data") == ""


def test_the_archive_of_an_earlier_release(perch, old_archive):
    assert hottest(perch, "-i", old_archive) == "leaf"


def test_each_tool_uses_what_the_other_cached(perch, perf):
    ours = perch.compile("ours", PROGRAMS / "chain.c")
    theirs = perch.compile("theirs", PROGRAMS / "known.c")
    perch("buildid-cache", "-a", ours)
    perf("buildid-cache", "-a", theirs)
    expected = sorted(f"{build_id(path)} {path}" for path in (ours, theirs))
    assert sorted(perf("buildid-cache", "-l").splitlines()) == expected
    assert sorted(perch.lines("buildid-cache", "-l")) == expected
    copy = cached_item(build_id(ours))
    assert copy.stat().st_mode & 0o777 == 0o700 and copy.read_bytes() == ours.read_bytes()
    perf("buildid-cache", "-r", ours)
    perch("buildid-cache", "-r", theirs)
    assert perch("buildid-cache", "-l") == perf("buildid-cache", "-l") == ""


def test_update_replaces_a_copy_that_add_keeps(perch):
    app = perch.compile("app", PROGRAMS / "chain.c")
    copy = cached_item(build_id(app))
    assert "added" in perch.run("buildid-cache", "--verbose", "--add", app).stderr
    run("strip", app)
    perch("buildid-cache", "--add", app)
    assert copy.read_bytes() != app.read_bytes()
    perch("buildid-cache", "--update", app)
    assert copy.read_bytes() == app.read_bytes()


@pytest.mark.parametrize("command", ["buildid-cache -M", "buildid-list -i", "archive"])
def test_another_users_recording_needs_force(perch, old_cache, command):
    os.chown("perf.data", 65534, 65534)
    assert "use -f" in perch.refusal(*command.split(), "perf.data")
    perch(*command.split(), "perf.data", "--force")


def test_unpacking(perch, perf, old_archive):
    assert "1 file of the archive, 1 of them new" in perch.run("archive", "--unpack").stderr
    assert perch.lines("buildid-cache", "-l") == [RELEASE_BUILD]
    assert hottest(perch) == "leaf" and "[.] leaf" in perf("report", "--stdio")
    perch("archive", "--unpack", old_archive, "-o", "other.data")
    assert Path("other.data").read_bytes() == Path("perf.data").read_bytes()


def test_unpacking_loses_no_file(perch, old_archive):
    Path("perf.data").write_text("notes")
    assert "is not a recording" in perch.refusal("archive", "--unpack")
    perch("archive", "--unpack", "--clobber")
    assert hottest(perch) == "leaf"
    shutil.copy(old_archive, "second.data.tar.zst")
    assert "name one" in perch.refusal("archive", "--unpack")


@pytest.mark.parametrize("has_recording", [False, True])
def test_unpacking_perfs_archives(perch, old_cache, has_recording):
    name = "perf.symbols.tar.bz2"
    run("tar", "cjf", name, "-C", ".debug", ".build-id", "mnt")
    shutil.rmtree(".debug")
    if has_recording:
        run("tar", "cjf", "all.tar.bz2", "--remove-files", "perf.data", name)
        name = "all.tar.bz2"
        assert hottest(perch, "-i", name) == "leaf"
    perch("archive", "--unpack", name)
    assert perch.lines("buildid-cache", "-l") == [RELEASE_BUILD] and hottest(perch) == "leaf"


def test_unpacking_takes_only_the_builds_and_only_into_the_cache(perch, old_cache):
    shutil.move(cached_item(RELEASE_ID), "elf")
    shutil.rmtree(".debug")
    with tarfile.open("odd.tar", "w") as tar:
        for path in f"../../out/{RELEASE_ID}/elf", f"x/{RELEASE_ID}/probes", f"x/{'1' * 40}/elf":
            tar.add("elf", path)
    assert "left out 1 file" in perch.run("archive", "--unpack", "odd.tar").stderr
    assert perch.lines("buildid-cache", "-l") == [f"{RELEASE_ID} /out"]
    assert not cached_item(RELEASE_ID, "probes").exists()


def test_unpacking_replaces_no_cached_file(perch, old_cache):
    own = cached_item(RELEASE_ID).read_bytes()
    Path("elf").write_bytes(own + bytes(100))
    with tarfile.open("larger.tar", "w") as tar:
        tar.add("elf", f"mnt/chain/{RELEASE_ID}/elf")
    perch("archive", "--unpack", "larger.tar")
    assert cached_item(RELEASE_ID).read_bytes() == own


@pytest.mark.parametrize("name", ["\x1b[2J.data", ".hidden.data", "-rf.data"])
def test_unpacking_odd_names(perch, old_cache, name):
    shutil.rmtree(".debug")
    with tarfile.open("odd.tar", "w") as tar:
        for path in name, "x/ab/kallsyms":
            tar.add("perf.data", path)
    assert "is not an archive" in perch.refusal("archive", "--unpack", "perf.data")
    os.remove("perf.data")
    assert "left out 1 file" in perch.run("archive", "--unpack", "odd.tar").stderr
    assert Path("perf.data").exists() and not Path(name).exists() and not Path(".debug/x").exists()


def test_changes_may_be_repeated(perch):
    for add, remove in "ar", "up":
        perch("buildid-cache", f"-{add}", "/bin/ls", f"-{add}", "/bin/cat,/bin/true")
        assert len(perch.lines("buildid-cache", "-l")) == 3
        perch("buildid-cache", f"-{remove}", "/bin/ls", f"-{remove}", "/bin/cat,/bin/true")
        assert not perch.lines("buildid-cache", "-l")


def test_excluding_builds(perch, old_cache):
    for text, is_packed in (RELEASE_BUILD, False), ("12" * 20 + "\n   [vdso]\n", True):
        Path("known").write_text(text)
        perch("archive", "--exclude-buildids", "known", "-o", "out.tar")
        assert (RELEASE_ID in members("out.tar")) == is_packed
    Path("known").write_text("chain")
    assert "start with a build id" in perch.refusal("archive", "--exclude-buildids", "known")


def test_adding_all_of_a_recording(perch, old_archive):
    perch("buildid-cache", "--add", old_archive)
    assert perch.lines("buildid-cache", "-l") == [RELEASE_BUILD]


@pytest.mark.parametrize("added", ["perf.data", "stripped"])
def test_adding_from_debuginfod(perch, old_cache, added):
    served = Path("served/buildid", RELEASE_ID)
    served.mkdir(parents=True)
    shutil.move(cached_item(RELEASE_ID), served / "executable")
    shutil.rmtree(".debug")
    run("objcopy", "--only-keep-debug", served / "executable", served / "debuginfo")
    run("strip", served / "executable")
    shutil.copy(served / "executable", "stripped")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        perch("buildid-cache", "-a", added, env={"DEBUGINFOD_URLS": url})
        assert not cached_item(RELEASE_ID, "debug").exists()
        perch("buildid-cache", "-a", added, f"--debuginfod={url}")
        server.shutdown()
    assert hottest(perch) == "leaf"
    assert "no server is named" in perch.refusal("buildid-cache", "-a", added, "--debuginfod")


def test_a_file_in_a_container(perch):
    app = perch.compile("app", PROGRAMS / "chain.c")
    inside = perch.home / "mount/app"
    script = "mkdir mount; mount -t tmpfs none mount; cp app mount; touch ready; sleep 60"
    with background("unshare", "-m", "sh", "-ec", script) as container:
        wait_until(Path("ready").exists)
        assert "No such file" in perch.refusal("buildid-cache", "-a", inside)
        perch("buildid-cache", "--target-ns", container.pid, "-a", inside)
        assert perch.lines("buildid-cache", "-l") == [f"{build_id(app)} {inside}"]
        perch("buildid-cache", "--target-ns", container.pid, "-r", inside)
    assert perch("buildid-cache", "-l") == ""


def test_the_running_kernel_and_its_modules(perch):
    with open("/proc/kallsyms") as listing:
        ends = [line.split()[0] for line in listing if line.endswith((" _stext\n", " _etext\n"))]
    kernel = [perch("buildid-list", "--kernel").strip(), *ends, "[kernel.kallsyms]"]
    assert perch.lines("buildid-list", "--kernel-maps")[0].split() == kernel
    first = json.loads(perch("buildid-list", "-m", "--json"))["builds"][0]
    assert list(first.values()) == [kernel[0], f"0x{ends[0]}", f"0x{ends[1]}", kernel[3]]


@x86_only
def test_a_kernels_code(perch):
    text, identity = 0xFFFFFFFF81000000, bytes(range(20))
    for folder in "proc", "sys/kernel":
        Path("copy", folder).mkdir(parents=True)
    note = struct.pack("=III4s", 4, len(identity), 3, b"GNU") + identity
    Path("copy/sys/kernel/notes").write_bytes(note)
    # A list as long as a real one is searched in place.
    names = enumerate(["_stext", "work", "rest", "_etext", *(f"data_{n}" for n in range(40000))])
    Path("copy/proc/kallsyms").write_text("".join(f"{text + 4 * n:x} T {s}\n" for n, s in names))
    header = struct.pack("=16sHHIQQQIHHH6x", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1)
    segment = struct.pack("=IIQQQQQQ", 1, 7, 120, text, 0, 16, 16, 0)
    Path("copy/proc/kcore").write_bytes(header + segment + b"\x90" * 4 + b"\x0f\xa2" * 6)

    recording = Recording([Event("cycles", "ip tid time period")])
    recording.mmap(
        "[kernel.kallsyms]_stext", text, 12, text, pid=-1, mode=KERNEL, build_id=identity.hex()
    )
    recording.sample(mode=KERNEL, ip=text + 4)
    recording.write()

    def copies_after(modules, *words):
        Path("copy/proc/modules").write_text(modules)
        perch("buildid-cache", "--kcore", "copy/proc/kcore", *words)
        return len(os.listdir(f".debug/[kernel.kcore]/{identity.hex()}"))

    assert copies_after("fuse 4096 0 - Live 0xffffffffc0000000\n") == 1
    assert "kallsyms" in perch.run("report", "--verbose").stderr
    assert "cpuid" in perch("annotate", "--stdio", "work")
    assert copies_after("fuse 4096 2 virtiofs, Live 0xffffffffc0000000\n") == 1
    assert copies_after("fuse 4096 0 - Live 0xffffffffc0100000\n") == 2
    Path("copy/proc/kcore").write_bytes(header + segment + b"\x90" * 4 + b"\x0f\x31" * 6)
    assert copies_after("fuse 4096 0 - Live 0xffffffffc0100000\n", "-f") == 2
    assert "rdtsc" in perch("annotate", "--stdio", "work")
    perch("buildid-cache", "--purge-all")
    assert os.listdir(".debug") == [".build-id"]
