"""A page says what it leaves out, and shows the command that gives its figures."""

import shlex

import pytest

import synthetic
from page import Page
from page_figures import FIND, SAMPLES, table, write
from support import PROGRAMS, content, run, x86_only
from synthetic import CLOCK, MILLISECOND, SLEEPS, START, samples_of

optimised_only = pytest.mark.optimised_only


def figures_of_command(perch, page):
    """Runs the page's command line in a shell. Returns each function's Self and Total."""
    command = page.text("#command").replace("perch", shlex.quote(str(perch.path)), 1)
    text = run("sh", "-c", f"{command} -g none", home=perch.home).stdout
    rows = [(line.split()[:2], line.split("] ")[-1]) for line in content(text)]
    return {name.replace(FIND, "map<…>::find"): (own, total) for (total, own), name in rows}


@optimised_only
def test_a_page_without_filters_names_none(perch, page):
    assert not page.shows("#filtered")
    assert (
        page.text("#command").strip()
        == "perch report --input perf.data --symfs . --sort dso,symbol"
    )
    assert table(page) == figures_of_command(perch, page)


@optimised_only
@pytest.mark.parametrize(
    "filters",
    [
        "--comms helper",
        "--tid 100,101 --symbols leaf",
        f"--symbols 'leaf,{FIND}'",
        "--time '1,2.5 3.5,4' --hide-unresolved",
        "--where 'period<40'",
    ],
)
def test_the_command_gives_the_figures_of_a_filtered_page(perch, show, filters):
    write(SAMPLES)
    page = show("--symfs", ".", *shlex.split(filters))
    assert page.shows("#filtered") and page.text("#filter-options") == filters
    assert table(page) == figures_of_command(perch, page)
    page.pointer(page.lane(0, 0.3), page.lane(0, 0.9999))
    assert "--time" in page.text("#arguments")
    assert table(page) == figures_of_command(perch, page) != {}
    page.click("#clear-selection")
    page.pointer(page.lane(0))
    assert table(page) == figures_of_command(perch, page) != {}


def test_the_command_reads_the_same_file_in_the_same_way(perch, show):
    path = "it's $(touch hit) `x`;.data"
    write(SAMPLES, path)
    page = show("--symfs", ".", "-i", path, "--max-stack", "2", "--no-demangle", "--comms", "app")
    assert table(page) == figures_of_command(perch, page)
    assert table(page)["main"][1] == "37.50%" and not (perch.home / "hit").exists()


@optimised_only
def test_the_command_of_a_part_of_the_wall_clock_view(perch, show):
    perch("record", "--off-cpu", perch.compile("waits", PROGRAMS / "waits.c"), "100", "200")
    page = show("-i", "perf.data")
    page.pointer(page.lane(0, 0.1), page.lane(0, 0.95))
    page.press("2", "/", "/^(nap|compute)$/")
    shown = table(page)
    assert len(shown) == 2 and shown.items() <= figures_of_command(perch, page).items()


def write_pool():
    """For 100 ms, one thread works and three are idle."""
    sleep = {"event": 1, "period": 100 * MILLISECOND, "time": START + 100 * MILLISECOND}
    pool = [(("pool", "futex"), {**sleep, "tid": tid}) for tid in (101, 102, 103)]
    work = samples_of({("main", "work"): 100}, tid=100)
    synthetic.write(work + pool, (CLOCK, SLEEPS), ("app", *["worker"] * 3))


def test_idle_threads_are_left_out_as_in_the_report(perch, show):
    write_pool()
    page = show("--symfs", ".")
    assert page.text("#idle-threads") == "Left out: 3 idle threads (worker)."
    assert table(page) == figures_of_command(perch, page)
    assert table(page) == {"work": ("100.00%", "100.00%"), "main": ("0.00%", "100.00%")}
    page.click("#toggle-idle")
    page.reload()
    assert "idle=1" in page.fragment() and page.text("#arguments") == "--wall --idle"
    assert table(page) == figures_of_command(perch, page)
    assert table(page)["work"] == ("25.00%", "25.00%")
    page.press("z")
    page.pointer(page.lane(0, 0.3), page.lane(0, 0.9))
    assert "--time" in page.text("#arguments")
    assert table(page) == figures_of_command(perch, page) and "futex" not in table(page)


@optimised_only
@pytest.mark.parametrize("option", ["--idle", "--comms=app,worker"])
def test_a_page_that_starts_with_idle_threads(perch, show, option):
    write_pool()
    page = show("--symfs", ".", option)
    assert page.text("#idle-threads").startswith("Counted:")
    for share in "25.00%", "100.00%":
        assert table(page) == figures_of_command(perch, page) and table(page)["work"][0] == share
        page.click("#toggle-idle")


@optimised_only
def test_the_command_names_the_table_of_the_view(show):
    write_pool()
    page = show("--symfs", ".")
    assert page.text("#command-table") == ""
    for event in "cpu-clock", "offcpu-time":
        page.press("e")
        assert page.text("#command-table") == f", in the table for {event}"
        assert not page.shows("#idle")


@optimised_only
@x86_only
def test_the_command_of_a_page_of_memory_accesses(perch, browser):
    perch("mem", "record", "-e", "estimate", perch.compile("app", PROGRAMS / "chain.c"))
    perch("mem", "report", "--html", "page.html")
    page = Page(browser, perch.home / "page.html")
    page.press("2")
    words = shlex.split(page.text("#command"))
    assert words[:3] == ["perch", "mem", "report"] and words[-1] == "relative"
    assert perch.lines(*words[1:])[0].split()[0] == page.rows("#function-rows")[0][0]
