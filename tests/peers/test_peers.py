"""Bytes, calls and waiting by remote address, and the finding slow-peer."""
import contextlib
import re
import socket
import socketserver
import subprocess
import threading
import time

import pytest

from harness import PYTHON, SOURCE, need, report, run


class Echo(socketserver.BaseRequestHandler):
    """Answers each message with two copies of it."""

    def handle(self):
        if self.server.socket_type == socket.SOCK_DGRAM:
            self.request[1].sendto(self.request[0] * 2, self.client_address)
            return
        while message := self.request.recv(4096):
            time.sleep(self.server.delay)
            self.request.sendall(message * 2)


@pytest.fixture
def serve():
    """Starts a server outside the measured job, and returns its address."""
    with contextlib.ExitStack() as stack:
        def start_server(address=("127.0.0.1", 0), family=socket.AF_INET, kind=socket.SOCK_STREAM,
                         delay=0):
            base = (socketserver.ThreadingTCPServer if kind == socket.SOCK_STREAM
                    else socketserver.UDPServer)
            settings = {"address_family": family, "delay": delay, "daemon_threads": True}
            server = stack.enter_context(type("Server", (base,), settings)(address, Echo))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return server.server_address

        yield start_server


def job(tmp_path, script, **options):
    """The script's lines count from 2."""
    (tmp_path / "job.py").write_text("import os, sys, threading, time; from socket import *\n" +
                                     re.sub(r"^ {8}", "", script.strip("\n"), flags=re.M))
    return report(PYTHON, "job.py", cwd=tmp_path, **options)


def moved(profile):
    """By address, the bytes written and read. They must add up to those of [socket]."""
    for op in "read", "write":
        for count in "ops", "bytes", "errors", "time_ns":
            assert sum(row[op][count] for row in profile["peers"]) == (
                profile.file("[socket]")[op][count])
    return {row["address"]: (row["write"]["bytes"], row["read"]["bytes"])
            for row in profile["peers"] if row["write"]["bytes"] + row["read"]["bytes"]}


def name(address):
    return f"{address[0]}:{address[1]}"


def test_a_client_through_every_kind_of_descriptor(serve, tmp_path):
    tcp, handed, path = serve(), serve(), serve(str(tmp_path / "a socket"), socket.AF_UNIX)
    abstract = serve(f"\0{tmp_path}", socket.AF_UNIX)
    with socket.create_connection(handed) as inherited:
        profile = job(tmp_path, f"""
        def ask(fd, size):
            os.write(fd, bytes(size))
            while size > 0: size -= len(os.read(fd, 9999)) / 2
        for timeout in None, 60:
            with create_connection({tcp}, timeout) as link:
                link.setblocking(True)
                ask(link.fileno(), 1), ask(os.dup(link.fileno()), 10)
                if os.fork() == 0:
                    ask(link.fileno(), 100), os._exit(0)
                os.wait()
        ask({inherited.fileno()}, 5)
        for address, size in ({path!r}, 7), ({abstract!r}, 9):
            with socket(AF_UNIX) as link:
                link.connect(address), ask(link.fileno(), size)
        near, far = socketpair()
        near.send(b"abc"), far.recv(9)
        """, pass_fds=[inherited.fileno()])
    assert moved(profile) == {name(tcp): (222, 444), name(handed): (5, 10), path: (7, 14),
                              f"@{tmp_path}": (9, 18), "[socket pair]": (3, 3)}


def test_ipv6(serve, tmp_path):
    try:
        six, four = serve(("::1", 0), socket.AF_INET6), serve()
    except OSError:
        pytest.skip("this kernel has no IPv6 loopback")
    profile = job(tmp_path, f"""
        for address in {six[:2]}, ("::ffff:127.0.0.1", {four[1]}):
            link = create_connection(address)
            link.send(b"x"), link.recv(2, MSG_WAITALL)
        """)
    assert moved(profile) == {f"[::1]:{six[1]}": (1, 2), name(four): (1, 2)}


def test_datagrams_count_for_the_address_in_each_call(serve, tmp_path):
    first, second, third = (serve(kind=socket.SOCK_DGRAM) for _ in range(3))
    profile = job(tmp_path, f"""
        link = socket(type=SOCK_DGRAM)
        link.sendto(bytes(1), {first}), link.sendmsg([bytes(20)], [], 0, {second})
        link.recvfrom(99), link.recvmsg(99)
        link.sendto(bytes(3), {first}), link.recv(99)
        link.connect({third}), link.send(bytes(7)), link.recv(99)
        """)
    assert moved(profile) == {name(first): (4, 8), name(second): (20, 40), name(third): (7, 14)}


def test_a_servers_clients_share_a_row_and_get_no_blame(start, tmp_path):
    listener = socket.create_server(("127.0.0.1", 0))
    local = socket.create_server(str(tmp_path / "local"), family=socket.AF_UNIX)
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind(("127.0.0.1", 0))
    with listener, local, datagrams:
        start(PYTHON, "-c", f"""if True:
            import time; from socket import *
            for family, address in ([(AF_INET, {listener.getsockname()})] * 9 +
                                    [(AF_UNIX, {local.getsockname()!r})] * 3):
                link = socket(family)
                link.connect(address), link.recv(1), time.sleep(0.05), link.send(bytes(10))
            for _ in range(5):
                socket(type=SOCK_DGRAM).sendto(bytes(1000), {datagrams.getsockname()})
            """)
        profile = job(tmp_path, f"""
        def talk(link): link.send(b"x"), link.recv(10, MSG_WAITALL)
        listener, local = socket(fileno={listener.fileno()}), socket(fileno={local.fileno()})
        for _ in range(8): talk(listener.accept()[0])
        link = listener.accept()[0]
        if os.fork() == 0: talk(link), os._exit(0)
        os.wait()
        for _ in range(3): talk(local.accept()[0])
        datagrams = socket(fileno={datagrams.fileno()})
        for _ in range(5): datagrams.recvfrom(9999)
        """, pass_fds=[listener.fileno(), local.fileno(), datagrams.fileno()])
    assert moved(profile) == {"127.0.0.1:*": (9, 5090), f"clients of {tmp_path}/local": (3, 30)}
    assert "slow-peer" not in profile.ids("findings")


def test_a_connection_that_was_accepted_out_of_sight():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()), listener.accept()[0] as accepted:
            profile = report("echo", "hello", stdout=accepted, stderr=subprocess.DEVNULL)
    assert moved(profile) == {"127.0.0.1:*": (6, 0)}


def test_peers_past_the_limit_share_a_row(tmp_path):
    profile = job(tmp_path, """
        link = socket(AF_UNIX, SOCK_DGRAM)
        for number in range(400):
            with socket(AF_UNIX, SOCK_DGRAM) as peer:
                peer.bind(str(number)), link.sendto(b"x", str(number))
        """)
    rows = moved(profile)
    assert 200 < len(rows) <= 257 and rows["[other peers]"] == (401 - len(rows), 0)


@pytest.mark.parametrize("timeout", [None, 60])
def test_the_slow_one_of_two_servers_is_found_with_its_line(serve, tmp_path, timeout):
    fast, slow = serve(), serve(delay=0.2)
    profile = job(tmp_path, f"""
        fast, slow = (create_connection(address, {timeout}) for address in [{fast}, {slow}])
        total = 0
        for _ in range(5):
            fast.send(b"x"), fast.recv(9), slow.send(b"x"); began = time.monotonic_ns()
            slow.recv(9)
            total += time.monotonic_ns() - began
        print(total)
        """)
    own_clock = pytest.approx(int(profile.result.stdout), rel=0.1)
    assert [row["wait_ns"] for row in profile["peers"] if row["address"] == name(slow)] == [
        own_clock]
    [finding] = [row for row in profile["findings"] if row["id"] == "slow-peer"]
    assert (finding["path"], finding["line"], finding["time_ns"]) == (name(slow), 6, own_clock)
    assert name(slow) in finding["message"] and "5 calls" in finding["message"]


@pytest.mark.parametrize("main", ["time.sleep(0.8)", "while time.thread_time() < 0.8: pass"])
def test_a_thread_in_the_background_gets_no_blame(serve, tmp_path, main):
    profile = job(tmp_path, f"""
        def heartbeat(link):
            while True: link.send(b"x"), link.recv(9)
        link = create_connection({serve(delay=0.05)})
        threading.Thread(target=heartbeat, args=[link], daemon=True).start()
        {main}
        """)
    assert max(row["wait_ns"] for row in profile["peers"]) > 0.3e9
    assert "slow-peer" not in profile.ids("findings")


def test_the_offset_table_matches_the_header():
    page = (SOURCE / "docs/segment/peers.md").read_text()
    number, size = re.search(r"type (\d+), (\d+) bytes", page).groups()
    claims = [f"RPROF_PEERS == {number}", f"sizeof(struct rprof_peer) == {size}"]
    for offset, size, field in re.findall(r"^\| (\d+) \| (\d+) \| `(\w+)`", page, re.M):
        claims += [f"offsetof(struct rprof_peer, {field}) == {offset}",
                   f"sizeof(((struct rprof_peer *)0)->{field}) == {size}"]
    assert len(claims) == 14
    source = '#include <stddef.h>\n#include "rprof/peers.h"\n' + "".join(
        f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    result = run(need("cc"), "-fsyntax-only", "-I", SOURCE / "include_internal", "-xc", "-",
                 input=source, text=True)
    assert result.returncode == 0, result.stderr
