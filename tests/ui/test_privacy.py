"""Files that are made to be sent around hold neither arguments nor source text, unless asked."""

import json
import re
import shutil
from pathlib import Path

import pytest

from page import Page, chromium, errors
from support import PROGRAMS, unpacked

SECRET, SOURCE = "hunter2", "/* line: "
EXPORTS = [f"data convert --to-{name}" for name in "json folded svg pprof firefox trace".split()]
PAGES = ["report --html", "diff perf.data perf.data --html"]


@pytest.fixture(scope="module")
def app(recorder):
    return recorder.compile("app", PROGRAMS / "chain.c")


def output(perch, command, *options):
    perch(*command.split(), "out", "--clobber", *options)
    return unpacked(Path("out").read_bytes()).decode(errors="replace")


@pytest.mark.parametrize(
    "command",
    [["APP", f"--password={SECRET}", "--", SECRET], ["env", f"KEY={SECRET}/app", "APP"]]
    + [["sh", "-c", f"KEY={SECRET} APP; :"]],
    ids=["argument", "env", "sh"],
)
def test_arguments(perch, app, command):
    perch.record("-g", *(word.replace("APP", str(app)) for word in command))
    for writer in PAGES + EXPORTS:
        text = output(perch, writer)
        assert "leaf" in text and SECRET not in text and SOURCE not in text, writer
    for writer in PAGES + EXPORTS[:1]:
        assert SECRET in output(perch, writer, "--with-arguments"), writer


def test_no_setting_puts_source_in_the_page(perch, app):
    perch.record(app)
    (perch.home / ".perfconfig").write_text("[annotate]\nhide_src_code = false\n")
    assert SOURCE not in output(perch, "report --html")
    assert SOURCE in output(perch, "report --html", "--with-source")


def test_json_says_what_its_command_line_lacks(perch, app):
    perch.record(app, SECRET)
    words = json.loads(perch("data", "convert", "--to-json", "-"))["headers"]["cmdline"]
    assert words[:2] == [str(perch.path), "record"] and "--with-arguments" in words[-1]


@pytest.mark.optimised_only
def test_the_page_says_in_place_what_adds_them(perch, app):
    perch.record("-g", "env", f"KEY={SECRET}", app, SECRET)
    perch("report", "--html", "plain.html")
    perch("report", "--html", "full.html", "--with-source", "--with-arguments")
    with chromium() as driver:
        page = Page(driver, Path("plain.html"))
        page.press("4")
        assert re.search(r"record app \[.*--with-arguments", page.facts("#details")["Command"])
        page.press("3")
        assert "--with-source" in page.text("#listing-notes")
        assert page.rows("#instructions") and SOURCE not in page.text("#lines")

        page = Page(driver, Path("full.html"))
        page.press("4")
        assert page.facts("#details")["Command"].endswith(f"KEY={SECRET} {app} {SECRET}")
        page.press("3")
        assert "--with-source" not in page.text("#listing-notes") and SOURCE in page.text("#lines")
        assert errors(driver) == []


def test_reading_another_users_recording_does_not_show_root_private_files(perch):
    shutil.copy(PROGRAMS / "chain.c", "private.c")
    perch.record(perch.compile("app", "private.c"))
    Path("private.c").chmod(0o600)
    assert SOURCE not in perch("annotate", "--stdio", "-f")
    assert SOURCE in perch("annotate", "--stdio", "--private-source")
