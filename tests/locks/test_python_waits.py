"""The GIL, and the locks of the threading module."""
import re
import subprocess
from pathlib import Path

import pytest

from harness import PYTHON, conda, preloaded, report, run, wait_until
from waited import check_clocked, finding, waited_on

CLOCKED = """
import pathlib, queue, sys, threading, time

def linger():
    while b") S " not in pathlib.Path("/proc/self/stat").read_bytes():
        time.sleep(0.001)
    time.sleep(0.2)

def against(hold, release):
    ready = threading.Event()
    thread = threading.Thread(target=lambda: (hold(), ready.set(), linger(), release()))
    thread.start()
    ready.wait()
    return thread, time.monotonic_ns()

def show(start):
    print(sys._getframe(1).f_lineno - 1, time.monotonic_ns() - start, "python")

lock, again = threading.Lock(), threading.RLock()
_, start = against(lock.acquire, lock.release)
lock.acquire()
show(start)
_, start = against(again.acquire, again.release)
again.acquire()
show(start)
event, items, simple = threading.Event(), queue.Queue(), queue.SimpleQueue()
_, start = against(int, event.set)
event.wait()
show(start)
_, start = against(int, lambda: items.put(1))
items.get()
show(start)
_, start = against(int, lambda: simple.put(1))
simple.get()
show(start)
thread, start = against(int, int)
thread.join()
show(start)
"""

# The hog gives the GIL up only when asked, which a waiter does after this interval.
STARVED = """
import sys, threading, time
sys.setswitchinterval(0.02)
def hog():
    while not done:
        pass
def sleeper():
    start = time.monotonic_ns()
    for _ in range(25):
        never.wait(0.002)
    return time.monotonic_ns() - start
done, never = False, threading.Event()
threading.Thread(target=hog).start()
print(sleeper())
done = True
"""

HEALTHY = """
import concurrent.futures, threading, time
def beat():
    while True:
        time.sleep(0.1)
threading.Thread(target=beat, daemon=True).start()
threading.Thread(target=threading.Event().wait, daemon=True).start()
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    for _ in range(10):
        list(pool.map(time.sleep, [0.001] * 4))
        time.sleep(0.03)
    while time.thread_time() < 0.3:
        pass
"""

DEADLOCK = """
import threading
locks, both = [threading.Lock(), threading.Lock()], threading.Barrier(2)
def take(first, second):
    with first:
        both.wait()
        with second:
            pass
threading.Thread(target=take, args=locks).start()
take(*reversed(locks))
"""


@pytest.fixture(params=["3.8", "3.10", "system", "3.12", "3.13", "3.14"])
def python(request):
    return PYTHON if request.param == "system" else conda(f"python={request.param}") / "bin/python3"


def script(text):
    Path("job.py").write_text(text)
    return "job.py"


def test_locks_are_told_from_other_waits(python):
    check_clocked(report(python, script(CLOCKED)), "job.py", 200e6,
                  [*[("lock", "Python lock")] * 2, *[("thread", "Python condition")] * 3,
                   ("thread", "thread")])


def test_the_gil_has_its_waiters_and_its_holder(python):
    profile = report(python, script(STARVED))
    times, _ = waited_on(profile, "job.py", 10)
    found = finding(profile, "gil-contention")
    assert sum(times.values()) == pytest.approx(int(profile.result.stdout), rel=0.1)
    assert times["gil"] > times["thread"]
    assert found["function"] == "hog" and "computing in hog" in found["message"]


def test_a_free_threaded_build_waits_for_the_gil_only_if_that_is_on():
    python = conda("python-freethreading=3.14") / "bin/python3"
    for setting, is_on in ("gil=1", True), ("gil=0", False):
        times, _ = waited_on(report(python, "-X", setting, script(STARVED)), "job.py", 10)
        assert ("gil" in times) == is_on and times["thread"] > 0


def test_no_finding_for_an_idle_pool_or_a_heartbeat(python):
    profile = report(python, script(HEALTHY))
    assert not {"lock-contention", "gil-contention"} & profile.ids("findings")
    assert sum(row["time_ns"] for row in profile["waits"] if row["cause"] == "lock") < 100e6


def test_a_lock_has_its_holder(start):
    process = start(PYTHON, script(DEADLOCK), env=preloaded(), stdout=subprocess.PIPE)

    def deadlocked():
        rows = [row for row in report("-p", process.pid, "-i")["blocked"]
                if row["cause"] == "lock" and row["stack"][0]["line"] == 7]
        return len(rows) == 2 and rows

    wait_until(lambda: list(Path(preloaded()["AIS_STATS_DIR"]).iterdir()))
    one, other = wait_until(deadlocked)
    assert (one["holder_tid"], other["holder_tid"]) == (other["tid"], one["tid"])


def test_part_of_cpythons_tests_of_threads():
    if run(PYTHON, "-c", "import test.lock_tests").returncode != 0:
        pytest.skip("CPython's test suite is not installed")
    command = (PYTHON, "-m", "unittest", "test.test_asyncio.test_threads",
               "test.test_signal.PosixTests.test_getsignal", "test.test_signal.RaiseSignalTest",
               "test.test_threading.LockTests.test_acquire_contended",
               "test.test_threading.ThreadTests.test_main_thread_after_fork_from_nonmain_thread",
               "test.test_threading.ThreadJoinOnShutdown.test_4_daemon_threads")

    def totals(result):
        return re.findall(rb"^(?:OK|FAILED|ERROR:|FAIL:).*|^Ran \d+", result.stderr, re.M)

    bare = totals(run(*command))
    assert bare and totals(report(*command, status=None).result) == bare


PREFORK = """
import fcntl, os, socket, sys, time
listener = socket.create_server(("127.0.0.1", 0))
workers = []
for _ in range(4):
    workers.append(os.fork())
    lock = open("lock", "w")
    while not workers[-1]:
        fcntl.flock(lock, fcntl.LOCK_EX)
        client, _ = listener.accept()
        time.sleep(float(sys.argv[1]))
        fcntl.flock(lock, fcntl.LOCK_UN)
        client.close()
for _ in range(10):
    time.sleep(0.1 - float(sys.argv[1]))
    socket.create_connection(listener.getsockname()).recv(1)
for worker in workers:
    os.kill(worker, 15)
    os.wait()
"""


@pytest.mark.parametrize("then", ["LOCK_UN", "LOCK_EX"], ids=["in turns", "one keeps it"])
def test_idle_workers_that_queue_at_a_file_lock_are_not_blamed(then):
    profile = report(PYTHON, script(PREFORK.replace("LOCK_UN", then)), "0")
    assert "lock-contention" not in profile.ids("findings")
    assert {row["blamed_ns"] for row in profile["waits"] if row["cause"] == "lock"} == {0}


def test_a_sibling_that_only_sleeps_does_not_make_idle_workers_look_busy():
    janitor = "if not os.fork():\n  while os.getppid() == parent: time.sleep(0.1)\n  os._exit(0)"
    job = PREFORK.replace("workers = []", f"workers, parent = [], os.getpid()\n{janitor}")
    assert "lock-contention" not in report(PYTHON, script(job), "0").ids("findings")


def test_a_sibling_that_only_listens_does_not_hide_contention():
    profile = report(PYTHON, script("""if True:
        import fcntl, os, select, socket
        def write(): fcntl.flock(open("lock"), fcntl.LOCK_EX)
        def listen(): select.select([socket.create_server(("127.0.0.1", 0))], [], [], 1)
        held = open("lock", "w")
        fcntl.flock(held, fcntl.LOCK_EX)
        for job in write, write, write, listen:
            if not os.fork(): job(), os._exit(0)
        os.wait()
        fcntl.flock(held, fcntl.LOCK_UN)
        for _ in range(3): os.wait()"""))
    assert finding(profile, "lock-contention")["function"] == "write"


def test_a_file_lock_is_one_finding_for_all_processes():
    profile = report(PYTHON, script(PREFORK), "0.1")
    ended_ns = sum(row["wait_ns"] for row in profile["samples"]
                   if row["cause"] == "lock" and row["wait_count"])
    assert finding(profile, "lock-contention")["time_ns"] == ended_ns
