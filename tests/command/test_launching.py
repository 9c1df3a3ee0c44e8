"""The launcher stands in for the program: its status, its signals, its terminal and its tree."""
import fcntl
import os
import pty
import resource
import signal
import termios
import time
from pathlib import Path

import pytest
from acting import (ACTOR, PIPES, as_nobody, as_root, assert_refused, children, ends, gap, load,
                    proceed, ready, state, witnesses)
from harness import AIS_STATS, PYTHON, built, need, report, run, wait_until


def launched(start, *steps, options=(), **more):
    launcher = start(AIS_STATS, "-o", "out.json", *options, ACTOR, *steps, **{**PIPES, **more})
    return launcher, ready(launcher)


@pytest.mark.parametrize("steps, status, end", [
    ([], 0, ("exited", 0, None)),
    (["exit", 7], 7, ("exited", 7, None)),
    (["raise", int(signal.SIGABRT)], 134, ("killed", None, 6)),
    (["raise", int(signal.SIGKILL)], 137, ("killed", None, 9)),
])
def test_the_status_is_the_programs_and_the_report_still_comes(steps, status, end, segments):
    result = report(ACTOR, "write", "data", 1000, *steps, status=status)
    assert ends(result) == [end]
    assert result.file(Path("data").resolve())["write"]["bytes"] == 1000
    assert not list(segments.iterdir())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_to_the_launcher_reaches_the_program(number, start):
    launcher, _ = launched(start, "ready", "wait",
                           preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    launcher.send_signal(number)
    assert launcher.wait(30) == 128 + number
    assert ends(load("out.json")) == [("killed", None, number)]


@pytest.fixture
def terminal():
    """The keyboard of a new terminal, and the Popen options that put a job in its foreground."""
    master, slave = pty.openpty()

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(slave, termios.TIOCSCTTY, 0)

    yield master, {"start_new_session": True, "preexec_fn": take_terminal}
    os.close(master)
    os.close(slave)


def test_ctrl_c_arrives_once(start, terminal):
    keyboard, options = terminal
    launcher, _ = launched(start, "catch", 2, "catch", 10, "ready", "wait", **options)
    os.write(keyboard, b"\x03")
    assert launcher.stdout.readline() == b"sig02\n"
    launcher.send_signal(signal.SIGUSR1)  # passed on after any second SIGINT would have been
    assert launcher.stdout.readline() == b"sig10\n"
    assert launcher.communicate(b".", timeout=30) == (b"", b"")
    assert ends(load("out.json")) == [("exited", 0, None)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGRTMIN + 1])
def test_a_signal_arrives_once_whether_sent_to_the_group_or_the_launcher(number, start):
    last = signal.SIGRTMIN + 2  # passed on after any second copy would have been
    launcher, _ = launched(start, "catch", int(number), "catch", last, "ready", "wait",
                           process_group=0)
    wait_until(lambda: witnesses(launcher.pid))
    for send in [os.killpg, os.kill, os.killpg, os.killpg, os.kill]:
        for how, sent in (send, number), (os.kill, last):
            how(launcher.pid, sent)
            assert launcher.stdout.readline() == b"sig%02d\n" % sent
    [witness] = witnesses(launcher.pid)
    assert b"ais-stats" not in Path(f"/proc/{witness}/cmdline").read_bytes()
    assert launcher.communicate(b".", timeout=30) == (b"", b"")
    assert not Path(f"/proc/{witness}").exists()


def test_a_program_that_left_the_group_is_passed_the_groups_signals(start):
    launcher = start(AIS_STATS, "-o", "out.json", "setsid", ACTOR, "ready", "wait", **PIPES,
                     process_group=0)
    ready(launcher)
    os.killpg(launcher.pid, signal.SIGTERM)
    assert launcher.wait(30) == 128 + signal.SIGTERM


def test_the_job_stops_and_continues_as_one(start):
    launcher, program = launched(start, "ready", "wait", "exit", 3, process_group=0)
    for _ in range(2):
        os.killpg(launcher.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(launcher.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        assert state(program) == "T"
        os.killpg(launcher.pid, signal.SIGCONT)
        wait_until(lambda: state(program) == state(launcher.pid) == "S")
    proceed(launcher)
    assert launcher.wait(30) == 3


def test_a_shell_that_suspends_itself_gives_the_terminal_back(start, terminal):
    keyboard, options = terminal
    Path("inner").write_text("suspend -f; read word; echo $word > heard; exit 3\n")
    script = f"{AIS_STATS} -o out.json bash --norc -i inner; echo back > outer; fg"
    shell = start("sh", "-c", 'exec bash --norc -ic "$0" <>/dev/tty >&0 2>&0', script, **options)
    wait_until(Path("outer").exists)
    os.write(keyboard, b"hello\n")
    assert shell.wait(30) == 3 and Path("heard").read_text() == "hello\n"


def test_a_continue_on_the_heels_of_a_stop_strands_nobody(start):
    launcher, program = launched(start, "ready", "wait", process_group=0)
    for _ in range(100):
        os.killpg(launcher.pid, signal.SIGTSTP)
        while state(program) != "T":
            os.sched_yield()
        os.killpg(launcher.pid, signal.SIGCONT)
        wait_until(lambda: state(program) == state(launcher.pid) == "S")


def test_a_program_that_handles_ctrl_z_keeps_its_launcher_running(start):
    launcher, _ = launched(start, "catch", 20, "ready", "wait", process_group=0)
    launcher.send_signal(signal.SIGTSTP)
    assert launcher.stdout.readline() == b"sig20\n"
    proceed(launcher)
    assert launcher.wait(30) == 0


def test_a_ctrl_z_that_the_program_shrugged_off_is_forgotten(start):
    launcher, program = launched(start, "catch", 20, "ready", "wait", process_group=0)
    launcher.send_signal(signal.SIGTSTP)
    assert launcher.stdout.readline() == b"sig20\n"
    time.sleep(2)
    os.kill(program, signal.SIGSTOP)
    wait_until(lambda: state(program) == "T")
    time.sleep(0.5)
    os.kill(program, signal.SIGCONT)
    proceed(launcher)
    assert launcher.wait(30) == 0


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGTSTP])
def test_stopping_the_program_alone_does_not_strand_the_launcher(number, start):
    launcher, program = launched(start, "ready", "wait", process_group=0)
    os.kill(program, number)
    wait_until(lambda: state(program) == "T")
    os.kill(program, signal.SIGCONT)
    proceed(launcher)
    assert launcher.wait(30) == 0


def test_the_program_inherits_what_it_would_have():
    def arrange():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 400))

    for command in (["grep", "-E", "^Sig(Blk|Ign)|open files", "/proc/self/status",
                     "/proc/self/limits"], ["ls", "/proc/self/fd"]):
        bare = run(*command, preexec_fn=arrange).stdout
        assert report("--level", 0, *command, preexec_fn=arrange).result.stdout == bare


def test_options_end_at_the_program():
    assert report("echo", "-o", "--read", "--").result.stdout == b"-o --read --\n"
    assert report("--", "echo", "hi").result.stdout == b"hi\n"


def test_a_script_without_an_interpreter_line_goes_to_the_shell():
    Path("script").write_text("echo $1; exit 4\n")
    Path("script").chmod(0o755)
    assert report("./script", "word", status=4).result.stdout == b"word\n"


@pytest.mark.parametrize("program, status, words", [
    ("no-such-program", 127, "$PATH"),
    ("./missing", 127, "./missing"),
    ("./plain", 126, "Permission denied"),
    ("/tmp", 126, "Is a directory"),
    ("./orphan", 127, "interpreter"),
])
def test_a_program_that_cannot_run(program, status, words, segments):
    Path("plain").touch()
    Path("orphan").write_text("#!/no/such/shell\n")
    Path("orphan").chmod(0o755)
    assert_refused(run(AIS_STATS, "-o", "out.json", program), words, status)
    assert not Path("out.json").exists() and not list(segments.iterdir())


def test_each_childs_end_is_known_from_its_parent():
    result = report(ACTOR, "fork", "exit", 5, "end", "reap", "fork", "raise", 9, "end", "reap")
    assert ends(result) == [("exited", 0, None), ("exited", 5, None), ("killed", None, 9)]
    assert {row["ppid"] for row in result["processes"][1:]} == {result["processes"][0]["pid"]}


def test_survivors_are_named_and_left_alone(start, segments):
    launcher, survivor = launched(start, "fork", "ready", "wait", "write", "late", 5, "end", "spin",
                                  1, "fork", "end", "reap")
    assert launcher.wait(30) == 0
    result = load("out.json")
    assert str(survivor) in gap(result, "survivors") and "--wait-all" in gap(result, "survivors")
    proceed(launcher)
    wait_until(lambda: Path("late").exists() and not list(segments.iterdir()))


@pytest.mark.parametrize("script", ["exec 3<&0; cat <&3 &", "exec 3<&0; (cat <&3 &)"])
def test_a_survivor_that_has_not_run_yet_is_named(script, start):
    one_cpu = {min(os.sched_getaffinity(0))}
    for _ in range(10):
        launcher = start(AIS_STATS, "-o", "out.json", "sh", "-c", script, **PIPES,
                         preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
        assert launcher.wait(30) == 0
        launcher.communicate(timeout=30)
        assert load("out.json").ids("gaps") - {"outside-view"} == {"survivors"}


@pytest.mark.parametrize("actor", ["actor", "actor-static"])
def test_wait_all_waits_for_them(actor, start):
    launcher = start(AIS_STATS, "-o", "out.json", "--wait-all", built(f"command/{actor}"), "fork",
                     "ready", "wait", "write", "late", 5, "raise", 9, "end", "exit", 3, **PIPES)
    survivor = ready(launcher)
    wait_until(lambda: children(launcher.pid) == [survivor])
    assert launcher.poll() is None
    proceed(launcher)
    assert launcher.wait(30) == 3
    assert Path("late").exists() and "survivors" not in load("out.json").ids("gaps")
    if actor == "actor":
        assert ends(load("out.json")) == [("exited", 3, None), ("killed", None, 9)]


def test_a_signal_ends_the_wait_for_survivors(start):
    launcher, survivor = launched(start, "fork", "ready", "wait", "end", options=["--wait-all"])
    wait_until(lambda: children(launcher.pid) == [survivor])
    launcher.terminate()
    assert launcher.wait(30) == 0
    assert str(survivor) in gap(load("out.json"), "survivors")


def test_a_static_program_is_named_and_timed():
    result = report(built("command/actor-static"), "spin", 50, "touch", 64, "exit", 2, status=2)
    assert "actor-static" in gap(result, "static-binary")
    assert ends(result) == [("exited", 2, None)] and result["totals"]["cpu_ns"] >= 50e6


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_static_child_has_one_row(shell):
    result = report(shell, "-c", f"{built('command/actor-static')} exit 6; exit 0")
    assert ends(result) == [("exited", 0, None), ("exited", 6, None)]
    assert "actor-static" in gap(result, "static-binary") and "no-agent" not in result.ids("gaps")


def test_a_killed_program_keeps_its_cpu_time_and_peak():
    """Even where the launcher itself has inherited a greater peak."""
    result = report("--interval", "off", ACTOR, "spin", 80, "touch", 64, "raise", 9, status=137,
                    preexec_fn=lambda: b"x" * (96 << 20))
    assert result["totals"]["cpu_ns"] >= 80e6
    assert result["processes"][0]["usage"]["peak_resident_bytes"] >= 64 << 20


def test_a_killed_child_keeps_the_cpu_time_of_its_last_sample():
    result = report(ACTOR, *["fork", "spin", 150, "raise", 9, "end", "reap"] * 3)
    for child in result["processes"][1:]:
        assert child["usage"]["user_ns"] + child["usage"]["system_ns"] >= child["sampled_cpu_ns"]


def test_one_thread_has_no_more_cpu_time_than_elapsed_time():
    # The agent and the reader may split so short a time differently, between user and system.
    for _ in range(50):
        totals = report("true")["totals"]
        assert totals["cpu_ns"] <= totals["elapsed_ns"]


def test_sampling_a_gpu_that_is_not_used_is_remarked_on():
    assert b"used no GPU" in report("--gpu-sampling", "true").result.stderr


def test_the_timeline_goes_on_while_the_program_is_idle():
    points = report("sleep", 3)["timeline"]
    assert len(points) >= 4 and all(point["usage"]["resident_bytes"] for point in points[:-1])
    for name in "user_ns", "system_ns", "minor_faults":
        counts = [point["usage"][name] for point in points]
        assert counts == sorted(counts)


@pytest.mark.parametrize("tool", ["memcheck", "helgrind"])
def test_valgrind_finds_no_error_of_the_agents(tool):
    valgrind = need("valgrind"), "-q", "--error-exitcode=1", f"--tool={tool}"
    result = report(*valgrind, ACTOR, "write", "a", 1, "spin", 9)
    assert result.result.stderr == b"" and tool in gap(result, "static-binary")


def test_without_a_directory_the_program_runs_and_the_report_says_why():
    result = report("--dir", "/no/such/place", ACTOR, "exit", 3, status=3)
    assert "/no/such/place" in gap(result, "no-segment") and "no-agent" not in result.ids("gaps")


def test_the_remedy_for_a_missing_segment_fits_its_cause():
    result = report("sh", "-c", f"ulimit -f 0; {ACTOR}; :")
    assert "raise ulimit -f" in gap(result, "no-segment")


def test_a_launcher_with_16_descriptors_still_measures():
    result = report(ACTOR, "fork", "write", "a", 5, "end", "reap", "write", "a", 2,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)))
    assert result["totals"]["write"]["bytes"] == 7 and "reader-limit" not in result.ids("gaps")


def test_past_the_limit_ended_processes_share_rows_and_totals_stay_exact():
    loop = f"for i in $(seq 60); do {ACTOR} write data 100; done"
    result = report("--max-ended", 10, "sh", "-c", loop)
    assert result.file(Path("data").resolve())["write"]["bytes"] == 6000
    assert sum(row["write"]["bytes"] for row in result["processes"]) == 6000
    assert len(result["processes"]) == 12 and "many-processes" in result.ids("gaps")


def test_a_large_child_that_ends_with_the_program_is_counted_once_and_removed(segments):
    script = "import os\nfor n in range(40000): os.path.exists(f'missing-{n}')"
    result = report("sh", "-c", f'{ACTOR} write a 5; {PYTHON} -c "{script}"; :')
    assert ends(result) == [("exited", 0, None)] * 3 and not list(segments.iterdir())
    rows = [row for row in result["files"] if "/missing-" in row["path"]]
    assert len(rows) == 40000 and {row["metadata"]["stat"]["ops"] for row in rows} == {1}


def test_launches_side_by_side_keep_apart(start, segments):
    launchers = [start(AIS_STATS, "-o", f"{size}.json", ACTOR, "fork", "write", size, size, "end",
                       "reap", "ready", "wait", **PIPES) for size in (100, 200, 300)]
    for launcher in launchers:
        ready(launcher)
    for launcher, size in zip(launchers, (100, 200, 300)):
        launcher.communicate(b".", timeout=30)
        assert load(f"{size}.json")["totals"]["write"]["bytes"] == size
    assert not list(segments.iterdir())


def test_keep_leaves_segments_that_read_the_same(segments):
    first = report("--keep", ACTOR, "write", "a", 10, "fork", "write", "b", 20, "raise", 9, "end",
                   "reap")
    again = report("--read", *sorted(segments.iterdir(), reverse=True))
    assert ends(again) == ends(first) == [("exited", 0, None), ("killed", None, 9)]
    assert again["totals"]["write"] == first["totals"]["write"]
    assert len(list(segments.iterdir())) == 2


def test_duration_reports_the_beginning_of_a_launch(start):
    launcher, _ = launched(start, "write", "a", 10, "ready", "wait", "write", "a", 5, "exit", 3,
                           options=["--duration", "1.5s"])
    wait_until(Path("out.json").exists)
    proceed(launcher)
    assert launcher.wait(30) == 3
    assert load("out.json")["totals"]["write"]["bytes"] == 10


def test_the_agent_is_found_though_its_path_has_a_space(shared):
    os.mkdir("my tools")
    for folder in "ais-stats", "libstats", "agent":
        os.rename(folder, f"my tools/{folder}")
    result = run("my tools/ais-stats/ais-stats", "-o", "out.json", "env", "-i", ACTOR, "write", "a",
                 9)
    assert (result.returncode, result.stderr) == (0, b"")
    assert load("out.json")["totals"]["write"]["bytes"] == 9
    for link in Path(f"/tmp/ais-stats-{os.geteuid()}").iterdir():
        if link.resolve() == shared / "my tools/agent":
            link.unlink()


@pytest.mark.parametrize("spawn", ["os.posix_spawn(command[0], command, os.environ)",
                                   "os.fork() or os.execv(command[0], command)"])
def test_children_killed_as_they_start_leave_no_file_and_no_gap(spawn, segments):
    storm = f"""
import os, time
command = ["{ACTOR}", "write", "data", "1", "spin", "9999"]
for delay in range(200):
    child = {spawn}
    time.sleep(delay / 1e5)
    os.kill(child, 9)
    os.waitpid(child, 0)
"""
    result = report(PYTHON, "-c", storm)
    assert ends(result)[1:] == [("killed", None, 9)] * 200
    assert "no-agent" not in result.ids("gaps") and not list(segments.iterdir())


def test_children_killed_as_they_start_have_rows_though_nobody_reaps_them(segments):
    storm = f"""
import os, time
for delay in range(20):
    child = os.posix_spawn("{ACTOR}", ["actor", "spin", "9999"], os.environ)
    end = time.monotonic() + delay * 3e-5
    while time.monotonic() < end:
        pass
    os.kill(child, 9)
os._exit(0)
"""
    for _ in range(5):
        result = report(PYTHON, "-S", "-c", storm)
        assert len(result["processes"]) == 21 and "no-agent" not in result.ids("gaps")
    assert not list(segments.iterdir())


@as_root
def test_a_program_that_silently_loses_its_agent_is_a_gap(shared, segments):
    segments.chmod(0o755)
    run("ais-stats/ais-stats", "-o", "out.json", "sh", "-c", f"{' '.join(as_nobody())} true; :")
    assert "setpriv" in gap(load("out.json"), "no-agent")


@as_root
def test_a_fork_that_cannot_reach_the_directory_is_a_row_and_a_gap():
    jailed = "import os; os.chroot('.'); os.wait() if os.fork() else os._exit(4)"
    result = report(PYTHON, "-S", "-c", jailed)
    assert ends(result) == [("exited", 0, None), ("exited", 4, None)]
    assert "python" in gap(result, "unseen-fork")


def test_a_nested_launch_has_no_gap_of_its_own_making():
    outer = report(AIS_STATS, "-o", "inner.json", ACTOR, "write", "a", 5)
    assert ends(outer) == [("exited", 0, None)] * 3  # the launcher, its witness and the program
    assert not outer.ids("gaps") & {"no-agent", "end-unknown", "survivors", "mapped-file"}


def test_more_processes_than_descriptors(start, segments):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    steps = ["fork", "write", "a", 1, "ready", "wait", "end"] * 100 + ["reap"] * 100
    launcher, _ = launched(start, *steps, preexec_fn=few_descriptors)
    for _ in range(99):
        ready(launcher)
    [program] = children(launcher.pid)
    assert "reader-limit" in report("-p", program, "-i", preexec_fn=few_descriptors).ids("gaps")
    launcher.communicate(timeout=60)
    assert load("out.json")["totals"]["write"]["bytes"] == 100
    assert "reader-limit" not in load("out.json").ids("gaps") and not list(segments.iterdir())
