"""stat --compare. Its statistics are tested on known numbers in unit/paired_means.c."""

import csv
import json
import re
from pathlib import Path

import pytest

COMPARE = "stat", "--compare"


def compared(perch, *words: str, **options) -> dict[str, dict]:
    perch.run(*COMPARE, "--json", "-o", "out", *words, **options)
    return {row["event"]: row for row in map(json.loads, Path("out").read_text().splitlines())}


def order() -> str:
    return "".join(Path("order").read_text().split())


def test_a_known_ratio_of_page_faults(perch):
    Path("touch.c").write_text(
        """#include <stdlib.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(int count, char **words) {
            for (int left = atoi(words[1]); left; left--) {
                char *page = mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                *(volatile char *)page = 1;
                munmap(page, 1);
            }
        }"""
    )
    perch.compile("touch", "touch.c")
    faults = compared(perch, "-e", "faults", "-r", "4", "./touch 5000", "./touch 15000")["faults"]
    assert faults["new-mean"] - faults["old-mean"] == pytest.approx(10000, abs=50)
    assert 170 < faults["change-low"] <= faults["change"] <= faults["change-high"] < 202
    assert (faults["runs"], faults["verdict"]) == (4, "more")


@pytest.mark.alone
def test_the_verdict_on_elapsed_time(perch):
    said = perch.run(*COMPARE, "sleep 0.4", "sleep 0.1", "-r", "6").stderr
    assert re.search(r"is faster: it takes [5-7]\d\.\d% less time, over 6 runs", said)
    assert re.search(r"elapsed .* msec +-\S+% +-\S+% to -\S+% +faster", said)


def test_the_order_of_runs_cancels_drift(perch):
    words = "echo A >>order", "echo B >>order", "--pre", "echo - >>order"
    rows = compared(perch, *words, "-r", "4", "--warmup", "0")
    assert order() == "-A-B-B-A-A-B-B-A" and rows["elapsed"]["runs"] == 4


def test_by_default_ten_runs_follow_a_warm_up(perch):
    assert compared(perch, "echo A >>order", "echo B >>order")["elapsed"]["runs"] == 10
    assert order() == "AB" + "ABBA" * 5


def test_what_is_within_noise_says_how_to_narrow_it(perch):
    """The new command is much slower in one pair, and as much faster in the other."""
    slow_in_first_run = "test -e order || sleep 0.5; echo A >>order"
    slow_in_third_run = "test $(wc -l <order) != 2 || sleep 0.5; echo B >>order"
    words = slow_in_first_run, slow_in_third_run, "-r2", "--warmup=0"
    said = perch.run(*COMPARE, *words).stderr
    assert "elapsed time is within noise" in said and "-r 8 would" in said


def test_an_old_mean_of_zero_gives_a_time_and_no_percentage(perch):
    words = "-r3", "--warmup=0", "-D", "500", "-e", "task-clock", "true"
    said = perch.run(*COMPARE, *words, "sleep 1").stderr
    more = re.search(r"is slower: it takes (\S+) msec more time", said)[1]
    assert re.search(rf"elapsed +0.000 +{more} msec", said) and "nan" not in said
    assert "Neither command ran while counting was on" in perch.run(*COMPARE, *words, "true").stderr


def test_every_run_reads_the_same_input(perch):
    Path("in").write_text("read before\na\nb\n")
    with open("in", "rb", buffering=0) as source:
        source.readline()
        done = perch.run(*COMPARE, "-r2", "--pre", "cat >/dev/null", "wc -l", "wc -l", stdin=source)
    assert done.stdout.split() == ["2"] * 6 and "warning" not in done.stderr


def test_a_pipe_cannot_be_read_again(perch):
    said = perch.run(*COMPARE, "-r2", "wc -l", "wc -l", input=b"a\n").stderr
    assert said.count("standard input is a pipe") == 1


def test_a_failed_run_ends_the_comparison(perch):
    flaky = "echo B >>order; test $(wc -l <order) -lt 7 || exit 7"
    result = perch.run(*COMPARE, "--warmup=0", "echo A >>order", flaky, status=7)
    assert "over 3 runs of each" in result.stderr and order() == "ABBAABB"
    assert f"'{flaky}' failed with status 7" in result.stderr
    said = perch.run(*COMPARE, "true", "absent-program", status=127).stderr
    assert "'absent-program' failed" in said and "elapsed" not in said


def test_an_interrupt_keeps_the_finished_pairs(perch):
    stops = "echo A >>order; test $(wc -l <order) -lt 3 || { kill -TERM $PPID; exec sleep 60; }"
    rows = compared(perch, "-r0", "--warmup=0", stops, "true", status=143)
    assert rows["elapsed"]["runs"] == 2


def test_commands_are_written_as_for_a_shell(perch):
    def printed(old: str, new: str) -> list[str]:
        return perch(*COMPARE, "-r2", old, new).splitlines()[:2]

    assert printed("echo 'a  b'", 'echo "c" d') == ["a  b", "c d"]
    assert printed("echo $((1 + 1))", "echo a | tr a b") == ["2", "b"]
    assert printed("echo 1", "A=3 printenv A") == ["1", "3"]


def test_csv_and_json_have_the_same_keys_and_replace_each_other(perch):
    words = "-e", "task-clock,faults", "-r2", "true", "true"
    rows = compared(perch, *words)
    perch(*COMPARE, "--csv", "-o", "out", *words)
    lines = list(csv.DictReader(Path("out").read_text().splitlines()))
    assert [line["event"] for line in lines] == list(rows) == ["elapsed", "task-clock", "faults"]
    assert list(lines[0]) == list(rows["elapsed"])
    assert list(compared(perch, "-n", "-r2", "true", "true")) == ["elapsed"]


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--compare true", "takes two commands"),
        ("--compare sleep 1 sleep 2", "each in quotes"),
        ("--compare -r1 true true", "-r 2 or more"),
        ("--compare -I 100 true true", "--compare and --interval-print"),
        ("--compare true true --timeout 5", "--compare and --timeout"),
        ("--compare -x, true true", "--compare and --field-separator"),
        ("--compare --per-thread true true", "--compare and --per-thread"),
        ("record --compare true true", "'stat record'"),
        ("--warmup 1 true", "needs --compare"),
    ],
)
def test_refusals(perch, words, cause):
    assert cause in perch.refusal("stat", *words.split())


def test_an_empty_command_is_refused(perch):
    assert "is empty" in perch.refusal(*COMPARE, "true", " ")
