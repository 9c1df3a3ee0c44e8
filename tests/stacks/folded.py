"""Reading stacks back, and building the small programs that these tests need."""
import json
import os
import tempfile
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
UNSAMPLED = {"[unsampled]", "[exec and loading]"}


class Stacks(harness.Report):
    """A JSON report, and the same run's `weights`: by tuples of names, outermost first."""

    weights = None

    def share(self, *names):
        """Of the sampled time, the part whose stacks hold these names in this order."""
        def holds(stack):
            rest = iter(stack)
            return all(name in rest for name in names)

        sampled = {stack: us for stack, us in self.weights.items() if UNSAMPLED.isdisjoint(stack)}
        return sum(us for stack, us in sampled.items() if holds(stack)) / sum(sampled.values())

    def names(self):
        return {row["name"] for row in self["functions"]}

    def gap(self, wanted):
        return " ".join(row["message"] for row in self["gaps"] if row["id"] == wanted)


def stacks(*arguments, status=0, **options):
    """Runs `ais-stats ARGUMENTS`."""
    with tempfile.TemporaryDirectory() as folder:
        folded = Path(folder) / "stacks.folded"
        report = harness.report("-o", folded, *arguments, status=status, **options)
        lines = [line.rpartition(" ") for line in folded.read_text().splitlines()]
    parsed = Stacks(report)
    parsed.result = report.result
    parsed.weights = {tuple(stack.split(";")[1:]): int(us) for stack, _, us in lines if int(us)}
    return parsed


def printed_json(report):
    return json.loads(report.result.stdout)


def succeed(*command, **options):
    result = harness.run(*command, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def compile_c(output, source, *flags, compiler="gcc"):
    succeed(harness.need(compiler), "-O2", "-D_GNU_SOURCE", "-o", output, HERE / source, *flags)
    return output


def line_of(source, text):
    """The number of the one line that holds `text`."""
    lines = (HERE / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def environment(**settings):
    return {**os.environ, **{name: str(value) for name, value in settings.items()}}
