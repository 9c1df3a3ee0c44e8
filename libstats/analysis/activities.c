/* Adding samples up by the line that is to blame for them. */
#include <stdlib.h>
#include <string.h>

#include "analysis/survey.h"
#include "base/array.h"
#include "base/counts.h"

static int by_line(const struct activity *a, const struct activity *b)
{
    if (a->site != b->site)
        return compare_numbers(a->site, b->site);
    return a->op != b->op ? compare_numbers(a->op, b->op) : compare_numbers(a->cause, b->cause);
}

static int by_line_and_subject(const void *left, const void *right)
{
    const struct activity *a = left, *b = right;
    int order = by_line(a, b);

    if (order)
        return order;
    if (a->function != b->function)
        return compare_numbers(a->function, b->function);
    if (a->folder != b->folder)
        return compare_numbers(a->folder, b->folder);
    return a->file != b->file ? compare_numbers(a->file, b->file) : strcmp(a->object, b->object);
}

static int longest_first(const void *left, const void *right)
{
    const struct activity *a = left, *b = right;

    return a->time_ns != b->time_ns ? compare_numbers(b->time_ns, a->time_ns) : by_line(a, b);
}

static struct activity activity_of(const struct survey *survey, const struct ais_sample *sample,
                                   unsigned kinds)
{
    const struct site *site = &survey->sites[sample->stack];
    const struct ais_location *line =
        ais_profile_row(survey->profile, AIS_LOCATIONS, site->location);
    struct activity activity = {site->location, sample->op, sample_weight(sample, kinds),
                                .object = "", .callee = site->callee};

    if (kinds >> SAMPLE_WAIT & 1) {
        activity.cause = sample->cause;
        activity.estimated = sample->estimated;
    }
    if (sample->op || activity.cause) {
        const struct ais_file *file = ais_profile_row(survey->profile, AIS_FILES, sample->file);

        /* A pipe's number tells a reader nothing. */
        activity.object = file && file->kind == AIS_KIND_PIPE ? "" : sample->object;
        activity.folder = survey->folder_of[sample->file];
        activity.file = sample->file;
    } else if (line) {
        activity.function = site->callee ? site->callee : line->function;
    }
    return activity;
}

/* The callee of over half of the time, if there is one: Boyer and Moore's vote, with weights. */
static ais_id usual_callee(const struct activity *rows, size_t count, uint64_t whole_ns)
{
    uint64_t lead_ns = 0, its_ns = 0;
    ais_id callee = 0;

    for (const struct activity *row = rows; row < rows + count; row++) {
        if (row->callee == callee) {
            count_add(&lead_ns, row->time_ns);
        } else if (row->time_ns > lead_ns) {
            callee = row->callee;
            lead_ns = row->time_ns - lead_ns;
        } else {
            lead_ns -= row->time_ns;
        }
    }
    for (const struct activity *row = rows; row < rows + count; row++)
        count_add(&its_ns, row->callee == callee ? row->time_ns : 0);
    return its_ns > whole_ns / 2 ? callee : 0;
}

/* Of the rows of one line, the file or function, and the folder, that took most time. */
static struct activity sum_line(const struct survey *survey, const struct activity *rows,
                                size_t count)
{
    struct activity line = {rows->site, rows->op, .object = "", .cause = rows->cause};
    uint64_t subject_ns = 0, folder_ns = 0, best_folder_ns = 0;
    uint32_t best_folder = NO_FOLDER;

    for (const struct activity *row = rows; row < rows + count; row++) {
        subject_ns = row > rows && by_line_and_subject(row, row - 1) == 0 ? subject_ns : 0;
        folder_ns = row > rows && row->folder == row[-1].folder ? folder_ns : 0;
        count_add(&subject_ns, row->time_ns);
        count_add(&folder_ns, row->time_ns);
        count_add(&line.time_ns, row->time_ns);
        line.estimated |= row->estimated;
        if (subject_ns > line.leading_ns) {
            line.leading_ns = subject_ns;
            line.function = row->function;
            line.file = row->file;
            line.object = row->object;
        }
        if (row->folder && folder_ns > best_folder_ns)
            best_folder = row->folder, best_folder_ns = folder_ns;
    }
    if (best_folder_ns / 4 * 3 > line.leading_ns && survey->folders[best_folder].files > 1) {
        line.folder = best_folder;
        line.file = 0;
        line.leading_ns = best_folder_ns;
    }
    line.callee = usual_callee(rows, count, line.time_ns);
    return line;
}

static struct activity *sum_activities(const struct survey *survey, unsigned kinds,
                                       sample_filter *wanted, const void *context)
{
    ais_id samples = ais_profile_count(survey->profile, AIS_SAMPLES);
    struct activity *rows = calloc((size_t)samples + 1, sizeof(*rows));
    size_t count = 0, lines = 0;

    if (!rows)
        return NULL;
    for (ais_id id = 1; id <= samples; id++) {
        const struct ais_sample *sample = ais_profile_row(survey->profile, AIS_SAMPLES, id);

        if (sample_weight(sample, kinds) && !survey->sites[sample->stack].importing &&
            (!wanted || wanted(survey, sample, context)))
            rows[count++] = activity_of(survey, sample, kinds);
    }
    qsort(rows, count, sizeof(*rows), by_line_and_subject);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && by_line(&rows[start], &rows[end]) == 0)
            end++;
        rows[lines++] = sum_line(survey, &rows[start], end - start);
    }
    qsort(rows, lines, sizeof(*rows), longest_first);
    rows[lines] = (struct activity){0};
    return rows;
}

struct activity *survey_activities(const struct survey *survey, sample_filter *wanted,
                                   const void *context)
{
    return sum_activities(survey, SAMPLES_OF_WORK, wanted, context);
}

struct activity *survey_activities_and_waits(const struct survey *survey, sample_filter *wanted,
                                             const void *context)
{
    return sum_activities(survey, SAMPLES_OF_TIME, wanted, context);
}
