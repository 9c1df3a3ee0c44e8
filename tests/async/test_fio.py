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
