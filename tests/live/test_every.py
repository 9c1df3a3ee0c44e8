"""--every, and --watch into a pipe."""
import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import AIS_STATS, built, preloaded, run

ACTOR = built("command/actor")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}


def test_the_intervals_add_up_to_the_report(start):
    launcher = start(AIS_STATS, "--every", "20ms", "--format", "json", "-o", "all.json", ACTOR,
                     "write", "a", 1000, "wait", "write", "a", 200, "wait", "write", "a", 30,
                     **PIPES)
    sizes = []
    for line in launcher.stdout:
        sizes.append(json.loads(line)["totals"]["write"]["bytes"])
        if sizes[-1] in (1000, 200):
            launcher.stdin.write(b".")
    assert launcher.wait(30) == 0
    assert [size for size in sizes if size] == [1000, 200, 30]
    assert json.loads(Path("all.json").read_text())["totals"]["write"]["bytes"] == 1230


def test_a_piped_watch_prints_a_plain_line_for_each_interval():
    result = run(AIS_STATS, "--watch", ACTOR, "write", "odd\nname", 1000, "exit", 3, text=True)
    assert result.returncode == 3 and r"odd\nname" in result.stdout and "\x1b" not in result.stdout
    assert all(re.match(r"\d\d:\d\d:\d\d  procs ", line) for line in result.stdout.splitlines())


@pytest.mark.parametrize("option, is_shown", [("--include", True), ("--exclude", False)])
def test_a_line_filters_files_as_the_report_does(option, is_shown):
    result = run(AIS_STATS, "--every", "10s", option, f"{Path.cwd()}/", "-o", "all.json", ACTOR,
                 "write", "chosen", 1000, text=True)
    assert "procs" in result.stdout and ("/chosen" in result.stdout) == is_shown
    files = json.loads(Path("all.json").read_text())["files"]
    assert any(file["path"].endswith("/chosen") for file in files) == is_shown


def test_unknown_is_not_shown_as_zero(start):
    target = start(ACTOR, "wait", **PIPES)
    result = run(AIS_STATS, "--every", "20ms", "--duration", "50ms", "-p", target.pid, text=True)
    assert re.search(r"read +\?/s", result.stdout)


def test_it_ends_with_its_reader_and_leaves_nothing(start, segments):
    target = start(ACTOR, "ready", "wait", env=preloaded(), **PIPES)
    target.stdout.readline()
    watcher = start(AIS_STATS, "--every", "20ms", **PIPES)
    assert b"procs 1 " in watcher.stdout.readline()
    watcher.stdout.close()
    assert watcher.wait(30) == 0
    assert [path.name for path in segments.iterdir()] == [f"rprof.{target.pid}"]
