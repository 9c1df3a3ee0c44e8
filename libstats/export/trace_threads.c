/* A track for each thread: its sampled functions, with its state beneath the innermost. */
#include <errno.h>
#include <stdlib.h>

#include "export/trace.h"
#include "profile/builder.h"
#include "profile/samples.h"
#include "view/tracks.h"

enum {
    DEEPEST = 256,
    /* With more, a viewer struggles, so only the innermost functions are drawn. */
    MOST_SLICES = 500000,
};

/* A function, or with none the state of a sample. */
struct slice {
    const struct ais_function *function;
    const struct ais_sample *sample;
    const struct track_span *first;
    uint64_t end_ns;
    size_t number;
};

/* A viewer nests slices that start together in the order in which they come, so all are kept. */
struct chart {
    struct trace *trace;
    const struct ais_profile *profile;
    unsigned most_functions;
    struct slice *slices; /* in the order of their starts; NULL while they are only counted */
    size_t count;
    unsigned depth;
    struct slice open[DEEPEST + 1];
};

static void write_slice(struct chart *chart, const struct slice *slice)
{
    const struct ais_sample *sample = slice->sample;
    const char *state = ais_time_cause_name(sample_cause(chart->profile, sample));
    struct json *json = &chart->trace->json;

    trace_begin_event(chart->trace, "X", slice->function ? slice->function->name : state,
                      slice->first->process, (uint32_t)slice->first->tid, slice->first->start_ns);
    json_decimal(json_key(json, "dur"), slice->end_ns - slice->first->start_ns, 3);
    json_string(json_key(json, "cat"), slice->function ? "functions" : "states");
    if (!slice->function && (sample->op || sample->cause)) {
        json_open(json_key(json, "args"), '{');
        if (sample->op)
            json_string(json_key(json, "op"), ais_op_name(sample->op));
        json_string(json_key(json, "object"), sample_object(chart->profile, sample));
        if (sample->estimated)
            json_bool(json_key(json, "estimated"), true);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void close_from(struct chart *chart, unsigned depth, const struct track_span *last)
{
    for (struct slice *open = chart->open + depth;
         chart->slices && open < chart->open + chart->depth; open++) {
        open->end_ns = last->end_ns;
        chart->slices[open->number] = *open;
    }
    chart->depth = depth;
}

static bool goes_on(const struct slice *open, const struct slice *next)
{
    const struct ais_sample *a = open->sample, *b = next->sample;

    if (open->function || next->function)
        return open->function == next->function;
    return a->op == b->op && a->cause == b->cause && a->estimated == b->estimated &&
           a->file == b->file && a->object == b->object;
}

/* `last` is the span before, or NULL. */
static void add_span(struct chart *chart, const struct track_span *span,
                     const struct track_span *last)
{
    const struct ais_sample *sample = ais_profile_row(chart->profile, AIS_SAMPLES, span->sample);
    const struct ais_frame *frame = ais_profile_row(chart->profile, AIS_FRAMES, sample->stack);
    struct slice next[DEEPEST + 1]; /* the innermost first */
    unsigned count = 0, shared = 0;

    next[count++] = (struct slice){NULL, sample, span};
    for (; frame && count <= chart->most_functions;
         frame = ais_profile_row(chart->profile, AIS_FRAMES, frame->caller))
        next[count++] =
            (struct slice){location_function(chart->profile, frame->location), sample, span};
    if (last && spans_share_track(last, span) && last->end_ns == span->start_ns) {
        while (shared < chart->depth && shared < count &&
               goes_on(&chart->open[shared], &next[count - 1 - shared]))
            shared++;
    }
    close_from(chart, shared, last);
    for (; chart->depth < count; chart->depth++) {
        chart->open[chart->depth] = next[count - 1 - chart->depth];
        chart->open[chart->depth].number = chart->count++;
    }
}

static void draw(struct chart *chart, const struct tracks *tracks)
{
    const struct track_span *last = NULL;

    chart->count = 0;
    for (const struct track_span *span = tracks->spans; span < tracks->spans + tracks->count;
         span++) {
        const char *name = track_name(chart->profile, span);

        if (span->start_ns == span->end_ns)
            continue;
        if (chart->slices && *name && !(last && spans_share_track(last, span)))
            trace_write_name(chart->trace, "thread_name", span->process, (uint32_t)span->tid, name);
        add_span(chart, span, last);
        last = span;
    }
    close_from(chart, 0, last);
}

void trace_write_threads(struct trace *trace)
{
    struct chart chart = {trace, trace->view->profile, DEEPEST};
    struct tracks tracks;

    if (tracks_build(&tracks, chart.profile)) {
        draw(&chart, &tracks);
        if (chart.count > MOST_SLICES) {
            chart.most_functions = 1;
            draw(&chart, &tracks);
        }
        chart.slices = calloc(chart.count + 1, sizeof(*chart.slices));
    }
    if (chart.slices) {
        draw(&chart, &tracks);
        for (size_t i = 0; i < chart.count; i++)
            write_slice(&chart, &chart.slices[i]);
    } else {
        output_fail(trace->json.output, ENOMEM);
    }
    free(chart.slices);
    free(tracks.spans);
}
