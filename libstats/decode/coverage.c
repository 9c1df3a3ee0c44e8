/*
 * Holding what the agent saw against what the kernel counted. Every doubt is settled in the agent's
 * favour, so that a gap from here is a real one.
 */
#include "base/counts.h"
#include "decode/parts.h"
#include "rprof/io.h"

enum {
    /* The loader reads under a kilobyte of each library, and takes four faults or more on it. */
    LOADER_BYTES_PER_FAULT = 256,
    MOST_LOADER_BYTES = 512 << 10,
    BYTES_PER_LAUNCH = 4 << 10,          /* the kernel and the agent read a program's head */
    OWN_READ_BYTES_PER_SECOND = 4 << 10, /* the agent's, of /proc */

    /* What calls may have moved that the kernel has counted, and the agent not yet. */
    UNSETTLED_BYTES = 64 << 10,
    UNSETTLED_SHARE = 20, /* one part in this many */

    /* Read-ahead, page faults and a file system's own blocks reach a device beside the data. */
    UNREMARKABLE_STORAGE_BYTES = 16 << 20,
    STORAGE_BYTES_PER_CALL = 128 << 10,
    STORAGE_BYTES_PER_FAULT = 4 << 20,
};

/* Each pair is for reads, then writes. */
struct seen {
    uint64_t by_call[2]; /* through interfaces that rchar and wchar count */
    uint64_t all[2];
    uint64_t largest_mean[2]; /* bytes for each call, of any cell */
    uint64_t calls;
};

static void see(struct seen *seen, unsigned op, unsigned interface, uint64_t ops, uint64_t bytes)
{
    if (op != RPROF_OP_WAIT)
        count_add(&seen->calls, ops);
    if (op != RPROF_OP_READ && op != RPROF_OP_WRITE)
        return;
    count_add(&seen->all[op == RPROF_OP_WRITE], bytes);
    if (ops && bytes / ops > seen->largest_mean[op == RPROF_OP_WRITE])
        seen->largest_mean[op == RPROF_OP_WRITE] = bytes / ops;
    if (interface != RPROF_VIA_IO_URING && interface != RPROF_VIA_LIBAIO)
        count_add(&seen->by_call[op == RPROF_OP_WRITE], bytes);
}

static struct seen add_up(const struct snapshot *snapshot)
{
    struct rprof_overflow overflow;
    struct rprof_cell cell;
    struct seen seen = {0};

    for (unsigned type = RPROF_CELLS; type <= RPROF_SHORT_CELLS; type++) {
        for (struct cursor at = {0}; snapshot_next(snapshot, type, &at, &cell, sizeof(cell));)
            see(&seen, cell.op, cell.interface, cell.ops, cell.bytes);
    }
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_OVERFLOW, &at, &overflow, sizeof(overflow));)
        see(&seen, overflow.op, RPROF_VIA_POSIX, overflow.ops, overflow.bytes);
    return seen;
}

struct comparison {
    struct ais_profile *profile;
    const char *program;
    struct seen seen;
    const struct snapshot *snapshot;
    bool exited;
};

/* The bytes that calls may have moved without being counted yet, or ever. */
static uint64_t unsettled_bytes(const struct comparison *comparison, bool writes, uint64_t counted)
{
    bool settled = comparison->exited;
    struct rprof_writer writer;
    uint64_t threads = 0, bytes = 0;

    for (struct cursor at = {0};
         snapshot_next(comparison->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        /* Any thread but the exiting one may have been between a call and its count. */
        if (writer.state == RPROF_WRITER_ACTIVE && threads++)
            count_add(&bytes, comparison->seen.largest_mean[writes]);
        if (writer.call_start_ns && (writer.call_op == (writes ? RPROF_OP_WRITE : RPROF_OP_READ) ||
                                     writer.call_interface == RPROF_VIA_COPY))
            settled = false;
    }
    return settled ? bytes : count_sum(bytes, UNSETTLED_BYTES + counted / UNSETTLED_SHARE);
}

static void compare_calls(const struct comparison *comparison, bool writes, uint64_t counted,
                          uint64_t explained)
{
    uint64_t unseen = count_or_zero(count_difference(counted, comparison->seen.by_call[writes]));

    if (unseen > count_sum(explained, unsettled_bytes(comparison, writes, counted)))
        profile_gap(comparison->profile, writes ? "unseen-writes" : "unseen-reads", unseen,
                    "The kernel counted bytes %s by %s that the agent did not see, and they are in "
                    "no table. It bypasses libc's functions, as Go code, inline system calls and "
                    "RTLD_DEEPBIND do; `strace -c` shows the calls.",
                    writes ? "written" : "read", comparison->program);
}

static void compare_storage(const struct comparison *comparison, bool writes, uint64_t counted,
                            uint64_t faults)
{
    const struct seen *seen = &comparison->seen;
    double explained = 2.0 * (double)seen->all[writes] + UNREMARKABLE_STORAGE_BYTES +
                       (double)seen->calls * STORAGE_BYTES_PER_CALL +
                       (double)faults * STORAGE_BYTES_PER_FAULT;

    if ((double)counted > explained)
        profile_gap(comparison->profile, "unseen-storage", counted - seen->all[writes],
                    "The kernel counted far more bytes %s devices for %s than the calls that were "
                    "seen explain. It may prefetch, or drive a queue with system call instructions "
                    "of its own: try --deep.",
                    writes ? "bound for" : "read from", comparison->program);
}

static uint64_t beyond(uint64_t count, uint64_t unseen_calls)
{
    return count_or_zero(count_difference(count, unseen_calls));
}

/* What the loader, the kernel and the agent read in order to start programs and load libraries. */
static uint64_t loading_bytes(const struct snapshot *snapshot, const struct ais_usage *usage)
{
    uint64_t bytes = usage->minor_faults < MOST_LOADER_BYTES / LOADER_BYTES_PER_FAULT
                         ? usage->minor_faults * LOADER_BYTES_PER_FAULT
                         : MOST_LOADER_BYTES;
    struct rprof_image image;
    struct rprof_child child;

    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_IMAGES, &at, &image, sizeof(image));)
        bytes += BYTES_PER_LAUNCH;
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_CHILDREN, &at, &child, sizeof(child));)
        bytes += BYTES_PER_LAUNCH;
    return bytes;
}

static void compare(struct decoder *decoder, const char *program, const struct ais_usage *usage,
                    uint64_t own_read_bytes, bool exited)
{
    struct comparison comparison = {decoder->profile, program, add_up(decoder->snapshot),
                                    decoder->snapshot, exited};
    const uint64_t *by_call = comparison.seen.by_call;
    struct rprof_mapping mapping;

    compare_calls(&comparison, false, usage->syscall_read_bytes,
                  loading_bytes(decoder->snapshot, usage) + own_read_bytes);
    compare_calls(&comparison, true, usage->syscall_write_bytes, 0);
    /* A mapped file has a gap of its own. */
    if (snapshot_next(decoder->snapshot, RPROF_MAPPINGS, &(struct cursor){0}, &mapping,
                      sizeof(mapping)))
        return;
    compare_storage(
        &comparison, false,
        beyond(usage->storage_read_bytes, beyond(usage->syscall_read_bytes, by_call[0])),
        count_or_zero(usage->major_faults));
    compare_storage(
        &comparison, true,
        beyond(usage->storage_write_bytes, beyond(usage->syscall_write_bytes, by_call[1])), 0);
}

/* The kernel counts from the fork, and so also what an image without this segment did. */
static bool covers_whole_life(const struct decoder *decoder, const struct rprof_process *process)
{
    const struct ais_process *row =
        ais_profile_row(decoder->profile, AIS_PROCESSES, decoder->process);
    struct rprof_image image;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_IMAGES, &at, &image, sizeof(image));) {
        if (image.obstacle)
            return false;
    }
    return row && process->state != RPROF_EXECUTING &&
           (decoder->owner->shared_key ||
            row->start_ns >= snapshot_instant(decoder->snapshot, process->start_ns));
}

void coverage_decode(struct decoder *decoder)
{
    struct rprof_process process = {0};
    struct rprof_image image;

    snapshot_next(decoder->snapshot, RPROF_PROCESS, &(struct cursor){0}, &process, sizeof(process));
    snapshot_get(decoder->snapshot, RPROF_IMAGES, process.image, &image, sizeof(image));
    if (!covers_whole_life(decoder, &process))
        return;

    /* The last image leaves its own reads out of the count that it publishes as it exits. */
    struct ais_usage usage = decode_usage(&process.usage);
    bool exited = process.state == RPROF_EXITED && usage.syscall_read_bytes != AIS_UNKNOWN;
    uint64_t own_reads_until_ns = image.start_ns;

    if (!exited && decoder->owner->usage &&
        decoder->owner->usage->syscall_read_bytes != AIS_UNKNOWN) {
        usage = *decoder->owner->usage;
        own_reads_until_ns = decoder->end_ns;
        exited = decoder->owner->state == AIS_EXITED && process.state != RPROF_EXITED;
    }

    uint64_t own_read_bytes =
        (own_reads_until_ns > process.start_ns ? process.own_read_bytes : 0) +
        time_between(process.start_ns, own_reads_until_ns) / 1000000000 * OWN_READ_BYTES_PER_SECOND;

    compare(decoder, snapshot_text(decoder->snapshot, image.executable), &usage, own_read_bytes,
            exited);
}
