/* When each sample was taken, and the slowest calls. */
#include "profile/log.h"

#include <ais-stats/waits.h>

#include "decode/parts.h"
#include "decode/samples.h"
#include "profile/library_waits.h"
#include "profile/samples.h"
#include "rprof/log.h"

/* A sample's record stands for a thread, and each of its weights for a row. */
static rprof_ref weight_ref(rprof_ref sample, unsigned kind)
{
    return sample + offsetof(struct rprof_sample, weights) + kind % 2 * sizeof(uint64_t);
}

void log_note_sample(const struct decoder *decoder, const struct cursor *sample, unsigned kind,
                     ais_id row)
{
    decoded_remember(decoder, sample->ref, decoded_thread(decoder, sample->writer));
    decoded_remember(decoder, weight_ref(sample->ref, kind), row);
}

/* False unless the entry now has its thread and its row. */
static bool attach(const struct decoder *decoder, struct ais_log_entry *entry, ais_id row)
{
    bool is_hold = entry->kind == AIS_LOG_HOLD;

    *(is_hold ? &entry->hold : &entry->sample) = row;
    return entry->thread &&
           ais_profile_row(decoder->profile, is_hold ? AIS_HOLDS : AIS_SAMPLES, row);
}

void log_add_in_flight(struct decoder *decoder, rprof_ref writer, unsigned kind, ais_id row,
                       uint64_t time_ns)
{
    struct rprof_writer slot;

    snapshot_get(decoder->snapshot, RPROF_WRITERS, writer, &slot, sizeof(slot));

    struct ais_log_entry entry = {
        .thread = decoded_thread(decoder, writer),
        .tid = (int32_t)slot.tid,
        .kind = kind,
        .level = time_ns ? 63 - __builtin_clzll(time_ns) : 0,
        .partial = true,
        .end_ns = snapshot_instant(decoder->snapshot, decoder->end_ns),
        .length_ns = time_ns,
        .weight = time_ns,
    };

    if (time_ns && attach(decoder, &entry, row))
        profile_add(decoder->profile, AIS_LOG, &entry);
}

static bool next_entry(const struct decoder *decoder, struct cursor *at,
                       struct rprof_log_entry *entry)
{
    while (snapshot_next(decoder->snapshot, RPROF_LOG, at, entry, sizeof(*entry))) {
        if (entry->check == rprof_log_check(entry) && entry->kind <= AIS_LOG_HOLD &&
            entry->level < RPROF_LOG_LEVELS)
            return true;
    }
    return false;
}

static void add_entry(struct decoder *decoder, const struct rprof_log_entry *record, unsigned floor)
{
    struct ais_log_entry entry = {
        .thread = decoded_thread(decoder, record->sample),
        .tid = (int32_t)record->tid,
        .kind = record->kind,
        .level = record->level,
        .end_ns = snapshot_instant(decoder->snapshot, record->end_ns),
        .length_ns = record->length_ns,
        .count = record->count,
        .weight = record->weight,
    };

    if (!attach(decoder, &entry, decoded_id(decoder, weight_ref(record->sample, record->kind))))
        return;

    const struct ais_sample *sample = ais_profile_row(decoder->profile, AIS_SAMPLES, entry.sample);

    struct rprof_sample sum;

    if (entry.kind == AIS_LOG_WAIT &&
        snapshot_get(decoder->snapshot, RPROF_WAIT_SAMPLES, record->sample, &sum, sizeof(sum)))
        entry.waker = (int32_t)sum.waker;
    /* An estimated wait is found some time after it, and may be long. */
    if (entry.kind == AIS_LOG_WAIT && sample->estimated)
        entry.length_ns = entry.weight;
    log_entry_thin(decoder->profile, &entry, floor);
    profile_add(decoder->profile, AIS_LOG, &entry);
    /* A library's spinning is a wait as well. Faults have entries of their own. */
    if (entry.kind == AIS_LOG_CPU && sample->estimated && sample->cause != AIS_TIME_FAULT) {
        entry.kind = AIS_LOG_WAIT;
        entry.length_ns = record->weight;
        profile_add(decoder->profile, AIS_LOG, &entry);
    }
}

static void add_slow_call(struct decoder *decoder, const struct rprof_slow_call *record)
{
    struct ais_sample like = {
        .op = record->op,
        .cause = record->cause,
        .file = decoded_file(decoder, record->object),
        .stack = sampling_stack(decoder, record->stack),
        .object = decode_object(decoder, record->object),
    };
    uint64_t start_ns = snapshot_instant(decoder->snapshot, record->start_ns);

    /* It is only a piece of the library's call, whose length is unknown. */
    if (library_wait_relabel(decoder->profile, &like))
        return;
    profile_add(decoder->profile, AIS_SLOWEST_CALLS,
                &(struct ais_slow_call){
                    .process = decoder->process,
                    .tid = (int32_t)record->tid,
                    .op = record->op ? record->op : AIS_OP_WAIT,
                    .cause = sample_cause(decoder->profile, &like),
                    .file = like.file,
                    .stack = like.stack,
                    .object = like.object,
                    .start_ns = start_ns,
                    .end_ns = start_ns + record->time_ns,
                    .time_ns = record->time_ns,
                });
}

void decode_log(struct decoder *decoder)
{
    struct rprof_log_entry entry;
    struct rprof_slow_call call;
    unsigned floor = 0;

    if (!decoder->symbolizer)
        return;
    for (struct cursor at = {0}; next_entry(decoder, &at, &entry);)
        floor = entry.floor > floor ? entry.floor : floor;
    for (struct cursor at = {0}; next_entry(decoder, &at, &entry);) {
        if (entry.level >= floor)
            add_entry(decoder, &entry, floor);
    }
    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_SLOW_CALLS, &at, &call, sizeof(call));) {
        if (call.check == rprof_log_check(&call) && call.op < RPROF_OPS &&
            call.cause < RPROF_TIME_CAUSES)
            add_slow_call(decoder, &call);
    }
    log_keep_budget(decoder->profile);
}
