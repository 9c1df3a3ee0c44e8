"""Time in CUDA's and HIP's synchronising calls, on a stand-in for the driver."""
import pytest
from harness import preloaded, report, wait_until
from sampled import assert_accounted_for
from waiting import about, line_of, longest, place, waits_in

SPINNING, YIELDING, SLEEPING, HUNG = range(4)


def host(compiled, linking):
    driver = compiled("gcc", "device.c", "-shared", "-fPIC", "-s", name="libdevice.so")
    return compiled("gcc", "host.c", driver, linking)


@pytest.mark.parametrize("call, way, linking", [
    ("cudaDeviceSynchronize", SPINNING, "-fplt"),
    ("cudaDeviceSynchronize", YIELDING, "-fplt"),
    ("cudaDeviceSynchronize", SLEEPING, "-fplt"),
    ("cuCtxSynchronize", SPINNING, "-fplt"),
    ("cuCtxSynchronize", SLEEPING, "-fno-plt"),
    ("hipStreamSynchronize", SLEEPING, "-Wl,-z,ibtplt"),
])
def test_a_wait_for_the_device_is_on_the_programs_line(compiled, call, way, linking):
    profile = report(host(compiled, linking), call, way)

    wait = longest(waits_in(profile, "gpu", call))
    assert wait["time_ns"] == about(int(profile.result.stdout))
    assert place(wait) == line_of("host.c", call)
    causes = profile["totals"]["causes"]
    assert causes["gpu_ns"] == about(int(profile.result.stdout))
    assert causes["sleep_ns"] + causes["thread_ns"] < 0.1 * causes["gpu_ns"]
    assert profile.function("cuLaunchKernel")["total_computing_ns"] == about(100e6)
    assert_accounted_for(profile, unknown=0.2)


def test_a_thread_that_spins_for_ever_is_shown_as_waiting(compiled, start):
    process = start(host(compiled, "-fplt"), "cudaDeviceSynchronize", HUNG, env=preloaded())
    thread, = wait_until(lambda: [row for row in report("-p", process.pid, "-i")["blocked"]
                                  if row["cause"] == "gpu"])
    assert thread["object"] == "cudaDeviceSynchronize"
    assert line_of("host.c", "cudaDeviceSynchronize") in map(place, thread["stack"])
