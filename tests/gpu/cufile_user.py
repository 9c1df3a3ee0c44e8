"""cufile_user.py LIBRARY PREFIX read|write|batch: moves `data` in 8 parts, and prints the bytes."""
import ctypes
import mmap
import os
import sys
from ctypes import byref, c_int64, c_uint, c_void_p

PARTS, PART = 8, 1 << 20
path, prefix, way = sys.argv[1:]
library = ctypes.CDLL(path)
memory = mmap.mmap(-1, PARTS * PART)
base = ctypes.addressof(ctypes.c_char.from_buffer(memory))
handle, batch = c_void_p(), c_void_p()


def call(name, *arguments):
    return getattr(library, prefix + name)(*arguments)


assert library.cuFileDriverOpen() == 0
if way == "batch":
    assert call("BatchIOSetUp", byref(batch), PARTS) == 0
file = (c_int64 * 3)(1, os.open("data", os.O_RDWR | os.O_DIRECT))
assert call("HandleRegister", byref(handle), file) == 0
moved = []
if way == "batch":
    requests = (c_int64 * 8 * PARTS)(
        *[(1, base + i * PART, i * PART, 0, PART, handle.value, 0, i + 1) for i in range(PARTS)])
    assert call("BatchIOSubmit", batch, PARTS, requests, 0) == 0
    while len(moved) < PARTS:
        events, count = (c_int64 * 3 * PARTS)(), c_uint(PARTS)
        assert call("BatchIOGetStatus", batch, 1, byref(count), events, None) == 0
        moved += [event[2] for event in events[:count.value]]
else:
    moved = [call(way.title(), handle, *map(c_int64, (base, PART, i * PART, 0)))
             for i in range(PARTS)]
print(sum(moved))
