"""Under a cgroup's limit on memory, where the kernel would kill what goes over it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import large_recordings as large
from cgroups import memory_cgroup
from support import EACH_FOURTH, PROGRAMS, background, run, wait_until

pytestmark = pytest.mark.optimised_only


@pytest.fixture
def limited(perch):
    with memory_cgroup(64) as group:
        yield [*group.enter, perch.path]


def test_records_that_wait_get_half_of_it(limited):
    large.write_inflating("perf.data", large.marker, 200)
    result = run(*limited, "script", "-F", "ip", status=1)
    assert result.stdout.split() == ["1000"] and "half of the memory" in result.stderr


def test_a_report_reads_twice_what_it_cannot_hold(limited):
    large.write_inflating("perf.data", large.marker, 200)
    assert "100.00%" in run(*limited, "report").stdout


def test_a_reader_that_needs_more_says_so(limited):
    large.write_inflating("perf.data", large.mapping, 200)
    assert "out of memory (raise the cgroup's limit" in run(*limited, "report", status=1).stderr


def test_cached_files_are_not_counted(perch, limited):
    large.write_inflating("perf.data", large.marker, 200)
    script = 'head -c 100M /dev/zero >filler; cat filler >/dev/null; exec "$@"'
    words = [*limited[:-1], "sh", "-c", script, "sh", perch.path, "report"]
    assert "100.00%" in run(*words).stdout


def test_a_recorder_whose_output_is_stuck_loses_samples_and_not_the_recording(
    perch, known, limited
):
    events = ["-e", EACH_FOURTH, "--call-graph", "dwarf,60000"]
    script = f"for i in $(seq 40); do {known} 200; sleep 0.01; done; : >done"
    words = [*limited, "record", *events, "-o", "-", "sh", "-c", script]
    with background(*words, stdout=subprocess.PIPE) as tool:
        wait_until(lambda: os.path.exists("done"))
        report = perch("report", "-n", "-g", "none", "-s", "comm", "-i", "-", stdin=tool.stdout)
        assert tool.wait(60) == 0
    lost, kept = (
        int(re.search(text, report)[1]) for text in (r"Lost Samples: (\d+)", r"(\d+) +known")
    )
    assert lost > 0 and kept > 0 and lost + kept == 2000


def test_programs_that_are_held_fit_too(perch, limited):
    program = perch.compile("program", PROGRAMS / "known.c").read_bytes()
    for number in range(6):
        Path(f"large{number}").write_bytes(program)
        os.truncate(f"large{number}", 16 << 20)
        os.chmod(f"large{number}", 0o755)
    script = "for program in ./large*; do $program 4; done"
    run(*limited, "record", "-N", "-e", EACH_FOURTH, "sh", "-c", script)
    assert perch.lines("script", "-F", "comm") == [f"large{number}" for number in range(6)]
