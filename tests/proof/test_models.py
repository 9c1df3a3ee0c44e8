"""spin explores every interleaving of the two lock-free protocols, whole and broken."""
import re
import shutil
from pathlib import Path

import pytest

from harness import need, run

TORN = "assertion violated"
STUCK = "invalid end state"


def verify(model, folder, *macros):
    """The verifier's output."""
    shutil.copytree(Path(__file__).with_name("models"), folder, dirs_exist_ok=True)
    for command in (
        [need("spin"), *(f"-D{macro}" for macro in macros), "-a", f"{model}.pml"],
        # Partial order reduction is not sound with `provided`. Breadth first, a fault shows early.
        [need("cc"), "-DBFS" if macros else "-O1", "-w", "-DSAFETY", "-DNOREDUCE", "-opan",
         "pan.c"],
        # The seqlock's writers end by being stopped, which is no deadlock.
        ["./pan", "-n", "-w22", *(["-E"] if model == "seqlock" else [])],
    ):
        result = run(*command, cwd=folder, text=True, timeout=900)
        assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("model", ["seqlock", "ring"])
def test_the_protocol_holds(model, tmp_path):
    output = verify(model, tmp_path)
    assert "errors: 0" in output, output
    assert not re.search("Search not completed|depth too small|out of memory", output), output
    assert int(re.search(r"(\d+) states, stored", output)[1]) > 100_000


@pytest.mark.parametrize("model, fault, symptom", [
    ("seqlock", "NO_UNDO", "assertion violated  !(killed)"),
    ("seqlock", "NO_OPENING_FENCE", TORN),
    ("seqlock", "NO_CLOSING_FENCE", TORN),
    ("seqlock", "NO_RECHECK", TORN),
    ("seqlock", "NO_NESTING", TORN),
    ("seqlock", "NO_ROLL_BACK", TORN),
    ("ring", "NO_EXCLUSION", TORN),
    ("ring", "NO_FENCE", TORN),
    ("ring", "NO_RELEASE", TORN),
    ("ring", "NO_RECHECK", TORN),
    ("ring", "WRITER_WAITS", STUCK),
])
def test_the_check_fails_without_any_one_precaution(model, fault, symptom, tmp_path):
    assert f"pan:1: {symptom}" in verify(model, tmp_path, fault)
