"""Which code the page's Source tab opens, and what Self means."""

import os

import pytest
from selenium.webdriver import Keys

from page_figures import write
from support import PROGRAMS, marked_line, x86_only

optimised_only = pytest.mark.optimised_only
pytestmark = x86_only


@pytest.fixture(scope="module")
def chain(recorder):
    return recorder.record("-g", recorder.compile("app", PROGRAMS / "chain.c"), output="chain.data")


@pytest.fixture(scope="module")
def waiting(recorder):
    program = recorder.compile("waiting", PROGRAMS / "inlined_wait.c")
    recorder("record", "--off-cpu", "-o", "waiting.data", program)
    return recorder.home / "waiting.data"


def opened(page):
    """The function and the line that the Source tab is at."""
    assert page.shows("#source")
    return (
        page.chosen_in("#listing"),
        f"{page.text('#listing-file')}:{page.cursor_row('#lines')[1]}",
    )


def find(page, name):
    page.press("1", "/", f"/^{name}$/", Keys.ENTER)


@optimised_only
def test_the_tab_opens_the_function_that_is_selected(show, chain):
    page, middle = show("-i", chain), ("middle", marked_line("chain.c", "middle"))
    find(page, "middle")
    page.click("#source-tab")
    assert opened(page) == middle
    page.press("1", Keys.DOWN, "3")
    assert opened(page) == ("leaf", marked_line("chain.c", "leaf"))
    page.press("2", "/", "middle")
    assert page.text("#neighbours h2") == "middle"
    page.click("#source-tab")
    assert opened(page) == middle
    page.press("2")
    page.click("#callers button")
    page.press("1")
    assert page.text("#frame-status").endswith(" · outer")
    page.press("3")
    assert opened(page)[0] == "outer"


@optimised_only
def test_a_function_without_code_is_not_replaced_by_another(show):
    write([(9999, 100, ["main", "hot"]), (1, 100, ["main", "cold"])])
    page = show()
    page.press("2", Keys.DOWN, "3")
    assert page.chosen_in("#listing") == "Choose a hot function"
    assert page.text("#listing-notes").endswith("not of cold.")


@optimised_only
@pytest.mark.parametrize("keys", ["1", "1i", "2"])
def test_an_inlined_function_opens_at_its_own_line(show, chain, keys):
    page = show("-i", chain)
    page.press(*keys, "/", "/^shell$/", Keys.ENTER, "s")
    assert opened(page) == ("leaf", marked_line("chain.c", "shell"))
    assert page.text("#listing-notes").startswith("shell is inlined in leaf.")


def test_a_line_that_waits_has_its_source(show, waiting):
    page = show("-i", waiting, "--with-source")
    find(page, "longer")
    total = page.facts("#tooltip")["Total"].split(" · ")[1]
    page.press("s")
    assert opened(page) == ("longer", marked_line("inlined_wait.c", "longer"))
    assert "pause_for(300)" in page.cursor_row("#lines")[2]
    assert page.text("#listing-summary") == f"Shares of its Total in the whole recording, {total}"
    assert page.cursor_row("#instructions")[2].startswith("call")
    page.press("w")
    assert "its Self" in page.text("#listing-summary")
    assert opened(page) == ("longer", marked_line("inlined_wait.c", "spin"))


@optimised_only
def test_a_function_that_is_inlined_twice_opens_in_the_selected_host(show, waiting):
    page, line = show("-i", waiting), marked_line("inlined_wait.c", "pause")
    for host in "shorter", "longer":
        find(page, host)
        page.press(Keys.DOWN, "3")
        page.reload()
        assert opened(page) == (host, line)


@optimised_only
def test_a_link_names_a_line(show, waiting):
    page = show("-i", waiting)
    find(page, "longer")
    page.press("s", Keys.UP)
    line = opened(page)
    assert line[1] != marked_line("inlined_wait.c", "longer")
    assert opened(show("-i", waiting, fragment=page.fragment())) == line


@optimised_only
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("width", [1000, 480])
def test_each_side_of_a_cache_line_has_its_whole_name_and_opens_its_own_line(perch, show, width):
    program = perch.compile("sharing", PROGRAMS / "sharing.c", "-pthread")
    perch("c2c", "record", "-e", "estimate", program, "atomic")
    page = show("-i", "perf.data", size=(width, 900))
    assert page.cut_text() == []
    assert page.on_each(".fitted .text", "it.scrollWidth - it.clientWidth").count(0) == len(
        page.texts(".fitted .text")
    )
    for name, key, opener in ("misses", Keys.END, Keys.ENTER), ("hits", Keys.HOME, "3"):
        page.press("6", Keys.ENTER, key)
        assert page.cursor_row("#side-rows")[3] == f"counters.{name}"
        page.press(opener)
        assert opened(page) == ("atomic", marked_line("sharing.c", name))


@optimised_only
@pytest.mark.parametrize("keys", ["", "i", "l"])
def test_self_is_the_same_in_the_flame_graph_and_the_table(show, chain, keys):
    page = show("-i", chain)
    page.press("1", *keys)
    for name in ["leaf", "middle"] + ["core"] * (keys != "l"):
        find(page, name)
        in_graph = page.facts("#tooltip")
        page.press("f")
        in_table = page.facts("#neighbours")
        for measure in "Self", "Total":
            assert in_graph.get(f"{measure}, all frames", in_graph[measure]) == in_table[measure]
        assert in_graph["Self"].startswith("0.00%") == (name != "leaf")


@optimised_only
def test_a_frame_tells_its_own_figures_from_its_functions(page):
    assert page.hover(page.frame(3, 0.1)) == "work"
    assert (
        page.facts("#tooltip").items()
        >= {
            "Self": "0.00% · 0",
            "Total": "50.00% · 50",
            "Self, all frames": "30.00% · 30",
            "Total, all frames": "80.00% · 80",
        }.items()
    )
