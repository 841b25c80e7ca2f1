"""Prints threads as they are born and die.  usage: threads.py PID, or -1 for the whole system"""

import sys

from perch import perf

cpus, threads = perf.cpu_map(), perf.thread_map(int(sys.argv[1]))
lives = perf.evsel(type=perf.TYPE_SOFTWARE, config=perf.COUNT_SW_DUMMY, task=1, comm=1)
lives.open(cpus=cpus, threads=threads, inherit=True)
events = perf.evlist(cpus, threads)
events.add(lives)
events.mmap()
print("watching", file=sys.stderr)
while events.poll(timeout=-1):
    for cpu in cpus:
        if event := events.read_on_cpu(cpu):
            print(f"cpu {event.sample_cpu}: {event}", flush=True)
