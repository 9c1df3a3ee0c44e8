"""Snapshots of writers that are running, stopped or killed."""
import os
import signal
import struct
import subprocess

import pytest

from harness import built, preloaded, report, run, wait_until


@pytest.fixture
def writers(start, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(bytes(4096))
    # Each snapshot copies the log, which would otherwise grow for as long as the snapshots take.
    small = preloaded(AIS_STATS_MAX_SIZE="1M")
    process = start("nice", built("segment/hot_writers"), data, env=small,
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"
    return process, data


def test_a_million_snapshots_are_never_torn_and_never_go_backwards(writers, segments):
    process, data = writers
    result = run(built("segment/snapshot_checker"), segments / f"rprof.{process.pid}", data,
                 1_000_000, timeout=900, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > 100, "the writers hardly ran"


def odd_cells(path):
    """How many cells are in mid-update."""
    with open(path, "rb") as file:
        used = struct.unpack_from("Q", file.read(32), 24)[0]
        data = os.pread(file.fileno(), used, 0)
    odd, chunk = 0, 256
    while chunk < used:
        size, kind, _, first, stride, count = struct.unpack_from("IHBBII", data, chunk)
        if kind == 33:
            odd += sum(data[chunk + first + index * stride] & 1 for index in range(count))
        chunk += size
    return odd


def test_a_writer_stopped_then_killed_in_mid_update_leaves_its_last_commit(writers, segments):
    process, data = writers
    segment = segments / f"rprof.{process.pid}"

    def stopped_in_an_update():
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        if odd_cells(segment):
            return True
        process.send_signal(signal.SIGCONT)

    # A stop takes effect on return from the kernel, so only a timer interrupt can catch an update.
    wait_until(stopped_in_an_update, seconds=300)
    stopped = report("-p", process.pid, "-i").file(data)["read"]
    process.kill()
    process.wait()
    killed = report("--read", segment).file(data)["read"]

    assert stopped["ops"] > 0 and stopped["bytes"] == 4096 * stopped["ops"]
    assert (killed["ops"], killed["bytes"]) == (stopped["ops"], stopped["bytes"])
