"""Go's stacks and names, with whichever Go is first in PATH."""

import json
import re
from collections import Counter, defaultdict

import pytest

from support import PROGRAMS, ROOT, heading, marked_line, run, share, symbols, x86_only

STRIPPED = "-ldflags=-s -w"
FRAME_POINTERS = "-O2 -fno-omit-frame-pointer -DKEEPS_FRAME_POINTERS"


def build(output, program, *flags, c_flags=None):
    env = {"GOCACHE": str(ROOT / "build/go-cache"), "GOFLAGS": "-buildvcs=false", "CC": "gcc"}
    env.update({"CGO_ENABLED": "1", "CGO_CFLAGS": c_flags} if c_flags else {})
    command = ["go", "build", "-o", output, *flags, "."]
    run("env", "-C", PROGRAMS / program, *command, home=output.parent, env=env, timeout=600)
    return output


class Disassembly:
    """objdump's word on which function each call can lead to."""

    def __init__(self, path):
        self.function, self.call_before, self.jumps = {}, {}, defaultdict(set)
        start = call = None
        for line in run("objdump", "-d", "--no-show-raw-insn", path).stdout.splitlines():
            if found := re.match(r"(\w+) <.*>:$", line):
                start = int(found[1], 16)
            elif found := re.match(r" +(\w+):\t(\S+) *(\S*)", line):
                address, operation = int(found[1], 16), found[2]
                target = int(found[3], 16) if re.fullmatch("[0-9a-f]+", found[3]) else "any"
                self.function[address], self.call_before[address] = start, call
                call = target if operation == "call" else None
                if operation.startswith("j"):
                    self.jumps[start].add(target)

    def allows(self, callee, caller):
        target = self.call_before[caller]
        ends = {target} | self.jumps[self.function.get(target)]
        return "any" in ends or self.function[callee] in map(self.function.get, ends)


def user_chains(perch, recording):
    perch("data", "convert", "-f", "--to-json", "samples.json", "-i", recording)
    for sample in json.loads((perch.home / "samples.json").read_text())["samples"]:
        yield [(int(frame["ip"], 16), frame.get("symbol", "")) for frame in sample["callchain"]]


@pytest.fixture(scope="module")
def service(recorder):
    """The stripped build's code is where the whole one's is."""
    whole = build(recorder.home / "whole", "go_service", "-tags=netgo")
    stripped = build(recorder.home / "stripped", "go_service", "-tags=netgo", STRIPPED)
    return {
        path.name: recorder.record("-g", path, "1500ms", output=f"{path.name}.data")
        for path in (whole, stripped)
    }


@pytest.fixture(scope="module")
def disassembly(recorder, service):
    return Disassembly(recorder.home / "whole")


@x86_only
@pytest.mark.parametrize("kind", ["whole", "stripped"])
def test_a_services_stacks_are_whole_and_true(perch, service, disassembly, kind):
    chains = list(user_chains(perch, service[kind]))
    roots = Counter(chain[-1][1] for chain in chains)
    assert roots.pop("[truncated]", 0) <= 0.01 * len(chains)
    assert all(
        re.fullmatch(r"runtime\.(goexit|mcall|mstart|morestack|rt0_go|clone)|_rt0.*", root)
        for root in roots
    )
    # A signal, or the start of a goroutine, makes a frame that no call did.
    unmade = re.compile("sigreturn|sigpanic|asyncPreempt$|goexit$")
    false_calls = [
        (callee_name, caller_name)
        for chain in chains
        for (callee, callee_name), (caller, caller_name) in zip(chain, chain[1:])
        if {callee, caller} <= disassembly.function.keys()
        and not (unmade.search(callee_name) or unmade.search(caller_name))
        and not disassembly.allows(callee, caller)
    ]
    assert false_calls == []
    stacks = perch.stacks("--no-inline", "-i", service[kind])
    assert share(stacks, r"runtime\.systemstack;.*runtime\.goexit;$") > 1
    assert share(stacks, r"^main\.score;(main\.descend;){41}main\.handle\.func1;") > 5


@pytest.mark.parametrize("kind", ["whole", "stripped"])
def test_lines_and_inlined_calls(perch, service, kind):
    text = " ".join(perch("script", "-F", "ip,sym,srcline", "-i", service[kind]).split())
    inlined, call = (marked_line("go_service/main.go", name) for name in ("inlined", "call"))
    inlined, call = (re.escape(line.split("/")[1]) for line in (inlined, call))
    assert re.search(rf"main\.mix {inlined} \(inlined\) \w+ main\.score {call} ", text)
    assert "without a name" not in heading(perch("report", "-i", service[kind]))


@pytest.mark.parametrize("flags", [[], ["-trimpath"]])
def test_a_summary_tells_the_programs_lines_from_its_librarys(perch, flags):
    perch("run", build(perch.home / "service", "go_service", *flags), "500ms")
    lines = json.loads(perch("report", "--summary", "--json"))["lines"]
    assert lines and all(row["function"].startswith("main.") for row in lines)


@pytest.mark.parametrize("flags", [[], ["-trimpath"]])
def test_a_package_of_a_module_without_a_host_is_the_programs(perch, flags):
    module = perch.home / "src/app"
    (module / "worker").mkdir(parents=True)
    (module / "go.mod").write_text("module app\n")
    (module / "main.go").write_text(
        'package main\nimport "app/worker"\nfunc main() { println(worker.Work()) }'
    )
    (module / "worker/work.go").write_text(
        "package worker\nfunc Work() (n int) { for i := 1; i < 1e8; i++ { n += n/i + i }; return }"
    )
    perch("run", build(perch.home / "app", module, *flags))
    lines = json.loads(perch("report", "--summary", "--json"))["lines"]
    assert lines[0]["function"] == "app/worker.Work"


def test_names_agree_with_the_symbol_table(perch, recorder, service):
    starts = sorted((at, name) for name, at in symbols(recorder.home / "whole").items())
    named = {frame for chain in user_chains(perch, service["stripped"]) for frame in chain[:1]}
    named = [(at, name) for at, name in named if starts[0][0] <= at < starts[-1][0] and name]

    def plain(name):
        return re.sub(r"\[.*\]|\.abi0$", "", name.replace("·", "."))

    assert len(named) > 100
    for address, name in named:
        assert plain(max(start for start in starts if start[0] <= address)[1]) == plain(name)


def test_a_stripped_function_is_annotated_with_its_source(perch, service):
    listing = perch("annotate", "--stdio", "-i", service["stripped"], "main.score")
    assert "return a*31 ^ b>>3" in listing


FROM_MAIN = r"main\.outer;main\.main;runtime\.main;runtime\.goexit;$"
INTO_C = r"(_cgo_\w+;)?runtime\.asmcgocall;runtime\.cgocall;main\._Cfunc_{};"
CALLED_BACK = r"main\.{};main\.calledBack;.*runtime\.cgocallback;crosscall2;calledBack;"


@pytest.fixture(scope="module")
def mixed(recorder):
    """Linked by lld and without a fixed address, so that its tables are the hardest to find."""
    flags = ["-buildmode=pie", "-ldflags=-w -linkmode=external -extldflags=-fuse-ld=lld"]
    app = build(recorder.home / "mixed", "go_and_c", *flags, c_flags="-O2 -fomit-frame-pointer")
    return recorder.record("-g", "-F", "4000", app, output="mixed.data")


def through(stacks, function):
    return [stack for stack in stacks if re.search(rf"(^|;){function};", stack)]


def test_go_calls_c(perch, mixed):
    stacks = through(perch.stacks("--no-inline", "-i", mixed), "leaf")
    assert share(stacks, "leaf;middle;" + INTO_C.format("middle") + FROM_MAIN) > 90


def test_c_that_takes_the_frame_pointer_gets_its_own_callers_or_none(perch, mixed):
    stacks = through(perch.stacks("--no-inline", "-i", mixed), "busy")
    sides = "".join(re.search(r"main\.(e|w)(ast|est);|$", stack)[1] or "" for stack in stacks)
    assert re.fullmatch("e{100,}w{100,}", sides)
    assert 0.25 < sides.count("e") / len(sides) < 0.75
    whole = INTO_C.format("busy") + r"main\.(east|west);" + FROM_MAIN
    assert share(stacks, whole + r"|asmcgocall;\[truncated\];$") == 100


@x86_only
def test_c_frames_that_cannot_be_known_are_a_gap(perch, mixed):
    stacks = through(perch.stacks("--no-inline", "-i", mixed), r"main\.forGo")
    gap = r"\[unknown\];runtime\.cgocall;main\._Cfunc_call_back;"
    assert share(stacks, CALLED_BACK.format("forGo") + gap + FROM_MAIN) > 90
    assert "lack some callers in their middle" in heading(perch("report", "-i", mixed))


@pytest.mark.optimised_only
@x86_only
def test_c_with_frame_pointers_calls_go_back(perch):
    perch.record("-g", build(perch.home / "app", "go_and_c", c_flags=FRAME_POINTERS))
    stacks = perch.stacks("--no-inline")
    from_go = "relay;call_back;" + INTO_C.format("call_back") + FROM_MAIN
    assert share(through(stacks, r"main\.forGo"), CALLED_BACK.format("forGo") + from_go) > 90
    from_thread = CALLED_BACK.format("forThread") + "relay;in_thread;start_thread;"
    assert share(through(stacks, r"main\.forThread"), from_thread) > 90
