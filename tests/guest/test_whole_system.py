"""Targets that a test must not watch on a build machine: whole CPUs, cgroups and users."""

import glob
import json
import re

import pytest

from machines import describe, pmu
from support import EACH_FOURTH, PROGRAMS, content, share, stat_rows

# 250 of the event on CPU 0, and 100 on CPU 1.
ON_BOTH = ["sh", "-c", "taskset -c 0 ./known 1000; taskset -c 1 ./known 400"]


@pytest.fixture
def guest(x86_64):
    x86_64.compile("known", PROGRAMS / "known.c")
    return x86_64


def test_counting_on_cpus(guest):
    def rows(*options):
        return guest.stat("-e", EACH_FOURTH, *options, *ON_BOTH)

    assert [row["value"] for row in rows("-C", "1")] == [100]
    assert [(row["cpu"], row["value"]) for row in rows("-a", "-A")] == [("0", 250), ("1", 100)]
    cores = [(row["core"], row["counters"], row["value"]) for row in rows("-a", "--per-core")]
    assert cores == [("S0-D0-C0", 1, 250), ("S0-D0-C1", 1, 100)]
    (socket,) = rows("-a", "--per-socket")
    assert (socket["socket"], socket["counters"], socket["value"]) == ("S0", 2, 350)


@pytest.mark.optimised_only
def test_stored_counts_can_be_split_later(guest):
    guest("stat", "record", "-a", "-e", f"{EACH_FOURTH},duration_time", *ON_BOTH)
    for reader in ("perch", "perf"):
        text = guest.shell(f"{reader} stat -x, report --per-core 2>&1")
        assert re.findall(r"(S0-D0-C\d),1,(\d+),,sys", text) == [
            ("S0-D0-C0", "250"),
            ("S0-D0-C1", "100"),
        ]


@pytest.mark.optimised_only
@pytest.mark.parametrize("option", ["--latency", "--off-cpu"])
def test_latency_leaves_out_idle_cpus(guest, option):
    guest.compile("app", PROGRAMS / "serial_parallel.c", "-pthread")
    guest("record", "-a", "-e", "cpu-clock", "-F", "500", option, "./app")
    rows = guest.rows("--no-children", "-s", "sym,parallelism")
    samples = {tuple(row["keys"].values()): row["counts"][0]["samples"] for row in rows}
    # The recorder counts too, and under emulation it can keep a CPU busy.
    assert {level for _, level in samples} == {0, 1, 2}
    assert samples["parallel", 2] > samples.get(("parallel", 1), 0)
    idle = guest.rows("--latency", "--no-children", "-s", "tid", "--tid", "0")
    assert [row["counts"][0]["latency"] for row in idle] == [0]


def test_counting_every_thread(guest):
    script = f"""cd $(mktemp -d); mkfifo go done
        (read x <go; ~/known 400; echo >done; sleep 99) >/dev/null 2>&1 &
        echo $!
        perch stat -j -a --per-thread -e task-clock,{EACH_FOURTH} \
            sh -c 'echo >go; read x <done' 2>&1"""
    text = guest.shell(script)
    (row,) = [row for row in stat_rows(text) if row["event"] == EACH_FOURTH]
    assert row["thread"].endswith("-" + text.split()[0]) and row["value"] == 100
    (row,) = guest.stat("-a", "--per-thread", "-e", EACH_FOURTH, "./known")
    assert row["thread"].startswith("known-") and row["value"] == 250


@pytest.mark.optimised_only
def test_pmus_are_merged_or_kept_apart(guest):
    # Made-up PMUs, whose events are really page faults.
    def faults(**files):
        return pmu(1, {"event": "config:0-7"}, {"reads": "event=2"}, **files)

    for pmus, merge, apart in [
        (
            {"uncore_m_0": faults(cpumask="0"), "uncore_m_1": faults(cpumask="1")},
            [],
            ["--no-merge"],
        ),
        ({"cpu_core": faults(cpus="0"), "cpu_atom": faults(cpus="1")}, ["--hybrid-merge"], []),
    ]:
        env = describe(next(iter(pmus)), "none", pmus)
        words = ["-a", "-e", "reads,faults/cpu=0/,faults/cpu=1/", *ON_BOTH]
        first, second, on_0, on_1 = guest.stat(*apart, *words, env=env)
        assert [first["event"], second["event"]] == [f"{name}/reads/" for name in pmus]
        assert [first["value"], second["value"]] == pytest.approx(
            [on_0["value"], on_1["value"]], abs=20
        )
        merged, on_0, on_1 = guest.stat(*merge, *words, env=env)
        assert merged["event"] == "reads"
        assert merged["value"] == pytest.approx(on_0["value"] + on_1["value"], abs=20)


def test_recording_cpus(guest):
    guest("record", "-a", "-e", EACH_FOURTH, *ON_BOTH)
    assert guest.lines("script", "-F", "comm,cpu") == ["known [000]"] * 250 + ["known [001]"] * 100
    # The program starts on one CPU, and is sampled only on the other.
    move = "taskset -c 0 ./known 99999999 & sleep 0.5\n"
    move += "taskset -p -c 1 $! >/dev/null; sleep 0.3; kill $!"
    guest("record", "-C", "1", "-e", "cpu-clock:u", "sh", "-c", move)
    assert set(guest.lines("script", "-F", "cpu")) == {"[001]"}
    assert " main+" in guest("script", "--comms", "known")


def test_what_ran_before_is_named(x86_64):
    x86_64.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=90000")
    x86_64.shell(
        """./app >/dev/null 2>&1 & sleep 0.3
        perch record -a -F 500 --call-graph dwarf -o perf.data sleep 0.5"""
    )
    assert share(x86_64.stacks("--no-inline", comm="app"), "leaf;middle;outer;main;") > 85
    assert "swapper" in x86_64("script", "-F", "comm", "-G")
    report = x86_64.shell("perf report --stdio --no-children -g none -s sym --comms app")
    assert content(report)[0].endswith("leaf")


def test_cgroups(guest):
    inside = "sh -c 'echo $$ >/sys/fs/cgroup/{}/cgroup.procs; exec ./known {}'"
    work = "; ".join([inside.format("a", 400), inside.format("b/c", 40), "./known 4"])
    guest.shell("mkdir -p /sys/fs/cgroup/a /sys/fs/cgroup/b/c")
    try:
        rows = guest.stat(
            "-e", ",".join([EACH_FOURTH] * 3), "-G", "a,,/sys/fs/cgroup/b", "sh", "-c", work
        )
        assert [(row["cgroup"], row["value"]) for row in rows] == [
            ("a", 100),
            ("", 111),
            ("/sys/fs/cgroup/b", 10),
        ]
        rows = guest.stat("-e", EACH_FOURTH, "--for-each-cgroup", "a,^b", "sh", "-c", work)
        assert [(row["cgroup"], row["value"]) for row in rows] == [
            ("a", 100),
            ("b", 10),
            ("b/c", 10),
        ]
        guest("record", "-a", "-e", EACH_FOURTH, "-G", "b", "sh", "-c", work)
        assert guest.lines("script", "-F", "comm") == ["known"] * 10
        assert "cannot open the cgroup" in guest.refusal("stat", "-G", "absent", "true")
    finally:
        guest.shell("rmdir /sys/fs/cgroup/a /sys/fs/cgroup/b/c /sys/fs/cgroup/b")


def test_a_user(guest):
    script = f"""cd $(mktemp -d); chmod 755 .; cp ~/known .
        mkfifo -m 666 alice bob alice.done bob.done
        for user in alice bob; do
            serve="while echo >$user.done && read calls <$user; do ./known \\$calls; done"
            setpriv --reuid=$user sh -c "$serve" >/dev/null 2>&1 &
            read x <$user.done
        done
        work='echo 400 >alice; read x <alice.done; echo 40 >bob; read x <bob.done'
        perch record -u alice -e {EACH_FOURTH} -o ~/perf.data sh -c "$work"
        perch stat -j -u $(id -u bob) -e {EACH_FOURTH} sh -c "$work" 2>&1"""
    assert stat_rows(guest.shell(script))[0]["value"] == 10
    assert guest.lines("script", "-F", "comm") == ["known"] * 100


@pytest.mark.optimised_only
def test_gprofiler(x86_64):
    x86_64.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=90000", "-fno-omit-frame-pointer")
    x86_64.shell(
        """./app >/dev/null 2>&1 & : >log
        perch record -F 500 -g -a --switch-output=3s,signal --switch-max-files=1 -k 1 -o F 2>log &
        dumps() { until [ $(grep -c Dump log) -ge $1 ]; do sleep 0.1; done; }
        dumps 1; sleep 1; kill -USR2 $!; dumps 2; cp F.* second; kill $!; wait $!"""
    )
    assert len(glob.glob("F.*")) == 1
    stacks = x86_64.stacks("--no-inline", "-i", "second", comm="app")
    assert share(stacks, "leaf;middle;outer;main;") > 85


def test_leader_sampling_on_a_kernel_that_cannot_inherit_it(guest):
    result = guest.run("record", "-e", f"{{{EACH_FOURTH},cs}}:S", "./known")
    assert "children are not followed" in result.stderr and "(250 samples)" in result.stderr


def test_live_stacks_of_a_container_that_is_gone(x86_64):
    x86_64.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=3000")
    inside = "mkdir /tmp/box; mount -t tmpfs none /tmp/box; mv app /tmp/box; /tmp/box/app"
    record = "record -a -F 200 --call-graph live unshare -mpf sh -ec".split()
    x86_64(*record, inside)
    x86_64.shell("rmdir /tmp/box")
    assert share(x86_64.stacks("--no-inline", comm="app"), "^leaf;middle;outer;main;") > 70


def test_waits_of_the_whole_system(x86_64):
    x86_64.compile("app", PROGRAMS / "waits.c")
    x86_64.shell("cp app idler; ./idler 1 60000 >/dev/null 2>&1 & sleep 1")
    x86_64("record", "-a", "--off-cpu", "-F", "200", "sh", "-c", "./app 10 500; sleep 1.5")
    rows = x86_64.rows("--wall", "--no-children", "-g", "none", "-s", "state,comm")
    asleep = {
        row["keys"]["comm"]: row["counts"][0]["period"] / 1e9
        for row in rows
        if row["keys"]["state"] == "sleeping"
    }
    assert 0.5 <= asleep["app"] < 1.5 and asleep["idler"] >= 2
    assert not [comm for comm in asleep if comm.startswith(("swapper", "kworker", "rcu"))]


def test_the_whole_system_shows_every_wakeup(x86_64):
    x86_64.compile("starved", PROGRAMS / "starved.c")
    output = x86_64("record", "-a", "--off-cpu", "-F", "50", "./starved", "naps")
    slept, passed = map(float, output.split())
    words = ["--wall", "--json", "--no-children", "-s", "state", "--comms", "starved"]
    (table,) = json.loads(x86_64("report", *words))["tables"]
    time = {row["keys"]["state"]: row["counts"][0]["period"] / 1e6 for row in table["rows"]}
    assert time["runnable"] > 0.6 * (passed - slept) and time["sleeping"] < slept + passed / 4
    assert "wakeup" not in [flaw["kind"] for flaw in table["flaws"]]


@pytest.mark.parametrize("words", ["-a", "-a --overwrite", "-C 0,1", "-u root"])
def test_wide_stacks_need_no_frame_pointers(x86_64, words):
    x86_64.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=100000")
    x86_64.shell("./app >/dev/null 2>&1 & sleep 1")
    x86_64("record", "-g", "-F", "200", *words.split(), "sleep", "1")
    assert share(x86_64.stacks("--no-inline", comm="app"), "leaf;middle;outer;main;") > 80


@pytest.mark.parametrize(
    "target, expected",
    [
        ("", {"first", "second"}),
        ("-a -g", {"first", "second"}),
        ("-C 1", {"second"}),
        ("-u alice", {"first"}),
        ("-e cpu-clock -G own", {"second"}),
    ],
)
def test_top(guest, target, expected):
    guest.compile("first", PROGRAMS / "phases.c", "-pthread")
    script = """cp first second
        taskset -c 0 setpriv --reuid alice ./first >/dev/null 2>&1 &
        until grep -q first /proc/$!/comm; do sleep 0.1; done
        taskset -c 1 ./second >/dev/null 2>&1 &
        until grep -q second /proc/$!/comm; do sleep 0.1; done
        mkdir /sys/fs/cgroup/own; echo $! >/sys/fs/cgroup/own/cgroup.procs"""
    guest.shell(script)
    try:
        shown = guest.top(*f"{target} -F 200 -d 0.5 -E 100 -s comm,sym".split(), until="] early")
    finally:
        guest.shell("cd /sys/fs/cgroup; cat own/cgroup.procs >cgroup.procs; rmdir own")
    assert set(re.findall(r"(\w+) +\[\.\] early", shown)) == expected


def test_a_summary_of_the_whole_system_is_not_led_by_its_daemons(x86_64):
    x86_64.compile("planted", PROGRAMS / "planted.c")
    x86_64.shell("for i in 1 2 3; do sleep 100 >/dev/null 2>&1 & done")
    x86_64("run", "-a", "-F", "200", "./planted", "lock", "2000")
    summary = json.loads(x86_64("report", "--summary", "--json"))
    wait = summary["waits"][0]
    assert (wait["activity"], wait["function"], wait["syscall"]) == ("locks", "post", "futex")
    assert wait["holder"].startswith("post (") and summary["idle_thread_count"] >= 9


def test_the_critical_path_on_an_older_kernel(x86_64):
    x86_64.compile("planted", PROGRAMS / "planted.c")
    x86_64("run", "-F", "200", "sh", "-c", "./planted nap 200 | ./planted handoff 3000 | cat")
    path = json.loads(x86_64("report", "--critical-path", "--json"))
    top = path["hotspots"][0]
    assert (top["function"], top["syscall"]) == ("nap", "clock_nanosleep")
    assert top["critical_path_ns"] == pytest.approx(3e9, rel=0.1)
    assert "producer" in [step["thread"] for step in path["steps"]]
