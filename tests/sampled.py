"""Bounds for tests that are statistical by nature, taken from the number of samples.

    @statistical
    def test_a_split():
        profile = report(...)
        assert profile.function("heavy")["total_cpu_ns"] == cpu_samples(profile).about(truth_ns)

A right profiler falls outside such a bound about once in a million runs, so a failure is a fault.
To tighten a bound, take more samples or give the workload fewer edges.
"""
import math

import pytest

DEVIATIONS = 5
statistical = pytest.mark.statistical


class Samples:
    def __init__(self, groups):
        """Each group is a count of samples, and what they weigh together."""
        groups = [(count, weight) for count, weight in groups if count and weight]
        assert groups, "no sample was taken"
        self.weight = sum(weight for _, weight in groups)
        # Kish's effective sample size: unequal samples tell less than as many equal ones.
        self.count = self.weight ** 2 / sum(weight ** 2 / count for count, weight in groups)

    def error(self, truth, edges=None):
        """How far from `truth` the weight of the samples that fall on something may be.

        A sample weighs what came since the one before, so only one that spans an edge, where the
        program enters or leaves the thing, can be wrong. Without `edges`, any sample can.
        """
        share = min(truth / self.weight, 1)
        variance = self.count * share * (1 - share) if edges is None else edges / 4
        return (DEVIATIONS * math.sqrt(variance) + 1) * self.weight / self.count

    def about(self, truth, edges=None):
        """Equal to what these samples may make of `truth`, which never includes nothing."""
        error = self.error(truth, edges)
        assert error < truth, f"{self.count:.0f} samples are too few to tell {truth} from 0"
        return pytest.approx(truth, abs=error)


def cpu_samples(report):
    return Samples((row["count"], row["cpu_ns"]) for row in report["samples"] if not row["io_ns"])


def io_samples(report, *paths):
    """On those files, or on all."""
    return Samples((row["count"], row["io_ns"]) for row in report["samples"]
                   if not paths or row["path"] in map(str, paths))


def assert_accounted_for(report, unknown=0.02):
    """Each thread's causes add up to its lifetime, and at most that share of all is unknown."""
    for thread in report["threads"]:
        assert sum(part["time_ns"] for part in thread["causes"]) == thread["thread_ns"]
    causes = report["totals"]["causes"]
    assert sum(causes.values()) == report["totals"]["thread_ns"]
    assert causes["unknown_ns"] <= unknown * report["totals"]["thread_ns"], causes
