"""The instructions that an x86-64 program ran, found by single-stepping it."""

import struct
from dataclasses import dataclass
from functools import cache

import support

PREFIXES = bytes([0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65, 0x66, 0x67, 0xF2, 0xF3, *range(0x40, 0x50)])
CALLS = ("call", "indirect call")


@cache
def classify(code):
    """An instruction's kind; and its size, if it is a branch whose size matters."""
    rest = code.lstrip(PREFIXES)
    prefixes = len(code) - len(rest)
    if 0x70 <= rest[0] < 0x80 or 0xE0 <= rest[0] < 0xE4:
        return "conditional", prefixes + 2
    if rest[0] == 0x0F and 0x80 <= rest[1] < 0x90:
        return "conditional", prefixes + 6
    if rest[:2] == b"\x0f\x05":
        return "syscall", 2
    if rest[0] == 0xFF and rest[1] >> 3 & 7 in (2, 4):
        return "indirect call" if rest[1] >> 3 & 7 == 2 else "indirect jump", 0
    kinds = {0xE8: "call", 0xE9: "jump", 0xEB: "jump", 0xC2: "return", 0xC3: "return"}
    return kinds.get(rest[0], "other"), 0


@dataclass
class Step:
    ip: int
    sp: int
    code: bytes
    kind: str  # or "signal": it was about to run, but did not
    size: int
    next: int = 0

    @property
    def is_taken(self):
        return self.kind != "other" and (
            self.kind != "conditional" or self.next != self.ip + self.size
        )


@dataclass
class Run:
    steps: list
    mappings: list  # of code: (path, start, size, offset)

    def add_mappings(self, recording, **options):
        for mapping in self.mappings:
            recording.mmap(*mapping, **options)


def single_step(stepper, program, *arguments):
    """Runs a program under `stepper`, which is step_through.c built, in the stepper's folder."""
    steps_path, maps_path = stepper.parent / "steps", stepper.parent / "maps"
    support.run(stepper, steps_path, maps_path, program, *arguments, timeout=600)
    steps = []
    for ip, sp, code, is_interrupted in struct.iter_unpack("QQ15s?", steps_path.read_bytes()):
        kind, size = ("signal", 0) if is_interrupted else classify(code)
        # Each repetition of a string instruction is a step.
        if not (steps and steps[-1].ip == ip and steps[-1].kind == "other"):
            steps.append(Step(ip, sp, code, kind, size))
    for step, following in zip(steps, steps[1:]):
        step.next = following.ip
    mappings = []
    for line in maps_path.read_text().splitlines():
        addresses, protection, offset, _, _, *path = line.split(maxsplit=5)
        start, end = (int(address, 16) for address in addresses.split("-"))
        if protection == "r-xp":
            mappings.append((path[0], start, end - start, int(offset, 16)))
    return Run(steps, mappings)
