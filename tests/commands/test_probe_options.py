"""probe's cache, symfs and modules, and SDT markers as events."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support import PROGRAMS, background, build_id, run, symbols, x86_only

GROUP = f"options_{os.getpid()}"


@pytest.fixture
def app(perch):
    return perch.compile("app", PROGRAMS / "probed.c")


@pytest.fixture
def probe(perch):
    """Runs the command. What it adds to GROUP is removed after the test."""
    yield lambda *words: perch.run("probe", *words)
    perch.run("probe", "-d", f"{GROUP}:*", status=(0, 1))


def traced(perch, *words):
    return re.findall(r"sdt_.*", perch.run("trace", *words).stderr)


def test_a_marker_is_an_event(perch, app):
    assert perch.counts("-e", "{sdt_shop:sale,page-faults}", app, "fork")["sdt_shop:sale"] == 2
    assert perch.counts("-e", "%sale/name=sold/", app) == {"sold": 1}
    assert traced(perch, "-e", "%sdt_shop:s*/arg2=string,arg3=x8/", app) == [
        'sdt_shop:sale(arg1: 12, arg2: "pears", arg3: 251)'
    ]
    with perch.background(
        "record", "-o", "out", "-e", "sdt_shop:sale/arg2=string/", app
    ) as recorder:
        assert recorder.wait() == 0
    assert 'arg1=12 arg2="pears" arg3=-5' in perch("script", "-i", "out")


def test_a_marker_switches_the_output(perch, app):
    perch("buildid-cache", "-a", app)
    script = f"{app}; until ls perf.data.*; do sleep 0.01; done"
    perch("record", "-e", "cs", "--switch-output-event", "sdt_shop:sale", "sh", "-c", script)
    assert len(list(perch.home.glob("perf.data.*"))) == 2


@pytest.mark.parametrize("flags", ["-O0", "-O2 -no-pie"])
def test_a_markers_arguments_by_name(perch, flags):
    perch.compile("app", PROGRAMS / "probed.c", *flags.split(), "-s")
    assert traced(perch, "--probe", "%sale count=arg1 what=arg2:string", "./app") == [
        'sdt_shop:sale(count: 12, what: "pears", arg3: -5)'
    ]
    assert "has no arg4" in perch.refusal("probe", "-x", "app", "-D", "%sale arg4")


def test_a_marker_in_a_library_of_a_running_process(perch):
    Path("lib.c").write_text(
        "#include <sys/sdt.h>\nvoid greet(char *who) { STAP_PROBE1(hall, greet, who); }"
    )
    Path("main.c").write_text(
        """#include <stdio.h>
        void greet(char *);
        int main(void) { fclose(fopen("ready", "w")); fgetc(fopen("go", "r")); greet("you"); }"""
    )
    perch.compile("libhall.so", "lib.c", "-shared", "-fPIC")
    perch.compile("main", "main.c", "./libhall.so")
    os.mkfifo("ready")
    os.mkfifo("go")
    with background("./main") as process:
        Path("ready").read_text()
        release = f"echo >go; while [ -e /proc/{process.pid}/cwd ]; do sleep 0.01; done"
        counts = perch.counts("-e", "sdt_hall:greet", "-p", process.pid, "--", "sh", "-c", release)
    assert counts == {"sdt_hall:greet": 1}


def test_markers_of_cached_files(perch, app):
    assert "buildid-cache --add" in perch.refusal("stat", "-e", "sdt_shop:sale", "env", app)
    assert "buildid-cache --add" in perch.run("list", "sdt").stderr
    perch("buildid-cache", "-a", app)
    assert perch.lines("list", "sdt") == ["sdt_shop:sale [SDT event]", str(app)]
    assert json.loads(perch("list", "--json", "sdt_shop:*"))[0]["EventName"] == "sdt_shop:sale"
    assert perch.counts("-e", "sdt_shop:sale", "env", app) == {"sdt_shop:sale": 1}
    assert perch("probe", "-D", "%sale") == perch("probe", "-x", app, "-D", "sdt_shop:sale")
    perch.compile("app", PROGRAMS / "probed.c", "-O1")
    assert perch("list", "sdt") == ""


def test_cached_probes_outlive_debug_information(perch, perf, probe, app):
    spec = f"{GROUP}:mine=weigh item->id"
    definition = probe("-x", app, "-D", spec).stdout
    probe("-x", app, "--cache", spec)
    probe("-d", f"{GROUP}:mine")
    listed = [f"{app} ({build_id(app)}):", spec]
    assert perch.lines("probe", "--cache", "-l", "mine") == listed
    assert perf("probe", "--cache", "-l").splitlines() == listed
    assert probe("-D", "%mine").stdout == definition
    os.remove(next(Path(".debug").glob("**/elf")))
    run("strip", "-g", app, "-o", "moved")
    assert probe("-x", "moved", "-D", spec).stdout == definition.replace("/app:", "/moved:")
    assert "Removed cached event" in probe("--cache", "-d", "mine").stderr
    assert "debug information" in perch.refusal("probe", "-x", "moved", "-D", spec)


def test_probes_that_perf_cached(perch, perf, probe, app):
    perf("probe", "--cache", "-x", app, f"{GROUP}:theirs=add")
    theirs = probe("-l", f"{GROUP}:*").stdout
    probe("-d", f"{GROUP}:*")
    probe(f"%{GROUP}:theirs")
    assert probe("-l", f"{GROUP}:*").stdout == theirs != ""


@pytest.mark.parametrize("layout", ["", ",flat"])
def test_debug_information_under_symfs(perch, app, layout):
    whole = Path("root/app" if layout else f"root/{app}")
    whole.parent.mkdir(parents=True)
    shutil.copy(app, whole)
    words = "probe", "-x", app, "-D", "weigh bonus"
    expected = perch(*words)
    run("strip", app)
    assert "no function" in perch.refusal(*words)
    assert perch(*words, "--symfs", f"root{layout}") == expected


def test_where_variables_can_be_read(perch, app):
    plain, ranged = (
        perch.lines("probe", "-x", app, "-V", "weigh", *more) for more in ([], ["--range"])
    )
    assert not any("total" in line for line in plain)
    assert any(re.fullmatch(r"\[VAL\] int bonus @<weigh\+\[0-[-\d,]+\]>", line) for line in ranged)
    start = re.search(r"\[INV\] long( int)? total @<weigh\+\[(\d+)-", "\n".join(ranged))[2]
    assert "total" in perch("probe", "-x", app, "-V", f"weigh+{start}")
    assert "need --vars" in perch.refusal("probe", "-x", app, "--range", "-F")


def test_small_options(perch, probe, app):
    assert len(perch.lines("probe", "-x", app, "-D", "tick")) == 3
    assert "no function" in perch.refusal("probe", "-x", app, "--no-inlines", "-D", "tick")
    spec = f"{GROUP}:small=weigh"
    assert f"p:{GROUP}/small {app}:0x" in probe("-x", app, "-n", "--verbose", spec).stderr
    assert probe("-x", app, "--quiet", spec).stderr == ""
    (row,) = perch.lines("probe", "--csv", "-l", f"{GROUP}:*")[1:]
    assert row.startswith(f"{GROUP}:small,weigh,probed.c:")


KERNEL = """
struct door { int a; long b; };
int total;
static inline __attribute__((always_inline)) void knock(int n) { *(volatile int *)&total += n; }
long open_door(struct door *door, int key) { knock(door->a); return door->b + key; }
"""


def test_bootconfig(perch):
    Path("kernel.c").write_text(f"void _stext(void) {{}} {KERNEL} void _etext(void) {{}}")
    flags = "-nostdlib -static -e_stext -fno-toplevel-reorder -fno-ipa-icf"
    perch.compile("vmlinux", "kernel.c", *flags.split())
    words = "probe", "-k", "vmlinux", "-D", "open_door", "-D", "open_door%return $retval"
    assert perch.lines(*words, "--bootconfig") == [
        "ftrace.event.kprobes.open_door.probes = 'open_door+0'",
        "ftrace.event.kprobes.open_door__return.probes = 'open_door+0%return arg1=$retval'",
    ]
    assert "needs --definition" in perch.refusal("probe", "--bootconfig", "-l")


def test_a_kernels_inlined_copies_are_found_in_every_unit(perch):
    weigh = "inline __attribute__((always_inline)) int weigh(volatile int *p) { return *p * 3; }"
    sources = {
        "first": f"void _stext(void) {{}} {weigh} extern int weigh(volatile int *);",
        "other": "int unrelated(int n) { return n + 1; }",
        "last": f"{weigh} int user(int *p) {{ return weigh(p) + 1; }} void _etext(void) {{}}",
    }
    for name, text in sources.items():
        Path(f"{name}.c").write_text(text)
    flags = "-nostdlib -static -e_stext -fno-toplevel-reorder -fno-ipa-icf"
    at = symbols(perch.compile("vmlinux", *(f"{name}.c" for name in sources), *flags.split()))
    found = re.findall(r"_stext\+(\d+)", perch("probe", "-k", "vmlinux", "-D", "weigh"))
    assert [at["_stext"] + int(offset) for offset in found] == [at["weigh"], at["user"]]


@pytest.fixture
def module(perch):
    name = '__attribute__((section(".modinfo"), used)) static char name[] = "name=my_module";'
    start = '__attribute__((section(".init.text"))) void start(int n) { knock(n); }'
    Path("m.c").write_text(f"{name} int first(int n) {{ return n * 5; }} {KERNEL} {start}")
    perch.compile("m.ko", "m.c", "-r", "-nostdlib", "-Wl,--build-id", "-fno-pic")
    return perch.home / "m.ko"


@x86_only
def test_a_module_by_its_file(perch, module):
    words = "probe", "--module", module, "-D", "open_door door->b key", "-D", "knock"
    door, *knocks = perch.lines(*words)
    assert door == "p:probe/open_door my_module:open_door+0 b=+8(%di):s64 key=%si:s32"
    assert [line.split()[1].split("+")[0] for line in knocks] == [
        "my_module:open_door",
        "my_module:start",
    ]
    assert "give @SYMBOL" in perch.refusal("probe", "-m", module, "-D", "first total")
    assert "not a kernel module" in perch.refusal("probe", "-m", "./m.c", "-F")

    debug = Path(f"root/usr/lib/debug{module}")
    debug.parent.mkdir(parents=True)
    shutil.copy(module, debug)
    run("sh", "-ec", "strip -g m.ko; xz m.ko")
    assert perch.lines("probe", f"{module}.xz", "-F") == ["first", "open_door", "start"]
    words = "probe", "-m", "m.ko.xz", "--symfs", "root", "-D", "open_door door->b key"
    assert perch.lines(*words) == [door]


def test_a_modules_mangled_names(perch):
    Path("rust.c").write_text("void _ZN4door4openEv(void) {}")
    perch.compile("rust.ko", "rust.c", "-r", "-nostdlib")
    words = "probe", "-m", "rust.ko", "--funcs=*"
    assert perch(*words, "--no-demangle", "--demangle-kernel") == "door::open\n"
    assert perch(*words, "--no-demangle-kernel") == "_ZN4door4openEv\n"


def test_arrays(perch):
    Path("app.c").write_text(
        """struct item { long long wide[2]; short small[3]; char bytes[3], *names[2]; int *more; };
        __attribute__((noinline)) void take(struct item *item) { asm("" :: "r"(item) : "memory"); }
        int main(void) {
            char first[] = "ab", second[] = "c";
            take(&(struct item){{0x1122334455, 1}, {1, -2, 3}, {0, 65, 4}, {first, second},
                                (int[]){7, 8}});
        }"""
    )
    perch.compile("app", "app.c")
    shown = {
        "wide:x64[2]": "{0x1122334455,0x1}",
        "small:s16[3]": "{1,-2,3}",
        "bytes:u8[3]": "{0,65,4}",
        "names:string[2]": "{ab,c}",
        "more:u32[2]": "{7,8}",
        "more[1]:x32": "0x8",
    }
    probe = "take" + "".join(f" a{i}=item->{value}" for i, value in enumerate(shown))
    perch("record", "-o", "perf.data", "--probe", probe, "./app")
    script, trace = perch("script"), perch("trace", "-i", "perf.data")
    for i, text in enumerate(shown.values()):
        assert f"a{i}={text}" in script and f"a{i}: {text}" in trace
    assert "neither an array nor a pointer" in perch.refusal(
        "probe", "-x", "app", "-D", "take item->small[0]:s16[2]"
    )
