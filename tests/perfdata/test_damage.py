"""Files that are cut, unfinished, damaged or no recording at all."""

import random
import re
from pathlib import Path

import pytest

import perfdata as pd
from perfdata import Event, Recording
from support import content
from tracepoints import FORMATS, Traced, conversation

READERS = ["report", "script", "evlist", "buildid-list"]


@pytest.fixture
def recording():
    recording = Recording()
    for i in range(10):
        recording.sample(ip=i, time=1 + i)
    return recording


def read_damaged(perch, data):
    """How many samples script and report agree on, and the offset that they warn of."""
    Path("bad.data").write_bytes(data)
    script = perch.run("script", "-i", "bad.data", status=1)
    report = perch.run("report", "-F", "sample", "-i", "bad.data", status=1)
    assert content(report.stdout) in ([], [str(len(content(script.stdout)))])
    assert "bad.data" in script.stderr and script.stderr in report.stderr
    return len(content(script.stdout)), int(re.search(r"offset (\w+)", script.stderr)[1], 16)


@pytest.mark.parametrize("whole, extra", [(0, 0), (3, 0), (3, 5), (9, 39), (10, 0), (10, 20)])
def test_a_cut_file_gives_every_whole_sample(perch, recording, whole, extra):
    data = recording.as_file()
    cut = recording.data_offset + 40 * whole + extra
    assert read_damaged(perch, data[:cut]) == (whole, cut)


def test_a_cut_pipe_gives_every_whole_sample(perch, recording):
    data = recording.as_pipe()
    assert read_damaged(perch, data[:-1]) == (9, len(data) - 40)


def test_an_unfinished_file_gives_all_its_samples(perch, recording):
    data = bytearray(recording.as_file()[: recording.data_offset + 400])
    data[48:56] = bytes(8)
    assert read_damaged(perch, data) == (10, len(data))


def test_an_impossible_size_ends_the_file_there(perch, recording):
    recording.records[4] = bytes(40)
    assert read_damaged(perch, recording.as_file()) == (4, recording.data_offset + 160)


def test_a_malformed_sample_is_skipped(perch, recording):
    recording.records[4] = recording.framed(pd.SAMPLE, bytes(8))
    assert read_damaged(perch, recording.as_file()) == (9, recording.data_offset + 160)


def test_corrupt_compression_is_damage(perch, recording):
    recording.add(pd.COMPRESSED, b"not zstd at all!")
    assert read_damaged(perch, recording.as_file()) == (10, recording.data_offset + 400)


@pytest.mark.parametrize("command", READERS)
def test_what_is_no_recording_is_named(perch, recording, command):
    Path("text").write_text("This is not a recording, though it is long enough.\n" * 5)
    Path("empty").touch()
    Path("stub").write_bytes(recording.as_file()[:50])
    Path("folder").mkdir()
    causes = {"absent": "No such file", "text": "not a perf.data", "empty": "is empty"}
    for name, cause in {**causes, "stub": "inside its header", "folder": "is a folder"}.items():
        message = perch.refusal(command, "-i", name)
        assert name in message and cause in message


@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
def test_random_damage_never_crashes(perch, form):
    fields = "identifier ip tid time cpu period chain raw branches user_regs stack"
    recording = Recording([Event("a", fields, 1, register_mask=0x1C0), Event("b", fields, 2)])
    recording.features[pd.GROUPS] = (
        recording.pack("I", 1) + recording.string("g") + recording.pack("II", 0, 2)
    )
    recording.comm("app")
    recording.mmap(perch.path, 0x1000, 0x100000)
    recording.fork(101, 100, time=1)
    for time in range(1, 4):
        recording.sample(
            **dict(ip=0x30000, time=time, chain=[pd.IN_USER, 0x30000, 0x31000], raw=b"raw"),
            **dict(branches=[(1, 2, 0, 3)], user_regs=[8, 8, 0x30000], stack=bytes(range(16))),
        )
        recording.round()
    whole = getattr(recording, form)()
    commands = [
        ["report", "--header", "-I", "--no-branch-stack"],
        ["script"],
        ["report", "-D"],
        ["report"],
    ]
    generator = random.Random(1)
    for round in range(120):
        data = bytearray(whole)
        for _ in range(generator.randint(1, 4)):
            data[generator.randrange(8, len(data))] = generator.choice([0, 1, 0x7F, 0x80, 0xFF])
        Path("perf.data").write_bytes(data)
        result = perch.run(*commands[round % 4], "--no-inline", status=(0, 1))
        assert result.returncode == 0 or result.stderr


def test_a_gap_among_a_folders_files_is_damage(perch, recording):
    Path("folder").mkdir()
    Path("folder/data").write_bytes(recording.as_file(recording.records[:1]))
    for number in 0, 2, 10:
        Path(f"folder/data.{number}").write_bytes(recording.records[1])
    result = perch.run("script", "-i", "folder", status=1)
    assert len(content(result.stdout)) == 4 and "data.N files is missing" in result.stderr


def traced(print_format, name, number):
    fields = [("unsigned short common_type", 0, 2), ("char name[12]", 4, 12), ("int number", 16, 4)]
    lines = [
        f"\tfield:{text};\toffset:{at};\tsize:{size};\tsigned:0;\n" for text, at, size in fields
    ]
    text = f"name: e\nID: 7\nformat:\n{lines[0]}\n{lines[1]}{lines[2]}\nprint fmt: {print_format}\n"
    recording = Recording([Event(None, "ip tid time raw", type=2, config=7)])
    recording.set_tracepoints({"demo": [text]})
    recording.sample(raw=recording.pack("H2x12sI", 7, name, number))
    return recording.write()


@pytest.mark.parametrize(
    "print_format, sound, shown, unsound",
    [
        ('"%s", __print_hex(REC->name, REC->number)', 2, "61 62", 50_000_000),
        ('"%s", __print_array(REC->name, REC->number, 1)', 1, "97", 50_000_000),
        ('"%o", 64 / REC->number', 8, "10", 0),
        ('"%o", 65 % REC->number', 8, "1", 0),
        ('"%o", REC->name[REC->number]', 1, "142", 2_000_000_000),
    ],
)
def test_tracepoint_data_is_checked_before_it_is_believed(
    perch, print_format, sound, shown, unsound
):
    assert perch.lines("script", "-F", "trace", "-i", traced(print_format, b"ab", sound)) == [shown]
    assert perch.lines("script", "-F", "trace", "-i", traced(print_format, b"ab", unsound)) == [
        f"name=ab number={unsound}"
    ]


def test_a_name_cannot_pass_for_another_field(perch):
    path = traced('"name=%s number=%d", REC->name, REC->number', b"x number=1", 42)
    assert perch.lines("report", "-F", "number", "-i", path) == ["42"]


@pytest.mark.parametrize(
    "printed", ['"%d", 1 % 0, __print_symbolic(REC->pid, { 1 / 0, "x" })', '"%d", REC->pid[']
)
def test_a_print_format_that_its_parser_cannot_survive(perch, monkeypatch, printed):
    monkeypatch.setitem(FORMATS, "odd:one", ("int pid", printed))
    recording = Traced(["odd:one", "kvm:kvm_exit"])
    recording.hit("one", 1, 100, pid=7)
    recording.hit("kvm_exit", 2, 100, exit_reason=12)
    recording.write()
    odd, usual = perch.lines("script", "-F", "trace")
    assert odd.endswith("pid=7") and usual == "reason HLT rip 0x0"


@pytest.mark.parametrize(
    "printed, shown",
    [
        ('"(%s) %d", __print_dynamic_array(data, 1), REC->pid', "(68 69 00) 7"),
        ('"%s", only_in_the_kernel(REC->pid)', "pid=7 data=hi"),
    ],
)
def test_a_print_format_with_a_function_that_its_parser_lacks(perch, monkeypatch, printed, shown):
    monkeypatch.setitem(FORMATS, "odd:one", ("int pid, text data", printed))
    recording = Traced(["odd:one"])
    recording.hit("one", 1, 100, pid=7, data=b"hi")
    assert perch.lines("script", "-F", "trace", "-i", recording.write()) == [shown]


def test_a_format_whose_fields_are_cut_short(perch):
    Path("perf.data").write_bytes(
        conversation().as_file().replace(b"prev_comm[16]", b"prev_comm[\x016]")
    )
    assert "no readable format for sched:sched_switch" in perch.run("script").stderr


def test_an_architecture_that_is_not_text(perch, recording):
    recording.arch = b"\xff\xff86"
    recording.write()
    assert len(perch.lines("script")) == 10
