"""Writes a program large enough for the cache of derived data, and for several DWARF readers.

Unit N has function_N, at line N + 1. Its second half is inner_N, inlined, at line N + 5001.
"""

import random

import perfdata as pd
from support import run

UNITS, SYMBOLS, FUNCTION_SIZE, NOISE_SIZE = 1100, 100_000, 16, 4096
BUILD_ID, TEXT, TEXT_OFFSET = "5a" * 20, 0x401000, 0x1000
HIT = range(0, UNITS, 7)

ABBREVIATIONS = """
.section .debug_abbrev
.byte 1, 0x11, 1,  0x03, 0x08,  0x10, 0x17,  0x11, 0x01,  0x12, 0x06,  0, 0 /* unit */
.byte 2, 0x2e, 0,  0x03, 0x08,  0x20, 0x0b,  0, 0 /* inline function */
.byte 3, 0x2e, 1,  0x03, 0x08,  0x11, 0x01,  0x12, 0x06,  0, 0 /* function */
.byte 4, 0x1d, 0,  0x31, 0x13,  0x11, 0x01,  0x12, 0x06,  0x58, 0x0b,  0x59, 0x06,  0, 0 /* call */
.byte 5, 0x34, 0,  0x1c, 0x04,  0, 0 /* constant */
.byte 0
"""


def unit(n):
    """Its constant is padding, half of which cannot be compressed."""
    return f"""
.text
.type function_{n}, %function
function_{n}: .loc 1 {n + 1}; ret; .balign 8
.loc 1 {n + 5001}; ret; .balign 8
.size function_{n}, {FUNCTION_SIZE}
.section .debug_info
0: .long 2f - 0b - 4; .short 4; .long 0; .byte 8
.byte 1; .asciz "large.c"; .long 0; .quad function_{n}; .long {FUNCTION_SIZE}
1: .byte 2; .asciz "inner_{n}"; .byte 1
.byte 3; .asciz "function_{n}"; .quad function_{n}; .long {FUNCTION_SIZE}
.byte 4; .long 1b - 0b; .quad function_{n} + 8; .long 8; .byte 1; .long {n + 1}; .byte 0
.byte 5; .long {2 * NOISE_SIZE}; .incbin "noise", {n * NOISE_SIZE}, {NOISE_SIZE}; .skip {NOISE_SIZE}
.byte 0
2:
"""


def build(folder):
    """It has no .debug_aranges."""
    (folder / "noise").write_bytes(random.Random(1).randbytes(UNITS * NOISE_SIZE))
    text = ['.file 1 "large.c"', ABBREVIATIONS, *map(unit, range(UNITS)), ".text"]
    text += [f".type s{n}, %function; s{n}: .skip 4" for n in range(SYMBOLS)]
    (folder / "large.s").write_text("\n".join(text) + "\n")
    linking = f"-Wl,-e0,--build-id=0x{BUILD_ID},--compress-debug-sections=zstd"
    run("gcc", "-nostdlib", "-static", linking, "large.s", "-o", "large", home=folder)
    return folder / "large"


def record(program, path="perf.data"):
    """A sample in the inlined half of each function that is hit."""
    recording = pd.Recording([pd.Event(fields="ip tid time period chain")])
    recording.mmap(program, TEXT, 1 << 20, TEXT_OFFSET, build_id=BUILD_ID)
    for n in HIT:
        ip = TEXT + n * FUNCTION_SIZE + 8
        recording.sample(ip=ip, chain=[pd.IN_USER, ip], time=n + 1)
    return recording.write(path)
