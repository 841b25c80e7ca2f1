"""Names in programs that are stripped, rewritten, or in other languages."""

import os
import shutil
import struct

import pytest

import go_binary
from perfdata import IN_USER, Event, Recording
from support import PROGRAMS, heading, run, share, symbols, x86_only

CHAIN = PROGRAMS / "chain.c"
CALLS = "^leaf;middle;outer;main;"
BASE = 0x10000000


def recording_at(path, offsets):
    recording = Recording()
    recording.mmap(path, BASE, 1 << 24)
    for offset in offsets:
        recording.sample(ip=BASE + offset, time=1)
    return recording.write()


def names_at(perch, path, offsets):
    lines = perch.lines("script", "-F", "ip,sym", "-i", recording_at(path, offsets))
    return [line.split(maxsplit=1)[1] for line in lines]


def demangled(perch, *names):
    functions = (f'.type "{n}",@function\n"{n}": nop\n.size "{n}",1\n' for n in names)
    (perch.home / "names.s").write_text("".join(functions))
    perch.compile("names.so", "-shared", "-nostdlib", "names.s")
    at = symbols("names.so")
    return names_at(perch, perch.home / "names.so", [at[name] for name in names])


def test_ocamls_names(perch):
    names = {
        "camlShapes__spin_267": "Shapes.spin_267",
        "camlStdlib__List.map_93": "Stdlib.List.map_93",
        "camlVec__$2b$2e_12": "Vec.+._12",
        "caml_alloc_small": "caml_alloc_small",
    }
    assert demangled(perch, *names) == list(names.values())


@pytest.mark.parametrize("count", [80, 900])
def test_a_cxx_name_of_many_kilobytes(perch, count):
    policies = [f"policy_{'x' * 60}_{number}" for number in range(count)]
    name = "_ZN6engineIJ" + "".join(f"{len(policy)}{policy}" for policy in policies) + "EE3runEv"
    assert demangled(perch, name) == [f"engine<{', '.join(policies)}>::run"]


def test_names_made_to_exhaust_the_demangler_stay_as_they_are(perch):
    deep = "_Z1fI" + "P" * 200_000 + "iEvv"
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    doubling = "_Z1fI1aIiiE" + "".join(f"S0_IS{n}_S{n}_E" for n in digits[1:]) + "Evv"
    assert demangled(perch, deep, doubling) == [deep, doubling]
    square = "_ZN1AIFv" + ("PFv" + "1aIiE" * 200 + "RT_" * 200 + "E") * 40 + "EE1fEv"
    assert demangled(perch, square) == [square]


def strip_section_headers(path):
    image = bytearray(path.read_bytes())
    struct.pack_into("<Q", image, 0x28, 0)
    struct.pack_into("<HH", image, 0x3C, 0, 0)
    path.write_bytes(image)


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_a_file_without_section_headers_has_its_dynamic_symbols(perch, hash_style):
    flags = ["-Dstatic=", "-rdynamic", f"-Wl,--hash-style={hash_style}"]
    app = perch.compile("app", CHAIN, *flags)
    functions = ["leaf", "middle", "outer", "main", "_start"]
    offsets = [symbols(app)[name] for name in functions]
    strip_section_headers(app)
    assert names_at(perch, app, offsets) == functions
    perch.record("-g", "./app")
    assert share(perch.stacks(), CALLS + ".*_start;$") > 85


@pytest.mark.parametrize("has_section_headers", [True, False])
def test_stripped_code_has_a_row_for_each_function(perch, has_section_headers):
    app = perch.compile("app", CHAIN)
    leaf, middle = (symbols(app)[name] for name in ("leaf", "middle"))
    run("strip", app)
    if not has_section_headers:
        strip_section_headers(app)
    recording = recording_at(app, [leaf + 1, leaf + 9, leaf + 20, middle, middle + 4])

    def rows(key):
        found = perch.rows("-i", recording, "--sort", key)
        return {int(row["keys"][key], 16): row["counts"][0]["samples"] for row in found}

    assert rows("symbol") == {leaf: 3, middle: 2}
    assert sorted(rows("symoff")) == [leaf + 1, leaf + 9, leaf + 20, middle, middle + 4]
    assert "without a name: 5 " in heading(perch("report", "-i", recording))
    assert len(perch.rows("-i", recording, "--symbols", f"0x{middle:016x}")) == 1
    folded = perch("data", "convert", "-i", recording, "--to-folded", "-")
    assert f";app+{leaf:#x} 3" in folded and f";app+{middle:#x} 2" in folded
    perch("data", "convert", "-f", "-i", recording, "--to-pprof", "pprof")
    assert f" app+{leaf:#x}\n" in run("go", "tool", "pprof", "-top", "pprof").stdout


@x86_only
def test_a_function_without_a_size_lends_its_name_to_no_stripped_one(perch):
    (perch.home / "a.s").write_text(
        ".globl fill\n.type fill,@function\nfill: jnz 1f\nret\n1: nop\nret\nhidden: nop\nret\n"
    )
    library = perch.compile("a.so", "-shared", "-nostdlib", "a.s")
    at = symbols(library)
    run("strip", library)
    offsets = [at["fill"], at["hidden"] - 1, at["hidden"]]
    assert names_at(perch, library, offsets) == ["fill", "fill", "[unknown]"]


def test_gos_table_alone_gives_names_lines_and_inlined_calls(perch):
    (perch.home / "app").write_bytes(go_binary.go_binary())
    recording = Recording([Event(fields="ip tid time period chain")])
    recording.mmap(perch.home / "app", BASE, 1 << 12)
    for within in (0, 5, 9, 15):
        address = BASE + go_binary.TEXT + within
        recording.sample(ip=address, time=1, chain=[IN_USER, address])
    assert perch.lines("script", "-F", "ip,sym,srcline", "-i", recording.write()) == [
        *("200 main.f", "a.go:4"),
        *("205 main.g", "a.go:9 (inlined)", "205 main.f", "a.go:4"),
        *("209 main.f", "a.go:5"),
        *("20f [unknown]", "app[20f]"),
    ]


VARIANTS = {
    "moved": ["patchelf", "--set-rpath", "/opt/" + "folder/" * 1500],
    "renamed": ["objcopy", "--redefine-sym", "leaf=twig"],
    "stripped": ["strip"],
}


def make_variant(perch, variant):
    perch.compile("built", CHAIN, "-no-pie")
    shutil.copy("built", variant)
    run(*VARIANTS[variant], variant)
    return CALLS.replace("leaf", "twig") if variant == "renamed" else CALLS


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("at_one_path", [False, True])
def test_files_that_share_a_build_id_each_keep_their_names(perch, variant, at_one_path):
    calls = make_variant(perch, variant)
    for name in (variant, "built"):
        if at_one_path:
            os.rename(name, "app")
        perch.record(
            "--call-graph", "dwarf", "./app" if at_one_path else f"./{name}", output=name + ".data"
        )
    if not at_one_path:
        os.remove(variant)
        os.remove("built")
    assert share(perch.stacks("--no-inline", "-i", "built.data"), CALLS) > 85
    if variant != "stripped":
        assert share(perch.stacks("--no-inline", "-i", f"{variant}.data"), calls) > 85


@pytest.mark.parametrize("caching", [[], ["-N"]])
def test_an_archive_has_both_files_of_one_build_id(perch, caching):
    calls = make_variant(perch, "renamed")
    perch.record("-g", *caching, "sh", "-c", "./built; ./renamed")
    perch("archive")
    run("rm", "-rf", "built", "renamed", ".debug")
    for comm, pattern in (("built", CALLS), ("renamed", calls)):
        assert (
            share(perch.stacks("--no-inline", "-i", "perf.data.tar.zst", comm=comm), pattern) > 85
        )


def test_a_stripped_build_is_named_from_a_whole_one_put_in_its_place(perch):
    make_variant(perch, "stripped")
    perch.record("-g", "./stripped")
    os.rename("built", "stripped")
    assert share(perch.stacks("--no-inline"), CALLS) > 85


def test_a_change_of_mode_does_not_bring_in_another_file_of_the_build(perch):
    calls = make_variant(perch, "renamed")
    perch.record("./built")
    perch.record("-g", "-N", "./renamed")
    os.chmod("renamed", 0o750)
    assert share(perch.stacks("--no-inline"), calls) > 85
