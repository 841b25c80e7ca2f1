"""`sched stats`, on made-up counters. The real ones are in the guest."""

import json
import os
import signal
from pathlib import Path
from typing import Any

import pytest

from schedstats import proc_text, snapshot, write
from support import HAS_NEWEST_PERF, PERF, Perch, content, run, wait_until

SWITCH = Path("proc/sys/kernel/sched_schedstats")
WORKLOAD = ("sh", "-c", f"cp after proc/schedstat; cp {SWITCH} meanwhile")
PROC = {"PROCFS_PATH": "proc"}


def recording(path: str = "perf.data", step: int = 2, version: int = 17, order: str = "<") -> None:
    before, after = (snapshot(*at, version, order=order) for at in ((100, 0), (5100, step)))
    write(path, before + after, version, order)


def kernel(version: int = 17) -> None:
    """WORKLOAD makes its counters grow as in `recording`."""
    SWITCH.parent.mkdir(parents=True, exist_ok=True)
    SWITCH.write_text("0\n")
    Path("proc/schedstat").write_text(proc_text(100, 0, version))
    Path("after").write_text(proc_text(5100, 2, version))


def rows(perch: Perch, *words: str, **options: Any) -> dict[tuple[Any, ...], Any]:
    found = json.loads(perch("sched", "stats", "--json", *words, **options))["counters"]
    return {(row.get("cpu"), row.get("domain"), row["counter"]): row for row in found}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "version, busy, idle", [(15, 28**2, 36**2), (16, 36**2, 28**2), (17, 45**2, 34**2)]
)
def test_each_version_has_its_counters(
    perch: Perch, version: int, busy: int, idle: int, order: str
) -> None:
    recording("other.data", version=version, order=order)
    found = rows(perch, "report", "-i", "other.data")
    assert [found[cpu, 1, "busy_lb_count"]["count"] / busy for cpu in (0, 1, None)] == [2, 4, 3]
    assert found[0, 0, "idle_lb_count"]["avg_jiffies"] == 5000 / (2 * idle)
    assert found[0, 0, "ttwu_move_balance"]["count"] == found[0, None, "pcount"]["count"] == 2
    assert found[1, None, "run_delay"]["percent"] == pytest.approx(100 * 4 / 9)
    assert found[0, 0, "busy_lb_success_count"]["count"] == 0
    assert ((0, 0, "idle_lb_imbalance_util") in found) == (version == 17)


def test_text_and_csv(perch: Perch) -> None:
    recording()
    lines = perch.lines("sched", "stats", "report")
    assert "Time elapsed (in jiffies) : 5000" in lines
    assert "sched_goidle : 108 ( 73.47% )" in lines and "busy_lb_count : 4050 $ 1.23 $" in lines
    assert "CPU: 1 | DOMAIN: MC | DOMAIN_CPUS: 0-1" in lines
    assert "calls of schedule() : 147" in perch.lines("sched", "stats", "report", "-v")
    assert "1,,,pcount,4,," in perch.lines("sched", "stats", "report", "--csv")
    assert "counters" in json.loads(perch("sched", "stats", "report", "--json"))
    one = rows(perch, "report", "-C", "1")
    assert {key[0] for key in one} == {None, 1} and one[None, None, "pcount"]["count"] == 4
    assert "CPUs of -C" in perch.refusal("sched", "stats", "report", "-C", "7")


def test_levels_of_one_name_stay_apart(perch: Perch, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("schedstats.NAMES", ["NUMA", "NUMA"])
    recording()
    assert {key[:2] for key in rows(perch, "diff", "perf.data", "perf.data")} == {
        (None, level) for level in (None, 0, 1)
    }


def test_counters_wrap(perch: Perch) -> None:
    write("perf.data", snapshot(1, 0, base=2**32 - 5) + snapshot(2, 1, base=2**32 - 5))
    assert rows(perch, "report")[0, 0, "busy_lb_count"]["count"] == 45**2


def test_diff_matches_counters_by_name(perch: Perch) -> None:
    recording("perf.data.old", version=15)
    recording(step=4, version=16)
    recording("new.data", step=6)
    found = rows(perch, "diff")
    assert found[None, 0, "busy_lb_count"]["count1"] == 3 * 28**2
    assert found[None, 0, "busy_lb_count"]["count2"] == 6 * 36**2
    assert "pcount : 3, 6 | 100.00% |" in perch.lines("sched", "stats", "diff")
    assert "time slices : 4, 8 | 100.00% |" in perch.lines(
        "sched", "stats", "diff", "-v", "-C", "1"
    )
    assert ",,,pcount,3,9,200.0,,,," in perch.lines("sched", "stats", "diff", "--csv", "new.data")
    text = perch("sched", "stats", "diff", "--json", "perf.data", "new.data")
    (dropped, _) = [
        row for row in json.loads(text)["counters"] if row["counter"] == "idle_lb_imbalance"
    ]
    assert dropped["count2"] is None


def test_diff_has_what_only_the_second_has(perch: Perch) -> None:
    one_level = [snapshot(*at, 16, domains=(0,)) for at in ((100, 0), (5100, 2))]
    write("perf.data.old", one_level[0] + one_level[1], 16)
    recording()
    found = rows(perch, "diff")
    for key, count in ((0, "busy_lb_imbalance_load"), 42**2), ((1, "busy_lb_count"), 45**2):
        row = found[(None, *key)]
        assert (row["count1"], row["count2"], row["change_percent"]) == (None, 3 * count, None)
    assert perch("sched", "stats", "diff").count("<Category busy>") == 2


@pytest.mark.parametrize(
    "after",
    [
        [],
        snapshot(200, 1, cpus=(0,)),
        snapshot(200, 1, cpus=(1, 0)),
        snapshot(200, 1, domains=(0, 2)),
        snapshot(200, 1, version=16),
        snapshot(99, 1),
        snapshot(200, 1) * 3,
    ],
    ids=range(7),
)
def test_snapshots_must_match(perch: Perch, after: list[bytes]) -> None:
    write("perf.data", snapshot(100, 0) + after)
    assert "incomplete schedstat snapshots" in perch.refusal("sched", "stats", "report")


def test_other_files(perch: Perch) -> None:
    recording()
    assert "perch sched stats report" in perch.refusal("report")
    os.chown("perf.data", 1234, 1234)
    assert "use -f" in perch.refusal("sched", "stats", "report")
    assert "pcount" in perch("sched", "stats", "report", "-f")
    assert "pcount" in perch("sched", "stats", "diff", "-f", "perf.data", "perf.data")
    recording("future.data", version=18)
    assert "version 18" in perch.refusal("sched", "stats", "report", "-i", "future.data")
    recording("cut.data")
    os.truncate("cut.data", 1000)
    assert "cut short" in perch.refusal("sched", "stats", "report", "-i", "cut.data")
    perch.record("true", output="profile.data")
    assert "stats record" in perch.refusal("sched", "-i", "profile.data", "stats", "report")


@pytest.mark.parametrize("version", [15, 16, 17])
def test_recording(perch: Perch, version: int) -> None:
    recording("known.data", version=version)
    kernel(version)
    perch("sched", "stats", "record", *WORKLOAD, env=PROC)
    assert (Path("meanwhile").read_text(), SWITCH.read_text()) == ("1\n", "0\n")
    assert rows(perch, "report") == rows(perch, "report", "-i", "known.data")
    assert "DOMAIN_CPUS: 0-1,32\n" in perch("sched", "stats", "report")
    kernel(version)
    assert rows(perch, *WORKLOAD, env=PROC) == rows(perch, "report")


def test_the_statistics_go_off_after_a_kill(perch: Perch) -> None:
    kernel()
    workload = f"cp {SWITCH} meanwhile; kill -9 $PPID"
    perch("sched", "stats", "sh", "-c", workload, env=PROC, status=-signal.SIGKILL)
    assert Path("meanwhile").read_text() == "1\n"
    wait_until(lambda: SWITCH.read_text() == "0\n")


def test_options_of_recording(perch: Perch) -> None:
    kernel()
    Path("notes").write_text("mine")
    perch("sched", "stats", "record", "-C", "0", "-o", "notes", "--clobber", *WORKLOAD, env=PROC)
    assert {key[0] for key in rows(perch, "report", "-i", "notes")} == {None, 0}
    assert {key[0] for key in rows(perch, "-C", "0", "true", env=PROC)} == {None, 0}
    perch("sched", "stats", "record", "sh", "-c", "exit 3", env=PROC, status=3)
    perch("sched", "stats", "record", "./missing", env=PROC, status=127)
    assert SWITCH.read_text() == "0\n"
    assert "--output is not for" in perch.refusal("sched", "stats", "-o", "x", "report")
    Path("proc/schedstat").unlink()
    assert "CONFIG_SCHEDSTATS" in perch.run("sched", "stats", "true", env=PROC, status=1).stderr


@pytest.mark.skipif(not HAS_NEWEST_PERF, reason="perf 6.1 has no sched stats")
@pytest.mark.skipif(os.cpu_count() != 2, reason="perf wants the made-up kernel to have its CPUs")
def test_perf_reads_the_same(perch: Perch) -> None:
    def counters(text: str) -> list[str]:
        """perf lets a derived figure wrap around."""
        return [line for line in content(text)[7:] if line[0] != "*"]

    kernel()
    perch("sched", "stats", "record", *WORKLOAD, env=PROC)
    theirs = run("unshare", "-m", PERF, "sched", "stats", "report")
    assert counters(perch("sched", "stats", "report")) == counters(theirs.stdout) != []
    assert theirs.stderr == ""
