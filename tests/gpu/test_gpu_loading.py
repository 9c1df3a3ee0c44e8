"""How the agent gets into the runtime, and what happens where it cannot or should not."""
import os

import harness
import pytest
from rig import START, gpu_gaps, kernels_of, module

WORK = (*START, "dispatch unsignalled saxpy 9 10", "dispatch one_by_one saxpy 3 10", "shut_down")


def test_the_environment_is_as_it_was(rig):
    assert rig.report("init", "variable HSA_TOOLS_LIB -").answers[1]["equal"]
    tool = module("other_tool")
    report = rig.report("init", f"variable HSA_TOOLS_LIB {tool}", HSA_TOOLS_LIB=tool)
    assert report.answers[1]["equal"]


@pytest.mark.parametrize("intercepts", [False, True])
def test_another_tool_sees_what_it_sees_alone(rig, intercepts):
    variables = {"HSA_TOOLS_LIB": module("other_tool")}
    if intercepts:
        variables["OTHER_TOOL_INTERCEPTS"] = 1
    report = rig.report(*WORK, **variables)
    for answers in (report.answers, rig.bare(*WORK, **variables)):
        assert (answers[-1]["tool_queues"], answers[-1]["tool_dispatches"]) == (1, 12 * intercepts)
    assert kernels_of(report)["saxpy"]["timed"] == 12


def test_a_tool_that_comes_first_keeps_its_queues(sampling_rig):
    tool = [module("preloaded_tool")]
    report = sampling_rig.report(*WORK, preload=tool, OTHER_TOOL_INTERCEPTS=1)
    assert report.answers[-1]["tool_dispatches"] == kernels_of(report)["saxpy"]["timed"] == 12

    report = sampling_rig.report(*WORK, preload=tool)
    assert report.answers[-1]["tool_queues"] == 1
    assert gpu_gaps(report)["gpu-queue-unwatched"]["count"] == 1


def test_a_rocprofiler_sdk_tool_and_the_agent_both_time_every_kernel(sampling_rig):
    work = (*START, "dispatch unsignalled saxpy 9 2000", "dispatch counted saxpy 3 2000",
            "shut_down")
    report = sampling_rig.report(*work, preload=[module("profiler_sdk")])
    saxpy = kernels_of(report)["saxpy"]
    assert report.answers[-1]["tool_dispatches"] == saxpy["timed"] == 12
    ran_ns = sum(answer.get("ran_ns", 0) for answer in report.answers)
    assert saxpy["time_ns"] == pytest.approx(ran_ns, rel=0.02) and not gpu_gaps(report)


def test_a_runtime_that_is_loaded_privately(old_rig):
    script = "import ctypes; assert ctypes.CDLL('libhsa-runtime64.so.1').hsa_init() == 0"
    assert len(harness.report(*old_rig.measured(harness.PYTHON, "-c", script))["gpus"]) == 2


def test_with_no_driver_the_program_gets_the_same_error(rig):
    if os.path.exists("/dev/kfd"):
        pytest.skip("this machine has the driver")
    command = ["env", f"LD_PRELOAD={':'.join(map(str, rig.runtime))}", harness.built("gpu/work")]
    report = harness.report(*command, input=b"init\n")
    for output in (report.result.stdout, harness.run(*command, input=b"init\n").stdout):
        assert b'"status": 4104' in output
    assert report["gpus"] == []
    assert rig.runtime or set(gpu_gaps(report)) == {"gpu-unavailable"}


def test_a_program_that_leaves_the_gpu_alone_never_starts_the_runtime(rig):
    report = rig.report("sleep 1", options=["--gpu-sampling"])
    assert report["gpus"] == [] and not gpu_gaps(report)
    assert not [row for row in report["files"] if "kfd" in row["path"]]


def odd_runtime(shape, then="", prefix=()):
    script = f"import ctypes; r = ctypes.CDLL('{module('odd_runtime')}'); r.hsa_init(); {then}"
    script += "print(r.changed_slots())"
    report = harness.report(*prefix, harness.PYTHON, "-c", script,
                            env={**os.environ, "ODD_RUNTIME": shape})
    return report, int(report.result.stdout)


@pytest.mark.parametrize("shape", ["4 2 584", "3 3 584", "1 1 408", "3 2 400"])
def test_an_unknown_table_is_left_untouched(shape):
    report, changed = odd_runtime(shape)
    assert (set(gpu_gaps(report)), changed) == ({"gpu-runtime-unknown"}, 0)


def test_a_runtime_that_skips_its_tools_is_a_gap():
    assert set(gpu_gaps(odd_runtime("none")[0])) == {"gpu-tool-skipped"}


def test_a_runtime_that_gives_its_table_to_rocprofiler_alone_is_measured():
    libraries = f"{harness.AGENT}:{module('profiler_sdk')}"
    report, _ = odd_runtime("3 2 688", "r.batch_copy(5); ", ["env", f"LD_PRELOAD={libraries}"])
    assert {name: gap["count"] for name, gap in gpu_gaps(report).items()} == {"gpu-batch-copy": 5}


def test_a_library_that_looks_for_cuda_in_vain_is_left_alone():
    script = f"import ctypes; print(ctypes.CDLL('{module('plugin')}').load_cuda())"
    report = harness.report(harness.PYTHON, "-c", script)
    assert report.result.stdout == b"201\n" and not gpu_gaps(report)


def test_cuda_is_noticed_however_its_functions_were_found(old_rig):
    script = "import fcntl; fcntl.ioctl(open('/dev/full'), 0x30000001, bytes(16))"
    report = harness.report(*old_rig.measured(harness.PYTHON, "-c", script))
    assert set(gpu_gaps(report)) == {"gpu-nvidia"}


def test_what_a_newer_runtime_adds_is_a_gap():
    report, changed = odd_runtime("3 2 720", "r.batch_copy(5); ")
    assert changed and set(gpu_gaps(report)) == {"gpu-runtime-newer", "gpu-batch-copy"}
    assert gpu_gaps(report)["gpu-batch-copy"]["count"] == 5


def test_another_librarys_onload_is_still_its_own():
    script = (
        f"import ctypes; use = ctypes.CDLL('{module('plugin')}').use_plugin;"
        "use.restype = ctypes.c_double; print(use())"
    )
    assert float(harness.report(harness.PYTHON, "-c", script).result.stdout) == 8.5 + (1 << 40)


def test_a_program_that_looks_for_the_libraries_finds_none():
    names = ["hsa_init", "hipFileRead", "cuFileRead"]
    script = f"import ctypes; print([hasattr(ctypes.CDLL(None), name) for name in {names}])"
    assert harness.report(harness.PYTHON, "-c", script).result.stdout == b"[False, False, False]\n"
