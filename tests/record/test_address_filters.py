"""What the kernel is given for each address filter."""

import re
import shutil
from pathlib import Path

import pytest

import tracers as t
from machines import describe
from support import run

FIRST = "static void twin(void) {} void *first = twin; void one(void) {} int main(void) {}"
SECOND = "void twin(void) {} void two(void) {}"


@pytest.fixture(scope="module")
def app(recorder):
    """A program whose addresses are not its offsets, and its functions' offsets and sizes."""
    (recorder.home / "first.c").write_text(FIRST)
    (recorder.home / "second.c").write_text(SECOND)
    path = recorder.compile("app", "-O0", "-no-pie", "first.c", "second.c")
    segment = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", run("readelf", "-lW", path).stdout)
    offset, address, size = (int(number, 16) for number in segment.groups())
    ranges = {"all": (offset, size)}
    for start, size, kind, name in re.findall(
        r"(\w+) (\w+) ([tT]) (\w+)", run("nm", "-S", path).stdout
    ):
        ranges[name + kind] = int(start, 16) - address + offset, int(size, 16)
    return path, ranges


def resolve(perch, event, *filters, status=0, target=()):
    env = describe("sys", "none", t.intel_pt() | t.cs_etm())
    options = [
        "-e",
        event if "/" in event else f"{event}//u",
        *(f"--filter={text}" for text in filters),
        *target,
    ]
    said = perch.run("record", "-v", "--dry-run", *options, "true", env=env, status=status).stderr
    return said if status else re.search("address filter: (.*)", said)[1]


def test_functions_become_offsets_in_their_file(perch, app):
    path, ranges = app
    Path("link").symlink_to(path)

    def of(first, last=None):
        start, end = ranges[first][0], sum(ranges[last or first])
        return f"{start:#x}/{end - start:#x}@{path}"

    one, two = ranges["oneT"][0], ranges["twoT"][0]
    for event, typed, expected in [
        ("intel_pt", ["filter main @ link"], f"filter {of('mainT')}"),
        ("intel_pt", ["tracestop one / two @link"], f"stop {of('oneT', 'twoT')}"),
        ("intel_pt", ["filter * @ link"], f"filter {of('all')}"),
        ("intel_pt", ["filter one/0x20@link"], f"filter {one:#x}/0x20@{path}"),
        ("intel_pt", ["stop 4096 / 16 @ link"], f"stop 0x1000/0x10@{path}"),
        (
            "intel_pt",
            ["filter twin #1 @ link", "filter twin#2 @ link"],
            f"filter {of('twint')},filter {of('twinT')}",
        ),
        (
            "cs_etm",
            ["filter twin #g @ link filter twin #0 @ link , filter twin #G @ link"],
            ",".join([f"filter {of('twinT')}"] * 3),
        ),
        (
            "cs_etm",
            ["start one @ link,stop two @ link"],
            f"start {one:#x}@{path},stop {two:#x}@{path}",
        ),
    ]:
        assert resolve(perch, event, *typed) == expected


def test_kernel_functions_become_addresses(perch):
    lines = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    start = next(int(line[0], 16) for line in lines if line[2] == "schedule")
    if not start:
        pytest.skip("the kernel's addresses are hidden")
    end = min(address for line in lines if (address := int(line[0], 16)) > start)
    assert resolve(perch, "intel_pt//", "filter schedule") == f"filter {start:#x}/{end - start:#x}"
    assert resolve(perch, "cs_etm", f"start {start:#x}") == f"start {start:#x}"
    first, size = (int(n, 16) for n in resolve(perch, "intel_pt//k", "filter *")[7:].split("/"))
    assert first < start < first + size


@pytest.mark.parametrize(
    "event, text, message",
    [
        ("intel_pt", "", "it is empty"),
        ("intel_pt", "main @ app", "'main' is not filter, start, stop or tracestop"),
        ("intel_pt", "filter @ app", "is missing"),
        ("intel_pt", "filter main @", "a file is missing"),
        ("intel_pt", "filter 0x1g / 4", "'0x1g' is not a number"),
        ("intel_pt", "filter 0x1000 @ app", "needs a size"),
        ("intel_pt", "filter two / one @ app", "does not end after its start"),
        ("intel_pt", "filter 0xffffffffffffff00 / 0x200", "does not end after its start"),
        ("intel_pt", "filter mian @ app", "has no function 'mian'"),
        ("intel_pt", "filter twin @ app", "has 2 functions named 'twin' (choose one"),
        ("intel_pt", "filter twin #3 @ app", "has 2 functions"),
        ("intel_pt", "filter twin #x @ app", "'#' takes a number"),
        ("intel_pt", "filter main @ absent", "cannot find absent"),
        ("intel_pt", "filter main @ spaced", "a space or a comma"),
        ("intel_pt", "filter 1/1 filter 2/1 filter 3/1", "has 2 address filters"),
        ("intel_pt", "start main @ app", "cannot start or stop at an address"),
        ("intel_pt", "filter schedule", "in the kernel, which is not traced"),
        ("intel_pt//k", "filter main @ app", "in user space, which is not traced"),
        ("cs_etm", "tracestop main @ app", "cannot start or stop in a range"),
        ("cs_etm", "start main @ app, filter one @ app", "filter beside start or stop"),
    ],
)
def test_a_wrong_filter_is_explained(perch, app, event, text, message):
    Path("app").symlink_to(app[0])
    Path("spaced").symlink_to(shutil.copy(app[0], "my app"))
    assert message in resolve(perch, event, text, status=1)


def test_whole_cpus_cannot_be_filtered_by_file(perch, app):
    assert "whole CPUs" in resolve(
        perch, "intel_pt", f"filter * @ {app[0]}", status=1, target=["-a"]
    )


def test_the_kernel_and_the_recording_get_the_filter(perch, app):
    path, ranges = app
    options = ["-e", "intel_pt//u", "--filter", f"filter main @ {path}"]
    perch("record", "--per-thread", *options, "true", env=t.simulated(perch, "pt"))
    expected = "filter {:#x}/{:#x}@{}".format(*ranges["mainT"], path)
    assert Path("filter").read_text() == expected
    assert expected.encode() + b"\0" in t.bodies(t.AUXTRACE_INFO)[0]
