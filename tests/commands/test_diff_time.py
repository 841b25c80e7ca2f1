"""diff's default view, which speaks in time."""

import csv
import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from page import Page, chromium
from perfdata import Event
from synthetic import CLOCK, FAULTS, FIELDS, MILLISECOND, RUN_QUEUE, SLEEPS, samples_of, write

DIFF = "diff", "--symfs", ".", "old", "new"
START = "_start;__libc_start_main@@GLIBC_2.34;main;"
# As the names of a runtime's own functions, these are not the user's.
NAP, JOIN = "Builtin:usleep;Builtin:nanosleep", "join;Builtin:futex"


def running(counts: dict[str, int], **values) -> list:
    """So many milliseconds in each stack."""
    return samples_of({tuple((START + s).split(";")): n for s, n in counts.items()}, **values)


def waits(stack: str, *lengths: float, event: int = 1, **values) -> list:
    frames = tuple((START + stack).split(";"))
    return [(frames, {"event": event, "period": int(ms * MILLISECOND), **values}) for ms in lengths]


def record(old: list, new: list, events: tuple = (CLOCK,)) -> None:
    comms = ("app", *["helper"] * 4)
    write(old, events, comms, path="old")
    write(new, events, comms, path="new", pid=200)


def record_wall(old: list, new: list) -> None:
    record(old, new, (CLOCK, SLEEPS, RUN_QUEUE))


def sections(text: str) -> dict[str, list[str]]:
    """The rows under each title, without their padding, units and binary."""
    found: dict[str, list[str]] = {}
    title = ""
    for line in text.splitlines():
        if "[.]" in line:
            found.setdefault(title, []).append(" ".join(re.sub(r" ms|\[\S+\]", "", line).split()))
        else:
            title = line
    return found


def names(rows: list[str]) -> list[str]:
    return [row.split()[-1] for row in rows]


def test_the_first_screen(perch):
    record(
        running({"parse": 500, "stage;sort": 200, "gone": 100, "rare": 20}),
        running({"parse": 500, "stage;sort": 600, "added": 150, "rare": 26}),
    )
    text = perch(*DIFF)
    assert text.splitlines()[0] == "cpu-clock: 820.0 ms -> 1276.0 ms, +56% (456.0 ms more)"
    assert sections(text) == {
        "What changed": [
            "+400.0 200.0 600.0 +200% 200.0 600.0 +200% sort",
            "+150.0 - 150.0 new - 150.0 new added",
            "-100.0 100.0 - gone 100.0 - gone gone",
        ],
        "On the same stacks": ["- - 200.0 600.0 +200% stage", "- - 820.0 1276.0 +56% main"],
        "No change beyond noise": [
            "500.0 500.0 same 500.0 500.0 same parse",
            "20.0 26.0 noise 20.0 26.0 noise rare",
        ],
    }
    assert "--all shows 2 more rows." in text
    assert names(sections(perch(*DIFF, "--all"))["Start-up frames"]) == [
        "__libc_start_main@@GLIBC_2.34",
        "_start",
    ]


def test_twice_as_slow_everywhere(perch):
    record(running({"a": 500, "b": 300}), running({"a": 1000, "b": 600}))
    text = perch(*DIFF)
    assert "+100% (800.0 ms more)" in text and "same" not in text.replace("same stacks", "")
    assert [row.split()[3] for row in sections(text)["What changed"]] == ["+100%", "+100%"]


def test_a_caller_is_the_cause_of_many_small_changes(perch):
    def spread(count: int) -> list:
        return running({f"parse;f{n}": count for n in range(40)} | {"rest": 900})

    record(spread(5), spread(15))
    assert sections(perch(*DIFF))["What changed"] == ["+400.0 - - 200.0 600.0 +200% parse"]


def test_recursion_counts_once(perch):
    record(running({"f;g;f;g": 100}), running({"f;g;f;g": 300}))
    assert "- - 100.0 300.0 +200% f" in sections(perch(*DIFF))["On the same stacks"]


def test_what_is_left_out_is_counted(perch):
    record(*(running({f"f{n}": count for n in range(23)}) for count in (20, 100)))
    assert "--all shows 5 more rows, with 3 smaller changes." in perch(*DIFF)
    assert len(perch.lines(*DIFF, "-q")) == 26


@pytest.mark.optimised_only
@pytest.mark.parametrize("seed", range(3))
def test_reruns_have_no_finding(perch, seed):
    def drawn(chance: random.Random) -> list:
        stacks = [f"s{n % 7};f{n}" for n in range(1, 101)]
        counts = Counter(chance.choices(stacks, [1 / n for n in range(1, 101)], k=5000))
        return running(counts) + waits("reply", *(chance.expovariate(0.2) for _ in range(300)))

    record_wall(drawn(random.Random(seed)), drawn(random.Random(seed + 100)))
    assert "%" not in perch(*DIFF, "--all")


def test_a_few_samples_are_no_finding(perch):
    record(running({"a": 3}), running({"a": 6, "b": 1}))
    text = perch(*DIFF)
    assert "which may be noise" in text and "%" not in text
    assert list(sections(text)) == ["No change beyond noise"]


def test_counts_without_stacks(perch):
    faults = Event("page-faults", FIELDS.removesuffix(" chain"), config=2)
    record(running({"a": 100}, period=7), running({"a": 300}, period=7), (faults,))
    text = perch(*DIFF)
    assert text.startswith("page-faults: 700 -> 2100, +200% (1400 more)")
    assert "Inclusive" not in text
    (table,) = json.loads(perch(*DIFF, "--json"))["tables"]
    assert table["ns_per_period"] is None
    assert table["rows"][0]["recording_1"]["inclusive_period"] is None


@pytest.mark.parametrize(
    "flags, periods, first_line",
    [
        ("freq", [3_000_000], "cycles: 100.0 ms -> 300.0 ms, +200%"),
        ("freq", [1_000_000, 5_000_000], "cycles: 600000000 -> 1800000000, +200%"),
        ("", [3_000_000], "cycles: 300000000 -> 900000000, +200%"),
    ],
    ids="steady unsteady fixed-period".split(),
)
def test_cycles_are_time_if_their_rate_is_known(perch, flags, periods, first_line):
    def samples(count: int) -> list:
        return [each for period in periods for each in running({"a": count}, period=period)]

    cycles = Event("cycles", FIELDS, type=0, config=0, period=1000, flags=f"sample_id_all {flags}")
    record(samples(100), samples(300), (cycles,))
    text = perch(*DIFF)
    assert text.startswith(first_line) and ("at 3.00 GHz" in text) == ("ms" in first_line)


def test_filters_narrow_the_total(perch):
    record(running({"a": 100, "b": 900}), running({"a": 300, "b": 900}))
    text = perch(*DIFF, "-S", "a")
    assert "100.0 ms -> 300.0 ms, +200%" in text and "after filtering" in text


def test_three_recordings(perch):
    record(running({"a": 100}), running({"a": 300}))
    text = perch(*DIFF, "old")
    assert "recording 2: 100.0 ms -> 100.0 ms, the same" in text
    assert sections(text).popitem()[1][0].startswith("+200.0 100.0 300.0 +200% 100.0 same")


def test_a_recording_that_lacks_an_event(perch):
    both = running({"a": 100}) + running({"a": 100}, event=1)
    record(both, both, (CLOCK, FAULTS))
    write(running({"a": 300}), path="clock", pid=300)
    assert "after/2 clock: 0 samples" in perch(*DIFF, "clock", "-o", "2")
    faults = json.loads(perch(*DIFF, "clock", "--json"))["tables"][1]
    assert faults["recording_2"]["change"] is faults["rows"][0]["recording_2"]["change"] is None


def test_json_and_csv(perch):
    record(running({"stage;sort": 200, "parse": 600}), running({"stage;sort": 600, "parse": 600}))
    (table,) = json.loads(perch(*DIFF, "--json"))["tables"]
    assert table["ns_per_period"] == 1
    assert (table["recording_1"]["change"], table["recording_1"]["significant"]) == (50, True)
    rows = {row["keys"]["symbol"]: row for row in table["rows"]}
    assert rows["sort"]["baseline"]["overhead"] == 25
    assert rows["sort"]["recording_1"] == {
        "delta": 25,
        "samples": 600,
        "period": 600 * MILLISECOND,
        "significant": True,
        "change": 200,
        "explained": 400 * MILLISECOND,
        "inclusive_period": 600 * MILLISECOND,
        "inclusive_change": 200,
        "inclusive_significant": True,
    }
    parse, stage = rows["parse"]["recording_1"], rows["stage"]["recording_1"]
    assert (parse["delta"], parse["change"], parse["significant"]) == (-25, 0, False)
    assert (stage["change"], stage["inclusive_change"], stage["explained"]) == (None, 200, 0)
    lines = csv.DictReader(perch(*DIFF, "--csv").splitlines())
    for line, row in zip(lines, table["rows"], strict=True):
        for name, value in row["recording_1"].items():
            assert json.loads(line[f"recording_1.{name}"] or "null") == value


@pytest.mark.parametrize("option", ["-t,", "-p", "-F"])
def test_options_of_perfs_layout_choose_it(perch, option):
    record(running({"a": 100}), running({"a": 300}))
    assert perch(*DIFF, option) == perch(*DIFF, option, "-c", "delta-abs")


def test_hostile_names_stay_text(perch):
    record(running({"\x1b[2J": 100}), running({"\x1b[2J": 300}))
    assert r"\x1b[2J" in perch(*DIFF) and "\x1b" not in perch(*DIFF)


def test_wall_clock_time_is_the_default_with_waits(perch):
    record_wall(*(running({"work": 200}) + waits("fetch;read", ms) for ms in (100, 300)))
    text = perch(*DIFF)
    assert text.splitlines()[:2] == [
        "longest thread: 300.0 ms -> 500.0 ms, +67% (200.0 ms more)",
        "CPU time: 200.0 ms -> 200.0 ms, the same",
    ]
    assert "new: 200.0 ms running, 300.0 ms sleeping, 0.0 ms runnable" in text
    assert sections(text)["What changed"] == [
        "+200.0 100.0 300.0 +200% 100.0 300.0 +200% sleeping read"
    ]
    assert names(sections(text)["On the same stacks"])[0] == "fetch"

    def events(*options: str) -> list[str]:
        return [table["event"] for table in json.loads(perch(*DIFF, "--json", *options))["tables"]]

    assert events() == events("--wall", "-c", "ratio") == ["wall-clock"]
    for options in ["--no-wall"], ["-c", "ratio"], ["--fail-above", "500"]:
        assert events(*options) == ["cpu-clock", "offcpu-time"]
    write(running({"work": 200}), path="new", pid=200)
    assert events() == ["cpu-clock"]


@pytest.mark.parametrize(
    "old, new, event, verdict",
    [
        ([1000], [1100], 1, "+10%"),
        ([1000], [1040], 1, "same"),
        ([1], [3], 1, "noise"),
        ([1000, 1, 1], [1100, 1, 1], 1, "+10%"),
        ([10] * 50, [11] * 50, 1, "+10%"),
        ([1, 19] * 25, [1, 21] * 25, 1, "noise"),
        ([1, 19] * 25, [1, 29] * 25, 1, "+50%"),
        ([1] * 500, [1] * 500 + [1000], 1, "+200%"),
        ([10] * 4, [10] * 8, 2, "noise"),
    ],
    ids="one slight brief uneven steady random random-but-far stall preempted".split(),
)
def test_what_is_noise_in_waits(perch, old, new, event, verdict):
    record_wall(*(running({"work": 9}) + waits("wait", *ms, event=event) for ms in (old, new)))
    (row,) = [row for row in perch.lines(*DIFF, "-q") if row.endswith(" wait")]
    assert row.split()[-5] == verdict


@pytest.mark.optimised_only
def test_the_page_gets_wall_clock_time(perch):
    record_wall(*(running({"work": 200}) + waits("fetch", ms) for ms in (100, 300)))
    perch(*DIFF, "--html", "page.html")
    with chromium() as driver:
        page = Page(driver, Path("page.html"))
        page.press("2")
        assert {"work", "fetch"} <= {cell for row in page.rows("#function-rows") for cell in row}


def test_a_sleep_is_charged_to_the_users_own_code(perch):
    def run(db: int, net: int) -> list:
        return waits(f"db;{NAP}", db) + waits(f"net;{NAP}", net)

    record_wall(run(100, 300), run(600, 100))
    assert sections(perch(*DIFF))["What changed"] == [
        "+500.0 - - 100.0 600.0 +500% sleeping db",
        "-200.0 - - 300.0 100.0 -67% sleeping net",
    ]


@pytest.mark.parametrize("cause", ["running", "sleeping"])
def test_a_cause_goes_before_the_threads_that_wait_for_it(perch, cause):
    def run(ms: int, tid: int) -> list:
        work = {"running": running({"work": ms}, tid=tid + 1)}.get(cause)
        return (work or waits(f"work;{NAP}", ms, tid=tid + 1)) + waits(JOIN, 2 * ms, tid=tid)

    record_wall(run(200, 100), run(600, 200))
    found = sections(perch(*DIFF))
    assert list(found)[:2] == ["What changed", "Waits for other threads"]
    assert names(found["What changed"]) == ["work"]
    assert found["Waits for other threads"] == ["+800.0 - - 400.0 1200.0 +200% sleeping join"]


@pytest.mark.parametrize("keys", ["state,dso,symbol", "symbol"])
def test_a_busy_machine_is_one_line(perch, keys):
    def run(delay: int, tid: int) -> list:
        delays = waits("work", *[delay] * 100, event=2, tid=tid + 1)
        join = waits(JOIN, 200 + 100 * delay, tid=tid)
        return running({"work": 200}, tid=tid + 1) + delays + join

    record_wall(run(1, 100), run(9, 200))
    text = perch(*DIFF, "-s", keys)
    assert "waiting for a CPU: 100.0 ms -> 900.0 ms, which depends on the machine's load" in text
    assert set(sections(text)) <= {"No change beyond noise"}
    folded = sections(perch(*DIFF, "-s", keys, "--all"))["Changed by waiting for a CPU"]
    assert {"work", "join"} <= set(names(folded))


def pool(ms: int, size: int, tid: int) -> list:
    parked = [waits("pool;Builtin:futex", ms, tid=tid + 1 + n) for n in range(size)]
    return running({"work": ms}, tid=tid) + [each for thread in parked for each in thread]


def test_idle_threads_are_in_no_total(perch):
    record_wall(pool(200, 4, 100), pool(400, 1, 200))
    text = perch(*DIFF)
    assert text.splitlines()[:3] == [
        "longest thread: 200.0 ms -> 400.0 ms, +100% (200.0 ms more)",
        "CPU time: 200.0 ms -> 400.0 ms, +100% (200.0 ms more)",
        "  before  old: 200.0 ms running, 0.0 ms sleeping, 0.0 ms runnable; "
        "left out: 4 idle threads (helper)",
    ]
    assert "pool" not in perch(*DIFF, "--all")
    assert "Left out: 4 idle threads" in perch(*DIFF, "--wall", "-c", "ratio")

    def totals(*options: str) -> list:
        after = json.loads(perch(*DIFF, "--json", *options))["tables"][0]["recording_1"]
        times = [after[f"{name}_ns"] // MILLISECOND for name in ("elapsed", "cpu", "idle")]
        return [after["change"], *times]

    assert totals() == [100, 400, 400, 400]
    assert totals("--idle") == totals("-C", "app,helper") == [-20, 400, 400, 0]
    assert "only for wall-clock time" in perch.refusal(*DIFF, "--no-wall", "--no-idle")


def test_a_thread_that_is_idle_on_one_side_only_is_not_new(perch):
    def run(ms: int, tid: int) -> list:
        return pool(1000, 1, tid) + running({"pool;job": ms}, tid=tid + 1)

    record_wall(run(2, 100), run(50, 200))
    text = perch(*DIFF)
    assert names(sections(text)["What changed"]) == ["job"]
    assert "Waits for other threads" not in text and "left out" not in text


@pytest.mark.optimised_only
@pytest.mark.parametrize("stacks", [["-g"], []])
def test_a_function_that_only_became_inlined_keeps_its_time(perch, stacks):
    for name, attribute in ("old", "noipa"), ("new", "always_inline"):
        Path("spin.c").write_text(
            f"""static inline __attribute__(({attribute})) void steady(void)
            {{ for (long i = 0; i < 400000000; i++) __asm__ volatile("" : "+r"(i)); }}
            int main(void) {{ steady(); return 0; }}"""
        )
        Path(f"{name}-build").mkdir()
        program = perch.compile("spin", "spin.c")
        perch.record(*stacks, Path(program).rename(f"{name}-build/spin"), output=name)
    (table,) = json.loads(perch("diff", "--json", "old", "new"))["tables"]
    (steady,) = [row for row in table["rows"] if row["keys"]["symbol"] == "steady"]
    for side in "baseline", "recording_1":
        assert steady[side]["period"] > 0.7 * table[side]["period"]
    assert not re.search(r"(new|gone) .*(main|steady)$", perch("diff", "old", "new"), re.MULTILINE)
    perch("diff", "--html", "page.html", "old", "new")
    with chromium() as driver:
        rows = Page(driver, Path("page.html"), fragment="tab=functions").rows("#function-rows")
    (steady,) = [row for row in rows if any(cell.startswith("steady") for cell in row)]
    assert not {"new", "gone"} & set(steady)


@pytest.mark.alone
@pytest.mark.optimised_only
def test_a_real_program_that_sleeps_longer(perch):
    Path("nap.c").write_text(
        """#include <stdlib.h>
        #include <unistd.h>
        __attribute__((noipa)) int fetch(int ms) { return usleep(1000 * ms) + 1; }
        int main(int count, char **words) { return fetch(atoi(words[1])) - 1; }"""
    )
    program = perch.compile("nap", "nap.c")
    perch.record("--off-cpu", program, "300", output="old")
    perch.record("--off-cpu", program, "900", output="new")
    rows = json.loads(perch("diff", "--json", "old", "new"))["tables"][0]["rows"]
    assert rows[0]["keys"]["symbol"] == "fetch"
    assert rows[0]["recording_1"]["inclusive_change"] == pytest.approx(200, abs=40)
    elapsed = re.match(r"elapsed: (\S+) ms -> (\S+) ms", perch("diff", "old", "new"))
    assert float(elapsed[1]) >= 300 and float(elapsed[2]) >= 900
