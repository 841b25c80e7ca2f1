"""Writes single steps as recordings of Intel PT, and reads them back."""

import re

import intel_pt
from intel_pt import FIRST_TICK, Cpu, PtRecording


def write(run_, cpu=None, **options):
    recording, times = intel_pt.recording_of(run_, cpu, **options)
    recording.write()
    return times


def described(run_, *pids, **options):
    recording = PtRecording(**options)
    for pid in pids or [100]:
        recording.comm(f"traced-{pid}", pid=pid)
        run_.add_mappings(recording, pid=pid)
    return recording


def addresses(some_steps):
    return [step.ip for step in some_steps if step.kind != "signal"]


def instructions(perch, *words, **options):
    text = perch("script", "--itrace=i1i", "-F", "ip", *words, **options)
    return [int(word, 16) for word in text.split()]


def errors(perch, *words, letters="e", **options):
    return re.findall(r"code \d+: (.*)", perch("script", f"--itrace={letters}", *words, **options))


def take_turns(own, turn=700):
    """Two processes that swap two CPUs, and are interrupted before any instruction."""
    recording, cpus = described(own, 100, 200), [Cpu(300), Cpu(300)]
    now = FIRST_TICK
    for number, first in enumerate(range(0, len(own.steps), turn)):
        for index, cpu in enumerate(cpus):
            pid = (100, 200)[(number + index) % 2]
            before = len(cpu.data)
            cpu.start(now)
            recording.switch_in(index, now + 100, pid)
            cpu.run(own.steps[first : first + turn])
            cpu.interrupt(own.steps[first : first + turn][-1].next)
            recording.switch_out(index, cpu.now, pid)
            recording.trace(cpu.data[before:], index, cpu.now)
        recording.round()
        now = cpu.now + 5000
    return recording
