"""A program cannot tell that its signal is borrowed, and is sampled all the same."""
import os

import pytest

from harness import built, report, run

SCENARIOS = {
    "handlers": ["own-profiler", "take-over", "reset-all", "sleep-beside-work", "tiny-stack",
                 "small-signal-stack", "lowest-descriptor", "none-is-lost"],
    "masks": ["blocked-workers", "wait-for-any", "signalfd-for-one", "signalfd-for-all",
              "let-through", "restored-unseen", "pass-on"],
}
BUSY_NS = 300_000_000  # what each of them spends in busy()


@pytest.mark.parametrize("program, scenario",
                         [(name, each) for name, all in SCENARIOS.items() for each in all])
def test_same_as_bare_and_still_sampled(program, scenario):
    command = built(f"sampling/{program}"), scenario
    bare = run(*command)
    assert bare.returncode == 0 and bare.stdout
    for interval in "4ms", "250us":
        profile = report(*command, env={**os.environ, "AIS_STATS_INTERVAL": interval})
        assert profile.result.stdout.decode() == bare.stdout.decode(), interval
        assert profile.function("busy")["total_cpu_ns"] > BUSY_NS / 3, interval


@pytest.mark.parametrize("scenario", ["no-handlers", "all-blocked", "one-shot-handler"])
def test_an_ignored_signal_from_outside_ends_no_wait(scenario):
    command = built("sampling/sleeping"), scenario
    bare = run(*command)
    assert bare.returncode == 0 and bare.stdout
    assert report(*command).result.stdout.decode() == bare.stdout.decode()


def test_sort_survives_and_is_sampled():
    """It ends on SIGPROF, and so on any profiler that uses that."""
    lines = b"".join(b"%d\n" % (i * 7919 % 400009) for i in range(400000))
    profile = report("sort", "-n", input=lines)
    assert profile.result.stdout == b"".join(sorted(lines.splitlines(True), key=int))
    assert profile["processes"][0]["samples"] > 0
