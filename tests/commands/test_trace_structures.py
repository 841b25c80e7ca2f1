"""What system calls' arguments point at. The kernel probes for that are tried in the guest."""

import re
from pathlib import Path

import pytest

from perfdata import KERNEL
from support import PROGRAMS, content, run, x86_only
from tracepoints import Traced

CALLS = ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]
TEXT = r'"a\n\"b\"\0001\377"'
SOCKET = '{sa_family=AF_UNIX, sun_path="socket"}'
HELLO = 'msg_iov=[{iov_base="hello", iov_len=5}], msg_iovlen=1'

# In the order of the program's calls. strace has the same text for each.
AS_IN_STRACE = [
    "{tv_sec=0, tv_nsec=1234}",
    "{it_interval={tv_sec=1, tv_nsec=2}, it_value={tv_sec=300, tv_nsec=4}}",
    "{it_interval={tv_sec=0, tv_nsec=0}, it_value={tv_sec=0, tv_nsec=0}}",
    "stx_mode=S_IFREG|0600, stx_size=4321, ...}",
    "{rlim_cur=5, rlim_max=4*1024}",
    "{rlim_cur=5, rlim_max=4*1024}",
    "{sa_handler=SIG_IGN, ",
    "sa_mask=[INT RT_8]",
    "[INT RT_8]",
    "~[RTMIN RT_1]",
    "[INT RT_8]",
    "[{WIFEXITED(s) && WEXITSTATUS(s) == 3}]",
    "[5, 6]",
    TEXT,
    "[{fd=5, events=POLLIN|POLLPRI",
    "{events=EPOLLIN|EPOLLET, data=",
    "[{events=EPOLLIN, data=",
    TEXT,
    r'[{iov_base="a\n", iov_len=2}, {iov_base=", and much more than is ever sho"..., iov_len=34}]',
    r'[{iov_base="a\n, and much more than is ever", iov_len=30}, {iov_base=" shown", iov_len=30}]',
]
OF_SOCKETS = [
    '{sa_family=AF_INET, sin_port=htons(80), sin_addr=inet_addr("127.0.0.1")}',
    "{sa_family=AF_INET6, sin6_port=htons(443), sin6_flowinfo=htonl(0), "
    'inet_pton(AF_INET6, "::1", &sin6_addr), sin6_scope_id=0}',
    "[8, 9]",
    SOCKET,
    SOCKET,
    f"{{msg_name=NULL, msg_namelen=0, {HELLO}",
    f"{{msg_name={SOCKET}",
    HELLO,
]


def compile_for(perch, *flags):
    return perch.compile("structures", PROGRAMS / "structures.c", *flags)


@pytest.fixture(scope="module")
def structures(recorder):
    return compile_for(recorder)


def own_calls(text):
    return "\n".join(content(text.split("getppid()")[1]))


def assert_in_order(parts, text):
    for part in parts:
        assert part in text
        text = text.split(part, 1)[1]


def test_structures_are_as_strace_shows_them(perch, structures):
    text = own_calls(perch.run("trace", structures).stderr)
    for shown in text, own_calls(run("strace", structures).stderr):
        assert_in_order(AS_IN_STRACE + OF_SOCKETS, shown)
        assert "{st_mode=S_IFREG|0600, st_size=4321, ...}" in shown
    assert "revents=POLLIN}, {fd=6, events=POLLIN, revents=0}]" in text
    assert "data=0x1122334455}]" in text and "usockaddr_len: [110] => [9]" in text
    # The kernel did not fill these in.
    assert re.search(r"rmtp: 0x\w+\) = 0", text)
    assert re.search(r"statbuf: 0x\w+\) = -1 ENOENT", text)
    assert re.search(r"read\(fd: 6, buf: 0x\w+, count: 64\) = -1", text)


@x86_only
def test_a_32_bit_programs_structures(perch):
    assert_in_order(AS_IN_STRACE, own_calls(perch.run("trace", compile_for(perch, "-m32")).stderr))


def test_memory_that_was_not_copied_is_never_read_later(perch, structures):
    text = own_calls(perch.run("trace", structures, "heap").stderr)
    assert "xx" not in text and re.search(r'write\(fd: 4, buf: ("heap"|0x\w+), count: 4', text)


def test_choosing_what_is_copied(perch, structures):
    def setting(*options):
        text = perch.run("trace", "-e", "timerfd_settime", *options, structures).stderr
        return re.findall(r"tmr: (.)", text)

    assert setting("--no-contents") == setting("--stack-copy", "8") == ["0", "0"]
    assert setting("--call-graph", "dwarf") == ["{", "{"]
    assert setting("--call-graph", "fp")[0] == "{"
    assert "together" in perch.refusal("trace", "--stack-copy", "8", "--no-contents", structures)
    assert "at most 65528" in perch.refusal("trace", "--stack-copy", "70000", structures)


def test_a_recording_has_contents_only_if_asked(perch, perf, structures):
    perch("trace", "record", "-o", "plain.data", structures)
    assert b"much more" not in Path("plain.data").read_bytes()
    assert "tv_nsec" not in perch("trace", "-i", "plain.data")
    perch("trace", "--contents", "record", "-o", "perf.data", structures)
    assert_in_order(AS_IN_STRACE + OF_SOCKETS, own_calls(perch("trace", "-i", "perf.data")))
    assert "tv_nsec" not in perch("trace", "-i", "perf.data", "--no-contents")
    for tool in perch, perf:
        assert "\n\n" not in tool("script", "-i", "perf.data")
    perf("trace", "-i", "perf.data", "-o", "log")
    assert re.search(r"ms\): \S+ timerfd_settime\(", Path("log").read_text())


STACK = 0x7000
SP_BIT = {"x86_64": 7, "i686": 7, "aarch64": 31, "armv7l": 13, "s390x": 15, "riscv64": 2}


class WithStacks(Traced):
    """Each sample has a copy of the stack."""

    def __init__(self, machine):
        super().__init__(CALLS, machine, "ip tid time id cpu period raw user_regs stack")
        for event in self.events:
            event.register_mask, event.stack_size = 1 << SP_BIT.get(machine[2], 1), 256

    def sample(self, event=0, mode=KERNEL, **values):
        stack = self.stack + bytes(-len(self.stack) % 8)
        super().sample(event, mode, user_regs=[STACK], stack=stack, **values)

    def call(self, number, arguments, before, after, result=0):
        self.stack = before
        self.hit("sys_enter", 0, 100, id=number, args=arguments)
        self.stack = after
        self.hit("sys_exit", 1, 100, id=number, ret=result)
        return self.write()


FILE = "{st_mode=S_IFDIR|S_ISVTX|0777, st_size=5000000000, ...}"
STATUS = 0o41777, 5 * 10**9
ACTION = "sa_handler=0x10, sa_flags=SA_SIGINFO, "


@pytest.mark.parametrize(
    "machine, number, layout, values, shown",
    [
        (("<", 8, "aarch64"), 80, "16xI28xq", STATUS, FILE),
        ((">", 8, "s390x"), 108, "24xI20xq", STATUS, FILE),
        (("<", 8, "ppc64le"), 108, "24xI20xq", STATUS, FILE),
        (("<", 4, "i686"), 197, "16xI24xq", STATUS, FILE),
        (("<", 4, "armv7l"), 197, "16xI28xq", STATUS, FILE),
        (("<", 4, "i686"), 108, "16xI28xq", STATUS, "statbuf: 0x7000"),
        (("<", 8, "x86_64"), 5, "24xI", [1], "statbuf: 0x7000"),  # the copy ends within it
        (("<", 4, "armv7l"), 263, "ii", [-1, 2], "{tv_sec=-1, tv_nsec=2}"),
        (("<", 4, "armv7l"), 403, "qii", [2**32, 2, 99], "{tv_sec=4294967296, tv_nsec=2}"),
        (("<", 8, "riscv64"), 134, "QQQ", [16, 4, 3], ACTION + "sa_mask=[HUP INT]"),
        (
            (">", 8, "s390x"),
            174,
            "4Q",
            [16, 4, 0, 3],
            ACTION + "sa_restorer=NULL, sa_mask=[HUP INT]",
        ),
    ],
)
def test_each_machine_has_its_own_layouts(perch, machine, number, layout, values, shown):
    recording = WithStacks(machine)
    stack = recording.pack(layout, *values)
    assert shown in perch("trace", "-i", recording.call(number, [1, STACK], stack, stack))


@pytest.mark.parametrize(
    "number, arguments, before, after, result, shown",
    [
        (35, [STACK, STACK], [5, 0], [3, 7], -516, "tv_nsec=0}, rmtp: {tv_sec=3, tv_nsec=7}"),
        (23, [6, STACK], [0b101000], [0b1000], 1, "inp: [3 5] => [3]"),
        (61, [1, STACK, 1], [0x8B], [0x8B], 0, "stat_addr: 0x7000"),
        (61, [1, STACK], [0], [0x8B], 1, "WTERMSIG(s) == SIGSEGV && WCOREDUMP(s)"),
        (7, [STACK, 2**32 - 1], [1 << 32 | 3], [0], -22, "[{fd=3, events=POLLIN}, ...]"),
        (202, [8, 0, 1, STACK], [5, 6], [0], 0, "utime: {tv_sec=5, tv_nsec=6}"),
        (202, [8, 1, 1, STACK], [5, 6], [0], 0, "utime: 0x7000"),
        (42, [3, STACK, 4], [0x61_00_0001], [0], 0, '{sa_family=AF_UNIX, sun_path=@"a"}'),
        (42, [3, STACK, 4], [0x0201_0002], [0], 0, r'{sa_family=AF_INET, sa_data="\1\2"}'),
        (42, [3, STACK, -1], [2], [0], -22, "uservaddr: 0x7000"),
        # The peer's address is longer than the room for it.
        (43, [3, STACK, STACK + 8], [0, 4], [0x6463_6261_0001, 8], 4, 'sun_path="ab"}'),
        (1, [1, STACK, 100], [0x1B5B324A], [0], 100, r'"J2[\33\0\0\0\0"...'),
    ],
)
def test_what_is_shown_depends_on_the_call(perch, number, arguments, before, after, result, shown):
    recording = WithStacks(("<", 8, "x86_64"))
    copies = recording.words(before), recording.words(after)
    assert shown in perch("trace", "-i", recording.call(number, arguments, *copies, result))
