"""The report opens with each slow job's true cause, and a healthy job gets no finding."""
import pytest

from grading import RIGHT, grade
from jobs import load, measure


@pytest.mark.parametrize("job", load("known"), ids=lambda job: job.name)
def test_the_report_is_right(job, tmp_path_factory):
    # A short name, because the paths of sockets are limited.
    outcome = measure(job, tmp_path_factory.mktemp("job"))
    result = grade(job, outcome)
    assert result.score == RIGHT, f"{result.reason}\n\n{outcome.text}"
