"""What the agent saw, against the kernel's counts."""
import os
import subprocess
from pathlib import Path

import pytest

import harness

MIB = 1 << 20


def unseen(report):
    return {row["id"]: row["count"] for row in report["gaps"] if row["id"].startswith("unseen")}


@pytest.mark.parametrize("how, gap", [("read", "unseen-reads"), ("write", "unseen-writes")])
def test_bytes_that_bypass_libc_are_named(tmp_path, how, gap):
    (tmp_path / "data").write_bytes(bytes(8 * MIB))
    report = harness.report(harness.built("outside/bypass"), how, tmp_path / "data", 8)
    assert unseen(report) == {gap: pytest.approx(8 * MIB, abs=32768)}


@pytest.mark.parametrize("script", ["exec {}", "exec env nice {}", "{}; true", "({}); true"])
@pytest.mark.parametrize("how, size, gap", [("write", 1, "unseen-writes"),
                                            ("read", 200000, "unseen-reads")])
def test_a_short_process_however_it_was_started(tmp_path, script, how, size, gap):
    (tmp_path / "data").write_bytes(bytes(size))
    command = f"{harness.built('outside/bypass')} {how} data 1 {size}"
    report = harness.report("sh", "-c", script.format(command), cwd=tmp_path)
    assert unseen(report) == {gap: pytest.approx(size, rel=0.2)}


def test_a_dynamic_go_program_gets_no_tick_and_is_not_said_to_do_no_io(start, tmp_path):
    program = tmp_path / "reader"
    harness.run(harness.need("go"), "build", "-buildmode=pie", "-o", program,
                Path(__file__).with_name("reader.go"), check=True,
                env={**os.environ, "CGO_ENABLED": "0", "GOCACHE": str(tmp_path / "cache")})
    harness.run(harness.AIS_STATS, "-o", "report.txt", "sh", "-c", f"{program} /dev/null; true",
                cwd=tmp_path, check=True)
    text = " ".join((tmp_path / "report.txt").read_text().split())
    assert "A Go program" in text
    assert " 0% in file I/O" not in text
    assert "main.churn" in text or "outside-sampling-refused" in text
    # A tick would reach the agent's handler after Go has taken the thread pointer.
    process = start(program, "/dev/stdin", env=harness.preloaded(), stdin=subprocess.PIPE)
    harness.wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) > 1)
    assert Path(f"/proc/{process.pid}/timers").read_text() == ""


def test_a_childs_bytes_are_not_its_parents(tmp_path):
    script = f"{harness.built('outside/bypass')} write data 64; sleep 0.1"
    report = harness.report("sh", "-c", script, cwd=tmp_path)
    assert [row["count"] for row in report["gaps"] if row["id"] == "unseen-writes"] == [64 * MIB]


@pytest.mark.parametrize("command", [
    "true",
    "cp data copy",
    "sha256sum data",
    "tar cf - data | gzip -1 | wc -c",
    f"{harness.PYTHON} -c 'import decimal, json, sqlite3, ssl; open(\"data\", \"rb\").read()'",
    f"{harness.PYTHON} -c 'import multiprocessing as m; m.Pool(2).map(abs, range(9))'",
    "echo 'int main(){}' > a.c; cc a.c; bash -c 'ls -l | sort; id; date; cat absent'",
    "dd if=data of=copy bs=1M conv=fsync; kill -9 $$",
])
def test_ordinary_programs_have_no_gap(tmp_path, command):
    (tmp_path / "data").write_bytes(bytes(32 * MIB))
    assert not unseen(harness.report("sh", "-c", command, cwd=tmp_path, status=None))


def test_prefetching_is_named(tmp_path):
    prefetch = """if True:
        import os, resource, sys
        fd = os.open("data", os.O_RDONLY)
        os.fsync(fd)
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        before = resource.getrusage(resource.RUSAGE_SELF)
        for offset in range(0, 96 << 20, 1 << 17):
            os.posix_fadvise(fd, offset, 1 << 17, os.POSIX_FADV_WILLNEED)
        print((resource.getrusage(resource.RUSAGE_SELF).ru_inblock - before.ru_inblock) * 512)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_majflt)"""
    (tmp_path / "data").write_bytes(bytes(96 * MIB))
    report = harness.report(harness.PYTHON, "-IS", "-c", prefetch, cwd=tmp_path,
                            env={**os.environ, "LC_ALL": "C"})
    fetched, faults = map(int, report.result.stdout.split())
    if fetched < 90 * MIB or faults > 8:
        pytest.skip("the file is not on a device, or Python was not in the page cache")
    assert unseen(report) == {"unseen-storage": pytest.approx(fetched, rel=0.05)}
