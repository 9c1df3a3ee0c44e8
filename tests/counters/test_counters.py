"""The program's own counters, gauges, histograms and phases."""
import base64
import gzip
import json

import pytest

from harness import AIS_STATS, BUILD, PYTHON, SOURCE, built, need, report, run

METRICS = built("counters/metrics")


def named(profile, table):
    return {row["name"]: row for row in profile[table]}


def test_each_sort():
    profile = report(METRICS, "each-sort")
    assert profile["counters"] == [{"name": "items", "value": 4321}]
    gauge, = profile["gauges"]
    assert (gauge["name"], gauge["value"], gauge["min"], gauge["max"]) == ("depth", -1, -5, 77)
    histogram, = profile["histograms"]
    assert (histogram["sum"], histogram["values"]["count"]) == (500_500_000, 1000)
    assert histogram["values"]["p50"] == pytest.approx(500_000, rel=0.125)
    assert histogram["values"]["p99"] == pytest.approx(990_000, rel=0.125)


def test_without_the_agent_nothing_happens(segments):
    result = run(METRICS, "each-sort")
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert not any(segments.iterdir())


def test_threads_lose_nothing():
    profile = report(METRICS, "threads")
    assert profile["counters"][0]["value"] == 24 * 300_000
    assert profile["histograms"][0]["values"]["buckets"] == [[5, 24 * 100_000]]
    gauge, = profile["gauges"]
    assert (gauge["value"], gauge["min"]) == (0, 0) and 1 <= gauge["max"] <= 8


def test_signal_handlers_lose_nothing():
    profile = report(METRICS, "signals")
    assert profile["counters"][0]["value"] == int(profile.result.stdout)


def test_fork_kill_and_exec():
    profile = report(METRICS, "family")
    assert profile["counters"][0]["value"] == 100_000 + 1 + 4321
    assert sorted((row["value"], row["max"]) for row in profile["gauges"]) == [(-1, 77), (2, 2)]
    spans = named(profile, "phase_spans")
    assert spans["forking"]["start_ns"] < spans["forking"]["end_ns"] <= spans["setup"]["start_ns"]
    assert "phase-unpaired" not in profile.ids("gaps")


def test_phases(tmp_path):
    profile = report(METRICS, "phases", cwd=tmp_path, status=137)
    time_ns, cpu_around_ns, cpu_within_ns = map(int, profile.result.stdout.split())
    phases = named(profile, "phases")
    assert {name: (row["count"], row["write_bytes"]) for name, row in phases.items()} == {
        "outer": (1, 90), "inner": (3, 60), "last": (1, 10)}
    assert 150_000_000 * 0.95 <= phases["outer"]["time_ns"] <= time_ns
    assert cpu_within_ns <= phases["outer"]["cpu_ns"] <= cpu_around_ns
    assert sum(span["end_ns"] - span["start_ns"] for span in profile["phase_spans"]
               if span["name"] == "inner") == phases["inner"]["time_ns"]


def test_misuse_is_a_gap():
    profile = report(METRICS, "misuse")
    assert {"metric-refused", "phase-unpaired", "phase-spans"} <= profile.ids("gaps")
    assert len(profile["counters"]) == 1024 - 2  # two of the names are phases
    assert (named(profile, "phases")["step"]["count"], len(profile["phase_spans"])) == (1000, 256)
    assert b'=odd "<b>\n\033[2J\xff' in [
        base64.b64decode(row["name_base64"]) for row in profile["counters"] if "name_base64" in row]
    assert b"\033" not in run(AIS_STATS, METRICS, "misuse").stdout


@pytest.mark.parametrize("name", ["text", "json", "csv", "html", "pprof", "trace", "prometheus"])
def test_they_appear_in_a_format_after_saving(name, tmp_path):
    run(AIS_STATS, "-o", tmp_path / "run.rprof", METRICS, "each-sort", check=True)
    output = run(AIS_STATS, "--format", name, "--read", tmp_path / "run.rprof", check=True).stdout
    output = gzip.decompress(output) if name == "pprof" else output
    for word in b"items", b"depth", b"sizes", b"setup", b"4,321" if name == "text" else b"4321":
        assert word in output


def test_a_phase_is_a_bar_in_the_trace():
    trace = json.loads(run(AIS_STATS, "--format", "trace", METRICS, "each-sort").stdout)
    assert [event["ph"] for event in trace["traceEvents"] if event["name"] == "setup"] == ["X"]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-std=c89"), ("gcc", "-fno-pic -no-pie"), ("gcc", "-no-pie"), ("gcc", "-O2 -flto"),
    ("g++", "-xc++ -std=c++11"), ("clang", "-O2"), ("clang", "-fno-pic -no-pie")])
def test_the_header_binds_however_the_program_is_built(compiler, flags, tmp_path):
    source = """#include <ais-stats/instrument.h>
static struct ais_metric metric = AIS_METRIC("bound");
int main(void) { ais_counter_add(&metric, 5); return 0; }
"""
    compiled = run(need(compiler), "-xc", *flags.split(), "-pedantic", "-Wall", "-Wextra",
                   "-Werror", f"-I{SOURCE}/agent/include", "-o", tmp_path / "program", "-",
                   input=source, text=True)
    assert compiled.returncode == 0, compiled.stderr
    assert run(tmp_path / "program").returncode == 0
    assert report(tmp_path / "program")["counters"] == [{"name": "bound", "value": 5}]


def test_python_marks_a_phase_through_ctypes():
    profile = report(PYTHON, "-c", """import ctypes
agent = ctypes.CDLL(None)
agent.ais_agent_phase_begin(b"epoch")
agent.ais_agent_phase_end(b"epoch")""")
    assert named(profile, "phases")["epoch"]["count"] == 1


def test_the_example_counts_words(tmp_path):
    (tmp_path / "text").write_text("one three seven\n" * 100)
    profile = report(BUILD / "examples/counters/word-lengths", tmp_path / "text")
    assert (profile["counters"][0]["value"], profile["histograms"][0]["sum"]) == (300, 1300)
    assert profile["phases"][0]["read_bytes"] == 1600
