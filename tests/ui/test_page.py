"""The web page, in a browser, on recordings whose every number is known."""

import re

import pytest
from selenium.webdriver import Keys

import perfdata as pd
from page import Page, errors
from page_figures import FIND, SAMPLES, SECOND, crumbs, is_blue, reported, status, table, write
from support import PROGRAMS, marked_line, x86_only

optimised_only = pytest.mark.optimised_only


@optimised_only
def test_the_table_has_reports_figures(perch, page):
    assert page.shows("#lanes") and page.shows("#frames")
    assert page.text("#summary") == "100 events in 4 samples"
    assert table(page) == reported(perch)
    assert list(table(page).items()) == [
        ("leaf", ("65.00%", "65.00%")),
        ("work", ("30.00%", "80.00%")),
        ("map<…>::find", ("5.00%", "20.00%")),
        ("main", ("0.00%", "100.00%")),
    ]


@optimised_only
def test_sorting_and_searching_the_table(page):
    page.press("2")
    page.click("#function-columns button", "Total")
    assert list(table(page)) == ["main", "work", "leaf", "map<…>::find"]
    page.click("#function-columns button", "Function")
    assert list(table(page)) == ["leaf", "main", "map<…>::find", "work"]
    page.click("#function-columns button", "Function")
    page.press("/", "ma")
    assert list(table(page)) == ["map<…>::find", "main"]


@optimised_only
def test_callers_and_callees(page):
    page.press("2")
    assert page.rows("#callers") == [["50.00%", "work"], ["15.00%", "map<…>::find"]]
    assert page.rows("#callees") == []
    page.press(Keys.DOWN)
    assert page.rows("#callers") == [["80.00%", "main"], ["50.00%", "work"]]
    assert sorted(page.rows("#callees")) == [["50.00%", "leaf"], ["50.00%", "work"]]
    page.click("#callers button")
    assert page.text("#function-rows [aria-selected=true] .name") == "main"
    page.click("#neighbours button", "Find in flame graph")
    assert page.shows("#frames") and page.text("#matched") == "100.00% matched"


@optimised_only
def test_the_flame_graph_by_pointer(page):
    assert [page.hover(page.frame(2, across)) for across in (0.79, 0.81)] == ["work", FIND]
    assert page.facts("#tooltip").items() >= {"Total": "20.00% · 20", "Self": "5.00% · 5"}.items()
    assert page.hover(page.frame(3, 0.6)) is None

    page.pointer(page.frame(2, 0.9))
    assert crumbs(page) == ["all", "main", "map<…>::find"]
    assert [page.hover(page.frame(3, across)) for across in (0.74, 0.76)] == ["leaf", None]
    page.click("#breadcrumbs button", "main")
    assert page.hover(page.frame(2, 0.1)) == "work"

    page.click("#inverted")
    assert [page.hover(page.frame(1, at)) for at in (0.64, 0.66, 0.96)] == ["leaf", "work", FIND]
    assert [page.hover(page.frame(2, at)) for at in (0.49, 0.51)] == ["work", FIND]


@optimised_only
def test_the_flame_graph_by_keyboard(page):
    page.press(Keys.DOWN, Keys.DOWN)
    assert status(page) == ("80.00%", "work")
    page.press(Keys.RIGHT, Keys.ENTER, Keys.DOWN)
    assert (status(page), crumbs(page)[-1]) == (("15.00%", "leaf"), "map<…>::find")
    page.press(Keys.BACKSPACE)
    assert crumbs(page) == ["all", "main"]
    page.press("?")
    assert page.shows("#help")
    page.press(Keys.ESCAPE)
    assert not page.shows("#help") and crumbs(page) == ["all", "main"]
    page.press("f")
    assert page.text("#neighbours h2") == "main"


@optimised_only
def test_searching(page):
    for query, answer in {
        "work": "80.00% matched",
        "/^(leaf|work)$/": "95.00% matched",
        "pair<int, int>": "20.00% matched",
        "pair": "0.00% matched",
        "Work": "0.00% matched",
        "/(/": "Not a regular expression",
    }.items():
        page.press("/", query)
        assert page.text("#matched") == answer
        page.press(Keys.ESCAPE)
    unmatched = page.colour(page.frame(2, 0.7))
    page.press("/", "leaf", Keys.ENTER)
    assert status(page) == ("50.00%", "leaf") and page.colour(page.frame(2, 0.7)) != unmatched
    page.press("n")
    assert status(page) == ("15.00%", "leaf")


@optimised_only
def test_dragging_selects_what_report_does_with_that_time(perch, page):
    page.pointer(page.lane(0, 0.8), page.lane(1, 0.5), page.lane(0, 0.2))
    assert page.text("#summary") == "45 events in 2 samples"
    assert [page.hover(page.frame(2, across)) for across in (0.65, 0.68)] == ["work", FIND]
    assert table(page) == reported(perch, *page.text("#arguments").split())
    page.pointer(page.lane(0, 0.2), page.lane(0, 0.5))
    assert page.text("#summary") == "15 events in 1 sample"
    page.click("#clear-selection")
    assert table(page) == reported(perch)


@optimised_only
def test_selecting_threads(perch, page):
    page.pointer(page.lane(1))
    assert page.text("#arguments") == "--tid 101 --percentage relative"
    assert table(page) == reported(perch, "--tid", "101")
    page.pointer(page.lane(0), holding=Keys.CONTROL)
    assert page.text("#arguments") == "--tid 100,101 --percentage relative"


@optimised_only
def test_the_timeline_by_keyboard(page):
    page.press("t", *[Keys.RIGHT] * 10)
    page.press(Keys.END, holding=Keys.SHIFT)
    assert page.text("#summary") == "50 events in 3 samples"
    page.press(Keys.DOWN, " ")
    assert page.text("#summary") == "20 events in 2 samples"
    page.press(Keys.ESCAPE)
    assert page.text("#summary") == "100 events in 4 samples"


@optimised_only
def test_labels_lose_template_arguments_and_then_namespaces(page):
    for labels in [
        ["std::vector<pair<a, b> >::at", "std::vector<…>::at", "vector<…>::at", "at"],
        ["Log<T>::operator<< <int>", "Log<…>::operator<< <…>", "operator<< <…>"],
        ["Box<T>::operator->", "Box<…>::operator->", "operator->"],
        ["<Vec<fn() -> u8> as Drop>::drop", "<Vec<…> as Drop>::drop"],
        ["java.lang.String.<init>", "java.lang.String.<init>"],
        ["unclosed<int", "unclosed<int"],
    ]:
        assert page.evaluate("labelsFor(arguments[0])", labels[0]) == labels[1:]


@optimised_only
def test_a_zoom_outlasts_a_selection_that_lacks_it(page):
    page.pointer(page.frame(2, 0.1))
    page.pointer(page.lane(1))
    assert crumbs(page) == ["all", "main"]
    page.click("#clear-selection")
    assert crumbs(page) == ["all", "main", "work"]


@optimised_only
def test_switching_events(show):
    write(SAMPLES, events=["cycles", "instructions"])
    page = show()
    assert page.texts("#view option") == ["cycles", "instructions"]
    assert page.text("#summary") == "65 events in 2 samples"
    page.press("e")
    assert page.text("#summary") == "35 events in 2 samples"
    assert "leaf" not in table(page)


@optimised_only
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_theme_is_the_systems_until_it_is_switched(show, theme):
    write(SAMPLES)
    page = show(theme=theme, size=(800, 600), scale=2)
    is_dark = []
    for _ in range(2):
        text = page.on("body", "getComputedStyle(it).color")
        is_dark += [
            int(re.findall(r"\d+", text)[0]) > 128,
            max(page.colour(page.lane(0, 0.9))) < 128,
        ]
        page.click("#theme")
    assert is_dark == [theme == "dark"] * 2 + [theme == "light"] * 2
    assert page.on("#frames canvas", "it.width / it.clientWidth") == 2
    assert page.on("html", "[it.scrollWidth, it.scrollHeight]") == [800, 600]


def test_hostile_names_stay_text(show):
    names = {
        "</script><script>window.hit=1</script>": None,
        "<!-- <img src=x onerror=window.hit=1>": None,
        "\"'`${window.hit=1}\\ &amp; @DATA@": None,
        "__proto__": None,
        "\x1b[2Jclear": r"\\x1b\[2Jclear",
        "bad\udcff\udcc3": r"bad(\ufffd|\\x..){2}",
        "left\u202eright": r"left\\.*right",
    }
    markup = "<img src=x onerror=window.hit=1>"
    recording = write([(10 - n, 100, [name]) for n, name in enumerate(names)], events=[markup])
    recording.comm(b"</script>\x1b\xff")
    recording.features[pd.HOSTNAME] = recording.string(markup)
    recording.write(markup)
    page = show("--symfs", ".", "-i", markup)

    shown = page.on_each("#function-rows .name", "it.title")
    for text, (name, pattern) in zip(shown, names.items(), strict=True):
        assert re.fullmatch(pattern or re.escape(name), text)
    page.press("1")
    assert page.hover(page.frame(1, 0.01)) == shown[0]
    assert page.hover(page.lane(0)).startswith("</script>\\x1b")
    page.press("4")
    assert markup in page.facts("#details").values()
    assert page.text("#title") == page.text("#view") == markup
    assert page.evaluate("[window.hit, document.images.length]") == [None, 0]


@optimised_only
def test_the_page_may_load_nothing_and_run_nothing_else(page):
    assert page.evaluate("performance.getEntriesByType('resource')") == []
    assert page.evaluate("fetch('data:,x').then(() => 'loaded', () => 'refused')") == "refused"
    page.on("body", "(it.setAttribute('style', 'display: none'), 0)")
    assert page.shows("body")
    assert "Content Security Policy" in "".join(errors(page.driver))


@optimised_only
def test_a_damaged_page_says_so(perch, browser, page):
    path = perch.home / "page.html"
    path.write_text(re.sub(r'(id="data".*>\s*\S{40})\S*', r"\1", path.read_text()))
    assert "its data is damaged" in Page(browser, path).text("#failure")


@optimised_only
def test_warnings_and_details(show):
    recording = write(SAMPLES)
    recording.side(pd.LOST, recording.words([1, 7]), time=SECOND)
    recording.features[pd.HOSTNAME] = recording.string("elsewhere")
    recording.write()
    page = show()
    page.click("#warning-count")
    assert any(re.search(r"(?i)lost", text) for text in page.texts("#details .warning"))
    assert "elsewhere" in page.facts("#details").values()


@optimised_only
def test_one_sample_without_a_stack_or_a_time(show):
    write(SAMPLES[:1], fields="ip tid period")
    page = show()
    assert not page.shows("#timeline")
    assert [row[:3] for row in page.rows("#function-rows")] == [["100.00%", "50", "leaf"]]
    page.press("1")
    assert "record -g" in page.text("#flame-hint")
    assert page.hover(page.frame(1, 0.5)) == "leaf"


@optimised_only
def test_many_functions_and_threads_and_a_deep_stack(show):
    samples = [(1, 101 + n % 3000, [f"f{n}"]) for n in range(20_000)]
    write([*samples, (20_000, 100, ["again"] * 3000 + ["bottom"])])
    page = show()
    page.press("/", "bottom", Keys.ENTER)
    assert status(page) == ("50.00%", "bottom")
    assert page.hover(page.frame(3001, 0.25)) == "bottom"
    page.press(Keys.ESCAPE, "t", *[Keys.PAGE_DOWN] * 5, Keys.ENTER)
    assert page.text("#selection") == "3,000 threads"
    page.press("2", Keys.END)
    assert page.on("#function-table", "it.ariaRowCount") == "20000"
    assert page.rows("#function-rows")[-1][4] == page.text("#neighbours h2") == "f19999"
    assert len(page.rows("#function-rows")) < 50


@optimised_only
def test_waiting(perch, show):
    perch("record", "--off-cpu", perch.compile("waits", PROGRAMS / "waits.c"), "100", "400")
    rows = perch.rows("--wall", "-s", "sym")
    nap = next(row["counts"][0] for row in rows if row["keys"]["symbol"] == "nap")
    page = show("-i", "perf.data")
    assert page.on("#view", "it.selectedOptions[0].text") == "wall-clock"
    assert "sleeping" in page.texts("#flame-legend li")
    page.press("/", "/^nap$/", Keys.ENTER)
    assert status(page) == (f"{nap['overhead_children']:.2f}%", "nap")
    sleeping = page.facts("#tooltip")["Sleeping"]
    page.press("f")
    assert page.facts("#neighbours")["Sleeping"] == sleeping
    page.press("1", Keys.ESCAPE)

    # The whole of this range is in one wait, which counts for just that long.
    page.pointer(page.lane(0, 0.85), page.lane(0, 0.95))
    length = re.search(r"\((.*)\)", page.text("#selection"))[1]
    assert page.text("#summary").startswith(f"{length} in ")
    assert is_blue(page.colour(page.lane(0, 0.9))) and is_blue(page.colour(page.frame(2, 0.6)))


@optimised_only
@x86_only
def test_inlined_code_and_its_source(perch, show):
    perch.record("-g", perch.compile("app", PROGRAMS / "chain.c"))
    page = show("-i", "perf.data", "--with-source")
    page.press("/", "/^shell$/", Keys.ENTER)
    assert page.facts("#tooltip")["Binary"] == "app (inlined)"
    page.press("l")
    assert page.text("#matched") == "0.00% matched"
    page.press("l", "n", "s")
    assert page.on("#listing", "it.selectedOptions[0].text") == "leaf"

    lines = {f"chain.c:{row[1]}": row for row in page.rows("#lines")}
    for name, code in ("leaf", "shell();"), ("shell", "core();"), ("core", "SPIN("):
        share, _, text, *_ = lines[marked_line("chain.c", name)]
        assert float(share.rstrip("%")) > 90 and code in text
    page.press(Keys.RIGHT, "n")
    assert page.text("#instructions [aria-selected=true] .heat").endswith("%")
    assert "shell();" in page.text("#lines")
    assert len(page.texts("#lines .related")) == 3

    jump = next(text for text in page.texts("#instructions .name") if text.startswith("j"))
    page.click("#instructions .name", jump)
    assert page.texts(".jumps .related")
    page.press(Keys.ENTER)
    assert page.text("#instructions [aria-selected=true] .position") in jump
