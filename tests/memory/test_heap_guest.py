"""A program does not notice that its heap is sampled, whichever allocator it has."""
import re

import pytest

from harness import PYTHON, SOURCE, built, need, report, run
from heaps import ALLOCATORS, MIB, held, library, under

GUEST = built("memory/heap_guest")


@pytest.fixture(autouse=True)
def in_own_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def same_as_bare(*command, allocator="glibc", position="ahead"):
    bare = run(*under(allocator, "ahead"), *command)
    assert bare.returncode == 0, bare.stderr
    profile = report("--", *under(allocator, position), *command)
    assert (profile.result.stdout, profile.result.stderr) == (bare.stdout, bare.stderr)
    return profile


def test_results_and_errno():
    assert held(same_as_bare(GUEST, "errno"), "main", "allocated") > 20 * MIB


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
@pytest.mark.parametrize("mode", ["signals", "forks"])
def test_counts_balance_through(mode, allocator):
    profile = same_as_bare(GUEST, mode, allocator=allocator)
    first = max(profile["memory"], key=lambda row: row["allocated_bytes"])
    assert first["allocated_bytes"] > 100 * MIB and first["live_bytes"] < MIB


def test_a_stack_of_2_kib():
    assert held(same_as_bare(GUEST, "tiny-stack"), "on_tiny_stack") == 5 * MIB


def test_strict_seccomp():
    if not run(GUEST, "confined").stdout:
        pytest.skip("a seccomp filter is already in force")
    assert "sandboxed" in same_as_bare(GUEST, "confined").ids("gaps")


def test_functions_that_are_looked_up_in_libc():
    assert held(same_as_bare(GUEST, "lookup"), "by_lookup") == pytest.approx(5 * MIB, abs=MIB)


def test_allocating_before_the_agent_is_ready():
    run(need("cc"), "-xc", "-", "-xnone", "-Wl,--no-as-needed", built("memory/libheap_early.so"),
        f"-Wl,-rpath,{built('memory')}", "-o", "early",
        input="int main(void) {}", text=True, check=True)
    assert held(same_as_bare("./early"), "in_constructor") == 5 * MIB


LEAK = """
#include <stdlib.h>
void loses(void) { calloc(1, 10); realloc(0, 10); malloc(1 << 20); }
const char *__lsan_default_suppressions(void) { return "leak:^loses$"; }
int main(void) { loses(); loses(); }
"""


@pytest.mark.parametrize("sanitizer", ["address", "leak"])
def test_a_sanitizer_keeps_its_stacks(sanitizer):
    run(need("gcc"), f"-fsanitize={sanitizer}", "-w", "-fno-builtin", "-xc", "-", "-o", "program",
        input=LEAK, text=True, check=True)
    if run("./program").returncode != 0:
        pytest.skip("this sanitizer does not work on this kernel")
    assert "memory-off" in report("./program").ids("gaps")


SQL = """create table t as with recursive n(i) as (values(1) union all select i + 1 from n
    where i < 50000) select i, printf('%0200d', i * 7919 % 50021) as text from n;
    create index by_text on t(text); select sum(i), max(text) from t;"""
SCRIPT = """
import hashlib, json, multiprocessing, numpy
def work(n):
    return json.dumps([{"n": i, "row": numpy.arange(i % 99).tolist()} for i in range(n)])
with multiprocessing.Pool(2) as pool:
    print(hashlib.sha1("".join(pool.map(work, [3000] * 4)).encode()).hexdigest())
"""
PROGRAMS = {
    "sqlite": ["sqlite3", ":memory:", SQL],
    "python": [PYTHON, "-c", SCRIPT],
    "compiler": ["clang++", "-O1", "-std=c++17", "-fsized-deallocation", "-S", "-o", "-",
                 SOURCE / "tests/memory/heap_new.cpp"],
    "node": ["node", "-e", "console.log(Array.from({length: 3e5}, String).sort().join().length)"],
}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("allocator, position", [
    *((allocator, "ahead") for allocator in ALLOCATORS), ("jemalloc", "behind")])
def test_real_programs(name, allocator, position):
    need(PROGRAMS[name][0]), library(allocator)
    profile = same_as_bare(*PROGRAMS[name], allocator=allocator, position=position)
    assert profile["totals"]["allocated_bytes"] > MIB
    assert not any(gap.startswith("memory-") for gap in profile.ids("gaps"))


def test_the_page_of_records_matches_the_header():
    claims = []
    for section in (SOURCE / "docs/segment/memory.md").read_text().split("\n## ")[1:]:
        title, number, size = re.match(r"(\w+): type (\d+), (\d+) bytes", section).groups()
        name, chunk = f"struct rprof_{title.lower()}", re.sub("Y$", "IE", title.upper()) + "S"
        claims += [f"sizeof({name}) == {size}", f"RPROF_{chunk} == {number}"]
        for offset, size, field in re.findall(r"^\| (\d+) \| (\d+) \| `(\w+)`", section, re.M):
            claims += [f"__builtin_offsetof({name}, {field}) == {offset}",
                       f"sizeof((({name} *)0)->{field}) == {size}"]
    assert len(claims) > 30
    source = '#include "rprof/memory.h"\n' + "".join(
        f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    result = run(need("cc"), "-fsyntax-only", "-I", SOURCE / "include_internal", "-xc", "-",
                 input=source, text=True)
    assert result.returncode == 0, result.stderr
