"""`version --build-options` and `check feature`."""

import re

import pytest

from support import PERF, run


def answers(text):
    return dict(re.findall(r"(?m)^ *(\S+): \[ (on|OFF) +\]", text))


@pytest.mark.parametrize("program", sorted({"perf", PERF}))
def test_each_of_perfs_names_has_an_answer(perch, program):
    theirs = run("unshare", "-m", program, "version", "--build-options").stdout
    ours = answers(perch("version", "--build-options"))
    assert set() < set(answers(theirs)) <= set(ours)
    macros = re.findall(r"# (HAVE_\w+)", theirs)
    assert len(perch.lines("check", "feature", *macros, status=(0, 1))) == len(macros)


@pytest.mark.parametrize(
    "feature, words",
    [
        ("aio", "record --aio"),
        ("babeltrace2-ctf-writer", "data convert --to-ctf folder"),
        ("bpf", "trace --bpf-summary"),
        ("bpf_skeletons", "record --off-cpu"),
        ("bpf_skeletons", "lock contention --use-bpf"),
        ("bpf_skeletons", "stat --bpf-counters"),
        ("libslang", "report --tui"),
        ("libnuma", "bench numa"),
    ],
)
def test_a_feature_is_on_if_what_it_stands_for_is_there(perch, feature, words):
    is_there = perch.run(*words.split(), "--help", status=(0, 1, 2)).returncode == 0
    assert answers(perch("check", "feature", feature, status=1 - is_there)) == {
        feature: "on" if is_there else "OFF"
    }


def test_a_line_says_what_provides_a_feature(perch):
    assert perch("check", "feature", "libcapstone").endswith("( by objdump )\n")
    text = perch("check", "feature", "libcapstone", env={"PATH": "/absent"}, status=1)
    assert "[ OFF ]" in text and text.endswith("( tip: install objdump )\n")
