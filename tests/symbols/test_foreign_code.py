"""Names, annotation and probes in programs for other processors."""

import re

import pytest

from emulated import PROCESSORS
from support import run, symbols

LIBRARY = ["-shared", "-fPIC", "-DIMPORTS"]


def annotation(perch, name, function, *flags):
    processor = PROCESSORS[name]
    program = processor.build("app", *flags)
    recording = processor.recording("ip tid time period", program)
    recording.sample(ip=symbols("app")[function] & ~1, time=1)
    objdump = ["--objdump", "s390x-linux-gnu-objdump" if name == "s390x" else "llvm-objdump"]
    return perch("annotate", "-i", recording.write(), "--stdio", "--symfs", "/", *objdump)


@pytest.mark.parametrize("name", ["a32", "thumb", "ppc64le", "s390x"])
def test_stubs_are_named(perch, name):
    text = annotation(perch, name, "imports", *LIBRARY)
    assert re.findall(r"<(\w+)_import@plt>", text)[:2] == ["first", "second"]


def test_risc_vs_stubs_are_named(perch):
    PROCESSORS["riscv64"].build("app", *LIBRARY, "-Wl,-Bsymbolic")
    offset = re.search(r" \.plt +PROGBITS +\w+ (\w+)", run("llvm-readelf", "-S", "app").stdout)[1]
    for name, place in ("first", 32), ("second", 48):
        assert int(definition(perch, f"{name}_import@plt")[0], 16) == int(offset, 16) + place


@pytest.mark.parametrize("name", ["a32", "thumb", "ppc64le", "s390x"])
def test_calls_and_jumps_are_named(perch, name):
    text = annotation(perch, name, "work", "-static")
    assert re.search(r"<variable_frame(\+0x8)?>", text) and "<switches" in text
    # powerpc's functions end with a table.
    assert "<.text" not in text and (name == "ppc64le" or "unknown" not in text)


def test_a_risc_v_jump_is_named_and_a_label_is_no_function(perch):
    assert "<variadic+0x" in annotation(perch, "riscv64", "variadic", "-static", "-g")
    processor = PROCESSORS["riscv64"]
    (perch.home / "a.s").write_text(".globl _start\n_start: nop\n.L1: auipc a0, %pcrel_hi(_start)\n"
                                    "addi a0, a0, %pcrel_lo(.L1)\n")  # fmt: skip
    program = processor.build("labels", "-static", "-Wl,--discard-none", source="a.s")
    recording = processor.recording("ip tid time period", program)
    assert ".L1" in run("llvm-readelf", "-s", program).stdout
    recording.sample(ip=symbols(program)["_start"] + 6, time=1)
    assert (
        perch("script", "-i", recording.write(), "-F", "ip,sym", "--symfs", "/").split()[1]
        == "_start"
    )


def test_constants_among_thumb_code_are_not_instructions(perch):
    text = annotation(perch, "thumb", "imports", *LIBRARY, "-march=armv6t2", "-mno-movt")
    assert re.search(r"\.word +0x12345678", text)


def definition(perch, point):
    return perch("probe", "-x", "./app", "-D", point).split(maxsplit=1)[1].split(":", 1)[1].split()


@pytest.mark.parametrize(
    "name, register", [("a32", "r0"), ("ppc64le", "gpr3"), ("riscv64", "a0"), ("s390x", "r2")]
)
def test_arguments_have_the_kernels_names(perch, name, register):
    PROCESSORS[name].build("app", "-static", "-g")
    assert re.fullmatch(rf"flags=%{register}:x(32|64)", definition(perch, "takes_parts flags")[1])


@pytest.mark.parametrize("name, register, high", [("s390x", "r2", 22), ("ppc64le", "gpr3", 3)])
def test_bit_fields_follow_the_byte_order(perch, name, register, high):
    for version in "4", "5":
        PROCESSORS[name].build("app", "-static", f"-gdwarf-{version}", "-glldb")
        fetch = definition(perch, "takes_parts flags->high")[1]
        assert fetch == f"high=+0(%{register}):b7@{high}/32"


def test_a_probe_on_powerpc_is_at_the_local_entry_point(perch):
    PROCESSORS["ppc64le"].build("app", "-static", "-g")
    start = int(definition(perch, f"{symbols('app')['work']:#x}")[0], 16)
    for point in "work", "work%return":
        assert int(definition(perch, point)[0], 16) == start + 8
    assert int(definition(perch, "work+4")[0], 16) == start + 4


def test_thumb_code_is_not_probed(perch):
    PROCESSORS["thumb"].build("app", "-static", "-g")
    assert "Thumb" in perch.refusal("probe", "-x", "./app", "-D", "work")


@pytest.mark.parametrize("name", ["a32", "ppc64le", "riscv64", "s390x"])
def test_a_probe_inside_an_instruction_is_refused(perch, name):
    PROCESSORS[name].build("app", "-static")
    offset = {"riscv64": 1}.get(name, 2)
    assert "inside an instruction" in perch.refusal("probe", "-x", "./app", "-D", f"work+{offset}")


@pytest.mark.parametrize(
    "name, operands, fetches",
    [
        ("a32", "-4@r2 4@[fp, #-8] 4@#7", "%r2:s32 -8(%fp):u32 \\7:u32"),
        ("ppc64le", "-4@9 8@32(1) 4@i7", "%gpr9:s32 +32(%gpr1):u64 \\7:u32"),
        ("riscv64", "-4@a5 8@-24(s0) 4@7", "%a5:s32 -24(%s0):u64 \\7:u32"),
        ("s390x", "-4@%r2 8@160(%r15) 4@7", "%r2:s32 +160(%r15):u64 \\7:u32"),
    ],
)
def test_the_operands_of_markers(perch, name, operands, fetches):
    word = PROCESSORS[name].word
    (perch.home / "a.s").write_text(
        f""".globl _start
        _start: {"nopr %r7" if name == "s390x" else "nop"}
        .section .note.stapsdt, "", %note
        .4byte 8, 2f - 1f, 3
        .asciz "stapsdt"
        1: .{word}byte _start, 0, 0
        .asciz "app", "mark", "{operands}"
        2: .balign 4
        """
    )
    PROCESSORS[name].build("app", "-static", source="a.s")
    found = definition(perch, "%mark")[1:]
    assert [argument.partition("=")[2] for argument in found] == fetches.split()


def test_a_variable_named_like_a_constant_of_powerpcs_is_no_constant(perch):
    (perch.home / "a.s").write_text(
        """.globl _start
        _start: nop
        .section .note.stapsdt, "", %note
        .4byte 8, 2f - 1f, 3
        .asciz "stapsdt"
        1: .4byte _start, 0, 0
        .asciz "app", "mark", "-4@i -4@i5 -4@$7"
        2: .balign 4
        """
    )
    run("clang", "-m32", "-nostdlib", "-static", "a.s", "-o", "app")
    assert definition(perch, "%mark")[1:] == ["arg3=\\7:s32"]


def test_molds_short_stubs_for_arm64_are_named(perch):
    (perch.home / "a.s").write_text("adrp x0, :got:taken; ldr x0, [x0, :got_lo12:taken]; b taken\n")
    run("clang", "--target=aarch64-linux-gnu", "-c", "a.s")
    run("mold", "-m", "aarch64linux", "-shared", "a.o", "-o", "app")
    offset = re.search(r"\.plt\.got +PROGBITS +\w+ (\w+)", run("readelf", "-SW", "app").stdout)[1]
    assert int(definition(perch, "taken@plt")[0], 16) == int(offset, 16)


def assemble(perch, name, function):
    text = (
        f".globl _start\n.type _start, %function\n_start:\n{function}\n.size _start, . - _start\n"
    )
    (perch.home / "a.s").write_text(text)
    PROCESSORS[name].build("app", "-static", source="a.s")


def test_a_constant_among_arm_code_is_not_probed(perch):
    assemble(perch, "a32", "ldr r0, 1f; bx lr; 1: .word 7")
    assert definition(perch, "_start+4")
    assert "a constant" in perch.refusal("probe", "-x", "./app", "-D", "_start+8")


@pytest.mark.parametrize("name", ["a32", "ppc64le", "riscv64", "s390x"])
def test_latency_asks_for_a_return_probe(perch, name):
    PROCESSORS[name].build("app", "-static")
    message = perch.refusal("trace", "--latency", "./app:work", "true")
    assert "only on x86 and arm64 (add %return" in message


def test_a_loop_to_powerpcs_local_entry_point_is_not_timed(perch):
    assemble(perch, "ppc64le", "nop; nop; .localentry _start, 8; 1: bdnz 1b; blr")
    assert "in a loop" in perch.refusal("trace", "--latency", "./app:_start%return", "true")
