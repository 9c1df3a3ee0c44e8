#!/usr/bin/python3
"""How long the command takes from its start to the end of its report."""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# A typical process: an interpreter that has read its modules, used some CPU, and now waits.
TYPICAL = """
import json, os, sys, time, zlib
while time.process_time() < 1:
    zlib.compress(json.dumps(list(range(10000))).encode())
print(os.getpid(), flush=True)
sys.stdin.read()
"""


def milliseconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - began) * 1000


def show(name: str, command: list[str], target: str, rounds: int) -> None:
    pairs = [(milliseconds(command), milliseconds(["/bin/true"])) for _ in range(rounds)]
    low, middle, high = statistics.quantiles(measured for measured, _ in pairs)
    bare = statistics.median(bare for _, bare in pairs)
    print(f"{name}: {middle:.1f} ms (quartiles {low:.1f}-{high:.1f}; "
          f"{middle - bare:+.1f} ms on a bare /bin/true), target {target}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path)
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    command = str(options.command.resolve())
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.environ["AIS_STATS_DIR"] = folder
        show("ais-stats /bin/true", [command, "/bin/true"], "+2.5 ms", options.rounds)
        with subprocess.Popen([command, "-o", os.devnull, sys.executable, "-c", TYPICAL],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as launch:
            assert launch.stdout
            pid = launch.stdout.readline().strip()
            show("ais-stats -p PID -i on Python", [command, "-p", pid, "-i"], "20 ms",
                 options.rounds)


if __name__ == "__main__":
    main()
