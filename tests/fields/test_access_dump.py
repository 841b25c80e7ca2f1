"""mem report -D in the formats for programs."""

import csv
import json

from perfdata import Event, Recording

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
