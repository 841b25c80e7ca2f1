"""Naming a virtual machine's code, and the kernel's mangled names."""

from pathlib import Path

import pytest

from perfdata import KERNEL, Recording

GUEST_KERNEL, GUEST_USER = 4, 5
TEXT = 0xFFFFFFFF81000000


def kallsyms(path, name):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"{TEXT:x} T _stext\n{TEXT + 16:x} T {name}\n{TEXT + 64:x} T _etext\n")


def names(perch, *words):
    return perch("script", "-F", "ip,sym", *words).split()[1::2]


@pytest.fixture
def guests(perch):
    recording = Recording()
    for pid in 100, 200, 300:
        recording.comm("qemu", pid=pid)
        recording.sample(ip=TEXT + 20, mode=GUEST_KERNEL, pid=pid, time=pid)
    recording.write()
    kallsyms("other", "in_other")
    kallsyms("roots/100/proc/kallsyms", "in_first")
    kallsyms("roots/200/proc/kallsyms", "in_second")


def test_one_list_for_all_guests(perch, guests):
    assert names(perch) == ["[unknown]"] * 3
    assert names(perch, "--guestkallsyms", "other") == ["in_other"] * 3


def test_each_guest_has_its_own_root(perch, guests):
    assert names(perch, "--guestmount", "roots") == ["in_first", "in_second", "[unknown]"]
    assert names(perch, "--guestmount", "roots", "--guestkallsyms", "other")[2] == "in_other"
    rows = perch("kvm", "--guestmount=roots", "-i", "perf.data", "report", "-s", "dso,sym")
    assert "[guest.kernel.kallsyms.200] [g] in_second" in " ".join(rows.split())


def test_a_guest_that_runs_the_code_of_its_hypervisor(perch):
    Path("tmp").mkdir()
    Path("tmp/perf-100.map").write_text("10000 10 guest_main\n")
    recording = Recording()
    recording.mmap("//anon", 0x10000, 0x1000)
    recording.sample(ip=0x10004, mode=GUEST_KERNEL, time=1)
    recording.sample(ip=0x10008, mode=GUEST_USER, time=2)
    recording.write()
    assert names(perch, "--symfs", ".") == ["[unknown]"] * 2
    assert names(perch, "--symfs", ".", "--guest-code") == ["guest_main"] * 2


@pytest.mark.parametrize("command", ["script -F ip,sym", "report", "diff perf.data perf.data"])
def test_the_kernel_is_demangled_apart(perch, command):
    kallsyms("kallsyms", "_ZN6kernel4workEv")
    recording = Recording()
    recording.mmap("[kernel.kallsyms]_stext", TEXT, 0x1000, offset=TEXT, pid=-1, mode=KERNEL)
    recording.sample(ip=TEXT + 20, mode=KERNEL, time=1)
    recording.write()
    words = [*command.split(), "--kallsyms", "kallsyms"]
    assert "kernel::work" in perch(*words)
    assert "_ZN6kernel4workEv" in perch(*words, "--no-demangle-kernel")
    assert "kernel::work" in perch(*words, "--no-demangle", "--demangle-kernel")
