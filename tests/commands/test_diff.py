"""diff in perf's layout, on recordings whose counts are known, and on programs built twice."""

import random
import re
from collections import Counter

import pytest

from synthetic import CLOCK, FAULTS, FIELDS, MILLISECOND, SLEEPS, samples_of, write
from perfdata import Event
from support import PROGRAMS, content

optimised_only = pytest.mark.optimised_only
SHARES = "diff", "-c", "delta-abs"
OLD = {"parse": 500, "sort": 300, "gone": 200}
NEW = {"parse": 500, "sort": 1200, "added": 300}


def recordings(*each, **options):
    for number, counts in enumerate(each):
        samples = [((name,), {"period": MILLISECOND}) for name in Counter(counts).elements()]
        write(samples, path=f"{number}.data", pid=100 + 10 * number, **options)
    return ["--symfs", ".", *(f"{number}.data" for number in range(len(each)))]


def rows(perch, *words, **options):
    return [row.replace(" [.]", "") for row in perch.lines(*SHARES, "-s", "sym", *words, **options)]


@pytest.mark.parametrize(
    "options, expected",
    [
        ("", "30.00% +30.00%* sort|50.00% -25.00%* parse|20.00% -20.00%* gone|+15.00%* added"),
        (
            "-c delta",
            "30.00% +30.00%* sort|+15.00%* added|20.00% -20.00%* gone|50.00% -25.00%* parse",
        ),
        ("-c ratio -b", "30.00% 4.000000* sort|20.00% 0.000000* gone|50.00% 1.000000 parse"),
        (
            "-c wdiff:2,1 -b -o 0",
            "50.00% -500000000* parse|30.00% 600000000* sort|20.00% -400000000* gone",
        ),
        ("-p -S sort", "30.00% 300000000 +30.00%* 1200000000 sort"),
        ("-S sort,parse --percentage relative -o 0", "62.50% -33.09%* parse|37.50% +33.09%* sort"),
        ("-t , -S sort", "30.00%,+30.00%,[.] sort,yes"),
    ],
)
def test_computations(perch, options, expected):
    assert rows(perch, *recordings(OLD, NEW), *options.split()) == expected.split("|")


@optimised_only
@pytest.mark.parametrize("how", ["delta", "ratio", "wdiff:2,3"])
def test_perf_finds_the_same_values(perch, perf, how):
    for name, value in ("0.data", 60), ("1.data", 120):
        program = perch.compile("chain", PROGRAMS / "chain.c", f"-DMILLISECONDS={value}")
        perch.record(program, output=name)
    options = ["diff", "-c", how, "-s", "sym", "0.data", "1.data"]
    ours, theirs = (re.search(r"(?m)^.*leaf", tool(*options))[0] for tool in (perch, perf))
    assert ours.replace("*", "").split() == theirs.split()


def test_three_recordings(perch):
    assert rows(perch, *recordings(OLD, OLD, NEW), "-o", "2")[0] == "30.00% +0.00% +30.00%* sort"


def drawn(seed, slowed=None):
    """Twenty thousand samples of 200 functions, and what a slower one would add."""
    weights = {f"f{n}": (1.2 if n == slowed else 1) / n for n in range(1, 201)}
    count = round(20000 * sum(weights.values()) / sum(1 / n for n in range(1, 201)))
    return Counter(random.Random(seed).choices(list(weights), list(weights.values()), k=count))


@optimised_only
@pytest.mark.parametrize("seed", range(5))
def test_noise_is_not_a_change_and_a_slower_function_is(perch, seed):
    text = perch(*SHARES, *recordings(drawn(seed), drawn(seed + 100)), "--fail-above", "0")
    assert "No significant change" in text and "*" not in text
    first, *others = rows(perch, *recordings(drawn(seed), drawn(seed + 100, slowed=1)))
    assert re.fullmatch(r"\S+ \+\S+\* f1", first) and not [row for row in others if "*" in row]


def test_making_one_function_faster_shows_it_first(perch):
    words = recordings({"a": 500, "b": 500}, {"a": 500, "b": 100})
    assert rows(perch, *words)[0] == "50.00% -33.33%* b"


def test_the_heading_shows_that_everything_is_slower(perch):
    assert "(+100%)" in perch(*SHARES, *recordings({"a": 500}, {"a": 1000}))


def test_one_long_wait_is_one_sample(perch):
    usual = samples_of({("a",): 500, ("b",): 500})
    write(usual, [SLEEPS], path="0")
    write(usual + samples_of({("a",): 1}, period=1000 * MILLISECOND), [SLEEPS], path="1", pid=200)
    assert "No significant" in perch(*SHARES, "--symfs", ".", "0", "1", "--fail-above", "1")


def test_user_time_is_not_compared_with_the_kernels(perch):
    user = Event("cpu-clock:u", FIELDS, flags="sample_id_all exclude_kernel")
    both = [user, Event("cpu-clock:k", FIELDS, id=2)]
    write(samples_of({("a",): 9}) + samples_of({("b",): 9}, event=1), both, path="0")
    write(samples_of({("a",): 9}), [user], path="1", pid=200)
    result = perch.run("diff", "--symfs", ".", "0", "1")
    assert "cpu-clock:k" not in result.stdout and "cpu-clock:k is left out" in result.stderr


def test_functions_match_across_builds(perch):
    perch.record(perch.compile("app-1.0", PROGRAMS / "chain.c"), output="perf.data")
    perch.record(perch.compile("app-1.1", PROGRAMS / "chain.c", "-O1", "-no-pie"))
    (leaf,) = [row for row in perch.lines(*SHARES) if "leaf" in row]
    assert re.match(r"(9\d|100)\.\d\d% [-+]\d\.\d\d%", leaf)


def test_a_compilers_suffixes_do_not_count(perch):
    words = recordings({"f.constprop.0": 50, "g": 50}, {"f.isra.3": 50, "g": 50})
    assert sorted(rows(perch, *words)) == ["50.00% +0.00% f", "50.00% +0.00% g"]


def test_each_event_is_compared_with_its_like(perch):
    samples = samples_of({("a",): 10}) + samples_of({("b",): 10}, event=1)
    write(samples, [CLOCK, FAULTS], path="both")
    write(samples_of({("b",): 10}), [FAULTS], path="faults", pid=200)
    write(samples_of({("b",): 10}), [CLOCK], path="clock", pid=300)
    text = perch(*SHARES, "--symfs", ".", "-s", "sym", "both", "faults")
    assert "Event 'page-faults'" in text and content(text) == ["100.00% +0.00% [.] b"]
    assert "cpu-clock" not in perch("diff", "-e", "page-faults", "both", "both")
    assert "no event in common" in perch.refusal("diff", "clock", "faults")


def test_hostile_names_stay_text(perch):
    name = "\x1b[2J\udcff,x"
    assert r"[.] \x1b[2J\xff\x2cx,no" in perch("diff", "-t", ",", *recordings({name: 1}, {name: 1}))


@pytest.mark.parametrize(
    "words, cause",
    [
        ("-c cycles", "need branch stacks"),
        ("-c wdiff", "wdiff"),
        ("-c time -t ,", "--csv has its figures"),
        ("--wall", "0.data: --wall: the recording has no waits"),
        ("--wall -e cpu-clock", "--wall and --event"),
        ("--wall --fail-above 5", "--wall and --fail-above"),
        ("-o 2", "from 0 to 1"),
        ("--html page -c ratio", "cannot be used together"),
        ("--baselines 1", "needs --fail-above"),
        ("--fail-above 5 --baselines 2", "a further recording"),
        ("--fail-above -1", "0 or more"),
        ("absent", "absent"),
        ("-S absent", "no samples that match the filters"),
        ("-e absent", "these have: cpu-clock"),
        ("--time 1,2:1,2:1,2", "more than 2 recordings"),
    ],
)
def test_refusals(perch, words, cause):
    assert cause in perch.refusal("diff", *recordings(OLD, NEW), *words.split())
