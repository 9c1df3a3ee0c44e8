"""The report opens with each slow job's true cause, and a healthy job gets no finding."""
import pytest

from grading import RIGHT, grade
from jobs import load, measure

# Those of the second set whose cause leads by far, however fast or crowded the machine is.
STEADY = {"archive", "await_in_turn", "backoff", "blocked_loop", "crawl", "fine_checksum",
          "fine_pool", "fine_sqlite", "gzip_index", "log_filter", "log_stats", "popen_probe",
          "token_cache"}
JOBS = load("known") + [job for job in load("blind") if job.name in STEADY]


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_the_report_is_right(job, tmp_path_factory):
    # A short name, because the paths of sockets are limited.
    outcome = measure(job, tmp_path_factory.mktemp("job"))
    result = grade(job, outcome)
    assert result.score == RIGHT, f"{result.reason}\n\n{outcome.text}"


def test_a_stream_that_the_job_wrote_itself_is_found_to_be_read_again(tmp_path):
    [job] = [job for job in JOBS if job.name == "gzip_index"]
    assert "repeated-reads" in [row["id"] for row in measure(job, tmp_path).report["findings"]]
