#!/usr/bin/python3
"""Runs the same work bare, under ais-stats and under each installed peer, interleaved.

Darshan takes part if DARSHAN_LIBRARY names a libdarshan.so that was built without MPI.
"""
import argparse
import ctypes.util
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

Command = list[str]
LOOP = "i=0; while [ $i -lt 500 ]; do /bin/true; i=$((i + 1)); done"


class Work(NamedTuple):
    name: str
    command: Command
    times_itself: bool  # it prints its time per call; otherwise the whole command is timed
    settings: dict[str, str] = {}


def darshan(library: str, folder: Path) -> Command:
    today = time.localtime()
    (folder / "logs" / "/".join(map(str, today[:3]))).mkdir(parents=True)
    return ["env", f"LD_PRELOAD={library}", "DARSHAN_ENABLE_NONMPI=1",
            f"DARSHAN_LOGPATH={folder}/logs"]


def room_for_every_file(folder: Path) -> dict[str, str]:
    """Darshan keeps 1,024 files unless it is told otherwise."""
    (folder / "darshan.conf").write_text("MAX_RECORDS 210000 POSIX\nMODMEM 256\nNAMEMEM 64\n")
    return {"DARSHAN_CONFIG_PATH": str(folder / "darshan.conf")}


def installed_tools(build: Path, folder: Path) -> dict[str, Command]:
    output = str(folder / "out")
    tools = {
        "ais-stats": [str(build / "ais-stats/ais-stats"), "-o", output],
        "strace -c": ["strace", "-c", "-f", "-o", output],
        "perf record -g": ["perf", "record", "-q", "-N", "-g", "-F", "250", "-o", output],
        "perf trace -s": ["perf", "trace", "-s", "-o", output],
    }
    if profiler := ctypes.util.find_library("profiler"):
        tools["gperftools"] = ["env", f"LD_PRELOAD={profiler}", f"CPUPROFILE={output}"]
    if library := os.environ.get("DARSHAN_LIBRARY"):
        tools["Darshan"] = darshan(library, folder)
    for name, prefix in list(tools.items()):
        if subprocess.run(["env", *prefix, "true"], capture_output=True).returncode != 0:
            print(f"{name} does not run here, and is left out")
            del tools[name]
    return tools


def nanoseconds(work: Work, prefix: Command, folder: Path) -> float:
    for leftover in folder.glob("out*"):
        leftover.unlink()
    began = time.perf_counter_ns()
    result = subprocess.run(prefix + work.command, env={**os.environ, **work.settings},
                            capture_output=True, check=True)
    return float(result.stdout) if work.times_itself else time.perf_counter_ns() - began


def compare(work: Work, tools: dict[str, Command], rounds: int,
            measure: Callable[[Work, Command], float]) -> None:
    """Each tool runs between two bare runs, so that a drifting machine cancels out."""
    pairs: dict[str, list[tuple[float, float]]] = {name: [] for name in tools}
    bare = [measure(work, [])]
    for round_number in range(rounds):
        for name, prefix in tools.items():
            # Noise cannot hide a tenfold cost, so that needs few rounds.
            if round_number < 2 or pairs[name][0][0] < 10 * pairs[name][0][1]:
                measured = measure(work, prefix)
                bare.append(measure(work, []))
                pairs[name].append((measured, statistics.mean(bare[-2:])))

    scale, unit = (1.0, "ns") if work.times_itself else (1e6, "ms")
    print(f"\n{work.name}: bare {statistics.median(bare) / scale:,.1f} {unit}")
    for name, runs in pairs.items():
        ratios = [measured / alone for measured, alone in runs]
        low, middle, high = statistics.quantiles(ratios, method="inclusive")
        added = statistics.median(measured - alone for measured, alone in runs) / scale
        print(f"  {name:15} {middle:7.2f} x (quartiles {low:.2f}-{high:.2f}) {added:+,.1f} {unit}",
              flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", default="", help="the works whose name holds this text")
    options = parser.parse_args()
    build = options.build.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def timed(kind: str) -> Command:
            return [str(build / "bench/peers/work"), kind, name]

        works = [
            Work("cached 4 KiB pread, 1 thread", timed("pread"), True),
            Work("cached 4 KiB pread, 2 threads", timed("pread2"), True),
            Work("fgetc", timed("fgetc"), True),
            Work("open + read + close, 200,000 files", timed("files"), True,
                 room_for_every_file(folder)),
            Work("CPU-bound", timed("compute"), True),
            Work("500 short processes, to the end of the output", ["sh", "-c", LOOP], False),
            Work("/bin/true, to the end of the output", ["/bin/true"], False),
        ]
        tools = installed_tools(build, folder)
        subprocess.run(timed("make"), stdout=subprocess.DEVNULL, check=True)
        os.sync()
        for work in works:
            if options.only in work.name:
                compare(work, tools, max(options.rounds, 2),
                        lambda work, prefix: nanoseconds(work, prefix, folder))


if __name__ == "__main__":
    main()
