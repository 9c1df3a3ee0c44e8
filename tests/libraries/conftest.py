import functools

import pytest
from harness import run
from waiting import HERE


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    @functools.cache
    def compile_once(compiler, source, *flags, name="program"):
        folder = tmp_path_factory.mktemp("built")
        result = run(compiler, "-O2", "-g", HERE / source, *flags, "-o", folder / name, cwd=folder,
                     text=True)
        assert result.returncode == 0, result.stderr
        return folder / name

    return compile_once
