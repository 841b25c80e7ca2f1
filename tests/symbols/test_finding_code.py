"""Finding the unit, the function and the kernel symbol that has an address."""

import bisect
import random
import re
from pathlib import Path

import pytest

import perfdata as pd
from support import PROGRAMS, ROOT, build_id, run, x86_only

BASE, TEXT, KERNEL_ID = 0x400000, 0xFFFFFFFF81000000, "ab" * 20


@x86_only
@pytest.mark.parametrize("flags", [[], ["-gdwarf-4", "-ffunction-sections"]], ids=["5", "4"])
def test_nested_functions_in_units_with_and_without_aranges(perch, flags):
    """gcc lists its units in .debug_aranges, and clang does not."""
    kinds = [("gcc", "c"), ("clang", "c"), ("gcc", "c++"), ("clang", "c++")]
    for n, (compiler, language) in enumerate(kinds):
        words = *flags, "-c", "-fno-ipa-icf" if compiler == "gcc" else "-w", f"-DOUTER=outer{n}"
        perch.compile(f"{n}.o", *words, f"-x{language}", PROGRAMS / "nested.c", compiler=compiler)
    app = perch.compile("app", "-nostdlib", "-static", "-Wl,-e0", "0.o", "1.o", "2.o", "3.o")
    assert run("readelf", "-wr", app).stdout.count("Offset into") == 2

    recording = pd.Recording([pd.Event(fields="ip tid time chain")])
    recording.mmap(app, BASE, 1 << 20, build_id=build_id(app))
    stores = re.findall(r"(?m)^ +(\w+):.*\$0x2a,", run("objdump", "-d", app).stdout)
    for store in stores:
        recording.sample(ip=int(store, 16), chain=[pd.IN_USER, int(store, 16)], time=1)
    stacks = perch.stacks("-i", recording.write())
    assert len(stacks) == len(set(stacks)) == 9
    for stack in stacks:
        assert re.fullmatch(r"core \(inlined\);(nested|.*outer\d)[^;]*;", stack)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", ["-gdwarf-2", "-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gdwarf64"])
def test_the_scan_for_functions_agrees_with_libdw(perch, compiler, flags):
    Path("app.cc").write_text(
        f"""#include <functional>
        #include "{PROGRAMS / 'nested.c'}"
        int main() {{ std::function<void()> call = [] {{ space::outer(); }}; call(); }}"""
    )
    app = perch.compile("app", "-w", "-DOUTER=outer", *flags.split(), "app.cc", compiler=compiler)
    words = ROOT / "build-asan/tests/unit/unit-tests", "-p", "/function-scan"
    assert "\nok 1 /function-scan/" in run(*words, env={"LIBRARY": str(app)}).stdout


def kernel_lines(generator):
    """Among the symbols are aliases, kinds that name nothing, and long runs of those."""
    lines, address = [(0, "A", "fixed_percpu_data"), (TEXT, "T", "_stext")], TEXT + 16
    for n in range(6000):
        address += generator.choice([0, 16, 16, 400])
        kind = "r" if 3000 < n < 3300 else generator.choice("tTtTWdr")
        lines.append((address, kind, f"{'$' * (n % 50 == 0)}name{'x' * (n % 37)}{n}"))
    return lines + [(address + 16, "T", "_etext")]


def cache_kallsyms(text):
    folder = Path(".debug/.build-id", KERNEL_ID[:2], KERNEL_ID[2:])
    folder.mkdir(parents=True)
    (folder / "kallsyms").write_text(text)


@pytest.mark.parametrize("shape", ["plain", "modules", "many modules", "out of order", "unended"])
def test_a_large_cached_kallsyms(perch, shape):
    generator = random.Random(1)
    lines = kernel_lines(generator)
    named = {at: name for at, kind, name in lines if kind in "tTWd" and name[0] != "$"}
    starts = sorted(named)
    places = [at + step for at in generator.sample(starts[1:], 500) for step in (0, -1, 1)]
    places += [TEXT, starts[-1], starts[-1] + 8, lines[3150][0]]

    if shape == "out of order":
        lines = [line for line in lines if line[0] >= starts[2000]] + [
            line for line in lines if line[0] < starts[2000]
        ]
    text = "".join(f"{at:016x} {kind} {name}\n" for at, kind, name in lines)
    # Modules are in no order, and on some machines they lie below the kernel.
    for n in range({"modules": 300, "many modules": 20000}.get(shape, 0)):
        at = TEXT + generator.choice([-1, 1]) * generator.randrange(1 << 28, 1 << 29)
        text += f"{at:016x} t in_module{n}\t[module{n // 100}]\n"
    cache_kallsyms(text.rstrip() if shape == "unended" else text)

    recording, shift = pd.Recording(), 0x4000000
    kernel = dict(pid=-1, mode=pd.KERNEL, build_id=KERNEL_ID)
    recording.mmap("[kernel.kallsyms]_stext", TEXT + shift, 1 << 24, TEXT + shift, **kernel)
    for place in places:
        recording.sample(ip=place + shift, time=1, mode=pd.KERNEL)
    nearest = [starts[bisect.bisect(starts, place) - 1] for place in places]
    expected = [f"{named[at]}+{place - at:#x}" for at, place in zip(nearest, places)]
    assert perch("script", "-F", "ip,sym,symoff", "-i", recording.write()).split()[1::2] == expected


@pytest.mark.parametrize("name", ["show", "fff", "t"])
def test_namesakes_in_a_large_cached_kallsyms(perch, name):
    """The name can also be found in an address, in a type, or in a longer name."""
    names = [f"{name}_{n}" if n % 2 else f"re{name}" for n in range(4000)]
    names[0], names[1000], names[2000], names[3000] = "_stext", name, name, name
    cache_kallsyms("".join(f"{TEXT + 16 * n:016x} t {each}\n" for n, each in enumerate(names)))
    recording = pd.Recording()
    kernel = dict(pid=-1, mode=pd.KERNEL, build_id=KERNEL_ID)
    recording.mmap("[kernel.kallsyms]_stext", TEXT, 1 << 24, TEXT, **kernel)
    for n in 1000, 3000, 3000:
        recording.sample(ip=TEXT + 16 * n, time=1, mode=pd.KERNEL)
    rows = perch.lines("report", "-i", recording.write(), "-F", "sample,sym")
    assert rows == [f"2 [k] {name} (#3)", f"1 [k] {name} (#1)"]
