"""A piece of work to compare tools on, and one timed run of it."""
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

Command = list[str]


class Client(NamedTuple):
    """What drives a server. It runs outside the tool."""
    prepare: Callable[[], None]
    load: Command
    stop: Callable[[], None]


class Work(NamedTuple):
    """It is timed to the end of the tool, unless one of the first three options says otherwise."""
    command: Command
    times_itself: bool = False  # it prints its time for a call
    last_words: bytes = b""  # it is timed until it prints these
    client: Client | None = None  # the client's load is timed
    also: tuple[str, ...] = ()  # the tools for it besides ais-stats and perf record
    settings: dict[str, str] = {}


class Run(NamedTuple):
    work_ns: float
    whole_ns: float  # until the tool has written its output
    peak_kib: int  # of the largest process


def drive(client: Client) -> int:
    try:
        client.prepare()
        began = time.perf_counter_ns()
        subprocess.run(client.load, capture_output=True, check=True)
        return time.perf_counter_ns() - began
    finally:
        client.stop()


def run(work: Work, command: Command) -> Run:
    began, work_ns = time.perf_counter_ns(), 0.0
    with subprocess.Popen(command, env={**os.environ, **work.settings}, stdout=subprocess.PIPE,
                          stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        if work.client:
            work_ns = drive(work.client)
        for line in process.stdout or []:
            if work.times_itself:
                work_ns = float(line)
            elif work.last_words and work.last_words in line:
                work_ns = time.perf_counter_ns() - began
        _, status, usage = os.wait4(process.pid, 0)
        whole_ns = time.perf_counter_ns() - began
    # py-spy may end with an error because its program has ended.
    if not work_ns and (status or work.last_words or work.times_itself):
        sys.exit(f"this failed: {' '.join(command)}")
    return Run(work_ns or whole_ns, whole_ns, usage.ru_maxrss)
