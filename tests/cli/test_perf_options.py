"""Each of perf's commands and options is in perch, or is refused with advice."""

import re

import pytest

from support import PERF, ROOT, run

pytestmark = pytest.mark.optimised_only

MANUAL = ROOT / "docs/perf-options.md"
COMMANDS = """annotate buildid-cache buildid-list c2c/report config daemon data/convert diff evlist
ftrace/trace ftrace/latency ftrace/profile inject kallsyms kmem kvm kvm/stat/report kwork
kwork/report kwork/latency kwork/timehist kwork/top list lock lock/report lock/contention lock/info
mem mem/report probe record report sched sched/latency sched/map sched/replay sched/timehist script
stat stat/report timechart top trace""".split()


def options_of(usage):
    """Letters and long names, which are without "no-"."""
    found = re.findall(r"(?m)^ {2,8}(?=-)(?:(-\w)\b,? *)?(?:--(?:no-)?([\w-]+))?", usage)
    return {word for letter, name in found for word in (letter, name and f"--{name}") if word}


def usage_of(perf, command):
    result = run("unshare", "-m", perf, *command.split("/"), "-h", status=range(256))
    return result.stdout + result.stderr


def listed_under(heading):
    section = MANUAL.read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return options_of(re.sub(r"`(-[^`]*)`", r"\n  \1\n", section))


@pytest.mark.parametrize("command", COMMANDS)
def test_an_option_works_or_its_refusal_has_advice(perch, command):
    words = command.split("/")
    theirs = options_of(usage_of("perf", command) + usage_of(PERF, command)) - {"-h", "--help"}
    own = options_of("".join(perch(*words[:end], "--help") for end in range(1, len(words) + 1)))
    assert theirs
    for option in sorted(theirs - own):
        assert f"{option}: not supported: " in perch.refusal(*words, option, "--help")
        assert len(option) == 2 or option in listed_under("Refused")


def test_the_manual_lists_what_has_no_effect(perch):
    perch("help", "--man", "pages")
    pages = "".join(path.read_text() for path in (perch.home / "pages").iterdir())
    silent = re.findall(r"(?m)^(.*)\nno effect: ", pages.replace("\\-", "-"))
    assert silent and options_of("".join(f"\n  {o}" for o in silent)) <= listed_under("No effect")


def test_every_command_of_perfs_is_there(perch):
    assert set(run(PERF, "--list-cmds").stdout.split()) <= set(perch("--list-cmds").split())
