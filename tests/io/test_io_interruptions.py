"""Signal handlers, jumps, cancellation and calls in flight."""
import subprocess
import time

import pytest

from harness import built, preloaded, report, wait_until

WORKLOAD = built("io/interruptions")


@pytest.fixture
def running(start, tmp_path):
    """Starts a scenario, and returns once it has printed a line."""
    def start_scenario(scenario):
        process = start(WORKLOAD, scenario, cwd=tmp_path, env=preloaded(), stdout=subprocess.PIPE)
        assert process.stdout.readline()
        return process

    return start_scenario


def calls_on(process, path):
    return [call for call in report("-p", process.pid, "-i")["in_flight"]
            if call["path"] == str(path)]


def test_writes_in_a_handler_are_all_counted(tmp_path):
    profile = report(WORKLOAD, "handler-writes", cwd=tmp_path)
    written, calls = profile.file(tmp_path / "data")["write"], int(profile.result.stdout)
    assert (written["ops"], written["bytes"]) == (calls, calls * 3)


def test_jumps_at_any_moment_leave_the_counts_consistent(tmp_path):
    profile = report(WORKLOAD, "jumps-at-random", cwd=tmp_path)
    written, jumps = profile.file(tmp_path / "data")["write"], int(profile.result.stdout)
    made = (tmp_path / "data").stat().st_size // 3
    assert written["bytes"] == written["ops"] * 3
    assert made - jumps <= written["ops"] <= made
    assert "segment-full" not in profile.ids("gaps")


@pytest.mark.parametrize("scenario, writes", [("jumps-out-of-read", 1), ("cancels", 2)])
def test_an_abandoned_call_is_not_in_flight(scenario, writes, running, tmp_path):
    profile = report("-p", running(scenario).pid, "-i")
    assert [call for call in profile["in_flight"] if call["op"] == "read"] == []
    assert profile.file(tmp_path / "data")["write"]["ops"] == writes


def test_a_call_is_in_flight_again_after_a_handler(running, tmp_path):
    began = time.monotonic_ns()
    process = running("handler-inside-read")
    call, = wait_until(lambda: calls_on(process, tmp_path / "fifo"))
    assert (call["op"], call["tid"]) == ("read", process.pid)
    assert 100_000_000 <= call["elapsed_ns"] <= time.monotonic_ns() - began


def test_an_open_that_hangs_names_its_file(start, tmp_path, segments):
    subprocess.run(["mkfifo", tmp_path / "fifo"], check=True)
    process = start("cat", "fifo", cwd=tmp_path, env=preloaded())
    wait_until(lambda: any(segments.iterdir()))
    call, = wait_until(lambda: calls_on(process, tmp_path / "fifo"))
    assert call["op"] == "open"


def test_blocked_threads_add_up_but_elapsed_time_does_not(tmp_path):
    began = time.monotonic_ns()
    profile = report(WORKLOAD, "blocked-threads", cwd=tmp_path)
    elapsed_ns = time.monotonic_ns() - began
    waited = profile.file(tmp_path / "fifo")["read"]
    assert waited["ops"] == 8
    assert 8e9 <= waited["time_ns"] <= int(profile.result.stdout)
    assert 1e9 <= profile["totals"]["elapsed_ns"] <= elapsed_ns
