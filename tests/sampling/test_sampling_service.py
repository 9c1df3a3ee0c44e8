"""The sampling service, as its users see it."""
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from harness import AGENT, AIS_STATS, BUILD, SOURCE, built, need, preloaded, report, run, wait_until
from sampling_service import (BUSY, CYCLES, DAMAGED, DISCARD, HOST_TRAP, INVALID_ARGUMENT, LOSSLESS,
                              MS, NANOSECONDS, NOT_FOUND, STOCHASTIC, UNSUPPORTED, Buffer, Context,
                              Refusal)

FREE = (HOST_TRAP, NANOSECONDS, MS // 10, 1000 * MS)
DEFAULT = 4 * MS
HOLDER = sys.executable, "-B", Path(__file__).with_name("sampling_service.py")


@pytest.fixture
def spinning(start):
    """Starts a program that computes for ever under the agent, and returns its pid."""
    def start_target(*prefix, **settings):
        process = start(*prefix, built("sampling/computing"), "forever", env=preloaded(**settings),
                        stdout=subprocess.PIPE)
        assert process.stdout.readline() == b"ready\n"
        # The reader of that line may have preempted it inside write().
        then_ns = cpu_ns(process.pid)
        wait_until(lambda: cpu_ns(process.pid) > then_ns + 5 * MS)
        return process.pid

    return start_target


def cpu_ns(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


def holding():
    return {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE,
            "env": {**os.environ, "PYTHONPATH": str(SOURCE / "tests")}}


def refusal(status, function, *arguments, **options):
    with pytest.raises(Refusal) as refused:
        function(*arguments, **options)
    assert refused.value.status == status, refused.value
    return str(refused.value)


def wait_for_interval(context, interval):
    wait_until(lambda: (state := context.state()).acknowledged
               and state.in_effect.interval == interval)


def wait_for_more(buffer, count):
    wanted = buffer.produced() + count
    wait_until(lambda: buffer.produced() >= wanted)


def freeze(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "T")


def samples_taken(pid):
    return report("-p", pid, "-i")["processes"][0]["samples"]


def test_two_users_in_one_process(spinning):
    pid = spinning()
    with Context(pid) as first, Context(pid) as second:
        assert first.devices() == [(0, b"CPU")]
        assert first.query()[0] == FREE
        ones, others = Buffer(first), Buffer(second)
        first.configure(10 * MS, ones)

        message = refusal(BUSY, second.configure, 20 * MS, others)
        assert f"pid {os.getpid()} (" in message and "every 10ms" in message
        assert second.query() == [(HOST_TRAP, NANOSECONDS, 10 * MS, 10 * MS)]
        second.configure(10 * MS, others)

        first.start()
        wait_for_interval(first, 10 * MS)
        wait_for_more(ones, 5)
        second.start()
        wait_for_more(others, 20)
        second.stop()
        wait_for_more(ones, 5)
        assert first.state().in_effect.interval == 10 * MS
        first.stop()
        ones.flush()
        others.flush()

        assert len(others.samples) == others.produced() >= 20
        begin = [sample.time_ns for sample in ones.samples].index(others.samples[0].time_ns)
        shared = ones.samples[begin:begin + len(others.samples)]
        assert [sample[:-1] for sample in shared] == [sample[:-1] for sample in others.samples]
        assert begin >= 5 and len(ones.samples) >= begin + len(shared) + 5

        wait_for_interval(first, DEFAULT)
        first.close()
        with Context(pid) as third:
            refusal(BUSY, third.configure, 20 * MS)
            second.close()
            assert third.query()[0] == FREE
            third.configure(20 * MS)
            third.configure(30 * MS)


def test_two_users_in_two_processes_and_the_first_is_killed(spinning, start):
    pid = spinning()
    holder = start(*HOLDER, pid, 10 * MS, **holding())
    assert holder.stdout.readline() == b"holding\n"
    with holder.stdin:
        with Context(pid) as second:
            message = refusal(BUSY, second.configure, 20 * MS)
            assert f"pid {holder.pid} ({sys.executable} -B" in message
            assert second.query() == [(HOST_TRAP, NANOSECONDS, 10 * MS, 10 * MS)]
            second.configure(10 * MS, buffer := Buffer(second))
            second.start()
            wait_for_more(buffer, 10)
        assert len(buffer.samples) >= 10

        with Context(pid) as second:
            wait_for_interval(second, 10 * MS)
            holder.kill()
            holder.wait()
            assert second.query()[0] == FREE
            wait_for_interval(second, DEFAULT)
            second.configure(20 * MS)
            second.start()
            wait_for_interval(second, 20 * MS)


def test_a_holder_in_another_pid_namespace_is_named(start):
    unshare = need("unshare"), "--map-root-user", "--pid", "--kill-child", "--mount-proc"
    if run(*unshare, "true").returncode != 0:
        pytest.skip("cannot make a PID namespace here")
    script = '''exec 3<&0
        (until grep -qs RPROFSEG "$AIS_STATS_DIR/rprof.1"; do sleep 0.1; done; exec "$@" <&3) &
        LD_PRELOAD=$0 exec sleep 600'''
    outer = start(*unshare, "sh", "-c", script, AGENT, *HOLDER, 1, 10 * MS, **holding())
    assert outer.stdout.readline() == b"holding\n"
    target = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().split()[0])
    with Context(target) as second:
        message = refusal(BUSY, second.configure, 20 * MS)
    assert f"pid 2 of another PID namespace ({sys.executable[:20]}" in message


def test_the_command_is_a_user_too(spinning, start):
    pid = spinning()
    with Context(pid) as context:
        command = start(AIS_STATS, "-p", pid, "--interval", "20ms", stdout=subprocess.DEVNULL)
        wait_for_interval(context, 20 * MS)
        assert f"pid {command.pid} (" in refusal(BUSY, context.configure, MS)


def test_the_example_is_its_own_target():
    result = run(BUILD / "examples/sampling/two-users", env=preloaded(), text=True)
    assert result.returncode == 0, result.stderr
    assert "is refused: pid " in result.stdout
    first, second = [line.partition(": ")[2] for line in result.stdout.splitlines()
                     if "samples" in line and "lost" in line]
    assert first == second and " compute < main" in first


def test_records_carry_time_thread_cpu_pc_and_stack(spinning):
    cpu = max(os.sched_getaffinity(0))
    pid = spinning("taskset", "-c", cpu)
    maps = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    code = [range(*(int(end, 16) for end in row[0].split("-"))) for row in maps if "x" in row[1]]
    with Context(pid) as context:
        context.configure(DEFAULT, buffer := Buffer(context, capacity=64, watermark=10))
        began = time.time_ns()
        context.start()
        wait_until(lambda: len(buffer.batches) >= 4)
        context.stop()
        assert set(buffer.batches) == {10}
        for sample in buffer.samples:
            assert began - 500 * MS < sample.time_ns < time.time_ns()
            assert (sample.thread, sample.cpu) == (pid, cpu) and sample.weight_ns > 0
            assert any(sample.pc in addresses for addresses in code)
            names = list(context.names(sample.stack))
            assert names.index("heavy_caller") < names.index("main")


@pytest.mark.parametrize("policy", [LOSSLESS, DISCARD])
def test_a_slow_consumer_is_told_exactly_what_it_lost(spinning, policy):
    pid = spinning()
    may_return = threading.Event()
    with Context(pid) as context:
        buffer = Buffer(context, capacity=8, policy=policy, then=lambda: may_return.wait(60))
        context.configure(DEFAULT, buffer)
        freeze(pid)
        before = samples_taken(pid)
        context.start()
        os.kill(pid, signal.SIGCONT)
        wait_for_more(buffer, 100)
        freeze(pid)
        may_return.set()
        context.stop()
        buffer.flush()
        assert len(buffer.samples) + buffer.lost == buffer.produced()
        # Each freeze may have caught one sample between the table and the ring.
        assert abs(buffer.produced() - (samples_taken(pid) - before)) <= 1
        assert buffer.lost == 0 if policy == LOSSLESS else buffer.lost > 50


def test_a_lossless_consumer_a_whole_ring_behind_is_told_too(spinning):
    may_return = threading.Event()
    with Context(spinning()) as context:
        context.configure(MS // 10, buffer := Buffer(context, then=lambda: may_return.wait(60)))
        context.start()
        try:
            wait_until(lambda: context.state().acknowledged)
            if context.state().note:
                pytest.skip("perf_event_open is refused here")
            wait_for_more(buffer, 10000)
        finally:
            may_return.set()
        context.stop()
        buffer.flush()
        assert buffer.lost > 1000
        assert len(buffer.samples) + buffer.lost == buffer.produced()


def test_a_user_is_told_of_a_fallback(spinning):
    with Context(spinning(built("sampling/no_perf"))) as context:
        context.configure(MS // 5)
        context.start()
        state = wait_until(lambda: (state := context.state()).acknowledged and state)
        assert state.in_effect.interval >= MS and b"perf_event_open" in state.note


def test_a_counter_is_offered_only_where_it_samples(spinning):
    with Context(spinning()) as context:
        if (STOCHASTIC, CYCLES) not in [offer[:2] for offer in context.query()]:
            message = refusal(UNSUPPORTED, context.configure, 10**6, method=STOCHASTIC, unit=CYCLES)
            assert "host-trap" in message
            return
        context.configure(10**6, buffer := Buffer(context), method=STOCHASTIC, unit=CYCLES)
        context.start()
        wait_for_more(buffer, 100)
        assert context.state().in_effect.method == STOCHASTIC


def test_a_user_keeps_its_samples_across_exec(start):
    script = 'echo ready; read line; exec "$0" forever'
    shell = start("sh", "-c", script, built("sampling/computing"),
                  env=preloaded(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert shell.stdout.readline() == b"ready\n"
    with Context(shell.pid) as context:
        context.configure(10 * MS, buffer := Buffer(context))
        context.start()
        shell.stdin.close()
        wait_for_more(buffer, 5)
        wait_for_interval(context, 10 * MS)
        buffer.flush()
        assert "heavy_caller" in context.names(buffer.samples[-1].stack)


def test_a_target_that_is_still_starting_is_waited_for(start):
    shell = start("sh", "-c", 'sleep 0.1; LD_PRELOAD=$1 exec "$0" forever',
                  built("sampling/computing"), AGENT, stdout=subprocess.DEVNULL)
    with Context(shell.pid) as context:
        context.configure(10 * MS, buffer := Buffer(context))
        context.start()
        wait_for_more(buffer, 5)


def test_a_truncated_segment_is_an_error_and_no_crash(spinning, segments):
    pid = spinning()
    with Context(pid) as context:
        context.configure(DEFAULT, buffer := Buffer(context))
        context.start()
        wait_for_more(buffer, 5)
        freeze(pid)
        os.truncate(segments / f"rprof.{pid}", 0)
        refusal(DAMAGED, buffer.flush)
        assert len(buffer.samples) + buffer.lost == buffer.produced()


def test_misuse_is_refused_with_its_cause(spinning):
    assert "pid" in refusal(INVALID_ARGUMENT, Context, 0)
    refusal(NOT_FOUND, Context, os.getpid())
    with Context(spinning(AIS_STATS_INTERVAL="off")) as context:
        assert context.devices() == []
        assert "sampling off" in refusal(UNSUPPORTED, context.configure, MS)

    pid = spinning()
    with Context(pid) as context, Context(pid) as other:
        assert "no device 7" in refusal(NOT_FOUND, context.query, 7)
        assert "from 100us to 1s" in refusal(UNSUPPORTED, context.configure, 1)
        assert "configure" in refusal(INVALID_ARGUMENT, context.start)
        assert "watermark" in refusal(INVALID_ARGUMENT, Buffer, context, capacity=4, watermark=5)
        assert "another context" in refusal(INVALID_ARGUMENT, context.configure, MS, Buffer(other))

        messages = []
        buffer = Buffer(context, capacity=1,
                        then=lambda: messages.append(refusal(INVALID_ARGUMENT, context.stop)))
        context.configure(DEFAULT, buffer)
        context.start()
        assert "stop" in refusal(INVALID_ARGUMENT, context.configure, MS)
        assert "callback" in wait_until(lambda: messages)[0]
        buffer.destroy()
        refusal(BUSY, other.configure, MS)
