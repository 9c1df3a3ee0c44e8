"""Libraries that are loaded privately or reached through dlsym, and programs that look for them."""
from pathlib import Path

import pytest

import harness
from ledgers import assert_exact, measure, queue, workload

THROUGH_CTYPES = Path(__file__).with_name("through_ctypes.py")


@pytest.fixture(autouse=True)
def io_uring_works(tmp_path):
    measure(tmp_path, workload("uring_modes"), "vectored")


@pytest.mark.parametrize("library, interface", [("liburing.so.2", "io_uring"),
                                                ("libaio.so", "libaio")])
def test_ctypes_is_counted(tmp_path, library, interface):
    report = measure(tmp_path, harness.PYTHON, THROUGH_CTYPES, library)
    assert_exact(report, tmp_path)
    assert queue(report, interface)["completed"] == 200


def test_the_ffi_build_is_counted(tmp_path):
    library = harness.conda("liburing=2.9") / "lib/liburing-ffi.so.2"
    assert_exact(measure(tmp_path, harness.PYTHON, THROUGH_CTYPES, library), tmp_path)


@pytest.mark.parametrize("mode", ["plain", "polled", "registered-files", "direct-descriptors"])
def test_a_newer_liburing_is_counted(tmp_path, mode):
    newer = harness.conda("liburing=2.9") / "lib"
    report = measure(tmp_path, "env", f"LD_LIBRARY_PATH={newer}", workload("uring_modes"), mode)
    assert_exact(report, tmp_path)


def test_a_private_module_is_counted_when_found_by_origin_and_loaded_twice(tmp_path):
    report = measure(tmp_path, workload("lookups"), "plugin")
    assert_exact(report, tmp_path)
    assert queue(report, "io_uring")["queues"] == 2


def test_the_loader_answers_as_it_does_without_the_agent(tmp_path):
    bare = harness.run(workload("lookups"), "look-up").stdout
    assert bare.startswith(b"42 1\nweak: not found") and b"default: found" in bare
    assert measure(tmp_path, workload("lookups"), "look-up").result.stdout == bare
