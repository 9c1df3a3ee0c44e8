/* The Chrome trace event format, which Perfetto opens. Times are microseconds from the start. */
#include "export/trace.h"

#include "base/array.h"
#include "base/counts.h"
#include "export/export.h"
#include "profile/column.h"
#include "view/naming.h"
#include "view/timeline.h"

#include <ais-stats/log.h>

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    FILE_NOTES = 20,
    OTHER_NOTES = 1000, /* of each table */
    DEEPEST_NEST = 32,
    MOST_LAYERS = 64,    /* of lanes with one title */
    FIRST_LANE = 1 << 23 /* above every thread id */
};

/* The ends of the spans that are open on a lane, the outermost first. */
struct nest {
    uint64_t ends_ns[DEEPEST_NEST];
    unsigned depth;
};

static bool pids_are_distinct(struct output *output, const struct view *view)
{
    struct index seen = {0};
    bool are_distinct = true;

    for (ais_id i = 0; are_distinct && i < view_count(view, AIS_PROCESSES); i++) {
        const struct ais_process *process = view_row(view, AIS_PROCESSES, i);
        uint32_t hash = hash_mix((uintptr_t)view, process->pid);

        are_distinct = process->pid > 0 && !index_next(&seen, hash, &(uint32_t){0});
        if (!index_add(&seen, hash, 1))
            output_fail(output, ENOMEM);
    }
    index_free(&seen);
    return are_distinct;
}

static uint64_t pid_of(const struct trace *trace, ais_id id)
{
    const struct ais_process *process = ais_profile_row(trace->view->profile, AIS_PROCESSES, id);

    return process && trace->uses_pids ? (uint64_t)process->pid : id;
}

void trace_begin_event(struct trace *trace, const char *phase, const char *name, ais_id process,
                       uint64_t lane, uint64_t at_ns)
{
    struct json *json = &trace->json;

    json_open(json, '{');
    json_string(json_key(json, "ph"), phase);
    json_string(json_key(json, "name"), name);
    json_count(json_key(json, "pid"), pid_of(trace, process));
    json_count(json_key(json, "tid"), lane);
    json_decimal(json_key(json, "ts"),
                 count_difference(count_or_zero(at_ns), trace->view->totals->start_ns), 3);
}

static void end_with_row(struct trace *trace, const struct schema *schema, ais_id id)
{
    json_string(json_key(&trace->json, "cat"), schema->name);
    json_open(json_key(&trace->json, "args"), '{');
    fields_of_row(&trace->fields, trace->view, schema, id);
    json_fields(&trace->json, trace->view, &trace->fields);
    json_close(&trace->json, '}');
    json_close(&trace->json, '}');
}

void trace_write_name(struct trace *trace, const char *what, ais_id process, uint64_t lane,
                      const char *name)
{
    trace_begin_event(trace, "M", what, process, lane, 0);
    json_open(json_key(&trace->json, "args"), '{');
    json_string(json_key(&trace->json, "name"), name);
    json_close(&trace->json, '}');
    json_close(&trace->json, '}');
}

static void write_process(struct trace *trace, ais_id id)
{
    const struct ais_process *process = ais_profile_row(trace->view->profile, AIS_PROCESSES, id);
    struct buffer *name = buffer_clear(&trace->text);

    buffer_add_text(name, program_of(process));
    if (process->rank >= 0)
        buffer_format(name, ", rank %d", process->rank);
    if (!trace->uses_pids) {
        buffer_add_text(name, ", pid ");
        buffer_add_number(name, process->pid, true);
        buffer_add_text(name, " on ");
        buffer_add_text(name, process->host);
    }
    trace_write_name(trace, "process_name", id, 0, buffer_text(name));
    trace_write_name(trace, "thread_name", id, FIRST_LANE, "process");
    trace_begin_event(trace, "X", process->command, id, FIRST_LANE, process->start_ns);
    json_decimal(json_key(&trace->json, "dur"),
                 count_or_zero(count_difference(process->end_ns, process->start_ns)), 3);
    end_with_row(trace, schema_of(AIS_PROCESSES), id);
}

static void write_call(struct trace *trace, ais_id id)
{
    const struct ais_profile *profile = trace->view->profile;
    const struct ais_call *call = ais_profile_row(profile, AIS_CALLS, id);
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, call->process);

    trace_begin_event(trace, "X", ais_op_name(call->op), call->process, (uint32_t)call->tid,
                      process ? count_difference(process->end_ns, call->elapsed_ns) : 0);
    json_decimal(json_key(&trace->json, "dur"), count_or_zero(call->elapsed_ns), 3);
    end_with_row(trace, schema_of(AIS_CALLS), id);
}

/* The lane that `text` names, after its process; 0 if memory ran out. */
static uint32_t lane_named(struct trace *trace, ais_id process)
{
    const char *name = buffer_text(&trace->text);
    uint32_t known = trace->lanes.count;
    uint32_t lane =
        !trace->text.out_of_memory && array_grow(&trace->nests, known, sizeof *trace->nests)
            ? pool_add(&trace->lanes, name)
            : 0;

    if (!lane)
        output_fail(trace->json.output, ENOMEM);
    if (lane > known) {
        trace->nests[lane - 1].depth = 0;
        trace_write_name(trace, "thread_name", process, FIRST_LANE + lane, strchr(name, ' ') + 1);
    }
    return lane;
}

/* Spans come in the order of their starts. */
static bool nest_takes(struct nest *nest, uint64_t start_ns, uint64_t end_ns)
{
    while (nest->depth && nest->ends_ns[nest->depth - 1] <= start_ns)
        nest->depth--;
    if (nest->depth == DEEPEST_NEST || (nest->depth && nest->ends_ns[nest->depth - 1] < end_ns))
        return false;
    nest->ends_ns[nest->depth++] = end_ns;
    return true;
}

/*
 * A span lies on a lane that the rest of its key names. A viewer takes the spans of one lane to be
 * nested, so one that only overlaps another goes to a further lane of that name.
 */
static uint64_t lane_of(struct trace *trace, const struct schema *schema, const void *row,
                        uint64_t start_ns)
{
    const struct column *tid = schema_column(schema, "tid");
    ais_id process = timeline_process(schema, row);
    uint32_t lane = 0;

    for (unsigned layer = 1; layer <= MOST_LAYERS; layer++) {
        struct buffer *title = buffer_clear(&trace->text);

        buffer_add_number(title, process, false);

        size_t prefix = title->length;

        if (tid)
            buffer_format(title, " phases of thread %d", (int32_t)column_get(tid, row));
        else
            timeline_add_title(title, trace->view, schema, row, schema_column(schema, "name"));
        if (title->length <= prefix + 1)
            buffer_format(title, "%s%s", title->length == prefix ? " " : "", schema->name);
        if (layer > 1)
            buffer_format(title, " (%u)", layer);
        lane = lane_named(trace, process);
        if (!lane || nest_takes(&trace->nests[lane - 1], start_ns, span_end_ns(schema, row)))
            break;
    }
    return FIRST_LANE + lane;
}

static void write_span(struct trace *trace, const struct schema *schema, ais_id id)
{
    const void *row = ais_profile_row(trace->view->profile, schema->table, id);
    const struct column *name = schema_column(schema, "name");
    uint64_t start_ns = count_or_zero(column_get(schema_span_start(schema), row));
    uint64_t lane = lane_of(trace, schema, row, start_ns);

    trace_begin_event(trace, "X", name ? column_text(name, row) : schema->name,
                      timeline_process(schema, row), lane, start_ns);
    json_decimal(json_key(&trace->json, "dur"), span_end_ns(schema, row) - start_ns, 3);
    end_with_row(trace, schema, id);
}

static void write_counter(struct trace *trace, ais_id process, uint64_t at_ns, double value)
{
    trace_begin_event(trace, "C", buffer_text(&trace->text), process, 0, at_ns);
    json_open(json_key(&trace->json, "args"), '{');
    json_signed(json_key(&trace->json, "value"), llround(fmax(fmin(value, 9e18), -9e18)));
    json_close(&trace->json, '}');
    json_close(&trace->json, '}');
}

/* A count of time becomes a percentage, and any other a rate. */
static void write_measure(struct trace *trace, const struct schema *schema, const struct step *step,
                          const struct column *column, double value)
{
    struct buffer *name = buffer_clear(&trace->text);
    const char *dot = strrchr(column->name, '.');
    const char *measure = dot ? dot + 1 : column->name;
    size_t length = strlen(measure);
    bool is_time = length > 3 && strcmp(measure + length - 3, "_ns") == 0;

    timeline_add_title(name, trace->view, schema, step->row, NULL);
    buffer_add_text(name, name->length ? " " : "");
    if (timeline_is_level(column)) {
        buffer_add_text(name, measure);
        write_counter(trace, step->process, step->end_ns, value);
        return;
    }
    buffer_add(name, measure, is_time ? length - 3 : length);
    buffer_add_text(name, is_time ? " %" : "/s");
    write_counter(trace, step->process, step->start_ns,
                  value * (is_time ? 100 : 1e9) / (double)(step->end_ns - step->start_ns));
    if (step->is_last)
        write_counter(trace, step->process, step->end_ns, 0);
}

static void write_step(struct trace *trace, const struct schema *schema, ais_id place)
{
    struct step step = timeline_step(trace->view, schema, place);
    double value;

    for (const struct column *column = schema->columns; column->name; column++)
        if (timeline_is_drawn(column) && timeline_value(&step, column, &value))
            write_measure(trace, schema, &step, column, value);
}

static void write_slow_call(struct trace *trace, ais_id id)
{
    const struct ais_slow_call *call = ais_profile_row(trace->view->profile, AIS_SLOWEST_CALLS, id);

    trace_begin_event(trace, "i", "slow call", call->process, FIRST_LANE, call->start_ns);
    json_string(json_key(&trace->json, "s"), "p");
    end_with_row(trace, schema_of(AIS_SLOWEST_CALLS), id);
}

/* A row with no place in time is marked at the end. */
static void write_note(struct trace *trace, const struct schema *schema, ais_id id)
{
    const struct ais_totals *totals = trace->view->totals;
    const void *row = ais_profile_row(trace->view->profile, schema->table, id);
    const struct column *text = schema_column(schema, "name");
    struct buffer *name = buffer_clear(&trace->text);

    if (!text && schema->columns->type == COLUMN_TEXT)
        text = schema->columns;
    buffer_add_text(name, schema->name);
    if (text) {
        buffer_add_text(name, ": ");
        buffer_add_text(name, column_text(text, row));
    }
    trace_begin_event(trace, "i", buffer_text(name), 0, 0,
                      totals->start_ns + totals_span_ns(totals));
    json_string(json_key(&trace->json, "s"), "g");
    end_with_row(trace, schema, id);
}

static void write_table(struct trace *trace, const struct schema *schema)
{
    unsigned table = schema->table;
    const struct listing *rows = &trace->view->tables[table];
    ais_id notes = table == AIS_GAPS || table == AIS_FINDINGS ? rows->count : 0;

    if (table == AIS_FILES || table_is_summary(table))
        notes = view_top(trace->view, table, table == AIS_FILES ? FILE_NOTES : OTHER_NOTES);
    for (ais_id i = 0; i < rows->count && !trace->json.output->error; i++) {
        if (table == AIS_PROCESSES)
            write_process(trace, rows->ids[i]);
        else if (table == AIS_CALLS)
            write_call(trace, rows->ids[i]);
        else if (table == AIS_SLOWEST_CALLS)
            write_slow_call(trace, rows->ids[i]);
        else if (i < notes)
            write_note(trace, schema, rows->ids[i]);
        else if (schema_instant(schema))
            write_step(trace, schema, i);
        else if (schema_span_start(schema))
            write_span(trace, schema, rows->ids[i]);
        else
            break;
    }
}

void trace_write(struct output *output, const struct view *view)
{
    struct trace trace = {{output, 2}, view, pids_are_distinct(output, view)};
    struct json *json = &trace.json;

    json_open(json, '{');
    json_open(json_key(json, "traceEvents"), '[');
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (view_count(view, table))
            write_table(&trace, schema_of(table));
    trace_write_threads(&trace);
    json_close(json, ']');
    json_string(json_key(json, "displayTimeUnit"), "ms");
    json_open(json_key(json, "otherData"), '{');
    json_string(json_key(json, "version"), "ais-stats " AIS_VERSION);
    json_count(json_key(json, "start_ns"), view->totals->start_ns);
    json_close(json, '}');
    json_close(json, '}');
    output_char(output, '\n');

    pool_free(&trace.lanes);
    free(trace.nests);
    if (!buffer_free(&trace.text))
        output_fail(output, ENOMEM);
}
