/* Forked workers that grow by copy-on-write. */
#include "analysis/memory_findings.h"
#include "base/clocks.h"

enum {
    COPIED_PARTS = 10, /* copying counts from one such part of a worker's memory */
};

/* The workers of one parent that have copied much of what they inherited. */
struct copiers {
    const struct ais_memory *most;
    uint64_t count;
    uint64_t bytes;
    uint64_t rate;
};

static bool copies_much(const struct ais_memory *memory)
{
    return count_or_zero(memory->copied_bytes) >= LEAST_GROWTH_BYTES &&
           memory->copied_bytes >= count_or_zero(memory->latest.anonymous_bytes) / COPIED_PARTS;
}

/* Over the later half of its points. */
static uint64_t copying_rate(const struct memory_history *history, ais_id process)
{
    struct memory_series series = memory_kernel_series(history, process);

    if (series.end - series.first < 2)
        return 0;

    const struct ais_memory_point *from = series.first[(series.end - series.first - 1) / 2];
    const struct ais_memory_point *to = series.end[-1];
    int64_t rate = trend_rate(&(struct trend){from->time_ns, to->time_ns}, from->copied_bytes,
                              count_or_zero(to->copied_bytes));

    return rate >= 1 << 20 ? (uint64_t)rate : 0;
}

static bool computes_in(const struct survey *survey, const struct ais_sample *sample,
                        const void *process)
{
    (void)survey;
    return sample->process == *(const ais_id *)process && !sample->op && !sample->cause;
}

static void diagnose_copiers(struct diagnosis *diagnosis, ais_id parent,
                             const struct copiers *copiers)
{
    const struct ais_profile *profile = diagnosis->profile;
    const struct ais_memory_line *origin = memory_largest_at_peak(profile, parent);
    struct buffer text = {0};

    buffer_format(&text, "%s forked worker%s grew by copy-on-write, not by allocating: ",
                  ais_count(copiers->count).text, copiers->count == 1 ? "" : "s");
    buffer_format(&text, "at least %s of inherited pages became private",
                  ais_bytes(copiers->bytes).text);
    if (copiers->rate)
        buffer_format(&text, ", lately at %s", ais_rate(copiers->rate, SECOND).text);
    buffer_format(&text, "; %s in ", ais_bytes(copiers->most->copied_bytes).text);
    memory_add_process(&text, process_of(profile, copiers->most->process));
    buffer_add_text(&text, ".");
    if (origin) {
        buffer_format(&text, " The parent held %s from ", ais_bytes(origin->peak_bytes).text);
        memory_add_line(&text, profile, origin);
        buffer_add_text(&text, ".");
    }
    memory_add_finding(
        diagnosis,
        (struct ais_finding){
            "memory-growth",
            .remedy = "Keep shared data where the workers only read it. In Python a read "
                      "writes a reference count, so use NumPy or Arrow arrays, not lists or "
                      "dicts of objects.",
            .location = diagnosis_site(diagnosis, computes_in, &copiers->most->process)},
        &text);
}

/* A loader forks new workers for each epoch, so only those that lived together add up. */
void diagnose_memory_copying(struct diagnosis *diagnosis, const struct memory_history *history)
{
    const struct ais_profile *profile = diagnosis->profile;
    struct copiers copiers = {0};

    for (ais_id id = ais_profile_count(profile, AIS_MEMORY); id; id--) {
        const struct ais_memory *memory = ais_profile_row(profile, AIS_MEMORY, id);

        if (copies_much(memory) &&
            (!copiers.most || memory->copied_bytes > copiers.most->copied_bytes))
            copiers.most = memory;
    }
    if (!copiers.most)
        return;

    const struct ais_process *most = process_of(profile, copiers.most->process);
    uint64_t midlife_ns = most->start_ns + age_ns(most) / 2;

    for (ais_id id = ais_profile_count(profile, AIS_MEMORY); id; id--) {
        const struct ais_memory *memory = ais_profile_row(profile, AIS_MEMORY, id);
        const struct ais_process *process = process_of(profile, memory->process);

        if (memory != copiers.most &&
            (!copies_much(memory) || process->parent != most->parent ||
             process->start_ns > most->end_ns || process->end_ns < midlife_ns))
            continue;
        copiers.count++;
        count_add(&copiers.bytes, memory->copied_bytes);
        count_add(&copiers.rate, copying_rate(history, memory->process));
    }
    diagnose_copiers(diagnosis, most->parent, &copiers);
}
