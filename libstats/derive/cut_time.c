/* The time of samples, threads and processes in a stretch. */
#include <stdlib.h>
#include <string.h>

#include <ais-stats/waits.h>

#include "analysis/survey.h"
#include "derive/cut.h"
#include "symbols/symbolizer.h"

/* When something lived, and which of that the cut keeps. */
struct life {
    struct ranges ranges;
    uint64_t start_ns;
    uint64_t end_ns;
};

static struct life life_of_process(const struct cut *cut, ais_id id)
{
    const struct ais_process *process = ais_profile_row(cut->profile, AIS_PROCESSES, id);
    uint64_t end_ns = count_or_zero(process->end_ns);

    return (struct life){cut->stretch.by_process[id], count_or_zero(process->start_ns) ?: end_ns,
                         end_ns};
}

static uint64_t evenly(struct life life, uint64_t amount)
{
    return ranges_portion(life.ranges, amount, life.start_ns, life.end_ns);
}

/* The log places what it has, and the rest is spread evenly. It may have too much, if thinned. */
static uint64_t estimate(uint64_t whole, struct share logged, struct life life)
{
    if (whole == AIS_UNKNOWN)
        return AIS_UNKNOWN;
    if (logged.all >= whole)
        return count_scaled(whole, logged.inside, logged.all);
    return logged.inside + evenly(life, whole - logged.all);
}

static uint64_t in_proportion(uint64_t whole, uint64_t part, uint64_t of)
{
    return whole == AIS_UNKNOWN ? AIS_UNKNOWN : count_scaled(whole, count_or_zero(part), of);
}

static bool is_loading(const struct ais_profile *profile, const struct ais_sample *sample)
{
    const struct ais_function *function = frame_function(profile, sample->stack);

    return function && function->kind == AIS_FRAME_MARKER &&
           strcmp(function->name, MARKER_LOADING) == 0;
}

/* It comes before anything else that a process does. */
static struct share loading_share(const struct cut *cut, const struct ais_sample *sample)
{
    struct life life = life_of_process(cut, sample->process);
    uint64_t cpu_ns = count_or_zero(sample->cpu_ns);

    if (life.start_ns + cpu_ns < life.end_ns)
        life.end_ns = life.start_ns + cpu_ns;
    return (struct share){evenly(life, cpu_ns), cpu_ns};
}

static void add_to_class(struct cut *cut, ais_id id)
{
    const struct ais_sample *sample = ais_profile_row(cut->profile, AIS_SAMPLES, id);
    struct sample_shares *own = &cut->shares.samples[id];
    struct ais_sample key = {sample->process, .op = sample->op, .cause = sample->cause,
                             .estimated = sample->estimated};
    struct sample_class *class =
        &cut->classes[cut->class_of[id] = profile_intern(cut->class_keys, AIS_SAMPLES, &key)];

    if (is_loading(cut->profile, sample)) {
        own->weights[SAMPLE_CPU] = loading_share(cut, sample);
        share_add(&cut->shares.processes[sample->process].cpu, own->weights[SAMPLE_CPU]);
    }
    for (enum sample_kind kind = 0; kind < SAMPLE_TIME_KINDS; kind++) {
        weight_add(&class->whole, IN_SAMPLE, kind, weight_sum(sample, IN_SAMPLE, 1U << kind));
        share_add(&class->logged.weights[kind], own->weights[kind]);
    }
}

bool cut_plan_samples(struct cut *cut)
{
    ais_id count = ais_profile_count(cut->profile, AIS_SAMPLES);

    cut->class_keys = profile_new();
    cut->classes = calloc((size_t)count + 1, sizeof(*cut->classes));
    cut->class_of = calloc((size_t)count + 1, sizeof(*cut->class_of));
    if (!cut->class_keys || !cut->classes || !cut->class_of)
        return false;
    for (ais_id id = 1; id <= count; id++)
        add_to_class(cut, id);
    return profile_is_whole(cut->class_keys);
}

bool cut_sample(const struct cut *cut, ais_id id, void *row)
{
    const struct sample_class *class = &cut->classes[cut->class_of[id]];
    const struct sample_shares *own = &cut->shares.samples[id];

    for (enum sample_kind kind = 0; kind < SAMPLE_TIME_KINDS; kind++) {
        uint64_t whole = weight_sum(&class->whole, IN_SAMPLE, 1U << kind);
        uint64_t logged = class->logged.weights[kind].all, inside = own->weights[kind].inside;

        weight_add(row, IN_SAMPLE, kind,
                   logged > whole ? count_scaled(inside, whole, logged) : inside);
        weight_add(row, IN_SAMPLE_COUNT, kind, own->counts[kind].inside);
    }
    cut_sample_memory(cut, id, row);
    return weight_sum(row, IN_SAMPLE, SAMPLES_OF_ANY_KIND) ||
           ((struct ais_sample *)row)->growth_bytes;
}

void cut_add_unsampled_time(const struct cut *cut, struct import *import)
{
    for (ais_id id = 1; id <= ais_profile_count(cut->class_keys, AIS_SAMPLES); id++) {
        struct ais_sample row =
            *(const struct ais_sample *)ais_profile_row(cut->class_keys, AIS_SAMPLES, id);
        const struct sample_class *class = &cut->classes[id];

        for (enum sample_kind kind = 0; kind < SAMPLE_TIME_KINDS; kind++) {
            uint64_t unplaced = count_difference(weight_sum(&class->whole, IN_SAMPLE, 1U << kind),
                                                 class->logged.weights[kind].all);

            weight_add(&row, IN_SAMPLE, kind, evenly(life_of_process(cut, row.process), unplaced));
        }
        row.process = import_id(import, AIS_PROCESSES, row.process);
        if (row.process && weight_sum(&row, IN_SAMPLE, SAMPLES_OF_ANY_KIND)) {
            row.stack = symbolizer_push_marker(import->profile, 0, MARKER_UNSAMPLED);
            profile_add(import->profile, AIS_SAMPLES, &row);
        }
    }
}

bool cut_hold(const struct cut *cut, ais_id id, void *row)
{
    struct ais_hold *hold = row;

    hold->time_ns = cut->shares.holds[id].inside;
    return hold->time_ns;
}

/* No record says when a thread began or ended, but its samples come close. */
static struct life life_of_thread(const struct cut *cut, ais_id id, bool *is_lifelong)
{
    const struct ais_thread *thread = ais_profile_row(cut->profile, AIS_THREADS, id);
    const struct ais_process *process =
        ais_profile_row(cut->profile, AIS_PROCESSES, thread->process);
    const struct time_shares *logged = &cut->shares.threads[id];
    struct life life = life_of_process(cut, thread->process);

    *is_lifelong = thread->tid == process->pid && thread->threads == 1;
    if (*is_lifelong || !logged->first_ns)
        return life;
    return (struct life){life.ranges, logged->first_ns, logged->last_ns};
}

static struct ais_io io_in_proportion(struct ais_io whole, uint64_t bytes, uint64_t time_ns)
{
    uint64_t part = whole.bytes ? bytes : time_ns, of = whole.bytes ?: whole.time_ns;

    return (struct ais_io){in_proportion(whole.ops, part, of), bytes,
                           in_proportion(whole.errors, part, of), time_ns};
}

struct ais_io cut_process_transfers(const struct cut *cut, ais_id id, unsigned direction)
{
    const struct ais_process *process = ais_profile_row(cut->profile, AIS_PROCESSES, id);
    struct ais_io whole = direction ? process->write : process->read;
    struct share moved = cut->shares.points[id].bytes[direction];
    struct life life = life_of_process(cut, id);
    uint64_t time_ns =
        estimate(whole.time_ns, cut->shares.processes[id].transfers[direction], life);

    if (!moved.all)
        moved = (struct share){count_or_zero(time_ns), count_or_zero(whole.time_ns)};
    return io_in_proportion(whole, in_proportion(whole.bytes, moved.inside, moved.all), time_ns);
}

/* Its part of its process's bytes is its part of the time that they took. */
static struct ais_io thread_transfers(const struct cut *cut, ais_id id, unsigned direction,
                                      struct life life)
{
    const struct ais_thread *thread = ais_profile_row(cut->profile, AIS_THREADS, id);
    struct ais_io whole = direction ? thread->write : thread->read;
    struct ais_io all = cut_process_transfers(cut, thread->process, direction);
    uint64_t time_ns = estimate(whole.time_ns, cut->shares.threads[id].transfers[direction], life);
    uint64_t bytes = in_proportion(all.bytes, time_ns, all.time_ns);

    return io_in_proportion(whole, bytes < whole.bytes ? bytes : whole.bytes, time_ns);
}

bool cut_thread(const struct cut *cut, ais_id id, void *row)
{
    const struct ais_thread *whole = ais_profile_row(cut->profile, AIS_THREADS, id);
    const struct time_shares *logged = &cut->shares.threads[id];
    struct ais_thread *thread = row;
    bool is_lifelong;
    struct life life = life_of_thread(cut, id, &is_lifelong);
    uint64_t metadata_ns = estimate(whole->metadata.time_ns, logged->metadata, life);

    thread->thread_ns =
        estimate(whole->thread_ns, is_lifelong ? (struct share){0} : logged->life, life);
    thread->threads = in_proportion(whole->threads, thread->thread_ns, whole->thread_ns) ?: 1;
    thread->cpu_ns = estimate(whole->cpu_ns, logged->cpu, life);
    thread->call_cpu_ns = estimate(whole->call_cpu_ns, logged->cpu_in_calls, life);
    thread->io_wait_ns = estimate(whole->io_wait_ns, logged->io, life);
    thread->read = thread_transfers(cut, id, 0, life);
    thread->write = thread_transfers(cut, id, 1, life);
    thread->metadata = (struct ais_metadata){
        in_proportion(whole->metadata.ops, metadata_ns, whole->metadata.time_ns),
        in_proportion(whole->metadata.errors, metadata_ns, whole->metadata.time_ns),
        metadata_ns,
    };
    return count_or_zero(thread->thread_ns);
}

bool cut_thread_cause(const struct cut *cut, ais_id id, void *row)
{
    const struct ais_thread_cause *whole = ais_profile_row(cut->profile, AIS_THREAD_CAUSES, id);
    struct ais_thread_cause *part = row;

    part->recorded_ns =
        estimate(whole->recorded_ns,
                 cut->shares.threads[whole->thread].causes[whole->cause][whole->estimated],
                 life_of_thread(cut, whole->thread, &(bool){false}));
    return count_or_zero(part->recorded_ns);
}

bool cut_plan_threads(struct cut *cut)
{
    size_t processes = (size_t)ais_profile_count(cut->profile, AIS_PROCESSES) + 1;

    cut->thread_ns = calloc(processes, sizeof(*cut->thread_ns));
    cut->threads = calloc(processes, sizeof(*cut->threads));
    if (!cut->thread_ns || !cut->threads)
        return false;
    for (ais_id id = ais_profile_count(cut->profile, AIS_THREADS); id; id--) {
        struct ais_thread thread =
            *(const struct ais_thread *)ais_profile_row(cut->profile, AIS_THREADS, id);

        if (cut_thread(cut, id, &thread)) {
            count_add(&cut->thread_ns[thread.process], thread.thread_ns);
            count_add(&cut->threads[thread.process], thread.threads);
        }
    }
    return true;
}

static struct ais_usage cut_usage(const struct cut *cut, ais_id id, struct life life)
{
    const struct ais_process *process = ais_profile_row(cut->profile, AIS_PROCESSES, id);
    const struct time_shares *logged = &cut->shares.processes[id];
    const struct point_shares *grown = &cut->shares.points[id];
    struct ais_usage usage = process->usage;
    uint64_t *fields = (uint64_t *)&usage, cpu_ns = count_sum(usage.user_ns, usage.system_ns);

    if (evenly(life, UINT32_MAX) == UINT32_MAX)
        return usage;
    for (size_t i = 0; i < USAGE_FIELDS; i++)
        fields[i] = estimate(fields[i], grown->usage[i], life);
    /* The samples place CPU time more finely than the timeline does. */
    if (logged->first_ns) {
        uint64_t inside_ns = estimate(cpu_ns, logged->cpu, life);
        uint64_t paced_ns = count_sum(usage.user_ns, usage.system_ns);

        usage.system_ns = paced_ns ? in_proportion(usage.system_ns, inside_ns, paced_ns)
                                   : in_proportion(process->usage.system_ns, inside_ns, cpu_ns);
        usage.user_ns = count_difference(inside_ns, usage.system_ns);
    }
    usage.resident_bytes = grown->resident_bytes ?: AIS_UNKNOWN;
    usage.peak_resident_bytes = grown->peak_resident_bytes ?: AIS_UNKNOWN;
    return usage;
}

bool cut_process(const struct cut *cut, ais_id id, void *row)
{
    const struct ais_process *whole = ais_profile_row(cut->profile, AIS_PROCESSES, id);
    const struct time_shares *logged = &cut->shares.processes[id];
    struct ais_process *process = row;
    struct life life = life_of_process(cut, id);

    process->read = cut_process_transfers(cut, id, 0);
    process->write = cut_process_transfers(cut, id, 1);
    process->usage = cut_usage(cut, id, life);
    process->thread_ns = cut->threads[id] ? cut->thread_ns[id] : evenly(life, whole->thread_ns);
    process->threads = whole->outside ? whole->threads : cut->threads[id];
    process->io_wait_ns = estimate(whole->io_wait_ns, logged->io, life);
    process->storage_wait_ns = estimate(whole->storage_wait_ns, logged->storage, life);
    process->io_cpu_ns = estimate(whole->io_cpu_ns, logged->cpu_in_io, life);
    process->sampled_cpu_ns = estimate(whole->sampled_cpu_ns, logged->cpu, life);
    process->samples =
        in_proportion(whole->samples, process->sampled_cpu_ns, whole->sampled_cpu_ns);

    bool has_lived = ranges_clip(life.ranges, &life.start_ns, &life.end_ns);

    /* One that is there only because its run names it has no time. */
    if (!has_lived)
        life.start_ns = life.end_ns = 0;
    process->start_ns = life.start_ns;
    process->end_ns = life.end_ns;
    return has_lived;
}
