"""A page says what it leaves out, and shows the command that gives its figures."""

import shlex

import pytest

from page import Page
from page_figures import FIND, SAMPLES, table, write
from support import PROGRAMS, content, run, x86_only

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
