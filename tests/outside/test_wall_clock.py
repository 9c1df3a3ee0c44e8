"""Programs without the agent get their true causes and lines, held to their own clocks."""
import json
import os
import platform
import socket
import subprocess
import time
from pathlib import Path

import pytest
from harness import PYTHON, built, need, report, run, wait_until
from sampled import assert_accounted_for
from watching import (close_to, line_of, need_perf, need_tracing, on_disk, ready, report_of,
                      unprivileged, waited, watch, watch_journal)

HERE = Path(__file__).parent
JOURNAL = built("outside/journal")
PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]


@pytest.fixture
def journal(tmp_path):
    return on_disk(tmp_path)


def at(source, name):
    return {"function": name, "line": line_of(source, name)}


def assert_waits(seen, truth, journal, source="journal.c"):
    assert waited(seen, "io", object=str(journal), **at(source, "commit")) == close_to(
        truth["commit"])
    assert waited(seen, "sleep", **at(source, "rest")) == close_to(truth["rest"])
    assert waited(seen, "sleep", **at(source, "nap")) == close_to(truth["nap"])
    assert all(row["estimated"] for row in seen["waits"])
    assert not truth.get("interruptions")


def assert_computing(seen, truth):
    need_perf(seen)
    assert seen.function("digest")["total_cpu_ns"] == close_to(truth["digest"])
    assert seen.function("main")["total_cpu_ns"] >= seen.function("digest")["total_cpu_ns"]


def launch(*command, **options):
    seen = report(*command, input=b"\n", **options)
    return seen, json.loads(seen.result.stdout.splitlines()[-1])


def test_a_static_program_from_its_first_moment(journal):
    seen, truth = launch(built("outside/journal_static"), journal)
    assert_waits(seen, truth, journal)
    assert_computing(seen, truth)
    assert_accounted_for(seen, unknown=0.1)
    assert seen["totals"]["thread_ns"] == pytest.approx(seen["totals"]["elapsed_ns"], rel=0.1)
    file = seen.file(journal)
    assert file["estimated"] and file["write"]["bytes"] is None
    assert file["metadata"]["sync"]["time_ns"] == close_to(truth["commit"])
    assert "sync-per-write" not in seen.ids("findings"), "its calls were not counted"


def test_a_musl_program_under_a_shell(journal, tmp_path):
    run(need("musl-gcc"), "-O2", "-g", "-static", HERE / "journal.c",
        "-o", tmp_path / "job", check=True)
    seen, truth = launch("sh", "-c", f"{tmp_path / 'job'} {journal}; true")
    assert waited(seen, "io", object=str(journal), **at("journal.c", "commit")) == close_to(
        truth["commit"])
    assert waited(seen, "sleep", **at("journal.c", "nap")) == close_to(truth["nap"])


@pytest.mark.parametrize("flags", [["-ldflags=-s -w"], ["-buildmode=pie"]],
                         ids=["static and stripped", "beside the agent"])
def test_a_go_program_that_syncs_each_record(journal, tmp_path_factory, flags):
    program = journal.with_name("job")
    cache = tmp_path_factory.getbasetemp() / "go-cache"
    run(need("go"), "build", *flags, "-o", program, HERE / "journal.go", check=True,
        env={**os.environ, "CGO_ENABLED": "0", "GOCACHE": str(cache)})
    # With no processor to spare, the goroutine would also wait for Go's scheduler inside Sync.
    seen, truth = launch(program, journal, env={**os.environ, "GOMAXPROCS": "16"})
    assert waited(seen, "io", object=str(journal), function="main.commit",
                  line=line_of("journal.go", "commit")) == close_to(truth["commit"])
    assert_accounted_for(seen, unknown=0.2)


def test_a_bare_python(start, journal):
    seen, truth = watch_journal(start, ready(start, PYTHON, HERE / "journal.py", journal))
    assert_waits(seen, truth, journal, "journal.py")
    assert seen.function("digest")["total_cpu_ns"] == close_to(truth["digest"])


def test_as_an_unprivileged_user(start, journal):
    need_tracing()
    program = ready(start, *unprivileged(JOURNAL, journal))
    seen, truth = watch_journal(start, program, prefix=unprivileged())
    assert_waits(seen, truth, journal)
    assert_computing(seen, truth)


def test_with_perf_refused_only_the_cpus_stacks_are_missing(start, journal):
    program = ready(start, JOURNAL, journal)
    seen, truth = watch_journal(start, program, prefix=[built("async/refuse"), PERF_EVENT_OPEN])
    assert_waits(seen, truth, journal)
    assert seen.function("[unsampled]")["self_cpu_ns"] > 0.85 * truth["digest"]
    (gap,) = [row for row in seen["gaps"] if row["id"] == "outside-sampling-refused"]
    assert "--cap-add PERFMON" in gap["message"]


def test_without_the_right_to_trace_the_times_are_left(start, journal):
    program = ready(start, *unprivileged(JOURNAL, journal, "undumpable"))
    seen, truth = watch_journal(start, program, prefix=unprivileged())
    causes = seen["totals"]["causes"]
    assert causes["cpu_ns"] > 0.85 * truth["digest"]
    assert seen["totals"]["thread_ns"] > 0.85 * sum(truth.values())
    assert not any(row["line"] for row in seen["waits"])
    (gap,) = [row for row in seen["gaps"] if row["id"] == "threads-unreadable"]
    assert "`sudo ais-stats`" in gap["message"] or "--cap-add SYS_PTRACE" in gap["message"]


def test_calls_that_bypass_the_agent_are_counted_once(journal):
    seen, truth = launch(built("outside/journal_inline"), journal)
    assert seen.function("nap")["total_wait_ns"] == close_to(truth["nap"])
    # It sleeps for a second. Its clock also has the agent's first walk of a stack.
    assert 0.98e9 < waited(seen, "sleep", function="rest") < 1.02 * truth["rest"]
    # The agent has the syncs' CPU time, and their waits for a CPU.
    causes = seen["totals"]["causes"]
    assert waited(seen, "io", object=str(journal)) > 0
    assert causes["io_ns"] + causes["cpu_ns"] + causes["run_queue_ns"] - truth["digest"] > (
        0.85 * truth["commit"])
    assert causes["io_ns"] < 1.15 * truth["commit"]
    assert not seen.file(journal).get("estimated")
    assert_accounted_for(seen, unknown=0.1)


def test_a_redis_that_syncs_always(start, journal):
    path = journal.with_name("socket")
    server = start(need("redis-server"), "--port", 0, "--unixsocket", path.name, "--save", "",
                   "--appendonly", "yes", "--appendfsync", "always", cwd=journal.parent,
                   env={**os.environ, "LD_PRELOAD": str(built("outside/libtimed_sync.so"))},
                   stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    with socket.socket(socket.AF_UNIX) as client:
        wait_until(lambda: client.connect_ex(str(path)) == 0)
        client.sendall(b"PING\r\n")
        assert client.recv(16) == b"+PONG\r\n"
        reader = watch(start, server.pid)
        # Redis reads 16 KiB at a time, so it always finds more work, and syncs after each piece.
        requests = b"SET key value\r\nEXISTS " + b"k" * 16384 + b"\r\n"
        end = time.monotonic() + 3
        while time.monotonic() < end:
            client.sendall(requests)
        client.sendall(b"PING\r\n")
        assert b"+PONG\r\n" in client.makefile("rb")
        seen = report_of(reader)
    server.terminate()
    truth_ns, inside_ns, between_ns = map(int, server.communicate()[1].split()[-3:])
    # The kernel gives one sum of the waits for a CPU, so on a crowded machine they may be put on
    # either side of a call's edge.
    least_ns, most_ns = 0.85 * (truth_ns - inside_ns), 1.15 * truth_ns + between_ns
    syncs = [row for row in seen["samples"] if row["op"] == "sync"]
    assert least_ns < sum(row["io_ns"] for row in syncs if row["path"].endswith(".aof")) < most_ns
    assert least_ns < seen.function("flushAppendOnlyFile")["total_io_ns"]
    # The function that keeps the clock also reads /proc, outside the time that it reports.
    clocking_ns = sum(row["total_io_ns"] for row in seen["functions"] if row["name"] == "queued")
    assert least_ns < seen.function("fdatasync")["total_io_ns"] - clocking_ns < most_ns


def test_a_file_with_calls_of_several_sorts_has_all_their_time(start, journal):
    program = ready(start, PYTHON, "-c", """if True:
        import os, sys
        print("ready", flush=True)
        while True:
            with open(sys.argv[1], "wb", buffering=0) as file:
                file.write(bytes(1 << 20))
                os.fsync(file.fileno())""", journal)
    seen = report("-p", program.pid, "--duration", "1s")
    file = seen.file(journal)
    assert file["metadata"]["sync"]["time_ns"] > 0
    assert {calls["ops"] for calls in file["metadata"].values()} == {None}


def test_unnamed_jit_code_has_its_gap(start):
    program = ready(start, need("node"), "-e", """
        const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
        require("fs").writeSync(1, "ready\\n");
        for (;;) fib(30);""")
    seen = report("-p", program.pid, "--duration", "1s")
    need_perf(seen)
    (gap,) = [row for row in seen["gaps"] if row["id"] == "unnamed-jit"]
    assert "--jit-names" in gap["message"]
