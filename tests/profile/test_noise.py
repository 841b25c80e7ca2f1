"""The one test of whether a difference is noise, at the limits of each of its purposes."""

from subprocess import CompletedProcess

import pytest

from synthetic import samples_of, write


def diff(perch, before: dict[str, int], after: dict[str, int], *options: str) -> CompletedProcess:
    """Each recording has so many samples in each function."""
    for path, counts, pid in ("before", before, 100), ("after", after, 110):
        write(samples_of({(name,): count for name, count in counts.items()}), path=path, pid=pid)
    return perch.run("diff", "--symfs", ".", *options, "before", "after", status=(0, 3))


def marked(result: CompletedProcess) -> set[str]:
    rows = [line for line in result.stdout.splitlines() if not line.startswith("#")]
    return {row.split()[-1] for row in rows if "* " in row}


# Of two rows, one must differ by 3.48 standard errors: 56 is 3.5 of them, and 55 is 3.44.
@pytest.mark.parametrize("count, is_real", [(155, False), (156, True)])
def test_a_mark_allows_for_the_number_of_rows(perch, count: int, is_real: bool) -> None:
    before, after = {"rest": 100, "hot": 100}, {"rest": 100, "hot": count}
    result = diff(perch, before, after, "-c", "ratio")
    assert marked(result) == ({"hot"} if is_real else set())


# 24 against 12 is exactly two standard errors.
@pytest.mark.parametrize("count, status", [(24, 0), (25, 3)])
def test_the_whole_fails_the_gate_above_two_standard_errors(perch, count: int, status: int) -> None:
    result = diff(perch, {"work": 12}, {"work": count}, "--fail-above", "10")
    assert result.returncode == status
    prefix = "--fail-above" if status else "warning"
    assert f"perch: {prefix}: the whole went from" in result.stderr


def test_only_a_mark_needs_five_percent(perch) -> None:
    result = diff(perch, {"work": 40000}, {"work": 41600}, "-c", "ratio", "--fail-above", "2")
    assert marked(result) == set()
    assert "--fail-above: the whole went from" in result.stderr
