"""`-p PID -i` on programs that hang: every thread, its holder and its stack, and deadlocks."""
import json
import os
import platform
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from acting import PIPES, as_nobody, as_root
from harness import AIS_STATS, PYTHON, Report, built, conda, preloaded, report, run, wait_until

HANGS = built("command/hangs")
SOURCE = Path(__file__).with_name("hangs.c").read_text().splitlines()
with_and_without_agent = pytest.mark.parametrize("agent", [False, True], ids=["bare", "agent"])


@pytest.fixture
def hang(start):
    def start_hanging(*command, agent=False):
        process = start(*command, env=preloaded() if agent else None, **PIPES)
        process.words = process.stdout.readline().decode().split()
        assert process.words[-1] == "ready"
        wait_until(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text())
        return process
    return start_hanging


def line_of(name):
    return next(i for i, line in enumerate(SOURCE, 1) if line.endswith(f"/* {name} */"))


def look(process):
    return report("-p", process.pid, "-i")


def text(process):
    return run(AIS_STATS, "-p", process.pid, "-i", text=True).stdout


def functions(thread):
    return [place["function"] for place in thread["stack"]]


def thread_in(seen, function):
    (thread,) = [row for row in seen["blocked"] if function in functions(row)]
    return thread


def has_settled(process):
    """In a young process the agent's join begins with a timeout, a futex's fourth argument."""
    return all("running" not in (call := (task / "syscall").read_text())
               and (task.name == str(process.pid) or call.split()[4] == "0x0")
               for task in Path(f"/proc/{process.pid}/task").iterdir())


def deadlock(seen):
    (finding,) = [row for row in seen["findings"] if row["id"] == "deadlock"]
    return finding["message"]


@with_and_without_agent
@pytest.mark.parametrize("scenario, circle", [
    ("mutexes", {"debit": "mutex journal", "credit": "mutex ledger"}),
    ("rwlock", {"rewrite": "mutex ledger", "browse": "rwlock catalog"}),
    ("join", {"need_ledger": "mutex ledger", "join_holding": "thread"}),
    ("relock", {"relock": "mutex ledger"}),
])
def test_a_circle_of_holders_is_a_deadlock(hang, agent, scenario, circle):
    process = hang(HANGS, scenario, agent=agent)
    wait_until(lambda: has_settled(process))
    seen = look(process)
    threads = [thread_in(seen, function) for function in circle]
    assert [row["holder_tid"] for row in threads] == [row["tid"] for row in reversed(threads)]
    for thread, (function, lock) in zip(threads, circle.items()):
        assert thread["state"] == "sleeping" and thread["estimated"] == (not agent)
        assert re.search(rf"Thread {thread['tid']} [^.]* in {function} "
                         rf"\(hangs.c:{line_of(function)}\) for {lock}", deadlock(seen))


@with_and_without_agent
@pytest.mark.parametrize("how", ["flock", "ofd", "shared-mutex"])
def test_a_deadlock_between_processes(hang, agent, how):
    seen = look(hang(HANGS, how, agent=agent))
    one, other = [row for row in seen["blocked"] if row["cause"] == "lock"]
    assert (one["holder_pid"], other["holder_pid"]) == (other["pid"], one["pid"])
    assert f"process {one['pid']}" in deadlock(seen) and f"process {other['pid']}" in deadlock(seen)
    if how != "shared-mutex":
        assert {Path(row["object"]).name for row in (one, other)} == {"first", "second"}


def test_the_thread_beside_a_deadlock_is_not_blamed(hang):
    process = hang(HANGS, "mutexes", agent=True)
    time.sleep(1.1)
    seen = look(process)
    assert [call["tid"] for call in seen["in_flight"]] == [process.pid]
    assert seen["in_flight"][0]["elapsed_ns"] > 1e9
    assert "deadlock" in seen.ids("findings") and "stuck-call" not in seen.ids("findings")


@with_and_without_agent
def test_a_circle_with_a_timeout_is_no_deadlock(hang, agent):
    seen = look(hang(HANGS, "timed", agent=agent))
    assert thread_in(seen, "debit")["holder_tid"] == thread_in(seen, "credit_patiently")["tid"]
    assert "deadlock" not in seen.ids("findings")


@with_and_without_agent
def test_a_program_that_moves_is_never_deadlocked(hang, agent):
    process = hang(HANGS, "moving", agent=agent)
    looks = [look(process) for _ in range(30)]
    assert any(row["cause"] == "lock" for seen in looks for row in seen["blocked"])
    assert not any("deadlock" in seen.ids("findings") for seen in looks)


def test_a_holder_that_has_ended(hang):
    assert re.search(r"mutex ledger, held by \d+, which has ended", text(hang(HANGS, "forgotten")))


@with_and_without_agent
@pytest.mark.parametrize("program", ["hangs", "hangs-framed"])
def test_a_wait_that_no_wrapper_saw_has_its_whole_stack(hang, agent, program):
    if program == "hangs-framed" and platform.machine() != "x86_64":
        pytest.skip("this kernel does not show the link register")
    thread = thread_in(look(hang(built(f"command/{program}"), "unwrapped", agent=agent)), "inner")
    own = [(place["function"], place["line"]) for place in thread["stack"]
           if place["module"].endswith(program)]
    assert own[:2] == [("inner", line_of("inner")), ("outer", line_of("outer"))]
    assert [function for function, _ in own[2:]] == ["unwrapped"]
    assert "[incomplete]" not in functions(thread)
    assert not any("libais-agent" in place["module"] for place in thread["stack"])
    assert (thread["cause"], thread["name"], thread["estimated"]) == ("event", "worker", True)
    if not agent:
        assert thread["estimated_stack"] == (program == "hangs-framed")


@with_and_without_agent
def test_a_page_fault_has_its_line(hang, agent):
    process = hang(HANGS, "fault", agent=agent)
    if "refused" in process.words:
        pytest.skip("this kernel refuses userfaultfd")
    thread = thread_in(look(process), "touch")
    assert (thread["cause"], thread["stack"][0]["line"]) == ("fault", line_of("touch"))


def test_a_bare_thread_has_its_peer_and_its_time(hang):
    began = time.monotonic_ns()
    # The kernel forgets when a thread ran if it moves it to another CPU as it falls asleep.
    process = hang("taskset", "-c", min(os.sched_getaffinity(0)), HANGS, "peer")
    time.sleep(0.4)
    thread = thread_in(look(process), "ask")
    assert (thread["cause"], thread["object"]) == ("peer", f"127.0.0.1:{process.words[0]}")
    if not Path("/proc/self/sched").exists():
        pytest.skip("this kernel does not show when a thread last ran")
    # What a hypervisor steals is missing from it.
    assert 0.2e9 < thread["elapsed_ns"] < time.monotonic_ns() - began


@with_and_without_agent
def test_a_thousand_threads_fold_into_one_stack(hang, agent):
    process = hang(HANGS, "crowd", agent=agent)
    tids = {int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir()}
    assert {row["tid"] for row in look(process)["blocked"]} == tids and len(tids) == 1001
    section = text(process).split("\nThreads (1,001")[1].split("\n\n")[0]
    assert section.count(f"> idle (hangs.c:{line_of('idle')})") == 1
    assert "and 996 more" in section and len(section.splitlines()) < 25


def test_a_running_thread_has_its_latest_stack(hang):
    process = hang(HANGS, "spin", agent=True)
    (thread,) = wait_until(lambda: [row for row in look(process)["blocked"]
                                    if "spin" in functions(row)])
    assert (thread["cause"], thread["state"], thread["elapsed_ns"]) == ("cpu", "running", None)


def test_a_stopped_program_stays_stopped(hang):
    process = hang(HANGS, "spin")
    wait_until(lambda: any(int((task / "schedstat").read_text().split()[0]) > 0.05e9
                           for task in Path(f"/proc/{process.pid}/task").iterdir()))
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: {row["state"] for row in look(process)["blocked"]} == {"stopped"})
    assert thread_in(look(process), "spin")["state"] == "stopped"


def test_a_killed_program_shows_what_it_published(hang):
    process = hang(HANGS, "mutexes", agent=True)
    process.kill()
    process.wait()
    seen = look(process)
    assert thread_in(seen, "debit")["holder_tid"] == thread_in(seen, "credit")["tid"]


def test_a_launch_that_is_killed_in_a_deadlock_says_so(start):
    launcher = start(AIS_STATS, "-o", "out.json", HANGS, "mutexes", **PIPES)
    assert launcher.stdout.readline() == b"ready\n"
    time.sleep(0.6)
    launcher.terminate()
    launcher.wait()
    assert "credit (hangs.c" in deadlock(json.loads(Path("out.json").read_text()))


def test_threads_and_images_may_vanish_in_mid_look(start):
    process = start(HANGS, "churn")
    assert not any("deadlock" in look(process).ids("findings") for _ in range(30))
    assert process.poll() is None


def look_as_nobody(hang, *arguments):
    shutil.copy(HANGS, "hangs")
    process = hang(*as_nobody(), "./hangs", *arguments)
    result = run(*as_nobody(), "ais-stats/ais-stats", "-p", process.pid, "-i", "--format", "json")
    return Report(json.loads(result.stdout))


@as_root
def test_an_unprivileged_user_finds_a_deadlock(hang, shared):
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if yama.exists() and int(yama.read_text()):
        pytest.skip("this kernel lets a user trace only descendants")
    assert f"debit (hangs.c:{line_of('debit')})" in deadlock(look_as_nobody(hang, "mutexes"))


@as_root
def test_without_the_right_to_trace_what_is_left_and_a_gap(hang, shared):
    seen = look_as_nobody(hang, "mutexes", "undumpable")
    assert {(row["name"], row["state"]) for row in seen["blocked"]} == {
        ("hangs", "sleeping"), ("first", "sleeping"), ("second", "sleeping")}
    (gap,) = [row for row in seen["gaps"] if row["id"] == "threads-unreadable"]
    assert gap["count"] == 3 and "ptrace_scope" in gap["message"]


NAMED_THREADS = """
import queue, sys, threading, time
class Loader(threading.Thread):
    def __init__(self):
        self.shards = queue.Queue()
        super().__init__(name="loader of the shards \\N{SNOWMAN}", daemon=True)
    def run(self):
        self.shards.get()
threads = [Loader(), threading.Thread(target=time.sleep, args=[999], name="old", daemon=True),
           threading.Thread(target=threading.Event().wait, name="with a dict", daemon=True)]
for thread in threads:
    thread.start()
threads[1].name = "renamed"
vars(threads[2])
print(*[thread.native_id for thread in threads], "ready", flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("minor", [9, 10, 11, 12, 13])
def test_python_threads_have_their_names(hang, minor):
    is_ours = minor == sys.version_info.minor
    process = hang(PYTHON if is_ours else conda(f"python=3.{minor}") / "bin/python3",
                   "-c", NAMED_THREADS)
    names = {str(row["tid"]): row["name"] for row in look(process)["blocked"]}
    assert [names[tid] for tid in process.words[:3]] == [
        "loader of the shards \N{SNOWMAN}", "renamed", "with a dict"]


def test_a_python_hang_without_a_circle_shows_its_line(hang):
    Path("job.py").write_text(NAMED_THREADS)
    process = hang(PYTHON, "job.py", agent=True)
    time.sleep(0.6)
    shown = text(process)
    assert "> Loader.run (job.py:8)" in shown and "deadlock" not in shown


@with_and_without_agent
def test_a_process_shows_its_title(hang, agent):
    (row,) = look(hang(HANGS, "title", agent=agent))["processes"]
    assert row["title"] == "shop: till 3 idle"
    assert not agent or row["command"] == f"{HANGS} title"
    assert look(hang(HANGS, "relock", agent=agent))["processes"][0]["title"] == ""


def test_a_title_outlasts_its_process():
    seen = report("sh", "-c", f"sleep 1 | {HANGS} title")
    assert [row["title"] for row in seen["processes"] if row["title"]] == ["shop: till 3 idle"]


@pytest.mark.parametrize("status", [0, 1])
def test_workers_that_were_dismissed_are_listed_only_after_a_failure(status):
    job = f"""if True:
        import os, signal, time
        if not (worker := os.fork()):
            signal.pause()
        while open(f"/proc/{{worker}}/stat").read().split()[2] != "S":
            time.sleep(0.01)
        os.kill(worker, signal.SIGTERM)
        os.wait()
        exit({status})"""
    assert ("\nThreads" in run(AIS_STATS, PYTHON, "-c", job, text=True).stdout) == bool(status)


def test_a_joined_thread_is_named(hang):
    process = hang(PYTHON, "-uc", """if True:
        import threading
        thread = threading.Thread(target=threading.Event().wait, name="saver")
        thread.start()
        print("ready")
        thread.join()""", agent=True)
    wait_until(lambda: re.search(r'waiting for thread \d+ "saver"', text(process)))
