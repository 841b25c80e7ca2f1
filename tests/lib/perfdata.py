"""Writes perf.data with known contents, independently of perch's own writer."""

import struct
from dataclasses import dataclass, field

import zstandard

SAMPLE_BITS = """ip tid time addr read chain id cpu period stream_id raw branches user_regs stack
weight data_src identifier transaction intr_regs phys_addr aux cgroup data_page_size code_page_size
weight_struct""".split()
FLAG_BITS = {
    "inherit": 1,
    "exclude_kernel": 5,
    "freq": 10,
    "sample_id_all": 18,
    "exclude_guest": 20,
    "exclude_callchain_user": 22,
    "use_clockid": 25,
    "context_switch": 26,
    "write_backward": 27,
    "namespaces": 28,
    "defer": 38,
}
TRAILER = ("tid", "time", "id", "stream_id", "cpu", "identifier")

KERNEL, USER = 1, 2
IN_KERNEL, IN_USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, KSYMBOL, DEFERRED_CHAIN = 1, 2, 3, 4, 7, 9, 10, 17, 22
ATTR, TRACING_DATA, ROUND, AUXTRACE, FEATURE, COMPRESSED, COMPRESSED2 = 64, 66, 68, 71, 80, 81, 83
THROTTLE, UNTHROTTLE, FINISHED_INIT = 5, 6, 82
TRACING, BUILD_IDS, HOSTNAME, RELEASE, ARCH, EVENT_DESC, GROUPS, TIMES = 1, 2, 3, 4, 6, 12, 17, 21


@dataclass
class Event:
    name: str = "cpu-clock"
    fields: str = "ip tid time period"
    id: int = 1
    type: int = 1
    config: int = 0
    period: int = 1
    flags: str = "sample_id_all exclude_guest"
    precision: int = 0
    read_format: int = 0
    branch_type: int = 0
    register_mask: int = 0
    stack_size: int = 0
    clock: int = 0

    def has(self, name):
        return name in self.fields.split()


def padded(text, alignment=8):
    data = text if isinstance(text, bytes) else text.encode()
    return data + bytes(alignment - len(data) % alignment)


@dataclass
class Recording:
    events: list = field(default_factory=lambda: [Event()])
    order: str = "<"
    attr_size: int = 128
    arch: str = "x86_64"
    records: list = field(default_factory=list)
    features: dict = field(default_factory=dict)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def bit_fields(self, fields):
        """A word of (shift, width, value), as a C compiler of this byte order lays it out."""
        big = self.order == ">"
        return sum(
            value << (64 - shift - width if big else shift) for shift, width, value in fields
        )

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0, payload=b""):
        self.records.append(self.framed(kind, body, misc) + payload)

    def field(self, name, event, values):
        value = values.get(name)
        if name == "tid":
            return self.pack(
                "ii", values.get("pid", 100), values.get("tid", values.get("pid", 100))
            )
        if name == "cpu":
            return self.pack("II", value or 0, 0)
        if name in ("id", "identifier"):
            return self.pack("Q", event.id if value is None else value)
        if name == "read":
            return self.words(value)
        if name == "chain":
            return self.words([len(value or []), *(value or [])])
        if name == "raw":
            data = value + bytes(-(4 + len(value)) % 8)
            return self.pack("I", len(data)) + data
        if name == "branches":
            return self.branches(event, value, values.get("hw_index", 77))
        if name in ("user_regs", "intr_regs"):
            return self.words([values.get("abi", 2), *value] if value else [0])
        if name == "stack":
            return (
                self.words([len(value) + 8]) + value + bytes(8) + self.words([len(value)])
                if value
                else bytes(8)
            )
        if name == "aux":
            return self.words([len(value)]) + value
        return self.pack("Q", int(name == "period") if value is None else value)

    def branches(self, event, branches, index):
        words = [len(branches)] + [index] * bool(event.branch_type & 1 << 17)
        for source, target, mispredicted, cycles in branches:
            flags = [(0, 1, mispredicted), (1, 1, not mispredicted), (4, 16, cycles)]
            words += [source, target, self.bit_fields(flags)]
        return self.words(words + [88] * len(branches) * bool(event.branch_type & 1 << 19))

    def sample(self, event=0, mode=USER, **values):
        event = self.events[event]
        order = """identifier ip tid time addr id stream_id cpu period read chain raw branches
        user_regs stack weight weight_struct data_src transaction intr_regs phys_addr cgroup
        data_page_size code_page_size aux""".split()
        self.add(
            SAMPLE, b"".join(self.field(n, event, values) for n in order if event.has(n)), mode
        )

    def side(self, kind, body, misc=0, **values):
        event = self.events[0]
        names = [name for name in TRAILER if event.has(name) and "sample_id_all" in event.flags]
        self.add(kind, body + b"".join(self.field(name, event, values) for name in names), misc)

    def comm(self, name, pid=100, tid=None, time=0):
        self.side(
            COMM,
            self.pack("ii", pid, tid or pid) + padded(name),
            pid=pid,
            tid=tid or pid,
            time=time,
        )

    def fork(self, pid, parent, tid=None, time=0):
        body = self.pack("iiiiQ", pid, parent, tid or pid, parent, time)
        self.side(FORK, body, pid=parent, time=time)

    def mmap(
        self,
        path,
        start,
        size,
        offset=0,
        pid=100,
        time=0,
        build_id="",
        mode=USER,
        inode=0,
        protection=5,
        flags=2,
    ):
        identity = self.pack("B3x20s", len(build_id) // 2, bytes.fromhex(build_id))
        body = self.pack("iiQQQ", pid, pid, start, size, offset)
        body += identity if build_id else self.pack("IIQQ", 0, 0, inode, 0)
        body += self.pack("II", protection, flags) + padded(str(path))
        self.side(MMAP2, body, mode | bool(build_id) << 14, pid=pid, time=time)

    def round(self):
        self.add(ROUND)

    def set_tracepoints(self, systems, long_size=8):
        """`systems` has each system's formats, by its name."""

        def sized(text):
            return self.pack("Q", len(text)) + text.encode()

        self.features[TRACING] = b"".join(
            [
                b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.order == ">", long_size, 4096),
                b"header_page\0" + sized("") + b"header_event\0" + sized(""),
                self.pack("II", 0, len(systems)),
                *(
                    name.encode()
                    + b"\0"
                    + self.pack("I", len(formats))
                    + b"".join(map(sized, formats))
                    for name, formats in systems.items()
                ),
                self.pack("IIQ", 0, 0, 0),
            ]
        )

    def attr(self, event):
        sample_type = sum(1 << SAMPLE_BITS.index(name) for name in event.fields.split())
        flags = [(FLAG_BITS[name], 1, 1) for name in event.flags.split()] + [
            (15, 2, event.precision)
        ]
        data = self.pack("IIQQ", event.type, self.attr_size, event.config, event.period)
        data += self.words([sample_type, event.read_format, self.bit_fields(flags), 0, 0, 0])
        data += self.words([event.branch_type, event.register_mask]) + self.pack(
            "Ii", event.stack_size, event.clock
        )
        data += self.words([event.register_mask])
        return data.ljust(self.attr_size, b"\0")[: self.attr_size]

    def all_features(self):
        features = {ARCH: self.string(self.arch), **self.features}
        if all(event.name for event in self.events):
            features[EVENT_DESC] = self.pack("II", len(self.events), self.attr_size) + b"".join(
                self.attr(e) + self.pack("I", 1) + self.string(e.name) + self.words([e.id])
                for e in self.events
            )
        return sorted(features.items())

    def data(self, records=None, compression=None):
        """With compression, the stream is cut every 50 bytes, so that records span the cuts."""
        data = b"".join(self.records if records is None else records)
        if not compression:
            return data
        stream = zstandard.ZstdCompressor().compressobj()
        data = stream.compress(data) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        pieces = [data[at : at + 50] for at in range(0, len(data), 50)]
        if compression == COMPRESSED2:
            pieces = [self.words([len(piece)]) + padded(piece) for piece in pieces]
        return b"".join(self.framed(compression, piece) for piece in pieces)

    def as_file(self, records=None, compression=None):
        data, features = self.data(records, compression), self.all_features()
        ids = self.words([event.id for event in self.events])
        attrs = b"".join(
            self.attr(e) + self.words([104 + 8 * i, 8]) for i, e in enumerate(self.events)
        )
        self.data_offset = 104 + len(ids) + len(attrs)
        bitmap = sum(1 << number for number, _ in features)
        header = [0x32454C4946524550, 104, self.attr_size + 16, 104 + len(ids), len(attrs)]
        header += [
            self.data_offset,
            len(data),
            0,
            0,
            *(bitmap >> 64 * i & 2**64 - 1 for i in range(4)),
        ]
        table, at = [], self.data_offset + len(data) + 16 * len(features)
        for _, payload in features:
            table += [at, len(payload)]
            at += len(payload)
        return b"".join(
            [self.words(header), ids, attrs, data, self.words(table), *dict(features).values()]
        )

    def as_pipe(self, compression=None):
        parts = [self.words([0x32454C4946524550, 16])]
        parts += [self.framed(ATTR, self.attr(e) + self.words([e.id])) for e in self.events]
        for number, payload in self.all_features():
            if number == TRACING:
                parts.append(self.framed(TRACING_DATA, self.pack("II", len(payload), 0)) + payload)
            else:
                parts.append(self.framed(FEATURE, self.words([number]) + payload))
        return b"".join(parts) + self.data(compression=compression)

    def write(self, path="perf.data"):
        with open(path, "wb") as file:
            file.write(self.as_file())
        return path
