"""Made-up machines that have a hardware trace, and the traces in their recordings."""

import struct
from collections import namedtuple
from pathlib import Path

from machines import describe, pmu
from support import PROGRAMS, environment

TRACE_TYPE = 77
AUX, HW_ID, ID_INDEX, AUXTRACE_INFO, AUXTRACE, TIME_CONV = 11, 21, 69, 70, 71, 79

PT_TERMS = dict(pt=0, cyc=1, pwr_evt=4, fup_on_ptw=5, mtc=9, tsc=10, noretcomp=11, ptw=12)
PT_TERMS |= dict(branch=13, mtc_period="14-17", cyc_thresh="19-22", psb_period="24-27")
SKYLAKE = dict(mtc=1, mtc_periods=249, psb_cyc=1, psb_periods="3f", cycle_thresholds="3fff")
ETM_TERMS = dict(branch_broadcast=8, cycacc=12, contextid1=14, contextid2=15, contextid=15)
ETM_TERMS |= dict(timestamp=28, retstack=29)
ETM3 = {"mgmt/etmccer": "0x34c01ac2", "mgmt/etmidr": "0x411cf312"}
ETM4 = {
    "trcidr/trcidr0": "0x28000ea1",
    "trcidr/trcidr1": "0x4100f424",
    "trcidr/trcidr2": "0x20001088",
    "trcidr/trcidr8": "0x0",
    "mgmt/trcauthstatus": "0xcc",
    "mgmt/trcdevarch": "0x47724a13",
}
ETE = {**ETM4, "trcidr/trcidr1": "0x4100fff0", "mgmt/trcdevarch": "0x47705a13", "ts_source": 1}


def config_formats(terms):
    return {name: f"config:{bits}" for name, bits in terms.items()}


def intel_pt(caps=SKYLAKE):
    files = {f"caps/{name}": value for name, value in {"topa_multiple_entries": 1, **caps}.items()}
    files |= dict(nr_addr_filters=2, max_nonturbo_ratio=24, tsc_art_ratio="200:2")
    return {"intel_pt": pmu(TRACE_TYPE, config_formats(PT_TERMS), **files)}


def cs_etm(units=(ETM4, ETM4)):
    files = {f"cpu{n}/{name}": text for n, unit in enumerate(units) for name, text in unit.items()}
    files |= {"nr_addr_filters": 8, "sinks/tmc_etr0": "0x00000000a1b2c3d4", "sinks/tmc_etf0": "0x5"}
    return {"cs_etm": pmu(TRACE_TYPE, config_formats(ETM_TERMS), **files)}


def simulated(perch, kind, pmus=None, **settings):
    """The environment of a machine with programs/mock_aux_pmu.c as its driver."""
    driver = perch.compile("aux.so", "-shared", "-fPIC", PROGRAMS / "mock_aux_pmu.c")
    return {
        **describe("sys", "none", pmus or (intel_pt() if kind == "pt" else cs_etm())),
        "LD_PRELOAD": str(driver),
        "ASAN_OPTIONS": environment(".")["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        "MOCK_AUX": kind,
        **{f"MOCK_AUX_{name.upper()}": str(value) for name, value in settings.items()},
    }


def feed(data, name="trace"):
    """Shell commands that have the driver write these bytes, and wait until it has."""
    waiting = Path(f"waiting{len(list(Path().glob('waiting*')))}")
    waiting.write_bytes(data)
    return f"ln {waiting} {name}; while test -e {name}; do sleep 0.01; done; "


Chunk = namedtuple("Chunk", "offset reference index tid cpu data")


def records(path="perf.data"):
    """The type and body of each record of a file or a pipe. An AUXTRACE's body is a Chunk."""
    whole = Path(path).read_bytes()
    is_pipe = struct.unpack_from("Q", whole, 8)[0] == 16
    at, size = (16, len(whole) - 16) if is_pipe else struct.unpack_from("2Q", whole, 40)
    end = at + size
    while at < end:
        kind, _, size = struct.unpack_from("IHH", whole, at)
        body, at = whole[at + 8 : at + size], at + size
        if kind == AUXTRACE:
            size, *fields = struct.unpack("3QIii4x", body)
            body, at = Chunk(*fields, whole[at : at + size]), at + size
        yield kind, body


def bodies(wanted, path="perf.data"):
    return [body for kind, body in records(path) if kind == wanted]


def words(body):
    return list(struct.unpack(f"{len(body) // 8}Q", body))
