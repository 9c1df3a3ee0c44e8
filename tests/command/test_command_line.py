"""The table of options, and what a wrong command line is told."""
import re

import pytest
from acting import assert_refused
from harness import AIS_STATS, SOURCE, report, run

# What one process of ours tells the next, and the stand-in for /sys that tests use.
NOT_SETTINGS = {"AIS_STATS_RUN", "AIS_STATS_HANDOFF", "AIS_STATS_PATHS", "AIS_STATS_SYSFS"}


def table():
    lines = run(AIS_STATS, "--option-table", text=True).stdout.splitlines()
    return [dict(zip(["letter", "name", "argument", "variable"], line.split("\t")))
            for line in lines]


def test_help_has_every_option_fits_a_terminal_and_ends_in_examples():
    result = run(AIS_STATS, "--help", text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert all(f"--{option['name']}" in result.stdout for option in table())
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert result.stdout.split("\n\n")[-1].startswith("Examples:")


def test_the_manual_has_every_option_and_variable():
    words = set(re.findall(r"[\w-]+", (SOURCE / "docs/command.md").read_text()))
    assert {f"--{option['name']}" for option in table()} <= words
    assert {option["variable"] for option in table()} - {""} <= words


def test_every_variable_has_an_option():
    sources = [path for folder in ("agent", "libstats") for path in (SOURCE / folder).rglob("*.c")]
    used = {name for path in sources
            for name in re.findall(r'(?:setting|getenv)\("(AIS_STATS_\w+)"', path.read_text())}
    assert used - NOT_SETTINGS == {option["variable"] for option in table()} - {""}


def test_version():
    assert re.fullmatch(r"ais-stats \d+\.\d+\.\d+\n", run(AIS_STATS, "--version", text=True).stdout)


@pytest.mark.parametrize("options, setting", [
    (["--max-size", "1.5mib"], "AIS_STATS_MAX_SIZE=1572864"),
    (["--deep"], "AIS_STATS_DEEP=1"),
    (["--gpu-sampling"], "AIS_STATS_GPU_SAMPLING=1"),
    (["--gpu-sampling=stochastic:4096"], "AIS_STATS_GPU_SAMPLING=stochastic:4096"),
])
def test_an_option_sets_its_variable(options, setting):
    assert setting in report(*options, "env").result.stdout.decode().splitlines()


@pytest.mark.parametrize("arguments, words", [
    ([], "name a program"),
    (["--bogus", "true"], "--bogus"),
    (["-x", "true"], "-x"),
    (["-o"], "needs an argument"),
    (["-o", "", "true"], "--output"),
    (["--keep=1", "true"], "takes no argument"),
    (["--format", "yaml", "true"], "yaml"),
    (["--sort", "size", "true"], "time|bytes"),
    (["--top", "0", "true"], "--top"),
    (["--duration", "soon", "-p", "1"], "soon"),
    (["--max-size", "2G", "true"], "1024M"),
    (["--interval", "often", "true"], "often"),
    (["--method", "magic", "true"], "magic"),
    (["--gpu-sampling=magic:1", "true"], "magic"),
    (["-i", "true"], "--immediate"),
    (["-p", "1", "true"], "--pid"),
    (["-p", "1", "--keep"], "--keep"),
    (["--list", "--clean"], "--clean"),
    (["--read"], "needs files"),
    (["--diff", "one"], "two files"),
    (["--serve", "70000"], "70000"),
    (["--every", "1s", "--format", "html", "true"], "html"),
    (["./two\nlines\x1b[2J"], r"two\nlines"),
])
def test_a_mistake_gets_one_line(arguments, words):
    status = 127 if arguments and "lines" in arguments[0] else 1
    assert_refused(run(AIS_STATS, *arguments), words, status)
