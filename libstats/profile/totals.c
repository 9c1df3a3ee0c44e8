/* Deriving everything that follows from a profile's rows. */
#include "base/counts.h"
#include "profile/store.h"

#include <stdlib.h>

struct span {
    uint64_t start_ns; /* 0 while it is empty */
    uint64_t end_ns;
};

static void widen(struct span *span, uint64_t start_ns, uint64_t end_ns)
{
    if (count_or_zero(start_ns) && (!span->start_ns || start_ns < span->start_ns))
        span->start_ns = start_ns;
    if (count_or_zero(end_ns) > span->end_ns)
        span->end_ns = end_ns;
}

static uint64_t length_of(struct span span)
{
    return span.start_ns ? count_difference(span.end_ns, span.start_ns) : 0;
}

/* Keys come from untrusted files, so they may form a cycle. Whoever closes one loses its parent. */
void profile_link_parents(struct ais_profile *profile)
{
    ais_id count = ais_profile_count(profile, AIS_PROCESSES);
    ais_id *reached_from = calloc(count + 1, sizeof *reached_from);

    if (!reached_from) {
        profile->out_of_memory = true;
        return;
    }
    for (ais_id first = 1; first <= count; first++) {
        for (ais_id id = first; id && !reached_from[id];) {
            struct ais_process *process = profile_edit(profile, AIS_PROCESSES, id);
            struct ais_process parent = {.key = process->parent_key};

            reached_from[id] = first;
            id = parent.key ? profile_find(profile, AIS_PROCESSES, &parent) : 0;
            process->parent = reached_from[id] == first ? 0 : id;
        }
    }
    free(reached_from);
}

static void add_usage(struct ais_usage *sum, const struct ais_usage *usage)
{
    count_add(&sum->user_ns, usage->user_ns);
    count_add(&sum->system_ns, usage->system_ns);
    count_add(&sum->resident_bytes, usage->resident_bytes);
    count_add(&sum->minor_faults, usage->minor_faults);
    count_add(&sum->major_faults, usage->major_faults);
    count_add(&sum->voluntary_switches, usage->voluntary_switches);
    count_add(&sum->involuntary_switches, usage->involuntary_switches);
    count_add(&sum->storage_read_bytes, usage->storage_read_bytes);
    count_add(&sum->storage_write_bytes, usage->storage_write_bytes);
    count_add(&sum->syscall_read_bytes, usage->syscall_read_bytes);
    count_add(&sum->syscall_write_bytes, usage->syscall_write_bytes);
    if (sum->peak_resident_bytes == AIS_UNKNOWN ||
        count_or_zero(usage->peak_resident_bytes) > sum->peak_resident_bytes)
        sum->peak_resident_bytes = usage->peak_resident_bytes;
}

static void add_to_run(struct ais_run *run, const struct ais_process *process)
{
    run->processes++;
    count_add(&run->cpu_ns, process_cpu_ns(process));
    count_add(&run->io_wait_ns, process->io_wait_ns);
    count_add(&run->storage_wait_ns, process->storage_wait_ns);
    io_add(&run->read, &process->read);
    io_add(&run->write, &process->write);
}

static void sum_processes(struct ais_profile *profile)
{
    struct ais_totals *totals = &profile->totals;
    ais_id count = ais_profile_count(profile, AIS_PROCESSES);

    memset(&totals->usage, 0xff, sizeof totals->usage);
    totals->outside = count > 0;
    for (ais_id id = 1; id <= count; id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        add_usage(&totals->usage, &process->usage);
        count_add(&totals->cpu_ns, process_cpu_ns(process));
        count_add(&totals->thread_ns, process->thread_ns);
        count_add(&totals->io_wait_ns, process->io_wait_ns);
        count_add(&totals->storage_wait_ns, process->storage_wait_ns);
        count_add(&totals->io_cpu_ns, process->io_cpu_ns);
        count_add(&totals->samples, process->samples);
        count_add(&totals->sampled_cpu_ns, process->sampled_cpu_ns);
        totals->outside &= process->outside;
        if (process->run)
            add_to_run(profile_edit(profile, AIS_RUNS, process->run), process);
        if (process->rank_row)
            add_to_run(profile_edit(profile, AIS_RANKS, process->rank_row), process);
    }
}

/* Of the runs, or of the ranks. Also sets the span of the whole, for which the runs go last. */
static void measure_spans(struct ais_profile *profile, unsigned table)
{
    ais_id runs = ais_profile_count(profile, table);
    struct span *spans = calloc(runs + 1, sizeof *spans), uncut = {0};
    uint64_t longest_ns = 0;

    if (!spans) {
        profile->out_of_memory = true;
        return;
    }
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        ais_id run = table == AIS_RUNS ? process->run : process->rank_row;

        widen(&spans[run <= runs ? run : 0], process->start_ns, process->end_ns);
    }
    profile->totals.skipped_ns = 0;
    for (ais_id id = 1; id <= runs; id++) {
        struct ais_run *run = profile_edit(profile, table, id);
        struct span own = {0};

        /* A start time from /proc is rounded down to a tick, so the run's own is the better one. */
        widen(&own, run->start_ns, run->end_ns);
        widen(&own, own.start_ns ? 0 : spans[id].start_ns, spans[id].end_ns);
        run->elapsed_ns = count_difference(length_of(own), count_or_zero(run->skipped_ns));
        widen(&uncut, run->origin_ns, 0);
        if (length_of(own) > longest_ns) {
            longest_ns = length_of(own);
            profile->totals.skipped_ns = longest_ns - run->elapsed_ns;
        }
        widen(&spans[0], own.start_ns, own.end_ns);
    }
    profile->totals.start_ns = spans[0].start_ns;
    profile->totals.elapsed_ns = length_of(spans[0]) - profile->totals.skipped_ns;
    widen(&uncut, spans[0].start_ns, 0);
    profile->totals.origin_ns = uncut.start_ns;
    free(spans);
}

/* A process that has no agent has samples only from when the reader came. */
static void measure_watch(struct ais_profile *profile)
{
    struct ais_totals *totals = &profile->totals;
    const struct ais_process *first = ais_profile_row(profile, AIS_PROCESSES, 1);
    const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, 1);
    bool is_late = first && first->outside && thread && thread->process == 1 &&
                   ais_profile_count(profile, AIS_RUNS) == 1;
    uint64_t unwatched_ns =
        is_late ? count_or_zero(count_difference(thread->start_ns, totals->start_ns)) : 0;

    totals->watched_ns =
        totals->elapsed_ns - (unwatched_ns < totals->elapsed_ns ? unwatched_ns : 0);
}

static void sum_files(struct ais_profile *profile)
{
    struct ais_totals *totals = &profile->totals;
    struct ais_mount nowhere = {0};

    for (ais_id id = ais_profile_count(profile, AIS_FILES); id; id--) {
        const struct ais_file *file = ais_profile_row(profile, AIS_FILES, id);
        unsigned kind = file->kind <= AIS_KIND_OTHER ? file->kind : AIS_KIND_OTHER;
        struct ais_mount *mount =
            file->mount ? profile_edit(profile, AIS_MOUNTS, file->mount) : &nowhere;

        io_add(&totals->kind_read[kind], &file->read);
        io_add(&totals->kind_write[kind], &file->write);
        mount->files++;
        if (kind == AIS_KIND_FILE || kind == AIS_KIND_BLOCK) {
            io_add(&mount->read, &file->read);
            io_add(&mount->write, &file->write);
        }
        for (unsigned op = 0; op < AIS_METADATA_OPS; op++) {
            if (count_or_zero(file->metadata[op].ops) || file->metadata[op].time_ns) {
                metadata_add(&totals->metadata[op], &file->metadata[op]);
                metadata_add(&mount->metadata, &file->metadata[op]);
            }
        }
    }
    for (unsigned kind = AIS_KIND_FILE; kind <= AIS_KIND_BLOCK; kind++) {
        io_add(&totals->read, &totals->kind_read[kind]);
        io_add(&totals->write, &totals->kind_write[kind]);
    }
}

static void sum_distributions(struct ais_profile *profile)
{
    ais_id count = ais_profile_count(profile, AIS_DISTRIBUTIONS);

    for (ais_id id = 1; id <= count; id++) {
        const struct ais_distribution *part = ais_profile_row(profile, AIS_DISTRIBUTIONS, id);
        struct ais_distribution whole = *part;

        whole.thread = 0;
        if (part->thread && !part->file)
            profile_add(profile, AIS_DISTRIBUTIONS, &whole);
    }
}

void profile_derive(struct ais_profile *profile)
{
    if (!profile->out_of_memory) {
        profile_link_parents(profile);
        sum_processes(profile);
        measure_spans(profile, AIS_RANKS);
        measure_spans(profile, AIS_RUNS);
        measure_watch(profile);
        sum_files(profile);
        sum_distributions(profile);
        attribute_samples(profile);
    }
    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++)
        if ((*schema)->seal && !profile->out_of_memory)
            (*schema)->seal(profile);
}
