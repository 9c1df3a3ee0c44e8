/* What the page draws: the call tree, the timelines summed into equal bins, and the spans. */
#include "base/counts.h"
#include "html/html.h"
#include "profile/column.h"
#include "profile/log.h"
#include "view/call_tree.h"
#include "view/timeline.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_RANKS_APART = 64, /* with more, no rank's part of a flame graph is wide enough to read */
    BINS = 200,
    SERIES = 256,  /* at most */
    SPANS = 20000, /* of each table, at most */
};

/* One column of one timeline, summed over the processes. */
struct plot {
    const struct schema *schema;
    const struct column *column;
    double bins[BINS]; /* what a count grew by, or a level's mean */
};

struct plotter {
    const struct view *view;
    struct pool titles; /* "TABLE COLUMN TITLE" */
    struct buffer plots;
    struct buffer title;
};

/* For each stack that allocated: its node, and its bytes of each kind. */
static void write_heap(struct json *json, const struct view *view, const uint32_t *leaves)
{
    json_open(json_key(json, "heap"), '[');
    for (ais_id id = 1; leaves && id <= ais_profile_count(view->profile, AIS_SAMPLES); id++) {
        const struct ais_sample *sample = ais_profile_row(view->profile, AIS_SAMPLES, id);

        if (!leaves[id] || !sample_weight(sample, SAMPLES_OF_MEMORY))
            continue;
        json_open(json, '[');
        json_count(json, leaves[id]);
        for (enum sample_kind kind = SAMPLE_LIVE; kind <= SAMPLE_ALLOCATED; kind++)
            json_count(json, sample_weight(sample, 1U << kind));
        json_close(json, ']');
    }
    json_close(json, ']');
}

void html_write_flame(struct json *json, const struct view *view, uint32_t *leaves)
{
    uint32_t *own_leaves =
        leaves ? NULL
               : calloc((size_t)ais_profile_count(view->profile, AIS_SAMPLES) + 1, sizeof *leaves);
    struct call_tree tree = {0};
    struct survey survey;
    struct call_tree_options options = {SAMPLES_OF_TIME,
                                        .with_gpus = true,
                                        .with_heap = true,
                                        .by_line = true,
                                        .survey = &survey,
                                        .leaves = leaves ?: own_leaves,
                                        .by_rank = view->ranks <= MOST_RANKS_APART};

    if (!survey_open(&survey, view->profile) || !options.leaves ||
        !call_tree_build(&tree, view, options))
        output_fail(json->output, ENOMEM);
    survey_close(&survey);
    json_open(json, '{');
    json_open(json_key(json, "nodes"), '[');
    for (uint32_t number = 1; number <= tree.count; number++) {
        const struct call_node *node = call_tree_node(&tree, number);
        const struct ais_location *location =
            ais_profile_row(view->profile, AIS_LOCATIONS, node->location);

        json_open(json, '[');
        json_count(json, node->parent);
        json_count(json, node->name);
        json_count(json, node->kind);
        json_count(json, node->self_ns);
        json_count(json,
                   location && *location->source ? pool_add(&tree.names, location->source) : 0);
        json_count(json, location ? location->line : 0);
        json_count(json, location_rank(view->profile, node->location));
        if (node->idle_ns)
            json_count(json, node->idle_ns);
        json_close(json, ']');
    }
    json_close(json, ']');
    write_heap(json, view, options.leaves);
    free(own_leaves);
    json_open(json_key(json, "names"), '[');
    json_string(json, "");
    for (uint32_t number = 1; number <= tree.names.count; number++)
        json_string(json, pool_string(&tree.names, number));
    json_close(json, ']');
    json_close(json, '}');
    call_tree_free(&tree);
}

static struct plot *plot_of(struct plotter *plotter, const struct schema *schema,
                            const struct column *column, const void *row)
{
    struct buffer *title = buffer_clear(&plotter->title);

    buffer_add_text(title, schema->name);
    buffer_add_text(title, " ");
    buffer_add_text(title, column->name);
    timeline_add_title(title, plotter->view, schema, row, NULL);
    if (title->out_of_memory)
        return NULL;

    uint32_t number = pool_find(&plotter->titles, buffer_text(title));
    if (!number && plotter->titles.count < SERIES) {
        buffer_add(&plotter->plots, &(struct plot){schema, column}, sizeof(struct plot));
        number = plotter->plots.out_of_memory ? 0 : pool_add(&plotter->titles, buffer_text(title));
        plotter->plots.out_of_memory |= !number;
    }
    return number ? (struct plot *)plotter->plots.bytes + (number - 1) : NULL;
}

static double place_of(const struct ais_totals *totals, uint64_t at_ns)
{
    return (double)(int64_t)(at_ns - totals->start_ns) / (double)totals_span_ns(totals) * BINS;
}

static void add_step(struct plotter *plotter, const struct schema *schema, const struct step *step)
{
    double start = place_of(plotter->view->totals, step->start_ns);
    double end = place_of(plotter->view->totals, step->end_ns);
    int first = (int)fmin(fmax(start, 0), BINS);
    double value;

    for (const struct column *column = schema->columns; start < end && column->name; column++) {
        if (!timeline_is_drawn(column) || !timeline_value(step, column, &value) || value == 0)
            continue;

        struct plot *plot = plot_of(plotter, schema, column, step->row);
        double per_bin = timeline_is_level(column) ? value : value / (end - start);
        for (int bin = first; plot && bin < BINS && bin < end; bin++)
            plot->bins[bin] += per_bin * (fmin(end, bin + 1) - fmax(start, bin));
    }
}

/*
 * From a process's last point to its end. Most processes of a build are too short to have any
 * point, and would otherwise be missing from the timeline.
 */
static void add_last_step(struct plotter *plotter, const struct ais_process *process,
                          const struct ais_point *last)
{
    const struct ais_run *run = ais_profile_row(plotter->view->profile, AIS_RUNS, process->run);
    struct ais_point end = {0, process->end_ns, process->read.bytes, process->write.bytes,
                            process->usage};
    struct step step = {0, last, &end, last ? last->time_ns : process->start_ns, end.time_ns};

    /* A window's totals count from its own start, and points from the process's. */
    if (step.start_ns && !(last && run && run->window))
        add_step(plotter, schema_of(AIS_POINTS), &step);
}

/* GPU memory, say, is still held after its last change. */
static void hold_levels(struct plotter *plotter, const struct schema *schema,
                        const struct step *last)
{
    const struct ais_process *process =
        ais_profile_row(plotter->view->profile, AIS_PROCESSES, last->process);

    if (process)
        add_step(
            plotter, schema,
            &(struct step){last->process, last->row, last->row, last->end_ns, process->end_ns});
}

static bool add_timelines(struct plotter *plotter)
{
    const struct view *view = plotter->view;
    ais_id processes = ais_profile_count(view->profile, AIS_PROCESSES);
    ais_id *last_points = calloc(processes + 1, sizeof *last_points);

    if (!last_points)
        return false;
    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++) {
        unsigned table = (*schema)->table;
        ais_id count = schema_instant(*schema) ? view_count(view, table) : 0;

        for (ais_id i = 0; i < count; i++) {
            struct step step = timeline_step(view, *schema, i);

            add_step(plotter, *schema, &step);
            if (table != AIS_POINTS && step.is_last)
                hold_levels(plotter, *schema, &step);
            if (table == AIS_POINTS && step.process <= processes)
                last_points[step.process] = view->tables[table].ids[i];
        }
    }
    for (ais_id id = 1; id <= processes; id++)
        add_last_step(plotter, ais_profile_row(view->profile, AIS_PROCESSES, id),
                      ais_profile_row(view->profile, AIS_POINTS, last_points[id]));
    free(last_points);
    return true;
}

static void write_plot(struct json *json, const struct plot *plot, const char *title)
{
    title += strlen(plot->schema->name) + 1 + strlen(plot->column->name);
    json_open(json, '{');
    json_string(json_key(json, "table"), plot->schema->name);
    json_string(json_key(json, "column"), plot->column->name);
    json_string(json_key(json, "title"), *title ? title + 1 : "");
    json_bool(json_key(json, "level"), timeline_is_level(plot->column));
    json_open(json_key(json, "thousandths"), '[');
    for (unsigned bin = 0; bin < BINS; bin++)
        json_signed(json, llround(fmax(fmin(plot->bins[bin] * 1000, 9e18), -9e18)));
    json_close(json, ']');
    json_close(json, '}');
}

static void write_spans(struct json *json, struct plotter *plotter, const struct schema *schema)
{
    const struct view *view = plotter->view;
    const struct column *name = schema_column(schema, "name");
    ais_id count = view_count(view, schema->table);

    json_open(json, '{');
    json_string(json_key(json, "table"), schema->name);
    json_count(json_key(json, "count"), count);
    json_open(json_key(json, "rows"), '[');
    for (ais_id i = 0; i < count && i < SPANS; i++) {
        const void *row = view_row(view, schema->table, i);
        uint64_t start_ns = count_or_zero(column_get(schema_span_start(schema), row));
        int32_t rank = view_rank_of(
            view, ais_profile_row(view->profile, AIS_PROCESSES, timeline_process(schema, row)));

        buffer_clear(&plotter->title);
        if (rank >= 0)
            buffer_format(&plotter->title, "rank %d", rank);
        timeline_add_title(&plotter->title, view, schema, row, name);
        json_open(json, '[');
        json_string(json, buffer_text(&plotter->title));
        json_string(json, name ? column_text(name, row) : schema->name);
        json_signed(json, (int64_t)(start_ns - view->totals->start_ns));
        json_count(json, span_end_ns(schema, row) - start_ns);
        json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void html_write_plots(struct json *json, const struct view *view)
{
    struct plotter plotter = {view};
    uint32_t *leaves =
        calloc((size_t)ais_profile_count(view->profile, AIS_SAMPLES) + 1, sizeof *leaves);
    bool has_room = leaves && (!view->totals->elapsed_ns || add_timelines(&plotter));

    json_count(json_key(json, "span"), totals_span_ns(view->totals));
    if (profile_cut_run(view->profile))
        json_count(json_key(json, "cut_from"), view->totals->start_ns - view->totals->origin_ns);
    html_write_flame(json_key(json, "flame"), view, leaves);
    if (leaves)
        html_write_log(json_key(json, "log"), view, leaves);
    free(leaves);
    json_open(json_key(json, "series"), '[');
    for (uint32_t number = 1; number <= plotter.titles.count; number++)
        write_plot(json, (struct plot *)plotter.plots.bytes + (number - 1),
                   pool_string(&plotter.titles, number));
    json_close(json, ']');

    json_open(json_key(json, "spans"), '[');
    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++)
        if (schema_span_start(*schema) && view_count(view, (*schema)->table))
            write_spans(json, &plotter, *schema);
    json_close(json, ']');

    has_room &= buffer_free(&plotter.plots);
    if (!buffer_free(&plotter.title) || !has_room)
        output_fail(json->output, ENOMEM);
    pool_free(&plotter.titles);
}
