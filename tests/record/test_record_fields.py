"""What record puts into samples and beside them."""

import os
import re
from pathlib import Path

import pytest

from machines import attrs
from support import EACH_CALL, EACH_FOURTH, content, run, symbols, x86_only


@pytest.mark.parametrize(
    "options, field, expected",
    [
        ("-b", "branch_sample_type", "ANY"),
        ("-j any_call,u,save_type", "branch_sample_type", "USER|ANY_CALL|TYPE_SAVE"),
        ("-j k", "branch_sample_type", "KERNEL|ANY"),
        ("--call-graph lbr", "branch_sample_type", "USER|CALL_STACK|NO_FLAGS|NO_CYCLES|HW_INDEX"),
        ("--call-graph lbr -g", "sample_type", "IP|TID|TIME|CALLCHAIN|PERIOD|BRANCH_STACK"),
        ("-c 9 -P --no-timestamp", "sample_type", "IP|TID|PERIOD"),
        ("-g --user-callchains", "exclude_callchain_kernel", "1"),
        ("--all-kernel", "exclude_user", "1"),
    ],
)
def test_what_the_kernel_is_asked_for(perch, options, field, expected):
    log = perch.run("record", "--dry-run", "-v", "-e", "cycles", *options.split(), "true").stderr
    assert attrs(log)[0][2][field] == expected


def test_data_addresses(perch, perf, known):
    address = symbols(known)["written"]
    options = ["-d", "--phys-data", "--data-page-size", "--code-page-size", "-W", "-R", "-T"]
    perch("record", "-e", f"mem:{address:#x}:wu", *options, known, 20)
    lines = content(perf("script", "-F", "addr,phys_addr,data_page_size,weight,cpu"))
    assert len(lines) == 20
    for line in lines:
        _, virtual, _, physical, page = line.split()
        assert int(virtual, 16) == address and page == f"{os.sysconf('SC_PAGESIZE') >> 10}K"
        assert int(physical, 16) > 0 and (int(physical, 16) - address) % 4096 == 0
    assert perch.lines("script", "-F", "addr") == [f"{address:x}"] * 20
    assert "rw-p" in perch("script", "--show-mmap-events")


@x86_only
@pytest.mark.parametrize("option, field", [("--user-regs=IP,sp", "uregs"), ("-Iip,SP", "iregs")])
def test_registers(perch, perf, known, option, field):
    address = symbols(known)["called"]
    perch("record", "-e", f"mem:{address:#x}:x", option, known, 3)
    lines = perch.lines("script", "-F", field)
    assert len(lines) == 3 and all(
        re.fullmatch(f"ABI:2 SP:0x\\w+ IP:{address:#x}", line) for line in lines
    )
    assert lines == content(perf("script", "-F", field))


def test_only_the_recorder_has_the_priority(perch):
    if run("chrt", "-f", "5", "true", status=(0, 1)).returncode:
        pytest.skip("real-time priorities are not allowed here")
    policies = perch("record", "-r", "5", "sh", "-c", "chrt -p $PPID; chrt -p $$")
    assert re.findall(r"policy: (\w+)", policies) == ["SCHED_FIFO", "SCHED_OTHER"]


def test_switches_and_namespaces(perch, perf):
    perch("record", "--switch-events", "--namespaces", "unshare", "-u", "sleep", "0.01")
    for script in (perch, perf):
        text = script("script", "--show-switch-events", "--show-namespace-events")
        assert "SWITCH OUT" in text and "SWITCH IN" in text and "PERF_RECORD_NAMESPACES" in text


def test_a_delay_leaves_out_samples_but_not_mappings(perch, known):
    os.mkfifo("orders")
    os.mkfifo("replies")
    script = f"{known} 4; echo enable >orders; read reply <replies; {known} 40; (:)"
    options = [
        "-D",
        "-1",
        "--control",
        "fifo:orders,replies",
        "-e",
        EACH_FOURTH,
        "-e",
        "faults/period=1/u",
    ]
    result = perch.run("record", *options, "sh", "-c", script)
    assert perch("script").count("getpgid") == 10 and result.stderr.count("\n") == 1
    assert "/usr/bin/dash" in perch("script", "--comms", "sh")


def test_orders_end_with_a_newline_or_a_nul_or_nothing(perch):
    os.mkfifo("orders")
    os.mkfifo("replies")
    script = r"printf 'one\0\n two \n\0three' >orders; head -c 15 <replies >acks"
    result = perch.run("record", "--control", "fifo:orders,replies", "sh", "-c", script)
    assert re.findall("unknown command '(.*?)'", result.stderr) == ["one", "two", "three"]
    assert Path("acks").read_bytes() == 3 * b"ack\n\0"


def test_a_flood_of_samples_does_not_crowd_out_mappings(perch, known):
    # The recorder is stopped, so the ring of samples is full when the next program starts.
    script = f"kill -STOP $PPID; {known} 5000; cp {known} late; ./late 4; kill -CONT $PPID"
    result = perch.run("record", "-m", "1", "-e", EACH_CALL, "sh", "-c", script)
    assert "samples were lost" in result.stderr and "mappings" not in result.stderr
    assert re.search(r"MMAP2.*/late", perch("script", "--show-mmap-events"))


def test_lost_mappings_are_told_apart_from_lost_samples(perch):
    script = "kill -STOP $PPID; for i in $(seq 700); do /bin/true; done; kill -CONT $PPID"
    result = perch.run("record", "-e", "dummy", "taskset", "-c", "0", "sh", "-c", script)
    lost = re.search(r"\d+ records of mappings and threads were lost", result.stderr)[0]
    assert "samples were lost" not in result.stderr and lost in perch.run("script").stderr


def test_records_that_wrap_are_whole(perch, known):
    # A sample's size does not divide the ring's, and the workload waits for each few to be drained.
    script = f"for i in $(seq 60); do {known} 24; sleep 0.005; done"
    result = perch.run("record", "-m", "1", "--no-buffering", "-e", EACH_FOURTH, "sh", "-c", script)
    lost = re.search(r"(\d+) samples? w", result.stderr)
    arguments = re.findall(r"pid: 0x(\w+)", perch("script"))
    assert len(arguments) + (int(lost[1]) if lost else 0) == 360 and len(arguments) > 100
    assert {int(argument, 16) for argument in arguments} == set(range(0, 24, 4))


@pytest.mark.parametrize(
    "words, message",
    [
        ("-j any,sideways", "unknown branch filter 'sideways'"),
        ("--user-regs=?", "the registers are"),
        ("-b --call-graph lbr", "same hardware"),
        ("-e cpu-clock -b", "branch stacks"),
        ("--call-graph fp,1,2", "'2' is not supported"),
        ("--strict-freq -F 9999999", "max_sample_rate"),
        ("--switch-max-files 2", "needs --switch-output"),
        ("--switch-output=12", "not 'signal', a size"),
        ("--switch-output -o -", "not a file"),
    ],
)
def test_refusals(perch, words, message):
    assert message in perch.refusal("record", *words.split(), "true")
