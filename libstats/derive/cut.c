/*
 * A profile of one stretch of another. A table is cut only by a rule of its own, so a table or a
 * sum that has none is left out or unknown, and never shows the whole run's figure.
 */
#include "derive/cut.h"

#include <stdlib.h>

#include <ais-stats/counters.h>
#include <ais-stats/waits.h>

#include "analysis/seal.h"
#include "base/buffer.h"
#include "base/failure.h"
#include "base/sized.h"
#include "derive/selection.h"
#include "profile/column.h"
#include "profile/log.h"

static bool is_inside(const struct cut *cut, ais_id process, uint64_t start_ns, uint64_t end_ns)
{
    struct ranges ranges = ranges_meeting(cut->stretch.by_process[process], start_ns, end_ns);

    return ranges.first < ranges.end;
}

static bool cut_run(const struct cut *cut, ais_id id, void *row)
{
    struct ranges ranges = cut->stretch.by_process[0];
    struct ais_run *run = row;
    uint64_t whole_ns = count_or_zero(count_difference(run->end_ns, run->start_ns));
    bool has_lived = ranges_clip(ranges, &run->start_ns, &run->end_ns);
    uint64_t span_ns = count_or_zero(count_difference(run->end_ns, run->start_ns));

    (void)id;
    if (!has_lived)
        span_ns = run->start_ns = run->end_ns = 0;
    run->window = true;
    run->origin_ns = ais_profile_totals(cut->profile)->origin_ns;
    /* What an earlier cut skipped between its passes is taken to be spread evenly. */
    run->skipped_ns = cut->phase
                          ? span_ns - ranges_portion(ranges, span_ns, run->start_ns, run->end_ns)
                          : count_scaled(count_or_zero(run->skipped_ns), span_ns, whole_ns);
    run->phase = cut->phase ? cut->phase : run->phase;
    return has_lived;
}

static bool cut_phase_span(const struct cut *cut, ais_id id, void *row)
{
    struct ais_phase_span *span = row;

    (void)id;
    return ranges_clip(cut->stretch.by_process[span->process], &span->start_ns, &span->end_ns);
}

static bool cut_log_entry(const struct cut *cut, ais_id id, void *row)
{
    struct ranges ranges = ranges_of_entry(&cut->shares, row);

    (void)id;
    return ranges.first < ranges.end;
}

static bool cut_slow_call(const struct cut *cut, ais_id id, void *row)
{
    const struct ais_slow_call *call = row;

    (void)id;
    return is_inside(cut, call->process, call->start_ns, call->end_ns);
}

static bool is_at_end(const struct cut *cut, ais_id id)
{
    const struct ais_process *process = ais_profile_row(cut->profile, AIS_PROCESSES, id);

    return is_inside(cut, id, process->end_ns, process->end_ns);
}

static bool cut_call_in_flight(const struct cut *cut, ais_id id, void *row)
{
    (void)id;
    return is_at_end(cut, ((const struct ais_call *)row)->process);
}

static bool cut_blocked(const struct cut *cut, ais_id id, void *row)
{
    (void)id;
    return is_at_end(cut, ((const struct ais_blocked *)row)->process);
}

static bool cut_gap(const struct cut *cut, ais_id id, void *row)
{
    struct ais_gap *gap = row;

    *gap = *(const struct ais_gap *)ais_profile_row(cut->profile, AIS_GAPS, id);
    return strcmp(gap->id, "cut") != 0;
}

/* Who talks to whom is taken to be as in the whole run. */
static bool cut_channel(const struct cut *cut, ais_id id, void *row)
{
    struct ais_channel *channel = row;
    const struct ais_thread *thread = ais_profile_row(cut->profile, AIS_THREADS, channel->thread);
    const struct ais_process *process =
        ais_profile_row(cut->profile, AIS_PROCESSES, thread->process);

    *channel = *(const struct ais_channel *)ais_profile_row(cut->profile, AIS_CHANNELS, id);
    return is_inside(cut, thread->process, process->start_ns, process->end_ns);
}

/* For the tables that only serve others, or are made anew. */
static bool cut_nothing(const struct cut *cut, ais_id id, void *row)
{
    (void)cut;
    (void)id;
    (void)row;
    return false;
}

static row_cutter *const cutters[AIS_TABLE_LIMIT] = {
    [AIS_RUNS] = cut_run,
    [AIS_RANKS] = cut_run,
    [AIS_PROCESSES] = cut_process,
    [AIS_THREADS] = cut_thread,
    [AIS_THREAD_CAUSES] = cut_thread_cause,
    [AIS_FILES] = cut_file,
    [AIS_TRANSFERS] = cut_transfer,
    [AIS_SAMPLES] = cut_sample,
    [AIS_HOLDS] = cut_hold,
    [AIS_CALLS] = cut_call_in_flight,
    [AIS_BLOCKED] = cut_blocked,
    [AIS_GAPS] = cut_gap,
    [AIS_PHASE_SPANS] = cut_phase_span,
    [AIS_LOG] = cut_log_entry,
    [AIS_SLOWEST_CALLS] = cut_slow_call,
    [AIS_MEMORY] = cut_memory,
    [AIS_MEMORY_LINES] = cut_nothing,
    [AIS_CHANNELS] = cut_channel,
    [AIS_MOUNTS] = cut_nothing,
    [AIS_FUNCTIONS] = cut_nothing,
    [AIS_LOCATIONS] = cut_nothing,
    [AIS_FRAMES] = cut_nothing,
    [AIS_FINDINGS] = cut_nothing,
    [AIS_WAITS] = cut_nothing,
    [AIS_CRITICAL_PATH] = cut_nothing,
    [AIS_VERDICT] = cut_nothing,
    [AIS_PHASES] = cut_nothing,
};

static bool is_on_time_axis(const struct schema *schema)
{
    return !cutters[schema->table] && (schema_instant(schema) || schema_span_start(schema));
}

/* A point or a span is kept as it is. Points between a phase's passes keep the timeline true. */
static bool is_within_hull(const struct cut *cut, const struct schema *schema, const void *row)
{
    const struct column *instant = schema_instant(schema);
    struct ranges all = cut->stretch.by_process[0];
    uint64_t start_ns = column_get(instant ? instant : schema_span_start(schema), row);

    if (!instant)
        return is_inside(cut, 0, start_ns, span_end_ns(schema, row));
    return start_ns > all.first->from_ns && start_ns <= all.end[-1].to_ns;
}

static void forget_sums(const struct schema *schema, void *row)
{
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_HISTOGRAM)
            *column_histogram(column, row) = (struct ais_histogram){0};
        else if (column->rule == RULE_SUM && column->type == COLUMN_U64)
            column_set(column, row, AIS_UNKNOWN);
    }
}

static void select_rows(const struct cut *cut, struct selection *selection,
                        const struct schema *schema)
{
    unsigned table = schema->table;
    bool is_timed = is_on_time_axis(schema);
    struct any_row row;

    for (ais_id id = ais_profile_count(cut->profile, table); id; id--) {
        memcpy(&row, ais_profile_row(cut->profile, table, id), schema->row_bytes);
        if (schema->derived && schema->derived(&row))
            continue;
        forget_sums(schema, &row);
        selection->kept[table][id] = is_timed ? is_within_hull(cut, schema, &row)
                                              : cutters[table] && cutters[table](cut, id, &row);
    }
}

static void copy_rows(const struct cut *cut, const struct selection *selection,
                      const struct schema *schema, struct import *import)
{
    unsigned table = schema->table;
    bool is_timed = is_on_time_axis(schema);
    struct any_row row;

    for (ais_id id = 1; id <= ais_profile_count(cut->profile, table); id++) {
        bool is_kept = selection->kept[table][id];

        if (is_kept)
            memcpy(&row, ais_profile_row(cut->profile, table, id), schema->row_bytes);
        if (is_kept && !is_timed)
            forget_sums(schema, &row);
        if (is_kept && cutters[table])
            cutters[table](cut, id, &row);
        import_row(import, schema, is_kept ? &row : NULL);
    }
}

/* A long wait may meet several passes through a phase, and has a part in each. */
static void copy_log(const struct cut *cut, struct import *import)
{
    for (ais_id id = 1; id <= ais_profile_count(cut->profile, AIS_LOG); id++) {
        const struct ais_log_entry *entry = ais_profile_row(cut->profile, AIS_LOG, id);
        struct ranges ranges = ranges_of_entry(&cut->shares, entry);

        for (const struct range *range = ranges.first; range < ranges.end; range++) {
            struct ais_log_entry part = *entry;

            if (log_entry_clip(&part, range->from_ns, range->to_ns))
                import_row(import, schema_of(AIS_LOG), &part);
        }
        log_keep_budget(import->profile);
    }
}

static void sum_phases(const struct cut *cut, struct ais_profile *result)
{
    for (ais_id id = 1; id <= ais_profile_count(cut->profile, AIS_PHASE_SPANS); id++) {
        struct ais_phase_span span =
            *(const struct ais_phase_span *)ais_profile_row(cut->profile, AIS_PHASE_SPANS, id);
        struct ranges ranges = cut->stretch.by_process[span.process];

        if (!ranges_clip(ranges, &span.start_ns, &span.end_ns))
            continue;

        uint64_t length_ns = count_or_zero(count_difference(span.end_ns, span.start_ns));

        profile_add(
            result, AIS_PHASES,
            &(struct ais_phase){span.name, 1, span.start_ns,
                                ranges_portion(ranges, length_ns, span.start_ns, span.end_ns),
                                AIS_UNKNOWN, AIS_UNKNOWN, AIS_UNKNOWN});
    }
}

static bool is_thinned(const struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_LOG); id; id--) {
        if (((const struct ais_log_entry *)ais_profile_row(profile, AIS_LOG, id))->thinned)
            return true;
    }
    return false;
}

static void add_gaps(const struct cut *cut, struct ais_profile *result)
{
    struct buffer unknown = {0};

    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++) {
        if (!cutters[(*schema)->table] && !is_on_time_axis(*schema) &&
            ais_profile_count(cut->profile, (*schema)->table))
            buffer_format(&unknown, "%s%s",
                          unknown.length ? ", " : " Unknown, and so left out: ", (*schema)->name);
    }
    profile_gap(result, "cut", 1,
                "This is a part of the run. Its times, calls and bytes are estimated from %s and "
                "the timeline, and the other gaps are those of the whole run.%s",
                is_thinned(cut->profile) ? "a thinned log of samples" : "the samples",
                buffer_text(&unknown));
    if (cut->stretch.unlisted_passes)
        profile_gap(result, "cut-passes", cut->stretch.unlisted_passes,
                    "The times of the later passes through the phase were not recorded, so they "
                    "are not in this report. Use --from and --to, or mark a longer phase.");
    if (!buffer_free(&unknown))
        profile_out_of_memory(result);
}

static void fill(const struct cut *cut, struct selection *selection, struct ais_profile *result)
{
    struct import import = {result};
    const struct schema *const *schema;

    for (schema = schemas_in_order(); *schema; schema++)
        select_rows(cut, selection, *schema);
    selection_complete(selection);
    add_gaps(cut, result);
    for (schema = schemas_in_order(); *schema; schema++) {
        if ((*schema)->table == AIS_LOG)
            copy_log(cut, &import);
        else
            copy_rows(cut, selection, *schema, &import);
    }
    cut_add_unsampled_time(cut, &import);
    cut_add_unsampled_calls(cut, &import);
    import_finish(&import);
    sum_phases(cut, result);
    log_find_slowest(result);
}

static void make(struct cut *cut, struct ais_profile *result)
{
    const struct range *first = cut->stretch.by_process[0].first;
    struct selection selection = {0};

    if (!first->from_ns && first->to_ns == UINT64_MAX) {
        profile_merge(result, cut->profile);
        return;
    }
    if (shares_measure(&cut->shares, cut->profile, &cut->stretch) && cut_plan_samples(cut) &&
        cut_plan_threads(cut) && cut_plan_files(cut) && cut_plan_memory(cut) &&
        selection_open(&selection, cut->profile)) {
        fill(cut, &selection, result);
    } else {
        profile_out_of_memory(result);
    }
    selection_close(&selection);
    shares_free(&cut->shares);
    ais_profile_free(cut->class_keys);
    survey_close(&cut->survey);
    memory_history_close(&cut->memory);
    free(cut->memory_plans);
    free(cut->unsampled);
    free(cut->classes);
    free(cut->class_of);
    free(cut->thread_ns);
    free(cut->threads);
}

enum ais_status ais_profile_cut(const struct ais_profile *profile,
                                const struct ais_cut_options *options, struct ais_profile **part)
{
    struct ais_cut_options ours;

    if (!profile || !part)
        return fail(AIS_INVALID_ARGUMENT, "a cut needs a profile and a place for its result");
    *part = NULL;

    enum ais_status status = sized_take_options(&ours, sizeof(ours), options, "ais_cut_options");

    if (status != AIS_OK)
        return status;
    if (!ais_profile_count(profile, AIS_LOG))
        return fail(AIS_UNSUPPORTED,
                    "the profile has no log of samples to cut by: it is of format 1.0, was taken "
                    "without the agent or with sampling off, or is too short to have a sample");

    struct cut cut = {profile, ours.phase};

    if ((status = stretch_open(&cut.stretch, profile, &ours)) == AIS_OK) {
        struct ais_profile *result = profile_new();

        if (result)
            make(&cut, result);
        status = profile_deliver(result, part);
    }
    stretch_close(&cut.stretch);
    return status;
}
