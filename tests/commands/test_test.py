"""test: what this machine lets perch do."""


def test_capabilities_are_tried(perch):
    lines = perch.lines(
        "test", "counting", "sampling", "stack-copies", "overwrite", "kernel", "tracepoints"
    )
    assert len(lines) == 6 and all(line.startswith("ok ") for line in lines)
    assert "did you mean 'sampling'" in perch.refusal("test", "samplign")


def test_a_missing_capability_comes_with_its_fix(perch):
    (line,) = perch.lines("test", "tables", env={"XDG_DATA_DIRS": "/absent"}, status=1)
    assert line.startswith("NO ") and "make event-tables" in line
