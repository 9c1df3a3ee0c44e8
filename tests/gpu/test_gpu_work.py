"""Kernels, copies and memory through both real runtimes, against the pretend GPU's own counts."""
import json

import harness
import pytest
from rig import FILL, FILL_NAME, GPU_MEMORY, KERNELS, START, gpu_gaps, gpu_of, kernels_of, module

KIB, MIB = 1 << 10, 1 << 20


def copies_of(gpu):
    return {row["direction"]: (row["copies"], row["bytes"], row["timed"]) for row in gpu["copies"]}


@pytest.mark.parametrize("way", ["unsignalled", "one_by_one", "polled", "counted", "in_handler"])
def test_kernels_are_counted_and_timed_however_the_program_waits(rig, way):
    report = rig.report(*START, f"dispatch {way} saxpy 40 300", f"dispatch {way} {FILL} 7 2000")
    kernels = kernels_of(report)
    assert set(kernels) == {"saxpy", FILL_NAME}
    for name, truth, count in zip(["saxpy", FILL_NAME], report.answers[2:], [40, 7]):
        assert kernels[name]["dispatches"] == kernels[name]["timed"] == truth["dispatches"] == count
        assert kernels[name]["time_ns"] == pytest.approx(truth["ran_ns"], rel=0.001)
    assert not gpu_gaps(report)


@pytest.mark.parametrize("way", ["unsignalled", "counted", "gated"])
def test_a_program_that_fills_its_queue(rig, way):
    report = rig.report(*START, f"dispatch {way} saxpy 1000 100")
    assert kernels_of(report)["saxpy"]["timed"] == report.answers[2]["dispatches"] == 1000


def test_a_full_queue_behind_long_kernels(old_rig):
    lines = ("dispatch abandoned saxpy 3 250000", f"dispatch unsignalled {FILL} 600 10")
    report = old_rig.report(*START, *lines)
    assert [row["timed"] for row in kernels_of(report).values()] == [3, 600]


def test_the_program_still_reads_its_own_timestamps(rig):
    answer = rig.report(*START, "dispatch one_by_one saxpy 20 500").answers[2]
    assert answer["stamped_ns"] == pytest.approx(answer["ran_ns"], rel=0.001)


def test_stamps_stay_on_after_the_program_turns_them_off(rig):
    report = rig.report(*START, "dispatch one_by_one saxpy 1 10", "dispatch unsignalled saxpy 9 10")
    assert kernels_of(report)["saxpy"]["timed"] == 10


def test_threads_with_their_own_queues_overlap_on_the_gpu(rig):
    report = rig.report(*START, "threads 4 saxpy 30 3000")
    gpu = gpu_of(report, rig.address())
    assert gpu["dispatches"] == gpu["kernels"][0]["timed"] == report.answers[2]["dispatches"] == 240
    assert gpu["kernel_ns"] == pytest.approx(240 * 3e6, rel=0.001)

    busy_ns = end_ns = 0
    for span in sorted(report["gpu_spans"], key=lambda span: span["start_ns"]):
        busy_ns += max(0, span["start_ns"] + span["time_ns"] - max(end_ns, span["start_ns"]))
        end_ns = max(end_ns, span["start_ns"] + span["time_ns"])
    assert gpu["uses"][0]["busy_ns"] == busy_ns < gpu["kernel_ns"]
    assert len({span["lane"] for span in report["gpu_spans"]}) == 4


def test_each_gpu_has_its_own_row(rig):
    second = ("gpu 1", START[1], "dispatch unsignalled saxpy 5 10")
    report = rig.report(*START, "dispatch unsignalled saxpy 3 10", *second)
    for index, dispatches in enumerate([3, 5]):
        gpu = gpu_of(report, rig.address(index))
        assert (gpu["name"], gpu["architecture"]) == ("Pretend GPU", "gfx90a")
        assert (gpu["memory_total_bytes"], gpu["dispatches"]) == (GPU_MEMORY, dispatches)


def test_copies_by_direction(rig):
    report = rig.report(
        "init",
        f"copy async host 0 {64 * KIB} 3",
        f"copy counted host 0 {MIB} 4",
        "copy by_gpu host 0 1001 2",
        f"copy blocking 0 host {8 * KIB} 5",
        f"copy async 0 0 {4 * KIB} 6",
        f"copy async 1 0 {16 * KIB} 2",
        "copy async host host 4096 1",
        "copy refused host 0 4096 2",
    )
    assert all(answer["equal"] for answer in report.answers[1:-1])
    assert [answer["signal"] for answer in report.answers[1:]] == [0, 0, 0, 5, 0, 0, 0, 2]
    first, second = (gpu_of(report, rig.address(index)) for index in range(2))
    assert copies_of(first) == {
        "host-to-device": (9, 192 * KIB + 4 * MIB + 2002, 9),
        "device-to-host": (5, 40 * KIB, 5),
        "within-device": (6, 24 * KIB, 6),
    }
    assert copies_of(second) == {"device-to-peer": (2, 32 * KIB, 2)}
    assert all(0 < row["time_ns"] < report["totals"]["elapsed_ns"] for row in first["copies"])
    assert not gpu_gaps(report)


def test_memory_and_its_peak(rig):
    report = rig.report(
        "init", f"allocate 0 {8 * MIB}", f"allocate 0 {4 * MIB} region", "free",
        f"allocate 0 {MIB}", f"allocate host {64 * MIB}", f"allocate 1 {2 * MIB}",
    )
    gpu = gpu_of(report, rig.address())
    assert (gpu["allocations"], gpu["allocated_bytes"]) == (3, 13 * MIB)
    assert (gpu["peak_memory_bytes"], gpu["uses"][0]["memory_bytes"]) == (12 * MIB, 9 * MIB)
    assert gpu_of(report, rig.address(1))["peak_memory_bytes"] == 2 * MIB


def test_physical_memory_counts_too(sampling_rig):
    gpu = gpu_of(sampling_rig.report("init", f"physical {4 * MIB}"), sampling_rig.address())
    assert (gpu["peak_memory_bytes"], gpu["uses"][0]["memory_bytes"]) == (4 * MIB, 0)


def test_reloading_code_and_restarting_the_runtime(rig):
    work = "dispatch unsignalled saxpy 4 10"
    again = ("unload", f"load memory {KERNELS}", work, f"dispatch counted {FILL} 3 10", "shut_down")
    report = rig.report(*START, work, *again, *START, work, "shut_down")
    counts = {name: (row["dispatches"], row["timed"]) for name, row in kernels_of(report).items()}
    assert counts == {"saxpy": (12, 12), FILL_NAME: (3, 3)}
    assert len(report["gpus"]) == 2


@pytest.mark.parametrize("how, status", [("kill", 137), ("_exit", 0), ("exec", 0)])
def test_what_was_waited_for_survives_any_end(rig, how, status):
    report = rig.report(
        *START, "dispatch unsignalled saxpy 25 100", "copy async host 0 4096 2",
        f"allocate 0 {MIB}", f"dispatch abandoned {FILL} 3 60000000", f"end {how}", status=status,
    )
    kernels, gpu = kernels_of(report), gpu_of(report, rig.address())
    assert kernels["saxpy"]["time_ns"] == pytest.approx(report.answers[2]["ran_ns"], rel=0.001)
    assert (kernels[FILL_NAME]["dispatches"], kernels[FILL_NAME]["timed"]) == (3, 0)
    assert kernels[FILL_NAME]["time_ns"] is kernels[FILL_NAME]["longest_ns"] is None
    assert copies_of(gpu) == {"host-to-device": (2, 8192, 2)}
    assert gpu["peak_memory_bytes"] == MIB
    assert gpu_gaps(report)["gpu-untimed"]["count"] == 3


def test_a_running_process_shows_its_figures_and_keeps_them_when_killed(rig, start):
    workload = rig.live(start, *START, "dispatch unsignalled saxpy 11 10")
    assert kernels_of(workload.report())["saxpy"]["timed"] == 11
    workload.ask("dispatch one_by_one saxpy 4 10")
    workload.kill()
    assert kernels_of(workload.report())["saxpy"]["timed"] == 15


def test_a_child_forked_after_init_leaves_its_parent_alone(rig, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(bytes(4096))
    work = "dispatch unsignalled saxpy 6 10"
    report = rig.report(*START, work, f"fork read {data} 4096 3", work)
    assert report.answers[3]["child_status"] == 0
    assert kernels_of(report)["saxpy"]["timed"] == 12
    assert report.file(data)["read"]["bytes"] == 3 * 4096
    assert [use["pid"] for use in report["gpus"][0]["uses"]] == [report.answers[0]["pid"]]
    assert not gpu_gaps(report)


def test_such_a_child_that_turns_to_the_runtime_is_a_gap(rig):
    lines = (*START, "dispatch unsignalled saxpy 2 10", "fork init")
    report = rig.report(*lines)
    assert report.answers[3]["child_status"] == rig.bare(*lines)[3]["child_status"]
    assert kernels_of(report)["saxpy"]["dispatches"] == 2
    assert "gpu-after-fork" in gpu_gaps(report)


def test_a_child_forked_before_init_is_measured(rig):
    report = rig.report("fork init")
    assert report.answers[0]["gpus"] == len(report["gpus"]) == 2


def test_the_timeline_is_bounded_and_the_counts_are_not(old_rig):
    report = old_rig.report(*START, "dispatch unsignalled saxpy 20000 0", "copy async host 0 64 1")
    spans, points = report["gpu_spans"], report["gpu_points"]
    assert kernels_of(report)["saxpy"]["timed"] == 20000
    assert 16000 < len(spans) <= 16385 and len(points) < 2000
    assert sum(span["lane"] == "not listed" for span in spans) == 1
    assert (points[-1]["dispatches"], points[-1]["copied_in_bytes"]) == (20000, 64)
    run = report["runs"][0]
    assert all(run["start_ns"] < span["start_ns"] < run["end_ns"] for span in spans)


def test_a_full_segment_keeps_the_totals(old_rig, tmp_path):
    for number in range(1500):
        (tmp_path / f"{number:0200}").write_bytes(b"x")
    crowd = [f"read {tmp_path}/{number:0200} 1 1" for number in range(1500)]
    work = ("dispatch unsignalled saxpy 300 1", f"dispatch counted {FILL} 20 1")
    report = old_rig.report(*START, *crowd, *work, options=["--max-size", "256K"])
    assert "segment-full" in report.ids("gaps")
    assert gpu_of(report, old_rig.address())["dispatches"] == 320


def test_the_figures_reach_the_text_the_trace_and_a_saved_profile(old_rig, tmp_path):
    saved, trace = tmp_path / "run.rprof", tmp_path / "run.trace"
    lines = (*START, "dispatch unsignalled saxpy 12 1000", f"copy async host 0 {MIB} 2")
    report = old_rig.report(*lines, options=["-o", saved])
    assert harness.report("--read", saved)["gpus"] == report["gpus"]

    text = harness.run(harness.AIS_STATS, "--read", saved, text=True).stdout
    rows = [line.split() for line in text.splitlines()]
    assert ["12.0", "ms", "100%", "12", "1.00", "ms", "1.00", "ms", "saxpy"] in rows
    assert any(row[2:5] == ["2.00", "MiB", "2"] and row[-1] == "host-to-device" for row in rows)

    harness.run(harness.AIS_STATS, "--format", "trace", "-o", trace, "--read", saved, check=True)
    events = json.loads(trace.read_text())["traceEvents"]
    assert sum(event["name"] == "saxpy" and event["ph"] == "X" for event in events) == 12


def test_the_example_on_the_real_hip_runtime(old_rig, tmp_path, monkeypatch):
    harness.need("hipcc")
    monkeypatch.setenv("HIPFLAGS", "--offload-arch=gfx90a")
    monkeypatch.setenv("AIS_BUILD", str(harness.BUILD))
    output = tmp_path / "report.json"
    example = harness.SOURCE / "examples/gpu/run"
    result = harness.run(example, "-o", output, *old_rig.measured("env"), text=True, timeout=600)
    assert "Expect 200 dispatches of saxpy and 100 of logistic" in result.stdout, result.stderr
    report = json.loads(output.read_text())
    kernels = {name: (row["dispatches"], row["timed"]) for name, row in kernels_of(report).items()}
    assert kernels == {"saxpy": (200, 200), "logistic": (100, 100)}
    assert copies_of(gpu_of(report, old_rig.address())) == {
        "host-to-device": (2, 32 * MIB, 2),
        "device-to-host": (1, 16 * MIB, 1),
    }


def test_amds_extended_dispatch_packet(sampling_rig):
    report = sampling_rig.report(*START, "dispatch extended saxpy 5 2000")
    saxpy, answer = kernels_of(report)["saxpy"], report.answers[-1]
    assert saxpy["dispatches"] == saxpy["timed"] == answer["dispatches"] == 5
    assert saxpy["time_ns"] == pytest.approx(answer["ran_ns"], rel=0.02)


def test_a_described_queue_is_watched_and_keeps_its_settings(sampling_rig):
    report = sampling_rig.report(*START, "dispatch unsignalled saxpy 7 10",
                                 preload=[module("described_queues")], QUEUE_WORD_SET="0 0x10000")
    answer = report.answers[-1]
    assert kernels_of(report)["saxpy"]["timed"] == answer["dispatches"] == 7
    assert (answer["priority"], answer["packets"], answer["cu_mask"]) == (2, 128, [32, 5])
    assert not gpu_gaps(report)


@pytest.mark.parametrize("setting", ["0 0x20000", "8 1", "11 1"])
def test_a_described_queue_with_other_settings_is_left_alone(sampling_rig, setting):
    report = sampling_rig.report(*START, "dispatch unsignalled saxpy 7 10",
                                 preload=[module("described_queues")], QUEUE_WORD_SET=setting)
    assert report.answers[-1]["dispatches"] == 7 and "priority" not in report.answers[-1]
    assert gpu_gaps(report)["gpu-queue-unwatched"]["count"] == 1 and not kernels_of(report)


@pytest.mark.parametrize("value, watched", [("1", False), ("0", True)])
def test_queues_are_left_alone_where_hip_rings_the_doorbell_itself(sampling_rig, value, watched):
    report = sampling_rig.report(*START, "dispatch unsignalled saxpy 7 10",
                                 DEBUG_CLR_DIRECT_DOORBELL=value)
    assert report.answers[-1]["dispatches"] == 7
    assert ("saxpy" in kernels_of(report)) == watched
    assert set(gpu_gaps(report)) == (set() if watched else {"gpu-queue-unwatched"})
