"""A recording whose every number is known, and ways to read figures off its page."""

from pathlib import Path

import synthetic
from perfdata import Event

SECOND = 10**9
FIND = "map<int, pair<int, int> >::find"
# (period, thread, stack), a second apart. The periods sum to 100, so each is its own percentage.
SAMPLES = [
    (50, 100, ["main", "work", "work", "leaf"]),
    (30, 100, ["main", "work"]),
    (15, 101, ["main", FIND, "leaf"]),
    (5, 101, ["main", FIND]),
]


def write(
    samples, path="perf.data", fields="ip tid time period chain", events=("cycles",), pid=None
):
    """Sample N is of the Nth of `events`, in turn."""
    # Each recording is of another process, so that it has a map of its own.
    pid = pid or 100 + 1000 * len(list(Path().glob("tmp/*")))
    return synthetic.write(
        [
            (
                stack,
                dict(
                    event=n % len(events), period=period, tid=pid + tid - 100, time=(n + 1) * SECOND
                ),
            )
            for n, (period, tid, stack) in enumerate(samples)
        ],
        [Event(name, f"identifier {fields}", id=n, type=0) for n, name in enumerate(events, 1)],
        ["app"] + ["helper"] * (max(tid for _, tid, _ in samples) - 100),
        path,
        pid,
    )


def table(page):
    """Each function's self and total shares, in the table's order."""
    page.click("#functions-tab")
    return {row[4]: (row[0], row[2]) for row in page.rows("#function-rows")}


def reported(perch, *options):
    """The same, from `report --json`."""
    shares = {}
    for row in perch.rows("--symfs", ".", "-s", "sym", "--percentage", "relative", *options):
        counts = row["counts"][0]
        name = row["keys"]["symbol"].replace(FIND, "map<…>::find")
        shares[name] = (f"{counts['overhead']:.2f}%", f"{counts['overhead_children']:.2f}%")
    return shares


def crumbs(page):
    return page.texts("#breadcrumbs button")


def status(page):
    share, _, name = page.text("#frame-status").split(" · ")
    return share, name


def is_red(colour):
    return colour[0] > colour[2] + 20


def is_blue(colour):
    return colour[2] > colour[0] + 20
