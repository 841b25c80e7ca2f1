"""Joins the files of web/ into one page, as C source. usage: embed_page.py PAGE OUTPUT"""

import re
import sys
from pathlib import Path


def inlined(page: Path) -> str:
    def read(match: re.Match[str]) -> str:
        return (page.parent / match[1]).read_text(encoding="utf-8")

    text = page.read_text(encoding="utf-8")
    text = re.sub(
        r'<link rel="stylesheet" href="(.+?)" />', lambda m: f"<style>{read(m)}</style>", text
    )
    return re.sub(r'<script src="(.+?)"></script>', lambda m: f"<script>{read(m)}</script>", text)


def c_string(name: str, text: str) -> str:
    return f"const unsigned char {name}[] = {{{','.join(map(str, text.encode()))},0}};\n"


if __name__ == "__main__":
    before, after = inlined(Path(sys.argv[1])).split("@DATA@")
    source = c_string("page_before_data", before) + c_string("page_after_data", after)
    Path(sys.argv[2]).write_text(source, encoding="ascii")
