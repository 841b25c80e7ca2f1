"""diff --fail-above, on made-up recordings."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

from synthetic import samples_of, write
from perfdata import Event, Recording
from support import run, symbols

USUAL = {"main;parse;lex": 100, "main;parse;copy": 100, "main;sort": 700, "main;save;copy": 100}


def tripped(perch, *each: dict[str, int], options: str = "--fail-above 20") -> list[str]:
    """What the gate names. Each recording is so many samples of each stack."""
    paths = [f"{number}.data" for number in range(len(each))]
    for number, counts in enumerate(each):
        stacks = {tuple(stack.split(";")): count for stack, count in counts.items()}
        write(samples_of(stacks), path=paths[number], pid=100 + 10 * number)
    result = perch.run("diff", "--symfs", ".", *options.split(), *paths, status=(0, 3))
    names = re.findall(r"--fail-above: (the whole|\S+)", result.stderr)
    assert bool(names) == (result.returncode == 3)
    return names


@pytest.mark.parametrize("how", ["delta-abs", "delta", "ratio", "wdiff:1,2"])
def test_a_function_is_judged_against_itself_whatever_is_computed(perch, how):
    slower = USUAL | {"main;parse;lex": 240}
    assert tripped(perch, USUAL, slower, options=f"--fail-above 20 -c {how}") == ["lex", "parse"]


def test_it_says_by_how_much(perch):
    tripped(perch, USUAL, USUAL | {"main;parse;lex": 400})
    said = perch.run("diff", "--symfs", ".", "0.data", "1.data", "--fail-above", "120", status=3)
    assert said.stderr.splitlines() == [
        "perch: --fail-above: lex in [JIT] went from 100.0 ms to 400.0 ms of cpu-clock (+300%)",
        "perch: --fail-above: parse in [JIT], with its callees, went from 200.0 ms to 500.0 ms"
        " of cpu-clock (+150%)",
    ]


def test_callees_count_though_none_is_much_slower(perch):
    def spread(count: int) -> dict[str, int]:
        return {f"{caller};f{n}": 200 for caller in ("a", "b") for n in range(5)} | {
            f"parse;f{n}": count for n in range(5)
        }

    assert tripped(perch, spread(60), spread(110)) == ["parse"]


def test_the_whole_is_judged(perch):
    assert tripped(perch, USUAL, {stack: n * 5 // 4 for stack, n in USUAL.items()}) == ["the whole"]
    assert not tripped(perch, USUAL, {stack: n * 23 // 20 for stack, n in USUAL.items()})


@pytest.mark.parametrize(
    "before, after",
    [
        ({"a": 500, "b": 500}, {"a": 500, "b": 100}),
        ({"main;a": 500, "main;b": 500}, {"main;a": 500, "main;renamed": 500}),
        ({"main;a": 900, "main;b;c": 100}, {"main;a": 900, "main;b": 100}),
        ({"s;own": 600, "s;qsort": 2, "t": 400}, {"s;qsort": 300, "t": 400}),
        ({"a": 5000, "tiny": 20}, {"a": 5000, "tiny": 90}),
        ({"f": 500, "g": 500}, {"f;f;f": 500, "g": 500}),
        ({"a": 3, "b": 3}, {"a": 7, "b": 1}),
    ],
    ids="faster renamed inlined replaced slight recursive few".split(),
)
def test_what_is_no_regression(perch, before, after):
    assert not tripped(perch, before, after)


def test_a_function_that_hardly_ran_before(perch):
    assert tripped(perch, {"a": 1000, "b": 1}, {"a": 1000, "b": 150}) == ["b"]


def test_too_few_samples_are_reported(perch):
    tripped(perch, {"a": 50}, {"a": 50})
    said = perch.run("diff", "--symfs", ".", "0.data", "1.data", "--fail-above", "20").stderr
    assert "too few samples of cpu-clock to show a change of under 40%" in said


def test_other_keys_and_filters(perch):
    slower = USUAL | {"main;parse;lex": 400}
    assert tripped(perch, USUAL, slower, options="--fail-above 20 -s dso") == ["the whole"]
    assert not tripped(perch, USUAL, slower, options="--fail-above 20 -S sort")


def test_of_reruns_the_fastest_counts(perch):
    slow = USUAL | {"main;sort": 1100}
    options = "--fail-above 20 --baselines 2"
    assert "sort" in tripped(perch, USUAL, USUAL, slow)
    assert not tripped(perch, USUAL, USUAL, slow, USUAL, options=options)
    assert "sort" in tripped(perch, slow, USUAL, slow, slow, options=options)


def drawn(seed: int, slowed: float = 1) -> dict[str, int]:
    """A run on a machine whose speed varies by 5%. The stage `s3` is a tenth of it."""
    chance = random.Random(seed)
    weights = {f"main;s{n % 10};f{n % 37}": slowed if n % 10 == 3 else 1 for n in range(100)}
    count = round(50 * sum(weights.values()) * chance.uniform(0.95, 1.05))
    return Counter(chance.choices(list(weights), list(weights.values()), k=count))


@pytest.mark.optimised_only
@pytest.mark.parametrize("seed", range(4))
def test_reruns_pass_and_a_slower_stage_fails(perch, seed):
    assert not tripped(perch, drawn(seed), drawn(seed + 100))
    assert tripped(perch, drawn(seed), drawn(seed + 100, slowed=1.6))[0] == "s3"


def test_a_function_that_is_now_inlined_is_still_itself(perch):
    Path("a.c").write_text(
        """volatile int sink;
        static HOW void step(void) { asm volatile("in_step: nop"); }
        int main(void) { step(); asm volatile("in_main: nop"); }"""
    )

    def gate(step_samples: int, status: int) -> str:
        builds = ("__attribute__((noipa))", 200), ("inline", step_samples)
        for number, (how, count) in enumerate(builds):
            Path(str(number)).mkdir(exist_ok=True)
            program = perch.compile(f"{number}/app", "a.c", "-no-pie", f"-DHOW={how}")
            at = symbols(program)
            run("objcopy", "-N", "in_step", "-N", "in_main", program)
            recording = Recording([Event()])
            recording.mmap(program, 0x400000, 0x2000)
            for name in ["in_step"] * count + ["in_main"] * 2000:
                recording.sample(ip=at[name], time=1, period=1)
            recording.write(f"{number}.data")
        return perch.run("diff", "0.data", "1.data", "--fail-above", "20", status=status).stderr

    assert gate(200, 0) == ""
    assert "step in app went" in gate(400, 3)


def test_a_function_that_is_most_of_a_whole_that_passes(perch):
    assert tripped(perch, {"big": 2900, "small": 300}, {"big": 3530, "small": 300}) == ["big"]


@pytest.mark.parametrize("before, after", [(68, 109), (130, 182), (310, 390)])
def test_what_only_noise_clears_is_inconclusive(perch, before, after):
    assert not tripped(perch, {"big": 3000, "small": before}, {"big": 3000, "small": after})
    said = perch.run("diff", "--symfs", ".", "0.data", "1.data", "--fail-above", "20").stderr
    assert re.search(r"small in .* may be sampling noise\n.*inconclusive.*longer", said)
    assert "big" not in said
