"""Time off the CPU that no wrapper timed, against the program's clock and the kernel's counts."""
import json
import os
import platform
import signal
import subprocess

import pytest

from harness import AIS_STATS, PYTHON, SOURCE, Report, built, need, report, run
from sampled import assert_accounted_for, cpu_samples, statistical

STALLING = built("sampling/stalling")
NO_PERF = built("sampling/no_perf")


def measure(*command):
    profile = report(*command)
    assert_accounted_for(profile, unknown=0.1)
    return profile, json.loads(profile.result.stdout)


def waited(profile, cause, *functions):
    return sum(row["time_ns"] for row in profile["waits"]
               if row["cause"] == cause and (not functions or row["function"] in functions))


def finding(profile, name):
    [found] = [row for row in profile["findings"] if row["id"] == name]
    return found


def assert_fetch_took_its_time(profile, truth, fault_ns):
    """The program's clock covers the faults, and what the kernel counts as the line's user time.

    Both hold CPU time, which is sampled. The clock also runs while the program is preempted.
    What follows the last sample is the line's too, but no sample says so.
    """
    fetch = profile.function("fetch")
    line_ns = fault_ns + fetch["total_computing_ns"]
    error = max(0.1 * truth["fetch_ns"], cpu_samples(profile).error(fetch["total_cpu_ns"]))
    unsampled_ns = sum(row["self_cpu_ns"] for row in profile["functions"]
                       if row["name"] == "[unsampled]")
    assert line_ns + unsampled_ns >= truth["fetch_ns"] - truth["queued_ns"] - error
    assert line_ns <= truth["fetch_ns"] + error
    assert fault_ns > fetch["total_computing_ns"]


@pytest.fixture
def crowded_cpu(start):
    """A CPU on which a neighbour computes."""
    cpu = str(min(os.sched_getaffinity(0)))
    start("taskset", "-c", cpu, "sh", "-c", "while :; do :; done")
    return cpu


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "data"
    path.write_bytes(os.urandom(1 << 20) * 32)
    if not json.loads(run(STALLING, "fault", path, 10, 0, "exit").stdout)["storage_bytes"]:
        pytest.skip("this kernel keeps the temporary folder in memory")
    return path


def test_threads_on_one_cpu_wait_as_long_as_the_kernel_says():
    profile, truth = measure(STALLING, "crowd", 4)
    assert waited(profile, "run-queue", "compute", "contend", "now_on") == pytest.approx(
        truth["queued_ns"], rel=0.1)
    reason = "affinity mask allows 1 of" if os.cpu_count() > 1 else "at once, on 1 CPU"
    assert reason in finding(profile, "cpu-starved")["message"]


def test_a_short_job_is_not_starved_by_its_neighbours(start):
    cpu = str(min(os.sched_getaffinity(0)))
    for _ in range(5):
        start("taskset", "-c", cpu, "sh", "-c", "while :; do :; done")
    profile = report("taskset", "-c", cpu, PYTHON, "-c",
                     "import time\nwhile time.thread_time() < 0.25: sum(range(9999))")
    assert profile["totals"]["causes"]["run_queue_ns"] > 2 * profile["totals"]["cpu_ns"]
    assert "cpu-starved" not in profile.ids("findings")


def test_an_unseen_sleep_on_a_crowded_cpu_is_no_wait_for_it(crowded_cpu):
    profile = report("taskset", "-c", crowded_cpu, STALLING, "doze", 50)
    truth = json.loads(profile.result.stdout)
    assert truth["queued_ns"] > 0
    # It slept for a second.
    assert profile["totals"]["causes"]["run_queue_ns"] < sum(truth.values()) + 0.2e9


def test_a_thread_that_yields_its_cpu_is_not_taken_to_wait_while_it_computes(crowded_cpu):
    profile, truth = measure("taskset", "-c", crowded_cpu, STALLING, "yield", 400)
    assert profile["totals"]["causes"]["cpu_ns"] > 0.7 * truth["cpu_ns"]


def test_a_sleep_while_loading_is_not_paid_for_by_the_run_queue_before_the_exec(
        crowded_cpu, tmp_path):
    source = """
        #include <sys/syscall.h>
        #include <time.h>
        #include "cpu.h"
        __attribute__((constructor)) static void doze(void) {
            cpu_syscall(SYS_nanosleep, (long)&(struct timespec){0, 400000000}, 0, 0, 0, 0, 0);
        }"""
    run(need("cc"), "-shared", "-fPIC", "-I", SOURCE / "agent/arch" / platform.machine(), "-xc",
        "-", "-o", tmp_path / "slow.so", input=source, text=True, check=True)
    # The loader starts the last of the preloaded libraries first.
    profile = report("taskset", "-c", crowded_cpu, PYTHON, "-c", """if True:
        import os, time
        while time.thread_time() < 0.4: sum(range(9999))
        os.environ["LD_PRELOAD"] += " ./slow.so"
        os.execvp("true", ["true"])""", cwd=tmp_path)
    causes = profile["totals"]["causes"]
    assert causes["run_queue_ns"] > 0.2e9
    assert causes["run_queue_ns"] + causes["cpu_ns"] < profile["totals"]["thread_ns"] - 0.3e9


@pytest.mark.parametrize("shell, interval", [("sh", "4ms"), ("bash", "4ms"), ("bash", "off")])
def test_starting_and_ending_on_a_crowded_cpu_have_their_causes(crowded_cpu, shell, interval):
    profile = report("--interval", interval, "taskset", "-c", crowded_cpu, shell, "-c",
                     "for _ in $(seq 200); do env true; done")
    assert_accounted_for(profile)
    # Nearly all that these processes do is to exec and load, in each of their images.
    assert sum(row["cpu_ns"] for row in profile["threads"]) == pytest.approx(
        sum(row["usage"]["user_ns"] + row["usage"]["system_ns"] for row in profile["processes"]),
        rel=0.1)


@pytest.mark.parametrize("wait_ns, functions", [(50_000, ["futex_wait"]), (200_000_000, [])])
def test_an_inline_futex_is_a_wait_for_a_thread(wait_ns, functions):
    """The long waits leave a thread too little CPU time for a tick, and so for a line."""
    profile, truth = measure(STALLING, "futex", wait_ns)
    assert waited(profile, "thread", *functions) == pytest.approx(truth["blocked_ns"], rel=0.1)
    # A wait with an object is the program's write to its output, which is a pipe.
    assert all(row["estimated"] for row in profile["waits"]
               if row["cause"] == "thread" and not row["object"])


@statistical
@pytest.mark.parametrize("prefix, pages, rounds, end", [
    ([], 4000, 30_000, "exit"),
    ([], 4000, 0, "unmap"),
    ([], 4000, 0, "fork"),
    ([NO_PERF], 8000, 0, "exit"),
], ids=["beside computing", "unmapped", "in a child", "without perf"])
def test_faults_have_their_line_their_file_and_their_bytes(data, prefix, pages, rounds, end):
    profile, truth = measure(*prefix, STALLING, "fault", data, pages, rounds, end)
    [mapping] = profile["mappings"]
    on_file = sum(row["time_ns"] for row in profile["waits"] if row["object"] == str(data)
                  and (row["cause"], row["function"]) == ("fault", "fetch"))

    assert_fetch_took_its_time(profile, truth, on_file)
    assert mapping["fault_ns"] == pytest.approx(on_file, rel=0.1)
    assert mapping["touched_bytes"] == pytest.approx(truth["resident_bytes"], rel=0.05)
    assert mapping["storage_bytes"] == pytest.approx(truth["storage_bytes"], rel=0.05)
    assert "mapped-file" not in profile.ids("gaps")
    if on_file > 50e6 and not rounds:
        assert finding(profile, "cold-mapping")["function"] == "fetch"


def test_preemptions_are_no_faults_where_the_kernel_cannot_be_asked(crowded_cpu, data):
    profile = report("taskset", "-c", crowded_cpu, STALLING, "fault", data, 200, 500_000,
                     "no-descriptors")
    truth = json.loads(profile.result.stdout)
    assert profile["totals"]["causes"]["fault_ns"] < truth["fetch_ns"] + truth["queued_ns"] / 3


def test_a_cached_mapping_is_touched_for_nothing(data):
    profile = report(PYTHON, "-c", f"""if True:
        import mmap
        file = open('{data}', 'rb')
        file.read()
        mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)[:8 << 20]""")
    [mapping] = profile["mappings"]
    assert 8 << 20 <= mapping["touched_bytes"] <= 10 << 20
    assert (mapping["storage_bytes"], mapping["fault_ns"]) == (0, 0)
    assert not profile.ids("gaps") & {"mapped-file", "unseen-reads"}
    assert "cold-mapping" not in profile.ids("findings")


@statistical
def test_a_killed_process_keeps_its_faults_and_a_living_one_shows_its_pages(start, data, tmp_path):
    output = tmp_path / "report.json"
    script = f"echo $$; exec {STALLING} fault {data} 4000 0 wait"
    launcher = start(AIS_STATS, "-o", output, "sh", "-c", script, stdout=subprocess.PIPE)
    pid, truth = (json.loads(launcher.stdout.readline()) for _ in range(2))
    [living] = report("-p", pid, "-i")["mappings"]
    os.kill(pid, signal.SIGKILL)
    launcher.wait()
    profile = Report(json.loads(output.read_text()))

    assert living["touched_bytes"] == truth["resident_bytes"]
    [killed] = profile["mappings"]
    assert killed["storage_bytes"] == pytest.approx(truth["storage_bytes"], rel=0.05)
    assert_fetch_took_its_time(profile, truth, waited(profile, "fault", "fetch"))
    assert "mapped-file" in profile.ids("gaps")


def test_msync_is_a_sync_of_the_mapped_file(tmp_path):
    path = tmp_path / "data"
    path.write_bytes(bytes(8192))
    profile = report(PYTHON, "-c", f"""if True:
        import mmap
        file = open('{path}', 'r+b')
        mmap.mmap(file.fileno(), 0).flush(4096, 4096)""")
    assert profile.file(path)["metadata"]["sync"]["ops"] == 1
