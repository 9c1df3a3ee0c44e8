"""Watching a program from outside while it keeps its own clock."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import AIS_STATS, Report, need, run

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}


def unprivileged(*command):
    """Root without capabilities is, to ptrace and perf, like any other user."""
    drop = [need("setpriv"), "--inh-caps=-all", "--bounding-set=-all"] if os.geteuid() == 0 else []
    return [*drop, *command]


def ready(start, *command, **options):
    program = start(*command, **PIPES, **options)
    assert program.stdout.readline() == b"ready\n"
    return program


def watch(start, pid, *options, prefix=()):
    """`ais-stats -p`, once it has begun to look."""
    read_end, write_end = os.pipe()
    reader = start(*prefix, AIS_STATS, "-p", pid, "--format", "json", "--ready-fd", write_end,
                   *options, pass_fds=[write_end], stdout=subprocess.PIPE)
    os.close(write_end)
    with open(read_end) as announcement:
        assert announcement.readline()
    return reader


def report_of(reader, interrupt=True):
    if interrupt:
        reader.send_signal(signal.SIGINT)
    output = reader.communicate(timeout=60)[0]
    assert reader.returncode == 0
    return Report(json.loads(output))


def watch_journal(start, program, prefix=()):
    """The report on a program that does as journal.c does, and what its own clock said."""
    reader = watch(start, program.pid, prefix=prefix)
    program.stdin.write(b"\n")
    truth = json.loads(program.stdout.readline())
    return report_of(reader), truth


def line_of(source, name):
    lines = Path(__file__).with_name(source).read_text().splitlines()
    marks = (f"/* {name} */", f"# {name}")
    return next(i for i, line in enumerate(lines, 1) if line.endswith(marks))


def waited(report, cause, **columns):
    rows = [row for row in report["waits"] if row["cause"] == cause
            and all(row[name] == value for name, value in columns.items())]
    return sum(row["time_ns"] for row in rows)


def close_to(truth_ns):
    return pytest.approx(truth_ns, rel=0.15)


def need_perf(report):
    if "outside-sampling-refused" in report.ids("gaps"):
        pytest.skip("perf_event_open is not allowed here")


def need_tracing():
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if yama.exists() and int(yama.read_text()):
        pytest.skip("this kernel lets a user trace only descendants")


def on_disk(folder):
    if run("stat", "-f", "-c", "%T", folder, text=True).stdout.strip() in ("tmpfs", "ramfs"):
        pytest.skip("the temporary folder is in memory")
    return folder / "journal"
