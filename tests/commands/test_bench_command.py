"""`perch bench`. strace is the judge of what work is done."""

import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAMS, run, wait_until, x86_only

BRIEFLY = "-r 0.02"


def traced(perch, words, calls):
    """The output, and those system calls since the benchmark's name was set."""
    output = run(
        *f"strace -ff -o trace -e prctl,{calls} {perch.path} bench {words}".split(),
        home=perch.home,
        env={"LSAN_OPTIONS": "detect_leaks=0"},  # it cannot work under ptrace
    ).stdout
    texts = [path.read_text() for path in sorted(Path().glob("trace.*"))]
    for path in Path().glob("trace.*"):
        path.unlink()
    return output, "".join(text.rpartition("PR_SET_NAME")[2] for text in texts)


def count(pattern, text):
    return len(re.findall(pattern, text))


def test_pipe(perch):
    output, calls = traced(perch, "sched pipe -l 7", "read,write,clone,clone3")
    heading, executed, total, each, rate = filter(None, output.splitlines())
    assert heading == "# Running 'sched/pipe' benchmark:"
    assert executed == "# Executed 7 pipe operations between two processes"
    assert re.fullmatch(r"     Total time: \d+\.\d{3} \[sec\]", total)
    assert float(each.split()[0]) == pytest.approx(1e6 / int(rate.split()[0]), rel=0.2)
    assert count(r"read\(.*, 4\) += 4", calls) == count(r"write\(.*, 4\) += 4", calls) == 14
    assert "CLONE_THREAD" not in calls


# The words, the calls to trace, a pattern, and how many times it matches.
WORK = [
    ("sched pipe -l 3 -T", "clone,clone3", r"CLONE_THREAD.*= \d", 2),
    ("sched pipe -l 3 -n", "/epoll_p?wait", r"wait\(.*= 1\n", 6),
    ("sched pipe -l 3 -s 100000", "write", r"= 100000\n", 6),
    ("sched messaging -g 1 -l 2", "write", r", 100\) += 100\n", 2 * 20 * 20),
    ("sched messaging -g 2 -l 1", "socketpair", "socketpair", 40),
    ("sched messaging -g 1 -l 1 -p", "pipe2,?pipe", "pipe", 20),
    ("sched messaging -g 1 -l 1 -t", "clone,clone3", r"CLONE_THREAD.*= \d", 40),
    ("syscall basic -l 5", "getppid", "getppid", 5),
    ("syscall getpgid -l 5", "getpgid", r"getpgid\(0\)", 5),
    ("syscall fork -l 3", "clone,clone3", "SIGCHLD.*= ", 3),
    ("syscall execve -l 2", "execve", r'execve\("/bin/true".*= 0', 2),
    ("-r 3 syscall basic -l 5", "getppid", "getppid", 15),
    ("mem mmap -s 400KB -l 3 -f demand", "mmap", r"409600, .*MAP_ANONYMOUS, ", 3),
    ("mem mmap -s 400KB -t 2 -f populate", "mmap", r"409600, .*MAP_POPULATE", 2),
    ("-r 1 futex wake -t 4 -w 2", "futex", r"FUTEX_WAKE_PRIVATE, 2\) += [12]\n", (1, 2, 3)),
    ("-r 2 futex wake -t 3 -S", "futex", r"FUTEX_WAKE, 1\) += 1\n", 6),
    ("-r 1 futex wake-parallel -t 3 -S", "futex", r"FUTEX_WAKE, 1\) += 1\n", 3),
    ("-r 1 futex wake-parallel -t 6 -w 2 -S", "futex", r"FUTEX_WAKE, 3\) += [123]\n", 2),
    ("-r 1 futex requeue -t 3", "futex", r"CMP_REQUEUE_PRIVATE, 0, 1, .*= 1\n", 3),
    ("-r 1 futex requeue -t 2 -S", "futex", r"CMP_REQUEUE, 0, 1, .*= 1\n", 2),
    ("-r 1 futex requeue -t 4 -q 2", "futex", r"CMP_REQUEUE_PRIVATE, 0, 2, .*= [12]\n", (2, 3, 4)),
    ("-r 1 futex requeue -t 3 -B", "futex", r"CMP_REQUEUE_PRIVATE, 0, 3, .*= [123]\n", (1, 2, 3)),
    ("-r 1 futex requeue -t 3 -p", "futex", r"FUTEX_WAIT_REQUEUE_PI.*= 0\n", 3),
    (f"epoll wait {BRIEFLY} -t 2 -f 3", "epoll_ctl", r"ADD.*=EPOLLIN,.*= 0", 2 * 3 + 1),
    (f"epoll wait {BRIEFLY} -t 3 -f 1 -m", "epoll_create1", "create1", 3),
    (f"epoll wait {BRIEFLY} -t 1 -f 2 -E", "epoll_ctl", "EPOLLET", 2),
    (f"epoll wait {BRIEFLY} -t 1 -f 2 -S", "epoll_ctl", "ADD.*EPOLLONESHOT", 2),
    *[
        (f"epoll {name} {BRIEFLY} -f 1 {words}", calls, pattern, times)
        for name in ("wait", "ctl")
        for words, calls, pattern, times in [
            ("-t 1 -N 4", "epoll_ctl", "EPOLLHUP.*= 0", 4),
            ("-t 3", "sched_setaffinity", "setaffinity", 3),
            ("-t 3 -n", "sched_setaffinity", "setaffinity", 0),
        ]
    ],
]


@pytest.mark.parametrize("words, calls, pattern, times", WORK, ids=[row[0] for row in WORK])
def test_the_work_that_is_done(perch, words, calls, pattern, times):
    found = count(pattern, traced(perch, words, calls)[1])
    assert found in times if isinstance(times, tuple) else found == times


def test_simple_format(perch):
    assert re.fullmatch(r"\d+\.\d{3}\n", perch(*"bench --format=simple sched pipe -l 1".split()))
    lines = perch(*"bench -f simple mem memset -s 4KB -f default".split()).splitlines()
    assert lines[0].startswith("# function 'default'") and 1e3 < float(lines[1]) < 1e14


def test_all_runs_each_of_a_collection(perch):
    names = re.findall(r"Running '(.*)'", perch("bench", "mem", "all"))
    assert names == ["mem/memcpy", "mem/memset", "mem/mmap"]


def test_lists(perch):
    assert (
        re.findall(r"(?m)^  (\S+)", perch("bench")) == "sched syscall mem futex epoll all".split()
    )
    assert re.findall(r"(?m)^  (\S+)", perch("bench", "epoll")) == ["wait", "ctl", "all"]


@pytest.mark.parametrize(
    "words, message",
    [
        ("numa mem", "numactl"),
        ("internals synthesize", "perf's own code"),
        ("sched seccomp-notify", "see 'perch bench sched pipe'"),
        ("sched nonsense", "not one of its subcommands"),
        ("-f xml sched pipe", "default and simple"),
        ("-f simple sched pipe -l 0", "above zero"),
        ("-f simple sched pipe -G one", "two cgroups"),
        ("-f simple sched pipe -s 3GB", "a pipe cannot hold"),
        ("-f simple mem memcpy -f nonsense", "-f help lists them"),
        ("-f simple mem memcpy -p 3KB", "not a page size"),
        ("-f simple futex wake-parallel -t 4 -w 3", "equally"),
        ("-f simple futex requeue -B -q 2", "cannot be used together"),
        ("-f simple epoll ctl -N 5", "the kernel's limit"),
        *[
            (f"-f simple futex {name} -b 3", "cannot have 3 futex buckets")
            for name in "hash wake wake-parallel requeue lock-pi".split()
        ],
    ],
)
def test_refusals(perch, words, message):
    assert message in perch.refusal("bench", *words.split())


def test_too_few_descriptors(perch):
    script = f"ulimit -n 30; exec {perch.path} bench sched messaging -g 1"
    assert "raise ulimit -n" in run("sh", "-c", script, status=1).stderr


@pytest.mark.optimised_only  # a sanitizer needs far more addresses
def test_many_threads_fit_in_32_bits(perch):
    script = f"ulimit -s 8192 -v 3000000; exec {perch.path} bench sched messaging -t -l 1"
    assert "400 threads run" in run("bash", "-c", script, env={"MALLOC_ARENA_MAX": "1"}).stdout


def test_a_process_holds_only_its_groups_sockets(perch):
    calls = traced(perch, "sched messaging -g 3 -l 1", "close_range")[1]
    ranges = re.findall(r"close_range\((\d+), (\d+),", calls)
    assert sum(int(last) - int(first) + 1 for first, last in ranges) == 3 * 40 * (2 * 40)


@pytest.mark.parametrize("words", ["futex hash -t 4", "futex lock-pi -t 4", "epoll ctl -t 4"])
def test_every_thread_works_however_short_the_time(perch, words):
    counts = re.findall(r"(\d+) ops", perch("bench", *words.split(), "-r", "1us"))
    assert len(counts) >= 4 and "0" not in counts


def test_a_killed_process_ends_the_rest(perch):
    with perch.background(
        *"bench sched pipe -l 1000000000".split(), stderr=subprocess.PIPE
    ) as bench:
        children = Path(f"/proc/{bench.pid}/task/{bench.pid}/children")
        wait_until(lambda: len(children.read_text().split()) == 2)
        first, _ = children.read_text().split()
        assert Path(f"/proc/{first}/comm").read_text() == "sched-pipe\n"
        os.kill(int(first), signal.SIGKILL)
        assert f"process {first} of the benchmark was ended" in bench.communicate()[1].decode()
        assert bench.returncode == 1


@pytest.mark.optimised_only
@pytest.mark.parametrize("name", ["memcpy", "memset"])
def test_size_chunks_and_loops(perch, name):
    library = perch.compile("log.so", PROGRAMS / "log_memcpy.c", "-shared", "-fPIC", "-fno-builtin")
    words = f"bench mem {name} -f default -s 50000 -k 20000 -l 3".split()
    result = perch.run(*words, env={"LD_PRELOAD": str(library)})
    calls = Counter(result.stderr.splitlines())
    assert (calls[f"{name} 20000"], calls[f"{name} 10000"]) == (2 * 4, 4)  # one pass warms up
    assert count("# function", result.stdout) == 1 and "# Copying 50000 bytes" in result.stdout


@x86_only
@pytest.mark.parametrize("name, kind", [("memcpy", "movs"), ("memset", "stos")])
def test_functions(perch, name, kind):
    names = ["default", "x86-64-unrolled", f"x86-64-{kind}q", f"x86-64-{kind}b"]
    assert re.findall(r"\t(\S+) \.\.\.", perch("bench", "mem", name, "-f", "help")) == names
    output = perch("bench", "mem", name, "-s", "4099", "-k", "1001")
    assert re.findall(r"function '(.*?)'", output) == names
    assert count(r"\d\.\d{6} [KMG]B/sec\n", output) == 4


@pytest.mark.parametrize("name", ["memcpy", "memset", "mmap"])
@pytest.mark.parametrize(
    "option, call, pattern",
    [("-p 2MB", "mmap", r"2097152, .*MAP_HUGETLB\|21<<"), ("-c", "perf_event_open", "CPU_CYCLES")],
)
def test_what_the_machine_may_lack(perch, name, option, call, pattern):
    words = f"strace -f -e {call} {perch.path} bench mem {name} -s 4KB {option}".split()
    result = run(*words, status=(0, 1), env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert re.search(pattern, result.stderr)
    assert ("perch: cannot" in result.stderr) == (result.returncode == 1)


@pytest.mark.optimised_only
def test_random_offsets(perch):
    words = "bench mem mmap -f demand -s 2MB -r 7".split()
    perch("record", "-e", "page-faults:u", "-c", "1", "-d", "-o", "perf.data", perch.path, *words)
    addresses = [int(line, 16) for line in perch.lines("script", "-F", "addr")]
    assert len({address % 4096 for address in addresses[-400:]}) > 300


def test_hash(perch):
    output, calls = traced(perch, "futex hash -r 0.1 -t 1 -f 3 -S", "futex")
    assert "1 threads, each operating on 3 [shared] futexes for 0.1 secs" in output
    assert "total secs = 0.1\n" in output and "[thread  0] futexes: " in output
    assert len(set(re.findall(r"(0x\w+), FUTEX_WAIT, 1, .*EAGAIN", calls))) == 3


@pytest.mark.parametrize("option, locks", [("", 1), ("-M", 3)])
def test_lock_pi(perch, option, locks):
    output, calls = traced(perch, f"futex lock-pi -r 0.1 -t 3 -S {option}", "futex")
    named = re.findall(r"futex: (\w+) \[ \d+ ops/sec \]", output)
    assert len(named) == 3 and len(set(named)) == locks and "for 0.1 secs" in output
    assert set() < set(re.findall(r"(0x\w+), FUTEX_LOCK_PI, ", calls)) <= set(named)


@pytest.mark.optimised_only  # a sanitizer ignores mlockall
@pytest.mark.parametrize(
    "words",
    [f"futex {name} {BRIEFLY}" for name in ("hash", "lock-pi")]
    + [f"-r 1 futex {name}" for name in ("wake", "wake-parallel", "requeue")],
)
def test_options_of_every_futex_benchmark(perch, words):
    output, calls = traced(perch, f"{words} -t 1 -s -m -b 0", "mlockall")
    assert "mlockall(MCL_CURRENT|MCL_FUTURE)" in calls
    assert not re.search(r"(?m)^\[", output) and " 1 threads" in output
    assert output.endswith("Futex hashing: global hash\n")


def test_an_interrupt_gives_the_result_so_far(perch):
    with perch.background(*"bench futex all".split(), stdout=subprocess.PIPE) as bench:
        wait_until(lambda: len(os.listdir(f"/proc/{bench.pid}/task")) > 1)
        bench.send_signal(signal.SIGINT)
        output = bench.communicate()[0].decode()
    assert float(re.search(r"total secs = (.*)", output)[1]) < 10
    assert count("# Running", output) == 1


def test_nonblocking_waits(perch):
    calls = traced(perch, "epoll wait -r 0.1 -t 1 -f 1 -B", "/epoll_p?wait")[1]
    assert set(re.findall(r"\], 1, (-?\d+)", calls)) == {"0"}


def test_writes_in_random_order(perch):
    output, calls = traced(perch, "epoll wait -r 0.1 -t 1 -f 20 -R", "write")
    written = [int(fd) for fd in re.findall(r"write\((\d+), .*, 8\)", calls) if int(fd) > 2]
    assert "for 0.1 secs" in output
    assert sum(later == fd + 1 for fd, later in zip(written, written[1:])) < len(written) / 2


@pytest.mark.parametrize("option", ["", "-R"])
def test_the_changes_that_are_counted_were_made(perch, option):
    output, calls = traced(perch, f"epoll ctl -r 0.1 -t 1 -f 2 {option}", "epoll_ctl")
    assert "2 file-descriptors for 0.1 secs" in output
    for name in "ADD", "MOD", "DEL":
        made = count(f"EPOLL_CTL_{name}.*= 0", calls)
        assert f"Averaged {made} {name} operations" in output
    assert ("= -1" in calls) == bool(option)
