"""The options that name and pack a recording, and that choose one thread."""

import re
from pathlib import Path

from support import background, wait_until


def test_output_names_the_file(perch):
    perch("record", "-e", "cs", "--output", "mine", "true")
    assert Path("mine").exists() and not Path("perf.data").exists()


def test_timestamp_filename_adds_the_time(perch):
    perch("record", "-e", "cs", "--timestamp-filename", "true")
    (file,) = perch.home.glob("perf.data*")
    assert re.fullmatch(r"perf\.data\.\d{16}", file.name)


def test_the_compression_level_is_stored(perch):
    perch("record", "-e", "faults", "--compression-level=7", "true")
    assert "level = 7" in perch("report", "--header-only")


def test_switch_max_files_keeps_the_last(perch):
    script = "kill -USR2 $PPID; until ls perf.data.*; do sleep 0.01; done"
    perch("record", "-e", "cs", "--switch-output", "--switch-max-files", "1", "sh", "-c", script)
    assert len(list(perch.home.glob("perf.data.*"))) == 1


def test_tid_records_that_thread_in_place_of_the_command(perch):
    with background("sleep", "100") as sleeper:
        wait_until(lambda: Path(f"/proc/{sleeper.pid}/comm").read_text() == "sleep\n")
        perch("record", "-e", "faults", "--tid", sleeper.pid, "true")
    assert set(re.findall(r"COMM.*?: (\w+):", perch("script", "--show-task-events"))) == {"sleep"}
