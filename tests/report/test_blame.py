"""Which line gets the blame, what it is said to call, and which gaps are worth a word."""
import re
from pathlib import Path

import pytest

from harness import AIS_STATS, PYTHON, need, report, run
from saved_profile import Profile, Reference


def lines_table(text):
    return text.split("Time by line of code")[1].split("\n\n")[0].splitlines()[2:]


def lines_of(*command):
    run(AIS_STATS, "-o", "report.txt", *command, check=True)
    return lines_table(Path("report.txt").read_text())


def profile_of(*stacks, **process):
    """Each stack is its milliseconds of CPU, then (function, module, source, line) from outside."""
    profile = Profile(**process)
    places = {}
    for cpu_ms, *frames in stacks:
        stack = Reference("frames", 0)
        for name, module, source, line in frames:
            if (name, line) not in places:
                kind = 3 if not module else int(module.endswith((".py", ">")))
                function = profile.add("functions", name=name, module=module, kind=kind)
                places[name, line] = profile.add("lines", function=function, source=source,
                                                 line=line)
            stack = profile.add("frames", caller=stack, location=places[name, line])
        profile.add("samples", process=profile.process, stack=stack, count=1,
                    cpu_ns=cpu_ms * 10**6)
    return profile


def top_line(*frames):
    saved = profile_of((900, *frames)).save(Path("made.rprof"))
    return lines_table(run(AIS_STATS, "--read", saved, "--top", 5, text=True).stdout)[0]


MAIN = "main", "/home/u/app", "/home/u/app.c", 7
SCRIPT = "step", "/home/u/app.py", "/home/u/app.py", 7
MPI, NUMPY = "/usr/lib/libmpi.so.40", "/env/lib/python3.11/site-packages/numpy/umath.so"


@pytest.mark.parametrize("frames, ending", [
    ([MAIN, ("MPI_Barrier", MPI, "", 0), ("libmpi.so.40+0x51", MPI, "", 0),
      ("opal_progress", MPI, "", 0)], "CPU, calls MPI_Barrier"),
    ([MAIN, ("libmpi.so.40+0x51", MPI, "", 0), ("opal_progress", MPI, "", 0)],
     "CPU, in libmpi.so.40"),
    ([("main", "/home/u/app", "", 0), ("MPI_Barrier", MPI, "", 0), ("opal_progress", MPI, "", 0)],
     "CPU, calls MPI_Barrier"),
    ([SCRIPT, ("PyObject_Call", "/usr/bin/python3", "", 0), ("array_dot", NUMPY, "", 0),
      ("umath.so+0x99", NUMPY, "", 0)], "CPU, calls array_dot"),
    ([SCRIPT, ("umath.so+0x99", NUMPY, "", 0)], "CPU, in numpy"),
    ([SCRIPT, ("python3+0x1234", "/usr/bin/python3", "", 0)], "CPU"),
])
def test_a_line_calls_what_it_called_and_no_inner_function(frames, ending):
    row = top_line(*frames)
    assert row.endswith(ending) and f" {frames[0][0]} (app" in row


@pytest.mark.parametrize("own, library", [
    (("main.load", "/home/u/src/main/app.go"), [
        ("os.(*File).Read", "/usr/local/go/src/os/file.go"),
        ("internal/poll.(*FD).Read", "/usr/local/go/src/internal/poll/fd_unix.go"),
        ("sync.runtime_Semacquire", "/usr/local/go/src/runtime/sema.go"),
        ("runtime.memmove", "/usr/local/go/src/runtime/memmove_amd64.s")]),
    (("example.org/shop/db.Load", "/home/u/go/src/example.org/shop/db/app.go"), [
        ("encoding/json.Unmarshal", "/usr/lib/go-1.19/src/encoding/json/decode.go")]),
    (("app::load", "/home/u/app.rs"), [
        ("std::fs::read", "/usr/src/rustc-1.63.0/library/std/src/fs.rs"),
        ("core::ptr::copy", "library/core/src/ptr/mod.rs"),
        ("serde::parse", "/home/u/.cargo/registry/src/serde/lib.rs")]),
])
def test_a_library_that_is_linked_in_is_not_the_users_code(own, library):
    frames = [(name, "/home/u/app", source, 7) for name, source in [own, *library]]
    assert f" {own[0]} (app." in top_line(*frames)


SPIN = """\
import time
while time.process_time() < 0.5: sum(i * i for i in range(500)); [i for i in map(lambda i: i, "ab")]
"""


def test_module_level_code_is_the_users_and_a_line_is_one_row():
    Path("tables.py").write_text(SPIN)
    Path("app.py").write_text("import tables\n")
    rows = [row for row in lines_of(PYTHON, "app.py") if "tables.py:2" in row]
    assert len(rows) == 1 and "<module> (tables.py:2)" in rows[0]
    assert float(rows[0].split("%")[0]) > 50


LIBRARY = """
#include <unistd.h>
static __attribute__((noinline)) void put(int fd) { (void)!write(fd, "12345678", 8); }
void store_flush(int fd) { put(fd); put(fd); }
"""
CLIENT = """#include <fcntl.h>
void store_flush(int fd);
int main(void) { int fd = creat("store", 0600);
    for (int i = 0; i < 50000; i++) store_flush(fd); }
"""


def test_the_function_behind_a_lines_io_is_named():
    Path("client.c").write_text(CLIENT)
    run(need("cc"), "-shared", "-fPIC", "-xc", "-", "-o", "libstore.so", input=LIBRARY, text=True,
        check=True)
    run("cc", "-g", "client.c", "./libstore.so", "-o", "client", check=True)
    assert any(re.search(r"main \(client.c:4\) +write \S*store, in store_flush", row)
               for row in lines_of("./client"))


@pytest.mark.parametrize("gap, frame", [
    ("incomplete-stacks", ("[incomplete]", "", "", 0)),
    ("unsampled-cpu", ("[unsampled]", "", "", 0)),
    ("unnamed-jit", ("[unnamed JIT code]", "[jit]", "", 0))])
@pytest.mark.parametrize("share_ms, shown", [(4, False), (50, True)])
def test_a_gap_is_shown_if_its_share_matters(gap, frame, share_ms, shown):
    profile = profile_of((900 - share_ms, MAIN), (share_ms, frame), samples=200)
    profile.add("gaps", id=gap, message="why", count=1)
    profile.add("gaps", id="unseen-reads", message="why", count=1)
    gaps = report("--read", profile.save(Path("made.rprof"))).ids("gaps")
    assert gaps == ({gap, "unseen-reads"} if shown else {"unseen-reads"})


@pytest.mark.parametrize("length, fault_ms, shown", [(4096, 0, False), (4096, 100, True),
                                                     (1 << 20, 0, True)])
def test_a_mapped_file_is_a_gap_if_it_is_large_or_slow(length, fault_ms, shown):
    profile = Profile()
    profile.file("/data/shard", moved=10 << 20)
    profile.add("mappings", file=profile.file("/data/index", moved=0), protection=1, count=1,
                bytes=length, fault_ns=fault_ms * 10**6)
    profile.add("gaps", id="mapped-file", message="/data/index is used through mmap", count=1)
    assert bool(report("--read", profile.save(Path("made.rprof"))).ids("gaps")) == shown
