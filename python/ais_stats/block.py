"""Profiling a block of a running program, by attaching the command to it."""
from __future__ import annotations

import contextlib
import ctypes
import os
import select
import shlex
import signal
import subprocess
from typing import Any, Iterator

from .profiles import Error, Option, Profile, command, unmeasured_environment

PR_SET_PTRACER = 0x59616D61
A_YEAR = "8760h"
OUTPUT_OPTIONS = ("-o", "--output", "--fd", "--format")
# The reader is an orphan, so that the program neither waits for it nor has it among its children.
# It prints its pid, and starts once it is sent a line.
START_ORPHAN = 'exec 3<&0; (read go <&3 && exec "$@" 3<&-) & echo $!'


def _allow_tracing_by(pid: int) -> None:
    """Yama lets only ancestors read a process's stacks. Without Yama this fails, harmlessly."""
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, *map(ctypes.c_ulong, (pid, 0, 0, 0)))


def _finish(reader: int, shell: subprocess.Popen[bytes]) -> bytes:
    assert shell.stdout
    has_ended = select.poll()
    has_ended.register(shell.stdout)
    if not has_ended.poll(0):
        os.kill(reader, signal.SIGTERM)
    saved, complaint = shell.communicate()
    if not saved:
        raise Error(os.fsdecode(complaint).strip() or "the reader ended without a profile")
    return saved


@contextlib.contextmanager
def profile(*options: Option) -> Iterator[Profile]:
    """Profiles this process and its descendants while the block runs, with or without the agent.

    `options` are the command's, such as "--interval", "1ms".
    """
    words = [str(option) for option in options]
    if any(word.startswith(OUTPUT_OPTIONS) for word in words):
        raise ValueError("profile() takes no outputs; call save() once the block has ended")
    result = Profile()
    with subprocess.Popen(
            ["/bin/sh", "-c", START_ORPHAN, "sh", command(), "-p", str(os.getpid()),
             "--duration", A_YEAR, "--ready-fd", "1", "--format", "rprof", *words],
            env=unmeasured_environment(), start_new_session=True, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as shell:
        assert shell.stdin and shell.stdout and shell.stderr
        reader = int(shell.stdout.readline())
        shell.wait()
        _allow_tracing_by(reader)
        shell.stdin.write(b"\n")
        if not shell.stdout.readline():
            raise Error(os.fsdecode(shell.stderr.read()).strip())
        owner = os.getpid()
        try:
            yield result
        finally:
            # A forked child that leaves the block must not end its parent's profile.
            if os.getpid() == owner:
                result._saved = _finish(reader, shell)


def load_ipython_extension(shell: Any) -> None:
    """After `%load_ext ais_stats`, a cell that begins with `%%ais_stats` prints its report."""
    def profile_cell(line: str, cell: str) -> None:
        with profile(*shlex.split(line)) as result:
            shell.run_cell(cell)
        shell.user_ns["ais_profile"] = result
        print(result, end="")

    shell.register_magic_function(profile_cell, "cell", "ais_stats")
