"""buildid-list and buildid-cache as text, CSV and JSON."""

import csv
import json
import os

import pytest

from support import PROGRAMS, build_id


@pytest.fixture
def app(perch):
    return perch.compile("app", PROGRAMS / "chain.c")


def test_each_format_lists_the_same_builds(perch, app):
    perch.record(app)
    rows = [dict(zip(("build_id", "path"), line.split())) for line in perch.lines("buildid-list")]
    assert {"build_id": build_id(app), "path": os.path.realpath(app)} in rows
    assert json.loads(perch("buildid-list", "--json")) == {"builds": rows}
    assert list(csv.DictReader(perch.lines("buildid-list", "--csv"))) == rows
    assert perch.lines("buildid-list", "--csv", "-i", app)[1] == f"{build_id(app)},{app}"


def test_the_cache_and_what_it_lacks(perch, app):
    perch.record("-N", app)
    build = {"build_id": build_id(app), "path": os.path.realpath(app)}
    both = "buildid-cache", "-l", "-M", "perf.data"
    assert build in json.loads(perch(*both, "--json"))["missing"]
    perch("buildid-cache", "-a", app)
    listed = json.loads(perch(*both, "--json"))
    assert build not in listed["missing"]
    assert build | {"bytes": os.path.getsize(app), "state": "kept"} in listed["builds"]
    assert "--missing" in perch.refusal(*both, "--csv")
    assert "need --list or --missing" in perch.refusal("buildid-cache", "-P", "--json")
