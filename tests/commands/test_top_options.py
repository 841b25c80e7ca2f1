"""The effect of each of top's options, on a spinning program and a dd that is in the kernel."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from live_top import top
from machines import describe, pmu
from stand_ins import write_stand_ins
from support import PROGRAMS, background, content, wait_until, x86_only

CLOCK = "-e cpu-clock -F 2000"
READ, WRITE, NEVER = (f"syscalls:sys_enter_{name}" for name in ("read", "write", "chdir"))
COPYING = "dd", "if=/dev/zero", "of=/dev/null", "bs=1M"


@pytest.fixture(scope="module")
def phases(recorder):
    return recorder.compile("phases", PROGRAMS / "phases.c", "-pthread")


@pytest.fixture
def pids(perch, phases) -> Iterator[list[int]]:
    with background(phases, home=perch.home) as one, background(*COPYING) as other:
        yield [one.pid, other.pid]


def refresh(perch, pids: list[int], options: str, shown: str = "PerfTop: [1-9]") -> str:
    """The first refresh that has the pattern, after a few in which both programs could run."""
    with top(perch, "-d", "0.02", "-p", ",".join(map(str, pids)), *options.split()) as live:
        for number, lines in zip(range(200), map(content, live.refreshes())):
            if number > 2 and re.search(shown, text := "\n".join(lines)):
                return text
    pytest.fail(f"{shown} did not come: {text}")


@pytest.mark.parametrize(
    "options, shown, hidden",
    [
        ("-e cpu-clock -c 500000", r"\[500000 cpu-clock\]", None),
        ("-e cpu-clock --freq 2345", r"\[2345Hz cpu-clock\]", None),
        (f"{CLOCK} -s comm,sym --hierarchy", r"% phases\n[\d.]+% \[\.\] early", None),
        (f"{CLOCK} -s comm --entries 1", r"% (dd|phases)", r"% \w+\n.*% \w+"),
        (f"{CLOCK} --count-filter 100000", "Nothing passes", "% phases"),
        (f"{CLOCK} --percent-limit 99.9", "Nothing passes", "% phases"),
        (f"{CLOCK} --hide_kernel_symbols", "early", r"\[k\]"),
        (f"{CLOCK} --hide_user_symbols", r"\[k\]", "early"),
        (f"{CLOCK} -s comm --column-widths 0,3", r"(?m)% pha$", None),
        (f"{CLOCK} --comms dd", r"\[k\]", "early"),
        (f"{CLOCK} --dsos phases", "early", r"\[k\]"),
        (f"{CLOCK} --symbols early", "% phases", "kernel.kallsyms"),
        (f"{CLOCK} --fields sample,comm", r"(?m)^\d+ phases$", None),
        (f"{CLOCK} -s comm --show-total-period", r"% \d{7,} phases", None),
        (f"{CLOCK} -s comm --comms dd --percentage relative", "100.00% dd", None),
        (f"{CLOCK} -g --max-stack 1", "early", r"\[\.\] main"),
        ("-e {cpu-clock:u,cpu-clock:k} -s comm --group-sort-idx 1", r"dd\n.* phases", None),
        (
            f"{CLOCK} -s comm --proc-map-timeout 1 --num-thread-synthesize 2 --addr2line x",
            "dd",
            None,
        ),
    ],
)
def test_rows(perch, pids, options, shown, hidden):
    text = refresh(perch, pids, options, shown)
    assert not hidden or not re.search(hidden, text), text


@pytest.mark.parametrize(
    "options, shown",
    [
        ("", r"\[k\] whole::kernel"),
        ("--no-demangle-kernel", r"\[k\] _ZN5whole6kernelEv"),
    ],
)
def test_the_kernels_names(perch, pids, options, shown):
    with open("/proc/kallsyms") as table:
        start = next(int(line.split()[0], 16) for line in table if line.endswith(" _text\n"))
    names = {0: "_text"} | {at: "_ZN5whole6kernelEv" for at in range(8, 1 << 26, 1 << 15)}
    Path("names").write_text("".join(f"{start + at:x} T {name}\n" for at, name in names.items()))
    assert refresh(perch, pids, f"{CLOCK} --kallsyms names {options}", shown)


def test_a_kernel_image_is_tried_unless_it_is_ignored(perch, pids, phases, capfd):
    shutil.copy(phases, "image")
    refresh(perch, pids, f"{CLOCK} --vmlinux image", r"\[k\]")
    assert "image" in capfd.readouterr().err
    refresh(perch, pids, f"{CLOCK} --vmlinux image --ignore-vmlinux", r"\[k\]")
    assert "image" not in capfd.readouterr().err


@x86_only
@pytest.mark.parametrize(
    "options, shown, hidden",
    [
        ("--disassembler-style intel", "push rbx", "%rbx"),
        ("--asm-raw", r": +c3 +ret", None),
        ("--no-source", "ret", "SPIN"),
        ("--objdump ./shouting", "RET", None),
        ("--prefix elsewhere --prefix-strip 99", "WHIRL", None),
    ],
)
def test_code(perch, pids, options, shown, hidden):
    write_stand_ins()
    text = refresh(perch, pids[:1], f"{CLOCK} --sym-annotate early {options}", "<early>:")
    assert re.search(shown, text), text
    assert not hidden or hidden not in text


@pytest.mark.parametrize(
    "options, shown, hidden",
    [
        ("--raw-trace", "write'", "fd:"),
        ("--filter fd==7", "read'", "write'"),
        (f"-e {NEVER} --switch-on {NEVER}", "PerfTop", "write'"),
        (f"--switch-on {READ} --switch-off {WRITE} --show-on-off-events", "read'", None),
        (f"--switch-off {READ} -z", "PerfTop", "write'"),
    ],
)
def test_tracepoints(perch, pids, options, shown, hidden):
    text = refresh(perch, pids[1:], f"-e {READ} -e {WRITE} {options}", shown)
    assert not hidden or hidden not in text


def test_a_child_is_not_followed_without_inheritance(perch, phases):
    script = f"until [ -e go ]; do :; done; {phases} & touch started; while :; do :; done"
    with background("sh", "-c", script, home=perch.home) as shell:
        with top(perch, *CLOCK.split(), "-d", "0.03", "-p", shell.pid, "--no-inherit") as live:
            live.until("PerfTop")
            Path("go").touch()
            wait_until(Path("started").exists)
            later = "".join(text for _, text in zip(range(8), live.refreshes()))
        Path("switch").touch()
        Path("stop").touch()
    assert "early" not in later


def test_the_delay(perch, pids):
    with top(
        perch, *CLOCK.split(), "-p", pids[0], "-z", "-n", "-s", "comm", "--delay", "10ms"
    ) as live:
        assert any(int(live.until(r"% (\d+) phases")[1]) < 200 for _ in range(3))


@pytest.mark.alone
def test_its_rings_and_its_priority(perch, pids):
    with top(perch, *CLOCK.split(), "-d", "0.03", "-p", pids[0], "-m", "2", "-r", "3") as live:
        live.until("PerfTop")
        rings = re.findall(
            r"(\w+)-(\w+) .*perf_event", Path(f"/proc/{live.process.pid}/maps").read_text()
        )
        assert 3 * os.sysconf("SC_PAGESIZE") in {
            int(end, 16) - int(start, 16) for start, end in rings
        }
        assert os.sched_getparam(live.process.pid).sched_priority == 3


@pytest.mark.optimised_only
@pytest.mark.parametrize("options, kinds", [("-b", "ANY"), ("-j any_call", "ANY_CALL")])
def test_verbose_shows_the_branches_asked_for(perch, pids, capfd, options, kinds):
    mock = perch.compile("mock.so", "-shared", "-fPIC", PROGRAMS / "mock_branch_stacks.c")
    words = ["-v", *CLOCK.split(), "-d", "0.03", "-p", pids[0], *options.split()]
    with top(perch, *words, before=["env", f"LD_PRELOAD={mock}"]) as live:
        live.until("PerfTop")
    assert re.search(rf"branch_sample_type: {kinds}\b", capfd.readouterr().err)


@x86_only
@pytest.mark.optimised_only
def test_lbr_call_stacks_are_stitched(perch):
    mock = perch.compile("mock.so", "-shared", "-fPIC", PROGRAMS / "mock_branch_stacks.c")
    sysfs = describe("sys", "", {"cpu": pmu(4, **{"caps/branches": 2})})["SYSFS_PATH"]
    mocked = ["env", f"LD_PRELOAD={mock}", f"SYSFS_PATH={sysfs}"]
    options = "-e cpu-clock:u -d 0.03 --call-graph lbr,folded,0,caller --no-children --stitch-lbr"
    with background(perch.compile("app", PROGRAMS / "lbrs_in_registers.c")) as app:
        with top(perch, *options.split(), "-p", app.pid, before=mocked) as live:
            stacks = ("\n".join(content(text)) for _, text in zip(range(200), live.refreshes()))
            assert any("first;second;third;fourth" in text for text in stacks)


def test_tui_overrides_the_configuration(perch, browse, pids):
    perch("config", "tui.top=false")
    browse(f"top --tui {CLOCK} -d 0.03 -p {pids[0]}").shows("h help")


@x86_only
def test_force_reads_another_users_jit_map(perch):
    with background(perch.compile("jit", PROGRAMS / "changing_jit.c"), home=perch.home) as process:
        names = Path(f"/tmp/perf-{process.pid}.map")
        wait_until(lambda: names.exists() and names.stat().st_size)
        os.chown(names, 65534, 65534)
        try:
            assert refresh(perch, [process.pid], f"{CLOCK} --force", r"\[\.\] first")
        finally:
            names.unlink()
