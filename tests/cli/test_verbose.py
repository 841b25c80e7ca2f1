"""-v and -q."""

import os
from pathlib import Path

import pytest

from perfdata import Event, Recording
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
    assert perch.run("script", "-q", "-g", "python").stderr == ""


def test_events_whose_stacks_are_alike_share_a_line(perch):
    events = [Event(f"e{id}", "identifier ip tid" + " chain" * (id == 2), id) for id in range(1, 7)]
    recording = Recording(events)
    recording.sample()
    text = perch.run("script", "-v", "-i", recording.write()).stderr
    assert "the events e1, e3, e4 and 2 more have no stacks (record with -g" in text
    assert "the event e2 has stacks that the kernel found" in text and text.count("the event") == 2


def test_a_live_analysis_names_no_file(perch):
    text = perch.run("trace", "-v", "-e", "close", "-o", "calls", "true").stderr
    assert "reading events as they come" in text and "record with" not in text


@pytest.mark.parametrize("command", ["trace {} record", "script {} record flamegraph"])
def test_they_reach_the_recorder_from_before_its_name(perch, command):
    def told(option):
        return perch.run(*command.format(option).split(), "-o", "perf.data", "true").stderr

    assert told("-q") == "" and "sample_type: " in told("-v")


def test_they_work_from_a_shared_table_and_can_be_undone(perch):
    assert perch.run("stat", "-q", "record", "-o", "counts", "-e", "cs", "true").stderr == ""
    assert perch.run("stat", "report", "-q", "-i", "counts").stderr == ""
    text = perch.run("stat", "report", "-qv", "--no-quiet", "--no-verbose", "-i", "counts").stderr
    assert " cs" in text and "took" not in text


def test_c2c_keeps_its_notes_back(perch):
    recording = Recording([Event(fields="ip tid time addr cpu weight data_src")])
    recording.sample(ip=0x1000, addr=0x2000, time=1, weight=5, data_src=0x142)
    recording.write()
    assert "note: " in perch.run("c2c", "report", "--stdio").stderr
    assert perch.run("c2c", "report", "--stdio", "-q").stderr == ""


def test_a_flat_symfs(perch, app):
    app.rename("root/app")
    assert "leaf" not in perch("report", "--symfs", "root,hierarchy")
    assert "leaf" in perch("report", "--symfs", "root,flat")


def test_it_names_the_settings_in_use_and_the_cost(perch, app):
    perch("config", "report.children=false", "top.children=false")
    text = said(perch, "report", "-v")
    assert "using the setting report.children=false" in text and "top.children" not in text
    assert "perch: took " in perch.run("config", "-v").stderr
