"""What takes kprobes, KVM or a whole system; and agreement with perf on recordings of one."""

import json
import re
from pathlib import Path

import pytest

from support import PROGRAMS, content, run

pytestmark = pytest.mark.optimised_only


def build(guest, name):
    guest.compile(name, PROGRAMS / f"{name}.c", "-pthread")


def perf(guest, words):
    return guest.shell(f"unshare -m perf {words} 2>&1")


def test_kprobes(x86_64):
    build(x86_64, "calls")
    text = x86_64.shell(
        """perch probe -a 'ksys_write bytes=%dx:u32' -a 'ksys_write%return $retval'
        perch probe 'do_sys_open*'
        perch probe -l
        perch trace -e 'probe:ksys_write*' ./calls files 2>&1
        perch probe -d 'ksys_*' -d 'probe:do_*'
        perch probe -a vfs_read -a 'vfs_write %nonsense' 2>&1 || perch probe -l --json
        perch stat -x, --probe __do_sys_getppid ./calls spread 2>&1"""
    )
    assert "probe:ksys_write__return (on ksys_write%return with arg1)" in content(text)
    assert "probe:do_sys_openat2 (on do_sys_openat2)" in content(text)
    assert re.findall(r"calls/\d+ probe:(.*)", text) == [
        "ksys_write(bytes: 5)",
        "ksys_write__return(arg1: 5)",
    ]
    assert "the kernel refuses" in text and '"probes": []' in text
    assert "930,,probe:__do_sys_getppid" in text


def test_paths_come_from_a_kprobe(x86_64):
    build(x86_64, "calls")
    text = x86_64.shell("perch trace -e openat ./calls paths 2>&1; sleep 1; perch probe -l --json")
    assert re.findall(r'filename: "/nowhere/(\d+)"', text) == [str(number) for number in range(50)]
    assert "overwritten" not in text and '"probes": []' in text


def test_tracing_everything_but_itself(x86_64):
    build(x86_64, "calls")
    x86_64("trace", "-a", "-o", "log", "-e", "getppid,write,*poll", "./calls", "spread")
    text = Path("log").read_text()
    assert text.count("getppid()") == 930 and " perch/" not in text


@pytest.mark.parametrize(
    "recorder", ["perch sched record", "unshare -m perf sched record -BN -m 256 --no-bpf-event"]
)
def test_sched_agrees_with_perf(x86_64, recorder):
    build(x86_64, "wakeup_pair")
    x86_64.shell(f"{recorder} ./wakeup_pair")
    views = ["sched latency -p", "sched timehist -S"]
    theirs = "".join(run("perf", *view.split()).stdout for view in views)
    ours = "".join(x86_64.host(*view.split()) for view in views)
    # perf 6.1's latency misses most delays, so those are compared in timehist. That does not know
    # whose a thread's last time slice is.
    runtime = r"(?:caller|worker):\d+ +\| +([\d.]+) ms"
    summary = r"(?m)^ +caller\[.*\] +\S+ +(\d+) +([\d.]+) "
    slices = r"([\d.]+) \[(\d+)\] +caller\[.*\] +(\d\d\.\d+) +([\d.]+) +([\d.]+)"
    for pattern in runtime, summary, slices:
        found = [re.findall(pattern, text) for text in (ours, theirs)]
        mine, perfs = (sorted(map(float, re.findall(r"[\d.]+", str(each)))) for each in found)
        assert mine and mine == pytest.approx(perfs, abs=0.0021)
    assert (
        len(re.findall(r"caller\S+ +awakened: worker", x86_64.host("sched", "timehist", "-w"))) >= 9
    )


def test_lock_agrees_with_perf(x86_64):
    build(x86_64, "contend")
    x86_64("lock", "record", "-a", "./contend", "5", "20")
    ours, theirs = (
        sorted(re.findall(r"(?m)^(\d+ [\d.]+ \ws) .* (\d+) waiter$", "\n".join(content(text))))
        for text in (x86_64("lock", "contention", "-t"), perf(x86_64, "lock contention -t"))
    )
    assert len(ours) == 5 and ours == theirs
    (row,) = json.loads(x86_64("lock", "contention", "--json", "-S", "pipe_ioctl", "-Y", "mutex"))[
        "rows"
    ]
    assert row["contended"] == 5 and row["min_wait_ns"] >= 19 * 10**6


def test_kmem_agrees_with_perf(x86_64):
    build(x86_64, "allocate")
    x86_64.shell("mkfifo /tmp/$$; unshare -i perch kmem --slab --page record ./allocate 3<>/tmp/$$")
    words = "kmem --slab --page --caller stat"
    ours, theirs = content(x86_64(*words.split())), content(perf(x86_64, words))
    for start in (
        "Total bytes requested",
        "Total bytes allocated",
        "Total allocation requests",
        "Total free requests",
    ):
        assert (
            [line for line in ours if line.startswith(start)]
            == [line for line in theirs if line.startswith(start)]
            != []
        )
    mine, perfs = (
        [line.split(" | ")[1:] for line in lines if line.startswith("load_msg")]
        for lines in (ours, theirs)
    )
    assert mine[0][:3] == perfs[0][:3] and (mine[0][2], mine[0][-1]) == ("100", "30")


def test_a_guest_of_the_guest(x86_64):
    build(x86_64, "tiny_vm")
    Path("kallsyms").write_text("1000 T use_devices\n1100 T spin\n1200 T end\n")
    x86_64.shell(
        "modprobe kvm-amd; perch kvm stat record ./tiny_vm 0; perch kvm --host record ./tiny_vm 700"
    )

    def exits(kind):
        rows = json.loads(x86_64.host("kvm", "stat", "report", "--json", "--event", kind))["rows"]
        assert rows[0]["time"]["min_ns"] > 0
        return {row["name"]: row["count"] for row in rows}

    assert exits("ioport") == {"0x10:POUT": 300, "0x20:PIN": 200}
    assert exits("mmio") == {"0x8000:W": 50, "0x8010:R": 40}
    assert (exits("vmexit")["io"], exits("vmexit")["hlt"]) == (500, 1)
    assert re.search(r" io +500 ", perf(x86_64, "kvm stat report"))

    report = ["--guestkallsyms", "kallsyms", "-i", "perf.data.kvm", "report", "-F", "sym"]
    assert x86_64.host.lines("kvm", *report)[0] == "[g] spin" and "[k]" not in x86_64.host(
        "kvm", *report
    )
    both = x86_64.host("kvm", "--host", *report)
    assert "[g] spin" in both and "[k]" in both
    assert "[g]" not in x86_64.host("kvm", "--host", "--no-guest", *report)
    top = "timeout -s INT 4 perch kvm --guestkallsyms kallsyms top --stdio -d 1 -p $!"
    assert "[g] spin" in x86_64.shell(f"./tiny_vm 9000 & {top} || true")


def test_latency_of_kernel_functions(x86_64):
    """More threads sleep in the function at once than a return probe follows by default."""
    build(x86_64, "slow_calls")
    x86_64.shell(
        """perch trace --latency do_nanosleep,kernel:hrtimer_nanosleep --json --duration 20 \
            -o one.json ./slow_calls serve 300
        perch trace --latency do_nanosleep ./slow_calls serve 300 2>text
        perch trace -a --latency do_nanosleep,./slow_calls:lookup,clock_nanosleep --json \
            -o all.json sh -c './slow_calls serve 200; for i in $(seq 30); do sleep 3 & done; wait'
        sleep 1; perch probe -l --json >probes"""
    )
    for row in json.loads(Path("one.json").read_text())["functions"]:
        assert (row["kind"], row["count"], row["unfinished"]) == ("kernel", 3, 0)
        assert row["p50_ns"] >= 29e6
        callers = [caller["function"] for caller in row["slow_stacks"][0]["callers"]]
        assert callers[-4:] == ["lookup", "refresh", "serve", "main"]
        assert callers[0] == {"do_nanosleep": "hrtimer_nanosleep"}.get(row["name"], "common_nsleep")
    assert "lookup slow_calls.c:" in " ".join(content(Path("text").read_text()))
    rows = json.loads(Path("all.json").read_text())["functions"]
    counts = {row["name"]: row["count"] for row in rows}
    assert counts["lookup"] == 200 and min(counts["do_nanosleep"], counts["clock_nanosleep"]) >= 32
    assert '"probes": []' in Path("probes").read_text()
