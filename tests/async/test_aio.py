"""libaio and POSIX aio."""
import pytest

from ledgers import assert_exact, gap_count, measure, queue, workload


@pytest.mark.parametrize("mode", ["libaio", "libaio-reaping-itself", "libaio-refused", "posix",
                                  "libaio-one-block", "posix-lists", "posix-signals"])
def test_equals_the_programs_own_count(tmp_path, mode):
    report = measure(tmp_path, workload("aio_modes"), mode)
    assert_exact(report, tmp_path)
    row = queue(report, "libaio" if mode.startswith("libaio") else "posix_aio")
    assert row["submitted"] == row["completed"] > 0


@pytest.mark.parametrize("mode, interface", [("libaio-reaping-itself", "libaio"),
                                             ("posix-lists", "posix_aio")])
def test_batch_and_depth(tmp_path, mode, interface):
    row = queue(measure(tmp_path, workload("aio_modes"), mode), interface)
    assert row["batch"]["buckets"] == [[8, 100]]
    assert row["depth"]["buckets"] == [[8, 800]]
    assert row["wait_ns"] > 0


def test_a_result_that_is_never_asked_for_is_a_gap(tmp_path):
    report = measure(tmp_path, workload("aio_modes"), "posix-never-asking")
    assert gap_count(report, "async-unfinished") == 1
