"""~/.perfconfig: the command that edits it, and what its keys do."""

import os
from pathlib import Path

import pytest

from perfdata import IN_USER, Event, Recording

CONFIG = Path(".perfconfig")
BY_HAND = """# mine
[colors]
    top = red, default   ; kept for perf
[Report]
\tChildren = no # for now
\tgroup
[annotate]
\tobjdump = "my; \\"dump\\"" \\
  -x
"""


@pytest.mark.parametrize(
    "text", [BY_HAND, "\ufeff" + BY_HAND.replace("\n", "\r\n"), BY_HAND.strip()]
)
def test_what_people_write(perch, text):
    CONFIG.write_bytes(text.encode())
    assert perch("config").splitlines() == [
        "colors.top=red, default",
        "report.children=no",
        "report.group=true",
        'annotate.objdump=my; "dump"   -x',
    ]
    assert perch("config", "report.children", "absent.key") == "report.children=no\n"


def test_a_change_leaves_the_rest_alone(perch, perf):
    Path("real").write_text(BY_HAND)
    Path("real").chmod(0o600)
    CONFIG.symlink_to("real")
    told = perch.run(
        "config", "report.children=true", "report.sort_order=dso", "my.key= a#b"
    ).stderr
    assert "keeps my.key" in told and "report." not in told
    changed = BY_HAND.replace("Children = no", "children = true").replace(
        "\tgroup\n", "\tgroup\n\tsort_order = dso\n"
    )
    assert Path("real").read_text() == changed + '[my]\n\tkey = " a#b"\n'
    assert CONFIG.is_symlink() and Path("real").stat().st_mode & 0o777 == 0o600


def test_perf_and_perch_read_each_others(perch, perf):
    perch("config", "report.children=false", "top.children=true")
    perf("config", "diff.order=1")
    assert sorted(perch("config", "-l").split()) == sorted(perf("config", "-l").split())
    assert len(perch("config").split()) == 3


def test_which_file(perch):
    perch("config", "diff.order=1")
    perch("config", "diff.order=2", env={"PERF_CONFIG": "other"})
    assert perch("config", env={"PERF_CONFIG": "other"}) == "diff.order=2\n"
    assert perch("config", "--user", env={"PERF_CONFIG": "other"}) == "diff.order=1\n"
    for env in {"PERF_CONFIG": "/dev/null"}, {"PERF_CONFIG_NOGLOBAL": "1"}:
        assert perch("config", "diff.order", env=env) == ""
    os.chown(CONFIG, 65534, 65534)
    assert "not owned" in perch.refusal("config")


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"[a]\n\nb c\n", ":3: skipped"),
        (b"[a]\nb = c\\\n", ":2: skipped"),
        (b"a = b", ":1: skipped"),
        (b'[a]\nb = "c', ":2: skipped"),
        (b"[a\nb=\\", ":1: skipped"),
        ("[a]".encode("utf-16"), "UTF-8"),
        pytest.param(b"#" * 2**21, "1 MiB", id="huge"),
    ],
)
def test_a_wrong_file_is_named_and_stops_nothing_else(perch, content, cause):
    CONFIG.write_bytes(content)
    assert cause in perch.refusal("config") and cause in perch.run("version").stderr


def test_a_wrong_key_stores_nothing(perch):
    for key in "children=true", "a.b c=1", "a.=1":
        assert "not a key" in perch.refusal("config", "a.b=1", key)
    assert not CONFIG.exists()


def test_settings_are_defaults_for_options(perch):
    recording = Recording([Event(fields="ip tid time period chain")])
    recording.comm("app")
    recording.sample(time=1, ip=1, chain=[IN_USER, 1, 2])
    recording.write()
    usual = perch("report")
    perch("config", "report.children=off", "report.sort_order=comm", "call-graph.print-type=folded")
    assert (
        perch("report")
        == perch(
            "report",
            "--no-children",
            "-s",
            "comm",
            "-g",
            "folded",
            env={"PERF_CONFIG": "/dev/null"},
        )
        != usual
    )
    assert perch("report", "--children", "-s", "comm,dso,symbol", "-g", "graph") == usual
    perch("config", "report.children=perhaps", "report.percent-limit=many")
    told = perch.run("report").stderr
    assert "report.children is ignored" in told and "report.percent-limit is ignored" in told


def test_every_setting_is_understood(perch):
    perch(
        "config",
        *"""report.group=0 top.children=0 hist.percentage=relative call-graph.order=callee
        call-graph.sort-key=address call-graph.print-limit=3 call-graph.threshold=1 tui.top=off
        record.build-id=skip annotate.objdump=x annotate.disassembler_style=intel tui.report=on
        annotate.hide_src_code=1 annotate.demangle=0 annotate.show_nr_samples=1 tui.annotate=off
        annotate.show_total_period=0 stat.big-num=0 diff.order=0 diff.compute=ratio
        report.summary=off""".split(),
    )
    for command in "record report top annotate stat diff".split():
        assert perch.run(command, "-h").stderr == ""


def test_settings_of_record(perch, known):
    perch(
        "config", "call-graph.record-mode=dwarf", "call-graph.dump-size=1024", "buildid.dir=~/kept"
    )
    for options, wanted in ("-g", True), ("-g --call-graph fp", False), ("-q", False):
        perch.record(*options.split(), known, "200000")
        assert ("sample_stack_user: 1024" in perch("evlist", "-v")) == wanted
    assert Path("kept/.build-id").is_dir() and not Path(".debug").exists()


def test_the_stacks_of_record_alone(perch):
    perch("config", "call-graph.record-mode=fp", "record.call-graph=dwarf,2048")
    assert "sample_stack_user: 2048" in perch.run("record", "--dry-run", "-gv", "true").stderr


@pytest.mark.parametrize("setting", ["record.build-id=no-cache", "buildid.dir=/dev/null"])
def test_every_recorder_can_be_kept_from_the_cache(perch, known, setting):
    perch("config", setting)
    told = perch.run("mem", "record", "-e", "cpu-clock", known, "200000").stderr
    assert "warning" not in told and not Path(".debug").exists()


def test_events_that_are_in_no_group_stay_apart(perch):
    fields = "ip tid time period id"
    recording = Recording([Event("one", fields, 1), Event("two", fields, 2)])
    for event in 0, 1:
        recording.sample(event, time=1)
    recording.write()
    perch("config", "report.group=true")
    assert perch("report").count("# Samples:") == 2


@pytest.mark.parametrize("text", [b"[diff] # was\rorder = 9\n", b"[diff][other]\n"])
def test_a_new_key_lands_in_its_section(perch, text):
    CONFIG.write_bytes(text)
    perch("config", "diff.order=1")
    assert perch("config") == "diff.order=1\n"


def test_a_setting_is_not_added_where_a_wrong_line_would_swallow_it(perch):
    text = "[report]\n\tchildren = true\n\tsort_order = sym \\\n"
    (perch.home / ".perfconfig").write_text(text)
    assert "mend line 3" in perch.refusal("config", "top.children=false")
    assert (perch.home / ".perfconfig").read_text() == text
