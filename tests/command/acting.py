"""Starting actor.c, and looking at processes from outside."""
import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import AIS_STATS, Report, built, need, preloaded, run

ACTOR = built("command/actor")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
         "bufsize": 0}
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be two users")


def as_nobody():
    return [need("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def unshare(*flags):
    command = [need("unshare"), *([] if os.geteuid() == 0 else ["--map-root-user"]), *flags]
    if run(*command, "true").returncode != 0:
        pytest.skip("namespaces cannot be made here")
    return command


def ready(process):
    """The pid that an actor's next "ready" prints."""
    return int(process.stdout.readline())


def proceed(process):
    """Lets an actor past its next "wait"."""
    process.stdin.write(b".")


def measured(start, *steps, **options):
    """An actor with the agent and no launcher, once it is ready."""
    process = start(ACTOR, *steps, env=preloaded(), **PIPES, **options)
    ready(process)
    return process


def killed(start, *steps):
    """The pid of such an actor, which has left its segment behind."""
    process = measured(start, *steps, "ready", "wait")
    process.kill()
    process.wait()
    return process.pid


def attached(start, pid, *options, prefix=()):
    """ais-stats -p, once it is waiting for the process to end."""
    reader = start(*prefix, AIS_STATS, "-p", pid, "--format", "json", "--ready-fd", 1, *options,
                   **PIPES)
    assert reader.stdout.readline() == b"\n"
    return reader


def finished(reader):
    output, errors = reader.communicate(timeout=60)
    assert (reader.returncode, errors) == (0, b"")
    return Report(json.loads(output))


def load(path):
    return Report(json.loads(Path(path).read_text()))


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def all_children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def witnesses(pid):
    found = []
    for child in all_children(pid):
        with contextlib.suppress(OSError):
            if Path(f"/proc/{child}/comm").read_text() == "rprof-witness\n":
                found.append(child)
    return found


def children(pid):
    """Without a launcher's witness."""
    return [child for child in all_children(pid) if child not in witnesses(pid)]


def ends(report):
    return [(row["state"], row["exit_code"], row["signal"]) for row in report["processes"]]


def gap(report, name):
    return " ".join(row["message"] for row in report["gaps"] if row["id"] == name)


def assert_refused(result, words, status=1):
    """One line on stderr that holds the words, and nothing else."""
    lines = result.stderr.decode().splitlines()
    assert (result.returncode, result.stdout or b"", len(lines)) == (status, b"", 1), lines
    assert lines[0].startswith("ais-stats: ") and str(words) in lines[0]
