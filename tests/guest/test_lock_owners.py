"""lock's owners and cgroups, and kprobes in a module that is loaded later."""

import json

import pytest

from support import PROGRAMS

pytestmark = pytest.mark.optimised_only

PIPE = "--json -S pipe_ioctl -Y mutex"


def test_the_owner_is_the_thread_that_started_just_before_the_waiter(recent):
    recent.compile("contend", PROGRAMS / "contend.c", "-pthread")
    recent("lock", "--lock-owner", "record", "./contend", "3", "10")
    owners, waiters = (
        json.loads(recent("lock", "contention", *PIPE.split(), option))["rows"]
        for option in ("--lock-owner", "--threads")
    )
    threads = sorted((row["tid"], row["comm"]) for row in owners + waiters)
    assert [comm for _, comm in threads] == ["contend", "waiter"] * 3
    live = json.loads(recent.shell(f"perch lock contention -bo {PIPE} ./contend 2 10"))["rows"]
    assert [row["comm"] for row in live] == ["contend"] * 2


def test_cgroups(recent):
    recent.compile("contend", PROGRAMS / "contend.c", "-pthread")
    work = "./contend 1 10; echo $$ >/sys/fs/cgroup/inner/cgroup.procs; ./contend 2 10"
    text = recent.shell(
        f"""mkdir /sys/fs/cgroup/inner
        perch lock contention -ab --lock-cgroup -G inner {PIPE} sh -c '{work}'
        rmdir /sys/fs/cgroup/inner"""
    )
    assert [(row["cgroup"], row["contended"]) for row in json.loads(text)["rows"]] == [
        ("/inner", 2)
    ]


def test_a_module_that_is_not_yet_loaded(recent):
    text = recent.shell(
        """module=$(echo /lib/modules/$(uname -r)/kernel/arch/x86/kernel/cpuid.ko*)
        perch probe -m $module 'cpuid_read n=%dx:u32'
        modprobe cpuid
        perch trace -e probe:cpuid_read dd if=/dev/cpu/0/cpuid of=/dev/null bs=32 count=1 2>&1
        perch buildid-list --kernel-maps
        perch probe -d cpuid_read; rmmod cpuid"""
    )
    assert "probe:cpuid_read(n: 32)" in text and "/cpuid.ko" in text
