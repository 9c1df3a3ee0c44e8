import pytest
from rig import Rig


@pytest.fixture(params=["debian", "6.3.3"])
def rig(request, tmp_path):
    """Each of the two real runtimes."""
    return Rig(tmp_path, request.param)


@pytest.fixture
def old_rig(tmp_path):
    return Rig(tmp_path, "debian")


@pytest.fixture
def sampling_rig(tmp_path):
    return Rig(tmp_path, "6.3.3")
