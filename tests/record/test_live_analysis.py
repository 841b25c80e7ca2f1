"""record, trace and top read one live source, so each must get every event exactly once."""

import re
import subprocess
from pathlib import Path

import pytest

from support import background

PAGES = 3000
EVERY_FAULT = ["-e", "minor-faults:u", "-c", "1"]
SOURCE = f"""
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) void touch(volatile char *byte) {{ *byte = 1; }}

int main(void)
{{
    char *page = mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    while (access("go", F_OK) != 0)
        usleep(1000);
    for (int i = 0; i < {PAGES}; i++) {{
        touch(page);
        madvise(page, 1, MADV_DONTNEED);
        if (i % 20 == 0)
            usleep(1000); /* to span several rounds */
    }}
    return 0;
}}
"""


@pytest.fixture
def program(perch):
    Path("faults.c").write_text(SOURCE)
    return perch.compile("faults", Path("faults.c").resolve())


def faults_in_touch(tables: str) -> int:
    return sum(int(count) for count in re.findall(r"(\d+) +\[\.\] touch\b", tables))


def test_a_file_gets_every_event(perch, program):
    Path("go").touch()
    perch("record", *EVERY_FAULT, program)
    assert faults_in_touch(perch("report", "--stdio", "-n", "-s", "sym")) == PAGES


def test_an_ordered_analysis_gets_every_event(perch, program):
    Path("go").touch()
    perch("trace", "--no-syscalls", "-F", "min", "-o", "faults.txt", program)
    assert Path("faults.txt").read_text().count("[touch+") == PAGES


def test_top_gets_every_event_up_to_the_exit(perch, program):
    with background(program, home=perch.home) as target:
        command = [perch.path, "top", *EVERY_FAULT, "-p", target.pid, "-d", "0.05", "-z", "-n"]
        with background(
            *command, "-s", "sym", home=perch.home, stdout=subprocess.PIPE, text=True
        ) as top:
            assert any("PerfTop" in line for line in top.stdout)
            Path("go").touch()
            assert faults_in_touch(top.stdout.read()) == PAGES
            assert top.wait() == 0
