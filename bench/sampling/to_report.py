#!/usr/bin/python3
"""The time from a program's exit to a symbolized report, against perf record and perf report."""
import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# It ends by saying when, on the clock that this script reads too.
PROGRAM = [sys.executable, "-c", """
import json, os, time, zlib
while time.process_time() < 1:
    zlib.compress(json.dumps(list(range(20000))).encode())
print(time.monotonic(), flush=True)
os._exit(0)
"""]


def milliseconds(recorder: list[str], reporter: list[str], report: Path) -> float:
    recorded = subprocess.run(recorder + PROGRAM, capture_output=True, check=True)
    if reporter:
        report.write_bytes(subprocess.run(reporter, capture_output=True, check=True).stdout)
    elapsed = time.monotonic() - float(recorded.stdout)
    if b"deflate" not in report.read_bytes() and b"libz" not in report.read_bytes():
        sys.exit(f"the report of {recorder[0]} does not show the program's work")
    return elapsed * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report, data = Path(folder) / "report.txt", f"{folder}/perf.data"
        record = ["perf", "record", "-N", "-F", "250", "-o", data]
        show = ["perf", "report", "--stdio", "-i", data]
        ways: dict[str, tuple[list[str], list[str]]] = {
            "ais-stats, with stacks and lines":
                ([str(options.build / "ais-stats/ais-stats"), "-o", str(report)], [])
        }
        if shutil.which("perf") and subprocess.run(record + ["true"],
                                                   capture_output=True).returncode == 0:
            ways["perf, without stacks"] = (record, show)
            ways["perf, with DWARF stacks"] = (record + ["--call-graph", "dwarf"], show)
        else:
            print("perf cannot record here, so there is nothing to compare with")
        rounds = [[milliseconds(*way, report) for way in ways.values()]
                  for _ in range(options.rounds)]
    ours = statistics.median(times[0] for times in rounds)
    for name, times in zip(ways, zip(*rounds)):
        middle = statistics.median(times)
        verdict = "target below perf" if middle == ours else f"{middle / ours:.1f} x ais-stats"
        print(f"exit to report, {name}: {middle:.0f} ms "
              f"({min(times):.0f}-{max(times):.0f}), {verdict}")


if __name__ == "__main__":
    main()
