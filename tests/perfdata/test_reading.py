"""Every form of perf.data, on files whose contents are known."""

import os
from pathlib import Path

import pytest

import perfdata as pd
from perfdata import Event, Recording
from support import content, run

WHO = ["script", "-F", "comm,tid,event,period,ip,dso"]
orders = pytest.mark.parametrize("order", ["<", ">"], ids=["little", "big"])


def two_events(identifier="identifier", **options):
    fields = f"ip tid time period cpu {identifier}"
    recording = Recording([Event("one", fields, id=1), Event("two", fields, id=2)], **options)
    recording.comm("app")
    recording.mmap("/bin/app", 0x1000, 0x1000)
    for i in range(40):
        recording.sample(i % 2, ip=0x1000 + i, tid=100 + i // 39, time=1 + i, period=5)
    return recording


TWO_EVENTS = [f"app 100 5 {('one', 'two')[i % 2]}: {0x1000 + i:x} (/bin/app)" for i in range(39)]
TWO_EVENTS += [":101 101 5 two: 1027 (/bin/app)"]


@pytest.mark.parametrize(
    "kind, flags, precision, name",
    [
        (0, "exclude_guest", 0, "cycles:H"),
        (0, "", 0, "cycles:HG"),
        (0, "exclude_guest exclude_kernel", 0, "cycles:uhH"),
        (0, "", 2, "cycles:pp"),
        (1, "exclude_guest", 0, "cpu-clock"),
    ],
)
def test_an_event_without_a_name_is_named_for_what_it_counts(perch, kind, flags, precision, name):
    recording = Recording([Event("", type=kind, flags=flags, precision=precision)])
    recording.sample()
    assert perch.lines("script", "-F", "event", "-i", "-", input=recording.as_pipe()) == [
        f"{name}:"
    ]


@orders
@pytest.mark.parametrize("compression", [None, pd.COMPRESSED, pd.COMPRESSED2])
def test_every_form_gives_the_same_samples(perch, order, compression):
    recording = two_events(order=order)
    Path("file").write_bytes(recording.as_file(compression=compression))
    Path("pipe").write_bytes(recording.as_pipe(compression))
    os.mkdir("folder")
    recording.features[24] = recording.words([1])
    Path("folder/data").write_bytes(recording.as_file(recording.records[:1]))
    # The mapping is in the last file, and governs samples in the one before.
    for number, records in enumerate([recording.records[2::2], recording.records[1::2]]):
        Path(f"folder/data.{number}").write_bytes(recording.data(records, compression))

    for path in "file", "pipe", "folder":
        assert perch.lines(*WHO, "-i", path) == TWO_EVENTS, path
    assert perch.lines(*WHO, input=Path("pipe").read_bytes()) == TWO_EVENTS
    with open("file") as redirected:
        assert perch.lines(*WHO, "-i", "-", stdin=redirected) == TWO_EVENTS


@orders
@pytest.mark.optimised_only
def test_perf_reads_the_made_up_files_the_same_way(perch, perf, order):
    recording = two_events(order=order)
    # By this feature's bit, perf tells how wide a big-endian writer's longs were.
    recording.features[pd.HOSTNAME] = recording.string("host")
    recording.write()
    assert content(perf(*WHO)) == perch.lines(*WHO) == TWO_EVENTS


@pytest.mark.parametrize("size", [64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 200])
def test_every_attr_size(perch, size):
    recording = two_events("id", attr_size=size)
    assert perch.lines(*WHO, "-i", recording.write()) == TWO_EVENTS
    assert perch.lines(*WHO, input=recording.as_pipe()) == TWO_EVENTS


@orders
def test_attr_flags_name_an_unnamed_event(perch, order):
    event = Event(None, type=0, config=1, flags="sample_id_all exclude_kernel", precision=2)
    recording = Recording([event], order)
    recording.sample()
    assert perch("evlist", "-i", recording.write()) == "instructions:uhpp\n"


@orders
def test_every_sample_field(perch, order):
    fields = " ".join(name for name in pd.SAMPLE_BITS if name not in ("weight", "read"))
    event = Event(fields=fields, branch_type=1 << 17 | 1 << 19, register_mask=0b101)
    recording = Recording([event], order)
    recording.sample(
        **dict(ip=0x10, pid=7, tid=8, time=9_000_000_001, addr=0xAD, cpu=3, period=4, chain=[1, 2]),
        **dict(raw=b"abcde", branches=[(0xA, 0xB, True, 300), (0xC, 0xD, False, 1)]),
        **dict(user_regs=[1, 2], stack=bytes(16), weight_struct=3 << 48 | 2 << 32 | 1),
        **dict(data_src=0x10268100142, intr_regs=[5, 6], phys_addr=0xF00, cgroup=9),
        **dict(data_page_size=2 << 20, code_page_size=4096, aux=bytes(8)),
    )
    shown = "pid,tid,cpu,time,period,addr,data_src,weight,ins_lat,retire_lat,ip,iregs,uregs,"
    shown += "brstack,phys_addr,data_page_size,code_page_size"
    assert perch.lines("script", "--ns", "-G", "-F", shown, "-i", recording.write()) == [
        "7/8 [003] 9.000000001: 4 ad 10268100142"
        " |OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A 1 2 3 10"
        " ABI:2 AX:0x5 CX:0x6 ABI:2 AX:0x1 CX:0x2 0xa/0xb/M/-/-/300/ 0xc/0xd/P/-/-/1/ f00 2M 4K"
    ]


def test_a_sample_without_a_period_has_its_events(perch):
    recording = Recording([Event(fields="ip", period=1234, flags="")])
    recording.sample()
    assert perch.lines("script", "-F", "period", "-i", recording.write()) == ["1234"]


@orders
def test_group_reads_become_differences(perch, order):
    def member(name, id):
        return Event(
            name, "ip tid time id read", id, read_format=4 | 8, flags="sample_id_all inherit"
        )

    recording = Recording([member("leader", 1), member("member", 2)], order)
    # Out of order in the file, and with a second thread whose counters start afresh.
    recording.sample(time=3, read=[2, 30, 1, 7, 2])
    recording.sample(time=1, read=[2, 10, 1, 7, 2])
    recording.sample(time=4, tid=101, read=[2, 50, 1, 9, 2])
    assert perch.lines("script", "-F", "period,event", "-i", recording.write()) == [
        "10 leader:",
        "7 member:",
        "20 leader:",
        "50 leader:",
        "9 member:",
    ]
    assert perch.lines("report", "-F", "period") == ["80", "16"]
    assert perch.lines("report", "--stats")[-2:] == ["member stats:", "SAMPLE events: 2"]


def test_deferred_chains_are_joined_to_their_samples(perch):
    recording = Recording([Event(fields="ip tid time chain", flags="sample_id_all defer")])
    for time, cookie in (1, 55), (2, 55), (3, 66):
        recording.sample(mode=pd.KERNEL, time=time, chain=[pd.IN_KERNEL, time, pd.DEFERRED, cookie])
        recording.round()
    recording.side(pd.DEFERRED_CHAIN, recording.words([55, 2, 0xA, 0xB]), time=4)
    assert perch("script", "-F", "ip", "-i", recording.write()).split() == list("1ab2ab3")


@pytest.mark.parametrize("command", [["script", "-F", "ip,dso"], ["report", "-F", "dso"]])
def test_a_sample_waits_for_a_mapping_from_the_next_round(perch, command):
    recording = Recording()
    recording.sample(ip=0x1000, time=20)
    recording.round()
    recording.mmap("/late", 0x1000, 0x1000, time=10)
    recording.round()
    assert "late" in perch(*command, input=recording.as_pipe())


def test_mappings_and_names_are_those_of_the_moment(perch):
    recording = Recording()
    recording.comm("parent")
    recording.mmap("/old", 0x1000, 0x3000, time=1)
    recording.fork(200, 100, time=10)
    recording.mmap("/new", 0x2000, 0x1000, time=20)
    recording.comm("renamed", time=20)
    recording.fork(200, 100, time=40)  # the pid is used again
    for pid, time, ip in (100, 5, 0x2000), (100, 25, 0x2000), (100, 26, 0x3000), (200, 30, 0x2000):
        recording.sample(pid=pid, time=time, ip=ip)
    recording.sample(pid=200, time=50, ip=0x2000)
    assert perch.lines("script", "-F", "comm,ip,dsoff", "-i", recording.write()) == [
        "parent 2000 (/old+0x1000)",
        "renamed 2000 (/new+0x0)",
        "renamed 3000 (/old+0x2000)",
        "parent 2000 (/old+0x1000)",
        "renamed 2000 (/new+0x0)",
    ]


def test_without_times_the_order_is_the_files(perch):
    recording = Recording([Event(fields="ip tid", flags="")])
    for name in "/first", "/second":
        recording.mmap(name, 0x1000, 0x1000)
        recording.sample(ip=0x1000)
    assert perch.lines("script", "-F", "ip,dso", "-i", recording.write()) == [
        "1000 (/first)",
        "1000 (/second)",
    ]


@pytest.mark.threaded
def test_a_large_file_without_rounds_is_read_twice(perch):
    recording = Recording([Event(fields="ip tid time raw")])
    for time in range(1200):
        recording.sample(ip=0x1000, time=10 + time, raw=bytes(60000))
    recording.mmap("/last", 0x1000, 0x1000, time=1)
    assert perch.lines("report", "-F", "sample,dso", "-i", recording.write()) == ["1200 last"]
    assert "SAMPLE events: 1200" in perch.lines("report", "--stats")


FORMAT = """name: mixed
ID: 7
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:short small;\toffset:2;\tsize:2;\tsigned:1;
\tfield:__data_loc char[] path;\toffset:4;\tsize:4;\tsigned:0;
\tfield:long big;\toffset:8;\tsize:LONG;\tsigned:1;

print fmt: "small=%03d path=%-6s| big=%ld bits=%s kind=%s", REC->small, __get_str(path), REC->big, \
__print_flags(REC->big & 7, "|", { 1, "A" }, { 2, "B" }), REC->small < 0 ? "below" : "above"
"""


@orders
@pytest.mark.parametrize("long_size", [4, 8])
def test_tracepoints_are_decoded_by_the_recorded_format(perch, order, long_size):
    recording = Recording([Event(None, "ip tid time raw", type=2, config=7)], order)
    recording.set_tracepoints({"demo": [FORMAT.replace("LONG", str(long_size))]}, long_size)
    big = recording.pack("q" if long_size == 8 else "i", -1).ljust(8, b"\0")
    recording.sample(raw=recording.pack("HhI", 7, -2, 4 << 16 | 16) + big + b"a\nb\0")
    recording.sample(raw=recording.pack("HhI", 7, -2, 4 << 16 | 999) + big)
    expected = [
        r"demo:mixed: small=-02 path=a\x0ab| big=-1 bits=A|B|0x4 kind=below",
        "demo:mixed: [the data does not fit the tracepoint's format]",
    ]
    assert perch.lines("script", "-F", "event,trace", "-i", recording.write()) == expected
    assert perch.lines("script", "-F", "event,trace", input=recording.as_pipe()) == expected


def test_what_is_skipped_is_reported(perch):
    recording = two_events()
    recording.add(pd.AUXTRACE, recording.words([24, 0, 0, 0, 0]), payload=b"\xff" * 24)
    recording.add(5000, bytes(8))
    recording.side(pd.LOST, recording.words([1, 17]), time=50)
    recording.sample(ip=0x1FFF, time=60)
    recording.features[200] = b"from the future"
    result = perch.run(*WHO, "--header", "-i", recording.write())
    assert content(result.stdout) == TWO_EVENTS + ["app 100 1 one: 1fff (/bin/app)"]
    assert "# unknown features skipped : 1" in result.stdout
    for notice in "24 bytes of hardware trace", "1 record of unknown type", "17 samples were lost":
        assert notice in result.stderr


def test_a_file_of_another_user_needs_force(perch):
    os.chown(two_events().write(), 12345, 12345)
    assert "not owned" in perch.refusal("script") and "-f" in perch.refusal("report")
    assert perch.lines(*WHO, "-f") == TWO_EVENTS


@pytest.mark.optimised_only
@pytest.mark.parametrize(
    "form", [["-o", "-"], ["--threads"], ["-z"], ["-e", "{cpu-clock,task-clock}:S"]]
)
def test_what_perf_records_is_read_as_perf_reads_it(perch, perf, form):
    workload = ["sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"]
    output = [] if "-o" in form else ["-o", "perf.data"]
    record = [
        "perf",
        "record",
        "-q",
        "--no-bpf-event",
        "-e",
        "cpu-clock",
        *form,
        *output,
        "--",
        *workload,
    ]
    Path("stdout").write_bytes(os.fsencode(run(*record).stdout))
    path = "perf.data" if output else "stdout"
    ours = perch.lines(*WHO, "-i", path)
    assert len(ours) > 20 and sorted(ours) == sorted(content(perf(*WHO, "-i", path)))
