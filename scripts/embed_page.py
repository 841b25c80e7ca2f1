"""Joins the files of web/ into one page, as C source. usage: embed_page.py PAGE OUTPUT"""

import base64
import hashlib
import re
import sys
from pathlib import Path

# For each kind of element, how page.html refers to a file of it.
REFERENCES = {
    "style": r'<link rel="stylesheet" href="(.+?)" />',
    "script": r'<script src="(.+?)"></script>',
}


def policy_hash(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"


def inlined(page: Path) -> str:
    """The page with its files in it. Its Content-Security-Policy allows those and no others."""
    text = page.read_text(encoding="utf-8")
    for tag, pattern in REFERENCES.items():
        hashes = []
        for reference in list(re.finditer(pattern, text)):
            content = (page.parent / reference[1]).read_text(encoding="utf-8")
            text = text.replace(reference[0], f"<{tag}>{content}</{tag}>")
            hashes.append(policy_hash(content))
        text = text.replace(f"@{tag.upper()}_HASHES@", " ".join(hashes))
    return text


def c_string(name: str, text: str) -> str:
    return f"const unsigned char {name}[] = {{{','.join(map(str, text.encode()))},0}};\n"


if __name__ == "__main__":
    before, after = inlined(Path(sys.argv[1])).split("@DATA@")
    source = c_string("page_before_data", before) + c_string("page_after_data", after)
    Path(sys.argv[2]).write_text(source, encoding="ascii")
