"""Large programs behave as they do bare, and their whole tree is measured."""
import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from harness import AIS_STATS, PYTHON, SOURCE, need, report, run, wait_until
from sampled import assert_accounted_for
from trees import names, same_as_bare, saved_report, written

# AIS_TEST_CPYTHON="test_io test_signal test_subprocess ..." runs others.
CPYTHON_TESTS = os.environ.get("AIS_TEST_CPYTHON", "test_os test_posix test_popen test_pty").split()


def test_part_of_cpythons_own_suite():
    if run(PYTHON, "-c", "import test.test_os").returncode != 0:
        pytest.skip("CPython's test suite is not installed")
    command = PYTHON, "-m", "test", "-j2", "-v", *CPYTHON_TESTS

    def totals(result):
        return sorted(re.findall(rb"^(?:OK|FAILED|ERROR:|FAIL:).*|^Ran \d+", result.stdout, re.M))

    bare = totals(run(*command, timeout=1800))
    assert bare and totals(report(*command, status=None, timeout=1800).result) == bare


def test_a_parallel_build(segments):
    outputs = [f"{n}.s" for n in range(8)]
    Path("Makefile").write_text("all: {0}\n{0}:\n\t@cc -S {1} -o $@\n".format(
        " ".join(outputs), SOURCE / "tests/lifecycle/hello.c"))
    profile = same_as_bare(need("make"), "--always-make", "-j4")
    assert sum("/cc1 " in row["command"] for row in profile["processes"]) == len(outputs)
    assert {(row["state"], row["exit_code"]) for row in profile["processes"]} == {("exited", 0)}
    assert all(written(profile, name) == os.path.getsize(name) for name in outputs)
    assert_accounted_for(profile)
    assert names(segments) == []


def test_git():
    script = f"""rm -rf one two; git init -q one; cd one; cp -r {SOURCE}/agent .; git add .
        git -c user.name=test -c user.email=test@example.com commit -qm first; git gc -q; cd ..
        git clone -q --no-local one two; cd two; git fsck; git rev-parse HEAD^{{tree}}"""
    need("git")
    profile = same_as_bare("sh", "-ec", script)
    assert written(profile, "two/agent/meson.build") == os.path.getsize("two/agent/meson.build")


JAVA = """
public class Main {
    public static void main(String[] arguments) throws Exception {
        var builder = new ProcessBuilder("/bin/sh", "-c", "echo 123 > child; env; exit 3");
        builder.environment().clear();
        System.out.println(builder.inheritIO().start().waitFor());
        java.nio.file.Files.write(java.nio.file.Path.of("parent"), new byte[5000]);
    }
}"""
NODE = """
const { spawnSync } = require("child_process");
const options = { env: {}, stdio: "inherit" };
console.log(spawnSync("/bin/sh", ["-c", "echo 123 > child; env; exit 3"], options).status);
require("fs").writeFile("parent", Buffer.alloc(5000), () => {});
"""


@pytest.mark.parametrize("runtime, name, source", [
    ("java", "Main.java", JAVA), ("node", "main.js", NODE)], ids=["java", "node"])
def test_a_runtime_that_spawns_with_an_empty_environment(runtime, name, source):
    Path(name).write_text(source)
    if run(need(runtime), name).returncode != 0:
        pytest.skip(f"this {runtime} cannot run a source file")
    profile = same_as_bare(runtime, name)
    assert (written(profile, "parent"), written(profile, "child")) == (5000, 4)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_postgresql_under_pgbench(public, start, monkeypatch, segments):
    tools = max(Path("/usr/lib/postgresql").glob("*/bin/pgbench"), default=None)
    if not tools or not tools.with_name("postgres").exists():
        pytest.skip("the PostgreSQL server is not installed")
    # The server refuses to run as root, so it needs a copy of the build that another user can read.
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    for part in "agent", "libstats", "ais-stats":
        shutil.copytree(AIS_STATS.parent.parent / part, public / part,
                        ignore=shutil.ignore_patterns("*.p"))
    segments.chmod(0o1777)
    monkeypatch.chdir(public)
    run(tools.with_name("initdb"), "--no-sync", "-U", "test", "data", check=True, **user)
    address = "-h", "127.0.0.1", "-p", free_port()
    server = start("ais-stats/ais-stats", "-o", "report.json", tools.with_name("postgres"),
                   "-D", "data", "-k", "", *address, "-F", **user)
    try:
        wait_until(lambda: run(tools.with_name("pg_isready"), *address).returncode == 0)
        client = tools, *address, "-U", "test"
        run(*client, "-i", "postgres", check=True)
        result = run(*client, "--connect", "-c4", "-t25", "postgres", check=True)
    finally:
        server.send_signal(signal.SIGTERM)
    assert b"processed: 100/100" in result.stdout and server.wait(60) == 0
    profile = saved_report()
    assert sum(row["state"] == "exited" for row in profile["processes"]) > 100
    assert sum(row["write"]["bytes"] for row in profile["files"] if "/pg_wal/" in row["path"]) > 1e7
    assert_accounted_for(profile)
    assert names(segments) == []
