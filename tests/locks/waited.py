"""Holding a report's waits against the clock of the program that waited."""


def waited_on(profile, source, line):
    """The time of a line's waits by cause, and their objects."""
    rows = [row for row in profile["waits"]
            if (row["source"] or "").endswith(source) and row["line"] == line]
    times = {row["cause"]: sum(other["time_ns"] for other in rows if other["cause"] == row["cause"])
             for row in rows}
    return times, {row["object"] for row in rows}


def is_between(time_ns, least_ns, clocked_ns):
    """A program's clock also has what the thread lost just before and after its wait. So the lower
    bound is the time for which the wait is made to last."""
    return 0.9 * least_ns < time_ns < 1.1 * clocked_ns


def check_clocked(profile, source, least_ns, expected):
    """The program has printed a line, a time and a name for each wait. `expected` has the cause
    and the start of the object for each, in order."""
    printed = [row.split(" ", 2) for row in profile.result.stdout.decode().splitlines()]
    assert len(printed) == len(expected)
    for (line, time_ns, name), (cause, start) in zip(printed, expected):
        times, objects = waited_on(profile, source, int(line))
        assert is_between(times.get(cause, 0), least_ns, int(time_ns)), (name, time_ns, times)
        assert any(found.startswith(start) for found in objects), (name, objects)


def finding(profile, name):
    (row,) = [row for row in profile["findings"] if row["id"] == name]
    return row
