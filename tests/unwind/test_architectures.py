"""A sample at every instruction of a program for another processor, whose stacks are known."""

import bisect
import re

import pytest

from emulated import PROCESSORS, single_step
from perfdata import IN_KERNEL, IN_USER, KERNEL, Event, Recording
from support import run, symbols

CALLEES = {
    "_start": "work finish",
    "work": "variable_frame large_frame variadic switches returns_early tail_calls after_tail_call",
    "variable_frame": "fill leaf_with_registers",
    "large_frame": "leaf_with_frame",
    "variadic": "bare_leaf",
    "returns_early": "by_pointer",
    "switches": "in_case",
    "tail_calls": "before_tail_call",
}
CALLERS = {callee: caller for caller, callees in CALLEES.items() for callee in callees.split()}
TABLES = ["-fasynchronous-unwind-tables"]
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


class Stepped:
    def __init__(self, perch, name, *flags):
        self.perch, self.processor = perch, PROCESSORS[name]
        self.program = self.processor.build("app", "-static", *flags)
        known = symbols("app").items()
        self.starts = sorted((at & ~1, name) for name, at in known if name in {*CALLERS, "_start"})
        self.states = single_step(self.processor, self.program)
        assert len(self.states) > 250

    def function(self, address):
        return self.starts[bisect.bisect(self.starts, (address, "~")) - 1][1]

    def true_stack(self, state):
        stack = [self.function(state.registers[self.processor.ip])]
        while stack[-1] in CALLERS:
            stack.append(CALLERS[stack[-1]])
        return stack

    def compare(self, fields, values_of):
        """Each sample's stack, and its true one. A gap is "?"."""
        recording = self.processor.recording("ip tid time " + fields, self.program)
        for time, state in enumerate(self.states, 1):
            recording.sample(ip=state.registers[self.processor.ip], time=time, **values_of(state))
        recording.write()
        # script shows offsets in the file.
        text = self.perch("script", "-F", "ip,dso", "--symfs", "/", "--no-inline")
        samples = [re.findall(r"(\w+) \(", sample) for sample in text.strip().split("\n\n")]
        assert len(samples) == len(self.states)
        for state, offsets in zip(self.states, samples):
            first, *callers = (int(offset, 16) for offset in offsets)
            base = state.registers[self.processor.ip] - first
            names = [self.function(base + at - 1) if at else "?" for at in callers]
            yield [self.function(base + first), *names], self.true_stack(state)

    def unwind(self):
        abi = 1 if self.processor.word == 4 else 2
        return self.compare(
            "user_regs stack",
            lambda state: dict(user_regs=[*state.registers.values()], stack=state.stack, abi=abi),
        )


@pytest.mark.parametrize("name", PROCESSORS)
@pytest.mark.parametrize("flags", [TABLES, NO_TABLES, [*NO_TABLES, "-g"]], ids=["eh", "none", "g"])
def test_the_stack_is_whole_at_every_instruction(perch, name, flags):
    for stack, true in Stepped(perch, name, *flags).unwind():
        assert stack == true
    # Only _start's own samples may have no sign that it is a root.
    cut = re.search(r"Stacks cut short: (\d+)", perch("report", "--symfs", "/"))
    assert not cut or int(cut[1]) < 8


@pytest.mark.parametrize("name", PROCESSORS)
def test_without_symbols_or_tables_no_frame_is_wrong(perch, name):
    stepped = Stepped(perch, name, *NO_TABLES)
    run("llvm-strip", "app")
    pairs = list(stepped.unwind())
    for stack, true in pairs:
        assert stack == true[: len(stack)]
    assert sum(stack == true for stack, true in pairs) > 0.95 * len(pairs)


def test_a_32_bit_program_on_arm64(perch):
    stepped = Stepped(perch, "thumb", *TABLES)
    stepped.processor = type(stepped.processor)(**{**vars(stepped.processor), "uname": "aarch64"})
    assert all(stack == true for stack, true in stepped.unwind())


def test_a_call_on_powerpc_needs_no_frame(perch):
    (perch.home / "a.s").write_text(
        """.globl _start
        leaf: .cfi_startproc; blr; .cfi_endproc
        frameless: .cfi_startproc; mflr 0; std 0, 16(1); .cfi_offset lr, 16; bl leaf
        ld 0, 16(1); mtlr 0; blr; .cfi_endproc
        _start: .cfi_startproc; .cfi_undefined lr; stdu 1, -32(1); bl frameless; trap; .cfi_endproc
        """
    )
    processor = PROCESSORS["ppc64le"]
    program = processor.build("app", "-static", source="a.s")
    recording = processor.recording("ip tid time user_regs stack", program)
    for state in single_step(processor, program):
        registers = [*state.registers.values()]
        recording.sample(ip=state.registers[32], time=1, user_regs=registers, stack=state.stack)
    assert "leaf;frameless;_start;" in perch.stacks("-i", recording.write(), "--symfs", "/")


def powerpc_chain(state):
    """The kernel gives the link register, then each caller's frame's slot for that."""
    chain, frame = [state.registers[32], state.registers[36]], state.load(state.registers[1])
    while frame:
        chain.append(state.load(frame + 16))
        frame = state.load(frame)
    return dict(chain=[IN_USER, *chain])


def riscv_chain(state):
    """The kernel gives the link register in place of the first record's return address."""
    chain, record = [state.registers[0], state.registers[1]], state.load(state.registers[8] - 16)
    while record and state.load(record - 8):
        chain.append(state.load(record - 8))
        record = state.load(record - 16)
    return dict(chain=[IN_USER, *chain])


def s390_chain(state):
    chain, frame = [state.registers[33]], state.load(state.registers[15])
    while frame > state.registers[15]:
        chain.append(state.load(frame + 112))
        frame = state.load(frame)
    return dict(chain=[IN_USER, *chain])


@pytest.mark.parametrize(
    "name, flag, chain_of",
    [
        ("ppc64le", "-O2", powerpc_chain),
        ("s390x", "-mbackchain", s390_chain),
        ("riscv64", "-fno-omit-frame-pointer", riscv_chain),
    ],
)
def test_the_kernels_chain_continues_a_short_copy(perch, name, flag, chain_of):
    def values_of(state):
        return dict(
            user_regs=[*state.registers.values()], stack=state.stack[:1024], **chain_of(state)
        )

    stepped = Stepped(perch, name, *TABLES, flag)
    pairs = list(stepped.compare("chain user_regs stack", values_of))
    for stack, true in pairs:
        assert callers_of_start_removed(stack) == true[: len(stack)]
    assert ["leaf_with_frame", "large_frame", "work", "_start"] in [stack for stack, _ in pairs]


def callers_of_start_removed(stack):
    return stack[: stack.index("_start") + 1] if "_start" in stack else stack


def test_the_link_register_in_powerpcs_chains(perch):
    pairs = list(Stepped(perch, "ppc64le", *TABLES).compare("chain", powerpc_chain))
    for stack, true in pairs:
        assert callers_of_start_removed(stack) in (true, [true[0], "?", *true[2:]])
    assert sum("?" in stack for stack, _ in pairs) < 0.1 * len(pairs)


def test_riscvs_chains_show_where_a_caller_is_missing(perch):
    stepped = Stepped(perch, "riscv64", *TABLES, "-fno-omit-frame-pointer")
    pairs = list(stepped.compare("chain", riscv_chain))
    for stack, true in pairs:
        stack = callers_of_start_removed(stack)
        assert all(ours in ("?", right) for ours, right in zip(stack, true)), (stack, true)
    assert sum(stack == true for stack, true in pairs) > 0.4 * len(pairs)


@pytest.mark.parametrize(
    "entries, stack",
    [
        ("leaf+8 middle+8 0 outer+8", "leaf;middle;outer;"),
        ("leaf+8 leaf+4 middle+8 outer+8", "leaf;middle;outer;"),
        ("leaf+8 0 leaf+4 outer+8", "leaf;leaf;outer;"),
        ("leaf+8 middle+8 outer+8", "leaf;middle;outer;"),
    ],
)
def test_the_link_register_in_powerpcs_kernel(perch, entries, stack):
    start = 0xC000000000000000
    at = {name: start + 0x100 * i for i, name in enumerate("_text leaf middle outer end".split())}
    (perch.home / "kallsyms").write_text("".join(f"{at[name]:x} T {name}\n" for name in at))
    parts = (entry.partition("+") for entry in entries.split())
    chain = [at.get(name, 0) + int(offset or 0) for name, _, offset in parts]
    recording = Recording([Event(fields="ip tid time chain")], arch="ppc64le")
    recording.mmap("[kernel.kallsyms]_text", start, 0x1000, start, pid=-1, mode=KERNEL)
    recording.sample(mode=KERNEL, ip=chain[0], time=1, chain=[IN_KERNEL, *chain])
    assert perch.stacks("-i", recording.write(), "--kallsyms", "kallsyms") == [stack]


@pytest.mark.parametrize(
    "name, registers",
    [
        ("thumb", {11: "fp", 15: "pc"}),
        ("ppc64le", {1: "r1", 32: "nip", 36: "link"}),
        ("riscv64", {0: "pc", 8: "s0", 18: "s2"}),
        ("s390x", {14: "R14", 17: "FP1", 33: "PC"}),
    ],
)
def test_the_recording_chooses_the_names_of_registers(perch, name, registers):
    event = Event(fields="ip tid time user_regs", register_mask=sum(1 << bit for bit in registers))
    recording = Recording([event], arch=PROCESSORS[name].uname)
    recording.sample(ip=1, time=1, user_regs=[*registers])
    words = perch("script", "-i", recording.write(), "-F", "uregs").split()
    assert words[1:] == [f"{name}:{bit:#x}" for bit, name in registers.items()]
