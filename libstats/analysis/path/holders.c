/* The path's time in waits for a lock goes to what the lock's other holders did. */
#include <stdlib.h>

#include <ais-stats/log.h>

#include "analysis/path/walk.h"
#include "base/array.h"
#include "profile/builder.h"

enum {
    LEAST_KNOWN_PART = 4, /* of the waits: with fewer holds than that, the holder is unknown */
};

/* A sample of a wait for a lock, or a hold of it. */
struct use {
    ais_id process;
    const char *lock;
    ais_id wait;
    ais_id hold;
};

struct hold {
    int32_t waiter_tid; /* whose own holds made others wait, not the path */
    uint64_t time_ns;
    ais_id sample;
};

struct placed_sample {
    const struct ais_sample *row;
    uint32_t cause;
    ais_id id;
};

static int by_lock(const void *left, const void *right)
{
    const struct use *a = left, *b = right;

    return compare_numbers(a->process, b->process)
               ?: compare_numbers((uintptr_t)a->lock, (uintptr_t)b->lock);
}

static int by_place(const void *left, const void *right)
{
    const struct placed_sample *a = left, *b = right;

    return compare_numbers(a->row->process, b->row->process)
               ?: compare_numbers(a->row->stack, b->row->stack) ?: compare_numbers(a->cause, b->cause);
}

static int by_place_and_weight(const void *left, const void *right)
{
    const struct placed_sample *a = left, *b = right;

    return by_place(a, b)
               ?: compare_numbers(sample_weight(b->row, SAMPLES_OF_TIME),
                                  sample_weight(a->row, SAMPLES_OF_TIME));
}

/* A hold is recorded beside a sample of the holder's own, which also has the file or peer. */
static bool find_samples(const struct ais_profile *profile, struct hold *holds)
{
    ais_id count = ais_profile_count(profile, AIS_SAMPLES), kept = 0;
    struct placed_sample *samples = calloc((size_t)count + 1, sizeof(*samples));

    if (!samples)
        return false;
    for (ais_id id = 1; id <= count; id++) {
        const struct ais_sample *row = ais_profile_row(profile, AIS_SAMPLES, id);

        samples[id - 1] = (struct placed_sample){row, sample_cause(profile, row), id};
    }
    qsort(samples, count, sizeof(*samples), by_place_and_weight);
    for (ais_id i = 0; i < count; i++) {
        if (!kept || by_place(&samples[i], &samples[kept - 1]))
            samples[kept++] = samples[i];
    }
    for (ais_id id = ais_profile_count(profile, AIS_HOLDS); id; id--) {
        const struct ais_hold *hold = ais_profile_row(profile, AIS_HOLDS, id);
        struct placed_sample key = {&(struct ais_sample){hold->process, hold->stack}, hold->cause};
        const struct placed_sample *found = bsearch(&key, samples, kept, sizeof(key), by_place);

        /* A thread that is taken for the holder while it waits for the lock has just lost it. */
        if (found && found->row->object == hold->object)
            found = NULL;
        holds[id].sample = found ? found->id : 0;
        holds[id].time_ns = found ? count_or_zero(hold->time_ns) : 0;
    }
    free(samples);
    return true;
}

static size_t list_uses(const struct ais_profile *profile, struct use *uses)
{
    size_t count = 0;

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (sample->cause == AIS_TIME_LOCK || sample->cause == AIS_TIME_GIL)
            uses[count++] = (struct use){sample->process, sample->object, .wait = id};
    }
    for (ais_id id = ais_profile_count(profile, AIS_HOLDS); id; id--) {
        const struct ais_hold *hold = ais_profile_row(profile, AIS_HOLDS, id);

        uses[count++] = (struct use){hold->process, hold->object, .hold = id};
    }
    qsort(uses, count, sizeof(*uses), by_lock);
    return count;
}

static const struct use *end_of_lock(const struct use *first, const struct use *end)
{
    const struct use *use = first;

    while (use < end && by_lock(use, first) == 0)
        use++;
    return use;
}

static ais_id longest_wait(const struct path *path, const struct use *first, const struct use *end)
{
    ais_id longest = 0;

    for (const struct use *use = first; use < end; use++) {
        if (path->charges[use->wait].time_ns > path->charges[longest].time_ns)
            longest = use->wait;
    }
    return longest;
}

static void drop_own_holds(const struct path *path, const struct use *uses, const struct use *end,
                           struct hold *holds)
{
    for (const struct use *first = uses, *next; first < end; first = next) {
        next = end_of_lock(first, end);

        int32_t tid = path->charges[longest_wait(path, first, next)].tid;

        for (const struct use *use = first; use < next; use++)
            holds[use->hold].waiter_tid = tid;
    }
    for (ais_id id = ais_profile_count(path->profile, AIS_LOG); id; id--) {
        const struct ais_log_entry *entry = ais_profile_row(path->profile, AIS_LOG, id);
        struct hold *hold = &holds[entry->hold];

        if (entry->tid == hold->waiter_tid)
            hold->time_ns = count_difference(hold->time_ns, count_or_zero(entry->weight));
    }
}

/* A holder is sampled only while it has a CPU, but it also holds the lock while it waits for one.
 */
static uint64_t queued_part(const struct path *path, ais_id id, uint64_t time_ns)
{
    const struct ais_process *process = ais_profile_row(path->profile, AIS_PROCESSES, id);
    uint64_t queued_ns = process ? count_or_zero(process->cause_ns[AIS_TIME_RUN_QUEUE]) : 0;

    return queued_ns ? count_scaled(time_ns, queued_ns,
                                    count_sum(queued_ns, process->cause_ns[AIS_TIME_CPU]))
                     : 0;
}

static void charge_holder(struct path *path, ais_id id, uint64_t time_ns, struct lead lead)
{
    const struct ais_sample *sample = ais_profile_row(path->profile, AIS_SAMPLES, id);
    uint64_t queued_ns =
        sample->op || sample->cause ? 0 : queued_part(path, sample->process, time_ns);

    path->charges[id].queued_ns += queued_ns;
    charge_add(&path->charges[id], time_ns - queued_ns, lead);
}

/* Where no line of the user's takes the lock, the line that waited for that thread tells more. */
static struct lead lead_through(const struct path *path, ais_id wait)
{
    const struct ais_sample *sample = ais_profile_row(path->profile, AIS_SAMPLES, wait);
    struct lead outer = path->charges[wait].lead;
    const struct ais_sample *waiter = ais_profile_row(path->profile, AIS_SAMPLES, outer.waiter);

    return waiter && path->survey->sites[waiter->stack].is_own &&
                   !path->survey->sites[sample->stack].is_own
               ? outer
               : (struct lead){wait, AIS_LINK_HELD};
}

static void follow_lock(struct path *path, const struct use *first, const struct use *end,
                        const struct hold *holds)
{
    uint64_t critical_ns = 0, held_ns = 0;

    for (const struct use *use = first; use < end; use++) {
        critical_ns += path->charges[use->wait].time_ns;
        count_add(&held_ns, holds[use->hold].time_ns);
    }
    if (!held_ns || !critical_ns ||
        held_ns < (critical_ns - queued_part(path, first->process, critical_ns)) / LEAST_KNOWN_PART)
        return;

    struct lead lead = lead_through(path, longest_wait(path, first, end));

    for (const struct use *use = first; use < end; use++) {
        struct charge *charge = &path->charges[use->wait];

        charge->followed_ns += charge->time_ns;
        charge->time_ns = 0;
        charge->lead = (struct lead){0};
    }
    for (const struct use *use = first; use < end; use++) {
        const struct hold *hold = &holds[use->hold];

        if (hold->sample)
            charge_holder(path, hold->sample, count_scaled(critical_ns, hold->time_ns, held_ns),
                          lead);
    }
}

bool path_follow_locks(struct path *path)
{
    size_t hold_count = ais_profile_count(path->profile, AIS_HOLDS);

    if (!hold_count)
        return true;

    struct hold *holds = calloc(hold_count + 1, sizeof(*holds));
    struct use *uses =
        calloc(hold_count + ais_profile_count(path->profile, AIS_SAMPLES), sizeof(*uses));
    bool has_room = holds && uses && find_samples(path->profile, holds);

    if (has_room) {
        const struct use *end = uses + list_uses(path->profile, uses);

        drop_own_holds(path, uses, end, holds);
        for (const struct use *first = uses, *next; first < end; first = next) {
            next = end_of_lock(first, end);
            follow_lock(path, first, next, holds);
        }
    }
    free(holds);
    free(uses);
    return has_room;
}
