"""Live unwinding of a whole system: by groups of CPUs, and at a lower rate when it falls behind."""

import re
import statistics
from collections import defaultdict

import pytest

from support import PROGRAMS, run, share

WHOLE = r"middle;outer;main;.*_start;$"
# It is loaded on one group's CPU, and runs on another's.
MIGRATING = (
    "for cpu in 1 14 17 30; do taskset -c $((31 - cpu)) taskset -c $cpu ./chain & done; wait"
)


@pytest.mark.optimised_only
@pytest.mark.parametrize("threads", [[], ["--threads"]])
def test_all_of_32_cpus_are_unwound(large, threads):
    large.compile("chain", "-DMILLISECONDS=2000", PROGRAMS / "chain.c")
    summary = large.run("record", "-a", "-g", "-F", "100", *threads, "sh", "-c", MIGRATING).stderr
    assert "lost" not in summary
    for cpu in (1, 14, 17, 30):
        stacks = [stack for stack in large.host.stacks("-C", cpu) if "leaf;" in stack]
        assert stacks and all(re.search(WHOLE, stack) for stack in stacks)
    assert "out of order" not in run("perf", "script", "-G", "-F", "time").stderr


@pytest.mark.optimised_only
@pytest.mark.threaded
def test_each_hit_on_32_cpus_is_recorded_once(large):
    large.compile("known", PROGRAMS / "known.c")
    workload = "for cpu in $(seq 0 31); do taskset -c $cpu ./known 300 & done; wait"
    large(
        "record", "-a", "-g", "-m", "8M", "-e", "syscalls:sys_enter_getppid", "sh", "-c", workload
    )
    cpus = large.host.lines("script", "-G", "-F", "cpu", "--comms", "known")
    assert sorted(cpus) == [f"[{cpu:03}]" for cpu in range(32) for _ in range(300)]
    assert share(large.host.stacks(comm="known"), r";main;.*_start;$") == 100


@pytest.mark.optimised_only
def test_top_unwinds_all_of_32_cpus(large):
    large.compile("chain", "-DMILLISECONDS=100000", PROGRAMS / "chain.c")
    script = """taskset -c 2 ./chain >/dev/null 2>&1 & taskset -c 29 ./chain >/dev/null 2>&1 &
        perch top --call-graph none -F 100 -d 1 -E 100 --comms chain -s cpu,sym --stdio |
            awk '{print} /] outer/ && ++n > 5 {exit}'"""
    text = large.shell(script)
    assert set(map(int, re.findall(r"(\d+) +\[\.\] outer", text))) == {2, 29}


def record_into_stalled_pipe(guest, *options):
    """Returns what record says. Each sample has a full stack copy, so the queue fills quickly."""
    guest.compile("deep", "-DMILLISECONDS=1000000", PROGRAMS / "big_stack.c")
    script = f"""taskset -c 1 ./deep >/dev/null 2>&1 &
        perch record -C 1 -g -F 2000 {' '.join(options)} -o - sleep 14 2>said |
            (sleep 6; cat >perf.data)
        kill $!; cat said"""
    return guest.shell(script)


@pytest.mark.optimised_only
@pytest.mark.parametrize("options", [[], ["--threads"]])
def test_the_rate_is_lowered_sooner_than_samples_are_lost(x86_64, options):
    said = record_into_stalled_pipe(x86_64, *options)
    assert "lost" not in said
    (note,) = re.findall(r"lowered the sampling rate \d+ times?, down to 1/\d+", said)
    report = x86_64.host.run("report", "--stdio")
    assert note in report.stderr and "behind" not in report.stdout

    # Each sample's period is the time since the one before, whatever the rate was then.
    rows = [line.split() for line in x86_64.host.lines("script", "-G", "--ns", "-F", "time,period")]
    times = [float(time.rstrip(":")) * 1e9 for time, _ in rows]
    periods = [int(period) for _, period in rows]
    gaps = defaultdict(list)
    for before, time, period in zip(times, times[1:], periods[1:]):
        gaps[period].append(time - before)
    assert len(gaps) > 2 and periods[0] == 500000 and periods[-1] < max(periods)
    for period, each in gaps.items():
        assert statistics.median(each) == pytest.approx(period, rel=0.2)
    assert run("perf", "script", "-G", "-F", "period").stdout.split() == list(map(str, periods))


@pytest.mark.optimised_only
def test_a_strict_rate_is_kept(x86_64):
    assert "lowered" not in record_into_stalled_pipe(x86_64, "--strict-freq")
    assert set(x86_64.host.lines("script", "-G", "-F", "period")) == {"500000"}


@pytest.mark.optimised_only
def test_top_lowers_the_rate_while_its_output_is_stalled(x86_64):
    x86_64.compile("deep", "-DMILLISECONDS=1000000", PROGRAMS / "big_stack.c")
    script = """taskset -c 1 ./deep >/dev/null 2>&1 &
        screen=$(mktemp -u); mkfifo $screen; exec 3<>$screen
        head -c 65536 /dev/zero | tr '\\0' '\\n' >&3
        perch top -C 1 -g -F 2000 -d 0.5 --stdio >&3 2>/dev/null &
        sleep 8; timeout 60 awk '/PerfTop/ {print} /Rate:/ {print; exit}' <&3"""
    text = x86_64.shell(script)
    assert re.search(r"Rate: lowered to 1/\d+, to lose no samples", text)
    assert set(re.findall(r"lost: (\S+)", text)) == {"0/0"}


def test_a_lowered_rate_of_cycles_keeps_their_sum(arm64):
    arm64.compile("deep", "-DMILLISECONDS=1000", PROGRAMS / "big_stack.c")
    said = arm64.shell(
        """perch record -C 0 -e cycles -g -o - sh -c './deep; touch done' 2>said |
            (until test -e done; do sleep 0.05; done; cat >perf.data)
        cat said""",
        timeout=300,
    )
    assert "lowered the sampling rate" in said and "lost" not in said
    rows = [line.split() for line in arm64.host.lines("script", "-G", "--ns", "-F", "time,period")]
    seconds = float(rows[-1][0].rstrip(":")) - float(rows[0][0].rstrip(":"))
    periods = [int(period) for _, period in rows]
    assert len(periods) < 0.8 * 4000 * seconds
    assert sum(periods) == pytest.approx(seconds * 1e9, rel=0.05)  # a cycle is a nanosecond


@pytest.mark.optimised_only
def test_readers_of_groups_get_the_priority_of_the_recorder(x86_64):
    def priorities(*options):
        workload = ["sh", "-c", "sleep 1; cut -d' ' -f40 /proc/$PPID/task/*/stat"]
        return x86_64.lines("record", "-B", "--threads", *options, *workload)[:3]

    assert priorities("-r", "7") == ["7"] * 3
    assert priorities("-g", "-e", "syscalls:sys_enter_getppid") == ["1"] * 3
