"""What a report on the specimen must say, by the specimen's own counts."""
import gzip
import json
from pathlib import Path

from specimens import GOLDEN, HOME

RELEASES = sorted(GOLDEN.iterdir())


def golden_file(release, kind, folder):
    if kind == "profile":
        return release / "profile.rprof"
    (folder / "segment").write_bytes(gzip.decompress((release / "segment.gz").read_bytes()))
    return folder / "segment"


def moved(io):
    return [io["ops"], io["bytes"]]


def only(rows):
    (row,) = rows
    return row


def check_native_part(report, own, folder):
    table = report.file(folder / "table")
    assert moved(table["write"]) == own["written"] and moved(table["read"]) == own["read"]
    assert table["metadata"]["sync"]["ops"] == 1
    assert moved(report.file(folder / 'log "1"\n\ufffd')["write"]) == own["logged"]
    assert moved(report.file(folder / "ring")["read"]) == own["from_ring"]
    failure = only(report.file(folder / "missing")["failures"])
    assert (failure["op"], failure["error"], failure["count"]) == ("stat", "ENOENT", own["misses"])
    assert str(folder / "table") in [mapping["path"] for mapping in report["mappings"]]
    assert moved(only(t for t in report["threads"] if t["name"] == "reader")["read"]) == own["read"]

    assert only(report["counters"])["value"] == own["written"][0]
    assert only(report["gauges"])["value"] == own["depth"]
    assert only(report["histograms"])["sum"] == own["written"][1] + own["read"][1]
    assert only(report["phases"])["write_bytes"] == own["written"][1] + own["logged"][1]


def check_stacks(report, own):
    """Where the specimen itself can be read, or has been."""
    burn = report.function("burn")
    assert burn["source"].endswith("specimen.c")
    assert 0.6 < burn["total_cpu_ns"] / own["burnt_ns"] < 1.4
    assert report.function("main")["total_cpu_ns"] >= burn["total_cpu_ns"]


def check_gpu_part(report, answers):
    def answer(command):
        return only(value for line, value in answers.items() if line.startswith(command))

    gpu, work = only(report["gpus"]), answer("dispatch")
    kernel = only(gpu["kernels"])
    assert (kernel["name"], kernel["dispatches"], kernel["time_ns"], kernel["samples"]) == (
        "saxpy", work["dispatches"], work["ran_ns"], work["samples"])
    assert only(kernel["lines"])["source"] == f"{HOME}/kernels.cl"
    *_, size, copies = only(line for line in answers if line.startswith("copy")).split()
    assert only(gpu["copies"])["bytes"] == int(size) * int(copies)
    assert len(report["gpu_spans"]) == work["dispatches"] + int(copies)
    assert only(report["gpu_libraries"])["name"] == "hipFile"
    assert only(only(report["gpu_routes"])["files"])["bytes"] == answer("direct")["bytes"]


def check_golden(report, release):
    own = json.loads((release / "counts.json").read_text())
    check_native_part(report, own, Path(HOME))
    check_gpu_part(report, own["gpu"])
    process, queue = report["processes"][0], only(report["queues"])
    assert (process["host"], process["pid"], process["exit_code"]) == ("specimen", own["pid"], 0)
    assert [queue["completed"], queue["bytes"]] == own["from_ring"]
    assert report.function("simmer")["source"].endswith("part.py")
    assert sum(sample["cpu_ns"] for sample in report["samples"]) > own["burnt_ns"]
    written = max(point["write_bytes"] for point in report["timeline"])
    assert written == own["written"][1] + own["logged"][1]
    assert "bad-setting" in report.ids("gaps")
    touched = only(report["mappings"])["touched_bytes"]
    if release.name.startswith("segment-1.0-"):
        assert touched is None and "mapped-file" in report.ids("gaps")
        assert report["totals"]["causes"]["sleep_ns"] is None
    else:
        assert touched == 0 and report["totals"]["causes"]["sleep_ns"] > 0
    assert "unreadable-input" not in report.ids("gaps")
