"""Symbols, source lines and inlined calls, wherever they are kept."""

import os
import re
import shutil
from pathlib import Path

import pytest

import perfdata as pd
from perfdata import Recording
from support import PROGRAMS, build_id, run, share, symbols, x86_only

CHAIN = PROGRAMS / "chain.c"
CALLS = "^leaf;middle;outer;main;"
INLINED_CALLS = r"^core \(inlined\);shell \(inlined\);leaf;middle;outer;main;"
BASE = 0x10000000


def profile(perch, *options):
    perch.record("--call-graph", "dwarf", *options, "./app")


def line_of(function):
    lines = CHAIN.read_text().splitlines()
    return next(f"chain.c:{n}" for n, text in enumerate(lines, 1) if f"line: {function} " in text)


def assert_fully_named(perch, *options):
    assert share(perch.stacks(*options), INLINED_CALLS) > 85
    samples = perch("script", "-F", "ip,sym,srcline", *options).split("\n\n")
    lines = [";".join(re.findall(r"(?m)^  (\S+)", sample)) for sample in samples]
    assert share(lines, "^" + ";".join(map(line_of, ["core", "shell", "leaf", "middle"]))) > 85


def names_at(perch, recording, addresses, *options, mode=pd.USER):
    for address in addresses:
        recording.sample(ip=address, time=1, mode=mode)
    result = perch.run("script", "-F", "ip,sym", "-i", recording.write(), *options)
    return [line.split(maxsplit=1)[1] for line in result.stdout.splitlines()], result.stderr


def mapping_of(path, **options):
    recording = Recording()
    recording.mmap(path, BASE, 1 << 24, **options)
    return recording


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static"])
def test_every_linker(perch, linker, kind):
    perch.compile("app", CHAIN, f"-fuse-ld={linker}", kind)
    profile(perch)
    assert_fully_named(perch)
    assert share(perch.stacks("--no-inline"), CALLS) > 85


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("place", ["inside", "dwo", "dwp"])
def test_dwarf_wherever_the_compiler_leaves_it(perch, compiler, version, place):
    flags = [version, "-c"] + ["-gsplit-dwarf"] * (place != "inside")
    # Another unit comes first, so that this one's share of each section does not start at 0.
    perch.compile("first.o", PROGRAMS / "tree.c", "-Dmain=unused", *flags, compiler=compiler)
    perch.compile("chain.o", CHAIN, *flags, compiler=compiler)
    perch.compile("app", "first.o", "chain.o")
    if place == "dwp":
        # Neither packager reads all four kinds, and none reads gcc's DWARF 5.
        if (compiler, version) == ("gcc", "-gdwarf-5"):
            pytest.skip("Debian 12 has no tool that packages gcc's DWARF 5")
        run("llvm-dwp" if compiler == "clang" else "dwp", "first.dwo", "chain.dwo", "-o", "app.dwp")
        os.remove("chain.dwo")
    profile(perch)
    assert_fully_named(perch)


def test_a_dwo_from_another_build_is_not_used(perch):
    perch.compile("chain.o", CHAIN, "-c", "-gsplit-dwarf")
    perch.compile("app", "chain.o")
    perch.compile("chain.o", CHAIN, "-c", "-gsplit-dwarf", "-Dcore=impostor")
    profile(perch)
    assert share(perch.stacks(), CALLS) > 85
    assert "no .dwo or .dwp file of this build" in perch.run("report").stderr


def test_dwz(perch):
    perch.compile("app", CHAIN)
    perch.compile("sibling", CHAIN, "-DMILLISECONDS=1")
    run("dwz", "-m", "common.debug", "app", "sibling")
    profile(perch)
    assert_fully_named(perch)


def split(compression="none", name="app"):
    run(
        "objcopy",
        "--only-keep-debug",
        f"--compress-debug-sections={compression}",
        name,
        "app.debug",
    )
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", name)


@pytest.mark.parametrize("compression", ["none", "zlib", "zlib-gnu", "zstd"])
def test_debuglink(perch, compression):
    perch.compile("app", CHAIN)
    split(compression)
    profile(perch)
    assert_fully_named(perch)


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_debug_file_from_another_build_is_not_used(perch, flag):
    perch.compile("app", CHAIN, flag)
    split()
    perch.compile("other", CHAIN, flag, "-Dleaf=impostor")
    split(name="other")
    profile(perch)
    result = perch.run("report")
    assert "impostor" not in result.stdout and "debug file is from another build" in result.stderr


def test_debug_files_by_build_id_under_symfs(perch):
    app = perch.compile("app", CHAIN)
    split()
    profile(perch, "-N")
    identity = build_id(app)
    os.renames("app.debug", f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    os.renames(app, f"root{app}")
    assert share(perch.stacks(), "leaf") == 0
    assert f"{app}: No such file" in perch.run("report").stderr
    assert_fully_named(perch, "--symfs", "root")


def test_mini_debug_info(perch):
    perch.compile("app", CHAIN, "-g0")
    run("objcopy", "--only-keep-debug", "app", "names")
    run("xz", "names")
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=names.xz", "app")
    profile(perch)
    assert share(perch.stacks(), CALLS) > 85


def test_a_rebuilt_binary_is_named_from_the_cache_or_not_at_all(perch):
    perch.compile("app", CHAIN)
    profile(perch)
    os.remove("app")
    perch.compile("app", CHAIN, "-Dleaf=impostor")
    assert_fully_named(perch)
    shutil.rmtree(".debug")
    result = perch.run("report")
    assert "impostor" not in result.stdout and "not the recorded build" in result.stderr


@pytest.mark.optimised_only
def test_perf_and_perch_share_the_cache(perch, perf):
    perch.compile("app", CHAIN)
    perch.record("./app", output="ours")
    perch.compile("other", PROGRAMS / "tree.c")
    perf("record", "-q", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "theirs", "./other")
    os.remove("app")
    os.remove("other")
    assert "[.] leaf" in perf("report", "--stdio", "-i", "ours")
    assert "[.] second" in perch("report", "-i", "theirs")


def test_without_a_build_id_a_doubtful_file_is_not_used(perch):
    app = perch.compile("app", CHAIN)
    leaf = [BASE + symbols(app)["leaf"]]
    assert names_at(perch, mapping_of(app), leaf) == (["leaf"], "")

    foreign = mapping_of(app, inode=1)
    foreign.features[pd.HOSTNAME] = foreign.string("elsewhere")
    names, warning = names_at(perch, foreign, leaf)
    assert names == ["[unknown]"] and "another machine" in warning
    assert names_at(perch, foreign, [], "--symfs", "/") == (["leaf"], "")

    os.utime(app, (2**32, 2**32))
    names, warning = names_at(perch, mapping_of(app), leaf)
    assert names == ["[unknown]"] and "changed since" in warning


def test_a_fifo_in_place_of_a_binary_is_left_alone(perch):
    os.mkfifo("app")
    assert names_at(perch, mapping_of(perch.home / "app"), [BASE]) == (["[unknown]"], "")


MANGLED = {
    "_ZN5outer3BoxIiE3getEPKc": "outer::Box<int>::get",
    "_ZN4core3ptr13drop_in_place17h0123456789abcdefE": "core::ptr::drop_in_place",
    "_ZN4demo28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE": "demo::{{closure}}",
    "_RNvNtCs1234_7mycrate3foo3bar": "mycrate::foo::bar",
    "_Znot_a_name": "_Znot_a_name",
}


def library_of(perch, assembly):
    Path("library.s").write_text(assembly)
    library = perch.compile("library.so", "-shared", "library.s", "-Wl,-z,noexecstack")
    return library, {name: BASE + address for name, address in symbols(library).items()}


def function(name, binding="globl", size=16):
    return f'.{binding} "{name}"; .type "{name}", %function; .size "{name}", {size}; "{name}":\n'


def test_demangling(perch):
    library, places = library_of(perch, "".join(function(name) + ".skip 16\n" for name in MANGLED))
    addresses = [places[name] for name in MANGLED]
    assert names_at(perch, mapping_of(library), addresses)[0] == list(MANGLED.values())
    assert names_at(perch, mapping_of(library), addresses, "--no-demangle")[0] == list(MANGLED)


def test_aliases_gaps_and_labels(perch):
    aliases = [("weak_one", "weak"), ("local_one", "local"), ("__hidden", "globl"), ("a", "globl")]
    text = "".join(function(*alias) for alias in aliases) + function("best") + ".skip 32\n"
    library, places = library_of(perch, text + "label: .skip 16\n" + function("last") + ".skip 16")
    addresses = [places["best"] + offset for offset in (0, 15, 16, 32, 47, 48)]
    expected = ["best", "best", "[unknown]", "label", "label", "last"]
    assert names_at(perch, mapping_of(library), addresses)[0] == expected


@x86_only
@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,-z,lazy",
        "-Wl,-z,now",
        "-Wl,-z,ibtplt",
        "-fuse-ld=gold",
        "-fuse-ld=lld",
        "-fuse-ld=mold",
        "-m32",
    ],
)
def test_plt_stubs_are_named_and_unwound(perch, flags):
    Path("tiny.c").write_text("void before(void) {} void tiny(void) {} void after(void) {}")
    Path("app.c").write_text(
        '#include "spin.h"\nvoid before(void), tiny(void), after(void);\n'
        "FRAME static void loop(void) { REPEAT(400, tiny()); }\n"
        "int main(void) { before(); loop(); after(); return 0; }"
    )
    perch.compile("tiny.so", "-shared", "-fPIC", "tiny.c", *[flags] * (flags == "-m32"))
    perch.compile("app", "app.c", "./tiny.so", flags)
    profile(perch)
    in_stubs = [s for s in perch.stacks("--dsos", "app") if not re.match("loop|cpu_|clock_|_", s)]
    named = sum(stack.startswith("tiny@plt;loop;main;") for stack in in_stubs)
    assert named > 0 and len(in_stubs) - named <= 1  # one may fall in the code that runs once


def test_where_lines_of_a_jit_map_overlap_neither_wins(perch):
    os.mkdir("tmp")
    Path("tmp/perf-100.map").write_bytes(
        b"1000 100 old code\r\n0x0000000000001040 0x20 new code \n\nnonsense\n2000 10 no newline"
    )
    recording = Recording()
    recording.mmap("//anon", 0x1000, 0x2000)
    addresses = [0x103F, 0x1040, 0x1060, 0x1100, 0x2000]
    names, warning = names_at(perch, recording, addresses, "--symfs", ".")
    assert names == ["old code", "[unknown]", "old code", "[unknown]", "no newline"]
    assert "1 of its lines" in warning

    os.chown("tmp/perf-100.map", 12345, 12345)
    names, warning = names_at(perch, recording, [], "--symfs", ".")
    assert set(names) == {"[unknown]"} and "not owned" in warning
    assert "old code" in names_at(perch, recording, [], "--symfs", ".", "-f")[0]


TEXT, MODULE = 0xFFFFFFFF9A000000, 0xFFFFFFFFC0000000


def kernel_at(start, anchor="_stext", **options):
    recording = Recording()
    recording.mmap(
        f"[kernel.kallsyms]{anchor}", start, 1 << 24, start, -1, mode=pd.KERNEL, **options
    )
    return recording


def test_kallsyms_from_another_boot_is_shifted(perch):
    Path("list").write_text(
        "ffffffff81000000 T _stext\nffffffff81000100 t schedule\nffffffff81000200 T _etext\n"
        f"{MODULE:x} t probe\t[snd_hda]\n{MODULE + 0x5000:x} t moved\t[other]\n"
    )
    recording = kernel_at(TEXT)
    recording.mmap("/lib/snd-hda.ko.xz", MODULE, 0x1000, pid=-1, mode=pd.KERNEL)
    recording.mmap("/lib/other.ko", MODULE + 0x4000, 0x2000, pid=-1, mode=pd.KERNEL)
    recording.side(
        pd.KSYMBOL, recording.pack("QIHH", MODULE + 0x9000, 16, 1, 0) + pd.padded("bpf_prog_1")
    )
    addresses = [TEXT + 0x110, MODULE + 8, MODULE + 0x5008, MODULE + 0x9000]
    names, _ = names_at(perch, recording, addresses, "--kallsyms", "list", mode=pd.KERNEL)
    assert names == ["schedule", "probe", "[unknown]", "bpf_prog_1"]
    assert "[snd_hda]" in perch.lines("report", "-F", "dso")


def test_vmlinux_gives_symbols_and_lines_if_it_is_the_right_build(perch):
    image = perch.compile("vmlinux", CHAIN, "-no-pie")
    places = symbols(image)
    address = TEXT + places["leaf"] - places["_init"]
    recording = kernel_at(TEXT, "_init", build_id=build_id(image))
    assert names_at(perch, recording, [address], "-k", image, mode=pd.KERNEL) == (["leaf"], "")
    assert perch.lines("report", "-F", "srcfile", "-k", image) == ["chain.c"]

    recording = kernel_at(TEXT, "_init", build_id="ab" * 20)
    names, warning = names_at(perch, recording, [address], "-k", image, mode=pd.KERNEL)
    assert names == ["[unknown]"] and "not the build that was recorded" in warning


@pytest.mark.parametrize("identity", [{"build_id": "ab" * 20}, {}])
def test_this_kernels_names_are_not_given_to_another(perch, identity):
    start = int(re.search(r"(\w+) T _stext", Path("/proc/kallsyms").read_text())[1], 16)
    names, warning = names_at(perch, kernel_at(start, **identity), [start + 0x5000], mode=pd.KERNEL)
    assert names == ["[unknown]"] and "--kallsyms" in warning


@pytest.mark.parametrize("caching", [[], ["-N"], ["-B"]])
def test_the_running_kernel_is_named(perch, caching):
    reader = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=30"]
    perch("record", "-e", "cpu-clock:k", "-g", *caching, *reader)
    assert share(perch.stacks(), "vfs_read;") > 70


@pytest.mark.parametrize(
    "change",
    [
        "mv impostor app",
        "cp -p impostor app",
        "cp impostor app; cp perf.data new; mv new perf.data",
    ],
)
def test_without_a_build_id_a_replaced_file_is_not_used(perch, change):
    perch.compile("impostor", CHAIN, "-Wl,--build-id=none", "-Dleaf=impostor")
    perch.compile("app", CHAIN, "-Wl,--build-id=none")
    perch.record("-N", "./app")
    assert "[.] leaf" in perch("report")
    run("sh", "-c", f"sleep 0.05; {change}")
    result = perch.run("report")
    assert "impostor" not in result.stdout and "changed since" in result.stderr


def test_a_build_id_is_not_lent_to_another_file_at_its_path(perch):
    perch.compile("plain", CHAIN, "-Wl,--build-id=none")
    perch.compile("marked", CHAIN, "-Dleaf=marked")
    perch.record("sh", "-c", "cp plain app; ./app; rm app; cp marked app; ./app")
    shares = {row["keys"]["symbol"]: row["counts"][0]["overhead"] for row in perch.rows()}
    assert 35 < shares["marked"] < 60


def test_a_cached_file_that_was_written_over_is_replaced(perch):
    perch.compile("original", CHAIN)
    perch.compile("other", CHAIN, "-Dleaf=impostor")
    for name in "first", "second":
        shutil.copy("original", name)
        perch.record(f"./{name}")
        shutil.copy("other", "first")
    os.remove("second")
    assert "[.] leaf" in perch("report")


def test_a_jit_map_is_not_used_for_another_machines_recording(perch):
    pid = os.getpid()
    recording = Recording()
    recording.mmap("//anon", 0x1000, 0x1000, pid=pid)
    recording.sample(ip=0x1000, pid=pid, time=1)
    recording.features[pd.HOSTNAME] = recording.string("elsewhere")
    command = ["script", "-i", recording.write()]
    jit_map = Path(f"/tmp/perf-{pid}.map")
    try:
        jit_map.write_text("1000 10 local_code\n")
        assert "local_code" not in perch(*command) and "local_code" in perch(
            *command, "--symfs", "/"
        )
    finally:
        jit_map.unlink()


def test_the_cache_names_the_kernel_but_not_a_module_that_may_have_been_rebuilt(perch):
    entry = Path(".debug/.build-id/ab", "ab" * 19)
    entry.mkdir(parents=True)
    (entry / "kallsyms").write_text(f"{TEXT:x} T _stext\n{MODULE:x} t stale\t[demo]\n")
    recording = kernel_at(TEXT, build_id="ab" * 20)
    recording.mmap("/lib/demo.ko", MODULE, 0x1000, pid=-1, mode=pd.KERNEL, build_id="cd" * 20)
    assert names_at(perch, recording, [TEXT, MODULE], mode=pd.KERNEL)[0] == ["_stext", "[unknown]"]


def test_a_module_is_named_from_its_file(perch):
    perch.compile("part.o", CHAIN, "-c")
    run("ld", "-r", "--build-id", "part.o", "-o", "demo.ko")
    recording = kernel_at(TEXT)
    recording.mmap(
        perch.home / "demo.ko", MODULE, 0x1000, pid=-1, mode=pd.KERNEL, build_id=build_id("demo.ko")
    )
    assert names_at(perch, recording, [MODULE + symbols("demo.ko")["middle"]], mode=pd.KERNEL)[
        0
    ] == ["middle"]
