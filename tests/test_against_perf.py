"""perch's text beside perf's, on the same recordings."""

import re
import struct
import sys

import pytest

import synthetic
from perfdata import FINISHED_INIT, SAMPLE
from support import CORPUS, PROGRAMS, content, corpus_file, run

TRACEPOINTS = """
    sched:sched_switch sched:sched_waking sched:sched_stat_runtime sched:sched_process_fork
    sched:sched_process_exec sched:sched_process_exit syscalls:sys_enter_read syscalls:sys_exit_read
    raw_syscalls:sys_enter kmem:kmalloc timer:hrtimer_start
""".split()


def keep_samples_in(path, ranges):
    """Blanks stray samples, which would tie, and those whose stack the kernel failed to copy."""
    data = bytearray(path.read_bytes())
    at, size = struct.unpack_from("=QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, length = struct.unpack_from("=IHH", data, at)
        ip = int.from_bytes(data[at + 8 : at + 16], sys.byteorder)
        is_empty_copy = length > 8192 and not any(data[at + length - 8 : at + length])
        if kind == SAMPLE and (is_empty_copy or not any(ip in r for r in ranges)):
            struct.pack_into("=I", data, at, FINISHED_INIT)
        at += length
    path.write_bytes(data)
    return path


@pytest.fixture(scope="module")
def tree(recorder):
    program = recorder.compile(
        "tree", PROGRAMS / "tree.c", "-O1", "-fno-omit-frame-pointer", "-no-pie"
    )
    spinners = re.findall(
        r"(?m)^(\w+) (\w+) t (?:leaf|other|second)$", run("nm", "-S", program).stdout
    )
    ranges = [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in spinners]
    kinds = {"flat": [], "fp": ["-g"], "dwarf": ["--call-graph", "dwarf"]}
    return {
        kind: keep_samples_in(recorder.record(*options, "./tree", output=kind), ranges)
        for kind, options in kinds.items()
    }


@pytest.fixture(scope="module")
def traced(recorder):
    recorder(
        "record", "-e", ",".join(TRACEPOINTS), "-o", "traced", "sh", "-c", "ls / | wc; sleep 0.01"
    )
    return recorder.home / "traced"


def entries(text):
    """Each row of a report with its graph, exactly as laid out, in any order."""
    body = "".join(line.rstrip() + "\n" for line in text.splitlines() if not line.startswith("#"))
    parts = re.split(r"(?m)^(?= +[\d.]+% +[\d.%]*.*\[\.\])", body)[1:]
    return sorted(
        (" ".join(row.split()), graph.rstrip()) for row, graph in (p.split("\n", 1) for p in parts)
    )


GRAPHS = [
    f"{mode},2,{order},{value}"
    for mode in ("graph", "fractal", "flat", "folded", "none")
    for order, value in (("caller", "percent"), ("callee", "count"), ("callee", "period"))
]


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("children", ["--children", "--no-children"])
def test_call_graphs(perch, perf, tree, graph, children):
    command = ["report", "--stdio", "--no-inline", "-g", graph, children, "-i", tree["dwarf"]]
    ours, theirs = perch(*command), perf(*command)
    if graph.startswith("flat,2,caller") and children == "--children":
        # Where a stack ends in the middle of others, perf gives it their shares too.
        ours, theirs = (
            re.sub(r"(?m)^ {11}[\d.]+%$(?=(\n {16}.*)+second\n\n)", "", t) for t in (ours, theirs)
        )
    assert len(entries(ours)) >= 3 and entries(ours) == entries(theirs)


# Two frames stay inside the program: in libc, perf takes an alias for an inlined call.
TWO_FRAMES = ["report", "--stdio", "--no-children", "--max-stack", "2"]


@pytest.mark.parametrize("graph", ["graph,2", "graph,2,srcline", "folded,0,srcline,count"])
def test_call_graphs_with_inlined_frames_and_lines(perch, perf, tree, graph):
    command = [*TWO_FRAMES, "-g", graph, "-i", tree["dwarf"]]
    ours = perch(*command)
    assert "(inlined)" in ours and sorted(content(ours)) == sorted(content(perf(*command)))


def test_call_graphs_by_address(perch, perf, tree):
    command = [*TWO_FRAMES, "-g", "folded,0,address,count"]
    ours, theirs = (content(tool(*command, "-i", tree["dwarf"])) for tool in (perch, perf))
    assert len(ours) > 9 and sorted(ours) == sorted(theirs)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-n --sort srcline",
        "--sort srcfile,sym",
        "--sort srcline --full-source-path",
        "--sort pid,dso --show-total-period",
        "--hierarchy",
        "-F sample,srcline,symbol",
    ],
)
def test_flat_reports(perch, perf, tree, options):
    command = ["report", "--stdio", *options.split(), "-i", tree["flat"]]
    ours = perch.lines(*command)
    assert ours and sorted(ours) == sorted(content(perf(*command)))


def test_headings_and_padding(perch, perf, tree):
    def table(text):
        return [
            line.rstrip()
            for line in text[text.index("# Total Lost") : text.index("\n\n")].splitlines()
        ]

    command = ["report", "--stdio", "-n", "-s", "comm,dso", "-i", tree["flat"]]
    assert table(perch(*command)) == table(perf(*command))


@pytest.mark.parametrize(
    "kind, options",
    [
        ("flat", ""),
        ("flat", "--ns -F +pid,+misc,-period"),
        ("flat", "-F tid,time,ip,sym,srcline"),
        ("flat", "--show-task-events"),
        ("fp", "--no-inline"),
        ("fp", "-G"),
        ("fp", "--no-inline --show-task-events"),
        ("dwarf", "--no-inline"),
        ("dwarf", "--max-stack 2"),
        ("dwarf", "--max-stack 2 -F +srcline"),
        ("dwarf", "-F tid,uregs"),
    ],
)
def test_script_layout(perch, perf, tree, kind, options):
    command = ["script", *options.split(), "-i", tree[kind]]
    ours = perch(*command)
    assert ours.count("\n") > 100 and ours == perf(*command)


def test_mmap_records(perch, perf, tree):
    ours, theirs = (
        [
            line
            for line in tool("script", "--show-mmap-events", "-i", tree["flat"]).splitlines()
            if "MMAP" in line
        ]
        for tool in (perch, perf)
    )
    assert ours and ours == theirs


def test_tracepoint_text(perch, perf, traced):
    # The formats are checked in a child, which must not be forked while workers are starting.
    ours = perch("script", "-i", traced, env={"PERCH_THREADS": "16"})
    assert {name for name in TRACEPOINTS if f" {name}: " in ours} == set(TRACEPOINTS)
    assert ours.splitlines() == perf("script", "-i", traced).splitlines()


@pytest.mark.parametrize(
    "key",
    [
        "trace",
        "comm,switch.prev_state",
        "switch.prev_state/raw",
        "waking.*",
        "kmalloc.call_site/raw",
    ],
)
def test_tracepoint_keys(perch, perf, traced, key):
    # Without a width, perf crops the text of a table that has only one row.
    command = ["report", "--stdio", "-n", "-w", "8,12,400", "-s", key, "-i", traced]
    assert sorted(perch.lines(*command)) == sorted(content(perf(*command)))


@pytest.mark.parametrize(
    "command",
    ["evlist", "evlist -F", "evlist -v", "evlist --trace-fields", "buildid-list", "report --stats"],
)
def test_listings(perch, perf, traced, command):
    ours = perch.lines(*command.split(), "-i", traced)
    assert ours and sorted(ours) == sorted(content(perf(*command.split(), "-i", traced)))


def test_a_share_of_records_that_ends_in_a_half_is_rounded_alike(perch, perf):
    synthetic.write([(["work"], {})] * 77)
    assert "MMAP2 events: 1 ( 1.2%)" in perch.lines("report", "--stats")
    assert sorted(perch.lines("report", "--stats")) == sorted(content(perf("report", "--stats")))


def test_header(perch, perf, tree):
    ours, theirs = (
        tool("report", "--header-only", "-i", tree["dwarf"]).splitlines() for tool in (perch, perf)
    )
    ours = [line.replace(", config = 0,", ",") for line in ours]  # which only perf 7 shows
    assert ours == [line for line in theirs if not line.startswith("# missing features")]


def test_dump(perch, perf, tree):
    def samples(text):
        return re.findall(r"(?m)^(?:\.  \w{4}:|.*RECORD_SAMPLE|\.{4,5} | \.{3,6} ).*", text)

    ours = samples(perch("report", "-D", "-i", tree["fp"]))
    assert ours and sorted(ours) == sorted(samples(perf("report", "-D", "-i", tree["fp"])))


@pytest.mark.parametrize("name", sorted(path.name for path in CORPUS.glob("*.data")) or ["*.data"])
def test_corpus(perch, name):
    path = corpus_file(name)
    command = ["script", "-f", "-G", "--no-itrace", "-F", "comm,tid,ip,dso", "-i", path]
    ours = perch.lines(*command)
    assert perch("report", "-f", "-D", "-i", path).count("PERF_RECORD_SAMPLE") <= len(ours)
    perch("report", "-f", "--header", "-I", "-i", path)
    # Left to itself, perf would move a foreign kernel to where this machine's is.
    judge = run("perf", *command, "--kallsyms", "/dev/null", status=range(-64, 256))
    if judge.returncode or not judge.stdout:
        pytest.skip(
            "perch read it whole, but this perf cannot, so there is nothing to compare with"
        )
    assert sorted(ours) == sorted(content(judge.stdout))
