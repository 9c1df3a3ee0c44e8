"""Time in OpenMP's barriers and locks, with the stripped runtimes of GCC and LLVM."""
import os

import pytest
from harness import need, report
from sampled import assert_accounted_for
from waiting import about, line_of, longest, place, waits_in

SPINNING = {"OMP_WAIT_POLICY": "active", "GOMP_SPINCOUNT": "infinite"}
SLEEPING = {"OMP_WAIT_POLICY": "passive"}


def team(compiled, compiler, mode, policy):
    return report(compiled(need(compiler), "team.c", "-fopenmp"), mode,
                  env={**os.environ, **policy})


@pytest.mark.parametrize("mode, cause, name", [("barrier", "thread", "OpenMP barrier"),
                                               ("end", "thread", "OpenMP barrier"),
                                               ("critical", "lock", "OpenMP critical")])
@pytest.mark.parametrize("compiler, policy", [("gcc", SPINNING), ("clang", SPINNING),
                                              ("gcc", SLEEPING), ("clang", SLEEPING)])
def test_a_wait_is_on_the_programs_line(compiled, compiler, policy, mode, cause, name):
    profile = team(compiled, compiler, mode, policy)
    wait = longest(waits_in(profile, cause, name))
    assert wait["time_ns"] == about(int(profile.result.stdout))
    source, line = line_of("team.c", mode)
    # GCC gives the call that starts a region to the statement before it.
    assert place(wait) == (source, line - (compiler == "gcc" and mode == "end"))
    assert profile.function("compute")["total_computing_ns"] == about(400e6)
    assert_accounted_for(profile, unknown=0.2)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_tasks_that_run_in_a_barrier_are_work(compiled, compiler):
    task = team(compiled, compiler, "tasks", SPINNING).function("task")
    assert task["total_computing_ns"] == task["total_cpu_ns"] == about(400e6)


def test_a_thread_that_spins_while_the_others_sleep_is_no_straggler(compiled):
    assert "straggler" not in team(compiled, "clang", "early", SPINNING).ids("findings")
