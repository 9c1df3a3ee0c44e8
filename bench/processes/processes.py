#!/usr/bin/python3
"""The cost of the agent to a shell loop of short processes, and the size of their segments."""
import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

PROCESSES = 500
LOOP = f"i=0; while [ $i -lt {PROCESSES} ]; do /bin/true; i=$((i + 1)); done"


def seconds(command: list[str], settings: dict[str, str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, env={**os.environ, **settings}, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def compare(shell: str, ways: dict[str, tuple[list[str], dict[str, str]]], rounds: int) -> None:
    """Each way is timed between two bare runs, so that a drifting machine cancels out."""
    loop = [shell, "-c", LOOP]
    ratios: dict[str, list[float]] = {name: [] for name in ways}
    bare = [seconds(loop, {})]
    for _ in range(rounds):
        for name, (prefix, settings) in ways.items():
            measured = seconds(prefix + loop, settings)
            bare.append(seconds(loop, {}))
            ratios[name].append(measured / statistics.mean(bare[-2:]))
    each_us = statistics.median(bare) / PROCESSES * 1e6
    for name, values in ratios.items():
        low, middle, high = statistics.quantiles(values)
        target = "the floor" if name == "an empty preload" else "target 1.25 x"
        print(f"{PROCESSES} processes from {shell}, {name}: {middle:.2f} x bare "
              f"(quartiles {low:.2f}-{high:.2f}; bare {each_us:.0f} us each), {target}", flush=True)


def show_size(agent: str) -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        settings = {"LD_PRELOAD": agent, "AIS_STATS_DIR": folder, "AIS_STATS_KEEP": "1"}
        for command in ["/bin/true"], ["cat", "/etc/passwd"], ["ls", "-l", "/"]:
            seconds(command, settings)
        sizes = [path.stat().st_blocks // 2 for path in Path(folder).iterdir()]
    print(f"segment of true, cat and ls: {min(sizes)}-{max(sizes)} KiB, target 64 KiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("empty_preload", type=Path)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    agent = str(options.build.resolve() / "agent/libais-agent.so")
    ways: dict[str, tuple[list[str], dict[str, str]]] = {
        "an empty preload": ([], {"LD_PRELOAD": str(options.empty_preload.resolve())}),
        "the agent alone": ([], {"LD_PRELOAD": agent}),
        "launched, to the report": ([str(options.build / "ais-stats/ais-stats")], {}),
    }
    # Debian's sh starts each command with vfork; bash forks, and so makes the segment before exec.
    for shell in "sh", "bash":
        compare(shell, ways, options.rounds)
    show_size(agent)


if __name__ == "__main__":
    main()
