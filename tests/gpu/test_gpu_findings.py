"""An idle GPU, and storage on another NUMA node: each with the fault and without it."""
import os

import pytest
from rig import START

MIB = 1 << 20


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "shard"
    path.write_bytes(bytes(32 * MIB))
    return path


def findings(report, name):
    return [row for row in report["findings"] if row["id"] == name]


def test_a_gpu_that_waits_for_its_loader(old_rig, data):
    step = (f"read {data} {32 * MIB} 8", "dispatch one_by_one saxpy 1 500")
    (finding,) = findings(old_rig.report(*START, *step * 12), "gpu-idle-on-io")
    assert finding["path"] == str(data) and old_rig.address() in finding["message"]


def test_a_gpu_that_is_busy_or_idle_for_another_reason(old_rig, data):
    load_model = f"read {data} {32 * MIB} 60"
    busy, idle = ["dispatch one_by_one saxpy 1 50000"], ["dispatch polled saxpy 1 9", "sleep 50000"]
    for step in (busy, idle):
        report = old_rig.report(*START, load_model, "sleep 50000", *step * 6)
        assert not findings(report, "gpu-idle-on-io")


def two_node_sysfs(root, rig, data):
    """The first GPU is on node 0; the second GPU, and the file's device, are on node 1."""
    device = os.stat(data).st_dev
    if os.major(device) == 0:
        pytest.skip("the temporary folder is on no block device")
    files = {
        "devices/system/node/node0/cpulist": "0-1023",
        "devices/system/node/node1/cpulist": "1024-2047",
        f"bus/pci/devices/{rig.address(0)}/numa_node": "0",
        f"bus/pci/devices/{rig.address(1)}/numa_node": "1",
        "devices/drive/numa_node": "1",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(text + "\n")
    (root / "dev/block").mkdir(parents=True)
    (root / f"dev/block/{os.major(device)}:{os.minor(device)}").symlink_to(root / "devices/drive")
    return root


@pytest.mark.parametrize("gpu", [0, 1])
def test_ordinary_reads_for_a_gpu_on_another_node(old_rig, data, tmp_path, monkeypatch, gpu):
    monkeypatch.setenv("AIS_STATS_SYSFS", str(two_node_sysfs(tmp_path / "sys", old_rig, data)))
    with open(data) as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    report = old_rig.report("init", f"read {data} {32 * MIB} 1", f"copy async host {gpu} {MIB} 32")
    if report["totals"]["usage"]["storage_read_bytes"] < 16 * MIB:
        pytest.skip("the file stayed in the page cache")
    assert len(findings(report, "gpu-remote-storage")) == (gpu == 0)


@pytest.mark.parametrize("gpu", [0, 1])
def test_storage_on_another_node_than_the_gpu(old_rig, data, tmp_path, monkeypatch, gpu):
    monkeypatch.setenv("AIS_STATS_SYSFS", str(two_node_sysfs(tmp_path / "sys", old_rig, data)))
    report = old_rig.report(
        "init", f"gpu {gpu}", "library hipFile", f"open {data} direct", f"direct read {MIB} 8"
    )
    assert [row["numa_node"] for row in report["gpus"]] == [0, 1]
    found = findings(report, "gpu-remote-storage")
    assert len(found) == (gpu == 0)
    assert all(f"on node 1, and GPU {old_rig.address(0)} on node 0" in f["message"] for f in found)
