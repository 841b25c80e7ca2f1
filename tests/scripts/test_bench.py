"""What the benchmarks, which no test runs, take from the rest of the tree."""

import re
import sys

from support import ROOT, run


def python(code):
    return run(sys.executable, "-Bc", code, home=ROOT / "bench").stdout


def test_the_manual_has_every_task():
    manual = (ROOT / "docs/performance.md").read_text()
    tasks = python("import run; print(*run.ALL)").split()
    assert (
        tasks and [name for name in tasks if not re.search(rf"`{name}`|\| {name} ", manual)] == []
    )


def test_the_functions_that_mark_the_stages_exist():
    code = "import serial; print(*set().union(*serial.STAGES.values()))"
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    assert [name for name in python(code).split() if f"{name}(" not in source] == []
