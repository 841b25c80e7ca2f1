"""What the fuzzers start from.  usage: seeds.py FOLDER"""

import gzip
import io
import re
import struct
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import accesses
import coresight as cs
import intel_pt
import perfdata as pd
import schedstats
from emulated import PROCESSORS
from go_binary import go_binary
from jitdump import Jitdump
from synthetic import CLOCK, RUN_QUEUE, SLEEPS
from tracepoints import FORMATS, Traced

TARGETS = (Path(__file__).parents[1] / "fuzz/targets.c").read_text()
READERS = re.findall(r'"(.+)",', TARGETS.split("readers[] = {")[1].split("};")[0])
GENERAL_READERS = READERS.index("kwork report -S")


def sampled(order):
    fields = "identifier ip tid time cpu period read chain raw branches user_regs stack"
    events = [
        pd.Event("cpu-clock", fields, 1, register_mask=0x1C0),
        pd.Event("offcpu-time", fields, 2, register_mask=0x1C0),
    ]
    recording = pd.Recording(events, order)
    recording.features[pd.GROUPS] = (
        recording.pack("I", 1) + recording.string("g") + recording.pack("II", 0, 2)
    )
    accesses.start(recording)
    for time in range(1, 4):
        places = dict(ip=accesses.CODE, chain=[pd.IN_USER, accesses.CODE, accesses.CODE + time])
        state = dict(branches=[(1, 2, 0, 3)], user_regs=[8, 8, accesses.CODE], stack=bytes(16))
        recording.sample(time % 2, time=time, read=[time], raw=b"raw", **places, **state)
        recording.round()
    return recording


def waits(order):
    """Two threads and a child, which has a command line, wake each other."""
    recording = accesses.start(pd.Recording([CLOCK, SLEEPS, RUN_QUEUE], order))
    recording.fork(102, 100, time=1)
    name = recording.pack("ii", 102, 102) + pd.padded("child")
    recording.side(pd.COMM, name, 1 << 13, time=2)
    recording.side(pd.COMM, name + recording.pack("Q", 8) + b"a\0b c\0d\0", 1 << 12, time=3)
    chain = [pd.IN_USER, accesses.CODE]
    threads = [(100, 100), (100, 101), (102, 102)]
    for turn in range(6):
        (pid, tid), waker = threads[turn % 3], threads[(turn + 1) % 3]
        values = dict(pid=pid, tid=tid, ip=accesses.CODE, chain=chain, period=5)
        recording.sample(1, time=20 * turn + 10, **values)
        cause = recording.pack("IBBHiiQ2Q", 0x57414954, 2 + turn, 3, 2, *waker, 64, *chain)
        body = recording.records.pop()[8:] + cause + b"futex\0w\0"
        recording.add(pd.SAMPLE, body, pd.USER)
        recording.sample(2, time=20 * turn + 15, **values)
        recording.sample(0, time=20 * turn + 20, **values)
    return recording


def traced(*systems):
    recording = Traced([name for name in FORMATS if name.startswith(systems)])
    for moment, event in enumerate(recording.events * 2):
        layout = recording.layout(event.name)[4:]
        values = {
            name: {"text": b"/a", "comm": "a", "args": [1], "bytes": b"a"}.get(kind, 1)
            for kind, name in layout
        }
        recording.hit(event.name.split(":")[1], moment, 1, **values)
    return recording


OPERATIONS = accesses.operation(
    accesses.CODE, accesses.HEAP, origin=9, tid=100, ticks=5, physical=64
) + accesses.operation(accesses.CODE)


def instruction_traces():
    """Any code will do."""
    cpu, pt, etm = intel_pt.Cpu(), intel_pt.PtRecording(), cs.EtmRecording()
    for recording in (pt, etm):
        recording.mmap("/bin/sh", 0x200000, 0x20000)
    pt.switch_in(0, cpu.now)
    cpu.start()
    for ip in range(0x205000, 0x206000, 0x200):
        cpu.psb(ip)
        for bit in (1, 0, 1, 1):
            cpu.bit(bit)
        cpu.target(ip + 0x80)
        cpu.interrupt(ip + 0x80)
    cpu.overflow(0x205000)
    pt.trace(cpu.data)
    packets = cs.SYNC + cs.TRACE_ON + cs.address_in(0x205000, 100) + cs.timestamp(9) + cs.TAKEN * 9
    etm.trace(
        cs.frames((0x10, packets), (0x12, packets + cs.exception(cs.IRQ, 0x205000) + packets))
    )
    return [pt.as_file(), pt.as_pipe(), etm.as_file()]


def recordings():
    spe = accesses.traced()
    accesses.add_packets(spe, 0, OPERATIONS)
    loads = accesses.sampled(
        "loads",
        [(tid, 0, tid, 9, accesses.LOAD | accesses.HITM | accesses.L3) for tid in (100, 101)],
    )
    files = [
        each.as_file()
        for each in (sampled("<"), sampled(">"), spe, loads, traced("sched"), traced("lock", "kvm"))
    ]
    files += [
        traced("raw", "sys", "probe").as_pipe(),
        traced("kmem").as_file(),
        *instruction_traces(),
        waits("<").as_file(),
        waits(">").as_file(),
        sampled("<").as_pipe(pd.COMPRESSED),
    ]
    return [file + bytes([reader]) for file in files for reader in range(GENERAL_READERS)]


def kernel_activity(*systems: str) -> bytes:
    """Two tasks take turns on two CPUs, with each of these events in each turn."""
    names = [
        name for name in FORMATS if name.startswith(("sched:sched_s", "sched:sched_w", *systems))
    ]
    recording = Traced(names, fields="ip tid time id cpu period chain raw")
    for turn, (leaves, comes) in enumerate([(0, 1), (0, 2), (1, 0), (2, 1)]):
        values = dict(prev_pid=leaves, next_pid=comes, prev_state=turn, pid=3 - comes, state=turn)
        for step, name in enumerate(names):
            time, event = 100 * turn + step, name.split(":")[1]
            recording.hit(event, time, comes, turn % 2, [pd.IN_KERNEL, 8], name=b"eth0", **values)
    return recording.as_file()


ANY_BRANCH, CALL_STACK = 1 << 3, 1 << 11


def last_branches(kind: int) -> bytes:
    """Calls that outgrow a ring of four LBRs, and each thread's counts."""
    hw_index, pmu_caps, read_record = 1 << 17, 28, 8
    fields = "ip tid time period chain branches"
    recording = pd.Recording([pd.Event(fields=fields, branch_type=kind | hw_index)])
    caps = recording.string("branches") + recording.string("4")
    recording.features[pmu_caps] = recording.pack("I", 1) + caps
    accesses.start(recording)
    calls = [(accesses.CODE + 16 * n + 4, accesses.CODE + 16 * n + 16, 0, n + 1) for n in range(9)]
    for depth in 3, 6, 9, 5:
        ip = calls[depth - 1][1] + 2
        branches = dict(branches=calls[:depth][::-1][:4], hw_index=depth % 4)
        recording.sample(ip=ip, chain=[pd.IN_USER, ip], time=depth, **branches)
    recording.side(read_record, recording.pack("iiQ", 100, 100, 7), time=20)
    return recording.as_file()


class CallsWithStacks(Traced):
    """Every word of the stack, and every other argument, points into the stack."""

    STACK, SP_BIT = 0x7000, 7

    def __init__(self) -> None:
        calls = ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]
        super().__init__(calls, fields="ip tid time id cpu period raw user_regs stack")
        for event in self.events:
            event.register_mask, event.stack_size = 1 << self.SP_BIT, 168
        # write, fstat, poll, rt_sigaction, readv, select, nanosleep, connect, sendmsg, epoll_wait
        for time, number in enumerate([1, 5, 7, 13, 19, 23, 35, 42, 46, 232]):
            arguments = [self.STACK, 2] * 3 if number in (7, 35) else [3, self.STACK, 2] * 2
            self.hit("sys_enter", 2 * time, 100, id=number, args=arguments)
            self.hit("sys_exit", 2 * time + 1, 100, id=number, ret=2)

    def sample(self, event: int = 0, mode: int = pd.KERNEL, **values: Any) -> None:
        stack = self.words([self.STACK + 16, 2] * 10)
        super().sample(event, mode, user_regs=[self.STACK], stack=stack, **values)


def special_recordings() -> list[bytes]:
    """Each with only the readers that it suits."""
    counters = schedstats.as_file(schedstats.snapshot(1, 0) + schedstats.snapshot(9, 1))
    suited = [
        (kernel_activity("irq", "workqueue"), "kwork|ctf"),
        (
            kernel_activity("power", "syscalls:sys_enter_read", "syscalls:sys_exit_read"),
            "timechart|-IS",
        ),
        (counters, "sched stats"),
        (last_branches(CALL_STACK), "--threads|--stitch-lbr"),
        (last_branches(ANY_BRANCH), "--branch-history|--total-cycles"),
        (sampled(">").as_file(), "--branch-history|ctf"),
        (waits("<").as_file(), "--tasks|--mmaps|ctf"),
        (CallsWithStacks().as_file(), "--contents"),
    ]
    return [
        file + bytes([number])
        for file, pattern in suited
        for number, reader in enumerate(READERS)
        if re.search(pattern, reader)
    ]


def jitdump(order):
    dump = Jitdump(order)
    dump.load(1, 0x1000, "JS:*f a.js:1", size=32, lines=[(0, b"a.js", 3), (16, b"b.js", 4)])
    dump.move(2, 0x1000, 0x2000, 0)
    return dump.data


def map_log():
    """The recorder's copy of a map, with an entry of each kind."""
    anew, stale, mid_line, unended, exited, replaced, unwatched, cut = (1 << n for n in range(8))
    entries = [
        (stale, b"1000 20 old\n"),
        (0, b"1000 20 first\n2000 40 other\n"),
        (replaced, b"1000 20 -\n3000 20 -\n"),
        (mid_line | unwatched, b""),
        (anew, b"1000 10 JS:*second\n"),
        (unended, b"ff0 30 third"),
        (cut, b""),
        (exited | mid_line, b""),
    ]
    return b"\0PERCHM1" + b"".join(
        struct.pack("<QQII", 10**9 * second, 10**9 * second + 10**6, flags, len(text)) + text
        for second, (flags, text) in enumerate(entries, 1)
    )


def archive(*more):
    members = ("perf.data", b"PERF"), ("app/ab/elf", b"ELF"), *more
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, data in members:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        end = tar.offset + 2 * tarfile.BLOCKSIZE
    return content.getvalue()[:end]


CFI_FLAGS = "-Wl,--eh-frame-hdr", "-Wl,--no-eh-frame-hdr", "-DFOR_DEBUGGER"


def cfi_binary(flag):
    """A tiny program that is mostly CFI."""
    source = Path(__file__).parents[1] / "programs/every_cfi.S"
    with tempfile.TemporaryDirectory() as folder:
        small = ["-nostdlib", "-static", "-Wl,-n,--build-id=none,-x"]
        subprocess.run(["gcc", *small, flag, source, "-o", f"{folder}/app"], check=True)
        return Path(folder, "app").read_bytes()


def arm_binary():
    """Thumb code with .ARM.exidx and .ARM.extab."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-static", "-funwind-tables", "-Wl,-n,-e,large_frame"]
        return PROCESSORS["thumb"].build(f"{folder}/app", *flags).read_bytes()


def texts(lines):
    return [line.strip().encode() for line in lines.splitlines()]


SEEDS = {
    "recording": recordings,
    "recording/special": special_recordings,
    "events": lambda: texts(
        """{cycles,instructions:u}:S,r1a:kpp,L1-dcache-load-misses
        software/config=1,name='a b',period=9/u,mem:0x1000/8:rw,duration_time
        cpu-clock/call-graph=dwarf,stack-size=64/,sched:sched_switch"""
    ),
    "metric": lambda: texts(
        r"""max(a, 1e3) / (b - 2 * a) if #smt_on > 0 else d_ratio(a, cpu@b\,c\=1@)
        has_event(a) | b & !a ^ source_count(a) % -3"""
    ),
    "probe": lambda: texts(
        """group:name=main@a.c:12 x=p->y.z[1]:string $retval
        a::operator++4%return
        %libc:setjmp
        a.c;x = *"""
    ),
    "jitdump": lambda: [jitdump("<"), jitdump(">")],
    "jit-map": lambda: [b"0x1000 20 _ZN1a1bEv\r\n1010 ffff LazyCompile:*f a.js:1\n", map_log()],
    "expression": lambda: [
        bytes.fromhex(code) for code in ("7100 06 31 1b 12 280100 1f 2302", "0a0100 920100 9402 22")
    ],
    "binary": lambda: [go_binary(), arm_binary(), *map(cfi_binary, CFI_FLAGS)],
    "spe": lambda: [OPERATIONS],
    "archive": lambda: [
        archive(("long" * 30 + "/cd/elf", b"")),
        archive(("perch.sums", b"00 absent/elf\n00 ab/elf\n00 perf.data\n")),
        gzip.compress(archive(), mtime=0),
    ],
    "config": lambda: [
        b'# x\n[a]\n\tb = "c;" \\\n d # e\n[f "g"] h\r\n\0' + setting
        for setting in (b"a.b\0new", b"a.other\0 x;", b"f.g.h\0", b'new.key\0"\n')
    ],
}


def write(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (folder / str(number)).write_bytes(seed)
    return sorted(folder.iterdir())


if __name__ == "__main__":
    for name in SEEDS:
        write(name, Path(sys.argv[1], name))
