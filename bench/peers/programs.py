"""Real programs to measure. Each function makes what its program needs in a folder."""
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from timing import Client, Work
from tools import python_tools

SOURCE = Path(__file__).resolve().parents[2]
ALLOCATING = """
import json
rows = [{"id": i, "name": "x" * (i % 900), "tags": [i, str(i)]} for i in range(2000)]
for _ in range(100):
    rows = json.loads(json.dumps(rows))
    words = {row["name"] + str(row["id"]): row["name"].encode() for row in rows}
print("finished", flush=True)
"""
SQL = """pragma synchronous = off; pragma temp_store = memory; drop table if exists t;
    create table t as with recursive n(i) as (values(1) union all select i + 1 from n
    where i < 150000) select i, printf('%0200d', i * 7919 % 150001) as text from n;
    create index by_text on t(text); select 'finished', count(distinct upper(text) || i) from t;"""
MAKEFILE = f"""
CFLAGS = -O2 -D_GNU_SOURCE -I{SOURCE}/libstats -I{SOURCE}/libstats/include \\
    -I{SOURCE}/include_internal -I{SOURCE}/common
VPATH = {SOURCE}/libstats/profile
all: $(patsubst $(VPATH)/%.c,%.o,$(wildcard $(VPATH)/*.c))
\t@echo finished
"""


def quietly(*command: str) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def wait_until_succeeds(*command: str) -> None:
    deadline = time.monotonic() + 60
    while subprocess.run(command, capture_output=True).returncode != 0:
        if time.monotonic() > deadline:
            sys.exit(f"{' '.join(command)} still fails")
        time.sleep(0.01)


def loader(folder: Path) -> Work:
    command = [sys.executable, str(SOURCE / "examples/loader/train.py"), str(folder)]
    quietly(*command, "--make")
    return Work(command, last_words=b"bytes read", also=("py-spy",))


def pgbench(folder: Path) -> Work:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/postgres")).parent
    # PostgreSQL refuses to run as root.
    as_a_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    address = ["-h", str(folder), "-U", "bench", "postgres"]
    data = folder / "data"

    def prepare() -> None:
        wait_until_succeeds(f"{programs}/psql", "-Xc", "", *address)
        subprocess.run([f"{programs}/pgbench", "-i", *address], capture_output=True, check=True)

    def stop() -> None:
        os.kill(int((data / "postmaster.pid").read_text().split()[0]), signal.SIGINT)

    quietly(*as_a_user, f"{programs}/initdb", "--no-sync", "--no-locale", "-A", "trust",
            "-U", "bench", str(data))
    load = [f"{programs}/pgbench", "-n", "-c4", "-t600", *address]
    return Work([*as_a_user, f"{programs}/postgres", "-D", str(data), "-k", str(folder), "-h", "",
                 "-F"], client=Client(prepare, load, stop))


def redis(folder: Path) -> Work:
    socket = str(folder / "redis.sock")
    client = Client(lambda: wait_until_succeeds("redis-cli", "-s", socket, "ping"),
                    ["redis-benchmark", "-s", socket, "-n", "50000", "-t", "set,get", "-q"],
                    lambda: quietly("redis-cli", "-s", socket, "shutdown"))
    return Work(["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""],
                client=client)


def sqlite(folder: Path) -> Work:
    return Work(["sqlite3", str(folder / "rows.db"), SQL], last_words=b"finished",
                also=("heaptrack",))


def build(folder: Path) -> Work:
    (folder / "Makefile").write_text(MAKEFILE)
    return Work(["make", "-sB", f"-j{len(os.sched_getaffinity(0))}", "-C", str(folder), "CC=gcc"],
                last_words=b"finished")


def python(folder: Path) -> Work:
    """With memray's own interpreter, so that all tools run the same one."""
    (folder / "allocate.py").write_text(ALLOCATING)
    return Work([str(python_tools() / "python3"), str(folder / "allocate.py")],
                last_words=b"finished", also=("py-spy", "memray", "heaptrack"))
