"""The tables of sched, lock, kmem, kvm and trace have the same known values in CSV and in JSON."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import pytest

from support import Perch
from synthetic_kernel import AT, kernel_recording, stack
from tracepoints import CLIENT, SERVER, Traced, conversation

MACHINE = ("<", 8, "x86_64")
KALLSYMS = ("--kallsyms", "kallsyms")
US, MS = 10**3, 10**6
Row = dict[str, Any]


def csv_rows(perch: Perch, *words: str) -> list[Row]:
    """Without the cells that are empty."""
    reader = csv.DictReader(io.StringIO(perch(*words, "--csv")), strict=True)
    return [{key: cell for key, cell in row.items() if cell != ""} for row in reader]


def as_csv(row: Row, prefix: str = "") -> Row:
    """What CSV should have for a row of JSON."""
    cells: Row = {}
    for key, value in row.items():
        if isinstance(value, dict) and key != "errors":
            cells |= as_csv(value, f"{key}.")
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            cells[prefix + key] = text
    return cells


def table(perch: Perch, path: str, *words: str) -> list[Row]:
    """The rows at a path such as "slabs.callers" in the JSON, once CSV is seen to agree."""
    rows = json.loads(perch(*words, "--json"))
    for key in path.split("."):
        rows = rows[key]
    assert csv_rows(perch, *words) == [as_csv(row) for row in rows]
    return rows


def durations(*each: int) -> Row:
    total = sum(each)
    return {
        "count": len(each),
        "total_ns": total,
        "min_ns": min(each),
        "mean_ns": total // len(each),
        "max_ns": max(each),
    }


def test_sched_latency(perch: Perch) -> None:
    conversation()
    assert table(perch, "rows", "sched", "latency")[0] == {
        "comm": "server",
        "tid": SERVER,
        "threads": 1,
        "runtime_ns": 300 * MS,
        "switches": 100,
        "delay": {
            "count": 100,
            "total_ns": 50500 * US,
            "mean_ns": 505 * US,
            "max_ns": 1000 * US,
            "max_start_ns": 2001 * MS,
            "p50_ns": 500 * US,
            "p95_ns": 950 * US,
            "p99_ns": 990 * US,
        },
    }


def test_an_unknown_delay(perch: Perch) -> None:
    recording = Traced(["sched:sched_switch"])
    recording.hit("sched_switch", 0, 0, next_pid=7, next_comm='a,"b"')
    recording.write()
    (row,) = table(perch, "rows", "sched", "latency")
    assert (row["comm"], row["switches"], row["delay"]) == ('a,"b"', 1, None)
    assert "avg: - ms | max: - ms" in perch.lines("sched", "latency")[3]


def test_wide_characters_keep_the_columns_aligned(perch: Perch) -> None:
    conversation(names={0: "swapper", SERVER: "sérvér", CLIENT: "client"})
    rows = perch("sched", "latency").splitlines()[4:6]
    assert [row.index("|") for row in rows] == [24, 24]


def test_sched_timehist_and_map(perch: Perch) -> None:
    conversation()
    server = {"comm": "server", "tid": SERVER, "pid": SERVER}
    client = {"comm": "client", "tid": CLIENT, "pid": CLIENT}
    idle = {"comm": "swapper", "tid": 0, "pid": None}
    second_round = ("--time", "1.0205,1.029")
    assert table(perch, "events", "sched", "timehist", "-w", "-t", str(SERVER), *second_round) == [
        {"kind": "wakeup", "time_ns": 1021 * MS, "cpu": 0, "task": server, "by": client},
        {
            "kind": "switch",
            "time_ns": 1024020 * US,
            "cpu": 1,
            "task": server,
            "next": idle,
            "priority": 120,
            "state": "D",
            "wait_ns": 7010 * US,
            "delay_ns": 20 * US,
            "run_ns": 3 * MS,
            "pre_migration_ns": 0,
            "woken_by": client,
            "stack": [],
        },
    ]
    assert table(perch, "events", "sched", "map", "--cpus", "1", *second_round) == [
        {"time_ns": 1021020 * US, "cpu": 1, "task": server},
        {"time_ns": 1024020 * US, "cpu": 1, "task": idle},
    ]


def test_sched_summary(perch: Perch) -> None:
    conversation()
    assert table(perch, "tasks", "sched", "timehist", "-s")[0] == {
        "comm": "client",
        "tid": CLIENT,
        "pid": CLIENT,
        "parent": None,
        "exited": False,
        "switches": 100,
        "run": durations(*[2500 * US] * 100),
        "migrations": 0,
        "sleep_ns": 99 * 7500 * US,
        "iowait_ns": 0,
        "preempt_ns": 0,
        "delay_ns": 100 * 5 * US,
    }
    idle = table(perch, "tasks", "sched", "timehist", "-sI")[1]["idle"]
    assert idle["max_ns"] == 7010 * US


def record_lock_waits() -> None:
    recording = kernel_recording(["lock:contention_begin", "lock:contention_end"], MACHINE)
    recording.comm("porter", 1)
    door = {"lock_addr": 0xD000, "chain": stack("__mutex_lock", "open_door", "read_book")}
    for begin, end in (0, 3000), (4000, 5000):
        recording.hit("contention_begin", begin, 1, flags=32, **door)
        recording.hit("contention_end", end, 1, **door)
    recording.write()


@pytest.mark.parametrize(
    "words, labels",
    [
        ("contention", {"type": "mutex", "stack": ["open_door+0x4"]}),
        ("contention -v", {"type": "mutex", "stack": ["open_door+0x4", "read_book+0x4"]}),
        ("contention -t", {"tid": 1, "comm": "porter"}),
        ("report", {"address": "0xd000", "name": None, "type": "mutex"}),
    ],
)
def test_lock(perch: Perch, words: str, labels: Row) -> None:
    record_lock_waits()
    waits = {"mean_wait_ns": 2 * MS, "total_wait_ns": 4 * MS, "max_wait_ns": 3 * MS}
    assert table(perch, "rows", "lock", *KALLSYMS, *words.split()) == [
        {**labels, "acquired": 2, "contended": 2, **waits, "min_wait_ns": MS}
    ]


@pytest.mark.parametrize(
    "option, key, row",
    [
        ("-t", "threads", {"tid": 1, "comm": "porter"}),
        ("-m", "locks", {"address": "0xd000", "name": None}),
    ],
)
def test_lock_info(perch: Perch, option: str, key: str, row: Row) -> None:
    record_lock_waits()
    assert table(perch, key, "lock", *KALLSYMS, "info", option) == [row]
    for form in "--csv", "--json", "--csv":
        perch("lock", "info", option, form, "--output", "out")
    assert "-t or -m" in perch.refusal("lock", "info", "--csv")


def test_kmem(perch: Perch) -> None:
    recording = kernel_recording(["kmem:kmalloc", "kmem:kfree", "kmem:mm_page_alloc"], MACHINE)
    sizes = {"call_site": AT["open_door"], "bytes_req": 96, "bytes_alloc": 128, "node": -1}
    recording.hit("kmalloc", 0, 1, ptr=0xA000, **sizes)
    recording.hit("kmalloc", 1, 1, ptr=0xB000, **sizes)
    recording.hit("kfree", 2, 1, cpu=1, ptr=0xA000)
    page = {"pfn": 77, "order": 1, "migratetype": 1, "chain": stack("__alloc_pages", "read_book")}
    recording.hit("mm_page_alloc", 3, 1, **page)
    recording.write()
    stat = ("kmem", "stat", *KALLSYMS)
    assert table(perch, "slabs.callers", *stat, "--caller") == [
        {
            "caller": "open_door+0x4",
            "count": 2,
            "bytes": 256,
            "live_count": 1,
            "live_bytes": 128,
            "requested_bytes": 192,
            "freed_on_other_cpus": 1,
        }
    ]
    assert csv_rows(perch, *stat) == csv_rows(perch, *stat, "--caller")
    (live,) = table(perch, "slabs.addresses", *stat, "--alloc", "--live")
    assert live["address"] == "0xb000"
    (row,) = table(perch, "pages.addresses", *stat, "--page", "--alloc")
    known = {"caller": "read_book+0x4", "bytes": 8192, "pfn": 77, "migrate_type": "Movable"}
    assert {key: row[key] for key in known} == known


def test_kvm(perch: Perch) -> None:
    recording = Traced(["kvm:kvm_exit", "kvm:kvm_entry"])
    for exit_time, entry_time, reason in (0, 10, 30), (100, 130, 30), (200, 700, 12):
        recording.hit("kvm_exit", exit_time, 1, exit_reason=reason)
        recording.hit("kvm_entry", entry_time, 1)
    assert table(perch, "rows", "kvm", "stat", "report", "-i", recording.write()) == [
        {"name": "IO", "count": 2, "time": durations(10 * US, 30 * US)},
        {"name": "HLT", "count": 1, "time": durations(500 * US)},
    ]


def record_reads() -> None:
    recording = Traced(["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"])
    recording.comm("app", 100)
    for start, end, result in (0, 250, 64), (1000, 1750, -9):
        recording.hit("sys_enter", start, 100, id=0, args=[5])
        recording.hit("sys_exit", end, 100, id=0, ret=result)
    recording.write()


def test_trace_summary(perch: Perch) -> None:
    record_reads()
    totals = {"events": 4, "minor_faults": 0, "major_faults": 0}
    read = {"name": "read", "count": 2, "errors": {"EBADF": 1}}
    read["time"] = durations(250 * US, 750 * US)
    for mode, thread in ("thread", {"comm": "app", "pid": 100, "tid": 100}), ("total", {}):
        words = ("trace", "-i", "perf.data", "--summary-mode", mode)
        threads = json.loads(perch(*words, "--json"))["threads"]
        assert threads == [{**thread, **totals, "calls": [read]}]
        assert csv_rows(perch, *words) == [as_csv({**thread, **totals, **read, "failures": 1})]


@pytest.mark.parametrize(
    "record, words",
    [
        (record_lock_waits, "lock contention --output"),
        (record_lock_waits, "lock report -t --output"),
        (record_lock_waits, "lock report --output"),
        (record_reads, "trace -i perf.data -o"),
        (record_reads, "trace -i perf.data --summary-mode total -o"),
    ],
)
def test_csv_replaces_an_earlier_csv_file(perch: Perch, record: Any, words: str) -> None:
    record()
    for _ in range(2):
        perch(*words.split(), "table.csv", "--csv")
    assert len(Path("table.csv").read_text().splitlines()) == 2


@pytest.mark.parametrize(
    "words, named",
    [
        ("sched latency -H", "histogram"),
        ("sched timehist -S", "with-summary"),
        ("sched map --json", "json"),
        ("sched map --compact", "compact"),
        ("stat -r 2 --table", "table"),
        ("lock contention -x ,", "field-separator"),
        ("kmem stat --slab --page", "one table"),
        ("kmem stat --caller --alloc", "one table"),
        ("kvm stat report --json", "json"),
        ("trace -i perf.data -S", "with-summary"),
    ],
)
def test_csv_refuses_what_it_cannot_hold(perch: Perch, words: str, named: str) -> None:
    conversation()
    message = perch.refusal(*words.split(), "--csv", *["true"] * words.startswith("stat"))
    assert "--csv" in message and named in message
