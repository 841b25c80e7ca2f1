"""The summary that report's terminal browser opens on, and the ways from it to the other views."""

import random
import re
from pathlib import Path

import pytest

from perfdata import IN_USER, Event, Recording
from support import PROGRAMS, marked_line, run, symbols, x86_only
from synthetic import CLOCK, MILLISECOND, samples_of, write

APP = {("main", "work", "leaf"): 50, ("main", "work"): 30}
HELPER = {("start", "find", "leaf"): 15, ("start", "find"): 5}
REPORT = "report --symfs ."
SUMMARY, TABLE = "Summary of ", "Samples: "
TIME = r"([\d.]+) (m?s)"
PLANTED = PROGRAMS / "planted.c"


@pytest.fixture
def recording(perch):
    return write(samples_of(APP) + samples_of(HELPER, tid=101))


@pytest.fixture(scope="module")
def contended(recorder):
    """The option that reads a recording of four threads at one lock, and six idle ones."""
    program = recorder.compile("planted", PLANTED, "-pthread")
    recorder.run("run", "-o", "lock.data", program, "lock", "400")
    return f"-i {recorder.home / 'lock.data'}"


def planted_line(name):
    return marked_line(PLANTED, name).rpartition(":")[2]


def milliseconds(match):
    return float(match[1]) * (1 if match[2] == "ms" else 1000)


def single_spaced(lines):
    return [" ".join(line.split()) for line in lines if line.strip()]


def has_cursor_on(screen, pattern):
    """Among the view's lines, only the cursor's is in reverse video."""

    def is_there(_):
        lines = screen.text("-e").splitlines()[1:-2]
        marked = [line for line in lines if re.search(r"\x1b\[(\d;)*7m", line)]
        return len(marked) == 1 and re.search(pattern, marked[0])

    screen.until(is_there, f"the cursor on {pattern}")


@pytest.mark.parametrize("words", ["", "--comms pool-1,planted", "--time 0%-60%"])
def test_it_has_the_text_of_the_summary(perch, browse, contended, words):
    text = perch("report", "--summary", *contended.split(), *words.split()).split("\nNext:")[0]
    screen = browse(f"report {contended} {words}", size=(100, 50))
    screen.until(lambda lines: single_spaced(lines[1:-2]) == single_spaced(text.splitlines()))
    screen.shows("^Enter annotate u callers t table g flames .*h help q quit$")


def test_the_ways_to_the_other_views_and_back(browse, recording):
    screen = browse(REPORT)
    has_cursor_on(screen, r"65\.00 ms +65% +leaf")
    screen.press("h").shows(r"t the table.*\n.*g the flame graph")
    screen.press("q Down u").shows("^work: 80.00 ms")
    has_cursor_on(screen.press("Escape"), r"30\.00 ms +30% +work")
    screen.press("Escape").shows("t opens the table")
    screen.press("t").shows(r"^Children Self (?s:.*) s summary")
    screen.press("s").shows(SUMMARY)
    screen.press("g").shows("^▏all")
    screen.press("Escape").shows(SUMMARY)
    screen.press("g g").shows("^Children Self")
    screen.press("g s").shows(SUMMARY)
    screen.press("t Escape").shows(SUMMARY)


@pytest.mark.parametrize("keys", ["q", "t q", "t s q", "u q q"])
def test_q_quits(browse, recording, keys):
    screen = browse(REPORT, stays=False)
    screen.shows(SUMMARY)
    assert screen.press(keys).status() == 0


def test_its_rows_lead_to_all_samples_after_a_zoom(browse, recording):
    screen = browse(REPORT)
    screen.shows(SUMMARY)
    screen.press("t t").shows(r"^\[thread app\]")
    screen.press("U s u").shows("^leaf: 65.00 ms, 65.00% of all")


@pytest.mark.parametrize(
    "words, first",
    [(words, SUMMARY) for words in ("-i perf.data", "--tid 100", "--tui", "--summary --tui")]
    + [
        (words, TABLE)
        for words in "--no-summary|-s sym|-F overhead,sym|-g callee|-G|--children|--no-children|-H|"
        "--group|-n|--percent-limit 1|leaf|--symbol-filter leaf|--no-summary leaf|"
        "--comms absent".split("|")
    ],
)
def test_options_choose_the_first_view(browse, recording, words, first):
    lines = browse(f"{REPORT} {words}").until(lambda lines: "q quit" in lines[-1])
    assert first in lines[0] and "s summary" not in lines[-1]


@pytest.mark.parametrize("setting", ["report.summary=false", "report.sort_order=sym"])
def test_a_setting_keeps_the_table_first(perch, browse, recording, setting):
    perch("config", setting)
    browse(REPORT).shows(TABLE)
    browse(f"{REPORT} --summary --tui").shows(SUMMARY)


def test_text_is_as_it_was(perch, browse, recording):
    assert perch("report", "--no-summary") == perch("report")
    screen = browse(f"{REPORT} --summary", stays=False, PAGER="cat")
    assert screen.status() == 0 and "Next:" in screen.text()
    assert "--sort" in perch.refusal("report", "--summary", "--tui", "--sort", "sym")


def test_branches_open_on_their_table(browse):
    recording = Recording([Event("cpu-clock", "ip tid time period branches")])
    recording.sample(ip=0x1000, branches=[(0x1000, 0x2000, 0, 1)] * 3)
    recording.write()
    browse("report").shows("Source Symbol")
    browse("report --summary --tui").shows(f"(?s){SUMMARY}.*with only 1 sample")


def test_tracepoints_open_on_their_table(browse):
    recording = Recording([Event("sched:sched_switch", "ip tid time period", type=2)])
    recording.sample(ip=0x1000)
    recording.write()
    browse("report").shows(f"^{TABLE}1 .*sched_switch")


@x86_only
def test_memory_accesses_open_on_their_table(perch, browse):
    program = perch.compile("planted", PLANTED, "-pthread")
    perch.run("mem", "record", "-e", "cpu-clock", program, "burn", "100")
    browse("mem report", size=(160, 30)).shows(f"(?s){TABLE}.*Data Symbol")


def test_a_recording_in_a_pipe(browse, recording):
    Path("stream").write_bytes(recording.as_pipe())
    has_cursor_on(browse(REPORT, before="cat stream |"), "65% +leaf")


def test_a_small_screen_scrolls_to_every_line(browse, recording):
    screen = browse(REPORT, size=(80, 6))
    screen.shows(r"^\[\d+ more lines below\] Summary(?s:.*)^Largest cost")
    screen.press("Down " * 30).shows(r"^Summary(?s:.*)^main .*> leaf \(50%\)\nfind in")
    screen.press("Up " * 30).shows(r"(?s)^Largest cost.*^leaf in")
    screen.press("End").shows("^find in")
    screen.press("Home").shows(r"(?s)^Largest cost.*^leaf in")


def test_resizing_lays_it_out_again(browse):
    name = "a_long_name" * 9
    write(samples_of({("main", "leaf"): 40, ("main", name): 20}))
    screen = browse(REPORT, size=(80, 24))
    screen.shows(SUMMARY)
    has_cursor_on(screen.press("Down"), "33% +a_long_name.*…")
    screen.resize(160, 50)
    has_cursor_on(screen, f"33% +{name} ")
    for size in (1, 1), (5, 3), (20, 4):
        screen.resize(*size)
        screen.press("Down End Up NPage PPage Right Home h q t s")
    screen.resize(80, 24)
    has_cursor_on(screen, "67% +leaf")


def test_titles_and_warnings_stand_out(browse, recording):
    def styles(screen, start):
        lines = screen.until(lambda lines: "q quit" in lines[-1])
        row = next(row for row, line in enumerate(lines) if line.startswith(start))
        return set(re.findall(r"\x1b\[(\d+)m", screen.text("-e", "-S", row, "-E", row)))

    for options, warning in ({}, {"1", "31"}), ({"NO_COLOR": "1"}, {"1"}):
        screen = browse(REPORT, **options)
        assert styles(screen, "Warning: with only 100") == warning
        assert styles(screen, "Largest cost") == styles(screen, "Functions") == {"1"}
        assert styles(screen, "30.00 ms") == set()


def test_a_summary_without_rows_still_leads_to_the_table(browse):
    write(samples_of({("main", "leaf"): 3}))
    screen = browse(REPORT)
    screen.shows("with only 3 samples")
    screen.press("Down End Up Enter").shows("No function with a name is under the cursor")
    screen.press("u").shows("No function with samples")
    screen.press("t").shows(r"100.00% .* leaf$")


def test_names_stay_text(browse):
    write(samples_of({("main", "a\x1b[2Jb\udcff"): 50}), comms=("x\ny",))
    has_cursor_on(browse(REPORT), r"100% +a.+2Jb")


@x86_only
def test_a_line_opens_there_and_a_function_at_its_hottest(perch, browse):
    Path("app.c").write_text("volatile int a, b;\nint main(void) {\na = 1;\nb = 2;\n}\n")
    perch.compile("app", perch.home / "app.c", "-no-pie")
    code = run("objdump", "--disassemble=main", "app").stdout
    cold, hot = [int(at, 16) for at in re.findall(r"(\w+):.*\tmovl", code)]
    assert cold == symbols("app")["main"]
    recording = Recording([CLOCK])
    recording.mmap(perch.home / "app", 0x400000, 0x10000)
    for address in [cold] * 20 + [hot] * 80:
        recording.sample(ip=address, chain=[IN_USER, address], period=MILLISECOND)
    recording.write()
    screen = browse("report")
    screen.shows(SUMMARY)
    screen.press("Enter").shows(r"^app.c:4 \(80.00 ms\)$")
    screen.press("q Down a").shows(r"^app.c:3 \(20.00 ms\)$")
    has_cursor_on(screen.press("q Down"), r"100% +main \(app\)")
    screen.press("a").shows(r"^app.c:4 \(80.00 ms\)$")


@pytest.mark.alone
def test_a_wait_leads_to_the_wall_clock_view(browse, contended):
    line = planted_line("lock")
    screen = browse(f"report {contended}", size=(120, 50))
    waited = milliseconds(screen.shows(rf"^{TIME} \d+% waiting for a lock in post .*:{line}\)"))
    has_cursor_on(screen, "waiting for a lock")
    # The line's wall-clock time also has the wait for a CPU after each wake-up.
    at_line = screen.press("Enter").shows(rf"(?s)Wall-clock.*^planted.c:{line} \({TIME}\)$")
    in_call = screen.press("q u").shows(rf"{TIME} \S+ \S*pthread_mutex_lock\S* planted.c:{line}")
    assert waited <= milliseconds(in_call) <= milliseconds(at_line) < 2 * waited
    has_cursor_on(screen.press("q Down"), "held by")
    screen.press("a").shows(r"(?s)Wall-clock.* in planted, \d+ samples")


def test_a_running_line_leads_to_running_time(perch, browse):
    perch.run("run", perch.compile("planted", PLANTED, "-pthread"), "burn", "200")
    line = planted_line("burn")
    screen = browse("report", size=(120, 50))
    time = screen.shows(rf"^(\S+ m?s) \d+% burn \(planted.c:{line}\)")[1]
    screen.press("t w").shows("Wall-clock time")
    screen.press("s").shows(SUMMARY)
    # On a busy machine, the wait for a CPU can come first, but it has no place.
    has_cursor_on(screen, rf"burn \(planted.c:{line}\)")
    screen.press("a").shows(rf"(?s)of event 'cpu-clock.*^planted.c:{line} \({time}\)$")
    screen.press("u").shows(r"^100.00% .* main planted.c:\d+")


def test_a_key_shows_and_hides_idle_threads(browse, contended):
    for words, keys in ("", "t"), ("--wall", ""), ("--wall --idle", "I"):
        screen = browse(f"report {contended} {words}", size=(160, 30))
        screen.shows("q quit")
        screen.press(keys).shows(r"^\[no idle\] .* without [\d.]+ s idle")
        screen.lacks("pool-1")
        screen.press("I").shows("sleeping pool-1 .* sit_idle")
        screen.lacks("no idle")
        screen.press("g").shows("▏pool-1")
        screen.press("I").lacks("pool-1")


@pytest.mark.parametrize("seed", range(3))
def test_any_keys_in_any_order(browse, contended, seed):
    keys = """Up Down Down Down Left Right NPage PPage Home End Enter Enter Escape Tab + E g a u u
    s s s t t d K U F w w I I G c W""".split()
    screen = browse(f"report {contended}", size=(80, 24))
    screen.shows(SUMMARY)
    screen.tmux("send-keys", "--", *random.Random(seed).choices(keys, k=400), "Space")
    screen.press("Enter Escape Space" + " q" * 30)
