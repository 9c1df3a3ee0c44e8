"""A diff tells a change from noise, and matches paths whose names were made up."""
import json
import random

import pytest
from exports import output
from harness import AIS_STATS, PYTHON, run
from saved_profile import MS, Signed, io, sleeper, timed

QUIET = "No file, function or wait changed by more than the noise."
TICK_MS = 4


@pytest.fixture
def diff(tmp_path):
    def compare(before, after, *options):
        paths = before.save(tmp_path / "before.rprof"), after.save(tmp_path / "after.rprof")
        return output(*options, "--diff", *paths).decode()
    return compare


def changed(diff, before, after, table, key):
    return [row[key] for row in json.loads(diff(before, after, "--format", "json"))[table]
            if not row["noise"]]


def sampled(ticks_by_function):
    ticks = sum(ticks_by_function.values())
    cpu_ms = ticks * TICK_MS
    profile = timed(cpu_ms, elapsed_ms=cpu_ms, sampled_cpu_ns=cpu_ms * MS)
    profile.tables["processes"][0]["samples"] = ticks
    for name, count in ticks_by_function.items():
        profile.sample(name, cpu_ms=count * TICK_MS)
    return profile


def drawn(seed, weights, ticks=500):
    names = random.Random(seed).choices(list(weights), list(weights.values()), k=ticks)
    return sampled({name: names.count(name) for name in weights})


def test_two_draws_from_one_program_differ_by_noise_and_a_doubled_function_does_not(diff):
    weights = {"parse": 40, "hash": 25, "sort": 20, **{f"minor{i}": 1 for i in range(15)}}
    for seed in range(0, 20, 2):
        sides = drawn(seed, weights), drawn(seed + 1, weights)
        assert changed(diff, *sides, "functions", "name") == []
    slower = drawn(1, {**weights, "sort": 40}, ticks=600)
    assert changed(diff, drawn(0, weights), slower, "functions", "name") == ["sort"]


def test_more_samples_show_a_smaller_change(diff):
    few, many = ([sampled({"parse": 100 * scale, "sort": sort * scale}) for sort in (100, 120)]
                 for scale in (1, 100))
    assert changed(diff, *few, "functions", "name") == []
    assert changed(diff, *many, "functions", "name") == ["sort"]


def test_the_text_shows_noise_only_when_asked(diff):
    sides = sampled({"parse": 100, "sort": 100}), sampled({"parse": 106, "sort": 94})
    assert "parse" not in diff(*sides) and QUIET in diff(*sides)
    assert {line.split()[-1] for line in diff(*sides, "--top", 5).splitlines()
            if "parse" in line} == {"noise"}


def listening(nap_ms):
    """Threads are blocked on a pipe and at a listener for as long as the job sleeps."""
    profile = sleeper(nap_ms)
    pipe = profile.file("[pipe]", moved=0, time_ns=nap_ms * MS, kind=4)
    profile.sample("read_control", io_ms=nap_ms, file=pipe)
    profile.tables["samples"][-1]["side_thread"] = 1
    profile.wait("listen", cause="peer", ms=nap_ms, object="clients of :80", side_thread=1)
    profile.add("peers", address="clients of :80", outbound=0, wait_ns=nap_ms * MS, **io("read"))
    profile.wait("main", "step", cause="run-queue", ms=nap_ms // 10, estimated=1)
    return profile


def test_idle_threads_and_the_run_queue_are_no_change(diff):
    text = diff(listening(400), listening(2000))
    assert "nap" in text
    for name in "[pipe]", "read_control", "listen", "clients", "pool", "heartbeat", "step":
        assert name not in text


def with_files(paths, ops):
    profile = timed(100)
    for path in paths:
        profile.file(path, ops=ops)
    return profile


def test_a_count_is_never_noise(diff):
    assert changed(diff, with_files(["/a"], 10), with_files(["/a"], 11), "files", "path") == ["/a"]


@pytest.mark.parametrize("before, after, rows", [
    ("/tmp/tmpa81k2x/in /tmp/tmpa81k2x/out", "/tmp/tmp0zq7cc/in /tmp/tmp0zq7cc/out",
     "/tmp/*/in /tmp/*/out"),
    ("/var/tmp/ci/run-9/a/x/f", "/var/tmp/ci/run-10/a/y/f", "/var/tmp/ci/*/a/*/f"),
    ("/scratch/tmp.Ab3dE9xQ1z/f", "/scratch/tmp.77kLm2PqRs/f", "/scratch/*/f"),
    ("/dev/shm/w1/f /dev/shm/w2/f", "/dev/shm/w3/f", "/dev/shm/*/f"),
    ("/tmp/ccA1b2C3.s /proc/41/maps", "/tmp/ccZ9y8X7.s /proc/97/maps",
     "/tmp/????????.s /proc/*/maps"),
    ("/tmp/cache/f /tmp/one/f", "/tmp/cache/f /tmp/two/f", "/tmp/cache/f /tmp/*/f"),
    # These are different files.
    ("/data/v1/f", "/data/v2/f", "-/data/v1/f +/data/v2/f"),
    ("/tmp/one/input1", "/tmp/two/input2", "-/tmp/one/input1 +/tmp/two/input2"),
    ("/tmp/a.csv", "/tmp/b.csv", "-/tmp/a.csv +/tmp/b.csv"),
    ("/tmp/ /tmp//f", "/tmp/x/", "-/tmp/ -/tmp//f +/tmp/x/"),
])
def test_made_up_names_are_matched(diff, before, after, rows):
    sides = with_files(before.split(), 10), with_files(after.split(), 50)
    files = json.loads(diff(*sides, "--format", "json"))["files"]
    signs = {"kept": "", "added": "+", "removed": "-"}
    assert sorted(signs[row["status"]] + row["path"] for row in files) == sorted(rows.split())
    assert sum(row["before"]["read"]["bytes"] for row in files if row["before"]) == (
        len(before.split()) << 20)


def test_two_real_runs_in_temporary_directories(tmp_path):
    script = """if True:
        import sys, tempfile
        with tempfile.TemporaryDirectory() as folder, open(folder + "/out", "wb", 0) as file:
            for _ in range(int(sys.argv[1])): file.write(b"x")"""
    for count in 10, 30:
        run(AIS_STATS, "-o", tmp_path / f"{count}.rprof", PYTHON, "-c", script, count, check=True)
    files = json.loads(output("--format", "json", "--diff", tmp_path / "10.rprof",
                              tmp_path / "30.rprof"))["files"]
    [row] = [row for row in files if row["path"].endswith("/out")]
    assert row["path"].endswith("/*/out") and row["delta"]["write"] == {"bytes": 20}


def test_a_run_that_failed_is_marked(diff):
    failed = timed(10, exit_code=Signed(3))
    assert diff(timed(900), failed).splitlines()[:2] == ["Before: app", "After:  app (exited 3)"]


JOB = """\
import sys, time
def hold(mebibytes): return [bytearray(1 << 20) for _ in range(mebibytes)]
def same(): return [bytearray(1 << 20) for _ in range(16)]
def nap(seconds): time.sleep(seconds)
kept = same(), hold(int(sys.argv[1]))
nap(float(sys.argv[2]))
"""


def test_the_line_that_took_the_time_and_the_one_that_holds_the_memory(tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    paths = tmp_path / "before.rprof", tmp_path / "after.rprof"
    for path, arguments in zip(paths, [(8, 0.05), (72, 1)]):
        run(AIS_STATS, "-o", path, PYTHON, tmp_path / "job.py", *arguments, check=True)
    changes = json.loads(output("--format", "json", "--diff", *paths))

    [nap] = [row for row in changes["critical_path"] if row["cause"] == "sleep"]
    assert (nap["function"], nap["noise"]) == ("nap", False)
    heap = {row["function"].split(".")[0]: row["delta"]["peak_bytes"]
            for row in changes["memory_lines"] if not row["noise"]}
    assert heap["hold"] == pytest.approx(64 << 20, rel=0.1) and "same" not in heap
