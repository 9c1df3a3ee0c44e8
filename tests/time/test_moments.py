"""What is said of a moment, in profiles whose log is written by hand."""
import re

from harness import AIS_STATS, report, run
from saved_profile import CAUSES, MS, START_NS, Profile, Reference, Signed

CPU, IO, WAIT = range(3)
OP_WAIT = 11


def log(profile, kind, ends_ms, ms):
    """Gives the latest sample an entry at each of those times."""
    for end_ms in ends_ms:
        profile.add("log", thread=Reference("threads", 1), tid=Signed(1), kind=kind,
                    sample=Reference("samples", len(profile.tables["samples"])),
                    end_ns=START_NS + end_ms * MS, length_ns=ms * MS if kind == WAIT else 0,
                    count=1, weight=ms * MS)


def compute(profile, name, ends_ms):
    profile.sample("main", name, cpu_ms=5 * len(ends_ms))
    log(profile, CPU, ends_ms, 5)


def lasting(elapsed_ms):
    profile = Profile(elapsed_ms=elapsed_ms, threads=0, thread_ns=0)
    profile.stack("main", "serve")
    profile.thread(cpu=900, sleep=elapsed_ms - 900)
    return profile


def text(saved, *options):
    return run(AIS_STATS, "--read", saved, *options, text=True, check=True).stdout


def test_a_cut_has_no_more_at_stake_than_it_lasts(tmp_path):
    profile = lasting(10_000)
    profile.wait("main", "serve", cause="lock", ms=9000, object="mutex m")
    log(profile, WAIT, [10_000], 9000)
    profile.add("blocked", process=profile.process, tid=Signed(1), cause=CAUSES.index("lock"),
                object="mutex m", holder_tid=Signed(1), holder_pid=Signed(4242),
                elapsed_ns=9000 * MS)
    profile.add("in_flight", process=profile.process, tid=Signed(2), op=1,
                file=profile.file("/data/a"), elapsed_ns=9000 * MS)
    saved = profile.save(tmp_path / "hung.rprof")
    for options, stake_ms in ([], 9000), (["--from", "8s"], 2000):
        stakes = {row["id"]: row["time_ns"]
                  for row in report("--read", saved, *options)["findings"]}
        assert stakes["deadlock"] == stakes["stuck-call"] == stake_ms * MS


def test_no_call_is_placed_where_nothing_ran(tmp_path):
    profile = lasting(10_000)
    profile.file("/data/a")
    profile.tables["files"][0]["metadata.open.ops"] = 50
    compute(profile, "serve", range(5, 900, 5))
    saved = profile.save(tmp_path / "early.rprof")
    assert "50 open" in text(saved, "--to", "1s")
    assert " open" not in text(saved, "--from", "1s")


def test_a_late_moment_is_told_to_the_millisecond(tmp_path):
    profile = lasting(3 * 3600_000)
    compute(profile, "serve", range(5, 900, 5))
    profile.add("slowest_calls", process=profile.process, tid=Signed(4242), op=1,
                cause=CAUSES.index("io"), file=profile.file("/data/a"),
                start_ns=START_NS + 7512_345 * MS, end_ns=START_NS + 7512_545 * MS,
                time_ns=200 * MS)
    saved = profile.save(tmp_path / "long.rprof")
    assert re.search(r"200 ms +7512\.345 s +read", text(saved))
    assert "between 7512.345 s and 7512.545 s" in text(saved, "--from", "7512.345s", "--to",
                                                       "7512.545s")


def test_a_burst_is_named_with_its_time(tmp_path):
    profile = lasting(6000)
    for name in "start", "rehash", "twice", "brief":
        profile.stack("main", name)
    compute(profile, "serve", range(5, 6000, 50))
    compute(profile, "start", range(5, 200, 5))
    compute(profile, "rehash", range(4005, 4155, 5))
    compute(profile, "twice", [*range(2000, 2100, 5), *range(5000, 5100, 5)])
    compute(profile, "brief", range(3000, 3020, 5))
    [rows] = re.findall(r"^Bursts.*\n.*\n((?:.+\n)+)", text(profile.save(tmp_path / "a.rprof")),
                        re.M)
    assert rows.split() == "150 ms 4.005 s 4.150 s rehash (app.c:20)".split()


def test_a_listeners_wait_is_no_slow_call(tmp_path):
    profile = lasting(6000)
    for tid, (address, outbound) in enumerate([("clients of :80", 0), ("10.0.0.1:5432", 1)]):
        profile.add("peers", address=address, outbound=outbound)
        profile.add("slowest_calls", process=profile.process, tid=Signed(tid + 1), op=OP_WAIT,
                    cause=CAUSES.index("peer"), object=address, start_ns=START_NS,
                    end_ns=START_NS + (300 - tid) * MS, time_ns=(300 - tid) * MS)
    assert re.search(r"^Slowest calls\n.*\n.* 10.0.0.1:5432$",
                     text(profile.save(tmp_path / "a.rprof")), re.M)


def test_a_folders_unsampled_files_go_as_its_sampled_ones(tmp_path):
    profile = lasting(10_000)
    for folder, end_ms in ("train", 2000), ("test", 8000):
        files = [profile.file(f"/{folder}/{number}", moved=0, time_ns=MS)
                 for number in range(20)]
        profile.sample("main", "serve", io_ms=20, file=files[0])
        log(profile, IO, [end_ms], 20)
    cut = report("--read", profile.save(tmp_path / "a.rprof"), "--to", "5s")
    assert {row["path"]: row["read"]["time_ns"] for row in cut["files"]} == {
        "/train/0": MS, "[unsampled in /train/]": 19 * MS}


def test_an_estimate_under_one_percent_has_one_sign(tmp_path):
    profile = Profile(threads=0, thread_ns=0)
    profile.thread(cpu=900, fault=91, run_queue=9)
    head = text(profile.save(tmp_path / "a.rprof"))
    assert re.search(r" ~\d+% .* <1% [a-z ]+ CPU", head) and "~<" not in head
