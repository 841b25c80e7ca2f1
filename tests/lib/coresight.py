"""Writes ETMv4 packets, the frames that mix them, and recordings of those."""

import struct

import perfdata
from perfdata import Event, Recording

AUX, HW_ID, AUXTRACE_INFO, TIME_CONV, AUXTRACE_INDEX, CPU_COUNT = 11, 21, 70, 79, 18, 7
PMU, ETM4, ETE, CONTEXT_IDS, TIMESTAMPS = 9, 0x4040404040404040, 0x5050505050505050, 1 << 6, 1 << 11
IDS_IN_VMID = 1 << 7 | 1 << 15
RAW, TRUNCATED, OVERWRITE, COLLISION = 0x100, 1, 2, 8
SVC, IRQ = 2, 14

SYNC = bytes(11) + b"\x80" + b"\x01\x00"  # A-sync, and trace info
TRACE_ON, OVERFLOW, TAKEN, NOT_TAKEN = b"\x04", b"\x00\x05", b"\xf7", b"\xf6"
BARRIER = b"\xff\xff\xff\x7f" * 4


def address_bytes(ip):
    return bytes([ip >> 2 & 0x7F, ip >> 9 & 0x7F]) + (ip >> 16).to_bytes(6, "little")


def address(ip):
    return b"\x9d" + address_bytes(ip)


def address_in(ip, tid, as_vmid=False):
    """With the context of a 64-bit thread in user space."""
    return b"\x85" + address_bytes(ip) + struct.pack("<BI", 0x70 if as_vmid else 0xB0, tid)


def timestamp(ticks):
    return b"\x02" + bytes(ticks >> 7 * i & 0x7F | 0x80 for i in range(8)) + bytes([ticks >> 56])


def exception(kind, return_address):
    return bytes([0x06, kind << 1 | 1]) + address(return_address)


def frames(*pieces):
    """Mixes (trace id, bytes) pairs, as a sink's formatter does."""
    items = [(id_, byte) for id_, data in pieces for byte in data]
    items += [(0, 0)] * 16
    out, at, current = bytearray(), 0, None
    while at < len(items) - 16:
        frame = bytearray(16)
        for slot in range(8):
            (id_, byte), (next_id, next_byte) = items[at], items[at + 1]
            is_last = slot == 7
            if id_ != current:
                pair, bit, taken, current = (id_ << 1 | 1, byte), 0, not is_last, id_
            elif next_id != id_ and not is_last:
                pair, bit, taken, current = (next_id << 1 | 1, byte), 1, 1, next_id
            else:
                pair, bit, taken = (byte & 0xFE, next_byte), byte & 1, 2 - is_last
            frame[2 * slot : 2 * slot + 2 - is_last] = pair[: 2 - is_last]
            frame[15] |= bit << slot
            at += taken
        out += frame
    return bytes(out)


class EtmRecording(Recording):
    """Of two CPUs, whose trace ids are 0x10 and 0x12. A tick is two nanoseconds."""

    def __init__(self, magic=ETM4, has_clock=True, ids=CONTEXT_IDS):
        fields, flags = "ip tid time cpu identifier", "sample_id_all exclude_kernel"
        events = [
            Event("cs_etm//u", fields, 1, PMU, 1 << 28 | 1 << 14, flags=flags),
            Event("dummy:u", fields, 2, 1, 9, flags=flags),
        ]
        super().__init__(events, arch="aarch64")
        self.sizes = {}
        self.features[AUXTRACE_INDEX] = self.words([0])
        self.features[CPU_COUNT] = self.pack("II", 2, 2)
        self.add(TIME_CONV, self.words([10, 2 << 10, 0]))
        info = [3, 1, PMU << 32 | 2, 0]
        for cpu in range(2):
            version = 0x4100F422 if magic == ETM4 else 0x4100FFF0
            registers = [ids | TIMESTAMPS, 0x10 + 2 * cpu, 0x28000EA1, version]
            registers += [0x20001088, 0, 0x8C, *[0x47705A13] * (magic == ETE), has_clock]
            info += [magic, cpu, len(registers), *registers]
        self.add(AUXTRACE_INFO, self.words(info))

    def trace(self, data, cpu=0, time=0, flags=0):
        offset = self.sizes.get(cpu, 0)
        self.sizes[cpu] = offset + len(data)
        place = self.sizes[cpu] if flags & OVERWRITE else offset
        self.side(AUX, self.words([place, len(data), flags]), cpu=cpu, time=time)
        data += bytes(-len(data) % 8)
        body = self.pack("QQQIiiI", len(data), offset, 0, cpu, -1, cpu, 0)
        self.add(perfdata.AUXTRACE, body, payload=data)
