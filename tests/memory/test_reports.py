"""What the reports say of memory, on programs whose use of it is known."""
import contextlib
import gzip
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import AIS_STATS, PYTHON, built, preloaded, report, run, wait_until

GROWER = built("memory/grower")
SOURCE_LINES = Path(__file__).with_name("grower.c").read_text().splitlines()
MIB = 1 << 20
KILLED = -signal.SIGKILL, 128 + signal.SIGKILL
WORKERS = 3


@pytest.fixture(autouse=True)
def untouched_allocations(monkeypatch):
    monkeypatch.delenv("MALLOC_PERTURB_", raising=False)


def about(mib):
    return pytest.approx(mib * MIB, rel=0.1)


def findings(profile, name):
    return [row for row in profile["findings"] if row["id"] == name]


def memory_of(profile, pid):
    (row,) = [row for row in profile["memory"] if row["pid"] == pid]
    return row


def read(*arguments):
    result = run(AIS_STATS, "--read", *arguments, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def saved(path, *command, **options):
    run(AIS_STATS, "-o", path, *command, **options)
    return path


@contextlib.contextmanager
def standing_by(*arguments, ready=1, **options):
    """The grower with the agent, from when it has its memory until the block ends."""
    with subprocess.Popen([GROWER, *map(str, arguments)], env=preloaded(), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as program:
        assert [program.stdout.readline() for _ in range(ready)] == ["ready\n"] * ready
        yield program


class Cgroup:
    def __init__(self, folder, name):
        self.folder, self.name = folder, name
        folder.mkdir()

    def limit(self, mib):
        for name in "memory.limit_in_bytes", "memory.memsw.limit_in_bytes":
            if (self.folder / name).exists():
                (self.folder / name).write_text(str(mib * MIB))
        (self.folder / "memory.swappiness").write_text("0")
        return self

    def enter(self):
        (self.folder / "cgroup.procs").write_text(str(os.getpid()))

    def remove(self):
        with contextlib.suppress(OSError):
            self.folder.rmdir()
        return not self.folder.exists()


@pytest.fixture
def cgroups():
    """Two cgroups of the test's own, one in the other. Version 2 lets no process's have any."""
    own = re.search(r"^\d+:memory:(.*)$", Path("/proc/self/cgroup").read_text(), re.M)
    name = f"{own[1].rstrip('/') if own else ''}/ais-stats-test-{os.getpid()}"
    try:
        outer = Cgroup(Path("/sys/fs/cgroup/memory" + name), name)
    except OSError:
        pytest.skip("no memory cgroup can be made here")
    inner = Cgroup(outer.folder / "inner", name + "/inner")
    yield outer, inner
    wait_until(inner.remove)
    wait_until(outer.remove)


@pytest.fixture(scope="module")
def leak(tmp_path_factory):
    """The profile of 32 MiB from load_table, and 300 MiB in 3 s from leak_row."""
    return saved(tmp_path_factory.mktemp("leak") / "leak.rprof", GROWER, "leak", 300)


@pytest.mark.parametrize("inner_mib, outer_mib", [(96, 512), (512, 96)])
def test_an_oom_kill_names_the_limit_and_the_line(cgroups, inner_mib, outer_mib):
    outer, inner = cgroups[0].limit(outer_mib), cgroups[1].limit(inner_mib)
    tightest = inner if inner_mib < outer_mib else outer

    profile = report(GROWER, "leak", 1024, status=None, preexec_fn=inner.enter)

    assert profile.result.returncode in KILLED
    first, (row,) = profile["findings"][0], profile["memory"]
    assert (first["id"], first["function"]) == ("out-of-memory", "leak_row")
    assert f"96.0 MiB limit of cgroup {tightest.name}." in first["message"]
    assert "32.0 MiB from load_table" in first["message"]
    assert (row["oom_killed"], row["limit"], row["limit_bytes"]) == (True, tightest.name, 96 * MIB)


@pytest.mark.parametrize("mode, function", [("leak", "leak_row"), ("hold", "load_table")])
def test_an_oom_kill_is_put_on_what_was_being_filled(cgroups, mode, function):
    reserved = [64 << 10] if mode == "leak" else []

    profile = report(GROWER, mode, 1024, *reserved, status=None,
                     preexec_fn=cgroups[0].limit(96).enter)

    (finding,) = findings(profile, "out-of-memory")
    assert finding["function"] == function and f"from {function} (" in finding["message"]


def test_a_program_that_moves_to_a_cgroup_is_followed(cgroups):
    outer, inner = cgroups
    outer.limit(256)

    profile = report("sh", "-c", f'echo $$ > {inner.folder}/cgroup.procs; exec "$0" leak 1024',
                     GROWER, status=None)

    assert f"limit of cgroup {outer.name}." in findings(profile, "out-of-memory")[0]["message"]


def test_only_the_worker_that_the_kernel_killed_is_named(cgroups):
    profile = report(GROWER, "lose-a-worker", preexec_fn=cgroups[0].limit(96).enter)

    victim = int(profile.result.stdout)
    assert [row["signal"] for row in profile["processes"]].count(signal.SIGKILL) == WORKERS
    assert [row["pid"] for row in profile["memory"] if row["oom_killed"]] == [victim]
    (finding,) = findings(profile, "out-of-memory")
    assert f"process {victim} " in finding["message"] and finding["function"] == "leak_row"


def test_a_process_without_the_agent_is_named_too(cgroups):
    static = built("memory/grower-static")

    profile = report(static, "leak", 1024, status=None, preexec_fn=cgroups[0].limit(96).enter)

    assert profile["totals"]["live_bytes"] is None
    assert "96.0 MiB limit" in findings(profile, "out-of-memory")[0]["message"]


def test_growth_says_when_the_limit_is_met(cgroups):
    profile = report(GROWER, "leak", 300, status=None, preexec_fn=cgroups[0].limit(1332).enter)

    (row,), (finding,) = profile["memory"], findings(profile, "memory-growth")
    seconds = re.search(r"limit of cgroup \S+ would have been met ([\d.]+) s", finding["message"])
    assert row["room_bytes"] == pytest.approx(1000 * MIB, rel=0.2)
    assert 5 < float(seconds[1]) < 20 and not row["oom_killed"]


def test_a_kill_just_after_a_neighbours_is_no_oom_kill(cgroups, tmp_path):
    enter, output = cgroups[0].limit(128).enter, tmp_path / "report.json"
    with subprocess.Popen([AIS_STATS, "-o", output, "sh", "-c", "echo $$; read line"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=enter) as tool:
        pid = int(tool.stdout.readline())
        assert run(GROWER, "hold", 512, preexec_fn=enter).returncode == -signal.SIGKILL
        os.kill(pid, signal.SIGKILL)
        tool.wait()

    profile = json.loads(output.read_text())
    assert profile["processes"][0]["signal"] == signal.SIGKILL
    assert not findings(profile, "out-of-memory")


def test_a_kill_in_another_cgroup_is_not_put_on_a_small_new_process(cgroups, tmp_path):
    script, output = "echo; read line; sh -c 'kill -9 $$'; echo", tmp_path / "report.json"
    with subprocess.Popen([AIS_STATS, "-o", output, "sh", "-c", script], bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tool:
        tool.stdout.readline()
        tool.send_signal(signal.SIGSTOP)  # so that one poll has both kills
        try:
            victim = run(GROWER, "hold", 512, preexec_fn=cgroups[0].limit(64).enter)
            tool.stdin.write(b"\n")
            tool.stdout.readline()
        finally:
            tool.send_signal(signal.SIGCONT)

    profile = json.loads(output.read_text())
    assert victim.returncode == -signal.SIGKILL
    assert signal.SIGKILL in [row["signal"] for row in profile["processes"]]
    assert not findings(profile, "out-of-memory")


def test_a_leak_has_its_rate_and_line_and_a_plain_kill_is_no_oom_kill(leak):
    profile = report("--read", leak)

    assert profile["processes"][0]["signal"] == signal.SIGKILL
    assert not findings(profile, "out-of-memory")
    (finding,) = findings(profile, "memory-growth")
    lines = {row["function"]: row for row in profile["memory_lines"]}
    assert finding["function"] == "leak_row"
    assert lines["leak_row"]["bytes_per_second"] == pytest.approx(100 * MIB, rel=0.4)
    assert lines["leak_row"]["live_bytes"] == about(300)
    assert lines["load_table"]["bytes_per_second"] == pytest.approx(0, abs=MIB)
    assert profile.function("churn")["total_allocated_bytes"] == about(300)
    assert profile.function("churn")["total_live_bytes"] == 0


def test_a_reservation_hides_no_leak(tmp_path):
    path = saved(tmp_path / "reserved.rprof", GROWER, "leak", 300, 64 << 10)

    profile = report("--read", path)

    assert [row["function"] for row in findings(profile, "memory-growth")] == ["leak_row"]
    assert [(row["function"], row["is_mostly_untouched"]) for row in profile["memory_lines"]][:3] \
        == [("reserve", True), ("leak_row", False), ("load_table", False)]
    assert re.search(r"mostly untouched +reserve .*\n.* leak_row .*\n.* load_table ", read(path))


def test_the_text_has_the_lines_only_where_memory_matters(leak):
    text = read(leak)
    small = run(AIS_STATS, GROWER, "hold", 8, text=True)

    assert re.search(r"^Memory by line.*\n.*\n +300 MiB +300 MiB .* leak_row \(grower\.c:\d+\)",
                     text, re.M)
    assert len(text.split("\nThreads")[0].splitlines()) <= 50
    assert "Peak memory" in small.stdout and "Memory by line" not in small.stdout


def test_a_wrapper_of_malloc_has_a_row_for_each_caller():
    text = run(AIS_STATS, GROWER, "wrap", 128, text=True).stdout

    rows = re.findall(r"\n +([\d.]+) MiB .* wrapper \(.* use_wrapper \(grower\.c:(\d+)\)", text)
    assert [float(mib) for mib, _ in rows] == [128, 64] and int(rows[1][1]) == int(rows[0][1]) + 1


@pytest.mark.parametrize("kind, leaked, churned", [("memory", 300, 0), ("allocated", 300, 300)])
def test_folded_stacks_weigh_bytes(leak, kind, leaked, churned):
    lines = [line.rsplit(" ", 1)
             for line in read(leak, "--format", "folded", "--stacks", kind).splitlines()]

    assert sum(int(size) for stack, size in lines if ";leak_row" in stack) == about(leaked)
    assert sum(int(size) for stack, size in lines if ";churn" in stack) == about(churned)


def test_bytes_are_not_added_to_time(tmp_path):
    result = run(AIS_STATS, "--stacks", "cpu,memory", "touch", tmp_path / "ran", text=True)

    assert result.returncode and "bytes" in result.stderr and not (tmp_path / "ran").exists()


def fields_of(message):
    """The numbers and the contents of a protocol buffer's fields."""
    while message:
        (tag, message) = varint(message)
        (value, message) = varint(message)
        if tag & 7:
            value, message = message[:value], message[value:]
        yield tag >> 3, value


def varint(data):
    length = next(i for i, byte in enumerate(data) if byte < 128) + 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[:length])), data[length:]


def test_pprof_has_the_heap_after_its_types_of_time(leak, tmp_path):
    read(leak, "--format", "pprof", "-o", tmp_path / "out")
    fields = list(fields_of(gzip.decompress((tmp_path / "out").read_bytes())))
    strings = [value.decode() for number, value in fields if number == 6]
    types = [strings[dict(fields_of(value))[1]] for number, value in fields if number == 1]
    held = 0
    for values in (dict(fields_of(value))[2] for number, value in fields if number == 2):
        for _ in range(types.index("inuse_space") + 1):
            value, values = varint(values)
        held += value

    assert types[:2] == ["cpu", "io"] and strings[dict(fields)[14]] == "cpu"
    assert types[-3:] == ["inuse_space", "peak_space", "alloc_space"]
    assert held == about(332)


def test_what_is_held_is_a_gauge_for_prometheus(leak):
    types = dict(re.findall(r"^# TYPE (\w+) (\w+)", read(leak, "--format", "prometheus"), re.M))

    assert types["ais_functions_total_live_bytes"] == types["ais_memory_live_bytes"] == "gauge"
    assert types["ais_functions_total_allocated_bytes_total"] == "counter"


def test_a_cut_has_what_was_held_at_its_end(leak):
    whole = report("--read", leak)
    point = [row for row in whole["memory_timeline"] if row["function"] == "leak_row"][-8]

    cut = report("--read", leak, "--to", f"{point['time_ns'] - whole['totals']['start_ns']}ns")

    assert 0 < point["live_bytes"] < 290 * MIB
    assert cut.function("leak_row")["total_live_bytes"] == about(point["live_bytes"] / MIB)
    assert cut.function("load_table")["total_peak_bytes"] == about(32)
    assert cut.function("leak_row")["total_allocated_bytes"] is None


def test_a_diff_has_the_lines_that_changed(leak, tmp_path):
    before = saved(tmp_path / "before.rprof", GROWER, "leak", 20)

    changes = report("--diff", before, leak)["memory_lines"]

    assert (changes[0]["function"], changes[0]["delta"]["live_bytes"]) == ("leak_row", about(280))
    assert changes[0]["line"] == SOURCE_LINES.index("static APART void leak_row(void)") + 3
    assert all(row["noise"] for row in changes[1:])


def test_without_the_sampled_heap_it_is_unknown(leak, tmp_path):
    off = saved(tmp_path / "off.rprof", "--no-memory", PYTHON, "-c", "sum(range(10**7))")
    profile = report("--read", off)

    assert profile["totals"]["live_bytes"] is None
    assert {row["total_live_bytes"] for row in profile["functions"]} == {None}
    assert "[gap] no-heap" in read(off, "--format", "folded", "--stacks", "memory")
    assert report("--diff", off, leak)["memory_lines"] is None


def test_the_difference_from_the_resident_size_is_named(tmp_path):
    with standing_by("reserve", 128, cwd=tmp_path) as program:
        balance = memory_of(report("-i", "-p", program.pid), program.pid)["balance"]
        text = " ".join(run(AIS_STATS, "-i", "-p", program.pid, text=True).stdout.split())

    assert balance["heap_bytes"] == about(128 + 512)
    assert balance["untouched_bytes"] == about(512)
    assert balance["shared_bytes"] >= 32 * MIB
    assert 96 * MIB <= balance["file_bytes"] + balance["shared_bytes"] < 120 * MIB
    assert "MiB reserved but untouched" in text and "MiB of shared memory" in text


def test_what_an_allocator_keeps_is_named():
    with standing_by("fragment", 160) as program:
        balance = memory_of(report("-i", "-p", program.pid), program.pid)["balance"]

    assert balance["heap_bytes"] < 16 * MIB
    assert balance["freed_bytes"] == pytest.approx(160 * MIB, rel=0.15)


@pytest.mark.parametrize("habit, private, copied", [("read", 0, 0), ("copy", 64, 64),
                                                    ("allocate", 64, 0)])
def test_workers_that_copy_are_told_from_those_that_allocate(habit, private, copied):
    with standing_by(habit, 128, ready=WORKERS) as program:
        profile = report("-i", "-p", program.pid)

    workers = [row for row in profile["memory"] if row["pid"] != program.pid]
    copying = [row for row in findings(profile, "memory-growth")
               if "copy-on-write" in row["message"]]
    assert profile["totals"]["tree_peak_bytes"] == about(128 + WORKERS * private)
    assert [row["copied_bytes"] for row in workers] == \
        [pytest.approx(copied * MIB, abs=4 * MIB)] * WORKERS
    assert len(copying) == (habit == "copy")
    assert all("3 forked workers" in row["message"] and "load_table" in row["message"]
               for row in copying)
