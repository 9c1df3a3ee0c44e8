/* Arithmetic on counts, which may be unknown and never wrap around. */
#pragma once

#include <ais-stats/rows.h>

static inline uint64_t count_or_zero(uint64_t count)
{
    return count == AIS_UNKNOWN ? 0 : count;
}

/* To these two, AIS_UNKNOWN is the largest count. */
static inline uint64_t count_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t count_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Unknown only if both are. */
static inline uint64_t count_sum(uint64_t a, uint64_t b)
{
    if (a == AIS_UNKNOWN || b == AIS_UNKNOWN)
        return a == AIS_UNKNOWN ? b : a;
    return b < AIS_UNKNOWN - a ? a + b : AIS_UNKNOWN - 1;
}

/* Unknown if either is, and never negative. */
static inline uint64_t count_difference(uint64_t later, uint64_t earlier)
{
    if (later == AIS_UNKNOWN || earlier == AIS_UNKNOWN)
        return AIS_UNKNOWN;
    return later > earlier ? later - earlier : 0;
}

/* The share `part` / `whole` of a count, where that is at most 1. Unknown counts as 0. */
static inline uint64_t count_scaled(uint64_t count, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((unsigned __int128)count_or_zero(count) * part / whole) : 0;
}

static inline void count_add(uint64_t *sum, uint64_t count)
{
    *sum = count_sum(*sum, count);
}

static inline void io_add(struct ais_io *sum, const struct ais_io *io)
{
    count_add(&sum->ops, io->ops);
    count_add(&sum->bytes, io->bytes);
    count_add(&sum->errors, io->errors);
    count_add(&sum->time_ns, io->time_ns);
}

static inline void metadata_add(struct ais_metadata *sum, const struct ais_metadata *metadata)
{
    count_add(&sum->ops, metadata->ops);
    count_add(&sum->errors, metadata->errors);
    count_add(&sum->time_ns, metadata->time_ns);
}

/* A file's calls of every sort, added up. */
static inline struct ais_io file_activity(const struct ais_file *file)
{
    struct ais_io sum = {0};

    io_add(&sum, &file->read);
    io_add(&sum, &file->write);
    for (unsigned op = 0; op < AIS_METADATA_OPS; op++) {
        const struct ais_metadata *calls = &file->metadata[op];

        if (calls->ops || calls->time_ns)
            io_add(&sum, &(struct ais_io){calls->ops, 0, calls->errors, calls->time_ns});
    }
    return sum;
}

/* The kernel's count; failing that the samples'; failing that AIS_UNKNOWN. */
static inline uint64_t process_cpu_ns(const struct ais_process *process)
{
    uint64_t counted = count_sum(process->usage.user_ns, process->usage.system_ns);

    return counted == AIS_UNKNOWN && process->samples ? process->sampled_cpu_ns : counted;
}

/* From the profile's start to its end, with any time that a cut skips. */
static inline uint64_t totals_span_ns(const struct ais_totals *totals)
{
    return count_sum(totals->elapsed_ns, totals->skipped_ns);
}

/* Thread time in three parts that do not overlap. */
struct time_split {
    uint64_t cpu_ns; /* outside I/O calls */
    uint64_t io_ns;
    uint64_t other_ns; /* locks, sleeps, waiting for a CPU */
};

static inline struct time_split time_split(uint64_t thread_ns, uint64_t cpu_ns, uint64_t io_wait_ns,
                                           uint64_t io_cpu_ns)
{
    uint64_t computing_ns = count_difference(cpu_ns, io_cpu_ns);
    uint64_t not_in_io_ns = count_difference(thread_ns > cpu_ns ? thread_ns : cpu_ns, io_wait_ns);

    /* Too few samples miss the CPU time inside I/O calls, which would then be in two parts. */
    if (thread_ns && computing_ns != AIS_UNKNOWN && computing_ns > not_in_io_ns)
        computing_ns = not_in_io_ns;

    uint64_t rest_ns = count_difference(count_difference(thread_ns, computing_ns), io_wait_ns);

    return (struct time_split){computing_ns, io_wait_ns, rest_ns};
}
