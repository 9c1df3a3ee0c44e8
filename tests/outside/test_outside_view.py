"""Processes that have no agent."""
import json
import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

import harness
from sampled import cpu_samples, statistical

MIB = 1 << 20
PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").write_bytes(bytes(3 * MIB))
    return tmp_path / "data"


def built(name):
    path = harness.built(name)
    return path if path.exists() else pytest.skip(f"{name} was not built")


def open_file(report, path):
    (row,) = [row for row in report["open_files"] if row["path"] == str(path)]
    return row


def need_samples(report):
    if "outside-sampling-refused" in report.ids("gaps"):
        pytest.skip("perf_event_open is not allowed here")


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_an_instant_look_gives_counters_and_positions(start, data):
    program = start(built("outside/sequential_reader"), data, **PIPES)
    program.stdout.readline()
    report = harness.report("-p", program.pid, "-i")
    rchar = int(re.search(r"rchar: (\d+)", Path(f"/proc/{program.pid}/io").read_text())[1])

    (process,) = report["processes"]
    assert process["outside"] and process["read"]["bytes"] is None
    assert process["usage"]["syscall_read_bytes"] == rchar
    row = open_file(report, data)
    assert (row["fd"], row["kind"], row["position"], row["size"]) == (3, "file", MIB, 3 * MIB)
    assert row["readable"] and not row["writable"] and not row["closed"]
    assert "outside-view" in report.ids("gaps")


@statistical
def test_a_static_program_is_sampled_in_its_later_threads(start, data, tmp_path):
    output = tmp_path / "report.json"
    launcher = start(harness.AIS_STATS, "-o", output, built("outside/sequential_reader_static"),
                     data, **PIPES)
    for seconds in 0.5, 1:
        pid = int(launcher.stdout.readline())
        harness.wait_until(lambda: cpu_seconds(pid) > seconds, 100)
        launcher.stdin.write(b"x")
    assert launcher.wait() == 0

    report = harness.Report(json.loads(output.read_text()))
    assert {"static-binary", "outside-view"} <= report.ids("gaps")
    assert open_file(report, data)["position"] == 2 * MIB
    assert MIB <= open_file(report, data)["advanced"] <= 2 * MIB
    need_samples(report)
    major, minor = (report.function(name)["total_cpu_ns"] for name in ("major", "minor"))
    assert major == cpu_samples(report).about(0.75 * (major + minor))
    assert major + minor > 0.6 * report["totals"]["cpu_ns"]
    assert report.function("spin")["source"].endswith("sequential_reader.c")


@statistical
def test_duration_samples_a_running_process(start, data):
    program = start(built("outside/sequential_reader"), data, **PIPES)
    program.stdout.readline()
    report = harness.report("-p", program.pid, "--duration", "1s")
    need_samples(report)
    spent = cpu_samples(report).about(0.75 * report["totals"]["cpu_ns"])
    assert report.function("major")["total_cpu_ns"] == spent
    assert open_file(report, data)["advanced"] == 0


def test_refused_sampling_is_named_and_the_rest_reported(start, data):
    program = start(built("outside/sequential_reader"), data, **PIPES)
    program.stdout.readline()
    result = harness.run(built("async/refuse"), PERF_EVENT_OPEN, harness.AIS_STATS, "--format",
                         "json", "-p", program.pid, "--duration", "100ms")
    report = harness.Report(json.loads(result.stdout))
    assert "outside-sampling-refused" in report.ids("gaps")
    assert open_file(report, data)["position"] == MIB


def test_a_go_program(data, tmp_path):
    environment = {**os.environ, "CGO_ENABLED": "0", "GOCACHE": str(tmp_path / "cache")}
    harness.run(harness.need("go"), "build", "-o", tmp_path / "reader",
                Path(__file__).with_name("reader.go"), env=environment, check=True)
    report = harness.report(tmp_path / "reader", data)
    assert report.result.stdout == b"%d\n" % (3 * MIB)
    assert {"static-binary", "outside-view"} <= report.ids("gaps")
    assert report["totals"]["usage"]["syscall_read_bytes"] == pytest.approx(3 * MIB, abs=16384)
    assert open_file(report, data)["position"] == 3 * MIB
    need_samples(report)
    assert report.function("main.churn")["total_cpu_ns"] > 0.5 * report["totals"]["cpu_ns"]


def test_a_ring_is_counted(start):
    program = start(built("async/uring_corners"), "waits", **PIPES)
    info = Path(f"/proc/{program.pid}/fdinfo/3")

    def has_submitted():
        if program.poll() is not None:
            pytest.skip("io_uring is not allowed here")
        try:
            text = info.read_text()
        except FileNotFoundError:  # before the ring, the loader opens and closes that descriptor
            return False
        if "SqThread" in text and "SqHead" not in text:
            pytest.skip("this kernel does not show a ring's counts")
        return "SqHead:\t1" in text

    harness.wait_until(has_submitted)
    (ring,) = harness.report("-p", program.pid, "-i")["queues"]
    assert (ring["interface"], ring["entries"], ring["unobserved"]) == ("io_uring", 16, 1)
    assert ring["bytes"] is None
