#!/usr/bin/python3
"""Runs the same work bare, under ais-stats and under each installed peer, interleaved.

Darshan takes part if DARSHAN_LIBRARY names a libdarshan.so that was built without MPI.
"""
import argparse
import functools
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import programs
from timing import Command, Run, Work, run
from tools import Tool, installed_tools

LOOP = "i=0; while [ $i -lt 500 ]; do /bin/true; i=$((i + 1)); done"
TRACERS = "strace -c", "perf trace -s", "gperftools", "Darshan"
# By name: the target, and what makes the work in a folder of its own.
Works = dict[str, tuple[str, Callable[[Path], Work]]]


def real_programs() -> Works:
    makers = [programs.loader, programs.pgbench, programs.redis, programs.sqlite, programs.build,
              programs.python]
    return {make.__name__: ("1.02 x", make) for make in makers}


def loops(program: Path, folder: Path) -> Works:
    @functools.cache
    def make_files() -> None:
        subprocess.run([program, "make", folder], stdout=subprocess.DEVNULL, check=True)
        os.sync()

    def timed(kind: str, *parent: str) -> Callable[[Path], Work]:
        def make(_: Path) -> Work:
            make_files()
            settings = {"DARSHAN_CONFIG_PATH": str(folder / "darshan.conf")}
            return Work([*parent, str(program), kind, str(folder)], times_itself=True, also=TRACERS,
                        settings=settings if kind == "files" else {})
        return make

    def whole(*command: str) -> Callable[[Path], Work]:
        return lambda _: Work(list(command), also=TRACERS)

    return {
        "pread": ("1.04 x", timed("pread")),
        "pread-2-threads": ("1.04 x", timed("pread2")),
        "fgetc": ("+1 ns", timed("fgetc")),
        "files": ("1.15 x, 120 MiB", timed("files")),
        "files-in-a-child": ("120 MiB", timed("files", "sh", "-c", '"$@"; sleep 0.2', "sh")),
        "compute": ("1.01 x", timed("compute")),
        "processes-sh": ("1.25 x", whole("sh", "-c", LOOP)),
        "processes-bash": ("1.25 x", whole("bash", "-c", LOOP)),
        "true": ("+2.5 ms", whole("/bin/true")),
    }


def show(name: str, runs: list[tuple[Run, Run, Run]], scale: float, unit: str) -> None:
    pairs = [(own.work_ns, (before.work_ns + after.work_ns) / 2) for before, own, after in runs]
    low, middle, high = statistics.quantiles([own / bare for own, bare in pairs],
                                             method="inclusive")
    added = statistics.median(own - bare for own, bare in pairs) / scale
    whole = statistics.median(2 * own.whole_ns / (before.whole_ns + after.whole_ns)
                              for before, own, after in runs)
    peak = statistics.median(own.peak_kib for _, own, _ in runs) / 1024
    print(f"  {name:15} {middle:7.3f} x (quartiles {low:.3f}-{high:.3f} of {len(runs)}) "
          f"{added:+,.1f} {unit}; {whole:.2f} x with its output; {peak:.0f} MiB", flush=True)


def compare(title: str, work: Work, tools: dict[str, tuple[Tool, int]], folder: Path) -> None:
    """Each tool runs between two bare runs, so that a drifting machine cancels out."""
    def measure(command: Command) -> Run:
        for leftover in folder.glob("out*"):
            leftover.unlink()
        return run(work, command)

    runs: dict[str, list[tuple[Run, Run, Run]]] = {name: [] for name in tools}
    measure(work.command)  # warms the caches
    bare = [measure(work.command)]
    for round_number in range(max(rounds for _, rounds in tools.values())):
        for name, (tool, rounds) in tools.items():
            if round_number < rounds:
                measured = measure(tool(work.command))
                bare.append(measure(work.command))
                runs[name].append((bare[-2], measured, bare[-1]))

    scale, unit = (1.0, "ns") if work.times_itself else (1e6, "ms")
    print(f"\n{title}: bare {statistics.median(one.work_ns for one in bare) / scale:,.1f} {unit}")
    for name in tools:
        show(name, runs[name], scale, unit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=25, help="of ais-stats; at least 2")
    parser.add_argument("--peer-rounds", type=int, default=3, help="of each peer; 0, or at least 2")
    parser.add_argument("--only", nargs="+", metavar="WORK", help='names, "programs" or "loops"')
    options = parser.parse_args()
    build = options.build.resolve()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        groups = {"programs": real_programs(), "loops": loops(build / "bench/peers/work", folder)}
        works = groups["programs"] | groups["loops"]
        names = [name for word in options.only or works for name in groups.get(word, [word])]
        if not works.keys() >= set(names):
            parser.error(f"the works are {', '.join(works)}")
        installed = installed_tools(build, folder)
        for name in names:
            target, make = works[name]
            (folder / name).mkdir()
            work = make(folder / name)
            tools = {"ais-stats": (installed["ais-stats"], options.rounds)}
            for peer in "perf record -g", *work.also:
                if peer in installed and options.peer_rounds:
                    tools[peer] = installed[peer], options.peer_rounds
            compare(f"{name} (target {target})", work, tools, folder)


if __name__ == "__main__":
    main()
