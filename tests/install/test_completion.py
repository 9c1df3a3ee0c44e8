"""Presses Tab in real shells, and looks at the arguments that the command then gets."""
import os
import pty
import select
import shutil
from pathlib import Path

import pytest

from harness import AIS_STATS, BUILD, need, run, wait_until

MANUAL = BUILD / "manual"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")

CASES = {
    "--form": "--format",
    "--format pro": "--format prometheus",
    "--format=pp": "--format=pprof",
    "--method sto": "--method stochastic",
    "--sort=ops --group-by d": "--sort=ops --group-by dir",
    "-o bef": "-o before.rprof",
    "--dir seg": "--dir segments/",
    "--read before.rprof aft": "--read before.rprof after.rprof",
    "--diff before.rprof after.rprof --colo": "--diff before.rprof after.rprof --color",
    "slow-prog": "slow-program",
    "--top 5 -o x.json --keep slow-prog": "--top 5 -o x.json --keep slow-program",
    "--gpu-sampling slow-prog": "--gpu-sampling slow-program",
    "--gpu-sampling=host-trap:1ms slow-prog": "--gpu-sampling=host-trap:1ms slow-program",
    "-- slow-prog": "-- slow-program",
    "slow-program bef": "slow-program before.rprof",
    "slow-program --form": "slow-program --form",
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "segments").mkdir(), (tmp_path / "bin").mkdir()
    for name in "before.rprof", "after.rprof", "segment.txt":
        (tmp_path / name).touch()
    for name in "ais-stats", "slow-program":
        (tmp_path / "bin" / name).write_text('#!/bin/sh\necho "$*" >>"$HOME/typed"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return tmp_path


def typed_in(start, home, shell, preparation, lines):
    typed = home / "typed"
    typed.touch()
    keyboard, terminal = pty.openpty()
    start("setsid", "--ctty", *shell, stdin=terminal, stdout=terminal, stderr=terminal)

    def entered(count):
        while select.select([keyboard], [], [], 0)[0]:
            os.read(keyboard, 65536)
        return typed.read_text().count("\n") == count

    os.write(keyboard, f"{preparation}\n".encode())
    for count, line in enumerate(lines, 1):
        os.write(keyboard, f"ais-stats {line}\t\n".encode())
        wait_until(lambda: entered(count), 60)
    os.close(terminal), os.close(keyboard)
    return dict(zip(lines, typed.read_text().splitlines()))


def same(completed, expected):
    """Shells differ in whether they leave a "=" or a "/" at the end."""
    assert ({line: result.rstrip("=/") for line, result in completed.items()} ==
            {line: result.rstrip("/") for line, result in expected.items()})


def test_bash_alone(start, home):
    same(typed_in(start, home, ["bash", "--norc"], f". {MANUAL}/ais-stats.bash", CASES), CASES)


def test_bash_completion_loads_it_and_goes_on_with_the_programs_own(start, home):
    if not BASH_COMPLETION.exists():
        pytest.skip("bash-completion is not installed")
    folder = home / ".local/share/bash-completion/completions"
    folder.mkdir(parents=True)
    shutil.copy(MANUAL / "ais-stats.bash", folder)
    cases = {**CASES, "--keep ls --almo": "--keep ls --almost-all"}
    same(typed_in(start, home, ["bash", "--norc"], f". {BASH_COMPLETION}", cases), cases)


def test_zsh(start, home):
    preparation = f"fpath+=({MANUAL}); autoload compinit; compinit -u -D"
    cases = {**CASES, "--keep ls --almo": "--keep ls --almost-all"}
    same(typed_in(start, home, [need("zsh"), "-f"], preparation, cases), cases)


def offered_by_fish(line):
    script = f"source {MANUAL}/ais-stats.fish; complete -C 'ais-stats {line}'"
    result = run(need("fish"), "-c", script, text=True, check=True)
    assert result.stderr == ""
    return [offer.split("\t")[0] for offer in result.stdout.splitlines()]


def test_fish(home):
    completed = {}
    cases = {**CASES, "--keep ls --almo": "--keep ls --almost-all"}
    for line in cases:
        *before, word = line.split(" ")
        offers = [offer for offer in offered_by_fish(line) if offer.startswith(word)]
        completed[line] = " ".join(before + (offers or [word]))
    same(completed, cases)


def test_every_option_is_offered(home):
    table = run(AIS_STATS, "--option-table", text=True, check=True).stdout.splitlines()
    options = {"--" + line.split("\t")[1] for line in table}
    script = (f". {MANUAL}/ais-stats.bash; COMP_WORDS=(ais-stats --) COMP_CWORD=1; _ais_stats; "
              'echo "${COMPREPLY[@]}"')
    assert set(run("bash", "-c", script, text=True).stdout.split()) == options
    assert set(offered_by_fish("--")) == options
