"""Every descendant is measured, once, under its own name."""
import os
import signal

import pytest

from harness import AGENT, PYTHON, need, preloaded, report, run
from trees import CONFINE, FAMILY, HELLO, SPAWNER, names, same_as_bare, written

COPIES = ["fork", "_Fork", "forkpty", "clone", "syscall-clone", "instruction-clone"]
SPAWNS = ["vfork", "clone-vfork", "clone-vm", "posix_spawn", "posix_spawnp", "system", "popen"]
EXECS = ["execve", "execv", "execvp", "execvpe", "execl", "execlp", "execle", "fexecve",
         "execveat", "syscall-execve"]


def check_parent_and_child(profile):
    parent, child = profile["processes"]
    assert (parent["write"]["bytes"], child["write"]["bytes"]) == (2000, 777)
    assert (written(profile, "parent"), written(profile, "child")) == (2000, 777)
    assert child["ppid"] == parent["pid"]
    assert (child["state"], child["exit_code"]) == ("exited", 7)


def check_one_process(profile):
    [process] = profile["processes"]
    assert (written(profile, "parent"), written(profile, "child")) == (1000, 777)
    assert process["exit_code"] == 7 and "spawner child" in process["command"]


@pytest.mark.parametrize("way", COPIES + SPAWNS)
def test_a_child_is_measured_though_the_environment_is_scrubbed(way, segments):
    check_parent_and_child(same_as_bare(SPAWNER, way, "scrub"))
    assert names(segments) == []


@pytest.mark.parametrize("way", EXECS)
def test_counts_survive_an_exec_with_a_scrubbed_environment(way, segments):
    check_one_process(same_as_bare(SPAWNER, way, "scrub"))
    assert names(segments) == []


@pytest.mark.parametrize("way", ["vfork", "posix_spawn", "system", "popen"])
def test_a_child_with_the_whole_environment_sees_no_handoff(way):
    profile = report(SPAWNER, way)
    check_parent_and_child(profile)
    assert b"AIS_STATS_RUN" in profile.result.stdout
    assert b"HANDOFF" not in profile.result.stdout


def test_an_exec_by_a_bare_instruction_adopts_the_segment(segments):
    check_one_process(report(SPAWNER, "instruction-execve", status=7))
    run(SPAWNER, "instruction-execve", env=preloaded())
    assert names(segments) == []


@pytest.mark.parametrize("way", COPIES + SPAWNS + ["execve", "daemon"])
def test_with_no_launcher_nothing_is_left(way, segments):
    run(SPAWNER, way, "scrub", env=preloaded())
    assert os.path.getsize("child") == 777
    assert names(segments) == []


@pytest.mark.parametrize("rule", ["linux-4.18", "no-wipe-on-fork"])
@pytest.mark.parametrize("way", ["fork", "instruction-clone", "vfork", "system"])
def test_on_an_old_kernel(rule, way):
    check_parent_and_child(report(CONFINE, rule, "--", SPAWNER, way))


def test_under_an_emulator_that_ignores_advice_on_forks(segments):
    """The agent is loaded into the emulated program only."""
    emulator = need(f"qemu-{os.uname().machine}")
    settings = "-E", f"LD_PRELOAD={AGENT}", "-E", "AIS_STATS_KEEP=1", "-E", "AIS_STATS_INTERVAL=1s"
    run(emulator, *settings, SPAWNER, "fork", check=True)
    check_parent_and_child(report("--read", *sorted(segments.iterdir())))


def test_a_daemon_is_followed():
    parent, child = report("--wait-all", SPAWNER, "daemon")["processes"]
    assert (parent["exit_code"], parent["write"]["bytes"]) == (0, 1000)
    assert (child["exit_code"], child["write"]["bytes"], child["ppid"]) == (7, 777, parent["pid"])


@pytest.mark.parametrize("way", ["fork", "vfork", "posix_spawn", "system", "popen"])
def test_no_children_keeps_to_one_process(way, segments):
    run(SPAWNER, way, env=preloaded(AIS_STATS_CHILDREN="0", AIS_STATS_KEEP="1"))
    [segment] = segments.iterdir()
    assert report("--read", segment)["totals"]["write"]["bytes"] == 2000


def test_no_children_still_follows_an_exec():
    check_one_process(report("--no-children", SPAWNER, "execve", status=7))


@pytest.mark.parametrize("variables", [
    [], ["LD_PRELOAD=libm.so.6"], ["LD_PRELOAD=", "A=1"], [f"V{n}={n}" for n in range(5000)],
], ids=["none", "own-preload", "empty-preload", "many"])
def test_a_new_image_sees_just_the_environment_that_it_was_given(variables):
    profile = same_as_bare("env", "-i", *variables, "/usr/bin/env", SPAWNER, "vfork")
    assert written(profile, "child") == 777


def test_main_is_given_the_same_environment_as_getenv_sees():
    same_as_bare("env", "-i", "A=1", "bash", "-c", "export")


def test_relative_paths_in_the_settings_survive_a_chdir(tmp_path):
    (tmp_path / "kept").mkdir()
    agent = os.path.relpath(preloaded()["LD_PRELOAD"])
    settings = preloaded(LD_PRELOAD=agent, AIS_STATS_DIR="kept", AIS_STATS_KEEP="1")
    result = run("sh", "-c", f"cd kept; mkdir deep; cd deep; {HELLO}; :", env=settings)
    assert result.stderr == b""
    profile = report("--read", *(tmp_path / "kept").glob("rprof.*"))
    assert written(profile, "kept/deep/hello") == 500


def test_workers_keep_their_bytes_however_they_end():
    profile = report(FAMILY, "workers")
    by_pid = {row["pid"]: row for row in profile["processes"]}
    ends = {}
    for line in profile.result.stdout.splitlines():
        number, pid = map(int, line.split())
        assert by_pid[pid]["write"]["bytes"] == number * 4096
        ends[number] = by_pid[pid]["state"], by_pid[pid]["exit_code"], by_pid[pid]["signal"]
    assert ends == {**{n: ("exited", n, None) for n in (1, 2, 3, 4)},
                    5: ("killed", None, signal.SIGTERM), 6: ("killed", None, signal.SIGKILL)}


POOL = """
import multiprocessing, os, sys
def work(n):
    with open(f"worker-{os.getpid()}", "ab") as file:
        file.write(bytes(1000 + n))
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(3) as pool:
        pool.map(work, range(30), 1)
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_that_a_pool_terminates(method, tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    profile = report(PYTHON, "-B", "pool.py", method)
    files = list(tmp_path.glob("worker-*"))
    assert sum(written(profile, path) for path in files) == sum(range(1000, 1030))
    assert {int(path.name[7:]) for path in files} <= {row["pid"] for row in profile["processes"]}


def test_a_vfork_child_that_runs_no_program_is_a_row_and_a_gap():
    profile = same_as_bare(FAMILY, "vfork-without-exec")
    parent, child = profile["processes"]
    assert (parent["write"]["bytes"], child["write"]["bytes"], child["exit_code"]) == (0, None, 3)
    assert profile.ids("gaps") == {"vfork-child"}


def test_a_vfork_child_whose_exec_fails_is_no_gap():
    script = "import subprocess\ntry: subprocess.run(['/no/such'])\nexcept OSError: pass"
    assert "vfork-child" not in report(PYTHON, "-c", script).ids("gaps")


@pytest.mark.parametrize("mode", ["killed-command", "clone3"])
def test_a_child_that_libc_hides_has_a_segment_and_its_signal(mode):
    profile = same_as_bare(FAMILY, mode)
    if profile.result.returncode == 77:
        pytest.skip("clone3 is refused here")
    _, child = profile["processes"]
    assert (child["state"], child["signal"], child["write"]["bytes"]) == ("killed", 9, 0)


def test_idle_children_inherit_no_counts():
    profile = report(FAMILY, "idle-children")
    assert [row["write"]["bytes"] for row in profile["processes"]] == [1 << 20, 0, 0, 0, 0]
    assert profile["totals"]["write"]["bytes"] == 1 << 20


@pytest.mark.parametrize("way", ["vfork", "posix_spawn"])
def test_a_childs_redirections_leave_the_parents_paths_alone(way):
    profile = report(FAMILY, "redirect", way)
    for path in "kept", "other", "later":
        assert written(profile, path) == os.path.getsize(path)


def test_a_child_on_a_new_terminal_does_not_write_to_its_parents_output():
    script = """import os
os.write(1, b"12345")
child, terminal = os.forkpty()
if child == 0:
    os._exit(os.write(1, bytes(100)))
os.wait()"""
    with open("output", "w") as output:
        assert written(report(PYTHON, "-c", script, stdout=output), "output") == 5


def available_mebibytes():
    return os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20


@pytest.mark.parametrize("mebibytes, forks", [(1, 100), (2048, 2)])
def test_fork_while_other_threads_write(mebibytes, forks):
    profile = report(FAMILY, "fork-while-busy", min(mebibytes, available_mebibytes() // 4), forks)
    assert written(profile, "children") == 10 * forks
    assert written(profile, "busy") == os.path.getsize("busy")


def test_fork_in_a_handler_that_interrupts_the_agent():
    assert written(report(FAMILY, "fork-from-handler"), "children") == 1500


def test_threads_pass_their_slots_on(segments):
    run(FAMILY, "many-threads", 2000, "pthread_exit", env=preloaded(AIS_STATS_KEEP="1"), check=True)
    [segment] = segments.iterdir()
    profile = report("--read", segment)
    assert (written(profile, "threads"), written(profile, "destructors")) == (2000, 2000)
    assert profile["processes"][0]["exit_code"] == 0
    assert segment.stat().st_blocks * 512 < 2000 * 256


@pytest.mark.parametrize("last", ["first", "other"])
def test_the_last_thread_is_measured_through_the_exit(last):
    profile = same_as_bare(FAMILY, "unflushed", last)
    assert written(profile, "late") == 5 and "segment-full" not in profile.ids("gaps")


def test_the_briefest_program_has_a_peak_memory():
    assert 0 < report("true")["processes"][0]["usage"]["peak_resident_bytes"] < 30 << 20


def test_a_small_child_does_not_take_its_parents_peak_memory():
    script = "import subprocess; big = b'x' * (300 << 20); subprocess.run(['sleep', '0.05'])"
    parent, child = [row["usage"]["peak_resident_bytes"]
                     for row in report(PYTHON, "-c", script)["processes"]]
    assert child < 30 << 20 and parent > 300 << 20
