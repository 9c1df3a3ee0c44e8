"""The critical path of real runs, in each form that a profile takes."""
import json
import re
import subprocess

import pytest
from harness import AIS_STATS, PYTHON, SOURCE, built, preloaded, report, run

HANDOFF = built("verdict/handoff")
MS = 1_000_000
WAYS = ["pthread_cond_signal", "pthread_cond_broadcast", "cnd_signal", "cnd_broadcast",
        "semaphore", "barrier", "futex", "pipe", "socket pair", "eventfd"]


def time_in(profile, function):
    rows = profile["critical_path"]
    times = [row["time_ns"] for row in rows]
    assert sum(times) == profile["totals"]["elapsed_ns"] and times == sorted(times, reverse=True)
    return sum(row["time_ns"] for row in rows if row["function"] == function)


def read(*arguments):
    return run(AIS_STATS, "--read", *arguments, text=True, check=True).stdout


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("handoff") / "run.rprof"
    run(AIS_STATS, "-o", path, HANDOFF, "semaphore", check=True)
    return path


@pytest.mark.parametrize("way", WAYS)
def test_a_wait_leads_to_the_thread_that_ended_it(way):
    profile = report(HANDOFF, way)
    assert time_in(profile, "produce") > 150 * MS
    assert time_in(profile, "dawdle") == 0
    [row] = [row for row in profile["critical_path"]
             if (row["function"], row["cause"]) == ("produce", "sleep")]
    assert row["link"] == "waited" and "consume" in [at["function"] for at in row["waiter_stack"]]


def test_the_text_opens_with_both_lines(saved):
    assert re.search(r"\n\nWhere the \S+ m?s went\n(.+\n)* +\d+%  consume \(handoff\.c:\d+\) waits "
                     r"for another thread, which is sleeping in produce \(handoff\.c:\d+\)\n",
                     read(saved))


def test_critical_stacks_add_up_to_the_elapsed_time(saved):
    elapsed_ns = json.loads(read(saved, "--format", "json"))["totals"]["elapsed_ns"]
    lines = read(saved, "--format", "folded", "--stacks", "critical").splitlines()
    stacks = {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines}

    assert sum(stacks.values()) == pytest.approx(elapsed_ns / 1000, abs=len(lines))
    assert sum(us for stack, us in stacks.items() if ";produce;" in stack) > 150_000
    assert not any("dawdle" in stack for stack in stacks)


def test_a_window_follows_a_join_that_has_not_ended(start):
    target = start(HANDOFF, "endless join", env=preloaded(), stdout=subprocess.PIPE)
    target.stdout.readline()
    window = report("-p", target.pid, "--duration", "500ms")
    assert time_in(window, "produce") > window["totals"]["elapsed_ns"] / 2


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_released_profile_has_a_path_that_adds_up(version):
    path = SOURCE / f"tests/proof/golden/segment-{version}-profile-{version}/profile.rprof"
    profile = json.loads(read(path, "--format", "json"))
    times = [row["time_ns"] for row in profile["critical_path"]]
    assert sum(times) == profile["totals"]["elapsed_ns"] > 0
    if version == "1.0":
        assert {row["link"] for row in profile["critical_path"]} == {"none"}


@pytest.mark.parametrize("wait", ["threading.Event().wait(0.4)",
                                  "select.select([os.pipe()[0], os.pipe()[0]], [], [], 0.4)"])
def test_a_wait_that_timed_out_says_so(wait):
    profile = report(PYTHON, "-c", f"import os, select, threading; {wait}")
    assert any(line["text"].endswith("; the wait timed out") for line in profile["verdict"])


def test_generated_code_is_charged_to_the_line_that_called_it(tmp_path):
    script = tmp_path / "app.py"
    script.write_text("import time\n"
                      "for name in '<string>', '<made by a library>':\n"
                      "    exec(compile('def nap(): time.sleep(0.2)', name, 'exec'))\n"
                      "    nap()\n")
    sleeps = [row for row in report(PYTHON, script)["critical_path"] if row["cause"] == "sleep"]
    assert [(row["source"], row["line"]) for row in sleeps] == [(str(script), 4)]


def test_a_shells_unlike_subshells_have_no_straggler():
    profile = report("sh", "-c", "(sleep 0.1; :) & (sleep 0.1; :) & (sleep 0.9; :) & wait")
    assert "straggler" not in [finding["id"] for finding in profile["findings"]]
