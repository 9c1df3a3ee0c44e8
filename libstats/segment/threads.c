/* Threads, their time, and the calls that they are in. */
#include <string.h>

#include "segment/parts.h"

static ais_id add_thread(struct decoder *decoder, rprof_ref ref, const struct rprof_writer *writer)
{
    struct ais_profile *profile = decoder->profile;
    bool shared = decoder->owner->shared_key;
    char name[sizeof(writer->name) + 1] = "";
    uint64_t lifetime_ns = writer->earlier_ns;

    memcpy(name, writer->name, sizeof(writer->name));
    if (writer->state == RPROF_WRITER_ACTIVE)
        lifetime_ns += time_between(writer->since_ns, decoder->end_ns);

    struct ais_thread row = {
        .process = decoder->process,
        .slot = shared ? 0 : ref,
        .tid = shared ? -1 : (int32_t)writer->tid,
        .name = profile_text(profile, name),
        .threads = writer->threads,
        .thread_ns = lifetime_ns,
        .cpu_ns = writer->cpu_ns,
    };
    struct ais_process *process = profile_edit(profile, AIS_PROCESSES, decoder->process);

    process->threads += writer->threads;
    process->thread_ns += lifetime_ns;
    return profile_add(profile, AIS_THREADS, &row);
}

/* The writer that had this thread before it ran another program, or 0. */
static rprof_ref before_exec(const struct decoder *decoder, const struct rprof_writer *writer)
{
    struct rprof_writer first;
    struct cursor at = {0};

    snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &first, sizeof(first));
    return first.image != writer->image &&
                   writer->tid == snapshot_header(decoder->snapshot)->owner.pid
               ? at.ref
               : 0;
}

void decode_threads(struct decoder *decoder)
{
    struct rprof_writer writer;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        /* What a signal handler did, its thread did. */
        if (writer.state == RPROF_WRITER_NESTED) {
            decoded_remember(decoder, at.ref, decoded_thread(decoder, writer.outer));
            continue;
        }

        rprof_ref earlier = before_exec(decoder, &writer);

        if (earlier && writer.threads)
            writer.threads--;
        decoded_remember(decoder, at.ref, add_thread(decoder, earlier ? earlier : at.ref, &writer));
    }
}

void decode_wait(struct decoder *decoder, ais_id thread, unsigned op, unsigned kind,
                 uint64_t time_ns)
{
    struct ais_process *process = profile_edit(decoder->profile, AIS_PROCESSES, decoder->process);

    decoder->wait_ns[op] += time_ns;
    process->io_wait_ns += time_ns;
    if (op != AIS_OP_WAIT && kind <= AIS_KIND_DIRECTORY)
        process->storage_wait_ns += time_ns;
    if (thread)
        ((struct ais_thread *)profile_edit(decoder->profile, AIS_THREADS, thread))->io_wait_ns +=
            time_ns;
}

static void add_call(struct decoder *decoder, rprof_ref ref, const struct rprof_writer *writer)
{
    const struct ais_process *process =
        ais_profile_row(decoder->profile, AIS_PROCESSES, decoder->process);
    uint64_t elapsed_ns = time_between(writer->call_start_ns, decoder->end_ns);
    struct ais_call call = {
        .process = decoder->process,
        .tid = (int32_t)writer->tid,
        .op = writer->call_op,
        .interface = writer->call_interface,
        .file = decoded_file(decoder, writer->call_file),
        .elapsed_ns = decoder->end_known ? elapsed_ns : AIS_UNKNOWN,
    };
    const struct ais_file *file = ais_profile_row(decoder->profile, AIS_FILES, call.file);

    decode_wait(decoder, decoded_thread(decoder, ref), call.op, file ? file->kind : AIS_KIND_OTHER,
                elapsed_ns);
    /* A program that exits means to leave its other threads where they are. */
    if (!process || process->state == AIS_EXITED || decoder->owner->shared_key)
        return;
    call.stack = sampling_call_stack(decoder, writer);
    profile_add(decoder->profile, AIS_CALLS, &call);
}

void decode_calls(struct decoder *decoder)
{
    struct rprof_writer writer;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        if (writer.call_start_ns && writer.state == RPROF_WRITER_ACTIVE && writer.call_op &&
            writer.call_op <= AIS_OP_WAIT)
            add_call(decoder, at.ref, &writer);
    }
}
