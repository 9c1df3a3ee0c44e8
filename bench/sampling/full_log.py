#!/usr/bin/env python3
"""full_log.py AIS-STATS: the log's room in a run of ten times the length, and the cost of a cut."""
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SLEEPERS = """
import sys, threading, time
def sleep():
    for _ in range(int(sys.argv[1])):
        time.sleep(0.002)
threads = [threading.Thread(target=sleep) for _ in range(64)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
"""
BUDGET_BYTES = 65536 * 42  # an entry, and its part of a chunk's header
LOG_TYPE = 120


def log_chunks(segment: bytes) -> int:
    at, used = struct.unpack_from("I4xQ", segment, 16)
    total = 0
    while at < used:
        size, kind = struct.unpack_from("IH", segment, at)
        total += size if kind == LOG_TYPE else 0
        at += size
    return total


def log_bytes(command: str, sleeps: int, saved: Path) -> int:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        subprocess.run([command, "--keep", "--dir", folder, "-o", saved, sys.executable, "-c",
                        SLEEPERS, str(sleeps)], check=True)
        return sum(log_chunks(path.read_bytes()) for path in Path(folder).glob("rprof.*"))


def best_seconds(*command: str) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([*command, "-o", os.devnull], check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main(command: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "run.rprof"
        short, long = (log_bytes(command, sleeps, saved) for sleeps in (200, 2000))
        whole = best_seconds(command, "--read", str(saved))
        cut = best_seconds(command, "--read", str(saved), "--from", "1s", "--to", "3s")
    print(json.dumps({"log_bytes": short, "log_bytes_at_ten_times": long,
                      "budget_bytes": BUDGET_BYTES, "report_seconds": round(whole, 3),
                      "cut_report_seconds": round(cut, 3), "ratio": round(cut / whole, 2)}))
    return long <= BUDGET_BYTES


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1]))
