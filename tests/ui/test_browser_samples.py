"""report --samples, in the browser."""

from synthetic import write


def test_a_row_offers_single_samples_with_their_context(perch, browse):
    write([(("main", name), {}) for name in "hot hot cold hot hot".split()])
    screen = browse("report --symfs . -s sym --no-children --samples 2")
    screen.shows("cold")
    screen.press("m").shows("Show single samples")
    screen.press("End Up Enter").shows(r"1.001000 100:app hot.*\n.*1.004000 100:app hot")
    screen.press("Down Enter").shows(r"1.003000 100:app cold.*\n.*> 1.004000 100:app hot")
    screen.shows(r"Its stack:.*\n.*hot.*\n.*main")
    assert "is for the browser" in perch.refusal("report", "--samples", "2")
