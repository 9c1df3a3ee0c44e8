#!/usr/bin/python3
"""What watching a Python process from outside costs it and the reader, beside py-spy."""
import argparse
import contextlib
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tools import python_tools

# For each line of input it allocates for that many rounds, and prints how long that took.
TARGET = """if True:
    import sys, threading, time
    threads, period = int(sys.argv[1]), float(sys.argv[2])
    def wait():
        while True:
            time.sleep(period)
    def churn(rounds):
        for _ in range(rounds):
            {str(number): [number] for number in range(1000)}
    for _ in range(threads):
        threading.Thread(target=wait, daemon=True).start()
    for line in sys.stdin:
        began = time.perf_counter()
        churn(int(line))
        print(time.perf_counter() - began, flush=True)"""


class Target:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process, self.pid = process, str(process.pid)

    def work(self, rounds: int) -> float:
        assert self.process.stdin and self.process.stdout
        print(rounds, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


@contextlib.contextmanager
def running(threads: int = 0, period: float = 0) -> Iterator[Target]:
    with subprocess.Popen([sys.executable, "-c", TARGET, str(threads), str(period)], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        target = Target(process)
        target.work(100)
        yield target


@contextlib.contextmanager
def watching(command: list[str], target: Target, rounds: int) -> Iterator[int]:
    """Gives the reader's pid once it has had that many rounds of work in which to start."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as reader:
        try:
            target.work(rounds)
            yield reader.pid
        finally:
            reader.send_signal(signal.SIGINT)


def slowdown(name: str, command: list[str], rounds: int, goal: str = "") -> None:
    """Each watched stretch stands between two bare ones, so that a drifting machine cancels out."""
    ratios = []
    with running() as target:
        before = target.work(1000)
        for _ in range(rounds):
            with watching([*command, target.pid], target, 1500):
                watched = target.work(1000)
            after = target.work(1000)
            ratios.append(2 * watched / (before + after))
            before = after
    low, middle, high = statistics.quantiles(ratios)
    print(f"the target under {name}: {middle:.3f} x bare (quartiles {low:.3f}-{high:.3f}){goal}")


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def reader_share(name: str, command: list[str], period: float) -> None:
    with running(99, period) as target, watching([*command, target.pid], target, 6000) as pid:
        before = cpu_seconds(pid)
        seconds = target.work(50000)  # long enough for some dozens of looks
        share = (cpu_seconds(pid) - before) / seconds
    print(f"the reader of 100 threads, {name}: {share:.1%} of a core, target 5%")


def latency(name: str, command: list[str], goal: str = "") -> None:
    times = []
    with running(99, 1000) as target:
        for _ in range(7):
            began = time.perf_counter()
            subprocess.run([*command, target.pid], stdout=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - began)
    print(f"{name}, 100 threads: {statistics.median(times) * 1000:.0f} ms{goal}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ais_stats")
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    ours, spy = options.ais_stats, str(python_tools() / "py-spy")
    slowdown("ais-stats -p", [ours, "-p"], options.rounds, ", target 1.01 x")
    slowdown("py-spy record --native --idle at 250 Hz",
             [spy, "record", "--native", "--idle", "-r", "250", "-o", os.devnull, "-p"],
             max(options.rounds // 5, 2))
    reader_share("one of them busy", [ours, "-p"], 1000)
    reader_share("the others waking ten times a second", [ours, "-p"], 0.1)
    latency("ais-stats -p PID -i", [ours, "-i", "-p"], ", target 300 ms")
    latency("py-spy dump", [spy, "dump", "-p"])


if __name__ == "__main__":
    main()
