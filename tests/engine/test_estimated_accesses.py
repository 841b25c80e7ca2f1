"""mem and c2c without hardware: addresses worked out from the registers of clock samples."""

import json
import os
import re
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from page import Page, chromium, errors
from perfdata import KERNEL, Event, Recording
from support import PROGRAMS, marked_line, ordinary_user, run, symbols, x86_only

pytestmark = x86_only
two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
REGISTERS = "ax bx cx dx si di bp sp ip r8 r9 r10 r11 r12 r13 r14 r15".split()
DI, SI, MS = 0x70000000, 6, 10**6
LOAD, STORE, LOCKED = 2, 4, 2 << 24


@pytest.fixture(scope="module")
def operands(recorder):
    program = recorder.compile("operands", PROGRAMS / "operands.s", "-nostdlib", "-static")
    return program, symbols(program)


def write(operands, samples, fields="addr cpu data_src", shared=()):
    """A sample is a label, and what else is not as usual."""
    program, labels = operands
    recording = Recording(
        [Event(fields=f"ip tid time period user_regs {fields}", register_mask=0xFF01FF)]
    )
    recording.comm("app")
    recording.fork(100, 100, tid=101)
    recording.mmap(program, 0x401000, 0x1000, 0x1000)
    recording.mmap("//anon", 0x402000, 0x1000, protection=3)
    recording.mmap("//anon", DI, 0x1000, protection=3)
    for pid, start, inode in shared:
        recording.mmap(program, 0x401000, 0x1000, 0x1000, pid=pid)
        recording.mmap(
            "/dev/zero (deleted)", start, 0x1000, pid=pid, inode=inode, protection=3, flags=1
        )
    for moment, (label, values) in enumerate(samples, 1):
        values = {
            "ip": labels[label],
            "di": DI,
            "si": SI,
            "time": moment,
            "period": MS // 4,
            **values,
        }
        recording.sample(user_regs=[values.get(name, 0) for name in REGISTERS], **values)
    recording.write()


def test_the_address_that_each_instruction_touches(perch, operands):
    labels = operands[1]
    words = labels["words"]
    expected = {
        "at_entry": ("at_entry", DI + 8, LOAD),
        "after_load": ("at_entry", DI + 8, LOAD),
        "after_update": ("after_load", DI + 16 + 4 * SI, LOAD | STORE),
        "after_lock": ("after_update", words + 4, LOAD | STORE | LOCKED),
        "after_exchange": ("after_lock", DI, LOAD | STORE | LOCKED),
        "before_store": ("before_store", DI, STORE),
        "after_own_index": (None, DI + (SI << 3 & 0x18), LOAD),
        "after_own_base": (None, words + 8, LOAD),
        "at_test": (None, DI, LOAD | STORE | LOCKED),
        "at_copy": ("at_copy", DI, STORE),
    }
    write(operands, [(label, {}) for label in expected])
    lines = [line.split() for line in perch.lines("mem", "report", "-D")]
    assert [(int(line[3], 16), int(line[5], 16)) for line in lines] == [
        each[1:] for each in expected.values()
    ]
    for line, (label, _, _) in zip(lines, expected.values()):
        assert not label or int(line[2], 16) == labels[label]
    assert perch.lines(
        "mem", "report", "-s", "data,local_weight,mem,tlb,snoop,blocked,phys_daddr"
    ) == [
        "80.00% 8 [heap] N/A N/A N/A N/A N/A N/A",
        "20.00% 2 words N/A N/A N/A N/A N/A N/A",
    ]


@pytest.mark.parametrize(
    "label, values, reason",
    [
        ("after_chase", {}, "overwrote the register"),
        ("after_table_less_one", {}, "overwrote its index"),
        ("at_moving_test", {}, "previous instruction is uncertain"),
        ("at_skipped_test", {}, "previous instruction is uncertain"),
        ("at_join", {}, "previous instruction is uncertain"),
        ("after_thread_local", {}, "thread-local"),
        ("after_load", {"mode": KERNEL}, "in the kernel"),
        ("after_load", {"abi": 1}, "not x86-64"),
        ("after_load", {"ip": 0x401001}, "cannot be read"),
        ("after_lea", {}, None),
        ("after_nop", {}, None),
        ("after_push", {}, None),
        ("after_call", {}, None),
    ],
)
def test_an_address_is_never_guessed(perch, operands, label, values, reason):
    write(operands, [(label, values)])
    text = perch("mem", "report", "-s", "data")
    assert ("100.00% unknown" if reason else "100.00% at no access") in text and (
        reason or ""
    ) in text
    assert perch.lines("mem", "report", "-s", "data") == ["100.00% 1 [unknown]"] * bool(reason)
    assert perch.lines("mem", "report", "-D") == []


def test_a_guess_can_be_asked_for(perch, operands):
    write(operands, [("at_join", {})])
    assert perch.lines("mem", "report", "-s", "data", "--guess-previous") == ["100.00% 1 [heap]"]


@pytest.mark.parametrize("label, name", [("after_table", "table"), ("after_stale_index", "[heap]")])
def test_an_array_is_named_when_only_the_index_is_lost(perch, operands, label, name):
    write(operands, [(label, {})])
    assert perch.lines("mem", "report", "-s", "data,dcacheline") == [f"100.00% 1 {name} N/A"]


def test_too_little_is_known_to_say_that_nothing_is_contended(perch, operands):
    write(operands, [("at_join", {})])
    assert re.search("Cannot tell: .*100.00% .*--guess-previous", perch("c2c", "report"))
    write(operands, [("at_entry", {})], fields="addr data_src")
    assert "which CPU" in perch.refusal("c2c", "report")


def test_options_that_an_estimate_ignores(perch):
    assert "--type" in perch.refusal("mem", "record", "-t", "load", "-e", "cpu-clock", "true")
    assert "physical" in perch.run("mem", "record", "-p", "-e", "cpu-clock:u", "true").stderr
    assert "REGS_USER" in perch("evlist", "-v")


def lines(perch, *words):
    return json.loads(perch("c2c", "report", "--json", *words))["lines"]


@pytest.mark.threaded
@pytest.mark.parametrize(
    "label, other, kinds",
    [
        ("before_store", {"di": DI + 16}, ["false"]),
        ("before_store", {"di": DI + 15}, ["true"]),
        ("before_store", {"di": DI + 64}, []),
        ("at_entry", {"di": DI + 16}, []),
        ("before_store", {"di": DI + 16, "cpu": 0}, []),
        ("before_store", {"di": DI + 16, "time": 11 * MS}, []),
        ("before_store", {"di": DI + 16, "pid": 200, "tid": 200}, []),
    ],
)
def test_what_counts_as_contention(perch, operands, label, other, kinds):
    write(operands, [(label, {}), (label, {"tid": 101, "cpu": 1, **other})] * 5)
    assert [line["sharing"] for line in lines(perch)] == kinds


@pytest.mark.parametrize("start, inode, kinds", [(2 * DI, 7, ["false"]), (DI, 8, [])])
def test_shared_memory_is_known_by_its_inode(perch, operands, start, inode, kinds):
    other = {"pid": 200, "tid": 200, "cpu": 1, "di": start + 16}
    samples = [("before_store", {}), ("before_store", other)] * 5
    write(operands, samples, shared=[(100, DI, 7), (200, start, inode)])
    assert [line["sharing"] for line in lines(perch)] == kinds


def test_the_parts_of_a_lock_are_not_false_sharing(perch, operands):
    threads = [{}, {"tid": 101, "cpu": 1}]
    steps = [("before_store", DI), ("at_entry", DI + 16)]
    write(
        operands, [(label, {"di": at, **thread}) for label, at in steps for thread in threads] * 5
    )
    assert [line["sharing"] for line in lines(perch)] == ["true"]


def test_one_write_among_reads_is_no_contention(perch, operands):
    write(
        operands,
        [("before_store", {})] + [("at_entry", {}), ("at_entry", {"tid": 101, "cpu": 1})] * 20,
    )
    assert lines(perch) == [] and "No cache line is contended" in perch("c2c", "report")
    assert "knows no snoops" in perch.refusal("c2c", "report", "-d", "lcl")


@pytest.fixture(scope="module")
def sharing(recorder):
    return recorder.compile("sharing", PROGRAMS / "sharing.c", "-pthread")


def record(perch, *words):
    perch("c2c", "record", "-e", "estimate", *words)


def main_sides(line):
    return [side for side in line["sides"] if side["samples"] > line["samples"] / 25]


@two_cpus
@pytest.mark.optimised_only
@pytest.mark.parametrize(
    "pattern, kind, data",
    [
        ("atomic", "false", "counters.hits counters.misses"),
        ("plain", "false", "counters.hits counters.misses"),
        ("until_told", "false", "counters.hits counters.misses"),
        ("same", "true", "counters.hits"),
        ("nested", "false", "slots[2].counts[0][1] slots[2].counts[1][2]"),
        ("array_atomic heap", "false", "[heap]"),
        ("array_plain heap", "false", "[heap]"),
        ("array_atomic stack", "false", "[stack"),
        ("array_atomic processes", "false", "[shared"),
        ("apart", None, ""),
        ("reading", None, ""),
    ],
)
def test_real_programs(perch, sharing, pattern, kind, data):
    record(perch, sharing, *pattern.split())
    found = lines(perch)
    assert [line["sharing"] for line in found] == [kind] * bool(kind)
    for line in found:
        assert {side["data"].split()[0] for side in main_sides(line)} == set(data.split())
        assert line["threads"] == 2 and f"{kind} sharing" in perch("c2c", "report", "--stdio")


@two_cpus
@pytest.mark.parametrize(
    "compiler, flags", [("gcc", "-O0 -no-pie"), ("clang", "-fuse-ld=lld"), ("gcc", "-gsplit-dwarf")]
)
def test_fields_threads_and_lines_are_named(perch, compiler, flags):
    perch.compile("app", PROGRAMS / "sharing.c", "-pthread", *flags.split(), compiler=compiler)
    record(perch, "-g", "./app", "atomic")
    hits, misses = main_sides(lines(perch)[0])
    assert hits["tid"] != misses["tid"]
    for side, name, offset in (hits, "hits", 0), (misses, "misses", 8):
        assert (side["data"], side["offset"], side["size"], side["access"]) == (
            f"counters.{name}",
            offset,
            8,
            "locked",
        )
        assert f"{Path(side['file']).name}:{side['line']}" == marked_line("sharing.c", name)


@two_cpus
def test_cxx_names_leave_out_the_librarys_insides(perch):
    Path("app.cc").write_text(
        """#include <array>
        #include <atomic>
        struct Base { long id; };
        struct Stats : Base { std::array<std::atomic<int>, 4> seen; };
        namespace shop { alignas(64) Stats stats; }
        int main() { static std::atomic<long> loops;
            do shop::stats.seen[2]++; while (loops++ < 5000000); }"""
    )
    perch("mem", "record", "-e", "estimate", perch.compile("app", "app.cc", compiler="g++"))
    assert {row["keys"]["data"] for row in perch.rows("--mem-mode", "-s", "data")[:2]} == {
        "shop::stats.seen[]",
        "main::loops",
    }


def test_a_large_array_that_is_read_at_random_comes_first(perch, sharing):
    perch("mem", "record", "-e", "estimate", sharing, "lookup")
    text = perch("mem", "report", "--stdio")
    assert "# Estimated from the clock" in text
    assert re.fullmatch(
        r"\S+ \d+ \[.\] table\[\] LOAD \[.\] lookup sharing No N/A N/A N/A",
        perch.lines("mem", "report")[0],
    )
    perch("mem", "-t", "store", "record", "-e", "estimate", sharing, "lookup")
    assert not [row for row in perch.rows("--mem-mode", "-s", "op") if row["keys"]["op"] == "LOAD"]


@two_cpus
@pytest.mark.optimised_only
def test_an_ordinary_user_gets_an_estimate_unasked(perch):
    with ordinary_user(perch) as (user, own):
        own.compile("app", PROGRAMS / "sharing.c", "-pthread", "-s")
        told = run(
            *user,
            "./perch",
            "c2c",
            "record",
            "./app",
            "atomic",
            home=own.home,
            env={"SYSFS_PATH": str(Path.cwd())},
        ).stderr
        assert "will estimate" in told
        (line,) = lines(own, "-f")
        assert line["sharing"] == "false" and line["sides"][0]["data"] == "[file app]"


@pytest.fixture(scope="module")
def contended(recorder, sharing):
    record(recorder, "-o", "contended.data", sharing, "atomic")
    return recorder.home / "contended.data"


@two_cpus
def test_the_terminal_browser(perch, browse, contended):
    pane = browse(f"c2c report -i {contended}", size=(130, 20))
    pane.shows(r"^0 \S+ false sharing 0x\w+ \d+ 2 counters.hits, counters.misses$")
    pane.press("Enter").shows(r"0x8 8 counters.misses locked")
    pane.press("End").shows(rf"^{marked_line('sharing.c', 'misses')} in atomic")
    pane.press("a").shows(r"lock add")
    pane.press("Escape").lacks(r"lock add")
    pane.press("Escape").shows("Cacheline")
    pane.press("Escape").shows(r"\[.\] counters.hits LOAD\+STORE")


@two_cpus
@pytest.mark.optimised_only
def test_the_page(perch, contended):
    perch("c2c", "report", "-i", contended, "--html", "c2c.html")
    perch("report", "-i", contended, "--html", "report.html")
    with chromium() as driver:
        for name in "report.html", "c2c.html":
            page = Page(driver, Path(name))
            page.wait_until(lambda: page.rows("#side-rows"))
            assert [(row[1], row[5]) for row in page.rows("#cache-line-rows")] == [
                ("False sharing", "counters.hits, counters.misses")
            ]
            assert page.rows("#side-rows")[0][-1] == marked_line("sharing.c", "hits")
        page.press(Keys.ENTER, Keys.ENTER)
        assert page.shows("#source") and errors(driver) == []
