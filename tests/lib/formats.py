"""Reads what `data convert` writes: with the real consumer, or else by the specification.

Each reader gives a Counter of the samples in each stack. A stack is a tuple, outermost name first.
"""

import base64
import json
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from selenium.webdriver.support.wait import WebDriverWait

from support import ROOT, run

SVG = "{http://www.w3.org/2000/svg}"
# The tables of a thread in version 49 of the Firefox Profiler's processed format.
FIREFOX_COLUMNS = {
    "samples": "stack time weight",
    "markers": "data name startTime endTime phase category",
    "stackTable": "frame prefix category subcategory",
    "frameTable": "address inlineDepth category subcategory func nativeSymbol innerWindowID "
    "implementation line column",
    "funcTable": "name isJS relevantForJS resource fileName lineNumber columnNumber",
    "resourceTable": "lib name host type",
    "nativeSymbols": "libIndex address name functionSize",
}


def summed(pairs):
    sums = Counter()
    for stack, weight in pairs:
        sums[tuple(stack)] += weight
    return +sums


def without_threads(stacks):
    return summed((stack[1:], weight) for stack, weight in stacks.items())


def text_of(path):
    """A file's text, which must be UTF-8 with nothing in it for a terminal to act on."""
    text = Path(path).read_bytes().decode()
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", text)
    return text


def json_of(path):
    def members(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    return json.loads(text_of(path), object_pairs_hook=members)


def read_json(path):
    return summed(
        ([frame.get("symbol") for frame in reversed(sample["callchain"])], 1)
        for sample in json_of(path)["samples"]
    )


def read_folded(path):
    """With the thread's name first."""
    lines = (re.fullmatch(r"(.+) (\d+)", line) for line in text_of(path).splitlines())
    return summed((line[1].split(";"), int(line[2])) for line in lines)


def read_svg(path):
    """With the thread's name first. Each box must lie within its caller's, and beside the last."""
    picture = ElementTree.fromstring(text_of(path))
    tags = {element.tag.removeprefix(SVG) for element in picture.iter()}
    assert tags == {"svg", "style", "g", "title", "rect", "text"}
    weights, callers, whole = [], [], None
    for frame in picture.iter(f"{SVG}g"):
        title = r"(.*) \((?:[\d.]+ s in )?(\d+) samples?, ([\d.]+)%\)"
        name, samples, percent = re.fullmatch(title, frame.find(f"{SVG}title").text).groups()
        x, y, width = (float(frame.find(f"{SVG}rect").get(key)) for key in ("x", "y", "width"))
        whole = whole or width
        assert abs(100 * width / whole - float(percent)) < 0.01 and y < float(picture.get("height"))
        callers = [caller for caller in callers if caller["y"] < y]
        if callers:
            assert callers[-1]["free"] - 0.02 < x and x + width < callers[-1]["end"] + 0.02
            callers[-1]["free"] = x + width
            weights.append(([caller["name"] for caller in callers], -int(samples)))
        callers.append({"name": name, "y": y, "free": x, "end": x + width})
        weights.append(([caller["name"] for caller in callers], int(samples)))
    return summed((stack[1:], weight) for stack, weight in weights)


def pprof(path, *options):
    result = run("go", "tool", "pprof", *options, path)
    assert result.stderr == ""
    return result.stdout


def read_pprof(path, column="samples"):
    weights = []
    for trace in re.split(r"-+\+-+\n", pprof(path, "-traces", f"-sample_index={column}"))[1:-1]:
        lines = [line for line in trace.splitlines() if line[10] != ":"]  # the others are labels
        names = [line[13:].removesuffix(" (inline)") for line in reversed(lines)]
        weights.append((names, int(lines[0][:10])))
    return summed(weights)


def firefox_samples(profile, thread):
    """Each sample's stack and weight, after a check of the thread's tables."""
    for name, columns in FIREFOX_COLUMNS.items():
        assert {len(thread[name][column]) for column in columns.split()} == {thread[name]["length"]}
    samples, stacks, functions = thread["samples"], thread["stackTable"], thread["funcTable"]
    strings, resources, meta = thread["stringArray"], thread["resourceTable"], profile["meta"]
    assert isinstance(thread["pid"], str) and isinstance(thread["isMainThread"], bool)
    assert samples["weightType"] in ("samples", "tracing-ms")
    times = [meta["profilingStartTime"], *samples["time"], meta["profilingEndTime"]]
    assert times == sorted(times)
    assert set(functions["resource"]) == set(range(resources["length"]))
    for library, name in zip(resources["lib"], resources["name"]):
        assert profile["libs"][library]["name"] == strings[name]
    assert set(stacks["category"]) <= set(range(len(meta["categories"])))
    paths = []
    for prefix, frame in zip(stacks["prefix"], stacks["frame"]):
        name = strings[functions["name"][thread["frameTable"]["func"][frame]]]
        paths.append(([] if prefix is None else paths[prefix]) + [name])
    return [(paths[stack], weight) for stack, weight in zip(samples["stack"], samples["weight"])]


def read_firefox(path):
    profile = json_of(path)
    assert profile["meta"]["preprocessedProfileVersion"] == 49
    # Firefox gives the grey category to whatever has none.
    assert "grey" in [category["color"] for category in profile["meta"]["categories"]]
    return summed(
        sample for thread in profile["threads"] for sample in firefox_samples(profile, thread)
    )


def read_trace(path):
    """In microseconds. A thread must have a name, and its slices must nest."""
    weights, open_slices = [], {}
    for event in json_of(path)["traceEvents"]:
        assert event["ph"] in ("M", "X", "i") and event["ts"] >= 0
        thread = event["pid"], event["tid"]
        if event["ph"] == "M" and event["name"] == "thread_name":
            open_slices[thread] = []
        elif event["ph"] == "X":
            start, end = event["ts"], event["ts"] + event["dur"]
            callers = [caller for caller in open_slices[thread] if caller[2] > start]
            assert start < end and all(first <= start and end <= last for _, first, last in callers)
            open_slices[thread] = [*callers, (event["name"], start, end)]
            stack = [name for name, _, _ in open_slices[thread]]
            weights += [(stack, end - start), (stack[:-1], start - end)]
    return summed(weights)


def read_with_speedscope(browser, path):
    """Opens a file as speedscope's command does, and has it export what it understood.

    There is a Counter for each profile in it, by name, in that profile's unit.
    """
    loader = Path(f"{path}.js").resolve()
    content = base64.b64encode(Path(path).read_bytes()).decode()
    loader.write_text(f"speedscope.loadFileFromBase64('profile', '{content}')")
    page = ROOT / "node_modules/speedscope/dist/release/index.html"
    browser.get("about:blank")
    browser.get(f"{page.as_uri()}#localProfilePath={loader}")
    export = """
        const button = [...document.querySelectorAll("div")].findLast(
            it => it.textContent.endsWith("Export"));
        let saved = null;
        URL.createObjectURL = blob => ((saved = blob), "");
        HTMLAnchorElement.prototype.click = () => {};
        button?.click();
        return saved?.text();
    """
    wait = WebDriverWait(browser, 60, poll_frequency=0.05)
    saved = json.loads(wait.until(lambda _: browser.execute_script(export)))
    names = [frame["name"] for frame in saved["shared"]["frames"]]
    return {
        profile["name"]: summed(speedscope_weights(profile, names)) for profile in saved["profiles"]
    }


def speedscope_weights(profile, names):
    stack, now = [], 0
    for event in profile["events"]:
        if stack:
            yield stack, event["at"] - now
        stack = [*stack, names[event["frame"]]] if event["type"] == "O" else stack[:-1]
        now = event["at"]
