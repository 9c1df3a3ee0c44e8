"""What makes a thread tick: true shares for periodic work, within the program's limits."""
import functools
import os

import pytest

from harness import built, report, run
from sampled import cpu_samples, statistical

PACED, RESOURCES = built("sampling/paced"), built("sampling/resources")
BUSY_NS = 150_000_000  # what resources.c spends in busy()


@functools.lru_cache(maxsize=None)
def why_not_perf():
    if b"Seccomp:\t0" not in run("cat", "/proc/self/status").stdout:
        return "a seccomp filter is already in force"
    if "perf-refused" in report("--interval", "500us", "true").ids("gaps"):
        return "perf_event_open is refused here"
    return None


@pytest.fixture
def perf():
    if why_not_perf():
        pytest.skip(why_not_perf())


@statistical
@pytest.mark.parametrize("loop", ["busy 1000", "busy 4000", "threaded 2000", "sleeping 8000",
                                  "sleeping 10000", "faulting"])
def test_a_loop_gets_true_shares(perf, loop):
    profile = report(PACED, *loop.split())
    for name, ns in map(str.split, profile.result.stdout.decode().splitlines()):
        assert profile.function(name)["total_cpu_ns"] == cpu_samples(profile).about(int(ns)), name
    assert not profile["gaps"]


def test_without_perf_a_loop_gets_a_gap():
    profile = report(built("sampling/no_perf"), PACED, "busy", 4000)
    assert "perf-refused" in profile.ids("gaps")


def test_a_filter_that_kills_for_perf_is_not_tried():
    profile = report(RESOURCES, "killed-for-perf")
    assert "perf-refused" in profile.ids("gaps")
    assert profile.function("busy")["total_cpu_ns"] > BUSY_NS / 2


@statistical
def test_a_program_that_disables_its_perf_events_is_still_sampled(perf):
    profile = report(RESOURCES, "disable-perf-events")
    assert profile.function("busy")["total_cpu_ns"] == cpu_samples(profile).about(BUSY_NS, edges=2)


def test_only_a_thread_that_has_been_busy_gets_a_perf_event(perf):
    assert report(RESOURCES, "brief-then-busy").result.stdout == b"0 perf events\n1 perf events\n"


def test_threads_that_keep_opening_files_do_not_put_the_event_off(perf):
    profile = report(RESOURCES, "busy-beside-opens")
    assert int(profile.result.stdout.split()[0]) > 0 and "perf-refused" not in profile.ids("gaps")


def test_perf_events_take_an_eighth_of_the_locked_memory(perf):
    profile = report(RESOURCES, "sixteen-locked-pages")
    assert profile.result.stdout == b"2 perf events\n"
    assert "perf-refused" in profile.ids("gaps")
    assert profile.function("busy")["total_cpu_ns"] > 3 * BUSY_NS


@pytest.mark.parametrize("call", ["dup2", "dup", "pipe", "fork"])
def test_no_other_thread_meets_an_events_descriptor(perf, call):
    profile = report("--interval", "500us", built("sampling/descriptors"), call)
    assert profile.result.stdout == b"0 surprises\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("scenario", ["limit-then-threads", "threads-then-limit"])
def test_a_low_limit_on_signals_is_all_the_programs(scenario):
    profile = report(RESOURCES, scenario)
    assert profile.result.stdout == run(RESOURCES, scenario).stdout == b"100 timers\n"
    assert "no-sampling-timer" in profile.ids("gaps")
    if not why_not_perf():
        assert profile.function("busy")["total_cpu_ns"] > BUSY_NS / 2


@statistical
@pytest.mark.parametrize("scenario", ["trace-a-fork", "trace-a-program"])
def test_a_tracer_sees_no_tick(scenario):
    profile = report(RESOURCES, scenario)
    assert profile.result.stdout == run(RESOURCES, scenario).stdout
    assert profile.result.stdout.endswith(b"status 0\n")
    assert "traced" in profile.ids("gaps")
    assert profile.function("busy")["total_cpu_ns"] == cpu_samples(profile).about(BUSY_NS, edges=2)
