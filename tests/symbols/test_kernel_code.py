"""Modules, BPF programs and trampolines, in made-up recordings."""

from pathlib import Path

import pytest

import perfdata as pd
from machines import write_tree

TEXT, MODULES = 0xFFFFFFFF9A000000, 0xFFFFFFFFC0000000
KERNEL_ID, MODULE_ID = "ab" * 20, "cd" * 20
UNKNOWN = ("[unknown]", "[unknown]")


class Kernel(pd.Recording):
    """Its addresses are from the start of the modules' area."""

    def __init__(self):
        super().__init__()
        self.mmap("[kernel.kallsyms]_stext", TEXT, 1 << 24, TEXT, -1, 0, KERNEL_ID, pd.KERNEL)

    def module(self, name, start, size, time=0, build_id=""):
        path = f"/lib/modules/{name}.ko.zst"
        self.mmap(path, MODULES + start, size, 0, -1, time, build_id, pd.KERNEL)

    def ksymbol(self, name, start, size, time=0, is_gone=False):
        body = self.pack("QIHH", MODULES + start, size, 1, is_gone) + pd.padded(name)
        self.side(pd.KSYMBOL, body, time=time)

    def names(self, perch, hits, *words):
        """(function, binary) for each (time, address)."""
        for time, address in hits:
            self.sample(mode=pd.KERNEL, ip=MODULES + address, time=time)
        self.write()
        lines = map(str.split, perch.lines("script", "-F", "ip,sym,dso", *words))
        return [(name, binary.strip("()")) for _, name, binary in lines]


def listing(*symbols):
    return "".join(f"{MODULES + at:x} t {name}\t[{module}]\n" for at, name, module in symbols)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_module_ends_where_the_next_starts(perch, order):
    modules = [("ext4", 0, 0x9000), ("jbd2", 0x3000, 0x8000), ("snd-hda", 0x6000, 0x1000)]
    symbols = [(0, "a", "ext4"), (0x3000, "b", "jbd2"), (0x6000, "c", "snd_hda")]
    Path("list").write_text(listing(*symbols))
    recording = Kernel()
    for index in order:
        recording.module(*modules[index])
    names = recording.names(perch, [(1, 0x10), (2, 0x3010), (3, 0x6010)], "--kallsyms", "list")
    assert names == [("a", "[ext4]"), ("b", "[jbd2]"), ("c", "[snd_hda]")]
    assert sorted(perch.lines("report", "-F", "dso")) == ["[ext4]", "[jbd2]", "[snd_hda]"]


def test_a_modules_last_function_does_not_reach_into_other_code(perch):
    Path("list").write_text(listing((0, "first", "ext4"), (0x800, "last", "ext4")))
    recording = Kernel()
    recording.module("ext4", 0, 0x9000)
    recording.ksymbol("bpf_prog_a", 0x4000, 0x40)
    hits = [(1, 0xFFF), (2, 0x2000), (3, 0x4000)]
    names = [name for name, _ in recording.names(perch, hits, "--kallsyms", "list")]
    assert names == ["last", "[unknown]", "bpf_prog_a"]


def test_code_has_its_name_only_while_it_is_there(perch):
    recording = Kernel()
    recording.ksymbol("bpf_prog_a", 0x40, 0x100, time=10)
    recording.ksymbol("bpf_prog_a", 0x40, 0x100, time=20, is_gone=True)
    recording.ksymbol("bpf_prog_b", 0x40, 0x40, time=30)
    recording.ksymbol("bpf_prog_a", 0x40, 0x100, time=40, is_gone=True)
    hits = [(5, 0x50), (15, 0x50), (25, 0x50), (35, 0x50), (36, 0x90), (45, 0x50)]
    a, b = ("bpf_prog_a",) * 2, ("bpf_prog_b",) * 2
    assert recording.names(perch, hits) == [UNKNOWN, a, UNKNOWN, b, UNKNOWN, b]


def test_a_program_covers_one_whose_end_was_not_recorded(perch):
    recording = Kernel()
    recording.ksymbol("bpf_prog_a", 0x80, 0x40, time=10)
    recording.ksymbol("bpf_prog_b", 0x40, 0x100, time=20)
    assert recording.names(perch, [(25, 0x90)]) == [("bpf_prog_b",) * 2]


def test_a_trampoline_does_not_have_the_page_that_it_claims(perch):
    recording = Kernel()
    recording.ksymbol("bpf_prog_earlier", 0x100, 0x40)
    recording.ksymbol("bpf_trampoline_1", 0x80, 0x1000, time=10)
    recording.ksymbol("bpf_trampoline_2", 0x2040, 0x1000, time=10)
    recording.ksymbol("bpf_prog_later", 0x20C0, 0x40, time=20)
    recording.ksymbol("bpf_trampoline_2", 0x2040, 0x1000, time=30, is_gone=True)
    hits = [(11, 0x90), (12, 0x110), (13, 0x2050), (14, 0x2800), (31, 0x2050), (32, 0x20D0)]
    assert [name for name, _ in recording.names(perch, hits)] == [
        *("bpf_trampoline_1", "bpf_prog_earlier", "bpf_trampoline_2"),
        *("[unknown]", "[unknown]", "bpf_prog_later"),
    ]


@pytest.mark.parametrize("start", [0x40, 0x1000])
def test_a_filter_right_after_a_trampoline_does_not_get_its_name(perch, start):
    recording = Kernel()
    recording.ksymbol("bpf_trampoline_1", start, 0x1000, time=10)
    names = recording.names(perch, [(11, start + 0x7F), (12, start + 0x80)])
    assert [name for name, _ in names] == ["bpf_trampoline_1", "[unknown]"]


def test_a_module_may_take_the_place_of_two_others(perch):
    recording = Kernel()
    recording.module("one", 0, 0x2000)
    recording.module("two", 0x2000, 0x2000)
    recording.ksymbol("[one]", 0, 0x2000, time=10, is_gone=True)
    recording.ksymbol("[two]", 0x2000, 0x2000, time=10, is_gone=True)
    recording.module("large", 0, 0x4000, time=20)
    names = recording.names(perch, [(5, 0x2010), (15, 0x2010), (25, 0x2010)])
    assert [binary for _, binary in names] == ["[two]", "[unknown]", "[large]"]


def cache(build_id, text):
    write_tree(f".debug/.build-id/{build_id[:2]}/{build_id[2:]}", {"kallsyms": text})


def test_a_modules_cached_symbols_follow_it_to_another_boot_and_machine(perch):
    anchor = f"{MODULES + 0x7000:x} A _stext\t[ext4]\n"
    cache(MODULE_ID, anchor + listing((0x7010, "first", "ext4"), (0x7100, "second", "ext4")))
    recording = Kernel()
    recording.module("ext4", 0x2000, 0x1000, build_id=MODULE_ID)
    expected = [("first", "[ext4]"), ("second", "[ext4]")]
    assert recording.names(perch, [(1, 0x2010), (2, 0x2100)]) == expected
    perch("archive", "-o", "all.tar")
    shown = perch.lines("script", "-F", "ip,sym", "-i", "all.tar", env={"PERF_BUILDID_DIR": "none"})
    assert [line.split()[1] for line in shown] == ["first", "second"]


def test_the_kernels_cached_symbols_name_nothing_outside_it(perch):
    """The cached symbols are of the first boot that was recorded."""
    earlier = listing((0, "stale", "ext4"), (0x4000, "bpf_prog_stale", "bpf"))
    cache(KERNEL_ID, "ffffffff81000000 T _stext\nffffffff81000100 t schedule\n" + earlier)
    recording = Kernel()
    recording.module("ext4", 0, 0x1000, build_id=MODULE_ID)
    hits = [(1, TEXT - MODULES + 0x110), (2, 0x10), (3, 0x4000)]
    assert [name for name, _ in recording.names(perch, hits)] == ["schedule", *UNKNOWN]


@pytest.mark.parametrize("event, is_asked", [("cpu-clock", True), ("cpu-clock:u", False)])
def test_ksymbol_records_are_asked_for_with_the_kernel(perch, event, is_asked):
    perch("record", "-e", event, "true")
    assert ("ksymbol: 1" in perch("evlist", "-v")) == is_asked


def test_before_linux_6_4_a_modules_last_function_reaches_to_its_end(perch):
    Path("list").write_text(listing((0, "first", "curve"), (0x800, "last", "curve")))
    recording = Kernel()
    recording.features[pd.RELEASE] = recording.string("6.1.0-13-amd64")
    recording.module("curve", 0, 0x9000)
    assert recording.names(perch, [(1, 0x4800)], "--kallsyms", "list") == [("last", "[curve]")]
