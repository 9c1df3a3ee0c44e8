"""Sleeps, polls, connections, children and signals, against the program's own clock."""
import os
import re
import signal

import pytest

from harness import PYTHON, SOURCE, built, need, preloaded, report, run, wait_until

SLEEP, CHILD, SIGNAL = ("sleep", ""), ("child", "sleep 1"), ("event", "a signal")
LONGEST_STRIDE_NS = 1_500_000  # what a sample may weigh beyond its own call
ON_SOCKETS = ["ppoll_on_socket", "pselect_on_socket", "epoll_on_socket", "read_on_socket",
              "in_connect"]
ENDED_BY_SOCKETS = ["poll_ended_by_socket", "select_ended_by_socket", "epoll_ended_by_socket"]
WAYS = {
    **dict.fromkeys(["in_sleep", "in_usleep", "in_nanosleep", "in_clock_nanosleep", "in_thrd_sleep",
                     "poll_on_nothing", "select_on_nothing", "epoll_on_nothing"], SLEEP),
    **{name: ("peer", name) for name in ON_SOCKETS + ENDED_BY_SOCKETS},
    **dict.fromkeys(["in_wait", "in_wait4", "in_waitid", "in_system", "in_pclose"], CHILD),
    **dict.fromkeys(["in_vfork", "in_clone", "in_posix_spawn"], ("child", "a child to start")),
    **dict.fromkeys(["in_pause", "in_sigsuspend", "in_sigwait"], SIGNAL),
    **dict.fromkeys(["poll_on_two", "epoll_on_two"], ("event", "")),
    "poll_on_pipe": ("thread", "[pipe]"),
    "in_accept": ("peer", "clients of in_accept"),
}


def waited(profile, **wanted):
    return sum(row["time_ns"] for row in profile["waits"]
               if all(row[key] == value for key, value in wanted.items()))


def test_each_way_to_wait_has_its_cause_object_line_and_time(tmp_path):
    profile = report(built("peers/waiter"), cwd=tmp_path, text=True)
    truth = {name: [*map(int, numbers)]
             for name, *numbers in map(str.split, profile.result.stdout.splitlines())}
    assert truth.keys() == WAYS.keys()
    for name, (cause, thing) in WAYS.items():
        line, time_ns, awake_ns = truth[name]
        # The time awake may lie inside the wait, or before it, where the agent walks the stack.
        own_clock = pytest.approx(time_ns - awake_ns / 2, abs=0.1 * time_ns + awake_ns / 2)
        assert waited(profile, function=name, line=line, cause=cause, object=thing) == own_clock, (
            name, [row for row in profile["waits"] if row["function"] == name])
        assert waited(profile, function=name, line=line) == own_clock, name
        if cause == "peer":
            assert [row["wait_ns"] for row in profile["peers"]
                    if row["address"] == thing] == [own_clock], name


def test_waits_that_never_end_are_kept_through_sigkill(start, segments, tmp_path):
    job = start(built("peers/waiter"), "forever", cwd=tmp_path, env=preloaded(AIS_STATS_KEEP="1"),
                start_new_session=True)

    def blocked(profile):
        # A stack that was taken from outside starts in libc.
        return {place["function"]: (row["cause"], re.sub(r"^pipe \d+$", "[pipe]", row["object"]))
                for row in profile["blocked"] for place in row["stack"]
                if "later" not in [other["function"] for other in row["stack"]]}

    expected = {name: ("child", "sleep 3600") if way == CHILD else way
                for name, way in WAYS.items()}
    expected.update(dict.fromkeys(ENDED_BY_SOCKETS, ("event", "")))
    try:
        wait_until(lambda: expected.items() <= blocked(report("-p", job.pid, "-i")).items())
    finally:
        os.killpg(job.pid, signal.SIGKILL)
    job.wait()
    after = report("--read", *segments.glob("rprof.*"))
    # A wait for a child in a process's first 20 ms has a line only while the process lives.
    assert {(name, way) for name, way in expected.items() if way[0] != "child"} <= (
        blocked(after).items())
    assert [row["object"] for row in after["blocked"]].count("sleep 3600") >= 4


SCRIPT = """
import asyncio, subprocess, time
def nap(): time.sleep(0.5)
def spawn(): subprocess.run(["sleep", "0.5"])
def capture(): subprocess.check_output(["sleep", "0.51"])
def idle(): asyncio.run(asyncio.sleep(0.5))
for function in nap, spawn, capture, idle:
    began = time.monotonic_ns()
    function()
    print(time.monotonic_ns() - began)
"""


def test_python_lines(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    profile = report(PYTHON, tmp_path / "job.py")
    ways = [SLEEP, ("child", "sleep 0.5"), ("thread", "[pipe]"), ("sleep", "event loop's timer")]
    for line, (cause, thing), own_ns in zip(range(3, 7), ways, profile.result.stdout.split(),
                                            strict=True):
        # The function does more than wait, and the child may start before its parent waits. A brief
        # call beside the long one, as on the pipe for exec's errors, may be drawn as a sample.
        most_ns = int(own_ns) + LONGEST_STRIDE_NS
        assert 0.4e9 < waited(profile, line=line, cause=cause, object=thing) < most_ns


def test_both_ends_of_a_pipe_name_it_alike():
    profile = report(PYTHON, "-c", """if True:
        import os, time
        reader, writer = os.pipe()
        print(os.fstat(reader).st_ino, flush=True)
        if os.fork() == 0:
            time.sleep(0.1)
            os.write(writer, bytes(1 << 20))
        else:
            os.close(writer)
            while os.read(reader, 1 << 16):
                time.sleep(0.005)
        """)
    name = f"pipe {int(profile.result.stdout)}"
    assert {row["op"] for row in profile["samples"] if row["object"] == name} >= {"read", "write"}
    assert profile.file("[pipe]")["read"]["bytes"] == 1 << 20


def test_a_poll_with_no_time_to_wait_is_no_wait():
    profile = report(PYTHON, "-c", """if True:
        import select
        poll, epoll = select.poll(), select.epoll()
        for _ in range(30000):
            poll.poll(0), epoll.poll(0), select.select([], [], [], 0)
        """)
    assert [row for row in profile["waits"] if row["cause"] in ("sleep", "event")] == []


def test_a_lookup_and_the_calls_inside_it_count_once(tmp_path):
    (tmp_path / "job.py").write_text("""import socket, time
began = time.monotonic_ns()
for _ in range(5000): socket.getaddrinfo(b"localhost", None, socket.AF_INET)
print(time.monotonic_ns() - began)
""")
    profile = report(PYTHON, tmp_path / "job.py")
    assert waited(profile, line=3, cause="peer", object="lookup of localhost") > 0
    assert profile.file("/etc/hosts")["read"]["ops"] >= 5000
    in_lookups = sum(row["time_ns"] for row in profile["threads"][0]["causes"]
                     if row["cause"] == "peer")
    hosts = profile.file("/etc/hosts")
    in_calls = hosts["read"]["time_ns"] + sum(op["time_ns"] for op in hosts["metadata"].values())
    assert 0 < in_lookups < int(profile.result.stdout) - in_calls


UPKEEP = {
    "os.posix_fallocate(fd, 0, 1 << 16); os.ftruncate(fd, 0)": "file",
    "os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)": "file",
    "os.truncate('other', 0)": "other",
    "os.mkdir('folder'); os.rmdir('folder')": "folder",
    "os.link('file', 'hard'); os.unlink('hard')": "hard",
    "os.symlink('file', 'soft'); os.unlink('soft')": "soft",
    "os.readlink('kept')": "kept",
    "os.chmod('other', 0o600)": "other",
    "os.utime('other')": "other",
}


def test_calls_without_an_operation_have_their_time_and_path(tmp_path):
    (tmp_path / "other").touch()
    (tmp_path / "kept").symlink_to("other")
    (tmp_path / "job.py").write_text("\n".join([
        "import os, time; fd = os.open('file', os.O_RDWR | os.O_CREAT)",
        "def awhile(): end = time.thread_time() + 0.1; return iter(lambda: time.thread_time() > end"
        ", True)",
        *(f"for _ in awhile(): {'; '.join([calls] * 10)}" for calls in UPKEEP)]))
    profile = report(PYTHON, "job.py", cwd=tmp_path)
    for line, name in enumerate(UPKEEP.values(), 3):
        assert waited(profile, line=line, cause="io", object=str(tmp_path / name)) > 0, line
    assert {row["path"] for row in profile["samples"] if row["cause"] == "io" and row["wait_ns"]
            } >= {str(tmp_path / name) for name in UPKEEP.values()}


def test_bad_arguments_fail_as_they_do_bare(tmp_path):
    bare = run(built("peers/misuse"), cwd=tmp_path, check=True, text=True).stdout
    assert bare.count("errno 14") > 30
    assert report(built("peers/misuse"), cwd=tmp_path, text=True).result.stdout == bare


HANDLER = """
#include <signal.h>
#include <time.h>
#include "asleep.h"
static void compute(int signal) {
    while (clock() < CLOCKS_PER_SEC / 2)
        for (volatile int i = 0; i < 100000; i++) {}
}
int main(void) {
    sigset_t alarm, before;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, &before);
    signal(SIGALRM, compute);
    if (!fork()) {
        wait_until_asleep(getppid());
        _exit(usleep(100000) || kill(getppid(), SIGALRM));
    }
    sigsuspend(&before);
}
"""


def test_what_a_handler_computes_is_no_part_of_the_wait(tmp_path):
    run(need("cc"), "-g", "-I", SOURCE / "tests", "-xc", "-", "-o", tmp_path / "job", input=HANDLER,
        text=True, check=True)
    profile = report(tmp_path / "job")
    process = max(profile["processes"], key=lambda row: row["thread_ns"])
    assert process["causes"]["cpu_ns"] == pytest.approx(0.5e9, rel=0.1)
    assert 50e6 < waited(profile, cause="event") < process["thread_ns"] - 0.45e9


JUMPER = """
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
static void jump_within(int signal) { jmp_buf place; if (!setjmp(place)) longjmp(place, 1); }
int main(void) {
    signal(SIGUSR1, jump_within);
    if (!fork())
        _exit(usleep(400000) || kill(getppid(), SIGUSR1) || usleep(100000));
    wait(0);
}
"""


def test_a_wait_counts_once_if_a_handler_jumps_and_returns(tmp_path):
    run(need("cc"), "-xc", "-", "-o", tmp_path / "job", input=JUMPER, text=True, check=True)
    profile = report(tmp_path / "job")
    lifetime_ns = max(row["thread_ns"] for row in profile["processes"])
    assert 0 < waited(profile, cause="child") <= lifetime_ns


def test_an_event_loops_timer_is_never_taken_for_a_socket():
    """Its record looks like a socket's when its name lies at certain places in the segment."""
    script = """if True:
        import os, select, socket
        for shift in range(256):
            if os.fork():
                os.wait()
                continue
            for number in range(300):
                os.path.exists(f"/{number:0200}")
            os.path.exists("/" + "x" * shift)
            poller, pair = select.epoll(), socket.socketpair()
            poller.register(pair[0], select.EPOLLIN)
            poller.poll(0.001)
            os._exit(0)"""
    seen = report("--interval", "off", PYTHON, "-c", script)
    assert "damaged-segment" not in seen.ids("gaps")
    assert seen["totals"]["causes"]["sleep_ns"] > 256 * 1e6
