"""Locks, their holders and joins in a process that has no agent."""
from pathlib import Path

import pytest
from harness import PYTHON, built, need, report, run, wait_until
from watching import need_tracing, ready, waited

CROWD = built("outside/crowd")

CROSSED_LOCKS = """
import sys, threading
first, second, both_hold = threading.Lock(), threading.Lock(), threading.Barrier(2)
def cross(own, other):
    with own:
        both_hold.wait()
        other.acquire()
threading.Thread(target=cross, args=[first, second], daemon=True).start()
if sys.argv[1:]:
    threading.Thread(target=sys.stdin.read, daemon=True).start()
print("ready", flush=True)
cross(second, first)
"""


@pytest.fixture(autouse=True)
def may_trace():
    need_tracing()


def look_once_asleep(program, lock_waiters):
    def look():
        seen = report("-p", program.pid, "-i")
        causes = [row["cause"] for row in seen["blocked"]]
        return causes.count("lock") == lock_waiters and not {"cpu", "gil"} & set(causes) and seen

    wait_until(look)
    return look()


def test_a_lock_that_changes_hands_fast_has_its_true_holder(start):
    seen = report("-p", ready(start, CROWD, "queue").pid, "--duration", "1s")
    holds = [row for row in seen["holds"] if row["object"] == "mutex turnstile"]
    assert "sleep" in {row["cause"] for row in holds}
    assert "lock" not in {row["cause"] for row in holds}, "there is no other lock to wait for"


def test_the_join_of_a_new_thread_names_it(start):
    seen = report("-p", ready(start, CROWD, "helpers").pid, "--duration", "1s")
    joins = [row for row in seen["waits"] if row["function"] == "hire" and row["cause"] == "thread"]
    named_ns = sum(row["time_ns"] for row in joins if row["object"].startswith("thread "))
    assert named_ns > waited(seen, "thread", function="hire") / 2


def test_musls_mutex_and_join(start, tmp_path):
    run(need("musl-gcc"), "-O1", "-g", "-static", Path(__file__).with_name("crowd.c"),
        "-o", tmp_path / "crowd", check=True)
    seen = look_once_asleep(ready(start, tmp_path / "crowd", "stuck"), 1)
    main, waiter = sorted(seen["blocked"], key=lambda row: row["tid"] != row["pid"])
    assert (waiter["object"], main["holder_tid"]) == ("mutex turnstile", waiter["tid"])
    assert "deadlock" in seen.ids("findings")


def test_crossed_python_locks_are_a_deadlock_and_no_contention(start):
    seen = look_once_asleep(ready(start, PYTHON, "-c", CROSSED_LOCKS), 2)
    (finding,) = [row for row in seen["findings"] if row["id"] in ("deadlock", "lock-contention")]
    assert finding["id"] == "deadlock"
    assert finding["message"].count("in cross (<string>:7) for Python lock") == 2


def test_a_thread_that_could_release_them_makes_it_none(start):
    seen = look_once_asleep(ready(start, PYTHON, "-c", CROSSED_LOCKS, "reader"), 2)
    assert "deadlock" not in seen.ids("findings")
