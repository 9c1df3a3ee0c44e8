"""--fail-on, on made-up profiles whose figures are known, and on real launches."""
import re
from pathlib import Path

import pytest
from acting import ACTOR, measured
from harness import AIS_STATS, SOURCE, built, run
from saved_profile import MS, Profile, Signed, add_extras, io, loader, sleeper, timed


def gate(rules, *arguments):
    """The status, and the lines on stderr."""
    options = [word for rule in rules for word in ("--fail-on", rule)]
    result = run(AIS_STATS, *options, *arguments, text=True)
    return result.returncode, re.findall(r"^(?:ais-stats: )?(.+)", result.stderr, re.M)


def saved(*profiles):
    paths = [profile.save(Path(f"{number}.rprof")) for number, profile in enumerate(profiles)]
    return ["--read" if len(paths) == 1 else "--diff", *paths]


def reader(cpu_ms=900, reads=100_000, peak_mib=64, **options):
    """A second, of which 800 ms go to reads of 64 bytes, or to few reads of the same total."""
    counts = {"usage.user_ns": cpu_ms * MS, "usage.peak_resident_bytes": peak_mib << 20}
    profile = Profile(**io("read", reads, 6_400_000, 0, 800 * MS), storage_wait_ns=800 * MS,
                      **counts, **options)
    profile.sample("load", io_ms=800, file=profile.file("/data/a", reads, 6_400_000, 800 * MS))
    return profile


@pytest.mark.parametrize("profile, met, not_met", [
    (reader, "elapsed>999ms", "elapsed>1s"),
    (reader, "elapsed>=1", "elapsed>=1.001"),
    (reader, " Time < 2m ", "wall<1s"),
    (reader, "cpu<=0.9s", "cpu<=0.8s"),
    (reader, "cpu>89.5%", "cpu>90%"),
    (reader, "io>79 %", "io>0.8s"),
    (reader, "memory>63MiB", "rss>64m"),
    (reader, "read>6M", "read>6400000"),
    (reader, "written<1", "written>0"),
    (reader, "reads>99,999", "reads>100k"),
    (reader, "opens>0", "opens>1"),
    (reader, "finding=small-io", "finding=deadlock"),
    (reader, "status<1", "status>0"),
    (lambda: timed(1, exit_code=Signed(3)), "status>2", "status>3"),
    # The heartbeats' two seconds are idle.
    (sleeper, "sleep>899ms", "sleep>900ms"),
    (lambda: add_extras(loader()), "counter:resnet>123,455", "counter:resnet>123456"),
])
def test_a_rule_on_one_run(profile, met, not_met):
    status, [line] = gate([met, not_met], *saved(profile()))
    assert status == 2 and line.startswith(f"{met.strip()} is met: ")
    assert gate([not_met], *saved(profile())) == (0, [])


@pytest.mark.parametrize("before, after, met, not_met", [
    ({"cpu_ms": 300}, {"cpu_ms": 861}, "cpu>186%", "cpu>187%"),
    ({"cpu_ms": 300}, {"cpu_ms": 861}, "cpu>+560ms", "cpu>+561ms"),
    ({"cpu_ms": 300}, {"cpu_ms": 861}, "cpu>860ms", "cpu>861ms"),
    ({"cpu_ms": 800}, {"cpu_ms": 400}, "cpu<-49%", "cpu>+1%"),
    ({"cpu_ms": 0}, {"cpu_ms": 50}, "cpu>1000%", "elapsed>1%"),
    ({"peak_mib": 100}, {"peak_mib": 150}, "memory>+49M", "memory>50%"),
    ({"reads": 10}, {"reads": 11}, "reads>9%", "reads>10%"),
    ({"reads": 10}, {}, "finding=new", "finding=straggler"),
    ({}, {}, "finding=any", "finding=new"),
    ({}, {"reads": 10}, "reads<-50%", "finding=small-io"),
    # A few milliseconds are no percentage of anything.
    ({"cpu_ms": 2}, {"cpu_ms": 6}, "cpu>+3ms", "cpu>10%"),
])
def test_a_rule_on_a_diff(before, after, met, not_met):
    sides = saved(reader(**before), reader(**after))
    status, [line] = gate([not_met, met], *sides)
    assert status == 2 and line.startswith(f"{met} is met: ")
    assert gate([not_met], *sides) == (0, [])


def test_each_rule_that_is_met_has_a_line_with_its_evidence():
    sides = saved(reader(cpu_ms=300), reader(cpu_ms=861))
    assert gate(["cpu>10%, reads>1,000, elapsed>2s", "finding=small-io"], *sides) == (2, [
        "cpu>10% is met: the CPU time went from 300 ms to 861 ms (+187.0%)",
        "reads>1,000 is met: the number of reads is 100,000",
        "finding=small-io is met: 100,000 reads from /data/a moved only 64 B each on average."])


def partly_seen():
    profile = reader()
    profile.add("gaps", id="unseen-reads", message="", count=1)
    return profile


@pytest.mark.parametrize("profiles, rule, reason", [
    ([loader], "memory>1G", "it was not measured"),
    ([loader], "lock>1s", "waits were not recorded"),
    ([loader], "phase:load>1s", "the profile has no such phase"),
    ([lambda: Profile(outside=1)], "read>1G", "a process had no agent"),
    ([lambda: Profile(outside=1)], "finding=small-io", "no process had an agent"),
    ([lambda: Profile(state=0, exit_code=Signed(-1))], "status>0", "a program's end was not seen"),
    ([partly_seen], "read>1G", "some calls bypassed the agent"),
    ([partly_seen], "read<1G", "some calls bypassed the agent"),
    ([loader, reader], "memory>10%", "in the run before, it was not measured"),
    ([reader, loader], "memory>10%", "in the run after, it was not measured"),
])
def test_what_is_unknown_never_passes(profiles, rule, reason):
    arguments = saved(*(profile() for profile in profiles))
    assert gate([rule], *arguments) == (1, [f"{rule} cannot be judged: {reason}"])
    assert gate([rule, "elapsed>1ms"], *arguments)[0] == 2


def test_a_figure_that_is_too_low_can_still_meet_a_rule():
    assert gate(["read>1M"], *saved(partly_seen()))[0] == 2
    assert gate(["read<1M", "written>1M"], *saved(partly_seen())) == (0, [])


@pytest.mark.parametrize("rule, words", [
    ("cpu", "quote it"),
    ("cpu>1s,", "not ''"),
    ("cpus>1s", "no figure 'cpus'; choose from elapsed, cpu,"),
    ("phase:>1s", "no figure 'phase:'"),
    ("cpu=1s", "compare a figure by >"),
    ("cpu>", "a time, such as"),
    ("cpu>1G", "a time, such as"),
    ("cpu>1.2.3%", "a percentage"),
    ("cpu>nan%", "a percentage"),
    ("memory>2s", "a size, such as"),
    ("reads>1,00", "a count, such as"),
    ("elapsed>10%", "needs --diff"),
    ("memory>10%", "needs --diff"),
    ("cpu>+1s", "needs --diff"),
    ("finding=new", "needs --diff"),
    ("finding=smal-io", "no finding 'smal-io'"),
    ("finding>1", "write finding=ID"),
    ("x" * 1000, "too long"),
])
def test_a_bad_rule_is_refused_before_the_launch(rule, words):
    status, [line] = gate(["elapsed>1s", rule], "touch", "launched")
    assert status == 1 and words in line and not Path("launched").exists()


def test_the_findings_that_a_rule_can_name_are_those_of_the_manual():
    pages = "".join(page.read_text() for page in SOURCE.glob("docs/**/*.md"))
    sections = "".join(re.findall(r"^#+ Findings\n(.*?)(?=^## |^# |\Z)", pages, re.M | re.S))
    documented = set(re.findall(r"^\| `([a-z0-9-]+)` \|", sections, re.M))
    _, [line] = gate(["finding=none"], "true")
    known = set(line.split("choose from any, ")[1].split(", "))
    assert len(documented) > 20 and documented <= known


@pytest.mark.parametrize("steps, rule, status, lines", [
    (["write", "data", 5000], "written>4999", 2, 1),
    (["write", "data", 5000], "written>5000", 0, 0),
    (["spin", 50], "cpu>40ms", 2, 1),
    (["touch", 64], "memory>60M", 2, 1),
    (["write", "data", 5000, "exit", 7], "written>4999", 7, 1),
    (["write", "data", 5000, "exit", 7], "written>5000", 7, 0),
    (["raise", 9], "status>136", 137, 1),
])
def test_a_launch_is_reported_and_a_failed_program_keeps_its_status(steps, rule, status, lines):
    found, printed = gate([rule], "-o", "report.txt", ACTOR, *steps)
    assert (found, len(printed)) == (status, lines)
    assert "actor" in Path("report.txt").read_text()


def test_a_launch_that_bypasses_the_agent_does_not_pass():
    Path("data").write_bytes(bytes(1 << 20))
    status, [line] = gate(["reads>1G"], built("outside/sequential_reader_static"), "data")
    assert status == 1 and "cannot be judged" in line


def test_an_attachment(start):
    process = measured(start, "write", "data", 5000, "ready", "wait")
    assert gate(["written>4999"], "-p", process.pid, "-i")[0] == 2
    assert gate(["written>5000"], "-p", process.pid, "-i") == (0, [])
