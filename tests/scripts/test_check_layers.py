"""scripts/check_layers.py, on small trees with one fault each."""

import pytest

from machines import write_tree
from support import ROOT, run


@pytest.fixture
def faults(tmp_path):
    def check(files):
        write_tree(tmp_path, files)
        result = run("/usr/bin/python3", ROOT / "scripts/check_layers.py", tmp_path, status=(0, 1))
        assert bool(result.returncode) == bool(result.stderr)
        return result.stderr.splitlines()

    return check


def including(*modules):
    return "".join(f'#include "base/{module}.h"\n' for module in modules)


@pytest.mark.parametrize(
    "line, expected",
    [
        ('#include "process/model.h"', "includes process/"),
        ("#include <gelf.h>", "uses elfutils"),
        ('    printf("x");', "prints"),
        ("static int count = 0;", "mutable global"),
        ("    return (Range){start, end};", "by position"),
        ("    const Range range = {0, end};", "by position"),
    ],
)
def test_what_a_layer_may_not_do(faults, line, expected):
    (fault,) = faults({"perfdata/a.c": including("types") + line})
    assert fault.startswith("perfdata/a.c:2: ") and expected in fault


def test_a_folder_that_is_no_layer(faults):
    assert faults({"util/a.c": ""}) == ["util/a.c: util is not one of the layers"]


def test_a_cycle_of_includes(faults):
    chain = {
        "base/a.c": including("a", "b"),
        "base/b.h": including("c"),
        "base/c.c": including("c"),
    }
    assert faults(chain) == []
    (fault,) = faults({"base/c.c": including("c", "a")})
    assert fault.startswith("an include cycle: ")
    assert all(step in fault for step in ("a -> base/b", "b -> base/c", "c -> base/a"))


def test_every_cycle_is_reported(faults):
    pairs = {f"base/{one}.h": including(other) for one, other in ("ab", "ba", "cd", "dc")}
    assert len(faults(pairs)) == 2


def test_a_crowded_folder(faults):
    assert faults({f"base/{number}.c": "" for number in range(30)} | {"base/os/a.c": ""}) == []
    assert faults({"base/one_more.h": ""}) == ["base/ has 31 files: give it subfolders by subject"]


@pytest.mark.parametrize(
    "definition", ["typedef struct {\n    int start;\n} Range;", "typedef enum { LOW } Range;"]
)
def test_a_type_that_is_defined_twice(faults, definition):
    assert faults({"base/a.c": definition, "ui/b.c": definition}) == []
    assert faults({"ui/c.h": definition}) == ["Range is defined in base/a.c and ui/b.c and ui/c.h"]
