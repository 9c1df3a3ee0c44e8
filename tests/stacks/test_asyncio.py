"""The waits of an asyncio loop belong to the coroutines that the program awaits."""
import subprocess

import pytest

import harness
from folded import HERE, line_of, printed_json, stacks
from pythons import python
from sampled import assert_accounted_for

AWAITING = HERE / "awaiting.py"
SLOW = line_of("awaiting.py", "the slow line")
PEER = line_of("awaiting.py", "the peer's line")


@pytest.fixture(autouse=True)
def in_tmp_path(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def waited(report):
    """The nanoseconds of the polls under each way of waiting, by the names inside it."""
    ways = {way: {} for way in printed_json(report)}
    for stack, us in report.weights.items():
        for way in ways.keys() & stack:
            inside = stack[stack.index(way) + 1:]
            if {"[sleep]", "[peer]", "[event]"} & set(inside):
                ways[way][inside] = us * 1000
    return ways


def check_way(stacks_inside, *names):
    """However long the job was kept from a CPU, nearly all of its waiting is the slow part's."""
    right = sum(ns for stack, ns in stacks_inside.items() if set(names) <= set(stack))
    assert right > 0.8 * sum(stacks_inside.values()) > 0, stacks_inside


@pytest.mark.parametrize("version", ["3.8", "3.10", "3.11", "3.12", "3.13", "3.14t", "3.15"])
def test_each_way_to_await_leads_to_the_slow_line(version):
    report = stacks("--stacks", "wait", python(version), AWAITING)
    ways = waited(report)
    check_way(ways.pop("from_a_peer"), "[peer]")
    for inside in ways.values():
        check_way(inside, "slow", "[sleep]")
    assert_accounted_for(report, unknown=1)

    rows = [row for row in report["waits"] if row["cause"] in ("sleep", "peer", "event")]
    assert max(rows, key=lambda row: row["time_ns"])["line"] == SLOW
    assert ("peer", PEER) in {(row["cause"], row["line"]) for row in rows}
    assert "heartbeat" not in {row["function"] for row in rows}


@pytest.mark.parametrize("way, seconds", [("among_many", 2), ("behind_a_semaphore", 0.5)])
def test_the_slow_task_is_found_among_thousands(way, seconds):
    """The search has a share of the time that the loop waits, and so needs a while."""
    report = stacks("--stacks", "wait", harness.PYTHON, AWAITING, seconds, way)
    inside = waited(report)[way]
    assert sum(ns for stack, ns in inside.items() if "slow" in stack) > 0.5 * sum(inside.values())


def test_a_loop_that_runs_forever_waits_for_its_tasks():
    script = """
import asyncio
async def job():
    await asyncio.sleep(0.2)
    loop.stop()
loop = asyncio.new_event_loop()
task = loop.create_task(job())
loop.run_forever()
"""
    for version in "3.11", "3.12", "3.14":
        rows = harness.report(python(version), "-c", script)["waits"]
        assert [(row["function"], row["line"]) for row in rows if row["cause"] == "sleep"] == [
            ("job", 4)]


def test_a_loop_that_hangs_shows_its_await(start):
    process = start(harness.PYTHON, AWAITING, "1000", "gathered", stdout=subprocess.PIPE,
                    env=harness.preloaded())
    process.stdout.readline()
    harness.wait_until(lambda: any(
        (place["function"], place["line"]) == ("slow", SLOW)
        for row in harness.report("-p", process.pid, "-i")["blocked"] for place in row["stack"]))


def test_a_busy_loop_that_then_hangs_shows_its_await(start):
    script = """
import asyncio
async def job():
    for _ in range(100): await asyncio.sleep(0.0001)
    print(flush=True)
    await asyncio.Event().wait()
asyncio.run(job())
"""
    process = start(harness.PYTHON, "-c", script, stdout=subprocess.PIPE, env=harness.preloaded())
    process.stdout.readline()
    harness.wait_until(lambda: any(
        (place["function"], place["line"]) == ("job", 6)
        for row in harness.report("-p", process.pid, "-i")["blocked"] for place in row["stack"]))
