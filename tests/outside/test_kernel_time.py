"""The time that a process without the agent spends in the kernel."""
import json
from pathlib import Path

import pytest

import harness
from watching import close_to, ready, report_of, unprivileged, watch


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


def test_a_short_look_leaves_out_the_time_before_it(copier):
    harness.wait_until(lambda: int(Path(f"/proc/{copier.pid}/schedstat").read_text().split()[0])
                       > 0.5e9)
    report = harness.report("-p", copier.pid, "-i")
    (thread,) = report["threads"]
    assert thread["thread_ns"] > 0.05e9
    assert sum(row["cpu_ns"] for row in report["samples"]) < report["totals"]["cpu_ns"] - 0.4e9


def test_the_cpu_time_of_blocking_goes_to_the_call_that_blocked(start, tmp_path):
    source = """#include <stdio.h>
        #include <unistd.h>
        int main(void) { puts("ready"); fflush(stdout); for (;;) usleep(1); }"""
    harness.run(harness.need("gcc"), "-xc", "-", "-o", tmp_path / "dozer", input=source, text=True,
                check=True)
    program = ready(start, tmp_path / "dozer")
    reader = watch(start, program.pid)
    schedstat = Path(f"/proc/{program.pid}/schedstat")
    harness.wait_until(lambda: int(schedstat.read_text().split()[0]) > 0.3e9, seconds=120)
    report = report_of(reader)
    if {"outside-sampling-refused", "outside-kernel-unsampled"} & report.ids("gaps"):
        pytest.skip("perf_event_open is not allowed here")
    (thread,) = report["threads"]
    assert report.function("usleep")["total_cpu_ns"] == close_to(thread["cpu_ns"])
