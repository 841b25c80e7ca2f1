"""Stacks through assembly, musl and other code that has no unwind rules, and stacks of fibers."""

import json
import re

import pytest

from support import PROGRAMS, heading, share, x86_only

NO_RULES = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
CALLS = "^leaf;middle;outer;main;"


@pytest.fixture(scope="module", params=["dwarf", "live"])
def by_hand(recorder, request):
    recorder.compile("app", PROGRAMS / "no_cfi.c", PROGRAMS / "no_cfi.s")
    return recorder.record("--call-graph", request.param, "./app", output=request.param)


@x86_only
@pytest.mark.parametrize(
    "comm, calls",
    [(name, name) for name in ("plain", "pushes", "realigns", "dispatches")]
    + [("relays", "pushes;relays")],
)
def test_assembly_has_the_caller_that_its_code_proves(perch, by_hand, comm, calls):
    stacks = perch.stacks("--no-inline", "-i", by_hand, comm=comm)
    assert share(stacks, f"^{calls};middle;outer;main;.*_start;$") > 85
    assert not share(stacks, f"{comm};(?!middle;)")


@x86_only
def test_assembly_that_proves_none_is_cut_and_blamed(perch, by_hand):
    stacks = perch.stacks("--no-inline", "-i", by_hand, comm="hides")
    assert share(stacks, r"^hides;(\[truncated\];)?$") > 85
    assert not share(stacks, "hides;(outer|main)")
    report = perch("report", "-i", by_hand, "--comms", "hides")
    assert re.search("% in app: that code has no unwind rules", heading(report))


@x86_only
@pytest.mark.parametrize(
    "comm, entry",
    [
        ("makecontext", "__start_context"),
        ("by-jump", "start_by_jump"),
        ("by-call", "start_by_call"),
    ],
)
def test_a_fibers_stack_is_whole_at_its_entry(perch, by_hand, comm, entry):
    stacks = perch.stacks("--no-inline", "-i", by_hand, comm=comm)
    assert share(stacks, f"^work;fiber;{entry};$") > 85
    cut = json.loads(perch("report", "--json", "-i", by_hand))["tables"][0]["cut_stacks"]
    assert cut <= len(perch.stacks("-i", by_hand, comm="hides")) + 5


@pytest.mark.parametrize(
    "flags", ["-O0", "-O2", "-Os -fno-omit-frame-pointer", pytest.param("-m32", marks=x86_only)]
)
def test_compiled_code_without_cfi(perch, flags):
    perch.compile("app", PROGRAMS / "chain.c", *NO_RULES, *flags.split())
    perch.record("-g", "./app")
    assert share(perch.stacks("--no-inline"), CALLS + ".*_start;$") > 85


def test_stripped_code_without_cfi(perch):
    perch.compile("app", PROGRAMS / "chain.c", *NO_RULES, "-s")
    perch.record("-g", "./app")
    assert share(perch.stacks(), r"^(\[unknown\];){4}__libc_start_call_main;") > 85


MUSL = """#include "spin.h"
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
static char buffer[4096];
FRAME static void fill(const char *name) {
    prctl(PR_SET_NAME, name);
    for (long end = cpu_milliseconds() + 60; cpu_milliseconds() < end;)
        for (int i = 0; i < 5000; i++) memset(buffer, sink++, sizeof buffer);
}
FRAME static void *in_thread(void *unused) { fill("thread"); return unused; }
FRAME static void handler(int number) { fill("signal"); sink += number; }
int main(void) {
    pthread_t thread;
    fill("main");
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    return 0;
}"""


@x86_only
@pytest.mark.parametrize("link", ["-pie", "-static"])
def test_stacks_on_musl_are_whole(perch, link):
    (perch.home / "app.c").write_text(MUSL)
    perch.compile("app", "app.c", "-fno-builtin", link, compiler="musl-gcc")
    perch.record("-g", "./app")
    for comm, calls in {
        "main": "main;.*_start;",
        "thread": r"in_thread;[^;]+;(__clone|\[unknown\]);",
        "signal": "handler;.*raise;main;.*_start;",
    }.items():
        assert share(perch.stacks("--no-inline", comm=comm), f"^memset;fill;{calls}$") > 60, comm
    assert share(perch.stacks(), "truncated") < 2


@x86_only
@pytest.mark.parametrize("pushed", ["cpu_milliseconds", "die", "0"])
def test_a_pointer_on_the_stack_is_no_caller(perch, pushed):
    """The function's CFI omits a push, so it gives the pushed value as the return address."""
    (perch.home / "wrong.s").write_text(
        ".globl wrong\n.type wrong,@function\nwrong: .cfi_startproc\npush %rsi\n"
        "1: dec %rdi\njnz 1b\npop %rsi\nret\n.cfi_endproc\n.size wrong,.-wrong\n"
        '.section .note.GNU-stack,"",@progbits\n'
    )
    (perch.home / "app.c").write_text(
        """#include "spin.h"
        void wrong(long, long (*)(void));
        long die(void) { __builtin_abort(); }
        int main(void) { REPEAT(80, wrong(500, PUSHED)); return 0; }"""
    )
    perch.compile("app", "-falign-functions=64", f"-DPUSHED={pushed}", "app.c", "wrong.s")
    perch.record("-g", "./app")
    assert share(perch.stacks(), r"^wrong;\[truncated\];$") > 70


INTERPRETER = """#include "spin.h"
FRAME void operate(int k) { for (int i = 0; i < 20; i++) sink += i * k; }
FRAME long interpret(const char *code, long rounds) {
    long a = 0;
    for (const char *pc = code;;)
        switch (*pc++) {
        case 0: a += sink; break;
        case 1: operate(1); break;
        case 2: a ^= sink; operate(2); break;
        case 3: sink = a; break;
        case 4: a *= 3; break;
        case 5: pc = rounds-- ? code : pc; break;
        case 6: return a;
        default: __builtin_unreachable();
        }
}
int main(void) { REPEAT(80, sink += interpret("\\0\\1\\2\\3\\4\\5\\6", 5)); return 0; }"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["", "-fno-omit-frame-pointer", "-fno-omit-frame-pointer -s"])
def test_the_cases_of_a_switch(perch, compiler, flags):
    (perch.home / "app.c").write_text(INTERPRETER)
    perch.compile("app", "app.c", *NO_RULES, *flags.split(), compiler=compiler)
    perch.record("-g", "./app")
    calls = r"(\[unknown\];){2,3}" if "-s" in flags else "(operate;)?interpret;main;"
    assert share(perch.stacks("--no-inline"), f"^{calls}__libc_start_call_main;") > 85
