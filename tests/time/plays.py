"""Runs a play of acts.c, and keeps its profile with the instants that it printed."""
from harness import AIS_STATS, built, report, run


class Play:
    def __init__(self, folder, name, *options):
        self.folder, self.saved = folder, folder / f"{name}.rprof"
        printed = run(AIS_STATS, *options, "-o", self.saved, built("time/acts"), name, cwd=folder,
                      text=True).stdout
        self.whole = self.report()
        self.start_ns = self.whole["totals"]["start_ns"]
        self.marks = {name: int(instant) - self.start_ns
                      for name, instant in map(str.split, printed.splitlines())}

    def report(self, *options):
        return report("--read", self.saved, *options)

    def output(self, *options):
        return run(AIS_STATS, "--read", self.saved, *options, text=True, check=True).stdout

    def between(self, first, last):
        """The options for the stretch between two marks, either of which may be None."""
        return [word for option, mark in (("--from", first), ("--to", last)) if mark
                for word in (option, f"{self.marks[mark]}ns")]
