"""--read, --list and --clean, on sound and damaged segments, and between two users."""
import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from acting import (ACTOR, NOBODY, PIPES, as_nobody, as_root, assert_refused, attached, ends,
                    finished, gap, killed, measured, proceed, ready)
from harness import AIS_STATS, preloaded, report, run


def damage(path, how):
    if how == "newer":
        with open(path, "r+b") as file:
            file.seek(8)
            file.write(struct.pack("H", 99))
    elif how == "garbage":
        path.write_bytes(b"\xfe" * 5000)
    else:
        os.truncate(path, {"empty": 0, "header": 100, "cut": 300}[how])


@pytest.mark.parametrize("how", ["empty", "header", "cut", "newer", "garbage"])
def test_a_damaged_segment_is_named_and_the_others_are_reported(how, start, segments):
    bad_pid = killed(start, "write", "a", 1)
    bad = segments / f"rprof.{bad_pid}"
    killed(start, "write", "a", 10)
    run(AIS_STATS, "-o", "saved.rprof", ACTOR, "write", "a", 100, check=True)
    damage(bad, how)
    assert_refused(run(AIS_STATS, "--read", bad), bad)
    assert_refused(run(AIS_STATS, "-p", bad_pid, "-i"), bad)

    result = report("--read", *segments.iterdir(), "saved.rprof", status=1)
    assert_refused(result.result, bad)
    assert result["totals"]["write"]["bytes"] == 110 and str(bad) in gap(result, "unreadable-input")
    assert re.search(rf"{bad_pid} +damaged", run(AIS_STATS, "--list", text=True).stdout)


@pytest.mark.parametrize("name", ["missing", ".", "/etc/passwd", "/dev/null"])
def test_what_is_no_profile(name):
    assert_refused(run(AIS_STATS, "--read", name), name)


def test_a_segment_given_twice_counts_once(start, segments):
    path = segments / f"rprof.{killed(start, 'write', 'a', 10)}"
    shutil.copy(path, "copy")
    assert report("--read", path, "copy", path)["totals"]["write"]["bytes"] == 10


def test_list_and_clean(start, segments):
    live = measured(start, "ready", "wait")
    dead = killed(start, "write", "it's\x1b[2J", 1)
    run(ACTOR, env=preloaded(AIS_STATS_KEEP="1"))
    listed = run(AIS_STATS, "--list", text=True).stdout
    assert re.search(rf"{live.pid} +running +[\d.]+ KiB .* {ACTOR} ready wait\n", listed)
    assert re.search(rf"{dead} +gone ", listed) and " exited " in listed and "\x1b" not in listed

    (segments / "notes").touch()
    Path("precious").touch()
    (segments / "rprof.4194305").symlink_to(Path("precious").resolve())
    (segments / "rprof-run.00000000000000ab").touch()
    (segments / "rprof.4194306").touch()
    os.utime(segments / "rprof.4194306", (0, 0))
    assert "Removed 3 segments" in run(AIS_STATS, "--clean", text=True).stdout
    assert set(os.listdir(segments)) == {"notes", "rprof.4194305", f"rprof.{live.pid}"}


def test_clean_spares_a_launch_and_a_process_that_has_lost_its_agent(start, segments):
    launcher = start(AIS_STATS, "-o", "/dev/null", "sh", "-c", f"exec {ACTOR}-static ready wait",
                     **PIPES)
    ready(launcher)
    before = set(segments.iterdir())
    assert "Removed 0" in run(AIS_STATS, "--clean", text=True).stdout
    assert set(segments.iterdir()) == before and len(before) == 2


def nobodys_actor(start, *steps):
    agent = Path("agent/libais-agent.so.0").resolve()
    process = start(*as_nobody(), "env", f"LD_PRELOAD={agent}", "tests/command/actor", *steps,
                    **PIPES)
    ready(process)
    return process


@as_root
def test_a_user_cannot_read_steer_or_remove_anothers(start, segments, shared):
    live, dead = measured(start, "ready", "wait"), killed(start)
    command = [*as_nobody(), "ais-stats/ais-stats"]
    assert_refused(run(*command, "-p", live.pid, "-i"), "belongs to user 0")
    assert_refused(run(*command, "-p", live.pid, "--interval", "1ms"), "belongs to user 0")
    assert_refused(run(*command, "-p", dead, "-i"), "Permission denied")
    assert_refused(run(*command, "--read", segments / f"rprof.{live.pid}"), "Permission denied")
    assert run(*command, "--list").stdout == b"No segments.\n"
    assert b"Removed 0" in run(*command, "--clean").stdout


@as_root
def test_root_follows_anothers_process_and_leaves_their_files(start, segments, shared):
    target = nobodys_actor(start, "ready", "wait", "fork", "write", "a", 10, "end", "reap", "raise",
                           9)
    reader = attached(start, target.pid)
    proceed(target)
    result = finished(reader)
    assert ends(result) == [("killed", None, 9), ("exited", 0, None)]
    assert result["totals"]["write"]["bytes"] == 10
    assert str(target.pid) in run(AIS_STATS, "--list", text=True).stdout
    assert b"Removed 0" in run(AIS_STATS, "--clean").stdout
    assert os.listdir(segments) == [f"rprof.{target.pid}"]


@as_root
@pytest.mark.parametrize("kind", ["link", "fifo"])
def test_root_follows_no_link_and_opens_no_fifo_of_anothers(kind, start, segments, shared):
    target = nobodys_actor(start, "ready", "wait")
    Path("precious").write_text("kept")
    for name in "rprof.4194305", f"rprof-watch.{NOBODY}":
        if kind == "link":
            (segments / name).symlink_to(shared / "precious")
        else:
            os.mkfifo(segments / name)
        os.lchown(segments / name, NOBODY, NOBODY)
    assert_refused(run(AIS_STATS, "-p", 4194305), "not a segment")
    assert_refused(run(AIS_STATS, "--read", segments / "rprof.4194305"), "not a segment")
    assert "brief-children" in report("-p", target.pid, "--duration", "10ms").ids("gaps")
    assert Path("precious").read_text() == "kept" and os.stat("precious").st_uid == 0


@as_root
def test_a_moved_build_works_for_an_unprivileged_user(shared, segments):
    result = run(*as_nobody(), "ais-stats/ais-stats", "--format", "json", "sh", "-c",
                 "tests/command/actor write a 12345; echo $LD_PRELOAD >&2", text=True)
    assert result.stderr == f"{shared}/agent/libais-agent.so.0\n" and "12345" in result.stdout
    assert not list(segments.iterdir())
