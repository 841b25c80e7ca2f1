"""What --objdump and --prefix can name, so that a listing shows whether they were used."""

from pathlib import Path

from support import PROGRAMS


def write_stand_ins():
    """./shouting has RBX and RET in capitals, and elsewhere/phases.c has WHIRL for SPIN."""
    Path("shouting").write_text('#!/bin/sh\nobjdump "$@" | sed "s/rbx/RBX/; s/ret/RET/"\n')
    Path("shouting").chmod(0o755)
    Path("elsewhere").mkdir()
    source = (PROGRAMS / "phases.c").read_text()
    Path("elsewhere/phases.c").write_text(source.replace("SPIN", "WHIRL"))
