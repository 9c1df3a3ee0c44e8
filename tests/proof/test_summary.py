"""scripts/summary.py, on the results of a small pytest run."""
import pytest

from harness import PYTHON, SOURCE, run

IN_CI = "--allowed-skips", SOURCE / "tests/allowed-skips"


@pytest.mark.parametrize("body, options, status, counts", [
    ("pytest.skip('fio is not installed')", (), 0, "1 passed, 0 failed, 1 skipped"),
    ("pytest.skip('fio is not installed')", IN_CI, 1, "1 passed, 1 failed, 0 skipped"),
    ("pytest.skip('needs two CPUs')", IN_CI, 0, "1 passed, 0 failed, 1 skipped"),
    ("assert False", (), 1, "1 passed, 1 failed, 0 skipped"),
])
def test_only_ci_refuses_a_skip_that_is_not_listed(body, options, status, counts, tmp_path):
    (tmp_path / "test_two.py").write_text(
        f"import pytest\ndef test_one(): pass\ndef test_other(): {body}\n")
    (tmp_path / "meson-logs").mkdir()
    (tmp_path / "meson-logs/testlog.json").touch()
    run(SOURCE / "scripts/pytest", "--junitxml=results/two.xml", cwd=tmp_path)
    result = run(PYTHON, SOURCE / "scripts/summary.py", *options, tmp_path, text=True)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (status, counts)
