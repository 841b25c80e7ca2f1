"""What follows -e: its syntax, and what each form asks of the kernel."""

import random
import re
import subprocess

import pytest

from machines import attrs, code, describe, machine, pmu
from support import EACH_CALL, EACH_FOURTH, PROGRAMS, background, content, symbols


def parse(perch, events, *options, on=None):
    command = ["record", "--dry-run", "-v", "-e", events, *options, "true"]
    return attrs(perch.run(*command, env=machine(on) if on else None).stderr)


def flags(attr):
    return {key for key in attr if re.match("exclu|pinned", key)}


@pytest.mark.parametrize(
    "name, expected",
    [
        ("cpu-cycles", (0, 0, 0)),
        ("idle-cycles-backend", (0, 8, 0)),
        ("faults", (1, 2, 0)),
        ("L1-dcache-load-misses", (3, 0x10000, 0)),
        ("l1d-miss", (3, 0x10000, 0)),
        ("LLC-stores", (3, 0x102, 0)),
        ("Data-TLB-misses-prefetch", (3, 0x10203, 0)),
        ("branch-load-misses", (3, 0x10005, 0)),
        ("branch-misses", (0, 5, 0)),
        ("r1a8", (4, 0x1A8, 0)),
        ("cpu/r0x1a8/", (4, 0x1A8, 0)),
        ("cpu/event=0xa8, umask=1,cmask=010,inv/", (4, 0x88001A8, 0)),
        ("cpu/config=7,config1=9/", (4, 7, 9)),
        ("mem-loads", (4, 0x1CD, 3)),
        ("cpu/mem-loads,ldlat=30/P", (4, 0x1CD, 30)),
        ("software/config=3/", (1, 3, 0)),
        ("mem:0x1000/8:w", (5, 0, 0x1000)),
    ],
)
def test_encodings(perch, name, expected):
    command = ["record", "--dry-run", "-v", "-e", name, "true"]
    shown = perch.run(*command, env=machine("skylake")).stderr
    assert shown.startswith(f"{name}: ")
    assert code(attrs("event" + shown[len(name) :])[0][2]) == expected


@pytest.mark.parametrize(
    "letters, expected",
    [
        ("u", "exclude_kernel exclude_hv exclude_guest"),
        ("kh", "exclude_user exclude_guest"),
        ("I", "exclude_idle exclude_guest"),
        ("G", "exclude_host"),
        ("H", "exclude_guest"),
        ("GH", ""),
        ("uG", "exclude_kernel exclude_hv exclude_host"),
        ("De", "pinned exclusive exclude_guest"),
    ],
)
def test_modifiers(perch, letters, expected):
    assert flags(parse(perch, f"cycles:{letters}")[0][2]) == set(expected.split())


def test_a_groups_modifiers_add_to_each_members(perch):
    (_, _, first), (_, is_member, second) = parse(perch, "{cycles:kp,instructions}:upD")
    assert flags(first) == {"exclude_hv", "exclude_guest", "pinned"} and first["precise_ip"] == "2"
    assert flags(second) == {"exclude_kernel", "exclude_hv", "exclude_guest"}
    assert is_member and second["precise_ip"] == "1"


@pytest.mark.parametrize(
    "events", [["-e", "g{cs,faults}"], ["--group", "-e", "cs", "-e", "faults"]]
)
def test_only_a_leader_is_disabled(perch, perf, events):
    perch("record", *events, "true")
    leader, member = perch.lines("evlist", "-v")
    assert "disabled" in leader and "enable_on_exec" in leader
    assert "disabled" not in member and "enable_on_exec" not in member
    assert re.fullmatch(r"g?\{cs,faults\}\n", perch("evlist", "-g"))
    assert "{cs,faults}" in perf("evlist", "-g")


def test_terms_outrank_options(perch):
    events = "cs/period=7,name='a:b=c'/,faults/freq=9,call-graph=dwarf,stack-size=100/,"
    events += "migrations/call-graph=no,time=0,overwrite/,task-clock/max-stack=5/"
    first, second, third, fourth = parse(perch, events, "-g", "-F", "99")
    assert first[0] == "a:b=c" and first[2]["sample_freq"] == "7" and "freq" not in first[2]
    assert (second[2]["sample_freq"], second[2]["sample_stack_user"]) == ("9", "104")
    assert third[2]["sample_type"] == "IP|TID|PERIOD|IDENTIFIER" and "write_backward" in third[2]
    assert (fourth[2]["sample_freq"], fourth[2]["sample_max_stack"]) == ("99", "5")


def test_a_hybrid_processor_gets_a_group_for_each_kind_of_core(perch):
    found = parse(perch, "{cycles,cs,LLC-loads}:Su,r1a:k,cpu_atom/instructions/", on="hybrid")
    assert [(name, is_member, code(attr)[:2]) for name, is_member, attr in found] == [
        ("cpu_core/cycles/", False, (0, 4 << 32)),
        ("cs", True, (1, 3)),
        ("cpu_core/LLC-loads/", True, (3, 4 << 32 | 2)),
        ("cpu_atom/cycles/", False, (0, 10 << 32)),
        ("cs", True, (1, 3)),
        ("cpu_atom/LLC-loads/", True, (3, 10 << 32 | 2)),
        ("cpu_core/r1a/k", False, (4, 0x1A)),
        ("cpu_atom/r1a/k", False, (10, 0x1A)),
        ("cpu_atom/instructions/", False, (0, 10 << 32 | 1)),
    ]


@pytest.mark.parametrize(
    "events", ["topdown-retiring,topdown-fe-bound", "{cycles,topdown-retiring,slots}"]
)
def test_topdown_events_are_led_by_slots(perch, events):
    found = attrs(perch.run("stat", "-v", "-e", events, "true", env=machine("sapphire")).stderr)
    assert [(name, is_member) for name, is_member, _ in found[:2]] == [
        ("slots", False),
        ("topdown-retiring", True),
    ]
    assert len(found) == 3 and found[2][1]


@pytest.mark.parametrize(
    "event", ["cas_count_read", "imc/cas_count_read/", "uncore_*mc_?/cas_count_read/"]
)
def test_a_name_reaches_each_instance_of_a_pmu(perch, event):
    found = parse(perch, event, on="skylake")
    assert [(name, code(attr)) for name, _, attr in found] == [
        ("uncore_imc_0/cas_count_read/", (20, 0x304, 0)),
        ("uncore_imc_1/cas_count_read/", (21, 0x304, 0)),
    ]
    assert not flags(found[0][2])


def test_a_software_event_is_counted_once_on_a_hybrid_processor(perch):
    rows = perch.stat("-e", "{cycles,page-faults},faults", "true", env=machine("hybrid"))
    assert rows[-2]["event"] == "page-faults" and rows[-2]["value"] == rows[-1]["value"] > 0


@pytest.mark.optimised_only
def test_the_most_precision_is_found_on_amd(perch):
    shim = perch.compile("amd.so", "-shared", "-fPIC", PROGRAMS / "mock_amd_pmu.c")
    perch(
        "record",
        "-e",
        "cycles:P,instructions:P",
        "true",
        env={**machine("zen4"), "LD_PRELOAD": str(shim)},
    )
    cycles, instructions = perch.lines("evlist", "-v")
    assert "precise_ip: 2" in cycles and "exclude_guest" not in cycles
    assert "precise_ip" not in instructions and "exclude_guest" in instructions


def test_the_clock_stands_in_for_cycles_where_there_are_none(perch):
    result = perch.run("record", "-e", "cycles:up", "true", env=describe("sys", "none", {}))
    assert "samples cpu-clock:u" in result.stderr and perch.lines("evlist") == ["cpu-clock:u"]


def test_a_gauge_is_not_shown_as_a_difference(perch, known):
    events = {"level": "event=2", "level.snapshot": "1"}
    env = describe("sys", "none", {"mine": pmu(1, {"event": "config:0-7"}, events)})
    rows = perch.stat("-I", "5", "-e", "level", "--summary", known, 10**6, env=env)
    assert len(rows) > 3 and max(row["value"] or 0 for row in rows[1:-1]) == rows[-1]["value"]


def test_an_alias_has_its_scale_unit_and_parameters(perch, known):
    events = {"pages": "event=2", "pages.scale": "4", "pages.unit": "KiB", "any": "event=?"}
    env = describe("sys", "none", {"mine": pmu(1, {"event": "config:0-7"}, events)})
    plain, scaled, given = perch.stat("-e", "{faults,pages,mine/any,event=2/}", known, env=env)
    assert (
        scaled["value"] == 4 * plain["value"] == 4 * given["value"] > 0 and scaled["unit"] == "KiB"
    )
    assert (
        "needs a value for 'event'"
        in perch.run("stat", "-e", "any", "true", env=env, status=1).stderr
    )


def test_breakpoints(perch, known):
    address = symbols(known)
    on_code, on_data = f"mem:{address['called']:#x}:x", f"mem:{address['written']:#x}/8:wu"
    assert perch.counts("-e", f"{on_code},{on_data}", known, 321) == {on_code: 321, on_data: 321}
    perch("record", "-e", on_code, known, 50)
    assert perch.lines("script", "-F", "ip,sym") == [f"{address['called']:x} called"] * 50


def test_globs_and_filters(perch, known):
    assert perch.counts("-e", "sysc*:sys_enter_getp[pg]id", known) == {
        EACH_FOURTH: 250,
        EACH_CALL: 1000,
    }
    assert list(perch.counts("-e", "sched:sched_wakeup*:k", "true")) == [
        "sched:sched_wakeup:k",
        "sched:sched_wakeup_new:k",
    ]
    filtered = [
        "-e",
        EACH_CALL,
        "-e",
        EACH_FOURTH,
        "--filter",
        "pid >= 100",
        "--filter",
        "pid < 200",
    ]
    assert perch.counts(*filtered, known) == {EACH_CALL: 1000, EACH_FOURTH: 25}
    perch("record", *filtered, "--exclude-perf", known)
    assert perch("script").count("getpgid") == 25


@pytest.mark.parametrize("option", ["", "--exclude-perf"])
def test_top_can_leave_out_the_thread_that_drains_its_rings(perch, option):
    """top watches itself, and only its ring reader polls."""
    watching = f"top --stdio -d 0.2 -s comm -p $$ -e syscalls:sys_enter_ppoll {option}"
    with background("sh", "-c", f"exec {perch.path} {watching}", stdout=subprocess.PIPE) as top:
        shown = b"".join(top.stdout.readline() for _ in range(15)).decode()
    assert "PerfTop" in shown and bool(re.search(r"% +perch", shown)) != bool(option)


def test_tracepoints_carry_their_period_and_only_their_formats(perch, perf, known):
    perch("record", "-e", EACH_FOURTH, known)
    assert perch.lines("script", "-F", "period") == ["1"] * 250
    assert len(content(perf("script"))) == 250
    assert re.findall(rb"name: (\w+)\nID:", open("perf.data", "rb").read()) == [
        b"sys_enter_getpgid"
    ]


def test_leader_sampling(perch, perf, known):
    perch("record", "-e", f"{{{EACH_FOURTH},{EACH_CALL}}}:S", "taskset", "-c", "0", known)
    lines = perch.lines("script", "-F", "event,period")
    assert lines[2:] == [f"1 {EACH_FOURTH}:", f"4 {EACH_CALL}:"] * 249
    assert lines == content(perf("script", "-F", "trace:event,period"))


@pytest.mark.parametrize(
    "events, place, message",
    [
        ("cs,cylces:u", 3, "unknown event 'cylces' (did you mean 'cycles'?)"),
        ("sched_switch", 0, "did you mean 'sched:sched_switch'?"),
        ("sched:sched_swich", 0, "did you mean 'sched:sched_switch'?"),
        ("cs,inst_retired.nay", 3, "did you mean 'inst_retired.any'?"),
        ("cpu/event=1,umsak=2/", 12, "did you mean 'umask'?"),
        ("cpu/mem-load/", 4, "did you mean 'mem-loads'?"),
        ("cpv/event=1/", 0, "did you mean 'cpu'?"),
        ("cpu/event=256/", 4, "at most 0xff"),
        ("cpu/event=x/", 4, "takes a number"),
        ("cpu/event=1", 11, "closing '/'"),
        ("cycles/cmask=1/", 7, "generic event"),
        ("cs/@sink/", 3, "not supported"),
        ("cs:uz", 4, "unknown modifier 'z'"),
        ("cs:R", 3, "retire latencies"),
        ("{cs}:pppp", 5, "ppp"),
        ("{cs,faults", 10, "closing '}'"),
        ("{cs,{faults}}", 4, "cannot hold a group"),
        ("cs,,faults", 3, "name is missing"),
        ("cs faults", 3, "not expected"),
        ("mem:here", 4, "looks like"),
    ],
)
def test_an_error_points_at_its_place(perch, events, place, message):
    result = perch.run("stat", "-e", events, "true", env=machine("skylake"), status=1)
    complaint, text, caret = result.stderr.splitlines()
    assert message in complaint and text == f"  {events}" and caret == "  " + " " * place + "^"


@pytest.mark.parametrize(
    "words, message",
    [
        (["-e", "cs", "--filter", "next_pid > 1"], "not a tracepoint"),
        (["--filter", "x"], "must follow"),
        (["-e", EACH_FOURTH, "--filter", "colour == 1"], "refuses the filter"),
        (["-e", "cs/cpu=60000/"], "none of the CPUs"),
        (["-e", "cs/freq=99999999/", "--strict-freq"], "max_sample_rate"),
        (["-e", "cs:k", "--all-user"], "contradicts"),
        (["-e", "duration_time"], "cannot be sampled"),
        (["-e", "cs\033[1m"], r"cs\x1b[1m"),
    ],
)
def test_refusals(perch, words, message):
    assert message in perch.refusal("record", *words, "true")


def test_any_text_is_parsed_or_refused(perch):
    pieces = "{ } / / , , : = ' cs cpu mem:0x10 imc event period u S 7 0x * name slots \\ é".split()
    chance, env = random.Random(3), machine("sapphire")
    del env["PERCH_EVENT_TABLES"]
    for _ in range(60):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        result = perch.run("record", "--dry-run", "-e", text, "true", env=env, status=(0, 1))
        assert bool(result.returncode) == result.stderr.startswith("perch: ")
