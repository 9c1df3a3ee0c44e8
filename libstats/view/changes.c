#include "view/changes.h"

#include "analysis/critical_path.h"
#include "analysis/survey.h"
#include "base/counts.h"
#include "base/pool.h"
#include "profile/column.h"
#include "profile/memory.h"
#include "profile/samples.h"
#include "view/naming.h"
#include "view/noise.h"
#include "view/temporary.h"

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
#define MEMORY_MEASURES {"peak_bytes", "live_bytes", "allocated_bytes"}
// clang-format on

/* Places among those. */
enum {
    FUNCTION_WAITS = 4,
    FUNCTION_SELF = 5,
};

enum {
    COMPARED_LINES = 32, /* of the heap: of a function, and the functions */
};

const struct subject diff_subjects[] = {
    {"findings", "id", "message", {"time_ns"}, AIS_FINDINGS},
    {"critical_path", "cause", "function", {"time_ns"}, AIS_CRITICAL_PATH, .is_sampled = true},
    {"directories", "path", NULL, FILE_MEASURES, AIS_FILES, .by_directory = true},
    {"files", "path", NULL, FILE_MEASURES, AIS_FILES},
    {"functions", "name", "module", FUNCTION_MEASURES, AIS_FUNCTIONS, .is_sampled = true},
    {"waits", "cause", "function", {"blamed_ns", "time_ns"}, AIS_WAITS, .is_sampled = true},
    {"peers", "address", NULL, {"wait_ns", "read.bytes", "write.bytes"}, AIS_PEERS},
    {"memory_lines", "function", "module", MEMORY_MEASURES, AIS_MEMORY_LINES, .is_sampled = true},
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
    uint64_t *waiting_ns; /* by its function: in the function's own calls on pipes and sockets */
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

/* Time in a call on a pipe or a socket is a wait, and tells only if it is blamed as one. */
static uint64_t telling_part(const struct matcher *matcher, ais_id id, const void *row)
{
    const struct ais_path_part *part = row;
    uint64_t values[CHANGE_MEASURES] = {0};

    measure(matcher, row, values);
    switch (matcher->subject->table) {
    case AIS_FILES:
        return cause_of_call(row) == AIS_TIME_IO ? values[0] : 0;
    case AIS_FUNCTIONS:
        return count_difference(values[0], matcher->waiting_ns[id]);
    case AIS_WAITS:
        return ((const struct ais_wait *)row)->cause == AIS_TIME_RUN_QUEUE ? 0 : values[0];
    case AIS_CRITICAL_PATH:
        return part->idle || part->cause == AIS_TIME_RUN_QUEUE ? 0 : values[0];
    case AIS_PEERS:
        return ((const struct ais_peer *)row)->outbound ? values[0] : 0;
    default:
        return values[0];
    }
}

static uint64_t *waiting_by_function(const struct ais_profile *profile)
{
    uint64_t *waiting_ns =
        calloc((size_t)ais_profile_count(profile, AIS_FUNCTIONS) + 1, sizeof *waiting_ns);

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id && waiting_ns; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);
        const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, sample->stack);
        const struct ais_location *location =
            frame ? ais_profile_row(profile, AIS_LOCATIONS, frame->location) : NULL;

        if (location && sample->op && sample_cause(profile, sample) != AIS_TIME_IO)
            count_add(&waiting_ns[location->function],
                      count_or_zero(count_difference(sample->io_ns, sample->cpu_ns)));
    }
    return waiting_ns;
}

/* Code without symbols has other offsets in each build, so its module stands for it. */
static const char *name_at(const struct ais_profile *profile, ais_id location)
{
    const struct ais_function *function = function_at(profile, location);

    return function_is_nameless(function) && function->kind != AIS_FRAME_MARKER && *function->module
               ? base_name(function->module)
               : function->name;
}

/* Lines move and locks get other addresses, so what has a line is matched by its function. */
static struct change name_row(const struct matcher *matcher, const void *row)
{
    const struct ais_profile *profile = matcher->profile;
    const struct ais_path_part *part = row;
    const struct ais_memory_line *line = row;
    const struct ais_wait *wait = row;

    switch (matcher->subject->table) {
    case AIS_CRITICAL_PATH:
        return (struct change){ais_time_cause_name(part->cause), name_at(profile, part->location)};
    case AIS_WAITS:
        return (struct change){ais_time_cause_name(wait->cause), name_at(profile, wait->location)};
    case AIS_MEMORY_LINES:
        return (struct change){name_at(profile, line->location),
                               function_at(profile, line->location)->module};
    default:
        return (struct change){column_text(matcher->label, row),
                               matcher->detail ? column_text(matcher->detail, row) : NULL};
    }
}

static bool add_row(struct matcher *matcher, enum side side, ais_id id, const void *row)
{
    struct change named = name_row(matcher, row);
    const char *label = named.label, *detail = named.detail;
    uint32_t known = matcher->keys.count;

    /* Two builds of one library need not lie in the same directory. */
    buffer_add_text(buffer_clear(&matcher->key), label);
    if (detail && !subject_is_verdict(matcher->subject)) {
        buffer_add_text(&matcher->key, "/");
        buffer_add_text(&matcher->key,
                        subject_has_modules(matcher->subject) ? base_name(detail) : detail);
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
    count_add(&change->telling[side], telling_part(matcher, id, row));
    return true;
}

/* Leaves `from` in neither side. */
static void absorb(struct change *into, struct change *from)
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (unsigned i = 0; i < CHANGE_MEASURES; i++)
            count_add(&into->values[side][i], from->values[side][i]);
        count_add(&into->telling[side], from->telling[side]);
        into->is_in[side] |= from->is_in[side];
        from->is_in[side] = false;
    }
}

/* Makes one change of those that have the same glob, if it then has both sides. */
static bool join_by_glob(struct changes *changes, const struct temporary_path *paths, size_t count)
{
    struct group {
        struct change *first;
        bool is_in[SIDES];
    } *groups = calloc(count + 1, sizeof *groups);
    bool is_whole = groups;

    for (size_t i = 0; i < count && is_whole; i++) {
        uint32_t number = pool_add(&changes->globs, paths[i].text);

        is_whole = number;
        for (enum side side = BEFORE; side < SIDES; side++)
            groups[number].is_in[side] |= paths[i].is_in[side];
    }
    for (size_t i = 0; i < count && is_whole; i++) {
        uint32_t number = pool_find(&changes->globs, paths[i].text);
        struct group *group = &groups[number];
        struct change *change = &changes->at[paths[i].owner];

        if (group->first) {
            absorb(group->first, change);
        } else if (group->is_in[BEFORE] && group->is_in[AFTER]) {
            group->first = change;
            change->label = pool_string(&changes->globs, number);
        }
    }
    free(groups);
    return is_whole;
}

static bool match_temporary_paths(struct changes *changes, size_t count)
{
    struct temporary_path *paths = calloc(count, sizeof *paths);
    bool is_whole = paths;
    size_t found = 0;

    for (size_t i = 0; i < count && is_whole; i++) {
        const struct change *change = &changes->at[i];

        if (!path_is_temporary(change->label))
            continue;
        paths[found] = (struct temporary_path){
            strdup(change->label), {change->is_in[BEFORE], change->is_in[AFTER]}, i};
        is_whole = paths[found++].text;
    }
    is_whole =
        is_whole && temporary_paths_to_globs(paths, found) && join_by_glob(changes, paths, found);
    while (found)
        free(paths[--found].text);
    free(paths);
    return is_whole;
}

static uint64_t weigh(const struct change *change, const struct subject *subject,
                      enum ais_sort sort)
{
    const uint64_t *before = change->values[BEFORE];
    const uint64_t *after = change->values[AFTER];

    if (sort == AIS_SORT_NAME)
        return 0;
    if (subject->table != AIS_FILES || sort == AIS_SORT_TIME)
        return distance(change->telling[BEFORE], change->telling[AFTER]);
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
                 const struct view views[SIDES])
{
    bool lists_all = subject_is_verdict(subject);
    struct noise noise = noise_of(changes, count, subject, views);

    for (struct change *change = changes->at; change < changes->at + count; change++) {
        if (!change->is_in[BEFORE] && !change->is_in[AFTER])
            continue;
        change->weight = weigh(change, subject, views->options.sort);
        change->is_noise = !lists_all && noise_explains(&noise, change, subject);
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
    free(matcher->waiting_ns);
    matcher->waiting_ns = table == AIS_FUNCTIONS ? waiting_by_function(view->profile) : NULL;
    if (table == AIS_FUNCTIONS && !matcher->waiting_ns)
        return false;
    for (ais_id i = 0; i < view_count(view, table); i++) {
        const void *row = view_row(view, table, i);

        if (matcher->subject->by_directory &&
            !(((const struct ais_file *)row)->flags & AIS_FILE_FOLDED))
            continue;
        if (table == AIS_WAITS && ((const struct ais_wait *)row)->cause == AIS_TIME_IO)
            continue;
        if (!add_row(matcher, side, view->tables[table].ids[i], row))
            return false;
    }
    return true;
}

static bool has_record(const struct ais_profile *profile, unsigned table)
{
    switch (table) {
    case AIS_WAITS:
    case AIS_PEERS:
        return profile_has_waits(profile);
    case AIS_CRITICAL_PATH:
        return critical_path_is_known(profile);
    case AIS_MEMORY_LINES:
        return profile_has_heap(profile);
    default:
        return true;
    }
}

bool subject_is_known(const struct subject *subject, const struct view views[SIDES])
{
    return has_record(views[BEFORE].profile, subject->table) ==
           has_record(views[AFTER].profile, subject->table);
}

/* The time that functions waited, where a side has no record of that. */
static void mark_unknown(struct changes *changes, const struct view views[SIDES])
{
    for (enum side side = BEFORE; side < SIDES; side++)
        for (size_t i = 0; i < changes->count && !profile_has_waits(views[side].profile); i++)
            changes->at[i].values[side][FUNCTION_WAITS] = AIS_UNKNOWN;
}

static bool is_of_change(const struct ais_profile *profile, ais_id location,
                         const struct change *change)
{
    return strcmp(name_at(profile, location), change->label) == 0 &&
           strcmp(base_name(function_at(profile, location)->module), base_name(change->detail)) ==
               0;
}

/* Of a function's largest lines, the one whose change is about that of all. Moved lines fail this.
 */
static void find_changed_line(struct change *change, const struct view views[SIDES])
{
    struct {
        const struct ais_location *location;
        uint64_t bytes[SIDES];
    } lines[COMPARED_LINES] = {0};
    enum side more = change->values[AFTER][0] > change->values[BEFORE][0] ? AFTER : BEFORE;
    uint64_t whole = distance(change->values[BEFORE][0], change->values[AFTER][0]);

    for (enum side side = BEFORE; side < SIDES; side++) {
        for (ais_id place = 0; place < view_count(&views[side], AIS_MEMORY_LINES); place++) {
            const struct ais_memory_line *row = view_row(&views[side], AIS_MEMORY_LINES, place);
            const struct ais_location *at =
                ais_profile_row(views[side].profile, AIS_LOCATIONS, row->location);
            size_t i = 0;

            if (!at || !at->line || !is_of_change(views[side].profile, row->location, change))
                continue;
            while (i < COMPARED_LINES && lines[i].location && lines[i].location->line != at->line)
                i++;
            if (i < COMPARED_LINES) {
                lines[i].location = at;
                count_add(&lines[i].bytes[side], row->peak_bytes);
            }
        }
    }
    for (size_t i = 0; i < COMPARED_LINES && !change->line; i++)
        if (distance(count_difference(lines[i].bytes[more], lines[i].bytes[!more]), whole) <
            whole / 4)
            change->line = lines[i].location;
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
    if (is_whole && changes->at && (subject->table == AIS_FILES || subject->table == AIS_PEERS))
        is_whole = match_temporary_paths(changes, matcher.keys.count);
    if (!buffer_free(&matcher.key) || !is_whole)
        output_fail(output, ENOMEM);
    else if (changes->at)
        rank(changes, matcher.keys.count, subject, views);
    if (changes->at && subject->table == AIS_FUNCTIONS)
        mark_unknown(changes, views);
    if (changes->at && subject->table == AIS_MEMORY_LINES)
        for (size_t i = 0; i < changes->count && i < COMPARED_LINES; i++)
            find_changed_line(&changes->at[i], views);
    pool_free(&matcher.keys);
    free(matcher.waiting_ns);
}

void changes_free(struct changes *changes)
{
    free(changes->at);
    pool_free(&changes->globs);
    view_close(&changes->grouped[BEFORE]);
    view_close(&changes->grouped[AFTER]);
}
