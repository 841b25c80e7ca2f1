"""Writes a tiny ELF file as Go's linker would, with no section headers."""

import struct

BASE, TEXT = 0x400000, 0x200
# push %rbp; mov %rsp,%rbp; sub $16,%rsp; call .-8; leave; ret
CODE = bytes.fromhex("554889e54883ec10e8f3ffffffc9c3cc")


def runs(*pairs):
    """A table of (value, length in bytes), each small enough for one byte."""
    changes = [value - earlier for (value, _), earlier in zip(pairs, [-1] + [v for v, _ in pairs])]
    zigzag = [2 * change if change >= 0 else -2 * change - 1 for change in changes]
    return bytes(byte for pair in zip(zigzag, (size for _, size in pairs)) for byte in pair) + b"\0"


def pclntab():
    """main.f starts on line 3 of a.go. Its bytes 4 to 7 are main.g, inlined at line 4."""
    names, units, files = b"main.f\0main.g\0", struct.pack("<I", 0), b"a.go\0"
    tables = [
        runs((0, 1), (8, 7), (24, 7)),
        runs((0, 15)),
        runs((4, 4), (9, 4), (5, 7)),
        runs((-1, 4), (0, 4), (-1, 7)),
    ]
    at = [1 + sum(map(len, tables[:i])) for i in range(len(tables))]
    function = struct.pack("<10I4B", 0, 0, 0, 0, *at[:3], 3, 0, 3, 0, 0, 0, 4)
    function += struct.pack("<3I4i", 0, 0, at[3], -1, -1, -1, 0)
    index = struct.pack("<4I", 0, 16, len(CODE), 0)
    parts = [names, units, files, b"\0" + b"".join(tables), index + function]
    offsets = [72 + sum(map(len, parts[:i])) for i in range(len(parts))]
    return struct.pack("<IHBB8Q", 0xFFFFFFF1, 0, 1, 8, 1, 1, 0, *offsets) + b"".join(parts)


def go_binary():
    note, tree, table, module = 0x100, 0x180, 0x300, 0x500
    fields = [BASE + table, BASE + table + 72] + [0] * 58
    fields[21:23] = BASE + TEXT + len(CODE), BASE + TEXT
    fields[40] = BASE + tree
    image = bytearray(module + 8 * len(fields))
    header = struct.pack(
        "<7s9xHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 2, 62, 1, 0, 64, 0, 0, 64, 56, 2, 64, 0, 0
    )
    header += struct.pack("<II6Q", 1, 7, 0, BASE, BASE, len(image), len(image), 4096)
    header += struct.pack("<II6Q", 4, 4, note, BASE + note, BASE + note, 20, 20, 4)
    for offset, part in {
        0: header,
        note: struct.pack("<III4s4s", 4, 4, 4, b"Go", b"id"),
        tree: struct.pack("<4I", 0, len("main.f\0"), 0, 8),
        TEXT: CODE,
        table: pclntab(),
        module: struct.pack(f"<{len(fields)}Q", *fields),
    }.items():
        image[offset : offset + len(part)] = part
    return bytes(image)
