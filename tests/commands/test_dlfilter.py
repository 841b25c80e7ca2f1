"""script --dlfilter."""

import os
from pathlib import Path

import pytest

import synthetic
from perfdata import IN_USER, Event, Recording
from support import PERF, PROGRAMS, ROOT, newest_perf, run, symbols

WORDS = ["script", "--symfs", ".", "-G", "-F", "ip,sym", "--dlfilter", "it.so"]


@pytest.fixture(autouse=True)
def library(perch):
    header = ROOT / "src/commands/script/dlfilter"
    perch.compile("it.so", "-shared", "-fPIC", "-I", header, PROGRAMS / "dlfilter.c")
    synthetic.write([(["main", name], {}) for name in ("one", "two", "one")])


@pytest.mark.threaded
def test_a_filter_chooses_samples_and_its_text_is_in_place(perch):
    told = perch(*WORDS, "--dlarg", "keep", "--dlarg", "one")
    assert told.split() == "> 10018 one > > 10018 one saw 3".split()


def test_only_the_early_function_sees_what_script_drops(perch):
    assert perch(*WORDS, "-S", "two").split() == "> 10028 two saw 3".split()


def test_a_script_gets_what_the_filter_keeps(perch):
    Path("it.py").write_text("def process_event(sample): print(sample['symbol'])")
    told = perch(
        "script", "--symfs=.", "--dlfilter=./it.so", "--dlarg=keep", "--dlarg=two", "it.py"
    )
    assert "two" in told and "one" not in told


@pytest.mark.parametrize(
    "when, message",
    [("start", "to start"), ("filter_event", "on a sample, with -5"), ("stop", "to stop")],
)
def test_a_filters_failure_is_the_commands(perch, when, message):
    assert (
        f"it.so failed {message}"
        in perch.run(*WORDS, "--dlarg=fail", f"--dlarg={when}", status=1).stderr
    )


def test_mistakes(perch):
    assert "cannot load the filter" in perch.refusal("script", "--dlfilter", "absent.so")
    assert "is not a filter" in perch.refusal("script", "--dlfilter", "libm.so.6")
    assert "needs --dlfilter" in perch.refusal("script", "--dlarg", "x")


def test_filters_are_found_and_listed(perch):
    os.makedirs("root/dlfilters")
    os.rename("it.so", "root/dlfilters/it.so")
    env = {"PERF_EXEC_PATH": "root"}
    assert "saw 3" in perch(*WORDS, env=env)
    assert perch("script", "--list-dlfilters", env=env).split()[4:] == ["it.so", "For", "tests"]
    assert "At length" in perch("script", "--list-dlfilters", "-v", env=env)


def branch_from_leaf(perch):
    app = perch.compile("app", PROGRAMS / "chain.c", "-no-pie")
    at = symbols(app)
    fields = "ip tid time addr stream_id cpu period chain"
    recording = Recording([Event("branches", fields, type=0, config=4)])
    recording.comm("app")
    recording.mmap(app, 0x400000, 0x4000)
    values = dict(ip=at["leaf"], addr=at["middle"] + 1, chain=[IN_USER, at["leaf"], at["main"] + 2])
    recording.sample(time=5, stream_id=7, cpu=3, tid=101, **values)
    recording.write()
    return ["script", "-c", "other", "--dlfilter", "it.so", "--dlarg", "tell"]


def test_what_a_filter_is_told(perch):
    told = perch(*branch_from_leaf(perch)).split()
    assert told[:9] == "branches :101 100/101 5 1 7 cpu3 config=4 filtered=1".split()
    assert told[9:27:6] == ["leaf+0", "middle+1", "main+2"]
    assert told[28:30] == ["4", "1"] and "chain.c:" in told[30]


@newest_perf
def test_perf_tells_it_the_same(perch):
    words = branch_from_leaf(perch)
    ours, theirs = (
        text.split() for text in (perch(*words), run("unshare", "-m", PERF, *words).stdout)
    )
    assert ours[2:30] == theirs[2:30]
