"""Recordings of the kernel's tracepoints, as from a machine of any word size and byte order."""

import struct

import pytest

from perfdata import KERNEL, Event, Recording

COMMON = "ushort common_type, uchar common_flags, uchar common_preempt_count, int common_pid"
STATES = '{ 0x01, "S" }, { 0x02, "D" }, { 0x10, "X" }, { 0x20, "Z" }'
TASK = "comm comm, int pid, int prio"
ALLOCATION = (
    "ulong call_site, ulong ptr, ulong bytes_req, ulong bytes_alloc, ulong gfp_flags, int node"
)
SOFTIRQ = (
    '"vec=%u [action=%s]", REC->vec, __print_symbolic(REC->vec, { 1, "TIMER" }, { 3, "NET_RX" })'
)
IO_CALLS = "read", "write", "sendto", "poll"
# Their fields, and how they print themselves where that matters.
FORMATS = {
    "sched:sched_switch": (
        "comm prev_comm, int prev_pid, int prev_prio, long prev_state, "
        "comm next_comm, int next_pid, int next_prio",
        f'"prev_state=%s", REC->prev_state ? __print_flags(REC->prev_state, "|", {STATES}) : "R"',
    ),
    "sched:sched_waking": (f"{TASK}, int target_cpu",),
    "sched:sched_migrate_task": (f"{TASK}, int orig_cpu, int dest_cpu",),
    "raw_syscalls:sys_enter": ("long id, args args",),
    "raw_syscalls:sys_exit": ("long id, long ret",),
    "syscalls:sys_enter_openat": (
        "int __syscall_nr, ulong dfd, ulong filename, text __filename_val",
    ),
    "probe:vfs_getname": ("ulong __probe_ip, text pathname",),
    "lock:contention_begin": ("ulong lock_addr, uint flags",),
    "lock:contention_end": ("ulong lock_addr, int ret",),
    "mmap_lock:mmap_lock_start_locking": ("ulong mm",),
    "mmap_lock:mmap_lock_acquire_returned": ("ulong mm",),
    "kmem:kmalloc": (ALLOCATION,),
    "kmem:kfree": ("ulong call_site, ulong ptr",),
    "kmem:mm_page_alloc": ("ulong pfn, uint order, ulong gfp_flags, int migratetype",),
    "kmem:mm_page_free": ("ulong pfn, uint order",),
    "kvm:kvm_entry": ("uint vcpu_id",),
    "kvm:kvm_exit": (
        "uint exit_reason, ulong guest_rip, uint isa, uint vcpu_id",
        '"reason %s rip 0x%lx", __print_symbolic(REC->exit_reason, { 12, "HLT" }, { 30, "IO" }), '
        "REC->guest_rip",
    ),
    "irq:irq_handler_entry": ("int irq, text name",),
    "irq:irq_handler_exit": ("int irq, int ret",),
    **{f"irq:softirq_{stage}": ("uint vec", SOFTIRQ) for stage in ("raise", "entry", "exit")},
    "workqueue:workqueue_activate_work": ("ulong work",),
    "workqueue:workqueue_execute_start": (
        "ulong work, ulong function",
        '"work struct %p: function %ps", REC->work, REC->function',
    ),
    "workqueue:workqueue_execute_end": ("ulong work",),
    "power:cpu_idle": ("uint state, uint cpu_id",),
    "power:cpu_frequency": ("uint state, uint cpu_id",),
    **{f"syscalls:sys_enter_{call}": ("int __syscall_nr, ulong fd",) for call in IO_CALLS},
    **{f"syscalls:sys_exit_{call}": ("int __syscall_nr, long ret",) for call in IO_CALLS},
    "sock:connect": ("bytes address",),
    "kvm:kvm_pio": ("uint rw, uint port",),
}

machines = pytest.mark.parametrize(
    "machine",
    [("<", 8, "x86_64"), ("<", 4, "i686"), (">", 8, "s390x"), (">", 4, "ppc")],
    ids=lambda m: m[2],
)


class Traced(Recording):
    def __init__(self, names, machine=("<", 8, "x86_64"), fields="ip tid time id cpu period raw"):
        order, long_size, arch = machine
        events = [Event(name, fields, id=n, type=2, config=n) for n, name in enumerate(names, 1)]
        super().__init__(events, order, arch=arch)
        word = "q" if long_size == 8 else "i"
        self.types = {
            "uchar": ("unsigned char {}", "B"),
            "ushort": ("unsigned short {}", "H"),
            "int": ("int {}", "i"),
            "uint": ("unsigned int {}", "I"),
            "long": ("long {}", word),
            "ulong": ("unsigned long {}", word.upper()),
            "comm": ("char {}[16]", "16s"),
            "bytes": ("__u8 {}[4]", "4s"),
            "args": ("unsigned long {}[6]", "6" + word.upper()),
            "text": ("__data_loc char[] {}", "I"),
        }
        self.word_mask = 2 ** (8 * long_size) - 1
        systems = {}
        for event in events:
            systems.setdefault(event.name.split(":")[0], []).append(self.format(event))
        self.set_tracepoints(systems, long_size)

    def layout(self, name):
        return [field.split() for field in f"{COMMON}, {FORMATS[name][0]}".split(", ")]

    def format(self, event):
        lines, offset = [f"name: {event.name.split(':')[1]}", f"ID: {event.config}", "format:"], 0
        for kind, name in self.layout(event.name):
            declaration, code = self.types[kind]
            size, signed = struct.calcsize("=" + code), int(kind in ("int", "long"))
            lines.append(
                f"\tfield:{declaration.format(name)};"
                f"\toffset:{offset};\tsize:{size};\tsigned:{signed};"
            )
            lines += [""] * (name == "common_pid")
            offset += size
        printed = (*FORMATS[event.name], '"%d", REC->common_pid')[1]
        return "\n".join([*lines, "", f"print fmt: {printed}", ""])

    def hit(self, name, /, microseconds, by, cpu=0, chain=None, **values):
        """`by` is the thread that is running."""
        index = [event.name.split(":")[1] for event in self.events].index(name)
        layout = self.layout(self.events[index].name)
        values = {"common_type": index + 1, "common_pid": by, **values}
        size = struct.calcsize("=" + "".join(self.types[kind][1] for kind, _ in layout))
        raw = texts = b""
        for kind, field in layout:
            value = values.get(field)
            if kind == "text":
                value, texts = (len(value) + 1) << 16 | size + len(texts), texts + value + b"\0"
            elif kind == "comm":
                value = value if isinstance(value, bytes) else (value or "").encode()
            words = (
                [word & self.word_mask for word in (*value, *[0] * 6)[:6]]
                if kind == "args"
                else [value or 0]
            )
            raw += self.pack(self.types[kind][1], *([value] if kind == "comm" else words))
        time = 10**9 + 1000 * microseconds
        self.sample(index, KERNEL, pid=by, time=time, cpu=cpu, chain=chain, raw=raw + texts)


SERVER, CLIENT = 4194303, 200
NAMES = {0: "swapper", SERVER: "server", CLIENT: "client"}
SLEEPING, BLOCKED = 1, 2


def conversation(machine=("<", 8, "x86_64"), names=NAMES):
    """100 rounds of 10 ms. In the Nth, the client wakes the server, which waits N * 10 us."""
    recording = Traced(
        ["sched:sched_switch", "sched:sched_waking", "sched:sched_migrate_task"], machine
    )

    def switch(time, cpu, leaves, state, comes):
        tasks = {
            "prev_pid": leaves,
            "prev_comm": names[leaves],
            "next_pid": comes,
            "next_comm": names[comes],
        }
        recording.hit("sched_switch", time, leaves, cpu, prev_state=state, prev_prio=120, **tasks)

    for number in range(1, 101):
        start = 10000 * number
        recording.hit("sched_waking", start - 5, 0, 0, pid=CLIENT, comm=names[CLIENT])
        switch(start, 0, 0, 0, CLIENT)
        recording.hit("sched_waking", start + 1000, CLIENT, 0, pid=SERVER, comm=names[SERVER])
        switch(start + 1000 + 10 * number, 1, 0, 0, SERVER)
        switch(start + 2500, 0, CLIENT, SLEEPING, 0)
        switch(start + 4000 + 10 * number, 1, SERVER, BLOCKED, 0)
    recording.write()
    return recording
