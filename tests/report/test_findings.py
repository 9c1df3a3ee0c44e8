"""Each rule, on a program that has the fault and on one that does not."""
import os
import subprocess

import pytest

from harness import AIS_STATS, PYTHON, built, preloaded, report, run, wait_until
from saved_profile import CAUSES, MS, Histogram, Profile, Signed, io, timed

HABITS = built("report/habits")

# The habit, its finding, the path to blame, the function to blame, and the evidence.
CASES = [
    ("small_reads", "small-io", "data", "small_reads", "32,768 reads"),
    ("small_writes", "small-io", "output", "small_writes", "64 B each"),
    ("appending", "small-io", "log", "appending", "opened 16,384 times"),
    ("device_reads", "small-io", None, "device_reads", "131,072 reads from /dev/urandom"),
    ("pipe_writes", "small-io", None, "pipe_writes", "102,400 writes"),
    ("small_files", "many-small-files", "set/", "small_files", "2,000 files"),
    ("reread", "repeated-reads", "data", "reread", "64 times"),
    ("sync_writes", "sync-per-write", "output", "sync_writes", "synced 200 times"),
    ("random_reads", "random-access", "data", "random_reads", "65,536 reads"),
    ("direct_reads", "misaligned-direct-io", "data", "direct_reads", "2,048"),
    ("failed_lookups", "failed-lookups", "set/", "failed_lookups", "80,000 opens and stats"),
    ("polling", "repeated-stats", "data", "polling", "stat 80,000 times"),
    ("reopening", "repeated-reads", "set/0/0", "reopening", "20,000 times"),
    ("queue", "queue-depth-1", "data", "queue", "16,384 requests"),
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


@pytest.mark.parametrize("script", [
    "tar cf set.tar set", "grep -r needle set", "cp -r set copy; diff -r set copy; rm -r copy",
    "sha256sum set/*/*", "cat data; sha256sum data; cksum data", "dd if=data of=output bs=1M",
])
def test_ordinary_tools_are_healthy(folder, script):
    assert report("sh", "-c", f"({script}) > /dev/null; true", cwd=folder)["findings"] == []


def test_a_tool_does_not_excuse_the_program_after_it(folder):
    script = f"tar cf set.tar set; {HABITS} small_files bad {folder}"
    assert "many-small-files" in report("sh", "-c", script, cwd=folder).ids("findings")


def test_findings_lead_the_report_by_the_time_at_stake(folder):
    script = f"{HABITS} small_writes bad {folder}; {HABITS} small_reads bad {folder}"
    saved = folder / "run.rprof"
    findings = report("-o", saved, "sh", "-c", script)["findings"]
    text = run(AIS_STATS, "--read", saved, text=True).stdout

    assert len(findings) >= 2
    assert findings == sorted(findings, key=lambda finding: -finding["elapsed_ns"])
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
    assert report("-p", process.pid, "--duration", "1s").ids("findings") == expected


IDLE_SERVER = """
import os, select, socket, sys, threading
port = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(port.getsockname())
served = port.accept()[0]
threading.Thread(target=os.read, args=(os.pipe()[0], 1)).start()
threading.Thread(target=served.recv, args=(1,)).start()
exec(sys.argv[1])
"""


@pytest.mark.parametrize("main, stuck", [
    ("port.accept()", 0), ("threading.Event().wait()", 0), ("os.read(os.pipe()[0], 1)", 0),
    ("select.select([os.pipe()[0], os.pipe()[0]], [], [])", 0), ("client.recv(1)", 1)])
def test_an_idle_server_is_not_stuck(start, main, stuck):
    process = start(PYTHON, "-c", IDLE_SERVER, main, env=preloaded())

    def after_a_long_wait():
        now = report("-p", process.pid, "-i")
        waits = [row["elapsed_ns"] or 0 for row in now["blocked"]]
        return len(waits) == 3 and min(waits) > 1.5e9 and now

    found = [row for row in wait_until(after_a_long_wait)["findings"] if row["id"] == "stuck-call"]
    assert [row["message"].split()[1] for row in found] == [str(process.pid)] * stuck


def judged(folder, *profiles):
    """The findings, by id, of profiles whose times are made up and so free of noise."""
    paths = [profile.save(folder / f"{place}.rprof") for place, profile in enumerate(profiles)]
    return {finding["id"]: finding for finding in report("--read", *paths)["findings"]}


@pytest.mark.parametrize("waits_ms, straggles", [((100, 110, 800, 90), True),
                                                 ((700, 710, 800, 690), False)])
def test_a_rank_that_waits_longest_for_storage(tmp_path, waits_ms, straggles):
    ranks = [Profile(pid=100 + rank, rank=rank, storage_wait_ns=wait * MS)
             for rank, wait in enumerate(waits_ms)]
    found = judged(tmp_path, *ranks)
    assert set(found) == ({"straggler"} if straggles else set())
    assert all(row["message"].startswith("Rank 2 ") for row in found.values())


@pytest.mark.parametrize("slow_ms, slow_bytes, straggles", [(90, 1000, False), (90, 9000, True),
                                                            (900, 1000, True)])
def test_a_short_delay_with_no_more_work_is_the_schedulers(tmp_path, slow_ms, slow_bytes,
                                                           straggles):
    lives = [(1, 1000), (1, 1000), (slow_ms, slow_bytes)]
    ranks = [Profile(pid=100 + rank, rank=rank, elapsed_ms=life, **io("read", 1, moved))
             for rank, (life, moved) in enumerate(lives)]
    assert ("straggler" in judged(tmp_path, *ranks)) == straggles


@pytest.mark.parametrize("each_ms, slow", [(30, True), (1, False)])
def test_imports_from_a_slow_file_system(tmp_path, each_ms, slow):
    profile = Profile(name="python3")
    for number in range(100):
        profile.file(f"/nfs/env/lib/python3.11/module{number}.py", time_ns=each_ms * MS)
    assert set(judged(tmp_path, profile)) == ({"slow-imports"} if slow else set())


@pytest.mark.parametrize("other_calls, storm", [(100, True), (9000, False)])
def test_a_search_path_among_much_other_work_is_no_storm(tmp_path, other_calls, storm):
    profile = Profile(thread_ns=1000 * MS, io_wait_ns=90 * MS, io_cpu_ns=0)
    profile.file("/usr/include/stdio.h", ops=other_calls, moved=other_calls << 16)
    missing = profile.file("/usr/local/include/stdio.h", ops=0, moved=0, time_ns=0)
    profile.add("failures", file=missing, op=3, error=Signed(2), count=1000, time_ns=90 * MS)
    assert ("failed-lookups" in judged(tmp_path, profile)) == storm


@pytest.mark.parametrize("path, place", [("/opt/lib/{}.so", "all of them in /opt/lib/"),
                                         ("/opt/{}/lib.so", "many places, for example on /opt/")])
def test_a_storm_says_where_it_is(tmp_path, path, place):
    profile = Profile()
    for number in range(600):
        missing = profile.file(path.format(number), ops=0, moved=0, time_ns=0)
        profile.add("failures", file=missing, op=3, error=Signed(2), count=1, time_ns=MS)
    assert place in judged(tmp_path, profile)["failed-lookups"]["message"]


@pytest.mark.parametrize("clock", ["thread_ns", "cpu_ns"])
@pytest.mark.parametrize("slow_bytes, straggles", [(1000, True), (0, False)])
def test_a_slow_thread_straggles_unless_it_has_another_job(tmp_path, clock, slow_bytes, straggles):
    profile = Profile()
    for slot, (life_ms, moved) in enumerate([(100, 1000)] * 3 + [(900, slow_bytes)]):
        profile.add("threads", process=profile.process, slot=slot, tid=Signed(5000 + slot),
                    name="app", threads=1, **{clock: life_ms * MS}, **io("read", 1, moved))
    assert ("straggler" in judged(tmp_path, profile)) == straggles


@pytest.mark.parametrize("from_disk, misaligned", [(3 << 20, False), (9 << 20, True)])
def test_reads_from_the_cache_were_not_direct(tmp_path, from_disk, misaligned):
    reader = Profile(**{"usage.storage_read_bytes": from_disk})
    reader.file("/data/records", ops=1000, moved=9 << 20, time_ns=500 * MS, flags=1)
    reader.tables["files"][0]["read_pattern.unaligned"] = 600
    assert ("misaligned-direct-io" in judged(tmp_path, reader, Profile(pid=1))) == misaligned


def test_a_file_without_counts_shows_no_pattern(tmp_path):
    profile = Profile()
    profile.add("files", path="/data/seen-from-outside", kind=1, **{"read.time_ns": 900 * MS})
    assert judged(tmp_path, profile) == {}


@pytest.mark.parametrize("top, found", [("/data/", True), ("/tmp/", False)])
def test_a_dataset_may_be_mounted_at_the_top(tmp_path, top, found):
    profile = Profile()
    for number in range(500):
        profile.file(f"{top}class{number % 50}/{number}.jpg", moved=9000, time_ns=MS)
    paths = [finding["path"] for finding in judged(tmp_path, profile).values()]
    assert paths == ([top] if found else [])


def test_a_stake_is_what_threads_waited_and_not_the_sum_of_latencies(tmp_path):
    profile = Profile(storage_wait_ns=500 * MS)
    tiny = {"ops": 5000, "moved": 5000 * 512, "time_ns": 16000 * MS}
    file = profile.file("/data/records", **tiny)
    profile.add("interfaces", file=file, interface=3, **io("read", **tiny))
    profile.add("queues", process=profile.process, interface=3, file=file, completed=5000,
                storage_wait_ns=500 * MS, depth=Histogram(24, [5000]))
    found = judged(tmp_path, profile)
    assert set(found) == {"small-io"}
    assert found["small-io"]["time_ns"] == pytest.approx(500 * MS)


@pytest.mark.parametrize("holder, seen_ms, contended", [
    ({"sleep": 1000}, 3000, True), ({"sleep": 1000}, 0, True), ({"cpu": 1000}, 0, True),
    ({"cpu": 200, "run_queue": 800}, 600, True), ({"thread": 1000}, 3000, False),
    ({"thread": 1000}, 0, False), ({"cpu": 200, "run_queue": 800}, 0, False)])
def test_a_lock_is_not_to_blame_for_a_holder_without_work_or_a_cpu(tmp_path, holder, seen_ms,
                                                                   contended):
    profile = timed(holder.get("cpu", 0) + 3)
    profile.thread(**holder)
    for _ in range(3):
        profile.thread(cpu=1, lock=999)
    profile.wait("worker", "take", cause="lock", ms=2997, object="mutex m", wait_count=30)
    profile.add("holds", process=profile.process, object="mutex m", stack=profile.stack("worker"),
                cause=CAUSES.index(next(iter(holder))), time_ns=seen_ms * MS)
    assert ("lock-contention" in judged(tmp_path, profile)) == contended
