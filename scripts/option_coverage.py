"""Counts the options of perf's main commands that work in perch, each with a test of its effect.

An option counts if some test passes with it and fails without it. The tests run once to show which
options each uses, and some run again with one option left out (tests/lib/option_trials.py).

usage: option_coverage.py PERF FOLDER [PYTEST-ARGUMENT...]

The arguments choose tests, in place of all those of this machine and of the x86-64 guest. FOLDER
keeps what has been found, so that a later run adds to it.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PERCH = ROOT / "build/perch"
COMMANDS = "record report script stat top annotate trace diff".split()
WANTED_PERCENT = 95
MOST_TRIALS = 12  # for each option
ALL_TESTS = [
    ["-m", "not alone", "--ignore=tests/test_install.py", "--ignore=tests/test_units.py"],
    ["-m", "alone", "-n", "0"],
    ["tests/guest", "-m", "x86_64 and not perf_suite", "-k", "not asan and not tsan", "-n", "0"],
]

TESTED, NO_EFFECT = "tested", "no effect"
UNTESTED, REFUSED, MISSING = "untested", "refused", "missing"


class Option(NamedTuple):
    letter: str
    name: str  # without "no-"
    value: str  # "", "optional" or "required"
    help: str

    def key(self) -> str:
        return self.name or self.letter


def output_of(*words: object) -> str:
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, input="")
    return result.stdout + result.stderr


def options_in(usage: str) -> list[Option]:
    """From perf's usage or perch's, in which long help goes on the next line."""
    found = []
    for line in re.split(r"\n(?= {2,8}-)", usage)[1:]:
        syntax = re.match(r" +(?:-(\w)\b,? ?)?(?:--(?:no-)?([\w-]+))?( ?\[| \S)?", line)
        if syntax and (syntax[1] or syntax[2]):
            value = "" if not syntax[3] else "optional" if "[" in syntax[3] else "required"
            found.append(Option(syntax[1] or "", syntax[2] or "", value, line))
    return found


def read_lines(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def run_tests(folder: Path, step: str, arguments: list[str]) -> None:
    plugin = ["-p", "option_trials", f"--option-{step}={folder}", "--build=build", "--tb=line"]
    subprocess.run(
        [sys.executable, "-m", "pytest", *plugin, *arguments],
        cwd=ROOT,
        env={**os.environ, "PYTHONPATH": f"{ROOT}/tests/lib:{ROOT}/tests/guest"},
        stdout=sys.stderr,
    )


def plan_trials(folder: Path, wanted: set[str]) -> None:
    """A test that names the option comes first, and then one that is quick and uses few others."""
    uses = {(use["option"], use["test"]): use for use in read_lines(folder / "uses")}
    done = read_lines(folder / "trials")
    wanted = wanted - {trial["option"] for trial in done if trial["fails"]}
    tried = {(trial["option"], trial["test"]) for trial in done}
    counts = Counter(test for _, test in uses)

    def rank(pair: tuple[str, str]) -> tuple[bool, float]:
        option, test = pair
        is_named = option.split()[1].replace("-", "_") in test.replace("-", "_")
        return not is_named, counts[test] * (0.2 + float(uses[pair]["seconds"]))

    chosen: Counter[str] = Counter()
    plan = []
    for pair in sorted(uses.keys() - tried, key=rank):
        # The cases of a parametrized test are often alike.
        function = f"{pair[0]} {pair[1].partition('[')[0]}"
        if pair[0] in wanted and chosen[pair[0]] < MOST_TRIALS and chosen[function] < 3:
            chosen.update([pair[0], function])
            plan.append(uses[pair])
    (folder / "plan").write_text(json.dumps(plan))


def find_own(command: str, theirs: Option, own: list[Option]) -> Option | str:
    """perch's option with that name and that letter, or else why there is none."""
    match = next((o for o in own if o.key() == theirs.key()), None)
    if match and (not theirs.letter or any(o.letter == theirs.letter for o in own)):
        return match
    word = f"-{theirs.letter}" if theirs.letter else f"--{theirs.name}"
    return REFUSED if "not supported: " in output_of(PERCH, command, word, "--help") else MISSING


def main(perf: str, folder: Path, arguments: list[str]) -> int:
    own = {command: options_in(output_of(PERCH, "help", command)) for command in COMMANDS}
    matches = {
        f"{command} {theirs.key()}": find_own(command, theirs, own[command])
        for command in COMMANDS
        for theirs in options_in(output_of(perf, command, "-h"))
    }
    verdicts = {
        option: match if isinstance(match, str) else NO_EFFECT
        for option, match in matches.items()
        if isinstance(match, str) or "no effect:" in match.help
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "options").write_text(json.dumps(own))
    for tests in [arguments] if arguments else ALL_TESTS:
        run_tests(folder, "uses", tests)
        plan_trials(folder, matches.keys() - verdicts.keys())
        run_tests(folder, "trials", tests)

    # One without effect needs only a test that passes with it.
    used = {use["option"]: use["test"] for use in read_lines(folder / "uses")}
    proofs = {t["option"]: t["test"] for t in read_lines(folder / "trials") if t["fails"]}
    totals: Counter[str] = Counter()
    for option in matches:
        verdict = verdicts.get(option, TESTED)
        test = {TESTED: proofs, NO_EFFECT: used}.get(verdict, {option: ""}).get(option)
        verdict = UNTESTED if test is None else verdict
        totals[verdict] += 1
        print(f"{option:40}{verdict:11}{test or ''}".rstrip())
    percent = 100 * (totals[TESTED] + totals[NO_EFFECT]) / len(matches)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in totals.most_common())
    print(f"{percent:.1f}% of {len(matches)} options work: {counts}")
    return percent < WANTED_PERCENT


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3:]))
