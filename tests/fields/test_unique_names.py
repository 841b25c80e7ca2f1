"""Functions, files and binaries that share a name stay apart, and names that differ look so."""

import gzip
import re
from pathlib import Path

import pytest

from synthetic import samples_of, write
from page import Page, chromium
from perfdata import IN_USER, Event, Recording
from support import ROOT, run, symbols
from tmux import terminal

KEPT = "__attribute__((noipa))"
BASE = 0x400000


def build(perch, folder: str, sources: dict[str, str], *flags: str, compiler: str = "gcc") -> Path:
    for name, text in sources.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(f"extern volatile int sink;\n{text}\n")
    Path(folder, "main.c").write_text("volatile int sink; int main(void) { return 0; }\n")
    paths = [Path(folder, name).resolve() for name in [*sources, "main.c"]]
    return perch.compile(f"{folder}/app", *paths, "-no-pie", *flags, compiler=compiler)


def starts(program: Path, pattern: str) -> list[int]:
    """Of the symbols that match, in the linker's order."""
    lines = [line.split() for line in run("nm", "-p", program).stdout.splitlines()]
    return [int(line[0], 16) for line in lines if re.fullmatch(pattern, line[-1])]


def record(path: str, *hits: tuple[Path, str, list[int]], more: str = "") -> str:
    """For each program, so many samples in each of the functions that match."""
    recording = Recording([Event(fields=f"ip tid time period {more}")])
    for pid, (program, pattern, counts) in enumerate(hits, 100):
        recording.comm("app", pid=pid)
        recording.mmap(program, BASE, 0x2000, pid=pid)
        for start, count in zip(starts(program, pattern), counts, strict=True):
            for _ in range(count):
                recording.sample(ip=start, chain=[IN_USER, start], pid=pid, time=1, period=1)
    recording.write(path)
    return path


def changes(perch, *words: str, key: str = "sym") -> dict[str, tuple[int, int]]:
    rows = [line.split("|") for line in perch.lines("diff", "-s", key, "-p", "-t|", *words)]
    return {row[4].removeprefix("[.] "): (int(row[1]), int(row[3])) for row in rows}


def counts(perch, path: str, key: str) -> dict[str, int]:
    rows = perch.rows("-i", path, "-s", key)
    return {row["keys"][key]: row["counts"][0]["samples"] for row in rows}


def overloads(*types: str) -> dict[str, str]:
    return {"a.cc": "\n".join(f"{KEPT} void encode({each}) {{ sink++; }}" for each in types)}


def static(name: str) -> str:
    return f"{KEPT} __attribute__((used)) static void {name}(void) {{ sink += __LINE__; }}"


def test_overloads_in_every_view(perch):
    program = build(perch, "old", overloads("int", "double"))
    path = record("old.data", (program, "_Z6encodei", [3]), (program, "_Z6encoded", [5]))
    assert counts(perch, path, "symbol") == {"encode(int)": 3, "encode(double)": 5}
    hits = (program, "_Z6encode[id]", [3, 5])
    graph = perch("report", "-i", record("chains.data", hits, more="chain"))
    assert re.search(r"(?m)^ +encode\(int\)$", graph)
    assert [row["keys"]["symbol"] for row in perch.rows("-i", path, "-S", "encode(int)")] == [
        "encode(int)"
    ]
    assert perch("annotate", "-i", path, "--stdio", "encode(int)").count("samples") == 1
    folded = perch("data", "convert", "-i", path, "--weight", "samples", "--to-folded", "-")
    assert folded == "app;encode(double) 5\napp;encode(int) 3\n"
    perch("data", "convert", "-i", path, "--to-pprof", "out.pb.gz")
    assert b"encode(int)" in gzip.decompress(Path("out.pb.gz").read_bytes())
    for option in "--to-svg", "--to-firefox":
        text = perch("data", "convert", "-i", path, option, "-")
        assert "encode(int)" in text and "encode(double)" in text
    assert counts(perch, record("one.data", (program, "_Z6encodei", [3])), "symbol") == {
        "encode": 3
    }


def test_overloads_across_builds(perch):
    old = build(perch, "old", overloads("int", "double"))
    new = build(perch, "new", overloads("char", "double", "int"), "-O0")
    both = record("0", (old, "_Z6encodei", [1]), (old, "_Z6encoded", [5]))
    assert changes(
        perch, both, record("1", (new, "_Z6encodei", [5]), (new, "_Z6encoded", [1]))
    ) == {
        "encode(int)": (1, 5),
        "encode(double)": (5, 1),
    }
    each = record("0", (old, "_Z6encodei", [2])), record("1", (new, "_Z6encoded", [3]))
    assert changes(perch, *each) == {"encode(int)": (2, 0), "encode(double)": (0, 3)}
    assert perch.lines("diff", *each, "-c", "delta", "-S", "encode(int)", "-s", "sym") == [
        "100.00% -100.00% [.] encode(int)"
    ]


@pytest.mark.optimised_only
def test_overloads_on_the_page_of_a_comparison(perch):
    program = build(perch, "old", overloads("int", "double"))
    for path, each in ("0", [100, 500]), ("1", [500, 100]):
        record(path, (program, "_Z6encodei", each[:1]), (program, "_Z6encoded", each[1:]))
    perch("diff", "--html", "page.html", "0", "1")
    with chromium() as driver:
        page = Page(driver, Path("page.html"))
        page.press("2")
        rows = {row[4]: row[1] for row in page.rows("#function-rows")}
    assert rows == {"encode(int)": "+400%", "encode(double)": "−80%"}


def test_a_function_whose_parameters_changed_is_itself(perch):
    old, new = build(perch, "old", overloads("int")), build(perch, "new", overloads("long"))
    each = record("0", (old, "_Z6encodei", [2])), record("1", (new, "_Z6encodel", [3]))
    assert changes(perch, *each) == {"encode": (2, 3)}


@pytest.mark.parametrize("flags", ["-g0", "-g", "-flto"])
def test_static_functions_match_by_their_files(perch, flags):
    old = build(perch, "old", {"a.c": static("f"), "b.c": static("f")}, "-g0")
    new = build(perch, "new", {"b.c": "\n" + static("f"), "a.c": static("f")}, flags)
    before = record("0", (old, "f", [1, 2]))
    assert counts(perch, before, "symbol") == {"f (a.c)": 1, "f (b.c)": 2}
    after = record("1", (new, r"f(\.lto_priv\.\d)?", [3, 4]))
    assert changes(perch, before, after) == {"f (a.c)": (1, 4), "f (b.c)": (2, 3)}


def test_a_function_that_moved_to_another_file_is_itself(perch):
    old = build(perch, "old", {"a.c": static("f"), "b.c": static("f")})
    new = build(perch, "new", {"a.c": static("f"), "c.c": static("f")})
    each = record("0", (old, "f", [1, 2])), record("1", (new, "f", [3, 4]))
    assert changes(perch, *each) == {"f (a.c)": (1, 3), "f (b.c)": (2, 4)}


@pytest.mark.parametrize("flag", ["-g0", "-g"])
def test_a_compilers_copies_are_of_their_original(perch, flag):
    text = """__attribute__((cold)) void exit(int);
        %s __attribute__((noipa, used)) void f(void) { if (sink) { sink = 7; exit(sink); } }"""
    program = build(perch, "old", {"a.c": text % "static", "b.c": text % ""}, flag)
    path = record("0", (program, "f", [1, 10]), (program, r"f\.cold", [2, 20]))
    assert changes(perch, path, path) == {"f (a.c)": (3, 3), "f": (30, 30)}


def test_rusts_hashes_do_not_count(perch):
    def hashed(folder: str, digit: str) -> str:
        name = f"_ZN3app4work17h{digit}123456789abcdefE"
        return record(f"{folder}.data", (build(perch, folder, {"a.c": static(name)}), name, [2]))

    assert changes(perch, hashed("old", "0"), hashed("new", "f")) == {"app::work": (2, 2)}


def rusty(perch, folder: str, digits: str, flag: str, hits: list[int]) -> str:
    """As from rustc: symbols that differ only in their hashes, and fuller names in DWARF."""
    names = [f"_ZN3app4work17h{digit}123456789abcdefE" for digit in digits]
    text = "\n".join(
        f'void {instance}(void) asm("{name}"); {KEPT} void {instance}(void) {{ sink++; }}'
        for instance, name in zip(["work_u32", "work_f64"], names)
    )
    program = build(perch, folder, {"a.c": text}, flag)
    return record(f"{folder}.data", *((program, name, [n]) for name, n in zip(names, hits)))


def test_rusts_instances(perch):
    old, new = rusty(perch, "old", "01", "-g", [1, 2]), rusty(perch, "new", "32", "-g", [3, 4])
    assert counts(perch, old, "symbol") == {"app::work_u32": 1, "app::work_f64": 2}
    assert changes(perch, old, new) == {"app::work_u32": (1, 3), "app::work_f64": (2, 4)}
    assert len(perch.lines("script", "-i", old, "-G", "-S", "app::work::h1123456789abcdef")) == 2


def test_rusts_instances_without_debug_information(perch):
    old = rusty(perch, "old", "01", "-g0", [1, 2])
    assert changes(perch, old, rusty(perch, "same", "01", "-g", [3, 4])) == {
        "app::work::h0123456789abcdef": (1, 3),
        "app::work::h1123456789abcdef": (2, 4),
    }
    assert changes(perch, old, rusty(perch, "new", "32", "-g0", [3, 4])) == {"app::work": (3, 7)}


@pytest.mark.optimised_only
def test_gos_instances(perch):
    Path("m.go").write_text(
        """package main
//go:noinline
func G[T uint32 | uint64](v T) T { return v * v }
func main() { println(G(uint32(1)), G(uint64(1))) }"""
    )
    env = {"GOCACHE": str(ROOT / "build/go-cache")}
    run("go", "build", "-o", "app", "m.go", home=perch.home, env=env, timeout=600)
    instances = starts(Path("app"), r"main\.G\[go\.shape.*")

    def compare() -> dict[str, tuple[int, int]]:
        for path, hits in ("0", [1, 2]), ("1", [3, 4]):
            recording = Recording([Event()])
            recording.mmap(perch.home / "app", BASE, 0x100000)
            for start, count in zip(instances, hits, strict=True):
                for _ in range(count):
                    recording.sample(ip=start, time=1, period=1)
            recording.write(path)
        return changes(perch, "0", "1")

    found = compare()
    assert sorted(found.values()) == [(1, 3), (2, 4)] and all("uint" in name for name in found)
    run("strip", "app")
    assert sorted(compare().values()) == [(1, 3), (2, 4)]


ONE, TWO = 'asm volatile("one: nop");', 'asm volatile("two: nop");'
INLINED = {
    "lambdas": {
        "a.cc": f"void f() {{ auto a = [] {{ {ONE} }};\n auto b = [] {{ {TWO} }}; a(); b(); }}"
    },
    "lambdas on a line": {"a.cc": f"void f() {{ [] {{ {ONE} }}(); [] {{ {TWO} }}(); }}"},
    "overloads": {
        "a.cc": f"static void e(int) {{ {ONE} }}\nstatic void e(long) {{ {TWO} }}\n"
        "void f() { e(1); e(1L); }"
    },
    "files of one name": {
        "a/util.c": f"static void e(void) {{ {ONE} }} void f(void) {{ e(); }}",
        "b/util.c": f"\nstatic void e(void) {{ {TWO} }} void g(void) {{ e(); }}",
    },
}


@pytest.mark.parametrize("case", INLINED)
def test_inlined_functions_of_one_name(perch, case):
    for folder, lead, hits in ("old", "", (200, 800)), ("new", "\n\n\n", (800, 200)):
        program = build(perch, folder, {name: lead + text for name, text in INLINED[case].items()})
        at = symbols(program)
        run("objcopy", "-N", "one", "-N", "two", program)
        recording = Recording([Event(fields="ip tid time period chain")])
        recording.mmap(program, BASE, 0x2000)
        for ip in [at["one"]] * hits[0] + [at["two"]] * hits[1]:
            recording.sample(ip=ip, chain=[IN_USER, ip], time=1, period=1)
        recording.write(f"{folder}.data")
    folded = perch("data", "convert", "-i", "old.data", "--to-folded", "-")
    assert len({line.split(";")[-1].rsplit(" ", 1)[0] for line in folded.splitlines()}) == 2
    said = perch.run("diff", "old.data", "new.data", "--fail-above", "20", status=3).stderr
    assert re.search(r"(operator\(\)|e) \(.*(#1|a/util.c)\) in app went from .*\+300%", said)


def test_commands_that_list_samples_take_unique_names(perch):
    sources = {"a/util.c": static("f"), "b/util.c": static("f")} | overloads("int", "double")
    program = build(perch, "old", sources)
    path = record("0", (program, "f", [1, 2]), (program, "_Z6encode.", [3, 3]))
    for name, count in ("f (a/util.c)", 1), ("f (b/util.c)", 2), ("encode(int)", 3):
        assert len(perch.lines("script", "-i", path, "-G", "-S", name)) == count
        text = perch("data", "convert", "-i", path, "--symbols", name, "--to-json", "-")
        assert text.count('"callchain"') == count
    assert len(perch.lines("script", "-i", path, "-G", "--dsos", "old/app")) == 9


def test_builds_with_and_without_debug_information(perch):
    sources = {"a/util.c": static("f"), "b/util.c": static("f")}
    full = record("0", (build(perch, "old", sources), "f", [1, 2]))
    bare = record("1", (build(perch, "new", sources, "-g0"), "f", [3, 4]))
    assert changes(perch, full, bare) == {"f (a/util.c)": (1, 3), "f (b/util.c)": (2, 4)}
    assert changes(perch, bare, full) == {"f (a/util.c)": (3, 1), "f (b/util.c)": (4, 2)}


def test_files_of_one_name(perch):
    sources = {"net/util.c": static("f"), "disk/util.c": static("f"), "other.c": static("f")}
    old, new = build(perch, "old", sources), build(perch, "new", sources)
    path = record("0", (old, "f", [1, 2, 3]))
    assert counts(perch, path, "srcfile") == {"net/util.c": 1, "disk/util.c": 2, "other.c": 3}
    assert counts(perch, path, "srcline")["net/util.c:2"] == 1
    assert counts(perch, path, "symbol")["f (net/util.c)"] == 1
    assert changes(perch, path, record("1", (new, "f", [0, 7, 0])), key="srcfile") == {
        "net/util.c": (1, 0),
        "disk/util.c": (2, 7),
        "other.c": (3, 0),
    }
    bare = record("2", (build(perch, "bare", sources, "-g0"), "f", [1, 2, 0]))
    assert counts(perch, bare, "symbol") == {"f (util.c #1)": 1, "f (util.c #2)": 2}


def test_binaries_of_one_name(perch):
    one, two = (build(perch, name, {"a.c": static("f")}) for name in ("one", "two"))
    path = record("0", (one, "f", [1]), (two, "f", [2]))
    assert counts(perch, path, "dso") == {"one/app": 1, "two/app": 2}
    assert len(perch.rows("-i", path, "-d", "two/app")) == 1
    folded = perch("data", "convert", "-i", path, "--weight", "samples", "--to-folded", "-")
    assert sorted(folded.splitlines()) == ["app;f (one/app) 1", "app;f (two/app) 2"]
    later = record("1", (two, "f", [5]))
    assert changes(perch, path, later, key="dso") == {"one/app": (1, 0), "two/app": (2, 5)}


def test_kernel_functions_of_one_name(perch):
    start = 0xFFFFFFFF81000000
    names = ["T _text", "t show", "t other", "t show", "T _etext"]
    lines = (f"{start + 16 * n:x} {name}\n" for n, name in enumerate(names))
    Path("kallsyms").write_text("".join(lines))
    recording = Recording([Event()])
    recording.mmap("[kernel.kallsyms]_text", start, 0x1000, start, pid=-1, mode=1)
    for offset in 16, 48, 48:
        recording.sample(ip=start + offset, mode=1, time=1)
    rows = perch.lines("report", "-i", recording.write(), "--kallsyms=kallsyms", "-F", "sample,sym")
    assert sorted(rows) == ["1 [k] show (#1)", "2 [k] show (#2)"]


def test_a_separator_leaves_names_apart(perch):
    write(samples_of({("f<a, b>",): 2, ("f<a. b>",): 1}))
    rows = perch.lines("report", "--symfs", ".", "-t", ",", "-g", "none", "-F", "sample,sym")
    assert sorted(rows) == ["1,[.] f<a. b>", r"2,[.] f<a\x2c b>"]


def test_shortened_names_stay_apart(perch):
    filler = "std::allocator<std::basic_string<char, std::char_traits<char>>>"
    pairs = [(key, value) for key in ("Apple", "Pear") for value in ("int", "long")]
    names = [f"table<pair<{key}>, {filler}, {filler}, box<{value}>>::find" for key, value in pairs]
    write(samples_of({(name,): 1 for name in names}))
    command = f"{perch.path} report --tui --symfs . --no-children -g none -s sym"
    with terminal(command, size=(60, 20)) as screen:
        for key, value in pairs:
            screen.shows(f"25.00%.*find.*{key}.*{value}")
