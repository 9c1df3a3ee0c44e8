/* From the walk's charges to the rows of the table, which add up to the elapsed time. */
#include "analysis/critical_path.h"

#include <stdlib.h>

#include "analysis/children.h"
#include "analysis/path/walk.h"
#include "profile/builder.h"

enum {
    DEEPEST_WORKER = 8,
};

/* What decides a row's columns other than its key. */
struct tally {
    uint64_t longest_ns;
    struct lead lead;
};

struct rows {
    struct path *path;
    struct children children;
    struct tally *tallies; /* by row */
    uint64_t *by_file;
    uint64_t *by_folder;
    uint64_t total_ns;
};

/* Workers are a part of the program that started them. */
static const char *command_of(const struct ais_profile *profile, ais_id id)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

    for (unsigned i = 0; i < DEEPEST_WORKER && process_is_worker(profile, process); i++)
        process = ais_profile_row(profile, AIS_PROCESSES, process->parent);
    return process->parent ? process->command : "";
}

static const char *object_of(const struct rows *rows, const struct ais_sample *sample)
{
    const struct survey *survey = rows->path->survey;
    const struct ais_file *file = ais_profile_row(survey->profile, AIS_FILES, sample->file);
    uint32_t folder = survey->folder_of[sample->file];

    if (sample->cause == AIS_TIME_CHILD)
        return children_command(&rows->children, sample->process, sample->object, "a child");
    if (file && file->kind == AIS_KIND_PIPE)
        return file->path;
    if (folder && survey->folders[folder].files > 1 &&
        rows->by_file[sample->file] < rows->by_folder[folder] / 4)
        return survey->folders[folder].path;
    return sample_object(survey->profile, sample);
}

static void add_part(struct rows *rows, struct ais_path_part part, struct lead lead)
{
    struct ais_profile *profile = rows->path->profile;
    uint64_t time_ns = part.time_ns;

    if (!time_ns)
        return;
    part.command = part.process ? command_of(profile, part.process) : "";
    part.object = *part.object ? part.object : part.command;
    part.time_ns = 0;

    ais_id id = profile_intern(profile, AIS_CRITICAL_PATH, &part);
    struct ais_path_part *row = profile_edit(profile, AIS_CRITICAL_PATH, id);
    struct tally *tally = &rows->tallies[id];

    row->time_ns += time_ns;
    rows->total_ns += time_ns;
    lead_vote(&tally->lead, lead);
    if (time_ns > tally->longest_ns) {
        tally->longest_ns = time_ns;
        row->process = part.process;
        row->sample = part.sample;
    }
}

static void add_sample(struct rows *rows, ais_id id)
{
    struct ais_sample *sample = profile_edit(rows->path->profile, AIS_SAMPLES, id);
    const struct charge *charge = &rows->path->charges[id];

    sample->critical_ns = charge->time_ns + charge->queued_ns;
    sample->followed_ns = charge->followed_ns;
    if (!sample->critical_ns && !charge->idle_ns)
        return;

    struct ais_path_part part = {
        sample_cause(rows->path->profile, sample),
        object_of(rows, sample),
        rows->path->survey->sites[sample->stack].location,
        .time_ns = charge->time_ns,
        .process = sample->process,
        .sample = id,
    };

    add_part(rows, part, charge->lead);
    part.time_ns = charge->idle_ns;
    part.idle = true;
    add_part(rows, part, (struct lead){0});
    add_part(rows,
             (struct ais_path_part){AIS_TIME_RUN_QUEUE, "", part.location,
                                    .time_ns = charge->queued_ns, .process = sample->process,
                                    .sample = id},
             (struct lead){0});
}

/* A cut to a phase skips some time, for which its log has nothing. */
static void add_unknown(struct rows *rows)
{
    const struct path *path = rows->path;
    uint64_t elapsed_ns = ais_profile_totals(path->profile)->elapsed_ns, untold_ns = 0;
    uint64_t left_ns = count_difference(elapsed_ns, rows->total_ns);

    for (ais_id id = ais_profile_count(path->profile, AIS_PROCESSES); id; id--)
        untold_ns += path->untold[id].time_ns;
    for (ais_id id = ais_profile_count(path->profile, AIS_PROCESSES); id; id--)
        add_part(rows,
                 (struct ais_path_part){AIS_TIME_UNKNOWN, "", .process = id,
                                        .time_ns =
                                            count_scaled(path->untold[id].time_ns,
                                                         count_min(left_ns, untold_ns), untold_ns)},
                 path->untold[id].lead);
    add_part(rows,
             (struct ais_path_part){AIS_TIME_UNKNOWN, "",
                                    .time_ns = count_difference(elapsed_ns, rows->total_ns)},
             (struct lead){0});
}

/* Samples at the edges of a phase's passes may stand for more than those lasted. */
static void finish_rows(const struct rows *rows)
{
    struct ais_profile *profile = rows->path->profile;
    uint64_t elapsed_ns = ais_profile_totals(profile)->elapsed_ns, before_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_CRITICAL_PATH); id; id--) {
        struct ais_path_part *row = profile_edit(profile, AIS_CRITICAL_PATH, id);
        struct lead lead = rows->tallies[id].lead;
        const struct ais_sample *waiter = ais_profile_row(profile, AIS_SAMPLES, lead.waiter);
        uint64_t after_ns = before_ns + row->time_ns;

        row->time_ns = count_scaled(after_ns, elapsed_ns, rows->total_ns) -
                       count_scaled(before_ns, elapsed_ns, rows->total_ns);
        before_ns = after_ns;
        row->link = lead.link;
        row->waiter = lead.waiter;
        row->waiter_stack = waiter ? waiter->stack : 0;
    }
}

static bool add_rows(struct path *path)
{
    struct ais_profile *profile = path->profile;
    size_t samples = ais_profile_count(profile, AIS_SAMPLES);
    struct rows rows = {
        path,
        children_open(profile),
        calloc(3 * samples + ais_profile_count(profile, AIS_PROCESSES) + 2, sizeof(struct tally)),
        calloc((size_t)ais_profile_count(profile, AIS_FILES) + 1, sizeof(uint64_t)),
        calloc((size_t)path->survey->folder_count + 1, sizeof(uint64_t)),
    };
    bool has_room = rows.tallies && rows.by_file && rows.by_folder;

    for (ais_id id = 1; has_room && id <= samples; id++) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        rows.by_file[sample->file] += path->charges[id].time_ns;
        rows.by_folder[path->survey->folder_of[sample->file]] += path->charges[id].time_ns;
    }
    if (has_room) {
        for (ais_id id = 1; id <= samples; id++)
            add_sample(&rows, id);
        add_unknown(&rows);
        finish_rows(&rows);
    }
    children_close(&rows.children);
    free(rows.tallies);
    free(rows.by_file);
    free(rows.by_folder);
    return has_room;
}

void critical_path_find(struct ais_profile *profile, const struct survey *survey)
{
    struct path path = {
        profile,
        survey,
        .charges =
            calloc((size_t)ais_profile_count(profile, AIS_SAMPLES) + 1, sizeof(struct charge)),
        .untold =
            calloc((size_t)ais_profile_count(profile, AIS_PROCESSES) + 1, sizeof(struct charge)),
    };

    if (!path.charges || !path.untold || !histories_build(&path.histories, survey) ||
        !wakers_open(&path.wakers, profile, survey, &path.histories) || !path_walk(&path) ||
        !path_fill_lulls(&path) || !path_follow_locks(&path) || !path_explain_untold(&path) ||
        !add_rows(&path) || !path_write_verdict(profile, survey))
        profile_out_of_memory(profile);
    wakers_close(&path.wakers);
    histories_free(&path.histories);
    free(path.charges);
    free(path.untold);
    free(path.lulls);
}

bool critical_path_is_known(const struct ais_profile *profile)
{
    uint64_t known_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_CRITICAL_PATH); id; id--) {
        const struct ais_path_part *part = ais_profile_row(profile, AIS_CRITICAL_PATH, id);

        known_ns += part->cause == AIS_TIME_UNKNOWN ? 0 : part->time_ns;
    }
    return known_ns > ais_profile_totals(profile)->watched_ns / 2;
}
