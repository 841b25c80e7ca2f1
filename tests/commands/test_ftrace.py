"""What `perch ftrace` refuses before it looks at tracefs. The rest is tested in a guest."""

import pytest


@pytest.mark.parametrize(
    "words, message",
    [
        ("-t wakeup", "function_graph and function"),
        ("-t function -G f", "only for the graph tracer"),
        ("trace -G f --func-opts irq-info", "only for the function tracer"),
        ("--graph-opts depth", "depth needs a number"),
        ("--graph-opts tail,nonsense", "'nonsense' is not one of args, "),
        ("profile --graph-opts tail", "not one of nosleep-time, noirqs, thresh=N, depth=N"),
        ("profile -s min", "total, avg, max, count and name"),
        ("-T f:traceoff", "not a function"),
        ("-T f,g", "once for each"),
        ("-m 100", "give a unit"),
        ("-F -a", "cannot be used together"),
        ("latency", "one function with -T, or two events"),
        ("latency -T f -T g", "one function"),
        ("latency -e sched:sched_switch", "two events"),
        ("latency -T f --min-latency 5", "need --bucket-range"),
        ("latency -T f --bucket-range 1 --max-latency 5000", "over 1000 buckets"),
        ("latency -T f --bucket-range 1 --min-latency 5 --max-latency 5", "must be above"),
        ("latency -T f --bucket-range 9999999999999999", "too long"),
    ],
)
def test_refusals(perch, words, message):
    assert message in perch.refusal("ftrace", *words.split(), "true")


def test_a_process_that_does_not_exist(perch):
    assert "there is no process 4194305" in perch.refusal("ftrace", "-p", "4194305")
