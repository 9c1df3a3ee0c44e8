"""The program must not notice the agent."""
import ctypes.util
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import AGENT, SOURCE, built, need, preloaded, report, run
from trees import (CONFINE, FAMILY, GUEST, HELLO, SPAWNER, copy_of_agent, names, needs_root,
                   outcome, same_as_bare, written)


def compiled(compiler, *options, source=SOURCE / "tests/lifecycle/hello.c"):
    program = os.path.abspath("program")
    if run(need(compiler), "-D_GNU_SOURCE", *options, source, "-lm", "-o", program).returncode:
        pytest.skip(f"{compiler} {' '.join(options)} does not work here")
    return program


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc_minimal", "greedy"])
@pytest.mark.parametrize("position", ["before", "after"])
def test_an_allocator_that_does_io_under_its_lock(allocator, position, segments):
    library = (built("lifecycle/libgreedy_malloc.so") if allocator == "greedy" else
               ctypes.util.find_library(allocator) or pytest.skip(f"{allocator} is not installed"))
    both = f"{library}:{AGENT}" if position == "before" else f"{AGENT}:{library}"
    settings = preloaded(LD_PRELOAD=both, AIS_STATS_KEEP="1")
    for command in (SPAWNER, "popen"), (FAMILY, "many-threads", 20):
        result = run(*command, env=settings)
        assert (result.returncode, result.stderr) == (0, b"")
    profile = report("--read", *segments.iterdir())
    assert (written(profile, "child"), written(profile, "threads")) == (777, 20)


def test_io_in_constructors_and_destructors_is_counted():
    profile = same_as_bare(built("lifecycle/hello-early"))
    assert [written(profile, name) for name in ("early", "hello", "late")] == [300, 500, 30]


def test_an_exit_from_a_constructor_leaves_nothing(segments):
    result = run(built("lifecycle/hello-early"), env=preloaded(EXIT_EARLY="1"))
    assert (result.returncode, names(segments)) == (9, [])


def test_siblings_load_through_origin():
    assert same_as_bare(GUEST, "sibling").result.stdout == b"11\n"


def test_no_descriptor_or_thread_is_the_agents():
    profile = same_as_bare(GUEST, "descriptors")
    assert profile.result.returncode == 0 and profile.result.stdout.startswith(b"first 3\n")
    assert written(profile, "after") == 500


def test_beside_another_thread_the_timeline_takes_no_descriptor_and_still_has_memory():
    profile = same_as_bare(GUEST, "second-thread")
    resident = [point["usage"]["resident_bytes"] or 0 for point in profile["timeline"]]
    assert sum(64 << 20 <= each < 80 << 20 for each in resident) >= 3

    run(need("strace"), "-ff", "-o", "trace", "-e", "trace=openat,exit", "-e", "signal=none",
        "-E", f"LD_PRELOAD={AGENT}", GUEST, "second-thread", check=True)
    second, = [text for text in map(Path.read_text, Path().glob("trace.*")) if "exit(0)" in text]
    # That one is read under a loan, which holds the program's own opens back.
    assert set(re.findall(r'"(.*?)"', second)) <= {"/proc/thread-self/schedstat"}


def test_execs_fail_as_they_would_and_measuring_goes_on():
    profile = same_as_bare(GUEST, "failing-execs")
    assert written(profile, "after") == 500
    assert "failing-execs" in profile["processes"][0]["command"]


def test_system_treats_signals_and_cancellation_as_libc_does():
    assert same_as_bare(GUEST, "shell").result.stdout == b"1 0x500 0x2\n0x600\n-1 1 0\n"


@pytest.mark.parametrize("mask", ["blocked", "open"])
def test_no_signal_state_leaks_into_a_new_image(mask):
    static = compiled("gcc", "-static", source=SOURCE / "tests/lifecycle/guest.c")
    assert b"SigPnd" in same_as_bare(GUEST, "burn-then-exec", mask, static, "signals").result.stdout


@pytest.mark.parametrize("compiler, sanitizer", [
    ("gcc", "address"), ("gcc", "thread"), ("gcc", "undefined"), ("clang", "address")])
def test_sanitized_programs_are_measured(compiler, sanitizer):
    program = compiled(compiler, f"-fsanitize={sanitizer}")
    if run(program).returncode != 0:
        pytest.skip("this sanitizer does not work on this kernel")
    assert written(same_as_bare(program), "hello") == 500


def test_a_sanitized_program_with_options_of_its_own():
    with open("options.c", "w") as source:
        source.write('const char *__asan_default_options(void) { return "detect_leaks=0"; }')
    program = compiled("gcc", "-fsanitize=address", "options.c")
    assert written(same_as_bare(program), "hello") == 500


def go_program():
    with open("hello.go", "w") as source:
        source.write('package main\nfunc main() { println("hello") }\n')
    run(need("go"), "build", "-o", "program", "hello.go", check=True, timeout=600)
    return os.path.abspath("program")


def script_of_static_program():
    with open("script", "w") as script:
        script.write(f"#! {compiled('gcc', '-static')} argument\n")
    os.chmod("script", 0o755)
    return os.path.abspath("script")


def setuid_program():
    if os.geteuid() != 0:
        pytest.skip("needs root")
    program = shutil.copy("/bin/echo", os.path.abspath("program"))
    os.chown(program, 65534, 65534)
    os.chmod(program, 0o4755)
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    return program


UNMEASURABLE = {
    "static": ("static-binary", lambda: compiled("gcc", "-static")),
    "static-pie": ("static-binary", lambda: compiled("gcc", "-static-pie")),
    "script": ("static-binary", script_of_static_program),
    "go": ("static-binary", go_program),
    "32-bit": ("foreign-program", lambda: compiled("gcc", "-m32")),
    "musl": ("other-libc", lambda: compiled("musl-gcc")),
    "setuid": ("privileged-program", setuid_program),
}


@pytest.mark.parametrize("kind", UNMEASURABLE)
def test_a_program_that_cannot_take_the_agent_runs_and_is_named(kind, segments):
    gap, make = UNMEASURABLE[kind]
    program = make()
    try:
        run(program)
    except OSError:
        pytest.skip("this kernel cannot run it")
    for command in [program], ["env", program], ["sh", "-c", f"{program}; :"], \
            ["bash", "-c", f"{program}; :"]:
        assert gap in same_as_bare(*command).ids("gaps"), command
    assert outcome(run("env", program, env=preloaded())) == outcome(run(program))
    assert names(segments) == []


def test_a_setuid_bit_that_has_no_effect_is_no_obstacle():
    profile = same_as_bare(need("setpriv"), "--no-new-privs", "sh", "-c", f"{setuid_program()}; :")
    assert "privileged-program" not in profile.ids("gaps")


def test_a_program_that_is_replaced_is_judged_again():
    script = f"cp {HELLO} same; ./same; cp {compiled('gcc', '-static')} same; ./same; :"
    assert "static-binary" in same_as_bare("sh", "-c", script).ids("gaps")


def test_ldd_does_not_list_the_agent():
    same_as_bare("sh", "-c", f"ldd {HELLO} | cut -d '(' -f 1")


def test_the_loader_run_by_name_is_not_taken_for_static():
    loader = re.search(rb"/lib[^\0]*/ld-[^\0]*", HELLO.read_bytes())[0].decode()
    profile = same_as_bare("env", "-i", loader, HELLO)
    assert written(profile, "hello") == 500 and "static-binary" not in profile.ids("gaps")


@pytest.mark.parametrize("limit, measured", [
    ("-f 200", True), ("-f 4", False), ("-v 30000", True), ("-n 5", True), ("-s 64", True)])
def test_under_a_resource_limit(limit, measured, segments):
    profile = same_as_bare("sh", "-c", f"ulimit {limit}; {HELLO}; :")
    if measured:
        assert written(profile, "hello") == 500
    else:
        assert profile["gaps"]
    assert names(segments) == []


def test_with_all_memory_locked(segments):
    assert written(same_as_bare(GUEST, "mlockall"), "after") == 500
    run(GUEST, "mlockall", env=preloaded(AIS_STATS_KEEP="1"))
    assert sum(path.stat().st_blocks for path in segments.iterdir()) * 512 <= 128 << 10


def test_with_no_descriptor_to_spare(segments):
    profile = same_as_bare(GUEST, "no-descriptors")
    assert written(profile, "after") == 500 and profile["gaps"]
    assert names(segments) == []


@needs_root
def test_after_a_chroot_the_loader_does_not_complain(tmp_path):
    root = tmp_path / "root"
    for path in ["/bin/sh", *re.findall(r"/\S+", run("ldd", "/bin/sh", text=True).stdout)]:
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    profile = same_as_bare(GUEST, "chroot", root, "/bin/sh", "-c", "echo exec")
    assert outcome(profile.result) == (0, b"system\nexec\n", b"popen\n")
    assert written(profile, "before") == 100 and "agent-unreachable" in profile.ids("gaps")


@needs_root
@pytest.mark.parametrize("reachable", [True, False])
def test_after_dropping_privileges(reachable, public, tmp_path):
    tmp_path.chmod(0o700)
    settings = preloaded(LD_PRELOAD=str(copy_of_agent(public if reachable else tmp_path)),
                         AIS_STATS_DIR=str(public), AIS_STATS_KEEP="1")
    result = run(GUEST, "drop-privileges", "/bin/sh", "-c", "echo exec; echo 123 > after",
                 env=settings, cwd=public)
    assert outcome(result) == (0, b"system\nexec\n", b"popen\n")
    profile = report("--read", *public.glob("rprof.*"))
    assert written(profile, public / "before") == 100
    if reachable:
        assert written(profile, public / "after") == 4
    else:
        assert "agent-unreachable" in profile.ids("gaps")


def test_floating_point_flags_and_traps_are_left_alone():
    profile = same_as_bare(GUEST, "floating-point", env=dict(os.environ, AIS_STATS_INTERVAL="99Hz"))
    assert profile.result.stdout == b"0\n0\n" and written(profile, "after") == 500


@pytest.mark.parametrize("command", [
    ["fcntl", GUEST, "spawn", GUEST, "sibling"],
    ["syscall", GUEST, "spawn", GUEST, "sibling"],
    ["lockf", "script", "spawn", "script"],
    ["fcntl", GUEST, "exec", GUEST, "show-lock", GUEST],
    ["fcntl", GUEST, "exec", "/usr/bin/env", GUEST, "show-lock", GUEST],
    ["fcntl", "/bin/sh", "spawn", "script"],
], ids=["fcntl", "syscall", "lockf", "exec", "second-exec", "interpreter"])
def test_a_lock_on_a_program_that_is_run_stays(command, tmp_path):
    (tmp_path / "script").write_text("#!/bin/sh\n")
    (tmp_path / "script").chmod(0o755)
    assert same_as_bare(GUEST, "lock", *command).result.stdout.endswith(b"held\n")


def test_a_locked_program_is_still_inspected():
    program = compiled("gcc", "-static")
    profile = same_as_bare(GUEST, "lock", "fcntl", program, "spawn", program)
    assert profile.result.stdout.endswith(b"held\n") and "static-binary" in profile.ids("gaps")


def test_the_agent_stands_down_for_a_strict_sandbox():
    profile = same_as_bare(GUEST, "strict-sandbox")
    if profile.result.returncode == 77:
        pytest.skip("a seccomp filter is already in force")
    assert written(profile, "after") == 500 and "sandboxed" in profile.ids("gaps")


def test_the_agent_stands_down_for_a_filter_that_would_kill_it(segments):
    command = CONFINE, "kill-getrusage", "--", SPAWNER, "fork"
    assert "sandboxed" in same_as_bare(*command).ids("gaps")
    assert (run(*command, env=preloaded()).returncode, names(segments)) == (0, [])


def test_a_filter_that_spares_the_agent_changes_nothing():
    profile = same_as_bare(CONFINE, "kill-reboot", "--", HELLO)
    assert written(profile, "hello") == 500 and "sandboxed" not in profile.ids("gaps")
