#include "view/shaping.h"

#include "analysis/gaps.h"
#include "base/failure.h"
#include "base/sized.h"
#include "profile/column.h"
#include "profile/samples.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    PREFETCH_ROWS = 4,
    CACHE_LINE_BYTES = 64,
};

/* A glob may match the whole path, a directory above it, or, with no slash of its own, the name. */
static bool matches(const char *glob, const char *path)
{
    const char *slash = strrchr(path, '/');
    size_t length = strlen(glob);

    if (length && glob[length - 1] == '/' && strncmp(glob, path, length) == 0)
        return true;
    if (strcmp(glob, path) == 0 || fnmatch(glob, path, FNM_LEADING_DIR) == 0)
        return true;
    return slash && !strchr(glob, '/') && fnmatch(glob, slash + 1, 0) == 0;
}

static bool any_matches(const char *const *globs, const char *path)
{
    for (; globs && *globs; globs++)
        if (matches(*globs, path))
            return true;
    return false;
}

static bool has_globs(const char *const *globs)
{
    return globs && *globs;
}

static bool is_included(const struct ais_report_options *options, const char *path)
{
    return (!has_globs(options->include) || any_matches(options->include, path)) &&
           !any_matches(options->exclude, path);
}

bool ais_report_includes(const struct ais_report_options *options, const char *path)
{
    struct ais_report_options ours;

    return path &&
           sized_take_options(&ours, sizeof ours, options, "ais_report_options") == AIS_OK &&
           is_included(&ours, path);
}

static bool filter(struct view *view)
{
    ais_id count = ais_profile_count(view->profile, AIS_FILES);

    if (!has_globs(view->options.include) && !has_globs(view->options.exclude))
        return true;
    view->excluded = calloc(count + 1, sizeof *view->excluded);
    for (ais_id id = 1; view->excluded && id <= count; id++) {
        const struct ais_file *file = ais_profile_row(view->profile, AIS_FILES, id);

        view->excluded[id] = !is_included(&view->options, file->path);
    }
    return view->excluded != NULL;
}

static bool is_listed(const struct view *view, const struct schema *schema, ais_id id)
{
    const void *row = ais_profile_row(view->profile, schema->table, id);

    if (schema->table == AIS_FUNCTIONS)
        return weight_sum(row, IN_FUNCTION_TOTAL, SAMPLES_OF_ANY_KIND);
    if (schema->table == AIS_LOCATIONS)
        return weight_sum(row, IN_LINE_TOTAL, SAMPLES_OF_ANY_KIND);
    if (schema->table == AIS_GAPS)
        return gap_matters(view->profile, row);
    if (!view->excluded || schema->table == AIS_SAMPLES)
        return true;
    if (schema->table == AIS_FILES)
        return !view->excluded[id];
    for (const struct column *column = schema->columns; column->name; column++)
        if (column->type == COLUMN_ID && column->refers_to == AIS_FILES &&
            view->excluded[column_get(column, row)])
            return false;
    return true;
}

static bool list(struct view *view)
{
    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++) {
        struct listing *listing = &view->tables[(*schema)->table];
        ais_id count = (*schema)->unlisted ? 0 : ais_profile_count(view->profile, (*schema)->table);

        if (count && !(listing->ids = calloc(count, sizeof *listing->ids)))
            return false;
        for (ais_id id = 1; id <= count; id++)
            if (is_listed(view, *schema, id))
                listing->ids[listing->count++] = id;
    }
    return true;
}

static enum ais_status take_options(struct view *view, const struct ais_report_options *options)
{
    enum ais_status status =
        sized_take_options(&view->options, sizeof view->options, options, "ais_report_options");

    if (status != AIS_OK)
        return status;
    if ((unsigned)view->options.format > AIS_FORMAT_RPROF)
        return fail(AIS_INVALID_ARGUMENT, "there is no format number %u", view->options.format);
    if ((unsigned)view->options.sort > AIS_SORT_NAME)
        return fail(AIS_INVALID_ARGUMENT, "there is no sort order number %u", view->options.sort);
    if (view->options.stacks >= AIS_STACKS_ALLOCATED << 1)
        return fail(AIS_INVALID_ARGUMENT, "there are no stacks of the kinds %#" PRIx64,
                    view->options.stacks);
    if (view->options.stacks >= AIS_STACKS_MEMORY && __builtin_popcountll(view->options.stacks) > 1)
        return fail(AIS_INVALID_ARGUMENT,
                    "stacks of memory weigh bytes, and cannot be added to those of another kind");
    return AIS_OK;
}

enum ais_status view_open(struct view *view, const struct ais_profile *profile,
                          const struct ais_report_options *options)
{
    if (!profile)
        return fail(AIS_INVALID_ARGUMENT, "there is no profile to report on");
    *view = (struct view){profile, ais_profile_totals(profile)};

    enum ais_status status = take_options(view, options);
    /* A saved profile is whole, to be shaped by whoever reads it. */
    if (status != AIS_OK || view->options.format == AIS_FORMAT_RPROF)
        return status;
    if (filter(view) && (!view->options.group_by_directory || view_group(view)) && list(view) &&
        view_sort(view))
        return AIS_OK;
    view_close(view);
    return fail(AIS_NO_MEMORY, "out of memory while preparing the report");
}

void view_close(struct view *view)
{
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        free(view->tables[table].ids);
    free(view->depths);
    free(view->members);
    free(view->excluded);
    ais_profile_free(view->copy);
}

void view_prefetch(const struct view *view, unsigned table, ais_id place)
{
    if (place + PREFETCH_ROWS >= view_count(view, table))
        return;

    const char *row = view_row(view, table, place + PREFETCH_ROWS);
    size_t bytes = schema_of(table)->row_bytes;
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(row + offset);
    if (table == AIS_FILES)
        __builtin_prefetch(((const struct ais_file *)view_row(view, table, place + 1))->path);
}
