"""The grader, on reports that are made up."""
import pytest

from grading import RIGHT, SILENT, WRONG, grade
from jobs import Cause, Job, Outcome

SOURCE = """\
def fetch(): sleep()  # CAUSE
def main(): join()  # WAITS
def beat(): sleep()  # IDLE
def parse(): pass
"""
LINES = {"fetch": 1, "main": 2, "beat": 3, "parse": 4}
HEAD = "Where the 1.00 s went\n  80%  "
SCREEN = HEAD + "main (job.py:2) waits for fetch (job.py:1)"


def site(function):
    return {"function": function, "module": "/job.py", "source": "/job.py", "line": LINES[function]}


def row(cause, function, ms, **changes):
    return {"cause": cause, "object": "", **site(function), "time_ns": ms * 10**6, **changes}


def finding(name, function):
    return {"id": name, "message": "", **site(function)}


TRUE = [row("sleep", "fetch", 800), row("cpu", "parse", 200)]


@pytest.mark.parametrize("score, path, findings, text", [
    (RIGHT, TRUE, [], SCREEN),
    (RIGHT, [row("run-queue", "parse", 5000), *TRUE], [finding("cpu-starved", "parse")], SCREEN),
    (RIGHT, TRUE, [finding("straggler", "fetch"), finding("small-io", "parse")], SCREEN),
    (SILENT, [], [], SCREEN),
    (SILENT, [row("thread", "main", 900), row("sleep", "fetch", 100)], [], SCREEN),
    (SILENT, TRUE, [], HEAD + "fetch (job.py:1)"),
    (SILENT, TRUE, [], HEAD + "main (job.py:2) waits for fetch (job.py:12)"),
    (SILENT, TRUE, [], "\n" * 23 + SCREEN),
    (SILENT, TRUE, [], HEAD + "idle\n\nTime by line\n  main (job.py:2), fetch (job.py:1)"),
    (WRONG, [row("cpu", "parse", 600), row("sleep", "fetch", 400)], [], SCREEN),
    (WRONG, [row("cpu", "fetch", 900)], [], SCREEN),
    (WRONG, [row("sleep", "fetch", 900, line=4)], [], SCREEN),
    (WRONG, [row("thread", "beat", 900)], [], SCREEN),
    (WRONG, TRUE, [finding("small-io", "parse")], SCREEN),
    (WRONG, TRUE, [finding("straggler", "fetch"), finding("stuck-call", "beat")], SCREEN),
])
def test_a_slow_job(tmp_path, score, path, findings, text):
    (tmp_path / "job.py").write_text(SOURCE)
    job = Job("job", "job.py", [Cause("sleep", "fetch")], ["straggler"], folder=tmp_path)
    outcome = Outcome({"critical_path": path, "findings": findings}, text, {})
    assert grade(job, outcome).score == score


@pytest.mark.parametrize("score, findings", [(RIGHT, []), (WRONG, [finding("small-io", "parse")])])
def test_a_healthy_job(tmp_path, score, findings):
    outcome = Outcome({"findings": findings}, "", {})
    assert grade(Job("job", "job.py", folder=tmp_path), outcome).score == score
