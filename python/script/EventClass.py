"""Helpers that perf's scripts import: samples as objects, by the size of their raw data."""

import struct

EVTYPE_GENERIC, EVTYPE_PEBS, EVTYPE_PEBS_LL, EVTYPE_IBS = range(4)


class PerfEvent:
    event_num = 0

    def __init__(
        self,
        name: str,
        comm: str,
        dso: str,
        symbol: str,
        raw_buf: bytes,
        ev_type: int = EVTYPE_GENERIC,
    ) -> None:
        self.name, self.comm, self.dso, self.symbol = name, comm, dso, symbol
        self.raw_buf, self.ev_type = raw_buf, ev_type
        PerfEvent.event_num += 1

    def show(self) -> None:
        print(f"{self.name}: {self.symbol} in {self.dso}, by {self.comm}")


class PebsEvent(PerfEvent):
    """Intel's first PEBS record, which has the registers."""

    def __init__(
        self,
        name: str,
        comm: str,
        dso: str,
        symbol: str,
        raw_buf: bytes,
        ev_type: int = EVTYPE_PEBS,
    ) -> None:
        super().__init__(name, comm, dso, symbol, raw_buf, ev_type)
        registers = "flags ip ax bx cx dx si di bp sp".split()
        vars(self).update(zip(registers, struct.unpack_from("=10Q", raw_buf)))


class PebsNHM(PebsEvent):
    """Nehalem's PEBS record, which adds a load's address, source and latency."""

    def __init__(
        self,
        name: str,
        comm: str,
        dso: str,
        symbol: str,
        raw_buf: bytes,
        ev_type: int = EVTYPE_PEBS_LL,
    ) -> None:
        super().__init__(name, comm, dso, symbol, raw_buf, ev_type)
        self.status, self.dla, self.dse, self.lat = struct.unpack_from("=4Q", raw_buf, 144)


def create_event(name: str, comm: str, dso: str, symbol: str, raw_buf: bytes) -> PerfEvent:
    kinds: dict[int, type[PerfEvent]] = {144: PebsEvent, 176: PebsNHM}
    return kinds.get(len(raw_buf), PerfEvent)(name, comm, dso, symbol, raw_buf)
