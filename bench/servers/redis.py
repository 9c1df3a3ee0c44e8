#!/usr/bin/python3
"""What the agent costs redis under redis-benchmark, which runs without it."""
import argparse
import contextlib
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

HOST = "127.0.0.1"


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.process, self.port = process, port

    def cpu_ns(self) -> int:
        return sum(int(path.read_text().split()[0])
                   for path in Path(f"/proc/{self.process.pid}/task").glob("*/schedstat"))

    def load(self, requests: int) -> tuple[float, float]:
        """The elapsed time, and the server's CPU time."""
        began, cpu_ns = time.perf_counter(), self.cpu_ns()
        subprocess.run(["redis-benchmark", "-h", HOST, "-p", str(self.port), "-n", str(requests),
                        "-t", "set,get", "-q"], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - began, (self.cpu_ns() - cpu_ns) / 1e9


@contextlib.contextmanager
def serving(folder: str, settings: dict[str, str]) -> Iterator[Server]:
    with socket.create_server((HOST, 0)) as unused:
        port = unused.getsockname()[1]
    command = ["redis-server", "--bind", HOST, "--port", str(port), "--save", "", "--dir", folder]
    with subprocess.Popen(command, env={**os.environ, **settings},
                          stdout=subprocess.PIPE) as process:
        try:
            if not any(b"Ready to accept" in line for line in process.stdout or []):
                raise SystemExit("redis-server did not start")
            yield Server(process, port)
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--requests", type=int, default=20000)
    options = parser.parse_args()
    ratios: dict[Path, list[list[float]]] = {build: [] for build in options.builds}
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))
        bare = stack.enter_context(serving(folder, {}))
        servers = {build: stack.enter_context(serving(folder, {
            "LD_PRELOAD": str(build.resolve() / "agent/libais-agent.so"), "AIS_STATS_DIR": folder}))
            for build in options.builds}
        # Each run stands between two bare ones, so that a drifting machine cancels out.
        before = bare.load(options.requests)
        for _ in range(options.rounds):
            for build, server in servers.items():
                measured, after = server.load(options.requests), bare.load(options.requests)
                ratios[build].append([2 * own / (first + second) for own, first, second
                                      in zip(measured, before, after)])
                before = after
    for build, rows in ratios.items():
        for name, values in zip(["elapsed time", "the server's CPU time"], zip(*rows)):
            low, middle, high = statistics.quantiles(values)
            print(f"redis with {build}, {name}: {middle:.3f} x bare "
                  f"(quartiles {low:.3f}-{high:.3f}), target 1.03 x")


if __name__ == "__main__":
    main()
