"""NUMA nodes, on a directory that stands for /sys."""
import json
import os

import pytest

import harness
from sampled import cpu_samples, statistical

MIB = 1 << 20
CONTROLLER = "devices/pci0000:80/0000:80:01.0"
# Computes on the first CPU, then reads on the second, and ends without work that it did not time.
PROGRAM = """if True:
    import os, sys, time
    os.sched_setaffinity(0, [int(sys.argv[1])])
    ballast = bytearray(b"x") * (64 << 20)
    while time.process_time() < 0.4:
        pass
    os.sched_setaffinity(0, [int(sys.argv[2])])
    fd = os.open("data", os.O_RDONLY)
    start, moved = time.process_time(), 0
    while time.process_time() < start + 0.4:
        moved += os.preadv(fd, [memoryview(ballast)[:1 << 20]], 0)
    print(moved, int(start * 1e9), int((time.process_time() - start) * 1e9), flush=True)
    os._exit(0)"""


@pytest.fixture
def cpus():
    allowed = sorted(os.sched_getaffinity(0))
    return allowed[:2] if len(allowed) > 1 else pytest.skip("needs two CPUs")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    target.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def make_sysfs(folder, cpu_lists, disk_node, layered=False):
    """The disk is the one that holds `folder`."""
    sysfs, device = folder / "sys", folder.stat().st_dev
    for node, cpu_list in enumerate(cpu_lists):
        write(sysfs / f"devices/system/node/node{node}/cpulist", f"{cpu_list}\n")
    write(sysfs / CONTROLLER / "numa_node", f"{disk_node}\n")
    disk = sysfs / CONTROLLER / "nvme/nvme0/nvme0n1/nvme0n1p1"
    if layered:
        link(sysfs / "devices/virtual/block/dm-0/slaves/nvme0n1p1", disk)
        disk = sysfs / "devices/virtual/block/dm-0"
    link(sysfs / f"dev/block/{os.major(device)}:{os.minor(device)}", disk)
    return sysfs


def run_program(folder, sysfs, cpus):
    (folder / "data").write_bytes(bytes(MIB))
    # The launcher is confined too, so that the process is on the first CPU from its fork.
    return harness.report(harness.PYTHON, "-IS", "-c", PROGRAM, *cpus, cwd=folder,
                          env={**os.environ, "AIS_STATS_SYSFS": str(sysfs)},
                          preexec_fn=lambda: os.sched_setaffinity(0, cpus[:1]))


def disk_node(report, folder):
    mount = report.file(folder / "data")["mount"]
    return next(row["numa_node"] for row in report["mounts"] if row["path"] == mount)


@statistical
def test_time_io_and_memory_by_node(tmp_path, cpus):
    report = run_program(tmp_path, make_sysfs(tmp_path, cpus, disk_node=0), cpus)
    moved, computed_ns, reading_ns = map(int, report.result.stdout.split())
    first, second = sorted(report["nodes"], key=lambda row: row["node"])
    # No sample is taken before the agent runs, so that time is on no node.
    loading_ns = report.function("[exec and loading]")["self_cpu_ns"]
    assert first["cpu_ns"] == cpu_samples(report).about(computed_ns - loading_ns, edges=2)
    assert second["cpu_ns"] == cpu_samples(report).about(reading_ns, edges=2)
    assert second["io_bytes"] == pytest.approx(moved, rel=0.05)
    assert first["io_ns"] < second["io_ns"] / 10
    assert sum(row["memory_bytes"] or 0 for row in report["nodes"]) > 64 * MIB
    assert disk_node(report, tmp_path) == 0
    assert "remote-numa-io" in report.ids("findings")


def test_local_io_through_a_layered_device_is_no_finding(tmp_path, cpus):
    lists = [cpus[0], f"{cpus[1]}-{cpus[1] + 3},4000"]
    report = run_program(tmp_path, make_sysfs(tmp_path, lists, disk_node=1, layered=True), cpus)
    assert disk_node(report, tmp_path) == 1
    assert "remote-numa-io" not in report.ids("findings")


def test_the_real_sys_gives_the_nodes(tmp_path, cpus):
    nodes = tmp_path / "node"
    for node, cpu in enumerate(cpus):
        write(nodes / f"node{node}/cpulist", f"{cpu}\n")
    (tmp_path / "data").write_bytes(bytes(MIB))
    private = [harness.need("unshare"), "-rm", "sh", "-c",
               'mount --bind node /sys/devices/system/node && exec "$@"', "sh"]
    if harness.run(*private, "true", cwd=tmp_path).returncode != 0:
        pytest.skip("cannot make a private mount namespace")
    result = harness.run(*private, harness.AIS_STATS, "-o", "report.json", harness.PYTHON, "-IS",
                         "-c", PROGRAM, *cpus, cwd=tmp_path, check=True)
    rows = json.loads((tmp_path / "report.json").read_text())["nodes"]
    second = next(row for row in rows if row["node"] == 1)
    assert second["io_bytes"] == pytest.approx(int(result.stdout.split()[0]), rel=0.05)


@pytest.mark.parametrize("lists", [[], ["0-4095"]])
def test_one_node_or_none_adds_nothing(tmp_path, cpus, lists):
    report = run_program(tmp_path, make_sysfs(tmp_path, lists, disk_node=0), cpus)
    assert not report.get("nodes") and not report.get("node_mounts")
    assert disk_node(report, tmp_path) is None
