"""Recordings of tracepoints in a made-up kernel, whose symbols are in the file "kallsyms"."""

from pathlib import Path

from perfdata import IN_KERNEL, KERNEL
from tracepoints import Traced

TEXT = 0xC0000000
FUNCTIONS = [
    "_stext",
    "__mutex_lock",
    "down_read",
    "open_door",
    "read_book",
    "__alloc_pages",
    "_etext",
]
AT = {name: TEXT + 0x100 * number + 4 for number, name in enumerate(FUNCTIONS)}


def kernel_recording(names, machine):
    Path("kallsyms").write_text("".join(f"{at - 4:x} T {name}\n" for name, at in AT.items()))
    recording = Traced(names, machine, "ip tid time id cpu period chain raw")
    recording.mmap("[kernel.kallsyms]_stext", TEXT, 0x1000, TEXT, pid=-1, mode=KERNEL)
    return recording


def stack(*names):
    return [IN_KERNEL, *(AT[name] for name in names)]
