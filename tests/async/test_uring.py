"""io_uring through liburing and through syscall()."""
import signal
import subprocess

import pytest

import harness
from ledgers import (assert_exact, assert_matches_ledger, gap_count, ledger, make_files, measure,
                     queue, workload)

MODES = ["plain", "polled", "large-entries", "deferred", "registered-ring", "vectored",
         "fixed-buffers", "registered-files", "direct-descriptors", "metadata", "linked", "sockets",
         "multishot", "spliced", "bad-arguments"]
IO_URING_SETUP = 425


@pytest.mark.parametrize("mode", MODES)
def test_liburing_equals_the_programs_own_count(tmp_path, mode):
    assert_exact(measure(tmp_path, workload("uring_modes"), mode), tmp_path)


@pytest.mark.parametrize("mode", ["returns", "torn-down", "quick-exit", "executes"])
def test_completions_after_the_last_call_are_drained(tmp_path, mode):
    assert_exact(measure(tmp_path, workload("uring_corners"), mode), tmp_path)


@pytest.mark.parametrize("mode", ["forks", "two-threads", "repeated-on-one-file", "sends-bundles"])
def test_shared_rings_and_keys_stay_exact(tmp_path, mode):
    assert_exact(measure(tmp_path, workload("uring_corners"), mode), tmp_path)


@pytest.mark.parametrize("mode", ["through-libc", "duplicated", "registered", "polled"])
def test_syscall_equals_the_programs_own_count(tmp_path, mode):
    assert_exact(measure(tmp_path, workload("uring_raw"), mode), tmp_path)


@pytest.mark.parametrize("mode", ["interrupted-inline", "interrupted-with-mask"])
def test_the_programs_own_signal_ends_a_wait(tmp_path, mode):
    assert not measure(tmp_path, "--no-deep", workload("uring_raw"), mode).result.stderr


def test_sigkill_loses_no_completion_that_was_waited_for(tmp_path):
    report = measure(tmp_path, workload("uring_corners"), "killed", status=128 + signal.SIGKILL)
    assert report["processes"][0]["state"] == "killed"
    assert_exact(report, tmp_path)


def test_repeated_user_data_keeps_totals_and_marks_the_split(tmp_path):
    report = measure(tmp_path, workload("uring_corners"), "repeated-on-two-files")
    own = ledger(report).values()
    assert report["totals"]["read"]["ops"] == sum(ops for ops, _, _ in own)
    assert report["totals"]["read"]["bytes"] == sum(moved for _, moved, _ in own)
    assert report.file(tmp_path / "a")["estimated"] and report.file(tmp_path / "b")["estimated"]


def test_a_skipped_completion_is_an_estimate(tmp_path):
    report = measure(tmp_path, workload("uring_corners"), "skips-completions")
    assert_matches_ledger(report, tmp_path)
    assert report.file(tmp_path / "b")["estimated"]
    assert gap_count(report, "ring-completions-skipped") == 1


def test_a_vectorized_send_with_no_completion_counts_its_bytes(tmp_path):
    assert_matches_ledger(measure(tmp_path, workload("uring_corners"), "sends-a-vector"), tmp_path)


def test_a_provided_buffer_with_no_completion_adds_no_bytes_and_says_so(tmp_path):
    report = measure(tmp_path, workload("uring_corners"), "sends-a-provided-buffer")
    sent = report["totals"]["kinds"]["socket"]["write"]
    assert (sent["ops"], sent["bytes"]) == (1, 0)
    assert gap_count(report, "ring-completions-skipped") == 1


def test_overwritten_completions_are_counted_in_a_gap(tmp_path):
    report = measure(tmp_path, workload("uring_corners"), "overwrites-completions")
    seen = report["totals"]["kinds"]["socket"]["read"]["ops"]
    assert seen + gap_count(report, "ring-completions-lost") == ledger(report)["read", "socket"][0]


def test_batch_depth_and_interface(tmp_path):
    report = measure(tmp_path, workload("uring_modes"), "plain")
    ring = queue(report, "io_uring")
    assert (ring["queues"], ring["entries"], ring["max_depth"]) == (1, 16, 16)
    assert ring["submitted"] == ring["completed"] == ring["latency_ns"]["count"] == 800
    assert ring["batch"]["buckets"] == [[16, 50]]
    assert ring["depth"]["buckets"] == [[16, 800]]
    assert [row["interface"] for row in report.file(tmp_path / "a")["interfaces"]] == ["io_uring"]


def test_one_at_a_time_is_depth_one_and_sequential(tmp_path):
    report = measure(tmp_path, workload("uring_corners"), "one-at-a-time")
    assert queue(report, "io_uring")["depth"]["buckets"] == [[1, 50]]
    assert report.file(tmp_path / "a")["read_pattern"] == {"sequential": 50, "unaligned": 0}


def test_a_wait_shows_in_flight_and_counts_as_io(tmp_path, start):
    measure(tmp_path, workload("uring_corners"), "one-at-a-time")
    program = start(workload("uring_corners"), "waits", stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, env=harness.preloaded(AIS_STATS_KEEP="1"))
    (call,) = harness.wait_until(lambda: [
        call for call in harness.report("-p", program.pid, "-i")["in_flight"]
        if call["op"] == "wait" and call["elapsed_ns"] > 300e6])
    assert (call["path"], call["interface"]) == ("[pipe]", "io_uring")
    waited = int(program.communicate(b"x")[0])

    report = harness.report("-p", program.pid, "-i")
    ring = queue(report, "io_uring")
    assert call["elapsed_ns"] <= ring["wait_ns"] <= waited
    assert call["elapsed_ns"] <= ring["total_latency_ns"] <= waited
    assert report["totals"]["io_wait_ns"] >= ring["wait_ns"]
    assert ring["storage_wait_ns"] == 0
    assert report.function("wait_for_input")["total_io_ns"] == pytest.approx(ring["wait_ns"], 0.05)


def test_refused_io_uring_is_named_and_the_fallback_counted(tmp_path):
    make_files(tmp_path)
    command = [workload("refuse"), IO_URING_SETUP, workload("uring_corners"), "probes"]
    report = measure(tmp_path, *command)
    assert report.result.stdout == harness.run(*command, cwd=tmp_path).stdout == b"-1\n"
    assert report.file(tmp_path / "a")["read"]["bytes"] == 100
    assert "io-uring-refused" in report.ids("gaps")


def test_short_threads_that_wait_touch_little_of_their_stacks(tmp_path):
    report = measure(tmp_path, workload("uring_corners"), "short-threads")
    assert_exact(report, tmp_path)
    assert report["totals"]["usage"]["minor_faults"] < 100 * queue(report, "io_uring")["completed"]
