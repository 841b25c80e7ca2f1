"""stat and iostat on made-up machines, whose counts are known (programs/mock_counting_pmu.c)."""

import csv
import re
from pathlib import Path

import pytest

from machines import INTEL_CORE, INTEL_UNCORE, attrs, describe, pmu, write_tree
from support import PROGRAMS, content, stat_rows

pytestmark = pytest.mark.optimised_only  # the sanitizers' runtime must be the first library

ONE = "software/config=3,config1=1,name=one/"  # CPU n counts n + 1
TSX = {"cycles-t": "config=600", "cycles-ct": "config=450", "tx-start": "config=20"}
SENSORS = {
    "hwmon0/name": "coretemp",
    "hwmon0/temp1_input": 51500,
    "hwmon0/temp1_label": "Package id 0",
    "hwmon0/temp1_max": 99000,
    "hwmon1/name": "board",
    "hwmon1/temp1_input": 30000,
    "hwmon1/in2_input": -12100,
    "hwmon1/energy1_input": 5000000,
}


def span(first, count):
    return f"{first}-{first + count - 1}"


def describe_cpus():
    """Two sockets and nodes, each with two L3 caches and four clusters of one two-thread core."""
    files = {"cpu/online": "0-15", "cpu/present": "0-15", "node/online": "0-1"}
    for cpu in range(16):
        socket = span(cpu // 8 * 8, 8)
        files[f"node/node{cpu // 8}/cpulist"] = socket
        for name, text in {
            "physical_package_id": cpu // 8,
            "core_siblings_list": socket,
            "die_id": cpu // 8,
            "die_cpus_list": socket,
            "cluster_id": 10 * (cpu // 2),
            "core_id": cpu % 8 // 2,
            "thread_siblings_list": span(cpu // 2 * 2, 2),
        }.items():
            files[f"cpu/cpu{cpu}/topology/{name}"] = text
        for index, (level, sharers) in enumerate([(2, 2), (3, 4)]):
            cache = f"cpu/cpu{cpu}/cache/index{index}"
            files[f"{cache}/shared_cpu_list"] = span(cpu // sharers * sharers, sharers)
            files |= {f"{cache}/level": level, f"{cache}/size": f"{level}M"}
    return files


def iio(type, mask="config:36-43", **ports):
    formats = INTEL_UNCORE | {"umask": "config:8-15", "ch_mask": mask, "fc_mask": "config:48-50"}
    return pmu(type, formats, cpumask="0,8", **ports)


@pytest.fixture(scope="module")
def topology(tmp_path_factory):
    root = tmp_path_factory.mktemp("topology")
    write_tree(root, describe_cpus())
    return root


@pytest.fixture
def machine(perch, topology):
    shim = perch.compile("counters.so", "-shared", "-fPIC", PROGRAMS / "mock_counting_pmu.c")

    def make(**pmus):
        env = describe("sys", "none", pmus) | {"LD_PRELOAD": str(shim)}
        Path("sys/devices/system").rename("unused")
        Path("sys/devices/system").symlink_to(topology)
        return env

    return make


def groups(label, size):
    """What ONE gives for each `size` CPUs."""
    return [(label(cpu), size, sum(range(cpu + 1, cpu + size + 1))) for cpu in range(0, 16, size)]


def die(cpu):
    return f"S{cpu // 8}-D{cpu // 8}"


SPLITS = {
    "--per-core": groups(lambda cpu: f"{die(cpu)}-C{cpu % 8 // 2}", 2),
    "--per-cache": groups(lambda cpu: f"{die(cpu)}-L3-ID{cpu}", 4),
    "--per-cache=l2": groups(lambda cpu: f"{die(cpu)}-L2-ID{cpu}", 2),
    "--per-cluster": groups(lambda cpu: f"{die(cpu)}-CLS{5 * cpu}", 2),
    "--per-die": groups(die, 8),
    "--per-socket": groups(lambda cpu: f"S{cpu // 8}", 8),
    "--per-node": groups(lambda cpu: f"N{cpu // 8}", 8),
}


def report(perch, *options):
    return stat_rows(perch.run("stat", "report", "-j", *options).stderr)


@pytest.mark.parametrize("option", SPLITS)
def test_rows_for_each_part_of_the_machine_live_and_stored(perch, machine, option):
    key, env = re.match(r"--per-(\w+)", option)[1], machine()

    def table(rows):
        return [(row[key], row["counters"], row["value"]) for row in rows]

    words = ["-a", "-e", ONE, "true"]
    assert table(perch.stat(option, "record", *words, env=env)) == SPLITS[option]
    assert table(report(perch)) == SPLITS[option]
    perch("stat", "record", *words, env=env)
    assert table(report(perch, option)) == SPLITS[option]


def test_a_level_of_cache_that_is_absent_is_refused(perch, machine):
    result = perch.run("stat", "-a", "--per-cache=L4", "true", env=machine(), status=1)
    assert "no L4 cache" in result.stderr


def test_percore_adds_up_a_cores_threads(perch, machine):
    env = machine()
    words = [
        "-C",
        "1-3",
        "-A",
        "-e",
        f"software/config=3,config1=1,percore,name=core/,{ONE}",
        "true",
    ]

    def table(rows):
        return [(row["cpu"], row["value"]) for row in rows]

    own = [("1", 2), ("2", 3), ("3", 4)]
    by_core = [("S0-D0-C0", 2), ("S0-D0-C1", 7), *own]
    by_thread = [("1", 2), ("2", 7), ("3", 7), *own]
    assert table(perch.stat("record", *words, env=env)) == by_core == table(report(perch))
    assert table(perch.stat("--percore-show-thread", *words, env=env)) == by_thread
    assert table(report(perch, "--percore-show-thread")) == by_thread


def test_a_filter_chooses_among_an_events_pmus(perch, machine):
    env = machine(
        **{f"imc_{n}": pmu(20 + n, {}, {"reads": f"config={10**n}"}, cpumask="0") for n in range(3)}
    )
    words = ["-a", "-e", f"reads,{ONE}", "true"]
    assert perch.counts(*words, env=env) == {"reads": 111, "one": 136}
    assert perch.counts("--pmu-filter", "imc_1", *words, env=env) == {"reads": 10, "one": 136}
    assert perch.counts("--pmu-filter=imc_[02]", *words, env=env)["reads"] == 101
    assert list(perch.counts("--no-merge", *words, env=env).values()) == [1, 10, 100, 136]


def test_a_count_without_times_is_shown_once_for_each_cgroup(perch, machine):
    untimed = "software/config=3,config1=1,config2=2/"
    rows = perch.stat("--for-each-cgroup", "/,/", "-e", untimed, "true", env=machine())
    assert [(row["cgroup"], row["value"]) for row in rows] == [("/", 136)]


def test_a_cpu_list_and_a_cgroup_choose_what_is_counted(perch, machine):
    env = machine()
    assert perch.counts("-C", "1,4-5", "-e", ONE, "true", env=env) == {"one": 2 + 5 + 6}
    (row,) = perch.stat("-e", ONE, "-G", "/", "true", env=env)
    assert (row["cgroup"], row["value"]) == ("/", 136)


@pytest.mark.parametrize(
    "options",
    ["--affinity", "--no-affinity", "--metric-no-threshold", "--bpf-counters --bpf-attr-map map"],
)
def test_options_without_effect(perch, machine, options):
    env, words = machine(), ["-a", "-M", "insn_per_cycle", "true"]
    assert perch.stat(*options.split(), *words, env=env) == perch.stat(*words, env=env)


def test_scaling_and_zeros(perch, machine):
    env, half = machine(), "software/config=50,config2=1,name=half/"
    assert perch.counts("-e", half, "true", env=env) == {"half": 100}
    assert perch.counts("--no-scale", "-e", half, "true", env=env) == {"half": 50}
    words = ["--hide-zero-events", "-e", "target_cpu,num_packages", "true"]
    assert perch.counts(*words, env=env) == {"num_packages": 2}


@pytest.mark.parametrize(
    "options, pattern",
    [
        ("--all-user -e cs", r"^cs\S*: .*exclude_kernel: 1"),
        ("--all-kernel -e cs", r"^cs\S*: .*exclude_user: 1"),
        ("-g -e cs,faults", r"^  faults: "),
        ("--group -e cs,faults", r"^  faults: "),
        ("-M insn_per_cycle", r"^  cycles: "),
        ("--metric-no-group -M insn_per_cycle", r"^cycles: "),
        ("--null", r"\A\n Performance counter stats for 'true':\n\n +[\d.]+ seconds time"),
    ],
)
def test_what_the_kernel_is_asked_for(perch, machine, options, pattern):
    log = perch.run("stat", "-v", *options.split(), "true", env=machine()).stderr
    assert re.search(pattern, log, re.MULTILINE)


def test_sync_comes_before_each_run_and_quiet_shows_no_counts(perch, machine):
    result = perch.run("stat", "-r2", "--sync", "--quiet", "echo", "ran", env=machine())
    assert (result.stdout, result.stderr) == ("synced\nran\n" * 2, "")


def metrics(rows):
    return {row["metric-unit"]: row["metric-value"] for row in rows if "metric-unit" in row}


def test_text_names_a_rate_as_metrics_do_and_csv_keeps_its_units(perch, machine):
    env = machine()
    clock, faults = "task-clock/config1=2000000/", "page-faults/config1=50/"
    words = ["-e", f"{clock},{faults},cycles,instructions/config1=1500/", "true"]
    text = perch.run("stat", *words, env=env).stderr
    assert "#  25000.0 faults/sec  page_faults_per_second\n" in text
    assert "#     1.50 instructions  insn_per_cycle\n" in text
    rows = list(csv.reader(perch.run("stat", "-x,", *words, env=env).stderr.splitlines()))
    assert [row[6] for row in rows] == ["CPUs utilized", "K/sec", "GHz", "insn per cycle"]


def test_common_metrics_need_no_tables(perch, machine):
    env = machine()
    found = metrics(perch.stat("-M", "Default", "true", env=env))
    # Each generic event counts its own number, and `cycles` 1000.
    assert found["faults/sec  page_faults_per_second"] == 2e9
    assert found["%  branch_miss_rate"] == 125 and found["GHz  cycles_frequency"] == 1000
    names = perch("list", "--raw-dump", "metrics", env=env).split()
    assert len(metrics(perch.stat("-M", ",".join(names), "true", env=env))) >= len(names) == 16
    only = perch.run("stat", "-x;", "--metric-only", "-M", "branch_miss_rate", "true", env=env)
    assert only.stderr == "%  branch_miss_rate;\n125.00;\n"


def test_a_name_has_the_same_value_beside_its_event_as_with_metrics(perch, machine):
    env = machine()

    def named(*options):
        text = perch.run("stat", *options, "true", env=env).stderr
        return {name: float(value) for value, name in re.findall(r"# +(\S+) \S+  (\w+)", text)}

    chosen = named("-M", "Default,Default2,Default3,Default4")
    assert len(chosen) == 16 and named("-ddd") == pytest.approx(chosen, abs=0.01)
    assert perch.stat("-ddd", "true", env=env)[-1]["metric-unit"] == "G/sec"


def test_a_chosen_metric_is_shown_once(perch, machine):
    text = perch.run("stat", "-M", "Default", "true", env=machine()).stderr
    names = re.findall(r"# .*  (\w+)$", text, re.MULTILINE)
    assert "cs_per_second" in names and len(names) == len(set(names))


@pytest.mark.parametrize("option", ["-T", "--transaction"])
def test_transactions(perch, machine, option):
    found = metrics(perch.stat(option, "true", env=machine(cpu=pmu(4, INTEL_CORE, TSX))))
    assert found == {
        "%  tsx_transactional_cycles": 60,
        "%  tsx_aborted_cycles": 15,
        "cycles  tsx_cycles_per_transaction": 30,
    }


def test_the_cost_of_smis_is_measured_with_the_counters_frozen(perch, machine):
    msr = pmu(9, {}, {"aperf": "config=1250", "smi": "config=3"})
    env = machine(cpu=pmu(4, INTEL_CORE, freeze_on_smi=0), msr=msr)
    setting = Path("sys/bus/event_source/devices/cpu/freeze_on_smi")
    result = perch.run("stat", "-j", "--smi-cost", "cat", setting, env=env)
    assert stat_rows(result.stderr) == [{"%  smi_cycles": 20, "SMI#  smi_num": 3, "value": None}]
    assert (result.stdout, setting.read_text()) == ("1\n", "0\n")
    assert perch.counts("--smi-cost", "--no-metric-only", "true", env=env)["msr/aperf/"] == 1250


@pytest.mark.parametrize(
    "words, message",
    [
        ("stat -T true", "no events that count memory transactions"),
        ("stat --smi-cost true", "no events that count system management"),
        ("iostat list", "no counters for its PCIe root ports"),
    ],
)
def test_what_the_processor_lacks_is_named(perch, machine, words, message):
    assert message in perch.run(*words.split(), env=machine(), status=1).stderr


def test_constants_are_the_same_in_each_interval_live_and_stored(perch, machine):
    words = ["-a", "-I", "1", "--interval-count", "2", "-e", "num_cores,tool/num_dies/,core_wide"]
    live = perch.stat("record", *words, env=machine())
    assert [row["value"] for row in live] == [8, 2, 1] * 2 == [r["value"] for r in report(perch)]


def test_sensors(perch, machine):
    env = machine()
    write_tree("sys/class/hwmon", SENSORS)
    use_energy = ["sh", "-c", "echo 7500000 >sys/class/hwmon/hwmon1/energy1_input"]
    events = "temp1,temp_package_id_0,hwmon_board/in2/,hwmon1/energy1/"
    rows = perch.stat("-e", events, *use_energy, env=env)
    assert [(row["event"], row["value"], row["unit"]) for row in rows] == [
        ("hwmon0/temp1/", 51.5, "'C"),
        ("hwmon1/temp1/", 30, "'C"),
        ("temp_package_id_0", 51.5, "'C"),
        ("hwmon_board/in2/", -12.1, "V"),
        ("hwmon1/energy1/", 2.5, "J"),
    ]
    listed = perch("list", "--raw-dump", "hwmon", env=env).split()
    assert listed == ["hwmon0/temp1/", "hwmon1/energy1/", "hwmon1/in2/", "hwmon1/temp1/"]
    unplug = ["rm", "sys/class/hwmon/hwmon1/in2_input"]
    assert perch.counts("-e", "in2", *unplug, env=env) == {"in2": None}


@pytest.fixture
def xeon(machine):
    return machine(
        uncore_iio_0=iio(20, die0="0000:00", die1="0000:80"),
        uncore_iio_1=iio(21, "config:36-47", die1="0001:3a"),
        uncore_iio_free_running_0=iio(22, die0="0000:ff"),
    )


def test_iostat_lists_the_root_ports(perch, xeon):
    ports = ["S0-uncore_iio_0<0000:00>", "S1-uncore_iio_0<0000:80>", "S1-uncore_iio_1<0001:3a>"]
    assert perch.lines("iostat", "list", env=xeon) == ports
    assert perch.lines("stat", "--iostat=list", env=xeon) == ports


def traffic(port, cpu, parts):
    """A row of iostat: each event counts its own code, in units of four bytes."""
    codes = [code | parts << 36 | 7 << 48 for code in (0x483, 0x183, 0x4C0, 0x1C0)]
    return [port, *(pytest.approx(code * (cpu + 1) * 4 / 2**20, abs=1e-5) for code in codes)]


PORTS = [traffic("0000:00", 0, 0xF), traffic("0000:80", 8, 0xF), traffic("0001:3a", 8, 0xFF)]


@pytest.mark.parametrize(
    "words, ports",
    [("iostat", PORTS), ("stat --iostat", PORTS), ("iostat 1:3A,0000:80", PORTS[1:])],
)
def test_iostat_gives_each_ports_megabytes(perch, xeon, words, ports):
    text = perch.run(*words.split(), "--csv", "--", "true", env=xeon).stderr
    heading, *rows = csv.reader(text.splitlines())
    ways = [f"{side}bound {way}(MB)" for side in ("In", "Out") for way in ("Read", "Write")]
    assert heading == ["port", *ways]
    assert [[port, *map(float, values)] for port, *values in rows] == ports


def test_iostat_at_intervals_and_in_counts(perch, xeon):
    text = perch.run("iostat", "0:80", "-I", "1", "--interval-count", "2", env=xeon).stderr
    heading, first, second = content(text)
    assert heading.startswith("time port Inbound Read(MB)")
    assert first.split()[1:] == second.split()[1:] and first.split()[1] == "0000:80"
    result = perch.run("iostat", "0:0", "-v", "-j", "--no-metric-only", "true", env=xeon)
    assert [row["event"] for row in stat_rows(result.stderr)][:2] == [
        "inbound_read",
        "inbound_write",
    ]
    assert [is_member for _, is_member, _ in attrs(result.stderr)] == [False, True, True, True]


@pytest.mark.parametrize(
    "words, message",
    [
        ("0:17 true", "no root port '0:17'"),
        ("-e cs true", "--iostat and --event"),
        ("--per-core true", "--iostat and --per-core"),
        ("list true", "unexpected argument"),
        ("record true", "cannot store"),
    ],
)
def test_iostats_refusals(perch, xeon, words, message):
    assert message in perch.run("iostat", *words.split(), env=xeon, status=(1, 2)).stderr
