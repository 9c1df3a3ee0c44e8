"""The dashboard's and the alerts' queries, answered by Prometheus from what --serve gave it."""
import json
import re
import socket
from pathlib import Path
from urllib.parse import urlencode

import pytest
from harness import PYTHON, SOURCE, need, preloaded, run, wait_until
from serving import PIPES, get

yaml = pytest.importorskip("yaml")

ALERTS = SOURCE / "monitoring/alerts.yml"
DASHBOARD = json.loads((SOURCE / "monitoring/dashboard.json").read_text())
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
# It gives every metric a series: it syncs, talks to a peer, waits for a lock and causes a gap.
JOB = """
import ctypes, fcntl, os, socket, threading, time
ctypes.CDLL(None).ais_agent_phase_end(b"never begun")
held, wanted = open("lock", "w"), open("lock", "w")
fcntl.flock(held, fcntl.LOCK_EX)
threading.Thread(target=fcntl.flock, args=(wanted, fcntl.LOCK_EX), daemon=True).start()
server = socket.create_server(("127.0.0.1", 0))
client, log = socket.create_connection(server.getsockname()), open("log", "wb", 0)
client.send(bytes(4321))
while True:
    log.write(b"x"), os.fsync(log.fileno()), time.sleep(0.05)
"""


def test_prometheus_answers_every_query(port, start):
    start(PYTHON, "-c", JOB, env=preloaded(), **PIPES)
    Path("prometheus.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "scrape_configs": [{
        "job_name": "ais-stats", "scrape_interval": "2s",
        "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}]}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        own_port = probe.getsockname()[1]
    with open("prometheus.log", "w") as log:
        start(need("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data",
              f"--web.listen-address=127.0.0.1:{own_port}", stderr=log)
    wait_until(lambda: "ready to receive" in Path("prometheus.log").read_text(), seconds=90)

    def ask(route, **parameters):
        status, body = get(own_port, f"/api/v1/{route}?{urlencode(parameters)}")
        assert status == 200, body
        return json.loads(body)["data"]

    def answer(query):
        query = re.sub(r"\$(instance|program)", ".*", query).replace("$__rate_interval", "5m")
        return ask("query", query=query)["result"]

    sent = wait_until(lambda: answer('max(ais_peer_bytes_total{op="write"}) > 0'), seconds=90)
    assert sent[0]["value"][1] == "4321"
    for query in (target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]):
        wait_until(lambda: answer(query))
    for variable in DASHBOARD["templating"]["list"][1:]:
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
        assert ask(f"label/{label}/values", **{"match[]": metric})
    # With `bool`, a comparison keeps the series that would not fire.
    for rule in RULES:
        wait_until(lambda: answer(rule["expr"].replace(" > ", " > bool ")))
    assert len(ask("rules")["groups"][0]["rules"]) == len(RULES)


def rising(by):
    return f"0+{by}x30"


# For each alert, its series minute by minute: when all is well, and when it should fire.
STORIES = {
    "AisSlowStorage": {
        'ais_io_latency_seconds_bucket{op="read",le="0.268435455"}': (rising(100), rising(90)),
        'ais_io_latency_seconds_bucket{op="read",le="4.294967295"}': (rising(100), rising(100)),
        'ais_io_latency_seconds_bucket{op="read",le="+Inf"}': (rising(100), rising(100))},
    "AisSyncsFailing": {'ais_sync_errors_total{mount="/"}': ("3+0x30", rising(1))},
    "AisStuckOnLock": {'ais_longest_wait_seconds{cause="lock"}': ("2+0x30", rising(60)),
                       'ais_longest_wait_seconds{cause="event"}': (rising(60), rising(60))},
    "AisLockContention": {
        'ais_wait_seconds_total{program="a",cause="gil"}': (rising(6), rising(180)),
        'ais_wait_seconds_total{program="a",cause="sleep"}': (rising(600), rising(600))},
    "AisCpuStarved": {
        'ais_wait_seconds_total{program="a",cause="run-queue"}': (rising(60), rising(600)),
        'ais_cpu_seconds_total{program="a",mode="user"}': (rising(120), rising(120))},
    "AisSlowPeer": {'ais_peer_wait_seconds_total{address="a"}': (rising(60), rising(600)),
                    'ais_peer_ops_total{address="a",op="write"}': (rising(1), rising(120))},
}


@pytest.mark.parametrize("alert", [rule["alert"] for rule in RULES])
def test_an_alert_fires_when_it_should_and_only_then(alert):
    firing = f'count(ALERTS{{alertname="{alert}",alertstate="firing"}}) or vector(0)'
    Path("story.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [{
        "interval": "1m",
        "input_series": [{"series": series, "values": values[fires]}
                         for series, values in STORIES[alert].items()],
        "promql_expr_test": [{"expr": firing, "eval_time": "25m",
                              "exp_samples": [{"labels": "{}", "value": fires}]}],
    } for fires in (0, 1)]}))
    result = run(need("promtool"), "test", "rules", "story.yml", text=True)
    assert result.returncode == 0, result.stdout + result.stderr
