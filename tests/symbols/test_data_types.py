"""The types that instructions touch, in programs whose comments give the answers."""

import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from perfdata import Event, Recording
from support import PROGRAMS, run, x86_only

pytestmark = x86_only
BASE = 0x10000000
LIBRARY = "-shared -fPIC -fno-semantic-interposition -nostdlib"
ARM64 = "--target=aarch64-linux-gnu -fuse-ld=lld"
MATTERS = r"(?!struct alloc::)[^(].* \((?!variable)|\(unknown: (?!no code|unnamed)"


def touched(perch, functions):
    """What each function touches, from a precise sample on each of its bytes."""
    recording = Recording([Event("cycles", "identifier ip tid time period", type=0, precision=2)])
    recording.comm("app")
    recording.mmap(perch.home / "app", BASE, Path("app").stat().st_size)
    code = re.search(r"LOAD +(\w+) (\w+) .* R E", run("readelf", "-lW", "app").stdout)
    shift = BASE + int(code[1], 16) - int(code[2], 16)
    for start, size, name in re.findall(r"(\w+) (\w+) T (\w+)", run("nm", "-S", "app").stdout):
        for offset in range(int(size, 16) if name in functions else 0):
            recording.sample(ip=shift + int(start, 16) + offset, period=1)
    recording.write()
    found = defaultdict(set)
    for line in perch.lines("report", "-q", "-t", "\t", "-F", "symbol,typeoff"):
        function, access = line.removeprefix("[.] ").split(None, 1)
        found[function].add(re.sub(r" \+\w+| \(no field\)", "", access.strip()))
    return found


def check(perch, source):
    """Code also touches scalars on the stack, jump tables, and the insides of Rust's Vec."""
    answers = re.findall(r"/\* (.*) \*/\n(?:#.*\n)?(?:KEPT|pub fn).*?(\w+)\(", source.read_text())
    expected = {name: set(text.split(", ")) for text, name in answers}
    found = {
        name: {
            access for access in accesses if access in expected[name] or re.match(MATTERS, access)
        }
        for name, accesses in touched(perch, expected).items()
    }
    assert found == expected


def check_text(perch, text, *flags, compiler):
    source = perch.home / "app.c"
    source.write_text(text)
    perch.compile("app", source, "-DKEPT=", *flags, *LIBRARY.split(), compiler=compiler)
    check(perch, source)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", f"-O2 {LIBRARY}"),
        ("gcc", f"-O0 -gdwarf-4 {LIBRARY}"),
        ("gcc", "-O2 -gdwarf-4 -fno-pie -no-pie -nostdlib -e chase"),
        ("gcc", "-O2 -shared -fPIC -nostdlib"),  # globals are reached through the GOT
        ("gcc", f"-O2 -gsplit-dwarf {LIBRARY}"),
        ("clang", f"-O2 {LIBRARY}"),
        ("clang", f"-O0 {LIBRARY}"),
        ("clang", f"-O2 -gdwarf-4 -gsplit-dwarf {LIBRARY}"),
        ("clang", f"-O2 {ARM64} {LIBRARY}"),
        ("clang", f"-O0 {ARM64} {LIBRARY}"),
    ],
)
def test_c(perch, compiler, flags):
    source = PROGRAMS / "data_types.c"
    if "split" in flags:
        run(compiler, "-g", "-c", "-fPIC", *flags.split()[:-4], source)
        run(compiler, *LIBRARY.split(), "data_types.o", "-o", "app")
    else:
        perch.compile("app", source, *flags.split(), compiler=compiler)
    check(perch, source)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_with_classes_that_another_unit_describes(perch, compiler):
    source = PROGRAMS / "data_types.cc"
    other = perch.compile("other.o", source, "-c", "-fPIC", "-DELSEWHERE", compiler=compiler)
    perch.compile("app", source, other, *LIBRARY.split(), compiler=compiler)
    check(perch, source)


@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
def test_rust(perch):
    source = PROGRAMS / "data_types.rs"
    home = {"HOME": str(Path.home())}  # for rustup
    run("rustc", "-g", "-O", "--crate-type=cdylib", source, "-o", "app", env=home)
    check(perch, source)


def test_what_link_time_optimisation_reaches_into(perch):
    Path("user.c").write_text(
        "struct queue; long length(struct queue *);\n"
        "struct server { int id; struct queue *queue; };\n"
        "/* struct server (queue), struct queue (length) */\n"
        "KEPT long waiting(struct server *server) { return length(server->queue); }\n"
    )
    Path("queue.c").write_text(
        "struct queue { long size, length; };\n"
        '__attribute__((visibility("hidden"))) long length(struct queue *q) { return q->length; }\n'
    )
    run("gcc", "-O2", "-g", "-flto", "-DKEPT=", *LIBRARY.split(), "user.c", "queue.c", "-o", "app")
    check(perch, Path("user.c"))


def test_a_result_that_is_built_in_memory(perch):
    text = (
        "struct triple { long a; char b; long c; };\n"
        "/* struct triple (a), struct triple (b), struct triple (c) */\n"
        "KEPT struct triple make(long x) { return (struct triple){x, x + 1, x + 2}; }\n"
    )
    check_text(perch, text, compiler="clang")


@pytest.mark.parametrize("compiler, flags", [("gcc", ""), ("clang", ""), ("clang", ARM64)])
def test_an_indexs_constant_does_not_name_the_array_beside(perch, compiler, flags):
    text = """
struct tallies { int by_byte[128], by_letter[26]; };
/* (unknown: ambiguous) */
KEPT int letter(struct tallies *t, char *c) { return t->by_letter[*c - 'a']; }
/* (unknown: ambiguous) */
KEPT int earlier(struct tallies *t, long i) { return t->by_letter[i - 2]; }
/* (unknown: ambiguous) */
KEPT int from_end(struct tallies *t, long i) { return t->by_byte[128 - i]; }
/* struct tallies (by_byte[]) */
KEPT int later(struct tallies *t, long i) { return t->by_byte[i + 2]; }
"""
    check_text(perch, text, *flags.split(), compiler=compiler)


def test_a_variable_is_not_misplaced_while_arguments_are_pushed(perch):
    text = """
struct four { long a, b, c, d; };
void fill(struct four *);
long eight(long, long, long, long, long, long, long, long);
/* struct four (d) */
KEPT long pushes(void) { struct four x; fill(&x); return eight(1, 2, 3, 4, 5, 6, x.a, x.d) + 1; }
"""
    check_text(perch, text, compiler="clang")
