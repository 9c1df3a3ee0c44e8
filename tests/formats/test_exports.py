"""Each export, read by the program that it is for."""
import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from exports import export, output
from harness import AIS_STATS, need, run
from saved_profile import AWKWARD_NAMES, Profile, add_extras, awkward, loader

EVERY_AWKWARD_NAME = b" ".join(AWKWARD_NAMES)


def csv_rows(profile, folder):
    lines = list(csv.reader(io.StringIO(export(profile, folder, "csv").decode(), ""), strict=True))
    assert {len(line) for line in lines} == {len(set(lines[0]))}
    return [dict(zip(lines[0], line)) for line in lines[1:]]


def test_csv_is_one_rectangle_of_every_table(tmp_path):
    rows = {row["table"]: row for row in csv_rows(add_extras(loader()), tmp_path)}
    assert (rows["files"]["path"], rows["files"]["read_bytes"]) == ("/data/shard.tar", "10485760")
    assert rows["totals"]["elapsed_ns"] == "1000000000"
    assert rows["distributions"]["latency_ns_p50"] == "4096"
    assert (rows["counters"]["value"], rows["gauges"]["value"]) == ("123456", "-1")
    assert rows["gpu_kernels"]["dispatches"] == "7"
    assert rows["gaps"]["id"] == "mapped-file"
    assert rows["processes"]["signal"] == ""


@pytest.mark.parametrize(
    "name, cell",
    [
        (b'a,"b"\nc', 'a,"b"\nc'),
        (b"=1+2", "'=1+2"),
        (b" @SUM(A1)", "' @SUM(A1)"),
        (b"-bash", "'-bash"),
        (b"\t+1\r\xff", "'\\x09+1\\x0d\\xff"),
    ],
)
def test_csv_cells_stay_text(tmp_path, name, cell):
    rows = {row["table"]: row for row in csv_rows(awkward(name), tmp_path)}
    assert rows["processes"]["command"] == rows["counters"]["name"] == cell


def test_sqlite_imports_the_csv(tmp_path):
    (tmp_path / "run.csv").write_bytes(export(awkward(EVERY_AWKWARD_NAME), tmp_path, "csv"))
    query = "select sum(read_bytes) from run where \"table\" = 'files'"
    result = run(need("sqlite3"), ":memory:", ".import --csv run.csv run", query, cwd=tmp_path)
    assert (result.stdout, result.stderr) == (b"1048576\n", b"")


def folded(profile, folder):
    lines = export(profile, folder, "folded").decode().splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def test_folded_stacks_count_cpu_inside_a_call_once(tmp_path):
    assert folded(add_extras(loader()), tmp_path) == {
        "app;main": 100_000,
        "app;main;decode": 600_000,
        "app;main;load;[read];/data/shard.tar": 300_000,
        "[gpu];resnet;resnet": 70_000,
        "[gap] mapped-file: reads of a mapping are not counted": 0,
    }


def test_flamegraph_pl_draws_the_folded_stacks(tmp_path):
    script = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
    if not script.exists():
        pytest.skip("flamegraph.pl, from libdevel-nytprof-perl, is not installed")
    result = run("perl", script, input=export(loader(), tmp_path, "folded"))
    assert (result.returncode, result.stderr) == (0, b"")
    assert re.search(rb"decode \(600,000 samples, 60.00%\)", result.stdout)
    assert re.search(rb"/data/shard.tar \(300,000 samples, 30.00%\)", result.stdout)


def test_no_name_adds_a_frame_or_a_line(tmp_path):
    stacks = folded(awkward(EVERY_AWKWARD_NAME), tmp_path)
    assert [stack.count(";") for stack in stacks] == [5, 2, 0]


@pytest.fixture
def pprof(tmp_path):
    def show(profile, *options):
        (tmp_path / "run.pb.gz").write_bytes(export(profile, tmp_path, "pprof"))
        result = run(need("go"), "tool", "pprof", *options, tmp_path / "run.pb.gz", text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return show


def top(listing):
    """Each function's own and total milliseconds."""
    rows = re.findall(r"^ *(\d+)(?:ms)? +\S+% +\S+% +(\d+)ms +\S+% +(.+)$", listing, re.M)
    return {name: (int(own), int(total)) for own, total, name in rows}


def test_pprof_has_cpu_io_and_gpu_time(pprof):
    profile = add_extras(loader())
    cpu = pprof(profile, "-top", "-unit=ms")
    assert top(cpu) == {"decode": (600, 600), "load": (100, 100), "main": (100, 800)}
    assert "Type: cpu" in cpu and "mapped-file" in cpu
    waits = top(pprof(profile, "-top", "-unit=ms", "-lines", "-sample_index=io"))
    assert waits == {"load /src/app.c:20": (300, 300), "main /src/app.c:10": (0, 300)}
    assert top(pprof(profile, "-top", "-unit=ms", "-sample_index=gpu")) == {"resnet": (70, 70)}
    assert "/data/shard.tar" in pprof(profile, "-tags", "-sample_index=io")
    assert "counters: name=resnet value=123456" in pprof(profile, "-comments")


def test_pprof_takes_any_name_and_no_samples(pprof):
    raw = pprof(awkward(EVERY_AWKWARD_NAME), "-raw")
    assert "two words" in raw and "\x1b" not in raw
    assert "cpu/nanoseconds[dflt] io/nanoseconds\n" in pprof(Profile(), "-raw")


def test_the_trace_places_everything_in_time(tmp_path):
    events = json.loads(export(add_extras(loader()), tmp_path, "trace"))["traceEvents"]
    bars = {it["cat"]: (it["pid"], it["ts"], it["dur"]) for it in events if it["ph"] == "X"}
    assert bars == {
        "processes": (4242, 0, 1_000_000),
        "gpu_spans": (4242, 100_000, 70_000),
        "phase_spans": (4242, 100_000, 200_000),
    }
    rates = [(it["ts"], it["args"]["value"]) for it in events if it["name"] == "read_bytes/s"]
    assert rates == [(0, 4 << 20), (500_000, 16 << 20), (1_000_000, 0)]
    notes = {it["name"]: it["args"] for it in events if it["ph"] == "i"}
    assert notes["counters: resnet"]["value"] == 123456
    assert "gaps: mapped-file" in notes


def test_the_trace_keeps_equal_pids_of_two_hosts_apart(tmp_path):
    first = Profile(host="a").save(tmp_path / "a.rprof")
    second = Profile(host="b").save(tmp_path / "b.rprof")
    events = json.loads(output("--format", "trace", "--read", first, second))["traceEvents"]
    names = {it["pid"]: it["args"]["name"] for it in events if it["name"] == "process_name"}
    assert sorted(names.values()) == ["app, pid 4242 on a", "app, pid 4242 on b"]


def metrics(exposition):
    if shutil.which("promtool"):
        result = run("promtool", "check", "metrics", input=exposition)
        assert (result.returncode, result.stderr) == (0, b"")
    lines = [line for line in exposition.decode().splitlines() if not line.startswith("#")]
    samples = dict(line.rsplit(" ", 1) for line in lines)
    assert len(samples) == len(lines)
    return samples


def test_prometheus_has_base_units_and_exact_buckets(tmp_path):
    samples = metrics(export(add_extras(loader()), tmp_path, "prometheus"))
    latency = 'ais_distributions_latency_seconds_bucket{op="read",kind="file",le="%s"}'
    kernel = '{gpu_host="node1",gpu_pci_address="0000:c1:00.0",name="resnet"}'
    expected = {
        'ais_io_bytes_total{op="read"}': "10485760",
        "ais_cpu_seconds_total": "0.9",
        'ais_files_io_time_seconds_total{path="/data/shard.tar",op="read"}': "0.3",
        'ais_processes_state{host="node1",pid="4242",program="app",state="exited"}': "1",
        latency % "0.000004095": "0",
        latency % "0.000016383": "9",
        latency % "+Inf": "10",
        'ais_distributions_latency_seconds_sum{op="read",kind="file"}': "0.3",
        'ais_distributions_size_bytes_sum{op="read",kind="file"}': "10485760",
        'ais_gaps_total{id="mapped-file"}': "1",
        "ais_gpu_kernels_dispatches_total" + kernel: "7",
        'ais_counters_value_total{name="resnet"}': "123456",
        'ais_histograms_values_sum{name="resnet"}': "20",
    }
    assert {name: samples.get(name) for name in expected} == expected


def test_prometheus_series_are_bounded(tmp_path):
    profile = Profile()
    for number in range(2000):
        file = profile.file(f"/data/{number}", moved=1)
        profile.add("interfaces", file=file, interface=0, **{"read.bytes": 1})
    samples = metrics(export(profile, tmp_path, "prometheus"))
    assert len(samples) < 300
    assert samples['ais_rows_left_out{table="files"}'] == "1980"
    assert samples['ais_interfaces_io_bytes_total{interface="posix",op="read"}'] == "2000"


def test_prometheus_leaves_out_what_is_unknown(tmp_path):
    samples = metrics(export(Profile(outside=1), tmp_path, "prometheus"))
    assert "ais_cpu_seconds_total" in samples
    assert not [name for name in samples if "io_bytes" in name]


def test_promtool_accepts_any_name_and_a_real_run(tmp_path):
    need("promtool")
    assert metrics(export(awkward(EVERY_AWKWARD_NAME * 20), tmp_path, "prometheus"))
    (tmp_path / "input").write_bytes(bytes(100_000))
    run(AIS_STATS, "-o", "run.prom", "sh", "-c", "gzip < input | wc; cat missing", cwd=tmp_path)
    samples = metrics((tmp_path / "run.prom").read_bytes())
    assert samples[f'ais_files_io_bytes_total{{path="{tmp_path}/input",op="read"}}'] == "100000"
    assert int(samples['ais_failures_total{op="open",error="ENOENT"}']) >= 1
