"""--watch, as a user sees it in tmux."""
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import AIS_STATS, PYTHON, built, need, preloaded, run, wait_until

ACTOR = built("command/actor")


class Terminal:
    def __init__(self):
        self.server = [need("tmux"), "-u", "-f", "/dev/null", "-S", "tmux"]
        self.tmux("new-session", "-d", "-x", 200, "-y", 60, "PS1='ready> ' exec bash --norc")
        self.wait_for("ready>")

    def tmux(self, *arguments):
        environment = {**os.environ, "LC_ALL": "C.UTF-8", "HISTFILE": "/dev/null"}
        return run(*self.server, *arguments, env=environment, text=True).stdout

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def command(self, *words):
        self.keys("clear; " + shlex.join(map(str, words)) + "; echo status=$?", "Enter")

    def wait_for(self, pattern, absent="(?!)"):
        def shown():
            self.text = self.tmux("capture-pane", "-p")
            return re.search(pattern, self.text, re.S) and not re.search(absent, self.text)

        try:
            wait_until(shown)
        except AssertionError:
            pytest.fail(f"{pattern} was not shown:\n{self.text}")


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    terminal.tmux("kill-server")


def waiting_actor(start, *steps):
    actor = start(ACTOR, *steps, "ready", "wait", env=preloaded(), stdin=subprocess.PIPE,
                  stdout=subprocess.PIPE)
    actor.stdout.readline()
    return actor


def test_tables_sort_filter_and_keys(terminal, start):
    target = waiting_actor(start, "write", "b-large", 8192, "write", "a-small\x1b[2J", 1024, "spin",
                           100)
    terminal.command(AIS_STATS, "--watch", "-p", target.pid)
    terminal.wait_for(rf"1 running.*PROCESSES.*FILES.*FUNCTIONS.*CALLS IN FLIGHT \(1\)\s+"
                      rf"{target.pid} .* read .*q quit.*s sort:time.*/ filter", absent="KiB +\\d")
    terminal.keys("t", "3")
    terminal.wait_for(r"FUNCTIONS.* ms .*actor\.c:\d+", absent="PROCESSES")
    terminal.keys("2", "s")
    terminal.wait_for(r"8.00 KiB .*/b-large.*1.00 KiB .*/a-small\\\w+\[2J.*sort:bytes")
    terminal.keys("s", "s", "s")
    terminal.wait_for(r"/a-small.*/b-large.*sort:name")
    terminal.keys("/", "LARGX", "BSpace", "Enter")
    terminal.wait_for(r"FILES \(1\).*b-large.*filter:LARG ", absent="/a-small")
    terminal.keys("q")
    terminal.wait_for("Running.*status=0", absent="sort:")
    assert target.poll() is None


def test_waits_and_blocked_threads_have_panes(terminal, start):
    script = "import time\ndef nap(): time.sleep(600)\ntime.sleep(0.1); print(flush=True); nap()"
    target = start(PYTHON, "-c", script, env=preloaded(), stdout=subprocess.PIPE)
    target.stdout.readline()
    terminal.command(AIS_STATS, "--watch", "-p", target.pid)
    terminal.wait_for(r"Where the [\d.]+ m?s went\n\d+% +sleeping in nap \(<string>:2\)")
    terminal.wait_for(rf"WAITS \(.*% +0 +sleep  nap "
                      rf".*BLOCKED THREADS \(1\)\s+{target.pid} .* sleep")


def test_a_launch_keeps_its_output_for_afterwards(terminal, segments):
    os.mkfifo("gate")
    terminal.command(AIS_STATS, "--watch", "sh", "-c",
                     "echo first; echo second >&2; read x <gate; echo third; exit 3")
    terminal.wait_for("output +second.*q close")
    terminal.keys("C-z")
    terminal.wait_for("Stopped", absent="PROCESSES")
    terminal.keys("fg; echo status=$?", "Enter")
    terminal.wait_for("PROCESSES")
    Path("gate").write_text("\n")
    terminal.wait_for("first\nsecond\nthird\n.*Exited 3.*status=3")
    assert not list(segments.iterdir())


def test_alone_it_follows_processes_as_they_come_with_sparklines(terminal, start):
    terminal.command(AIS_STATS, "--watch")
    terminal.wait_for("0 running")
    target = waiting_actor(start, "write", "data", 100000)
    terminal.wait_for(rf"1 running.*write [^\n]*█.*{target.pid} ")
    for columns, lines in (8, 2), (30, 8), (80, 24):
        terminal.tmux("resize-window", "-x", columns, "-y", lines)
    terminal.wait_for(r"1 running([^\n]*\n){23}q quit")
    terminal.keys("C-c")
    terminal.wait_for("status=0")


def test_a_terminal_that_cannot_draw_is_refused_before_the_launch(terminal):
    terminal.command("env", "TERM=dumb", AIS_STATS, "--watch", "touch", "ran")
    terminal.wait_for("use --every 1s\nstatus=1")
    assert not Path("ran").exists()


def test_processes_show_their_rank(terminal, start):
    script = f"for r in 0 1; do PMI_RANK=$r {ACTOR} wait <&3 & done 3<&0; wait"
    job = start("sh", "-c", script, env=preloaded(), stdin=subprocess.PIPE)
    terminal.command(AIS_STATS, "--watch", "-p", job.pid)
    terminal.wait_for(r"(?=.* rank 0   /)(?=.* rank 1   /)")
    job.communicate()
