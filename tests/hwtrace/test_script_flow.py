"""What script makes of a real program's branches: blocks, chosen functions, and a database."""

import re
from pathlib import Path

import pytest
import steps
from perfdata import Event, Recording
from pt_recordings import write


@pytest.fixture
def sampled(perch, own):
    """Writes a sample with the branches of the first steps, and returns the addresses it shows."""
    ran = own.steps[:40]
    branches = [(a.ip, b.ip, 0, 3) for a, b in zip(ran, ran[1:]) if not 0 < b.ip - a.ip < 9]
    recording = Recording([Event("cycles", "ip tid time branches", type=0, branch_type=8)])
    own.add_mappings(recording)
    recording.sample(ip=ran[-1].ip, time=10**12, branches=branches[::-1])
    recording.write()
    addresses = [step.ip for step in ran]
    return addresses[addresses.index(branches[0][0]) :]


def shown(text):
    return [int(word, 16) for word in re.findall(r"(?m)^\t(\w{16})\t", text)]


def test_blocks_are_what_ran(perch, sampled):
    text = perch("script", "-F", "brstackinsn")
    assert shown(text) == sampled and "\tdescend:\n" in text and "insn: e8 " in text
    assert "# PRED 3 cycles [6]" in text
    assert "ilen: 5" in perch("script", "-F", "brstackinsnlen")
    last = perch("script", "-F", "brstackinsn", "--max-blocks", "2")
    assert last.count("# PRED") == 3 and shown(last) == sampled[-len(shown(last)) :]


@pytest.mark.parametrize("words", ["-F brstackdisasm", "-F brstackinsn --xed"])
def test_blocks_can_be_disassembled(perch, sampled, words):
    assert re.search(r"\tcall +\w+ <descend\+0x0>", perch("script", *words.split()))


def test_unknown_code_is_not_invented(perch):
    recording = Recording([Event("cycles", "ip tid time branches", type=0, branch_type=8)])
    recording.sample(ip=0x5000, time=1, branches=[(0x2010, 0x3000, 0, 0), (0x1000, 0x2000, 0, 0)])
    recording.write()
    text = perch("script", "-F", "brstackinsn")
    assert shown(text) == [0x1000, 0x2010] and "from 2000 to 2010, the code is not known" in text


@pytest.fixture
def descent(perch, own):
    """main calls descend, which calls itself 100 times, and each of those then calls leaf."""
    write(steps.Run(own.steps[:1500], own.mappings))


def test_graph_function(perch, descent):
    def functions(*words):
        lines = perch("script", *words).splitlines()
        return [line.split("\t")[1].strip() for line in lines if "\t" in line]

    every = functions("--call-trace")
    assert functions("--call-trace", "--graph-function", "leaf") == ["leaf"] * every.count("leaf")
    both = functions("--call-ret-trace", "--graph-function", "leaf")
    assert both[:100] == ["leaf"] * 100 and "descend" not in both
    assert functions("--call-trace", "--graph-function", "descend")[:102] == every[:102]


def test_a_database_of_calls(perch, descent):
    code = """perf_db_export_mode = perf_db_export_calls = True
names, paths, samples = {0: "?"}, {0: []}, {}
def symbol_table(id, dso, start, end, binding, name): names[id] = name
def call_path_table(id, parent, symbol, ip): paths[id] = paths[parent] + [names[symbol]]
def sample_table(id, *row): samples[id] = row[18]
def call_return_table(id, thread, comm, path, start, end, branches, call, ret, parent, flags, *_):
    print(*paths[path][-2:], len(paths[path]), samples[call], samples.get(ret), flags)"""
    Path("it.py").write_text(code)
    calls = perch.lines("script", "--itrace=b", "it.py")
    assert calls[:2] == ["descend leaf 104 3 5 0", "descend descend 103 3 5 0"]
    assert calls[-1] == "? main 2 257 None 3"


def test_a_script_sees_branches(perch, descent):
    code = """def process_event(event):
    print(*map(event["sample"].get, ["flags", "flags_disp", "addr_symbol"]))"""
    Path("it.py").write_text(code)
    assert perch.lines("script", "--itrace=c", "it.py")[1] == "bc call descend"


def test_a_script_chooses_its_samples_and_reads_their_code(perch, descent, own):
    code = """from perf_trace_context import perf_config_get, perf_sample_insn
from perf_trace_context import perf_sample_srccode, perf_set_itrace_options
def trace_begin():
    print(perf_set_itrace_options(perf_script_context, "i0nsI"), perf_config_get("a.b"))
def process_event(event):
    insn = perf_sample_insn(perf_script_context) or b""
    print(event["ev_name"], insn.hex(), *perf_sample_srccode(perf_script_context), sep="|")"""
    Path("it.py").write_text(code)
    Path(".perfconfig").write_text("[a]\nb = c=d\n")
    first, second, *_ = perch("script", "it.py").splitlines()
    name, insn, file, line, text = second.split("|")
    assert first == "0 c=d" and name.startswith("instructions")
    assert insn and own.steps[0].code.startswith(bytes.fromhex(insn))
    assert (
        Path(file).name == "traced.c" and Path(file).read_text().splitlines()[int(line) - 1] == text
    )
    assert perch("script", "--itrace=b", "it.py").startswith("1 c=d\nbranches")
    Path("it.py").write_text(code.replace("i0nsI", "?"))
    assert "the script's --itrace: " in perch.run("script", "it.py", status=1).stderr


def test_a_script_hears_of_gaps(perch, own):
    write(steps.Run(own.steps[:100], []))
    Path("it.py").write_text("def auxtrace_error(kind, code, cpu, pid, *rest): print(code, pid)")
    assert perch.lines("script", "it.py")[0] == "5 100"
