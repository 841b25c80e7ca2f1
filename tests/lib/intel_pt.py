"""Makes Intel PT as a processor would, from single steps, with libipt's encoder."""

import ctypes
import struct
from collections import deque

import perfdata
from perfdata import Event, Recording
from steps import CALLS

libipt = ctypes.CDLL("libipt.so.2")
libipt.pt_alloc_encoder.restype = ctypes.c_void_p

PACKETS = """invalid unknown pad psb psbend fup tip pge pgd tnt8 tnt64 mode pip vmcs cbr tsc tma
mtc cyc stop ovf mnt exstop mwait pwre pwrx ptw""".split()
AUX, ITRACE_START, SWITCH, AUXTRACE_INFO, TIME_CONV, AUXTRACE_INDEX = 11, 12, 14, 70, 79, 18
PMU, TSC, MTC, NO_RETURN_COMPRESSION, MTC_PERIOD = 8, 1 << 10, 1 << 9, 1 << 11, 3 << 14
SWITCH_OUT, PTWRITE, POWER_EVENTS, CPU_COUNT = 1 << 13, 1 << 12, 1 << 4, 7

# An instruction takes one tick of the TSC.
TICKS_PER_NS, TICKS_PER_CTC, TICKS_PER_MTC, SYSCALL_TICKS = 2, 50, 400, 2000
TICKS_PER_WRAP = TICKS_PER_CTC << 16
FIRST_TICK = 10**12


def nanoseconds(ticks):
    return ticks // TICKS_PER_NS


class Cpu:
    """Traces user space. `data` has the packets so far."""

    def __init__(self, psb_period=2048, has_mtc=True, compresses_returns=True, defers=False):
        self.psb_period, self.has_mtc = psb_period, has_mtc
        self.compresses_returns, self.defers = compresses_returns, defers
        self.space = ctypes.create_string_buffer(32)
        begin = ctypes.addressof(self.space)
        config = struct.pack("3Q", 24, begin, begin + len(self.space))
        self.encoder = ctypes.c_void_p(libipt.pt_alloc_encoder(config))
        self.data, self.taken, self.deferred = bytearray(), [], []
        self.now, self.last_ip, self.last_psb = FIRST_TICK, 0, 0
        self.tsc_packets = []
        self.returns = deque(maxlen=64)
        self.is_enabled = False

    def __del__(self):
        libipt.pt_free_encoder(self.encoder)

    def encode(self, kind, layout="", *payload):
        packet = struct.pack(f"<IB3x{layout}", PACKETS.index(kind), 0, *payload).ljust(24, b"\0")
        libipt.pt_enc_sync_set(self.encoder, ctypes.c_uint64(0))
        size = libipt.pt_enc_next(self.encoder, packet)
        assert size > 0
        self.data += self.space.raw[:size]

    def encode_ip(self, kind, ip):
        changed = ip ^ self.last_ip
        form = 0 if not ip else 1 if changed < 1 << 16 else 2 if changed < 1 << 32 else 3
        self.last_ip = ip or self.last_ip
        self.encode(kind, "I4xQ", form, ip)

    def flush(self):
        if self.taken:
            self.encode("tnt8", "B7xQ", len(self.taken), int("".join(self.taken), 2))
        for ip in self.deferred:
            self.encode_ip("tip", ip)
        self.taken, self.deferred = [], []

    def packet(self, kind, *payload):
        self.flush()
        self.encode(kind, *payload)

    def ip_packet(self, kind, ip=0):
        self.flush()
        self.encode_ip(kind, ip)

    def bit(self, is_taken):
        self.taken.append("01"[is_taken])
        if len(self.taken) == 6:
            self.flush()

    def target(self, ip, may_wait=True):
        self.deferred.append(ip)
        if not (self.defers and may_wait and self.taken):
            self.flush()

    def psb(self, ip=0):
        self.flush()
        self.last_psb, self.last_ip = len(self.data), 0
        self.returns.clear()
        self.encode("psb")
        self.tsc_packets.append((len(self.data), self.now))
        self.encode("tsc", "Q", self.now)
        if self.has_mtc:
            self.encode("tma", "HH", self.now // TICKS_PER_CTC & 0xFFFF, self.now % TICKS_PER_CTC)
        self.encode("cbr", "B", 20)
        if ip:
            self.encode("mode", "II", 0, 1)
            self.encode_ip("fup", ip)
        self.encode("psbend")

    def wait(self, ticks):
        first, self.now = self.now // TICKS_PER_MTC, self.now + ticks
        for count in range(first + 1, self.now // TICKS_PER_MTC + 1) if self.has_mtc else ():
            self.packet("mtc", "B", count & 0xFF)

    def start(self, now=None):
        """As when the kernel switches a traced thread in."""
        self.now = now or self.now
        self.psb()
        self.wait(SYSCALL_TICKS)

    def interrupt(self, ip):
        """Enters the kernel before the instruction at `ip`."""
        if self.is_enabled:
            self.ip_packet("fup", ip)
            self.ip_packet("pgd")
        self.is_enabled = False
        self.wait(SYSCALL_TICKS)

    def overflow(self, ip):
        """Drops what is buffered, and goes on at `ip`."""
        self.taken, self.deferred, self.last_ip = [], [], 0
        self.returns.clear()
        self.encode("ovf")
        self.encode_ip("fup", ip)
        self.is_enabled = True

    def execute(self, step):
        if not self.is_enabled:
            self.packet("mode", "II", 0, 1)
            self.ip_packet("pge", step.ip)
            self.is_enabled = True
        if len(self.data) - self.last_psb > self.psb_period:
            self.psb(step.ip)
        if step.kind == "signal":
            return self.interrupt(step.ip)
        self.wait(1)
        if step.kind in CALLS:
            self.returns.append(step.ip)
        if step.kind == "conditional":
            self.bit(step.is_taken)
        elif step.kind == "return":
            call = self.returns.pop() if self.returns else 0
            if self.compresses_returns and 2 <= step.next - call <= 8:
                self.bit(True)
            else:
                self.target(step.next, may_wait=not self.compresses_returns)
        elif step.kind.startswith("indirect"):
            self.target(step.next)
        elif step.kind == "syscall":
            self.ip_packet("pgd")
            self.is_enabled = False
            self.wait(SYSCALL_TICKS)

    def later(self, ticks):
        """The same packets at a later time. `ticks` must be a multiple of TICKS_PER_WRAP."""
        data = bytearray(self.data)
        for offset, tsc in self.tsc_packets:
            data[offset + 1 : offset + 8] = (tsc + ticks).to_bytes(7, "little")
        return data

    def run(self, steps):
        """Returns the time at which each step ended."""
        times = []
        for step in steps:
            self.execute(step)
            times.append(nanoseconds(self.now))
        return times


class PtRecording(Recording):
    """As `perf record -e intel_pt//u` writes it."""

    def __init__(self, config=TSC | MTC | MTC_PERIOD, per_cpu=True, is_snapshot=False, filter=""):
        fields = "ip tid time cpu identifier" if per_cpu else "ip tid identifier"
        flags = "sample_id_all exclude_kernel"
        super().__init__(
            [
                Event("intel_pt//u", fields, 1, PMU, config | 1 << 13 | 1, flags=flags),
                Event("dummy:u", fields, 2, 1, 9, flags=flags + " context_switch" * per_cpu),
            ]
        )
        self.per_cpu, self.sizes = per_cpu, {}
        self.features[AUXTRACE_INDEX] = self.words([0])
        clock = [31, 2**31 // TICKS_PER_NS, 0]
        self.add(TIME_CONV, self.words(clock))
        info = [1, PMU, *clock, 1, TSC, NO_RETURN_COMPRESSION, 2 * per_cpu, is_snapshot, per_cpu]
        info += [MTC, 15 << 14, 2 * TICKS_PER_CTC, 2, 2, 20, len(filter)]
        self.add(AUXTRACE_INFO, self.words(info) + (perfdata.padded(filter) if filter else b""))
        self.features[CPU_COUNT] = self.pack("II", 4, 4)

    def switch_out(self, cpu, ticks, pid=100):
        self.side(SWITCH, b"", SWITCH_OUT, pid=pid, cpu=cpu, time=nanoseconds(ticks))

    def switch_in(self, cpu, ticks, pid=100, tid=None):
        where = dict(pid=pid, tid=tid or pid, cpu=cpu, time=nanoseconds(ticks))
        self.side(SWITCH, b"", **where)
        self.side(ITRACE_START, self.pack("ii", pid, tid or pid), **where)

    def trace(self, data, cpu=0, ticks=FIRST_TICK, is_truncated=False, offset=None):
        """Adds what one CPU has written since the last call."""
        offset = self.sizes.get(cpu, 0) if offset is None else offset
        self.sizes[cpu] = offset + len(data)
        self.side(AUX, self.words([offset, len(data), is_truncated]), cpu=cpu, time=ticks // 2)
        data = bytes(data) + bytes(-len(data) % 8)
        where = (cpu, 100, cpu if self.per_cpu else -1, 0)
        body = self.pack("QQQIiiI", len(data), offset, ticks, *where)
        self.add(perfdata.AUXTRACE, body, payload=data)


def recording_of(run, cpu=None, **options):
    """One thread that runs on one CPU. Also returns the time of each step."""
    cpu = cpu or Cpu()
    recording = PtRecording(**options)
    recording.comm("traced")
    run.add_mappings(recording)
    if recording.per_cpu:
        recording.switch_in(0, cpu.now)
    cpu.start()
    times = cpu.run(run.steps)
    cpu.flush()
    recording.trace(cpu.data, ticks=cpu.now)
    return recording, times
