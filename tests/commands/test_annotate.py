"""annotate, as text and in the browser, with samples put on chosen instructions."""

import os
import re
import shutil
from pathlib import Path

import pytest

from jitdump import Jitdump
from perfdata import Event, Recording
from support import PROGRAMS, content, marked_line, run, symbols, x86_only

pytestmark = x86_only
optimised_only = pytest.mark.optimised_only
BASE = 0x400000
MAIN = """#include "helper.h"
int total;
__attribute__((noipa)) int other(int x) { return x + 1; }
__attribute__((noipa)) int work(int n)
{
    for (int i = 0; i < n; i++)
        total += mix(other(i)); /* </script> \x1b[31m \udcff */
    return total;
}
int main(int count, char **words) { return work(count); }
"""
HELPER = """static inline int mix(int x)
{
    return x * 12345;
}
"""


def instructions(function):
    """By objdump itself: the address of each of the function's instructions, and its mnemonic."""
    text = run("objdump", f"--disassemble={function}", "--no-show-raw-insn", "app").stdout
    return [(int(at, 16), name) for at, name in re.findall(r"(?m)^ +(\w+):\t(\w+)", text)]


@pytest.fixture
def addresses(perch):
    """work's imul has 3 samples of period 1, its jump 1 of 3, and other has 2 of 2."""
    Path("src").mkdir()
    Path("src/main.c").write_bytes(MAIN.encode(errors="surrogateescape"))
    Path("src/helper.h").write_text(HELPER)
    perch.compile("app", perch.home / "src/main.c", "-no-pie")
    found = {name: at for at, name in instructions("work")} | {"other": symbols("app")["other"]}
    recording = Recording([Event(fields="identifier ip tid time period", id=n) for n in (1, 2)])
    recording.events[1].name = "page-faults"
    recording.comm("app")
    recording.mmap(perch.home / "app", BASE, 0x10000)
    for name, period in [("imul", 1)] * 3 + [("jne", 3)] + [("other", 2)] * 2:
        recording.sample(ip=found[name], period=period)
    recording.write()
    recording.sample(1, ip=found["call"])
    recording.write("two.data")
    return found


def measures(text):
    """What each instruction that has samples is given, by its mnemonic."""
    rows = re.findall(r"(?m)^ +([\d. ]+) : +\w+: +(\w+)", text)
    return {name: " ".join(values.split()) for values, name in rows if values.strip("0. ")}


def test_every_instruction_is_objdumps(perch, addresses):
    text = perch("annotate", "--stdio", "work")
    ours = re.findall(r"(?m)^ +[\d.]+ : +(\w+): +(\w+)", text)
    assert [(int(at, 16), name) for at, name in ours] == instructions("work")
    assert (
        "Source code & Disassembly of app for cpu-clock (4 samples, percent: local period)" in text
    )
    assert re.search(r"call +\w+ <other> →", text) and re.search(r"jne +\w+ <work\+0x\w+> ↑", text)
    assert text == perch("annotate", "-s", "work") == perch("annotate", "mix")


@pytest.mark.parametrize(
    "options, imul, jump",
    [
        ("", "50.00", "50.00"),
        ("--percent-type local-hits", "75.00", "25.00"),
        ("--percent-type global-period", "30.00", "30.00"),
        ("--percent-type global-hits", "50.00", "16.67"),
        ("-n", "3", "1"),
        ("--show-total-period", "3", "3"),
    ],
)
def test_measures(perch, addresses, options, imul, jump):
    assert measures(perch("annotate", "work", *options.split())) == {"imul": imul, "jne": jump}


def test_events_apart_and_side_by_side(perch, addresses):
    assert re.findall(r"of app for (\S+)", perch("annotate", "-i", "two.data", "work")) == [
        "cpu-clock",
        "page-faults",
    ]
    assert measures(perch("annotate", "-i", "two.data", "--group", "work")) == {
        "call": "0.00 100.00",
        "imul": "50.00 0.00",
        "jne": "50.00 0.00",
    }


def test_functions_come_hottest_first(perch, addresses):
    def titles(*options):
        return re.findall(r"<(\w+)>:", perch("annotate", *options))

    assert titles() == ["work", "other"] and titles("--percent-limit", "50") == ["work"]


def test_inlined_code_is_under_its_own_file(perch, addresses):
    lines = "\n".join(content(perch("annotate", "work")))
    assert re.search(
        r": helper.h: mix, inlined under main.c:7\n: 3 return x \* 12345;\n.*imul", lines
    )
    assert r"/* </script> \x1b[31m \xff */" in lines
    assert f"{perch.home}/src/helper.h" in perch("annotate", "-P", "work")
    assert "12345;" not in perch("annotate", "--no-source", "work")
    summary = content(perch("annotate", "-l", "work"))[2:4]
    assert sorted(summary) == ["50.00 helper.h:3", "50.00 main.c:6"]


def test_source_that_has_moved(perch, addresses):
    shutil.move("src", "elsewhere")
    text = perch("annotate", "work")
    assert "cannot find" in text and "--prefix" in text and ": helper.h:3\n" in text
    strip = len(perch.home.parts)
    assert "12345;" in perch("annotate", "--prefix", "elsewhere", "--prefix-strip", strip, "work")


def test_source_that_was_edited_is_not_shown(perch):
    shutil.copy(PROGRAMS / "chain.c", "chain.c")
    perch.record(perch.compile("app", perch.home / "chain.c", "-DMILLISECONDS=30"))
    assert "SPIN" in perch("annotate", "leaf")
    os.utime("chain.c", (2**32, 2**32))
    text = perch("annotate", "leaf")
    assert "SPIN" not in text and "chain.c is newer" in text and re.search(r"chain.c:\d", text)
    assert "SPIN" in perch("annotate", "--prefix", "/", "leaf")


def test_source_that_was_edited_before_the_recording(perch):
    shutil.copy(PROGRAMS / "chain.c", "chain.c")
    app = perch.compile("app", perch.home / "chain.c", "-DMILLISECONDS=30")
    built = (os.stat(app).st_mtime_ns - 10**10) | 1
    os.utime(app, ns=(built, built))
    perch.record(app)
    text = perch("annotate", "leaf")
    assert "SPIN" not in text and "chain.c is newer than the binary" in text
    os.utime(app, (1, 1))  # as a package might have it
    assert "SPIN" in perch("annotate", "leaf")


def test_a_sum_of_the_source_decides(perch):
    source = perch.home / "chain.c"
    shutil.copy(PROGRAMS / "chain.c", source)
    perch.record(perch.compile("app", source, "-DMILLISECONDS=30", "-gdwarf-5", compiler="clang"))
    os.utime(source, (2**32, 2**32))
    assert "SPIN" in perch("annotate", "leaf")
    source.write_text("\n" + source.read_text())
    os.utime(source, (1, 1))
    assert "chain.c is not what was compiled" in perch("annotate", "leaf")


def test_arrows_lead_from_a_jump_to_its_target(perch, addresses):
    lines = perch("annotate", "--stdio2", "--no-source", "work").splitlines()
    end = next(n for n, line in enumerate(lines) if "↑ jne" in line)
    target = re.search(r"jne +(\w+)", lines[end])[1]
    start = next(n for n, line in enumerate(lines) if f" {target}: " in line)
    column = lines[end].index("└")
    assert "".join(line[column] for line in lines[start:end]) == "┌" + "│" * (end - start - 1)
    assert ">" in lines[start][column:][:9]


def test_styles_of_disassembly(perch, addresses):
    assert re.search(r"imul +e\w+,e\w+,0x3039", perch("annotate", "-M", "intel", "work"))
    assert re.search(r"69 \w\w 39 30 00 00 +imul", perch("annotate", "--asm-raw", "work"))
    assert "\x1b[31m" in perch("annotate", "--stdio-color", "always", "work")


@pytest.mark.parametrize(
    "words, cause",
    [
        ("absent", "no sample is in a function called 'absent'"),
        ("work other", "unexpected argument 'other'"),
        ("--objdump absent", "absent"),
        ("--objdump false", "cannot annotate work and 1 more in app"),
        ("--percent-type sideways", "local-period"),
        ("-d absent", "none of the samples asked for"),
        ("--gtk", "perch report --gtk"),
        ("--percent-limit 70", "leaves no function"),
        ("-n --show-total-period", "cannot be used together"),
    ],
)
def test_refusals(perch, addresses, words, cause):
    assert cause in perch.refusal("annotate", *words.split())


def test_each_version_of_jit_code_has_its_own(perch):
    Path("script.js").write_text("first line\nsecond line\n")
    dump = Jitdump()
    dump.load(10, 0x10000, "early", 1, size=4)
    dump.load(30, 0x10000, "late", 2, size=2, lines=[(0, bytes(perch.home / "script.js"), 2)])
    Path("jit-100.dump").write_bytes(dump.data)
    recording = Recording([Event(flags="sample_id_all use_clockid", clock=1)])
    recording.mmap(perch.home / "jit-100.dump", 0x1000, 0x1000, time=1)
    recording.mmap("//anon", 0x10000, 0x1000, time=2)
    recording.sample(time=20, ip=0x10003)
    recording.sample(time=40, ip=0x10001)
    recording.write()
    assert content(perch("annotate", "early"))[-2:] == ["0.00 : 10002: nop", "100.00 : 10003: nop"]
    assert content(perch("annotate", "late"))[-3:] == [
        ": 2 second line",
        "0.00 : 10000: nop",
        "100.00 : 10001: nop",
    ]


def test_names_as_people_type_them(perch):
    names = [
        "std::sort<int, less<int> >",
        "sleep@GLIBC_2.2",
        "JS:*hot /hot.js:1",
        "JS:*f /hot.js:2",
    ]
    names += ["sleep_on", "hot::cold", "std::operator<< <char>"]
    dump, recording = Jitdump(), Recording()
    recording.mmap(perch.home / "jit-100.dump", 0x1000, 0x1000)
    recording.mmap("//anon", 0x10000, 0x1000)
    for number, name in enumerate(names):
        dump.load(1, 0x10000 + 4 * number, name, number, size=4)
        recording.sample(time=2, ip=0x10000 + 4 * number)
    Path("jit-100.dump").write_bytes(dump.data)
    recording.write()
    for typed, number in (
        ("sort", 0),
        ("std::sort<…>", 0),
        ("sleep", 1),
        ("hot", 2),
        ("operator<<", 6),
    ):
        assert re.findall(r"(?m)\w{16} <(.*)>:$", perch("annotate", typed)) == [names[number]]


@pytest.mark.threaded
def test_a_real_program(perch):
    perch.record(perch.compile("chain", PROGRAMS / "chain.c"))
    assert content(perch("annotate", "-l", "--skip-missing"))[2].endswith(
        marked_line("chain.c", "core")
    )


@optimised_only
def test_real_node(perch):
    perch.record("node", "--perf-prof", PROGRAMS / "work.js")
    text = perch("annotate", "-q", "--percent-limit", "20")
    assert "// line: crunch" in text and "imul" in text
    perch.record("node", "--perf-basic-prof", PROGRAMS / "work.js")
    name = perch.rows("-s", "sym")[0]["keys"]["symbol"]
    assert "--perf-prof" in perch.refusal("annotate", name)


def test_in_the_browser(browse, addresses):
    screen = browse("annotate", size=(120, 50))
    screen.shows(r"^Percent work in app, 4 samples \[local period\]$")
    screen.shows(r"^helper.h:3 ← main.c:7$")
    screen.shows(re.escape(r"/* </script> \x1b[31m \xff */"))
    screen.press("b").shows(r"^75.00 .* imul")
    screen.press("t t").shows(r"^3 .* imul")
    screen.press("Tab").shows("^main.c:6$")
    screen.press("s").lacks("12345;")
    screen.press("/").type("call").shows("^main.c:7$")
    screen.press("Enter").shows("^Samples other in app, 2 samples")
    screen.press("s q").shows("12345;")
    screen.press("P").shows("Wrote work.0.annotation")
    assert "imul" in Path("work.0.annotation").read_text()
    screen.press("Left").has_rows("60.00% app [.] work", "40.00% app [.] other")
    screen.press("Down a").shows("other in app")
    assert browse("annotate work").press("q").status() == 0


def test_the_browser_says_why_there_is_no_code(browse, addresses):
    screen = browse("report --no-summary --objdump absent")
    screen.shows("work")
    screen.press("a").shows(r"Cannot annotate.*\n.*absent")


def test_skip_empty(perch, addresses):
    recording = Recording([Event(fields="identifier ip tid time period", id=n) for n in (1, 2)])
    recording.mmap(perch.home / "app", BASE, 0x10000)
    recording.sample(ip=addresses["imul"])
    recording.write()
    assert measures(perch("annotate", "--group")) == {"imul": "100.00 0.00"}
    assert measures(perch("annotate", "--group", "--skip-empty")) == {"imul": "100.00"}


def test_the_dump_is_reports(perch, addresses):
    text = perch("annotate", "-D")
    assert text.count("PERF_RECORD_SAMPLE") == 6 and "Disassembly" not in text
