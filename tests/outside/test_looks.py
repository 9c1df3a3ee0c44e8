"""Looks from outside neither disturb a program nor are misled by it."""
import re
import signal
import socket
import time
from pathlib import Path

import pytest
from harness import AIS_STATS, PYTHON, built, report, run, wait_until
from watching import PIPES, ready, report_of, waited, watch

RESTLESS = built("outside/restless")


def watch_for(start, program, seconds):
    """The report, and what the program prints when its input ends."""
    reader = watch(start, program.pid)
    time.sleep(seconds)
    output = program.communicate()[0]
    return report_of(reader, interrupt=False), output


def test_the_target_sees_no_signal_and_no_stop(start):
    """A stop, even by ptrace, ends epoll_wait with EINTR."""
    seen, output = watch_for(start, ready(start, RESTLESS, "waits"), 1)
    assert output == b"0 0\n"
    assert waited(seen, "sleep", function="waits") > 0


def test_a_stack_that_changed_while_it_was_read_is_not_shown(start):
    program = ready(start, RESTLESS, "twins")
    stacks = run(AIS_STATS, "-p", program.pid, "--duration", "1500ms", "--format", "folded",
                 "--stacks", "wait", text=True).stdout.splitlines()
    sleeps = [line for line in stacks if "[~sleep]" in line and "nanosleep" in line]
    assert sleeps
    assert all(";sleeper;doze;" in line or ";[incomplete];" in line for line in sleeps), sleeps


def test_a_target_that_unmaps_execs_and_exits_in_mid_look(start):
    program = ready(start, RESTLESS, "unmaps")
    seen, _ = watch_for(start, program, 1.5)
    assert program.returncode == 0
    assert seen["totals"]["thread_ns"] > 1e9 and len(seen["threads"]) <= 256
    assert "restless" in " ".join(row["module"] for row in seen["waits"])


def test_a_new_program_is_followed_through_exec(start):
    program = ready(start, "sh", "-c", f"echo ready; read line; exec {RESTLESS} queue")
    reader = watch(start, program.pid)
    program.stdin.write(b"\n")
    assert program.stdout.readline() == b"ready\n"
    time.sleep(0.5)
    assert report_of(reader).function("serve")["total_wait_ns"] > 0


def test_work_with_the_period_of_the_looks_gets_its_true_shares(start):
    program = ready(start, RESTLESS, "periodic")
    seen, output = watch_for(start, program, 3)
    first_ns, other_ns = map(int, output.split())
    first, other = (seen.function(name)["total_wait_ns"]
                    for name in ("first_quarter", "other_quarters"))
    assert first / (first + other) == pytest.approx(first_ns / (first_ns + other_ns), abs=0.15)


def test_a_reader_that_was_held_up_says_so(start):
    program = ready(start, RESTLESS, "periodic")
    reader = watch(start, program.pid)
    time.sleep(0.3)
    reader.send_signal(signal.SIGSTOP)
    time.sleep(0.7)
    reader.send_signal(signal.SIGCONT)
    time.sleep(0.3)
    assert "outside-looks-late" in report_of(reader).ids("gaps")


def test_a_lock_has_its_name_and_what_its_holder_did(start):
    seen, _ = watch_for(start, ready(start, RESTLESS, "queue"), 1)
    lock_ns = waited(seen, "lock", object="mutex counter", function="take_turns")
    held_ns = sum(row["time_ns"] for row in seen["holds"]
                  if (row["object"], row["cause"]) == ("mutex counter", "sleep"))
    assert lock_ns > 0.5e9 and held_ns > 0.7 * lock_ns
    assert "lock-contention" in seen.ids("findings")


def test_children_that_come_later_are_sampled_and_named(start):
    program = ready(start, "sh", "-c", "echo ready; read line; sleep 1; true")
    reader = watch(start, program.pid)
    program.communicate(b"\n")
    seen = report_of(reader, interrupt=False)
    assert waited(seen, "child", object="sleep 1") > 0.7e9 and waited(seen, "sleep") > 0.7e9


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_peers_have_the_agents_names(start, family):
    with socket.socket(family) as listener:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else "")
        listener.listen()
        address = listener.getsockname()
        program = start(PYTHON, "-c", f"""if True:
            import socket
            client = socket.socket({family:d})
            client.connect({address!r})
            client.recv(1)""", **PIPES)
        with listener.accept()[0]:
            wait_until(lambda: ") S " in Path(f"/proc/{program.pid}/stat").read_text())
            (peer,) = report("-p", program.pid, "-i")["peers"]
    name = "%s:%d" % address if family == socket.AF_INET else "@" + address[1:].decode()
    assert (peer["address"], peer["outbound"], peer["read"]["bytes"]) == (name, True, None)
    assert peer["wait_ns"] > 0


def test_a_short_look_says_how_long_it_watched(start):
    program = ready(start, RESTLESS, "queue")
    wait_until(lambda: report("-p", program.pid, "-i")["totals"]["elapsed_ns"] > 1.5e9)
    text = " ".join(run(AIS_STATS, "-p", program.pid, "-i", text=True).stdout.split())
    assert re.search(r"estimates for the [\d.]+ m?s in which it was watched", text)
    assert re.search(r"sleep_until \(restless.c:\d+\) sleep", text)
    assert int(re.search(r"went \(the time that was watched\) (\d+)% ", text)[1]) >= 25
    assert "sleeping in sleep_until" in text


def test_a_window_has_the_time_of_its_own_stretch(start):
    program = ready(start, RESTLESS, "queue")
    seen = report("-p", program.pid, "--duration", "1s")
    assert seen["totals"]["thread_ns"] == pytest.approx(2 * seen["totals"]["elapsed_ns"], rel=0.3)


def test_the_verdict_says_that_a_program_is_stopped(start):
    program = ready(start, "sh", "-c", "echo ready; kill -STOP $$")
    wait_until(lambda: ") T " in Path(f"/proc/{program.pid}/stat").read_text())
    text = " ".join(run(AIS_STATS, "-p", program.pid, "-i", text=True).stdout.split())
    assert "stopped by a signal or a debugger" in text
