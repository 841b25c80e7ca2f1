"""Writes jitdump files with known contents."""

import struct

LOAD, MOVE, LINES = range(3)


class Jitdump:
    def __init__(self, order="<", flags=0, padding=0):
        self.order = order
        self.data = self.pack("6I2Q", 0x4A695444, 1, 40, 62, padding, 100, 0, flags)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, time, body):
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, name, number=0, size=0x100, lines=(), extra=b""):
        """`lines` are (offset, file, line)."""
        if lines:
            entries = [
                self.pack("QII", address + at, line, 0) + file + b"\0" for at, file, line in lines
            ]
            self.add(LINES, time, self.pack("QQ", address, len(lines)) + b"".join(entries) + extra)
        fields = self.pack("II4Q", 100, 100, address, address, size, number)
        self.add(LOAD, time, fields + name.encode() + b"\0" + b"\x90" * size)

    def move(self, time, old, new, number, size=0x100):
        self.add(MOVE, time, self.pack("II5Q", 100, 100, new, old, new, size, number))
