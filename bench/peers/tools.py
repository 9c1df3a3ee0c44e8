"""The tools that are compared, each as a way to turn a command into a measured one."""
import ctypes.util
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from timing import Command

Tool = Callable[[Command], Command]


def python_tools() -> Path:
    """The folder of py-spy, memray and memray's Python, which come from conda-forge."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    folder = cache / "ais-stats-bench/python-tools/bin"
    if not (folder / "memray").exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", str(folder.parent), "-c",
                        "conda-forge", "py-spy", "memray", "python=3.12"],
                       stdout=subprocess.DEVNULL, check=True)
    return folder


def darshan(library: str, folder: Path) -> Command:
    today = time.localtime()
    (folder / "logs" / "/".join(map(str, today[:3]))).mkdir(parents=True)
    # It keeps 1,024 files unless it is told otherwise.
    (folder / "darshan.conf").write_text("MAX_RECORDS 210000 POSIX\nMODMEM 256\nNAMEMEM 64\n")
    return ["env", f"LD_PRELOAD={library}", "DARSHAN_ENABLE_NONMPI=1",
            f"DARSHAN_LOGPATH={folder}/logs"]


def in_front(prefix: Command) -> Tool:
    return lambda command: prefix + command


def installed_tools(build: Path, folder: Path) -> dict[str, Tool]:
    """They write to files in the folder whose names begin with "out"."""
    output = str(folder / "out")
    prefixes = {
        "ais-stats": [str(build / "ais-stats/ais-stats"), "-o", output],
        "strace -c": ["strace", "-c", "-f", "-o", output],
        "perf record -g": ["perf", "record", "-q", "-N", "-g", "-F", "250", "-o", output],
        "perf trace -s": ["perf", "trace", "-s", "-o", output],
        "heaptrack": ["heaptrack", "-o", output],
    }
    if profiler := ctypes.util.find_library("profiler"):
        prefixes["gperftools"] = ["env", f"LD_PRELOAD={profiler}", f"CPUPROFILE={output}"]
    if library := os.environ.get("DARSHAN_LIBRARY"):
        prefixes["Darshan"] = darshan(library, folder)

    tools = {}
    for name, prefix in prefixes.items():
        if subprocess.run(["env", *prefix, "/bin/true"], capture_output=True).returncode == 0:
            tools[name] = in_front(prefix)
        else:
            print(f"{name} does not run here, and is left out")
    tools["py-spy"] = in_front([str(python_tools() / "py-spy"), "record", "--native", "--idle",
                                "--subprocesses", "-r", "250", "-f", "raw", "-o", output, "--"])
    tools["memray"] = lambda command: [command[0], "-m", "memray", "run", "-q", "-o", output,
                                       *command[1:]]
    return tools
