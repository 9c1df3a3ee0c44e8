"""Many kills, many threads and many readers, against the programs' own counts."""
import json
import struct
import subprocess

import pytest

from harness import AGENT, AIS_STATS, built, preloaded, report, run, wait_until

KIB, MIB = 1 << 10, 1 << 20
PATIENCE = 900
LOG_CHUNK = 120


def output_of(*command, **options):
    result = run(*command, timeout=PATIENCE, text=True, **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_a_thousand_kills_lose_no_completed_call_and_hang_no_reader(segments):
    work = segments / "work"  # in memory, where calls are short and more kills meet the agent
    work.mkdir()
    outcome = output_of(built("proof/killer"), built("proof/victim"), f"LD_PRELOAD={AGENT}",
                        1000, 1, cwd=work)
    print(outcome)
    assert outcome["operations"] > 100_000 and outcome["snapshots"] >= 800
    assert 0 < outcome["before_any_call"] < 800
    assert outcome["in_mid_update"] >= outcome["stepped"] // 10, "too few kills met an update"


def log_bytes(segment):
    """What the log of samples takes. It grows with time, not with threads, to its own budget."""
    data, total = segment.read_bytes(), 0
    chunk, _, used_bytes = struct.unpack_from("IIQ", data, 16)
    while chunk < used_bytes:
        size, kind = struct.unpack_from("IH", data, chunk)
        total += size if kind == LOG_CHUNK else 0
        chunk += size
    return total


@pytest.fixture
def crowd(segments, tmp_path):
    """Runs waves of threads, checks the totals, and gives the program's word and the report."""
    def run_crowd(threads, waves):
        data = tmp_path / "data"
        data.write_bytes(bytes(512))
        own = output_of(built("proof/crowd"), data, threads, waves,
                        env=preloaded(AIS_STATS_KEEP="1"))
        (segment,) = segments.glob("rprof.*")
        measured = report("--read", segment)
        reads = measured.file(data)["read"]
        assert (reads["ops"], reads["bytes"]) == (own["ops"], own["bytes"])
        assert sum(row["threads"] for row in measured["threads"]) == threads * waves + 1
        assert not [gap for gap in measured.ids("gaps") if "full" in gap]
        print(own, segment.stat().st_blocks * 512)
        return own, measured, segment.stat().st_blocks * 512

    return run_crowd


def test_a_thousand_threads_at_once(crowd, tmp_path):
    own, measured, segment_bytes = crowd(1000, 1)
    bare = output_of(built("proof/crowd"), tmp_path / "data", 1000, 1)
    assert len(measured["threads"]) == 1001
    assert segment_bytes < 1000 * 8 * KIB
    assert own["late"]["resident"] - bare["late"]["resident"] < 1000 * 64 * KIB


def test_a_hundred_thousand_short_lived_threads(crowd, segments):
    own, measured, segment_bytes = crowd(8, 12_500)
    (segment,) = segments.glob("rprof.*")
    logged, (used_bytes,) = log_bytes(segment), struct.unpack_from("Q", segment.read_bytes(), 24)
    assert len(measured["threads"]) == 9
    # Pages are allocated ahead of use, in proportion to the log too.
    assert used_bytes - logged < MIB // 2 and segment_bytes < 1.5 * used_bytes
    # Under 12 bytes for each of the last 90,000 threads.
    assert own["late"]["resident"] - own["early"]["resident"] - logged < MIB
    assert own["late"]["mapped"] - own["early"]["mapped"] < 4 * MIB


def test_sixteen_readers_change_nothing_and_each_sees_everything(start, tmp_path):
    data = tmp_path / "data"
    command = built("proof/watched"), data
    bare = output_of(*command, input="x")
    target = start(*command, env=preloaded(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert target.stdout.readline() == b"\n"

    logs = [tmp_path / f"reader-{number}" for number in range(16)]
    readers = []
    for log in logs:
        with open(log, "w") as output:
            readers.append(start(AIS_STATS, "-p", target.pid, "--every", "20ms", "--format", "json",
                                 stdout=output))
    wait_until(lambda: all(log.stat().st_size for log in logs), PATIENCE)
    assert json.loads(target.communicate(b"x", PATIENCE)[0]) == bare
    assert bare["signals"] == bare["interrupted"] == 0

    for reader, log in zip(readers, logs):
        assert reader.wait(PATIENCE) == 0
        windows = [json.loads(line)["totals"] for line in log.read_text().splitlines()]
        assert sum(window["read"]["bytes"] for window in windows) == bare["read"]
        assert sum(window["write"]["bytes"] for window in windows) == bare["written"]
