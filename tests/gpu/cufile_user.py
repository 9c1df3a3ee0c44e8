"""cufile_user.py LIBRARY PREFIX read|write|batch: moves `data` in 8 parts, and prints the bytes.

While a batch is in flight, any further files are read through queues of the program's own.
"""
import ctypes
import mmap
import os
import sys
from ctypes import byref, c_int64, c_uint, c_void_p

PARTS, PART = 8, 1 << 20
path, prefix, way, *own_files = sys.argv[1:]
library = ctypes.CDLL(path)
memory = mmap.mmap(-1, PARTS * PART)
base = ctypes.addressof(ctypes.c_char.from_buffer(memory))
handle, batch = c_void_p(), c_void_p()


def call(name, *arguments):
    return getattr(library, prefix + name)(*arguments)


def read_through_libaio(name):
    aio, context = ctypes.CDLL("libaio.so.1"), c_void_p()
    buffer = ctypes.create_string_buffer(PART)
    request = (c_int64 * 8)(0, 0, os.open(name, os.O_RDONLY) << 32, ctypes.addressof(buffer), PART)
    assert aio.io_setup(1, byref(context)) == 0
    assert aio.io_submit(context, 1, byref(c_void_p(ctypes.addressof(request)))) == 1
    assert aio.io_getevents(context, 1, 1, (c_int64 * 4)(), None) == 1


def read_through_io_uring(name):
    uring, ring, read = ctypes.CDLL("liburing.so.2"), (c_int64 * 64)(), 22
    buffer = ctypes.create_string_buffer(PART)
    uring.io_uring_get_sqe.restype = ctypes.POINTER(c_int64 * 8)
    assert uring.io_uring_queue_init(1, ring, 0) == 0
    uring.io_uring_get_sqe(ring)[0] = (
        os.open(name, os.O_RDONLY) << 32 | read, 0, ctypes.addressof(buffer), PART)
    assert uring.io_uring_submit_and_wait(ring, 1) == 1
    uring.io_uring_queue_exit(ring)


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
    for name in own_files:
        read_through_libaio(name)
        read_through_io_uring(name)
    while len(moved) < PARTS:
        events, count = (c_int64 * 3 * PARTS)(), c_uint(PARTS)
        assert call("BatchIOGetStatus", batch, 1, byref(count), events, None) == 0
        moved += [event[2] for event in events[:count.value]]
else:
    moved = [call(way.title(), handle, *map(c_int64, (base, PART, i * PART, 0)))
             for i in range(PARTS)]
print(sum(moved))
