#include "profile/log.h"

#include <stdlib.h>

#include "base/counts.h"
#include "profile/library_waits.h"
#include "profile/samples.h"
#include "profile/store.h"
#include "rprof/log.h"

void log_entry_thin(const struct ais_profile *profile, struct ais_log_entry *entry, unsigned floor)
{
    const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, entry->sample);
    unsigned shift = floor - 1 + rprof_log_shift(entry->kind, sample ? sample->cause : 0);
    uint64_t least = floor > 1 && shift < 63 ? UINT64_C(1) << shift : 0;

    if (entry->weight >= least)
        return;
    entry->count = count_scaled(entry->count, least + entry->weight / 2, entry->weight);
    entry->weight = least;
    entry->thinned = true;
}

bool log_entry_clip(struct ais_log_entry *entry, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t length_ns = count_or_zero(entry->length_ns), began_ns = log_entry_start_ns(entry);

    if (entry->end_ns <= from_ns || (length_ns ? began_ns >= to_ns : entry->end_ns > to_ns))
        return false;
    if (!length_ns)
        return true;

    uint64_t start_ns = began_ns > from_ns ? began_ns : from_ns;
    uint64_t end_ns = entry->end_ns < to_ns ? entry->end_ns : to_ns;

    /* As a difference, so that the parts of one entry add up to it exactly. */
    entry->weight = count_scaled(entry->weight, end_ns - began_ns, length_ns) -
                    count_scaled(entry->weight, start_ns - began_ns, length_ns);
    entry->count = end_ns == entry->end_ns ? entry->count : 0;
    entry->partial |= end_ns - start_ns < length_ns;
    entry->end_ns = end_ns;
    entry->length_ns = end_ns - start_ns;
    return true;
}

/* Leaves the profile without the table, which no other may refer to. */
static struct table *take_table(struct ais_profile *profile, unsigned number)
{
    struct table *table = profile->tables[number];

    profile->tables[number] = NULL;
    return table;
}

/* Well below the budget, so that adding many processes does not thin the log after each. */
static void thin(struct ais_profile *profile)
{
    struct table *old = take_table(profile, AIS_LOG);
    uint32_t counts[RPROF_LOG_LEVELS] = {0};

    for (ais_id id = 1; id <= old->count; id++)
        counts[((const struct ais_log_entry *)table_row(old, id))->level % RPROF_LOG_LEVELS]++;

    unsigned floor = rprof_log_floor(counts, LOG_MOST_ENTRIES / 8 * 7);

    for (ais_id id = 1; id <= old->count; id++) {
        struct ais_log_entry *entry = table_row(old, id);

        if (entry->level >= floor) {
            log_entry_thin(profile, entry, floor);
            profile_add(profile, AIS_LOG, entry);
        }
    }
    table_free(old);
}

/* The slowest calls of each sort so far, the slowest first. */
struct ranking {
    struct ais_slow_call calls[RPROF_SLOW_SORTS][SLOWEST_OF_A_SORT];
    unsigned counts[RPROF_SLOW_SORTS];
};

static bool is_slower(const struct ais_slow_call *a, const struct ais_slow_call *b)
{
    return a->time_ns != b->time_ns ? a->time_ns > b->time_ns : a->end_ns < b->end_ns;
}

static void rank(struct ranking *ranking, enum rprof_slow_sort sort,
                 const struct ais_slow_call *call)
{
    struct ais_slow_call *calls = ranking->calls[sort];
    unsigned place = ranking->counts[sort];

    if (place == SLOWEST_OF_A_SORT && !is_slower(call, &calls[--place]))
        return;
    ranking->counts[sort] = place + 1;
    for (; place && is_slower(call, &calls[place - 1]); place--)
        calls[place] = calls[place - 1];
    calls[place] = *call;
}

static void add_ranked(struct ais_profile *profile, const struct ranking *ranking)
{
    for (unsigned sort = 0; sort < RPROF_SLOW_SORTS; sort++)
        for (unsigned place = 0; place < ranking->counts[sort]; place++)
            profile_intern(profile, AIS_SLOWEST_CALLS, &ranking->calls[sort][place]);
}

static void keep_slowest(struct ais_profile *profile)
{
    struct table *old = take_table(profile, AIS_SLOWEST_CALLS);
    struct ranking ranking = {0};

    for (ais_id id = 1; id <= old->count; id++) {
        const struct ais_slow_call *call = table_row(old, id);
        enum rprof_slow_sort sort = rprof_slow_sort(call->cause, true);

        rank(&ranking, sort == RPROF_SLOW_SORTS ? RPROF_SLOW_PASSIVE : sort, call);
    }
    add_ranked(profile, &ranking);
    table_free(old);
}

void log_keep_budget(struct ais_profile *profile)
{
    if (ais_profile_count(profile, AIS_LOG) > LOG_MOST_ENTRIES)
        thin(profile);
    if (ais_profile_count(profile, AIS_SLOWEST_CALLS) > SLOWEST_OF_A_SORT)
        keep_slowest(profile);
}

static void rank_entry(struct ranking *ranking, const struct ais_profile *profile,
                       const struct ais_log_entry *entry)
{
    const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, entry->sample);
    const struct ais_process *process =
        sample ? ais_profile_row(profile, AIS_PROCESSES, sample->process) : NULL;

    if (!process || sample->estimated || entry->partial || !entry->length_ns ||
        library_wait_at(profile, sample->stack, sample_cause(profile, sample)).cause)
        return;

    struct ais_slow_call call = {
        .process = sample->process,
        .tid = entry->tid,
        .op = sample->op ? sample->op : AIS_OP_WAIT,
        .cause = sample_cause(profile, sample),
        .file = sample->file,
        .stack = sample->stack,
        .object = sample->object,
        .start_ns = log_entry_start_ns(entry),
        .end_ns = entry->end_ns,
        .time_ns = entry->length_ns,
    };
    enum rprof_slow_sort sort = rprof_slow_sort(call.cause, call.tid == process->pid);

    if (sort != RPROF_SLOW_SORTS)
        rank(ranking, sort, &call);
}

void log_find_slowest(struct ais_profile *profile)
{
    struct ranking ranking = {0};

    for (ais_id id = ais_profile_count(profile, AIS_LOG); id; id--)
        rank_entry(&ranking, profile, ais_profile_row(profile, AIS_LOG, id));
    add_ranked(profile, &ranking);
}
