"""Vendors' events and metrics: the kernel's real tables, and made-up ones in both layouts."""

import json
import os
import re
from pathlib import Path

import pytest

from machines import INTEL_CORE, INTEL_UNCORE, attrs, code, describe, machine, pmu, write_tree
from support import PERF, EACH_CALL, EACH_FOURTH, newest_perf, run, stat_rows, x86_only


def encode(perch, event, env, option="-e"):
    result = perch.run("record", "--dry-run", "-v", option, event, "true", env=env)
    return {code(attr) for _, _, attr in attrs(result.stderr)}


# test_the_newest_perf_agrees checks these against perf.
ENCODINGS = [
    ("skylake", "INST_RETIRED.ANY", {(4, 0xC0, 0)}),
    ("skylake", "cpu_clk_unhalted.thread_any", {(4, 0x20003C, 0)}),
    ("skylake", "cpu_clk_unhalted.ref_tsc", {(4, 0x300, 0)}),
    ("skylake", "uops_retired.total_cycles", {(4, 0x108002C2, 0)}),
    ("skylake", "machine_clears.count", {(4, 0x10401C3, 0)}),
    ("skylake", "mem_trans_retired.load_latency_gt_32", {(4, 0x1CD, 0x20)}),
    ("skylake", "frontend_retired.dsb_miss", {(4, 0x1C6, 0x11)}),
    ("skylake", "offcore_response.all_data_rd.any_response", {(4, 0x1B7, 0x10491)}),
    ("skylake", "unc_m_cas_count.rd", {(20, 0x304, 0), (21, 0x304, 0)}),
    ("sapphire", "cpu/idq.mite_uops,cmask=4/", {(4, 0x4000479, 0)}),
    ("sapphire", "unc_cha_tor_inserts.ia_miss_drd", {(20, 0xC817FE00000135, 0)}),
    ("hybrid", "br_inst_retired.cond", {(4, 0x11C4, 0), (10, 0x7EC4, 0)}),
    ("hybrid", "cpu_atom/inst_retired.any/", {(10, 0xC0, 0)}),
    ("zen4", "op_cache_hit_miss.op_cache_hit", {(4, 0x20000038F, 0)}),
    ("zen4", "l3_lookup_state.l3_miss", {(12, 0x104, 0)}),
    ("zen4", "l3_xi_sampled_latency.all", {(12, 0x303C00000003FAC, 0)}),
    ("neoverse", "L1D_CACHE_REFILL_RD", {(10, 0x42, 0)}),
]


@pytest.mark.parametrize("name, event, expected", ENCODINGS)
def test_the_kernels_tables(perch, name, event, expected):
    assert encode(perch, event, machine(name)) == expected


@x86_only
@newest_perf
@pytest.mark.parametrize("name, event, expected", ENCODINGS[:-1])
def test_the_newest_perf_agrees(perch, name, event, expected):
    # perf would count an uncore event on whole CPUs, but the kernel has no PMU of these types.
    command = [PERF, "stat", "-vv", "-e", event, "true"]
    log = run(*command, env=machine(name), status=range(256)).stderr
    shown = {
        (key, int(n, 0)) for key, n in re.findall(r"(?m)^  .*(type|config1?)(?: })? +(\d\w*)", log)
    }
    for numbers in expected:
        assert {pair for pair in zip(["type", "config", "config1"], numbers) if pair[1]} <= shown


@pytest.mark.parametrize(
    "name, metric, needed",
    [
        ("skylake", "tma_info_thread_ipc", "INST_RETIRED.ANY CPU_CLK_UNHALTED.THREAD"),
        (
            "sapphire",
            "tma_retiring",
            "TOPDOWN.SLOTS topdown-retiring topdown-fe-bound topdown-bad-spec topdown-be-bound",
        ),
        ("zen4", "branch_misprediction_ratio", "ex_ret_brn_misp ex_ret_brn"),
        ("neoverse", "ipc", "INST_RETIRED CPU_CYCLES"),
    ],
)
def test_the_kernels_metrics_ask_for_their_events(perch, name, metric, needed):
    log = perch.run("stat", "-v", "-M", metric, "true", env=machine(name)).stderr
    assert [event for event, _, _ in attrs(log)] == needed.split() and metric in log


def test_a_group_of_metrics_leaves_out_what_cannot_be_measured(perch):
    log = perch.run("stat", "-M", "Power", "true", env=machine("skylake")).stderr
    assert (
        "left out C6_Pkg_Residency" in log
        and "  tma_info_system_turbo_utilization" not in log.split("stats for")[0]
    )
    assert "tma_info_system_turbo_utilization" in log.split("stats for")[1]
    log = perch.run(
        "stat", "-M", "C6_Pkg_Residency", "true", env=machine("skylake"), status=1
    ).stderr
    assert "cannot measure C6_Pkg_Residency: unknown PMU" in log


def own_tables(files, pmus=(), cpu_id="Made-1-2F-3"):
    write_tree(
        "tables",
        {name: text if isinstance(text, str) else json.dumps(text) for name, text in files.items()},
    )
    return describe("sys", cpu_id, dict(pmus), os.path.abspath("tables"))


def event(name, number, **fields):
    return {"EventName": name, "EventCode": hex(number), **fields}


@pytest.mark.parametrize(
    "cpu_id, number",
    [("Made-1-2F-3", 1), ("Made-1-2F-9", 2), ("Made-1-A-0", 2), ("Made-11-2F-3", None)],
)
def test_the_first_row_that_fits_is_the_one(perch, cpu_id, number):
    rows = "\ufeffId,Version,Filename,EventType\r\n# Made-.*,v1,a,core\r\n\r\n"
    rows += "Made-1-2F-[0-4],v1,a,core\r\nMade-1-[[:xdigit:]]+,v1,b,core"
    files = {"mapfile.csv": rows, "a/x.json": [event("E", 1)], "b/x.json": [event("E", 2)]}
    env = own_tables(files, {"cpu": pmu(4, INTEL_CORE)}, cpu_id)
    if number:
        assert encode(perch, "e", env) == {(4, number, 0)}
    else:
        assert "unknown event" in perch.run("stat", "-e", "e", "true", env=env, status=1).stderr


def test_big_and_little_cores_have_their_own_tables(perch):
    files = {
        "mapfile.csv": "0x00000000410fd030,v1,little,core\n0x00000000410fd080,v1,big,core",
        "common.json": [event("SHARED", 7)],
        "little/x.json": [{"ArchStdEvent": "SHARED"}, event("OWN", 1)],
        "big/x.json": [{"ArchStdEvent": "shared"}, event("OWN", 2)],
    }
    formats = {"event": "config:0-15"}
    env = own_tables(files, {"a53": pmu(8, formats, cpus="0"), "a72": pmu(9, formats, cpus="1")})
    del env["PERF_CPUID"]
    for cpu, midr in enumerate(["0x00000000410fd034", "0x00000000411fd082"]):
        write_tree(f"sys/devices/system/cpu/cpu{cpu}", {"regs/identification/midr_el1": midr})
    assert encode(perch, "own,shared", env) == {(8, 1, 0), (9, 2, 0), (8, 7, 0), (9, 7, 0)}


def test_intels_layout(perch):
    rows = [
        "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name",
        "Made-1-2F,V1,/M/small.json,hybridcore,0x20,0x1,Atom",
        "Made-1-2F,V1,/M/big.json,hybridcore,0x40,0x1,Core",
        "Made-1-2F,V1,/M/absent.json,offcore,,,",
        "Made-1-2F,V1,/M/uncore.json,uncore,,,",
        "Made-1-2F,V1,/M/metrics.json,metrics,0x40,0x1,Core",
    ]
    offcore = {
        "EventName": "OCR.X",
        "EventCode": "0x2A,0x2B",
        "UMask": "0x01",
        "MSRIndex": "0x1a6,0x1a7",
        "MSRValue": "0x10001",
    }
    operands = [{"Name": "A.B:c1:e1:SUP", "Alias": "a"}, {"Name": "OCR.X", "Alias": "a_b"}]
    files = {
        "mapfile.csv": "\n".join(rows),
        "M/small.json": {"Header": {}, "Events": [event("A.B", 1, UMask="0x02", Invert="0")]},
        "M/big.json": {"Header": {}, "Events": [event("A.B", 3, CounterMask="16"), offcore]},
        "M/uncore.json": {
            "Events": [
                event("UNC_X", 0x35, Unit="CHA", UMask="0x01", UMaskExt="0x00c817fe", Filter="na")
            ]
        },
        "M/metrics.json": {
            "Metrics": [{"MetricName": "m", "Events": operands, "Formula": "a / a_b"}]
        },
    }
    pmus = {
        "cpu_core": pmu(4, INTEL_CORE, cpus="0"),
        "cpu_atom": pmu(10, INTEL_CORE, cpus="1"),
        "uncore_cha_0": pmu(20, INTEL_UNCORE, cpumask="0"),
    }
    env = own_tables(files, pmus)
    assert encode(perch, "a.b", env) == {(10, 0x201, 0), (4, 0x10000003, 0)}
    assert encode(perch, "ocr.x,unc_x", env) == {(4, 0x12A, 0x10001), (20, 0xC817FE00000135, 0)}
    (_, _, first), (_, _, second), _timer_of_other_kind = attrs(
        perch.run("stat", "-v", "-M", "m", "true", env=env).stderr
    )
    assert code(first) == (4, 0x1040003, 0) and "exclude_user" in first and code(second)[1] == 0x12A


def metric_env(*metrics):
    return own_tables({"mapfile.csv": "Made-.*,v1,m,core", "m/metrics.json": list(metrics)})


def metric(name, formula, **fields):
    formula = formula.replace("ALL", EACH_CALL).replace("FOURTH", EACH_FOURTH)
    return {"MetricName": name, "MetricExpr": formula, **fields}


def figures(log):
    return {
        row["metric-unit"]: row["metric-value"] for row in stat_rows(log) if "metric-unit" in row
    }


def test_formulas(perch, known):
    cases = {
        "ALL / FOURTH": 4,
        "ALL - FOURTH * 2 - 1e2": 400,
        "-(ALL + -FOURTH) % 7": -1,
        "min(ALL, FOURTH) + max(1, 2)": 252,
        "d_ratio(ALL, FOURTH - 250)": 0,
        "ALL / (FOURTH - 250)": None,
        "1 if ALL < FOURTH else 2 if ALL > 999 & FOURTH > 0 | 0 else 3": 2,
        "ALL if has_event(page\\-faults) else no_such_event": 1000,
        "no_such_event if has_event(no_such_event) else m0 * m0": 16,
        "ALL * (strcmp_cpuid_str(Made\\-1\\-2F) ^ 0) * source_count(cs)": 1000,
        "FOURTH / #num_cpus_online": 250 / os.sysconf("SC_NPROCESSORS_ONLN"),
        "software@config\\=9@ + 5": 5,
    }
    env = metric_env(*(metric(f"m{i}", text, MetricGroup="x;all") for i, text in enumerate(cases)))
    found = figures(perch.run("stat", "-j", "-M", "ALL", known, env=env).stderr)
    assert {text: found[f"m{i}"] for i, text in enumerate(cases)} == pytest.approx(cases, abs=1e-5)


def test_metrics_share_events_and_have_units(perch, known):
    env = metric_env(
        metric("share", "FOURTH / ALL", ScaleUnit="100%"),
        metric("rate", "ALL / duration_time"),
        metric("calls", "ALL"),
    )
    rows = perch.stat("-M", "share,calls", known, env=env)
    assert [row["event"] for row in rows if "event" in row] == [EACH_FOURTH, EACH_CALL]
    assert len(perch.stat("-M", "share,calls", "--metric-no-merge", known, env=env)) == 3
    assert re.search(
        r"# +25.00 %  share\n", perch.run("stat", "-M", "share", known, env=env).stderr
    )
    calls, duration = perch.stat("-M", "rate", known, env=env)
    assert calls["metric-value"] == pytest.approx(1000 / (duration["value"] / 1e9))


def test_only_metrics_and_topdown_levels(perch, known):
    env = metric_env(
        metric("top", "FOURTH / ALL", MetricGroup="PipelineL1", ScaleUnit="100%"),
        metric("deep", "ALL", MetricGroup="PipelineL2"),
    )

    def output(*options):
        return perch.run("stat", "--metric-only", *options, known, env=env).stderr

    assert output("--topdown", "-x,") == "%  top,\n25.00,\n"
    assert json.loads(output("--td-level", "2", "-j")) == {"%  top": 25, "deep": 1000}
    assert json.loads(output("--td-level", "0", "-j")) == {"%  top": 25, "deep": 1000}
    assert "of level 3" in perch.run("stat", "--td-level", "4", known, env=env, status=1).stderr
    assert re.search(r"time +%  top\n +[\d.]+ +25.00\n", output("--topdown", "-I", "60000"))
    assert re.search(r"CPUs utilized\n +0.\d+\n", output("-e", "task-clock,cs"))


@pytest.mark.parametrize("options", [(), ("-I", "60000", "--summary")])
def test_a_csv_file_of_only_metrics_is_told_from_other_figures(perch, known, options):
    env = metric_env(metric("share", "FOURTH / ALL", ScaleUnit="100%"))
    command = ["stat", "--metric-only", "--csv", "-M", "share", *options, "-o", "out", known]
    perch(*command, env=env)
    perch(*command, env=env)
    for other in b"x,y\r\n0.250000,1.000000\r\n", b"GHz,watts\r\n3.2,65\r\n":
        Path("out").write_bytes(other)
        assert "--clobber" in perch.refusal("stat", "-e", "cs", "-o", "out", known)


def test_intels_formulas(perch, known):
    operands = [{"Name": "page\\-faults", "Alias": "a"}]
    constants = [
        {"Name": "DURATIONTIMEINMILLISECONDS", "Alias": "ms"},
        {"Name": "20", "Alias": "b"},
    ]
    env = metric_env(
        {
            "MetricName": "m",
            "UnitOfMeasure": "things",
            "Events": operands,
            "Constants": constants,
            "Formula": "( a * b * ms ) if a >= 1 else 0",
        }
    )
    faults, duration = perch.stat("-M", "m", known, env=env)
    assert faults["metric-value"] == pytest.approx(faults["value"] * 20 * duration["value"] / 1e6)
    assert faults["metric-unit"] == "things  m"


@pytest.mark.parametrize(
    "formula, message",
    [
        ("1 +", "a number or a name is missing"),
        ("min(1)", "',' is missing"),
        ("#colour", "unknown constant"),
        ("other", "refers to itself"),
        pytest.param("(" * 5000, "too large", id="deep"),
        pytest.param("cs" + " + cs" * 5000, "too long", id="long"),
    ],
)
def test_bad_formulas(perch, formula, message):
    env = metric_env(metric("bad", formula), metric("other", "bad + bad"))
    assert message in perch.run("stat", "-M", "bad", "true", env=env, status=1).stderr


def test_missing_and_damaged_tables(perch):
    def complaint(env):
        return perch.run("stat", "-M", "tma_retirng", "true", env=env, status=1).stderr

    assert "make event-tables" in complaint({"XDG_DATA_DIRS": "/absent"})
    assert "did you mean 'tma_retiring'" in complaint(machine("skylake"))
    assert "has no mapfile.csv" in complaint({"PERCH_EVENT_TABLES": "."})
    assert "x.json is damaged at line" in complaint(
        own_tables({"mapfile.csv": ".*,v1,m,core", "m/x.json": "[{"})
    )


def test_tables_are_found_in_the_users_data_folder(perch):
    env = own_tables(
        {"mapfile.csv": ".*,v1,m,core", "m/x.json": [event("E", 5)]}, {"cpu": pmu(4, INTEL_CORE)}
    )
    os.renames(env.pop("PERCH_EVENT_TABLES"), ".local/share/perch/events")
    assert encode(perch, "E", env) == {(4, 5, 0)}


@x86_only
def test_libpfm_serves_where_there_are_no_tables(perch):
    env = {**describe("sys", "none", {"cpu": pmu(4, INTEL_CORE)}), "LIBPFM_FORCE_PMU": "skl"}
    for option, name in [
        ("-e", "uops_issued.any:u"),
        ("--pfm-events", "UOPS_ISSUED:ANY"),
        ("--pfm-events", "uops_issued.any"),
    ]:
        ((type, config, _),) = encode(perch, name, env, option)
        assert (type, config & 0xFFFF) == (4, 0x10E)
    assert "uops_issued.any" in perch("list", "uops_issued", env=env)
    names = perch("list", "--raw-dump", "pfm", env=env).split()
    assert "uops_issued.any" in names and "cpu-clock" not in names
