"""Bytes land on the path that was opened, whatever becomes of the descriptor."""
import os
from collections import Counter

import pytest

from harness import PYTHON, SOURCE, built, need, report, run
from traced import reported, under


def sizes(folder):
    return {(str(path.relative_to(folder)), "write"): path.stat().st_size
            for path in folder.rglob("*") if path.is_file() and path.stat().st_size}


@pytest.mark.parametrize("scenario", ["duplicates", "streams", "ranges", "directories", "received",
                                      "replaced", "spawns", "far-and-long"])
def test_bytes_written_are_the_size(scenario, tmp_path):
    profile = report(built("io/descriptors"), scenario, cwd=tmp_path)
    assert sizes(tmp_path)
    assert under(tmp_path, reported(profile)) == sizes(tmp_path)
    assert "descriptor-replaced" not in profile.ids("gaps")


def test_an_unseen_close_is_noticed_or_a_gap(tmp_path):
    profile = report(built("io/descriptors"), "replaced-while-busy", cwd=tmp_path)
    written = under(tmp_path, reported(profile))
    assert sum(written.values()) == sum(sizes(tmp_path).values())
    assert written["later", "write"] >= 40
    assert written == sizes(tmp_path) or "descriptor-replaced" in profile.ids("gaps")


@pytest.mark.parametrize("scenario", ["duplicates", "ranges", "replaced"])
def test_on_a_kernel_without_statx(scenario, tmp_path):
    if run(built("io/refuse"), "true").returncode == 77:
        pytest.skip("seccomp filters are not available")
    profile = report(built("io/refuse"), built("io/descriptors"), scenario, cwd=tmp_path)
    assert under(tmp_path, reported(profile)) == sizes(tmp_path)
    assert profile["totals"]["write"]["bytes"] == sum(sizes(tmp_path).values())


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("command, path", [
    ("echo 1234 >link/out", "link/out"),
    ("(echo 1234; :) >link/out; :", "link/out"),
    ("/bin/echo 1234 >link/out; :", "link/out"),
    ("exec env nice /bin/echo 1234 >link/out", "link/out"),
    ("exec 3>old; mv old new; /bin/echo 1234 >&3; :", "old"),
    ("exec 3>gone; rm gone; /bin/echo 1234 >&3; :", "gone"),
    ("exec >out; echo 1234 >/dev/stdout", "out"),
])
def test_the_opened_path_survives_fork_and_exec(shell, command, path, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    profile = report(shell, "-c", command, cwd=tmp_path)
    assert under(tmp_path, reported(profile)) == {(path, "write"): 5}


def test_the_program_does_not_see_the_paths_passed_on(tmp_path):
    (tmp_path / "link").symlink_to("out")
    report("sh", "-c", "env >link", cwd=tmp_path)
    assert "AIS_STATS_PATHS" not in (tmp_path / "out").read_text()


def test_an_inherited_descriptor_has_the_kernels_name(tmp_path):
    (tmp_path / "link").symlink_to("real")
    with open(tmp_path / "link", "w") as output:
        os.unlink(tmp_path / "real")
        profile = report("echo", "1234", stdout=output)
    assert under(tmp_path, reported(profile)) == {("real", "write"): 5}


def test_a_path_too_long_is_a_gap(tmp_path):
    script = """import os
for _ in range(20):
    os.mkdir('d' * 250)
    os.chdir('d' * 250)
os.write(os.open('deep', os.O_WRONLY | os.O_CREAT), b'1234')"""
    profile = report(PYTHON, "-Bc", script, cwd=tmp_path)
    run("rm", "-rf", tmp_path / ("d" * 250))
    assert profile.file("[unnamed]")["write"]["bytes"] == profile["totals"]["write"]["bytes"] == 4
    assert "unnamed-file" in profile.ids("gaps")


def test_threads_that_reuse_descriptor_numbers(tmp_path):
    profile = report(built("io/racing"), cwd=tmp_path)
    assert under(tmp_path, reported(profile)) == sizes(tmp_path)
    assert "descriptor-raced" not in profile.ids("gaps")


ROTATIONS = ["dup2", "dup3", "freopen", "close", "close_range"]


@pytest.mark.parametrize("how", ROTATIONS)
def test_a_gap_bounds_the_bytes_that_raced_with_a_rotation(how, tmp_path):
    profile = report(built("io/rotation"), how, cwd=tmp_path)
    written, true = Counter(under(tmp_path, reported(profile))), Counter(sizes(tmp_path))
    in_doubt = sum(gap["count"] for gap in profile["gaps"] if gap["id"] == "descriptor-raced")
    assert sum((true - written).values()) <= in_doubt < sum(true.values()) / 2
    assert sum((written - true).values()) <= in_doubt


@pytest.mark.parametrize("how", ROTATIONS)
def test_a_rotation_under_a_lock_is_exact(how, tmp_path):
    profile = report(built("io/rotation"), how, "locking", cwd=tmp_path)
    assert under(tmp_path, reported(profile)) == sizes(tmp_path)
    assert not {"descriptor-raced", "descriptor-replaced"} & profile.ids("gaps")


def test_thread_sanitizer_sees_no_race_in_the_agent(tmp_path_factory, tmp_path):
    program = tmp_path_factory.mktemp("sanitized") / "racing"
    command = [need("setarch"), "-R", program]  # its shadow memory does not fit every layout
    if (run(need("cc"), "-fsanitize=thread", "-pthread", SOURCE / "tests/io/racing.c", "-o",
            program).returncode or run(*command, cwd=program.parent).returncode):
        pytest.skip("ThreadSanitizer does not work here")
    profile = report(*command, cwd=tmp_path)
    assert profile.result.stderr == b""
    assert under(tmp_path, reported(profile)) == sizes(tmp_path)
