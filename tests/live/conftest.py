from urllib.parse import urlsplit

import pytest
from harness import AIS_STATS
from serving import PIPES


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def port(start, segments):
    server = start(AIS_STATS, "--serve", 0, **PIPES)
    address = urlsplit(server.stdout.readline().split()[1].decode())
    assert address.hostname == "127.0.0.1"
    yield address.port
    server.terminate()
    assert server.wait(30) == 0
    assert not list(segments.glob("rprof-*"))
