"""Recording under Debian's x86-64 kernel."""

import pytest

from support import PROGRAMS, content, share

CHAIN = PROGRAMS / "chain.c"
READ_ZEROS = "dd if=/dev/zero of=/dev/null bs=1M count=500".split()


def test_a_command_is_sampled_and_read_on_both_sides(x86_64):
    x86_64.compile("app", CHAIN, "-DMILLISECONDS=500")
    x86_64.record("--call-graph", "dwarf", "./app")
    whole = "^leaf;middle;outer;main;.*_start;$"
    assert share(x86_64.stacks("--no-inline"), whole) > 70
    assert share(x86_64.host.stacks("--no-inline"), whole) > 70


def test_a_tracepoint_is_recorded_as_perf_reads_it(x86_64):
    x86_64("record", "-e", "syscalls:sys_enter_exit_group", "sh", "-c", "(exit 5); (exit 6); :")
    traces = x86_64.lines("script", "-F", "trace")
    assert traces == [f"error_code: {status:#010x}" for status in (5, 6, 0)]
    assert traces == content(x86_64.shell("unshare -m perf script -F trace"))


def test_kernel_functions_are_named_on_both_sides(x86_64):
    x86_64("record", "-e", "cpu-clock:k", "-g", *READ_ZEROS)
    for perch in (x86_64, x86_64.host):
        assert share(perch.stacks(), "read_zero;vfs_read;ksys_read;") > 50


def test_functions_of_modules_are_named(x86_64):
    x86_64("record", "-e", "9p:9p_client_req", "-g", "mkdir", "folder")
    stacks = x86_64.stacks()
    assert sum("p9_client_mkdir_dotl;v9fs_vfs_mkdir_dotl;vfs_mkdir;" in s for s in stacks) == 1
    assert {row["keys"]["dso"] for row in x86_64.rows("--no-children", "--sort", "dso")} == {
        "[9pnet]"
    }


@pytest.mark.parametrize("paranoid, name", [(1, "page-faults"), (2, "page-faults:u")])
def test_an_ordinary_user_records_what_the_kernel_allows(x86_64, paranoid, name):
    x86_64.shell(f"sysctl kernel.perf_event_paranoid={paranoid}")
    x86_64("record", "-e", "page-faults", "true", user="alice")
    assert x86_64.lines("evlist", user="alice") == [name]


def test_an_ordinary_user_is_told_why_debian_refuses(x86_64):
    result = x86_64.run("record", "-e", "page-faults", "true", user="alice", status=1)
    assert "perf_event_paranoid" in result.stderr
