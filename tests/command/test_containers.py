"""Other PID and mount namespaces, made with unshare."""
import os
import signal
from pathlib import Path

import pytest
from acting import (ACTOR, PIPES, attached, children, ends, finished, load, proceed, ready,
                    unshare)
from harness import AGENT, AIS_STATS, need, report, wait_until


def contained(start, segments, *steps):
    """An actor that is PID 1, whose segment and binary are on mounts that only it can see."""
    Path("private").mkdir()
    script = (f"mount -t tmpfs none {segments} && mount -t tmpfs none private && "
              f"cp {ACTOR} private/hidden && LD_PRELOAD={AGENT} exec private/hidden \"$@\"")
    need("mount")
    outer = start(*unshare("--pid", "--fork", "--kill-child", "--mount", "--mount-proc"), "sh",
                  "-c", script, "sh", *steps, **PIPES)
    assert ready(outer) == 1
    return outer, children(outer.pid)[0]


def test_a_contained_process_is_read_from_the_host(start, segments):
    outer, pid = contained(start, segments, "write", "private/a", 10, "spin", 100, "ready", "wait")
    assert not list(segments.iterdir())
    result = report("-p", pid, "-i")
    assert [(row["pid"], row["ppid"]) for row in result["processes"]] == [(pid, outer.pid)]
    assert result["totals"]["write"]["bytes"] == 10
    assert result.function("main")["module"].endswith("private/hidden")
    assert report("-p", outer.pid, "-i")["totals"]["write"]["bytes"] == 10


def test_its_binaries_are_still_named_once_the_container_has_gone(start, segments):
    outer, pid = contained(start, segments, "ready", "wait", "spin", 100, "fork", "write", "a", 10,
                           "raise", 9, "end", "reap", "exit", 3)
    reader = attached(start, pid)
    reader.send_signal(signal.SIGSTOP)
    proceed(outer)
    outer.wait(30)
    reader.send_signal(signal.SIGCONT)
    result = finished(reader)
    assert ends(result) == [("exited", 3, None), ("killed", None, 9)]
    assert result["totals"]["write"]["bytes"] == 10 and result.function("main")


@pytest.mark.parametrize("own_proc", [True, False])
def test_as_pid_1_the_launcher_reaps_orphans_and_passes_signals_on(own_proc, start, segments):
    flags = ["--pid", "--fork", "--kill-child", *(["--mount-proc"] if own_proc else [])]
    script = f"({ACTOR} write a 10 raise 9 &) | cat; exec {ACTOR} ready wait"
    outer = start(*unshare(*flags), AIS_STATS, "-o", "out.json", "sh", "-c", script, **PIPES)
    assert ready(outer) == 2
    [launcher] = children(outer.pid)
    wait_until(lambda: len(children(launcher)) == 1)
    os.kill(launcher, signal.SIGTERM)
    assert outer.wait(30) == 143
    result = load("out.json")
    assert ends(result)[0] == ("killed", None, 15) and ("killed", None, 9) in ends(result)
    assert result["totals"]["write"]["bytes"] == 10 and not list(segments.iterdir())


def test_a_launch_follows_its_program_into_a_new_namespace(segments):
    result = report(*unshare("--pid", "--fork"), ACTOR, "write", "a", 10, "fork", "end", "reap")
    assert ends(result) == [("exited", 0, None)] * 3
    assert result.file(Path("a").resolve())["write"]["bytes"] == 10
    assert not list(segments.iterdir())
