"""Recording Intel PT and CoreSight, from a simulated driver."""

import os
import random
import re
import signal
import struct
from pathlib import Path

import pytest

import tracers as t
from machines import attrs, describe, pmu
from support import HAS_NEWEST_PERF, PERF, build_id, corpus_file, run, wait_until, x86_only
from tracers import AUX, AUXTRACE, AUXTRACE_INFO, bodies, feed, simulated, words

PERFS = ["perf", PERF] if HAS_NEWEST_PERF else ["perf"]
EVENT = {"pt": "intel_pt//u", "etm": "cs_etm//u", "trbe": "cs_etm//u"}
K = 1024

pytestmark = pytest.mark.skipif(
    not {0, 1} <= os.sched_getaffinity(0) or os.sysconf("SC_PAGESIZE") != 4096,
    reason="the simulated machine has CPUs 0 and 1, and pages of 4 KiB",
)


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def record(perch, kind, options, script="", pmus=None, **settings):
    env = simulated(perch, kind, pmus, **settings)
    return perch.run("record", "-e", EVENT[kind], *options.split(), "sh", "-c", script, env=env)


def joined(chunks):
    """The chunks' bytes, which must have no gaps."""
    ends = [chunk.offset + len(chunk.data) for chunk in chunks]
    assert [chunk.offset for chunk in chunks] == [0, *ends[:-1]]
    return b"".join(chunk.data for chunk in chunks)


def plan(perch, pmus, *options, **expected):
    env = describe("sys", "none", pmus)
    return perch.run("record", "-v", "--dry-run", *options, "true", env=env, **expected).stderr


def config(perch, pmus, *options):
    return int(attrs(plan(perch, pmus, *options))[0][2].get("config", "0"), 0)


@pytest.mark.parametrize(
    "kind, options", [("pt", "-m ,4"), ("pt", "-m 8,256K -z"), ("etm", "-m 256K"), ("pt", "")]
)
def test_each_cpus_bytes_come_out_once_and_in_order(perch, kind, options):
    sent = [noise(700 * K, cpu) for cpu in (0, 1)]
    script = feed(sent[0][: 100 * K]) + feed(sent[1], "trace.1") + feed(sent[0][100 * K :])
    assert "1.367 MB of trace" in record(perch, kind, options, script).stderr
    chunks = bodies(AUXTRACE)
    assert [joined([c for c in chunks if c.cpu == c.index == cpu]) for cpu in (0, 1)] == sent
    # A decoder of CoreSight looks for the data of each AUX record within one AUXTRACE record.
    described = sorted(struct.unpack_from("2Q", body) for body in bodies(AUX))
    assert described == sorted((chunk.offset, len(chunk.data)) for chunk in chunks)


def test_padding_is_not_counted_in_offsets(perch):
    script = "echo $$; " + feed(b"a" * 13) + "sleep 0.05; " + feed(b"b" * 8)
    pid = int(record(perch, "pt", "--per-thread", script).stdout)
    assert [(c.offset, c.index, c.tid, c.cpu, c.data) for c in bodies(AUXTRACE)] == [
        (0, 0, pid, -1, b"a" * 13 + bytes(3)),
        (13, 0, pid, -1, b"b" * 8),
    ]
    assert {tuple(words(body)[2::4]) for body in bodies(t.ID_INDEX)} == {(0, 0)}


def test_a_whole_cpus_trace_is_of_no_thread(perch):
    """The namespace and the mock keep other processes out of it."""
    command = [perch.path, "record", "-e", "intel_pt//u", "-C", "1", "sh", "-c", feed(b"a" * 16)]
    run("unshare", "-pf", "--mount-proc", *command, env=simulated(perch, "pt"))
    assert [(c.index, c.tid, c.cpu, c.data) for c in bodies(AUXTRACE)] == [(1, -1, 1, b"a" * 16)]
    switches, snapshot, per_cpu = words(bodies(AUXTRACE_INFO)[0])[8:11]
    assert (switches, snapshot, per_cpu) == (3, 0, 1)


def test_a_trace_resumes_after_its_area_was_full(perch):
    room, lost = 16 * K - 16, 1600
    sent = noise(3 * (room + lost) + 800)
    said = record(perch, "pt", "-m ,16K", feed(sent), hurries=1).stderr
    kept = [sent[at : at + room] for at in range(0, len(sent), room + lost)]
    assert joined(bodies(AUXTRACE)) == b"".join(kept)
    assert "trace was lost 3 times" in said and "lost 3 times" in perch.run("script").stderr


def test_a_disabled_trace_stays_off(perch):
    os.mkfifo("ctl")
    os.mkfifo("ack")
    told = "echo {} >ctl; read reply <ack; ".format
    Path("late").write_bytes(b"x" * 16)
    script = feed(b"a" * 16) + told("disable") + "ln late trace; " + told("snapshot") * 3
    record(perch, "pt", "--control fifo:ctl,ack -Se", script)
    assert joined(bodies(AUXTRACE)) == b"a" * 16 and Path("trace").exists()


def test_an_area_shrinks_to_what_may_be_locked(perch):
    record(perch, "pt", "-Se", feed(noise(200 * K)), most=64 * K)
    assert [chunk.data for chunk in bodies(AUXTRACE)] == [noise(200 * K)[-64 * K :]]
    env = simulated(perch, "pt", most=64 * K)
    refusal = perch.run("record", "-e", "intel_pt//u", "-m", ",1M", "true", env=env, status=1)
    assert "locked memory" in refusal.stderr


def test_max_size_cuts_no_chunk(perch):
    sent = noise(4096 * K)
    said = record(perch, "pt", "-m ,1M --max-size 400K", feed(sent) + "sleep 60").stderr
    assert "--max-size" in said and joined(bodies(AUXTRACE)) == sent[: 768 * K - 16]


@pytest.mark.parametrize("kind", ["pt", "etm"])
def test_snapshots_have_the_latest_bytes_once(perch, kind):
    os.mkfifo("ctl")
    os.mkfifo("ack")
    area = 128 * K
    sizes = [4000, 0, area - 16, 100 * K, area, 3 * area + 48, area + 4000, 320]
    parts = [noise(size, seed) for seed, size in enumerate(sizes)]
    snapshot = "echo snapshot >ctl; read reply <ack; "
    script = snapshot.join(feed(part) for part in parts)
    record(perch, kind, "--control fifo:ctl,ack -m ,128K --snapshot=e", script)
    chunks, parts = bodies(AUXTRACE), [part for part in parts if part]
    assert [chunk.data for chunk in chunks] == [part[-area:] for part in parts]
    gaps = [b.offset - a.offset - len(a.data) for a, b in zip(chunks, chunks[1:])]
    assert [gap > 0 for gap in gaps] == [False, False, kind == "pt", True, True, False]
    assert min(gaps) == 0


@pytest.mark.parametrize("kind", ["pt", "etm"])
def test_a_signal_takes_a_snapshot_of_the_size_given(perch, kind):
    script = feed(noise(50 * K)) + "touch fed; sleep 60"
    command = ["record", "-e", EVENT[kind], "-S0x1400", "sh", "-c", script]
    with perch.background(*command, env=simulated(perch, kind)) as recorder:
        wait_until(Path("fed").exists)
        assert not bodies(AUXTRACE)
        recorder.send_signal(signal.SIGUSR2)
        recorder.send_signal(signal.SIGTERM)
        recorder.wait()
    assert [chunk.data for chunk in bodies(AUXTRACE)] == [noise(50 * K)[-5 * K :]]
    assert "no snapshot was taken" in record(perch, kind, "-S", feed(noise(K))).stderr
    assert not bodies(AUXTRACE)


@pytest.mark.parametrize(
    "terms, options, warns",
    [
        ("", "-S16K", True),
        ("", "-S -m ,8K", True),
        ("", "-S", False),
        ("psb_period=0", "-S4K", False),
    ],
)
def test_a_snapshot_needs_room_for_a_psb(perch, terms, options, warns):
    said = plan(perch, t.intel_pt(), "-e", f"intel_pt/{terms}/u", *options.split())
    assert ("decoding can start only every 16 KiB" in said) == warns == ("warning" in said)


def test_each_file_of_a_series_has_its_snapshot_and_the_trace_ids(perch):
    os.mkfifo("ctl")
    os.mkfifo("ack")
    script = feed(b"a" * 32) + "echo snapshot >ctl; read reply <ack; " + feed(b"b" * 32)
    record(perch, "etm", "--control fifo:ctl,ack -Se --switch-output", script, trace_ids=1)
    files = sorted(Path().glob("perf.data.2*"))
    assert [[c.data for c in bodies(AUXTRACE, file)] for file in files] == [
        [b"a" * 32],
        [b"b" * 32],
    ]
    assert [[words(body)[0] for body in bodies(t.HW_ID, file)] for file in files] == [[0x40]] * 2


@pytest.mark.parametrize(
    "caps, terms, expected",
    [
        (t.SKYLAKE, "", 0x300E601),  # as in the public recording from such a processor
        (t.SKYLAKE, "cyc,cyc_thresh=2,noretcomp", 0x310EE03),
        (t.SKYLAKE, "tsc=0,branch=0,psb_period=0,mtc_period=9", 0x24201),
        (t.SKYLAKE, "pt=0", 0x300E601),
        (t.SKYLAKE, "config=0x400", 0x400),
        ({**t.SKYLAKE, "mtc_periods": 30, "psb_periods": 7}, "", 0x2012601),
        (dict(mtc=0, mtc_periods=0, psb_cyc=0), "", 0x2401),
    ],
)
def test_intel_pts_config_follows_the_processor(perch, caps, terms, expected):
    assert config(perch, t.intel_pt(caps), "-e", f"intel_pt/{terms}/u") == expected


@pytest.mark.parametrize(
    "options, message",
    [
        ("-e intel_pt/mtc_period=4/", "mtc_period=4 (it can have 0, 3, 6, 9)"),
        ("-e intel_pt/psb_period=6/", "psb_period=6 (it can have 0, 1, 2, 3, 4, 5)"),
        ("-e intel_pt/ptw/", "lacks the term 'ptw'"),
        ("-e intel_pt/period=5/,cs", "a period or a frequency"),
        ("-e intel_pt// -F 99", "a period or a frequency"),
        ("-e intel_pt// -g", "--itrace=g"),
        ("-e intel_pt// -b", "--itrace=l"),
        ("-e intel_pt// -d", "options that add to samples"),
        ("-e intel_pt// --no-timestamp", "--no-timestamp"),
        ("-e intel_pt// --overwrite", "--overwrite"),
        ("-e intel_pt// -k tai", "--clockid"),
        ("-e intel_pt// -k monotonic", "--clockid"),
        ("-e intel_pt//u,intel_pt//k", "holds one trace"),
        ("-e arm_spe//,cs_etm//", "holds one trace"),
        ("-e arm_spe// -S", "with --snapshot"),
        ("-e cs -S", "--snapshot needs a hardware trace"),
        ("-e cs -m 8,8", "-m needs a hardware trace"),
        ("-e intel_pt// -S1M -m ,64K", "larger than the AUX area"),
        ("-e intel_pt// -Sx", "is not e, a size"),
        ("-e intel_pt// -m 8,", "is not a number of pages"),
        ("-e intel_pt// --exclude-perf", "cannot be filtered"),
        ("-e intel_pt/@tmc_etr0/", "except for a sink"),
        (
            "-e cs_etm/@tmc_etr9/",
            "no sink 'tmc_etr9' (leave it to the kernel, or choose from tmc_etf0",
        ),
        ("-e cs_etm/timestamp/", "CPU 1 lacks the term 'timestamp'"),
    ],
)
def test_what_cannot_be_traced_is_refused_by_name(perch, options, message):
    pmus = t.intel_pt() | t.cs_etm([t.ETM4, t.ETM3]) | {"arm_spe_0": pmu(36, cpumask="0-1")}
    assert message in plan(perch, pmus, *options.split(), status=(1, 2))


@pytest.mark.parametrize("command, advice", [("stat", "has no count"), ("top", "shown live")])
def test_a_trace_is_only_for_record(perch, command, advice):
    words = [command, "-e", "intel_pt//u", "-p", os.getpid()]
    assert advice in perch.run(*words, env=simulated(perch, "pt"), status=1).stderr


def test_options_for_samples_apply_to_the_other_events(perch):
    spin = "i=0; while test $i -lt 30000; do i=$((i+1)); done; "
    record(perch, "pt", "-e cpu-clock:u -F 999 -g --switch-events", spin + feed(bytes(64)))
    traced, clock, dummy = (attr for _, _, attr in attrs(perch("evlist", "-v")))
    assert traced["sample_type"] == dummy["sample_type"] == "IP|TID|TIME|CPU|IDENTIFIER"
    assert "CALLCHAIN" in clock["sample_type"] and clock["sample_freq"] == "999"
    assert ["context_switch" in attr for attr in (traced, clock, dummy)] == [False, False, True]
    assert "__libc_start_main" in perch("script", "--no-itrace")


def test_a_trace_of_the_kernel_has_its_text_pokes(perch):
    perch("record", "-N", "-e", "intel_pt//", "true", env=simulated(perch, "pt"))
    events = [attr for _, _, attr in attrs(perch("evlist", "-v"))]
    assert [("text_poke" in attr, "ksymbol" in attr) for attr in events] == [
        (False, False),
        (False, False),
        (True, True),
    ]
    assert "inherit" not in events[2] and "[kernel.kallsyms]" in perch("buildid-list")


def test_intel_pt_is_described_as_in_a_real_recording(perch):
    """That one is from a processor with these capabilities, and has every CPU's switches."""
    real = corpus_file("intel-pt-4.14.data")
    pmus = t.intel_pt()
    pmus["intel_pt"] |= dict(max_nonturbo_ratio=12, tsc_art_ratio="100:2")
    record(perch, "pt", "", pmus=pmus)
    ours, theirs = (words(bodies(AUXTRACE_INFO, path)[0]) for path in ("perf.data", real))
    assert ours[:2] == [1, t.TRACE_TYPE] and ours[2:5] == words(bodies(t.TIME_CONV)[0])[:3]
    assert ours[5:] == [*theirs[5:8], 2, *theirs[9:], 0]
    ours, theirs = (attrs(perch("evlist", "-v", "-i", p))[0][2] for p in ("perf.data", real))
    keys = "config sample_freq sample_type freq disabled inherit enable_on_exec".split()
    assert [ours.get(key) for key in keys] == [theirs.get(key) for key in keys]


@x86_only
@pytest.mark.parametrize("caps", [t.SKYLAKE, {**t.SKYLAKE, "mtc_periods": 30}, dict(mtc=0)])
def test_intel_pts_config_is_perfs(perch, caps):
    env = {**simulated(perch, "pt", t.intel_pt(caps)), "PERF_CPUID": "GenuineIntel-6-55-4"}
    said = run(PERF, "stat", "-vv", "-e", "intel_pt/noretcomp/u", "true", env=env).stderr
    theirs = int(re.search(r"(?m)^  config +(\w+)", said)[1], 0)
    assert config(perch, t.intel_pt(caps), "-e", "intel_pt/noretcomp/u") == theirs


BRANCHING = r"""
#include <stdio.h>
#include <time.h>
#include <unistd.h>
__asm__("from: jmp to\n nop\n to: ret\n .type from, @function\n .size from, 3\n"
        ".type to, @function\n .size to, 1");
extern char from[];
int main(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    /* PSB, TSC, MODE.Exec, PSBEND, TIP.PGE, TIP.PGD */
    const unsigned long long now = time.tv_sec * 1000000000ULL + time.tv_nsec, start = (long)from;
    for (int i = 0; i < 8; i++)
        fputs("\x02\x82", stdout);
    putchar(0x19);
    fwrite(&now, 7, 1, stdout);
    fputs("\x99\x01\x02\x23\x71", stdout);
    fwrite(&start, 6, 1, stdout);
    putchar(0x01);
    fclose(stdout);
    rename("written", "trace");
    while (access("trace", F_OK) == 0)
        usleep(1000);
}
"""


@x86_only
@pytest.mark.parametrize("options", ["", "--per-thread", "-z", "-Se", "-o -"])
def test_perch_and_perf_decode_a_programs_branch(perch, options):
    Path("app.c").write_text(BRANCHING)
    perch.compile("app", "app.c")
    command = (
        f"taskset -c 0 {perch.path} record -e intel_pt//u {options} sh -c 'exec ./app >written'"
    )
    run(
        "sh", "-c", command + (" >perf.data" if "-o" in options else ""), env=simulated(perch, "pt")
    )
    Path("app").unlink()
    piped = {"input": Path("perf.data").read_bytes()} if "-o" in options else {}
    source = ["-i", "-" if piped else "perf.data"]
    for tool in (perch.path, *PERFS):
        decoded = run(tool, "script", *source, "--itrace=be", "-F", "comm,ip,sym,addr", **piped)
        assert re.search(r"app +\w+ from => +\w+ to\n", decoded.stdout), decoded.stdout
        assert "error" not in decoded.stdout and (piped or decoded.stderr == "")
    for perf in PERFS:
        assert "TIP.PGE" in run(perf, "report", "-D", *source, **piped).stdout


@pytest.mark.parametrize(
    "units, options, expected",
    [
        ([t.ETM4, t.ETE], [], 1 << 28 | 1 << 15),
        ([t.ETM4, t.ETM4], ["--per-thread"], 0),
        ([t.ETM4, t.ETM4], ["--per-thread", "-T"], 1 << 28),
        ([t.ETM4, {**t.ETM4, "trcidr/trcidr2": "0x488"}], [], 1 << 28),
        ([t.ETM3, t.ETM3], [], 0),
    ],
)
def test_coresight_has_times_and_context_ids_where_it_can(perch, units, options, expected):
    assert config(perch, t.cs_etm(units), "-e", "cs_etm//u", *options) == expected


@pytest.mark.parametrize("term, bit", [("branch_broadcast", 5), ("cycacc", 7), ("retstack", 9)])
def test_a_term_that_a_trace_unit_lacks_is_refused(perch, term, bit):
    lesser = {**t.ETM4, "trcidr/trcidr0": hex(0x28000EA1 & ~(1 << bit))}
    said = plan(perch, t.cs_etm([t.ETM4, lesser]), "-e", f"cs_etm/{term}/u", status=1)
    assert f"CPU 1 lacks the term '{term}'" in said


def test_a_sink_is_chosen_by_name(perch):
    said = plan(perch, t.cs_etm([t.ETM4]), "-e", "cs_etm/@tmc_etr0,timestamp=0/u")
    assert "0xa1b2c3d4" in said and "config: 0x8000," in said
    assert "1 CPU has no trace unit" in said


def test_each_trace_unit_is_described(perch):
    env = simulated(perch, "etm", t.cs_etm([t.ETM4, t.ETE]))
    perch("record", "-e", "cs_etm/retstack,cycacc/u", "true", env=env)
    configr = 1 << 4 | 1 << 7 | 1 << 11 | 1 << 12 | 1 << 15
    assert words(bodies(AUXTRACE_INFO)[0]) == [
        *(3, 1, t.TRACE_TYPE << 32 | 2, 0),
        *(0x4040404040404040, 0, 8, configr, 0x10, 0x28000EA1, 0x4100F424, 0x20001088, 0, 0xCC),
        2**64 - 1,
        *(0x5050505050505050, 1, 9, configr, 0x12, 0x28000EA1, 0x4100FFF0, 0x20001088, 0, 0xCC),
        *(0x47705A13, 1),
    ]


ASYNC = bytes(11) + b"\x80"


def framed(trace_id, data):
    """A frame of CoreSight's formatter, for up to 14 bytes from one source."""
    data = data.ljust(14, b"\0")
    low_bits = sum((data[i] & 1) << (i + 1) // 2 for i in range(1, 14, 2))
    return bytes([trace_id << 1 | 1, *(b & ~(i & 1) for i, b in enumerate(data)), low_bits])


@pytest.mark.parametrize(
    "kind, unit, options, settings, data",
    [
        ("etm", t.ETM4, "", {}, framed(0x10, ASYNC + b"\x04\x04")),
        ("etm", t.ETM4, "--per-thread -Se", {}, framed(0x10, ASYNC + b"\x04\x04")),
        ("etm", t.ETM4, "-z", {"trace_ids": 1}, framed(0x40, ASYNC + b"\x04\x04")),
        ("etm", t.ETM3, "", {}, framed(0x10, bytes(5) + b"\x80" + b"\x0c" * 8)),
        ("trbe", t.ETE, "", {}, ASYNC + b"\x04" * 4),
    ],
    ids=["ETMv4", "snapshot", "trace-ids", "ETMv3", "TRBE"],
)
def test_perf_finds_coresights_packets(perch, kind, unit, options, settings, data):
    record(perch, kind, options, feed(data), t.cs_etm([unit, unit]), **settings)
    # perf 6.1 knows no trace IDs, nor expects the CPU that those need in a thread's records.
    for perf in PERFS[bool(options) :]:
        dump = run(perf, "report", "-D")
        assert re.search(r"ID:\w+;\s+(I_)?ASYNC", dump.stdout), dump.stderr
        assert "CS ETM" not in run(perf, "script").stderr


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_every_binary_that_was_mapped_is_kept(perch, output):
    Path("app.c").write_text("int main(void) {}")
    app = perch.compile("app", "app.c")
    own = build_id(app)
    command = f"{perch.path} record -e intel_pt//u -o {output} ./app"
    run("sh", "-c", command + (" >perf.data" if output == "-" else ""), env=simulated(perch, "pt"))
    app.unlink()
    listed = {Path(path).name: id for id, path in map(str.split, perch.lines("buildid-list"))}
    assert listed["app"] == own and {"libc.so.6", "[vdso]"} < set(listed)
    perch("archive", "-o", "all.tar")
    packed = run("tar", "tf", "all.tar").stdout
    assert [name for name, id in listed.items() if id[2:] not in packed] == []
