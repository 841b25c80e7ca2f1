"""Recordings that take much memory to read."""

from pathlib import Path

import zstandard

import perfdata as pd


def write_inflating(path, filler, megabytes, recording=None):
    """The recording, or one sample, and then so much filler, compressed and without rounds."""
    if not recording:
        recording = pd.Recording()
        recording.sample(ip=0x1000, time=1)
    record = filler(recording)
    megabyte = record * ((1 << 20) // len(record))
    stream = zstandard.ZstdCompressor(level=1).compressobj()
    pieces = [stream.compress(recording.data())]
    pieces += [stream.compress(megabyte) for _ in range(megabytes)] + [stream.flush()]
    records = [recording.framed(pd.COMPRESSED, piece) for piece in pieces if piece]
    Path(path).write_bytes(recording.as_file(records))


def marker(recording):
    """A record that a reader queues for sorting, and then frees."""
    return recording.framed(pd.FINISHED_INIT, bytes(65520))


def mapping(recording):
    """A record that a reader keeps to the end."""
    recording.mmap("/bin/app", 0x1000, 0x1000, time=2)
    return recording.records.pop()
