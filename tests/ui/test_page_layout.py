"""The page cuts no text, however narrow its window is."""

import pytest
from selenium.webdriver import Keys

from page_figures import SAMPLES, write
from support import PROGRAMS
from tracepoints import conversation

pytestmark = [pytest.mark.optimised_only, pytest.mark.parametrize("width", [360, 480, 760])]


def check_every_tab(page):
    for tab in page.on_each("#tabs button:not([hidden])", "it.id"):
        page.click(f"#{tab}")
        assert page.cut_text() == [], tab
        assert page.on("html", "it.scrollWidth <= it.clientWidth"), tab
    page.press("?")
    assert page.cut_text() == [] and page.on("#help", "it.scrollWidth <= it.clientWidth")


def test_a_profile(perch, show, width):
    path = "a-recording-with-quite-a-long-name.data"
    # A table shortens long names, so keep out those of the kernel and of lazy binding.
    program = perch.compile("waits", PROGRAMS / "waits.c", "-Wl,-z,now")
    perch("record", "-e", "cpu-clock:u", "--off-cpu", "-o", path, program, "30", "60")
    page = show("-i", path, "--with-source", "--comms", "waits", size=(width, 800))
    page.pointer(page.lane(0, 0.2), page.lane(0, 0.9))
    page.press("/", "/^nap$/", Keys.ENTER, Keys.ENTER)
    check_every_tab(page)


def test_a_comparison(show, width):
    write(SAMPLES * 10, "the-recording-from-before.data")
    write(SAMPLES * 90, "the-recording-from-after.data")
    paths = "the-recording-from-before.data", "the-recording-from-after.data"
    page = show("--symfs", ".", *paths, command="diff", size=(width, 800))
    page.press("/", "a", Keys.ENTER)
    check_every_tab(page)


def test_the_cpus(show, width):
    conversation()
    page = show(size=(width, 800))
    page.press(Keys.RIGHT, Keys.DOWN)
    check_every_tab(page)
