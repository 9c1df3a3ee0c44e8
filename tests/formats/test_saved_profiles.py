"""Saving, loading, merging and comparing."""
import json
import resource

import pytest
from exports import as_json, output
from harness import AIS_STATS, report, run
from saved_profile import (MS, Histogram, Profile, Reference, Signed, io, loader, pack, table,
                           text, varint)


def test_a_real_run_reads_back_the_same(tmp_path):
    (tmp_path / "input").write_bytes(bytes(range(256)) * 40_000)
    live = report("-o", "run.rprof", "sh", "-c", "gzip -9 < input | sha256sum", cwd=tmp_path)
    assert live.file(tmp_path / "input")["read"]["bytes"] == 256 * 40_000
    assert report("--read", tmp_path / "run.rprof") == live
    assert report("--read", tmp_path / "run.rprof", tmp_path / "run.rprof") == live


def test_ranks_merge_with_their_imbalance(tmp_path):
    ranks = [
        loader(pid=100 + rank, rank=rank, elapsed_ms=ms).save(tmp_path / f"{rank}.rprof")
        for rank, ms in [(2, 1000), (0, 1000), (1, 4000)]
    ]
    merged = report("--read", *ranks)
    assert [row["pid"] for row in merged["processes"]] == [100, 101, 102]
    assert merged["totals"]["elapsed_ns"] == 4000 * MS
    assert merged.file("/data/shard.tar")["read"]["bytes"] == 30 << 20
    assert merged.function("main")["total_io_ns"] == 900 * MS
    elapsed = merged["imbalance"][0]
    assert [elapsed[key] for key in ("measure", "min", "mean", "max", "max_rank")] == [
        "elapsed_ns", 1000 * MS, 2000 * MS, 4000 * MS, 1
    ]


def test_tables_and_columns_of_a_later_release_are_skipped(tmp_path):
    news = {"n": 1, "s": Signed(-5), "t": "x", "h": Histogram(3, [1]), "r": Reference("moons", 1)}
    profile = loader()
    profile.tables["files"][0].update(news)
    (tmp_path / "later.rprof").write_bytes(pack(table("moons", [news]) + profile.body(), minor=7))
    assert report("--read", tmp_path / "later.rprof") == as_json(loader(), tmp_path)


def one_file(**columns):
    return pack(table("files", [{"path": "/a", **columns}]) + text(""))


def deep_stack():
    profile = Profile()
    profile.stack(*["f"] * 4097)
    return pack(profile.body())


FILES_HEAD = text("files") + varint(1) + text("path") + b"t"
REFUSALS = {
    "is cut short": pack(loader().body())[:-20],
    "checksum": pack(loader().body())[:-8] + bytes(8),
    "format version 2": pack(text(""), major=2),
    "bytes follow": pack(text("") + b"more"),
    "2 GiB": pack(FILES_HEAD + varint(10**9)),
    "length of a text": pack(FILES_HEAD + varint(1) + varint(1 << 40)),
    "number of columns": pack(text("moons") + varint(10**6)),
    "has no columns": pack(text("moons") + varint(0) + varint(10**7)),
    "4096 frames": deep_stack(),
    "a table twice": pack(2 * table("files", [{"path": "/a"}]) + text("")),
    "wrong type": one_file(size="large"),
    "too large for its column": one_file(flags=1 << 16),
    "value of 'kind'": one_file(kind=200),
    "holds a NUL": one_file(path=b"a\0b"),
    "not there": pack(table("frames", [{"caller": Reference("frames", 1)}]) + text("")),
    "histogram's length": pack(table("moons", [{"h": Histogram(495, [1, 1])}]) + text("")),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_file_gets_one_line_with_its_cause(tmp_path, cause):
    (tmp_path / "bad.rprof").write_bytes(REFUSALS[cause])
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    result = run(AIS_STATS, "--read", "bad.rprof", cwd=tmp_path, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert len(result.stderr.splitlines()) == 1
    assert "bad.rprof" in result.stderr and cause in result.stderr
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before < 1


def test_a_large_file_is_checked_before_it_is_loaded(tmp_path):
    """Loading would meet the first row's fault before the end of the file."""
    (tmp_path / "bad.rprof").write_bytes(
        pack(FILES_HEAD + varint(10**6) + text(b"a\0b") + text("/a") * 10**5)[:-20])
    assert "is cut short" in run(AIS_STATS, "--read", "bad.rprof", cwd=tmp_path, text=True).stderr


def test_a_large_file_loads_whole_after_that_check(tmp_path):
    profile = Profile()
    profile.file("/last")
    rows = 3 * 10**6
    unknown = text("moons") + varint(1) + text("mass") + b"u" + varint(rows) + bytes(rows)
    (tmp_path / "large.rprof").write_bytes(
        pack(unknown + unknown.replace(b"moons", b"rings") + profile.body()))
    loaded = json.loads(output("--format", "json", "--read", tmp_path / "large.rprof"))
    assert [row["path"] for row in loaded["files"]] == ["/last"]


@pytest.fixture
def fix(tmp_path):
    """Small reads of one file give way to large reads of another."""
    before = Profile(**io("read", 100_000, 6_400_000, 0, 800 * MS), storage_wait_ns=800 * MS)
    records = before.file("/data/a", 100_000, 6_400_000, 800 * MS)
    before.sample("main", "load", io_ms=800, file=records)
    after = Profile(elapsed_ms=250)
    after.sample("main", "load", io_ms=50, file=after.file("/data/b", 10, 6_400_000, 50 * MS))
    for profile in before, after:
        profile.file("/etc/same")
        profile.sample("main", "decode", cpu_ms=200)
    return before.save(tmp_path / "before.rprof"), after.save(tmp_path / "after.rprof")


def test_a_diff_lists_what_changed_and_nothing_else(fix):
    diff = json.loads(output("--format", "json", "--diff", *fix))
    assert diff["totals"]["delta"]["elapsed_ns"] == -750 * MS
    assert diff["totals"]["delta"]["read"] == {"ops": -99_990, "time_ns": -750 * MS}
    assert [(row["path"], row["status"]) for row in diff["files"]] == [
        ("/data/a", "removed"), ("/data/b", "added")
    ]
    assert [(row["path"], row["delta"]) for row in diff["directories"]] == [
        ("/data/", {"time_ns": -750 * MS, "ops": -99_990})
    ]
    assert [row["name"] for row in diff["functions"]] == ["load", "main"]
    assert ("small-io", "removed") in [(row["id"], row["status"]) for row in diff["findings"]]


def test_a_diff_for_a_person(fix):
    lines = [" ".join(line.split()) for line in output("--diff", *fix).decode().splitlines()]
    assert "elapsed 1.00 s 250 ms -750 ms 4x less" in lines
    assert "800 ms 50.0 ms -750 ms -99,990 /data/" in lines
    assert any(line.startswith("gone small-io: ") for line in lines)
    assert output("--diff", fix[0], fix[0]).endswith(b"Nothing changed.\n")


def test_a_diff_filters_before_it_groups(fix):
    options = "--format", "json", "--group-by", "dir", "--include", "b"
    directories = json.loads(output(*options, "--diff", *fix))["directories"]
    assert [(row["path"], row["status"]) for row in directories] == [("/data/", "added")]
