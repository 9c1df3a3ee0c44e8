/*
 * Some of a process's time is in its samples but not in the log: that of starting, what was too
 * brief to be sampled, and all of it in a profile with no log. The path's time for which the log
 * has nothing goes to that, as far as it reaches.
 */
#include <stdlib.h>

#include <ais-stats/log.h>

#include "analysis/path/walk.h"

/* Of several threads, nothing says whose sample it was. */
static bool could_be_on_path(const struct path *path, const struct ais_sample *sample)
{
    const struct ais_process *process =
        ais_profile_row(path->profile, AIS_PROCESSES, sample->process);
    const struct ais_function *function = frame_function(path->profile, sample->stack);

    if (!process)
        return false;
    return count_or_zero(process->threads) <= 1 ||
           (function && function->kind == AIS_FRAME_MARKER && !sample->cause &&
            !sample_is_passive(path->profile, sample));
}

static void measure_unlogged(const struct path *path, uint64_t *by_sample, uint64_t *by_process)
{
    const struct ais_profile *profile = path->profile;

    for (ais_id id = ais_profile_count(profile, AIS_LOG); id; id--) {
        const struct ais_log_entry *entry = ais_profile_row(profile, AIS_LOG, id);

        count_add(&by_sample[entry->sample], entry->weight);
    }
    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        by_sample[id] =
            could_be_on_path(path, sample)
                ? count_difference(sample_weight(sample, SAMPLES_OF_TIME), by_sample[id])
                : 0;
        count_add(&by_process[sample->process], by_sample[id]);
    }
}

bool path_explain_untold(struct path *path)
{
    ais_id samples = ais_profile_count(path->profile, AIS_SAMPLES);
    ais_id processes = ais_profile_count(path->profile, AIS_PROCESSES);
    uint64_t *by_sample = calloc((size_t)samples + 1, sizeof(uint64_t));
    uint64_t *by_process = calloc((size_t)processes + 1, sizeof(uint64_t));
    bool has_room = by_sample && by_process;

    if (has_room)
        measure_unlogged(path, by_sample, by_process);
    for (ais_id id = 1; has_room && id <= samples; id++) {
        const struct ais_sample *sample = ais_profile_row(path->profile, AIS_SAMPLES, id);
        const struct charge *untold = &path->untold[sample->process];
        uint64_t whole_ns = by_process[sample->process];

        charge_add(&path->charges[id],
                   count_scaled(by_sample[id], count_min(untold->time_ns, whole_ns), whole_ns),
                   untold->lead);
    }
    for (ais_id id = 1; has_room && id <= processes; id++)
        path->untold[id].time_ns = count_difference(path->untold[id].time_ns, by_process[id]);
    free(by_sample);
    free(by_process);
    return has_room;
}
