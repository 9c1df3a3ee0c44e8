"""The jobs that are tests. jobs.py explains the columns."""
from jobs import Cause, Job
from surroundings import (AS_A_USER, MPIRUN, ON_LOOPBACK, client, data, database, disk,
                          echo_servers, http_servers, lock_holder, mpi, postgresql, redis,
                          slow_feed)

LOCK, PEER, STRAGGLER = ["lock-contention"], ["slow-peer"], ["straggler"]
RANKS = {"command": f"{ON_LOOPBACK} {{ais}} {MPIRUN} -n 2 {{program}}", "beside": [mpi]}
FIRST_RANK = f"{ON_LOOPBACK} {MPIRUN} -n 1 {{ais}} {{program}} : -n 1 {{program}}"
REDIS = "{ais} redis-server --port 0 --unixsocket redis.sock --save '' --enable-debug-command yes"
PAGE, QUIT = b"GET / HTTP/1.0\r\n\r\n", b"GET /quit HTTP/1.0\r\n\r\n"
WINDOW = "--duration 800ms"

JOBS = [
    # One thread's own time
    Job("hot-loop", "hot_loop.c", [Cause("cpu", "solve")]),
    Job("generator", "generator.py", [Cause("cpu", "score")]),
    Job("own-import", "own_import.py", [Cause("cpu", "<module>")]),
    Job("backoff", "backoff.c", [Cause("sleep", "retry")]),
    Job("rate-limit", "rate_limit.py", [Cause("sleep", "throttle")]),
    Job("blocked-loop", "blocked_loop.py", [Cause("sleep", "handle")]),
    Job("timer-signal", "timer_signal.c", [Cause("event", "next_frame", "a signal")]),
    Job("poll-timeout", "poll_timeout.c", [Cause("event", "discover"), Cause("sleep", "discover")]),
    Job("small-reads", "small_reads.c", [Cause("io", "load", "records")], ["small-io"]),
    Job("flushed-lines", "flushed_lines.cpp", [Cause("io", "write_rows", "table.csv")],
        ["small-io"]),
    Job("syncs", "syncs.c", [Cause("io", "commit", "journal")], ["sync-per-write", "small-io"],
        beside=[disk]),
    Job("reread", "reread.py", [Cause("io", "load_header", "data")], ["repeated-reads"],
        beside=[data]),
    Job("cold-mapping", "cold_mapping.c", [Cause("fault", "look_up")], ["cold-mapping"],
        beside=[disk, data]),

    # Waits for something outside the job
    Job("file-lock", "file_lock.c", [Cause("lock", "enter", "shared.lock")], LOCK,
        beside=[lock_holder]),
    Job("named-pipe", "named_pipe.c", [Cause("thread", "follow", "feed")], beside=[slow_feed]),
    Job("unmeasured-child", "probes.py", [Cause("child", "probe")],
        command="{ais} --no-children {program}"),
    Job("device-wait", "device_wait.c", [Cause("gpu", "finish_step", "cudaDeviceSynchronize")]),
    Job("two-servers", "two_servers.c", [Cause("peer", "ask_database", "slow.sock")], PEER,
        ["slow.sock"], beside=[echo_servers]),
    Job("http-client", "http_client.py", [Cause("peer", "fetch_blob", "{SLOW}")], PEER, ["{SLOW}"],
        beside=[http_servers]),
    Job("event-loop", "event_loop.py", [Cause("peer", object="slow.sock")], PEER, ["slow.sock"],
        beside=[echo_servers]),
    Job("redis-client", "redis_client.py", [Cause("peer", "take_task", "redis.sock")], PEER,
        beside=[redis]),
    Job("row-lock", "row_lock.sql", [Cause("peer", object=".s.PGSQL")], PEER, [".s.PGSQL"],
        command="""sh -c 'exec "$@" "$PGBIN/pgbench" -n -c4 -j4 -t3 -f "$0"' {here}/row_lock.sql """
        "{ais}", beside=[postgresql]),

    # Locks, and what their holders did
    Job("mutex-sleep", "mutex_sleep.c", [Cause("sleep", "refresh")], LOCK, ["cache_lock"]),
    Job("mutex-compute", "mutex_compute.c", [Cause("cpu", "compact")], LOCK, ["table_lock"]),
    Job("rwlock-peer", "rwlock_peer.c", [Cause("peer", "reload", "slow.sock")], LOCK + PEER,
        beside=[echo_servers]),
    Job("held-lock", "held_lock.py", [Cause("sleep", "renew_token")], LOCK),
    Job("gil-hog", "gil_hog.py", [Cause("cpu", "hog"), Cause("gil", "read_blocks")],
        ["gil-contention"], ["GIL"], beside=[data]),

    # Threads and pools
    Job("one-cpu", "one_cpu.c", [Cause("run-queue")], ["cpu-starved"], ["CPU"]),
    Job("uneven-threads", "uneven_threads.c", [Cause("cpu", "large_piece")], STRAGGLER),
    Job("slow-producer", "slow_producer.c", [Cause("sleep", "produce")]),
    Job("slow-consumer", "slow_consumer.c", [Cause("cpu", "encode")]),
    Job("barrier-turns", "barrier_turns.c", [Cause("sleep", "fetch_halo")]),
    Job("futures", "futures.cpp", [Cause("cpu", "build_index")], STRAGGLER),
    Job("task-pool", "task_pool.cpp", [Cause("sleep", "download")]),
    Job("thread-pool", "thread_pool.py", [Cause("peer", "fetch", "slow.sock")], PEER,
        beside=[echo_servers]),
    Job("process-pool", "process_pool.py", [Cause("cpu", "align")], STRAGGLER),

    # Loaders
    Job("loader-download", "loader.py", [Cause("sleep", "download")], arguments="download"),
    Job("loader-decode", "loader.py", [Cause("cpu", "decode")], arguments="decode"),
    Job("loader-not-starved", "loader.py", [Cause("cpu", "step")], arguments="step", waiter=False),

    # Children, pipelines and builds
    Job("relay", "relay.c", [Cause("cpu", "render")]),
    Job("probes", "probes.py", [Cause("sleep", module="sleep"), Cause("child", "probe")],
        shows=["probe (probes.py"]),
    Job("polled-child", "polled_child.py", [Cause("cpu", "link_all")]),
    Job("slow-filter", "slow_filter.sh", [Cause("cpu", module="liblzma")], shows=["xz"],
        beside=[data]),
    Job("slow-source", "slow_source.sh", [Cause("sleep", "fetch")]),
    Job("background", "background.sh", [Cause("sleep", "fetch")], STRAGGLER),
    Job("wrapper", "wrapper.sh", [Cause("cpu", "link_all")]),
    Job("polling", "polling.sh", [Cause("sleep")], shows=["sleep"]),
    Job("make-chain", "chain.mk", [Cause("sleep", "fetch")], shows=["step fetch"]),
    Job("make-link", "long_link.mk", [Cause("cpu", "link_all")], shows=["step link"]),

    # OpenMP and MPI
    Job("omp-uneven", "omp_uneven.c", [Cause("cpu", "refine")], STRAGGLER),
    Job("omp-serial", "omp_serial.c", [Cause("sleep", "await_input")]),
    Job("omp-critical", "omp_critical.c", [Cause("sleep", "append_result")], LOCK),
    Job("mpi-slow-rank", "mpi_slow_rank.c", [Cause("cpu", "refine")], STRAGGLER, ["rank 1"],
        **RANKS),
    Job("mpi-late-root", "mpi_late_root.c", [Cause("sleep", "await_input")], STRAGGLER, ["rank 0"],
        **RANKS),
    Job("mpi-one-rank", "mpi_receive.c", [Cause("mpi", "gather")], shows=["MPI_Recv"],
        command=FIRST_RANK, beside=[mpi]),

    # Servers and windows
    Job("web-server", "web_server.py", [Cause("cpu", "render")], serves=True,
        beside=[client("web.sock", PAGE, 9, QUIT)]),
    Job("web-server-window", "web_server.py", [Cause("cpu", "render")], serves=True, window=WINDOW,
        beside=[client("web.sock", PAGE, 10_000)]),
    Job("redis-server", "", [Cause("sleep")], shows=["sleep"], serves=True, command=REDIS,
        beside=[client("redis.sock", b"DEBUG SLEEP 0.1\r\n", 8, b"SHUTDOWN\r\n")]),
    Job("redis-script", "redis_script.sh", [Cause("cpu"), Cause("peer", object="redis.sock")],
        PEER, ["redis"]),
    Job("postgresql-query", "postgresql_query.sh", [Cause("cpu", module="postgres")], PEER,
        ["postgres"], command=f"{AS_A_USER} {{ais}} {{program}}", beside=[database]),
    Job("window", "warm_up.py", [Cause("sleep", "poll_folder")], window=WINDOW),

    # Healthy
    Job("even-threads", "even_threads.c"),
    Job("large-reads", "large_reads.c", beside=[data]),
    Job("even-pool", "even_pool.py"),
    Job("checksums", "checksums.sh", beside=[data]),
    Job("make-even", "even.mk"),
    Job("omp-even", "omp_even.c"),
    Job("mpi-even", "mpi_even.c", **RANKS),
    Job("idle-kernel", "idle_kernel.py", window="--duration 1200ms"),
]
