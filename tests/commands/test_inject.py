"""Copies of recordings, with build ids added."""

import os

import pytest

from perfdata import Recording
from support import EACH_CALL, PROGRAMS, build_id, content, run


@pytest.fixture
def app(perch):
    return perch.compile("app", PROGRAMS / "chain.c")


@pytest.mark.parametrize(
    "options", ["-g", "-z --call-graph dwarf", "--off-cpu", "-e task-clock:u --no-timestamp"]
)
def test_a_copy_reads_as_the_original(perch, perf, app, options):
    perch.record(*options.split(), app)
    perch("inject", "-i", "perf.data", "-o", "copy")
    run("sh", "-c", f"{perch.path} inject -i perf.data | {perch.path} inject -o piped")
    for copy in "copy", "piped":
        assert perch("script", "-i", copy) == perch("script")
        assert perch("buildid-list", "-i", copy).count("/app") == 1
        assert "[.] leaf" in perf("report", "--stdio", "-i", copy)


def test_tracepoints_keep_their_formats(perch, known):
    perch("record", "-e", EACH_CALL, known, "10")
    run("sh", "-c", f"{perch.path} inject -i perf.data | {perch.path} inject -o copy")
    assert perch("script", "-i", "copy") == perch("script") != ""


@pytest.mark.parametrize("form", ["-o with-ids", ">with-ids"])
def test_build_ids_of_what_was_hit(perch, perf, app, form):
    perch.compile(
        "idle.so", "-shared", "-fPIC", PROGRAMS / "callback.c", "-DNAME=idle", "-DPADDING=8"
    )
    perch.record("-B", "-D", "20", "env", "LD_PRELOAD=./idle.so", app)
    run("sh", "-c", f"{perch.path} inject -b -i perf.data {form}")
    assert f"{build_id(app)} {app}" in content(perf("buildid-list", "-i", "with-ids"))
    perch("inject", "--buildid-all", "-i", "perf.data", "-o", "all")
    assert build_id("idle.so") in perch("buildid-list", "-i", "all")

    perch.compile("app", PROGRAMS / "chain.c", "-Dleaf=impostor")
    assert "is not the recorded build" in perch.run("report", "-i", "with-ids").stderr


def test_a_failure_leaves_the_output_alone(perch):
    recording = Recording(order=">")
    recording.sample(time=1)
    earlier = Recording().as_file()
    (perch.home / "out").write_bytes(earlier)
    assert "other byte order" in perch.refusal("inject", "-i", recording.write(), "-o", "out")
    assert sorted(os.listdir()) == ["out", "perf.data"]
    assert (perch.home / "out").read_bytes() == earlier
