#!/usr/bin/python3
"""What the agent, and its sampling of the heap, cost programs that allocate much.

Two copies of a program share one CPU, so that both meet the same machine, and they are compared by
the CPU time of all their processes. That is steadier than elapsed time. No reader runs.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import programs

Way = tuple[list[str], dict[str, str]]


def cpu_seconds(ways: list[Way]) -> list[float]:
    """Runs them all at once."""
    started = [subprocess.Popen(command, env={**os.environ, **settings}, stdout=subprocess.DEVNULL,
                                stderr=subprocess.DEVNULL) for command, settings in ways]
    ended = [os.wait4(process.pid, 0) for process in started]
    if any(status for _, status, _ in ended):
        sys.exit(f"one of these failed: {ways}")
    return [usage.ru_utime + usage.ru_stime for _, _, usage in ended]


def compare(what: str, ways: list[Way], rounds: int) -> None:
    """The second way against the first. They take turns to start."""
    pairs = [cpu_seconds(ways[::order])[::order] for order in ([1, -1] * rounds)[:rounds]]
    ratios = [second / first for first, second in pairs]
    print(f"{what}: {statistics.median(ratios):.3f} x ({min(ratios):.3f} to {max(ratios):.3f} in "
          f"{rounds} rounds, of {pairs[0][0]:.2f} s)", flush=True)


def compare_settings(name: str, copies: list[list[str]], agent: str, rounds: int) -> None:
    measured: Way = copies[1], {"LD_PRELOAD": agent, "AIS_STATS_MEMORY": "1"}
    without_heap: Way = copies[0], {"LD_PRELOAD": agent, "AIS_STATS_MEMORY": "0"}
    compare(f"{name}, against --no-memory (target 1.02 x)", [without_heap, measured], rounds)
    compare(f"{name}, against bare", [(copies[0], {}), measured], rounds)


def show_growth(build: Path, agent: str, blocks: int) -> None:
    command = [str(build / "bench/memory/allocations"), str(blocks)]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        settings = {"LD_PRELOAD": agent, "AIS_STATS_DIR": folder, "AIS_STATS_KEEP": "1"}
        bare = int(subprocess.check_output(command))
        measured = int(subprocess.check_output(command, env={**os.environ, **settings}))
        segment = sum(path.stat().st_blocks // 2 for path in Path(folder).iterdir())
    print(f"{blocks:,} live blocks: {measured - bare:,} KiB more than the bare {bare:,} KiB; "
          f"the segment has {segment} KiB")


def main() -> None:
    makers = {make.__name__: make for make in (programs.python, programs.sqlite, programs.build)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--only", nargs="+", choices=[*makers, "blocks"])
    options = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    build = options.build.resolve()
    agent = str(build / "agent/libais-agent.so")
    for name in options.only or [*makers, "blocks"]:
        if name == "blocks":
            show_growth(build, agent, 100_000_000)
            continue
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            copies = [makers[name](Path(folder)).command for folder in (first, second)]
            compare_settings(name, copies, agent, options.rounds)


if __name__ == "__main__":
    main()
