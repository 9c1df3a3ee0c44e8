"""Findings that go by where in a file the calls went."""
import gzip
import os
from pathlib import Path

import pytest

from harness import PYTHON, report

PRELUDE = """\
import os, random, threading
KIB, MIB = 1 << 10, 1 << 20
fd = os.open("data", os.O_RDWR)
def scan(offsets, size):
    for offset in offsets: os.pread(fd, size, offset)
"""


def findings_of(script):
    Path("data").write_bytes(os.urandom(1 << 20) * 32)
    Path("job.py").write_text(PRELUDE + script)
    return {row["id"]: row for row in report(PYTHON, "job.py")["findings"]}


@pytest.mark.parametrize("script, words", [
    ("scan([0] * 400, 2 * MIB)", "same 2.00 MiB in {} was read 400 times"),
    ("scan([30 * MIB, MIB, 9 * MIB] * 300, MIB)", "same 3.00 MiB in {} was read 300 times"),
    ("scan([*range(8 * MIB, 12 * MIB, 128 * KIB)][::-1] * 200, 128 * KIB)",
     "same 4.00 MiB in {} was read 200 times"),
    ("for _ in range(800):\n with open('data', 'rb', 0) as file: file.read(MIB)",
     "same 1.00 MiB in {} was read 800 times"),
    ("team = [threading.Thread(target=scan, args=([5 * MIB] * 200, MIB)) for _ in range(4)]\n"
     "for thread in team: thread.start()\nfor thread in team: thread.join()",
     "same 1.00 MiB in {} was read 800 times"),
    ("scan([*range(0, 16 * MIB, 256 * KIB)] * 100, 128 * KIB)", "from no more than 15.9 MiB in {}"),
])
def test_rereading_has_its_extent_and_count(script, words):
    assert words.format(Path("data").resolve()) in findings_of(script)["repeated-reads"]["message"]


def test_workers_that_share_a_position_repeat_nothing():
    assert "repeated-reads" not in findings_of(
        "os.fork(); os.fork()\nwhile os.read(fd, 4 * KIB): pass\n"
        "try:\n while True: os.wait()\nexcept OSError: pass")


@pytest.mark.parametrize("order, is_random", [("", False), ("random.shuffle(offsets)", True)])
@pytest.mark.parametrize("call", ["os.pread(fd, 4 * KIB, offset)",
                                  "os.pwrite(fd, block, offset)",
                                  "os.lseek(fd, offset, 0); os.read(fd, 4 * KIB)"])
def test_a_strided_scan_is_not_random(order, call, is_random):
    script = (f"offsets, block = [*range(0, 32 * MIB, 8 * KIB)], bytes(4 * KIB)\n{order}\n"
              f"for offset in offsets * 25: {call}")
    assert ("random-access" in findings_of(script)) == is_random


SEEKING = """\
import gzip, time
file, began = gzip.open("text.gz"), time.thread_time_ns()
for _ in range(20): file.seek(4 * MIB - 1); file.seek(0)
open("cpu", "w").write(str(time.thread_time_ns() - began))
"""


def test_a_gzip_stream_is_decoded_again_at_each_backward_seek():
    Path("text.gz").write_bytes(gzip.compress(os.urandom(2 << 20).hex().encode(), 1))
    found = findings_of(SEEKING)["repeated-reads"]
    assert "20 times" in found["message"] and "backward seek" in found["remedy"]
    assert (found["line"], found["callee"]) == (8, "GzipFile.seek")
    assert found["time_ns"] > int(Path("cpu").read_text()) / 2
