"""--serve, scraped over loopback by these tests and by Prometheus."""
import http.client
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from harness import AIS_STATS, PYTHON, built, need, preloaded, run, wait_until

ACTOR = built("command/actor")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
WRITTEN = 'ais_io_bytes_total{program="actor",op="write"}'


def get(port, path="/metrics", method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def scrape(port):
    lines = [line.rpartition(" ") for line in get(port)[1].splitlines() if line[0] != "#"]
    return {series: float(value) for series, _, value in lines}


@pytest.fixture
def port(start, segments):
    server = start(AIS_STATS, "--serve", 0, **PIPES)
    address = urlsplit(server.stdout.readline().split()[1].decode())
    assert address.hostname == "127.0.0.1"
    yield address.port
    server.terminate()
    assert server.wait(30) == 0
    assert not list(segments.glob("rprof-*"))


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

    assert 0.2 <= scrape(port)['ais_thread_time_seconds_total{cause="sleep"}'] < 30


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


def test_prometheus_scrapes_it(port, start):
    run(ACTOR, "write", "a", 4321, env=preloaded())
    Path("prometheus.yml").write_text(json.dumps({"scrape_configs": [{
        "job_name": "ais-stats", "scrape_interval": "500ms",
        "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}]}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        own_port = probe.getsockname()[1]
    with open("log", "w") as log:
        start(need("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data",
              f"--web.listen-address=127.0.0.1:{own_port}", stderr=log)
    wait_until(lambda: "ready to receive" in Path("log").read_text(), seconds=90)

    def answer():
        _, body = get(own_port, f"/api/v1/query?query={quote(WRITTEN)}")
        return json.loads(body)["data"]["result"]

    assert wait_until(answer, seconds=90)[0]["value"][1] == "4321"
