"""The page of `diff --html`, on recordings whose every time is known."""

import json

import pytest
from selenium.webdriver import Keys

from page_figures import is_blue, is_red
from synthetic import CLOCK, FAULTS, MILLISECOND, RUN_QUEUE, SLEEPS, samples_of, write

optimised_only = pytest.mark.optimised_only
BOTH = "--symfs", ".", "old", "new"


def running(values=(), **counts):
    """So many milliseconds in each stack, whose functions are joined by "__"."""
    stacks = {("main", *name.split("__")): count for name, count in counts.items()}
    return samples_of(stacks, **dict(values))


def sleep(name, milliseconds, **values):
    values |= {"event": 1, "period": milliseconds * MILLISECOND}
    return [(("main", *name.split("__")), values)]


@pytest.fixture
def compare(show):
    def compared(old, new, *words, events=(CLOCK,)):
        comms = "app", *["helper"] * 4
        write(old, events, comms, path="old")
        write(new, events, comms, path="new", pid=200)
        return show(*BOTH, *words, command="diff")

    return compared


def changes(page):
    """Each function's change of Self and of Total, in the table's order."""
    page.click("#functions-tab")
    return {row[7]: (row[1], row[4]) for row in page.rows("#function-rows")}


def is_grey(colour):
    return max(colour) - min(colour) < 5


def test_a_change_is_of_time_and_not_of_shares(compare):
    page = compare(
        running(steady=500, grew=250, gone=400), running(steady=502, grew=750, fresh=100)
    )
    assert not page.shows("#timeline")
    assert page.text("#summary") == "+18% · 1.15 s → 1.35 s in 1,150 → 1,352 samples"
    assert is_red(page.colour(page.frame(2, 0.5))) and is_grey(page.colour(page.frame(2, 0.8)))
    assert page.hover(page.frame(2, 0.5)) == "grew"
    assert page.facts("#tooltip")["Self"] == "+200% · 250 ms → 750 ms"
    page.hover(page.frame(0, 0.1))
    page.press("b")
    assert is_blue(page.colour(page.frame(2, 0.7))) and page.hover(page.frame(2, 0.7)) == "gone"
    assert list(changes(page).items()) == [
        ("grew", ("+200%", "+200%")),
        ("gone", ("gone", "gone")),
        ("fresh", ("new", "new")),
        ("main", ("", "+18%")),
        ("steady", ("same", "same")),
    ]
    assert page.rows("#function-rows")[0][:4] == ["+500 ms", "+200%", "250 ms", "750 ms"]


@optimised_only
def test_twice_as_slow_everywhere(compare):
    page = compare(running(parse=300, emit=200), running(parse=600, emit=400))
    assert page.text("#summary").startswith("+100% · 500 ms → 1.00 s")
    assert all(is_red(page.colour(page.frame(2, across))) for across in (0.5, 0.9))
    assert changes(page) == {
        "parse": ("+100%", "+100%"),
        "emit": ("+100%", "+100%"),
        "main": ("", "+100%"),
    }


@optimised_only
def test_another_sampling_rate_is_no_change(compare):
    page = compare(running(work=400), running({"period": MILLISECOND // 4}, work=1600))
    assert page.text("#summary").startswith("same · 400 ms → 400 ms")


@optimised_only
def test_self_and_total(compare):
    page = compare(running(work=400, work__leaf=200), running(work=400, work__leaf=800))
    assert is_red(page.colour(page.frame(2, 0.5)))
    page.press("c")
    assert page.chosen_in("#colouring") == "Colour by self"
    assert is_grey(page.colour(page.frame(2, 0.5))) and is_red(page.colour(page.frame(3, 0.5)))
    page.press("/", "work", Keys.ENTER)
    figures = {"Self": "same · 400 ms → 400 ms", "Total": "+100% · 600 ms → 1.20 s"}
    assert page.facts("#tooltip").items() >= figures.items()
    assert page.text("#matched") == f"{figures['Total']} matched"
    page.press("f")
    assert page.facts("#neighbours").items() >= figures.items()
    assert page.rows("#callees") == [["+300%", "leaf"]]


@optimised_only
def test_noise_is_what_the_text_takes_for_noise(perch, compare):
    steps = {f"f{n}": 200 + 8 * n for n in range(18)}
    old = running(rare=3, **dict.fromkeys(steps, 200))
    page = compare(old, running(rare=9, once=1, **steps))
    shown = changes(page)
    assert (shown["rare"][0], shown["once"][0], shown["f1"][0]) == ("noise", "new?", "same")
    rows = json.loads(perch("diff", "--json", *BOTH))["tables"][0]["rows"]
    real = {row["keys"]["symbol"] for row in rows if row["recording_1"]["significant"]}
    assert {name for name, (own, _) in shown.items() if own.startswith("+")} == real
    assert "f17" in real and "f5" not in real
    page.press("/", "rare")
    assert page.facts("#neighbours")["Self"] == "+200%, within noise · 3.00 ms → 9.00 ms"


def test_running_and_waiting_together(compare):
    old = running(work=300, fetch=100) + sleep("fetch", 100) + sleep("pause", 200)
    new = running(work=300, fetch=100) + sleep("fetch", 500) + sleep("pause", 201)
    page = compare(old, new, events=(CLOCK, SLEEPS))
    assert page.chosen_in("#view") == "wall-clock"
    assert page.hover(page.frame(2, 0.1)) == "fetch"
    figures = {
        "Total": "+200% · 200 ms → 600 ms",
        "Running": "100 ms → 100 ms",
        "Sleeping": "100 ms → 500 ms",
    }
    assert page.facts("#tooltip").items() >= figures.items()
    assert [changes(page)[name][0] for name in ("fetch", "pause", "work")] == [
        "+200%",
        "same",
        "same",
    ]
    assert page.facts("#neighbours").items() >= figures.items()


def test_changes_without_self_time_lead_as_in_the_text(perch, compare):
    def run(db, net, stray):
        naps = sleep("db__Builtin:nanosleep", db) + sleep("net__Builtin:nanosleep", net)
        return naps + running(**{f"{stray}{n}": 1 for n in range(20)})

    page = compare(run(100, 350, "a"), run(400, 50, "b"), events=(CLOCK, SLEEPS))
    rows = json.loads(perch("diff", "--json", *BOTH))["tables"][0]["rows"]
    assert list(changes(page))[:2] == [row["keys"]["symbol"] for row in rows[:2]]
    assert {(row[0], row[7]) for row in page.rows("#function-rows")[:2]} == {
        ("+300 ms", "db"),
        ("−300 ms", "net"),
    }


def test_idle_threads_are_left_out(compare):
    def run(ms, size, tid):
        pool = [each for n in range(size) for each in sleep("futex", ms, tid=tid + 1 + n)]
        return running({"tid": tid}, work=ms) + pool

    page = compare(run(200, 4, 100), run(400, 1, 200), events=(CLOCK, SLEEPS))
    headline = "longest thread +100% · 200 ms → 400 ms CPU time +100% · 200 ms → 400 ms"
    assert page.text("#summary") == headline and not page.shows("#runnable")
    assert page.text("#idle-threads").startswith("Left out: 4 idle threads")
    assert changes(page) == {"work": ("+100%", "+100%"), "main": ("", "+100%")}
    page.click("#toggle-idle")
    assert changes(page)["futex"] == ("−50%", "−50%") and page.text("#summary") == headline


@optimised_only
def test_waiting_for_a_cpu_is_one_line(compare):
    def run(delay):
        delays = [(("main", "work"), {"event": 2, "period": delay * MILLISECOND})] * 100
        return running(work=200) + delays

    page = compare(run(1), run(9), events=(CLOCK, SLEEPS, RUN_QUEUE))
    assert page.shows("#runnable") and page.text("#runnable-times") == "100 ms → 900 ms"
    assert changes(page) == {"work": ("same", "same"), "main": ("", "same")}
    assert {row[0] for row in page.rows("#function-rows")} == {""}


@optimised_only
def test_an_event_that_is_not_time(compare):
    page = compare(
        running({"period": 2}, work=100), running({"period": 2}, work=300), events=[FAULTS]
    )
    assert page.text("#summary") == "+200% · 200 → 600 events in 100 → 300 samples"


@optimised_only
def test_it_names_its_filters(compare):
    page = compare(running(a=100, b=100), running(a=100, b=900), "-S", "a")
    assert page.shows("#filtered") and page.text("#filter-options") == "--symbols a"
    assert page.text("#summary").startswith("same")
