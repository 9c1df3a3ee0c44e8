"""However a program is restricted, it runs as it does bare, and is measured or has a gap."""
import os
import re

import pytest

from harness import AGENT, AIS_STATS, PYTHON, SOURCE, built, need, run
from trees import HELLO, SPAWNER, outcome, same_as_bare, saved_report, written

SANDBOXES = built("lifecycle/sandboxes")
LIST = (SOURCE / "include_internal/rprof/system_calls.h").read_text()
NEEDED, OPTIONAL = (set(re.findall(r"SYS_(\w+)", table))
                    for table in re.findall(r"_calls\[\] = \{(.*?)\}", LIST, re.S))
# The agent makes these in place of a libc function that would have made them.
FOR_THE_PROGRAM = {"close_range", "execveat", "kill", "wait4"}
# It gets these by way of libc.
THROUGH_LIBC = {"getcpu", "rt_sigreturn"}


def number_of(call):
    return run("gcc", "-E", "-P", "-", input=f"#include <sys/syscall.h>\nSYS_{call}", text=True,
               check=True).stdout.split()[-1]


def test_the_list_has_the_calls_in_the_source():
    """Every file counts, whichever build option it is for."""
    files = [*SOURCE.glob("agent/**/*.[ch]"), *SOURCE.glob("include_internal/**/*.h")]
    made = {call for file in files
            for call in re.findall(r"\b(?:kernel|call)\(\s*SYS_(\w+)", file.read_text())}
    assert made - FOR_THE_PROGRAM == (NEEDED | OPTIONAL) - THROUGH_LIBC


@pytest.mark.parametrize("settings", [
    [], ["AIS_STATS_INTERVAL=3ms", "AIS_STATS_DEEP=1", "AIS_STATS_MAX_SIZE=64k"],
    ["AIS_STATS_METHOD=cycles", "AIS_STATS_KEEP=1", "AIS_STATS_CHILDREN=0"]], ids=" ".join)
def test_the_list_has_the_calls_that_a_tracer_sees(settings):
    script = ("import os, subprocess, threading, time\n"
              "def work(): open('/etc/passwd').read(); time.sleep(0.01); sum(range(500000))\n"
              "thread = threading.Thread(target=work); thread.start(); thread.join()\n"
              "subprocess.run(['/bin/ls', '/']); os.system('exec /bin/true')")

    def traced(*variables):
        run(need("strace"), "-f", "-o", "trace", "env", *variables, PYTHON, "-S", "-c", script,
            check=True)
        with open("trace") as trace:
            return set(re.findall(r"^\d+ +(\w+)\(", trace.read(), re.M))

    added = traced(f"LD_PRELOAD={AGENT}", *settings) - traced()
    assert "timer_create" in added and added <= NEEDED | OPTIONAL


def stands_down(*arguments):
    profile = same_as_bare(SANDBOXES, *arguments)
    if profile.result.returncode == 77:
        pytest.skip("this kernel or processor has no such restriction")
    assert profile.result.returncode == 0
    assert written(profile, "output") >= 500 and "sandboxed" in profile.ids("gaps")


@pytest.mark.parametrize("verdict", ["eperm", "trap", "kill"])
@pytest.mark.parametrize("mode", ["allow-list", "all-threads"])
def test_an_allow_list(mode, verdict):
    stands_down(mode, verdict)


def test_no_tick_reaches_the_programs_handlers_afterwards():
    stands_down("all-threads", "kill", "handlers")


@pytest.mark.parametrize("way", [[], ["by-number"]], ids=["by-name", "by-number"])
@pytest.mark.parametrize("thing", ["counter", "calls", "cpuid"])
def test_a_forbidden_instruction(thing, way):
    stands_down("forbid", thing, *way)


def test_a_filter_between_vfork_and_exec():
    stands_down("deny-after-vfork", "kill", number_of("sigaltstack"), HELLO)


def test_libseccomp():
    script = ("import ctypes; s = ctypes.CDLL('libseccomp.so.2')\n"
              "s.seccomp_init.restype = ctypes.c_void_p\n"
              "rules = ctypes.c_void_p(s.seccomp_init(0x7fff0000))\n"
              "s.seccomp_rule_add(rules, 0, s.seccomp_syscall_resolve_name(b'rt_sigreturn'), 0)\n"
              "print(s.seccomp_load(rules), sum(range(3000000)))")
    profile = same_as_bare(PYTHON, "-c", script)
    assert profile.result.stdout.startswith(b"0 ") and "sandboxed" in profile.ids("gaps")


def test_landlock_puts_the_agent_out_of_reach():
    profile = same_as_bare(SANDBOXES, "landlock", "/bin/echo", "hello")
    if profile.result.returncode == 77:
        pytest.skip("this kernel has no Landlock")
    assert str(AGENT).startswith(("/usr", "/lib")) or "agent-unreachable" in profile.ids("gaps")


@pytest.mark.parametrize("call", sorted(OPTIONAL))
def test_an_optional_call_is_done_without_here_and_in_children(call):
    settings = dict(os.environ, AIS_STATS_INTERVAL="500us")
    profile = same_as_bare(SANDBOXES, "deny", "kill", number_of(call), SANDBOXES, "deny", "kill",
                           number_of("reboot"), env=settings)
    assert written(profile, "output") == 1020 and "sandboxed" not in profile.ids("gaps")


def inheriting(verdict, call, *command):
    """The report of a launcher that starts under a filter, having checked that nothing shows."""
    confined = SANDBOXES, "deny", verdict, number_of(call)
    measured = run(*confined, AIS_STATS, "-o", "report.json", "--interval", "500us", *command)
    assert outcome(measured) == outcome(run(*confined, *command)) and measured.returncode == 0
    return saved_report()


@pytest.mark.parametrize("verdict", ["eperm", "kill"])
@pytest.mark.parametrize("call", [*sorted(OPTIONAL), "pidfd_open", "openat2", "reboot",
                                  "get_mempolicy", "set_mempolicy"])
def test_an_inherited_filter_that_leaves_room(call, verdict):
    profile = inheriting(verdict, call, SPAWNER, "posix_spawn", "scrub")
    assert written(profile, "child") == 777 and "sandboxed" not in profile.ids("gaps")


@pytest.mark.parametrize("verdict", ["eperm", "trap", "kill"])
@pytest.mark.parametrize("call", ["rt_sigreturn", "sigaltstack", "timer_settime"])
def test_an_inherited_filter_that_leaves_none(call, verdict):
    profile = inheriting(verdict, call, SANDBOXES, "deny", "kill", number_of("reboot"))
    assert "sandboxed" in profile.ids("gaps")


# As in Docker's default profile: an allow-list, with EPERM for the rest, and rules on arguments.
CONTAINER = """
import ctypes, os, sys
s = ctypes.CDLL("libseccomp.so.2")
s.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(s.seccomp_init(0x50001))
left_out = [s.seccomp_syscall_resolve_name(name.encode()) for name in '''
    perf_event_open process_vm_readv ptrace io_uring_setup get_mempolicy set_mempolicy mbind
    move_pages bpf kcmp mount unshare setns clone'''.split()]
for number in set(range(440)) - set(left_out):
    s.seccomp_rule_add(rules, 0x7fff0000, number, 0)
no_namespaces = (ctypes.c_uint64 * 3)(7 << 32, 0x7e020000, 0)
s.seccomp_rule_add_array(rules, 0x7fff0000, left_out[-1], 1, no_namespaces)
assert s.seccomp_load(rules) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_a_containers_filter_is_measured_from_inside_and_outside():
    contained, work = (PYTHON, "-c", CONTAINER), (SPAWNER, "posix_spawn", "scrub")
    run(*contained, AIS_STATS, "-o", "report.json", *work, check=True)
    for profile in saved_report(), same_as_bare(*contained, *work):
        assert written(profile, "child") == 777 and "sandboxed" not in profile.ids("gaps")
