"""Modules, BPF programs and trampolines, under a kernel that packs them among each other."""

import bisect
import re
import struct
from collections import Counter
from itertools import groupby
from pathlib import Path

import pytest

from support import content

LOADER = Path(__file__).with_name("bpf.c")
KERNEL = ["-e", "cpu-clock:k", "-F", "1000"]
FEW = 10
# Longer than the 15 letters of a program's own name.
LONG = "a_program_with_a_long_name"
HASH = """
import socket, sys, time
hasher = socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET)
hasher.bind(("hash", sys.argv[1]))
stream, _ = hasher.accept()
end = time.process_time() + 1
while time.process_time() < end:
    stream.sendall(bytes(1 << 16))
"""


@pytest.fixture
def guest(recent):
    recent.compile("bpf", LOADER)
    Path("hash.py").write_text(HASH)
    yield recent
    recent.shell("modprobe -r md4 rmd160 wp512; umount /sys/kernel/tracing || true")


def samples(perch, *words):
    """(address, function, binary) for each, in order."""
    lines = map(str.split, perch.lines("script", "-F", "ip,sym,dso", *words))
    return [(int(address, 16), name, binary.strip("()")) for address, name, binary in lines]


def functions(perch, *words):
    return Counter(re.sub("^bpf_prog_.{16}_", "", name) for _, name, _ in samples(perch, *words))


def check_against_kallsyms(guest):
    """Every sample outside the kernel's image has the name, and the module, that the list has."""
    kallsyms = guest.shell("grep -F [ /proc/kallsyms")
    listed = sorted(
        (int(words[0], 16), words[2], words[3])
        for words in map(str.split, kallsyms.splitlines())
        if len(words) == 4 and words[1] in "tT"
    )
    starts = [start for start, _, _ in listed]
    outside = [sample for sample in samples(guest.host) if sample[0] >= starts[0]]
    assert len(outside) > 10
    for address, name, binary in outside:
        start = starts[bisect.bisect(starts, address) - 1]
        owners = {symbol: owner for at, symbol, owner in listed if at == start}
        assert name in owners, f"{address:x}"
        module = "[{}]".format(Path(binary).name.split(".")[0].replace("-", "_"))
        assert owners[name] == module or (binary == name and re.match(r"\[(bpf|__)", owners[name]))


def btf_id(guest, function):
    guest.shell("cat /sys/kernel/btf/vmlinux >btf")
    btf = Path("btf").read_bytes()
    header, types, size, names = struct.unpack_from("4I", btf, 4)
    wanted = btf.index(b"\0" + function.encode() + b"\0") + 1 - header - names
    at, number = header + types, 1
    while True:
        name, info = struct.unpack_from("2I", btf, at)
        kind, members = info >> 24 & 31, info & 0xFFFF
        if (name, kind) == (wanted, 12):
            return number
        at += 12 + {1: 4, 3: 12, 14: 4, 17: 4}.get(kind, 0)
        at += members * {4: 12, 5: 12, 6: 8, 13: 8, 15: 12, 19: 12}.get(kind, 0)
        number += 1


def hashing(algorithm):
    return f"/usr/bin/python3 -IS hash.py {algorithm}"


@pytest.mark.optimised_only
def interleave_modules(guest):
    """Puts wp512's code in the hole that md4 leaves, where its tables do not fit. Returns each
    module's start and size, by /proc/modules. The kernel frees a module's init sections at a time
    of its own, which can open a lower hole, so this may take several tries."""
    guest.shell("modprobe algif_hash")
    for _ in range(5):
        guest.shell(
            """modprobe -r wp512 rmd160; sleep 1; modprobe md4; sleep 1; modprobe rmd160
            rmmod md4; sleep 1; modprobe wp512"""
        )
        lines = map(str.split, guest.shell("cat /proc/modules").splitlines())
        spans = sorted((int(words[5], 16), int(words[1])) for words in lines)
        if any(start + size > later for (start, size), (later, _) in zip(spans, spans[1:])):
            return spans
    pytest.fail(f"the kernel never interleaved two modules: {spans}")


def test_modules_do_not_overlap(guest, perf):
    said = interleave_modules(guest)
    guest("record", *KERNEL, "sh", "-c", f"{hashing('wp512')}; {hashing('rmd160')}")
    mapped = re.findall(r"-1/0: \[(\w+)\((\w+)\).*\.ko", guest.host("script", "--show-mmap-events"))
    mapped = [(int(start, 16), int(size, 16)) for start, size in mapped]
    assert [start for start, _ in mapped] == [start for start, _ in said]
    assert all(start + size <= later for (start, size), (later, _) in zip(mapped, mapped[1:]))
    check_against_kallsyms(guest)

    rows = guest.host.rows("--sort", "dso")
    ours = {row["keys"]["dso"]: row["counts"][0]["samples"] for row in rows}
    theirs = map(str.split, content(perf("report", "--stdio", "-F", "sample,dso")))
    assert ours == {binary: int(count) for count, binary in theirs}
    assert ours["[wp512]"] > FEW and ours["[rmd160]"] > FEW


def test_modules_that_come_and_go_are_named_on_another_machine(guest):
    guest.shell("modprobe algif_hash")
    script = "; ".join(
        f"""modprobe {name}; sleep 0.5; {hashing(name)}
        until [ -e .debug/lib/modules/*/kernel/crypto/{name}.*/*/kallsyms ]; do sleep 1; done
        rmmod {name}"""
        for name in ("md4", "rmd160")
    )
    guest("record", *KERNEL, "sh", "-ec", script)
    owners = [name.split("_")[0] for _, name, _ in samples(guest.host)]
    runs = groupby(owner for owner in owners if owner in ("md4", "rmd160"))
    assert [(owner, len(list(run)) > FEW) for owner, run in runs] == [
        ("md4", True),
        ("rmd160", True),
    ]


@pytest.mark.optimised_only
def test_a_module_is_named_after_it_has_moved(guest):
    guest.shell("modprobe -a algif_hash rmd160")
    guest("record", "-N", *KERNEL, *hashing("rmd160").split())
    place = guest.shell("grep ^rmd160 /proc/modules")
    guest.shell("rmmod rmd160; sleep 1; modprobe md4")
    only = ["--dsos", "[rmd160]"]
    assert set(functions(guest, *only)) == {"[unknown]"}
    guest.shell("modprobe rmd160")
    assert guest.shell("grep ^rmd160 /proc/modules") != place
    [(name, count)] = functions(guest, *only).most_common(1)
    assert name.startswith("rmd160_") and count > FEW


@pytest.mark.optimised_only
@pytest.mark.parametrize("target", [[], ["-a"]])
def test_a_program_from_before_the_recording_is_named(guest, perf, target):
    guest.shell(f"./bpf attach {LONG}")
    guest("record", *KERNEL, *target, "./bpf", "spin", "2000")
    check_against_kallsyms(guest)
    count = functions(guest.host)[f"{LONG}_inner"]
    assert count > FEW
    assert perf("script", "-F", "ip,sym").count(f"_{LONG}_inner") == count


@pytest.mark.optimised_only
def test_no_bpf_event_leaves_out_only_those_from_before(guest):
    guest.shell("./bpf attach earlier")
    guest("record", "--no-bpf-event", *KERNEL, "./bpf", "own", "1000", "later")
    assert {name for name in functions(guest.host) if name.endswith("_inner")} == {"later_inner"}


def names_in_order(guest):
    """The programs that ran, in order, and whether they were all in one of the kernel's chunks."""
    hits = [(address, name) for address, name, _ in samples(guest.host) if name.endswith("_inner")]
    addresses = [address for address, _ in hits]
    names = [name for name, _ in groupby(name.split("_")[3] for _, name in hits)]
    return names, max(addresses) - min(addresses) < 64


@pytest.mark.parametrize("target", [[], ["-a"]])
def test_programs_that_reuse_one_address(guest, target):
    guest.shell("sleep 1")
    guest("record", *KERNEL, *target, "./bpf", "own", "1000", "first", "second", "third")
    assert names_in_order(guest) == (["first", "second", "third"], True)


def test_programs_that_another_process_loads(guest):
    guest.shell(
        f"""sleep 1; holder=$(./bpf attach first)
        ./bpf spin 100000 & spinner=$!
        mkfifo /tmp/orders /tmp/replies
        control=fifo:/tmp/orders,/tmp/replies
        perch record {' '.join(KERNEL)} -o perf.data -p $spinner --control $control &
        echo ping >/tmp/orders; read -r reply </tmp/replies; sleep 1
        kill $holder; sleep 1; ./bpf attach second; sleep 1.5
        kill $spinner; wait $!; rm /tmp/orders /tmp/replies"""
    )
    assert names_in_order(guest) == (["first", "second"], True)


@pytest.mark.parametrize("is_earlier", [True, False])
def test_a_bpf_trampoline_is_named(guest, is_earlier):
    hook = f"./bpf attach hooked {btf_id(guest, '__do_sys_getppid')}"
    guest.shell(hook if is_earlier else "true")
    spin = "./bpf attach neighbour; exec ./bpf spin 2000"
    guest("record", *KERNEL, "sh", "-c", spin if is_earlier else f"{hook}; {spin}")
    check_against_kallsyms(guest)
    assert any(name.startswith("bpf_trampoline_") for name in functions(guest.host))


@pytest.mark.optimised_only
def test_ftraces_trampoline_is_named(guest):
    guest.shell(
        """mount -t tracefs none /sys/kernel/tracing; cd /sys/kernel/tracing
        echo __do_sys_getppid >set_ftrace_filter; echo function >current_tracer"""
    )
    try:
        guest("record", *KERNEL, "./bpf", "spin", "2000")
    finally:
        guest.shell("cd /sys/kernel/tracing; echo nop >current_tracer; echo >set_ftrace_filter")
    assert functions(guest.host)["ftrace_trampoline"] > 0


def test_each_file_of_a_series_names_the_programs(guest):
    guest("record", *KERNEL, "--switch-output=1s", "./bpf", "own", "3000", "lasting")
    counts = [functions(guest.host, "-i", path) for path in sorted(Path().glob("perf.data.*"))]
    assert sum(count["lasting_inner"] > FEW for count in counts) >= 2
    assert sum(count["[unknown]"] for count in counts) == 0


@pytest.mark.parametrize("options, names_earlier", [("", True), ("--no-bpf-event", False)])
def test_top_names_programs(guest, options, names_earlier):
    guest.shell("./bpf attach earlier")
    pid = guest.shell("./bpf own 100000 later >/dev/null 2>&1 & echo $!")
    words = f"-d 0.5 -E 30 -F 500 -p {pid} {options}".split()
    shown = guest.top(*words, until=r"\[k\] .*(earlier_inner|0x)")
    assert "[k]" in shown
    assert bool(re.search(r"\[k\] bpf_prog_\w{16}_earlier_inner", shown)) == names_earlier
    assert not names_earlier or "_later_inner" in shown
