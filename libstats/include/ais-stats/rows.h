/*
 * The rows of a profile's tables. Later releases add fields only at the end of a row, and never to
 * a struct or an array that a row holds.
 *
 * Times are nanoseconds, and instants count from the Unix epoch. Strings are bytes, which need not
 * be UTF-8, and are never NULL.
 */
#ifndef AIS_STATS_ROWS_H
#define AIS_STATS_ROWS_H

#include <ais-stats/base.h>

/* A row's number in its table, from 1; 0 is none. */
typedef uint32_t ais_id;

/* A count that was not measured. */
#define AIS_UNKNOWN UINT64_MAX

enum ais_op {
    AIS_OP_NONE,
    AIS_OP_READ,
    AIS_OP_WRITE,
    AIS_OP_OPEN,
    AIS_OP_CLOSE,
    AIS_OP_STAT,
    AIS_OP_SEEK,
    AIS_OP_SYNC,
    AIS_OP_LIST,
    AIS_OP_RENAME,
    AIS_OP_UNLINK,
    AIS_OP_WAIT /* for asynchronous requests */
};

/* The metadata operations, from AIS_OP_OPEN to AIS_OP_UNLINK. */
#define AIS_METADATA_OPS 8

enum ais_interface {
    AIS_VIA_POSIX,
    AIS_VIA_STDIO,
    AIS_VIA_COPY,
    AIS_VIA_IO_URING,
    AIS_VIA_LIBAIO,
    AIS_VIA_POSIX_AIO,
    AIS_VIA_GPU_DIRECT,
    AIS_VIA_GPU_DIRECT_ASYNC
};

enum ais_kind {
    AIS_KIND_UNKNOWN,
    AIS_KIND_FILE,
    AIS_KIND_BLOCK,
    AIS_KIND_DIRECTORY,
    AIS_KIND_PIPE,
    AIS_KIND_SOCKET,
    AIS_KIND_TERMINAL,
    AIS_KIND_DEVICE,
    AIS_KIND_OTHER
};

enum ais_state {
    AIS_RUNNING,
    AIS_EXITED,
    AIS_KILLED,
    AIS_GONE
};

/* Every instant of a thread's life has one cause. */
enum ais_time_cause {
    AIS_TIME_NONE,
    AIS_TIME_CPU,
    AIS_TIME_IO,
    AIS_TIME_FAULT,
    AIS_TIME_LOCK,
    AIS_TIME_GIL,
    AIS_TIME_THREAD,
    AIS_TIME_CHILD,
    AIS_TIME_PEER,
    AIS_TIME_SLEEP,
    AIS_TIME_EVENT,
    AIS_TIME_RUN_QUEUE,
    AIS_TIME_MPI,
    AIS_TIME_GPU,
    AIS_TIME_UNKNOWN
};

#define AIS_TIME_CAUSE_LIMIT 24

enum ais_frame_kind {
    AIS_FRAME_NATIVE,
    AIS_FRAME_INTERPRETER,
    AIS_FRAME_GPU,
    AIS_FRAME_MARKER
};

/* `ops` includes the calls that failed. `time_ns` is summed over calls, and so over threads. */
struct ais_io {
    uint64_t ops;
    uint64_t bytes;
    uint64_t errors;
    uint64_t time_ns;
};

struct ais_metadata {
    uint64_t ops;
    uint64_t errors;
    uint64_t time_ns;
};

/* counts[i] belongs to bucket first + i: see ais_bucket_floor(). */
struct ais_histogram {
    uint32_t first;
    uint32_t length;
    uint64_t *counts;
};

/* What the kernel counted. Any field may be AIS_UNKNOWN. */
struct ais_usage {
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t resident_bytes;
    uint64_t peak_resident_bytes;
    uint64_t minor_faults;
    uint64_t major_faults;
    uint64_t voluntary_switches;
    uint64_t involuntary_switches;
    uint64_t storage_read_bytes; /* from the device, not the page cache */
    uint64_t storage_write_bytes;
    uint64_t syscall_read_bytes; /* on descriptors of every kind */
    uint64_t syscall_write_bytes;
};

/* One launch, attachment or rank. A merged profile has several. */
struct ais_run {
    uint64_t key;
    const char *host;
    const char *command;
    int32_t rank;   /* -1 if none */
    ais_id process; /* the one that was launched or attached to */
    uint64_t start_ns;
    uint64_t end_ns;
    bool window; /* the counts are those of this span alone, not since the start */
    /* Summed from its processes when the profile is sealed. */
    uint64_t processes;
    uint64_t elapsed_ns;
    uint64_t cpu_ns;
    uint64_t io_wait_ns;
    uint64_t storage_wait_ns;
    struct ais_io read;
    struct ais_io write;
    bool launcher; /* it started ranks, which are in AIS_RANKS, and in its sums too */
    /* In a cut, whose counts are estimates. */
    uint64_t origin_ns;  /* where the whole profile started; 0 or AIS_UNKNOWN if this is no cut */
    uint64_t skipped_ns; /* between the passes through `phase`, and not in elapsed_ns */
    const char *phase;
    uint64_t mpi_wait_ns; /* summed over threads; AIS_UNKNOWN unless some rank has any */
};

struct ais_process {
    uint64_t key; /* a hash of its identity */
    uint64_t parent_key;
    ais_id run;
    ais_id parent; /* set when the profile is sealed */
    const char *host;
    const char *command; /* the latest image's arguments, quoted as for a shell */
    const char *executable;
    int32_t pid;
    int32_t ppid;
    uint32_t state;    /* enum ais_state */
    int32_t exit_code; /* -1 unless it exited */
    int32_t signal;    /* -1 unless it was killed */
    bool outside;      /* it has no agent: its I/O per file is unknown */
    uint64_t start_ns;
    uint64_t end_ns;    /* while it runs, the time of the snapshot */
    struct ais_io read; /* of files and block devices */
    struct ais_io write;
    struct ais_usage usage;
    uint64_t threads;
    uint64_t thread_ns;       /* its threads' lifetimes, summed */
    uint64_t io_wait_ns;      /* of which in I/O calls of any kind */
    uint64_t storage_wait_ns; /* of which on storage rather than on pipes, sockets and devices */
    uint64_t io_cpu_ns;       /* CPU time sampled inside I/O calls */
    uint64_t samples;         /* of the CPU */
    uint64_t sampled_cpu_ns;
    int32_t rank;         /* that it is, or works for; -1 if none */
    uint32_t rank_source; /* the library's own */
    /* thread_ns by enum ais_time_cause; all AIS_UNKNOWN if its agent, if any, recorded no waits. */
    uint64_t cause_ns[AIS_TIME_CAUSE_LIMIT];
    const char *title; /* that it last gave itself in place of its arguments, or "" */
    /* Each is -1 if it is unknown, or there is none. */
    int32_t host_cpus;
    int32_t cpus;            /* that its affinity masks allow */
    int32_t quota_millicpus; /* of its cgroup */
    ais_id rank_row;         /* in AIS_RANKS; 0 unless its rank was started within its run */
};

/* A thread, together with the ended threads whose slot it took over. */
struct ais_thread {
    ais_id process;
    uint32_t slot;
    int32_t tid;
    const char *name;
    uint64_t threads;
    uint64_t thread_ns;
    uint64_t cpu_ns;
    uint64_t io_wait_ns;
    struct ais_io read; /* of files and block devices */
    struct ais_io write;
    struct ais_metadata metadata;
    uint64_t call_cpu_ns; /* sampled inside calls and waits; AIS_UNKNOWN if it has no causes */
    /* Of the thread `tid`. Each is 0 or AIS_UNKNOWN if it is not known. */
    uint64_t start_ns;
    uint64_t end_ns; /* while it runs, the time of the snapshot */
};

struct ais_pattern {
    uint64_t sequential; /* calls that began where the one before ended */
    uint64_t unaligned;  /* calls whose offset or length is no multiple of 4 KiB */
};

/* Where in a file the calls went. Each field is 0 or AIS_UNKNOWN if nothing is known. */
struct ais_footprint {
    uint64_t skips;          /* calls that began beyond the end of the one before */
    uint64_t repeated_bytes; /* at least so many had been moved before by the same thread */
    uint64_t least_bytes;    /* at least so many different ones were moved */
    uint64_t first;          /* all lie from this byte, counting from 1, */
    uint64_t last;           /* to this one */
};

enum ais_file_flags {
    AIS_FILE_DIRECT = 1 << 0,
    AIS_FILE_SYNCHRONOUS = 1 << 1,
    AIS_FILE_FOLDED = 1 << 2, /* stands for many files under the path, which ends in a slash */
    AIS_FILE_ESTIMATED = 1 << 3
};

struct ais_file {
    const char *path;
    ais_id mount;
    uint16_t kind;  /* enum ais_kind */
    uint16_t flags; /* enum ais_file_flags */
    uint64_t size;  /* the largest seen, or AIS_UNKNOWN */
    struct ais_io read;
    struct ais_io write;
    struct ais_pattern read_pattern;
    struct ais_pattern write_pattern;
    struct ais_metadata metadata[AIS_METADATA_OPS]; /* by op - AIS_OP_OPEN */
    struct ais_footprint read_footprint;
    struct ais_footprint write_footprint;
};

struct ais_mount {
    const char *path;
    const char *type;
    const char *source;
    int32_t numa_node; /* of its device; -1 if unknown */
    /* Summed from its files when the profile is sealed. */
    uint64_t files;
    struct ais_io read;
    struct ais_io write;
    struct ais_metadata metadata;
};

/* A file's reads and writes through one interface. */
struct ais_transfer {
    ais_id file;
    uint32_t interface; /* enum ais_interface */
    struct ais_io read;
    struct ais_io write;
};

struct ais_failure {
    ais_id file;
    uint32_t op;
    int32_t error; /* errno */
    uint64_t count;
    uint64_t time_ns;
};

/*
 * Successful reads, writes or syncs: of one thread, of one file from when it became busy, or, with
 * neither, of the whole profile. Block devices count as AIS_KIND_FILE here.
 */
struct ais_distribution {
    ais_id thread;
    ais_id file;
    uint32_t op;
    uint32_t kind;
    struct ais_histogram size;
    struct ais_histogram latency;
};

struct ais_mapping {
    ais_id file;
    uint32_t protection; /* PROT_READ, PROT_WRITE, PROT_EXEC */
    bool shared;
    uint64_t count;
    uint64_t bytes;
    /* Estimates, each of which may be AIS_UNKNOWN. */
    uint64_t touched_bytes;
    uint64_t storage_bytes; /* read from a device by faults */
    uint64_t fault_ns;
};

/* Its times are summed from the samples when the profile is sealed. */
struct ais_function {
    const char *name;
    const char *module; /* the path of the binary, or of the script */
    uint32_t kind;      /* enum ais_frame_kind */
    ais_id hottest;     /* the location with most of its own time, else most of its total */
    uint64_t self_cpu_ns;
    uint64_t total_cpu_ns;
    uint64_t self_io_ns;
    uint64_t total_io_ns;
    uint64_t self_wait_ns; /* in waits other than I/O calls */
    uint64_t total_wait_ns;
    /* The CPU time outside I/O calls and waits, which thus overlaps with neither. */
    uint64_t self_computing_ns;
    uint64_t total_computing_ns;
    /* Of the heap allocated under it. They mean nothing where the totals' are unknown. */
    uint64_t total_live_bytes;
    uint64_t total_peak_bytes; /* held when its process's heap was largest */
    uint64_t total_allocated_bytes;
};

/* A line of a function. Its times too are summed when the profile is sealed. */
struct ais_location {
    ais_id function;
    uint32_t line;      /* 0 if unknown */
    const char *source; /* "" if unknown */
    bool inlined;
    uint64_t self_cpu_ns;
    uint64_t total_cpu_ns;
    uint64_t total_io_ns;
    uint64_t total_wait_ns;
    uint64_t total_live_bytes;
    uint64_t total_peak_bytes;
    uint64_t total_allocated_bytes;
};

/* A stack is named by its innermost frame. A caller's id is below its callee's. */
struct ais_frame {
    ais_id caller;
    ais_id location;
};

/*
 * With an op, `io_ns` is the time of such calls, and `cpu_ns` the part of it that was spent on the
 * CPU. A combined view thus takes io_ns where there is an op, and cpu_ns where there is none.
 * With a cause, `wait_ns` and `cpu_ns` stand to each other in the same way.
 */
struct ais_sample {
    ais_id process;
    ais_id stack;
    uint32_t op;
    ais_id file;
    uint64_t count; /* of CPU and I/O samples */
    uint64_t cpu_ns;
    uint64_t io_ns;
    uint32_t cause;     /* enum ais_time_cause, in a wait; with an op, only in a library's wait */
    bool estimated;     /* no wrapper timed that wait */
    const char *object; /* the lock, peer, child or the like, unless `file` says it */
    uint64_t wait_count;
    uint64_t wait_ns;
    bool side_thread; /* some of it is from another thread than the process's first */
    bool abandoned;   /* a thread was still in this call or wait when its process ended */
    /* Of the heap allocated on the stack, in a row with neither op nor cause. */
    uint64_t live_bytes;
    uint64_t peak_bytes;
    uint64_t allocated_bytes;
    int64_t growth_bytes; /* of live_bytes, from the profile's start */
    /* Elapsed time, from the critical path. Set when the profile is sealed. */
    uint64_t critical_ns; /* in which the path lay here */
    uint64_t followed_ns; /* in which it led through this wait to another thread */
};

/* A process's counts from its start to an instant. Between points it may have been idle. */
struct ais_point {
    ais_id process;
    uint64_t time_ns;
    uint64_t read_bytes; /* of files and block devices */
    uint64_t write_bytes;
    struct ais_usage usage;
};

/* A call that had not returned at the snapshot, or when its process died. */
struct ais_call {
    ais_id process;
    int32_t tid;
    uint32_t op;
    uint32_t interface;
    ais_id file;
    ais_id stack;
    uint64_t elapsed_ns;
};

/* Something that was not measured. */
struct ais_gap {
    const char *id;
    const char *message;
    uint64_t count;
};

/* Something to fix. They are made when the profile is sealed, and ranked by `elapsed_ns`. */
struct ais_finding {
    const char *id;
    const char *message; /* the evidence */
    const char *remedy;
    const char *path;    /* a file, a directory or "" */
    ais_id location;     /* the call site */
    uint64_t time_ns;    /* at stake, summed over threads */
    uint64_t elapsed_ns; /* at stake: by so much, at most, a fix would shorten the run */
    const char *callee;  /* the library's function that the site called, or "" */
};

/* The whole profile in one row. */
struct ais_totals {
    struct ais_io read; /* of files and block devices */
    struct ais_io write;
    struct ais_io kind_read[16]; /* by enum ais_kind */
    struct ais_io kind_write[16];
    struct ais_metadata metadata[AIS_METADATA_OPS];
    struct ais_usage usage; /* summed; the peak is that of the largest process */
    uint64_t start_ns;
    uint64_t elapsed_ns; /* the wall-clock span */
    uint64_t cpu_ns;     /* the kernel's count, or the samples' for a process that has none */
    uint64_t thread_ns;
    uint64_t io_wait_ns;
    uint64_t storage_wait_ns;
    uint64_t io_cpu_ns;
    uint64_t samples;
    uint64_t sampled_cpu_ns;
    bool outside; /* no process had an agent: the I/O above is unknown rather than zero */
    uint64_t cause_ns[AIS_TIME_CAUSE_LIMIT]; /* AIS_UNKNOWN if that of every process is */
    uint64_t origin_ns;                      /* start_ns, or in a cut that of the whole profile */
    uint64_t skipped_ns; /* in a cut, between the passes through a phase; not in elapsed_ns */
    /* Each may be AIS_UNKNOWN. See memory.h. */
    uint64_t live_bytes; /* what was inherited counts in the parent alone */
    uint64_t peak_bytes; /* of the largest heap */
    uint64_t allocated_bytes;
    uint64_t tree_peak_bytes; /* resident in one run's processes at once, shared pages once */
    uint64_t watched_ns;      /* elapsed_ns, less the time before an outside view began */
};

#endif
