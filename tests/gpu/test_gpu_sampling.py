"""PC sampling on ROCm 6.3.3, against the count of the samples that the pretend GPU took."""
import fcntl
import json
import os
import shutil
import struct
import subprocess

import harness
import pytest
from rig import FILL, FILL_NAME, KERNELS, START, gpu_gaps, gpu_of, kernels_of, marked_line, module

SAMPLED = ["--gpu-sampling"]
WORK = "dispatch unsignalled saxpy 10 10 7 0"


def lines_of(kernel):
    return {(row["function"], row["line"]): row["samples"] for row in kernel["lines"]}


@pytest.mark.parametrize("how", ["file", "mapped", "memory", "freed"])
def test_samples_by_kernel_and_line(sampling_rig, tmp_path, how):
    padding = 8192 if how == "mapped" else 0
    bundle = tmp_path / "bundle#1%é"
    bundle.write_bytes(bytes(padding) + KERNELS.read_bytes())
    square, saxpy = marked_line("SQUARE", "saxpy"), marked_line("SAXPY", "saxpy")
    fill = marked_line("FILL", FILL)
    report = sampling_rig.report(
        "init", f"load {how} {bundle} {padding}",
        f"dispatch unsignalled saxpy 20 10 6 {square[1]}",
        f"dispatch one_by_one saxpy 10 10 3 {saxpy[1]}",
        f"dispatch counted {FILL} 5 10 2 {fill[1]}",
        options=SAMPLED,
    )
    kernels = kernels_of(report)
    assert [answer["samples"] for answer in report.answers[2:]] == [120, 30, 10]
    assert {name: (row["dispatches"], row["samples"]) for name, row in kernels.items()} == {
        "saxpy": (30, 150), FILL_NAME: (5, 10),
    }
    assert lines_of(kernels["saxpy"]) == {("square", square[0]): 120, ("saxpy", saxpy[0]): 30}
    assert lines_of(kernels[FILL_NAME]) == {(FILL_NAME, fill[0]): 10}
    assert all(row["source"].endswith("kernels.cl") for row in kernels["saxpy"]["lines"])
    assert not gpu_gaps(report)


def test_sampling_is_opt_in(sampling_rig):
    report = sampling_rig.report(*START, WORK)
    assert report.answers[2]["samples"] == kernels_of(report)["saxpy"]["samples"] == 0


@pytest.mark.parametrize("ending", ["unload", "shut_down", "end _exit", "end exec"])
def test_no_sample_is_left_behind(sampling_rig, ending):
    report = sampling_rig.report(*START, WORK, ending, options=SAMPLED)
    assert kernels_of(report)["saxpy"]["samples"] == report.answers[2]["samples"] == 70
    assert not gpu_gaps(report)


def test_a_forked_child_leaves_its_parents_session_alone(sampling_rig):
    report = sampling_rig.report(*START, WORK, "fork sleep 1", WORK, options=SAMPLED)
    assert report.answers[3]["child_status"] == 0
    assert kernels_of(report)["saxpy"]["samples"] == 140 and not gpu_gaps(report)


def test_a_kill_loses_only_the_latest_samples_and_says_so(sampling_rig):
    tended = ("sleep 150000", "dispatch unsignalled saxpy 1 10")
    report = sampling_rig.report(*START, WORK, *tended, "end kill", options=SAMPLED, status=137)
    assert kernels_of(report)["saxpy"]["samples"] == 70
    assert set(gpu_gaps(report)) == {"gpu-samples-unflushed"}


def test_samples_that_overflow_the_runtimes_buffer_are_counted(sampling_rig):
    report = sampling_rig.report(*START, "dispatch unsignalled saxpy 1 10 50000 0", options=SAMPLED)
    gpu = gpu_of(report, sampling_rig.address())
    assert gpu["samples"] + gpu["lost_samples"] == report.answers[2]["samples"] == 50000
    assert gpu_gaps(report)["gpu-samples-lost"]["count"] == gpu["lost_samples"] > 0


def test_code_that_was_replaced_gives_no_wrong_names(sampling_rig, start, tmp_path):
    copy = shutil.copy(KERNELS, tmp_path)
    workload = sampling_rig.live(
        start, "init", f"load file {copy}", WORK, "shut_down", AIS_STATS_GPU_SAMPLING=1
    )
    workload.kill()
    assert kernels_of(workload.report())["saxpy"]["samples"] == 70
    os.unlink(copy)
    shutil.copy("/bin/true", copy)
    report = workload.report()
    assert kernels_of(report)["saxpy"]["samples"] == 0
    assert gpu_of(report, sampling_rig.address())["samples"] == 70


def test_equal_configurations_share_a_gpu(sampling_rig, start):
    first = sampling_rig.live(start, *START, WORK, AIS_STATS_GPU_SAMPLING="500us")
    for option in ["--gpu-sampling=0.5ms", "--gpu-sampling"]:
        report = sampling_rig.report(*START, WORK, options=[option])
        gpu = gpu_of(report, sampling_rig.address())
        assert (gpu["samples"], gpu["sampling"]) == (70, "host trap every 500 us")
    first.ask("shut_down")
    assert kernels_of(first.report())["saxpy"]["samples"] == 70


def test_a_conflict_names_the_holder_and_ends_with_it(sampling_rig, start, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(bytes(4096))
    holder = sampling_rig.live(start, *START, WORK, AIS_STATS_GPU_SAMPLING="500us")
    second = sampling_rig.live(start, *START, f"read {data} 4096 2", AIS_STATS_GPU_SAMPLING="2ms")
    assert second.ask(WORK)["samples"] == 0
    report = second.report()
    message = gpu_gaps(report)["gpu-sampling-held"]["message"]
    assert f"pid {holder.pid} (work)" in message and "--gpu-sampling=host-trap:500us" in message
    assert kernels_of(report)["saxpy"]["timed"] == 10
    assert report.file(data)["read"]["bytes"] == 8192

    second.ask("gpu 1"), second.ask(START[1])
    assert second.ask(WORK)["samples"] == 70
    second.ask("gpu 0")
    holder.kill()
    harness.wait_until(lambda: second.ask(WORK)["samples"] == 70)


def test_a_tiny_interval_of_someone_elses_is_not_joined(sampling_rig, start):
    sampling_rig.live(start, *START, WORK, AIS_STATS_GPU_SAMPLING="1us")
    report = sampling_rig.report(*START, WORK, options=SAMPLED)
    assert set(gpu_gaps(report)) == {"gpu-sampling-held"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start a process as another user")
def test_the_lock_works_between_users(sampling_rig, start):
    byte = (sampling_rig.domain << 16 | 0xC100) << 30 | 250
    script = (
        "import fcntl, os, sys;"
        f"fcntl.lockf(os.open('/sys/devices', os.O_RDONLY), fcntl.LOCK_SH, 1, {byte});"
        "print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    holder = start(harness.PYTHON, "-c", script, user=65534, cwd="/", **pipes)
    holder.stdout.readline()
    report = sampling_rig.report(*START, WORK, options=["--gpu-sampling=1ms"])
    assert f"pid {holder.pid} " in gpu_gaps(report)["gpu-sampling-held"]["message"]
    report = sampling_rig.report(*START, WORK, options=SAMPLED)
    assert gpu_of(report, sampling_rig.address())["sampling"] == "host trap every 250 us"


def test_another_profiler_that_has_the_driver(sampling_rig):
    with open(sampling_rig.topology / "nodes/1/gpu_id") as sessions:
        fcntl.fcntl(sessions, fcntl.F_OFD_SETLK, struct.pack("hhqqi", fcntl.F_RDLCK, 0, 77, 1, 0))
        lines = (*START, WORK, "sleep 150000", WORK, "shut_down")
        report = sampling_rig.report(*lines, options=SAMPLED)
    assert set(gpu_gaps(report)) == {"gpu-sampling-failed"}
    assert kernels_of(report)["saxpy"]["timed"] == 20


def test_where_sampling_is_unsupported_the_rest_goes_on(rig):
    report = rig.report(*START, WORK, options=SAMPLED, PRETEND_NO_SAMPLING=1)
    assert set(gpu_gaps(report)) == {"gpu-sampling-unsupported"}
    assert kernels_of(report)["saxpy"]["timed"] == 10
    assert report["totals"]["cpu_ns"] > 0 and report["totals"]["read"]["ops"] > 0


def test_sampling_waits_while_it_could_overwrite_the_programs_memory(sampling_rig):
    lines = (*START, "allocate 0 4096 fine", WORK, "free", "sleep 150000", WORK)
    report = sampling_rig.report(*lines, options=SAMPLED, HSA_FORCE_FINE_GRAIN_PCIE=1)
    assert (report.answers[3]["samples"], report.answers[6]["samples"]) == (0, 70)
    assert set(gpu_gaps(report)) == {"gpu-sampling-unsafe"}


def test_stochastic_sampling_is_refused_by_a_runtime_that_cannot_deliver_it(sampling_rig):
    report = sampling_rig.report(*START, WORK, options=["--gpu-sampling=stochastic"])
    assert "choose from host-trap:1us" in gpu_gaps(report)["gpu-sampling-unsupported"]["message"]


def test_stochastic_sampling_on_a_stand_in(sampling_rig):
    newer = {"preload": [module("stochastic")]}
    report = sampling_rig.report(*START, WORK, options=["--gpu-sampling=stochastic:4096"], **newer)
    assert [report.answers[2][key] for key in ("method", "unit", "interval")] == [1, 1, 4096]
    gpu = gpu_of(report, sampling_rig.address())
    assert (gpu["samples"], gpu["sampling"]) == (70, "stochastic every 4096 cycles")

    report = sampling_rig.report(*START, WORK, options=["--gpu-sampling=stochastic:5000"], **newer)
    assert "in powers of two" in gpu_gaps(report)["gpu-sampling-unsupported"]["message"]


def test_a_setting_that_makes_no_sense(old_rig):
    report = old_rig.report(*START, WORK, AIS_STATS_GPU_SAMPLING="often")
    assert set(gpu_gaps(report)) == {"gpu-sampling-setting"}


class User:
    """A user of the sampling service, in a process of its own."""

    def __init__(self, start, target, interval_ns):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = start(harness.built("gpu/user"), target.pid, interval_ns, **pipes)
        self.device, self.offers, self.outcome = (self.read() for _ in range(3))

    def read(self):
        return self.process.stdout.readline().strip()

    def finish(self):
        self.process.stdin.close()
        return self.read()


def test_users_of_the_service_share_a_gpu_or_are_refused(sampling_rig, start):
    target = sampling_rig.live(start, *START, WORK)
    first, refused, second = (User(start, target, ns) for ns in (250000, 500000, 250000))
    assert first.device == f"{sampling_rig.address()} Pretend GPU"
    assert first.offers == "1000-268435455000" and refused.offers == "250000-250000"
    assert first.outcome == second.outcome == "started"
    assert refused.outcome.startswith(f"busy: pid {first.process.pid} ")

    line, offset = marked_line("SAXPY", "saxpy")
    assert target.ask(f"dispatch unsignalled saxpy 10 10 7 {offset}")["samples"] == 70
    target.ask("sleep 150000"), target.ask("dispatch unsignalled saxpy 1 10")
    assert first.finish() == second.finish() == f"70 records, 0 lost, in saxpy at line {line}"
    harness.wait_until(lambda: target.ask(WORK)["samples"] == 0)


def test_the_service_knows_who_holds_the_gpu_in_another_process(sampling_rig, start):
    holder = sampling_rig.live(start, *START, WORK, AIS_STATS_GPU_SAMPLING="500us")
    target = sampling_rig.live(start, *START, WORK)
    refused = User(start, target, 250000)
    assert refused.offers == "500000-500000"
    assert refused.outcome.startswith(f"busy: pid {holder.pid} ")
    assert User(start, target, 500000).outcome == "started"
    assert target.ask(WORK)["samples"] == 70


def test_the_command_samples_a_running_process(sampling_rig, start, tmp_path):
    target = sampling_rig.live(start, *START, WORK)
    output = tmp_path / "report.json"
    command = start(harness.AIS_STATS, "--gpu-sampling=50us", "-o", output, "-p", target.pid)
    harness.wait_until(lambda: target.ask(WORK)["samples"] == 70)
    target.process.stdin.close()
    assert command.wait(timeout=60) == 0
    gpu = gpu_of(json.loads(output.read_text()), sampling_rig.address())
    assert gpu["sampling"] == "host trap every 50 us" and gpu["samples"] >= 70
