#!/usr/bin/python3 -B
"""Runs a set of jobs under the build in $AIS_BUILD, and prints each one's grade and the score."""
import argparse
import fnmatch
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parent.parent))

from grading import RIGHT, SILENT, WRONG, describe, grade  # noqa: E402
from jobs import load, measure  # noqa: E402


def score(job, is_verbose):
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, \
            tempfile.TemporaryDirectory(dir="/dev/shm") as os.environ["AIS_STATS_DIR"]:
        try:
            outcome = measure(job, Path(scratch))
        except pytest.skip.Exception as skip:
            print(f"{job.name:20} skipped: {skip}")
            return "skipped"
    result = grade(job, outcome)
    print(f"{job.name:20} {result.score:6} {time.monotonic() - began:4.1f} s  {result.reason}",
          flush=True)
    if is_verbose:
        for row in (outcome.report.get("critical_path") or [])[:6]:
            print(f"  {row['time_ns'] / 1e6:6.0f} ms  {describe(row)}")
        print(outcome.text)
    return result.score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="of jobs, or patterns")
    parser.add_argument("--set", default="known", help="a folder beside this script")
    parser.add_argument("-v", "--verbose", action="store_true", help="print the reports too")
    options = parser.parse_args()
    jobs = [job for job in load(options.set)
            if any(fnmatch.fnmatch(job.name, name) for name in options.names)]
    if not jobs:
        parser.error("no job has such a name")
    scores = Counter((bool(job.causes), score(job, options.verbose)) for job in jobs)
    print(f"Slow jobs: {scores[True, RIGHT]} right, {scores[True, SILENT]} silent, "
          f"{scores[True, WRONG]} wrong. Healthy jobs: {scores[False, RIGHT]} without a finding, "
          f"{scores[False, WRONG]} with one.")


if __name__ == "__main__":
    main()
