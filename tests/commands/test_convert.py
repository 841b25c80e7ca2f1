"""`data convert`, read back by the programs that it writes for, or by their specifications."""

import json
import os
import pty
import re
import subprocess
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

import formats
import perfdata as pd
from formats import json_of, read_with_speedscope, summed, without_threads
from synthetic import CLOCK, FAULTS, FIELDS, MILLISECOND, SLEEPS, START, samples_of, write
from page import chromium
from perfdata import Event, Recording
from support import PROGRAMS, build_id, environment, marked_line, run, wait_until

optimised_only = pytest.mark.optimised_only
FORMATS = ["json", "folded", "svg", "pprof", "firefox", "trace"]
every_format = pytest.mark.parametrize("kind", FORMATS)
UNIT_NOTE = "perch: note: the numbers are samples of cpu-clock, of 1000000 ns each\n"
FIND = "map<int, pair<int, int> >::find"
APP = {("main", "work"): 3, ("main", "work", "work", "leaf"): 5}
HELPER = {("main", FIND, "leaf"): 2, ("main", FIND): 1}


@pytest.fixture
def recording(perch):
    return write(samples_of(APP) + samples_of(HELPER, tid=101))


def convert(perch, kind, *options, **run_options):
    """Writes the file that is named after the format, and returns what perch said."""
    symfs = ["--symfs", "."] * Path("tmp").exists()
    result = perch.run("data", "convert", f"--to-{kind}", kind, *symfs, *options, **run_options)
    assert result.stdout == ""
    return result.stderr


def read(kind):
    """The samples in each stack, without threads. In a trace, a sample is a millisecond."""
    stacks = getattr(formats, f"read_{kind}")(kind)
    if kind == "trace":
        return {stack: length / 1000 for stack, length in stacks.items()}
    return without_threads(stacks) if kind in ("folded", "svg") else stacks


def converted(perch, kind, *options):
    convert(perch, kind, *options)
    return read(kind)


@pytest.fixture(scope="module")
def tree(recorder):
    """A real recording, with recursion and inlined calls."""
    program = recorder.compile("tree", PROGRAMS / "tree.c", "-fno-omit-frame-pointer")
    return recorder.record("--call-graph", "fp", program)


def reported(perch, path):
    """All samples, and those in each of the functions of tree.c that have any."""
    rows = perch.rows("-i", path, "--no-children", "-s", "sym")
    samples = {row["keys"]["symbol"]: row["counts"][0]["samples"] for row in rows}
    return sum(samples.values()), {name: samples[name] for name in ("leaf", "other", "second")}


def totals(stacks):
    """The same totals, worked out from stacks."""
    own = summed((stack[-1:], count) for stack, count in stacks.items())
    return own.total(), {name: own[name,] for name in ("leaf", "other", "second")}


@pytest.fixture(scope="module")
def speedscope():
    with chromium() as browser:
        yield lambda path: read_with_speedscope(browser, path)


@every_format
def test_every_format_has_every_stack(perch, recording, kind):
    assert convert(perch, kind) == (UNIT_NOTE if kind == "folded" else "")
    assert read(kind) == {**APP, **HELPER}


@every_format
def test_filters_apply(perch, recording, kind):
    assert converted(perch, kind, "--comms", "helper") == HELPER
    early = ["--time", ",1.0045", "--max-stack", "2"]
    assert converted(perch, kind, *early) == {("main", "work"): 3, ("work", "leaf"): 1}


@pytest.mark.parametrize("kind", FORMATS[:-1])
def test_a_real_recording_has_reports_totals(perch, tree, kind):
    options = ["--no-inline"] * (kind != "json")
    options += ["--weight", "samples"] * (kind in ("folded", "firefox"))
    assert totals(converted(perch, kind, "-i", tree, *options)) == reported(perch, tree)


def test_a_real_trace_has_the_stacks_that_were_sampled(perch, tree):
    stacks = converted(perch, "trace", "-i", tree)
    assert stacks.keys() <= converted(perch, "folded", "-i", tree).keys()
    assert ("main", "second", "leaf", "core") in {stack[-4:] for stack in stacks}


@optimised_only
def test_pprof_finds_reports_shares_and_lines(perch, tree):
    convert(perch, "pprof", "-i", tree)
    top = formats.pprof("pprof", "-top", "-noinlines", "-unit=ns", "-nodefraction=0")
    assert f"File: tree\nBuild ID: {build_id(tree.with_name('tree'))}\nType: cpu-clock:u\n" in top
    rows = re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+ +\S+ +(\d+)ns +\S+ +(.*)$", top)
    theirs = {name: (int(own), int(total)) for own, total, name in rows}
    table = json.loads(perch("report", "--json", "--no-inline", "-s", "sym", "-i", tree))["tables"][
        0
    ]
    whole = table["events"][0]["period"]
    ours = {row["keys"]["symbol"]: row["counts"][0] for row in table["rows"]}
    assert f" of {whole}ns total" in top
    for name in "main", "first", "second", "descend", "leaf", "other":
        with_children = pytest.approx(ours[name]["overhead_children"] * whole / 100)
        assert theirs[name] == (ours[name]["period"], with_children)

    perch.record("--call-graph", "fp", perch.compile("app", PROGRAMS / "chain.c"))
    convert(perch, "pprof")
    lines = formats.pprof("pprof", "-top", "-lines")
    assert f" shell {PROGRAMS}/{marked_line('chain.c', 'shell')} (inline)\n" in lines
    assert f" leaf {PROGRAMS}/{marked_line('chain.c', 'leaf')}\n" in lines


@optimised_only
def test_speedscope_finds_reports_totals_in_folded_stacks(perch, tree, speedscope):
    convert(perch, "folded", "-i", tree, "--no-inline", "--weight", "samples")
    (stacks,) = speedscope("folded").values()
    assert totals(stacks) == reported(perch, tree)


@optimised_only
def test_speedscope_finds_reports_totals_in_scripts_text(perch, tree, speedscope):
    # speedscope weighs a sample by the gaps around it, so the times become 1, 2, 3 and so on.
    first, *others = perch("script", "--no-inline", "-i", tree).split("\n\n")[:-1]
    samples = [first, *others, first]  # each end has half a weight
    timed = (re.sub(r"\d+(\.\d+: )", f"{n}.000000: ", s, 1) for n, s in enumerate(samples, 1))
    Path("script").write_text("\n\n".join(timed))
    assert totals(sum(speedscope("script").values(), Counter())) == reported(perch, tree)


@optimised_only
def test_speedscope_reads_a_trace(perch, recording, speedscope):
    convert(perch, "trace")
    assert speedscope("trace") == {
        f"app (pid 100), {thread}": {stack: 1000 * count for stack, count in stacks.items()}
        for thread, stacks in [("app (tid 100)", APP), ("helper (tid 101)", HELPER)]
    }


def test_json_is_perfs(perch, perf, tree):
    convert(perch, "json", "-i", tree, "--with-arguments")
    perf("data", "convert", "--to-json", "theirs", "-i", tree)

    def parts(path):
        # perf takes a missing cpuid from this machine, and names the loader's code by other labels.
        head, *samples = re.sub(r'"cpuid": .*', "", Path(path).read_text()).split("\n\t\t{")
        in_leaf = r'"callchain": \[\s+{\s+"ip": .*\s+"symbol": "leaf"'
        return head, len(samples), [s for s in samples if re.search(in_leaf, s)], samples[-1][-20:]

    assert len(parts("json")[2]) > 30 and parts("json") == parts("theirs")


def test_threads_are_told_apart(perch, recording):
    for kind in FORMATS:
        convert(perch, kind)
    by_thread = {("app", *stack): count for stack, count in APP.items()}
    by_thread |= {("helper", *stack): count for stack, count in HELPER.items()}
    assert formats.read_folded("folded") == formats.read_svg("svg") == by_thread
    tags = formats.pprof("pprof", "-tags", "-sample_index=samples")
    assert re.findall(r"(\d+)\.0 \(.*\): (\w+)", tags) == [
        *[("8", "app"), ("3", "helper")],
        *[("11", "100")],
        *[("8", "100"), ("3", "101")],
    ]
    assert [
        (thread["name"], thread["processName"], thread["tid"], thread["samples"]["time"])
        for thread in json_of("firefox")["threads"]
    ] == [("app", "app", 100, [*range(8)]), ("helper", "app", 101, [8, 9, 10])]
    assert Counter((s["comm"], s["pid"], s["tid"]) for s in json_of("json")["samples"]) == {
        ("app", 100, 100): 8,
        ("helper", 100, 101): 3,
    }


@pytest.mark.parametrize("kind", ["folded", "firefox"])
def test_weights_are_periods_where_periods_differ(perch, kind):
    write([(["a"], {"period": 7}), (["a"], {"period": 7}), (["b"], {"period": 7})], [FAULTS])
    each = 7 if kind == "folded" else 1
    assert converted(perch, kind) == {("a",): 2 * each, ("b",): each}
    assert converted(perch, kind, "--weight", "period") == {("a",): 14, ("b",): 7}
    write([(["a"], {"period": 1}), (["a"], {"period": 3}), (["b"], {"period": 90})], [FAULTS])
    unit = 94 / 3 if kind == "firefox" else 1
    assert converted(perch, kind) == pytest.approx({("a",): 4 / unit, ("b",): 90 / unit}, abs=1e-5)
    assert converted(perch, kind, "--weight", "samples") == {("a",): 2, ("b",): 1}


def test_the_unit_of_folded_stacks_is_the_events_and_is_said(perch):
    for periods in [1, 1, 1], [1, 2]:
        write([(["a"], {"period": period * MILLISECOND}) for period in periods])
        assert convert(perch, "folded") == UNIT_NOTE
        assert read("folded") == {("a",): 3}
        write([(["a"], {"period": period * 10}) for period in periods], [FAULTS])
        assert "counts of page-faults" in convert(perch, "folded")
        assert read("folded") == {("a",): 30}


def test_firefox_is_not_told_that_cycles_are_samples(perch):
    periods = [1000, 3000, 8000]
    write([([f"f{n}"], {"period": n}) for n in periods], [Event("cycles", FIELDS, type=0)])

    def weights():
        profile = json_of("firefox")
        samples, meta = profile["threads"][0]["samples"], profile["meta"]
        assert samples["weightType"] == "samples" and samples["threadCPUDelta"] == periods
        assert meta["sampleUnits"]["threadCPUDelta"] == "variable CPU cycles"
        return samples["weight"], meta["extra"][0]["entries"][0]["value"]

    assert convert(perch, "firefox") == "" and weights() == ([0.25, 0.75, 2], "4000 of cycles")
    assert "will call samples" in convert(perch, "firefox", "--weight", "period")
    assert weights() == (periods, "1 of cycles")


def test_pprof_has_the_period(perch):
    def period(*options):
        convert(perch, "pprof", *options)
        return re.search(
            r"PeriodType: (.*)\nPeriod: (\d+)", formats.pprof("pprof", "-raw")
        ).groups()

    faults = [(["faults"], {"event": 1, "period": n}) for n in (10, 30)]
    waits = [(["nap"], {"event": 2, "period": 50 * MILLISECOND})]
    write([(["runs"], {})] + faults + waits, [CLOCK, FAULTS, SLEEPS])
    assert period() == ("cpu-clock nanoseconds", "1000000")
    assert period("-e", "page-faults") == ("page-faults count", "20")
    assert period("--wall") == ("wall-clock nanoseconds", "1000000")


def test_pprof_has_the_lines_on_which_functions_start(perch, tree):
    convert(perch, "pprof", "-i", tree)
    found = re.findall(r"(\w+) \S*/tree\.c:\d+(?::\d+)? s=(\d+)", formats.pprof("pprof", "-raw"))
    source = (PROGRAMS / "tree.c").read_text().splitlines()
    assert {"main", "leaf", "core"} <= dict(found).keys()  # the last is inlined
    for name, line in found:
        assert re.match(rf"\w.* {name}\(.*\)$", source[int(line) - 1])


def test_several_events(perch):
    write([(["runs"], {}), (["faults"], {"event": 1, "period": 5})], [CLOCK, FAULTS])
    for kind in "folded", "svg", "firefox":
        assert "leaves out page-faults" in convert(perch, kind) and read(kind) == {("runs",): 1}
        assert "leaves out" not in convert(perch, kind, "-e", "page-faults")
        assert read(kind) == {("faults",): 5 if kind == "folded" else 1}
    assert convert(perch, "folded", "--quiet") == ""
    for kind in "json", "pprof", "trace":
        assert convert(perch, kind) == ""
    assert [sample["event"] for sample in json_of("json")["samples"]] == [CLOCK.name, FAULTS.name]
    assert formats.read_pprof("pprof", "cpu-clock_samples") == {("runs",): 1}
    assert formats.read_pprof("pprof", "page-faults") == {("faults",): 5}
    assert read("trace") == {("runs",): 1}
    assert json_of("trace")["traceEvents"][-1] == {
        **{"ph": "i", "s": "t", "pid": 100, "tid": 100, "ts": 1_002_000},
        **{"name": "page-faults", "args": {"function": "faults"}},
    }


def test_a_tracepoints_fields(perch, known):
    perch("record", "-e", "syscalls:sys_enter_getpgid", known, "12")
    convert(perch, "json")
    samples = json_of("json")["samples"]
    assert [int(sample["pid"], 0) for sample in samples] == [0, 4, 8]
    assert all(sample["sample_pid"] == sample["tid"] for sample in samples)
    convert(perch, "trace")
    instants = [event for event in json_of("trace")["traceEvents"] if event["ph"] == "i"]
    assert [event["args"]["fields"] for event in instants] == [f"pid: 0x{n:08x}" for n in (0, 4, 8)]


def test_waiting(perch):
    nap = {"event": 1, "period": 50 * MILLISECOND, "time": START + 52 * MILLISECOND}
    write([(["main", "work"], {})] * 2 + [(["main", "nap"], nap)], [CLOCK, SLEEPS])
    assert converted(perch, "trace") == {("main", "work"): 2, ("main", "nap", "sleeping"): 50}
    assert converted(perch, "trace", "--no-wall", "-e", "cpu-clock") == {("main", "work"): 2}
    assert converted(perch, "folded") == {("main", "work"): 2}
    assert converted(perch, "folded", "--wall") == {
        ("main", "work"): 2 * MILLISECOND,
        ("main", "nap"): 50 * MILLISECOND,
    }
    assert converted(perch, "firefox", "--wall") == {("main", "work"): 2, ("main", "nap"): 50}
    profile = json_of("firefox")
    samples = profile["threads"][0]["samples"]
    assert (samples["time"], samples["threadCPUDelta"]) == ([0, 1, 1], [MILLISECOND] * 2 + [0])
    assert samples["weightType"] == "tracing-ms" and profile["meta"]["profilingEndTime"] >= 51
    convert(perch, "svg", "--wall")
    assert "<title>nap (0.050000 s in 1 sample, 96.15%)" in Path("svg").read_text()
    convert(perch, "pprof", "--wall")
    assert re.search(r"50\.0ms \(.*\): sleeping", formats.pprof("pprof", "-tags"))


def test_a_trace_has_gaps_and_can_leave_out_short_calls(perch):
    later = {"time": START + 20 * MILLISECOND}
    write([(["main", "long"], {})] * 3 + [(["main", "short"], {}), (["main", "short"], later)])

    def slices(*options):
        convert(perch, "trace", *options)
        events = [event for event in json_of("trace")["traceEvents"] if event["ph"] == "X"]
        return [(e["name"], (e["ts"] - START // 1000) / 1000, e["dur"] / 1000) for e in events]

    kept = [("main", 0, 4), ("long", 0, 3), ("main", 19, 1)]
    assert slices("--min-slice", "2ms") == kept
    assert slices() == slices("--min-slice", "0")
    assert slices() == [*kept[:2], ("short", 3, 1), kept[2], ("short", 19, 1)]


@optimised_only
def test_a_trace_too_large_for_viewers_loses_its_shortest_calls(perch):
    write([(["main", "ab"[n % 2] * 30_000], {}) for n in range(10_000)])
    assert "calls shorter than 1500us are left out" in convert(perch, "trace")
    assert read("trace") == {("main",): 10_000}


def test_svg_labels_lose_arguments_then_namespaces_then_their_ends(perch):
    name = "outer::Inner<int, std::pair<long, long> >::function"
    widths = {name: 60, "outer::Inner<…>::function": 16, "…function": 6, "funct…": 4, None: 1}
    others = 100 - sum(widths.values())
    stacks = {(f"{n}", name): width for n, width in enumerate(widths.values())}
    write(samples_of({**stacks, ("other",): others}))
    convert(perch, "svg")
    frames = ElementTree.parse("svg").iter(f"{formats.SVG}g")
    labels = [g.findtext(f"{formats.SVG}text") for g in frames if g[0].text.startswith(name)]
    assert labels == list(widths)


# How each is written. Folded stacks have two rules of their own.
HOSTILE = {
    "</script><script>window.hit=1</script>": None,
    "]]><!-- &amp \"'`\\": None,
    "\x1b[2Jclear\x7f\x9b": r"\x1b[2Jclear\x7f\xc2\x9b",
    "bad\udcff\udcc3": r"bad\xff\xc3",
    "line\u2028end\rthere": r"line\xe2\x80\xa8end\x0dthere",
    "Ljava/lang/String;hash": None,
    "lambda 12": None,
    "日本語 %s%n": None,
}
HOSTILE_THREADS = ["two\nlines;", "\x1b[2J\udcff", "</script>", "# comment", " indented", ""]


def as_written(name, kind):
    name = HOSTILE[name] or name
    return name.replace(";", ":").replace(" 12", "_12") if kind == "folded" else name


@pytest.fixture
def hostile(perch):
    """Each thread has each function. The event and the host have hostile names too."""
    markup = "<a>&\x1b\udcff".encode(errors="surrogateescape")
    threads = range(100, 100 + len(HOSTILE_THREADS))
    samples = [(["main", name], {"tid": tid}) for tid in threads for name in HOSTILE]
    recording = write(samples, [Event(markup, FIELDS, period=MILLISECOND)], HOSTILE_THREADS)
    recording.features[pd.HOSTNAME] = recording.string(markup)
    recording.write()


@every_format
def test_hostile_names_stay_text(perch, hostile, kind):
    expected = {("main", as_written(name, kind)): len(HOSTILE_THREADS) for name in HOSTILE}
    assert converted(perch, kind) == expected


def test_json_has_threads_names_as_they_were(perch, hostile):
    convert(perch, "json")
    comms = dict.fromkeys(sample["comm"] for sample in json_of("json")["samples"])
    assert list(comms) == [name.replace("\udcff", "\ufffd") for name in HOSTILE_THREADS]


def test_svg_has_no_character_that_xml_forbids(perch):
    write([(["a\uffff"], {})])
    assert converted(perch, "svg") == {(r"a\xef\xbf\xbf",): 1}


@optimised_only
def test_speedscope_loses_nothing_to_hostile_names(perch, hostile, speedscope):
    convert(perch, "folded")
    (stacks,) = speedscope("folded").values()
    assert stacks == formats.read_folded("folded")
    assert stacks.total() == len(HOSTILE) * len(HOSTILE_THREADS)

    Path("script").write_text(perch("script", "--symfs", "."))
    expected = {("main", as_written(name, "script")) for name in HOSTILE}
    assert [set(s) for s in speedscope("script").values()] == [expected] * len(HOSTILE_THREADS)


@every_format
def test_pipes(perch, recording, kind):
    command = f'"$0" data convert --symfs . --to-{kind} - | cat >{kind}'
    said = run("sh", "-c", command, perch.path, input=recording.as_pipe()).stderr
    assert said == (UNIT_NOTE if kind == "folded" else "")
    assert read(kind) == {**APP, **HELPER}


@pytest.mark.threaded
@every_format
def test_the_output_is_the_same_for_any_number_of_threads(perch, kind):
    write([(["main", f"f{n % 97}", f"g{n % 89}"], {"tid": 100 + n % 5}) for n in range(6000)])
    outputs = set()
    for count in "17":
        convert(perch, kind, env={"PERCH_THREADS": count})
        outputs.add(Path(kind).read_bytes())
    assert len(outputs) == 1


@optimised_only  # glibc's newlocale leaks its copy of LOCPATH
def test_the_locale_changes_nothing(perch, tree):
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE")
    german = {"LOCPATH": str(perch.home), "LC_ALL": "de_DE"}
    assert run("locale", "decimal_point", env=german).stdout == ",\n"
    for kind in FORMATS:
        command = ["data", "convert", f"--to-{kind}", "-", "-i", tree]
        assert perch(*command, env=german) == perch(*command)


@pytest.mark.parametrize(
    "words, cause",
    [
        ("convert", "give a format"),
        ("--to-json out", "the only subcommand is 'convert'"),
        ("convert --to-svg out --to-json other", "--to-json and --to-svg cannot be used together"),
        ("convert --to-ctf out --tod", "record with -k"),
        ("convert --to-ctf out --comms absent", "no samples"),
        ("convert --to-ctf out -F addr", "--to-ctf and --fields"),
        ("convert --to-ctf -", "is a folder"),
        ("convert --to-ctf tmp", "tmp is neither empty nor a CTF trace"),
        ("convert --to-ctf perf.data", "perf.data is not a folder"),
        ("convert --to-json out --tod", "--to-json and --tod"),
        ("convert --to-folded out --all", "--to-folded and --all"),
        ("convert --to-json out --event cpu-clock", "--event"),
        ("convert --to-pprof out --weight period", "--weight"),
        ("convert --to-folded out --min-slice 1ms", "--min-slice"),
        ("convert --to-folded out --weight heavy", "neither samples nor period"),
        ("convert --to-trace out --min-slice soon", "--min-slice"),
        ("convert --to-folded out --wall", "--off-cpu"),
        ("convert --to-folded out --wall -e cpu-clock", "cannot be used together"),
        ("convert --to-folded out -e cycles", "'cycles' has no samples here, but these have: cpu-"),
        ("convert --to-folded out -i absent", "absent"),
        ("convert --to-folded absent/out", "cannot create absent/out: No such file"),
        ("convert --to-folded tmp", "cannot write tmp: Is a directory"),
        ("convert --to-folded perf.data", "perf.data is not a list of folded stacks"),
    ],
)
def test_refusals_name_the_cause_and_leave_no_file(perch, recording, words, cause):
    assert cause in perch.refusal("data", *words.split())
    assert sorted(os.listdir()) == ["perf.data", "tmp"]
    assert Path("perf.data").read_bytes() == recording.as_file()


@pytest.mark.optimised_only
def test_a_file_is_written_where_there_is_no_proc(perch, recording):
    script = f"mount -t tmpfs none /proc && {perch.path} data convert --to-folded out"
    run("unshare", "-m", "sh", "-c", script, home=perch.home)
    assert Path("out").read_text() == perch("data", "convert", "--to-folded", "-")


@every_format
def test_failure_is_reported_and_keeps_the_earlier_file(perch, recording, kind):
    command = ["data", "convert", f"--to-{kind}"]
    assert "No space left" in perch.refusal(*command, "/dev/full")
    perch(*command, "out")
    earlier = Path("out").read_bytes()
    assert "no samples that match the filters" in perch.refusal(
        *command, "out", "--comms", "nobody"
    )
    assert Path("out").read_bytes() == earlier
    Recording().write()
    assert perch.refusal(*command, "-") == "perch: perf.data has no samples\n"


@pytest.mark.parametrize("kind", ["firefox", "trace"])
def test_a_timeline_needs_times(perch, kind):
    write([(["main"], {})], [Event(fields="ip tid period chain")])
    assert "have no times" in perch.refusal("data", "convert", f"--to-{kind}", "out")


@every_format
def test_a_cut_recording_gives_its_whole_samples_and_fails(perch, recording, kind):
    convert(perch, kind, input=recording.as_pipe()[:-4], status=1)
    assert read(kind) == {**APP, ("main", FIND, "leaf"): 2}


def test_pprof_is_not_sent_to_a_terminal(perch, recording):
    screen, terminal = pty.openpty()
    with open(screen), open(terminal):
        result = subprocess.run(
            [perch.path, "data", "convert", "--to-pprof", "-", "-i", "perf.data"],
            env=environment(perch.home),
            stdout=terminal,
            stderr=subprocess.PIPE,
        )
    assert result.returncode == 1 and b"not for a terminal" in result.stderr


def test_a_kill_leaves_no_file(perch, recording):
    words = ["data", "convert", "-i", "-", "--to-folded", "out/folded"]
    Path("out").mkdir()
    with perch.background(*words, stdin=subprocess.PIPE) as process:
        process.stdin.write(recording.as_pipe())
        process.stdin.flush()
        descriptors = Path(f"/proc/{process.pid}/fd")
        wait_until(lambda: any("/out/" in os.path.realpath(fd) for fd in descriptors.iterdir()))
    assert os.listdir("out") == []
