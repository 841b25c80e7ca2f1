"""The shapes of recording that break profilers. Each is made whole and at a tenth of its size."""

import importlib
import random
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import FOLDER, PERCH, ROOT, best, is_stale, perf_record, warm_seconds

sys.path.append(str(ROOT / "tests/lib"))
perfdata = importlib.import_module("perfdata")

PROGRAM = FOLDER / "workload-fp"
KERNEL_PACKAGE = "linux-image-cloud-amd64-dbg"
CODE, JIT_CODE = 0x5500_0000_0000, 0x7F00_0000_0000
# No process can have this id, so its map is nobody else's.
JIT_PID = 5_000_000


def places(binary: Path, count: int) -> list[int]:
    """Addresses, each in one of a binary's functions."""
    listing = subprocess.check_output(["nm", "-S", "--defined-only", binary], text=True)
    rows = [line.split() for line in listing.splitlines()]
    spans = [(int(row[0], 16), int(row[1], 16)) for row in rows if row[2] in ("t", "T", "W")]
    return [start + 1 + random.randrange(size) for start, size in random.choices(spans, k=count)]


class Made:
    """A recording with stacks, on a clock that each record moves on."""

    def __init__(self) -> None:
        self.file: Any = perfdata.Recording([perfdata.Event(fields="ip tid time cpu period chain")])
        self.now = 0

    def tick(self) -> int:
        self.now += 1000
        return self.now

    def start(self, pid: int, name: str) -> None:
        self.file.comm(name, pid, time=self.tick())
        self.file.mmap(PROGRAM, CODE, PROGRAM.stat().st_size, pid=pid, time=self.tick())

    def sample(self, pid: int, stack: list[int], cpu: int = 0, time: int = 0) -> None:
        in_kernel = stack[0] >> 63
        chain = [perfdata.IN_KERNEL if in_kernel else perfdata.IN_USER, *stack]
        fields = (stack[0], pid, pid, time or self.tick(), cpu, 1000, len(chain), *chain)
        body = struct.pack(f"<Qii{len(fields) - 3}Q", *fields)
        self.file.add(perfdata.SAMPLE, body, perfdata.KERNEL if in_kernel else perfdata.USER)

    def end_round_every(self, records: int) -> None:
        if len(self.file.records) % records == 0:
            self.file.round()


def stacks_among(addresses: list[int], count: int, depth: int) -> list[list[int]]:
    """Each branches off an earlier one, as a program's do."""
    stacks = [random.choices(addresses, k=depth)]
    while len(stacks) < count:
        own = random.randint(1, min(depth, 8))
        stacks.append(random.choices(addresses, k=own) + random.choice(stacks)[own:])
    return stacks


def program_stacks(count: int, depth: int) -> list[list[int]]:
    return stacks_among([CODE + place for place in places(PROGRAM, 2000)], count, depth)


def vmlinux() -> Path:
    folder = FOLDER / "kernel"
    unpack = [str(ROOT / "scripts/unpack-packages"), str(folder), "amd64", "direct", KERNEL_PACKAGE]
    subprocess.run(unpack, check=True)
    return next(folder.glob("usr/lib/debug/boot/vmlinux-*"))


def big_debug(path: Path, tenths: int) -> None:
    made, text = Made(), 0xFFFFFFFF81000000
    made.file.mmap("[kernel.kallsyms]_text", text, 1 << 24, text, -1, mode=perfdata.KERNEL)
    made.file.comm("server")
    addresses = [place for place in places(vmlinux(), 500 * tenths) if 0 < place - text < 1 << 24]
    for stack in random.choices(stacks_among(addresses, 1000 * tenths, 12), k=10_000 * tenths):
        made.sample(100, stack)
        made.end_round_every(5000)
    made.file.write(path)


def processes(path: Path, tenths: int) -> None:
    made, stacks = Made(), program_stacks(2000, 8)
    made.start(100, "make")
    for pid in range(101, 101 + 10_000 * tenths):
        made.file.fork(pid, 100, time=made.tick())
        made.start(pid, f"job{pid % 50}")
        for library in range(4):
            start = JIT_CODE + (random.getrandbits(16) << 20)
            made.file.mmap(f"/lib/lib{library}.so", start, 1 << 20, pid=pid, time=made.tick())
        for stack in random.choices(stacks, k=3):
            made.sample(pid, stack)
        ending = struct.pack("<iiiiQ", pid, 100, pid, 100, made.tick())
        made.file.side(perfdata.EXIT, ending, pid=pid, time=made.now)
        if pid % 500 == 0:
            made.file.round()
    made.file.write(path)


def jit_map(tenths: int) -> Path:
    return Path(f"/tmp/perf-{JIT_PID + tenths}.map")


def jit(path: Path, tenths: int) -> None:
    made, pid, count = Made(), JIT_PID + tenths, 10_000 * tenths
    starts = range(JIT_CODE, JIT_CODE + 256 * count, 256)
    lines = (f"{start:x} 100 JS:*handler{n} app.js:{n}\n" for n, start in enumerate(starts))
    jit_map(tenths).write_text("".join(lines))
    made.file.comm("node", pid)
    made.file.mmap("//anon", JIT_CODE, 256 * count, pid=pid, protection=7)
    for stack in 3 * stacks_among([start + 16 for start in starts], count, 12):
        made.sample(pid, stack)
        made.end_round_every(5000)
    made.file.write(path)


def deep(path: Path, tenths: int) -> None:
    made = Made()
    made.start(100, "parser")
    recursion = [CODE + place for place in places(PROGRAM, 5)] * 20 * tenths
    for leaves in random.choices(program_stacks(500, 4), k=10_000):
        made.sample(100, leaves + recursion[random.randrange(5 * tenths) + 4 :])
        made.end_round_every(500)
    made.file.write(path)


def compressed(path: Path, tenths: int) -> None:
    perf_record(path.name, [*"-z -e cpu-clock -g -F 25000".split(), str(PROGRAM), str(tenths)])


def cpus(path: Path, tenths: int) -> None:
    """A round is every CPU's ring in turn, so each covers the same time."""
    made, stacks, count = Made(), program_stacks(5000, 8), 256 * tenths // 10
    for cpu in range(count):
        made.start(100 + cpu, "worker")
    for start in range(10**6, 21 * 10**6, 10**6):
        for cpu in range(count):
            for step, stack in enumerate(random.choices(stacks, k=200)):
                made.sample(100 + cpu, stack, cpu, start + 5000 * step + cpu)
        made.file.round()
    made.file.write(path)


REPORT = "report --stdio"
TASKS: dict[str, tuple[str, Callable[[Path, int], None]]] = {
    "big-debug": (REPORT, big_debug),
    "processes": (REPORT, processes),
    "jit": (REPORT, jit),
    "deep": (f"{REPORT} --max-stack 1000", deep),
    "compressed": (REPORT, compressed),
    "cpus": (REPORT, cpus),
    "script-cpus": ("script --hide-call-graph", cpus),
}


def arguments(name: str, tenths: int) -> list[str]:
    command, make = TASKS[name]
    path = FOLDER / f"{make.__name__}-{tenths}.data"
    if is_stale(path) or (make is jit and not jit_map(tenths).exists()):
        print(f"making {path.name}", file=sys.stderr)
        random.seed(1)
        make(path, tenths)
    symbols = ["--vmlinux", str(vmlinux())] if make is big_debug else []
    return [*command.split(), *symbols, "-i", str(path)]


def compare(names: list[str], perfs: list[str]) -> None:
    commands = {name: (arguments(name, 1), arguments(name, 10)) for name in names}
    print("| Shape | perf | perch | Speed-up | Memory, to perf's | Time, to a tenth's | Warm |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, (tenth, whole) in commands.items():
        small, ours = (
            best([PERCH], words) or sys.exit(f"{name} failed") for words in (tenth, whole)
        )
        theirs = best(perfs, whole)
        cells = ["gave up", f"{ours.seconds:.2f} s", "", ""]
        if theirs:
            cells[0] = f"{theirs.seconds:.2f} s"
            cells[2] = f"{theirs.seconds / ours.seconds:.1f}x"
            cells[3] = f"{ours.megabytes / theirs.megabytes:.2f}"
        cells += [f"{ours.seconds / small.seconds:.1f}", f"{warm_seconds(whole):.2f} s"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print()
