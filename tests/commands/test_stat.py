"""stat, on commands that the tests start."""

import csv
import os
import re
import statistics
import subprocess
from pathlib import Path

import pytest

from machines import describe, pmu
from support import EACH_CALL, EACH_FOURTH, PROGRAMS
from support import content, environment, run, stat_rows, wait_until


def test_counts_are_exact_and_children_are_followed(perch, known):
    command = ["sh", "-c", f"{known} 1000 & {known} 200; wait"]
    assert perch.counts("-e", EACH_FOURTH, *command) == {EACH_FOURTH: 300}
    for option in "-i", "--no-inherit":
        assert perch.counts("-e", EACH_FOURTH, option, *command) == {EACH_FOURTH: 0}
    assert perch.counts("-e", f"{{cs/no-inherit/,{EACH_FOURTH}}}", *command)[EACH_FOURTH] == 0


def test_the_default_set_and_each_level_of_detail(perch):
    usual = "task-clock context-switches cpu-migrations page-faults "
    usual += "cycles instructions branches branch-misses"

    def names(*options):
        bare = [re.sub(r"cpu_\w+/|/", "", name) for name in perch.counts(*options, "true")]
        return [name for name in dict.fromkeys(bare) if "stalled" not in name]

    assert names() == usual.split()
    assert [len(names(option)) for option in ("-d", "-dd", "-ddd")] == [12, 18, 20]


def test_the_layout_is_perfs(perch, known):
    def shape(text):
        return [
            re.sub(r" *[\d.]+(?= )", lambda m: "N" * len(m[0]), line.rstrip())
            for line in text.rstrip().splitlines()
        ]

    words = ["stat", "-e", "task-clock,software/config=99/", known]
    theirs = run("perf", *words).stderr.replace("CPUs utilized", "CPUs  CPUs_utilized")  # as perf 7
    assert shape(perch.run(*words).stderr) == shape(theirs)


def test_derived_figures(perch, known):
    clock, calls, duration = perch.stat("-e", f"task-clock,{EACH_CALL},duration_time", known)
    assert clock["metric-value"] == pytest.approx(
        clock["value"] * 1e6 / duration["value"], abs=1e-5
    )
    factor = {"/sec": 1, "K/sec": 1e3, "M/sec": 1e6}[calls["metric-unit"]]
    assert calls["metric-value"] * factor == pytest.approx(1000 / (clock["value"] / 1000), rel=1e-4)


def test_repeats_give_the_mean_and_its_error(perch, known):
    Path("calls").write_text("0")
    grow = "echo $(($(cat calls) + 400)) >calls"
    options = ["-r", "3", "-e", EACH_FOURTH, "--pre", grow, "--post", "echo >>posts"]
    (row,) = perch.stat(*options, "sh", "-c", f"exec {known} $(cat calls)")
    error = statistics.stdev([100, 200, 300]) / 3**0.5
    assert row["value"] == 200 and row["variance"] == round(100 * error / 200, 2)
    assert Path("posts").read_text() == "\n" * 3
    text = perch.run("stat", "-r2", "-n", "--table", "true").stderr
    assert "(2 runs)" in text and len(re.findall(r"\) #", text)) == 2 and "+-" in text


def test_intervals_add_up(perch, known):
    command = ["sh", "-c", f"for i in 1 2 3; do {known}; sleep 0.03; done"]
    *intervals, summary = perch.stat("-I", "20", "--summary", "-e", EACH_FOURTH, *command)
    times = [row["interval"] for row in intervals]
    assert len(times) > 1 and times == sorted(times) and "interval" not in summary
    assert (
        sum(row["value"] or 0 for row in intervals) == pytest.approx(750, abs=3)
        and summary["value"] == 750
    )


@pytest.mark.parametrize("limit, rows", [("--timeout 20", 1), ("-I 10 --interval-count 3", 3)])
def test_a_limit_ends_the_command(perch, limit, rows):
    assert len(perch.stat("-e", "cs", *limit.split(), "sleep", "1000")) == rows


def test_a_delay_leaves_out_the_start(perch, known):
    assert perch.counts("-D", "100000", "-e", EACH_CALL, known) == {EACH_CALL: None}
    command = ["sh", "-c", f"{known} 4; sleep 1; {known} 400"]
    assert perch.counts("-D", "500", "-e", EACH_FOURTH, *command) == {EACH_FOURTH: 100}
    assert perch.counts("-D", "400-500", "-e", EACH_FOURTH, *command) == {EACH_FOURTH: None}


@pytest.mark.parametrize("limit", ["--timeout 50", "-I 50 --interval-count 1"])
def test_limits_begin_after_the_delay(perch, known, limit):
    (row,) = perch.stat("-D", "100", *limit.split(), "-e", EACH_CALL, known, 10**10)
    assert row["value"] > 0


def test_the_commands_times_are_known_at_each_interval_and_after_a_timeout(perch, known):
    rows = perch.stat(
        "-I",
        "50",
        "--timeout",
        "290",
        "-e",
        "system_time",
        "sh",
        "-c",
        f"timeout 0.4 {known} {10**10}; :",
    )
    assert (
        all(row["value"] is not None for row in rows) and sum(row["value"] > 0 for row in rows) > 1
    )


def interrupted(perch, *words):
    """stat's status and text, with Ctrl-C typed when the command has made the file `ready`."""
    controller, terminal = os.openpty()
    command = ["setsid", "--ctty", "--wait", perch.path, "stat", "-o", "log", *words]
    with subprocess.Popen(command, stdin=terminal, env=environment(perch.home)) as tool:
        wait_until(lambda: os.path.exists("ready"))
        os.write(controller, b"\x03")
        status = tool.wait(60)
    os.close(controller)
    os.close(terminal)
    return status, Path("log").read_text()


def test_ctrl_c_leaves_the_command_to_clean_up(perch, known):
    script = f"trap '{known}; exit 7' INT; : >ready; while :; do :; done"
    status, text = interrupted(perch, "-e", EACH_FOURTH, "sh", "-c", script)
    assert status == 7 and re.search(f" 250 +{EACH_FOURTH}", text) and "seconds user" in text


def test_an_interrupted_run_is_left_out_of_the_mean(perch, known):
    script = f"echo >>runs; [ $(wc -l <runs) = 3 ] || exec {known}; : >ready; exec sleep 1000"
    _, text = interrupted(perch, "-r", "0", "-e", EACH_FOURTH, "sh", "-c", script)
    assert "(2 runs)" in text and re.search(f" 250 +{EACH_FOURTH}", text)


def test_a_hook_that_fails_does_not_lose_the_counts(perch, known):
    assert perch.counts("-e", EACH_FOURTH, "--post", "false", known, status=1) == {EACH_FOURTH: 250}


def test_a_run_that_fails_is_not_hidden_by_later_ones(perch):
    perch("stat", "-r", "2", "sh", "-c", "mkdir once 2>/dev/null && exit 5; exit 0", status=5)


def test_enabling_a_member_enables_its_group(perch, known):
    os.mkfifo("orders")
    os.mkfifo("replies")
    script = f"""order() {{ echo $1 {EACH_CALL} >orders; read reply <replies; }}
        order enable; {known}; order disable; sleep 1"""
    options = ["-D", "-1", "--control", "fifo:orders,replies"]
    counts = perch.counts(*options, "-e", f"{{cs,{EACH_CALL}}},duration_time", "sh", "-c", script)
    assert counts[EACH_CALL] == 1000 and counts["duration_time"] < 1e9


def test_stored_counts_of_several_pmus_can_be_merged(perch, known):
    faults = [1, {"event": "config:0-7"}, {"reads": "event=2"}]
    pmus = {"cpu_core": pmu(*faults, cpus="0"), "cpu_atom": pmu(*faults, cpus="1")}
    pmus |= {f"m_{number}": pmu(1, faults[1], {"writes": "event=2"}) for number in range(2)}
    env = describe("sys", "none", pmus)
    perch("stat", "record", "-e", "reads:u,writes", "--", known, "--per-thread", env=env)

    def names(*options):
        return [
            row["event"] for row in stat_rows(perch.run("stat", "report", "-j", *options).stderr)
        ]

    assert "cpu_atom/reads/u" in perch.run("stat", "report").stderr
    assert names() == ["cpu_core/reads/u", "cpu_atom/reads/u", "m/writes/"]
    assert names("--hybrid-merge", "--no-merge") == ["reads:u", "m_0/writes/", "m_1/writes/"]


def test_control_commands_choose_what_is_counted(perch, known):
    os.mkfifo("orders")
    os.mkfifo("replies")
    script = f"""order() {{ printf "$1" >orders; read reply <replies; echo $reply >>heard; }}
        {known} 4; order 'enable\\n'; {known} 40; order 'disable\\0'; {known} 400
        order 'enable {EACH_CALL}'; {known} 4000; printf stop >orders; exec sleep 1000"""
    options = ["-D", "-1", "--control", "fifo:orders,replies", "-e", f"{EACH_FOURTH},{EACH_CALL}"]
    counts = perch.counts(*options, "sh", "-c", script)
    assert counts[EACH_FOURTH] == 10 and counts[EACH_CALL] == 4040
    assert Path("heard").read_text() == "ack\n" * 3


def test_control_commands_through_descriptors(perch, known):
    orders, replies = os.pipe(), os.pipe()
    script = f"{known} 4; echo enable >&{orders[1]}; read -u {replies[0]}; {known} 40"
    options = ["-D", "-1", "--control", f"fd:{orders[0]},{replies[1]}", "-e", EACH_FOURTH]
    assert perch.counts(*options, "bash", "-c", script, pass_fds=orders + replies) == {
        EACH_FOURTH: 10
    }
    for fd in orders + replies:
        os.close(fd)


def test_csv_quotes_what_holds_the_separator(perch, known):
    log = perch.run("stat", "-x,", "-r2", "-e", "software/config=2,name='a,\"b'/", known).stderr
    (row,) = csv.reader(log.splitlines())
    assert len(row) == 8 and row[2] == 'a,"b' and row[3].endswith("%")
    assert perch.run("stat", "-x", "\\t", "-e", "cs", "true").stderr.count("\t") == 6


def test_where_the_counts_go(perch):
    for options in ([], ["--append"]):
        assert perch.run("stat", "-x,", "-e", "cs", "-o", "log", *options, "true").stderr == ""
    assert len(content(Path("log").read_text())) == 2
    shared = perch("stat", "-x,", "-e", "cs", "--log-fd", "1", "echo", "first")
    assert re.fullmatch(r"first\n\d+,,cs.*\n", shared)
    assert perch("stat", "-e", "cs", "-o", "log", "ls", "/proc/self/fd").split() == list("0123")
    assert "No space" in perch.refusal("stat", "-o", "/dev/full", "true")


@pytest.mark.optimised_only  # glibc's newlocale leaks its copy of LOCPATH
def test_only_text_follows_the_locale(perch, known):
    run("localedef", "-i", "de_DE", "-f", "UTF-8", "./de_DE.UTF-8")
    env = {"LOCPATH": str(perch.home), "LC_ALL": "de_DE.UTF-8"}
    words = ["-e", f"{EACH_CALL},task-clock", known, "12345"]
    assert " 12.345 " in perch.run("stat", *words, env=env).stderr
    assert " 12345 " in perch.run("stat", "--no-big-num", *words, env=env).stderr
    assert re.search(
        r"^12345,.*\n\d+\.\d\d,msec,", perch.run("stat", "-x,", *words, env=env).stderr
    )
    assert perch.counts(*words, env=env)[EACH_CALL] == 12345


@pytest.mark.parametrize(
    "body, status",
    [
        ("exit 0", 0),
        ("exit 42", 42),
        ("kill -KILL $$", 137),
        ("kill -INT $PPID; exec sleep 1000", 143),
    ],
)
def test_the_workloads_status_comes_back(perch, body, status):
    assert "cs" in perch.counts("-e", "cs", "sh", "-c", body, status=status)


def test_the_workload_keeps_its_signals_and_limits(perch):
    script = "grep -E 'SigBlk|SigIgn' /proc/self/status; ulimit -n; ulimit -Hn"
    limited = ["prlimit", "--nofile=500:600"]
    assert (
        run(*limited, perch.path, "stat", "-r2", "sh", "-c", script).stdout
        == 2 * run(*limited, "sh", "-c", script).stdout
    )


@pytest.mark.parametrize("options", [[], ["-I", "10"]])
def test_stored_counts_are_the_same_for_perch_and_perf(perch, known, options):
    events = ["-e", f"task-clock,{EACH_CALL},software/config=99/"]
    live = perch.run(
        "stat", "-x,", "record", *options, *events, "sh", "-c", f"{known}; sleep 0.03"
    ).stderr
    assert perch.run("stat", "report", "-x,").stderr == live

    def counted(text):
        rows = csv.reader(line.strip() for line in text.splitlines())
        return [row[: 3 + bool(options)] for row in rows if "<not" not in "".join(row)]

    assert counted(run("perf", "stat", "-x,", "report").stderr) == counted(live)
    record = ["perf", "stat", "-x,", "record", *options, *events]
    theirs = run("unshare", "-m", *record, "sh", "-c", f"{known}; sleep 0.3").stderr
    assert counted(perch.run("stat", "-x,", "report").stderr) == counted(theirs)


def test_counts_through_a_pipe(perch, known):
    with perch.background(
        "stat", "-q", "record", "-e", EACH_CALL, known, stdout=subprocess.PIPE
    ) as source:
        assert (
            stat_rows(perch.run("stat", "report", "-j", stdin=source.stdout).stderr)[0]["value"]
            == 1000
        )


def test_damaged_counts_are_refused(perch):
    perch("stat", "record", "-e", "cs,task-clock", "true")
    whole = Path("perf.data").read_bytes()
    start, size = (int.from_bytes(whole[at : at + 8], "little") for at in (40, 48))
    for at in range(start, start + size, 5):
        Path("bad.data").write_bytes(whole[:at] + b"\xff" + whole[at + 1 :])
        perch.run("stat", "report", "--per-thread", "-i", "bad.data", status=(0, 1))
    Path("bad.data").write_bytes(whole[: start + size - 4])
    assert "incomplete" in perch.refusal("stat", "report", "-i", "bad.data")
    perch("record", "true")
    assert "has no counts" in perch.refusal("stat", "report")


@pytest.mark.parametrize(
    "words, message",
    [
        ("-A true", "give -a"),
        ("--per-thread true", "give -p"),
        ("--per-core --per-socket true", "only one of"),
        ("-j -x, true", "cannot be used together"),
        ("-r 2 -I 10 true", "--repeat"),
        ("--log-fd 77 true", "not a descriptor"),
        ("--control fifo:absent true", "mkfifo"),
        ("-D 20-10 true", "rising"),
        ("--pre false true", "failed"),
        ("-e cs/cpu=0/ true", "add -a"),
        ("--per-cache=3 -a true", "such as L2"),
        ("--record-tpebs true", "perch record -W"),
        ("--tpebs-mode max true", "perch record -W"),
        ("-b 17 true", "bpftool"),
        ("-C 4000 true", "No supported events found: CPU 4000 is offline"),
        ("--pmu-filter absent true", "no PMU 'absent'"),
        ("-M page_fault_per_second true", "page_faults_per_second"),
    ],
)
def test_refusals(perch, words, message):
    assert message in perch.refusal("stat", *words.split())


def test_a_seccomp_filter_is_named(perch):
    deny = perch.compile("deny", PROGRAMS / "deny_perf_events.c")
    for command in ("stat", "record"):
        assert "seccomp" in run(deny, perch.path, command, "true", status=1).stderr


def test_script_lists_stored_readings(perch, known):
    pid = perch("stat", "record", "-e", EACH_FOURTH, "sh", "-c", f"echo $$; {known}")
    heading, row = perch.lines("script")
    assert heading == "CPU THREAD VAL ENA RUN TIME EVENT"
    assert re.fullmatch(rf"-1 {int(pid)} 250 (\d+) \1 \d+ {re.escape(EACH_FOURTH)}", row)
    assert "--comms is for samples" in perch.refusal("script", "--comms", "sh")
    with open("perf.data", "rb") as stored:
        assert "stats for 'pipe':" in perch.run("stat", "report", "-i-", stdin=stored).stderr


def test_the_layouts_of_intervals(perch):
    def log(*options):
        words = ["-e", "cs", "-I", "1", "--interval-count", "2", *options, "sleep", "1000"]
        return perch.run("stat", *words).stderr

    assert log("--interval-clear").count("\033[H\033[2J") == 2
    assert log("-x,", "--summary").splitlines()[-1].startswith("summary,")
    unlabelled = log("-x,", "--summary", "--no-csv-summary").splitlines()
    assert [line.count(",") for line in unlabelled] == [7, 7, 6]
    perch("config", "stat.no-csv-summary=true")
    assert "summary" not in log("-x,", "--summary")
