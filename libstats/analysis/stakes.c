/* From the thread time that a fault costs to the elapsed time that mending it could save. */
#include <math.h>

#include <ais-stats/waits.h>

#include "analysis/critical_path.h"
#include "analysis/rules.h"
#include "base/counts.h"

enum {
    LEAST_STAKE_NS = 100 * 1000,
    LEAST_STAKE_PERCENT = 5,
    /* A call so long, among calls so short, has probably sat out another program's turn. */
    TIME_SLICE_NS = 500 * 1000,
    CACHED_CALL_NS = 20 * 1000,
};

void stakes_measure(struct diagnosis *diagnosis)
{
    const struct ais_profile *profile = diagnosis->profile;
    struct stakes *stakes = &diagnosis->stakes;
    uint64_t by_cause_ns[AIS_TIME_CAUSE_LIMIT] = {0}, idle_ns = 0, known_ns = 0;
    uint64_t elapsed_ns = count_or_zero(ais_profile_totals(profile)->watched_ns);

    for (ais_id id = ais_profile_count(profile, AIS_CRITICAL_PATH); id; id--) {
        const struct ais_path_part *part = ais_profile_row(profile, AIS_CRITICAL_PATH, id);

        if (part->cause == AIS_TIME_UNKNOWN)
            continue;
        count_add(part->idle ? &idle_ns : &by_cause_ns[part->cause], part->time_ns);
        count_add(&known_ns, part->time_ns);
    }

    uint64_t unknown_ns = count_difference(elapsed_ns, known_ns);

    stakes->work_ns = count_sum(diagnosis->survey.busy_ns, diagnosis->survey.import_ns);
    stakes->work_aside_ns =
        count_difference(stakes->work_ns, by_cause_ns[AIS_TIME_CPU] + by_cause_ns[AIS_TIME_IO]);
    stakes->untraced_ns = unknown_ns + by_cause_ns[AIS_TIME_THREAD] + by_cause_ns[AIS_TIME_CHILD] +
                          by_cause_ns[AIS_TIME_EVENT];
    stakes->whole_ns = known_ns - idle_ns - by_cause_ns[AIS_TIME_RUN_QUEUE] +
                       count_min(unknown_ns, stakes->work_aside_ns);
}

bool diagnosis_matters(const struct diagnosis *diagnosis, uint64_t time_ns)
{
    return time_ns >= LEAST_STAKE_NS &&
           time_ns >= diagnosis->stakes.whole_ns / 100 * LEAST_STAKE_PERCENT;
}

uint64_t diagnosis_elapsed(const struct diagnosis *diagnosis, uint64_t time_ns,
                           sample_filter *wanted, const void *context)
{
    const struct ais_profile *profile = diagnosis->profile;
    const struct stakes *stakes = &diagnosis->stakes;
    uint64_t elapsed_ns = count_or_zero(ais_profile_totals(profile)->watched_ns);
    uint64_t sampled_ns = 0, on_path_ns = 0;

    for (ais_id id = wanted ? ais_profile_count(profile, AIS_SAMPLES) : 0; id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (wanted(&diagnosis->survey, sample, context)) {
            count_add(&sampled_ns, sample_weight(sample, SAMPLES_OF_TIME));
            count_add(&on_path_ns, sample_elapsed_ns(sample));
        }
    }
    time_ns = count_or_zero(time_ns);
    /* With no samples, take it to be as parallel as the rest of the work. */
    if (!sampled_ns)
        return count_min(time_ns, time_ns < stakes->work_ns
                                      ? count_scaled(elapsed_ns, time_ns, stakes->work_ns)
                                      : elapsed_ns);

    uint64_t sure_ns = count_scaled(time_ns, count_min(on_path_ns, sampled_ns), sampled_ns);
    uint64_t rest_ns = time_ns - sure_ns;
    /* Where the path could not be followed, it may have led to any of the work beside it. */
    uint64_t likely_ns =
        count_scaled(stakes->untraced_ns, rest_ns,
                     rest_ns > stakes->work_aside_ns ? rest_ns : stakes->work_aside_ns);

    return count_min(sure_ns + count_min(rest_ns, likely_ns), elapsed_ns);
}

/* The time of a busy, cached file's few calls that took a scheduler's slice or more. */
static uint64_t outliers_ns(const struct ais_profile *profile, ais_id id, enum ais_op op)
{
    const struct ais_distribution *calls =
        id ? ais_profile_distribution(profile, 0, id, op, AIS_KIND_FILE) : NULL;
    uint64_t sum_ns = 0;

    if (!calls || ais_histogram_quantile(&calls->latency, 0.99) > CACHED_CALL_NS)
        return 0;
    for (uint32_t i = 0; i < calls->latency.length; i++) {
        uint64_t each_ns = ais_bucket_floor(calls->latency.first + i + 1);

        if (each_ns > TIME_SLICE_NS)
            count_add(&sum_ns,
                      (uint64_t)fmin((double)each_ns * (double)calls->latency.counts[i], 0x1p62));
    }
    return sum_ns;
}

uint64_t calls_time_uncrowded(const struct ais_profile *profile, uint64_t time_ns, ais_id file,
                              enum ais_op op)
{
    const struct ais_totals *totals = ais_profile_totals(profile);
    uint64_t queued_ns = count_or_zero(totals->cause_ns[AIS_TIME_RUN_QUEUE]);
    uint64_t usual_ns =
        count_scaled(time_ns, queued_ns, count_sum(queued_ns, count_or_zero(totals->cpu_ns)));
    uint64_t seen_ns = outliers_ns(profile, file, op);

    return count_difference(time_ns, count_min(seen_ns > usual_ns ? seen_ns : usual_ns, queued_ns));
}
