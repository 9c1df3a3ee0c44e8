"""Seeded random programs against a model of what is counted."""
import json
from pathlib import Path

import pytest

from harness import PYTHON, report


def counts(row):
    found = {op: row["metadata"].get(op, {}).get("ops") for op in ("open", "close", "seek")}
    for direction in "read", "write":
        for name, value in {**row[direction], **row[f"{direction}_pattern"]}.items():
            if name != "time_ns":
                found[f"{direction}.{name}"] = value
    return {name: value for name, value in found.items() if value}


@pytest.mark.parametrize("seed", range(8))
def test_random_program(seed, tmp_path):
    profile = report(PYTHON, "-B", Path(__file__).with_name("random_io.py"), seed, cwd=tmp_path)
    expected = json.loads(profile.result.stdout)
    assert len(expected) == 6
    assert {path: counts(profile.file(path)) for path in expected} == expected
