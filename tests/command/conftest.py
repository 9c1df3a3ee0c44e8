import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BUILD


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared(segments, monkeypatch):
    """The working directory becomes one that any user can use, with a copy of the programs."""
    segments.chmod(0o1777)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for file in ["ais-stats/ais-stats", "agent/libais-agent.so.0",
                     "libstats/libais-stats.so.0", "tests/command/actor"]:
            (folder / file).parent.mkdir(parents=True)
            shutil.copy(BUILD / file, folder / file)
        monkeypatch.chdir(folder)
        yield folder
