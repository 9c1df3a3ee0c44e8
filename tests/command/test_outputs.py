"""Where reports go, and saved profiles on their way back in."""
import json
import os
import re
import resource
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest
from acting import ACTOR, PIPES, assert_refused, ends, load, proceed, ready
from harness import AIS_STATS, report, run, wait_until

WORK = [ACTOR, "write", "data", 1000]


def written(text):
    return json.loads(text)["totals"]["write"]["bytes"]


def test_several_outputs_each_in_the_format_of_its_name():
    result = run(AIS_STATS, "-o", "a.json", "-o", "b.txt", "-o", "c.rprof", "-o", "d", *WORK)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert sorted(os.listdir()) == ["a.json", "b.txt", "c.rprof", "d", "data"]
    assert "Exited 0" in Path("b.txt").read_text() == Path("d").read_text()
    assert report("--read", "c.rprof")["totals"] == load("a.json")["totals"]


def test_format_beats_the_extension():
    run(AIS_STATS, "--format", "JSON", "-o", "a.txt", *WORK, check=True)
    assert written(Path("a.txt").read_text()) == 1000


def test_a_descriptor():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        run(AIS_STATS, "--format", "json", "--fd", theirs.fileno(), *WORK,
            pass_fds=[theirs.fileno()], check=True)
        theirs.close()
        assert written(ours.makefile().read()) == 1000


@pytest.mark.parametrize("name", ["/dev/stdout", "-", "/dev/fd/1"])
def test_the_report_follows_the_programs_output_in_a_redirected_file(name):
    with open("log", "w") as log:
        run(AIS_STATS, "-o", name, "echo", "first", stdout=log, check=True)
    assert Path("log").read_text().startswith("first\necho first\n")


def test_devices_and_fifos_are_written_and_not_replaced(start):
    os.mkfifo("fifo.json")
    launcher = start(AIS_STATS, "-o", "/dev/null", "-o", "fifo.json", *WORK)
    assert written(Path("fifo.json").read_text()) == 1000
    assert launcher.wait(30) == 0
    assert stat.S_ISFIFO(os.stat("fifo.json").st_mode)
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)


def test_a_file_is_replaced_whole_through_its_link_and_keeps_its_mode():
    Path("real").write_text("old")
    Path("real").chmod(0o640)
    os.symlink("real", "link.json")
    with open("real") as earlier_reader:
        run(AIS_STATS, "-o", "link.json", *WORK, check=True)
        assert earlier_reader.read() == "old"
    assert Path("link.json").is_symlink() and written(Path("real").read_text()) == 1000
    assert stat.S_IMODE(os.stat("real").st_mode) == 0o640


@pytest.mark.parametrize("options, words", [
    (["-o", "missing/a.json"], "missing/a.json"),
    (["-o", "fine.json", "-o", "."], "Is a directory"),
    (["-o", "/proc/a.json"], "/proc/a.json"),
    (["--fd", 9], "descriptor 9"),
    (["--fd", "two"], "two"),
])
def test_an_unwritable_output_is_found_before_the_program_starts(options, words):
    assert_refused(run(AIS_STATS, *options, *WORK), words)
    assert not os.listdir()


def test_a_report_that_does_not_fit_spares_the_old_file_and_is_not_lost():
    Path("a.json").write_text("old")
    result = run(AIS_STATS, "-o", "a.json", ACTOR,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
    assert result.returncode == 1 and b"a.json" in result.stderr and b"Exited 0" in result.stderr
    assert os.listdir() == ["a.json"] and Path("a.json").read_text() == "old"


def test_a_closed_pipe_keeps_the_programs_status(segments):
    reading, writing = os.pipe()
    os.close(reading)
    assert run(AIS_STATS, ACTOR, "exit", 7, stdout=writing).returncode == 7
    assert_refused(run(AIS_STATS, ACTOR, stdout=writing), "standard output")
    os.close(writing)
    assert not list(segments.iterdir())


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", "RANK",
                                      "PMIX_RANK", "FLUX_TASK_RANK", "PALS_RANKID"])
def test_names_expand(variable):
    result = run(AIS_STATS, "-o", "%h.%p.%r.%%p.json", ACTOR, "ready",
                 env={**os.environ, variable: "12"})
    assert os.listdir() == [f"{socket.gethostname()}.{int(result.stdout)}.12.%p.json"]


def test_checkpoints_outlive_a_killed_launcher(start):
    launcher = start(AIS_STATS, "--checkpoint", "50ms", "-o", "a.json", *WORK, "ready", "wait",
                     "ready", **PIPES)
    program = ready(launcher)
    wait_until(lambda: Path("a.json").exists() and load("a.json")["totals"]["write"]["bytes"])
    launcher.kill()
    launcher.wait()
    assert ends(load("a.json")) == [("running", None, None)]
    proceed(launcher)
    assert ready(launcher) == program


def test_sigterm_brings_a_checkpoint_though_the_program_lingers(start):
    launcher = start(AIS_STATS, "-o", "a.json", *WORK, "catch", 15, "ready", "wait", **PIPES)
    ready(launcher)
    launcher.send_signal(signal.SIGTERM)
    assert launcher.stdout.readline() == b"sig15\n"
    wait_until(Path("a.json").exists)
    assert load("a.json")["totals"]["write"]["bytes"] == 1000
    proceed(launcher)
    assert launcher.wait(30) == 0 and ends(load("a.json")) == [("exited", 0, None)]


def test_a_saved_profile_comes_through_a_pipe():
    saved = run(AIS_STATS, "--format", "rprof", *WORK).stdout
    assert report("--read", "/dev/stdin", input=saved)["totals"]["write"]["bytes"] == 1000


def test_options_shape_the_tables():
    os.mkdir("sub")
    run(AIS_STATS, "-o", "a.rprof", ACTOR, "write", "x", 1, "write", "sub/y", 2, "write", "sub/z",
        4)

    def rows(*options):
        return [(os.path.relpath(row["path"]), row["write"]["bytes"])
                for row in report("--read", "a.rprof", *options)["files"]]

    assert rows("--sort", "bytes") == [("sub/z", 4), ("sub/y", 2), ("x", 1)]
    assert rows("--include", "*/sub", "--exclude", "z") == [("sub/y", 2)]
    assert ("sub", 6) in rows("--group-by", "dir")
    text = run(AIS_STATS, "--read", "a.rprof", "--sort", "bytes", "--top", 1, text=True).stdout
    assert "sub/z" in text.partition("Files")[2] and "/x" not in text.partition("Files")[2]


def test_diff():
    for name, size in ("before.rprof", 1024), ("after.rprof", 4096):
        run(AIS_STATS, "-o", name, ACTOR, "write", "data", size, check=True)
    text = subprocess.check_output([AIS_STATS, "--diff", "before.rprof", "after.rprof"], text=True)
    assert re.search(r"bytes written +1\.00 KiB +4\.00 KiB", text)
    assert_refused(run(AIS_STATS, "--diff", "before.rprof", "missing.rprof"), "missing.rprof")
