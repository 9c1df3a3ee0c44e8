/*
 * A server waits for clients, and a window ends in waits that nobody has ended yet. Such a lull is
 * shared among the threads that worked during it. What they leave of it stays with the wait.
 */
#include <stdlib.h>

#include "analysis/path/walk.h"

struct lulls {
    const struct path *path;
    uint64_t *after_ns; /* by lull: the length of those that come later */
};

/* The time in lulls after an instant. */
static uint64_t lull_after(const struct lulls *lulls, uint64_t time_ns)
{
    const struct lull *list = lulls->path->lulls;
    size_t low = 0, high = lulls->path->lull_count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (list[middle].start_ns >= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return lulls->after_ns[low] +
           (low < lulls->path->lull_count ? count_difference(list[low].end_ns, time_ns) : 0);
}

/* A thread that sleeps and answers no clients. Nobody minds how long it waits for its turn. */
static bool is_heartbeat(const struct path *path, const struct history *thread)
{
    const struct span *span = thread->spans;

    while (span < thread->spans + thread->count && span->role != SPAN_ASLEEP)
        span++;
    return span < thread->spans + thread->count && !path->wakers.channels.serves[thread->thread];
}

static bool is_a_cost(const struct path *path, const struct span *span, bool of_heartbeat)
{
    const struct ais_sample *sample = ais_profile_row(path->profile, AIS_SAMPLES, span->sample);

    if (span->role == SPAN_ASLEEP)
        return !of_heartbeat && !*sample->object;
    if (!sample ||
        (of_heartbeat && (span->role == SPAN_LOCKED || sample->cause == AIS_TIME_RUN_QUEUE)))
        return false;
    return span->role == SPAN_WORK ||
           (!sample_is_passive(path->profile, sample) && sample->cause != AIS_TIME_MPI &&
            !sample_is_at_turnstile(path->survey, sample));
}

/* Returns the work that was done in lulls, and charges `share_ns` of `whole_ns` of it. */
static uint64_t visit_work(const struct lulls *lulls, uint64_t share_ns, uint64_t whole_ns,
                           struct lead lead)
{
    const struct path *path = lulls->path;
    uint64_t work_ns = 0;

    for (size_t i = 0; i < path->histories.count; i++) {
        const struct history *thread = &path->histories.all[i];
        bool of_heartbeat = is_heartbeat(path, thread);

        for (const struct span *span = thread->spans; span < thread->spans + thread->count;
             span++) {
            uint64_t time_ns = lull_after(lulls, span->start_ns) - lull_after(lulls, span->end_ns);

            if (!time_ns || !is_a_cost(path, span, of_heartbeat))
                continue;
            count_add(&work_ns, time_ns);
            if (share_ns) {
                charge_add(&path->charges[span->sample], count_scaled(time_ns, share_ns, whole_ns),
                           lead);
                path->charges[span->sample].tid = thread->tid;
            }
        }
    }
    return work_ns;
}

bool path_fill_lulls(struct path *path)
{
    size_t count = path->lull_count;
    struct lulls lulls = {path, calloc(count + 1, sizeof(uint64_t))};
    struct lead lead = {0};

    if (!lulls.after_ns)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct lull *lull = &path->lulls[i];
        uint64_t length_ns = lull->end_ns - lull->start_ns;

        lulls.after_ns[i + 1] = lulls.after_ns[i] + length_ns;
        lead_vote(&lead, (struct lead){lull->is_for_work ? 0 : lull->sample, AIS_LINK_MEANWHILE,
                                       length_ns});
    }

    uint64_t whole_ns = lulls.after_ns[count], work_ns = count ? visit_work(&lulls, 0, 0, lead) : 0;
    uint64_t filled_ns = count_min(work_ns, whole_ns);

    if (filled_ns)
        visit_work(&lulls, filled_ns, work_ns, lead);
    for (const struct lull *lull = path->lulls; count--; lull++) {
        struct charge *charge = &path->charges[lull->sample];
        uint64_t length_ns = lull->end_ns - lull->start_ns;
        uint64_t left_ns = count_scaled(length_ns, whole_ns - filled_ns, whole_ns);

        if (lull->is_for_work) {
            charge->idle_ns += left_ns;
        } else {
            charge_add(charge, left_ns, (struct lead){0});
            charge->followed_ns += length_ns - left_ns;
        }
    }
    free(lulls.after_ns);
    return true;
}
