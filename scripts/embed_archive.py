"""Packs Python or Perl files into one that their interpreter loads, as C source.

usage: embed_archive.py OUTPUT FILE...      the array is named as OUTPUT is
"""

import io
import re
import sys
import zipfile
from pathlib import Path


def zipped(paths: list[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in paths:
            archive.writestr(zipfile.ZipInfo(path.name), path.read_bytes())
    return content.getvalue()


def perl_module(path: Path) -> str:
    """A module that is in %INC is never searched for, so `use lib` cannot bring in perf's."""
    source = path.read_text(encoding="ascii")
    name = re.findall(r"^package ([\w:]+);", source, re.MULTILINE)[0].replace("::", "/") + ".pm"
    return f"BEGIN {{\n#line 1 \"{name}\"\n{source}}}\nBEGIN {{ $INC{{'{name}'}} = '{name}' }}\n"


def joined(paths: list[Path]) -> bytes:
    return ("".join(map(perl_module, paths)) + "1;\n").encode()


if __name__ == "__main__":
    output, *files = map(Path, sys.argv[1:])
    data = joined(files) if files[0].suffix == ".pm" else zipped(files)
    output.write_text(
        f"const unsigned char {output.stem}[] = {{{','.join(map(str, data))}}};\n"
        f"const unsigned {output.stem}_size = {len(data)};\n",
        encoding="ascii",
    )
