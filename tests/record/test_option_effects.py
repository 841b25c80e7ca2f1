"""Each of record's plain options, by itself."""

import re

import pytest

from support import build_id


@pytest.mark.parametrize(
    "options, pattern",
    [
        ("--count 77", r"sample_freq }: 77,"),
        ("--freq 55", r"sample_freq }: 55,"),
        ("--data", r"ADDR.*DATA_SRC.*mmap_data: 1"),
        ("--no-data-mmap -d", r"ADDR(?!.*mmap_data)"),
        ("--data-mmap", r"mmap_data: 1"),
        ("--sample-mem-info", r"DATA_SRC"),
        ("--phys-data", r"PHYS_ADDR"),
        ("--data-page-size", r"DATA_PAGE_SIZE"),
        ("--code-page-size", r"CODE_PAGE_SIZE"),
        ("--weight", r"WEIGHT"),
        ("--transaction", r"TRANSACTION"),
        ("--raw-samples", r"RAW"),
        ("--sample-cpu", r"\|CPU"),
        ("--sample-identifier", r"IDENTIFIER"),
        ("-c 9 --period", r"PERIOD"),
        ("--no-period", r"^(?!.*PERIOD)"),
        ("--no-timestamp", r"^(?!.*TIME)"),
        ("--clockid boottime", r"clockid: 7"),
        ("-g", r"CALLCHAIN"),
        ("-g --kernel-callchains", r"exclude_callchain_user: 1"),
        ("-g --user-callchains", r"exclude_callchain_kernel: 1"),
        ("--all-user", r"exclude_kernel: 1"),
        ("--all-kernel", r"exclude_user: 1"),
        ("-e cs:S --running-time", r"TOTAL_TIME_RUNNING"),
        ("--switch-events", r"context_switch: 1"),
        ("--latency", r"context_switch: 1"),
        ("--namespaces", r"namespaces: 1"),
        ("--no-inherit", r"^(?!.*inherit: 1)"),
        ("--per-thread", r"^(?!.*inherit: 1)"),
        ("--no-buffering", r"wakeup_watermark }: 1"),
        ("--overwrite", r"write_backward: 1"),
        ("--delay 1000", r"^(?!.*enable_on_exec)"),
        ("--no-buildid", r"^(?!.*build_id: 1)"),
        ("--no-buildid-mmap", r"^(?!.*build_id: 1)"),
        ("-B --no-no-buildid", r"build_id: 1"),
    ],
)
def test_the_option_reaches_the_attr(perch, options, pattern):
    perch("record", "-N", "-e", "cpu-clock", *options.split(), "true")
    assert re.search(pattern, perch("evlist", "-v"))


@pytest.mark.parametrize(
    "options, is_cached",
    [
        ("--no-buildid-cache", False),
        ("-N --no-no-buildid-cache", True),
        ("--no-buildid-mmap", True),
    ],
)
def test_what_is_listed_and_cached(perch, known, options, is_cached):
    perch("record", "-e", "faults:u", "-c1", *options.split(), known)
    assert f"{build_id(known)} {known}" in perch.lines("buildid-list")
    assert bool(list(perch.home.glob(f".debug/**/{build_id(known)}/elf"))) == is_cached


def test_quiet_prints_nothing(perch):
    assert perch.run("record", "--quiet", "-e", "cs", "true").stderr == ""


def test_a_dry_run_runs_nothing(perch):
    assert (
        "cs: type: 1" in perch.run("record", "--dry-run", "-v", "-e", "cs", "touch", "ran").stderr
    )
    assert not list(perch.home.iterdir())


def test_the_options_without_effect_leave_the_same_attr(perch):
    perch("record", "-e", "cs", "true")
    plain = perch("evlist", "-v")
    options = "--aio=2 --affinity=cpu --mmap-flush=1K --proc-map-timeout=5 --tail-synthesize"
    perch("record", "-e", "cs", *options.split(), "--num-thread-synthesize=2", "true")
    assert perch("evlist", "-v") == plain
