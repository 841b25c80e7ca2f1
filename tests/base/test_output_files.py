"""What every command that writes a file does about one that is there already."""

import os
import re
import shutil
import signal
import stat
import sys
import tarfile
import zlib
from pathlib import Path

import pytest

from synthetic import samples_of, write
from perfdata import IN_KERNEL
from support import PROGRAMS, ordinary_user, run, wait_until
from tracepoints import Traced

PRECIOUS = "int main(void) { return 0; }\n"
STAT, RECORD = "stat -e task-clock", "record -e cpu-clock:u"
WRITERS = [
    *(f"data convert --to-{name} OUT" for name in "json folded svg pprof firefox trace".split()),
    "report --html OUT",
    "diff --html OUT perf.data perf.data",
    "archive -o OUT",
    "inject -i perf.data -o OUT",
    f"{RECORD} -o OUT true",
    f"{STAT} record -o OUT true",
    f"{STAT} -o OUT true",
    "trace -e write -o OUT echo",
    "lock -i locks.data contention --output OUT",
    "list -o OUT sw",
]
STYLES = [
    *(f"{STAT} {style} -o OUT true" for style in ["-x,", "-j", "-j --metric-only", "-j -I 1000"]),
    *(f"{STAT} --csv {style} -o OUT true" for style in ["", "--metric-only -I 1000 --summary"]),
    *(
        f"trace -e write {style} -o OUT echo"
        for style in ["-s", "--json", "-T --show-cpu", "--no-comm", "--no-syscalls -F all"]
    ),
    *(
        f"lock -i locks.data {style} --output OUT"
        for style in ["report", "report -q", "report -q -t -F avg_wait", "report --json", "info"]
        + ["info -m", "con -x,", "con -q", "con -q -x,", "con -q -t -x:", "con -q -l -F contended"]
    ),
    *(f"list {style} -o OUT" for style in ["-j sw", "--raw-dump sw", "--raw-dump", "-j nothing"]),
]


@pytest.fixture(autouse=True)
def recordings(perch):
    write(samples_of({("main", "leaf"): 3}))
    locks = Traced(
        ["lock:contention_begin", "lock:contention_end"],
        fields="ip tid time id cpu period chain raw",
    )
    locks.hit("contention_begin", 0, 1, flags=32, lock_addr=0xD000, chain=[IN_KERNEL, 2**63])
    locks.hit("contention_end", 70, 1, lock_addr=0xD000, chain=[IN_KERNEL, 2**63])
    locks.write("locks.data")


def words(command, path="out"):
    return command.replace("OUT", path).split()


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def litter():
    return list(Path().glob(".perch*"))


@pytest.mark.parametrize("command", WRITERS)
def test_only_a_file_of_the_same_kind_is_replaced(perch, command):
    out = Path("out")
    out.write_text(PRECIOUS)
    assert re.search(r"out is not .* would be lost .*--clobber", perch.refusal(*words(command)))
    assert out.read_text() == PRECIOUS and not os.path.exists("out.old")

    forced = re.sub(r"(\S+ OUT)", r"--clobber \1", command)
    perch(*words(forced))
    assert out.read_bytes() != PRECIOUS.encode()
    Path("out.old").unlink(missing_ok=True)

    out.chmod(0o644)
    earlier = out.stat().st_ino
    perch(*words(command), umask=0o022)
    assert out.stat().st_ino != earlier and not litter()
    assert mode(out) == (0o644 if command.startswith("list") else 0o600)


@pytest.mark.optimised_only
@pytest.mark.parametrize("command", STYLES)
def test_each_style_of_text_is_known_again(perch, command):
    perch(*words(command))
    assert os.path.getsize("out")
    perch(*words(command))
    for other in PRECIOUS, "Name,age\nAda,36\n", "1. buy milk\n", '{"name": "x"}\n', "# notes\n":
        Path("out").write_text(other)
        assert "--clobber" in perch.refusal(*words(command))


def test_another_tools_archive_or_gzip_file_is_kept(perch):
    with tarfile.open("sources.tar.gz", "w:gz") as archive:
        archive.add("tmp")
    for command in "archive -o OUT", "data convert --to-pprof OUT":
        assert "would be lost" in perch.refusal(*words(command, "sources.tar.gz"))


def test_a_large_gzip_file_is_refused_by_its_start(perch):
    packer = zlib.compressobj(1, wbits=zlib.MAX_WBITS | 16)
    packed = b"".join(packer.compress(bytes(1 << 20)) for _ in range(256)) + packer.flush()
    Path("big.gz").write_bytes(packed)
    measure = """import resource, subprocess, sys
assert subprocess.run(sys.argv[1:]).returncode == 1
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
    command = words("data convert --to-pprof OUT", "big.gz")
    assert int(run(sys.executable, "-c", measure, perch.path, *command).stdout) < 200 << 10


def test_an_old_file_that_is_no_recording_is_kept(perch):
    Path("perf.data.old").write_text(PRECIOUS)
    assert "perf.data.old is not a recording" in perch.refusal(*RECORD.split(), "true")
    assert Path("perf.data.old").read_text() == PRECIOUS


def test_a_file_that_comes_during_the_run_is_kept(perch):
    assert "would be lost" in perch.refusal(*words(f"{STAT} -o OUT sh -c"), "echo mine >out")
    assert Path("out").read_text() == "mine\n"


def test_a_recording_that_its_command_removes_is_put_back(perch):
    script = "until rm out; do :; done 2>/dev/null"
    assert "put back" in perch.run(*words(f"{RECORD} -o OUT sh -c"), script).stderr
    assert perch("evlist", "-i", "out") == "cpu-clock:u\n" and mode("out") == 0o600


@pytest.mark.parametrize("command", [STAT, "trace"])
def test_a_failed_run_leaves_the_earlier_output(perch, command):
    perch(*words(f"{command} -o OUT true"))
    earlier = Path("out").read_text()
    perch(*words(f"{command} -o OUT ./absent"), status=range(1, 256))
    assert Path("out").read_text() == earlier and not litter()


def test_an_empty_trace_replaces_the_earlier_one(perch):
    perch(*words("trace -o OUT true"))
    perch(*words("trace -e reboot -o OUT true"))
    assert os.path.getsize("out") == 0


@pytest.mark.parametrize("command", [f"{STAT} -o OUT true", "data convert --to-folded OUT"])
def test_special_names(perch, command):
    def with_name(name):
        return f"{perch.path} {command.replace('OUT', name)}"

    run("sh", "-ec", with_name("/dev/null"))
    run("sh", "-ec", f"echo mine >log; {with_name('/dev/stdout')} >>log")
    assert re.fullmatch(r"(?s)mine\n.+", Path("log").read_text())
    run("sh", "-ec", f"mkfifo fifo; cat fifo >heard & {with_name('fifo')}; wait")
    assert os.path.getsize("heard")

    os.mkdir("folder")
    os.symlink("../target", "folder/link")
    for _ in "while it leads nowhere", "and then":
        perch(*words(command, "folder/link"))
        assert os.path.islink("folder/link") and os.path.getsize("target")

    with open("empty", "w+") as held_open:
        perch(*words(command, "empty"))
        assert held_open.read() and mode("empty") == 0o600

    Path("outside").touch()
    shutil.copy("target", "inside")
    run("unshare", "-m", "sh", "-ec", f"mount --bind inside outside; {with_name('outside')}")


def test_a_folder_that_is_not_writable(perch):
    with ordinary_user(perch) as (user, own):
        os.mkdir(own.home / "closed")
        for command in f"{STAT} -o OUT true", "list -o OUT sw", f"{RECORD} -o OUT true":
            out = own.home / "closed" / command.split()[0]
            out.touch()
            os.chown(out, 65534, 65534)
            for _ in range(1 if out.name == "record" else 2):
                run(*user, "./perch", *words(command, str(out)), home=own.home)
            assert out.stat().st_size


def test_appending(perch):
    Path("out").write_text("my heading\n")
    for _ in range(2):
        perch(*words(f"{STAT} --append -o OUT true"))
    assert re.fullmatch(r"(?s)my heading\n(# started.*task-clock.*){2}", Path("out").read_text())
    assert mode("out") == 0o600
    assert "is not text" in perch.refusal(*words(f"{STAT} --append -o OUT true", "perf.data"))


@pytest.mark.parametrize("command", [f"{STAT} -I 10 -o OUT", "trace -o OUT"])
def test_a_growing_file_can_be_read_and_survives_a_kill(perch, command):
    with perch.background(*words(command), "sleep", "60") as running:
        wait_until(lambda: os.path.exists("out") and Path("out").read_text().count("\n") > 3)
        running.kill()
    assert os.path.getsize("out") and mode("out") == 0o600 and not litter()


@pytest.mark.optimised_only
@pytest.mark.parametrize("is_like_nfs", [False, True])
@pytest.mark.parametrize("command", ["data convert --to-folded OUT", "inject -o OUT"])
def test_an_interrupt_leaves_nothing(perch, command, is_like_nfs):
    env = {}
    if is_like_nfs:
        shim = perch.compile("nfs.so", "-shared", "-fPIC", PROGRAMS / "no_tmpfile.c")
        env["LD_PRELOAD"] = str(shim)
    piped = write(samples_of({("main", "leaf"): 20000})).as_pipe()
    with perch.background(*words(command), stdin=-1, env=env) as running:
        running.stdin.write(piped[:-8])  # more than a pipe holds, so the output is open by now
        running.stdin.flush()
        running.send_signal(signal.SIGTERM)
        running.wait()
    assert not litter() and not os.path.exists("out")
    perch(*words(command), input=piped, env=env)
    assert not litter() and os.path.getsize("out")


def test_a_failed_page_leaves_nothing_in_the_temporary_folder(perch):
    os.mkdir("scratch")
    perch("report", "--gtk", "--comms", "nobody", env={"TMPDIR": "scratch"}, status=1)
    assert os.listdir("scratch") == []


def test_both_lists_of_lock_info_go_to_its_file(perch):
    perch(*words("lock -i locks.data info --output OUT"))
    assert Path("out").read_text() == perch("lock", "-i", "locks.data", "info")


def test_a_starter_script_replaces_another_only_if_forced(perch):
    Path("perf-script.py").write_text(PRECIOUS)
    assert "--clobber" in perch.refusal("script", "-i", "locks.data", "-g", "python")
    perch("script", "-i", "locks.data", "-g", "python", "--clobber")
    assert "def lock__contention_begin" in Path("perf-script.py").read_text()


def test_what_the_browser_saves_is_private(browse):
    screen = browse("report --symfs . --no-summary", before="umask 022;")
    screen.shows("leaf")
    screen.press("P").shows("Wrote")
    assert mode("perf.hist.0") == 0o600


@pytest.mark.parametrize("command", [STAT, f"{STAT} -I 10", "trace -e exit_group"])
def test_what_the_workload_adds_to_the_same_file_is_kept(perch, command):
    script = f"{perch.path} {command} -o log -- sh -c 'echo first; sleep .05; echo last' >>log"
    run("sh", "-ec", script)
    text = Path("log").read_text()
    assert "first\n" in text and "last\n" in text and re.search("task-clock|exit_group", text)


def test_what_the_workload_adds_to_an_earlier_output_is_kept(perch):
    perch(*words(f"{STAT} -o OUT true"))
    perch(*words(f"{STAT} -o OUT sh -c"), "echo mine >>out")
    assert re.search(r"(?s)\nmine\n# started.*task-clock", Path("out").read_text())


def test_an_empty_file_that_is_filled_during_an_export_is_kept(perch):
    Path("out").touch()
    piped = write(samples_of({("main", "leaf"): 20000})).as_pipe()
    with perch.background(*words("data convert --to-folded OUT"), stdin=-1) as running:
        running.stdin.write(piped[:-8])  # more than a pipe holds, so the output is open by now
        running.stdin.flush()
        Path("out").write_text(PRECIOUS)
        running.communicate(piped[-8:])
    assert running.returncode == 1 and Path("out").read_text() == PRECIOUS


@pytest.mark.parametrize(
    "command, text",
    [
        ("data convert --to-folded OUT", "a;b 1\na;c 2\na;d 3\nand my notes\n"),
        ("data convert --to-folded OUT", "cd a; exit 1\n" * 3),
        ("data convert --to-folded OUT", "x = 1;y = 2\n" * 3),
        (f"{STAT} -o OUT true", "{}\n"),
        (f"{STAT} -o OUT true", '{"name" : "x", "version" : "1.0"}\n'),
        (f"{STAT} -o OUT true", '{"width" : 3, "scale" : 1.5}\n'),
        (f"{STAT} --append -o OUT true", "#!/bin/sh\ntrue\n"),
    ],
)
def test_a_file_that_only_resembles_an_output_is_kept(perch, command, text):
    Path("out").write_text(text)
    assert "--clobber" in perch.refusal(*words(command))
    assert Path("out").read_text() == text


def test_nothing_is_appended_to_an_executable(perch):
    Path("out").write_text("echo hello\n")
    Path("out").chmod(0o755)
    assert "is a program" in perch.refusal(*words(f"{STAT} --append -o OUT true"))
    assert mode("out") == 0o755
