"""mem report -D in the formats for programs."""

import csv
import json

from perfdata import SAMPLE, Event, Recording
from support import run

LOAD_FROM_L1 = 0x142


def test_csv_and_json_have_the_same_accesses(perch):
    fields = "ip tid time addr period weight data_src"
    recording = Recording([Event("cpu/mem-loads/", fields, type=4)])
    for time in 1, 2:
        recording.sample(
            time=time, ip=0x10, addr=2**63 + time, weight=time, data_src=LOAD_FROM_L1
        )
    recording.write()
    accesses = json.loads(perch("mem", "report", "-D", "--json"))["accesses"]
    assert [(each["addr"], each["weight"], each["symbol"]) for each in accesses] == [
        ("0x8000000000000001", 1, None),
        ("0x8000000000000002", 2, None),
    ]
    rows = csv.DictReader(perch("mem", "report", "-D", "--csv").splitlines())
    assert list(rows) == [{key: str(value or "") for key, value in a.items()} for a in accesses]
    assert len(perch.lines("mem", "report", "-D", "--where", "weight>1")) == 1


def test_reading_stops_once_the_output_has_failed(perch):
    """Only a reader that gets near the end finds that the recording is damaged."""
    fields = "ip tid time addr chain period weight data_src"
    recording = Recording([Event("cpu/mem-loads/", fields, type=4)])
    for time in range(1, 50001):
        recording.sample(time=time, ip=0x10, addr=8, chain=[0x10] * 80, data_src=LOAD_FROM_L1)
        if time % 1000 == 0:
            recording.round()
    recording.add(SAMPLE, b"")
    recording.write()
    assert "warning" in perch.run("mem", "report", "-Dq", status=1).stderr
    failed = run("sh", "-c", '"$0" mem report -Dq >/dev/full', perch.path, status=1)
    assert failed.stderr == "perch: cannot write the output: No space left on device\n"
