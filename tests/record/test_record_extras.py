"""What record stores beside samples, and the events and commands that steer it."""

import os
import platform
import re
import shutil
import struct
from pathlib import Path

import pytest

from support import EACH_CALL, EACH_FOURTH, PROGRAMS, background, build_id, run, share, wait_until

CHAIN = PROGRAMS / "chain.c"
QUICK = "-DMILLISECONDS=40"


def own_cgroup() -> str:
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    if " cgroup" not in Path("/proc/self/mounts").read_text():
        pytest.skip("needs a mounted cgroup hierarchy")
    chosen = [line for line in lines if "perf_event" in line] or lines[-1:]
    return chosen[0].split(":", 2)[2]


def cgroups(perch) -> tuple[dict[int, str], set[int]]:
    """The names by id, and the ids in samples."""
    dump = perch("report", "-D")
    names = {int(n): name for n, name in re.findall(r"CGROUP cgroup: (\d+) (.*)", dump)}
    return names, {int(n) for n in re.findall(r"\.\.\. cgroup: (\d+)", dump)}


@pytest.mark.parametrize("options", [[], ["-g"], ["--synth=cgroup"], ["--overwrite"]])
def test_samples_have_their_cgroup(perch, options):
    own = own_cgroup()
    perch("record", "-e", "faults", "--all-cgroups", *options, "true")
    names, sampled = cgroups(perch)
    assert [names[number] for number in sampled] == [own]


def test_waits_have_their_cgroup(perch):
    own = own_cgroup()
    perch("record", "--off-cpu", "--all-cgroups", "sleep", "0.05")
    rows = perch.rows("--wall", "--no-children", "-s", "cgroup,syscall")
    assert any(r["keys"]["cgroup"] == own and "nanosleep" in r["keys"]["syscall"] for r in rows)


def test_a_wait_from_before_the_recording_has_its_cgroup(perch):
    own = own_cgroup()
    with background("sleep", "100") as sleeper:
        wait_until(lambda: "nanosleep" in Path(f"/proc/{sleeper.pid}/wchan").read_text())
        perch("record", "--off-cpu", "--all-cgroups", "-p", sleeper.pid, "sleep", "0.1")
    assert [row["keys"]["cgroup"] for row in perch.rows("--wall", "-s", "cgroup")] == [own]


def test_a_stack_size_does_not_undo_call_graph_no(perch):
    said = perch.run("record", "--dry-run", "-gv", "-e", "cs/call-graph=no,stack-size=64/", "true")
    assert "sample_type: IP" in said.stderr and "STACK_USER" not in said.stderr


def test_a_command_has_its_namespaces_from_the_start(perch):
    perch("record", "-e", "faults", "--namespaces", "true")
    (row,) = perch.rows("-s", "cgroup_id")
    assert f"{os.stat('/proc/self/ns/cgroup').st_ino:#x}" in row["keys"]["cgroup_id"]


def test_a_filter_takes_a_cgroup_by_name(perch):
    words = ["record", "-e", "faults", "--all-cgroups", "--filter"]
    assert "filtered" not in perch.run(*words, f"cgroup == {own_cgroup()}", "true").stderr
    assert "(0 samples" in perch.run(*words, f"cgroup != {own_cgroup()}", "true").stderr


@pytest.mark.parametrize(
    "kinds, expected",
    [
        ("all", "COMM MMAP2 CGROUP"),
        ("no", ""),
        ("task,cgroup", "COMM CGROUP"),
        ("mmap", "COMM MMAP2"),
    ],
)
def test_synth_chooses_what_is_described(perch, kinds, expected):
    own_cgroup()
    with background("sleep", "100") as sleeper:
        wait_until(lambda: "libc" in Path(f"/proc/{sleeper.pid}/maps").read_text())
        perch("record", "-e", "cs", "--all-cgroups", "--synth", kinds, "-p", sleeper.pid, "true")
    dump = perch("report", "-D")
    marks = {"COMM": "COMM: sleep", "MMAP2": f"MMAP2 {sleeper.pid}/", "CGROUP": "CGROUP cgroup"}
    assert [kind for kind, mark in marks.items() if mark in dump] == expected.split()


def test_timestamp_boundary_stores_the_times_without_build_ids(perch):
    perch("record", "-e", "faults", "-c1", "-B", "--timestamp-boundary", "true")
    times = [line.strip(":") for line in perch.lines("script", "-F", "time")]
    header = perch("report", "--header-only")
    assert re.findall(r"time of (?:first|last) sample : (\S+)", header) == [times[0], times[-1]]


def test_buildid_all_lists_binaries_that_are_not_hit(perch, known):
    perch("record", "-e", "dummy:u", "--buildid-all", known)
    assert f"{build_id(known)} {known}" in perch.lines("buildid-list")
    assert list(perch.home.glob(f".debug/**/{build_id(known)}/elf"))


@pytest.mark.parametrize("is_setting", [False, True])
def test_debuginfod_caches_the_debug_files_of_what_was_hit(perch, is_setting):
    app = perch.compile("app", CHAIN, QUICK)
    served = perch.home / "server/buildid" / build_id(app)
    served.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", app, served / "debuginfo")
    run("strip", app)
    choice = f"debuginfod=file://{perch.home}/server"
    if is_setting:
        perch("config", f"record.{choice}")
    perch.record(*([] if is_setting else [f"--{choice}"]), app)
    shutil.rmtree(perch.home / "server")
    assert perch.rows("-s", "sym")[0]["keys"]["symbol"] == "leaf"


@pytest.mark.parametrize("urls, options", [("file:///nowhere", ["-N"]), ("system", []), ("", [])])
def test_the_debuginfod_setting_stops_no_recording(perch, urls, options):
    Path(".perfconfig").write_text(f"[record]\ndebuginfod = {urls}\n")
    assert perch.run("record", "--dry-run", *options, "true").stderr == ""


def kernel_build_id() -> str:
    notes = Path("/sys/kernel/notes").read_bytes()
    return notes.split(struct.pack("III", 4, 20, 3) + b"GNU\0")[1][:20].hex()


def test_vmlinux_is_cached_if_it_is_the_running_kernel(perch, known):
    image = perch.compile("vmlinux", CHAIN, f"-Wl,--build-id=0x{kernel_build_id()}")
    perch("record", "--vmlinux", image, "true")
    (copy,) = perch.home.glob(f".debug/.build-id/*/{kernel_build_id()[2:]}/elf")
    assert copy.read_bytes() == image.read_bytes()
    assert "not the running kernel" in perch.refusal("record", "--vmlinux", known, "true")


def test_an_event_switches_the_output_and_is_not_recorded(perch, known):
    """Each hit waits for its file, so that no two signals become one."""
    script = f"""for n in 1 2; do {known} 1
                 until [ $(ls perf.data.* 2>/dev/null | wc -l) = $n ]; do sleep 0.01; done; done"""
    perch("record", "-e", "faults", "--switch-output-event", EACH_FOURTH, "sh", "-c", script)
    files = sorted(perch.home.glob("perf.data.*"))
    assert len(files) == 3 and perch.lines("evlist", "-i", files[0]) == ["faults"]


def test_control_lists_the_events(perch):
    commands, sender = os.pipe()
    os.write(sender, b"evlist\nevlist -F\nevlist -g\nevlist -v\nevlist -x\nstop\n")
    words = ["-e", "{cs,faults},dummy", "-c", "7", "--control", f"fd:{commands}", "sleep", "100"]
    said = perch.run("record", *words, pass_fds=[commands]).stderr
    os.close(commands)
    os.close(sender)
    assert said.startswith("cs\nfaults\ndummy\ncs: sample_period=7\n")
    assert "\n{cs,faults}\ndummy\ncs: type: 1" in said and "and not '-x'" in said


def test_deferred_stacks_are_whole(perch):
    caller = perch.compile("known", PROGRAMS / "known.c", "-fno-omit-frame-pointer")
    said = perch.run("record", "-e", EACH_CALL, "--call-graph", "fp,defer", caller, "40").stderr
    assert share(perch.stacks("--no-inline"), r"syscall;.*libc_start") == 100
    if "deferring them needs" not in said:
        assert "defer_callchain: 1" in perch("evlist", "-v")
    if "deferring them needs" not in said and platform.machine() == "x86_64":
        assert re.search(r"CALLCHAIN_DEFERRED events: +40", perch("report", "--stats"))
    assert any("libc" in line for line in perch.lines("buildid-list"))


def make_folder(perch, name: str) -> None:
    """As --kcore leaves one."""
    (perch.home / name / "kcore_dir").mkdir(parents=True)
    (perch.home / name / "kcore_dir/kcore").write_text(name)
    (perch.home / name / "data").write_text("PERFILE2")


def test_a_recording_replaces_an_earlier_folder(perch):
    make_folder(perch, "perf.data")
    make_folder(perch, "perf.data.old")
    perch.run("record", "./missing", status=range(1, 128))
    perch.refusal("record", "-o", "perf.data/", "true")
    assert Path("perf.data/kcore_dir/kcore").read_text() == "perf.data"
    perch("record", "-e", "cs", "true")
    assert Path("perf.data.old/kcore_dir/kcore").read_text() == "perf.data"
    perch("record", "-e", "faults", "true")
    assert perch.lines("evlist") + perch.lines("evlist", "-i", "perf.data.old") == ["faults", "cs"]
    assert not list(perch.home.glob(".perch-*"))


@pytest.mark.parametrize("options", [[], ["--kcore"]])
@pytest.mark.parametrize("own", ["notes", "kcore_dir/notes"])
def test_a_folder_with_other_files_is_left_alone(perch, options, own):
    make_folder(perch, "perf.data")
    Path("perf.data", own).write_text("mine")
    assert "perf.data" in perch.refusal("record", *options, "true")
    assert Path("perf.data", own).exists() and not Path("perf.data.old").exists()


@pytest.mark.parametrize(
    "options, message",
    [
        ("--kcore -o -", "makes a folder"),
        ("--kcore --switch-output", "cannot be used together"),
        ("--synth=tasks", "not task, mmap"),
        ("--buildid-all -B", "cannot be used together"),
        ("--debuginfod", "no server is named"),
        ("--debuginfod=file:///nowhere -N", "-N turns off"),
        ("--timestamp-boundary -o -", "needs a file"),
        ("--switch-output-event cpu-clock", "an event with a period"),
        ("--call-graph dwarf,defer", "not supported after dwarf"),
        ("--clang-path clang", "use --probe"),
        ("--aux-sample", "--snapshot"),
        ("-e cs/aux-action=pause/", "right after the hardware trace"),
        ("-e cs/ratio-to-prev=0/", "above zero"),
        ("-e cs/ratio-to-prev=2/", "an event before it"),
        ("-e {faults,cs/ratio-to-prev=2/}", "needs a period"),
        ("-c9 -e {faults,cs/ratio-to-prev=2/}", "Auto Counter Reload"),
    ],
)
def test_refusals(perch, options, message):
    assert message in perch.refusal("record", *options.split(), "true")
