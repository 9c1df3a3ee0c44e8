/* The log for the page, from which it draws the threads and sums any stretch. */
#include <errno.h>
#include <stdlib.h>

#include "base/counts.h"
#include "html/html.h"
#include "profile/samples.h"
#include "view/tracks.h"

enum {
    MICROSECOND_NS = 1000,
};

static uint64_t offset_us(const struct view *view, uint64_t at_ns)
{
    return count_or_zero(count_difference(at_ns, view->totals->start_ns)) / MICROSECOND_NS;
}

/* Returns the span after the track's last. */
static const struct track_span *write_track(struct json *json, const struct view *view,
                                            const struct track_span *first,
                                            const struct track_span *end)
{
    const struct track_span *span = first;
    uint64_t last_us = 0;

    json_open(json, '{');
    json_count(json_key(json, "process"), first->process);
    json_signed(json_key(json, "tid"), first->tid);
    json_string(json_key(json, "name"), track_name(view->profile, first));
    /* Five numbers for each: the pause before it, its length, its weight, its sample, and a flag.
     */
    json_open(json_key(json, "spans"), '[');
    for (; span < end && spans_share_track(first, span); span++) {
        uint64_t start_us = offset_us(view, span->start_ns), end_us = offset_us(view, span->end_ns);

        json_count(json, count_difference(start_us, last_us));
        json_count(json, end_us - start_us);
        json_count(json,
                   (count_or_zero(span->entry->weight) + MICROSECOND_NS / 2) / MICROSECOND_NS);
        json_count(json, span->sample);
        json_count(json, !span->entry->length_ns);
        last_us = end_us;
    }
    json_close(json, ']');
    json_close(json, '}');
    return span;
}

void html_write_log(struct json *json, const struct view *view, const uint32_t *leaves)
{
    struct tracks tracks;

    if (!tracks_build(&tracks, view->profile))
        output_fail(json->output, ENOMEM);
    json_open(json, '{');
    json_open(json_key(json, "tracks"), '[');
    for (const struct track_span *span = tracks.spans; span < tracks.spans + tracks.count;)
        span = write_track(json, view, span, tracks.spans + tracks.count);
    json_close(json, ']');
    json_open(json_key(json, "samples"), '[');
    for (ais_id id = 1; tracks.count && id <= ais_profile_count(view->profile, AIS_SAMPLES); id++) {
        const struct ais_sample *sample = ais_profile_row(view->profile, AIS_SAMPLES, id);

        json_open(json, '[');
        json_count(json, leaves[id]);
        json_string(json, ais_time_cause_name(sample_cause(view->profile, sample)));
        json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
    free(tracks.spans);
}
