"""NVIDIA's real libcufile, in its compatibility mode on host memory."""
import json
import os
import platform
from pathlib import Path

import harness
import pytest
from rig import gpu_gaps

HERE = Path(__file__).parent
BYTES = 8 << 20


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """A folder with libcufile, a hipFile on top of it, and what they need of the machine."""
    if platform.machine() != "x86_64":
        pytest.skip("libcufile is tested on x86-64")
    real = harness.conda("libcufile=1.17") / "lib"
    folder = tmp_path_factory.mktemp("cufile")
    (folder / "libcufile.so.0").symlink_to(real / "libcufile.so.0")
    udev = (real / "libudev.so.1").read_bytes()
    (folder / "libvdev.so.1").write_bytes(udev.replace(b"libudev.so.1\0", b"libvdev.so.1\0"))
    for name, source, needed in (("libudev.so.1", "gds_host.c", "libvdev.so.1"),
                                 ("libhipfile.so.0", "hipfile_on_nvidia.c", "libcufile.so.0")):
        harness.run(harness.need("cc"), "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", folder / name,
                    HERE / "stand_ins" / source, f"-Wl,-soname,{name},-rpath,{folder}:{real}",
                    "-Wl,--no-as-needed", folder / needed, stderr=None, check=True)
    (folder / "libudev.so").symlink_to("libudev.so.1")
    return folder


@pytest.fixture(autouse=True)
def data(tmp_path):
    if harness.run("stat", "-f", "-c", "%t", tmp_path).stdout.strip() != b"ef53":
        pytest.skip("the temporary folder is not on ext4")
    (tmp_path / "data").write_bytes(bytes(BYTES))
    return tmp_path / "data"


def use(libraries, data, prefix, way, *own_files, **properties):
    settings = data.with_name("cufile.json")
    settings.write_text(json.dumps({"properties": {"allow_compat_mode": True, **properties}}))
    # meson sets MALLOC_PERTURB_, under which libcufile's batches crash, also without the agent.
    report = harness.report(
        harness.PYTHON, "-S", HERE / "cufile_user.py", f"lib{prefix.lower()}.so.0", prefix, way,
        *own_files, cwd=data.parent, timeout=20,
        env={**os.environ, "MALLOC_PERTURB_": "0", "LD_PRELOAD": str(libraries / "libudev.so.1"),
             "LD_LIBRARY_PATH": str(libraries), "CUFILE_ENV_PATH_JSON": str(settings)})
    assert int(report.result.stdout) == BYTES
    return report


def fallbacks(report):
    return [row for row in report["findings"] if row["id"] == "gpu-direct-fallback"]


@pytest.mark.parametrize("prefix, way, io_uring", [
    ("cuFile", "read", False), ("cuFile", "write", False), ("cuFile", "batch", False),
    ("cuFile", "batch", True), ("hipFile", "read", False), ("hipFile", "batch", False),
])
def test_each_request_counts_once(libraries, data, prefix, way, io_uring):
    report = use(libraries, data, prefix, way, prefer_iouring=io_uring)
    counted = report.file(data)["write" if way == "write" else "read"]
    assert (counted["ops"], counted["bytes"]) == (8, BYTES)
    assert [(row["ops"], row["bytes"]) for row in report["gpu_routes"]] == [(8, BYTES)]
    assert [row["handles"] for row in report["gpu_libraries"]] == [1]
    assert not gpu_gaps(report) and not [gap for gap in report.ids("gaps") if "ring" in gap]


@pytest.mark.parametrize("io_uring", [False, True])
def test_the_programs_own_queues_count_beside_a_batch(libraries, data, io_uring):
    other = data.with_name("other")
    other.write_bytes(bytes(1000))
    report = use(libraries, data, "cuFile", "batch", data, other, prefer_iouring=io_uring)
    counted = [report.file(path)["read"] for path in (data, other)]
    assert [(row["ops"], row["bytes"]) for row in counted] == [(10, BYTES + (2 << 20)), (2, 2000)]
    assert [(row["ops"], row["bytes"]) for row in report["gpu_routes"]] == [(8, BYTES)]


def test_a_missing_driver_is_the_cause(libraries, data):
    if os.path.exists("/dev/nvidia-fs0"):
        pytest.skip("this machine has the driver")
    report = use(libraries, data, "cuFile", "read")
    (route,), (finding,) = report["gpu_routes"], fallbacks(report)
    assert [(row["cause"], row["detail"]) for row in route["files"]] == [("driver", "no-nvidia-fs")]
    assert "nvidia-fs" in finding["message"] and "nvidia-fs" in finding["remedy"]
    assert report["gpu_libraries"][0]["fastpath_rejections"] == 8


def test_with_p2pdma_a_pread_proves_nothing(libraries, data):
    report = use(libraries, data, "cuFile", "read", use_pci_p2pdma=True)
    assert [row["path"] for row in report["gpu_routes"]] == ["unknown"] and not fallbacks(report)
