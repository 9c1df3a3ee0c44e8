"""Lines that hold known amounts, in programs that end by SIGKILL.

A sample stands for 128 KiB, so 512 MiB of small blocks take 4,096 samples. Their standard error is
at most 1.6%, and the 10% that is allowed is over six of those. Large blocks are counted exactly.
"""
import signal
import subprocess
import time
from operator import itemgetter
from pathlib import Path

import pytest

from harness import PYTHON, SOURCE, built, need, preloaded, report, run
from heaps import ALLOCATORS, MIB, held, library, under

AMOUNTS = built("memory/heap_amounts")
EVERYWHERE = [("glibc", None)] + [(allocator, position) for allocator in ALLOCATORS
                                  for position in ("ahead", "behind")]


@pytest.fixture(autouse=True)
def untouched_blocks(monkeypatch, tmp_path):
    monkeypatch.delenv("MALLOC_PERTURB_", raising=False)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # it reserves memory for each
    monkeypatch.chdir(tmp_path)


def killed(*command):
    """The report, and the amounts that the program printed."""
    profile = report("--", *command, status=128 + signal.SIGKILL)
    lines = profile.result.stdout.decode().splitlines()
    return profile, {name: int(amount) for name, amount in map(str.split, lines)}


def about(amount):
    return pytest.approx(amount, rel=0.1)


def check_holder_and_churner(profile, amount, hold="hold", churn="churn"):
    assert [held(profile, hold, when) for when in ("live", "peak")] == [about(amount)] * 2
    assert held(profile, churn) < amount / 100 > held(profile, churn, "peak")
    assert profile["totals"]["live_bytes"] == about(amount)


@pytest.mark.parametrize("allocator, position",
                         [*EVERYWHERE, ("forwarder", "ahead"), ("forwarder", "behind"),
                          ("tbbmalloc_proxy", "ahead")])
def test_c(allocator, position):
    profile, amounts = killed(*under(allocator, position), AMOUNTS, "family")
    total = sum(amounts.values())
    assert len(amounts) == 3
    for name, amount in amounts.items():
        for when in "live", "peak", "allocated":
            assert held(profile, name, when) == about(amount), (name, when)
    assert held(profile, "churn") == 0 and held(profile, "churn", "peak") < total / 100
    assert held(profile, "churn", "allocated") == about(total)
    assert profile["totals"]["live_bytes"] == about(total)
    assert not any(gap.startswith("memory-") for gap in profile.ids("gaps"))


@pytest.mark.parametrize("allocator, position", EVERYWHERE)
def test_cpp_after_new_has_thrown(allocator, position):
    failing = [] if allocator == "mimalloc" else ["fail"]  # whose new aborts instead
    profile, amounts = killed(*under(allocator, position), built("memory/heap_new"), *failing)
    assert amounts["caught"] == amounts["handled"] == 4 * len(failing)
    check_holder_and_churner(profile, amounts["hold"])
    assert held(profile, "churn", "allocated") == about(amounts["hold"])


def test_cpp_linked_to_an_allocator_and_bound_at_once():
    run(need("g++"), "-std=c++17", "-Wl,-z,now", SOURCE / "tests/memory/heap_new.cpp",
        f"-l:{library('jemalloc')}", "-o", "linked", check=True)
    profile, amounts = killed("./linked")
    check_holder_and_churner(profile, amounts["hold"])


def test_a_new_that_is_linked_in_is_no_line_of_the_program():
    run(need("g++"), "-std=c++17", "-static-libstdc++", SOURCE / "tests/memory/heap_new.cpp",
        "-o", "linked", check=True)
    profile, _ = killed("./linked")
    assert {row["function"] for row in profile["memory_lines"] if row["live_bytes"] > 64 * MIB} \
        == {"(anonymous namespace)::any_new"}


RUST = """
extern "C" { fn raise(signal: i32) -> i32; }

#[inline(never)]
fn hold(kept: &mut Vec<Vec<u8>>, bytes: usize) { kept.push(Vec::with_capacity(bytes)); }

#[inline(never)]
fn churn(bytes: usize) -> usize { Vec::<u8>::with_capacity(bytes).capacity() }

fn main() {
    let (mut kept, mut held) = (Vec::with_capacity(1 << 15), 0);
    while held < 512 << 20 {
        let bytes = 1 + kept.len() * 7919 % 65536;
        hold(&mut kept, bytes);
        held += churn(bytes);
    }
    println!("hold {}", held);
    unsafe { raise(9) };
}
"""


def test_rust():
    Path("demo.rs").write_text(RUST)
    run(need("rustc"), "-g", "demo.rs", check=True)
    profile, amounts = killed("./demo")
    check_holder_and_churner(profile, amounts["hold"], "demo::hold", "demo::churn")


SCRIPT = """
import os, sys
{setup}
def hold(i):
    kept[i] = {block}
def churn(i):
    {block}
kept = [None] * {count}
for i in range(len(kept)):
    hold(i)
    churn(i)
print("hold", sum(map({size}, kept)), flush=True)
os.kill(os.getpid(), 9)
"""
SCRIPTS = {
    "numpy": dict(setup="import numpy", block="numpy.empty(1 + i * 7919 % 8192)", count=16384,
                  size="lambda array: array.nbytes"),
    "buffers": dict(setup="", block="bytes(1 + i * 7919 % 65536)", count=16384, size="len"),
}


@pytest.mark.parametrize("kind, allocator", [("numpy", "glibc"), ("buffers", "glibc"),
                                             ("buffers", "jemalloc")])
def test_python(kind, allocator):
    profile, amounts = killed(*under(allocator, "ahead"), PYTHON, "-c",
                              SCRIPT.format(**SCRIPTS[kind]))
    check_holder_and_churner(profile, amounts["hold"])


SMALL_OBJECTS = """
import os, sys
def hold(kept):
    for i in range(len(kept)):
        kept[i] = bytes(447)
def churn():
    for _ in range(3):
        [bytes(447) for _ in range(100_000)]
kept = [None] * 400_000
churn()
hold(kept)
print("hold", sum(map(sys.getsizeof, kept)), flush=True)
os.kill(os.getpid(), 9)
"""


@pytest.mark.parametrize("allocator", ["glibc", "tcmalloc_minimal"])
def test_pythons_small_objects(allocator):
    profile, amounts = killed(*under(allocator, "ahead"), PYTHON, "-c", SMALL_OBJECTS)
    assert held(profile, "hold") == about(amounts["hold"])
    assert held(profile, "churn") < amounts["hold"] / 50
    assert held(profile, "churn", "allocated") > amounts["hold"] / 2


MIXED_OBJECTS = """
import os, sys
def hold(start):
    for i in range(start, start + 100):
        kept[i] = bytes(447)
def churn():
    [bytes(447) for _ in range(100)]
kept = [None] * 400_000
for start in range(0, len(kept), 100):
    churn()
    hold(start)
print("hold", sum(map(sys.getsizeof, kept)), flush=True)
os.kill(os.getpid(), 9)
"""


def test_arenas_are_a_gap_whose_remedy_tells_mixed_lines_apart():
    by_arena, _ = killed(PYTHON, "-c", MIXED_OBJECTS)
    by_object, amounts = killed("env", "PYTHONMALLOC=malloc", PYTHON, "-c", MIXED_OBJECTS)
    assert "memory-by-arena" in by_arena.ids("gaps") - by_object.ids("gaps")
    assert by_arena["memory_lines"][0]["is_by_arena"]
    assert not any(row["is_by_arena"] for row in by_object["memory_lines"])
    # 1,500 samples err by at most 2.6%, and 15% is nearly six of those.
    assert held(by_object, "hold") == pytest.approx(amounts["hold"], rel=0.15)
    assert held(by_object, "churn") < amounts["hold"] / 50


def test_blocks_that_another_thread_frees():
    profile, amounts = killed(AMOUNTS, "free-elsewhere")
    assert held(profile, "by_malloc") == 0
    assert held(profile, "by_malloc", "peak") == about(amounts["by_malloc"])


@pytest.mark.parametrize("mode", ["short-threads", "many-stacks"])
def test_blocks_that_are_spread_thinly_over(mode):
    profile, amounts = killed(AMOUNTS, mode)
    [(function, amount)] = amounts.items()
    assert held(profile, function) == about(amount)


def test_a_reservation_makes_no_sample_coarser():
    profile, _ = killed(AMOUNTS, "reserves")
    assert held(profile, "in_parent") == 100 * MIB


def test_a_heap_of_gigabytes():
    profile, amounts = killed(AMOUNTS, "gigabytes")
    assert held(profile, "by_malloc", "peak") == about(amounts["by_malloc"])
    assert held(profile, "by_malloc") == 0 and "memory-full" not in profile.ids("gaps")


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_a_block_belongs_to_the_line_that_last_resized_it(allocator):
    profile, amounts = killed(*under(allocator, "ahead"), AMOUNTS, "reallocate")
    # One in a hundred keeps nearly its size and its place, and so its line.
    assert held(profile, "by_malloc") < amounts["resize"] / 20
    assert held(profile, "resize") == about(amounts["resize"])
    assert held(profile, "fail_to_resize", "allocated") == 0
    assert held(profile, "creep") == about(amounts["creep"])


@pytest.mark.parametrize("allocator, position", [
    ("glibc", None), ("tcmalloc_minimal", "ahead"), ("tcmalloc_minimal", "behind")])
def test_mappings_are_counted_exactly(allocator, position):
    profile, amounts = killed(*under(allocator, position), AMOUNTS, "mappings")
    assert len(amounts) == 6 and {name: held(profile, name) for name in amounts} == amounts


def test_the_peak_is_of_one_instant():
    profile, _ = killed(AMOUNTS, "rise-and-fall")
    assert [[held(profile, f"{name}_the_peak", when) / MIB for name in ("before", "at", "after")]
            for when in ("live", "peak", "allocated")] == [[0, 0, 50], [0, 100, 0], [30, 100, 50]]


def test_a_late_reader_learns_what_a_line_held_earlier(start):
    program = start(AMOUNTS, "steps", env=preloaded(), stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, bufsize=0)
    program.stdout.readline()
    time.sleep(1)  # the history then has this stretch for another 15 s
    program.stdin.write(b"x")
    program.stdout.readline()
    points = sorted(report("-p", program.pid, "-i")["memory_timeline"], key=itemgetter("time_ns"))
    history = [point["live_bytes"] // MIB for point in points if point["function"] == "by_malloc"]
    assert 100 in history and history[-1] == 50


def test_a_tree_counts_inherited_blocks_once():
    profile, _ = killed(AMOUNTS, "forks")
    assert (held(profile, "in_parent"), held(profile, "in_child")) == (100 * MIB, 30 * MIB)
    assert sorted((round(row["inherited_bytes"] / MIB), round(row["live_bytes"] / MIB))
                  for row in profile["memory"]) == [(0, 100)] + [(60, 70)] * 3


def test_an_exec_frees_everything():
    profile, _ = killed(AMOUNTS, "before-exec")
    assert (held(profile, "in_parent"), held(profile, "after_the_peak")) == (0, 50 * MIB)
    assert held(profile, "in_parent", "allocated") == 100 * MIB


OWN_MALLOC = """
#include <sys/mman.h>
void *malloc(unsigned long bytes) { return mmap(0, bytes, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
void free(void *block) {}
int main(void) { return !malloc(9 << 20); }
"""


def test_an_allocator_that_is_linked_in_is_a_gap_and_seen_by_its_mappings():
    run(need("cc"), "-fno-builtin", "-xc", "-", "-o", "own", input=OWN_MALLOC, text=True,
        check=True)
    profile = report("./own")
    assert "memory-own-allocator" in profile.ids("gaps") and held(profile, "main") == 9 * MIB


@pytest.mark.parametrize("options, setting, is_on", [
    ([], None, True), (["--no-memory"], None, False), ([], "off", False),
    (["--memory"], "0", True)])
def test_the_switch(options, setting, is_on, monkeypatch):
    if setting:
        monkeypatch.setenv("AIS_STATS_MEMORY", setting)
    profile = report(*options, AMOUNTS, "rise-and-fall", status=None)
    assert ("memory-off" in profile.ids("gaps")) != is_on
    live = profile["totals"]["live_bytes"]
    assert live == about(50 * MIB) if is_on else live is None
