"""--from, --to and --phase, against the instants that the program printed."""
import gzip
import signal

import pytest
from harness import AIS_STATS, SOURCE, built, report, run
from plays import Play

ACTS = {"opening": (None, "middle"), "middle": ("middle", "rest"), "rest": ("rest", "ending"),
        "ending": ("ending", None)}
DATA_BYTES = 16 << 20


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    return Play(tmp_path_factory.mktemp("play"), "acts")


@pytest.fixture(scope="module")
def cuts(play):
    return {act: play.report(*play.between(*marks)) for act, marks in ACTS.items()}


def work(profile):
    """A wait for the CPU is only estimated, and may be placed a sample late."""
    waited = {row["function"] for row in profile["waits"] if row["cause"] == "sleep"}
    computed = {row["name"] for row in profile["functions"] if row["total_computing_ns"]}
    return (waited | computed) & ACTS.keys()


def test_a_function_is_in_the_cut_of_its_time_and_in_no_other(cuts):
    assert {act: work(cut) for act, cut in cuts.items()} == {act: {act} for act in ACTS}


def test_cuts_add_up_to_the_whole(play, cuts):
    def check(figure):
        assert sum(map(figure, cuts.values())) == pytest.approx(figure(play.whole), rel=1e-4)

    for key in "elapsed_ns", "cpu_ns", "thread_ns", "io_wait_ns":
        check(lambda profile: profile["totals"][key])
    for direction in "read", "write":
        check(lambda profile: profile["totals"][direction]["bytes"])
    for key in "cpu_ns", "io_ns", "wait_ns":
        check(lambda profile: sum(row[key] for row in profile["samples"]))
    for act in ACTS:
        check(lambda profile: sum(row["total_cpu_ns"] for row in profile["functions"]
                                  if row["name"] == act))


def test_bytes_and_threads_are_in_their_cuts(play, cuts):
    data = play.folder / "data"
    assert cuts["opening"].file(data)["write"]["bytes"] == pytest.approx(DATA_BYTES, rel=0.05)
    assert cuts["ending"].file(data)["read"]["bytes"] == pytest.approx(DATA_BYTES, rel=0.05)
    assert cuts["opening"].file(data)["estimated"]
    assert [len(cut["threads"]) for cut in cuts.values()] == [1, 1, 1, 2]


def test_a_long_wait_is_divided_at_the_edges(play):
    from_ns = play.marks["ending"] - 150_000_000
    [sleep] = [row for row in play.whole["waits"] if row["cause"] == "sleep"]
    cut = play.report("--from", f"{from_ns}ns", "--to", f"{from_ns + 1_000_000}ns")
    assert sleep["time_ns"] >= 200e6
    assert [row["time_ns"] for row in cut["waits"] if row["cause"] == "sleep"] == [1e6]


def test_what_a_cut_cannot_know_is_said(play, cuts):
    [gap] = [gap for gap in cuts["middle"]["gaps"] if gap["id"] == "cut"]
    assert play.whole["distributions"] and not cuts["middle"]["distributions"]
    assert "estimated" in gap["message"] and "distributions" in gap["message"]
    assert "by estimate" in play.output(*play.between("middle", "rest")).splitlines()[1]
    assert play.report("--to", "1h")["totals"] == play.whole["totals"]


@pytest.mark.parametrize("name", ["csv", "html", "folded", "trace", "prometheus"])
def test_every_format_is_cut(play, name):
    text = play.output("--format", name, *play.between("middle", "rest"))
    assert "middle" in text and "opening" not in text


def test_a_saved_cut_keeps_the_times_of_the_run(play, cuts, tmp_path):
    play.output("-o", tmp_path / "cut.rprof", *play.between("middle", None))
    again = report("--read", tmp_path / "cut.rprof", *play.between(None, "rest"))
    assert again.function("middle") == cuts["middle"].function("middle")
    assert work(again) == {"middle"}


def test_each_process_is_cut_to_its_own_passes(tmp_path):
    play = Play(tmp_path, "alternate")
    load, step = (play.report("--phase", name) for name in ("load", "step"))
    assert (work(load) - {"rest"}, work(step) - {"rest"}) == ({"opening"}, {"middle"})
    assert (load.function("opening")["total_cpu_ns"]
            == play.whole.function("opening")["total_cpu_ns"])


def test_a_phase_lasts_as_long_as_its_passes(tmp_path):
    play = Play(tmp_path, "alternate", "--no-children")
    [phase] = [row for row in play.whole["phases"] if row["name"] == "load"]
    assert play.report("--phase", "load")["totals"]["elapsed_ns"] == phase["time_ns"]

    play.output("--phase", "load", "-o", tmp_path / "load.rprof")
    second = [row for row in play.whole["phase_spans"] if row["name"] == "step"][1]
    halves = [report("--read", tmp_path / "load.rprof", edge,
                     f"{second['start_ns'] - play.start_ns}ns") for edge in ("--from", "--to")]
    assert sum(half["totals"]["elapsed_ns"] for half in halves) == pytest.approx(phase["time_ns"])


def test_the_log_outlives_a_kill_and_an_exec(tmp_path):
    killed = Play(tmp_path, "killed")
    assert killed.whole["processes"][0]["signal"] == signal.SIGKILL
    assert work(killed.report(*killed.between("middle", "rest"))) == {"middle"}
    replaced = Play(tmp_path, "exec")
    assert work(replaced.report(*replaced.between("exec", None))) == {"ending"}
    assert work(replaced.report(*replaced.between(None, "middle"))) == {"opening"}


def test_a_launch_is_cut_or_else_reported_whole(tmp_path):
    cut = report("--phase", "step", built("time/acts"), "alternate", cwd=tmp_path)
    assert work(cut) - {"rest"} == {"middle"}
    whole = report("--phase", "stop", built("time/acts"), "alternate", cwd=tmp_path, status=None)
    assert b"no phase 'stop'; it has 'load', 'step'; the report is of the whole" in (
        whole.result.stderr)
    assert "cut" not in whole.ids("gaps") and {"opening", "middle"} <= work(whole)


@pytest.mark.parametrize("options, complaint", [
    (["--from", "2s", "--to", "1s"], "--to must be later than --from"),
    (["--from", "1s", "--to", "1000ms"], "--to must be later than --from"),
    (["--to", "0"], "--to needs a time from 1ms"),
    (["--from", "-1s"], "--from needs a time"),
    (["--from", "1h"], "but the profile ends at"),
    (["--phase", "load"], "no phase 'load'; the program marked none"),
])
def test_a_stretch_that_is_not_there_is_refused(play, options, complaint):
    result = run(AIS_STATS, "--read", play.saved, *options, text=True)
    assert result.returncode and not result.stdout and complaint in result.stderr


def test_a_profile_of_1_0_is_refused(tmp_path):
    golden = SOURCE / "tests/proof/golden/segment-1.0-profile-1.0"
    (tmp_path / "segment").write_bytes(gzip.decompress((golden / "segment.gz").read_bytes()))
    for path in golden / "profile.rprof", tmp_path / "segment":
        result = run(AIS_STATS, "--read", path, "--to", "1ms", text=True)
        assert result.returncode and "has no log" in result.stderr
