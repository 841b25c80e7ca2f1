"""The browser's callers view, and the time in callees in annotation, on stacks that are made up."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from perfdata import IN_USER, KERNEL, Recording
from support import PROGRAMS, background, run, symbols, x86_only
from synthetic import CLOCK, FAULTS, MILLISECOND, SLEEPS, samples_of, write

APP = {("main", "work", "leaf"): 50, ("main", "work"): 30}
HELPER = {("start", "find", "leaf"): 15, ("start", "find"): 5}
FLAT = "report --symfs . -s sym --no-children"
CALLERS, CALLEES = "Share Time Callers Binary", "Share Time Callees Binary"
JIT = "[JIT] tid 100"
SOURCE = """#define FRAME __attribute__((noipa))
int total;
FRAME int leaf(int x) { return x + 1; }
FRAME int other(int x) { return x + 2; }
static inline int twice(int x) { return other(x) * 2; }
FRAME int walk(int n)
{
    if (n) total += walk(n - 1) ^ walk(n / 2);
    return leaf(n) + 1;
}
int main(int count, char **words)
{
    total += leaf(count);
    total += leaf(total);
    total += twice(total);
    return walk(total) + 1;
}
"""


def returns(function):
    """By objdump: the return address of each of the function's calls."""
    text = run("objdump", f"--disassemble={function}", "--no-show-raw-insn", "app").stdout
    return [int(at, 16) for at in re.findall(r"\tcall .*\n +(\w+):", text)]


@pytest.fixture
def app(perch):
    """100 ms, none of it in main itself. Its lines take 10, 40, 20 and 30, and walk recurses."""
    Path("app.c").write_text(SOURCE)
    perch.compile("app", perch.home / "app.c", "-no-pie")
    at = symbols("app")
    first, second, inlined, to_walk = returns("main")
    by_line = {address: line_of(address - 1) for address in returns("walk")}
    left, right = [address for address, line in by_line.items() if line == 8]
    to_leaf = next(address for address, line in by_line.items() if line == 9)
    stacks = {
        (at["leaf"], first): 10,
        (at["leaf"], second): 40,
        (at["other"], inlined): 20,
        (at["leaf"], to_leaf, left, right, left, to_walk): 15,
        (at["leaf"], to_leaf, to_walk): 9,
        (at["walk"], left, to_walk): 6,
    }
    # As perch's own, these stacks do not depend on frame pointers.
    flags = f"{CLOCK.flags} exclude_callchain_user"
    recording = Recording([replace(event, flags=flags) for event in (CLOCK, FAULTS)])
    recording.comm("app")
    recording.mmap(perch.home / "app", 0x400000, 0x10000)
    for stack, count in stacks.items():
        for _ in range(count):
            recording.sample(ip=stack[0], chain=[IN_USER, *stack], period=MILLISECOND)
    recording.write()
    recording.sample(1, ip=at["leaf"], chain=[IN_USER, at["leaf"], first], period=1)
    recording.write("two.data")
    recording.events = [CLOCK, FAULTS]
    recording.write("by-frame-pointers.data")


def line_of(address):
    return int(re.search(r":(\d+)", run("addr2line", "-e", "app", hex(address)).stdout)[1])


def figures(text):
    """Those of the source lines, by number; and of the calls, in order."""
    lines = re.findall(r"(?m)^ +(\d[\d. ]*) : (\d+) ", text)
    calls = re.findall(r"(?m)^ +([\d. ]+) : +\w+: +call", text)
    assert len(dict(map(reversed, lines))) == len(lines)
    return {int(n): values.split() for values, n in lines}, [each.split() for each in calls]


@x86_only
def test_a_function_whose_time_is_all_in_callees(perch, app):
    text = perch("annotate", "--stdio", "--children", "main")
    lines, calls = figures(text)
    assert lines == {13: ["10.00"], 14: ["40.00"], 5: ["20.00"], 15: ["20.00"], 16: ["30.00"]}
    assert calls == [[share, "0.00"] for share in ("10.00", "40.00", "20.00", "30.00")]
    assert text.startswith("Children    Self |") and "(100 samples" in text
    assert text == perch("annotate", "--children", "twice")
    summary = re.findall(
        r"(?m)^ +([\d.]+) app.c:(\d+)$", perch("annotate", "--children", "-l", "main")
    )
    assert summary[:2] == [("40.00", "14"), ("30.00", "16")] and ("20.00", "15") in summary


@x86_only
def test_recursion_counts_once_in_annotation(perch, app):
    lines, calls = figures(perch("annotate", "--children", "-n", "walk"))
    assert (lines[8], lines[9], lines[7]) == (["21"], ["24"], ["6", "6"])
    assert sorted(int(children) for children, _ in calls if children != "0") == [15, 21, 24]
    lines, _ = figures(perch("annotate", "--children", "walk"))
    assert lines[7] == ["20.00", "20.00"]


@x86_only
def test_children_order_and_limit_the_functions(perch, app):
    names = re.findall(r"<(\w+)>:", perch("annotate", "--children", "--percent-limit", 25))
    assert names == ["main", "leaf", "walk"]


@x86_only
def test_children_of_a_group(perch, app):
    _, calls = figures(perch("annotate", "-i", "two.data", "--group", "--children", "main"))
    assert calls[:2] == [["10.00", "100.00", "0.00", "0.00"], ["40.00", "0.00", "0.00", "0.00"]]


@x86_only
def test_text_has_children_only_on_request(perch, app):
    text = perch("annotate", "walk")
    assert text.startswith(" Percent |") and "(6 samples" in text and figures(text)[0] == {}
    assert "--children" in perch.refusal("annotate", "main")


def test_without_stacks(perch, browse):
    recording = Recording()
    recording.sample(ip=0x1000)
    recording.write()
    assert "record with -g" in perch.refusal("annotate", "--children")
    screen = browse("report --no-summary")
    screen.shows("a annotate")
    screen.lacks("u callers")


@x86_only
def test_annotation_opens_on_the_hot_call(browse, app):
    screen = browse("annotate main", size=(80, 50))
    screen.shows(r"^Children Self main in app, 100 samples")
    screen.shows(r"^app.c:14 \(40.00 ms\)$")
    screen.shows(r"^40.00 14 total \+= leaf\(total\);$")
    screen.press("Tab Tab").shows(r"^app.c:5 \(20.00 ms\) ← app.c:15 \(20.00 ms\)$")
    screen.press("s s").shows(r"^40.00 14 total")
    screen.press("c").shows("^Percent main in app, 0 samples")
    screen.press("c u").shows("^main: 100.00 ms, 100.00% of all, 100 samples$")


@x86_only
def test_a_row_of_a_source_line_is_annotated_there(browse, app):
    screen = browse("report -s srcline -g none")
    screen.shows("app.c:13")
    screen.press("/").type("app.c:13")
    screen.press("a").shows(r"^app.c:13 \(10.00 ms\)$")


@x86_only
@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_calls_by_source_line(browse, app, size):
    callers, callees = "Share Time Callers Called at Binary", "Share Time Callees Called at Binary"
    screen = browse("report --no-children", size=size)
    screen.shows("u callers")
    screen.press("u").has_rows(
        callers,
        "54.05% 40.00 ms main app.c:14 app",
        "32.43% 24.00 ms walk app.c:9 app",
        "13.51% 10.00 ms main app.c:13 app",
        callees,
        "100.00% 74.00 ms (its own code)",
    )
    screen.press("End a").shows(r"^app.c:13 \(10.00 ms\)$")
    screen.press("Escape Up Enter").has_rows(
        callers,
        "100.00% 30.00 ms main app.c:16 app",
        "70.00% 21.00 ms walk (recursive) app.c:8 app",
        callees,
        "80.00% 24.00 ms leaf app.c:9 app",
        "70.00% 21.00 ms walk (recursive) app.c:8 app",
        "20.00% 6.00 ms (its own code)",
    )
    screen.press("Enter").shows(r"^20.00% 20.00 ms twice \(inlined\) app.c:15 app$")
    screen.press("/").type("twice")
    screen.press("Enter").has_rows(
        callers, "100.00% 20.00 ms main app.c:15 app", callees, "100.00% 20.00 ms other app.c:5 app"
    )
    screen.press("Enter Enter").shows("^Children Self other in app, 20 samples")
    screen.press("Escape Escape Escape Escape Escape").shows("^leaf: 74.00 ms, 74.00% of all")


@x86_only
def test_a_caller_that_may_be_wrong_is_not_named(browse, app):
    screen = browse("report --no-children -i by-frame-pointers.data")
    screen.shows("leaf")
    screen.press("u").shows(r"Callers.*\n100.00% 74.00 ms \[unknown\]")
    screen.press("a").shows("not in a function with a name")


def test_from_the_flame_graph_and_the_menu(browse):
    write(samples_of(APP) + samples_of(HELPER, tid=101))
    screen = browse(FLAT)
    screen.shows("leaf")
    screen.press("g Down Down Down u").shows("^work: 80.00 ms, 80.00% of all, 80 samples$")
    screen.press("Right").shows("^50.00% of all, 50 samples: leaf in ")
    screen.press("Left Enter").shows(r"^100.00% 80.00 ms \(not in the stack\)$")
    screen.press("Enter").shows("The stacks go no further")
    screen.press("q q q m End Up Enter").shows("^leaf: 65.00 ms")
    screen.press("t Down Enter").has_rows(
        CALLERS, f"100.00% 15.00 ms find {JIT}", CALLEES, "100.00% 15.00 ms (its own code)"
    )
    screen.press("U").shows("^leaf: no samples$")
    screen.press("Down Up End Enter a n m Escape U").shows("^leaf: 15.00 ms")


def test_mutual_recursion(browse):
    write(samples_of({("main", "a", "b", "a", "b", "a"): 3, ("main", "a", "b"): 1}))
    screen = browse(FLAT)
    screen.shows("u callers")
    screen.press("u").has_rows(
        CALLERS,
        f"100.00% 4.00 ms main {JIT}",
        f"75.00% 3.00 ms b (recursive) {JIT}",
        CALLEES,
        f"100.00% 4.00 ms b (recursive) {JIT}",
        "75.00% 3.00 ms (its own code)",
    )


def test_waits_and_other_events(browse):
    waits = samples_of({("main", "work", "leaf"): 1}, event=1, period=150 * MILLISECOND)
    faults = samples_of({("main", "work", "leaf"): 2}, event=2, period=7)
    write(samples_of(APP) + waits + faults, [CLOCK, SLEEPS, FAULTS])
    screen = browse(FLAT)
    screen.shows("u callers")
    screen.press("u").shows("^leaf: 50.00 ms")
    screen.press("w").shows("^leaf: 200.00 ms, 86.96% of all")
    screen.shows(r"^Share Time Waiting Callers.*\n100.00% 200.00 ms 75.00% work")
    screen.press("w Tab Tab").shows(
        r"^leaf: 14 events, .*\nShare Events Callers.*\n100.00% 14 work"
    )


def test_time_in_the_kernel_is_not_the_user_frames_own(browse):
    recording = write(samples_of({("main", "work"): 3}))
    recording.mmap("[kernel.kallsyms]_text", 2**64 - 2**31, 2**24, pid=-1, mode=KERNEL)
    chain = [IN_USER, 0x10018, 0x10008]
    recording.sample(
        ip=2**64 - 2**31,
        mode=KERNEL,
        chain=chain,
        pid=100,
        period=MILLISECOND,
        time=2 * 10**9,
    )
    recording.write()
    screen = browse(FLAT)
    screen.shows("u callers")
    screen.press("u").shows(
        r"^75.00% 3.00 ms \(its own code\)\n25.00% 1.00 ms \(not in the stack\)"
    )


def test_many_callers_leave_room_for_the_callees(browse):
    write(samples_of({(f"caller{n}", "hub", "leaf"): n for n in range(1, 41)}))
    screen = browse(FLAT, size=(80, 24))
    screen.shows("u callers")
    screen.press("u Enter").shows(r"^Share Time Callers \(40\) Binary\n4.88% 40.00 ms caller40")
    screen.press("End").shows(r"caller1 .*\n\nShare Time Callees Binary\n100.00% 820.00 ms leaf")
    screen.press("Down").shows("820 samples: leaf in")
    screen.press("Up").shows("1 sample: caller1 in")
    for size in (20, 6), (5, 3), (80, 24):
        screen.resize(*size)
        screen.press("Up Down")
    screen.shows("^hub: 820.00 ms")


def test_in_top(perch, browse):
    program = perch.compile("phases", PROGRAMS / "phases.c", "-pthread")
    with background(program, home=perch.home) as process:
        screen = browse(f"top -e cpu-clock:u -F 1000 -d 0.05 -g -p {process.pid}", stays=False)
        screen.shows(r"\[\.\] main")
        screen.press("/").type("early")
        screen.press("u").shows(r"^early: .*\n.*\n.* main phases.c:\d+")
        screen.press("Enter").shows(r"Callees.*\n.* early phases.c:\d+")
        Path("switch").touch()
        screen.shows(r"Callees.*\n.* late phases.c:\d+")
        screen.press("Right Home a").shows(r"^Children Self main in phases")
        screen.shows(r"^\d+\.\d\d .*call .*<late>")
        assert screen.press("q q q q").status() == 0
