"""What stands outside a job: its files, the servers that it asks, and its own clients.

Each takes the job's folder, and lasts while the job runs. It may yield variables for the job.
"""
import contextlib
import fcntl
import http.server
import os
import random
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest

from harness import need, run, wait_until

SLOW_SECONDS = 0.1


@contextlib.contextmanager
def running(function):
    """Calls function(has_ended) in a thread. The event is set when the job is over."""
    has_ended = threading.Event()
    thread = threading.Thread(target=function, args=[has_ended])
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()


def appears(path, has_ended):
    while not path.exists() and not has_ended.wait(0.005):
        pass
    return path.exists()


@contextlib.contextmanager
def serving(server):
    with server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def data(folder):
    """The file "data": 8 MiB of random bytes, written through to storage."""
    with open(folder / "data", "wb") as file:
        file.write(random.Random(0).randbytes(8 << 20))
        file.flush()
        os.fsync(file.fileno())
    yield


@contextlib.contextmanager
def disk(folder):
    if run("stat", "-f", "-c", "%T", folder).stdout.strip() in (b"tmpfs", b"ramfs"):
        pytest.skip("the temporary folder is in memory")
    yield


@contextlib.contextmanager
def echo_servers(folder):
    """fast.sock and slow.sock, which send back each byte."""
    class Echo(socketserver.BaseRequestHandler):
        def handle(self):
            while byte := self.request.recv(1):
                time.sleep(SLOW_SECONDS * self.server.server_address.endswith("slow.sock"))
                self.request.send(byte)

    fast, slow = (socketserver.ThreadingUnixStreamServer(str(folder / name), Echo)
                  for name in ("fast.sock", "slow.sock"))
    with serving(fast), serving(slow):
        yield


@contextlib.contextmanager
def http_servers(_):
    """At the addresses $FAST and $SLOW."""
    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(SLOW_SECONDS * (self.server is slow))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok")

    fast, slow = (socketserver.ThreadingTCPServer(("127.0.0.1", 0), Page) for _ in range(2))
    with serving(fast), serving(slow):
        yield {"FAST": "%s:%d" % fast.server_address, "SLOW": "%s:%d" % slow.server_address}


@contextlib.contextmanager
def lock_holder(folder):
    """Keeps shared.lock for a while after the job has made the file "waiting"."""
    def hold(has_ended):
        appears(folder / "waiting", has_ended)
        has_ended.wait(6 * SLOW_SECONDS)
        fcntl.flock(lock, fcntl.LOCK_UN)

    with open(folder / "shared.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with running(hold):
            yield


@contextlib.contextmanager
def slow_feed(folder):
    """Writes six lines to the named pipe "feed"."""
    def feed(_):
        with open(folder / "feed", "wb", buffering=0) as pipe, contextlib.suppress(BrokenPipeError):
            for _ in range(6):
                time.sleep(SLOW_SECONDS)
                pipe.write(b"line\n")

    os.mkfifo(folder / "feed")
    with running(feed):
        try:
            yield
        finally:
            os.close(os.open(folder / "feed", os.O_RDONLY | os.O_NONBLOCK))


def ask(path, request):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(path))
        link.sendall(request)
        return link.recv(4096)


def answers(path, request):
    with contextlib.suppress(OSError):
        return ask(path, request)


def client(name, request, count, last=None):
    """Sends a request to the job's socket `count` times, with pauses between, then `last`."""
    def send(folder, has_ended):
        while not answers(folder / name, request) and not has_ended.wait(0.005):
            pass
        for _ in range(count - 1):
            if has_ended.wait(0.06):
                return
            answers(folder / name, request)
        if last:
            answers(folder / name, last)

    return lambda folder: running(lambda has_ended: send(folder, has_ended))


@contextlib.contextmanager
def daemon(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          **options) as process:
        try:
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def redis(folder):
    """At redis.sock."""
    with daemon(need("redis-server"), "--port", "0", "--unixsocket", "redis.sock", "--save", "",
                cwd=folder):
        wait_until(lambda: answers(folder / "redis.sock", b"PING\r\n"))
        yield


def need_namespaces(command):
    if run(need("unshare"), *command.split()[1:], "true").returncode != 0:
        pytest.skip("namespaces cannot be made here")


# PostgreSQL refuses to run as root.
AS_A_USER = "unshare --map-user=1000 --map-group=1000"


@contextlib.contextmanager
def database(_):
    """A PostgreSQL cluster in $PGHOST/data, with no server. The programs are in $PGBIN."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("the PostgreSQL server is not installed")
    need_namespaces(AS_A_USER)
    with tempfile.TemporaryDirectory() as home:
        run(*AS_A_USER.split(), initdb, "--no-sync", "--no-locale", "-U", "test", f"{home}/data",
            check=True)
        yield {"PGHOST": home, "PGPORT": "5432", "PGUSER": "test", "PGDATABASE": "postgres",
               "PGBIN": str(initdb.parent)}


@contextlib.contextmanager
def postgresql(folder):
    """A server of such a cluster, with one row in the table "counter"."""
    with database(folder) as variables:
        home, programs = variables["PGHOST"], Path(variables["PGBIN"])
        environment = {**os.environ, **variables}
        with daemon(*AS_A_USER.split(), programs / "postgres", "-D", f"{home}/data", "-k", home,
                    "-h", "", "-F", env=environment):
            wait_until(lambda: run(programs / "psql", "-Xc",
                                   "CREATE TABLE counter AS SELECT 0 AS value",
                                   env=environment).returncode == 0)
            yield variables


# mpirun listens on every interface, so it gets a network that has only one.
OWN_NETWORK = "unshare --net" + " --map-root-user" * (os.geteuid() != 0)
ON_LOOPBACK = OWN_NETWORK + """ sh -c 'ip link set lo up && exec "$@"' sh"""
MPIRUN = ("mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated "
          "--mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader")


@contextlib.contextmanager
def mpi(_):
    need("mpirun"), need("ip")
    need_namespaces(OWN_NETWORK)
    yield
