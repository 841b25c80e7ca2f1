"""The C unit tests."""

import re

import pytest

from support import run


def test_units(perch):
    program = perch.build / "tests/unit/unit-tests"
    listed = re.findall(r"(?m)^/\S+$", run(program, "-l").stdout)
    assert listed and re.findall(r"(?m)^ok \d+ (\S+)$", run(program).stdout) == listed


@pytest.mark.threaded
def test_units_with_threads(perch):
    assert "ok " in run(perch.build / "tests/unit/unit-tests", "-p", "/threads").stdout
