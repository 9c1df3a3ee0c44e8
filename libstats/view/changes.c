#include "view/changes.h"

#include "base/counts.h"
#include "base/pool.h"
#include "profile/column.h"
#include "profile/samples.h"
#include "view/naming.h"

#include <ais-stats/counters.h>
#include <ais-stats/gpu.h>
#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include <errno.h>
#include <stdlib.h>

// clang-format off
#define FILE_MEASURES {"time_ns", "ops", "errors", "read.bytes", "write.bytes"}
#define FUNCTION_MEASURES {"self_work_ns", "self_computing_ns", "total_computing_ns", "total_io_ns", \
                           "total_wait_ns", "self_ns", "self_cpu_ns", "total_cpu_ns"}
// clang-format on

/* Places among those. */
enum {
    FUNCTION_WAITS = 4,
    FUNCTION_SELF = 5,
};

const struct subject diff_subjects[] = {
    {"findings", "id", "message", {"time_ns"}, AIS_FINDINGS},
    {"directories", "path", NULL, FILE_MEASURES, AIS_FILES, .by_directory = true},
    {"files", "path", NULL, FILE_MEASURES, AIS_FILES},
    {"functions", "name", "module", FUNCTION_MEASURES, AIS_FUNCTIONS},
    {"waits", "cause", "function", {"blamed_ns", "time_ns"}, AIS_WAITS},
    {"peers", "address", NULL, {"wait_ns", "read.bytes", "write.bytes"}, AIS_PEERS},
    {"kernels", "name", NULL, {"time_ns", "dispatches"}, AIS_GPU_KERNELS},
    {"phases", "name", NULL, {"time_ns", "count"}, AIS_PHASES},
    {"counters", "name", NULL, {"value"}, AIS_COUNTERS},
    {"gaps", "id", "message", {"count"}, AIS_GAPS},
    {0},
};

struct matcher {
    const struct subject *subject;
    const struct column *label;
    const struct column *detail;
    const struct column *measures[CHANGE_MEASURES];
    const struct ais_profile *profile; /* of the side that is being added */
    struct pool keys;
    struct buffer key;
    struct buffer changes; /* by the number of their key */
};

static void measure(const struct matcher *matcher, const void *row, uint64_t *values)
{
    if (matcher->subject->table == AIS_FILES) {
        struct ais_io activity = file_activity(row);

        count_add(&values[0], activity.time_ns);
        count_add(&values[1], activity.ops);
        count_add(&values[2], activity.errors);
    } else if (matcher->subject->table == AIS_FUNCTIONS) {
        const struct ais_function *function = row;

        count_add(&values[0], count_sum(function->self_computing_ns, function->self_io_ns));
        count_add(&values[FUNCTION_SELF], weight_sum(row, IN_FUNCTION_SELF, SAMPLES_OF_WORK));
    }
    for (unsigned i = 0; i < CHANGE_MEASURES; i++)
        if (matcher->measures[i])
            count_add(&values[i], column_get(matcher->measures[i], row));
}

static bool add_row(struct matcher *matcher, enum side side, const void *row)
{
    /* Lines move and locks get other addresses, so waits are matched by cause and function. */
    const struct ais_wait *wait = matcher->subject->table == AIS_WAITS ? row : NULL;
    const char *label = wait ? ais_time_cause_name(wait->cause) : column_text(matcher->label, row);
    const char *detail = wait              ? function_at(matcher->profile, wait->location)->name
                         : matcher->detail ? column_text(matcher->detail, row)
                                           : NULL;
    uint32_t known = matcher->keys.count;

    /* Two builds of one library need not lie in the same directory. */
    buffer_add_text(buffer_clear(&matcher->key), label);
    if (detail && (wait || matcher->subject->table == AIS_FUNCTIONS)) {
        buffer_add_text(&matcher->key, "/");
        buffer_add_text(&matcher->key, wait ? detail : base_name(detail));
    }

    uint32_t number = pool_add(&matcher->keys, buffer_text(&matcher->key));
    if (number > known)
        buffer_add(&matcher->changes, &(struct change){label}, sizeof(struct change));
    if (!number || matcher->changes.out_of_memory)
        return false;

    struct change *change = (struct change *)matcher->changes.bytes + (number - 1);
    if (!change->is_in[side])
        change->detail = detail;
    change->is_in[side] = true;
    measure(matcher, row, change->values[side]);
    return true;
}

static uint64_t weigh(const struct change *change, const struct subject *subject,
                      enum ais_sort sort)
{
    const uint64_t *before = change->values[BEFORE];
    const uint64_t *after = change->values[AFTER];

    if (sort == AIS_SORT_NAME)
        return 0;
    if (subject->table != AIS_FILES || sort == AIS_SORT_TIME)
        return distance(before[0], after[0]);
    if (sort == AIS_SORT_BYTES)
        return count_sum(distance(before[3], after[3]), distance(before[4], after[4]));
    return sort == AIS_SORT_OPS ? distance(before[1], after[1]) : distance(before[2], after[2]);
}

static int compare(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;

    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return strcmp(a->label, b->label);
}

static void rank(struct changes *changes, size_t count, const struct subject *subject,
                 enum ais_sort sort)
{
    bool lists_all = subject->table == AIS_FINDINGS || subject->table == AIS_GAPS;

    for (struct change *change = changes->at; change < changes->at + count; change++) {
        change->weight = weigh(change, subject, sort);
        if (lists_all || change->is_in[BEFORE] != change->is_in[AFTER] ||
            memcmp(change->values[BEFORE], change->values[AFTER], sizeof *change->values) != 0)
            changes->at[changes->count++] = *change;
    }
    qsort(changes->at, changes->count, sizeof *changes->at, compare);
}

static bool add_side(struct matcher *matcher, enum side side, const struct view *view,
                     struct view *grouped)
{
    unsigned table = matcher->subject->table;

    if (matcher->subject->by_directory && !view->options.group_by_directory) {
        struct ais_report_options options = view->options;

        options.size = sizeof options;
        options.group_by_directory = true;
        if (view_open(grouped, view->profile, &options) != AIS_OK) {
            *grouped = (struct view){0};
            return false;
        }
        view = grouped;
    }
    matcher->profile = view->profile;
    for (ais_id i = 0; i < view_count(view, table); i++) {
        const void *row = view_row(view, table, i);

        if (matcher->subject->by_directory &&
            !(((const struct ais_file *)row)->flags & AIS_FILE_FOLDED))
            continue;
        if (table == AIS_WAITS && ((const struct ais_wait *)row)->cause == AIS_TIME_IO)
            continue;
        if (!add_row(matcher, side, row))
            return false;
    }
    return true;
}

bool subject_is_known(const struct subject *subject, const struct view views[SIDES])
{
    return (subject->table != AIS_WAITS && subject->table != AIS_PEERS) ||
           profile_has_waits(views[BEFORE].profile) == profile_has_waits(views[AFTER].profile);
}

/* The time that functions waited, where a side has no record of that. */
static void mark_unknown(struct changes *changes, const struct view views[SIDES])
{
    for (enum side side = BEFORE; side < SIDES; side++)
        for (size_t i = 0; i < changes->count && !profile_has_waits(views[side].profile); i++)
            changes->at[i].values[side][FUNCTION_WAITS] = AIS_UNKNOWN;
}

void changes_find(struct changes *changes, const struct subject *subject,
                  const struct view views[SIDES], struct output *output)
{
    const struct schema *schema = schema_of(subject->table);
    struct matcher matcher = {subject, schema_column(schema, subject->label)};

    *changes = (struct changes){0};
    if (subject->detail)
        matcher.detail = schema_column(schema, subject->detail);
    for (unsigned i = 0; subject->measures[i]; i++)
        matcher.measures[i] = schema_column(schema, subject->measures[i]);

    bool is_whole = add_side(&matcher, BEFORE, &views[BEFORE], &changes->grouped[BEFORE]) &&
                    add_side(&matcher, AFTER, &views[AFTER], &changes->grouped[AFTER]);
    changes->at = (struct change *)matcher.changes.bytes;
    if (!buffer_free(&matcher.key) || !is_whole)
        output_fail(output, ENOMEM);
    else if (changes->at)
        rank(changes, matcher.keys.count, subject, views->options.sort);
    if (changes->at && subject->table == AIS_FUNCTIONS)
        mark_unknown(changes, views);
    pool_free(&matcher.keys);
}

void changes_free(struct changes *changes)
{
    free(changes->at);
    view_close(&changes->grouped[BEFORE]);
    view_close(&changes->grouped[AFTER]);
}
