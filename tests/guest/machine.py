"""An emulated machine, and the requests to its init."""

import configparser
import math
import os
import select
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from support import ROOT

FILES = ROOT / "build-guests"
BOOT_SECONDS = 180

GUESTS = configparser.ConfigParser()
GUESTS.read(ROOT / "tests/guest/guests.ini")


class Machine:
    """Sees the repository and the folder `shared` under the paths that they have on the host."""

    def __init__(self, kind, shared):
        self.kind = kind
        self.facts = GUESTS[kind]
        self.files = FILES / self.facts.get("files", kind)
        self.root = self.files / "root" if "triplet" in self.facts else Path("/")
        self.shared = shared
        self.console = shared / f"{kind}-console.log"
        self.qemu = None
        self.unbootable = False

    def command_line(self):
        emulator, arguments, files = self.facts["qemu"], self.facts["arguments"], self.files
        exports = {
            "usr": f"{self.root / 'usr'},readonly=on",
            "modules": f"{files}/kernel/lib/modules,readonly=on",
            "repository": f"{ROOT},readonly=on",
            "shared": self.shared,
        }
        words = f"{emulator} -accel tcg -nodefaults -display none -nic none -no-reboot".split()
        words += "-chardev stdio,id=init -device virtio-serial".split()
        words += ["-device", "virtserialport,chardev=init", "-serial", f"file:{self.console}"]
        words += ["-kernel", files / "vmlinuz", "-initrd", files / "initramfs.cpio", "-append"]
        folders = f'REPOSITORY="{ROOT}" SHARED="{self.shared}"'
        words += [f"{arguments} quiet panic=-1 cryptomgr.notests {folders}"]
        for tag, path in exports.items():
            options = f"mount_tag={tag},security_model=none,multidevs=remap"
            words += ["-virtfs", f"local,path={path},{options}"]
        return words

    def start(self):
        """Boots, unless the machine is running."""
        if self.qemu:
            return
        if self.unbootable:
            self.fail("did not boot for an earlier test")
        self.unbootable = True
        self.console.write_text("")
        # QEMU must not outlive a pytest that is killed.
        words = ["setpriv", "--pdeathsig", "KILL", *self.command_line()]
        self.qemu = subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self.answer("booting", BOOT_SECONDS)
        self.unbootable = False

    def stop(self):
        if self.qemu:
            self.qemu.kill()
            self.qemu.communicate()
            self.qemu = None

    def run(self, words, folder, environment, stdin, timeout):
        """Like subprocess.run, with the output as bytes."""
        settings = [f"{name}={value}" for name, value in environment.items()]
        prefix = shlex.join(["exec", "/usr/bin/env", "-i", "-C", str(folder), *settings])
        command = shlex.join(map(str, words))
        job = self.shared / "job"
        job.mkdir(exist_ok=True)
        (job / "command").write_bytes(os.fsencode(f"{prefix} {command}\n"))
        (job / "stdin").write_bytes(stdin)
        status = int(self.ask(f"run {math.ceil(time.time())}", f"running {command}", timeout))
        output = [(job / name).read_bytes() for name in ("stdout", "stderr")]
        return subprocess.CompletedProcess(words, status, *output)

    def tidy(self):
        """Ends every process, and puts back the sysctls that decide who may profile."""
        if self.qemu:
            self.ask("tidy", "tidying", BOOT_SECONDS)

    def ask(self, request, activity, timeout):
        if not self.qemu:
            self.fail(f"was down before {activity}")
        try:
            self.qemu.stdin.write(f"{request}\n".encode())
        except BrokenPipeError:
            self.fail(f"died before {activity}")
        return self.answer(activity, timeout)

    def answer(self, activity, timeout):
        if not select.select([self.qemu.stdout], [], [], timeout)[0]:
            self.fail(f"was still {activity} after {timeout} seconds")
        return self.qemu.stdout.readline() or self.fail(f"died while {activity}")

    def fail(self, reason):
        self.stop()
        log = self.console.read_text(errors="replace")
        pytest.fail(f"The {self.kind} guest {reason}. Its console:\n{log}", pytrace=False)
