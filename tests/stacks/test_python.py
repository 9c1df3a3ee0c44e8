"""Python's functions and lines, for each version, against the program's own clocks."""
import signal
import subprocess
from pathlib import Path

import pytest

import harness
from folded import HERE, environment, line_of, printed_json, stacks, succeed
from pythons import SUPPORTED, config, link_embedder, python
from sampled import cpu_samples, statistical

SPLIT = HERE / "split.py"
EACH_VERSION = pytest.mark.parametrize("version", SUPPORTED)
# The others are read much as one of these is.
EACH_LAYOUT = pytest.mark.parametrize(
    "version", ["3.8", "3.10", "3.11", "3.12", "3.13", "3.14t", "3.15"])


@pytest.fixture(autouse=True)
def scripts_import_from_here(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(HERE))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def check_split(report):
    def on_line(name, column, text):
        row = report.function(name)
        assert (row["module"], row["kind"]) == (str(SPLIT), "interpreter")
        return sum(line[column] for line in row["lines"]
                   if (line["source"], line["line"]) == (str(SPLIT), line_of("split.py", text)))

    truth, samples = printed_json(report), cpu_samples(report)
    for name, text in ("heavy", "heavy's line"), ("léger", "light's line"):
        # Two edges, and a few samples that meet the loop's other line.
        assert on_line(name, "total_cpu_ns", text) == samples.about(truth[name], edges=8), name
    assert on_line("wait", "total_io_ns", "# the read") == pytest.approx(truth["wait"], rel=0.2)
    assert max(report["functions"], key=lambda row: row["self_cpu_ns"])["name"] == "heavy"
    assert report.share("_PyEval_EvalFrameDefault") < 0.01
    assert report.share("[incomplete]") < 0.01
    assert report.share("Py_BytesMain", "<module>", "<lambda>", "compute", "timed", "heavy") > 0.35


@statistical
@EACH_VERSION
def test_a_known_split(version):
    check_split(stacks(python(version), SPLIT))


@statistical
@pytest.mark.parametrize("version", ["3.8", "3.10", "3.11", "3.12", "3.13", "3.14t"])
def test_an_interpreter_that_is_a_library(version):
    library = config(python(version), "LIBDIR") / f"libpython{version}.so.1.0"
    if not library.exists():
        pytest.skip(f"{library} is not installed")
    home = python(version).parent.parent
    check_split(stacks(harness.built("stacks/embedder"), library, SPLIT,
                       env=environment(PYTHONHOME=home)))


@EACH_VERSION
def test_native_frames_keep_their_place_between_python_s(version):
    script = """
import ctypes, time
def inner(a, b):
    end = time.thread_time() + 0.4
    while time.thread_time() < end: sum(range(100000))
    return 0
def numbers():
    compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(inner)
    yield ctypes.CDLL(None).qsort((ctypes.c_char * 2)(), 2, 1, compare)
def outer():
    return list(numbers())
outer()
"""
    report = stacks(python(version), "-c", script)
    in_order = report.share("Py_BytesMain", "<module>", "outer", "numbers", "qsort_r", "inner")
    assert in_order == report.share("inner") > 0.5


@EACH_LAYOUT
def test_a_hung_call_has_its_line_before_and_after_sigkill(version, start):
    process = start(python(version), SPLIT, "hang", stdout=subprocess.PIPE, env=harness.preloaded())
    process.stdout.readline()

    def blocked_read():
        report = stacks("-p", process.pid, "-i")
        hung = [call["op"] for call in report["in_flight"] if call["elapsed_ns"] > 2e8]
        return report if hung == ["read"] else None

    def assert_lines(report):
        top = report["in_flight"][0]["stack"][0]
        assert (top["function"], top["line"]) == ("wait", line_of("split.py", "# the read"))
        assert report.function("heavy")["line"] == line_of("split.py", "heavy's line")

    assert_lines(harness.wait_until(blocked_read))
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert_lines(stacks("-p", process.pid, "-i"))


@statistical
@EACH_LAYOUT
def test_code_that_is_compiled_and_freed_keeps_its_own_name(version):
    script = """
import os
from stretch import stretch
def deep(n): return deep(n - 1) if n else sum(range(100))
for name, ms in [("first", 100), ("again", 200), ("third", 100)]:
    for _ in stretch(ms):
        exec(f"def {name}():\\n  for i in range(150000): pass\\n{name}()", {})
if os.fork() == 0:
    for _ in stretch(100): deep(500)
    os._exit(0)
os.wait()
"""
    report = stacks(python(version), "-c", script)
    for name, ms in ("first", 100), ("again", 200), ("third", 100):
        # Compiling, a few percent of the time, is outside the function.
        spent = cpu_samples(report).about(ms * 1e6, edges=16)
        assert report.function(name)["total_cpu_ns"] == spent
    assert report.share("[truncated]", *["deep"] * 120) > 0.05


@EACH_VERSION
def test_a_sub_interpreter_has_its_frames_and_its_callers(version):
    report = stacks(python(version), HERE / "nested.py", "200")
    in_order = report.share("start_thread", "outer", "<module>", "inner")
    assert in_order == report.share("inner") > 0.2


@statistical
@pytest.mark.parametrize("flags", [["-rdynamic"], []])
def test_an_interpreter_that_is_linked_into_a_program(flags):
    check_split(stacks(link_embedder(*flags), SPLIT))


def test_functions_of_one_name_are_told_apart_by_file_and_line():
    report = stacks(harness.PYTHON, "-c", """if True:
        import time
        for path, line in ("a.py", 1), ("b.py", 2), ("c.py", 3):
            exec(compile("\\n" * (line - 1) + "def nap(): time.sleep(0.05)", path, "exec"))
            nap()""")
    assert {(Path(row["source"]).name, row["line"]) for row in report["waits"]
            if row["function"] == "nap"} == {("a.py", 1), ("b.py", 2), ("c.py", 3)}


@EACH_LAYOUT
def test_a_wait_in_code_that_has_taken_freed_codes_place_has_its_own_line(version):
    report = stacks(python(version), "-c", """if True:
        import time
        def run(path, line):
            exec(compile("\\n" * (line - 1) + "(lambda: time.sleep(0.02))()", path, "exec"))
        for number in range(1, 7): run(f"cell{number}.py", 1)
        for number in range(1, 7): run(f"célula{number}…", 1)
        for number in range(1, 7): run("cell.py", number)""")
    assert {(Path(row["source"]).name, row["line"]) for row in report["waits"]
            if row["cause"] == "sleep"} == {
        place for number in range(1, 7)
        for place in [(f"cell{number}.py", 1), (f"célula{number}…", 1), ("cell.py", number)]}


def test_a_stripped_program_with_an_interpreter_gets_a_gap():
    report = stacks(link_embedder("-s"), "-c", "for i in range(5000000): i * i")
    assert "-rdynamic" in report.gap("python-symbols")


def test_published_offsets_that_are_wrong_get_a_gap():
    interpreter = python("3.14")
    program = bytearray(interpreter.read_bytes())
    # Of the offsets, only that of the instructions equals the size of a code object's header.
    size = int(succeed(interpreter, "-c", "import types; print(types.CodeType.__basicsize__)"))
    place = program.index(size.to_bytes(8, "little"), program.index(b"xdebugpy\xf0"))
    program[place] -= 8
    Path("python3").write_bytes(program)
    Path("python3").chmod(0o755)
    report = stacks("./python3", "-c", "def heavy():\n  for i in range(5000000): i * i\nheavy()",
                    env=environment(PYTHONHOME=interpreter.parent.parent))
    assert "python-version" in report.ids("gaps") and "heavy" not in report.names()


def test_another_version_gets_native_frames_and_a_gap():
    report = stacks(python("3.7"), "-c", "def heavy():\n  for i in range(9000000): i * i\nheavy()")
    assert "python-version" in report.ids("gaps")
    assert "heavy" not in report.names()
    assert report.share("_PyEval_EvalFrameDefault") > 0.9


@EACH_LAYOUT
def test_frames_that_come_and_go_under_fast_sampling(version):
    """Signals land in half-made frames, on chunks of the frame stack that are being unmapped."""
    script = """
import asyncio, threading, time
class Made:
    def __init__(self): self.value = sum(n for n in range(3))
def dive(n): return dive(n - 1) + 1 if n else Made().value
async def task(n):
    await asyncio.sleep(0)
    return sorted(range(n), key=lambda v: dive(v))
async def tasks(): await asyncio.gather(*map(task, range(0, 300, 60)))
def churn():
    while time.process_time() < end: asyncio.run(tasks())
end = time.process_time() + 0.5
threads = [threading.Thread(target=churn, daemon=i == 0) for i in range(3)]
for thread in threads: thread.start()
"""
    probe = harness.run(harness.AIS_STATS, "--interval", "250us", "true")
    fast = ["--interval", "250us"] if probe.returncode == 0 else []
    report = stacks(*fast, python(version), "-c", script)
    assert report.share("dive", "dive") > 0.1
    # A walk also ends early in an extension module that an import is still relocating.
    loading = report.share("_call_with_frames_removed", "[incomplete]")
    assert report.share("[incomplete]") - loading < 0.01


def test_a_program_goes_on_after_it_has_unloaded_its_interpreter():
    library = config(harness.PYTHON, "LIBDIR") / config(harness.PYTHON, "INSTSONAME")
    script = "def heavy():\n  for i in range(3000000): i * i\nheavy()"
    assert "heavy" in stacks(harness.built("stacks/embedder"), library, "-S", "-c", script).names()


@EACH_LAYOUT
def test_a_new_thread_never_gets_the_stack_of_one_that_has_ended(version):
    script = """if True:
        import threading, time
        jobs = {}
        for number in range(12):
            exec(f"def job{number}(): time.sleep(0.02)", {"time": time}, jobs)
        time.sleep(0.05)
        kept = []
        for job in jobs.values():
            thread = threading.Thread(target=job)
            thread.start()
            thread.join()
            time.sleep(0.005)
            kept += [bytes(size) for size in range(300, 2000, 8)]  # so its state lies elsewhere"""
    rows = harness.report(python(version), "-c", script)["waits"]
    assert {row["function"] for row in rows if row["cause"] == "sleep"} >= {
        f"job{number}" for number in range(12)}
