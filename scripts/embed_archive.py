"""Packs Python files into a zip archive, as C source. usage: embed_archive.py OUTPUT FILE..."""

import io
import sys
import zipfile
from pathlib import Path


def packed(paths: list[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in paths:
            archive.writestr(zipfile.ZipInfo(path.name), path.read_bytes())
    return content.getvalue()


if __name__ == "__main__":
    data = packed([Path(name) for name in sys.argv[2:]])
    Path(sys.argv[1]).write_text(
        f"const unsigned char script_host_archive[] = {{{','.join(map(str, data))}}};\n"
        f"const unsigned script_host_size = {len(data)};\n",
        encoding="ascii",
    )
