#!/usr/bin/python3
"""Lists the tests of the given build folders that did not pass, and counts them all."""
import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator
from xml.etree import ElementTree

Result = tuple[str, str, str]  # the outcome, the test, and the reason for a skip


def pytest_results(report: Path) -> Iterator[Result]:
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}.{case.get('name')}"
        skipped = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            yield "failed", name, ""
        elif skipped is not None:
            yield "skipped", name, skipped.get("message", "")
        else:
            yield "passed", name, ""


def results(build: Path) -> Iterator[Result]:
    reports = {path.stem: path for path in sorted(build.glob("results/*.xml"))}
    for report in reports.values():
        yield from pytest_results(report)
    for line in (build / "meson-logs/testlog.json").read_text().splitlines():
        test = json.loads(line)
        if "end-to-end" not in test["name"] or Path(test["command"][-1]).name not in reports:
            outcome = {"OK": "passed", "SKIP": "skipped"}.get(test["result"], "failed")
            yield outcome, test["name"], ""


def patterns_in(path: str) -> list[str]:
    return [line for line in Path(path).read_text().splitlines() if line and line[0] != "#"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--allowed-skips", metavar="FILE", type=patterns_in, default=[""],
                        help="a skip whose reason matches no line of FILE is a failure")
    parser.add_argument("builds", metavar="BUILD", type=Path, nargs="+")
    options = parser.parse_args()

    counts: Counter[str] = Counter()
    for build in options.builds:
        for outcome, name, reason in results(build):
            allowed = any(re.search(pattern, reason) for pattern in options.allowed_skips)
            if outcome == "skipped" and not allowed:
                outcome, reason = "failed", f"may not be skipped: {reason}"
            counts[outcome] += 1
            if outcome != "passed":
                print(": ".join(filter(None, (outcome, name, reason))))
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
