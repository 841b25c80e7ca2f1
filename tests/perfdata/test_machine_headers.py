"""What a recording says of its machine, as perch and perf read it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from machines import AMD_CORE, INTEL_CORE, describe, pmu, write_tree
from support import PERF, environment, run, x86_only

OF_THE_MACHINE = (
    r"# (nrcpus|cpuid|sibling|CPU \d|node\d+ cpu| L\d|\S+ cpu list|\S+ pmu capabilities: \w+=)"
)
COMMANDS = [["record", "-e", "cpu-clock:u"], ["stat", "record", "-e", "task-clock"]]


def ranges(cpus):
    firsts = [cpu for cpu in sorted(cpus) if cpu - 1 not in cpus]
    lasts = [cpu for cpu in sorted(cpus) if cpu + 1 not in cpus]
    return ",".join(f"{a}-{b}" if b > a else f"{a}" for a, b in zip(firsts, lasts))


def describe_cpus(sockets, caches, offline=()):
    """Each socket is a list of cores, each a list of CPUs. A cache is (level, type, size, CPUs)."""
    online = [cpu for cores in sockets for core in cores for cpu in core]
    files = {"cpu/online": ranges(online), "cpu/present": ranges([*online, *offline])}
    files["cpu/possible"] = files["cpu/present"]
    files["node/online"] = ranges(range(len(sockets)))
    for socket, cores in enumerate(sockets):
        own = ranges(sum(cores, []))
        files[f"node/node{socket}/cpulist"] = own
        files[f"node/node{socket}/meminfo"] = "Node 0 MemTotal: 900 kB\nNode 0 MemFree: 70 kB"
        for number, core in enumerate(cores):
            place = dict(physical_package_id=socket, die_id=0, core_id=2 * number)
            place |= dict(core_siblings_list=own, die_cpus_list=own)
            place |= dict(thread_siblings_list=ranges(core))
            files |= {f"cpu/cpu{n}/topology/{k}": v for n in core for k, v in place.items()}
    for cpu in online:
        for index, (level, kind, size, cpus) in enumerate(c for c in caches if cpu in c[3]):
            cache = dict(level=level, type=kind, size=size, shared_cpu_list=ranges(cpus))
            cache |= dict(coherency_line_size=64, number_of_sets=64, ways_of_associativity=8)
            files |= {f"cpu/cpu{cpu}/cache/index{index}/{k}": v for k, v in cache.items()}
    write_tree("sys/devices/system", files)
    return [f"# L{level} {kind} {size} [{ranges(cpus)}]" for level, kind, size, cpus in caches]


def first_level(cores, size):
    return [(1, kind, size, core) for core in cores for kind in ("Data", "Instruction")]


def machine_lines(text):
    lines = [line for line in text.splitlines() if re.match(OF_THE_MACHINE, line)]
    return [" ".join(line.split()) for line in lines]


def header(perch, command, env, is_pipe=False):
    """The lines that perch shows, once each perf has been seen to agree."""
    with open("perf.data", "wb") as file:
        words = [perch.path, *command, "-o", "-" if is_pipe else "file.data", "true"]
        subprocess.run(words, env=environment(perch.home, **env), stdout=file, check=True)
    words = ["report", "--header-only", "-I", "-i", "perf.data" if is_pipe else "file.data"]
    ours = machine_lines(perch(*words))
    for perf in {"perf", PERF}:
        theirs = machine_lines(run("unshare", "-m", perf, *words).stdout)
        assert sorted(theirs) == sorted(ours)
    return ours


@x86_only
@pytest.mark.parametrize("command", COMMANDS)
def test_this_machine_is_described_as_perf_describes_it(perch, perf, command):
    perf("record", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "theirs", "true")
    theirs = machine_lines(perf("report", "--header-only", "-I", "-i", "theirs"))
    assert header(perch, command, {}) == theirs and len(theirs) > 8


@pytest.mark.parametrize("is_pipe", [False, True])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_hybrid_processor(perch, command, is_pipe):
    """As on Meteor Lake, some small cores lack the last cache."""
    big, small = [[0, 1], [2, 3], [4, 5]], [[cpu] for cpu in range(6, 12)]
    pmus = {
        "cpu_core": pmu(4, INTEL_CORE, cpus="0-5", **{"caps/branches": 32, "caps/max_precise": 3}),
        "cpu_atom": pmu(10, INTEL_CORE, cpus="6-11", **{"caps/branches": 16}),
    }
    env = describe("sys", "GenuineIntel-6-AA-4", pmus)
    caches = first_level(big, "48K") + first_level(small, "32K")
    caches += [(2, "Unified", "2048K", cpus) for cpus in [*big, range(6, 10), range(10, 12)]]
    expected = describe_cpus([big + small], [*caches, (3, "Unified", "24576K", range(10))], [12])
    lines = header(perch, command, env, is_pipe)
    assert [line for line in lines if line.startswith("# L")] == expected
    assert {
        "# cpuid : GenuineIntel,6,170,4",
        "# nrcpus online : 12",
        "# nrcpus avail : 13",
        "# sibling sockets : 0-11",
        "# sibling threads : 4-5",
        "# sibling threads : 11",
        "# CPU 3: Core ID 2, Die ID 0, Socket ID 0",
        "# node0 cpu list : 0-11",
        "# cpu_core cpu list : 0-5",
        "# cpu_atom cpu list : 6-11",
        "# cpu_core pmu capabilities: branches=32, max_precise=3",
        "# cpu_atom pmu capabilities: branches=16",
    } <= set(lines)


@pytest.mark.optimised_only
def test_a_large_machine_takes_few_reads_and_fits_in_a_pipe(perch):
    pmus = {"cpu": pmu(4, AMD_CORE, **{"caps/max_precise": 2})}
    env = describe("sys", "AuthenticAMD-25-11-1", pmus)
    cores = [[cpu, cpu + 128] for cpu in range(128)]
    caches = first_level(cores, "32K") + [(2, "Unified", "1024K", core) for core in cores]
    caches += [
        (3, "Unified", "98304K" if first % 16 else "32768K", sum(cores[first : first + 8], []))
        for first in range(0, 128, 8)
    ]
    expected = describe_cpus([cores[:64], cores[64:]], caches)
    lines = header(perch, COMMANDS[0], env, is_pipe=True)
    assert [line for line in lines if line.startswith("# L")] == expected
    assert {
        "# cpuid : AuthenticAMD,25,17,1",
        "# sibling sockets : 64-127,192-255",
        "# CPU 255: Core ID 126, Die ID 0, Socket ID 1",
        "# cpu pmu capabilities: max_precise=2",
    } <= set(lines)

    def opens():
        event, command = "syscalls:sys_enter_openat", [*COMMANDS[0], "-o", "counted", "true"]
        return perch.counts("-e", event, perch.path, *command, env=env)[event]

    of_large = opens()
    shutil.rmtree("sys/devices/system")
    describe_cpus([[[0]], [[1]]], [])
    assert of_large - opens() < 530  # about two for each CPU


@x86_only
def test_sockets_with_numbers_above_the_cpus(perch):
    """VMware numbers them so."""
    env = describe("sys", "GenuineIntel-6-55-4", {})
    describe_cpus([[[0]], [[1]]], [])
    Path("sys/devices/system/cpu/cpu1/topology/physical_package_id").write_text("4\n")
    lines = header(perch, COMMANDS[0], env)
    assert "# CPU 1: Core ID 0, Die ID 0, Socket ID 1" in lines and "# node1 cpu list : 1" in lines
