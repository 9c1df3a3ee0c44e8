/* The tables of who ran, and the totals. */
#include "profile/tables/columns.h"

#define TIME_SPLIT_COLUMNS(row)                                                        \
    COLUMN(row, thread_ns, U64, SUM, "The lifetimes of the threads, summed"),          \
        COLUMN(row, io_wait_ns, U64, SUM, "Thread time in I/O calls of any kind"),     \
        COLUMN(row, storage_wait_ns, U64, SUM, "Thread time in I/O calls on storage"), \
        COLUMN(row, io_cpu_ns, U64, SUM, "CPU time sampled inside I/O calls"),         \
        COLUMN(row, samples, U64, SUM, "CPU samples"),                                 \
        COLUMN(row, sampled_cpu_ns, U64, SUM, "CPU time that the samples stand for")

#define CAUSE_TIME(row, name, cause, help)                                                    \
    COUNT_AT("causes." name "_ns", offsetof(struct row, cause_ns[AIS_TIME_##cause]), DERIVED, \
             "Thread time " help)

#define CAUSE_TIMES(row)                                                          \
    CAUSE_TIME(row, "cpu", CPU, "computing, outside calls and waits"),            \
        CAUSE_TIME(row, "io", IO, "in calls on files"),                           \
        CAUSE_TIME(row, "fault", FAULT, "in major page faults"),                  \
        CAUSE_TIME(row, "lock", LOCK, "waiting for locks"),                       \
        CAUSE_TIME(row, "gil", GIL, "waiting for Python's interpreter lock"),     \
        CAUSE_TIME(row, "thread", THREAD, "waiting for other threads and pipes"), \
        CAUSE_TIME(row, "child", CHILD, "waiting for children"),                  \
        CAUSE_TIME(row, "peer", PEER, "waiting on sockets"),                      \
        CAUSE_TIME(row, "sleep", SLEEP, "asleep"),                                \
        CAUSE_TIME(row, "event", EVENT, "waiting for events and signals"),        \
        CAUSE_TIME(row, "run_queue", RUN_QUEUE, "runnable, without a CPU"),       \
        CAUSE_TIME(row, "mpi", MPI, "waiting for other ranks"),                   \
        CAUSE_TIME(row, "gpu", GPU, "waiting for a GPU"),                         \
        CAUSE_TIME(row, "unknown", UNKNOWN, "with no known cause")

#define KIND_COLUMNS(name, kind)                                                            \
    IO_AT("kinds." name ".read", offsetof(struct ais_totals, kind_read[kind]), SUM, false), \
        IO_AT("kinds." name ".write", offsetof(struct ais_totals, kind_write[kind]), SUM, false)

static const struct column runs[] = {
    COLUMN(ais_run, key, U64, KEY, "Identity", .hidden = true),
    COLUMN(ais_run, host, TEXT, LATEST, "Host"),
    COLUMN(ais_run, command, TEXT, LATEST, "Command"),
    COLUMN(ais_run, rank, I32, LATEST, "Rank in a parallel job"),
    COLUMN(ais_run, process, ID, LATEST, "The process launched or attached to", AIS_PROCESSES),
    COLUMN(ais_run, start_ns, U64, LEAST, "Start, since the epoch"),
    COLUMN(ais_run, end_ns, U64, MAX, "End, since the epoch"),
    COLUMN(ais_run, window, BOOL, FLAGS, "The counts are of this span alone"),
    COLUMN(ais_run, processes, U64, DERIVED, "Processes"),
    COLUMN(ais_run, elapsed_ns, U64, DERIVED, "Wall-clock time"),
    COLUMN(ais_run, cpu_ns, U64, DERIVED, "CPU time"),
    COLUMN(ais_run, io_wait_ns, U64, DERIVED, "Thread time in I/O calls of any kind"),
    COLUMN(ais_run, storage_wait_ns, U64, DERIVED, "Thread time in I/O calls on storage"),
    IO_COLUMNS(ais_run, DERIVED),
    COLUMN(ais_run, launcher, BOOL, FLAGS, "It started ranks, which its sums include"),
    COLUMN(ais_run, origin_ns, U64, LEAST, "Where the profile started before it was cut",
           .hidden = true),
    COLUMN(ais_run, skipped_ns, U64, MAX, "Time between the passes of a cut", .hidden = true),
    COLUMN(ais_run, phase, TEXT, LATEST, "The phase that it was cut to", .hidden = true),
    COLUMN(ais_run, mpi_wait_ns, U64, DERIVED, "Thread time in MPI's waits"),
    {0},
};

static const struct column processes[] = {
    COLUMN(ais_process, key, U64, KEY, "Identity", .hidden = true),
    COLUMN(ais_process, parent_key, U64, LEAST, "The parent's identity", .hidden = true),
    COLUMN(ais_process, host, TEXT, LATEST, "Host"),
    COLUMN(ais_process, pid, I32, LATEST, "Process id"),
    COLUMN(ais_process, ppid, I32, LATEST, "The parent's process id"),
    COLUMN(ais_process, command, TEXT, LATEST, "Command"),
    COLUMN(ais_process, executable, TEXT, LATEST, "Executable"),
    COLUMN(ais_process, state, U32, LATEST, "State", .value_name = ais_state_name,
           .limit = AIS_GONE + 1),
    COLUMN(ais_process, exit_code, I32, LATEST, "Exit code"),
    COLUMN(ais_process, signal, I32, LATEST, "The signal that killed it"),
    COLUMN(ais_process, outside, BOOL, LATEST, "It has no agent"),
    COLUMN(ais_process, run, ID, LATEST, "Run", AIS_RUNS),
    COLUMN(ais_process, parent, ID, DERIVED, "Parent", AIS_PROCESSES),
    COLUMN(ais_process, start_ns, U64, LEAST, "Start, since the epoch"),
    COLUMN(ais_process, end_ns, U64, MAX, "End, since the epoch"),
    IO_COLUMNS(ais_process, SUM),
    USAGE_COLUMNS(ais_process, SUM),
    COLUMN(ais_process, threads, U64, MAX, "Threads that it has had"),
    TIME_SPLIT_COLUMNS(ais_process),
    COLUMN(ais_process, rank, I32, LATEST, "The rank that it is, or works for"),
    COLUMN(ais_process, rank_source, U32, LATEST, "Which variable had a rank", .hidden = true),
    CAUSE_TIMES(ais_process),
    COLUMN(ais_process, title, TEXT, LATEST, "The title that it gave itself"),
    COLUMN(ais_process, host_cpus, I32, LATEST, "CPUs of its host"),
    COLUMN(ais_process, cpus, I32, LATEST, "CPUs that its affinity masks allow"),
    COLUMN(ais_process, quota_millicpus, I32, LATEST,
           "Its cgroup's quota, in thousandths of a CPU"),
    COLUMN(ais_process, rank_row, ID, LATEST, "Its row of the ranks", AIS_RANKS, .hidden = true),
    {0},
};

static const struct column threads[] = {
    COLUMN(ais_thread, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_thread, slot, U32, KEY, "Slot in the segment"),
    COLUMN(ais_thread, tid, I32, LATEST, "Thread id"),
    COLUMN(ais_thread, name, TEXT, LATEST, "Name"),
    COLUMN(ais_thread, threads, U64, MAX, "Threads that have used the slot"),
    COLUMN(ais_thread, thread_ns, U64, SUM, "Their lifetimes, summed"),
    COLUMN(ais_thread, cpu_ns, U64, SUM, "CPU time"),
    COLUMN(ais_thread, io_wait_ns, U64, SUM, "Time in I/O calls of any kind"),
    IO_COLUMNS(ais_thread, SUM),
    METADATA_AT("metadata", offsetof(struct ais_thread, metadata), SUM, false),
    COLUMN(ais_thread, call_cpu_ns, U64, SUM, "CPU time sampled inside calls and waits"),
    COLUMN(ais_thread, start_ns, U64, MAX, "When the latest thread began", .hidden = true),
    COLUMN(ais_thread, end_ns, U64, MAX, "When it ended, or the snapshot", .hidden = true),
    {0},
};

static const struct column points[] = {
    COLUMN(ais_point, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_point, time_ns, U64, KEY, "Instant, since the epoch"),
    COLUMN(ais_point, read_bytes, U64, MAX, "Bytes read so far"),
    COLUMN(ais_point, write_bytes, U64, MAX, "Bytes written so far"),
    USAGE_COLUMNS(ais_point, MAX),
    {0},
};

static const struct column calls[] = {
    COLUMN(ais_call, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_call, tid, I32, KEY, "Thread id"),
    OP_COLUMN(ais_call),
    INTERFACE_COLUMN(ais_call),
    COLUMN(ais_call, file, ID, KEY, "File", AIS_FILES),
    COLUMN(ais_call, elapsed_ns, U64, MAX, "Time since the call began"),
    COLUMN(ais_call, stack, ID, LATEST, "Call stack", AIS_FRAMES, .as_places = true),
    {0},
};

const struct schema process_schemas[] = {
    {AIS_RUNS, "runs", sizeof(struct ais_run), runs},
    {AIS_RANKS, "ranks", sizeof(struct ais_run), runs},
    {AIS_PROCESSES, "processes", sizeof(struct ais_process), processes, .sparse = true},
    {AIS_THREADS, "threads", sizeof(struct ais_thread), threads, .sparse = true},
    {AIS_POINTS, "timeline", sizeof(struct ais_point), points},
    {AIS_CALLS, "in_flight", sizeof(struct ais_call), calls},
    {0},
};

static const struct column totals[] = {
    IO_COLUMNS(ais_totals, SUM),
    COLUMN(ais_totals, cpu_ns, U64, SUM, "CPU time"),
    COLUMN(ais_totals, elapsed_ns, U64, MAX, "Wall-clock time"),
    COLUMN(ais_totals, start_ns, U64, LEAST, "Start, since the epoch"),
    TIME_SPLIT_COLUMNS(ais_totals),
    USAGE_COLUMNS(ais_totals, SUM),
    METADATA_COLUMNS(ais_totals, false),
    KIND_COLUMNS("file", AIS_KIND_FILE),
    KIND_COLUMNS("block", AIS_KIND_BLOCK),
    KIND_COLUMNS("directory", AIS_KIND_DIRECTORY),
    KIND_COLUMNS("pipe", AIS_KIND_PIPE),
    KIND_COLUMNS("socket", AIS_KIND_SOCKET),
    KIND_COLUMNS("terminal", AIS_KIND_TERMINAL),
    KIND_COLUMNS("device", AIS_KIND_DEVICE),
    KIND_COLUMNS("other", AIS_KIND_OTHER),
    KIND_COLUMNS("unknown", AIS_KIND_UNKNOWN),
    CAUSE_TIMES(ais_totals),
    COLUMN(ais_totals, live_bytes, U64, LATEST, "Heap held"),
    COLUMN(ais_totals, peak_bytes, U64, MAX, "The most heap that one process held"),
    COLUMN(ais_totals, allocated_bytes, U64, SUM, "Heap allocated"),
    COLUMN(ais_totals, tree_peak_bytes, U64, MAX, "Peak resident memory, shared pages once"),
    COLUMN(ais_totals, watched_ns, U64, MAX, "The part of the elapsed time that was watched"),
    {0},
};

const struct schema totals_schema = {AIS_TABLE_LIMIT, "totals", sizeof(struct ais_totals), totals};
