/* Time that goes into finding files rather than into reading them. */
#include <stdlib.h>

#include "analysis/rules.h"

enum {
    MANY_FAILURES = 500,
    INCIDENTAL_DISCOUNT = 4,
    SLOW_IMPORTS_NS = 1000 * 1000 * 1000,
};

struct storm {
    struct ais_metadata failed;
    const struct ais_failure *worst;
};

static bool is_lookup(unsigned op)
{
    return op == AIS_OP_OPEN || op == AIS_OP_STAT;
}

static bool is_failed_lookup(const struct survey *survey, const struct ais_sample *sample,
                             const void *context)
{
    const struct ais_file *file = ais_profile_row(survey->profile, AIS_FILES, sample->file);

    (void)context;
    return is_lookup(sample->op) && !survey->sites[sample->stack].importing &&
           (!file || file->metadata[sample->op - AIS_OP_OPEN].errors);
}

static void add_failure(struct storm *storm, const struct ais_failure *failure)
{
    metadata_add(&storm->failed, &(struct ais_metadata){failure->count, 0, failure->time_ns});
    if (!storm->worst || failure->count > storm->worst->count)
        storm->worst = failure;
}

/* Names a path or a folder that has most of the failures, or else an example. */
static const char *place_of_storm(struct diagnosis *diagnosis, const struct storm *all,
                                  const struct storm *in_folder, const char **path)
{
    const struct survey *survey = &diagnosis->survey;
    const struct ais_failure *worst = in_folder->worst;
    const struct ais_file *file = ais_profile_row(survey->profile, AIS_FILES, worst->file);
    bool one_path = worst->count > all->failed.ops / 2;
    uint64_t there = one_path ? worst->count : in_folder->failed.ops;

    *path = file->path;
    if (there <= all->failed.ops / 2)
        return "in many places, for example on";
    if (!one_path)
        *path =
            profile_text(diagnosis->profile, survey->folders[survey->folder_of[worst->file]].path);
    return profile_format(diagnosis->profile, "%s of them %s",
                          there == all->failed.ops ? "all" : ais_count(there).text,
                          one_path ? "on" : "in");
}

static void report_storm(struct diagnosis *diagnosis, const struct storm *all,
                         const struct storm *in_folder)
{
    uint64_t cost_ns =
        calls_time_uncrowded(diagnosis->profile, all->failed.time_ns, 0, AIS_OP_STAT);
    const char *path, *place = place_of_storm(diagnosis, all, in_folder, &path);

    diagnosis_add_cost(
        diagnosis,
        (struct ais_finding){
            "failed-lookups",
            profile_format(diagnosis->profile, "%s opens and stats failed, %s %s (%s).",
                           ais_count(all->failed.ops).text, place, path,
                           ais_errno_name(in_folder->worst->error)),
            "Shorten the search path, or list the directory once and remember what is there.", path,
            0, all->failed.time_ns},
        cost_ns, is_failed_lookup, (struct suspect){0});
}

/* Every compiler and shell misses some paths on the way to its files: that has to cost more. */
static bool is_costly(const struct diagnosis *diagnosis, const struct ais_metadata *failed)
{
    const struct ais_totals *totals = ais_profile_totals(diagnosis->profile);
    uint64_t calls = count_sum(totals->read.ops, totals->write.ops);

    for (unsigned op = 0; op < AIS_METADATA_OPS; op++)
        count_add(&calls, totals->metadata[op].ops);

    uint64_t time_ns = calls_time_uncrowded(diagnosis->profile, failed->time_ns, 0, AIS_OP_STAT);

    return diagnosis_matters(diagnosis,
                             diagnosis_elapsed(diagnosis, time_ns, is_failed_lookup, NULL) /
                                 (failed->ops < calls / 3 ? INCIDENTAL_DISCOUNT : 1));
}

static void find_storm(struct diagnosis *diagnosis)
{
    const struct survey *survey = &diagnosis->survey;
    struct storm all = {0}, *by_folder = calloc(survey->folder_count, sizeof(all)),
                 *worst = by_folder;

    if (!by_folder) {
        profile_out_of_memory(diagnosis->profile);
        return;
    }
    for (ais_id id = ais_profile_count(survey->profile, AIS_FAILURES); id; id--) {
        const struct ais_failure *failure = ais_profile_row(survey->profile, AIS_FAILURES, id);
        uint32_t folder = survey->folder_of[failure->file];

        if (!is_lookup(failure->op) || folder <= PYTHON_MODULES)
            continue;
        add_failure(&all, failure);
        add_failure(&by_folder[folder], failure);
        if (by_folder[folder].failed.ops > worst->failed.ops)
            worst = &by_folder[folder];
    }
    if (worst->worst && all.failed.ops >= MANY_FAILURES && is_costly(diagnosis, &all.failed))
        report_storm(diagnosis, &all, worst);
    free(by_folder);
}

static bool is_import(const struct survey *survey, const struct ais_sample *sample,
                      const void *context)
{
    (void)context;
    return sample->op && survey->sites[sample->stack].importing;
}

/* Every other rule leaves imports out, but on a network file system they can be the problem. */
static void find_slow_imports(struct diagnosis *diagnosis)
{
    const struct survey *survey = &diagnosis->survey;
    const struct folder *modules = &survey->folders[PYTHON_MODULES];
    struct ais_io calls = {0};

    for (ais_id id = modules->files ? ais_profile_count(survey->profile, AIS_FILES) : 0; id; id--) {
        if (survey->folder_of[id] == PYTHON_MODULES) {
            struct ais_io more = file_activity(ais_profile_row(survey->profile, AIS_FILES, id));

            io_add(&calls, &more);
        }
    }
    if (calls.time_ns < SLOW_IMPORTS_NS || calls.time_ns < survey->busy_ns ||
        calls.time_ns < survey->import_ns / 2)
        return;
    diagnosis_add(diagnosis,
                  (struct ais_finding){
                      "slow-imports",
                      profile_format(diagnosis->profile,
                                     "Importing modules took Python %s slow calls on %s paths.",
                                     ais_count(calls.ops).text, ais_count(modules->files).text),
                      "Put the environment on a local disk or in a container image.", "", 0,
                      calls.time_ns, diagnosis_elapsed(diagnosis, calls.time_ns, is_import, NULL)});
}

void diagnose_lookups(struct diagnosis *diagnosis)
{
    find_storm(diagnosis);
    find_slow_imports(diagnosis);
}
