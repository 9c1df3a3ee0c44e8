#!/usr/bin/env python3
"""Prints the I/O per file of a live or dead process as JSON, using only docs/segment.md.

Usage: read_segment.py /dev/shm/rprof.PID
"""
import json
import mmap
import os
import struct
import sys
from collections import Counter, defaultdict
from typing import Iterator

CELLS, SHORT_CELLS, OVERFLOW = 33, 34, 36
SEQLOCKED, UNDO = 1, 128
OPS = "- read write open close stat seek sync list rename unlink wait".split()


def read_seqlocked(segment: mmap.mmap, at: int, stride: int, writer: int) -> bytes:
    while True:
        sequence = segment[at : at + 4]
        source = writer + UNDO if struct.unpack("I", sequence)[0] % 2 else at
        record = segment[source : source + stride]
        if segment[at : at + 4] == sequence:
            return record


def records(segment: mmap.mmap, wanted: tuple[int, ...]) -> Iterator[bytes]:
    chunk, _, used_bytes = struct.unpack_from("IIQ", segment, 16)
    while chunk < used_bytes:
        (count,) = struct.unpack_from("I", segment, chunk + 12)
        size, kind, flags, first, stride, _, writer = struct.unpack_from("IHBBIII", segment, chunk)
        for index in range(count if kind in wanted else 0):
            at = chunk + first + index * stride
            if flags & SEQLOCKED:
                yield read_seqlocked(segment, at, stride, writer)
            else:
                yield segment[at : at + stride]
        chunk += size


def path_of(segment: mmap.mmap, file: int) -> str:
    (text,) = struct.unpack_from("I", segment, file)
    return os.fsdecode(segment[text : segment.find(b"\0", text)])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with open(sys.argv[1], "rb") as source:
        if source.read(10) != b"RPROFSEG" + struct.pack("H", 1):
            sys.exit(f"{sys.argv[1]} is not a segment of version 1")
        segment = mmap.mmap(source.fileno(), 0, prot=mmap.PROT_READ)

    files: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for cell in records(segment, (CELLS, SHORT_CELLS)):
        file, op, error, ops, time_ns, moved = struct.unpack_from("4xIBxH4xQQQ", cell + bytes(32))
        if file and ops:
            counts = files[path_of(segment, file)][OPS[op]]
            counts.update(ops=ops, bytes=moved, errors=ops if error else 0, time_ns=time_ns)
    for record in records(segment, (OVERFLOW,)):
        op, ops, moved, errors, time_ns = struct.unpack_from("B7xQQQQ", record)
        if ops:
            files["[no room]"][OPS[op]].update(ops=ops, bytes=moved, errors=errors, time_ns=time_ns)
    json.dump(files, sys.stdout, indent=1)
    print()


if __name__ == "__main__":
    main()
