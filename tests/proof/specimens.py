"""Runs specimen.c under ais-stats, for its segment, its saved profile and its own counts.

As a program, it writes the golden files of the present format version, and never replaces any:

    PYTHONPATH=tests /usr/bin/python3 tests/proof/specimens.py [NAME]
"""
import getpass
import gzip
import json
import os
import shutil
import socket
import struct
import sys
import tempfile
from pathlib import Path

import pytest

import harness
from gpu.rig import KERNEL_SOURCE, write_topology

GOLDEN = Path(__file__).with_name("golden")
HOME = "/opt/specimen"
ROCM = "6.3.3"

PYTHON_PART = """import os, sys, time
def simmer():
    end = time.process_time() + 0.05
    while time.process_time() < end:
        sum(range(1000))
simmer()
os.execv(sys.argv[1], sys.argv[1:])
"""
GPU_PART = """init
load memory kernels.hsaco 0
dispatch unsignalled saxpy 10 10 7 0
copy async host 0 65536 3
allocate 0 1048576
library hipFile
open shard buffered
direct read 4096 5
unload
"""
# A machine of its own: a host name, a boot id, pids, disks and paths that tell nothing of this one.
STAGE = f"""set -e
hostname specimen
mount -t tmpfs tmpfs /opt
cp -a "$1" {HOME}
cd {HOME}
for folder in /usr /etc; do mount -t overlay -o lowerdir=$folder:empty overlay $folder || true; done
mount --bind boot_id /proc/sys/kernel/random/boot_id
if [ -n "$2" ]; then
    mount --bind "$2" rocm
    clang -g -O1 -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib kernels.cl -o kernels.hsaco
    gpu="/usr/bin/env LD_PRELOAD={HOME}/libais-agent.so.0:libpretend_driver.so:libhsa-runtime64.so.1
        LD_LIBRARY_PATH={HOME}:{HOME}/rocm/lib PRETEND_TOPOLOGY=topology HSA_ENABLE_SDMA=0 ./work"
fi
export AIS_STATS_MAX_SIZE=plenty # for a gap
LD_LIBRARY_PATH={HOME} ./ais-stats --keep --dir {HOME}/out --gpu-sampling -o out/profile.rprof \\
    ./specimen {harness.PYTHON} -IS part.py ${{gpu:-/bin/true}} <part.gpu
cp -r out "$1"
"""


def furnish(stage, with_gpu):
    """Only the specimen keeps its debug information, which names no folder of this machine."""
    files = ["ais-stats/ais-stats", "agent/libais-agent.so.0", "libstats/libais-stats.so.0"]
    if with_gpu:
        files += [f"tests/gpu/{name}"
                  for name in ("work", "libpretend_driver.so", "libhipfile.so.0", "libcufile.so.0")]
    for name in files:
        harness.run(harness.need("objcopy"), "--strip-debug", harness.BUILD / name,
                    stage / Path(name).name, check=True)
    shutil.copy(harness.built("proof/specimen"), stage)
    shutil.copy(KERNEL_SOURCE, stage)
    write_topology(stage / "topology", 1, 0xABCD)
    (stage / "part.py").write_text(PYTHON_PART)
    (stage / "part.gpu").write_text(GPU_PART)
    (stage / "shard").write_bytes(bytes(1 << 20))
    (stage / "boot_id").write_text("00112233-4455-6677-8899-aabbccddeeff\n")
    for name in ("empty", "out", "rocm"):
        (stage / name).mkdir()


def make():
    """The segment, the saved profile, and what the programs printed."""
    unshare = [harness.need("unshare"), "--map-root-user", "--mount", "--uts", "--pid", "--fork",
               "--mount-proc"]
    if harness.run(*unshare, "true").returncode != 0:
        pytest.skip("unshare cannot make namespaces here")
    if not harness.built("proof/specimen").exists():
        pytest.skip("the specimen needs liburing")
    with_gpu = harness.built("gpu/work").exists() and shutil.which("micromamba")
    runtime = harness.conda(f"rocr-runtime={ROCM}") if with_gpu else ""
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        furnish(stage, with_gpu)
        result = harness.run(*unshare, "sh", "-c", STAGE, "sh", stage, runtime, text=True,
                             env={"PATH": "/usr/bin:/bin"})
        assert result.returncode == 0, result.stderr
        own, *answers = map(json.loads, result.stdout.splitlines())
        segment = used_part((stage / f"out/rprof.{own['pid']}").read_bytes())
        own["gpu"] = dict(zip(GPU_PART.splitlines(), answers))
        return segment, (stage / "out/profile.rprof").read_bytes(), own


def used_part(segment):
    return segment[:struct.unpack_from("Q", segment, 24)[0]]


def uncompressed(profile):
    return profile[:16] + gzip.decompress(profile[16:])


def write_golden_files(name=None):
    segment, profile, own = make()
    assert own["gpu"] and own["from_ring"][0], "golden files need the GPU tests' tools and io_uring"
    private = [harness.SOURCE, harness.BUILD, f"{Path.home()}/", f"/{getpass.getuser()}/",
               f"{socket.gethostname()}\0", f"{tempfile.gettempdir()}/",
               harness.run("findmnt", "-no", "SOURCE", "/", text=True).stdout.strip()]
    for text in private:
        assert os.fsencode(text) not in segment + uncompressed(profile), f"they hold {text!r}"

    folder = GOLDEN / (name or "segment-{}.{}-profile-{}.{}".format(
        *struct.unpack_from("HH", segment, 8), *struct.unpack_from("<HH", profile, 8)))
    folder.mkdir(parents=True)
    (folder / "segment.gz").write_bytes(gzip.compress(segment, mtime=0))
    (folder / "profile.rprof").write_bytes(profile)
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in own.items())
    (folder / "counts.json").write_text(f"{{\n{lines}\n}}\n")
    print(folder)


if __name__ == "__main__":
    write_golden_files(*sys.argv[1:])
