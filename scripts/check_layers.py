"""Checks the rules of docs/architecture.md that a compiler cannot."""

import re
import sys
from pathlib import Path
from typing import Iterator

SOURCE = Path(__file__).resolve().parent.parent / "src"

# A folder includes only itself and those before it.
LAYERS = (
    "base format system event kernel binary model unwind field probe capture engine analysis"
    " output tui api cmd"
).split()

# What only some folders may do.
PRIVILEGES: dict[str, tuple[str, set[str]]] = {
    "uses elfutils": (r"#include <(gelf|libelf|elfutils/\w+)\.h>", {"binary"}),
    "uses libtraceevent": (r"#include <traceevent/", {"event"}),
    "uses ncurses": (r"#include <(curses|term)\.h>", {"tui"}),
    "looks inside a Binary": (r'#include "binary/contents\.h"', {"binary"}),
    "prints": (r"\b(printf|fprintf|puts|fputs|perror|g_print|g_printerr)\(", {"output", "cmd"}),
    "has a mutable global": (r"^ *static (?!const\b|inline\b)[^(]*[=;]", set()),
}


def faults_in(line: str, folder: str) -> Iterator[str]:
    included = re.match(r'#include "(\w+)/', line)
    if included and included[1] not in LAYERS[: LAYERS.index(folder) + 1]:
        yield f"{folder}/ includes {included[1]}/, which is not above it"
    for deed, (pattern, allowed) in PRIVILEGES.items():
        if folder not in allowed and re.search(pattern, line):
            yield f"{folder}/ {deed}"


def faults(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*.[ch]")):
        folder = path.relative_to(source).parts[0]
        if folder not in LAYERS:
            yield f"{path}: {folder} is not one of the layers"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            yield from (f"{path}:{number}: {fault}" for fault in faults_in(line, folder))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else SOURCE)) or None)
