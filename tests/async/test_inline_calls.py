"""Rings that are driven by system call instructions of the program's own."""
import platform
import re

import pytest

import harness
from ledgers import assert_exact, assert_matches_ledger, gap_count, ledger, measure, queue, workload
from test_uring import MODES

UNUSED_SYSTEM_CALL = 4000


def test_instructions_beside_a_setup_are_redirected_by_default(tmp_path):
    assert_exact(measure(tmp_path, "env", workload("uring_raw"), "inline"), tmp_path)


@pytest.mark.parametrize("how", ["forbidden", "filtered"])
def test_without_redirection_operations_are_exact_and_the_rest_estimated(tmp_path, how):
    before = (["env", "AIS_STATS_DEEP=0"] if how == "forbidden" else
              [workload("refuse"), UNUSED_SYSTEM_CALL])
    report = measure(tmp_path, *before, workload("uring_raw"), "inline")
    own, read = ledger(report), report.file(tmp_path / "a")["read"]
    operations = own["read", "a"][0] + own["write", "b"][0]
    assert read["ops"] + report.file(tmp_path / "b")["write"]["ops"] == operations
    assert read["bytes"] == pytest.approx(own["read", "a"][1], rel=0.1)
    assert report.file(tmp_path / "a")["estimated"]
    assert 0 < gap_count(report, "ring-estimated") <= operations


def seen_only_at_looks(folder, mode):
    return measure(folder, "--no-deep", "--interval", "off", workload("uring_raw"), mode)


@pytest.mark.parametrize("mode", ["completions-wrap", "outlives-its-entry", "entry-rewritten",
                                  "entries-half-written"])
def test_what_was_overwritten_between_two_looks_is_still_counted(tmp_path, mode):
    report = seen_only_at_looks(tmp_path, mode)
    assert_matches_ledger(report, tmp_path)
    assert report.ids("gaps") == {"ring-estimated", "sampling-off"}


def test_a_request_that_was_reaped_before_it_was_seen_is_an_estimate(tmp_path):
    report = seen_only_at_looks(tmp_path, "entry-and-key-reused")
    row = report.file(tmp_path / "a")
    assert row["read"]["ops"] + row["write"]["ops"] == gap_count(report, "ring-estimated") == 2
    assert row["estimated"]


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "polled"])
def test_deep_makes_a_static_liburing_exact(tmp_path, mode):
    report = measure(tmp_path, "--deep", "env", workload("uring_modes_static"), mode)
    assert_exact(report, tmp_path)


@pytest.mark.parametrize("mode", ["torn-down", "two-threads", "forks"])
def test_the_launcher_goes_deep_for_a_program_that_needs_it(tmp_path, mode):
    assert_exact(measure(tmp_path, workload("uring_corners_static"), mode), tmp_path)


def test_deep_leaves_a_shared_liburing_exact(tmp_path):
    assert_exact(measure(tmp_path, "--deep", workload("uring_modes"), "registered-files"), tmp_path)


def test_an_unseen_ring_is_found_and_counted_by_the_kernel(tmp_path):
    report = measure(tmp_path, "env", workload("uring_corners_static"), "two-threads")
    operations = ledger(report)["read", "a"][0]
    assert queue(report, "io_uring")["unobserved"] == operations
    assert gap_count(report, "ring-unobserved") == operations


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 needs a decoder")
def test_instruction_lengths_equal_objdumps():
    libc = re.search(r"/\S+/libc\.so\S*", open("/proc/self/maps").read())[0]
    listing = harness.run(harness.need("objdump"), "-d", "-j", ".text", "--insn-width=16", libc,
                          text=True).stdout
    # objdump joins fwait to the instruction after it.
    line = re.compile(r"^ +\w+:\t(?!9b )([0-9a-f ]+?) *\t(?!\(bad)", re.M)
    encodings = sorted(set(line.findall(listing)))
    lengths = harness.run(workload("lengths"), input="\n".join(encodings) + "\n", text=True).stdout
    assert len(encodings) > 10000
    assert [int(n) for n in lengths.split()] == [len(code.split()) for code in encodings]
