"""A finding is worth the elapsed time that it costs, whatever the threads' time adds up to."""
import re
from pathlib import Path

from harness import AIS_STATS, PYTHON, report, run
from saved_profile import MS, Histogram, Reference, timed

PRELUDE = """\
import os, socket, threading, time
def dribble(name, seconds):
    fd, until = os.open(name, os.O_WRONLY | os.O_CREAT), time.monotonic() + seconds
    while time.monotonic() < until: os.pwrite(fd, b"x", 0)
def in_child(work, *arguments):
    pid = os.fork()
    if not pid: work(*arguments), os._exit(0)
    return pid
"""


def job(script):
    Path("job.py").write_text(PRELUDE + script)
    return report("-o", "job.rprof", PYTHON, "job.py")


def test_a_trifle_beside_a_long_sleep_is_no_finding():
    profile = job("fd = os.open('log', os.O_WRONLY | os.O_CREAT)\n"
                  "for _ in range(1000): os.write(fd, b'x')\ntime.sleep(1.5)")
    assert profile.file(Path("log").resolve())["write"]["ops"] == 1000
    assert profile.ids("findings") == set()


def test_a_process_that_nobody_waits_for_gets_no_blame():
    profile = job("pid = in_child(dribble, 'log', 0.3)\n"
                  "time.sleep(1)\nos.kill(pid, 9)\nos.waitpid(pid, 0)")
    assert profile.file(Path("log").resolve())["write"]["ops"] > 500
    assert "small-io" not in profile.ids("findings")


def test_threads_that_wait_side_by_side_put_no_more_at_stake_than_the_run():
    profile = job("lock = threading.Lock()\n"
                  "def work():\n with lock: time.sleep(0.15)\n"
                  "team = [threading.Thread(target=work) for _ in range(8)]\n"
                  "for thread in team: thread.start()\nfor thread in team: thread.join()")
    found, = [row for row in profile["findings"] if row["id"] == "lock-contention"]
    text = run(AIS_STATS, "--read", "job.rprof", text=True).stdout
    number, unit = re.search(r"lock-contention, ([\d.]+) (m?s) at stake", text).groups()

    # The threads wait for 1, 2 ... 7 turns, and the last of them for 7.
    assert 2 * found["elapsed_ns"] < found["time_ns"]
    assert 3 * 150 * MS < found["elapsed_ns"] <= profile["totals"]["elapsed_ns"]
    assert abs(float(number) * (1e9 if unit == "s" else 1e6) / found["elapsed_ns"] - 1) < 0.01


def test_a_call_that_was_preempted_makes_no_finding():
    def findings(queued_ms):
        """1,000 small reads of 4 us each, but for two of 100 ms."""
        profile = timed(400, elapsed_ms=604 + queued_ms)
        profile.thread(cpu=604, run_queue=queued_ms)
        file = profile.file("/data/list", ops=1000, moved=1000, time_ns=204 * MS)
        # Bucket 80 begins at 2^12, and bucket 196 at 1.5 * 2^26.
        profile.add("distributions", thread=Reference("threads", 0), file=file, op=1, kind=1,
                    latency_ns=Histogram(80, [998] + [0] * 115 + [2]))
        return report("--read", profile.save(Path("made.rprof"))).ids("findings")

    assert (findings(queued_ms=0), findings(queued_ms=300)) == ({"small-io"}, set())
