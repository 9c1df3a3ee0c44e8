#!/usr/bin/python3
"""Lists the tests of the given build folders that did not simply pass, and counts them all."""
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator
from xml.etree import ElementTree

Result = tuple[str, str]  # the outcome, and what to say about it


def pytest_results(report: Path) -> Iterator[Result]:
    cases = ElementTree.parse(report).iter("testcase")
    last_tries = {f"{case.get('classname')}.{case.get('name')}": case for case in cases}
    for name, case in last_tries.items():
        skipped = case.find("skipped")
        if skipped is not None:
            yield "skipped", f"{name}: {skipped.get('message')}"
        elif case.find("failure") is not None or case.find("error") is not None:
            yield "failed", name
        else:
            yield "passed", name


def results(build: Path) -> Iterator[Result]:
    for line in (build / "meson-logs/testlog.json").read_text().splitlines():
        test = json.loads(line)
        report = build / "results" / f"{Path(test['command'][-1]).name}.xml"
        if "end-to-end" in test["name"] and report.exists():
            yield from pytest_results(report)
            for name in re.findall(r"^RERUN (\S+)", test.get("stdout", ""), re.M):
                yield "tried again", name
        else:
            yield {"OK": "passed", "SKIP": "skipped"}.get(test["result"], "failed"), test["name"]


def main() -> None:
    counts: Counter[str] = Counter()
    for build in sys.argv[1:]:
        for outcome, remark in results(Path(build)):
            counts[outcome] += 1
            if outcome != "passed":
                print(f"{outcome}: {remark}")
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))


if __name__ == "__main__":
    main()
