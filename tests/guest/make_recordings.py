"""Makes tests/recordings/GUEST again, for each guest that is named. `make recordings` runs it."""

import shutil
import sys
import tempfile
from pathlib import Path

from guest import Guest
from machine import Machine
from support import PROGRAMS, ROOT, run

# In the guest's own /tmp, and with no environment for stack copies to hold, so that the recordings
# have no path of the host's.
SCRIPT = """
    cp chain $(which perch) /tmp
    cd /tmp
    env -i ./perch record -o stacks.data -z -N -e cpu-clock:u -F 500 --call-graph dwarf,2048 ./chain
    env -i ./perch record -o waits.data -N -e cpu-clock:u -F 100 -g --off-cpu ./chain
    env -i ./perch record -o calls.data -z -N -e 'raw_syscalls:*,sched:sched_process_exec' ./chain
    cp *.data "$HOME"
"""


def compile_chain(machine: Machine, folder: Path) -> None:
    flags = "-O2 -g -fno-optimize-sibling-calls -funwind-tables -DMILLISECONDS=1000"
    flags += " -static -nostdlib -fno-pie -Wl,--build-id,-z,norelro"
    hidden = [f"-ffile-prefix-map={PROGRAMS}=.", f"-ffile-prefix-map={machine.root.resolve()}="]
    command = [machine.files / "cc", *flags.split(), *hidden, "chain.c", "no_libc.c"]
    run(*command, "-o", folder / "chain", home=PROGRAMS)
    # On 32-bit Arm, this leaves only .ARM.exidx to unwind by.
    run(f"{machine.facts['triplet']}-objcopy", "-R", ".debug_frame", folder / "chain")


def make_recordings(kind: str, folder: Path) -> None:
    machine = Machine(kind, folder)
    compile_chain(machine, folder)
    machine.start()
    try:
        Guest(machine, f"build-{kind}", folder).shell(SCRIPT)
    finally:
        machine.stop()
    destination = ROOT / "tests/recordings" / kind
    destination.mkdir(exist_ok=True)
    for file in folder / "chain", *folder.glob("*.data"):
        shutil.copyfile(file, destination / file.name)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as temporary:
            make_recordings(name, Path(temporary))
