"""A parent's wait from a vfork or a spawn until its child's exec."""
from harness import PYTHON, built, report

VFORKER = built("peers/vforker")
SPAN_NS = 200e6


def test_each_coroutine_has_its_own_stack_after_anothers_is_freed():
    profile = report(VFORKER, "coroutines")
    for task in "first_task", "second_task":
        assert profile.function(task)["total_wait_ns"] >= SPAN_NS


def test_a_handler_that_runs_as_vfork_returns_counts_once():
    profile = report(VFORKER, "handler")
    parent = max(profile["processes"], key=lambda row: row["thread_ns"])
    waited_ns = sum(row["time_ns"] for row in profile["waits"]
                    if row["cause"] in ("child", "sleep"))
    assert 2 * SPAN_NS <= waited_ns <= parent["thread_ns"]


def test_the_wait_does_not_go_on_after_the_child_has_made_the_agent_stand_down():
    profile = report(VFORKER, "sandbox")
    assert "sandboxed" in profile.ids("gaps")
    # The parent then sleeps for a second.
    assert profile["totals"]["causes"]["child_ns"] <= profile["totals"]["elapsed_ns"] - 1e9


def test_the_time_before_the_exec_is_not_the_later_waits():
    path = report(VFORKER, "slow-to-start")["critical_path"]
    assert sum(row["time_ns"] for row in path if row["object"] == "a child to start") >= SPAN_NS


def test_the_verdict_does_not_blame_what_other_children_did_meanwhile():
    profile = report(PYTHON, "-c", """if True:
        import os, signal, time
        children = [os.posix_spawnp("sleep", ["sleep", "600"], {}) for _ in range(200)]
        began = time.monotonic_ns()
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        print(time.monotonic_ns() - began)""")
    path = profile["critical_path"]
    assert any(row["object"] == "a child to start" for row in path)
    assert sum(row["time_ns"] for row in path if row["cause"] == "sleep") <= int(
        profile.result.stdout)
