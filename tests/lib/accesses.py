"""Recordings of memory accesses, as Intel's, AMD's and Arm's hardware would make them."""

import struct

from perfdata import AUXTRACE, Event, Recording

# The parts of a data source, as <linux/perf_event.h> has them.
LOAD, STORE, NO_OPERATION = 2, 4, 1
LOCKED, REMOTE = 2 << 24, 1 << 37
NO_SNOOP, HITM, PEER = 2 << 19, 16 << 19, 2 << 38
TLB_HIT, TLB_MISS = (2 | 8) << 26, (4 | 16) << 26
BLOCKED_BY_DATA = 2 << 40
L1 = (2 | 8) << 5 | 1 << 33
L3 = (2 | 64) << 5 | 3 << 33
RAM = (2 | 128) << 5 | 13 << 33
REMOTE_CACHE = (2 | 1024) << 5 | 11 << 33 | REMOTE
NEIGHBOUR = 2 << 5 | 11 << 33 | 1 << 43  # AMD's "any cache", one hop away
UNKNOWN = NO_OPERATION | 1 << 5 | 1 << 19 | 1 << 24 | 1 << 26 | 15 << 33

CODE, HEAP = 0x400000, 0x7F0000000000
FIELDS = "identifier ip tid time addr cpu period weight data_src phys_addr data_page_size"
SWITCH, AUX, AUXTRACE_INFO, TIME_CONV, CPU_ID, AUXTRACE_INDEX = 14, 11, 70, 79, 9, 18
SWITCH_WIDE, LEAVING = 15, 1 << 13
SPE_TYPE, NEOVERSE_N1 = 8, 0x413FD0C1


def start(recording):
    """A process, 100, with a second thread, 101."""
    recording.comm("app")
    recording.fork(100, 100, tid=101)
    recording.mmap("/app", CODE, 0x1000)
    recording.mmap("//anon", HEAP, 1 << 20, protection=3)
    # perf's c2c wants to know the machine.
    recording.features[7] = recording.pack("II", 2, 2)
    recording.features[14] = recording.pack("IIQQ", 1, 0, 1, 1) + recording.string("0-1")
    return recording


def sampled(name, accesses, order="<"):
    """An access is (thread, offset in the code, offset in the heap, latency, source)."""
    recording = start(Recording([Event(name, FIELDS, type=4, precision=2)], order))
    for moment, (tid, code, data, weight, source) in enumerate(accesses, 1):
        place = dict(ip=CODE + code, addr=HEAP + data, phys_addr=0x5000 + data, data_page_size=4096)
        recording.sample(
            tid=tid,
            cpu=tid - 100,
            time=moment,
            period=1000,
            weight=weight,
            data_src=source,
            **place,
        )
    return recording


def operation(
    ip,
    address=None,
    stores=False,
    latency=0,
    events=0,
    origin=None,
    tid=None,
    ticks=None,
    physical=None,
):
    """The SPE packets of one operation. Without an address, it is a branch."""
    packets = struct.pack("<BQ", 0xB0, ip % 2**56 | 1 << 63 | (ip >> 63) << 61)
    if tid is not None:
        packets += struct.pack("<BI", 0x64, tid)
    packets += bytes([0x4A, 0] if address is None else [0x49, stores])
    packets += struct.pack("<BH", 0x52, events | 2) + struct.pack("<BHBH", 0x99, 3, 0x98, latency)
    if address is not None:
        packets += struct.pack("<BQ", 0xB2, address) + struct.pack("<BH", 0x9A, 1)
    if physical:
        packets += struct.pack("<BQ", 0xB3, physical | 1 << 63)
    if origin is not None:
        packets += struct.pack("<BH", 0x53, origin)
    return packets + bytes(3) + (b"\x01" if ticks is None else struct.pack("<BQ", 0x71, ticks))


def traced(version=2):
    """The start of an SPE recording, in which a tick is 10 ns, from 1,000 ns."""
    flags = "sample_id_all context_switch"
    event = Event(
        "arm_spe_0//",
        "identifier ip tid time cpu",
        type=SPE_TYPE,
        config=1,
        flags=flags,
        period=1024,
    )
    recording = Recording([event], arch="aarch64")
    recording.features[CPU_ID] = recording.string(f"{NEOVERSE_N1:#018x}")
    recording.features[AUXTRACE_INDEX] = bytes(8)
    recording.add(TIME_CONV, recording.words([4, 160, 1000, 0, 0, 1]))
    cpus = [
        word for cpu in (0, 1) for word in (0x1010101010101010, cpu, 3, NEOVERSE_N1, SPE_TYPE, 256)
    ]
    info = [SPE_TYPE, 1] if version == 1 else [2, 4, SPE_TYPE, 2, *cpus]
    recording.add(AUXTRACE_INFO, recording.words([4, *info]))
    return start(recording)


def add_packets(recording, cpu, packets):
    packets += bytes(-len(packets) % 8)
    body = recording.words([len(packets), len(recording.records) << 16, 0]) + recording.pack(
        "iiii", cpu, -1, cpu, 0
    )
    recording.add(AUXTRACE, body, payload=packets)
