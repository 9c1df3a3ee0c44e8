/* Who holds the locks that threads wait for, and what they do meanwhile. */
#include <sys/uio.h>

#include <ais-stats/waits.h>

#include "decode/parts.h"
#include "decode/samples.h"
#include "profile/library_waits.h"
#include "profile/samples.h"
#include "rprof/waits.h"

enum {
    THREAD_ID_LIMIT = 1 << 22,
};

/* From the lock itself, which takes a living process and the right to trace it. */
static bool read_holder(const struct decoder *decoder, rprof_ref ref, uint32_t *tid)
{
    struct rprof_object lock;

    if (!decoder->owner->pid || decoder->owner->state != AIS_RUNNING ||
        !snapshot_get(decoder->snapshot, RPROF_OBJECTS, ref, &lock, sizeof(lock)) ||
        !lock.holder_offset)
        return false;

    struct iovec ours = {tid, sizeof(*tid)};
    struct iovec theirs = {(void *)(lock.number + lock.holder_offset), sizeof(*tid)};

    return process_vm_readv(decoder->owner->pid, &ours, 1, &theirs, 1, 0) == sizeof(*tid);
}

int32_t decode_holder(const struct decoder *decoder, const struct rprof_writer *waiter)
{
    uint32_t published = (uint32_t)waiter->call_holder, present;

    if (waiter->call_op || waiter->call_holder != rprof_holder(waiter->call_file, published))
        return -1;
    /* A waiter that holds the lock by now has won it since the snapshot. */
    if (!read_holder(decoder, waiter->call_file, &present) || present == waiter->tid)
        present = published;
    return present && present <= THREAD_ID_LIMIT ? (int32_t)present : -1;
}

static ais_id add_hold(struct decoder *decoder, rprof_ref lock, unsigned cause, ais_id stack,
                       uint64_t time_ns)
{
    struct ais_hold hold = {
        .process = decoder->process,
        .object = decode_object(decoder, lock),
        .cause = library_wait_at(decoder->profile, stack, cause).cause ?: cause,
        .stack = stack,
        .time_ns = time_ns,
    };

    if (!time_ns || !*hold.object || !cause || cause >= RPROF_TIME_CAUSES)
        return 0;
    return profile_add(decoder->profile, AIS_HOLDS, &hold);
}

static bool is_in_call(const struct rprof_writer *writer)
{
    return writer->call_start_ns && writer->state == RPROF_WRITER_ACTIVE;
}

/* A holder's call is sampled when it returns, which one that hangs never does. */
static void add_hold_in_flight(struct decoder *decoder, const struct rprof_writer *waiter)
{
    int32_t tid = decode_holder(decoder, waiter);
    struct rprof_writer holder;

    for (struct cursor at = {0}; tid > 0 && snapshot_next(decoder->snapshot, RPROF_WRITERS, &at,
                                                          &holder, sizeof(holder));) {
        if (holder.tid != (uint32_t)tid || !is_in_call(&holder))
            continue;

        const struct ais_file *file =
            ais_profile_row(decoder->profile, AIS_FILES, decoded_file(decoder, holder.call_file));
        unsigned cause = holder.call_op ? cause_of_call(file) : holder.call_interface;
        uint64_t since_ns = holder.call_start_ns > waiter->call_start_ns ? holder.call_start_ns
                                                                         : waiter->call_start_ns;
        uint64_t time_ns = time_between(since_ns, decoder->end_ns);

        if (holder.call_file != waiter->call_file)
            log_add_in_flight(decoder, at.ref, RPROF_SAMPLE_HOLD,
                              add_hold(decoder, waiter->call_file, cause,
                                       sampling_call_stack(decoder, &holder), time_ns),
                              time_ns);
        return;
    }
}

void decode_holds(struct decoder *decoder)
{
    struct rprof_sample sample;
    struct rprof_writer writer;

    if (!decoder->symbolizer)
        return;
    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WAIT_SAMPLES, &at, &sample, sizeof(sample));) {
        uint64_t time_ns = sample.weights[RPROF_SAMPLE_HOLD % 2];

        if (time_ns)
            log_note_sample(decoder, &at, RPROF_SAMPLE_HOLD,
                            add_hold(decoder, sample.object, sample.cause,
                                     sampling_stack(decoder, sample.stack), time_ns));
    }
    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        if (is_in_call(&writer) && !writer.call_op &&
            (writer.call_interface == RPROF_TIME_LOCK || writer.call_interface == RPROF_TIME_GIL))
            add_hold_in_flight(decoder, &writer);
    }
}
