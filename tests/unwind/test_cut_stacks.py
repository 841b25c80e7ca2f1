"""A bare -g gets whole stacks for every kind of event, and a chain that is not whole is counted."""

import json
import platform

import pytest

from support import PROGRAMS, heading, share, symbols

CALLERS = "leaf;middle;outer;main;"


@pytest.fixture(scope="module")
def hits(recorder):
    return recorder.compile("hits", PROGRAMS / "hits.c", "-no-pie")


@pytest.mark.parametrize(
    "words",
    [
        "-e syscalls:sys_enter_getppid",
        "-e page-faults -c 1",
        "-e page-faults -c 1 --overwrite",
        "-e mem:{watched:#x}/8:w",
        "--probe leaf",
    ],
)
def test_every_hit_has_its_whole_stack(perch, hits, words):
    perch("record", "-g", *words.format(watched=symbols(hits)["watched"]).split(), hits)
    assert sum(CALLERS in stack for stack in perch.stacks("--no-inline")) >= 100


def rate(perch, *words):
    log = perch.run("record", "--dry-run", "-v", "-e", "cpu-clock", *words).stderr
    return int(log.split("sample_freq }: ")[1].split(",")[0])


def test_the_default_rate_does_not_depend_on_the_number_of_cpus(perch):
    assert rate(perch, "-g", "-C", "0-255") == rate(perch, "-C", "0-255") == 4000
    assert rate(perch, "-g", "-C", "0-255", "-F", "2000") == 2000


def test_a_flight_recorders_rate_lets_its_buffers_hold_seconds(perch):
    assert rate(perch, "--overwrite", "true") == 4000
    assert rate(perch, "-g", "--overwrite", "-m", "64M", "true") == 1000
    assert rate(perch, "-g", "--overwrite", "-m", "4M", "true") == 256


def flawed(perch, kind, *words):
    """The percentage of samples with that kind of problem, in each binary."""
    (table,) = json.loads(perch("report", "--json", "-g", "none", *words))["tables"]
    flaws = [flaw for flaw in table["flaws"] if flaw["kind"] == kind]
    if kind == "cut":
        assert table["cut_stacks"] == sum(flaw["samples"] for flaw in flaws)
    return {flaw["dso"]: 100 * flaw["samples"] / table["samples"] for flaw in flaws}


def record_chain(perch, *flags):
    perch.compile("app", PROGRAMS / "chain.c", "-DMILLISECONDS=100", *flags)
    perch("record", "-e", "cpu-clock:u", "--call-graph", "fp", "./app")


def test_frame_pointers_through_code_without_them_are_cut(perch):
    record_chain(perch)
    assert flawed(perch, "cut")["app"] > 80
    assert "app;[truncated];" in perch("data", "convert", "--to-folded", "-")
    assert "in app: a function there had no frame pointer" in heading(perch("report", "--stdio"))


def test_frame_pointers_are_whole_though_the_c_library_has_none(perch):
    record_chain(perch, "-O0", "-fno-omit-frame-pointer")
    assert sum(flawed(perch, "cut").values()) + sum(flawed(perch, "gap").values()) < 15


@pytest.mark.parametrize(
    "start", ["std::thread(work, nullptr).join()", "run_in_pthread()", "work(0)"]
)
def test_a_chain_is_whole_at_the_unnamed_start_of_a_thread(perch, start):
    (perch.home / "app.cc").write_text(
        """#include <thread>
        volatile long sink;
        void *work(void *unused) { while (sink++ < 200000000); return unused; }
        void run_in_pthread() { pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0); }
        int main() { %s; }"""
        % start
    )
    perch.compile("app", "app.cc", "-O0", "-fno-omit-frame-pointer", "-s", compiler="g++")
    perch("record", "-e", "cpu-clock:u", "--call-graph", "fp", "./app")
    assert share(perch.stacks("--symfs", "."), "start_thread|__libc_start") == 0
    assert sum(flawed(perch, "cut", "--symfs", ".").values()) < 15


def test_a_function_that_hides_its_caller_leaves_a_gap(perch):
    (perch.home / "app.c").write_text(
        """volatile long sink;
        __attribute__((noipa, optimize("O2", "omit-frame-pointer"))) void leaf(void) {
            while (sink++ < 200000000);
        }
        void hidden(void) { leaf(); }
        void outer(void) { hidden(); }
        int main(void) { outer(); }"""
    )
    perch.compile("app", "app.c", "-O1", "-fno-inline", "-fno-omit-frame-pointer")
    perch("record", "-e", "cpu-clock:u", "--call-graph", "fp", "./app")
    assert share(perch.stacks(), "leaf;outer;main;") > 80
    assert flawed(perch, "gap")["app"] > 80
    assert ";main;outer;[unknown];leaf " in perch("data", "convert", "--to-folded", "-")
    assert "[unknown]" in [row["keys"]["symbol"] for row in perch.rows("-s", "sym")]
    assert not flawed(perch, "cut", "--max-stack", "2").get("app")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it has x86-64's instructions")
def test_jit_code_without_a_frame_pointer_hides_no_caller(perch):
    (perch.home / "app.c").write_text(
        r"""#include <string.h>
        #include <sys/mman.h>
        void hidden(void (*count_down)(long)) { count_down(300000000); }
        void outer(void *code) { hidden(code); }
        int main(void) {
            void *code = mmap(0, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            outer(memcpy(code, "\x48\xff\xcf\x75\xfb\xc3", 6));
        }"""
    )
    perch.compile("app", "app.c", "-O0", "-fno-omit-frame-pointer")
    perch("record", "-e", "cpu-clock:u", "-g", "./app")
    stacks = perch.stacks()
    assert not [stack for stack in stacks if "outer;" in stack and "hidden;" not in stack]
    assert share(stacks, r"\[truncated\]") > 80


def test_lost_hits_name_the_lighter_method(perch, hits):
    script = f"kill -STOP $PPID; {hits}; kill -CONT $PPID; sleep 0.1; {hits}"
    log = perch.run(
        "record", "-g", "-m", "16", "-e", "faults", "-c", "1", "sh", "-c", script
    ).stderr
    assert "lost while recording (record with a larger -m, or with --call-graph fp)" in log
    assert "with --call-graph fp" in heading(perch("report", "--stdio"))
