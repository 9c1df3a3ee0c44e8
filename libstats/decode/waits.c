/* What each thread waited for, and what it is waiting for. */
#include <inttypes.h>

#include <ais-stats/waits.h>

#include "decode/parts.h"
#include "decode/samples.h"
#include "profile/blocked.h"
#include "profile/samples.h"
#include "rprof/waits.h"

const char *decode_object(const struct decoder *decoder, rprof_ref ref)
{
    struct rprof_object object;

    if (!snapshot_get(decoder->snapshot, RPROF_OBJECTS, ref, &object, sizeof(object)))
        return decode_other_end(decoder, ref);

    const char *name = snapshot_text(decoder->snapshot, object.name);
    const char *variable =
        object.origin ? decode_variable(decoder, object.origin, object.origin_address) : NULL;

    if (variable)
        return profile_format(decoder->profile, "%s %s", name, variable);
    if (object.kind == RPROF_OBJECT_ADDRESS)
        return profile_format(decoder->profile, "%s 0x%" PRIx64, name, object.number);
    if (object.kind == RPROF_OBJECT_NUMBERED)
        return profile_format(decoder->profile, "%s %" PRIu64, name, object.number);
    return profile_text(decoder->profile, name);
}

static void add_time(struct decoder *decoder, rprof_ref writer, unsigned cause, bool estimated,
                     uint64_t time_ns)
{
    struct ais_thread_cause row = {decoded_thread(decoder, writer), cause, estimated, time_ns};

    if (row.thread && cause && cause < RPROF_TIME_CAUSES && time_ns)
        profile_add(decoder->profile, AIS_THREAD_CAUSES, &row);
}

static const char *thread_name(const struct decoder *decoder, const struct rprof_writer *writer)
{
    return profile_format(decoder->profile, "%.*s", (int)sizeof(writer->name), writer->name);
}

/* The reader's look finds out whether it waits where no wrapper sees it. */
static void add_running_thread(struct decoder *decoder, const struct rprof_writer *writer)
{
    struct ais_blocked row = running_thread(decoder->process, (int32_t)writer->tid);

    row.name = thread_name(decoder, writer);
    row.stack = sampling_stack(decoder, writer->latest_stack);
    profile_add(decoder->profile, AIS_BLOCKED, &row);
}

/* A wait is sampled when it ends, which one that hangs never does. */
static void add_call_in_flight(struct decoder *decoder, rprof_ref ref,
                               const struct rprof_writer *writer)
{
    struct ais_profile *profile = decoder->profile;
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, decoder->process);
    uint64_t elapsed_ns = time_between(writer->call_start_ns, decoder->end_ns);
    struct ais_sample key = {
        .process = decoder->process,
        .stack = sampling_call_stack(decoder, writer),
        .op = writer->call_op,
        .file = decoded_file(decoder, writer->call_file),
        .cause = writer->call_op ? 0 : writer->call_interface,
        .object = decode_object(decoder, writer->call_file),
    };

    sampling_mark_in_flight(decoder, ref, &key);
    if (key.cause) {
        add_time(decoder, ref, key.cause, false, elapsed_ns);
        causes_relabel(decoder, ref, &key, SAMPLE_WAIT, elapsed_ns);
        if (key.stack)
            log_add_in_flight(decoder, ref, SAMPLE_WAIT,
                              profile_sample(profile, key, SAMPLE_WAIT, 0, elapsed_ns), elapsed_ns);
    }
    /* A program that exits means to leave its other threads where they are. */
    if (!process || process->state == AIS_EXITED || decoder->owner->shared_key)
        return;

    int32_t holder = decode_holder(decoder, writer);

    profile_add(profile, AIS_BLOCKED,
                &(struct ais_blocked){
                    .process = decoder->process,
                    .tid = (int32_t)writer->tid,
                    .cause = sample_cause(profile, &key),
                    .object = sample_object(profile, &key),
                    .holder_tid = holder,
                    .stack = key.stack,
                    .elapsed_ns = decoder->end_known ? elapsed_ns : AIS_UNKNOWN,
                    .name = thread_name(decoder, writer),
                    .holder_pid = key.file ? holder : -1,
                });
}

static bool is_in_a_known_call(const struct rprof_writer *writer)
{
    if (!writer->call_start_ns || writer->state != RPROF_WRITER_ACTIVE)
        return false;
    if (writer->call_op)
        return writer->call_op < RPROF_OPS;
    return writer->call_interface && writer->call_interface < RPROF_TIME_CAUSES;
}

void decode_waits(struct decoder *decoder)
{
    struct rprof_wait_time time;
    struct rprof_writer writer;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WAIT_TIMES, &at, &time, sizeof(time));)
        add_time(decoder, at.writer, time.cause, time.estimated, time.time_ns);
    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        if (is_in_a_known_call(&writer))
            add_call_in_flight(decoder, at.ref, &writer);
        else if (writer.state == RPROF_WRITER_ACTIVE && writer.latest_stack &&
                 decoder->owner->pid && decoder->symbolizer)
            add_running_thread(decoder, &writer);
    }
}
