"""The build-id cache, archives, and debuginfod."""

import contextlib
import http.server
import os
import shutil
import signal
import socket
import tarfile
import threading
from pathlib import Path

import pytest

from support import (
    PROGRAMS,
    Perch,
    background,
    build_id,
    heading,
    marked_line,
    run,
    share,
    wait_until,
)

CHAIN = PROGRAMS / "chain.c"
SERVER = {"DEBUGINFOD_URLS": "http://127.0.0.1:8002"}
INLINED = r"^core \(inlined\);shell \(inlined\);leaf;middle;outer;main;"


def cached(perch):
    return [line.split(maxsplit=1)[1] for line in perch.lines("buildid-cache", "-l")]


def programs(perch, *names):
    """Each takes 10 MB, beside which the system's libraries hardly count."""
    for name in names:
        (perch.home / "ballast.c").write_text(f'char {name}[10 << 20] = "x";')
        perch.compile(name, CHAIN, "ballast.c", "-DMILLISECONDS=20")


def own(perch):
    return {os.path.basename(name) for name in cached(perch) if name.startswith(str(perch.home))}


def test_the_least_recently_used_go_first(perch):
    programs(perch, "a", "b", "c")
    for name in "aba":
        perch.record(f"./{name}")
    perch("record", "-e", "cpu-clock:u", "./c", env={"PERCH_CACHE_LIMIT": "25M"})
    assert own(perch) == {"a", "c"}


def test_the_latest_recording_keeps_its_files_whatever_the_limit(perch):
    programs(perch, "a", "b")
    for name in "ab":
        perch("record", "-e", "cpu-clock:u", f"./{name}", env={"PERCH_CACHE_LIMIT": "1K"})
    assert own(perch) == {"b"}
    assert (
        "PERCH_CACHE_LIMIT must be a size"
        in perch.run("record", "true", env={"PERCH_CACHE_LIMIT": "lots"}, status=1).stderr
    )


def test_what_perf_or_the_user_put_there_stays(perch, perf):
    programs(perch, "theirs", "shared", "given", "ours")
    perf("buildid-cache", "-a", "theirs")
    perch.record("sh", "-c", "./theirs; ./shared; ./given; ./ours")
    perf("record", "-e", "cpu-clock:u", "--no-bpf-event", "./shared")
    perch("buildid-cache", "-a", "given")
    perch("buildid-cache", "--trim", env={"PERCH_CACHE_LIMIT": "0"})
    assert own(perch) == {"theirs", "shared", "given"}
    assert f"{build_id('given')} {perch.home}/given" in perf("buildid-cache", "-l")


def test_adding_removing_and_purging(perch):
    first = build_id(perch.compile("app", CHAIN))
    perch.compile("other", CHAIN, "-Dleaf=other")
    perch("buildid-cache", "-a", "app,other")
    second = build_id(perch.compile("app", CHAIN, "-O1"))
    perch("buildid-cache", "--update", "app")
    assert sorted(cached(perch)) == [f"{perch.home}/{name}" for name in ("app", "app", "other")]
    perch("buildid-cache", "-r", "app")
    assert first in perch("buildid-cache", "-l") and second not in perch("buildid-cache", "-l")
    os.remove("app")
    perch("buildid-cache", "-p", "app")
    assert own(perch) == {"other"}
    assert "is not in the cache" in perch.run("buildid-cache", "-p", "app").stderr
    perch("buildid-cache", "-P")
    assert os.listdir(".debug") == [".build-id"] and cached(perch) == []


def test_an_unstripped_file_replaces_a_stripped_one(perch):
    perch.compile("whole", CHAIN)
    run("strip", "whole", "-o", "app")
    perch.record("-g", "./app")
    perch("buildid-cache", "-a", "whole")
    assert share(perch.stacks(), INLINED) > 85


def test_the_kernels_symbols_are_never_trimmed(perch):
    perch("record", "-e", "cpu-clock:k", "dd", "if=/dev/zero", "of=/dev/null", "count=50000")
    perch("buildid-cache", "--trim", env={"PERCH_CACHE_LIMIT": "0"})
    assert cached(perch) == ["[kernel.kallsyms]"]


def test_what_cannot_be_added_is_named(perch):
    perch.compile("plain", CHAIN, "-Wl,--build-id=none")
    assert "plain has no build id" in perch.refusal("buildid-cache", "-a", "plain")
    assert "not an ELF file" in perch.refusal("buildid-cache", "-a", CHAIN)
    assert "No such file" in perch.refusal("buildid-cache", "-a", "absent")
    assert "say what to do" in perch.refusal("buildid-cache")


def test_purging_follows_no_link_out_of_the_cache(perch):
    os.makedirs(".debug/.build-id/ab")
    os.makedirs("precious/abcd")
    (perch.home / "precious/abcd/elf").write_text("")
    os.symlink(perch.home / "precious/abcd", ".debug/.build-id/ab/cd")
    perch("buildid-cache", "-P")
    assert os.path.exists("precious/abcd/elf")


def stripped_app(perch):
    """Records a program whose names are all in debug/app.debug."""
    os.mkdir("debug")
    perch.compile("app", CHAIN)
    run("objcopy", "--only-keep-debug", "app", "debug/app.debug")
    run("strip", "app")
    perch.record("-g", "-N", "./app")


def test_missing_builds_and_added_debug_files(perch):
    stripped_app(perch)
    assert f"{build_id('app')} {perch.home}/app" in perch.lines("buildid-cache", "-M", "perf.data")
    assert "% in app: it is stripped (install its debug symbols" in heading(perch("report"))
    perch("buildid-cache", "-a", "app,debug/app.debug")
    os.remove("app")
    assert "/app" not in perch("buildid-cache", "-M", "perf.data")
    assert share(perch.stacks(), INLINED) > 85


def elsewhere(perch, archive):
    """perch in a new home that has only the archive."""
    home = perch.home / "elsewhere"
    home.mkdir()
    shutil.move(archive, home)
    for path in perch.home.iterdir():
        if path != home:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return Perch(perch.build, home)


@pytest.mark.parametrize(
    "flags, then",
    [
        ("", "true"),
        ("-Wl,--build-id=none", "true"),
        ("-gsplit-dwarf", "true"),
        ("-gsplit-dwarf", "llvm-dwp -e app -o app.dwp; rm *.dwo"),
        ("", "cp app twin; dwz -m $PWD/common app twin"),
        (
            "",
            "objcopy --only-keep-debug app app.debug; objcopy -S --add-gnu-debuglink=app.debug app",
        ),
    ],
)
@pytest.mark.parametrize("options", ["-g", "--call-graph dwarf -B"])
def test_an_archive_has_all_that_a_report_needs(perch, flags, then, options):
    perch.compile("app", CHAIN, *flags.split())
    run("sh", "-ec", then)
    perch("record", "-e", "cpu-clock", *options.split(), "./app")
    words = ["script", "-F", "ip,sym,dso,srcline"]
    expected = perch(*words)
    assert marked_line("chain.c", "shell") in expected and "core" in expected
    assert "perf.data.tar.zst" in perch.run("archive").stderr
    there = elsewhere(perch, "perf.data.tar.zst")
    assert there(*words, "-i", "perf.data.tar.zst", "--symfs", ".") == expected


@pytest.mark.parametrize("name", ["p.tar", "p.tar.gz", "p.tar.bz2", "p.tar.xz"])
def test_an_archive_is_a_tar_in_the_layout_of_the_cache(perch, perf, name):
    perch.compile("app", CHAIN, "-static")
    perch.record("-g", "./app")
    perch("archive", "perf.data", "-o", name)
    shutil.rmtree(".debug")
    os.remove("app")
    assert share(perch.stacks("-i", name), INLINED) > 85
    with tarfile.open(name, "r:" + name[len("p.tar.") :]) as archive:
        archive.extractall(".debug")
    assert "[.] leaf" in perf("report", "--stdio", "-i", ".debug/perf.data")


def test_called_perf_it_uses_perfs_name(perch):
    perch.record("true")
    os.symlink(perch.path, "perf")
    run("./perf", "archive")
    assert (perch.home / "perf.data.tar.bz2").read_bytes().startswith(b"BZh")


def test_archives_that_are_no_use_say_why(perch):
    perch.compile("app", CHAIN)
    perch.record("./app")
    perch("archive")
    whole = (perch.home / "perf.data.tar.zst").read_bytes()
    (perch.home / "cut").write_bytes(whole[: len(whole) // 2])
    assert "cannot read cut: " in perch.refusal("report", "-i", "cut")
    perch("archive", "-o", "plain.tar")
    (perch.home / "altered").write_bytes(
        (perch.home / "plain.tar").read_bytes().replace(b"middle", b"muddle")
    )
    assert "is not as it was packed" in perch.refusal("report", "-i", "altered")
    assert "perf.data is not an archive" in perch.refusal("archive", "-o", "./perf.data")
    run("tar", "czf", "only.tgz", "app")
    assert "it has no perf.data" in perch.refusal("report", "-i", "only.tgz")
    run("gzip", "-k", "perf.data")
    assert "uncompress it first" in perch.refusal("report", "-i", "perf.data.gz")
    assert "No space left" in perch.refusal("archive", "-o", "/dev/full")
    os.chown("perf.data.tar.zst", 65534, 65534)
    assert "use -f" in perch.refusal("report", "-i", "perf.data.tar.zst")


def listener():
    server = socket.socket()
    server.bind(("127.0.0.1", 0))
    server.listen()
    return server, f"http://127.0.0.1:{server.getsockname()[1]}"


@contextlib.contextmanager
def debuginfod(folder, ready_id):
    """Gives the way into a network of the server's own, as it listens on every address."""
    serve = f"ip link set lo up; exec debuginfod -v -d :memory: -p 8002 -F {folder} 2>log >&2"
    with background("unshare", "-n", "sh", "-ec", serve) as server:
        enter = ["nsenter", "-n", "-t", server.pid]
        ask = [*enter, "debuginfod-find", "debuginfo", ready_id]

        def is_ready():
            shutil.rmtree("trial", ignore_errors=True)
            return (
                os.path.exists("log")
                and not run(
                    *ask, env={**SERVER, "DEBUGINFOD_CACHE_PATH": "trial"}, status=(0, 1)
                ).returncode
            )

        wait_until(is_ready)
        yield enter


@pytest.mark.parametrize("has_binary", [True, False])
def test_debuginfod_is_asked_only_for_what_was_hit(perch, has_binary):
    stripped_app(perch)
    idle = build_id(perch.compile("idle.so", "-shared", "-fPIC", "-s", CHAIN))
    perch.record("-g", "-N", "-D", "20", "env", "LD_PRELOAD=./idle.so", "./app")
    assert "idle.so" in perch("script", "--show-mmap-events")
    wanted = build_id("app")
    (shutil.copy if has_binary else shutil.move)("app", "debug")
    with debuginfod("debug", wanted) as enter:
        result = run(*enter, perch.path, "script", "-F", "ip,sym", env=SERVER)
    assert result.stdout.count("core (inlined)") > 30
    assert "fetching the debug file of app" in result.stderr
    log = (perch.home / "log").read_text()
    assert (f"{wanted}/executable" in log) != has_binary
    assert idle not in log or "idle.so" in perch("script")


def test_a_silent_server_is_given_up_on(perch):
    stripped_app(perch)
    server, url = listener()
    with server:
        result = perch.run("report", env={"DEBUGINFOD_URLS": url, "DEBUGINFOD_MAXTIME": "1"})
    assert result.stderr.count("gave up on debuginfod after 1 s") == 1
    assert "it is stripped" in heading(result.stdout)


class DebugFileHandler(http.server.BaseHTTPRequestHandler):
    """Serves app's debug file in the way that the server's `conduct` says."""

    def do_GET(self):
        server, conduct = self.server, self.server.conduct
        if self.path != server.wanted:
            return self.send_error(404)
        server.requests += 1
        if conduct == "lacks it":
            return self.send_error(404)
        if conduct != "says nothing":
            self.send_response(200)
            self.send_header("Content-Length", len(server.content))
            self.end_headers()
            self.wfile.write(server.content[: None if conduct == "sends it" else 1000])
        if conduct in ("says nothing", "stalls"):
            with contextlib.suppress(ConnectionError):
                self.rfile.read()  # until the client leaves


@pytest.fixture
def file_server(perch):
    stripped_app(perch)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), DebugFileHandler) as server:
        server.wanted = f"/buildid/{build_id('app')}/debuginfo"
        server.content = Path("debug/app.debug").read_bytes()
        server.requests = 0
        server.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def is_named_once_it_is_sent(perch, server):
    server.conduct = "sends it"
    return "core (inlined)" in perch("script", "-F", "ip,sym", env=server.env)


@pytest.mark.parametrize(
    "conduct, warning",
    [
        ("says nothing", "gave up on debuginfod after 2 s"),
        ("stalls", "gave up on debuginfod after 2 s"),
        ("hangs up", "cannot fetch the debug file of app: Connection reset"),
    ],
)
def test_a_failed_download_is_tried_again(perch, file_server, conduct, warning):
    file_server.conduct = conduct
    assert warning in perch.run("report", env={**file_server.env, "DEBUGINFOD_MAXTIME": "2"}).stderr
    assert is_named_once_it_is_sent(perch, file_server)


@pytest.mark.optimised_only
@pytest.mark.parametrize("variable", ["DEBUGINFOD_CACHE_PATH", "XDG_CACHE_HOME", None])
def test_a_failed_download_is_forgotten_wherever_the_cache_is(perch, file_server, variable):
    os.mkdir("elsewhere" if variable else ".debuginfod_client_cache")
    file_server.env.update({variable: str(perch.home / "elsewhere")} if variable else {})
    file_server.conduct = "hangs up"
    perch("report", env=file_server.env)
    assert is_named_once_it_is_sent(perch, file_server)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_download_is_tried_again(perch, file_server, interruption):
    file_server.conduct = "stalls"
    with perch.background("report", env=file_server.env) as process:
        wait_until(lambda: file_server.requests)
        process.send_signal(interruption)
        assert process.wait(20) == -interruption
    assert is_named_once_it_is_sent(perch, file_server)


def test_what_the_server_lacks_is_asked_for_once(perch, file_server):
    file_server.conduct = "lacks it"
    for _ in range(2):
        assert "warning" not in perch.run("report", env=file_server.env).stderr
    assert file_server.requests == 1


def test_recording_never_fetches(perch):
    server, url = listener()
    with server:
        perch.compile("app", CHAIN, "-s", "-fno-asynchronous-unwind-tables")
        perch("record", "-g", "./app", env={"DEBUGINFOD_URLS": url})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
