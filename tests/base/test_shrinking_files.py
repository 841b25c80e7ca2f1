"""Files that shrink, or are written over, while they are being read."""

import os
import re
import shutil
from pathlib import Path

import pytest

from synthetic import samples_of, write
from support import PROGRAMS

CAUSE = r"{}\b.* shrank.* while it was being read"
READERS = """report --stdio; report --json; report -D; report --html out; script; annotate --stdio
    diff perf.data perf.data; data convert --to-json out; data convert --to-pprof out
    archive -o out; archive -o out.tar; inject -o out; buildid-list -H"""


@pytest.fixture(scope="module")
def truncator(recorder):
    library = recorder.compile("truncator.so", "-shared", "-fPIC", PROGRAMS / "truncate_on_map.c")

    def environment(path, to=0, at=0):
        values = {"LD_PRELOAD": library, "SHRINK": path, "SHRINK_TO": to, "SHRINK_AT": at}
        return {name: str(value) for name, value in values.items()}

    return environment


@pytest.fixture(scope="module")
def profiled(recorder):
    shutil.copy(PROGRAMS / "chain.c", recorder.home)
    recorder.record("-g", "-N", recorder.compile("app", "chain.c"))
    return recorder.home


@pytest.fixture
def app(profiled, perch):
    """Copies of the program and its source, which `--symfs root` finds."""
    shutil.copy(profiled / "perf.data", ".")
    return shutil.copytree(profiled, f"root{profiled}") + "/app"


def long_recording():
    write(samples_of({("main", "leaf"): 12000}))
    return Path("perf.data").read_bytes()


@pytest.mark.optimised_only
def test_a_recording_in_each_command(perch, truncator):
    whole = long_recording()
    for command in re.split("[;\n]", READERS):
        Path("perf.data").write_bytes(whole)
        env = truncator("perf.data", to=8192, at=1 << 16)
        result = perch.run(*command.split(), env=env, status=1)
        assert re.search(CAUSE.format("perf.data"), result.stderr), command
        assert not list(Path().glob("out*")), command


@pytest.mark.optimised_only
@pytest.mark.parametrize("name, command", [("app", "report"), ("chain.c", "annotate")])
def test_a_binary_or_its_source(perch, truncator, app, name, command):
    env = truncator(Path(app).with_name(name))
    result = perch.run(command, "--stdio", "--symfs", "root", env=env, status=1)
    assert re.search(CAUSE.format(name), result.stderr)
    assert result.stdout == ""


@pytest.mark.optimised_only
@pytest.mark.parametrize("left", [0, 5], ids=["to nothing", "within a page, which gives no fault"])
def test_a_jit_map(perch, truncator, left):
    write(samples_of({("main", "leaf"): 3}))
    env = truncator("tmp/perf-100.map", to=left)
    result = perch.run("report", "--symfs", ".", env=env, status=1)
    assert re.search(CAUSE.format("perf-100.map"), result.stderr)


@pytest.mark.optimised_only
def test_an_archive(perch, truncator):
    long_recording()
    perch("archive", "-o", "all.tar")
    result = perch.run("report", "-i", "all.tar", env=truncator("all.tar", at=1 << 17), status=1)
    assert re.search(CAUSE.format("all.tar"), result.stderr)


@pytest.mark.optimised_only
def test_the_recorder_goes_on_to_its_end(perch, truncator):
    code = ["-shared", "-fPIC", "-g3", PROGRAMS / "chain.c", "-Dmain=enter"]
    Path("app.c").write_text("int enter(void); int main(void) { return enter(); }")
    perch.compile("app", "app.c", perch.compile("lib.so", *code))
    env = truncator("lib.so", to=1 << 14)  # the code stays, and the section headers go
    result = perch.run("record", "-e", "cpu-clock:u", "-g", "./app", env=env)
    assert re.search(CAUSE.format("lib.so"), result.stderr)
    assert len(perch.stacks()) > 30


def test_a_recording_that_is_written_over_with_as_much(perch):
    whole = long_recording()
    with perch.background("script", stdout=-1, stderr=-1) as script:
        script.stdout.read(1)
        Path("perf.data").write_bytes(whole)
        errors = script.communicate()[1].decode()
    assert script.returncode == 1 and re.search(CAUSE.format("perf.data"), errors)


def test_a_change_is_reported_once(perch):
    long_recording()
    with perch.background("script", stdout=-1, stderr=-1) as script:
        script.stdout.read(1)
        os.utime("perf.data", (1, 1))
        errors = script.communicate()[1].decode()
    assert len(errors.splitlines()) == 1 and "incomplete" not in errors and script.returncode == 1


def test_the_browser_leaves_with_the_cause(perch, browse, app):
    screen = browse("report --symfs root --no-children -g none 2>errors", stays=False)
    screen.shows("leaf")
    os.truncate(app, 0)
    assert screen.press("a").status() == 1
    assert re.search(CAUSE.format("app"), Path("errors").read_text())


def test_a_recording_in_the_library(python):
    long_recording()
    said = python(
        """
        import os, perch
        try:
            for sample in perch.open("perf.data"):
                assert sample.period == 10**6
                os.truncate("perf.data", 4096)
        except perch.DamageError as error:
            print(error)"""
    )
    assert re.search(CAUSE.format("perf.data"), said)


def test_a_binary_in_the_library(perch, python):
    perch.record("-g", "-N", perch.compile("app", PROGRAMS / "chain.c"))
    said = python(
        """
        import os, perch
        def stacks(empties):
            for sample in perch.open("perf.data", lines=True):
                yield [(frame.function, frame.line) for frame in sample.stack]
                if empties and any(frame.function == "leaf" for frame in sample.stack):
                    os.truncate("app", 0)
        print(list(stacks(False)) == list(stacks(True)))"""
    )
    assert said == "True\n"
