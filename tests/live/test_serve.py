"""--serve, scraped over loopback."""
import os
import shutil
import socket
import subprocess

from harness import AIS_STATS, PYTHON, built, need, preloaded, run
from serving import PIPES, get, scrape

ACTOR = built("command/actor")
WRITTEN = 'ais_io_bytes_total{program="actor",op="write"}'


def test_counters_never_go_back_as_processes_come_and_go(port, start):
    scrapes = []

    def expect(written, running):
        scrapes.append(scrape(port))
        assert scrapes[-1][WRITTEN] == written
        assert scrapes[-1]['ais_processes{program="actor"}'] == running

    first = start(ACTOR, "write", "a", 1000, "ready", "wait", "write", "a", 200, env=preloaded(),
                  **PIPES)
    first.stdout.readline()
    expect(1000, running=1)
    assert scrapes[-1]['ais_resident_bytes{program="actor"}'] > 0
    for _ in range(10):
        run(ACTOR, "write", "a", 3, env=preloaded())
    expect(1030, running=1)
    first.communicate(b".")
    expect(1230, running=0)
    run(ACTOR, "write", "a", 4, "raise", 9, env=preloaded())
    run(AIS_STATS, ACTOR, "write", "a", 10000)
    expect(11234, running=0)
    expect(11234, running=0)
    assert sum(value for series, value in scrapes[-1].items()
               if "mount_bytes" in series and "write" in series) == 11234
    for before, after in zip(scrapes, scrapes[1:]):
        assert all(after[series] >= before[series] for series in before if "_total" in series)


def test_thread_time_is_counted_by_cause(port):
    run("sleep", "0.2", env=preloaded())

    metrics = scrape(port)
    assert 0.2 <= metrics['ais_thread_time_seconds_total{cause="sleep"}'] < 30
    assert 0.2 <= metrics['ais_wait_seconds_total{program="sleep",cause="sleep"}'] < 30


def test_syncs_and_latencies_outlast_their_processes(port, start):
    script = """
import os, sys, time
fd, began = os.open("log", os.O_WRONLY | os.O_CREAT), time.monotonic()
for _ in range(7):
    os.write(fd, b"x"), os.fsync(fd)
print(time.monotonic() - began, flush=True)
sys.stdin.read()"""
    writers = [start(PYTHON, "-B", "-c", script, env=preloaded(), **PIPES) for _ in range(2)]
    seconds = sum(float(writer.stdout.readline()) for writer in writers)
    for writer in writers:
        assert scrape(port)['ais_io_latency_seconds_count{op="sync"}'] == 14
        writer.communicate()
    metrics = scrape(port)

    def values(start):
        return [value for series, value in metrics.items() if series.startswith(start)]

    assert values("ais_syncs_total") == [14] and values("ais_sync_errors_total") == [0]
    assert 0 < metrics['ais_io_latency_seconds_sum{op="sync"}'] < seconds
    assert values("ais_sync_time_seconds_total") == values('ais_io_latency_seconds_sum{op="sync"}')
    for op in "sync", "write":
        buckets = values(f'ais_io_latency_seconds_bucket{{op="{op}"')
        assert len(buckets) == 15 and buckets == sorted(buckets) and buckets[-2:] == [14, 14]


def test_bytes_are_counted_by_peer(port):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        script = f"import socket; socket.create_connection({address}).send(bytes(123))"
        run(PYTHON, "-c", script, env=preloaded(), check=True)

    series = f'ais_peer_bytes_total{{address="127.0.0.1:{address[1]}",op="write"}}'
    assert scrape(port)[series] == 123


def test_an_exec_counts_nothing_twice(port, start):
    shell = start("bash", "-c", f"printf 12345 >a; echo; read x; exec {ACTOR} write a 100",
                  env=preloaded(), **PIPES)
    shell.stdout.readline()
    scrape(port)
    shell.communicate(b"\n")
    after = scrape(port)
    assert (after[WRITTEN.replace("actor", "bash")], after[WRITTEN]) == (5, 100)


def test_labels_are_bounded_and_stay_text(port):
    shutil.copy(ACTOR, "original")
    for name in [b'quote" back\\slash\n\xff', *(b"program%d" % i for i in range(220))]:
        os.link("original", name)
        subprocess.run([b"./" + name, "write", "a", "1"], env=preloaded(), check=True)
    written = {series: value for series, value in scrape(port).items()
               if series.startswith("ais_io_bytes_total") and "write" in series}
    assert len(written) == 201 and sum(written.values()) == 221
    checked = run(need("promtool"), "check", "metrics", input=get(port)[1], text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")


def test_other_requests_and_a_silent_client(port):
    with socket.create_connection(("127.0.0.1", port)):
        assert get(port, "/nothing")[0] == 404
        assert get(port, method="POST")[0] in (405, 501)
        assert get(port, method="HEAD") == (200, "")


def test_a_port_that_is_taken(port):
    result = run(AIS_STATS, "--serve", f"127.0.0.1:{port}", text=True)
    assert result.returncode == 1 and "Address already in use" in result.stderr
