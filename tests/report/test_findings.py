"""Each rule, on a program that has the fault and on one that does not."""
import os
import subprocess

import pytest

from harness import AIS_STATS, built, preloaded, report, run, wait_until

HABITS = built("report/habits")

# The habit, its finding, the path to blame, the function to blame, and the evidence.
CASES = [
    ("small_reads", "small-io", "data", "small_reads", "32,768 reads"),
    ("small_writes", "small-io", "output", "small_writes", "64 B each"),
    ("small_files", "many-small-files", "set/", "small_files", "2,000 files"),
    ("reread", "repeated-reads", "data", "reread", "8 times"),
    ("sync_writes", "sync-per-write", "output", "sync_writes", "synced 200 times"),
    ("random_reads", "random-access", "data", "random_reads", "4,096 reads"),
    ("direct_reads", "misaligned-direct-io", "data", "direct_reads", "128"),
    ("failed_lookups", "failed-lookups", "set/", "failed_lookups", "10,000 opens and stats"),
    ("queue", "queue-depth-1", "data", "queue", "1,024 requests"),
    ("uneven_processes", "straggler", None, "work", "Worker"),
    ("uneven_threads", "straggler", None, "work", "Thread"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("habits")
    with open(folder / "data", "wb") as data:
        data.write(os.urandom(16 << 20))
        os.fsync(data.fileno())
    for number in range(2000):
        (folder / f"set/{number % 20}").mkdir(parents=True, exist_ok=True)
        (folder / f"set/{number % 20}/{number}").write_bytes(bytes(3000))
    return folder


def findings_of(habit, manner, folder):
    result = report(HABITS, habit, manner, folder, status=None)
    if result.result.returncode == 77:
        pytest.skip(f"this kernel or file system does not allow {habit}")
    assert result.result.returncode == 0, result.result.stderr
    return result["findings"]


@pytest.mark.parametrize("habit, name, path, function, evidence", CASES)
def test_a_fault_is_found_with_its_evidence(folder, habit, name, path, function, evidence):
    findings = findings_of(habit, "bad", folder)
    found = next(finding for finding in findings if finding["id"] == name)

    assert evidence in found["message"]
    assert found["remedy"]
    assert path is None or found["path"] == f"{folder}/{path}"
    assert found["function"] == function
    assert found["source"].endswith("habits.c") and found["line"] > 0


@pytest.mark.parametrize("habit", [case[0] for case in CASES])
def test_a_healthy_run_has_none(folder, habit):
    assert findings_of(habit, "good", folder) == []


def test_findings_lead_the_report_by_the_time_at_stake(folder):
    script = f"{HABITS} small_writes bad {folder}; {HABITS} small_reads bad {folder}"
    saved = folder / "run.rprof"
    findings = report("-o", saved, "sh", "-c", script)["findings"]
    text = run(AIS_STATS, "--read", saved, text=True).stdout

    assert len(findings) >= 2
    assert findings == sorted(findings, key=lambda finding: -finding["time_ns"])
    places = [text.index(finding["message"]) for finding in findings]
    assert places == sorted(places) and places[-1] < text.index("\nI/O")


@pytest.mark.parametrize("manner, expected", [("bad", {"stuck-call"}), ("good", set())])
def test_a_wait_is_stuck_only_if_nothing_else_moves(start, folder, manner, expected):
    process = start(HABITS, "wait_for_input", manner, folder, env=preloaded(),
                    stdin=subprocess.PIPE)

    def after_a_long_wait():
        now = report("-p", process.pid, "-i")
        return any(call["elapsed_ns"] > 1.5e9 for call in now["in_flight"]) and now

    assert wait_until(after_a_long_wait).ids("findings") == expected
