"""Reads the file "a" through liburing or libaio, as loaded by ctypes, and prints its count."""
import ctypes
import os
import struct
import sys

READS = 200
buffer = ctypes.create_string_buffer(4096)
fd = os.open("a", os.O_RDONLY)


def through_liburing(name):
    library = ctypes.CDLL(name)
    library.io_uring_get_sqe.restype = ctypes.c_void_p
    ring = ctypes.create_string_buffer(512)
    assert library.io_uring_queue_init(READS, ring, 0) == 0
    for i in range(READS):
        sqe = struct.pack("BBHiQQIIQ24x", 22, 0, 0, fd, i * 1500, ctypes.addressof(buffer), 4096, 0,
                          i)
        ctypes.memmove(library.io_uring_get_sqe(ring), sqe, len(sqe))
    assert library.io_uring_submit_and_wait(ring, READS) == READS
    cqes = (ctypes.c_void_p * READS)()
    assert library.io_uring_peek_batch_cqe(ring, cqes, READS) == READS
    results = [ctypes.c_int.from_address(cqe + 8).value for cqe in cqes]
    library.io_uring_queue_exit(ring)
    return results


def through_libaio(name):
    library = ctypes.CDLL(name)
    context = ctypes.c_void_p()
    event = (ctypes.c_long * 4)()
    assert library.io_setup(1, ctypes.byref(context)) == 0
    for i in range(READS):
        block = struct.pack("QIIHhIQQq16x", 0, 0, 0, 0, 0, fd, ctypes.addressof(buffer), 4096,
                            i * 1500)
        assert library.io_submit(context, ctypes.c_long(1), (ctypes.c_char_p * 1)(block)) == 1
        assert library.io_getevents(context, ctypes.c_long(1), ctypes.c_long(1), event, None) == 1
        yield event[2]


results = list((through_libaio if "aio" in sys.argv[1] else through_liburing)(sys.argv[1]))
print("read", len(results), sum(results), 0, "a")
