"""The bytes that strace sees a command read and write, file by file."""
import collections
import re
import tempfile
from pathlib import Path

import pytest

from harness import need, run

READS = {"read", "pread64", "readv", "preadv", "preadv2"}
WRITES = {"write", "pwrite64", "writev", "pwritev", "pwritev2"}
COPIES = {"copy_file_range", "splice", "sendfile"}


def traced(*command, **options):
    """Maps (path, "read" or "write") to bytes."""
    moved = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        calls = ",".join(READS | WRITES | COPIES)
        result = run(need("strace"), "-ff", "-y", "-s0", "-o", f"{folder}/trace", "-e", calls,
                     *command, **options)
        if b"ptrace" in result.stderr.lower():
            pytest.skip("strace may not trace here")
        assert result.returncode == 0, result.stderr
        lines = [line for log in Path(folder).iterdir() for line in log.read_text().splitlines()]
    for line in lines:
        if not (match := re.fullmatch(r"(\w+)\((.*)\) += (\d+)", line)):
            continue
        name, paths = match[1], re.findall(r"\d+<([^>]*)>", match[2])
        directions = (["read"] if name in READS else ["write"] if name in WRITES
                      else ["write", "read"] if name == "sendfile" else ["read", "write"])
        for path, direction in zip(paths, directions):
            moved[path, direction] += int(match[3])
    return +moved


def reported(report):
    """The same from a report."""
    return +collections.Counter({(row["path"], direction): row[direction]["bytes"]
                                 for row in report["files"] for direction in ("read", "write")})


def under(folder, moved):
    """What happened below a folder, by relative path."""
    return {(path[len(f"{folder}/"):], direction): count
            for (path, direction), count in moved.items() if path.startswith(f"{folder}/")}
