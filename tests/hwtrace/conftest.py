"""A real program's single steps, which are the truth for the Intel PT generated from them."""

import intel_pt
import pytest
import steps
from support import PROGRAMS, symbols


@pytest.fixture(scope="module")
def stepper(recorder):
    return recorder.compile("step_through", PROGRAMS / "step_through.c")


@pytest.fixture(scope="module")
def program(recorder):
    return recorder.compile("traced", PROGRAMS / "traced.c", "-no-pie")


@pytest.fixture(scope="module")
def truth(stepper, program):
    return steps.single_step(stepper, program)


@pytest.fixture(scope="module")
def own(truth, program):
    """From main on, which leaves out the loader's work."""
    first = [step.ip for step in truth.steps].index(symbols(program)["main"])
    return steps.Run(truth.steps[first:], truth.mappings)


@pytest.fixture(scope="module")
def whole(recorder, truth):
    """The options that read all of it, as one thread on one CPU."""
    return ["-i", intel_pt.recording_of(truth)[0].write(recorder.home / "whole.data")]
