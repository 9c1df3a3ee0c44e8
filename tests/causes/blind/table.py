"""The second set. A model wrote and labelled these jobs without sight of the rules."""
import contextlib
from pathlib import Path

from harness import need, run, wait_until
from jobs import Cause, Job
from surroundings import (MPIRUN, ON_LOOPBACK, answers, client, disk, http_servers, mpi, postgresql,
                          running)

HERE = Path(__file__).parent
TWO_RANKS = f"{ON_LOOPBACK} {{ais}} {MPIRUN} -n 2 {{program}}"
WINDOW = "--duration 1200ms"


def job(source, *causes, **options):
    return Job(Path(source).stem, source, causes, **options)


def compiled(source, *causes, beside=(), **options):
    """A job in Rust or Go, which meson does not build."""
    compiler, *flags = {".rs": ["rustc", "-O", "-g"], ".go": ["go", "build"]}[Path(source).suffix]

    @contextlib.contextmanager
    def program(folder):
        run(need(compiler), *flags, "-o", folder / "job", HERE / source, check=True)
        yield

    return job(source, *causes, command="{ais} ./job", beside=(program, *beside), **options)


def scanner(folder):
    """Fills the job's Redis, then asks again and again for a scan of all its keys."""
    def scan(has_ended):
        wait_until(lambda: answers(folder / "redis.sock", b"DEBUG POPULATE 300000\r\n"))
        (folder / "ready").touch()
        while not has_ended.wait(0.03):
            answers(folder / "redis.sock", b"KEYS *missing*\r\n")

    return running(scan)


JOBS = [
    job("audit_log.c", Cause("io", "audit", "audit.log"), beside=(disk,),
        findings=("sync-per-write", "lock-contention")),
    job("index_rebuild.c", Cause("cpu", "rebuild"), findings=("lock-contention",)),
    job("popen_probe.c", Cause("sleep"), shows=("sleep", "popen_probe.c:10")),
    job("getline_bytes.c", Cause("io", "next_line", "reads.fastq"), findings=("small-io",)),
    job("backoff.c", Cause("sleep", "main")),
    job("fork_shards.c", Cause("cpu", "align_shard"), findings=("straggler",)),
    job("event_loop.c", Cause("cpu", "resize")),
    job("spin_flag.c", Cause("sleep", "loader")),
    job("futures.cpp", Cause("cpu", "integrate"), findings=("straggler",)),
    job("backpressure.cpp", Cause("sleep", "upload")),
    job("endl.cpp", Cause("io", "main", "trajectory.csv"), findings=("small-io",)),
    job("log_filter.cpp", Cause("cpu", "is_error")),
    compiled("stages.rs", Cause("cpu", "digest")),
    compiled("token_cache.rs", Cause("sleep", "refresh"), findings=("lock-contention",)),
    compiled("collatz.go", Cause("cpu", "mix")),
    compiled("go_client.go", Cause("peer", object="{SLOW}"), beside=(http_servers,),
             findings=("slow-peer",)),
    job("crawl.py", Cause("peer", "fetch", "{SLOW}"), beside=(http_servers,),
        findings=("slow-peer",)),
    job("grid_search.py", Cause("cpu", "fit"), findings=("straggler",)),
    job("blocked_loop.py", Cause("sleep", "poll_sensor")),
    job("await_in_turn.py", Cause("peer", object="{SLOW}"), beside=(http_servers,),
        findings=("slow-peer",)),
    job("to_thread.py", Cause("cpu", "hash_password")),
    job("archive.py", Cause("cpu", module="lzma"), shows=("xz", "archive.py:8")),
    job("tokenize_threads.py", Cause("cpu", "count_words"), Cause("gil", "count_words"),
        findings=("gil-contention",)),
    job("grow_array.py", Cause("cpu", "<module>")),
    job("torch_decode.py", Cause("cpu", "__getitem__")),
    job("torch_fed.py", Cause("cpu", "step")),
    job("gzip_index.py", Cause("cpu", "<module>"), findings=("repeated-reads",)),
    job("commit_rows.py", Cause("io", "<module>"), beside=(disk,), findings=("sync-per-write",),
        shows=("results.db",)),
    job("cache_lock.py", Cause("cpu", "update_cache"), findings=("lock-contention",)),
    job("missed_signal.py", Cause("sleep", "<module>"), Cause("thread", "<module>")),
    job("log_stats.sh", Cause("cpu", module="lzma"), shows=("xz",)),
    job("fan_out.sh", Cause("sleep"), shows=("sleep 0.9",)),
    job("per_file.sh", Cause("cpu"), Cause("child"), shows=("basename",)),
    job("chain.mk", Cause("cpu", module="awk"), shows=("awk",)),
    job("mpi_mesh.c", Cause("cpu", "relax"), command=TWO_RANKS, beside=(mpi,), shows=("rank 1",),
        findings=("straggler",)),
    job("mpi_feeder.c", Cause("sleep", "main"), command=TWO_RANKS, beside=(mpi,),
        shows=("rank 0",), findings=("straggler",)),
    job("omp_rows.c", Cause("cpu", "dense_row"), findings=("straggler",)),
    job("omp_critical.c", Cause("sleep", "main"), findings=("lock-contention",)),
    job("pg_report.sh", Cause("peer", object="PGSQL"), beside=(postgresql,), shows=("psql",),
        findings=("slow-peer",)),
    job("web_app.py", Cause("cpu", "render"), window=WINDOW, serves=True,
        beside=(client("app.sock", b"GET / HTTP/1.0\r\n\r\n", 1000),)),
    Job("redis_keys", "", (Cause("cpu", module="redis"),), window=WINDOW, serves=True,
        command="redis-server --port 0 --unixsocket redis.sock --save '' "
                "--enable-debug-command yes", beside=(scanner,)),

    job("fine_pool.cpp"),
    job("fine_checksum.py"),
    job("fine_omp.c"),
    job("fine_sqlite.sh"),
    job("fine_numpy.py"),
    compiled("fine_scope.rs"),
]
