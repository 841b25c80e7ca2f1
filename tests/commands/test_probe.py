"""Probes in programs. Those in the kernel are tried in the guest."""

import json
import os
import re
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAMS, background, marked_line, run, symbols, wait_until, x86_only

LOOP, DONE, TICK = (marked_line("probed.c", name) for name in ("loop", "done", "tick"))
WEIGH_STARTS = int(LOOP.split(":")[1]) - 4


@pytest.fixture(scope="module")
def app(recorder):
    return recorder.compile("app", PROGRAMS / "probed.c")


@pytest.fixture(scope="module")
def shelves(recorder):
    return recorder.compile("shelves", PROGRAMS / "probed.cc", compiler="g++")


@pytest.fixture
def group(perch):
    """A name for persistent probes, which are removed after the test."""
    name = f"probe_test_{os.getpid()}"
    yield name
    perch.run("probe", "-d", f"{name}:*", status=(0, 1))


def hits(perch, specs, *command):
    """What each hit shows, without its time, thread and group."""
    probes = [word for spec in specs for word in ("--probe", spec)]
    return re.findall(r"(?m)^ *[\d.]+ \S+ \w+:(.*)", perch.run("trace", *probes, *command).stderr)


def events(perch, file, *specs):
    """How many places each event would have."""
    text = perch("probe", "-x", file, *(word for spec in specs for word in ("-D", spec)))
    return Counter(re.findall(r"(?m)^[pr]:(\S+)", text))


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O0"), ("gcc", "-O1 -gdwarf-4 -no-pie")],
)
def test_arguments(perch, compiler, flags):
    perch.compile("app", PROGRAMS / "probed.c", *flags.split(), compiler=compiler)
    members = "item->id item->label:string item->owner:string item->high item->grid[1][2]"
    specs = [
        f"weigh bonus {members} last=item->next->id calls motto:string",
        "weigh%return $retval:s64",
        "add on_stack:x pair.second",
        f"{LOOP} bonus",
        "tick amount",
        "%sale name:string",
    ]
    found = hits(perch, specs, "./app")
    shown = 'id: 41, label_string: "head", owner_string: "alice", high: 99, grid: -6, last: -7'
    expected = []
    for bonus in 1, 2, 3:
        expected += [
            f'weigh(bonus: {bonus}, {shown}, calls: {999 + bonus}, motto_string: "festina lente")'
        ]
        expected += [f"weigh_1(bonus: {bonus})"] * bonus + [f"weigh__return(arg1: {143 + bonus})"]
    expected += [
        "add(on_stack_x: 77, second: 20)",
        *["tick(amount: 8)"] * 3,
        *["tick(amount: 9)"] * 3,
    ]
    assert found[:-1] == expected
    assert re.fullmatch(r'sale\(arg1: 12, arg2: \d+, arg3: -5, name_string: "pears"\)', found[-1])


def test_signed_bit_fields_and_halves_of_registers(perch):
    Path("bits.c").write_text(
        """struct flags { unsigned plain : 3; int small : 5; long wide : 40; };
        struct pair { int first, second; };
        __attribute__((noipa)) int take(struct flags *f, struct pair p) {
            return f->small + p.second;
        }
        int main(void) { return !take(&(struct flags){7, -3, -5}, (struct pair){1, -20}); }"""
    )
    program = perch.compile("bits", "bits.c")
    spec = "take f->plain f->small f->wide p.second p.second:s32 f->small:u %si:u8"
    shown = "plain: 7, small: -3, wide: -5, second: -20, second_s32: -20, small_u: 29, arg7: 1"
    if os.uname().machine != "x86_64":
        spec = spec.replace("%si", "%x1")
    assert hits(perch, [spec], program) == [f"take({shown})"]
    perch("record", "--probe", spec, program)
    fields = shown.replace(": ", "=").replace(",", "")
    assert re.fullmatch(rf"\(\w+\) {fields}", perch("script", "-F", "trace").strip())


def test_ways_to_name_a_place(perch, app):
    def place(spec):
        (line,) = perch.lines("probe", "-x", app, "-D", spec)
        return line.split()[0], int(line.split(":")[-1], 16)

    start = symbols(app)["weigh"]
    assert (
        place("weigh")
        == place("weigh@probed.c")
        == place("weigh:0")
        == place("w?ig[gh]")
        == ("p:probe_app/weigh", start)
    )
    inside = place(DONE)[1]
    assert place(f"weigh+{inside - start:#x}") == ("p:probe_app/weigh", inside)
    assert place(f"mine:heavy={start:#x}") == ("p:mine/heavy", start)
    assert place("weigh%return") == ("r:probe_app/weigh__return", start)
    assert place("heavy=weigh%return")[0] == "r:probe_app/heavy__return"
    assert place("weigh:6") == ("p:probe_app/weigh_L6", place(DONE)[1])
    assert place(f"programs/{DONE}") == place(f"{PROGRAMS}/{DONE}") == place("weigh;return*")
    assert events(perch, app, "tick") == events(perch, app, TICK) == {"probe_app/tick": 3}
    assert events(perch, app, "tick*", "sdt_shop:sale") == {
        "probe_app/tick": 3,
        "probe_app/tick_thrice": 1,
        "sdt_shop/sale": 1,
    }
    assert "no function 'tick'" in perch.refusal("probe", "-x", app, "--no-inlines", "-D", "tick")


@pytest.mark.parametrize(
    "spec, cause",
    [
        ("wiegh", "no function 'wiegh' (did you mean 'weigh'?)"),
        ("malloc", "only calls 'malloc' (probe the library"),
        ("weigh@other.c", "not of a version or a source file 'other.c'"),
        ("weigh+5000", "bytes long"),
        ("weigh:900", "no code at line 900"),
        ("probed.c:1", f"the next that has is probed.c:{WEIGH_STARTS + 1}"),
        ("other.c:1", "no code from a file 'other.c'"),
        ("weigh%ret", "weigh%ret\n       ^"),
        ("weigh:1%return", "only one of"),
        ("tick%return", "always inlined"),
        ("my-event=weigh", "'my-event' cannot name an event"),
        ("%sail", "it has sdt_shop:sale"),
        ("weigh itme", "did you mean 'item'?"),
        ("weigh item->size", "'item' has no member 'size' (it has id, label,"),
        ("weigh item->grid", "not a number"),
        ("weigh item->grid[n]", "must be a number"),
        ("weigh bonus:string", "not a string"),
        ("weigh $retval", "only for a probe with %return"),
        ("weigh%return bonus", "gone once the function returns"),
        ("", "a function or a source file is missing"),
    ],
)
def test_refusals(perch, app, spec, cause):
    assert cause in perch.refusal("probe", "-x", app, "-D", spec)


@x86_only
def test_without_debug_information(perch, app):
    run("strip", "-g", app, "-o", "bare")
    assert hits(perch, ["weigh bonus=%si:s32"], "./bare") == [
        f"weigh(bonus: {n})" for n in (1, 2, 3)
    ]
    for spec in "weigh bonus", "weigh:2":
        assert "build it with -g" in perch.refusal("probe", "-x", "bare", "-D", spec)
    Path("script").write_text("#!/bin/sh\n")
    assert "probe its interpreter" in perch.refusal("probe", "-x", "script", "-F")


@x86_only
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_function_that_starts_with_a_loop(perch, compiler):
    Path("app.c").write_text(
        "void f(long a, int n)\n{\ndo\nn--;\nwhile (n);\n}\nint main() { f(7, 5); }"
    )
    perch.compile("app", "app.c", "-O0", compiler=compiler)
    assert hits(perch, ["f a n"], "./app") == ["f(a: 7, n: 5)"]
    assert "starts 2 bytes earlier" in perch.refusal("probe", "-x", "app", "-D", "f+2")


def test_split_debug_information(perch):
    perch.compile("app", PROGRAMS / "probed.c", "-gsplit-dwarf", "-O0")
    assert (
        hits(perch, ["tick amount"], "./app") == ["tick(amount: 8)"] * 3 + ["tick(amount: 9)"] * 3
    )


def test_every_listed_name_can_be_probed(perch, shelves):
    names = perch("probe", "-x", shelves, "-F", "*::*|operator*").splitlines()
    assert len(names) == 9 and "main::{lambda(int)#1}::operator()" in names
    specs = [f"e{number}={name}" for number, name in enumerate(names)]
    counts = Counter(hits(perch, specs, shelves))
    assert counts == {f"e{n}()": 1 + name.endswith("::put") for n, name in enumerate(names)}
    one = "shop::Shelf<unsigned char, char const*>::put(int)"
    assert hits(perch, [f"put={one} count this->stock"], shelves) == ["put(count: 2, stock: 31)"]
    (mangled,) = perch.lines("probe", "-x", shelves, "--no-demangle", "-F", "*3putEi")
    assert events(perch, shelves, mangled) == events(perch, shelves, f'"{one}"')


def test_rust_names(perch):
    symbol = "_ZN49_$LT$shop..Cart$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE"
    Path("app.c").write_text(f'void f(void) __asm__("{symbol}"); void f(void) {{}} int main() {{}}')
    name = "<shop::Cart as core::fmt::Display>::fmt"
    assert perch.lines("probe", "-x", perch.compile("app", "app.c"), "-F", name) == [name]
    assert events(perch, "app", f"{name}%return") == {
        "probe_app/shop_Cart_as_core_fmt_Display_fmt__return": 1
    }


def test_versioned_symbols(perch):
    Path("lib.c").write_text(
        """int a(void) { return 1; } int b(void) { return 2; } int c(void) { return 3; }
        asm(".symver a,fetch@V1; .symver b,fetch@@V2; .symver c,retired@V1");"""
    )
    Path("versions").write_text("V1 { global: *; }; V2 { global: fetch; } V1;")
    for flags in [], ["-s"]:
        perch.compile("libv.so.1", "lib.c", "-shared", "-Wl,--version-script=versions", *flags)
        assert events(perch, "libv.so.1", "fetch", "retired") == {
            "probe_libv/fetch": 2,
            "probe_libv/retired": 1,
        }
        places = [
            perch("probe", "-x", "libv.so.1", "-D", spec)
            for spec in ("fetch@V1", "fetch@@V2", r"fetch\@\@V2")
        ]
        assert places[0] != places[1] == places[2] and "/fetch " in places[1]


def test_the_c_library(perch, app):
    assert events(perch, "libc.so.6", "malloc*")["probe_libc/malloc"] == 1
    assert events(perch, "libc", "malloc*%return")["probe_libc/malloc_trim__return"] == 1
    assert "only picks one of several" in perch.refusal("probe", "-x", "libc", "-D", "memcpy")
    assert "malloc(bytes: 4242)" in hits(perch, ["libc.so.6:malloc bytes"], app)
    assert hits(perch, ["free@plt"], app) == ["free()"]


def test_lines_and_variables(perch, app):
    lines = perch("probe", "-x", app, "-L", "weigh:2+3").splitlines()
    assert lines[0] == f"<weigh@{PROGRAMS}/probed.c:2>" and len(lines) == 5
    assert lines[1] == "      2      long total = item->id + bonus;"
    assert f"{TICK.split(':')[1]} sink += amount; /* line: tick */" in perch.lines(
        "probe", "-x", app, "-L", "probed.c"
    )
    variables = perch.lines("probe", "-x", app, "-V", "weigh")
    assert variables[1:5] == ["@<weigh+0>", "struct item* item", "int bonus", "char* note"]
    assert perch.lines(
        "probe", "-x", app, "-V", "weigh", "--externs", "--filter", "(m*|c*) & !calls"
    )[2:] == ["char[] motto"]


def test_source_that_has_moved(perch):
    Path("then").mkdir()
    shutil.copy(PROGRAMS / "probed.c", "then")
    perch.compile("app", "then/probed.c")
    Path("then").rename("now")
    assert "give -s" in perch.refusal("probe", "-x", "app", "-L", "weigh")
    assert "calls++" in perch("probe", "-x", "app", "-s", "now", "-L", "weigh")


def test_persistent_probes(perch, perf, app, group):
    def listed():
        return [
            probe["event"].split(":")[1]
            for probe in json.loads(perch("probe", "--json", "-l", f"{group}:*"))["probes"]
        ]

    shutil.copy(app, file := group.removeprefix("probe_"))
    assert (
        "Would have added" in perch.run("probe", "-x", file, "-n", "weigh").stderr
        and listed() == []
    )
    said = perch.run("probe", "-x", file, "weigh", "bonus").stderr
    assert f"{group}:weigh (on weigh in {Path(file).resolve()} with bonus) at probed.c:" in said
    assert "exists" in perch.refusal("probe", "-x", file, "-a", "add", "-a", "weigh")
    perch("probe", Path(file).resolve(), "-f", "-a", "weigh", "-a", "tick")
    assert listed() == ["weigh", "weigh_1", "tick", "tick", "tick"]
    assert perch.counts("-e", f"{group}:*", f"./{file}") == {
        f"{group}:weigh": 3,
        f"{group}:weigh_1": 3,
        f"{group}:tick": 6,
    }
    perf("record", "-e", f"{group}:weigh", f"./{file}")
    assert re.findall(r"bonus=(\d)", perch("script")) == ["1", "2", "3"]
    perch("probe", "-n", "-d", f"{group}:*")
    assert (
        perch.run("probe", "-d", f"{group}:w* & !*_1").stderr == f"Removed event: {group}:weigh\n"
    )
    assert listed() == ["weigh_1", "tick", "tick", "tick"]
    perch.refusal("probe", "-x", file, "-d", f"{group}:tick", "-a", "tock")
    assert listed() == ["weigh_1", "tick", "tick", "tick"]
    assert "no probe fits" in perch.refusal("probe", "-d", f"{group}:weigh")


def test_a_failure_leaves_nothing(perch, app, group):
    message = perch.refusal(
        "probe", "-x", app, "-a", f"{group}:one=tick", "-a", f"{group}:two=weigh %nonsense"
    )
    assert "the kernel refuses" in message and "register" in message
    assert "more than 2" in perch.refusal(
        "probe", "-x", app, "--max-probes", "2", f"{group}:one=tick"
    )
    assert perch("probe", "-l", f"{group}:*") == ""


def test_a_file_in_a_container(perch, app, group):
    Path("inside").mkdir()
    script = f"mount -t tmpfs none inside; cp {app} 'inside/my app'; touch ready"
    script += "; read x; 'inside/my app'; touch done"
    os.mkfifo("go")
    with background("unshare", "-m", "sh", "-c", f"exec <>go; {script}") as container:
        wait_until(Path("ready").exists)
        perch(
            "probe",
            "--target-ns",
            container.pid,
            "-x",
            Path("inside/my app").resolve(),
            f"{group}:in=weigh",
        )
        release = "echo >go; until [ -e done ]; do sleep 0.05; done"
        assert perch.counts(
            "-e", f"{group}:in", "-p", container.pid, "--", "sh", "-c", release
        ) == {f"{group}:in": 3}


def own_probes(perch, pid):
    return perch("probe", "-l", f"perch_{pid}_*:*")


def test_temporary_probes_follow_a_fork(perch, perf, app):
    assert perch.counts("--probe", "weigh", "--probe", f"{app} tick", app, "fork") == {
        "probe_app:weigh": 6,
        "probe_app:tick": 12,
    }
    with perch.background(
        "record", "--probe", "weigh bonus", "--filter", "bonus > 1", app, "fork"
    ) as recorder:
        assert recorder.wait() == 0
    wait_until(lambda: not own_probes(perch, recorder.pid))
    for script in perch("script"), perf("script"):
        assert sorted(re.findall(r"probe_app:weigh: .* bonus=(\d)", script)) == list("2233")


@pytest.mark.parametrize("command", ["record", "stat", "trace"])
def test_temporary_probes_go_even_after_sigkill(perch, app, command):
    with perch.background(
        command, "--probe", f"{app}:weigh", "sh", "-c", "touch ready; sleep 60"
    ) as process:
        wait_until(Path("ready").exists)
        assert own_probes(perch, process.pid)
        os.killpg(process.pid, signal.SIGKILL)
        wait_until(lambda: not own_probes(perch, process.pid))


def test_a_kernel_that_is_not_running(perch):
    Path("kernel.c").write_text(
        """long jiffies; struct file { long flags, mode; };
        void _stext(void) {} long vfs_read(struct file *file) { return file->mode + jiffies; }
        void _etext(void) {} void start_kernel(void) {}"""
    )
    at = symbols(
        perch.compile(
            "vmlinux",
            "kernel.c",
            "-nostdlib",
            "-static",
            "-e_stext",
            "-fno-toplevel-reorder",
            "-fno-ipa-icf",
        )
    )
    text = perch("probe", "-k", "vmlinux", "-D", "vfs_read file->mode jiffies")
    register = re.search(r"%\w+", text)[0]
    function, variable = (at[name] - at["_stext"] for name in ("vfs_read", "jiffies"))
    fetches = f"mode=+8({register}):s64 jiffies=@_stext+{variable}:s64"
    assert text == f"p:probe/vfs_read _stext+{function} {fetches}\n"
    assert "keeps in memory" in perch.refusal("probe", "-k", "vmlinux", "-D", "start_kernel")
    assert "not the vmlinux of the running kernel" in perch.refusal(
        "probe", "-k", "vmlinux", "-V", "vfs_read"
    )
