"""Finding these programs' waits in a report."""
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def line_of(source, mark):
    number, = [number for number, text in enumerate((HERE / source).read_text().splitlines(), 1)
               if text.endswith((f"/* {mark} */", f"! {mark}", f"# {mark}"))]
    return source, number


def place(row):
    return Path(row["source"] or "").name, row["line"]


def waits_in(report, cause, call):
    return [row for row in report["waits"] if (row["cause"], row["object"]) == (cause, call)]


def longest(rows):
    return max(rows, key=lambda row: row["time_ns"])


def total(rows):
    return sum(row["time_ns"] for row in rows)


def about(truth_ns):
    """These waits are few and long, so only the samples at their ends can be wrong."""
    return pytest.approx(truth_ns, rel=0.3)
