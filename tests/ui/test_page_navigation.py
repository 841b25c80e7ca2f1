"""Keeping the reader's place on the page: zooms, the URL, and who gets the keys."""

import pytest
from selenium.webdriver import Keys

from page_figures import FIND, SAMPLES, crumbs, status, table, write

pytestmark = pytest.mark.optimised_only
SHORT_FIND = "map<…>::find"


def view(page):
    return {
        "tab": page.text("#tabs [aria-selected=true]"),
        "crumbs": crumbs(page) if page.shows("#flame") else None,
        "pressed": page.on_each("#inlined, [id=flame]:not([hidden]) #inverted", "it.ariaPressed"),
        "search": page.on("#search", "it.value"),
        "event": page.chosen_in("#view"),
        "texts": page.texts("#summary, #selection"),
        "rows": page.rows("#function-rows") if page.shows("#functions") else None,
    }


def test_inverting_keeps_the_zoom(page):
    page.pointer(page.frame(2, 0.9))
    page.press("i")
    assert crumbs(page) == ["all", SHORT_FIND]
    assert [page.hover(page.frame(1, across)) for across in (0.74, 0.76)] == ["leaf", FIND]
    page.press("i")
    assert crumbs(page) == ["all", "main", SHORT_FIND] and status(page) == ("20.00%", SHORT_FIND)
    page.press("i", Keys.ESCAPE)
    assert crumbs(page) == ["all"] and status(page) == ("100.00%", "all")


def test_a_zoom_of_the_inverted_graph_is_kept_too(page):
    page.press("i")
    page.pointer(page.frame(1, 0.1))
    page.press("i")
    assert page.hover(page.frame(0, 0.5)) == "ending in leaf"
    assert page.facts("#tooltip")["Total"] == "65.00% · 65"
    page.press("i")
    assert crumbs(page) == ["all", "leaf"]


def test_back_and_forward_go_through_each_step(show):
    write(SAMPLES * 2 + SAMPLES[:1], events=["cycles", "instructions", "branches"])
    page = show()
    steps = [
        lambda: page.pointer(page.frame(2, 0.1)),
        lambda: page.press("i"),
        lambda: page.pointer(*(page.lane(0, across / 10) for across in range(9))),
        lambda: page.pointer(page.lane(0)),
        lambda: page.press("e"),
        lambda: page.press("2", Keys.DOWN, Keys.DOWN),
        lambda: page.click("#function-columns button", "Function"),
        lambda: page.press("/", "work"),
    ]
    views = [view(page)]
    for step in steps:
        step()
        assert view(page) != views[-1]
        views.append(view(page))
    for earlier in reversed(views[:-1]):
        page.go(-1)
        assert view(page) == earlier
    page.go(len(steps))
    assert view(page) == views[-1]


def test_a_reload_and_a_link_show_the_same_view(show, page):
    page.pointer(page.frame(2, 0.9))
    page.pointer(page.lane(0, 0.4), page.lane(0, 0.99))
    page.pointer(page.lane(1))
    page.press("i", "c", "/", "a&b=#%+ é")
    seen, fragment = (view(page), status(page), page.chosen_in("#colouring")), page.fragment()
    page.reload()
    assert (view(page), status(page), page.chosen_in("#colouring")) == seen
    assert view(show(fragment=fragment)) == seen[0]


def test_a_link_outlasts_a_new_recording(show, page):
    page.pointer(page.frame(2, 0.1))
    fragment = page.fragment()
    write([(9, 100, ["other"]), *reversed(SAMPLES)], pid=100)
    assert crumbs(show(fragment=fragment)) == ["all", "main", "work"]


@pytest.mark.parametrize(
    "fragment",
    [
        "tab=constructor&event=__proto__&colour=x&widths=1&inverted=2&sort=-__proto__",
        "tab=cpus&slots=5-2&tid=1e2,,x&zoom=..x&function=-1&in=1&cpu-ns=1-1",
        f"slots=0-{'9' * 400}&zoom={'a.' * 20000}&line=%00%ff%&__proto__=1&%",
    ],
    ids=["words", "numbers", "sizes"],
)
def test_a_senseless_url_shows_the_first_view(show, page, fragment):
    first = view(page), table(page)
    page = show(fragment=fragment)
    assert (view(page), table(page)) == first


def test_a_url_stays_text(show, page):
    page = show(fragment="search=<img src=x onerror=window.hit=1>%E2%80%AE")
    assert page.on("#search", "it.value") == "<img src=x onerror=window.hit=1>\\u202e"
    assert page.evaluate("[window.hit, document.images.length]") == [None, 0]


def test_a_menu_keeps_the_keys_until_it_is_done(page):
    first = view(page), page.on("html", "it.dataset.theme")
    for is_open in False, True:
        page.click("#view") if is_open else page.on("#view", "it.focus()")
        page.press("d", "i", "2")
        # Some browsers give the page the keys of an open menu.
        page.on(
            "#view", "it.dispatchEvent(new KeyboardEvent('keydown', {key: 'd', bubbles: true}))"
        )
        assert (view(page), page.on("html", "it.dataset.theme")) == first
    page.press(Keys.ESCAPE, Keys.ESCAPE, "2")
    assert page.shows("#functions")


def test_no_key_gets_past_the_list_of_keys(page):
    page.press("?")
    for _ in range(3):
        page.press(Keys.TAB, "2")
        assert page.shows("#help") and page.shows("#flame")
