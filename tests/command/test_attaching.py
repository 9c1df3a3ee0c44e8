"""-p on running, ending and dead processes."""
import ctypes
import os
import signal
import time
from pathlib import Path

import pytest
from acting import (ACTOR, PIPES, assert_refused, attached, ends, finished, gap, killed, measured,
                    proceed, ready, state)
from harness import AGENT, AIS_STATS, BUILD, built, preloaded, report, run, wait_until


def test_now_with_descendants_and_without(start, segments):
    target = measured(start, "write", "a", 10, "fork", "write", "b", 20, "ready", "wait", "end",
                      "wait")
    measured(start, "write", "unrelated", 40, "ready", "wait")
    before = set(segments.iterdir())
    result = report("-p", target.pid, "-i")
    assert ends(result) == [("running", None, None)] * 2
    assert result["processes"][0]["pid"] == target.pid
    assert result["totals"]["write"]["bytes"] == 30
    assert report("-p", target.pid, "-i", "--no-children")["totals"]["write"]["bytes"] == 10
    assert set(segments.iterdir()) == before
    target.stdin.close()


def test_two_readers_wait_for_the_end_and_get_brief_children(start, segments):
    brief = ["fork", "write", "b", 1, "end", "reap"] * 50
    target = measured(start, "ready", "wait", *brief, "exit", 7)
    readers = [attached(start, target.pid) for _ in range(2)]
    run(ACTOR, "write", "unrelated", 1000, env=preloaded())
    proceed(target)
    for result in map(finished, readers):
        assert ends(result) == [("exited", 7, None)] + [("exited", 0, None)] * 50
        assert result["totals"]["write"]["bytes"] == 50
    assert not list(segments.iterdir())


def test_a_kill_is_seen_and_the_segment_stays(start, segments):
    target = measured(start, "write", "a", 10, "ready", "wait")
    reader = attached(start, target.pid)
    target.kill()
    assert ends(finished(reader)) == [("killed", None, 9)]
    target.wait()
    result = report("-p", target.pid, "-i")
    assert ends(result) == [("gone", None, None)] and result["totals"]["write"]["bytes"] == 10
    assert [path.name for path in segments.iterdir()] == [f"rprof.{target.pid}"]


def test_a_dead_process_needs_no_waiting_for(start):
    assert report("-p", killed(start, "write", "a", 10))["totals"]["write"]["bytes"] == 10


def test_a_stopped_process_is_reported_promptly(start):
    target = measured(start, "write", "a", 10, "ready", "wait")
    target.send_signal(signal.SIGSTOP)
    wait_until(lambda: state(target.pid) == "T")
    assert report("-p", target.pid, "-i")["totals"]["write"]["bytes"] == 10
    assert state(target.pid) == "T"


def test_interrupting_the_reader_brings_the_report_and_spares_the_target(start):
    target = measured(start, "ready", "wait")
    reader = attached(start, target.pid)
    reader.send_signal(signal.SIGINT)
    assert ends(finished(reader)) == [("running", None, None)]
    assert target.poll() is None


def test_a_killed_reader_leaves_no_lock_behind(start, segments):
    target = measured(start, "ready", "wait", "fork", "end", "reap")
    first = attached(start, target.pid)
    first.kill()
    first.wait()
    second = attached(start, target.pid)
    proceed(target)
    assert ends(finished(second)) == [("exited", 0, None)] * 2
    assert not list(segments.iterdir())


def test_a_segment_that_is_unlinked_stays_with_its_reader(start, segments):
    target = measured(start, "ready", "wait", "write", "a", 10)
    reader = attached(start, target.pid)
    (segments / f"rprof.{target.pid}").unlink()
    assert "segment-removed" in report("-p", target.pid, "-i").ids("gaps")
    proceed(target)
    assert finished(reader)["totals"]["write"]["bytes"] == 10


def test_a_segment_that_is_cut_under_its_reader_is_named(start, segments):
    target = measured(start, "write", "a", 10, "fork", "ready", "wait", "end", "wait")
    reader = attached(start, target.pid)
    [child] = set(segments.glob("rprof.*")) - {segments / f"rprof.{target.pid}"}
    os.truncate(child, 100)
    reader.send_signal(signal.SIGINT)
    result = finished(reader)
    assert child.name in gap(result, "damaged-segment")
    assert result["totals"]["write"]["bytes"] == 10
    target.stdin.close()


def test_without_pidfd_the_end_is_found_and_the_fallback_named(start):
    target = measured(start, "ready", "wait", "write", "a", 10, "exit", 4)
    reader = attached(start, target.pid, prefix=[built("command/without-pidfd")])
    proceed(target)
    result = finished(reader)
    assert ends(result) == [("exited", 4, None)] and result["totals"]["write"]["bytes"] == 10
    assert "pidfd_open" in gap(result, "no-pidfd")


def test_a_launch_needs_no_pidfd():
    result = run(built("command/without-pidfd"), AIS_STATS, ACTOR, "exit", 5)
    assert (result.returncode, result.stderr) == (5, b"") and b"Exited 5" in result.stdout


def test_duration_is_a_window(start):
    target = measured(start, "write", "early", 10, "ready", "wait", "write", "late", 20)
    reader = attached(start, target.pid, "--duration", "1h")
    proceed(target)
    assert finished(reader)["totals"]["write"]["bytes"] == 20

    target = measured(start, "write", "early", 10, "ready", "wait")
    result = report("-p", target.pid, "--duration", "200ms")
    assert result["totals"]["write"]["bytes"] == 0 and result["totals"]["elapsed_ns"] >= 200e6


def test_the_segment_is_found_in_a_directory_that_the_reader_was_not_told_of(start, tmp_path):
    target = measured(start, "write", "a", 10, "ready", "wait")
    assert report("--dir", tmp_path, "-p", target.pid, "-i")["totals"]["write"]["bytes"] == 10


def test_a_tree_without_the_agent_is_seen_from_outside(start):
    target = start(ACTOR, "spin", 30, "fork", "ready", "wait", "end", "wait", **PIPES)
    child = ready(target)
    result = report("-p", target.pid, "-i")
    assert [(row["pid"], row["outside"]) for row in result["processes"]] == [(target.pid, True),
                                                                             (child, True)]
    assert result["totals"]["cpu_ns"] >= 30e6
    target.stdin.close()


@pytest.mark.parametrize("is_young", [True, False])
def test_an_agent_that_comes_and_goes_between_two_looks_replaces_the_outside_view(is_young, start,
                                                                                  segments):
    script = f"echo $$; read line; LD_PRELOAD={AGENT} exec {ACTOR} write a 5"
    program = start("sh", "-c", script, **PIPES)
    if is_young:  # the reader is still giving it time to start an agent
        reader = start(AIS_STATS, "-p", ready(program), "--format", "json", **PIPES)
        wait_until(lambda: list(segments.glob("rprof-watch.*")))
    else:
        reader = attached(start, ready(program))
    wait_until(lambda: state(reader.pid) == "S")
    reader.send_signal(signal.SIGSTOP)
    wait_until(lambda: state(reader.pid) == "T")
    program.communicate(b"\n")
    reader.send_signal(signal.SIGCONT)
    result = finished(reader)
    assert result["totals"]["write"]["bytes"] == 5 and "outside-view" not in result.ids("gaps")


def test_a_child_that_ends_before_a_clients_first_poll_is_not_said_to_lack_the_agent(start):
    library = ctypes.CDLL(str(BUILD / "libstats/libais-stats.so"))
    target, profile = ctypes.c_void_p(), ctypes.c_void_p()
    program = measured(start, "ready", "wait", "fork", "end", "reap", "ready", "wait")
    assert library.ais_target_attach(program.pid, None, ctypes.byref(target)) == 0
    proceed(program)
    ready(program)
    assert library.ais_target_snapshot(target, ctypes.byref(profile)) == 0
    with open("report.txt", "w") as file:
        assert library.ais_report_write(profile, file.fileno(), None) == 0
    library.ais_profile_free(profile)
    library.ais_target_close(target)
    assert "earlier-children" in Path("report.txt").read_text()


@pytest.mark.parametrize("pid, words", [
    ("0", "--pid"), ("-5", "--pid"), ("12abc", "12abc"), ("99999999999", "--pid"),
    ("4194305", "no process 4194305"),
])
def test_a_bad_pid(pid, words):
    assert_refused(run(AIS_STATS, "-p", pid, "-i"), words)


def test_interval_goes_through_the_sampling_service(start):
    target = measured(start, "ready", "wait")
    first = attached(start, target.pid, "--interval", "20ms")
    refused = run(AIS_STATS, "-p", target.pid, "--interval", "10ms", "--duration", "10ms")
    assert_refused(refused, first.pid)
    report("-p", target.pid, "--interval", "50Hz", "--duration", "10ms")
    first.kill()
    first.wait()
    report("-p", target.pid, "--interval", "10ms", "--duration", "10ms")


def test_interval_reaches_a_launched_program():
    samples = {interval: report("--interval", interval, ACTOR, "spin", 300)["totals"]["samples"]
               for interval in ("off", "50ms", "10ms")}
    assert samples["off"] == 0 and 3 <= samples["50ms"] <= 8 and samples["10ms"] >= 15


def test_a_wait_to_open_a_fifo_is_no_storage_time(start):
    os.mkfifo("fifo")
    target = measured(start, "ready", "write", "fifo", 1)
    wait_until(lambda: state(target.pid) == "S")
    if not Path("/proc/self/wchan").exists():
        pytest.skip("this kernel does not say where a thread waits")
    result = report("-p", target.pid, "-i")
    assert [call["op"] for call in result["in_flight"]] == ["open"]
    assert result.file(Path("fifo").resolve())["kind"] == "pipe"


def test_a_child_whose_segment_is_out_of_reach_is_not_said_to_lack_the_agent(start, segments):
    shell = start("sh", "-c", f"{ACTOR} ready wait; :", env=preloaded(), **PIPES)
    child = ready(shell)
    time.sleep(1.1)  # or it might still be starting
    parent_alone = report("--read", segments / f"rprof.{shell.pid}")
    assert parent_alone.ids("gaps") == {"unread-children"} and len(parent_alone["processes"]) == 1
    shell.kill()
    shell.wait()
    proceed(shell)
    wait_until(lambda: not (segments / f"rprof.{child}").exists())
    assert "no-agent" not in report("-p", shell.pid, "-i").ids("gaps")
