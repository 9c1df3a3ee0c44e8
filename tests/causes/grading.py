"""Whether a report gives a job's true cause, says nothing, or blames something else.

The true cause must have most of the critical path. The machine may be crowded, so waits for a CPU
are left out, unless they are the true cause. A job that computes may also count them as computing.
The verdict, on the text's first screen, must name the true line.
"""
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

RIGHT, SILENT, WRONG = "right", "silent", "wrong"
SCREEN_LINES = 24
# Such a row says that a thread waited, and not what for.
UNEXPLAINED = {"thread", "child", "event", "lock", "gil", "mpi", "unknown"}


@dataclass(frozen=True)
class Grade:
    score: str
    reason: str


def place(row):
    return Path(row["source"] or "").name, row["line"]


def describe(row):
    source, line = place(row)
    site = f"{source}:{line}" if line else Path(row.get("module") or "?").name
    return f"{row['cause']} {row['object'] or ''} in {row['function']} ({site})"


class Grader:
    def __init__(self, job, outcome):
        self.job, self.outcome = job, outcome
        self.true_lines, self.idle_lines = job.marked("CAUSE"), job.marked("IDLE")
        is_crowding = any(truth.cause == "run-queue" for truth in job.causes)
        rows = [row for row in outcome.report.get("critical_path") or []
                if not self.awaits_work(row)]
        readings = [[row for row in rows if is_crowding or row["cause"] != "run-queue"]]
        if any(truth.cause == "cpu" for truth in job.causes):
            readings.append([{**row, "cause": row["cause"].replace("run-queue", "cpu")}
                             for row in rows])
        self.path = max(readings, key=self.true_share)
        self.findings = [row for row in outcome.report["findings"]
                         if is_crowding or row["id"] != "cpu-starved"]

    def awaits_work(self, row):
        return self.job.serves and (row["cause"] == "event" or
                                    (row["object"] or "").startswith("clients of"))

    def is_true(self, row):
        return any(row["cause"] == truth.cause and
                   truth.object.format(**self.outcome.variables) in (row["object"] or "") and
                   truth.module in (row["module"] or "") and
                   (not truth.function or (truth.function in (row["function"] or "") and
                                           place(row) in self.true_lines))
                   for truth in self.job.causes)

    def true_share(self, path):
        whole_ns = sum(row["time_ns"] for row in path)
        return whole_ns and sum(row["time_ns"] for row in path if self.is_true(row)) / whole_ns

    def false_finding(self):
        """A lesser finding may follow a true one, but may not lead, or blame an idle line."""
        for row in self.findings:
            if place(row) in self.idle_lines or (row is self.findings[0] and
                                                 row["id"] not in self.job.findings):
                return f"the finding {row['id']}: {row['message']}"
        return None

    def missing_from_verdict(self):
        screen = "\n".join(self.outcome.text.splitlines()[:SCREEN_LINES])
        verdict = " ".join("".join(re.findall(r"^Where the .*((?:\n .*)+)", screen, re.M)).split())
        lead = next(filter(self.is_true, self.path))
        places = [place(lead)] if place(lead) in self.true_lines else []
        if self.job.waiter:
            places += [mark for mark in self.job.marked("WAITS") if mark[0] == self.job.source]
        words = [f"{source}:{line}" for source, line in places]
        words += [word.format(**self.outcome.variables) for word in self.job.shows]
        return [word for word in words
                if not re.search(re.escape(word) + r"(?!\d)" * word[-1].isdigit(), verdict, re.I)]

    def grade(self):
        if mistake := self.false_finding():
            return Grade(WRONG, mistake)
        if not self.job.causes:
            return Grade(RIGHT, "no finding")
        if not self.path:
            return Grade(SILENT, "no critical path")

        whole_ns = sum(row["time_ns"] for row in self.path)
        true_ns = whole_ns * self.true_share(self.path)
        others = Counter()
        for row in self.path:
            if not self.is_true(row):
                others[describe(row)] += row["time_ns"]
        share = f"the true cause has {true_ns / whole_ns:.0%}"
        if true_ns <= whole_ns / 2:
            [(rival, rival_ns)] = others.most_common(1)
            row = next(row for row in self.path if describe(row) == rival)
            misleads = rival_ns > true_ns and (row["cause"] not in UNEXPLAINED or
                                               place(row) in self.idle_lines)
            return Grade(WRONG if misleads else SILENT,
                         f"{share}, and {rival} has {rival_ns / whole_ns:.0%}")
        if missing := self.missing_from_verdict():
            return Grade(SILENT, f"{share}, but the verdict lacks {', '.join(missing)}")
        return Grade(RIGHT, share)


def grade(job, outcome):
    return Grader(job, outcome).grade()
