"""script --list, script record NAME, script report NAME and script NAME."""

import json
import os
import sys
from pathlib import Path

import pytest

import synthetic
from support import EACH_CALL

COUNT = """import sys
seen = []
def process_event(sample): seen.append(sample)
def trace_unhandled(*sample): seen.append(sample)
def trace_end(): print(len(seen), *sys.argv[1:])
"""


@pytest.fixture
def script(perch):
    """Runs `script` with scripts of perf's layout, and a perf in PATH that must not run."""
    files = {
        "root/scripts/python/count.py": COUNT,
        "root/scripts/python/bin/count-record": f"perf record -e {EACH_CALL} $@",
        "root/scripts/python/bin/count-report": "# description: counts\n# args: <label>\n"
        'exec_path=$PERF_EXEC_PATH; perf script -s "$exec_path"/scripts/python/count.py -- "$@"',
        "root/scripts/perl/bin/echo-record": 'echo "$@"',
        "root/scripts/perl/bin/echo-report": "exec perf version",
        "decoy/perf": "#!/bin/sh\nexit 99",
    }
    for path, text in files.items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        Path(path).write_text(text)
    os.chmod("decoy/perf", 0o755)
    os.mkdir("scratch")
    path = f"{perch.home}/decoy:{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = {"PERF_EXEC_PATH": "root", "PATH": path, "TMPDIR": f"{perch.home}/scratch"}
    yield lambda *words, **options: perch.run("script", *words, env=env, **options)
    assert os.listdir("scratch") == []


def test_list(script):
    lines = [line.split() for line in script("--list").stdout.splitlines()[1:]]
    assert [line[0] for line in lines] == ["flamegraph", "gecko", "count", "echo"]
    assert lines[2] == ["count", "<label>", "counts"]


def test_record_and_then_report(perch, script, known):
    script("record", "count", known, "10")
    count = len(perch.lines("script"))
    assert (
        script("report", "count", "--ns", "it's").stdout == f"{count} --ns it's\n" and count >= 10
    )
    os.rename("perf.data", "other.data")
    assert script("-i", "other.data", "-c", "absent", "report", "count").stdout == "0\n"


def test_both_at_once(script, known):
    count, label = script("count", "label", known, "10").stdout.split()
    assert int(count) >= 10 and label == "label" and not os.path.exists("perf.data")


@pytest.mark.parametrize(
    "words, given",
    [
        ("record echo -F 99", "-a -F 99"),
        ("record echo -F 99 sleep 1", "-F 99 sleep 1"),
        ("record echo -p 1", "-p 1"),
        ("--all-cpus rec echo sleep 1", "--all-cpus sleep 1"),
        ("-q record echo sleep 1", "-q sleep 1"),
    ],
)
def test_the_whole_system_is_the_default_target(script, words, given):
    assert script(*words.split()).stdout == given + "\n"


def test_even_exec_finds_perch(script):
    assert script("report", "echo").stdout.startswith("perf version")


def test_scripts_without_wrappers(script):
    synthetic.write(synthetic.samples_of({("main",): 3}))
    Path("mine.py").write_text(COUNT + "if sys.argv[1:] == ['fail']: exit(7)")
    assert script("report", "mine", "-x").stdout == "3 -x\n"
    assert script("-s", "count.py").stdout == "3\n"
    script("report", "mine", "fail", status=7)


def test_exports_stand_in_for_perfs_scripts(script):
    synthetic.write(synthetic.samples_of({("main", "needle"): 3}))
    told = script("--symfs", ".", "report", "flamegraph", "--allow-download").stderr
    assert "wrote flamegraph.html" in told
    assert Path("flamegraph.html").read_text().lower().startswith("<!doctype html>")
    script("--symfs", ".", "report", "gecko", "--save-only", "it.json", "-i", "perf.data")
    assert "needle" in json.dumps(json.loads(Path("it.json").read_text()))


@pytest.mark.parametrize(
    "words, message",
    [
        ("absent", "no script is named 'absent'"),
        ("report absent", "no script is named 'absent'"),
        ("record", "give the name of a script"),
        ("count", "needs arguments: <label>"),
        ("record count --absent true", "--absent is not supported"),
        ("--ns record count true", "--ns is not for recording"),
        ("report flamegraph --colorscheme orange", "give -s flamegraph.py"),
    ],
)
def test_mistakes(script, words, message):
    assert message in script(*words.split(), status=(1, 2)).stderr
