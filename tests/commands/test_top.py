"""top, on processes that the tests start. Whole CPUs and users are tried in the guests."""

import os
import re
import signal
from pathlib import Path

import pytest

from live_top import top
from support import PROGRAMS, ROOT, background, ordinary_user, symbols, wait_until, x86_only

optimised_only = pytest.mark.optimised_only
QUICK = ["-e", "cpu-clock:u", "-F", "1000", "-d", "0.05"]


@pytest.fixture(scope="module")
def phases(recorder):
    return recorder.compile("phases", PROGRAMS / "phases.c", "-pthread")


@pytest.fixture
def pid(perch, phases):
    with background(phases, home=perch.home) as process:
        yield process.pid


@pytest.mark.threaded
def test_samples_decay(perch, pid):
    with top(perch, *QUICK, "-p", pid) as live:
        live.until(r"\n(9\d|100)\.\d\d% phases \[\.\] early")
        live.until(rf"irqs/sec .* \[1000Hz cpu-clock:u\], \(target_pid: {pid}\)")
        Path("switch").touch()
        live.until(r"% phases \[\.\] late\n.*early")
        live.until(r"(?s)^(?!.*early).*late")


@pytest.mark.parametrize("zero", [True, False])
def test_zero_keeps_only_the_last_refresh(perch, pid, zero):
    with top(perch, *QUICK, "-p", pid, "-n", "-s", "comm", *["-z"] * zero) as live:
        live.until(r"100.00% \d\d+ phases")
        os.kill(pid, signal.SIGSTOP)
        idle = live.until(r"(?s)PerfTop: 0 irqs.*")[0]
    assert ("phases" not in idle) == zero


@pytest.mark.threaded
@pytest.mark.parametrize("stacks", ["-g", "--call-graph=dwarf,4096,graph,1,caller"])
def test_stacks_without_frame_pointers(perch, pid, stacks):
    with top(perch, *QUICK, "-p", pid, stacks) as live:
        live.until(r"\n(9\d|100)\.\d\d% \d\.\d\d% phases \[\.\] main\n(.*\n)*.*early")


def test_several_events_and_a_group(perch, pid):
    events = ["-p", pid, "-d", "0.05", "-e", "cpu-clock:u,task-clock:u"]
    with top(perch, *events, "-E", "1") as live:
        live.until(r"'cpu-clock:u'.*\n.*early\nSamples: .*'task-clock:u'.*\n.*early$")
    with top(perch, *events, "--group") as live:
        live.until(r"\n(9\d|100)\.\d\d% (9\d|100)\.\d\d% phases \[\.\] early")


def test_one_thread(perch, phases):
    with background(phases, "both", home=perch.home) as process:
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 2)
        (tid,) = set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)}
        with top(perch, *QUICK, "-t", tid) as live:
            assert "early" not in live.until(r"(?s).*late.*")[0]
        with top(
            perch, *QUICK, "-p", process.pid, "-s", "tid,sym", "--symbols", "late,early"
        ) as live:
            live.until(
                rf"(?s)(?=.*{tid}:phases \[\.\] late)(?=.*{process.pid}:phases \[\.\] early)"
            )


def test_the_code_of_a_function(perch, pid):
    with top(perch, *QUICK, "-p", pid, "--sym-annotate", "late") as live:
        live.until("early")
        Path("switch").touch()
        live.until(r"(?s)<late>:.*line: late")


def test_it_ends_with_its_target(perch, pid):
    with top(perch, *QUICK, "-p", pid) as live:
        live.until("early")
        os.kill(pid, signal.SIGKILL)
        assert "early" in live.process.stdout.read() and live.process.wait() == 0


@optimised_only
def test_an_ordinary_user(perch, phases):
    with ordinary_user(perch) as (user, theirs):
        theirs.compile("phases", PROGRAMS / "phases.c", "-pthread")
        theirs.path = theirs.home / "perch"
        with background(*user, "./phases", home=theirs.home, cwd=theirs.home) as process:
            wait_until(lambda: Path(f"/proc/{process.pid}/comm").read_text() == "phases\n")
            with top(theirs, "-g", "-d", "0.05", "-p", process.pid, before=user) as live:
                live.until(r"phases \[\.\] main\n(.*\n)*.*early")


@pytest.mark.threaded
@pytest.mark.parametrize("dump", [[], ["--perf-prof"]])
def test_code_that_is_compiled_while_it_watches(perch, dump):
    script = """while (!require('fs').existsSync('switch'));
        eval('(function fresh() { for (let x = 1; ; ) x = Math.imul(x, 31) | 0; })')();"""
    with background("node", "--perf-basic-prof", *dump, "-e", script, home=perch.home) as node:
        with top(perch, *QUICK, "-p", node.pid) as live:
            live.until("%")
            Path("switch").touch()
            live.until(r"\n[5-9]\d\.\d\d% .*fresh")
    Path(f"/tmp/perf-{node.pid}.map").unlink(missing_ok=True)


def test_a_dump_that_grows(perch, java):
    agent = f"-agentpath:{ROOT}/build/libperch-jvmti.so={perch.home}"
    with background(*java, agent, "Work", "1000000") as jvm:
        with top(perch, *QUICK, "-g", "-p", jvm.pid) as live:
            live.until(r"Work.drive\n(.*\n)*.*Mixer.mix \(inlined\)")


@x86_only
def test_samples_do_not_pass_to_later_code_and_names_outlive_it(perch):
    with background(perch.compile("jit", PROGRAMS / "changing_jit.c"), home=perch.home) as process:
        with top(perch, *QUICK, "-d", "1", "-p", process.pid, "-n", "-s", "sym") as live:
            before = int(live.until(r"% (\d{4}) \[\.\] first")[1])
            Path("stop").touch()
            Path("switch").touch()
            last = live.process.stdout.read().split("PerfTop")[-1]
    Path(f"/tmp/perf-{process.pid}.map").unlink()
    counts = {name: int(count) for count, name in re.findall(r"(\d+) +\[\.\] (\w+)", last)}
    assert counts["first"] > before / 2 and counts.get("second", 0) < before


def test_exited_processes_are_freed(perch):
    """Each program is a new file, and is deleted once it has run."""
    perch.compile("chain", PROGRAMS / "chain.c", "-DMILLISECONDS=3")
    # A child from before top attached has no events, and so its exit is never heard of.
    script = "until [ -e go ]; do :; done; "
    script += "i=0; while i=$((i+1)); do cp chain run$i; ./run$i; rm run$i; done"
    with background("sh", "-c", script, home=perch.home) as shell:
        with top(perch, *QUICK, "-p", shell.pid, "-z") as live:
            live.until("PerfTop")
            Path("go").touch()
            first = int(live.until(r"run(\d+) \[\.\] leaf")[1])
            while int(live.until(r"run(\d+) \[\.\] leaf")[1]) < first + 700:
                pass
            held = Path(f"/proc/{live.process.pid}/maps").read_text()
            held += "".join(map(os.path.realpath, Path(f"/proc/{live.process.pid}/fd").iterdir()))
    assert not [n for n in map(int, re.findall(r"/run(\d+)", held)) if n < first + 100]


@pytest.mark.parametrize(
    "words, cause",
    [
        ("-d 0", "seconds above zero"),
        ("--call-graph fp,sideways", "'sideways' is not"),
        ("-s nonsense", "nonsense"),
        ("-e {cpu-clock,task-clock}:S", "modifier S"),
        ("--tui", "not a terminal"),
        ("sleep", "unexpected argument 'sleep'"),
    ],
)
def test_refusals(perch, pid, words, cause):
    assert cause in perch.refusal("top", "-p", pid, *words.split())


@pytest.mark.threaded
def test_in_the_browser(browse, pid):
    screen = browse(f"top {' '.join(QUICK)} -g -p {pid}")
    screen.shows("of event 'cpu-clock:u'.* a second")
    screen.press("/").type("main").shows(r"\[\.\] main")
    screen.press("E").shows("early")
    screen.press("g").shows("▏early")
    Path("switch").touch()
    screen.shows("▏late")
    screen.lacks("▏early")
    screen.press("q / Enter C /").type("late").shows(r"\[\.\] late")
    screen.press("Home a").shows("line: late")
    samples = screen.shows(r"late in phases, (\d+) samples")[1]
    screen.lacks(f" {samples} samples")

    title = screen.press("f").shows(r"^\[paused\].*")[0]
    screen.press("h").shows("pause, or go on")
    assert screen.press("q").shows(r"^\[paused\].*")[0] == title
    screen.press("f z").shows(r"^\[z\]")
    Path("stop").touch()
    screen.shows(r"^\[ended\]")
    assert screen.press("C-c").status() == 0


def test_text_on_a_terminal(browse, pid):
    screen = browse(f"top --stdio {' '.join(QUICK)} -p {pid}", size=(120, 30))
    screen.shows(r"\A\nPerfTop: .*\n-+\n\n.*early")
    screen = browse(f"top --stdio {' '.join(QUICK)} -g -p {pid}", size=(50, 12))
    screen.shows(r"\A\nPerfTop: .*\n-+\n\n.*%.*\n\|\n(.*\n){4}.+")


def test_callees_can_be_ignored(perch, pid):
    with top(perch, *QUICK, "-p", pid, "-g", "--no-children", "--ignore-callees", "^main$") as live:
        live.until(r"\n(9\d|100)\.\d\d% phases \[\.\] main\n")


@optimised_only
def test_branch_history_samples_branches(perch, pid):
    mock = perch.compile("mock.so", "-shared", "-fPIC", PROGRAMS / "mock_branch_stacks.c")
    preloaded = ["env", f"LD_PRELOAD={mock}"]
    with top(perch, *QUICK, "-p", pid, "--branch-history", before=preloaded) as live:
        live.until(r"% \S+:\d+ \[\.\] early phases - 0 -\n")


def test_the_symbols_are_dumped_at_the_end(perch, pid, phases):
    with top(perch, *QUICK, "-p", pid, "--dump-symtab") as live:
        live.until("early")
        live.process.send_signal(signal.SIGINT)
        rest = live.process.stdout.read()
    assert re.search(rf"dso: {phases}.*\n( .*\n)* {symbols(phases)['early']:x}-\w+ early\n", rest)


def test_cgroups_and_namespaces_are_keys(perch, pid):
    namespace = os.stat(f"/proc/{pid}/ns/cgroup")
    with top(perch, *QUICK, "-p", pid, "--namespaces", "-s", "cgroup_id") as live:
        live.until(rf"100.00% {namespace.st_dev}/{namespace.st_ino:#x}")
    if " cgroup" not in Path("/proc/self/mounts").read_text():
        pytest.skip("needs a mounted cgroup hierarchy")
    with top(perch, *QUICK, "-p", pid, "--all-cgroups", "-s", "cgroup") as live:
        live.until(r"100.00% /")
