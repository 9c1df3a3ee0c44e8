"""split.py [hang]: two functions and a blocking read. Prints the nanoseconds that each took."""
import json
import os
import sys
import threading
import time
import zlib

from stretch import stretch


def heavy(ms):
    for _ in stretch(ms):
        for i in range(20000): i * i % 7  # noqa: E701 heavy's line


def léger(ms):
    for _ in stretch(ms):
        [str(i) for i in range(10)] and zlib.crc32(DATA)  # light's line, without the GIL


def wait(pipe):
    os.read(pipe, 1)  # the read


def timed(clock, function, argument):
    start = clock()
    function(argument)
    spent[function.__name__] = clock() - start


def compute(function, ms):
    timed(time.thread_time_ns, function, ms)


# Each handing over of the GIL is an edge, at which a sample may fall on another line.
sys.setswitchinterval(0.05)
DATA = bytes(1 << 20)
spent = {}
reading, writing = os.pipe()
if sys.argv[1:] == ["hang"]:
    compute(heavy, 100)
    print(flush=True)
    # After so many calls the agent no longer takes a whole stack for each, only the line.
    for _ in range(1000):
        os.read(reading, os.write(writing, b"x"))
    wait(reading)

other = threading.Thread(target=compute, args=(léger, 300))
other.start()
# The key function is called from C, so the evaluator is on the stack twice.
sorted([600], key=lambda ms: compute(heavy, ms))
other.join()
threading.Timer(0.3, os.write, (writing, b"x")).start()
timed(time.monotonic_ns, wait, reading)
print(json.dumps(spent))
