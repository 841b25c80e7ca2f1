"""mem with hardware's samples: the choice of events, and recordings with known contents."""

import itertools
import json
import os
import random
import re
from pathlib import Path

import pytest

import accesses as a
from accesses import CODE, HEAP, HITM, L1, L3, LOAD, NO_SNOOP, STORE, operation
from machines import AMD_CORE, INTEL_CORE, attrs, code, describe, pmu
from support import (
    HAS_NEWEST_PERF,
    PERF,
    content,
    corpus_file,
    newest_perf,
    run,
    x86_only,
)
from tracers import feed, simulated

LOADS = {"mem-loads": "event=0xcd,umask=0x1,ldlat=3"}
STORES = {"mem-stores": "event=0xd0,umask=0x82"}
LEADER = {"mem-loads-aux": "event=0x03,umask=0x82"}
IBS = {"cnt_ctl": "config:19", "swfilt": "config2:0", "ldlat": "config1:0-11"}
SPE = {
    "ts_enable": "config:0",
    "pa_enable": "config:1",
    "load_filter": "config:33",
    "store_filter": "config:34",
    "min_latency": "config2:0-11",
}
MACHINES = {
    "skylake": {"cpu": pmu(4, INTEL_CORE, LOADS | STORES)},
    "sapphire": {"cpu": pmu(4, INTEL_CORE, LOADS | STORES | LEADER)},
    "hybrid": {
        "cpu_core": pmu(4, INTEL_CORE, LOADS | STORES | LEADER, cpus="0"),
        "cpu_atom": pmu(10, INTEL_CORE, LOADS | STORES, cpus="1"),
    },
    "zen4": {"cpu": pmu(4, AMD_CORE), "ibs_op": pmu(11, IBS)},
    "zen5": {"cpu": pmu(4, AMD_CORE), "ibs_op": pmu(11, IBS, **{"caps/ldlat": 1})},
    "neoverse": {"arm_spe_0": pmu(77, SPE, cpumask="0-1")},
    "cloud": {},
}
SPE_START = "arm_spe_0/ts_enable=1,pa_enable=1,"


def machine(name):
    return describe(name, "none", MACHINES[name])


def tried(perch, name, words, **options):
    return perch.run(*words.split(), "-v", "--dry-run", "true", env=machine(name), **options).stderr


@pytest.mark.parametrize(
    "name, words, events",
    [
        ("skylake", "mem record", "cpu/mem-loads,ldlat=30/P cpu/mem-stores/P"),
        ("skylake", "mem -t load record --ldlat 70", "cpu/mem-loads,ldlat=70/P"),
        ("skylake", "mem record -t store", "cpu/mem-stores/P"),
        ("skylake", "c2c record -l 9 -e ldlat-loads", "cpu/mem-loads,ldlat=9/P"),
        ("skylake", "mem record -e cpu/mem-loads,ldlat=5/p", "cpu/mem-loads,ldlat=5/p"),
        (
            "sapphire",
            "c2c record",
            "{cpu/mem-loads-aux/,cpu/mem-loads,ldlat=30/}:P cpu/mem-stores/P",
        ),
        (
            "hybrid",
            "mem record",
            "{cpu_core/mem-loads-aux/,cpu_core/mem-loads,ldlat=30/}:P,cpu_atom/mem-loads,ldlat=30/P"
            " cpu_core/mem-stores/P,cpu_atom/mem-stores/P",
        ),
        ("zen4", "mem record", "ibs_op//"),
        ("zen4", "mem record -t load -U", "ibs_op/swfilt=1/"),
        ("zen5", "c2c record --ldlat 256", "ibs_op/ldlat=256/"),
        ("neoverse", "mem record", SPE_START + "load_filter=1,store_filter=1,min_latency=30/"),
        ("neoverse", "mem record -t load", SPE_START + "load_filter=1,min_latency=30/"),
        ("neoverse", "c2c record -e spe-store", SPE_START + "store_filter=1/"),
        pytest.param("cloud", "c2c record", "cpu-clock:u", marks=x86_only),
        pytest.param("skylake", "mem record -e estimate", "cpu-clock:u", marks=x86_only),
    ],
)
def test_the_choice_of_events(perch, name, words, events):
    told = tried(perch, name, words)
    assert re.findall(r"recording -e (\S+)", told) == events.split()
    for _, _, attr in attrs(told):
        assert all(field in attr["sample_type"] for field in ("ADDR", "DATA_SRC", "WEIGHT", "CPU"))


def test_options_reach_the_events(perch):
    told = tried(perch, "sapphire", "mem -p record --data-page-size -K -C 1 -c 5003 --ldlat 64")
    leader, loads, stores = attrs(told)
    assert [leader[1], loads[1], stores[1]] == [False, True, False]
    assert code(loads[2]) == (4, 0x1CD, 64) and loads[2]["exclude_user"] == "1"
    assert all(field in stores[2]["sample_type"] for field in ("PHYS_ADDR", "DATA_PAGE_SIZE"))
    assert "5003" in told
    assert "PHYS_ADDR" not in tried(perch, "skylake", f"mem record -p {os.getpid()}")
    assert "CALLCHAIN" in tried(perch, "skylake", "c2c record -u -- -g")
    listed = perch("c2c", "record", "-e", "list", env=machine("sapphire"))
    assert re.findall(r"(?m)^(\S+) *: available", listed)[:2] == ["ldlat-loads", "ldlat-stores"]


@pytest.mark.parametrize(
    "name, words, cause",
    [
        ("zen5", "mem record --ldlat 30", "from 128 to 2048"),
        ("neoverse", "mem record -g", "cannot be recorded with stacks"),
        ("neoverse", "mem record -F 99", "use -c"),
        ("skylake", "mem record -t fetch", "fetch"),
        pytest.param("cloud", "mem record -K", "only those of user code", marks=x86_only),
    ],
)
def test_what_cannot_be_recorded(perch, name, words, cause):
    assert cause in tried(perch, name, words, status=(1, 2))


PEBS = [
    (100, 0x10, 0x00, 500, LOAD | L3 | HITM | a.TLB_HIT | a.LOCKED),
    (101, 0x20, 0x48, 150, LOAD | a.RAM | NO_SNOOP | a.TLB_MISS | a.BLOCKED_BY_DATA),
    (101, 0x20, 0x48, 150, LOAD | a.RAM | NO_SNOOP | a.TLB_MISS | a.BLOCKED_BY_DATA),
    (100, 0x30, 0x80, 199, LOAD | a.REMOTE_CACHE | HITM),
    (100, 0x40, 0x88, 0, STORE | L1),
]
IBS_SAMPLES = [
    (100, 0x10, 0x00, 90, LOAD | a.NEIGHBOUR | HITM | a.TLB_HIT),
    (101, 0x20, 0x08, 9, LOAD | L1 | a.TLB_HIT),
    (101, 0x30, 0x10, 0, a.UNKNOWN),
]


def table(text):
    """The cells of a report that has semicolons between them."""
    return [[cell.strip() for cell in line.split(";")] for line in content(text)]


def report(perch, *words):
    return table(perch("mem", "report", "-x", ";", *words))


def write_sampled(name, samples, order="<"):
    a.sampled(name, samples, order).write()


@pytest.mark.threaded
@pytest.mark.parametrize("order", "<>")
def test_rows_are_weighed_by_latency(perch, order):
    write_sampled("cpu/mem-loads/P", PEBS, order)
    rows = report(perch)
    assert [row[:4] + row[6:12] for row in rows] == [
        [
            "50.00%",
            "1",
            "500",
            "L3 hit",
            f"[.] {HEAP:#018x}",
            "anon",
            "HitM",
            "L1 hit",
            "Yes",
            "N/A",
        ],
        [
            "30.00%",
            "2",
            "150",
            "RAM hit",
            f"[.] {HEAP + 0x48:#018x}",
            "anon",
            "None",
            "L2 miss",
            "No",
            "Data",
        ],
        [
            "19.90%",
            "1",
            "199",
            "Remote Any cache hit",
            f"[.] {HEAP + 0x80:#018x}",
            "anon",
            "HitM",
            "N/A",
            "No",
            "N/A",
        ],
        [
            "0.10%",
            "1",
            "0",
            "L1 hit",
            f"[.] {HEAP + 0x88:#018x}",
            "anon",
            "N/A",
            "N/A",
            "No",
            "N/A",
        ],
    ]
    assert "# Total weight : 1000\n" in perch("mem", "report")
    assert table(perch("report", "--mem-mode", "-n", "-t", ";")) == rows
    assert report(perch, "-C", "1", "-s", "weight,data") == [["100.00%", "2", "300", "[heap]"]]
    assert report(perch, "-t", "store", "-s", "op") == [["100.00%", "1", "STORE"]]
    assert report(perch, "-p", "--data-page-size")[0][-2:] == ["[.] 0x0000000000005000", "4K"]
    chosen = report(perch, "-s", "op", "-p", "--data-page-size")
    assert chosen == report(perch, "-s", "op,phys_daddr,data_page_size")
    # Without --mem-mode, samples keep their periods.
    assert perch.lines("report", "-s", "op") == ["80.00% LOAD", "20.00% STORE"]


def test_the_dump(perch):
    write_sampled("cpu/mem-loads/P", PEBS)
    lines = perch("mem", "--phys-data", "report", "-D", "--data-page-size", "-x", ",").splitlines()
    assert lines[0] == "# PID, TID, IP, ADDR, PHYS ADDR, DATA PAGE SIZE, LOCAL WEIGHT, DSRC, SYMBOL"
    assert lines[2] == f"100,101,0x400020,{HEAP + 0x48:#x},0x5048,4K,150,{PEBS[1][4]:#x},/app:???"
    assert len(lines) == 6 and len(perch.lines("mem", "-D", "-C", "1", "report")) == 2


def perfs_rows(*words):
    """perf's rows, without an empty column that it sometimes adds."""
    text = run(
        "unshare", "-m", PERF, "report", "--mem-mode", "-n", "-f", "--stdio", "-t", ";", *words
    ).stdout
    return [[cell for cell in row if cell != "- -"] for row in table(text)]


KEYS = "local_weight,mem,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked"


@newest_perf
@pytest.mark.parametrize("name, samples", [("cpu/mem-loads/P", PEBS), ("ibs_op//", IBS_SAMPLES)])
def test_perf_has_the_same_rows(perch, name, samples):
    write_sampled(name, samples)
    keys = ["-i", "perf.data", "-s", KEYS + ",phys_daddr,data_page_size"]
    assert report(perch, *keys) == perfs_rows(*keys)


def test_a_real_pebs_recording(perch):
    path = corpus_file("mem-pebs-ldlat-skx.data")
    # Debian's perf has older words for the levels.
    keys = ["-i", path, "-s", KEYS if HAS_NEWEST_PERF else KEYS.replace("mem,", "")]
    rows = report(perch, "-f", *keys)
    # Else perf names the recorded kernel's addresses from the running one.
    judged = perfs_rows("--kallsyms", "/dev/null", *keys)
    assert len(rows) == 14 and sorted(rows) == sorted(judged)


def test_recordings_without_accesses_are_refused(perch):
    a.start(a.Recording()).write()
    assert "perch mem record" in perch.refusal("mem", "report")
    assert "perch mem record" in perch.refusal("mem", "report", "-D")
    assert "perch mem record" in perch.refusal("report", "-s", "symbol_daddr")
    assert "perch c2c record" in perch.refusal("c2c", "report")
    assert "give a subcommand" in perch.refusal("mem", "-p")


L1_HIT, L1_MISS, TLB, WALK, LAST_LEVEL, LAST_LEVEL_MISS = 4, 12, 16, 48, 256, 768
KERNEL = 0xFFFF800000001000


def write_traced(version=2, is_wide=True):
    """Thread 100 has CPU 0 until 1,500 ns, and then 101 has. CPU 1's packets name their thread."""
    recording = a.traced(version)

    def switch_to(tid, time):
        if is_wide:
            recording.side(
                a.SWITCH_WIDE, recording.pack("ii", 100, tid), a.LEAVING, cpu=0, time=time
            )
        else:
            recording.side(a.SWITCH, b"", tid=tid, cpu=0, time=time)

    switch_to(100, 1001)
    a.add_packets(
        recording,
        0,
        operation(
            CODE + 0x10,
            HEAP,
            latency=400,
            events=L1_MISS | WALK,
            origin=9,
            ticks=10,
            physical=0x9000,
        )
        + operation(CODE + 0x14, ticks=20)
        + operation(CODE + 0x20, HEAP + 8, True, 50, L1_HIT | TLB, ticks=60),
    )
    recording.round()
    # A switch may come after the packets that need it.
    switch_to(101, 1500)
    a.add_packets(
        recording,
        1,
        operation(
            CODE + 0x30,
            HEAP + 64 | 5 << 56,
            latency=300,
            events=L1_MISS | LAST_LEVEL_MISS | TLB,
            origin=14,
            tid=101,
            ticks=30,
        )
        + operation(
            KERNEL, KERNEL + 0x800, latency=250, events=L1_HIT | TLB, origin=0, tid=100, ticks=70
        ),
    )
    recording.round()
    recording.write()
    return recording


@pytest.mark.threaded
@pytest.mark.parametrize("version, is_wide", [(1, False), (2, True)])
def test_spe_packets_become_samples(perch, version, is_wide):
    recording = write_traced(version, is_wide)
    expected = [
        f"100/100 [000] 0.000001100: {HEAP:x} 400 400010",
        "100/100 [000] 0.000001200: 0 0 400014",
        f"100/101 [001] 0.000001300: {HEAP + 64:x} 300 400030",
        f"100/101 [000] 0.000001600: {HEAP + 8:x} 50 400020",
        f"100/100 [001] 0.000001700: {KERNEL + 0x800:x} 250 {KERNEL:x}",
    ]
    script = ["script", "--ns", "-F", "pid,tid,cpu,time,addr,weight,ip"]
    assert perch.lines(*script) == perch.lines(*script, input=recording.as_pipe()) == expected
    assert report(perch, "-s", "op,mem,snoop,tlb,phys_daddr") == [
        ["40.00%", "1", "LOAD", "L2 hit", "Peer", "Walker miss", "[.] 0x0000000000009000"],
        ["30.00%", "1", "LOAD", "RAM hit", "None", "Walker hit", "[.] 0x0000000000000000"],
        ["25.00%", "1", "LOAD", "L1 hit", "None", "Walker hit", "[k] 0x0000000000000000"],
        ["5.00%", "1", "STORE", "N/A", "N/A", "Walker hit", "[.] 0x0000000000000000"],
    ]
    lines = json.loads(perch("c2c", "report", "--json"))["lines"]
    assert [(line["sharing"], line["peer"]) for line in lines] == [("false", 1)]
    skipped = perch.run(*script, "--no-itrace")
    assert skipped.stdout == "" and "hardware trace (AUX)" in skipped.stderr


def perfs_operations(*words):
    return content(
        run("unshare", "-m", PERF, "script", "--itrace=M", "-i", "perf.data", *words).stdout
    )


@newest_perf
@pytest.mark.parametrize("core", [a.NEOVERSE_N1, 0x461F0010])
def test_perf_decodes_the_same_operations(perch, core):
    recording = a.traced()
    recording.features[a.CPU_ID] = recording.string(hex(core))
    recording.records = [
        record.replace(recording.words([a.NEOVERSE_N1]), recording.words([core]))
        for record in recording.records
    ]
    kinds = itertools.product(
        [False, True],
        [0, *range(8, 15)],
        [L1_HIT | TLB, L1_MISS | WALK, L1_MISS | LAST_LEVEL, L1_MISS | LAST_LEVEL_MISS],
    )
    a.add_packets(
        recording,
        0,
        b"".join(
            operation(CODE + 4 * n, HEAP + n, stores, n, events, origin, 100 + n % 2, n, 0x9000 + n)
            for n, (stores, origin, events) in enumerate(kinds, 1)
        ),
    )
    recording.write()
    fields = ["--ns", "-F", "tid,cpu,time,addr,data_src,weight,ip,phys_addr"]

    def words(lines):
        """The source is compared in words."""
        return [re.sub(r"\w+ \|OP", "|OP", line).replace("N/A or ", "") for line in lines]

    ours = words(perch.lines("script", *fields))
    assert len(ours) == 64 and ours == words(perfs_operations(*fields))


def test_damaged_packets_are_counted(perch):
    good = operation(CODE, HEAP, latency=9, tid=100, ticks=1)
    recording = a.traced()
    a.add_packets(recording, 0, good + b"\xff" * 9 + good + good[:5])
    recording.side(a.AUX, recording.words([0, 0, 1]))
    recording.write()
    result = perch.run("mem", "report", "-s", "op")
    assert content(result.stdout) == ["100.00% 2 LOAD"]
    assert "2 runs of Arm SPE packets" in result.stderr and "trace was lost 1 time" in result.stderr
    noise = random.Random(7)
    recording = a.traced()
    for cpu in 0, -1, 2**31 - 1:
        a.add_packets(
            recording, cpu, bytes(noise.choice([noise.randrange(256), *good]) for _ in range(50000))
        )
    Path("perf.data").write_bytes(recording.as_file())
    assert "could not be decoded" in perch.run("c2c", "report", "--show-all").stderr


@pytest.mark.parametrize("options", [["-m", "16"], ["-z"], ["--per-thread"]])
def test_spe_is_recorded_through_the_aux_area(perch, options):
    packets = [
        operation(CODE, HEAP + 8 * n, latency=n, origin=0, tid=1, ticks=n + 1).rjust(64, b"\0")
        for n in range(3000)
    ]
    workload = ["sh", "-c", feed(b"".join(packets))]
    env = {**simulated(perch, "spe", MACHINES["neoverse"]), "PERF_CPUID": hex(a.NEOVERSE_N1)}
    assert "(3000 samples)" in perch.run("mem", "record", *options, *workload, env=env).stderr
    expected = [f"{HEAP + 8 * n:x} {n}" for n in range(3000)]
    assert perch.lines("script", "-F", "addr,weight") == expected
    assert "/libc.so" in perch("buildid-list")
    # perf cannot read packets that name a thread, but are of no one CPU.
    if HAS_NEWEST_PERF and "--per-thread" not in options:
        assert perfs_operations("-F", "addr,weight") == expected


def test_breakdowns_by_cache_memory_and_tlb(perch):
    """As columns they divide a row's latency, and as sort keys they make rows."""
    a.sampled(
        "cpu/mem-loads/P",
        [
            (100, 0x10, 0, 10, a.LOAD | a.L1 | a.TLB_HIT),
            (100, 0x10, 0, 30, a.LOAD | (2 | 64) << 5 | a.TLB_HIT),  # L3, as older kernels say it
            (100, 0x20, 0, 60, a.LOAD | a.RAM | a.TLB_MISS),
        ],
    ).write()

    def rows(*words):
        return perch.lines("mem", "report", *words)

    assert rows("-F", "cache") == ["10.00% 0.00% 0.00% 0.00% 30.00% 0.00% 60.00%"]
    assert rows("-F", "memory") == ["60.00% 0.00% 0.00% 0.00% 0.00% 0.00% 40.00%"]
    assert rows("-F", "dtlb") == ["40.00% 0.00% 0.00% 60.00% 0.00%"]
    assert rows("-s", "cache,dtlb") == [
        "60.00% 1 Other Miss",
        "30.00% 1 L3 L1-Hit",
        "10.00% 1 L1 L1-Hit",
    ]
    assert rows("-s", "symbol_iaddr") == [
        f"60.00% 1 [.] {0x20:#018x}",
        f"40.00% 2 [.] {0x10:#018x}",
    ]
