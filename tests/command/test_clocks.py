"""Shifted and faked clocks, the program's or the reader's, change no time and double no process."""
import glob
import json
import os
import shlex
import time

import pytest

from acting import PIPES, unshare
from harness import AGENT, AIS_STATS, PYTHON, Report, report, run, wait_until

MS, SECOND = 10**6, 10**9

# Monotonic and boot time. The last has parts of a tick, and makes earlier start times negative.
UPTIME = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
OFFSETS = {
    "a day ahead": (86400 * SECOND, 86400 * SECOND),
    "apart": (-2 * SECOND, 5 * SECOND),
    "restored": (123456789, -UPTIME + 1234567),
}

WORK = """
from resource import RUSAGE_SELF, getrusage
end = sum(getrusage(RUSAGE_SELF)[:2]) + .1
while sum(getrusage(RUSAGE_SELF)[:2]) < end: pass
open("out", "ab", 0).write(bytes(1000))
"""

PREPARE = """
import ctypes, os, sys
libc = ctypes.CDLL(None)
assert libc.unshare(0x80) == 0
with open("/proc/self/timens_offsets", "w") as file:
    for clock, ns in zip(("monotonic", "boottime"), sys.argv[1:3]):
        print(clock, *divmod(int(ns), 10**9), file=file)
namespace = os.open("/proc/self/ns/time_for_children", os.O_RDONLY)
"""
THEN_RUN = "assert libc.setns(namespace, 0) == 0\nos.execvp(sys.argv[3], sys.argv[3:])"

# Each works once before it enters, and once after.
ENTRIES = {
    "fork": f"if os.fork() == 0: exec({WORK!r})\nelse: os.wait()",
    "exec": f"os.execv(sys.executable, [sys.executable, '-c', {WORK!r}])",
    "spawn": f"os.posix_spawn(sys.executable, [sys.executable, '-c', {WORK!r}], {{}})\nos.wait()",
    "setns": f"assert libc.setns(namespace, 0) == 0\n{WORK}",
    "setns without proc": "assert libc.mount(b'none', b'/proc', b'tmpfs', 0, None) == 0\n"
                          f"assert libc.setns(namespace, 0) == 0\n{WORK}",
}


def privileged():
    if not os.path.exists("/proc/self/ns/time"):
        pytest.skip("this kernel has no time namespaces")
    return unshare("--mount")


def shifted(name):
    return [*privileged(), PYTHON, "-c", PREPARE + THEN_RUN, *OFFSETS[name]]


def faked(specification):
    found = glob.glob("/usr/lib/*/faketime/libfaketime.so.1")
    if not found:
        pytest.skip("libfaketime is not installed")
    # Not through env: libfaketime leaves files in /dev/shm when its first program execs.
    script = f'FAKETIME={shlex.quote(specification)} LD_PRELOAD="$0 $LD_PRELOAD" exec "$@"'
    return ["sh", "-c", script, found[0]]


def read_by(prefix, *arguments, folder):
    """A report by a reader that runs behind `prefix`, and the true time around it."""
    output, before_ns = folder / "report.json", time.time_ns()
    result = run(*prefix, AIS_STATS, "-o", output, *arguments, cwd=folder)
    assert result.returncode == 0, result.stderr
    return Report(json.loads(output.read_text())), before_ns, time.time_ns()


def assert_true(profile, before_ns, after_ns, processes, works):
    assert len(profile["processes"]) == processes
    assert works * 100 * MS < profile["totals"]["elapsed_ns"] < after_ns - before_ns
    assert works * 100 * MS < profile["totals"]["cpu_ns"] < after_ns - before_ns
    for row in profile["processes"]:
        assert before_ns - 20 * MS < row["start_ns"] < row["end_ns"] - 100 * MS < after_ns
    for point in profile["timeline"]:
        assert before_ns < point["time_ns"] < after_ns
    [out] = [row for row in profile["files"] if row["path"].endswith("/out")]
    assert out["write"]["bytes"] == works * 1000


@pytest.mark.parametrize("offsets", OFFSETS)
@pytest.mark.parametrize("entry", ENTRIES)
def test_a_program_that_enters_a_time_namespace(tmp_path, entry, offsets):
    command = *privileged(), PYTHON, "-c", WORK + PREPARE + ENTRIES[entry], *OFFSETS[offsets]
    assert_true(*read_by([], *command, folder=tmp_path),
                processes=2 if entry in ("fork", "spawn") else 1, works=2)


@pytest.mark.parametrize("offsets", OFFSETS)
def test_a_launcher_in_a_time_namespace(tmp_path, offsets):
    assert_true(*read_by(shifted(offsets), PYTHON, "-c", WORK, folder=tmp_path),
                processes=1, works=1)


@pytest.mark.parametrize("fake", ["+400d", "-400d", "2001-02-03 04:05:06", "+0 x20"])
@pytest.mark.parametrize("side", ["program", "launcher"])
def test_a_faked_time(tmp_path, side, fake):
    prefix, command = faked(fake), [PYTHON, "-c", WORK]
    if side == "program":
        prefix, command = [], prefix + command
    assert_true(*read_by(prefix, *command, folder=tmp_path), processes=1, works=1)


@pytest.mark.parametrize("program, reader", [
    ("a day ahead", None), (None, "a day ahead"), ("apart", "restored"), ("restored", "apart"),
    (None, "2001-02-03 04:05:06"),
])
def test_a_window_on_a_blocked_program(start, tmp_path, program, reader):
    def prefix(name):
        return [] if not name else shifted(name) if name in OFFSETS else faked(name)

    before_ns = time.time_ns()
    process = start(*prefix(program), "env", f"LD_PRELOAD={AGENT}", "cat", **PIPES)
    wait_until(lambda: report("-p", process.pid, "-i")["in_flight"])
    time.sleep(0.1)
    profile, _, after_ns = read_by(prefix(reader), "-p", process.pid, "-i", folder=tmp_path)
    [row], [call] = profile["processes"], profile["in_flight"]
    assert row["state"] == "running"
    assert before_ns - 20 * MS < row["start_ns"] < row["end_ns"] < after_ns
    assert 100 * MS < call["elapsed_ns"] < after_ns - before_ns

    window, before_ns, after_ns = read_by(prefix(reader), "-p", process.pid, "--duration", "100ms",
                                          folder=tmp_path)
    assert 90 * MS < window["totals"]["elapsed_ns"] < after_ns - before_ns
