"""The time that a process without the agent spends in the kernel."""
import json
import os
from pathlib import Path

import pytest

import harness

UNPRIVILEGED = ["--inh-caps=-all", "--bounding-set=-all"]


def unprivileged(*command):
    return [harness.need("setpriv"), *UNPRIVILEGED, *command] if os.geteuid() == 0 else command


@pytest.fixture
def copier(start):
    program = start(*unprivileged("dd", "if=/dev/zero", "of=/dev/null", "bs=1M"))
    harness.wait_until(lambda: Path(f"/proc/{program.pid}/comm").read_text() == "dd\n")
    return program


def look(*arguments):
    result = harness.run(*unprivileged(harness.AIS_STATS, "--format", "json", *arguments))
    return harness.Report(json.loads(result.stdout))


def test_it_has_a_row_and_a_gap_where_it_may_not_be_sampled(copier):
    report = look("-p", copier.pid, "--duration", "500ms")
    if (Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n"
            or "outside-sampling-refused" in report.ids("gaps")):
        pytest.skip("this kernel does not limit perf events to user mode")
    assert "outside-kernel-unsampled" in report.ids("gaps")
    assert report.function("[kernel]")["self_cpu_ns"] == pytest.approx(
        report["totals"]["usage"]["system_ns"], rel=0.1)


def test_an_instant_has_no_samples(copier):
    for _ in range(10):
        assert harness.report("-p", copier.pid, "-i")["totals"]["samples"] == 0
