#include "derive/shares.h"

#include <stdlib.h>

#include <ais-stats/waits.h>

#include "base/array.h"
#include "profile/log.h"

/* The timeline says what happened between two points, and the log when in that time it did. */
enum pace {
    BY_READS,
    BY_WRITES,
    BY_CPU,
    PACES
};

struct step {
    const struct ais_point *point; /* at its end */
    struct share paces[PACES];
};

struct steps {
    struct step *at; /* by process, then by time */
    size_t count;
};

bool file_is_storage(const struct ais_file *file)
{
    return file && (file->kind == AIS_KIND_FILE || file->kind == AIS_KIND_BLOCK);
}

struct ranges ranges_of_entry(const struct shares *shares, const struct ais_log_entry *entry)
{
    const struct ais_thread *thread = ais_profile_row(shares->profile, AIS_THREADS, entry->thread);

    return ranges_meeting(shares->stretch->by_process[thread->process], log_entry_start_ns(entry),
                          entry->end_ns);
}

static int by_process_and_time(const void *left, const void *right)
{
    const struct ais_point *a = ((const struct step *)left)->point;
    const struct ais_point *b = ((const struct step *)right)->point;

    return compare_numbers(a->process, b->process) ?: compare_numbers(a->time_ns, b->time_ns);
}

/* NULL after the process's last point. */
static struct step *step_at(struct steps steps, ais_id process, uint64_t time_ns)
{
    const struct step wanted = {&(struct ais_point){process, time_ns}};
    struct step *low = steps.at, *high = steps.at + steps.count;

    while (low < high) {
        struct step *middle = low + (high - low) / 2;

        if (by_process_and_time(middle, &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < steps.at + steps.count && low->point->process == process ? low : NULL;
}

/* Returns the pace that the entry sets, or PACES. */
static enum pace add_time(struct time_shares *time, const struct ais_profile *profile,
                          const struct ais_log_entry *entry, struct share weight)
{
    const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, entry->sample);
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, sample->file);
    uint64_t start_ns = log_entry_start_ns(entry);
    enum ais_time_cause cause = sample_cause(profile, sample);

    if (!time->first_ns || start_ns < time->first_ns)
        time->first_ns = start_ns;
    if (entry->end_ns > time->last_ns)
        time->last_ns = entry->end_ns;
    if (entry->kind == AIS_LOG_CPU) {
        share_add(&time->cpu, weight);
        share_add(cause == AIS_TIME_CPU ? &time->life : &time->cpu_in_calls, weight);
        if (sample->op)
            share_add(&time->cpu_in_io, weight);
        return BY_CPU;
    }
    share_add(&time->life, weight);
    share_add(&time->causes[cause][sample->estimated], weight);
    if (entry->kind != AIS_LOG_IO)
        return PACES;
    share_add(&time->io, weight);
    if (sample->op != AIS_OP_WAIT && (!file || file->kind <= AIS_KIND_DIRECTORY))
        share_add(&time->storage, weight);
    if (sample->op >= AIS_OP_OPEN && sample->op <= AIS_OP_UNLINK)
        share_add(&time->metadata, weight);
    if (!file_is_storage(file) || (sample->op != AIS_OP_READ && sample->op != AIS_OP_WRITE))
        return PACES;
    share_add(&time->transfers[sample->op - AIS_OP_READ], weight);
    return sample->op == AIS_OP_READ ? BY_READS : BY_WRITES;
}

static void add_entry(struct shares *shares, struct steps steps, const struct ais_log_entry *entry)
{
    const struct ais_sample *sample = ais_profile_row(shares->profile, AIS_SAMPLES, entry->sample);
    struct ranges ranges = ranges_of_entry(shares, entry);
    struct share weight = {
        ranges_portion(ranges, entry->weight, log_entry_start_ns(entry), entry->end_ns),
        count_or_zero(entry->weight),
    };
    struct share count = {ranges_portion(ranges, entry->count, entry->end_ns, entry->end_ns),
                          count_or_zero(entry->count)};

    if (entry->kind == AIS_LOG_HOLD)
        share_add(&shares->holds[entry->hold], weight);
    if (entry->kind == AIS_LOG_HOLD || !sample)
        return;
    share_add(&shares->samples[entry->sample].weights[entry->kind], weight);
    share_add(&shares->samples[entry->sample].counts[entry->kind], count);
    if (entry->kind == AIS_LOG_IO) {
        share_add(&shares->files[0][sample->op], weight);
        if (sample->file)
            share_add(&shares->files[sample->file][sample->op], weight);
    }
    add_time(&shares->threads[entry->thread], shares->profile, entry, weight);

    enum pace pace = add_time(&shares->processes[sample->process], shares->profile, entry, weight);
    struct step *step = pace == PACES ? NULL : step_at(steps, sample->process, entry->end_ns);

    if (step)
        share_add(&step->paces[pace], weight);
}

static enum pace pace_of(size_t field)
{
    switch (field * sizeof(uint64_t)) {
    case offsetof(struct ais_usage, storage_read_bytes):
    case offsetof(struct ais_usage, syscall_read_bytes):
        return BY_READS;
    case offsetof(struct ais_usage, storage_write_bytes):
    case offsetof(struct ais_usage, syscall_write_bytes):
        return BY_WRITES;
    default:
        return BY_CPU;
    }
}

static void add_growth(struct share *sum, uint64_t before, uint64_t after, struct share pace)
{
    uint64_t growth = count_or_zero(count_difference(after, before));

    share_add(sum, (struct share){count_scaled(growth, pace.inside, pace.all), growth});
}

static void add_step(struct shares *shares, const struct ais_point *before, struct step step)
{
    const struct ais_point *after = step.point;
    struct point_shares *sums = &shares->points[after->process];
    struct ranges ranges = shares->stretch->by_process[after->process];
    struct share evenly = {ranges_portion(ranges, UINT32_MAX, before->time_ns, after->time_ns),
                           UINT32_MAX};
    uint64_t resident_bytes = count_or_zero(after->usage.resident_bytes);

    for (enum pace pace = 0; pace < PACES; pace++)
        step.paces[pace] = step.paces[pace].all ? step.paces[pace] : evenly;
    add_growth(&sums->bytes[0], before->read_bytes, after->read_bytes, step.paces[BY_READS]);
    add_growth(&sums->bytes[1], before->write_bytes, after->write_bytes, step.paces[BY_WRITES]);
    for (size_t field = 0; field < USAGE_FIELDS; field++)
        add_growth(&sums->usage[field], ((const uint64_t *)&before->usage)[field],
                   ((const uint64_t *)&after->usage)[field], step.paces[pace_of(field)]);
    if (!resident_bytes || !ranges_portion(ranges, 1, after->time_ns, after->time_ns))
        return;
    sums->resident_bytes = resident_bytes;
    if (resident_bytes > sums->peak_resident_bytes)
        sums->peak_resident_bytes = resident_bytes;
}

static void add_steps(struct shares *shares, struct steps steps)
{
    for (const struct step *step = steps.at; step < steps.at + steps.count; step++) {
        const struct ais_process *process =
            ais_profile_row(shares->profile, AIS_PROCESSES, step->point->process);
        const struct ais_run *run = ais_profile_row(shares->profile, AIS_RUNS, process->run);

        /* A window's points count from before it began. */
        if (step > steps.at && step[-1].point->process == step->point->process)
            add_step(shares, step[-1].point, *step);
        else if (run && run->window)
            add_step(shares, step->point, *step);
        else
            add_step(shares, &(struct ais_point){.time_ns = process->start_ns}, *step);
    }
}

static void *for_each(const struct ais_profile *profile, unsigned table, size_t bytes)
{
    return calloc((size_t)ais_profile_count(profile, table) + 1, bytes);
}

bool shares_measure(struct shares *shares, const struct ais_profile *profile,
                    const struct stretch *stretch)
{
    struct steps steps = {for_each(profile, AIS_POINTS, sizeof(*steps.at)),
                          ais_profile_count(profile, AIS_POINTS)};

    *shares = (struct shares){
        profile,
        stretch,
        .samples = for_each(profile, AIS_SAMPLES, sizeof(*shares->samples)),
        .holds = for_each(profile, AIS_HOLDS, sizeof(*shares->holds)),
        .threads = for_each(profile, AIS_THREADS, sizeof(*shares->threads)),
        .processes = for_each(profile, AIS_PROCESSES, sizeof(*shares->processes)),
        .points = for_each(profile, AIS_PROCESSES, sizeof(*shares->points)),
        .files = for_each(profile, AIS_FILES, sizeof(*shares->files)),
    };

    bool is_ready = steps.at && shares->samples && shares->holds && shares->threads &&
                    shares->processes && shares->points && shares->files;

    if (is_ready) {
        for (size_t i = 0; i < steps.count; i++)
            steps.at[i].point = ais_profile_row(profile, AIS_POINTS, (ais_id)i + 1);
        qsort(steps.at, steps.count, sizeof(*steps.at), by_process_and_time);
        for (ais_id id = ais_profile_count(profile, AIS_LOG); id; id--)
            add_entry(shares, steps, ais_profile_row(profile, AIS_LOG, id));
        add_steps(shares, steps);
    }
    free(steps.at);
    return is_ready;
}

void shares_free(struct shares *shares)
{
    free(shares->samples);
    free(shares->holds);
    free(shares->threads);
    free(shares->processes);
    free(shares->points);
    free(shares->files);
}
