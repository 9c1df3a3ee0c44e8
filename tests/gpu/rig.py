"""Runs the workload on a real HSA runtime, over the pretend driver."""
import json
import os
import re
import subprocess
from pathlib import Path

import harness
import pytest

KERNELS = harness.built("gpu/kernels.hsaco")
KERNEL_SOURCE = Path(__file__).with_name("kernels.cl")
FILL = "_ZN4blas4fillIiEEvPT_S1_"
FILL_NAME = "blas::fill<int>"
START = ("init", f"load file {KERNELS}")
GPU_MEMORY = 1 << 30


def module(name):
    path = harness.built(f"gpu/lib{name}.so")
    if not path.exists():
        pytest.skip("the GPU tests need hsa-runtime64, libdrm, clang and lld when they are built")
    return path


def write_properties(folder, **properties):
    folder.mkdir(parents=True)
    (folder / "properties").write_text("".join(f"{k} {v}\n" for k, v in properties.items()))


def write_topology(root, gpus, domain):
    """One CPU and some MI210s, as /sys/devices/virtual/kfd/kfd/topology would show them."""
    cpu = root / "nodes/0"
    write_properties(cpu, cpu_cores_count=1, simd_count=0, mem_banks_count=1, io_links_count=gpus)
    write_properties(cpu / "mem_banks/0", heap_type=0, size_in_bytes=4 << 30)
    (cpu / "gpu_id").write_text("0\n")
    (root / "generation_id").write_text("1\n")
    (root / "system_properties").write_text("platform_oem 0\nplatform_id 0\nplatform_rev 0\n")
    for index in range(gpus):
        gpu = root / f"nodes/{index + 1}"
        write_properties(
            gpu, simd_count=32, simd_per_cu=4, cu_per_simd_array=4, array_count=2,
            simd_arrays_per_engine=1, max_waves_per_simd=8, wave_front_size=64, lds_size_in_kb=64,
            max_slots_scratch_cu=32, num_cp_queues=24, num_xcc=1, max_engine_clk_fcompute=1700,
            mem_banks_count=1, caches_count=2, io_links_count=1, fw_version=100,
            gfx_target_version=90010, vendor_id=0x1002, device_id=0x740F, unique_id=index + 1,
            domain=domain, location_id=(0xC1 + index) << 8, drm_render_minor=128 + index,
            capability=1 << 29 | 2 << 12,  # debuggable, and with AQL doorbells
        )
        write_properties(gpu / "mem_banks/0", heap_type=1, size_in_bytes=GPU_MEMORY, width=4096)
        for level in (1, 2):
            cache = {"level": level, "size": 16 << level, "cache_line_size": 64, "type": 9}
            write_properties(gpu / f"caches/{level - 1}", **cache)
        link = {"type": 2, "weight": 20, "flags": 1}
        write_properties(gpu / "io_links/0", node_from=index + 1, node_to=0, **link)
        write_properties(cpu / f"io_links/{index}", node_from=0, node_to=index + 1, **link)
        (gpu / "gpu_id").write_text(f"{1000 + index}\n")


class Rig:
    """A machine with two GPUs. `release` is "debian", or conda-forge's version of the runtime."""

    def __init__(self, folder, release):
        self.driver = module("pretend_driver")
        self.runtime = []
        if release != "debian":
            libraries = harness.conda(f"rocr-runtime={release}") / "lib"
            self.runtime = [libraries / "libhsa-runtime64.so.1", libraries / "libstdc++.so.6"]
        # GPUs are locked by their PCI address, so tests that run side by side need their own.
        self.domain = 1 + os.getpid() % 0xFFFE
        self.topology = folder / "topology"
        write_topology(self.topology, 2, self.domain)

    def address(self, index=0):
        return f"{self.domain:04x}:{0xC1 + index:02x}:00.0"

    def command(self, *program, preload=(), **variables):
        """The pretend driver has no SDMA engine, so the runtime copies with its own kernels."""
        libraries = ":".join(str(path) for path in [*preload, self.driver, *self.runtime])
        variables.update(PRETEND_TOPOLOGY=self.topology, HSA_ENABLE_SDMA=0, LD_PRELOAD=libraries)
        assignments = [f"{name}={value}" for name, value in variables.items()]
        return ["env", *assignments, *(program or [harness.built("gpu/work")])]

    def measured(self, *program, preload=(), **variables):
        """The agent goes above the driver, where it is on a real machine."""
        return self.command(*program, preload=[harness.AGENT, *preload], **variables)

    def bare(self, *lines, **variables):
        """The workload's answers without ais-stats."""
        result = harness.run(*self.command(**variables), input="\n".join(lines), text=True)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    def report(self, *lines, options=(), status=0, **variables):
        """The JSON report, with the workload's own answers as `answers`."""
        command = self.measured(**variables)
        script = "\n".join(lines)
        report = harness.report(*options, *command, input=script, text=True, status=status)
        report.answers = [json.loads(line) for line in report.result.stdout.splitlines()]
        return report

    def text(self, *lines, options=(), **variables):
        """The text report, after the workload's answers."""
        command = [harness.AIS_STATS, *options, *self.measured(**variables)]
        return harness.run(*command, input="\n".join(lines), text=True, check=True).stdout

    def live(self, start, *lines, **variables):
        """Starts the workload with the agent and no launcher, and leaves it waiting for more."""
        command = self.measured(**variables)
        workload = Live(start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        for line in lines:
            workload.ask(line)
        return workload


class Live:
    def __init__(self, process):
        self.process, self.pid = process, process.pid

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def report(self):
        return harness.report("-p", self.pid, "-i")

    def kill(self):
        self.process.kill()
        self.process.wait()


def gpu_of(report, address):
    (gpu,) = [gpu for gpu in report["gpus"] if gpu["pci_address"] == address]
    return gpu


def kernels_of(report):
    """The kernels of all GPUs, by name."""
    return {kernel["name"]: kernel for gpu in report["gpus"] for kernel in gpu["kernels"]}


def gpu_gaps(report):
    return {gap["id"]: gap for gap in report["gaps"] if gap["id"].startswith("gpu-")}


def marked_line(mark, kernel):
    """A marked line's number, and by binutils the offset of its first instruction in a kernel."""
    lines = KERNEL_SOURCE.read_text().splitlines()
    number = 1 + next(i for i, line in enumerate(lines) if line.endswith(f"/* {mark} */"))
    readelf = [harness.need("readelf"), "--wide", "--syms", "--debug-dump=decodedline", KERNELS]
    listing = harness.run(*readelf, text=True).stdout
    entry = re.search(rf"(\w{{16}}) +\d+ FUNC .* {kernel}$", listing, re.M)[1]
    address = re.search(rf"kernels\.cl +{number} +(0x\w+)", listing)[1]
    return number, int(address, 16) - int(entry, 16)
