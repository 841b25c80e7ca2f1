import pytest

from page import Page, chromium, errors
from page_figures import SAMPLES, write


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def show(perch, browser):
    """Has perch write a page, and opens it. The page must raise no error."""

    def opened(*words, command="report", **options):
        perch(command, "--html", "page.html", *(words or ["--symfs", "."]))
        return Page(browser, perch.home / "page.html", **options)

    yield opened
    assert errors(browser) == []


@pytest.fixture
def page(show):
    write(SAMPLES)
    return show()
