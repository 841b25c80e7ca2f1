"""What script, report, data and inject make of Intel PT, and what they refuse."""

import json
import re
from collections import Counter

import pytest
import steps
from intel_pt import TICKS_PER_MTC, TSC, nanoseconds
from perfdata import Recording
from pt_recordings import addresses, take_turns, write
from support import PERF, run, symbols


@pytest.mark.parametrize(
    "options",
    [
        "--itrace=b --ns -F comm,tid,cpu,time,period,event,flags,ip,addr,dso",
        "--itrace=c -F ip,addr,insn,insnlen",
        "--itrace=i97i --ns -F time,period,event,ip",
        "--itrace=i1000il8 -F ip,brstack",
        "--itrace=bs5000 -F ip,addr",
        "--itrace=p -F time,event,synth",
        "--insn-trace -F -sym,-symoff",
    ],
)
def test_script_prints_what_perf_does(perch, perf, whole, options):
    ours, theirs = (tool("script", *options.split(), *whole).splitlines() for tool in (perch, perf))
    assert ours and [line.split() for line in ours] == [line.split() for line in theirs]


@pytest.mark.parametrize("judge", ["perf", PERF])
def test_branches_have_perfs_layout_and_names(perch, whole, judge):
    def lines(text):
        """Without the thread, whose id has two more columns in perf 7."""
        return [line.split(None, 2)[2] for line in text.splitlines()]

    words = ["script", "--itrace=b", *whole]
    for ours, theirs in zip(lines(perch(*words)), lines(run(judge, *words).stdout), strict=True):
        # perf misnames some of the PLT's entries.
        assert ours == theirs or re.search(r"@plt|\[unknown\] \(/", ours)


def test_call_traces_are_indented_by_depth(perch, own):
    write(own)
    calls = [
        line.split("\t")[1] for line in perch("script", "--call-trace").splitlines() if "\t" in line
    ]
    assert calls[:101] == ["    " * depth + "descend" for depth in range(1, 102)]
    lines = [line for line in perch("script", "--call-ret-trace").splitlines() if "\t" in line]
    both = [(line.split()[4], line.split("\t")[1]) for line in lines]
    assert both[102:105] == [
        ("call", "    " * 102 + "leaf"),
        ("return", "    " * 102 + "leaf"),
        ("return", "    " * 101 + "descend"),
    ]


def test_an_instruction_trace_has_bytes_or_disassembly(perch, own):
    write(steps.Run(own.steps[:1500], own.mappings))
    raw, text = (perch("script", f"--insn-trace={form}").splitlines() for form in ("raw", "disasm"))
    assert len(raw) > 1400
    for step, raw_line, text_line in zip(own.steps, raw, text):
        assert step.code.startswith(bytes.fromhex(raw_line.partition("insn:")[2]))
        assert ("\tret" in text_line) == (step.kind == "return")
    assert any(re.search(r"\tcall +\w+ <leaf\+0x0>", line) for line in text)


def test_a_time_range_keeps_the_stacks_from_before_it(perch, whole):
    words = ["script", "--itrace=i300ig", "--ns", "-F", "time,period,ip", *whole]
    samples = perch(*words).split("\n\n")
    first, last = (samples[i].split(":")[0].strip() for i in (300, 320))
    expected = [s for s in samples if first <= s.split(":")[0].strip() <= last]
    assert perch(*words, "--time", f"{first},{last}").split("\n\n")[:-1] == expected


@pytest.mark.threaded
def test_a_report_counts_every_instruction_of_a_short_trace(perch, truth, program, whole):
    rows = perch.rows("--sort", "dso", "--no-children", "-n", "-g", "none", *whole)
    counts = {row["keys"]["dso"]: row["counts"][0]["samples"] for row in rows}
    assert counts["traced"] == sum(ip < 1 << 32 for ip in addresses(truth.steps))
    assert sum(counts.values()) == len(addresses(truth.steps))
    assert "main;sort;leaf " in perch("data", "convert", "--to-folded", "-", *whole)
    assert "imul" in perch("annotate", "--stdio", "sort", *whole)
    assert "00 of instructions" in perch("report", "--summary", "--itrace=i100ig", *whole)
    perch("report", "--html", "page.html", "--itrace=i100ig", *whole)


def test_annotate_counts_the_instructions_that_are_asked_for(perch, whole):
    def total(letters):
        text = perch("annotate", f"--itrace={letters}", "-n", "--no-source", *whole, "leaf")
        return sum(map(int, re.findall(r"(?m)^ +(\d+) +: +\w+:", text)))

    assert total("i1i") > total("i7i") > 0


def slices_of(text):
    """Each slice as (name, depth, start, end), in nanoseconds."""
    slices, open_ = [], []
    for event in json.loads(text, parse_float=lambda us: int(us.replace(".", "")))["traceEvents"]:
        if event["ph"] == "B":
            open_.append(event)
        elif event["ph"] == "E":
            start = open_.pop()
            slices.append((start["name"], len(open_), start["ts"], event["ts"]))
    assert not open_
    return slices


def test_the_timeline_has_each_call_and_its_duration(perch, own, program):
    times = write(own)
    slices = slices_of(perch("data", "convert", "--to-trace", "-"))
    names, entries = Counter(name for name, *_ in slices), Counter(addresses(own.steps))
    for name in ("descend", "leaf", "compare", "sort", "give_up", "on_signal"):
        assert names[name] == entries[symbols(program)[name]]
    first = addresses(own.steps).index(symbols(program)["sort"])
    last = next(i for i in range(first, len(times)) if own.steps[i].sp > own.steps[first].sp)
    ((_, depth, start, end),) = (each for each in slices if each[0] == "sort")
    tick = nanoseconds(TICKS_PER_MTC)
    assert depth == 1
    assert (start, end) == pytest.approx((times[first], times[last]), abs=tick + 1, rel=0)
    assert [each[:2] for each in slices if each[0] == "after_escape"] == [("after_escape", 2)]
    assert "[not traced]" in names

    long = slices_of(perch("data", "convert", "--to-trace", "-", "--min-slice", "2us"))
    assert long == [each for each in slices if each[3] - each[2] >= 2000]
    write(own, per_cpu=False)
    assert "needs a trace with timestamps" in perch.refusal("data", "convert", "--to-trace", "-")


@pytest.mark.parametrize("strip", [[], ["--strip"]])
def test_inject_replaces_the_trace_with_samples(perch, own, strip):
    take_turns(own).write()
    perch("inject", "--itrace=i200igl8b", *strip, "-o", "samples.data")
    words = ["script", "--ns", "-G", "-F", "comm,tid,cpu,time,period,event,ip,dso"]
    expected = perch(*words, "--itrace=i200igl8b")
    assert perch(*words, "-i", "samples.data") == expected
    for judge in ("perf", PERF):
        assert run(judge, *words, "-i", "samples.data").stdout.split() == expected.split()
    assert len(perch.lines("evlist", "-i", "samples.data")) == (2 if strip else 4)
    assert "AUXTRACE" not in perch("report", "--stats", "-i", "samples.data")
    timeline = ["data", "convert", "--to-trace", "-"]
    assert perch(*timeline, "-i", "samples.data") == perch(*timeline)


@pytest.mark.parametrize(
    "letters, option, other",
    [("cr", "--call-ret-trace", "--insn-trace"), ("i0", "--insn-trace", "--call-trace")],
)
def test_injected_samples_show_as_their_trace_does(perch, own, letters, option, other):
    write(steps.Run(own.steps[:1500], own.mappings))
    perch("inject", f"--itrace={letters}", "--strip", "-o", "samples.data")
    expected = [line for line in perch.lines("script", option) if not re.search("psb|cbr", line)]
    assert len(expected) > 100 and perch.lines("script", option, "-i", "samples.data") == expected
    assert f"{other} needs" in perch.refusal("script", other, "-i", "samples.data")


@pytest.mark.parametrize(
    "letters, message",
    [
        ("iy", "'y' is not supported: perch takes no cycle counts"),
        ("bq", "'q' is not supported"),
        ("bg", "g and l add to samples of instructions"),
        ("k", "the letters are i, b, c, r"),
        ("ig5000", "must be from 1 to 1024"),
        ("e-x", "e takes only -o and -l"),
        ("i99999999999999999999999", "the period is too long"),
    ],
)
def test_wrong_letters_are_refused(perch, whole, letters, message):
    assert message in perch.refusal("script", f"--itrace={letters}", *whole)


def test_what_cannot_be_decoded_is_refused(perch, own, whole):
    assert "cannot be used" in perch.refusal("script", "--call-trace", "--no-itrace", *whole)
    assert "no packets of the kinds" in perch.refusal("script", "--itrace=w", *whole)
    write(steps.Run(own.steps[:100], own.mappings), config=TSC | 1 << 31)
    for option in "--itrace=b", "--call-trace":
        assert "with the term 'event'" in perch.refusal("script", option)
    assert "trace (AUX) data: libipt cannot follow" in perch.run("script").stderr


@pytest.mark.parametrize(
    "command, option",
    [
        ("script", "--insn-trace"),
        ("script", "--call-trace"),
        ("script", "--call-ret-trace"),
        ("script", "--itrace"),
        ("report", "--itrace=i1i"),
        ("annotate", "--itrace=i1i"),
        ("inject -o out", "--itrace=b"),
        ("data convert --to-trace out", "--itrace=b"),
    ],
)
def test_options_that_decode_need_a_trace(perch, command, option):
    recording = Recording()
    recording.sample(ip=0x1000)
    recording.write()
    said = perch.refusal(*command.split(), option)
    assert f"{option.partition('=')[0]} needs an Intel PT or CoreSight trace" in said
    assert not (perch.home / "out").exists()
