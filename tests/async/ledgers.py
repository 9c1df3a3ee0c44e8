"""Running the asynchronous workloads, and holding a report to their own count."""
import collections
import os

import pytest

import harness

UNSUPPORTED = 77
OUR_GAPS = ("ring", "async", "queue", "deep", "unseen")
FILE_BYTES = 64 * 4096 - 44


def workload(name):
    path = harness.built(f"async/{name}")
    return path if path.exists() else pytest.skip(f"{name} was not built: its library is missing")


def make_files(folder):
    for name in "ab":
        (folder / name).write_bytes(bytes(FILE_BYTES))


def measure(folder, *command, status=0, **settings):
    """The report of a command that is run in `folder`, on fresh files."""
    make_files(folder)
    report = harness.report(*command, cwd=folder, status=None, env={**os.environ, **settings})
    if report.result.returncode == UNSUPPORTED:
        pytest.skip("this kernel, or its seccomp filter, does not offer that")
    assert report.result.returncode == status, report.result.stderr
    return report


def ledger(report):
    """What the workload printed, as {(op, name): [ops, bytes, errors]}."""
    totals = collections.defaultdict(lambda: [0, 0, 0])
    for line in report.result.stdout.decode().splitlines():
        op, *counts, name = line.split()
        totals[op, name] = [a + int(b) for a, b in zip(totals[op, name], counts)]
    assert totals
    return totals


def assert_matches_ledger(report, folder):
    for (op, name), (ops, moved, errors) in ledger(report).items():
        row = report["totals"]["kinds"][name] if name == "socket" else report.file(folder / name)
        if op in ("read", "write"):
            counted = row[op]
            assert counted["bytes"] == moved, (op, name)
        else:
            counted = row["metadata"][op]
        assert (counted["ops"], counted["errors"]) == (ops, errors), (op, name)


def assert_exact(report, folder):
    assert_matches_ledger(report, folder)
    assert not any(row.get("estimated") for row in report["files"])
    assert not [gap for gap in report.ids("gaps") if gap.startswith(OUR_GAPS)]


def queue(report, interface):
    (row,) = [row for row in report["queues"] if row["interface"] == interface]
    return row


def gap_count(report, name):
    (row,) = [row for row in report["gaps"] if row["id"] == name]
    return row["count"]
