"""Where the report says that time went, against what the programs measured themselves."""
import os
import subprocess

import pytest

from harness import PYTHON, built, preloaded, report, wait_until
from sampled import cpu_samples, io_samples, statistical

COMPUTING, WAITING = built("sampling/computing"), built("sampling/waiting")
MS = 1_000_000


def measured(profile):
    lines = profile.result.stdout.decode().splitlines()
    return {name: int(ns) for name, ns in map(str.split, lines)}


def assert_shares(profile, calls):
    """Each function has the CPU time that the program measured in so many calls of it."""
    samples = cpu_samples(profile)
    for name, ns in measured(profile).items():
        assert profile.function(name)["total_cpu_ns"] == samples.about(ns, edges=2 * calls), name


def self_cpu(profile):
    return sum(row["self_cpu_ns"] for row in profile["functions"])


def environment(interval):
    return {**os.environ, "AIS_STATS_INTERVAL": interval}


def perf_opens():
    profile = report(COMPUTING, "forked", env=environment(interval="500us"))
    return "perf-refused" not in profile.ids("gaps")


@statistical
def test_a_known_split_of_cpu_time():
    profile = report(COMPUTING, "split")
    assert_shares(profile, calls=15)
    assert profile.function("spend")["self_cpu_ns"] > 0.9 * sum(measured(profile).values())
    assert profile.ids("gaps") <= {"perf-refused"}


@statistical
def test_callers_share_their_leafs_cpu_time():
    profile = report(COMPUTING, "callers")
    assert_shares(profile, calls=12)
    assert profile.function("heavy_caller")["self_cpu_ns"] < 20 * MS


@statistical
def test_callers_share_the_time_in_short_and_long_calls(tmp_path):
    profile = report(WAITING, "callers", cwd=tmp_path)
    truth, samples = measured(profile), io_samples(profile, tmp_path / "small", tmp_path / "large")
    for name in "many_short_reads", "few_longer_reads":
        assert profile.function(name)["total_io_ns"] == samples.about(truth[name]), name
    waited = profile.function("one_long_wait")["total_io_ns"]
    assert 10 * 40 * MS <= waited <= truth["one_long_wait"]


@statistical
def test_cpu_time_inside_calls_is_not_counted_twice():
    profile = report(COMPUTING, "half-in-kernel")
    assert_shares(profile, calls=10)
    truth, process, samples = measured(profile), profile["processes"][0], cpu_samples(profile)
    assert process["io_cpu_ns"] == samples.about(truth["in_kernel"], edges=20)
    outside = sum(row["cpu_ns"] for row in profile["samples"] if row["op"] == "none")
    inside = sum(row["io_ns"] for row in profile["samples"])
    assert outside == samples.about(truth["sixty"], edges=20)
    assert inside == pytest.approx(process["io_wait_ns"], rel=0.001)


@statistical
def test_equal_spinners_get_equal_shares():
    profile = report(COMPUTING, "spinners")
    truth = measured(profile)
    threads = {row["name"]: row["cpu_ns"] for row in profile["threads"] if row["name"] in truth}
    assert threads == pytest.approx(truth, rel=0.05)
    sampled = profile.function("spinner")["total_cpu_ns"]
    assert sampled == cpu_samples(profile).about(sum(truth.values()), edges=2 * len(truth))


def test_short_threads_are_sampled_and_the_rest_is_shown():
    profile = report(COMPUTING, "short-threads")
    spent = measured(profile)["brief"]
    assert 0.1 * spent < profile.function("brief")["total_cpu_ns"] < 1.05 * spent
    assert profile.function("[unsampled]")["self_cpu_ns"] > 0
    assert self_cpu(profile) == pytest.approx(profile["totals"]["cpu_ns"], rel=0.01)
    assert sum(row["cpu_ns"] for row in profile["threads"]) >= spent


def test_threads_far_shorter_than_the_interval_stand_for_each_other():
    """Each runs for 0.4 ms, which is all that a sample of it would weigh by itself."""
    profile = report(COMPUTING, "tiny-threads")
    process = profile["processes"][0]
    assert process["sampled_cpu_ns"] > process["samples"] * 3 * MS
    assert 0 < profile.function("tiny")["total_cpu_ns"] < 1.2 * measured(profile)["tiny"]
    assert self_cpu(profile) == pytest.approx(profile["totals"]["cpu_ns"], rel=0.01)


@statistical
def test_threads_with_little_io_each_are_sampled_together(tmp_path):
    profile = report(WAITING, "thread-per-read", cwd=tmp_path)
    waited = profile["totals"]["read"]["time_ns"]
    sampled = profile.function("serve_request")["total_io_ns"]
    assert sampled == io_samples(profile).about(waited, edges=2)


def test_the_time_before_the_agent_starts_has_its_own_name():
    profile = report(COMPUTING, "exec-often")
    truth = measured(profile)["loading"]
    assert 0.5 * truth < profile.function("[exec and loading]")["self_cpu_ns"] <= truth
    assert self_cpu(profile) == pytest.approx(profile["totals"]["cpu_ns"], rel=0.01)


@statistical
def test_cpu_time_across_exec_and_fork_is_counted_once():
    profile = report(COMPUTING, "then-exec")
    truth, samples = measured(profile), cpu_samples(profile)
    assert profile.function("sixty")["total_cpu_ns"] == samples.about(truth["sixty"], edges=2)
    child = profile["processes"][1]
    assert child["sampled_cpu_ns"] == samples.about(truth["shared_leaf"], edges=2)
    assert self_cpu(profile) == pytest.approx(profile["totals"]["cpu_ns"], rel=0.01)
    assert sum(row["cpu_ns"] for row in profile["threads"]) == pytest.approx(
        sum(truth.values()), rel=0.05)


def test_time_with_the_signal_blocked_unseen_is_blamed_on_nobody():
    profile = report(COMPUTING, "blocked-unseen")
    assert profile.function("[unsampled]")["self_cpu_ns"] > 0.9 * measured(profile)["shared_leaf"]
    assert "unsampled-cpu" in profile.ids("gaps")


@statistical
def test_a_call_left_by_longjmp_claims_no_cpu_time():
    profile = report(WAITING, "jump-out-of-a-call")
    assert profile["processes"][0]["io_cpu_ns"] < 20 * MS
    assert_shares(profile, calls=1)


def hung(start, *command):
    """A report on a program that has been in one read for 200 ms."""
    process = start(*command, env=preloaded(), stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"

    def stuck():
        profile = report("-p", process.pid, "-i")
        return any(call["elapsed_ns"] > 200 * MS for call in profile["in_flight"]) and profile

    profile = wait_until(stuck)
    [call] = profile["in_flight"]
    assert (call["op"], call["tid"]) == ("read", process.pid)
    return profile


@pytest.mark.parametrize("scenario", ["hang", "hang-beside-sibling"])
def test_a_hung_call_shows_its_whole_stack(start, scenario):
    profile = hung(start, WAITING, scenario)
    for name in "one_long_wait", "fetch_batch", "main":
        assert profile.function(name)["total_io_ns"] > 200 * MS


def test_a_call_that_hangs_after_a_burst_shows_its_line(start):
    profile = hung(start, WAITING, "hang-after-burst")
    assert profile.function("one_long_wait")["self_io_ns"] > 200 * MS


def test_a_python_call_that_hangs_after_a_burst_shows_its_line(start):
    script = """
import os
def next_batch(r): os.read(r, 1)
r, w = os.pipe()
print("ready", flush=True)
for _ in range(20000): os.write(w, b"x"), os.read(r, 1)
next_batch(r)
"""
    profile = hung(start, PYTHON, "-c", script)
    assert profile.function("next_batch")["self_io_ns"] > 200 * MS


def test_the_timeline_follows_the_programs_own_counts(tmp_path):
    profile = report(WAITING, "steps-twice", cwd=tmp_path)
    steps = [tuple(map(int, line.split())) for line in profile.result.stdout.splitlines()]
    points = profile["timeline"]
    assert len(steps) == 12 and len(points) >= 12
    assert points[-1]["write_bytes"] == 12 << 20
    for point in points:
        before = [step for step in steps if step[0] < point["time_ns"] - MS] or [(0, 0, 0, 0)]
        after = [step for step in steps if step[0] > point["time_ns"] + MS]
        usage = point["usage"]
        counts = (point["write_bytes"], usage["minor_faults"],
                  usage["user_ns"] + usage["system_ns"])
        for count, least in zip(counts, before[-1][1:]):
            assert count >= least
        for count, most in zip(counts, after[0][1:] if after else ()):
            assert count <= most
    assert max(point["usage"]["resident_bytes"] or 0 for point in points) > 32 << 20


@pytest.mark.parametrize("interval, hertz", [("20ms", 50), ("2kHz", 2000)])
def test_the_interval_sets_the_rate(interval, hertz):
    if hertz > 1000 and not perf_opens():
        pytest.skip("perf_event_open is refused here")
    profile = report(COMPUTING, "split", env=environment(interval=interval))
    process = profile["processes"][0]
    assert process["samples"] / process["sampled_cpu_ns"] * 1e9 == pytest.approx(hertz, rel=0.25)
    assert process["sampled_cpu_ns"] == pytest.approx(profile["totals"]["cpu_ns"], rel=0.05)


@statistical
def test_a_high_rate_keeps_the_kernels_time_where_it_was_spent():
    assert_shares(report(COMPUTING, "half-in-kernel", env=environment(interval="500us")), calls=10)


@statistical
@pytest.mark.parametrize("setting", ["AIS_STATS_INTERVAL=200us", "AIS_STATS_METHOD=cycles"])
def test_without_perf_the_timer_samples_and_the_report_says_so(setting):
    profile = report(built("sampling/no_perf"), "env", setting, COMPUTING, "split")
    assert "perf-refused" in profile.ids("gaps")
    assert_shares(profile, calls=15)


def test_sampling_can_be_turned_off():
    profile = report("cat", "/proc/self/status", env=environment(interval="off"))
    assert b"SigCgt:\t0000000000000000" in profile.result.stdout
    assert profile["processes"][0]["samples"] == 0
    assert "sampling-off" in profile.ids("gaps")


@statistical
@pytest.mark.parametrize("interval", ["fast", "1ns"])
def test_a_bad_setting_leaves_the_default_and_a_gap(interval):
    profile = report("env", f"AIS_STATS_INTERVAL={interval}", COMPUTING, "forked")
    assert "sampling-setting" in profile.ids("gaps")
    spent = cpu_samples(profile).about(sum(measured(profile).values()), edges=4)
    assert profile.function("shared_leaf")["total_cpu_ns"] == spent
