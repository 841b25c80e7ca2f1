"""-v and -q."""

import os
from pathlib import Path

import pytest

from support import PROGRAMS, build_id, run

READERS = ["report", "script", "annotate --stdio", "diff perf.data perf.data"]


@pytest.fixture(scope="module")
def recorded(recorder):
    """A recording with stack copies that are too small, and its program."""
    program = recorder.compile("app", PROGRAMS / "chain.c")
    recorder.record("-N", "--call-graph", "dwarf,8", program, "30")
    return recorder.home


@pytest.fixture
def app(perch, recorded):
    """The recorded program's copy under `--symfs root`."""
    copy = Path(f"root/{recorded}/app")
    copy.parent.mkdir(parents=True)
    copy.write_bytes((recorded / "app").read_bytes())
    os.link(recorded / "perf.data", "perf.data")
    return copy


def said(perch, command, *words, **options):
    return perch.run(*command.split(), "--symfs", "root", *words, **options).stderr


@pytest.mark.parametrize("command", READERS)
def test_it_says_what_it_reads_and_where_names_come_from(perch, app, command):
    text = said(perch, command, "-v")
    assert "reading perf.data, from " in text and "cpu-clock:u has copies of the stack" in text
    assert f"/app, build id {build_id(app)}\nperch:   file: {app}\n" in text
    assert "names: from .symtab" in text
    assert "reading" not in said(perch, command)


def test_it_says_where_it_looked_for_a_debug_file(perch, app):
    run("strip", app)
    key = build_id(app)
    text = said(perch, "report", "-v")
    assert f"tried root/usr/lib/debug/.build-id/{key[:2]}/{key[2:]}.debug: No such file" in text
    assert "names: from .dynsym alone" in text and " addresses: it is stripped (" in text


def test_it_says_that_a_file_is_of_another_build(perch, app):
    app.write_bytes(Path("/bin/true").read_bytes())
    assert f"tried {app}: not the recorded build" in said(perch, "script", "-v")


def test_it_says_why_stacks_are_cut(perch, app):
    assert "first function (-v says why)" in said(perch, "script")
    assert "cut short in app: the stack copy of 8 bytes is too small" in said(perch, "script", "-v")


def test_quiet(perch, app):
    assert said(perch, "script", "-q") == ""


def test_a_flat_symfs(perch, app):
    app.rename("root/app")
    assert "leaf" not in perch("report", "--symfs", "root,hierarchy")
    assert "leaf" in perch("report", "--symfs", "root,flat")


def test_it_names_the_settings_in_use_and_the_cost(perch, app):
    perch("config", "report.children=false", "top.children=false")
    text = said(perch, "report", "-v")
    assert "using the setting report.children=false" in text and "top.children" not in text
    assert "perch: took 0." in perch.run("config", "-v").stderr
