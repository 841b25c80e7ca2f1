"""Made-up sysfs trees, which let perch and perf encode events for processors that are not here."""

import re
from pathlib import Path

from support import ROOT

TABLES = ROOT / "build-tables"

INTEL_CORE = {
    "event": "config:0-7",
    "umask": "config:8-15",
    "edge": "config:18",
    "any": "config:21",
    "inv": "config:23",
    "cmask": "config:24-31",
    "offcore_rsp": "config1:0-63",
    "ldlat": "config1:0-15",
    "frontend": "config1:0-23",
}
INTEL_UNCORE = {
    "event": "config:0-7",
    "umask": "config:8-15,32-63",
    "edge": "config:18",
    "inv": "config:23",
    "thresh": "config:24-31",
}
AMD_CORE = {
    "event": "config:0-7,32-35",
    "umask": "config:8-15",
    "edge": "config:18",
    "inv": "config:23",
    "cmask": "config:24-31",
}
AMD_L3 = {
    "event": "config:0-7",
    "umask": "config:8-15",
    "enallslices": "config:46",
    "enallcores": "config:47",
    "sliceid": "config:48-50",
    "threadmask": "config:56-57",
}
TOPDOWN = {
    "slots": "event=0x00,umask=0x4",
    **{
        f"topdown-{name}": f"event=0x00,umask={0x80 + index:#x}"
        for index, name in enumerate(
            [
                "retiring",
                "bad-spec",
                "fe-bound",
                "be-bound",
                "heavy-ops",
                "br-mispredict",
                "fetch-lat",
                "mem-bound",
            ]
        )
    },
}
MEMORY = {
    "cas_count_read": "event=0x04,umask=0x03",
    "cas_count_read.scale": "6.103515625e-5",
    "cas_count_read.unit": "MiB",
}


def pmu(type, formats=(), events=(), **files):
    return {
        "type": type,
        **{f"format/{name}": text for name, text in dict(formats).items()},
        **{f"events/{name}": text for name, text in dict(events).items()},
        **files,
    }


MACHINES = {
    "skylake": (
        "GenuineIntel-6-55-4",
        {
            "cpu": pmu(4, INTEL_CORE, {"mem-loads": "event=0xcd,umask=0x1,ldlat=3"}),
            "uncore_imc_0": pmu(20, INTEL_UNCORE, MEMORY, cpumask="0"),
            "uncore_imc_1": pmu(21, INTEL_UNCORE, MEMORY, cpumask="0"),
            "uncore_imc_free_running_0": pmu(22, INTEL_UNCORE, cpumask="0"),
        },
    ),
    "sapphire": (
        "GenuineIntel-6-8F-8",
        {
            "cpu": pmu(4, INTEL_CORE, TOPDOWN),
            "uncore_cha_0": pmu(20, INTEL_UNCORE, cpumask="0"),
            "uncore_imc_0": pmu(21, INTEL_UNCORE, cpumask="0"),
        },
    ),
    "hybrid": (
        "GenuineIntel-6-97-2",
        {
            "cpu_core": pmu(4, INTEL_CORE, TOPDOWN, cpus="0"),
            "cpu_atom": pmu(10, INTEL_CORE, {"topdown-retiring": "event=0xc2"}, cpus="1"),
        },
    ),
    "zen4": (
        "AuthenticAMD-25-11-1",
        {"cpu": pmu(4, AMD_CORE), "amd_l3": pmu(12, AMD_L3, cpumask="0")},
    ),
    "neoverse": (
        "0x00000000413fd0c1",
        {"armv8_pmuv3_0": pmu(10, {"event": "config:0-15"}, cpus="0-1")},
    ),
}


def write_tree(root, files):
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")


def describe(root, cpu_id, pmus, tables=None):
    """Writes a sysfs tree under `root`, and returns the environment that leads to it."""
    root = Path(root).resolve()
    write_tree(root, {"devices/system/cpu/online": "0-1"})
    for name, files in {"software": pmu(1), **pmus}.items():
        write_tree(root / "bus/event_source/devices" / name, files)
    return {
        "SYSFS_PATH": str(root),
        "PERF_CPUID": cpu_id,
        **({"PERCH_EVENT_TABLES": str(tables)} if tables else {}),
    }


def machine(name):
    """One of MACHINES, with the kernel's tables."""
    return describe(name, *MACHINES[name], TABLES / ("arm64" if name == "neoverse" else "x86"))


def attrs(text):
    """(name, whether it is a group's member, attr) for each event that -v has shown."""
    found = re.findall(r"(?m)^(  )?(\S+): ((?:type|config|sample_|exclude_|pinned|\{ ).*)$", text)
    return [
        (name, bool(indent), dict(re.findall(r"(\w+)(?: })?: ([^ ,]+)", fields)))
        for indent, name, fields in found
    ]


def code(attr):
    """The type and the config words, as numbers."""
    return tuple(int(attr.get(key, "0"), 0) for key in ("type", "config", "config1"))
