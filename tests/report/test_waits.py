"""How waits are shown, and which of them get the blame."""
import json
import re

import pytest
from harness import AIS_STATS, PYTHON, need, run
from saved_profile import CAUSES, MS, io, loader, sleeper, timed


@pytest.fixture
def report(tmp_path):
    def of(profile, *options, mode="--read"):
        profiles = profile if isinstance(profile, list) else [profile]
        paths = [one.save(tmp_path / f"{number}.rprof") for number, one in enumerate(profiles)]
        return run(AIS_STATS, *options, mode, *paths, check=True, text=True).stdout

    return of


def rows_under(title, text):
    block = re.search(rf"^{title}.*\n.*\n((?:.+\n)+)", text, re.M)
    return [" ".join(line.split()) for line in block[1].splitlines()] if block else []


def test_a_sleep_is_blamed_and_idle_threads_are_not(report):
    text = report(sleeper())

    assert ("10 threads spent 10.0 s in total: 1% computing, 0% in file I/O, "
            "70% waiting for other threads, 29% asleep.") in text
    assert "leaves out 9.00 s of idle waits" in text
    assert rows_under("Time by line", text) == ["90% 900 ms nap (app.c:20) sleep",
                                                "10% 100 ms step (app.c:20) CPU"]
    waits = json.loads(report(sleeper(), "--format", "json"))["waits"]
    assert {wait["function"]: wait["blamed_ns"] for wait in waits} == {
        "nap": 900 * MS, "pool": 0, "heartbeat": 0}


@pytest.mark.parametrize("cause", ["nap()", "join(nap)"])
def test_a_real_sleep_leads_beside_a_pool_a_heartbeat_and_a_listener(tmp_path, cause):
    (tmp_path / "job.py").write_text(f"""
import queue, socket, threading, time
def nap():
    time.sleep(0.8)
def join(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
def heartbeat():
    while True:
        time.sleep(0.7)
listener = socket.create_server(("127.0.0.1", 0))
for idle in heartbeat, listener.accept, *[queue.Queue().get] * 4:
    threading.Thread(target=idle, daemon=True).start()
time.sleep(0.05)
{cause}
""")
    text = run(AIS_STATS, PYTHON, tmp_path / "job.py", text=True).stdout
    rows = rows_under("Time by line", text)

    assert rows[0].endswith("nap (job.py:4) sleep")
    assert not re.search("heartbeat|a peer|a thread", "".join(rows))


def test_the_sleep_of_many_threads_is_blamed_though_their_work_adds_up_to_the_run(report):
    profile = timed(1000)
    profile.thread(thread=1000)
    profile.wait("main", cause="thread", ms=1000)
    for _ in range(10):
        profile.thread(cpu=100, sleep=900)
    profile.sample("work", cpu_ms=1000)
    profile.wait("work", "retry", cause="sleep", ms=9000, side_thread=1)

    assert rows_under("Time by line", report(profile)) == ["90% 9.00 s retry (app.c:20) sleep",
                                                           "10% 1.00 s work (app.c:10) CPU"]


def test_a_wait_that_nothing_explains_is_blamed_itself(report):
    profile = timed(0)
    profile.thread(thread=1000)
    profile.wait("main", cause="thread", ms=1000, object="condition done")

    assert rows_under("Time by line", report(profile)) == [
        "100% 1.00 s main (app.c:10) waiting for a thread: condition done"]


def test_estimates_look_estimated(report):
    profile = timed(100)
    profile.thread(cpu=100, fault=600, run_queue=300)
    profile.wait("main", "scan", cause="fault", ms=600, estimated=1, object="/data/table")
    text = report(profile)

    assert "~60% in page faults, ~30% waiting for a CPU." in text
    assert "~600 ms scan (app.c:20) page faults: /data/table" in rows_under("Time by", text)[0]


def test_mapped_files_are_ranked_by_their_faults(report):
    profile = timed(0)
    for path, length, touched, fault_ns in [("/big", 1 << 30, None, None),
                                            ("/cold", 8 << 20, 2 << 20, 600 * MS)]:
        profile.add("mappings", file=profile.file(path), protection=1, count=1, bytes=length,
                    touched_bytes=touched, storage_bytes=touched, fault_ns=fault_ns)

    assert rows_under("Mapped files", report(profile)) == [
        "~600 ms ~2.00 MiB ~2.00 MiB 8.00 MiB 1 r-- private /cold",
        "? ? ? 1.00 GiB 1 r-- private /big"]


def test_waits_that_were_not_recorded_are_unknown(report):
    assert "waits other than I/O are unknown" in report(loader())
    functions = json.loads(report(loader(), "--format", "json"))["functions"]
    assert {function["total_wait_ns"] for function in functions} == {None}
    assert "ais_functions_total_wait" not in report(loader(), "--format", "prometheus")
    assert "[gap] no-waits" in report(loader(), "--format", "folded", "--stacks", "wait")

    diff = json.loads(report([loader(), sleeper()], "--format", "json", mode="--diff"))
    assert diff["waits"] is None
    assert not any("total_wait_ns" in function["delta"] for function in diff["functions"])
    assert "Waits are not compared" in report([loader(), sleeper()], mode="--diff")


def test_a_lock_is_shown_with_its_holder(report):
    profile = timed(1000)
    profile.sample("main", "rebuild", cpu_ms=1000)
    profile.wait("serve", "lookup", cause="lock", ms=3000, object="mutex cache", side_thread=1)
    profile.wait("serve", "log", cause="lock", ms=2, object="mutex log", side_thread=1)
    for stack, cause, ms in (["main", "rebuild"], "cpu", 2400), (["main"], "io", 600):
        profile.add("holds", process=profile.process, object="mutex cache",
                    cause=CAUSES.index(cause), stack=profile.stack(*stack), time_ns=ms * MS)

    assert rows_under("Contended locks", report(profile)) == [
        "3.00 s mutex cache lookup (app.c:20) rebuild (app.c:20), computing (80%)"]


def test_the_sleep_of_a_locks_holder_is_no_idleness(report):
    profile = timed(0)
    profile.thread(lock=900, sleep=100)
    profile.wait("serve", cause="lock", ms=9000, object="mutex cache", side_thread=1)
    profile.wait("serve", "refresh", cause="sleep", ms=1000, side_thread=1)
    profile.wait("heartbeat", cause="sleep", ms=1000, side_thread=1)
    profile.add("holds", process=profile.process, object="mutex cache", time_ns=9000 * MS,
                cause=CAUSES.index("sleep"), stack=profile.stack("serve", "refresh"))

    assert rows_under("Time by line", report(profile))[1:] == [
        "10% 1.00 s refresh (app.c:20) sleep"]


def test_the_line_that_runs_a_command_is_named_with_it(report):
    profile = timed(0)
    profile.wait("main", "probe", cause="child", ms=1000, object="process 5001")
    profile.child("ping host")
    profile.wait("pause", cause="sleep", ms=990)

    assert rows_under("Time by line", report(profile)) == [
        "50% 1.00 s probe (app.c:20) waiting for a child: ping host",
        "50% 990 ms pause (app.c:10) sleep"]


def client(wait_ms):
    """The first thread listens, and another works, and waits for a database."""
    profile = timed(300, elapsed_ms=300 + wait_ms)
    profile.thread(peer=300 + wait_ms)
    profile.thread(cpu=300, peer=wait_ms)
    profile.sample("serve", cpu_ms=300)
    for name, address, ms, is_client in [("listen", "0.0.0.0:*", 300 + wait_ms, 0),
                                         ("query", "10.0.0.7:5432", wait_ms, 1)]:
        profile.wait(name, cause="peer", ms=ms, object=address, side_thread=is_client)
        profile.add("peers", address=address, outbound=is_client, wait_ns=ms * MS,
                    **io("read", 2 * is_client, 1024 * is_client), **io("write"))
    return profile


def test_a_peer_is_blamed_and_a_listener_is_not(report):
    text = report(client(700))

    assert rows_under("Time by line", text) == [
        "70% 700 ms query (app.c:10) waiting for a peer: 10.0.0.7:5432",
        "30% 300 ms serve (app.c:10) CPU"]
    assert rows_under("Peers", text) == ["700 ms 1.00 KiB 2 10.0.0.7:5432"]
    assert "700 ms 200 ms -500 ms 10.0.0.7:5432" in rows_under(
        "Peers", report([client(700), client(200)], mode="--diff"))


def test_prometheus_has_only_the_costliest_peers(report):
    profile = timed(0)
    for port in range(100):
        profile.add("peers", address=f"10.0.0.7:{port}", wait_ns=port * MS)
    metrics = report(profile, "--format", "prometheus")

    ports = re.findall(r'^ais_peers_wait_seconds_total.address="10.0.0.7:(\d+)', metrics, re.M)
    assert sorted(map(int, ports)) == list(range(80, 100))
    assert 'ais_rows_left_out{table="peers"} 80' in metrics


def test_cpu_time_inside_a_call_is_no_computing(report):
    profile = loader(samples=100)

    assert rows_under("Functions", report(profile)) == ["86% 86% 0 decode app.c:20",
                                                        "14% 100% 300 ms main app.c:10"]
    functions = json.loads(report(profile, "--format", "json"))["functions"]
    [main] = [function for function in functions if function["name"] == "main"]
    assert (main["total_cpu_ns"], main["total_computing_ns"]) == (800 * MS, 700 * MS)


@pytest.mark.parametrize("kinds, stacks", [
    (None, {"app;main;step 100000", "app;main;load;[read];/data/a 50000"}),
    ("io", {"app;main;load;[read];/data/a 50000"}),
    ("cpu", {"app;main;step 100000", "app;main;load;[read];/data/a 20000"}),
    ("WAIT, io", {"app;main;load;[read];/data/a 50000", "app;main;nap;[sleep] 900000",
                  "app;pool;[thread] 7000000", "app;heartbeat;[sleep] 2000000"}),
])
def test_folded_stacks_hold_the_kinds_asked_for(report, kinds, stacks):
    profile = sleeper()
    profile.sample("main", "load", cpu_ms=20, io_ms=50, file=profile.file("/data/a"))
    options = ["--stacks", kinds] if kinds else []

    assert set(report(profile, "--format", "folded", *options).splitlines()) == stacks


@pytest.mark.parametrize("kinds", ["", "cpu,", "cpu,naps"])
def test_an_unknown_kind_of_stack_is_refused(kinds):
    result = run(AIS_STATS, "--stacks", kinds, "true", text=True)

    assert result.returncode and "--stacks needs some of cpu|io|wait" in result.stderr


def test_prometheus_has_waits_by_cause_and_no_label_for_an_object(report):
    profile = sleeper()
    for address in range(50):
        profile.wait("main", cause="lock", ms=2, object=f"mutex {address:#x}")
    metrics = report(profile, "--format", "prometheus")

    assert re.search(r'^ais_waits_time_seconds_total\{cause="lock"\} 0\.10*$', metrics, re.M)
    assert "mutex" not in metrics
    checked = run(need("promtool"), "check", "metrics", input=metrics, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")


def test_a_diff_names_the_wait_that_grew_and_not_the_idle_ones(report):
    sides = [sleeper(400), sleeper(900)]

    assert rows_under("Waits", report(sides, mode="--diff")) == [
        "400 ms 900 ms +500 ms +500 ms sleep nap"]
    first = json.loads(report(sides, "--format", "json", mode="--diff"))["waits"][0]
    assert (first["cause"], first["function"], first["delta"]["time_ns"]) == (
        "sleep", "nap", 500 * MS)


def test_the_line_that_reads_a_commands_output_is_blamed(tmp_path):
    (tmp_path / "job.py").write_text("""import subprocess
subprocess.check_output(["sleep", "0.5"])
""")
    text = run(AIS_STATS, PYTHON, tmp_path / "job.py", text=True, check=True).stdout
    assert any("(job.py:2) read [pipe]" in row for row in rows_under("Time by line", text))


def test_an_event_loops_heartbeat_is_idle_beside_the_work(report):
    profile = timed(1000)
    profile.thread(sleep=1000)
    profile.thread(cpu=1000)
    profile.sample("crunch", cpu_ms=1000)
    profile.wait("beat", cause="sleep", ms=1000, object="event loop's timer")

    assert "beat" not in report(profile)
