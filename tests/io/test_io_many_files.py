"""200,000 files, with room for all of them and without."""
import os

import pytest

from harness import built, report, run

FILES = 200_000
BYTES = sum(range(1, 101)) * FILES // 100


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("many")
    assert run(built("io/many"), "make", FILES, cwd=made).returncode == 0
    yield made
    run("rm", "-rf", made)


def test_each_file_has_its_row(folder):
    profile = report(built("io/many"), "read", FILES, cwd=folder)
    assert profile["totals"]["read"]["bytes"] == int(profile.result.stdout) == BYTES
    rows = [row for row in profile["files"] if row["path"].startswith(str(folder))]
    assert len(rows) == FILES
    for row in rows:
        size = int(row["path"].rpartition("/")[2]) % 100 + 1
        assert (row["kind"], row["size"], row["read"]["ops"], row["read"]["bytes"]) == (
            "file", size, 1, size), row
    assert len({str(row["mount"]) for row in rows}) == 1
    assert "segment-full" not in profile.ids("gaps")


def test_a_file_that_comes_again_after_many_new_ones_has_one_row(folder):
    profile = report(built("io/many"), "read", 10_000, 3, cwd=folder)
    rows = [row for row in profile["files"] if row["path"].startswith(str(folder))]
    assert len(rows) == 10_000
    assert {(row["kind"], row["read"]["ops"]) for row in rows} == {("file", 3)}


def test_totals_stay_exact_past_the_cap(folder):
    profile = report(built("io/many"), "read", FILES, cwd=folder,
                     env={**os.environ, "AIS_STATS_MAX_SIZE": "2M"})
    assert (profile["totals"]["read"]["ops"], profile["totals"]["read"]["bytes"]) == (FILES, BYTES)
    assert profile.file(f"{folder}/199/")["read"]["ops"] == 1000
    assert "segment-full" in profile.ids("gaps")


def test_a_directory_among_many_files_is_not_taken_for_one(tmp_path):
    run(built("io/many"), "make", 5000, cwd=tmp_path)
    (tmp_path / "4/4500").unlink()
    (tmp_path / "4/4500").mkdir()
    profile = report(built("io/many"), "read", 5000, cwd=tmp_path)
    assert profile.file(tmp_path / "4/4500")["kind"] == "directory"
    assert (profile["totals"]["read"]["ops"], profile["totals"]["read"]["errors"]) == (4999, 0)
