"""The segment's name, lock and lifetime, in directories that are shared, small or missing."""
import fcntl
import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import AGENT, AIS_STATS, PYTHON, preloaded, report, run, wait_until
from trees import HELLO, in_namespaces, names, needs_root, same_as_bare, saved_report, written

WAITER = "echo 123 > before; echo ready; read line; echo 12345 > after"


def waiting(start, *prefix, **options):
    """Starts a shell that has written one file, and writes another when it is let go."""
    process = start(*prefix, "sh", "-c", WAITER, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    **options)
    assert process.stdout.readline() == b"ready\n"
    return process


def let_go(process):
    process.communicate(b"\n", timeout=60)
    return process.returncode


def is_locked(path, byte=0):
    with open(path, "rb") as file:
        asked = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, byte, 1, 0)
        answer = fcntl.fcntl(file, fcntl.F_OFD_GETLK, asked)
    return struct.unpack_from("h", answer)[0] != fcntl.F_UNLCK


def holds(process, path):
    return str(path) in run("ls", "-l", f"/proc/{process.pid}/fd", text=True).stdout


def test_it_is_private_small_locked_and_removed_at_exit(start, segments):
    process = waiting(start, env=preloaded(), umask=0o277)
    segment = segments / f"rprof.{process.pid}"
    assert segment.stat().st_mode & 0o777 == 0o600
    assert segment.stat().st_blocks * 512 <= 64 << 10
    assert is_locked(segment)
    assert (let_go(process), names(segments)) == (0, [])


def test_it_outlasts_sigkill_and_its_lock_does_not(start, segments):
    script = "import os, sys; os.fork() or sys.stdin.read(); print(flush=True); sys.stdin.read()"
    process = start(PYTHON, "-c", script, env=preloaded(), stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE)
    process.stdout.readline()
    process.kill()
    process.wait()
    assert not is_locked(segments / f"rprof.{process.pid}")
    process.stdin.close()


def identities(segment):
    """The owner's and its parent's (boot id, PID namespace, start ticks, pid)."""
    with open(segment, "rb") as file:
        header = file.read(256)
    return [struct.unpack_from("16sQQI", header, offset) for offset in (48, 88)]


def test_identities_that_were_handed_down_are_those_of_proc(segments):
    script = "for i in $(seq 100); do cat /proc/self/stat; done; cat /proc/$$/stat"
    boot = bytes.fromhex(Path("/proc/sys/kernel/random/boot_id").read_text().replace("-", ""))
    namespace = os.stat("/proc/self/ns/pid").st_ino
    for shell in "sh", "bash":
        result = run(shell, "-c", script + "; :", env=preloaded(AIS_STATS_KEEP="1"))
        *children, parent = [(boot, namespace, int(fields[21]), int(fields[0]))
                             for fields in map(bytes.split, result.stdout.splitlines())]
        assert len(children) == 100
        for child in children:
            assert identities(segments / f"rprof.{child[3]}") == [child, parent]


@pytest.mark.parametrize("settings, kept", [
    ({"AIS_STATS_LEVEL": "0"}, 0), ({"HIPFILE_STATS_LEVEL": "0"}, 0), ({"AIS_STATS_KEEP": "no"}, 0),
    ({"AIS_STATS_LEVEL": "1", "HIPFILE_STATS_LEVEL": "0"}, 1), ({"AIS_STATS_KEEP": "True"}, 1)])
def test_switches(settings, kept, segments):
    run(HELLO, env=preloaded(**{"AIS_STATS_KEEP": "1", **settings}), check=True)
    assert len(names(segments)) == kept


@pytest.mark.parametrize("text, size", [
    ("8M", 8 << 20), ("8mib", 8 << 20), ("8 MB", 8 << 20), ("1.5m", 3 << 19), ("131072", 128 << 10),
    ("256KiB", 256 << 10), ("1", 64 << 10), ("99999T", 1 << 30), ("lots", None), ("8Mx", None)])
def test_the_size_limit(text, size, segments):
    run(HELLO, env=preloaded(AIS_STATS_KEEP="1", AIS_STATS_MAX_SIZE=text), check=True)
    [segment] = segments.iterdir()
    assert segment.stat().st_size == (size or 64 << 20)
    assert ("bad-setting" in report("--read", segment).ids("gaps")) == (size is None)


@pytest.mark.parametrize("squat", [
    "echo precious > $name", "ln -s $PWD/victim $name", "mkfifo $name", "mkdir $name"])
def test_whatever_has_the_name_is_left_alone(squat, segments):
    Path("victim").write_text("precious\n")
    script = f"name={segments}/rprof.$$; {squat}; LD_PRELOAD={AGENT} exec env {HELLO}"
    run("sh", "-c", script, env={**os.environ, "AIS_STATS_KEEP": "1"}, check=True)
    squatter, segment = sorted(segments.iterdir())
    assert segment.name == squatter.name + ".1"
    assert written(report("--read", segment), "hello") == 500
    assert not squatter.is_file() or squatter.read_text() == "precious\n"


@needs_root
def test_another_users_forgery_is_not_adopted(segments):
    script = (f"name={segments}/rprof.$$; cp $name $name.copy; mv $name.copy $name; "
              f"chown 65534 $name; md5sum $name > sum; exec {HELLO}")
    run("sh", "-c", script, env=preloaded(), check=True)
    run("md5sum", "--check", "sum", check=True)


def test_pid_namespaces_share_the_directory(segments):
    unshare = " ".join(in_namespaces("--pid", "--fork", "--mount-proc"))
    script = f"for n in 1 2 3; do {unshare} dd if=/dev/zero of=$n bs=${{n}}000 count=1 & done; wait"
    profile = report("sh", "-c", script)
    assert [written(profile, name) for name in "123"] == [1000, 2000, 3000]
    writers = [row for row in profile["processes"] if "dd if=" in row["command"][:12]]
    assert sorted(row["write"]["bytes"] for row in writers) == [1000, 2000, 3000]
    assert names(segments) == []


@pytest.mark.parametrize("proc", ["--mount-proc", "--mount"])
def test_a_reused_pid_gets_a_segment_of_its_own(proc, segments):
    hide = "mount -t tmpfs none /proc; " if proc == "--mount" else ""
    script = f"{hide}AIS_STATS_KEEP=1 LD_PRELOAD={AGENT} exec env {HELLO}"
    for _ in range(3):
        run(*in_namespaces("--pid", "--fork", proc), "sh", "-c", script, check=True)
    assert names(segments) == ["rprof.1", "rprof.1.1", "rprof.1.2"]
    for segment in segments.iterdir():
        assert written(report("--read", segment), "hello") == 500


def on_tmpfs(options, script):
    """Runs a script with a new tmpfs as ./shm and as the segment directory."""
    os.mkdir("shm")
    mount = f"mount -t tmpfs -o {options} none shm; export AIS_STATS_DIR=$PWD/shm; "
    return run(*in_namespaces("--mount"), "sh", "-ec", mount + script)


FILL = "cat /dev/zero > shm/filler 2> /dev/null || :; "
MANY_FILES = "for n in range(20000): open(f'{n}', 'w').write('x')"


@pytest.mark.parametrize("options, before", [
    ("size=1m", FILL), ("ro", ""), ("size=1m", "AIS_STATS_DIR=/nonexistent; ")],
    ids=["full", "read-only", "missing"])
def test_the_program_runs_though_there_can_be_no_segment(options, before):
    result = on_tmpfs(options, f"{before} LD_PRELOAD={AGENT} sh -c '{HELLO}; {HELLO}'; "
                      f"{AIS_STATS} -o report.json {HELLO}; ls shm | grep -v filler || :")
    assert (result.returncode, result.stdout) == (0, b"hello\n" * 3), result.stderr
    profile = saved_report()
    assert profile["gaps"] or written(profile, "hello") == 500


def test_a_directory_that_fills_up_costs_rows_but_no_bytes():
    Path("job").write_text(f"""import os
with open("shm/filler", "wb", 0) as filler:
    filled = filler.write(bytes(8 << 20))
{MANY_FILES}
print(filled + 20000)""")
    result = on_tmpfs("size=4m", f"{AIS_STATS} -o report.json {PYTHON} job")
    assert result.returncode == 0, result.stderr
    assert saved_report()["totals"]["write"]["bytes"] == int(result.stdout)
    assert "segment-full" in saved_report().ids("gaps")


def test_a_program_that_needs_most_of_a_small_directory_gets_it():
    Path("job").write_text("""import os
for _ in range(3):
    os.fork() or os._exit(0)
for n in range(100000): os.path.exists(f'{n:0100}')
os.posix_fallocate(os.open("shm/tensors", os.O_CREAT | os.O_RDWR), 0, 56 << 20)""")
    result = on_tmpfs("size=64m", f"{AIS_STATS} -o report.json {PYTHON} job")
    assert result.returncode == 0, result.stderr
    assert "segment-full" in saved_report().ids("gaps")


def test_5000_commands_are_counted_in_bounded_space(start, segments):
    script = "i=0; while [ $i -lt 5000 ]; do /bin/echo 123; i=$((i + 1)); done > out"
    launcher = start(AIS_STATS, "-o", "report.json", "sh", "-c", script)
    most = 0

    def finished():
        nonlocal most
        most = max(most, len(os.listdir(segments)))
        return launcher.poll() is not None

    wait_until(finished, 600)
    assert (launcher.returncode, names(segments)) == (0, [])
    assert written(saved_report(), "out") == 20000
    assert most < 1000


def test_the_program_outlives_its_launcher_and_cleans_up(start, segments):
    launcher = waiting(start, AIS_STATS)
    launcher.send_signal(signal.SIGKILL)
    launcher.wait()
    # If the launcher had only just forked its witness, that holds the lock a moment longer.
    with open(next(segments.glob("rprof-run.*"))) as run_file:
        fcntl.lockf(run_file, fcntl.LOCK_SH, 1)
    let_go(launcher)
    assert (os.path.getsize("after"), names(segments)) == (6, [])


def test_the_program_outlives_an_attached_reader(start, segments):
    process = waiting(start, env=preloaded())
    reader = start(AIS_STATS, "-p", process.pid)
    wait_until(lambda: holds(reader, segments / f"rprof.{process.pid}"))
    reader.kill()
    reader.wait()
    assert (let_go(process), os.path.getsize("after")) == (0, 6)
    assert set(names(segments)) <= {f"rprof-watch.{os.geteuid()}"}


def test_a_launchers_environment_on_another_host(segments):
    """There the directory has the same name, and no launcher's file in it."""
    script = f"mount -t tmpfs none {segments}; sh -c '{HELLO}; exec {HELLO}'; echo {segments}/*"
    result = report(*in_namespaces("--mount", "--uts"), "sh", "-c", script).result
    assert result.stdout == b"hello\nhello\n" + bytes(segments / "*") + b"\n"


def test_unlinking_it_loses_a_reader_nothing_and_spares_the_next_owner(start, segments):
    process = waiting(start, env=preloaded())
    segment = segments / f"rprof.{process.pid}"
    reader = start(AIS_STATS, "-o", "report.json", "-p", process.pid)
    wait_until(lambda: holds(reader, segment))
    segment.unlink()
    segment.write_text("another's")
    assert (let_go(process), reader.wait(60)) == (0, 0)
    assert written(saved_report(), "after") == 6
    assert segment.read_text() == "another's"


def test_an_attached_reader_gets_descendants_that_come_and_go(start, segments):
    script = f"echo; read line; for i in $(seq 50); do {HELLO}; done > /dev/null"
    process = start("sh", "-c", script, env=preloaded(), stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE)
    process.stdout.readline()
    readers = [start(AIS_STATS, "-o", name, "-p", process.pid) for name in ("report.json", "2.txt")]
    watch = segments / f"rprof-watch.{os.geteuid()}"
    wait_until(lambda: watch.exists() and is_locked(watch, 0) and is_locked(watch, 1))
    wait_until(lambda: all(holds(reader, segments / f"rprof.{process.pid}") for reader in readers))
    assert [let_go(process), *(reader.wait(60) for reader in readers)] == [0, 0, 0]
    assert written(saved_report(), "hello") == 50 * 500
    assert names(segments) == []


@pytest.mark.parametrize("between", [[], ["env", "-i", "AIS_STATS_DIR={}"]], ids=["", "scrubbed"])
def test_nested_launches_both_get_the_process(between, segments):
    between = [word.format(segments) for word in between]
    outer = same_as_bare(*between, AIS_STATS, "-o", "report.json", "/usr/bin/env", HELLO)
    assert written(outer, "hello") == written(saved_report(), "hello") == 500
    assert names(segments) == []
