"""What is counted of each call, and what the program sees of it."""
import os

import pytest

from harness import PYTHON, built, report, run


def python(script, folder):
    return report(PYTHON, "-Bc", script, cwd=folder)


def failures(row):
    return {(failure["op"], failure["error"]): failure["count"]
            for failure in row.get("failures", [])}


def metadata(row):
    return {op: counts["ops"] for op, counts in row.get("metadata", {}).items() if counts["ops"]}


def test_results_and_errno_are_unchanged(tmp_path):
    bare = run(built("io/results"), cwd=tmp_path)
    profile = report(built("io/results"), cwd=tmp_path)
    assert bare.returncode == 0 and b"errno 14" in bare.stdout
    assert profile.result.stdout.decode() == bare.stdout.decode()


def test_errors_are_counted_by_errno(tmp_path):
    profile = report(built("io/results"), cwd=tmp_path)
    data = profile.file(tmp_path / "data")
    assert failures(data)["read", "EINVAL"] == 5
    assert failures(data)["seek", "EINVAL"] == 1
    assert data["read"]["errors"] == sum(
        count for (op, _), count in failures(data).items() if op == "read")
    assert failures(profile.file(tmp_path / "missing")) == {
        ("open", "ENOENT"): 1, ("stat", "ENOENT"): 2000}
    assert failures(profile.file(tmp_path / "data/below")) == {("open", "ENOTDIR"): 1}
    assert failures(profile.file(tmp_path))["read", "EISDIR"] == 1
    assert failures(profile.file("/dev/full")) == {("write", "ENOSPC"): 1}


def test_a_file_without_a_name_is_listed_in_its_directory(tmp_path):
    profile = report(built("io/results"), cwd=tmp_path)
    if b"status.st_mode = 0," in profile.result.stdout:
        pytest.skip("this file system has no O_TMPFILE")
    assert f"status.st_mode = {0o100641},".encode() in profile.result.stdout
    assert [row["write"]["bytes"] for row in profile["files"]
            if row["path"].startswith(f"{tmp_path}/#")] == [7]


def check_spellings(profile, folder):
    assert metadata(profile.file(folder / "plain")) == {"open": 4, "close": 3, "seek": 1, "sync": 2}
    assert metadata(profile.file(folder / "examined")) == {"open": 1, "stat": 7, "rename": 1}
    assert metadata(profile.file(folder / "renamed")) == {"unlink": 1}
    assert metadata(profile.file(folder / "listed")) == {
        "open": 1, "list": 3, "close": 1, "unlink": 1}
    for path, moved in ("[socket]", (27, 27)), ("[pipe]", (60 + 14, 60 + 17)):
        assert (profile.file(path)["read"]["bytes"], profile.file(path)["write"]["bytes"]) == moved
    for name, interface in ("vectored", "posix"), ("stream", "stdio"), ("copied", "copy"):
        rows = profile.file(folder / name)["interfaces"]
        assert [row["interface"] for row in rows] == [interface]


@pytest.mark.parametrize("build", ["spellings", "spellings-fortified-large"])
def test_metadata_and_interfaces(build, tmp_path):
    check_spellings(report(built(f"io/{build}"), cwd=tmp_path), tmp_path)


def test_kinds_are_kept_apart(tmp_path):
    profile = python("""import os, socket
out, into = os.pipe()
os.write(into, b'p' * 11), os.read(out, 99)
a, b = socket.socketpair()
a.send(b's' * 10), a.sendmsg([b's' * 12]), b.recv(5), b.recvfrom(7), b.recvmsg(99)
master, terminal = os.openpty()
os.write(terminal, b't' * 33), os.read(master, 99)
os.write(os.open('/dev/null', os.O_WRONLY), b'd' * 44)
os.write(os.memfd_create('scratch'), b'm' * 55)
os.eventfd_write(os.eventfd(0), 1)
os.write(os.open('file', os.O_WRONLY | os.O_CREAT), b'f' * 66)
os.symlink('/dev/null', 'log')
os.write(os.open('log', os.O_WRONLY), b'd' * 77)
open('/proc/version').read()""", tmp_path)
    written = {(row["kind"], row["write"]["bytes"]) for row in profile["files"]
               if row["write"]["bytes"]}
    assert written == {("pipe", 11), ("socket", 22), ("terminal", 33), ("device", 44),
                       ("other", 55), ("other", 8), ("file", 66), ("device", 77)}
    assert profile["totals"]["write"]["bytes"] == 66
    assert profile.file("[pipe]")["read"]["bytes"] == 11
    assert profile.file("[socket]")["read"]["bytes"] == 22
    assert profile.file("[memfd:scratch]") and profile.file("[eventfd]")
    version = profile.file("/proc/version")
    assert version["kind"] == "other"
    assert version["read"]["bytes"] == len(open("/proc/version").read())


def test_a_busy_file_is_counted_exactly(tmp_path):
    profile = report(built("io/busy"), cwd=tmp_path)
    lines = profile.result.stdout.splitlines()
    assert len(lines) == 2
    for name, line in zip(("first", "second"), lines):
        row = profile.file(tmp_path / name)
        read = {**row["read"], **row["read_pattern"]}
        assert [read[key] for key in ("ops", "bytes", "sequential", "unaligned", "errors")] == [
            int(word) for word in line.split()]
        spread, = [entry for entry in row["distributions"] if entry["op"] == "read"]
        assert spread["size_bytes"]["p50"] == pytest.approx(4096, rel=0.125)
        assert 0 < spread["latency_ns"]["p50"] < 2.25 * read["time_ns"] / read["ops"]


def test_size_quantiles(tmp_path):
    profile = python("""import os
fd = os.open('file', os.O_WRONLY | os.O_CREAT)
for size in range(1, 5001):
    os.pwrite(fd, bytes(size * 7), 0)""", tmp_path)
    sizes, = [row["size_bytes"] for row in profile["distributions"]
              if (row["op"], row["kind"]) == ("write", "file")]
    assert sizes["count"] == 5000
    assert sizes["p50"] == pytest.approx(2500 * 7, rel=0.125)
    assert sizes["p99"] == pytest.approx(4950 * 7, rel=0.125)


def test_latency_quantiles(tmp_path):
    profile = report(built("io/interruptions"), "varied-waits", cwd=tmp_path)
    own = sorted(int(line) for line in profile.result.stdout.split())
    times, = [row["latency_ns"] for row in profile["distributions"]
              if (row["op"], row["kind"]) == ("read", "pipe")]
    assert times["count"] == len(own) == 200
    # The program's clock also sees the wrapper, and one rank either way is a matter of definition.
    for name, rank in ("p50", 100), ("p99", 198):
        assert own[rank - 2] * 0.875 - 100_000 <= times[name] <= own[rank]
    assert "read" in [row["op"] for row in profile.file(tmp_path / "fifo")["distributions"]]


def test_mapped_files_are_listed_with_a_gap(tmp_path):
    (tmp_path / "mapped").write_bytes(bytes(50000))
    profile = python("""import mmap
file = open('mapped', 'r+b')
for _ in range(3):
    mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ).read()
mmap.mmap(file.fileno(), 8192, flags=mmap.MAP_PRIVATE)
mmap.mmap(-1, 4096)""", tmp_path)
    assert sorted((row["path"], row["protection"], row["shared"], row["count"], row["bytes"])
                  for row in profile["mappings"]) == [
        (str(tmp_path / "mapped"), "r--", True, 3, 150000),
        (str(tmp_path / "mapped"), "rw-", False, 1, 8192)]
    assert profile.file(tmp_path / "mapped")["read"]["bytes"] == 0
    assert [row["touched_bytes"] for row in profile["mappings"] if row["shared"]] == [3 * 53248]


def test_libraries_and_locales_are_not_mapped_files():
    profile = report("sort", "/etc/passwd", env={**os.environ, "LC_ALL": "C.UTF-8"})
    assert profile["mappings"] == []
    assert "mapped-file" not in profile.ids("gaps")


def test_stdio_that_another_tool_has_hooked_is_left_alone():
    profile = report("sort", input=b"b\na\n",
                     env={**os.environ, "LD_PRELOAD": str(built("io/librival.so"))})
    assert profile.result.stdout == b"!a\nb\n"
    assert "stdio-unseen" in profile.ids("gaps")


def test_a_walk_inside_libc_is_a_gap(tmp_path):
    assert "directory-walk" in report(
        built("io/descriptors"), "directories", cwd=tmp_path).ids("gaps")
