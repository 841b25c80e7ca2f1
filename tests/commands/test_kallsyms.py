"""`perch kallsyms`, over a kernel that is made up in a private mount namespace."""

from pathlib import Path

from support import run

SYMBOLS = """\
ffffffff81000000 T _stext
ffffffff81000100 T alias
ffffffff81000100 T schedule
ffffffff81000180 t show
ffffffff81000200 t show
ffffffff81000240 D jiffies
ffffffffc0001040 t second\t[demo]
ffffffffc0001000 t first\t[demo]
ffffffffc0009000 t bpf_prog_0123_filter\t[bpf]
"""


def kallsyms(perch, *words, symbols=SYMBOLS, **options):
    Path("kallsyms").write_text(symbols)
    Path("modules").write_text("demo 8192 0 - Live 0xffffffffc0001000\n")
    script = """mount --bind kallsyms /proc/kallsyms &&
        { [ ! -e /proc/modules ] || mount --bind modules /proc/modules; } && exec "$@" """
    return run("unshare", "-m", "sh", "-c", script, "sh", perch.path, "kallsyms", *words, **options)


def in_kernel(name, start, end):
    addresses = f"0xffffffff81000{start}-0xffffffff81000{end}"
    return f"{name}: [kernel] [kernel.kallsyms] {addresses} ({addresses})"


def test_symbols_end_where_the_next_starts(perch):
    assert kallsyms(perch, "alias,absent", "show").stdout.splitlines() == [
        in_kernel("alias", 100, 180),
        "absent: not found",
        in_kernel("show", 180, 200),
        in_kernel("show", 200, 240),
    ]


def test_symbols_outside_the_kernel_proper(perch):
    first, program = kallsyms(perch, "first", "bpf_prog_0123_filter").stdout.splitlines()
    assert first.startswith("first: [demo] [demo] 0xffffffffc0001000-0xffffffffc0001040 (")
    assert first.endswith("(0-0x40)") == Path("/proc/modules").exists()
    assert program.startswith("bpf_prog_0123_filter: [bpf] [bpf] 0xffffffffc0009000-")


def test_verbose(perch):
    assert "has 9 symbols" in kallsyms(perch, "-v", "show").stderr


def test_hidden_addresses_are_an_error(perch):
    result = kallsyms(perch, "schedule", symbols="0000000000000000 T schedule\n", status=1)
    assert "kptr_restrict" in result.stderr and not result.stdout


def test_a_symbol_is_needed(perch):
    assert "name a symbol" in perch.refusal("kallsyms")
