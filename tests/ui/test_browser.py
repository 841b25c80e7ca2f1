"""report's terminal browser, through tmux, on recordings whose every number is known."""

import random
import re
from pathlib import Path

import pytest

from synthetic import CLOCK, FAULTS, SLEEPS, samples_of, write
from perfdata import KERNEL, Recording
from support import PROGRAMS, content

optimised_only = pytest.mark.optimised_only
APP = {("main", "work", "leaf"): 50, ("main", "work"): 30}
HELPER = {("start", "find", "leaf"): 15, ("start", "find"): 5}
REPORT = "report --symfs . -s sym"
FLAT = f"{REPORT} --no-children"
SELF_ROWS = ["+ 65.00% [.] leaf", "+ 30.00% [.] work", "+ 5.00% [.] find"]


@pytest.fixture
def recording(perch):
    return write(samples_of(APP) + samples_of(HELPER, tid=101))


def test_it_has_the_rows_of_the_text(perch, browse, recording):
    rows = content(perch("report", "--symfs", ".", "-g", "none"))
    screen = browse("report --symfs . --no-summary")
    screen.has_rows(*(f"+ {row}" for row in rows))
    screen.shows("^Samples: 100 of event 'cpu-clock', Event count .approx..: 100000000$")
    screen.shows("^Children Self Command Shared Object Symbol$")
    screen.shows("a annotate .* h help q quit$")
    screen.press("h").shows("g the flame graph")
    screen.press("q").lacks("the flame graph")
    screen.press("i").shows("# arch : x86_64")
    screen.press("q x").shows("That key does nothing")
    screen.press("H").lacks("Children")


def test_rows_open_to_callers_and_callees(browse, recording):
    screen = browse(FLAT)
    screen.has_rows(*SELF_ROWS)
    opened = ["- 65.00% [.] leaf", "- 65.00% leaf", "+ 50.00% work", "+ 15.00% find"]
    screen.press("+").has_rows(*opened, *SELF_ROWS[1:])
    screen.press("Down Down Down +").shows(r"^- 15.00% find\nstart\n")
    screen.press("Down c").has_rows(*opened, *SELF_ROWS[1:])
    screen.press("Home + e").shows(r"^- 50.00% work\nmain\n- 15.00% find\nstart\n\+ 30")
    screen.press("V").shows(r"^main \[JIT\] tid 100$")
    screen.press("V v").shows(r"^- 50.00% main\nwork\nleaf\n- 15.00% start\nfind\nleaf\n")
    screen.press("C").has_rows(*SELF_ROWS)
    screen.press("E").shows(r"^- 5.00% \[.\] find\n- 5.00% start\nfind$")
    screen.press("P").shows("Wrote perf.hist.0")
    assert content(Path("perf.hist.0").read_text())[-2:] == ["- 5.00% start", "find"]


def test_a_small_row_opens_too(browse):
    write(samples_of({("main", "big"): 999, ("main", "caller", "small"): 1}))
    screen = browse(FLAT)
    screen.shows("small")
    screen.press("End e").shows(r"^- 0.10% small\ncaller\nmain$")


def test_levels_of_a_hierarchy_open(browse, recording):
    screen = browse("report --symfs . -H -s comm,sym -g none")
    screen.has_rows("+ 80.00% app", "+ 20.00% helper")
    screen.press("Down +").has_rows(
        "+ 80.00% app", "- 20.00% helper", "15.00% [.] leaf", "5.00% [.] find"
    )


def test_zooming_into_a_thread(browse, recording):
    screen = browse("report --symfs . --no-children -s comm,sym")
    screen.shows("helper")
    screen.press("End t").has_rows("+ 15.00% helper [.] leaf", "+ 5.00% helper [.] find")
    screen.shows(r"^\[thread helper\]")
    screen.press("F").has_rows("+ 75.00% helper [.] leaf", "+ 25.00% helper [.] find")
    screen.press("Escape").shows("50.00% app")
    screen.press("Home Enter").shows("Zoom into thread app")
    screen.press("Down Down Enter").has_rows("+ 62.50% app [.] leaf", "+ 37.50% app [.] work")


def test_rows_of_many_threads_offer_a_choice(browse, recording):
    screen = browse(FLAT)
    screen.has_rows(*SELF_ROWS)
    screen.press("t").shows(r"80.00% app .*\n.* 20.00% helper")
    screen.press("Down Enter").has_rows("+ 15.00% [.] leaf", "+ 5.00% [.] find")


def test_zooming_into_a_binary_and_the_kernel(browse):
    recording = Recording()
    recording.comm("app")
    recording.mmap("/one", 0x1000, 0x1000)
    recording.mmap("/two", 0x2000, 0x1000)
    recording.mmap("[kernel.kallsyms]_text", 2**64 - 2**31, 2**24, pid=-1, mode=KERNEL)
    for ip in [0x1000] * 5 + [0x2000] * 3:
        recording.sample(ip=ip)
    recording.sample(ip=2**64 - 2**31, mode=KERNEL, period=2)
    recording.write()
    screen = browse("report -s dso")
    screen.has_rows("50.00% one", "30.00% two", "20.00% [kernel.kallsyms]")
    screen.press("Down d").has_rows("30.00% two")
    screen.press("F").has_rows("100.00% two")
    screen.press("d F k").has_rows("20.00% [kernel.kallsyms]")
    screen.press("k K").has_rows("50.00% one", "30.00% two")
    screen.press("K U").has_rows("20.00% [kernel.kallsyms]")
    screen.press("a").shows("not a function")
    screen.press("W").shows("/one: ")

    screen = browse("report -s comm")
    screen.press("k").has_rows("20.00% app")
    screen.press("g").shows("^20.00%, self 0.00%, 1 sample: all")
    screen = browse("report -H -s comm,dso")
    screen.press("k E").has_rows("- 20.00% app", "20.00% [kernel.kallsyms]")


def test_filters_that_leave_nothing(browse, recording):
    screen = browse(f"{REPORT} --comms absent")
    screen.shows("Nothing passes the filters")
    screen.press("t").shows("No thread has samples")
    screen.press("Enter Enter g Down Enter n a q")


def test_functions_of_one_name_are_told_apart(browse):
    write(samples_of({("main", "work"): 2, ("start", "twin"): 1}))
    symbols = Path("tmp/perf-100.map")
    symbols.write_text(symbols.read_text().replace("twin", "work"))
    screen = browse(FLAT)
    screen.has_rows("+ 66.67% [.] work", "+ 33.33% [.] work")
    screen.press("Down F F e").has_rows(
        "+ 66.67% [.] work", "- 33.33% [.] work", "- 33.33% work", "start"
    )


def test_a_narrow_screen_keeps_the_names(browse):
    write(samples_of({("main", "a_function_with_a_name"): 1}), comms=["a long command"])
    browse("report --symfs . --no-summary", size=(70, 10)).shows(r"… .* \[\.\] a_function_with_a")


def test_searching_and_limiting(browse, recording):
    screen = browse(FLAT)
    screen.has_rows(*SELF_ROWS)
    screen.press("/ w x BSpace").type("or").has_rows(SELF_ROWS[1])
    screen.press("/").type("nothing").has_rows()
    screen.press("+ e E C a d g Down Enter q / Enter").has_rows(*SELF_ROWS)
    screen.press("L").type("10%").has_rows(*SELF_ROWS[:2])
    screen.press("L").type("much").shows("'much' is not a percentage")
    screen.press("/").type("work").has_rows(SELF_ROWS[1])
    screen.press("Escape").has_rows(*SELF_ROWS[:2])
    screen.shows("^work in ")
    browse("report --symfs . -s comm --no-children").press("/").type("elp").has_rows(
        "+ 20.00% helper"
    )


def test_switching_events(browse):
    write(samples_of(APP) + samples_of(HELPER, event=1), [CLOCK, FAULTS])
    screen = browse(FLAT)
    screen.shows(r"^\[1/2\] Samples: 80 of event 'cpu-clock'")
    screen.press("Tab").shows(r"^\[2/2\] Samples: 20 of event 'page-faults'")
    screen.has_rows("+ 75.00% [.] leaf", "+ 25.00% [.] find")
    screen.press("BTab").shows("cpu-clock")

    screen = browse(f"{FLAT} --group")
    screen.shows(r"leaf\n.*work\n.*find")
    screen.press("1").has_rows(
        "+ 62.50% 75.00% [.] leaf", "0.00% 25.00% [.] find", "+ 37.50% 0.00% [.] work"
    )
    screen.press("g").shows(r"^\[cpu-clock; G splits the group\] .* 80 samples")
    screen.press("G Tab").shows("^100.00%, .* 20 samples")


def test_waits_join_the_running_time(browse):
    write(samples_of(APP) + samples_of(HELPER, event=1), [CLOCK, SLEEPS])
    screen = browse("report --symfs . --no-children")
    screen.shows("w wall")
    screen.press("w").shows("80.00% running, 20.00% sleeping")
    screen.shows("15.00% sleeping app .* leaf")


def test_the_flame_graph(browse, recording):
    screen = browse(REPORT)
    screen.shows("leaf")
    screen.press("g").shows("^100.00%, self 0.00%, 100 samples: all$")
    rows = screen.text().splitlines()[1:6]
    starts = [{m[1]: m.start() for m in re.finditer(r"▏(\w+)", row)} for row in rows]
    assert starts[:2] == [{"all": 0}, {"app": 0, "helper": 80}]
    assert starts[2:4] == [{"main": 0, "start": 80}, {"work": 0, "find": 80}]
    assert re.fullmatch("▏leaf {75}▏leaf", rows[4])

    screen.press("Down Down Down").shows("^80.00%, self 30.00%, 80 samples: work")
    screen.press("Right").shows("^20.00%, self 5.00%, 20 samples: find")
    screen.press("Enter").shows("^▏all\n▏helper\n▏start\n▏find\n▏leaf$")
    screen.press("Escape").shows("▏main ▏start")
    screen.press("/").type("lea").shows(r"^\[65.00% match\]")
    screen.press("n").shows("50 samples: leaf")
    screen.press("n").shows("15 samples: leaf")
    screen.press("v").shows("^▏all\n▏find▏leaf ▏work$")
    screen.press("g").shows("^Children Self Symbol$")


HOSTILE = {
    "</script>": "</script>",
    "\x1b[2J\x1b]2;title\x07": r"\x1b[2J\x1b]2;title\x07",
    "\udcff\udcfebad": r"\xff\xfebad",
    "%s%n%d": "%s%n%d",
    "\u009b31mcsi": r"\xc2\x9b31mcsi",
}


def test_hostile_names_stay_text(browse):
    write(samples_of({tuple(HOSTILE): 1}), comms=["\x1b[31m\udcff\n"])
    screen = browse(REPORT)
    for keys, sign in ("", "Symbol"), ("E", "^- 100"), ("g", "▏all"):
        screen.press(keys).shows(sign)
        for shown in HOSTILE.values():
            screen.shows(re.escape(shown))
    screen.press("t").shows(re.escape(r"100.00% \x1b[31m\xff\x0a │"))
    screen.press("Enter").shows(re.escape(r"[thread \x1b[31m\xff\x0a]"))
    assert "title" not in screen.tmux("display", "-p", "#T")


def test_wide_characters_keep_the_columns(browse):
    write(
        samples_of({("計算する関数" * 20,): 2}) + samples_of({("e\u0301",): 1}, tid=101),
        comms=["日本語", "abc"],
    )
    screen = browse("report --symfs . --no-children -s comm,sym", size=(61, 10))
    screen.shows("abc")
    wide, narrow = screen.text().splitlines()[2:4]
    assert wide.index("[.]") + len("日本語") == narrow.index("[.]") and wide.endswith("…")
    assert narrow.endswith("e\u0301")


def test_long_names_are_shortened_and_can_be_read_whole(browse):
    name = f"space::Table<{', '.join(f'std::vector<item{n}>' for n in range(40))}>::find"
    write(samples_of({(name,): 1}))
    screen = browse(FLAT)
    screen.has_rows("+ 100.00% [.] space::Table<…>::find")
    screen.press("Right").shows("space::Table<std::vector<item0>, std::vector<item1>")
    screen.press("m End Enter").shows(r"(?s)<item0>.*<item20>.*<item39>>::find")


def test_resizing(browse):
    write(samples_of({(f"function{n}",): 100 - n for n in range(60)}))
    screen = browse(FLAT, size=(80, 10))
    screen.shows(r"function5\n.*\n.*q quit")
    screen.resize(120, 40)
    screen.shows(r"function35\n.*\n.*q quit")
    screen.press("End").shows("function59\nfunction59 in")
    for size in (1, 1), (5, 3), (20, 4):
        screen.resize(*size)
        screen.press("h Down q g Down Down q m q / x Enter / Enter")
    screen.resize(40, 12)
    screen.shows("h help q quit$")


def test_colour_is_optional(browse, recording):
    def styles(**options):
        screen = browse(FLAT, **options)
        screen.has_rows(*SELF_ROWS)
        return set(re.findall(r"\d+", " ".join(re.findall(r"\x1b\[[\d;]*m", screen.text("-e")))))

    assert "31" in styles()
    for plain in styles(NO_COLOR="1"), styles(TERM="vt100"):
        assert "7" in plain and plain <= {"0", "1", "7", "39", "49"}


def test_without_utf8_it_draws_in_ascii(browse):
    write(samples_of({("main", "größe"): 1}))
    screen = browse(FLAT, LC_ALL="C")
    screen.shows(r"gr\?\?e")
    screen.press("g").shows(r"^\|main$")


@pytest.mark.parametrize("words", ["--stdio", "-t ,", "-q", "-g folded", "--json", "| cat"])
def test_some_options_ask_for_text(browse, recording, words):
    screen = browse(f"{FLAT} {words}", stays=False, size=(100, 200), PAGER="cat")
    assert screen.status() == 0 and "leaf" in screen.text()


def test_a_terminal_that_cannot_be_drawn_on(perch, browse, recording):
    screen = browse(FLAT, stays=False, size=(100, 200), TERM="dumb", PAGER="cat")
    assert screen.status() == 0 and "65.00%" in screen.text()
    screen = browse(f"{FLAT} --tui", stays=False, TERM="nonsense")
    assert screen.status() == 1 and "TERM is 'nonsense'" in screen.text()
    assert "not a terminal" in perch.refusal("report", "--tui")
    assert "cannot be used together" in perch.refusal("report", "--tui", "--json")


def test_a_recording_from_a_pipe(browse, recording):
    Path("stream").write_bytes(recording.as_pipe())
    screen = browse(FLAT, before="cat stream |")
    screen.has_rows(*SELF_ROWS)
    screen.press("/").type("work").has_rows(SELF_ROWS[1])


def test_an_interrupt_puts_the_terminal_right(browse, recording):
    screen = browse(FLAT, stays=False)
    screen.has_rows(*SELF_ROWS)
    screen.press("C-c").status()
    assert screen.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"


@pytest.mark.parametrize("seed", range(3))
def test_any_keys_in_any_order(perch, browse, seed):
    program = perch.compile("tree", PROGRAMS / "tree.c")
    perch.record("-g", "-e", "page-faults", program)
    keys = """Up Down Down Down Left Right NPage PPage Home End Enter Enter Escape Tab BTab + - e E
    C c v V g g a a u u d k t m F K U H / e n N s o j l p b r 0 1 G w W i I s t""".split()
    screen = browse("report" + " --group" * (seed == 1) + " -H" * (seed == 2))
    screen.shows("Samples" if seed else "Summary")
    screen.tmux("send-keys", "--", *random.Random(seed).choices(keys, k=400), "Space")
    screen.press("Enter Escape Space" + " q" * 30)
