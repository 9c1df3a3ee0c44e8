"""A job whose cause is known, and how to measure it.

A set of jobs is a folder beside this file. Its `table.py` has the list JOBS, and its `meson.build`
builds each native source into a program of the same name. A comment marks a line of a source:

    CAUSE   where the time goes in the end: the holder of the lock, not its waiter
    WAITS   the user's line that waited for that
    IDLE    a line that takes time, but holds nothing up
"""
import contextlib
import json
import os
import re
import runpy
import shlex
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from harness import AIS_STATS, PYTHON, built, need, preloaded, run, wait_until


@dataclass(frozen=True)
class Cause:
    """A row of `critical_path`. What is left out may be anything."""

    cause: str
    function: str = ""  # its line must be marked CAUSE
    object: str = ""  # a part of it, in which {NAME} is a variable from `beside`
    module: str = ""  # a part of it, for a program without source


@dataclass(frozen=True)
class Job:
    name: str
    source: str
    causes: tuple = ()  # the ways to put the one true cause; none if the job is healthy
    findings: tuple = ()  # those that are true of the cause, and so may lead
    shows: tuple = ()  # words that the verdict needs, besides the marked lines
    arguments: str = ""
    # In place of the one that follows from the source. {ais} is ais-stats with its options,
    # {program} is what runs the source, and {here} is the set's folder.
    command: str = ""
    beside: tuple = ()  # from surroundings.py
    window: str = ""  # if set, the job runs on, and these options attach once it makes "ready"
    serves: bool = False  # it waits for clients, which is no cause
    waiter: bool = True  # the verdict needs the line marked WAITS, if there is one
    folder: Path = Path()

    def marked(self, mark):
        """The file names and line numbers, anywhere in the set."""
        return {(path.name, number) for path in self.folder.iterdir() if path.is_file()
                for number, line in enumerate(path.read_text().splitlines(), 1)
                if re.search(rf"(/\*|//|#) {mark}( \*/)?$", line)}


@dataclass(frozen=True)
class Outcome:
    report: dict
    text: str
    variables: dict


def load(name):
    folder = Path(__file__).resolve().parent / name
    return [replace(job, folder=folder) for job in runpy.run_path(folder / "table.py")["JOBS"]]


def program_of(job):
    source = job.folder / job.source
    runners = {".py": [PYTHON], ".sh": ["sh"], ".mk": ["make", "-rs", "-j4", "-f"]}
    if source.suffix in runners:
        return [*runners[source.suffix], source]
    program = built(f"causes/{job.folder.name}/{source.stem}")
    if source.suffix in (".c", ".cpp") and not program.exists():
        pytest.skip(f"{source.name} is not built")
    return [program]


def command_of(job, ais):
    parts = {"ais": ais, "program": program_of(job), "here": [job.folder]}
    quoted = {name: shlex.join(map(str, words)) for name, words in parts.items()}
    words = shlex.split(f"{job.command or '{ais} {program}'} {job.arguments}".format(**quoted))
    return [need(words[0]), *words[1:]]


def measure(job, scratch):
    """Runs the job in the empty folder `scratch`."""
    ais = [AIS_STATS, "-o", scratch / "report.json", "-o", scratch / "report.txt"]
    with contextlib.ExitStack() as stack:
        variables = {}
        for surrounding in job.beside:
            variables.update(stack.enter_context(surrounding(scratch)) or {})
        settings = {**variables, "PYTHONDONTWRITEBYTECODE": "1", "MAKEFLAGS": "",
                    "PATH": f"{built('causes') / job.folder.name}:{os.environ['PATH']}"}
        if job.window:
            process = stack.enter_context(subprocess.Popen(
                command_of(job, []), cwd=scratch, env=preloaded(**settings),
                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))
            stack.callback(process.kill)
            wait_until((scratch / "ready").exists)
            result = run(*ais, "-p", process.pid, *job.window.split())
        else:
            result = run(*command_of(job, ais), cwd=scratch, env={**os.environ, **settings})
        assert result.returncode == 0, result.stderr.decode()
    return Outcome(json.loads((scratch / "report.json").read_text()),
                   (scratch / "report.txt").read_text(), variables)
