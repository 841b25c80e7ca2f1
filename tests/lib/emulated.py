"""Builds a program for another processor, and steps through it under qemu-user."""

import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

from perfdata import Event, Recording
from support import PROGRAMS, run, wait_until


@dataclass
class Processor:
    uname: str
    qemu: str
    flags: str
    # For each of the kernel's registers that is sampled, its place among gdb's.
    registers: dict
    sp: int
    ip: int
    word: int = 8
    order: str = "little"

    def build(self, output, *words, source=PROGRAMS / "frame_shapes.c"):
        linker = "--ld-path=s390x-linux-gnu-ld" if self.uname == "s390x" else "-fuse-ld=lld"
        flags = [*self.flags.split(), "-O2", "-nostdlib", "-fno-stack-protector", linker]
        run("clang", *flags, "-Wl,--eh-frame-hdr,--build-id", *words, source, "-o", output)
        return Path(output).resolve()

    def recording(self, fields, program):
        mask = sum(1 << number for number in self.registers)
        event = Event(fields=fields, register_mask=mask if "user_regs" in fields else 0)
        recording = Recording([event], ">" if self.order == "big" else "<", arch=self.uname)
        for line in run("llvm-readelf", "-lW", program).stdout.splitlines():
            if line.split()[:1] == ["LOAD"] and " E " in line:
                offset, address, _, size = (int(word, 16) for word in line.split()[1:5])
                recording.mmap(program, address, size, offset)
        return recording


def same(count):
    return {number: number for number in range(count)}


ARM = "--target=armv7a-linux-gnueabihf " + "".join(
    f"-Wl,--defsym=__aeabi_unwind_cpp_pr{n}=0 " for n in (0, 1)
)
PROCESSORS = {
    "a32": Processor("armv7l", "arm", ARM + "-marm", same(16), 13, 15, word=4),
    "thumb": Processor("armv7l", "arm", ARM + "-mthumb", same(16), 13, 15, word=4),
    "ppc64le": Processor(
        "ppc64le", "ppc64le", "--target=powerpc64le-linux-gnu", same(33) | {36: 35}, 1, 32
    ),
    "riscv64": Processor(
        "riscv64", "riscv64", "--target=riscv64-linux-gnu -mno-relax", same(32) | {0: 32}, 2, 0
    ),
    "s390x": Processor(
        "s390x",
        "s390x",
        "--target=s390x-linux-gnu",
        {number: number + 2 for number in range(16)} | {33: 1},
        15,
        33,
        order="big",
    ),
}


@dataclass
class State:
    """The registers, by the kernel's numbers, and the stack from its pointer up."""

    processor: Processor
    registers: dict
    stack: bytes

    def load(self, address):
        offset = address - self.registers[self.processor.sp]
        data = self.stack[offset : offset + self.processor.word] if offset >= 0 else b""
        return int.from_bytes(data, self.processor.order)


class Debugger:
    """A client of gdb's remote protocol."""

    def __init__(self, connection):
        self.connection = connection

    def ask(self, question):
        self.connection.sendall(f"+${question}#{sum(question.encode()) % 256:02x}".encode())
        answer = b""
        while answer[-3:-2] != b"#":
            part = self.connection.recv(1 << 16)
            assert part
            answer += part
        return answer[answer.index(b"$") + 1 : -3].decode()

    def read(self, start, end):
        parts = (f"m{at:x},{min(1024, end - at):x}" for at in range(start, end, 1024))
        return b"".join(bytes.fromhex(self.ask(part)) for part in parts)


def single_step(processor, program):
    """The State before each instruction, up to one that traps."""
    states, size, path = [], processor.word, Path("debugger")
    with subprocess.Popen([f"qemu-{processor.qemu}", "-g", path, program]) as qemu:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                wait_until(lambda: connection.connect_ex(str(path)) == 0)
                debugger, top = Debugger(connection), None
                # Without this, QEMU's registers for powerpc and Arm are in an older layout.
                debugger.ask("qXfer:features:read:target.xml:0,100")
                while len(states) < 2 or states[-1].registers != states[-2].registers:
                    data = bytes.fromhex(debugger.ask("g"))
                    registers = {}
                    for number, place in sorted(processor.registers.items()):
                        # powerpc's condition register, before its link register, is half a word.
                        at = place * size - 4 * (processor.uname == "ppc64le" and place > 34)
                        registers[number] = int.from_bytes(data[at : at + size], processor.order)
                    top = top or registers[processor.sp] + 160
                    stack = debugger.read(registers[processor.sp], top)
                    states.append(State(processor, registers, stack + bytes(-len(stack) % 8)))
                    if debugger.ask("s")[:3] != "T05":
                        break
        finally:
            qemu.kill()
    return states
