"""Waits between threads, in C, C++ and Rust."""
import os
import platform
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import AGENT, PYTHON, SOURCE, built, need, preloaded, report, run, wait_until
from sampled import Samples, statistical
from waited import check_clocked, finding, is_between

HOLDING = built("locks/holding")
DELAY_NS = 60e6  # as in blocking.c
GATE, TABLE = ("lock", "mutex gate"), ("lock", "rwlock table")
CHANGED, TOKENS = ("thread", "condition changed"), ("thread", "semaphore tokens")
JOIN = "thread", "thread "
WAYS = {
    "locks": [GATE, ("lock", "mutex ledger+0x40"), *[("lock", "mutex c11_gate")] * 2, *[TABLE] * 4,
              ("lock", "once setup"), ("lock", "once c11_setup")],
    "handovers": [*[CHANGED] * 2, *[("thread", "condition c11_changed")] * 2, *[TOKENS] * 2,
                  ("thread", "barrier meeting"), ("thread", "futex word"), *[JOIN] * 3],
    "by-clock": [GATE, CHANGED, TABLE, TABLE, TOKENS, JOIN],
}


@pytest.mark.parametrize("ways", WAYS)
def test_each_wait_has_its_time_line_and_object(ways):
    if ways == "by-clock" and platform.libc_ver()[1] < "2.31":
        pytest.skip("this libc lacks some wrapped names")
    check_clocked(report(built("locks/blocking"), ways), "blocking.c", DELAY_NS, WAYS[ways])


def test_file_locks_and_system_v():
    check_clocked(report(built("locks/blocking"), "in-the-kernel"), "blocking.c", DELAY_NS,
                  [*[("lock", str(Path("locked").resolve()))] * 4,
                   *[("thread", "semaphore set ")] * 2, ("thread", "message queue ")])


def test_the_standard_library_of_cpp():
    check_clocked(report(built("locks/standard")), "standard.cpp", 100e6,
                  [("lock", "mutex (anonymous namespace)::gate"), ("lock", "rwlock "),
                   ("thread", "condition "), ("thread", "futex "), JOIN])


RUST = """
use std::sync::{mpsc, Arc, Barrier, Mutex};
use std::{fs, thread, time::{Duration, Instant}};
fn show(line: u32, start: Instant) { println!("{} {} rust", line, start.elapsed().as_nanos()) }
fn pause() {
    while !fs::read_to_string("/proc/self/stat").unwrap().contains(") S ") {
        thread::sleep(Duration::from_micros(200))
    }
    thread::sleep(Duration::from_millis(300))
}
fn main() {
    let shared = Arc::new((Mutex::new(0), Barrier::new(2)));
    let (sender, receiver) = mpsc::channel();
    let theirs = shared.clone();
    let other = thread::spawn(move || {
        { let _held = theirs.0.lock(); theirs.1.wait(); pause() }
        pause(); sender.send(1).unwrap(); pause()
    });
    shared.1.wait();
    let start = Instant::now(); drop(shared.0.lock()); show(line!(), start);
    let start = Instant::now(); receiver.recv().unwrap(); show(line!(), start);
    let start = Instant::now(); other.join().unwrap(); show(line!(), start);
}
"""


def test_rust():
    Path("waits.rs").write_text(RUST)
    if run(need("rustc"), "-g", "waits.rs").returncode != 0:
        pytest.skip("rustc cannot compile here")
    check_clocked(report("./waits"), "waits.rs", 300e6,
                  [("thread", "futex "), ("thread", "futex "), JOIN])


def test_every_kind_of_lock_behaves_as_bare():
    bare = run(built("locks/semantics"), check=True).stdout
    profile = report(built("locks/semantics"))
    assert bare.startswith(b"abcdef\nabcdef\nwrrrrr\n")
    assert profile.result.stdout.decode() == bare.decode()
    # The wait that was cancelled lasted that long, at least.
    assert profile.function("wait_for_change")["total_wait_ns"] > 100e6


def test_stacks_that_differ_only_further_out_are_told_apart():
    profile = report(HOLDING, "two-ways")
    long_ns, short_ns = map(int, profile.result.stdout.split())
    assert is_between(profile.function("by_the_long_way")["total_wait_ns"], 200e6, long_ns)
    assert is_between(profile.function("by_the_short_way")["total_wait_ns"], 50e6, short_ns)


@statistical
def test_short_waits_are_sampled_by_their_length():
    profile = report(HOLDING, "briefly")
    samples = Samples((row["wait_count"], row["wait_ns"]) for row in profile["samples"]
                      if row["cause"] in ("lock", "sleep"))
    assert profile.function("take_first")["total_wait_ns"] == samples.about(
        int(profile.result.stdout))


@pytest.mark.parametrize("job, cause, function, words", [
    ("sleep-inside", "sleep", "nap", "sleeping in nap"),
    ("compute-inside", "cpu", "compute", "computing in compute")])
def test_contention_names_the_lock_the_line_and_what_the_holder_did(job, cause, function, words):
    profile = report(HOLDING, job)
    found = finding(profile, "lock-contention")
    held_ns = sum(row["time_ns"] for row in profile["holds"])
    assert found["time_ns"] == pytest.approx(int(profile.result.stdout), rel=0.1)
    assert found["function"] == "take_first"
    assert "mutex first" in found["message"] and words in found["message"]
    assert held_ns < 1.1 * found["time_ns"]
    assert sum(row["time_ns"] for row in profile["holds"]
               if (row["cause"], row["function"]) == (cause, function)) > 0.8 * held_ns


@pytest.mark.parametrize("job", ["healthy", "queue-for-work", "queue-for-clients"])
def test_no_finding_for_a_healthy_job_or_an_idle_pool(job):
    assert "lock-contention" not in report(HOLDING, job).ids("findings")


def test_a_holder_that_won_the_lock_is_seen_to_wait_on_a_condition():
    profile = report(HOLDING, "take-turns")
    # Three, two and one threads wait in turn: each turn after the first is a sixth or more.
    idle_ns = sum(row["time_ns"] for row in profile["holds"] if row["cause"] == "thread")
    assert idle_ns > 0.8 * int(profile.result.stdout)


@pytest.mark.parametrize("killed", [False, True])
def test_a_hang_at_the_very_start_has_whole_stacks_and_the_present_holder(killed, start, segments):
    process = start(HOLDING, "hang", env=preloaded(AIS_STATS_KEEP="1"), stdout=subprocess.PIPE)
    main, winner, loser = map(int, process.stdout.readline().split())

    def blocked(*target):
        return {row["tid"]: (row["object"], row["holder_tid"],
                             [place["function"] for place in row["stack"]][-1:])
                for row in report(*target)["blocked"]}

    def hung():
        rows = blocked("-p", process.pid, "-i")
        # A join names its thread only once it has outlasted the process's first 20 ms.
        return (len(rows) == 3 and rows[winner][0] == "mutex second" and rows[main][0]
                and rows[main][2] == ["_start"])

    wait_until(hung)
    if killed:
        os.kill(process.pid, signal.SIGKILL)
        process.wait()
    rows = blocked("--read", *segments.iterdir()) if killed else blocked("-p", process.pid, "-i")
    assert {tid: row[:2] for tid, row in rows.items()} == {
        main: (f"thread {loser}", loser), loser: ("mutex first", winner),
        winner: ("mutex second", main)}
    assert "clone" in rows[loser][2][0] and "clone" in rows[winner][2][0]


def test_no_system_call_follows_the_winning_of_a_lock():
    mutex = run(need("strace"), "-ff", "-o", "trace", "-E", f"LD_PRELOAD={AGENT}", "-E",
                "AIS_STATS_INTERVAL=1s", HOLDING, "sleep-inside", text=True, check=True).stderr
    # The program calls getppid as soon as it has the mutex. A tick may come at any time.
    traces = [re.sub(r"(?ms)^--- SIG.*?^rt_sigreturn.*?\n", "", trace.read_text())
              for trace in Path().glob("trace.*")]
    following = re.findall(rf"futex\({mutex}, FUTEX_WAIT.*\n(?=(\w+))", "".join(traces))
    assert "getppid" in following and set(following) <= {"getppid", "futex"}


PLUGIN = """
#include <unistd.h>
void NAME(void) { usleep(50000); }
"""
HOST = """
#include <dlfcn.h>
int main(int count, char **words) {
    for (int i = 1; i < count; i += 2) {
        void *plugin = dlopen(words[i], RTLD_NOW);
        ((void (*)(void))dlsym(plugin, words[i + 1]))();
        dlclose(plugin);
    }
}
"""


def test_a_plugin_in_the_place_of_another_has_its_own_waits():
    run(need("cc"), "-xc", "-", "-o", "host", "-ldl", input=HOST, text=True, check=True)
    for name in "one", "two":
        run("cc", "-shared", "-fPIC", f"-DNAME={name}", "-xc", "-", "-o", f"{name}.so",
            input=PLUGIN, text=True, check=True)
    profile = report("./host", "./one.so", "one", "./two.so", "two")
    assert min(profile.function(name)["total_wait_ns"] for name in ("one", "two")) > 25e6


RESOLVER = """
#include <pthread.h>
static pthread_once_t once;
static pthread_mutex_t mutex;
static pthread_rwlock_t rwlock;
static int steps;
static void step(void) { steps++; }
static int count(void) { return steps; }
static void *choose(void) {
    pthread_once(&once, step);
    steps += !pthread_mutex_lock(&mutex) + !pthread_rwlock_rdlock(&rwlock);
    return count;
}
static int chosen(void) __attribute__((ifunc("choose")));
int steps_taken(void) { return chosen(); }
"""


def test_a_resolver_takes_locks_before_the_agent_is_relocated():
    run(need("cc"), "-shared", "-fPIC", "-Wl,-z,now", "-xc", "-", "-o", "chooser.so", "-pthread",
        input=RESOLVER, text=True, check=True)
    run("cc", "-xc", "-", "-xnone", "./chooser.so", "-o", "host",
        input="int steps_taken(void); int main(void) { return steps_taken(); }", text=True,
        check=True)
    assert run("./host").returncode == run("./host", env=preloaded()).returncode == 3


def test_the_page_of_records_matches_the_header():
    page = (SOURCE / "docs/segment/waits.md").read_text()
    claims = []
    for title, name, chunk_type in (("Object", "rprof_object", "OBJECTS"),
                                    ("Wait time", "rprof_wait_time", "WAIT_TIMES")):
        number, size, body = re.search(rf"(?s)## {title}: type (\d+), (\d+) bytes(.*?)(?:\n## |$)",
                                       page).groups()
        claims += [f"sizeof(struct {name}) == {size}", f"RPROF_{chunk_type} == {number}"]
        claims += [f"offsetof(struct {name}, {field}) == {offset} && "
                   f"sizeof(((struct {name} *)0)->{field}) == {size}"
                   for offset, size, field in re.findall(r"\| (\d+) \| (\d+) \| `(\w+)`", body)]
    assert len(claims) > 12
    source = '#include <stddef.h>\n#include "rprof/waits.h"\n' + "".join(
        f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    result = run(need("cc"), "-fsyntax-only", "-I", SOURCE / "include_internal", "-xc", "-",
                 input=source, text=True)
    assert result.returncode == 0, result.stderr


def test_locks_are_named_in_plugins_that_are_on_no_stack_and_replace_each_other(tmp_path):
    for name in "gate", "door":
        run(need("gcc"), "-shared", "-xc", "-", "-o", tmp_path / f"lib{name}.so", text=True,
            input=f"long {name}[8];", check=True)
    script = """if True:
        import _ctypes, ctypes, sys, threading
        libc = ctypes.CDLL(None)
        threading.Thread().start()  # so that no new stack takes the first plugin's place
        for name in "gate", "door":
            plugin = ctypes.CDLL(f"{sys.argv[1]}/lib{name}.so")
            libc.pthread_mutex_lock(plugin[name])
            opener = threading.Timer(0.5, libc.pthread_mutex_unlock, [plugin[name]])
            opener.start()
            libc.pthread_mutex_lock(plugin[name])
            opener.join()
            _ctypes.dlclose(plugin._handle)"""
    waits = report(PYTHON, "-c", script, tmp_path)["waits"]
    assert {"mutex gate", "mutex door"} <= {row["object"] for row in waits}
