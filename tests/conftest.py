import os
import subprocess
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def segments(monkeypatch):
    """A folder of segments for this test alone, so that tests can run side by side."""
    parent = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="ais-test-", dir=parent) as folder:
        monkeypatch.setenv("AIS_STATS_DIR", folder)
        yield Path(folder)


@pytest.fixture
def start():
    """Starts a process like Popen, and ends it when the test does."""
    started = []

    def start_process(*command, **options):
        started.append(subprocess.Popen([str(word) for word in command], **options))
        return started[-1]

    yield start_process
    for process in started:
        process.kill()
        process.wait()
