#include <stdlib.h>
#include <string.h>

#include "analysis/critical_path.h"
#include "analysis/rules.h"
#include "analysis/seal.h"
#include "base/array.h"
#include "base/failure.h"
#include "profile/log.h"

// clang-format off
static void (*const rules[])(struct diagnosis *) = {
    diagnose_files,
    diagnose_streams,
    diagnose_deadlocks, /* before the rules that it silences */
    diagnose_contention,
    diagnose_lookups,
    diagnose_peers,
    diagnose_queues,
    diagnose_stragglers,
    diagnose_remote_io,
    diagnose_stuck_calls,
    diagnose_starvation,
    diagnose_cold_mappings,
    diagnose_idle_gpus,
    diagnose_gpu_fallbacks,
    diagnose_gpu_distance,
    diagnose_memory,
};
// clang-format on

/* "[unsampled]" and its like are no call sites. */
static bool is_marker(const struct ais_profile *profile, ais_id id)
{
    const struct ais_function *function = location_function(profile, id);

    return function && function->kind == AIS_FRAME_MARKER;
}

struct candidate {
    struct ais_finding finding;
    sample_filter *wanted; /* NULL if it has its site */
    struct suspect suspect;
};

void diagnosis_add_sited(struct diagnosis *diagnosis, struct ais_finding finding,
                         sample_filter *wanted, struct suspect suspect)
{
    uint64_t most_ns = count_or_zero(ais_profile_totals(diagnosis->profile)->watched_ns);

    if (!finding.elapsed_ns)
        finding.elapsed_ns = finding.time_ns;
    if (finding.elapsed_ns > most_ns)
        finding.elapsed_ns = most_ns;
    if (array_grow(&diagnosis->candidates, diagnosis->count, sizeof(struct candidate)))
        diagnosis->candidates[diagnosis->count++] = (struct candidate){finding, wanted, suspect};
    else
        profile_out_of_memory(diagnosis->profile);
}

void diagnosis_add_cost(struct diagnosis *diagnosis, struct ais_finding finding, uint64_t cost_ns,
                        sample_filter *wanted, struct suspect suspect)
{
    finding.elapsed_ns = diagnosis_elapsed(diagnosis, cost_ns, wanted, &suspect);
    if (!diagnosis_matters(diagnosis, finding.elapsed_ns))
        return;
    if (finding.location)
        diagnosis_add(diagnosis, finding);
    else
        diagnosis_add_sited(diagnosis, finding, wanted, suspect);
}

void diagnosis_add(struct diagnosis *diagnosis, struct ais_finding finding)
{
    if (is_marker(diagnosis->profile, finding.location))
        finding.location = 0;
    diagnosis_add_sited(diagnosis, finding, NULL, (struct suspect){0});
}

uint64_t diagnosis_stake_of_wait(const struct diagnosis *diagnosis, uint64_t elapsed_ns)
{
    uint64_t most_ns = ais_profile_totals(diagnosis->profile)->elapsed_ns;

    elapsed_ns = count_or_zero(elapsed_ns);
    return profile_cut_run(diagnosis->profile) && elapsed_ns > most_ns ? most_ns : elapsed_ns;
}

static struct activity top_activity(struct diagnosis *diagnosis, sample_filter *wanted,
                                    const void *context)
{
    struct activity *activities = survey_activities(&diagnosis->survey, wanted, context);
    const struct activity *top = activities;

    if (!activities) {
        profile_out_of_memory(diagnosis->profile);
        return (struct activity){0};
    }
    while (top->time_ns && is_marker(diagnosis->profile, top->site))
        top++;

    struct activity found = *top;

    free(activities);
    return found;
}

ais_id diagnosis_site(struct diagnosis *diagnosis, sample_filter *wanted, const void *context)
{
    return top_activity(diagnosis, wanted, context).site;
}

/* The job will never finish. */
static bool is_fatal(const struct ais_finding *finding)
{
    return strcmp(finding->id, "deadlock") == 0 || strcmp(finding->id, "out-of-memory") == 0;
}

static int most_at_stake_first(const void *left, const void *right)
{
    const struct ais_finding *a = &((const struct candidate *)left)->finding;
    const struct ais_finding *b = &((const struct candidate *)right)->finding;

    if (is_fatal(a) != is_fatal(b))
        return is_fatal(a) ? -1 : 1;
    if (a->elapsed_ns != b->elapsed_ns)
        return compare_numbers(b->elapsed_ns, a->elapsed_ns);
    return compare_numbers(b->time_ns, a->time_ns) ?: strcmp(a->message, b->message);
}

static unsigned count_alike(const struct candidate *candidates, size_t count, const char *id)
{
    unsigned alike = 0;

    for (size_t i = 0; i < count; i++)
        alike += strcmp(candidates[i].finding.id, id) == 0;
    return alike;
}

static bool is_wanted_on_path(const struct survey *survey, const struct ais_sample *sample,
                              const void *context)
{
    const struct candidate *candidate = context;

    return sample_elapsed_ns(sample) && candidate->wanted(survey, sample, &candidate->suspect);
}

static void keep(struct diagnosis *diagnosis, const struct candidate *candidate)
{
    struct ais_finding finding = candidate->finding;

    finding.callee = "";
    if (candidate->wanted) {
        struct activity top = top_activity(diagnosis, is_wanted_on_path, candidate);

        if (!top.site)
            top = top_activity(diagnosis, candidate->wanted, &candidate->suspect);

        const struct ais_file *file = ais_profile_row(diagnosis->profile, AIS_FILES, top.file);

        finding.location = top.site;
        finding.callee = library_function_name(diagnosis->profile, top.callee);
        if (!finding.path)
            finding.path = file ? file->path : "";
    }
    profile_add(diagnosis->profile, AIS_FINDINGS, &finding);
}

/* Fills AIS_FINDINGS, best first. */
static void diagnose(struct ais_profile *profile)
{
    struct diagnosis diagnosis = {profile};

    if (survey_open(&diagnosis.survey, profile)) {
        critical_path_find(profile, &diagnosis.survey);
        stakes_measure(&diagnosis);
        sum_waits(&diagnosis);
        for (size_t i = 0; i < sizeof(rules) / sizeof(rules[0]); i++)
            rules[i](&diagnosis);
    } else {
        profile_out_of_memory(profile);
    }
    if (diagnosis.count)
        qsort(diagnosis.candidates, diagnosis.count, sizeof(struct candidate), most_at_stake_first);
    for (size_t i = 0, kept = 0; i < diagnosis.count; i++) {
        struct candidate *candidates = diagnosis.candidates;

        if (count_alike(candidates, kept, candidates[i].finding.id) < MOST_OF_ONE_SORT) {
            keep(&diagnosis, &candidates[i]);
            candidates[kept++] = candidates[i];
        }
    }
    free(diagnosis.candidates);
    survey_close(&diagnosis.survey);
}

enum ais_status profile_seal(struct ais_profile *profile)
{
    if (profile)
        profile_derive(profile);
    if (profile && profile_is_whole(profile))
        diagnose(profile);
    if (!profile || !profile_is_whole(profile))
        return fail(AIS_NO_MEMORY, "out of memory while building the profile");
    return AIS_OK;
}

enum ais_status profile_deliver(struct ais_profile *profile, struct ais_profile **result)
{
    enum ais_status status = profile_seal(profile);

    if (status != AIS_OK)
        ais_profile_free(profile);
    *result = status == AIS_OK ? profile : NULL;
    return status;
}
