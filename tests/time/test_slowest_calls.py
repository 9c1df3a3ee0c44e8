"""One slow call among a million fast ones, and beside idle threads that wait longer."""
import re

import pytest
from harness import SOURCE, need, run
from plays import Play


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    return Play(tmp_path_factory.mktemp("play"), "slow-call")


def test_the_call_is_kept_with_its_time_file_and_stack(play):
    calls = play.whole["slowest_calls"]
    [sync] = [call for call in calls if call["op"] == "sync"]
    start_ns = sync["start_ns"] - play.start_ns

    assert sync["path"] == str(play.folder / "data")
    assert "commit" in [place["function"] for place in sync["stack"]]
    assert sync["time_ns"] >= 200e6
    assert play.marks["sync"] - 1e6 < start_ns < play.marks["synced"] - sync["time_ns"] + 1e6
    assert not [call for call in calls
                if call["op"] == "wait" and call["cause"] in ("thread", "sleep")]
    assert calls == sorted(calls, key=lambda call: -call["time_ns"])
    assert "log" not in play.whole


def test_the_page_of_records_matches_the_header():
    sections = (SOURCE / "docs/segment/log.md").read_text().split("\n## ")[1:]
    claims = []
    for section, name, kind in zip(sections, ["log_entry", "slow_call"], ["LOG", "SLOW_CALLS"],
                                   strict=True):
        number, size = re.match(r".+: type (\d+), (\d+) bytes", section).groups()
        claims += [f"sizeof(struct rprof_{name}) == {size}", f"RPROF_{kind} == {number}"]
        for offset, size, field in re.findall(r"^\| (\d+) \| (\d+) \| `(\w+)`", section, re.M):
            claims += [f"offsetof(struct rprof_{name}, {field}) == {offset}",
                       f"sizeof(((struct rprof_{name} *)0)->{field}) == {size}"]
    assert len(claims) == 40
    source = '#include "rprof/log.h"\n' + "".join(
        f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    result = run(need("cc"), "-fsyntax-only", "-I", SOURCE / "include_internal", "-xc", "-",
                 input=source, text=True)
    assert result.returncode == 0, result.stderr


def test_it_is_on_the_first_screen_with_its_time(play):
    screen = "\n".join(play.output().splitlines()[:50])
    [rows] = re.findall(r"^Slowest calls\n.*\n((?:.+\n)+)", screen + "\n", re.M)
    # The machine may have held up another call for longer still.
    [start] = re.findall(r"^ +[\d.]+ m?s +([\d.]+ m?s) +sync +commit ", rows, re.M)
    number, unit = start.split()
    start_ns = float(number) * {"s": 1e9, "ms": 1e6}[unit]
    assert 0.99 * play.marks["sync"] < start_ns < 1.01 * (play.marks["synced"] - 200e6)
