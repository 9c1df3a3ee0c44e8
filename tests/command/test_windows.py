"""What happened before --duration began is no part of its report."""
import subprocess
import sys

import pytest
from harness import built, preloaded, report

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def gaps_after(start, statement):
    """Those of a program's whole life, and those of a window that begins after the statement."""
    script = f"from subprocess import *; child = {statement}; print('ready', flush=True); input()"
    program = start(sys.executable, "-S", "-c", script, env=preloaded(), **PIPES)
    assert program.stdout.readline() == b"ready\n"
    return [report("-p", program.pid, *how).ids("gaps") for how in (["-i"], ["--duration", "50ms"])]


@pytest.fixture
def static_program():
    path = built("outside/sequential_reader_static")
    return path if path.exists() else pytest.skip("there is no static libc")


def test_children_that_had_ended_are_no_gap(start):
    whole, window = gaps_after(start, "run('true')")
    assert "earlier-children" in whole - window


def test_nor_is_one_that_could_not_load_the_agent(start, static_program):
    whole, window = gaps_after(start, f"run('{static_program}')")
    assert "static-binary" in whole - window


def test_such_a_child_is_a_gap_while_it_lives(start, static_program):
    whole, window = gaps_after(start, f"Popen(['{static_program}', '/dev/zero'], stdout=DEVNULL)")
    assert "static-binary" in whole & window
