/* What happened between two snapshots: a copy of the later, less the earlier, less what is idle. */
#include "analysis/seal.h"
#include "base/counts.h"
#include "base/failure.h"
#include "derive/selection.h"
#include "profile/column.h"
#include "profile/histogram.h"
#include "profile/import.h"
#include "profile/log.h"
#include "profile/memory.h"
#include "profile/samples.h"

#include <stdlib.h>

struct window {
    const struct ais_profile *earlier;
    struct ais_profile *change;
    uint64_t start_ns;
    bool has_outsiders; /* some process without the agent may have lived in it */
    struct selection selection;
    ais_id *earlier_ids[AIS_TABLE_LIMIT]; /* by id in `change`: the same row there, or 0 */
};

static ais_id find_earlier(const struct window *window, const struct schema *schema,
                           const void *row)
{
    struct any_row key;

    memcpy(&key, row, schema->row_bytes);
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type != COLUMN_ID || column->rule != RULE_KEY || !column_get(column, row))
            continue;
        ais_id id = window->earlier_ids[column->refers_to][column_get(column, row)];
        if (!id)
            return 0;
        column_set(column, &key, id);
    }
    return profile_find(window->earlier, schema->table, &key);
}

/* Returns whether anything is left. `old` may be NULL. */
static bool subtract(const struct schema *schema, void *row, const void *old)
{
    bool has_changed = false;

    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_HISTOGRAM) {
            if (old)
                histogram_subtract(column_histogram(column, row), column_histogram(column, old));
            has_changed |= ais_histogram_count(column_histogram(column, row)) != 0;
        } else if (column->rule == RULE_SUM) {
            uint64_t now = column_get(column, row);
            uint64_t then = old ? column_get(column, old) : 0;
            uint64_t change = column_is_signed(column) ? now - then : count_difference(now, then);

            column_set(column, row, change);
            has_changed |= change && !column_is_null(column, change);
        }
    }
    return has_changed;
}

static void clip(uint64_t *start_ns, uint64_t *end_ns, uint64_t earliest_ns)
{
    if (*start_ns < earliest_ns)
        *start_ns = earliest_ns;
    if (*end_ns < *start_ns)
        *end_ns = *start_ns;
}

static bool is_among(const char *id, const char *const *ids)
{
    while (*ids && strcmp(*ids, id) != 0)
        ids++;
    return *ids;
}

/* Gaps that count what befell a moment or a child. The others tell of a state, which lasts. */
static bool counts_events(const struct ais_gap *gap)
{
    static const char *const ids[] = {"earlier-children",
                                      "vfork-child",
                                      "end-unknown",
                                      "async-unfinished",
                                      "gpu-untimed",
                                      "gpu-direct-unfinished",
                                      "gpu-samples-lost",
                                      "incomplete-stacks",
                                      "descriptor-raced",
                                      "directory-moved",
                                      "wordexp-child",
                                      "unseen-reads",
                                      "unseen-writes",
                                      "unseen-storage",
                                      "outside-samples-lost",
                                      "outside-looks-late",
                                      NULL};

    return is_among(gap->id, ids);
}

/* Gaps that hold for as long as a process without the agent lives. */
static bool explains_outsiders(const struct ais_gap *gap)
{
    static const char *const ids[] = {"static-binary",
                                      "privileged-program",
                                      "foreign-program",
                                      "other-libc",
                                      "agent-unreachable",
                                      "no-agent",
                                      "unseen-fork",
                                      "outside-view",
                                      "outside-sampling-refused",
                                      "outside-kernel-unsampled",
                                      "outside-files-unknown",
                                      NULL};

    return is_among(gap->id, ids);
}

static bool narrow_gap(const struct window *window, struct ais_gap *gap, const struct ais_gap *old)
{
    if (!old || !(counts_events(gap) || (explains_outsiders(gap) && !window->has_outsiders)))
        return true;
    gap->count = count_difference(gap->count, old->count);
    return gap->count != 0;
}

/* What a process holds belongs to each window that it lived in, whether or not it changed. */
static bool is_held(const struct window *window, const struct schema *schema, const void *row)
{
    const bool *has_lived = window->selection.kept[AIS_PROCESSES];

    if (schema->table == AIS_MEMORY)
        return has_lived[((const struct ais_memory *)row)->process];
    return schema->table == AIS_SAMPLES && has_lived[((const struct ais_sample *)row)->process] &&
           sample_weight(row, SAMPLES_OF_MEMORY);
}

/* Returns whether the row belongs in the window for its own sake. */
static bool narrow(const struct window *window, const struct schema *schema, void *row,
                   const void *old)
{
    if (schema->table == AIS_GAPS)
        return narrow_gap(window, row, old);
    if (schema->table == AIS_LOG)
        return log_entry_clip(row, window->start_ns, UINT64_MAX);
    if (schema->table == AIS_SLOWEST_CALLS)
        return ((const struct ais_slow_call *)row)->end_ns > window->start_ns;

    /* A span is not cut, and counts if it is new or has grown. */
    if (schema_span_start(schema))
        return !old || span_end_ns(schema, row) > span_end_ns(schema, old);

    bool has_changed = subtract(schema, row, old);
    if (schema->table == AIS_RUNS || schema->table == AIS_RANKS) {
        struct ais_run *run = row;

        clip(&run->start_ns, &run->end_ns, old ? window->start_ns : 0);
        run->window = true;
    } else if (schema->table == AIS_PROCESSES) {
        struct ais_process *process = row;

        clip(&process->start_ns, &process->end_ns, old ? window->start_ns : 0);
        has_changed |= !old || ((const struct ais_process *)old)->state == AIS_RUNNING;
    }
    return has_changed || !schema->sparse || is_held(window, schema, row);
}

static bool narrow_table(struct window *window, const struct schema *schema)
{
    const struct column *instant = schema_instant(schema);
    ais_id count = ais_profile_count(window->change, schema->table);
    ais_id *earlier = window->earlier_ids[schema->table] = calloc(count + 1, sizeof *earlier);

    for (ais_id id = 1; earlier && id <= count; id++) {
        void *row = profile_edit(window->change, schema->table, id);

        earlier[id] = find_earlier(window, schema, row);
        window->selection.kept[schema->table][id] =
            instant ? column_get(instant, row) >= window->start_ns
                    : narrow(window, schema, row,
                             ais_profile_row(window->earlier, schema->table, earlier[id]));
    }
    return earlier;
}

static void copy_kept(const struct window *window, struct ais_profile *result)
{
    struct import import = {result};
    struct any_row row;

    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++) {
        unsigned table = (*schema)->table;

        for (ais_id id = 1; id <= ais_profile_count(window->change, table); id++) {
            memcpy(&row, ais_profile_row(window->change, table, id), (*schema)->row_bytes);
            import_row(&import, *schema, window->selection.kept[table][id] ? &row : NULL);
        }
    }
    import_finish(&import);
}

static bool fill(struct window *window, const struct ais_profile *later, struct ais_profile *result)
{
    profile_merge(window->change, later);

    bool has_room = selection_open(&window->selection, window->change);

    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot tell that no two schemas share a table
    for (const struct schema *const *schema = schemas_in_order(); has_room && *schema; schema++)
        has_room = narrow_table(window, *schema);
    if (has_room) {
        selection_complete(&window->selection);
        copy_kept(window, result);
        log_find_slowest(result);
    }
    selection_close(&window->selection);
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        free(window->earlier_ids[table]);
    return has_room && profile_is_whole(window->change);
}

/* A child that was never seen to end is "gone", and may live on. */
static bool has_living_outsiders(const struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (process->outside && process->state != AIS_EXITED && process->state != AIS_KILLED)
            return true;
    }
    return false;
}

enum ais_status ais_profile_window(const struct ais_profile *earlier,
                                   const struct ais_profile *later, struct ais_profile **window)
{
    if (!earlier || !later || !window)
        return fail(AIS_INVALID_ARGUMENT, "a window needs two profiles");

    const struct ais_totals *then = ais_profile_totals(earlier);
    const struct ais_totals *now = ais_profile_totals(later);
    uint64_t start_ns = then->start_ns + then->elapsed_ns;
    if (now->start_ns && now->start_ns + now->elapsed_ns < start_ns)
        start_ns = now->start_ns + now->elapsed_ns;

    struct window work = {earlier, profile_new(), start_ns, has_living_outsiders(earlier)};
    struct ais_profile *result = profile_new();
    bool is_filled = work.change && result && fill(&work, later, result);

    ais_profile_free(work.change);
    if (result && !is_filled)
        profile_out_of_memory(result);
    return profile_deliver(result, window);
}
