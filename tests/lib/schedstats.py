"""Recordings of `sched stats record`, and the text of /proc/schedstat, with known counters."""

import struct
from pathlib import Path

CPU, DOMAIN = 85, 86
CPU_COUNT, CPU_DOMAINS = 7, 32
NAMES = ["SMT", "MC"]


def domain_counters(version: int) -> int:
    return 45 if version >= 17 else 36


def counters(count: int, base: int, step: int) -> list[int]:
    """The Nth counter is `base` plus N steps. Lower ones are larger, as totals come first."""
    return [(base + step * (count - n) ** 2) % 2**32 for n in range(count)]


def snapshot(
    jiffies: int,
    step: int,
    version: int = 17,
    cpus: tuple[int, ...] = (0, 1),
    domains: tuple[int, ...] = (0, 1),
    order: str = "<",
    base: int = 1000,
) -> list[bytes]:
    """CPU N's counters grow by N + 1 times the step."""
    records = []
    for cpu in cpus:
        values = counters(9, base, step * (cpu + 1))
        records.append(
            struct.pack(order + "IHHQIHH6I3Q", CPU, 0, 72, jiffies, cpu, version, 0, *values)
        )
        for domain in domains:
            values = (counters(domain_counters(version), base, step * (cpu + 1)) + [0] * 9)[:45]
            start = (DOMAIN, 0, 208, jiffies, cpu, version, domain)
            records.append(struct.pack(order + "IHHQIHH45I4x", *start, *values))
    return records


def as_file(records: list[bytes], version: int = 17, order: str = "<") -> bytes:
    def words(*values: int) -> bytes:
        return struct.pack(f"{order}{len(values)}I", *values)

    def string(text: str) -> bytes:
        return words(64) + text.encode().ljust(64, b"\0")

    domains = b"".join(
        words(number) + (string(name) if version >= 17 else b"") + string("3") + string("0-1")
        for number, name in enumerate(NAMES)
    )
    features = [words(2, 2), words(version, 2) + b"".join(words(n, 2) + domains for n in (0, 1))]
    data = b"".join(records)
    first = 104 + len(data) + 32
    table = (first, len(features[0]), first + len(features[0]), len(features[1]))
    present = 1 << CPU_COUNT | 1 << CPU_DOMAINS
    header = (0x32454C4946524550, 104, 144, 104, 0, 104, len(data), 0, 0, present, 0, 0, 0)
    return (
        struct.pack(order + "13Q", *header)
        + data
        + struct.pack(order + "4Q", *table)
        + b"".join(features)
    )


def write(path: str, records: list[bytes], version: int = 17, order: str = "<") -> None:
    Path(path).write_bytes(as_file(records, version, order))


def proc_text(jiffies: int, step: int, version: int) -> str:
    """What /proc/schedstat says at the time of that `snapshot`."""
    lines = [f"version {version}", f"timestamp {jiffies}"]
    for cpu in 0, 1:
        lines.append(" ".join([f"cpu{cpu}", *map(str, counters(9, 1000, step * (cpu + 1)))]))
        for number, name in enumerate(NAMES):
            values = counters(domain_counters(version), 1000, step * (cpu + 1))
            label = [f"domain{number}", *[name] * (version >= 17), "00000001,00000003"]
            lines.append(" ".join([*label, *map(str, values)]))
    return "\n".join(lines) + "\n"
