"""The C unit tests, and the project's own checks."""

import pytest

from support import ROOT, run


@pytest.mark.parametrize("suite", ["derived-rules", "expression", "format", "ranges", "text"])
def test_units(perch, suite):
    output = run(perch.build / "tests/unit/unit-tests", "-p", f"/{suite}").stdout
    assert f"ok 1 /{suite}/" in output


@pytest.mark.parametrize(
    "line, fault",
    [
        ('#include "process/model.h"', "includes process/"),
        ("#include <gelf.h>", "uses elfutils"),
        ('    printf("x");', "prints"),
        ("static int count = 0;", "mutable global"),
    ],
)
def test_the_layer_check_catches(tmp_path, line, fault):
    (tmp_path / "perfdata").mkdir()
    (tmp_path / "perfdata/a.c").write_text(f'#include "base/types.h"\n{line}\n')
    message = run("/usr/bin/python3", ROOT / "scripts/check_layers.py", tmp_path, status=1).stderr
    assert "a.c:2" in message and fault in message and "a.c:1" not in message
