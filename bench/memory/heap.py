#!/usr/bin/python3
"""What sampling the heap costs programs that allocate much, beside memray and heaptrack.

Each way shares one CPU with a bare run, so that both meet the same machine, and they are compared
by the CPU time of all their processes.
"""
import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPT = """
import json
rows = [{"id": i, "name": "x" * (i % 900), "tags": [i, str(i)]} for i in range(2000)]
for _ in range(60):
    rows = json.loads(json.dumps(rows))
    words = {row["name"] + str(row["id"]): row["name"].encode() for row in rows}
"""
SQL = """pragma temp_store = memory;
    create table t as with recursive n(i) as (values(1) union all select i + 1 from n
    where i < 200000) select i, printf('%0200d', i * 7919 % 200003) as text from n;
    create index by_text on t(text); select count(distinct upper(text) || i) from t;"""
SOURCE = """#include <map>
#include <string>
std::map<std::string, int> counts;
int main(int argc, char **argv) { return counts[argv[argc - 1]]++; }
"""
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


def compare_tools(name: str, command: list[str], agent: str, rounds: int) -> None:
    bare: Way = command, {}
    measured: Way = command, {"LD_PRELOAD": agent, "AIS_STATS_MEMORY": "1"}
    without_heap: Way = command, {"LD_PRELOAD": agent, "AIS_STATS_MEMORY": "0"}
    compare(f"{name}, against --no-memory (target 1.02 x)", [without_heap, measured], rounds)
    compare(f"{name}, against bare", [bare, measured], rounds)
    peers = {"heaptrack": ["heaptrack", "-o", "trace", *command]}
    if name == "python":
        peers["memray"] = ["memray", "run", "-f", "-o", "trace.bin", *command[1:]]
    for peer, traced in peers.items():
        if shutil.which(peer):
            compare(f"{name}, {peer} against bare", [bare, (traced, {})], max(1, rounds // 5))
        else:
            print(f"{name}, {peer}: not installed")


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
    # memray's own interpreter, so that all ways run the same one.
    memray = shutil.which("memray")
    python = shutil.which("python3", path=os.path.dirname(memray or "")) or sys.executable
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    commands = {
        "python": [python, "work.py"],
        "sqlite": ["sqlite3", ":memory:", SQL],
        "compiler": [compiler, "-quiet", "-O2", "-fpreprocessed", "work.ii", "-o", os.devnull],
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--only", choices=[*commands, "blocks"])
    options = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    build = options.build.resolve()
    agent = str(build / "agent/libais-agent.so")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("work.py").write_text(SCRIPT)
        subprocess.run(["g++", "-E", "-xc++", "-", "-o", "work.ii"], input=SOURCE, text=True,
                       check=True)
        for name, command in commands.items():
            if options.only in (None, name):
                compare_tools(name, command, agent, options.rounds)
    if options.only in (None, "blocks"):
        show_growth(build, agent, 100_000_000)


if __name__ == "__main__":
    main()
