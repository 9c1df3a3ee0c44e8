"""Where the built files are, and how a test runs a program under ais-stats."""
import fcntl
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("AIS_BUILD", SOURCE / "build")).resolve()
AIS_STATS = BUILD / "ais-stats/ais-stats"
AGENT = BUILD / "agent/libais-agent.so"
PYTHON = "/usr/bin/python3"


def built(name):
    """A file that meson built under tests/, such as "io/copier"."""
    return BUILD / "tests" / name


def need(program):
    """The path of a program; the test is skipped where it is not installed."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def conda(*packages):
    """The prefix of a cached conda-forge environment; the test is skipped if it cannot be had."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ais-stats-tests"
    prefix = cache / re.sub(r"[^\w.]+", "-", " ".join(packages))
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            create = [need("micromamba"), "create", "-y", "-p", prefix, "-c", "conda-forge"]
            if run(*create, *packages, timeout=900).returncode != 0:
                pytest.skip(f"micromamba could not install {' '.join(packages)}")
            (prefix / "complete").touch()
    return prefix


def run(*command, **options):
    """Runs a command to its end, capturing its output as bytes unless text=True."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    options.setdefault("timeout", 120)
    return subprocess.run([str(word) for word in command], **options)


def preloaded(**settings):
    """An environment that loads the agent with no launcher."""
    return {**os.environ, "LD_PRELOAD": str(AGENT), **settings}


class Report(dict):
    """A JSON report. `result` is the finished ais-stats process, with the program's output."""

    result = None

    def file(self, path):
        rows = [row for row in self["files"] if row["path"] == str(path)]
        assert len(rows) == 1, f"{len(rows)} rows for {path}"
        return rows[0]

    def function(self, name):
        rows = [row for row in self["functions"] if row["name"] == name]
        assert rows, f"no function {name}"
        return rows[0]

    def ids(self, table):
        """The ids of the "gaps" or the "findings"."""
        return {row["id"] for row in self[table]}


def report(*arguments, status=0, **options):
    """Runs `ais-stats ARGUMENTS` and returns its JSON report. status=None accepts any."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "report.json"
        result = run(AIS_STATS, "-o", output, *arguments, **options)
        assert status in (None, result.returncode), (result.returncode, result.stderr)
        parsed = Report(json.loads(output.read_text()))
    parsed.result = result
    return parsed


def wait_until(condition, seconds=30):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return value
