"""A command that is killed while it writes a report."""
import os
import signal
from pathlib import Path

import pytest
from harness import AIS_STATS, need, run


@pytest.mark.parametrize("call", ["write", "fsync"])
def test_it_leaves_the_old_report_and_nothing_else(call):
    Path("report.json").write_text("old")
    result = run(need("strace"), "-o", "/dev/null", "-e", f"inject={call}:signal=KILL", AIS_STATS,
                 "--checkpoint", "10ms", "-o", "report.json", "sh", "-c",
                 "while kill -0 $PPID; do sleep 0.01; done")
    assert result.returncode == -signal.SIGKILL
    assert os.listdir() == ["report.json"] and Path("report.json").read_text() == "old"
