#include "view/tracks.h"

#include <stdlib.h>

#include "base/array.h"
#include "profile/log.h"

static int by_track_and_end(const void *left, const void *right)
{
    const struct track_span *a = left, *b = right;

    if (a->process != b->process)
        return compare_numbers(a->process, b->process);
    return compare_numbers((uint32_t)a->tid, (uint32_t)b->tid)
               ?: compare_numbers(a->end_ns, b->end_ns)
                      ?: compare_numbers(a->sample, b->sample);
}

/*
 * An instant stands for the time before it, which may be up to twice its weight where the thread
 * was doing other things in between. So does a call that stands for others.
 */
static uint64_t start_of(const struct track_span *span, uint64_t earliest_ns)
{
    const struct ais_log_entry *entry = span->entry;
    uint64_t weight = count_or_zero(entry->weight);
    uint64_t start_ns = count_difference(span->end_ns, weight);

    if (entry->length_ns && !entry->thinned)
        start_ns = log_entry_start_ns(entry);
    else if (start_ns <= count_sum(earliest_ns, weight))
        start_ns = earliest_ns;
    if (start_ns < earliest_ns)
        start_ns = earliest_ns;
    return start_ns < span->end_ns ? start_ns : span->end_ns;
}

bool tracks_build(struct tracks *tracks, const struct ais_profile *profile)
{
    ais_id entries = ais_profile_count(profile, AIS_LOG);

    *tracks = (struct tracks){calloc((size_t)entries + 1, sizeof(*tracks->spans))};
    if (!tracks->spans)
        return false;
    for (ais_id id = 1; id <= entries; id++) {
        const struct ais_log_entry *entry = ais_profile_row(profile, AIS_LOG, id);
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, entry->sample);

        /* CPU time inside a call or a wait is a part of that. */
        if (!sample || entry->kind == AIS_LOG_HOLD ||
            (entry->kind == AIS_LOG_CPU && (sample->op || sample->cause)))
            continue;
        tracks->spans[tracks->count++] = (struct track_span){sample->process,
                                                             entry->tid,
                                                             entry->thread,
                                                             entry->sample,
                                                             .end_ns = count_or_zero(entry->end_ns),
                                                             .entry = entry};
    }
    qsort(tracks->spans, tracks->count, sizeof(*tracks->spans), by_track_and_end);
    for (struct track_span *span = tracks->spans; span < tracks->spans + tracks->count; span++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, span->process);
        bool is_first = span == tracks->spans || !spans_share_track(span - 1, span);

        span->start_ns =
            start_of(span, is_first ? count_or_zero(process->start_ns) : span[-1].end_ns);
    }
    return true;
}

const char *track_name(const struct ais_profile *profile, const struct track_span *span)
{
    const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, span->thread);

    return thread->tid == span->tid ? thread->name : "";
}
