"""Bytes and operations equal fio's own JSON."""
import json

import pytest

import harness
from ledgers import measure, workload

FILES = 3


def run_fio(folder, engine, *options, **settings):
    """Returns the report, and fio's results for the job on each file."""
    fio = [harness.need("fio"), "--output-format=json", "--output=fio.json", f"--ioengine={engine}",
           "--rw=randrw", "--rwmixread=70", "--bsrange=4k-16k", "--iodepth=32", "--size=8m",
           *options]
    for job in range(FILES):
        (folder / f"data{job}").write_bytes(bytes(8 << 20))
        fio += [f"--name=job{job}", f"--filename=data{job}"]
    if engine == "io_uring":
        measure(folder, workload("uring_modes"), "vectored")  # skips where there is no io_uring
    report = measure(folder, *fio, **settings)
    return report, json.loads((folder / "fio.json").read_text())["jobs"]


@pytest.mark.parametrize("engine, options", [
    ("psync", []),
    ("pvsync2", []),
    ("posixaio", []),
    ("libaio", []),
    ("libaio", ["--userspace_reap", "--iodepth_batch_complete_min=0"]),
    ("io_uring", []),
    ("io_uring", ["--thread", "--iodepth_batch_submit=8", "--iodepth_batch_complete_max=8"]),
    ("io_uring", ["--registerfiles", "--nonvectored=0"]),
])
def test_every_file_equals_fios_count(tmp_path, engine, options):
    report, jobs = run_fio(tmp_path, engine, *options)
    for number, job in enumerate(jobs):
        row = report.file(tmp_path / f"data{number}")
        assert not row.get("estimated")
        for op in "read", "write":
            assert (row[op]["ops"], row[op]["bytes"]) == (job[op]["total_ios"], job[op]["io_bytes"])
    assert not {gap for gap in report.ids("gaps") if gap.startswith(("ring", "async", "unseen"))}


@pytest.mark.parametrize("options, settings", [([], {"AIS_STATS_DEEP": "0"}),
                                               (["--sqthread_poll"], {})])
def test_operations_are_exact_where_no_call_is_seen(tmp_path, options, settings):
    report, jobs = run_fio(tmp_path, "io_uring", "--size=1m", *options, **settings)
    rows = [report.file(tmp_path / f"data{number}") for number in range(len(jobs))]
    ops = "read", "write"
    assert (sum(row[op]["ops"] for row in rows for op in ops) ==
            sum(job[op]["total_ios"] for job in jobs for op in ops))
    for row, job in zip(rows, jobs):
        exact = all((row[op]["ops"], row[op]["bytes"]) ==
                    (job[op]["total_ios"], job[op]["io_bytes"]) for op in ops)
        assert exact or (row["estimated"] and "ring-estimated" in report.ids("gaps"))


def test_an_estimate_gives_reads_and_writes_their_own_sizes(tmp_path):
    report, _ = run_fio(tmp_path, "io_uring", "--bsrange=4k-4k,64k-64k", "--io_size=64m",
                        AIS_STATS_DEEP="0")
    row = report.file(tmp_path / "data0")
    assert row["estimated"]
    assert row["read"]["bytes"] == row["read"]["ops"] * 4096
    assert row["write"]["bytes"] == row["write"]["ops"] * 65536


@pytest.mark.parametrize("engine", ["io_uring", "libaio", "posixaio"])
def test_a_wait_for_several_files_is_sampled_on_them(tmp_path, engine):
    for name in "xy":
        (tmp_path / name).write_bytes(bytes(1 << 20))
    measure(tmp_path, workload("uring_modes"), "vectored")
    report = measure(tmp_path, harness.need("fio"), "--name=job", "--filename=x:y", "--size=2m",
                     "--io_size=200m", "--iodepth=8", "--iodepth_batch=8", f"--ioengine={engine}")
    paths = {row["path"] for row in report["samples"] if row["op"] == "wait"}
    assert paths - {None} and paths <= {None, str(tmp_path / "x"), str(tmp_path / "y")}
