"""trace --latency, on programs whose calls are known by construction."""

import contextlib
import csv
import fcntl
import io
import json
import os
import re
import signal
import statistics
import subprocess
from pathlib import Path

import pytest

from support import PROGRAMS, background, content, marked_line, run, wait_until, x86_only

MS = 1_000_000


@pytest.fixture(scope="module")
def app(recorder):
    return recorder.compile(
        "app", PROGRAMS / "slow_calls.c", "-pthread", "-foptimize-sibling-calls"
    )


def result(perch, names, *words):
    perch("trace", "--latency", names, "--json", "-o", "out.json", *words)
    return json.loads(Path("out.json").read_text())


def timed(perch, names, *words):
    return {row["name"]: row for row in result(perch, names, *words)["functions"]}


def counts(row):
    return row["count"], row["unfinished"], row["unstarted"]


def lines(stack):
    return [f"{Path(caller['file']).name}:{caller['line']}" for caller in stack["callers"]]


def marked(*names):
    return [marked_line("slow_calls.c", name) for name in names]


@pytest.mark.alone
@pytest.mark.threaded
def test_the_first_screen_names_the_slow_call_in_a_hundred(perch, app):
    done = perch.run("trace", "--latency", "lookup", app, "serve")
    shown = content(done.stderr)
    assert len(done.stderr.splitlines()) <= 40 and shown[1].startswith("lookup app 1000 ")
    at = next(n for n, line in enumerate(shown) if re.match(r"\d+ calls, median", line))
    assert shown[at].startswith("10 calls, ")
    assert shown[at + 1 : at + 4] == [
        f"{name} {marked_line('slow_calls.c', name)}" for name in ("refresh", "serve", "main")
    ]
    median = float(re.search(r"median (\S+) ms", shown[at])[1]) * MS
    assert median == pytest.approx(statistics.median(map(int, done.stdout.split())), rel=0.1)
    assert "libc_start" not in done.stderr
    assert sum(map(int, re.findall(r" to +\S+ \w+ +(\d+)", done.stderr))) == 1000


@pytest.mark.alone
def test_percentiles_agree_with_the_calls(perch, app):
    row = timed(perch, "lookup", "--duration", "25", app, "serve", "500")["lookup"]
    assert row["p50_ns"] <= row["p90_ns"] < MS and row["max_ns"] >= 30 * MS
    assert sum(part["count"] for part in row["histogram"]) == row["count"] == 500
    assert row["slow_from_ns"] == 25 * MS
    slow = row["slow_stacks"][0]
    assert (slow["count"], lines(slow)) == (5, marked("refresh", "serve", "main"))
    # Here every call is listed, so the exact median is known.
    row = timed(perch, "refresh", "--duration", "1", app, "serve", "500")["refresh"]
    assert row["p50_ns"] == pytest.approx(row["slow_stacks"][0]["median_ns"], rel=0.01)


@pytest.mark.parametrize("method, depth", [("fp", 3), ("no", 1)])
def test_the_caller_is_known_without_unwinding(perch, method, depth):
    app = perch.compile("fp", PROGRAMS / "slow_calls.c", "-pthread", "-fno-omit-frame-pointer")
    row = timed(perch, "lookup", "--call-graph", method, "--duration=25", app, "serve", "200")
    assert lines(row["lookup"]["slow_stacks"][0]) == marked("refresh", "serve", "main")[:depth]


def test_a_system_call_comes_before_a_library_function(perch, app):
    done = perch.run("trace", "--latency", "clock_nanosleep", app, "serve", "200")
    assert "is the system call (the function is libc.so.6:clock_nanosleep)" in done.stderr
    assert "lookup slow_calls.c:" in " ".join(content(done.stderr))
    rows = result(perch, "syscall:clock_nanosleep,libc:clock_nanosleep,usleep", app, "serve", "200")
    assert {
        (row["name"], row["kind"], row["binary"], row["count"]) for row in rows["functions"]
    } == {
        ("clock_nanosleep", "syscall", None, 2),
        ("clock_nanosleep", "user", "libc.so.6", 2),
        ("usleep", "user", "libc.so.6", 2),
    }
    for row in rows["functions"]:
        assert row["p50_ns"] >= 29 * MS
        assert lines(row["slow_stacks"][0])[-3:] == marked("refresh", "serve", "main")


def test_a_library_that_only_the_program_can_find(perch):
    Path("private").mkdir()
    Path("part.c").write_text("volatile int n; void work(void) { n++; }")
    Path("user.c").write_text("void work(void); int main(void) { work(); work(); }")
    perch.compile("private/libpart.so", "part.c", "-shared", "-fPIC")
    app = perch.compile("user", "user.c", "-Lprivate", "-lpart", "-Wl,-rpath,$ORIGIN/private")
    for name in "work", "libpart:work", "private/libpart.so:work":
        row = timed(perch, name, app)["work"]
        assert (row["binary"], row["count"]) == ("libpart.so", 2)


def test_recursion_in_threads(perch, app):
    row = timed(perch, "descend", "--duration", "1", app, "threads")["descend"]
    assert counts(row) == (80, 0, 0)
    assert sorted(len(stack["callers"]) for stack in row["slow_stacks"]) == [1, 2, 3, 4]
    for stack in row["slow_stacks"]:
        assert stack["count"] == 20 and lines(stack)[-1:] == marked("thread")
        assert stack["median_ns"] >= (5 - len(stack["callers"])) * 2 * MS


def test_longjmp_and_coroutines(perch, app):
    row = timed(perch, "may_jump", app, "longjmp")["may_jump"]
    assert counts(row) == (5, 5, 0) and row["p50_ns"] < 25 * MS
    row = timed(perch, "yield", app, "fibers")["yield"]
    assert counts(row) == (2, 0, 0) and row["total_ns"] >= 20 * MS


def test_exceptions_and_names_with_commas(perch):
    app = perch.compile("cc", PROGRAMS / "slow_calls.cc", compiler="g++")
    put = "Table<int, long>::put"
    names = f"{put},Table<int, long>::operator<, {put}(char const*),recover"
    assert perch("trace", "--latency", names, app) == "5\n"
    assert {name: counts(row) for name, row in timed(perch, names, app).items()} == {
        put: (16, 5, 0),
        f"{put}(char const*)": (1, 0, 0),
        "Table<int, long>::operator<": (1, 0, 0),
        "recover": (20, 0, 0),
    }


@x86_only
def test_tail_calls(perch, app):
    rows = timed(perch, "to_own,to_library,to_either,to_pointer%return", app, "tail")
    assert {name: counts(row) for name, row in rows.items()} == {
        "to_own": (1, 0, 0),
        "to_library": (1, 0, 0),
        "to_either": (1, 1, 0),
        "to_pointer": (1, 0, 0),
    }
    for name in "to_own", "to_library", "to_pointer":
        assert rows[name]["max_ns"] >= 5 * MS
        assert rows[name]["slow_stacks"][0]["callers"][0]["function"] == "make_tail_calls"
    assert "%return" in perch.run("trace", "--latency", "to_either", app, "tail").stderr


@x86_only
def test_a_tail_call_of_an_ifunc_is_owned_up_to(perch):
    Path("wipe.c").write_text(
        """#include <string.h>
        char all[99];
        __attribute__((noipa)) void wipe(int size) { if (size) memset(all, 0, size); }
        int main(void) { wipe(0); wipe(9); all[0] = 1; }"""
    )
    app = perch.compile("wipe", "wipe.c", "-foptimize-sibling-calls")
    text = perch.run("trace", "--latency", "wipe", app).stderr
    assert "1 call not timed" in text and "a tail call that perch cannot follow" in text


@x86_only
@pytest.mark.parametrize(
    "names", ["to_either,to_either%return", "to_either%return,to_either", "to_e*,to_either%return"]
)
def test_a_return_probe_is_used_if_any_name_asks(perch, app, names):
    assert counts(timed(perch, names, app, "tail")["to_either"]) == (2, 0, 0)


@x86_only
def test_a_loop_at_the_entry_is_refused_and_the_remedy_works(perch):
    Path("walk.c").write_text(
        """__attribute__((noipa)) void walk(volatile int *left) { while (--*left); }
        int main(void) { walk(&(int){10000}); walk(&(int){10000}); }"""
    )
    flags = "-O2", "-fcf-protection=none"
    app = perch.compile("walk", "walk.c", *flags)
    for name in "walk", "walk%return":
        said = perch.refusal("trace", "--latency", name, app)
        assert "cannot time 'walk': its first instruction is in a loop" in said
    app = perch.compile("padded", "walk.c", *flags, re.search(r"-f[\w=-]+", said)[0])
    for name in "walk", "walk%return":
        row = timed(perch, name, app)["walk"]
        assert (*counts(row), row["inner_hits"]) == (2, 0, 0, 0)


@x86_only
@pytest.mark.parametrize(
    "code, is_in_loop",
    [
        ("nop; 1: dec %edi; jz other; jmp 1b", True),
        ("test %edi,%edi; jz other; 1: dec %edi; jnz 1b; ret", True),
        ("nop; 1: dec %edi; jnz 1b; jz other; ret", False),
    ],
)
def test_a_conditional_tail_call_gets_no_probe_in_a_loop(perch, code, is_in_loop):
    Path("spin.c").write_text(
        f"""asm(".globl spin; .type spin,@function; spin: {code}; .size spin,.-spin");
        void spin(int); void other(void) {{}} int main(void) {{ spin(10000); return 0; }}"""
    )
    app = perch.compile("spin", "spin.c")
    if is_in_loop:
        said = perch.refusal("trace", "--latency", "spin", app)
        assert "would slow a loop" in said and "add %return" in said
    row = timed(perch, "spin%return" if is_in_loop else "spin", app)["spin"]
    assert counts(row) == (1, 0, 0) and row["inner_hits"] <= 1


def test_probe_hits_inside_a_call_are_owned_up_to(perch):
    Path("nest.c").write_text(
        """volatile int n;
        __attribute__((noipa)) void inner(void) { n++; }
        __attribute__((noipa)) void outer(void) { while (n < 1000) inner(); n = 0; }
        int main(void) { outer(); outer(); return 0; }"""
    )
    app = perch.compile("nest", "nest.c")
    rows = timed(perch, "outer,inner", app)
    assert (rows["outer"]["inner_hits"], rows["inner"]["inner_hits"]) == (4000, 0)
    # On a busy machine the calls can take so long that the hits do not matter, and get no note.
    for _ in range(20):
        text = perch.run("trace", "--latency", "outer,inner", app).stderr
        if notes := re.findall(r"(\w+): times are too high, .* (\d+) probe", text):
            break
    assert notes == [("outer", "2000")]


@x86_only
@pytest.mark.parametrize("suffix", ["", "%return"])
@pytest.mark.parametrize("is_shared", [False, True])
def test_each_level_of_a_mutual_tail_recursion_is_a_call(perch, suffix, is_shared):
    Path("parity.c").write_text(
        """#include <unistd.h>
        void odd(int);
        __attribute__((noipa)) void even(int n) { usleep(1000); if (n) odd(n - 1); }
        __attribute__((noipa)) void odd(int n) { usleep(1000); if (n) even(n - 1); }"""
    )
    Path("user.c").write_text("void even(int); int main(void) { even(10); return 0; }")
    parity = "parity.c", "-foptimize-sibling-calls"
    if is_shared:
        parity = (perch.compile("libparity.so", *parity, "-shared", "-fPIC"),)
    rows = timed(perch, f"even{suffix},odd{suffix}", perch.compile("user", "user.c", *parity))
    assert (counts(rows["even"]), counts(rows["odd"])) == ((6, 0, 0), (5, 0, 0))
    assert rows["even"]["total_ns"] >= (11 + 9 + 7 + 5 + 3 + 1) * MS
    assert rows["even"]["max_ns"] > rows["odd"]["max_ns"] >= 10 * MS


@x86_only
def test_a_tail_recursion_is_followed_to_a_limit(perch):
    Path("deep.c").write_text(
        """void odd(int);
        __attribute__((noipa)) void even(int n) { if (n) odd(n - 1); }
        __attribute__((noipa)) void odd(int n) { even(n - 1); }
        int main(void) { even(2 * 10049); return 0; }"""
    )
    app = perch.compile("deep", "deep.c", "-foptimize-sibling-calls")
    row = timed(perch, "even", "--call-graph=no", "-m", "16M", app)["even"]
    assert counts(row) == (10000, 50, 0)


def test_the_program_is_named_as_the_table_names_it(perch, app):
    row = timed(perch, "app:lookup", app, "many", "3")["lookup"]
    assert (row["binary"], row["count"]) == ("app", 3)


def test_a_caret_is_under_the_mistake(perch, app):
    said = perch.refusal("trace", "--latency", "lookup%retrun", app, "none")
    assert said.splitlines()[1:3] == ["  lookup%retrun", "        ^"]


@pytest.mark.parametrize("most, rest", [(1, ["... 2 frames"]), (2, ["... 1 frame"]), (3, [])])
def test_max_stack_is_the_number_of_callers(perch, app, most, rest):
    words = "lookup", "--duration=25", f"--max-stack={most}", app, "serve", "100"
    text = perch.run("trace", "--latency", *words).stderr
    shown = [line.split("  ")[0] for line in re.findall(r"(?m)^    ([a-z.].*)", text)]
    assert shown[: most + len(rest)] == ["refresh", "serve", "main"][:most] + rest


@pytest.mark.parametrize("count", [2, 3, 12, 20])
def test_many_functions_with_notes_fit_a_screen(perch, count):
    """Each returns once and is left by longjmp once, under eight frames. f0 is the slow one."""
    parts = ["#include <setjmp.h>\n#include <unistd.h>\njmp_buf back; volatile int n;"]
    frame = "__attribute__((noipa)) void"
    calls = ""
    for i in range(count):
        body = f"if (jumps) longjmp(back, 1); usleep({1 if i else 300000}); n++;"
        parts.append(f"{frame} f{i}(int jumps) {{ {body} }}")
        calls += f"f{i}(0); if (!setjmp(back)) f{i}(1);"
    parts.append(f"{frame} g0(void) {{ {calls} }}")
    parts += [f"{frame} g{i + 1}(void) {{ g{i}(); n++; }}" for i in range(7)]
    Path("many.c").write_text("\n".join([*parts, "int main(void) { g7(); return 0; }"]))
    app = perch.compile("many", "many.c")
    names = ",".join(f"f{i}" for i in range(count))
    text = perch.run("trace", "--latency", names, app).stderr
    assert len(text.splitlines()) <= 40
    assert "f0: 1 of 1 call took" in text and "    g0  many.c:" in text
    assert text.count("1 call not timed") == min(count, 12)


def test_a_stack_ends_at_a_return_probe(perch, app):
    row = timed(perch, "descend%return", "--duration", "1", app, "threads")["descend"]
    assert counts(row) == (80, 0, 0)
    assert {(stack["count"], stack["is_cut"]) for stack in row["slow_stacks"]} == {
        (20, False),
        (60, True),
    }


def test_goroutines(perch):
    env = {"GOCACHE": str(perch.home / "go-cache"), "CGO_ENABLED": "0"}
    run("go", "build", "-o", "go", PROGRAMS / "slow_calls.go", env=env, timeout=600)
    row = timed(perch, "main.descend", "--duration", "5", "./go")["main.descend"]
    assert counts(row) == (160, 0, 0)
    assert [stack["count"] for stack in row["slow_stacks"]] == [8] * 20
    assert {lines(stack)[-1] for stack in row["slow_stacks"]} == {
        marked_line("slow_calls.go", "goroutine")
    }
    assert "would crash" in perch.refusal("trace", "--latency", "main.descend%return", "./go")


def test_inlined_calls_are_owned_up_to(perch, app):
    text = perch.run("trace", "--latency", "sometimes_inlined", app, "none").stderr
    assert "inlined in 1 place, whose calls are not seen" in text


@x86_only
def test_data_among_instructions_gets_no_probe(perch):
    """The jump lands inside what a sweep takes for an instruction."""
    code = r".globl odd; .type odd,@function; odd: jmp 1f; .byte 0xb8; 1: nop; nop; nop; ret; ret"
    Path("odd.c").write_text(f'asm("{code}; .size odd,.-odd"); int main(void) {{}}')
    app = perch.compile("odd", "odd.c")
    assert "covers more than instructions" in perch.refusal("trace", "--latency", "odd", app)


def test_lost_events_are_counted(perch, app):
    script = f"kill -STOP $PPID; {app} many 5000; kill -CONT $PPID; sleep 0.5; {app} many 1"
    found = result(perch, f"{app}:lookup", "-m", "64K", "sh", "-c", script)
    row = found["functions"][0]
    assert found["lost_samples"] > 5000 and row["count"] >= 1
    untimed = row["unfinished"] + row["unstarted"] + 2 * row["discarded"]
    assert 2 * row["count"] + untimed + found["lost_samples"] == 2 * 5001


def wchan(task):
    with contextlib.suppress(OSError):
        return (task / "wchan").read_text()
    return ""


def probes_of(perch, pid):
    return [line for line in perch.lines("probe", "-l") if f"perch_{pid}_" in line]


def test_attaching_until_ctrl_c(perch, app):
    with background(app, "forever") as target:
        wait_until(Path("running").exists)
        words = ["trace", "--latency", "lookup,usleep,main", "--csv", "-p", str(target.pid)]
        with perch.background(*words, stderr=subprocess.PIPE, text=True) as tracer:
            wait_until(lambda: "[uprobes]" in Path(f"/proc/{target.pid}/maps").read_text())
            for _ in range(20):
                Path("running").unlink()
                wait_until(Path("running").exists)
            assert probes_of(perch, tracer.pid)
            tracer.send_signal(signal.SIGINT)
            text = tracer.communicate()[1]
        assert tracer.returncode == 0 and target.poll() is None
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(text))}
    assert int(rows["lookup"]["count"]) > 0 and int(rows["usleep"]["p50_ns"]) >= 0.99 * MS
    assert (rows["main"]["count"], rows["main"]["p50_ns"]) == ("0", "")
    wait_until(lambda: not probes_of(perch, tracer.pid))


def test_the_result_survives_a_signal_that_comes_twice(perch, app):
    """timeout(1) sends it twice. Here the second comes while the result waits for room."""
    reading, writing = os.pipe()
    os.write(writing, b"\n" * fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ))
    with background(app, "forever") as target:
        wait_until(Path("running").exists)
        words = ["trace", "--latency", "lookup", "-p", str(target.pid)]
        with perch.background(*words, stderr=writing) as tracer, open(reading) as output:
            os.close(writing)
            wait_until(lambda: "[uprobes]" in Path(f"/proc/{target.pid}/maps").read_text())
            tracer.terminate()
            threads = Path(f"/proc/{tracer.pid}/task")
            wait_until(lambda: any("pipe_write" in wchan(task) for task in threads.iterdir()))
            tracer.terminate()
            assert content(output.read())[1].startswith("lookup app ")
            assert tracer.wait() == 0


@pytest.mark.parametrize(
    "words, reason",
    [
        ("lokup", "did you mean 'lookup'"),
        ("always_inlined", "always inlined"),
        ("memcpy", "picks one of several implementations"),
        ("syscall:lookup", "no system call 'lookup'"),
        ("other:lookup", "'other' is not the program or one of its libraries"),
        ("lookup:2", "is not a function"),
        (",", "needs a function"),
        ("lookup -C 0", "--latency and --cpu"),
        ("lookup -D 1-2,3-4", "only one range"),
        ("lookup record", "records nothing"),
        pytest.param("to_pointer", "tail call that perch cannot follow", marks=x86_only),
    ],
)
def test_refusals(perch, app, words, reason):
    assert reason in perch.refusal("trace", "--latency", *words.split(), app, "none")
