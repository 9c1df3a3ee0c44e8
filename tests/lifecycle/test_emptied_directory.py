"""The directory of segments is cleaned under a running launch."""
import subprocess

import pytest

from harness import AIS_STATS, PYTHON, wait_until
from test_segment_file import holds
from trees import HELLO, names, saved_report, written

# The launcher is stopped meanwhile, so that the children come and go before it can react.
SCRIPT = """if True:
    import os, signal, subprocess, sys
    folder, how, hello = sys.argv[1:]
    print(os.getpid(), flush=True)
    input()
    os.kill(os.getppid(), signal.SIGSTOP)
    while open(f"/proc/{os.getppid()}/stat").read().rpartition(") ")[2][0] != "T":
        pass
    if how == "renamed":
        os.rename(folder, "old")
    else:
        for name in os.listdir(folder):
            os.unlink(f"{folder}/{name}")
    if how == "removed":
        os.rmdir(folder)
    os.makedirs(folder, exist_ok=True)
    for _ in range(3):
        subprocess.run(hello)
    os.kill(os.getppid(), signal.SIGCONT)
    while not any(name.startswith("rprof-run") for name in os.listdir(folder)):
        pass
    subprocess.run(hello)
    os.execv(hello, [hello])"""


@pytest.mark.parametrize("how", ["emptied", "removed", "renamed"])
def test_later_processes_are_counted(how, start, tmp_path):
    folder = tmp_path / "segments"
    folder.mkdir()
    launcher = start(AIS_STATS, "--dir", folder, "-o", "report.json", PYTHON, "-ISc", SCRIPT,
                     folder, how, HELLO, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    pid = int(launcher.stdout.readline())
    wait_until(lambda: holds(launcher, folder / f"rprof.{pid}"))
    launcher.communicate(b"\n", timeout=60)
    profile = saved_report()
    assert (written(profile, "hello"), len(profile["processes"])) == (5 * 500, 5)
    assert "segment-removed" in profile.ids("gaps") and "no-agent" not in profile.ids("gaps")
    assert names(folder) == []
