"""The aarch64 agent and command at work under qemu-user. scripts/cross-test runs this file."""
import json
import os

import pytest

import specimen_checks
from harness import AGENT, AIS_STATS, BUILD, Report, built, run

LIBRARIES = ":".join(f"{BUILD}/sysroot/{lib}/aarch64-linux-gnu" for lib in ("lib", "usr/lib"))
QEMU = ["qemu-aarch64", "-E", f"LD_LIBRARY_PATH={LIBRARIES}"]


def measured(*command, **options):
    """What the program printed. -E keeps the agent out of the emulator itself."""
    result = run(*QEMU, "-E", f"LD_PRELOAD={AGENT}", *command, timeout=600, text=True,
                 env={**os.environ, "AIS_STATS_KEEP": "1"}, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def read(*paths):
    result = run(*QEMU, AIS_STATS, "--format", "json", "--read", *paths, timeout=600)
    assert result.returncode == 0, result.stderr
    return Report(json.loads(result.stdout))


def test_files_counters_and_stacks(segments, tmp_path):
    own = measured(built("proof/specimen"), cwd=tmp_path)
    report = read(*segments.glob("rprof.*"))
    specimen_checks.check_native_part(report, own, tmp_path)
    specimen_checks.check_stacks(report, own)
    assert [process["exit_code"] for process in report["processes"]] == [0, 7]


def test_threads(segments, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(bytes(512))
    own = measured(built("proof/crowd"), data, 16, 20)
    reads = read(*segments.glob("rprof.*")).file(data)["read"]
    assert (reads["ops"], reads["bytes"]) == (own["ops"], own["bytes"])


def test_vfork_and_dlsym(segments, tmp_path):
    assert measured(built("proof/stubs"), cwd=tmp_path) == {"child": 5, "written": 3}
    assert read(*segments.glob("rprof.*")).file(tmp_path / "data")["write"]["bytes"] == 3


@pytest.mark.parametrize("release", specimen_checks.RELEASES, ids=lambda path: path.name)
@pytest.mark.parametrize("kind", ["segment", "profile"])
def test_files_from_x86_64_open(release, kind, tmp_path):
    report = read(specimen_checks.golden_file(release, kind, tmp_path))
    specimen_checks.check_golden(report, release)
