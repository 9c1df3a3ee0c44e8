/* The order of each table's rows. It depends on what they hold, not on the order they came in. */
#include "view/shaping.h"

#include "base/array.h"
#include "base/counts.h"
#include "profile/column.h"
#include "profile/samples.h"

#include <ais-stats/memory.h>
#include <ais-stats/peers.h>

#include <stdlib.h>
#include <string.h>

/* Rows go by weights, the heaviest first, then by name, then by id. */
struct standing {
    uint64_t weight;
    uint64_t second_weight;
    const char *name;
    ais_id id;
};

typedef struct standing judge(const struct view *view, const void *row);

static int compare(const void *left, const void *right)
{
    const struct standing *a = left;
    const struct standing *b = right;

    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (a->second_weight != b->second_weight)
        return a->second_weight > b->second_weight ? -1 : 1;

    int order = a->name ? strcmp(a->name, b->name) : 0;
    return order ? order : compare_numbers(a->id, b->id);
}

static struct standing by_activity(const struct view *view, struct ais_io io, const char *name)
{
    switch (view->options.sort) {
    case AIS_SORT_BYTES:
        return (struct standing){io.bytes, io.time_ns, name};
    case AIS_SORT_OPS:
        return (struct standing){io.ops, io.time_ns, name};
    case AIS_SORT_ERRORS:
        return (struct standing){io.errors, io.time_ns, name};
    case AIS_SORT_NAME:
        return (struct standing){0, 0, name};
    default:
        return (struct standing){io.time_ns, io.bytes, name};
    }
}

static struct standing of_file(const struct view *view, const void *row)
{
    const struct ais_file *file = row;

    return by_activity(view, file_activity(file), file->path);
}

static struct standing of_mount(const struct view *view, const void *row)
{
    const struct ais_mount *mount = row;
    struct ais_io io = {mount->metadata.ops, 0, mount->metadata.errors, mount->metadata.time_ns};

    io_add(&io, &mount->read);
    io_add(&io, &mount->write);
    return by_activity(view, io, mount->path);
}

static struct standing of_function(const struct view *view, const void *row)
{
    const struct ais_function *function = row;

    if (view->options.sort == AIS_SORT_NAME)
        return (struct standing){0, 0, function->name};
    return (struct standing){weight_sum(function, IN_FUNCTION_SELF, SAMPLES_OF_WORK),
                             weight_sum(function, IN_FUNCTION_TOTAL, SAMPLES_OF_WORK),
                             function->name};
}

static struct standing of_peer(const struct view *view, const void *row)
{
    const struct ais_peer *peer = row;
    struct ais_io io = peer->read;

    io_add(&io, &peer->write);
    io.time_ns = count_or_zero(peer->wait_ns);
    return by_activity(view, io, peer->address);
}

static struct standing of_location(const struct view *view, const void *row)
{
    const struct ais_location *location = row;

    (void)view;
    return (struct standing){location->self_cpu_ns,
                             weight_sum(location, IN_LINE_TOTAL, SAMPLES_OF_WORK),
                             location->source};
}

static struct standing of_memory_line(const struct view *view, const void *row)
{
    const struct ais_memory_line *line = row;

    (void)view;
    return (struct standing){line->peak_bytes > line->live_bytes ? line->peak_bytes
                                                                 : line->live_bytes,
                             line->live_bytes};
}

static struct standing of_run(const struct view *view, const void *row)
{
    const struct ais_run *run = row;

    (void)view;
    return (struct standing){(uint64_t)run->launcher << 32 | ~(uint32_t)run->rank, ~run->start_ns,
                             run->host};
}

/* The launched processes in the order of their runs, and then the others by age. */
static struct standing of_process(const struct view *view, const void *row)
{
    const struct ais_process *process = row;
    const struct ais_run *run = ais_profile_row(view->profile, AIS_RUNS, process->run);
    bool is_launched = run && ais_profile_row(view->profile, AIS_PROCESSES, run->process) == row;

    if (is_launched)
        return (struct standing){(UINT64_C(1) << 63) + ~(uint32_t)run->rank, ~run->start_ns};
    return (struct standing){~process->start_ns >> 1, ~(uint32_t)process->pid};
}

static struct standing of_call(const struct view *view, const void *row)
{
    (void)view;
    return (struct standing){((const struct ais_call *)row)->elapsed_ns};
}

/* Equal for the rows of a timeline whose keys differ only in the time. */
static uint64_t series_of(const struct schema *schema, const struct column *instant,
                          const void *row)
{
    uint64_t series = 0;

    for (const struct column *column = schema->columns; column->name; column++)
        if (column->rule == RULE_KEY && column != instant)
            series = (series << 21 | series >> 43) ^ column_get(column, row);
    return series;
}

/* For a table with no judge of its own: `time` is an instant in the key, or else a duration. */
static struct standing by_time(const struct schema *schema, const struct column *time,
                               const void *row)
{
    uint64_t ns = count_or_zero(column_get(time, row));

    if (time->rule != RULE_KEY)
        return (struct standing){ns};
    return (struct standing){schema_instant(schema) ? ~series_of(schema, time, row) : 0, ~ns};
}

static bool sort_table(struct view *view, unsigned table, judge *standing_of)
{
    struct listing *listing = &view->tables[table];

    if (listing->count < 2)
        return true;

    const struct schema *schema = schema_of(table);
    const struct column *start = schema_span_start(schema);
    const struct column *time = start ? start : schema_column(schema, "time_ns");
    if (!standing_of && (!time || table == AIS_FINDINGS))
        return true;

    struct standing *standings = calloc(listing->count, sizeof *standings);
    if (!standings)
        return false;
    for (ais_id i = 0; i < listing->count; i++) {
        const void *row = view_row(view, table, i);

        standings[i] = standing_of ? standing_of(view, row) : by_time(schema, time, row);
        standings[i].id = listing->ids[i];
    }
    qsort(standings, listing->count, sizeof *standings, compare);
    for (ais_id i = 0; i < listing->count; i++)
        listing->ids[i] = standings[i].id;
    free(standings);
    return true;
}

struct family {
    ais_id parent;
    ais_id first_child;
    ais_id sibling;
};

/* Puts each process after its parent, and keeps siblings in their order. */
static bool arrange_tree(struct view *view)
{
    struct listing *listing = &view->tables[AIS_PROCESSES];
    struct family *tree = calloc(listing->count + 1, sizeof *tree);

    view->depths = calloc(listing->count + 1, sizeof *view->depths);
    if (!tree || !view->depths) {
        free(tree);
        return false;
    }
    for (ais_id i = listing->count; i--;) {
        ais_id id = listing->ids[i];
        const struct ais_process *process = view_row(view, AIS_PROCESSES, i);

        tree[id].parent = process->parent;
        tree[id].sibling = tree[process->parent].first_child;
        tree[process->parent].first_child = id;
    }
    listing->count = 0;
    for (ais_id id = tree[0].first_child; id;) {
        listing->ids[listing->count++] = id;
        view->depths[id] = tree[id].parent ? view->depths[tree[id].parent] + 1 : 0;
        if (tree[id].first_child) {
            id = tree[id].first_child;
            continue;
        }
        while (id && !tree[id].sibling)
            id = tree[id].parent;
        id = tree[id].sibling;
    }
    free(tree);
    return true;
}

bool view_sort(struct view *view)
{
    static judge *const judges[AIS_TABLE_LIMIT] = {
        [AIS_RUNS] = of_run,           [AIS_RANKS] = of_run,
        [AIS_PROCESSES] = of_process,  [AIS_MOUNTS] = of_mount,
        [AIS_FILES] = of_file,         [AIS_FUNCTIONS] = of_function,
        [AIS_LOCATIONS] = of_location, [AIS_CALLS] = of_call,
        [AIS_PEERS] = of_peer,         [AIS_MEMORY_LINES] = of_memory_line,
    };

    view->ranks = view_count(view, AIS_RANKS);
    for (ais_id i = 0; i < view_count(view, AIS_RUNS); i++) {
        const struct ais_run *run = view_row(view, AIS_RUNS, i);

        view->launchers += run->launcher;
        view->ranks += !run->launcher && run->rank >= 0;
    }
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (!sort_table(view, table, judges[table]))
            return false;
    return arrange_tree(view);
}
