"""A real DataLoader, in a container's 64 MiB of shared memory."""
import json

import pytest

from harness import AIS_STATS, PYTHON, SOURCE, Report, need, run
from sampled import assert_accounted_for

TRAIN = SOURCE / "examples/loader/train.py"
IN_SMALL_SHM = [
    "--user", "--map-root-user", "--mount", "sh", "-c",
    'unset AIS_STATS_DIR; mount -t tmpfs -o size=64M tmpfs /dev/shm && exec "$@"', "sh",
]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    if run(PYTHON, "-c", "import torch, PIL").returncode != 0:
        pytest.skip("python3-torch and python3-pil are not installed")
    if run(need("unshare"), *IN_SMALL_SHM, "true").returncode != 0:
        pytest.skip("user namespaces are not allowed")
    folder = tmp_path_factory.mktemp("dataset")
    run(PYTHON, TRAIN, "--make", "--images", 3000, folder, check=True)
    return folder


def lines_of_getitem():
    lines = TRAIN.read_text().splitlines()
    first = next(number for number, line in enumerate(lines, 1) if "def __getitem__" in line)
    return range(first + 1, lines.index("", first) + 1)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_the_path_has_the_line_that_waited_and_the_workers_line(dataset, tmp_path, start):
    result = run("unshare", *IN_SMALL_SHM, AIS_STATS, "-o", tmp_path / "report.json", "-o",
                 tmp_path / "report.txt", PYTHON, TRAIN, "--start", start, dataset, text=True,
                 timeout=600)
    assert result.returncode == 0, result.stderr
    report = Report(json.loads((tmp_path / "report.json").read_text()))
    screen = "\n".join((tmp_path / "report.txt").read_text().splitlines()[:24])

    images = [row for row in report["files"] if row["path"].startswith(f"{dataset}/images/")]
    assert sum(row["read"]["bytes"] for row in images) == int(result.stdout.split()[0])
    assert "segment-full" not in report.ids("gaps")
    assert_accounted_for(report)
    assert f"{dataset}/images/" in (tmp_path / "report.txt").read_text()
    assert "\nWhere the " in screen
    # Decoding costs more than a cached read, but the machine may have dropped the cache.
    part = next(row for row in report["critical_path"]
                if row["function"] == "Images.__getitem__" and row["cause"] != "run-queue")
    assert part["line"] in lines_of_getitem() and part["link"] == "waited"
    assert "main" in [place["function"] for place in part["waiter_stack"]]
