"""Holding a report's waits against the clock of the program that waited."""
import pytest


def waited_on(profile, source, line):
    """The time of a line's waits by cause, and their objects."""
    rows = [row for row in profile["waits"]
            if (row["source"] or "").endswith(source) and row["line"] == line]
    times = {row["cause"]: sum(other["time_ns"] for other in rows if other["cause"] == row["cause"])
             for row in rows}
    return times, {row["object"] for row in rows}


def check_clocked(profile, source, expected):
    """The program has printed a line, a time and a name for each wait. `expected` has the cause
    and the start of the object for each, in order."""
    printed = [row.split(" ", 2) for row in profile.result.stdout.decode().splitlines()]
    assert len(printed) == len(expected)
    for (line, time_ns, name), (cause, start) in zip(printed, expected):
        times, objects = waited_on(profile, source, int(line))
        assert int(time_ns) > 50e6, name
        assert times.get(cause) == pytest.approx(int(time_ns), rel=0.1), (name, times)
        assert any(found.startswith(start) for found in objects), (name, objects)


def finding(profile, name):
    (row,) = [row for row in profile["findings"] if row["id"] == name]
    return row
