"""Stacks, counts, system calls, probes and code on s390x, ppc64le, 32-bit Arm and riscv64."""

import json
import re

import pytest

import hard_stacks
from guest import in_leaf
from support import PROGRAMS, content, marked_line, share

CHAIN = PROGRAMS / "chain.c"
CALLS = "^leaf;middle;outer;main;"
INLINED = r"core \(inlined\);shell \(inlined\);"
# On ppc64le, _start jumps to the C library and leaves no frame.
WHOLE = r"(_start|_dl_start_user|__libc_start_main[^;]*);$"
# What makes the kernel's own chains whole. Those of s390x have no user frames before Linux 6.7.
FRAME_POINTERS = {
    "ppc64le": "-fno-omit-frame-pointer",
    "arm": "-marm -mapcs-frame -fno-omit-frame-pointer",
    "riscv64": "-fno-omit-frame-pointer",
}


def record(guest, call_graph, *command):
    guest("record", "-e", "cpu-clock:u", "-F", "500", "--call-graph", call_graph, *command)


def assert_same_on_host(guest, *commands):
    """The host finds the guest's debug files under its root. Frames in modules are left out, as
    only the guest has the running kernel's names for their stubs."""
    for command in commands:
        words = [*command.split(), "-i", "perf.data"]
        ours, theirs = (
            [line for line in content(text) if "/lib/modules/" not in line]
            for text in (guest.host(*words, "--symfs", guest.machine.root), guest(*words))
        )
        assert ours and ours == theirs


def test_stacks_are_whole_and_the_same_on_the_host(guest):
    # s390's kernel cannot copy a user stack until a switch is over, and emulation makes switches
    # slow. So there the program has a CPU to itself, and loads no library from the host.
    is_s390 = guest.machine.kind == "s390x"
    guest.compile("app", CHAIN, "-DMILLISECONDS=20000", *["-static"] * is_s390)
    first, second = (f"/busybox/taskset -c {cpu}" * is_s390 for cpu in (0, 1))
    guest.shell(f"cp app /tmp; {first} perch record -g {second} /tmp/app")
    stacks = guest.stacks()
    print(f"{guest.machine.kind}: {share(stacks, WHOLE):.2f}% of {len(stacks)} stacks are whole")
    assert share(stacks, WHOLE) >= 99
    assert share(stacks, "middle;outer;main;") > 50
    assert share([stack for stack in stacks if "middle;" in stack], INLINED + CALLS[1:]) > 95
    assert_same_on_host(guest, "report --dsos app -g none", "script -F +srcline")


def test_a_modules_functions_are_those_of_kallsyms(guest):
    """The guest reaches the host's files through the module 9pnet."""
    reading = "for i in $(seq 40); do echo >file; done"
    guest("record", "-e", "cpu-clock:k", "-F", "500", "--call-graph", "fp", "sh", "-c", reading)
    listed = re.findall(r"(\w+) [tT] (\S+)", guest.shell("grep -F '[9pnet]' /proc/kallsyms"))
    starts = {(int(address, 16), name) for address, name in listed}
    text = guest.host("script", "-F", "ip,sym,symoff,dso", "--no-inline")
    frames = re.findall(r"(\w+) (\S+)\+(0x\w+) \(\S*9pnet(?:\.ko\S*|\])\)", text)
    found = {(int(address, 16) - int(offset, 16), name) for address, name, offset in frames}
    assert found and found <= starts


# Only there does every call from a module to the kernel go through a stub.
@pytest.mark.only("ppc64le")
def test_a_modules_stubs_are_not_part_of_its_last_function(guest):
    writing = "for i in $(seq 400); do echo >file; done"
    guest("record", "-e", "cpu-clock:k", "-F", "2000", "sh", "-c", writing)
    names = guest("script", "-F", "ip,sym").split()
    assert ".stubs" in names and "cleanup_module" not in names


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-g0 -funwind-tables"])
def test_the_host_unwinds_stack_copies(guest, flags):
    guest.compile("app", CHAIN, "-DMILLISECONDS=1500", *flags.split())
    record(guest, "dwarf,4096", "./app")
    assert share(in_leaf(guest.host), CALLS + ".*" + WHOLE) == 100


def test_a_known_tree_has_its_branches_and_no_others(guest):
    guest.compile("app", PROGRAMS / "tree.c")
    record(guest, "live", "./app")
    found = {
        stack.split("main;")[0] for stack in guest.host.stacks("--no-inline") if "main;" in stack
    }
    known = {f"{leaf};first;{caller}" for leaf in ("leaf", "other") for caller in ("", "second;")}
    known |= {"leaf;second;", "leaf;descend;descend;descend;"}
    in_leaves = {stack for stack in found if stack.startswith(("leaf;", "other;"))}
    assert in_leaves <= known and len(in_leaves) >= 4


@pytest.mark.only(*FRAME_POINTERS)
def test_the_kernels_own_chains(guest):
    guest.compile("app", CHAIN, "-DMILLISECONDS=1500", *FRAME_POINTERS[guest.machine.kind].split())
    record(guest, "fp", "./app")
    # The kernel of riscv64 puts the link register in place of the first caller.
    calls = "^leaf;([^;]*;)?outer;main;" if guest.machine.kind == "riscv64" else CALLS
    assert share(in_leaf(guest.host), calls) == 100


def test_kernel_and_user_stacks_are_joined(guest):
    read_zeros = ["sh", "-c", "timeout 3 dd if=/dev/zero of=/dev/null bs=1M || true"]
    guest("record", "-e", "cpu-clock", "-F", "200", "-g", *read_zeros)
    stacks = guest.host.stacks("--no-inline", "--symfs", guest.machine.root, comm="dd")
    reading = [stack for stack in stacks if "read_zero;" in stack]
    assert share(reading, "vfs_read;.*read;.*__libc_start_call_main;") > 90


def test_hard_stacks_are_whole(guest):
    # On riscv64, glibc's unwind rules for lazy binding lead to no caller.
    hard_stacks.build(guest, "-DMILLISECONDS=1000", "-Wl,-z,now", has_frame_pointer=False)
    record(guest, "live,60000", *hard_stacks.COMMAND)
    for comm, pattern in hard_stacks.STACKS.items():
        stacks = guest.host.stacks("--no-inline", "--symfs", guest.machine.root, comm=comm)
        assert share(stacks, pattern) > 85, comm
        assert not [stack for stack in stacks if "[truncated]" in stack], comm


# The other kernels overwrite a system call's first argument, which is the lock's address.
@pytest.mark.only("ppc64le", "arm")
def test_a_lock_has_its_name_and_its_holder(guest):
    guest.compile("planted", PROGRAMS / "planted.c")
    guest("run", "-F", "200", "./planted", "lock", "400")
    lock = json.loads(guest("report", "--locks", "--json"))["locks"][0]
    assert (lock["name"], lock["holders"][0]["stack"][0]["function"]) == ("ledger.lock", "post")
    assert "futex" in guest("report", "--wall", "--sort", "syscall", "-g", "none")
    assert_same_on_host(guest, "report --locks --json")


def test_counts(guest):
    guest.compile("known", PROGRAMS / "known.c")
    calls, fourths = "syscalls:sys_enter_getppid", "syscalls:sys_enter_getpgid"
    counts = guest.counts("-e", f"{{{calls},{fourths}}},task-clock", "./known", "1000")
    assert (counts[calls], counts[fourths]) == (1000, 250) and counts["task-clock"] > 0
    assert guest.counts("true")["page-faults"] > 10


def test_system_calls_have_their_names_and_arguments(guest):
    guest.compile("calls", PROGRAMS / "calls.c", "-pthread")
    text = guest.run("trace", "./calls", "files").stderr
    # Only there can a kprobe fetch a function's arguments.
    written = '"hello"' if guest.machine.kind == "s390x" else r"0x\w+"
    calls = [
        r"openat\(dfd: CWD, filename: \S+, flags: CREAT\|TRUNC\|WRONLY, "
        r"mode: IRUSR\|IWUSR\|IRGRP\) += 3",
        rf"write\(fd: 3\S*, buf: {written}, count: 5\) += 5",
        r"lseek\(fd: 3\S*, offset: -2, whence: END\) += 3|_llseek\(fd: 3",
        r"close\(fd: 3\) += -1 EBADF",
    ]
    if guest.machine.kind != "s390x":  # whose mmap has its arguments in memory
        calls += [r"mmap2?\(.*12288, prot: READ\|WRITE, flags: PRIVATE\|ANONYMOUS, fd: -1"]
    if guest.machine.kind != "riscv64":  # whose kernel refuses the kprobe that captures paths
        calls += [r'openat\(dfd: CWD, filename: "made']
    for call in calls:
        assert re.search(call, text), call


def test_probes_have_arguments_and_results(guest):
    # The host's sys/sdt.h suits every architecture. The kernel cannot probe Thumb code.
    flags = ["-idirafter/usr/include/x86_64-linux-gnu"] + ["-marm"] * (guest.machine.kind == "arm")
    guest.compile("app", PROGRAMS / "probed.c", *flags)
    if guest.machine.kind == "s390x":
        point = f"{marked_line('probed.c', 'done')} calls"
        assert "from a wrong address" in guest.refusal("probe", "-x", "./app", "-D", point)
        guest.compile("app", PROGRAMS / "probed.c", *flags, "-no-pie")
    specs = [
        "weigh bonus item->id item->owner:string item->high item->grid[1][2]",
        "weigh%return $retval:s32",
        "add on_stack",
        f"{marked_line('probed.c', 'done')} calls",
    ]
    text = guest.run("trace", *(f"--probe={spec}" for spec in specs), "./app").stderr
    item = 'id: 41, owner_string: "alice", high: 99, grid: -6'
    expected = []
    for bonus in 1, 2, 3:
        expected += [
            f"weigh(bonus: {bonus}, {item})",
            f"weigh_1(calls: {1000 + bonus})",
            f"weigh__return(arg1: {143 + bonus})",
        ]
    expected += ["add(on_stack: 77)"]
    found = re.findall(r"(?m)^ *[\d.]+ \S+ \w+:(.*)", text)
    assert found == expected


def test_annotation_has_instructions_source_and_calls(guest):
    guest.compile("app", CHAIN, "-DMILLISECONDS=300")
    record(guest, "live", "./app")
    objdump = f"{guest.machine.facts['triplet']}-objdump"
    for text in guest("annotate", "leaf"), guest.host("annotate", "--objdump", objdump, "leaf"):
        shares = re.findall(r"(?m)^ +([\d.]+) : +\w+: +\w", text)
        assert sum(map(float, shares)) == pytest.approx(100, abs=0.5)
        assert "SPIN(MILLISECONDS)" in text
        assert re.search(r"<cpu_milliseconds[^>]*> →", text) and re.search(r"<leaf\+\w+> ↑", text)
