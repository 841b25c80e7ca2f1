"""The C unit tests."""

import re

from support import run


def test_units(perch):
    program = perch.build / "tests/unit/unit-tests"
    listed = re.findall(r"(?m)^/\S+$", run(program, "-l").stdout)
    assert listed and re.findall(r"(?m)^ok \d+ (\S+)$", run(program).stdout) == listed
