"""--filter on events that are not tracepoints, and the term nr."""

import re

import pytest

from support import EACH_CALL, EACH_FOURTH, symbols


@pytest.fixture(scope="module")
def watched(known):
    """Two breakpoints that are hit at each call, and the address of the first one's hits."""
    at = symbols(known)
    return f"mem:{at['called']:#x}:x", f"mem:{at['written']:#x}:w", at["called"]


@pytest.mark.parametrize(
    "text, passes",
    [
        ("ip == {ip}", True),
        ("ip != {ip}", False),
        ("ip<={ip},ip>={ip}", True),
        ("ip < {ip} || ip > {ip}", False),
        ("period > 1 || ip & {ip:#x}", True),
        ("ip == {ip} || pid == 0, period == 2 || tid == 0", False),
        ("period == 2, ip == {ip}", False),
        ("addr == {ip}, mem_op == na, mem_lvl > l1, mem_snoop == na, mem_dtlb & na", True),
        ("mem_op == load || mem_lock == locked || mem_remote == remote", False),
    ],
)
def test_a_filter_keeps_the_samples_that_it_holds_for(perch, known, watched, text, passes):
    event, _, ip = watched
    said = perch.run("record", "-de", event, "--filter", text.format(ip=ip), known, "50").stderr
    assert ("(50 samples)" if passes else "(0 samples, 50 more filtered out)") in said


@pytest.mark.threaded
@pytest.mark.parametrize("options", [[], ["-g"], ["--threads"], ["--overwrite"]])
def test_filters_are_of_one_event_and_add_up(perch, known, watched, options):
    first, second, ip = watched
    filters = ["--filter", f"ip == {ip}", "--filter", "period == 1"]
    events = ["-e", f"{first},{second}", *filters, "-e", EACH_FOURTH]
    said = perch.run("record", *options, *events, known, "20").stderr
    assert re.search(r"\(25 samples, 2\d more filtered out\)", said)
    result = perch.run("script", "-F", "event")
    assert "lost" not in said + result.stderr
    assert [result.stdout.count(event) for event in (first, second, EACH_FOURTH)] == [20, 0, 5]


def test_nr_keeps_the_first_samples_of_each_event(perch, known):
    perch("record", "-e", f"{EACH_CALL}/nr=7/,{EACH_FOURTH}", known, "40")
    events = perch.lines("script", "-F", "event")
    assert (sum("getppid" in event for event in events), len(events)) == (7, 17)


def test_the_recording_ends_when_every_event_has_had_its_samples(perch):
    result = perch.run("record", "--no-buffering", "-e", "faults/nr=3/", "-c1", "sleep", "100")
    assert "(3 samples" in result.stderr


@pytest.mark.parametrize(
    "text, message",
    [
        ("cpu > 0", "PERF_SAMPLE_CPU (add --sample-cpu)"),
        ("ip > 0 || code_pgsz > 4096", "PERF_SAMPLE_CODE_PAGE_SIZE"),
        ("cgroup == /", "add --all-cgroups"),
        ("perod > 1", "period"),
        ("ip", "is not a comparison"),
        ("", "is not a comparison"),
        ("ip > 1,", "is not a comparison"),
        ("ip > 1 && tid > 1", "a comma joins"),
        ("ip > one", "'one' is not a value of ip"),
        ("uid == 0", "with -u"),
    ],
)
def test_a_wrong_filter_is_explained(perch, text, message):
    assert message in perch.refusal("record", "--dry-run", "-e", "cs", "--filter", text, "true")


def test_counts_that_samples_read_cannot_be_filtered(perch):
    words = ["record", "-e", "{cpu-clock,cs}:S", "--filter", "ip > 0", "true"]
    assert "modifier S" in perch.refusal(*words)


def test_filters_need_no_set_up(perch):
    assert "needs no set-up" in perch.run("record", "--setup-filter", "pin", "true").stderr
    assert not (perch.home / "perf.data").exists()
    assert "not pin or unpin" in perch.refusal("record", "--setup-filter", "nail", "true")
