/* Where a segment's samples and its threads' causes meet. Sealing does the rest. */
#include <ais-stats/waits.h>

#include "base/counts.h"
#include "decode/parts.h"
#include "profile/library_waits.h"
#include "profile/samples.h"
#include "rprof/sampling.h"
#include "rprof/waits.h"

enum {
    /* Before a reader's first look, and after its last. */
    UNWATCHED_NS = 200 * 1000 * 1000,
};

struct wait_sums {
    uint64_t waited_ns[RPROF_TIME_CAUSES];
    uint64_t sampled_ns[RPROF_TIME_CAUSES];
};

/* Samples may add up to more than the time that was recorded. */
static uint64_t take_from(struct ais_profile *profile, const struct ais_thread_cause *key,
                          uint64_t most_ns)
{
    ais_id id = profile_find(profile, AIS_THREAD_CAUSES, key);
    struct ais_thread_cause *row = id ? profile_edit(profile, AIS_THREAD_CAUSES, id) : NULL;

    if (!row)
        return 0;
    most_ns = most_ns < row->recorded_ns ? most_ns : row->recorded_ns;
    row->recorded_ns -= most_ns;
    return most_ns;
}

void causes_relabel(struct decoder *decoder, rprof_ref writer, struct ais_sample *key,
                    unsigned kind, uint64_t weight)
{
    struct ais_profile *profile = decoder->profile;
    struct ais_thread_cause from = {decoded_thread(decoder, writer), sample_cause(profile, key),
                                    key->estimated};

    if (!from.thread || !decode_has_causes(decoder) || !library_wait_relabel(profile, key))
        return;

    struct ais_thread *thread = profile_edit(profile, AIS_THREADS, from.thread);
    struct ais_thread_cause to = {from.thread, key->cause, key->estimated};

    if (kind != SAMPLE_CPU) {
        to.recorded_ns = take_from(profile, &from, weight);
    } else if (from.cause == AIS_TIME_CPU) {
        to.recorded_ns = key->wait_ns = weight;
        count_add(&thread->call_cpu_ns, weight);
    }
    if (to.recorded_ns)
        profile_add(profile, AIS_THREAD_CAUSES, &to);
}

static void add_cpu_in_calls(struct decoder *decoder)
{
    struct rprof_sample sample;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_SAMPLES, &at, &sample, sizeof(sample));) {
        ais_id id = sample.op || sample.cause ? decoded_thread(decoder, at.writer) : 0;
        struct ais_thread *thread = id ? profile_edit(decoder->profile, AIS_THREADS, id) : NULL;

        if (thread)
            count_add(&thread->call_cpu_ns, sample.weights[RPROF_SAMPLE_CPU]);
    }
}

static struct wait_sums add_up(const struct snapshot *snapshot, bool estimated)
{
    struct wait_sums sums = {0};
    struct rprof_wait_time time;
    struct rprof_sample sample;

    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_WAIT_TIMES, &at, &time, sizeof(time));) {
        if (time.cause && time.cause < RPROF_TIME_CAUSES && time.estimated == estimated)
            count_add(&sums.waited_ns[time.cause], time.time_ns);
    }
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_WAIT_SAMPLES, &at, &sample, sizeof(sample));) {
        if (sample.cause < RPROF_TIME_CAUSES && sample.estimated == estimated)
            count_add(&sums.sampled_ns[sample.cause], sample.weights[RPROF_SAMPLE_WAIT % 2]);
    }
    return sums;
}

static void add_unsampled(struct decoder *decoder, struct ais_sample key, uint64_t time_ns)
{
    key.stack = symbolizer_push_marker(decoder->profile, 0, MARKER_UNSAMPLED);
    profile_sample(decoder->profile, key, SAMPLE_WAIT, 0, time_ns);
}

static void add_unsampled_waits(struct decoder *decoder, bool estimated)
{
    struct wait_sums sums = add_up(decoder->snapshot, estimated);
    uint64_t missing_ns[RPROF_TIME_CAUSES];

    share_unsampled(sums.waited_ns, sums.sampled_ns, missing_ns, RPROF_TIME_CAUSES);
    for (unsigned cause = 0; cause < RPROF_TIME_CAUSES; cause++) {
        struct ais_sample key = {decoder->process, .cause = cause, .estimated = estimated};

        if (missing_ns[cause])
            add_unsampled(decoder, key, missing_ns[cause]);
    }
}

static uint64_t unexplained_ns(const struct ais_profile *profile, ais_id id)
{
    const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, id);
    uint64_t explained_ns = time_between(thread->call_cpu_ns, thread->cpu_ns);

    for (unsigned i = 0; i < 2 * RPROF_TIME_CAUSES; i++) {
        struct ais_thread_cause key = {id, i / 2, i % 2};
        const struct ais_thread_cause *row = ais_profile_row(
            profile, AIS_THREAD_CAUSES, profile_find(profile, AIS_THREAD_CAUSES, &key));

        count_add(&explained_ns, row ? row->recorded_ns : 0);
    }
    return time_between(explained_ns, thread->thread_ns);
}

/* A thread that sleeps in an inline futex takes no tick. The reader's looks say how often it did.
 */
static void add_sighted_futexes(struct decoder *decoder, const struct sighted_thread *seen)
{
    struct ais_thread_cause row = {decoded_thread(decoder, seen->writer), AIS_TIME_THREAD, true};
    struct ais_sample key = {decoder->process, .cause = AIS_TIME_THREAD, .estimated = true};
    uint64_t most_ns = 2 * seen->futex_ns + UNWATCHED_NS;

    if (!row.thread || !seen->futex_ns)
        return;
    row.recorded_ns = count_scaled(unexplained_ns(decoder->profile, row.thread), seen->futex_ns,
                                   seen->blocked_ns);
    row.recorded_ns = row.recorded_ns < most_ns ? row.recorded_ns : most_ns;
    if (!row.recorded_ns)
        return;
    profile_add(decoder->profile, AIS_THREAD_CAUSES, &row);
    if (decoder->symbolizer)
        add_unsampled(decoder, key, row.recorded_ns);
}

void decode_causes(struct decoder *decoder)
{
    const struct sightings *seen = decoder->owner->sightings;

    if (!decode_has_causes(decoder))
        return;
    add_cpu_in_calls(decoder);
    for (size_t i = 0; seen && !decoder->owner->shared_key && i < seen->thread_count; i++)
        add_sighted_futexes(decoder, &seen->threads[i]);
    if (decoder->symbolizer) {
        add_unsampled_waits(decoder, false);
        add_unsampled_waits(decoder, true);
    }
}
