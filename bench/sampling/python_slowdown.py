#!/usr/bin/python3
"""What sampling with stacks costs CPU-bound Python. Bare blocks hold the ticks back, unseen."""
import ctypes
import platform
import signal
import statistics
import sys
import time
from pathlib import Path

ROUNDS = 150
RT_SIGPROCMASK = {"x86_64": 14, "aarch64": 135}[platform.machine()]
LIBC = ctypes.CDLL(None)


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def timed_block(measured: bool) -> float:
    mask = ctypes.c_uint64(0 if measured else 1 << (signal.SIGURG - 1))
    began = time.perf_counter()
    LIBC.syscall(RT_SIGPROCMASK, signal.SIG_SETMASK, ctypes.byref(mask), None, ctypes.c_size_t(8))
    fibonacci(27)
    return time.perf_counter() - began


def ratio(measured_first: bool) -> float:
    times = {measured: timed_block(measured) for measured in (measured_first, not measured_first)}
    return times[True] / times[False]


def main() -> None:
    if "libais-agent" not in Path("/proc/self/maps").read_text():
        sys.exit("the agent is not loaded: run this with LD_PRELOAD=libais-agent.so")
    low, middle, high = statistics.quantiles(ratio(turn % 2 == 0) for turn in range(ROUNDS))
    print(f"CPU-bound Python, stacks of about 25 frames: {middle:.4f} x bare "
          f"(quartiles {low:.4f}-{high:.4f}), target 1.02 x")


if __name__ == "__main__":
    main()
