/* Where a segment's samples and its threads' causes meet. Sealing does the rest. */
#include <ais-stats/waits.h>

#include "base/counts.h"
#include "decode/parts.h"
#include "profile/library_waits.h"
#include "profile/samples.h"
#include "rprof/sampling.h"
#include "rprof/waits.h"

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

void decode_causes(struct decoder *decoder)
{
    if (!decode_has_causes(decoder))
        return;
    add_cpu_in_calls(decoder);
    if (decoder->symbolizer) {
        add_unsampled_waits(decoder, false);
        add_unsampled_waits(decoder, true);
    }
}
