"""Python's functions, lines and locks in a process that has no agent."""
import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PYTHON, need, report, run, wait_until
from watching import PIPES, close_to, line_of, need_tracing, ready, report_of, waited, watch

HERE = Path(__file__).resolve().parent
STACKS = HERE.parent / "stacks"
sys.path.append(str(STACKS))
from pythons import SUPPORTED, link_embedder, python  # noqa: E402

BUSY = HERE / "busy.py"
EACH_VERSION = pytest.mark.parametrize("version", SUPPORTED)


@pytest.fixture(autouse=True)
def may_trace_in_tmp_path(monkeypatch, tmp_path):
    need_tracing()
    monkeypatch.chdir(tmp_path)


def at(name):
    return name, line_of("busy.py", name)


def script_lines(row):
    """Innermost first."""
    return [(place["function"], place["line"]) for place in row["stack"]
            if place["module"].endswith((".py", "<string>", "<script>"))]


def look_until(pid, condition):
    """The threads by name, once they are as `condition` wants them."""
    def look():
        threads = {row["name"]: row for row in report("-p", pid, "-i")["blocked"]}
        return condition(threads) and threads

    return wait_until(look)


def look_at_blocked(pid):
    """Each thread has one wait that never ends, and it is in it once its line is that wait's."""
    def are_all_there(threads):
        ends = {at("take"), at("fetch"), at("read")}
        return len(threads) == 5 and all(
            row["state"] == "sleeping" and row["cause"] != "gil" and ends & set(script_lines(row))
            for row in threads.values())

    threads = look_until(pid, are_all_there)
    (main,) = [row for row in threads.values() if at("read") in script_lines(row)]
    return main, threads


def check_blocked(main, threads):
    assert [name.split(".")[-1] for name, _ in script_lines(main)] == [
        "read", "<lambda>", "blocked", "<module>"]
    assert {name: threads[name]["cause"] for name in ("plain", "owned", "queue", "simple")} == {
        "plain": "lock", "owned": "lock", "queue": "thread", "simple": "thread"}
    assert script_lines(threads["plain"])[0] == at("take")
    assert threads["owned"]["holder_tid"] == main["tid"]


@EACH_VERSION
def test_blocked_threads_have_their_lines_among_native_frames(start, version):
    main, threads = look_at_blocked(ready(start, python(version), BUSY, "blocked").pid)
    check_blocked(main, threads)
    names = [place["function"] for place in main["stack"]]
    assert "libc" in main["stack"][0]["module"] and "_PyEval_EvalFrameDefault" not in names
    assert names.index("<module>") < names.index("Py_BytesMain")


@pytest.mark.parametrize("version", ["3.8", "3.11"])
def test_in_another_pid_namespace(start, version):
    unshare = [need("unshare"), "--user", "--pid", "--kill-child"]
    if run(*unshare, "true").returncode != 0:
        pytest.skip("this kernel allows no new namespace")
    parent = ready(start, *unshare, python(version), BUSY, "blocked").pid
    child = Path(f"/proc/{parent}/task/{parent}/children").read_text().strip()
    main, threads = look_at_blocked(child)
    check_blocked(main, threads)
    assert main["tid"] == 1


def test_an_interpreter_that_is_linked_into_a_program(start):
    check_blocked(*look_at_blocked(ready(start, link_embedder(), BUSY, "blocked").pid))


@pytest.mark.parametrize("gap", ["python-symbols", "python-version"])
def test_an_interpreter_that_cannot_be_read_gets_a_gap(start, gap):
    interpreter = link_embedder("-s") if gap == "python-symbols" else python("3.7")
    assert gap in report("-p", ready(start, interpreter, BUSY, "blocked").pid, "-i").ids("gaps")


@pytest.mark.parametrize("version", [version for version in SUPPORTED if version != "3.13t"])
def test_the_gil_has_its_waiter_and_its_holder(start, version):
    flags = ["-X", "gil=1"] if version.endswith("t") else []
    program = ready(start, python(version), *flags, BUSY, "starved")
    look_until(program.pid, lambda threads: script_lines(threads["hog"])[:1] == [at("hog")])
    program.stdin.write(b"\n")
    threads = look_until(program.pid, lambda threads: any(
        row["cause"] == "gil" for row in threads.values()))
    hog = threads.pop("hog")
    (main,) = threads.values()
    assert (main["cause"], main["object"], main["holder_tid"]) == ("gil", "GIL", hog["tid"])


@pytest.mark.parametrize("version", ["3.8", "3.11", "3.14", "3.14t"])
def test_computing_and_sleeping_agree_with_the_program_s_clocks(start, version):
    program = ready(start, python(version), BUSY, "rounds")
    reader = watch(start, program.pid)
    program.stdin.write(b"\n")
    truth = json.loads(program.stdout.readline())
    seen = report_of(reader)
    assert waited(seen, "sleep", function="rest", line=at("rest")[1]) == close_to(truth["rest"])
    assert seen.function("compute")["total_cpu_ns"] == close_to(truth["compute"])
    assert seen.function("compute")["line"] == at("compute")[1]


@pytest.mark.parametrize("version", ["3.9", "3.11", "3.12", "3.14"])
def test_a_sub_interpreter_has_its_frames_and_its_callers(start, version):
    program = start(python(version), STACKS / "nested.py", "0", **PIPES)
    program.stdout.readline()

    def inside(threads):
        stacks = [[name for name, _ in script_lines(row)] for row in threads.values()]
        return [stack[:3] for stack in stacks if "inner" in stack]

    assert inside(look_until(program.pid, inside)) == [["inner", "<module>", "outer"]]


@pytest.mark.parametrize("version, way, cause", [
    *[(version, "gathered", "sleep") for version in SUPPORTED],
    ("3.11", "among_many", "sleep"), ("3.14", "through_a_queue", "sleep")])
def test_an_event_loop_waits_in_the_coroutine_that_the_program_awaits(start, version, way, cause):
    program = start(python(version), STACKS / "awaiting.py", "1000", way, stdout=subprocess.PIPE)
    program.stdout.readline()

    def waits_in_slow(threads):
        (row,) = threads.values()
        return row["cause"] == cause and [name for name, _ in script_lines(row)[:2]] == [
            "sleep", "slow"]

    (row,) = look_until(program.pid, waits_in_slow).values()
    assert way in [name for name, _ in script_lines(row)]


def test_a_heartbeat_takes_no_time_from_the_awaited_peer(start):
    program = start(PYTHON, STACKS / "awaiting.py", "1000", "from_a_peer", stdout=subprocess.PIPE)
    program.stdout.readline()
    look_until(program.pid, lambda threads: any(row["cause"] == "peer" for row in threads.values()))
    seen = report("-p", program.pid, "--duration", "0.5s")
    others_ns = waited(seen, "sleep") + waited(seen, "event")
    assert waited(seen, "peer", function="from_a_peer") > 4 * others_ns
    assert not waited(seen, "sleep", function="heartbeat")
