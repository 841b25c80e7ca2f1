"""Checks the rules of docs/architecture.md that a compiler cannot."""

import graphlib
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator

SOURCE = Path(__file__).resolve().parent.parent / "src"

# A folder includes only itself and those before it.
LAYERS = (
    "base arch perfdata system events kernel symbols process unwind hwtrace probe fields record"
    " engine profile ui cli commands libperch"
).split()

MOST_FILES = 30

# What only some folders may do.
PRIVILEGES: dict[str, tuple[str, set[str]]] = {
    "uses elfutils": (r"#include <(gelf|libelf|elfutils/\w+)\.h>", {"symbols"}),
    "uses libtraceevent": (r"#include <traceevent/", {"events"}),
    "uses libipt or OpenCSD": (r"#include <(intel-pt\.h|opencsd/)", {"hwtrace"}),
    "uses ncurses": (r"#include <(curses|term)\.h>", {"ui"}),
    "looks inside a Binary": (r'#include "symbols/contents\.h"', {"symbols"}),
    "prints": (r"\b(f?printf|f?puts|perror|g_print|g_printerr)\(", {"ui", "cli", "commands"}),
    "initialises a struct by position": (
        r"(\([A-Z]\w+\)|\b[A-Z]\w+ \w+ = )\{(?![.\s]|0\}|__|[A-Z_]+[,(}]|$)",
        set(),
    ),
    "has a mutable global": (r"^ *static (?!const\b|inline\b)[^(]*[=;]", set()),
}

# The text of each file, by its path under src/.
Sources = dict[Path, str]


def faults_in(line: str, folder: str) -> Iterator[str]:
    included = re.match(r'#include "(\w+)/', line)
    if included and included[1] not in LAYERS[: LAYERS.index(folder) + 1]:
        yield f"{folder}/ includes {included[1]}/, which is not above it"
    for action, (pattern, allowed) in PRIVILEGES.items():
        if folder not in allowed and re.search(pattern, line):
            yield f"{folder}/ {action}"


def layer_faults(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        folder = path.parts[0]
        if folder not in LAYERS:
            yield f"{path}: {folder} is not one of the layers"
            continue
        for number, line in enumerate(text.splitlines(), 1):
            yield from (f"{path}:{number}: {fault}" for fault in faults_in(line, folder))


def crowded_folders(sources: Sources) -> Iterator[str]:
    for folder, count in Counter(path.parent for path in sources).items():
        if count > MOST_FILES:
            yield f"{folder}/ has {count} files: give it subfolders by subject"


def include_cycles(sources: Sources) -> Iterator[str]:
    """A .c file and its header count as one."""
    includes: dict[str, set[str]] = defaultdict(set)
    for path, text in sources.items():
        module = str(path.with_suffix(""))
        includes[module] |= set(re.findall(r'#include "(.+)\.h"', text)) - {module}
    while True:
        try:
            graphlib.TopologicalSorter(includes).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield "an include cycle: " + " -> ".join(cycle)
            includes[cycle[0]].remove(cycle[1])


def types_defined_twice(sources: Sources) -> Iterator[str]:
    """A type in a header has a name that no other type has."""
    places: dict[str, list[Path]] = defaultdict(list)
    for path, text in sources.items():
        for name in re.findall(r"^(?:typedef enum \{.*)?\} ([A-Z]\w+);", text, re.MULTILINE):
            places[name].append(path)
    for name, paths in places.items():
        if len(paths) > 1 and any(path.suffix == ".h" for path in paths):
            yield f"{name} is defined in " + " and ".join(map(str, paths))


def faults(source: Path) -> Iterator[str]:
    paths = sorted(source.rglob("*.[ch]"))
    sources = {path.relative_to(source): path.read_text() for path in paths}
    for check in (layer_faults, crowded_folders, include_cycles, types_defined_twice):
        yield from check(sources)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else SOURCE)) or None)
